"""The encoder: look-ups in NumPy, and LSTMs over padded batches."""

from collections.abc import Sequence

import numpy as np

from bist.analysis.batch import Batch, Lookups, Token, spellings
from bist.analysis.packing import batches_by_length
from bist.core.settings import Settings
from bist.core.vocab import RESERVED, Floats, Indices, Vocabulary, numbered
from bist.formats.modelfile import CONTEXT_SCALE
from bist.onnx.graph import Arrays, Graph
from bist.onnx.wire import INDEX, LENGTH

_STEPS_AT_ONCE = 400  # over all sequences; more would not stay in the processor's cache


class Recurrence:
    """BiLSTM layers over sequences of rows of a table."""

    def __init__(
        self, arrays: Arrays, names: list[str], inputs: int, units: int, final: bool = False
    ) -> None:
        graph, self._units, self._final = Graph(arrays), units, final
        table, rows, lengths = graph.input(2), graph.input(2, INDEX), graph.input(1, LENGTH)
        x = graph("Gather", table, rows)
        for name in names[:-1]:
            x = graph("Transpose", graph.bilstm(x, lengths, name, inputs, units), perm=[0, 2, 1, 3])
            x, inputs = graph("Reshape", x, [0, 0, -1]), 2 * units
        self._run = graph.compile(graph.bilstm(x, lengths, names[-1], inputs, units, final))

    def __call__(self, table: Floats, rows: Indices, lengths: Sequence[int]) -> Floats:
        """A state for each of `rows`, which are the sequences in turn; or each one's last."""
        sizes = np.array(lengths, np.int32)
        starts = np.cumsum(sizes) - sizes
        states = np.empty((len(sizes if self._final else rows), 2, self._units), np.float32)
        for some in batches_by_length(lengths, int, _STEPS_AT_ONCE):
            steps, own = np.arange(lengths[some[0]])[:, None], sizes[some]
            # (steps, sequences). Repeating its last row pads a sequence within its own range.
            places = starts[some] + np.minimum(steps, own - 1)
            [found] = self._run(table, rows[places], own)
            if self._final:
                states[some] = found.swapaxes(0, 1)
            else:
                step, sequence = np.nonzero(steps < own)
                states[places[step, sequence]] = found[step, :, sequence]
        return states.reshape(-1, 2 * self._units)


class Spelling:
    def __init__(self, arrays: Arrays, units: int, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._table = arrays("characters", RESERVED + len(vocabulary.characters), None)
        self._lstm = Recurrence(arrays, ["spelling"], self._table.shape[1], units, final=True)
        # As in `nn.characters`, this cache is the same in every process.
        self._cached_ids = numbered(vocabulary.common_forms)
        self._cache = self._spell([*vocabulary.common_forms, ""])  # the last is for row -1

    def __call__(self, forms: Sequence[str]) -> Floats:
        rows = np.array([self._cached_ids.get(form, -1) for form in forms])
        vectors: Floats = self._cache[rows]
        new = np.flatnonzero(rows < 0)
        vectors[new] = self._spell([forms[index] for index in new.tolist()])
        return vectors

    def _spell(self, forms: Sequence[str]) -> Floats:
        rows, lengths = spellings(forms, self._vocabulary)
        return self._lstm(self._table, np.array(rows, np.intp), lengths)


class Encoder:
    def __init__(self, arrays: Arrays, settings: Settings, vocabulary: Vocabulary) -> None:
        self._vocabulary, size = vocabulary, 2 * settings.lstm_dim
        self._tables = {
            "words": arrays("words", RESERVED + len(vocabulary.words), settings.word_dim)
        }
        if settings.tags != "none":
            self._tables["tags"] = arrays("tags", RESERVED + len(vocabulary.tags), settings.tag_dim)
        if vocabulary.vector_words:
            self._tables["vectors"] = arrays(
                "vectors", RESERVED + len(vocabulary.vector_words), None
            )
        inputs = sum(table.shape[1] for table in self._tables.values()) + 2 * settings.char_dim
        self._spelling = (
            Spelling(arrays, settings.char_dim, vocabulary) if settings.char_dim else None
        )
        self._context = None
        if CONTEXT_SCALE in arrays:
            graph, self._scale = Graph(arrays), arrays(CONTEXT_SCALE, 2, None)
            shape = self._scale.shape[1], settings.contextual_dim
            # A transformer's vectors have outliers, which 8 bits cannot hold.
            self._context = graph.compile(
                graph.linear(graph.input(2), "context", *shape, exact=True)
            )
            inputs += settings.contextual_dim
        self._layers = None
        if settings.bilstm:
            names = [f"lstm{layer}" for layer in range(settings.lstm_layers)]
            self._layers = Recurrence(arrays, names, inputs, settings.lstm_dim)
        else:
            graph = Graph(arrays)
            self._projection = graph.compile(
                graph("Tanh", graph.linear(graph.input(2), "projection", inputs, size))
            )

    def inputs(self, tokens: Sequence[Token]) -> Floats:
        """The parts that depend on the token alone."""
        lookups = Lookups.of(tokens, self._vocabulary)
        parts = [table[lookups.rows[name]] for name, table in self._tables.items()]
        return np.hstack([*parts, self._spelling(lookups.forms)] if self._spelling else parts)

    def __call__(self, batch: Batch, inputs: Floats, rows: Indices) -> Floats:
        """(tokens, size), where token t's input is inputs[rows[t]]."""
        if self._context:
            inputs = np.hstack([inputs[rows], *self._context(batch.context(self._scale))])
            rows = np.arange(len(rows))
        if self._layers:
            return self._layers(inputs, rows, [length + 1 for length in batch.lengths])
        vectors: Floats = self._projection(inputs[rows])[0]
        return vectors
