"""The BiLSTM encoder: from a list of input parts to one vector a token, for either parser."""

from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.inputs import Lookups, TokenParts
from bist.core.arrays import Indices, distinct
from bist.core.settings import Objective
from bist.core.vocab import UNKNOWN
from bist.core.word_dropout import drop_words
from bist.formats.stored import StoredModel
from bist.nn.backend import Expression, dropped, dy, from_numpy, gather, seed_dropout
from bist.nn.inputs import input_part
from bist.nn.layers import BiLSTM, Linear
from bist.nn.weights import Weights

_NEW_CHARACTERS_PER_WORD = 2  # most forms are cached or repeated
_MARK = 0.3  # the deviation of its numbers


class Encoding(NamedTuple):
    vectors: Expression  # (size,) x tokens
    for_heads: Expression  # beyond the paper: the same, with the inputs that skip the BiLSTM


class Encoder:
    def __init__(
        self, described: TokenParts, weights: Weights, model: StoredModel, objective: Objective
    ) -> None:
        self.shape = shape = model.shape
        self.objective = objective
        self.vocabulary = model.vocabulary
        self._tables = described.tables
        self.parts = [input_part(weights, part) for part in described.encoder]
        self._head_parts = [input_part(weights, part) for part in described.heads]
        self.size = 2 * shape.lstm_dim
        self.size_for_heads = self.size + sum(part.size for part in self._head_parts)
        inputs = sum(part.size for part in self.parts)
        self.projection = None
        self.layers = []
        if shape.bilstm:
            for layer in range(shape.lstm_layers):
                self.layers.append(BiLSTM(weights, f"lstm{layer}", inputs, shape.lstm_dim))
                inputs = self.size
        else:
            self.projection = Linear(weights, "projection", inputs, self.size)

    def memory(self, length: int) -> int:
        """About how many numbers a sentence of so many words adds to the graph."""
        layers = max(1, len(self.layers)) * self.size
        spelling = _NEW_CHARACTERS_PER_WORD * 2 * self.shape.char_dim
        return (length + 1) * BiLSTM.FLOATS_PER_OUTPUT * (layers + spelling)

    def __call__(self, batch: Batch, rng: np.random.Generator | None) -> Encoding:
        """`rng` means training, with its dropout."""
        if self.layers and not rng and all(part.by_token for part in self.parts):
            tokens, columns = distinct(batch.tokens())  # which share their first layer's products
        else:
            tokens, columns = list(batch.tokens()), None
        lookups = Lookups.of(tokens, self._tables)
        dropout = self.objective.dropout if rng else 0.0
        if rng:
            self._drop_rows(lookups.rows, rng)
            if dropout:
                seed_dropout(rng)
        x = dy.concatenate([part(lookups, batch) for part in self.parts])
        if rng and any(example.related for example in batch.examples):  # beyond the paper
            x += _treebank_marks(batch, x.dim()[0][0])
        x = dropped(x, dropout)
        beside = [dropped(part(lookups, batch), dropout) for part in self._head_parts]
        beside = beside if columns is None else [gather(part, columns) for part in beside]
        for layer in self.layers:
            x, columns = dropped(layer(x, batch.packing, columns), dropout), None
        x = dy.tanh(self.projection(x)) if self.projection else x
        return Encoding(x, dy.concatenate([x, *beside]) if beside else x)

    def _drop_rows(self, rows: dict[str, Indices], rng: np.random.Generator) -> None:
        both = rows["words"], rows.get("vectors", rows["words"])
        alpha = self.objective.word_dropout
        rows["words"], rows["vectors"] = drop_words(self.vocabulary, *both, alpha, rng)
        for table in self._tables:
            if table.row_dropout:
                own = rows[table.name]
                rows[table.name] = np.where(rng.random(own.shape) < table.row_dropout, UNKNOWN, own)


def _treebank_marks(batch: Batch, size: int) -> Expression:
    """A fixed random vector for each related treebank, so that its conventions are kept apart.

    The model's own treebanks get zeros, and so a parse needs no mark (cf. Stymne et al., 2018).
    """
    related, places = distinct(example.related for example in batch.examples)
    marks = [np.random.default_rng(n).normal(0, _MARK if n else 0, size) for n in related]
    tokens = np.repeat(places, np.array(batch.lengths) + 1)
    return gather(from_numpy(np.array(marks, np.float32)), tokens)


class EncodedBatch:
    """A batch and its vectors. If the graph is renewed, they are built again, with the same draws.

    An expression of an old graph would read another node, or crash.
    """

    def __init__(self, encoder: Encoder, batch: Batch, rng: np.random.Generator | None) -> None:
        self.batch, self._encoder = batch, encoder
        self._draws = rng.bit_generator.state if rng else None
        self._encoding, self._graph = encoder(batch, rng), dy.cg_version()

    @property
    def vectors(self) -> Expression:
        return self._current().vectors

    @property
    def for_heads(self) -> Expression:
        return self._current().for_heads

    def _current(self) -> Encoding:
        if self._graph != dy.cg_version():
            rng = None
            if self._draws:
                rng = np.random.default_rng(0)
                rng.bit_generator.state = self._draws
            self._encoding, self._graph = self._encoder(self.batch, rng), dy.cg_version()
        return self._encoding
