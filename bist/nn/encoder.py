"""The encoder of both parsers (the paper's section 3): one BiLSTM vector for each token.

    x_i = e(w_i) ∘ e(p_i)        the embeddings of the word and of its tag, concatenated
    v_i = BiLSTM(x_1:n, i)       two layers, by default

The tokens of a sentence are its words and ROOT. All sentences of a batch are encoded together.
"""

from typing import NamedTuple

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.inputs import Lookups, NetworkInputs
from bist.core.arrays import Indices, distinct
from bist.core.settings import Objective
from bist.core.vocab import UNKNOWN
from bist.core.word_dropout import drop_words
from bist.formats.stored import StoredModel
from bist.nn.backend import Expression, dropped, dy, from_numpy, gather, seed_dropout
from bist.nn.inputs import input_layer
from bist.nn.layers import BiLSTM, Linear
from bist.nn.weights import Weights

# The character BiLSTM reads only so many for an average word, as most forms are cached or repeat.
_NEW_CHARACTERS_PER_WORD = 2
_TREEBANK_VECTOR_DEVIATION = 0.3  # the standard deviation of its random numbers


class Encoding(NamedTuple):
    vectors: Expression  # (size,) x tokens: the paper's v_i
    # Beyond the paper: what UPOS and other columns are predicted from. It is v_i, concatenated
    # with the inputs that bypass the BiLSTM.
    for_columns: Expression


class Encoder:
    def __init__(
        self, inputs: NetworkInputs, weights: Weights, model: StoredModel, objective: Objective
    ) -> None:
        shape = model.shape
        self._shape = shape
        self._objective = objective
        self._vocabulary = model.vocabulary
        self._tables = inputs.tables

        self.inputs = [input_layer(weights, description) for description in inputs.encoder]
        self._bypass_inputs = [input_layer(weights, table) for table in inputs.for_columns]
        self.size = 2 * shape.lstm_dim
        self.size_for_columns = self.size + sum(layer.size for layer in self._bypass_inputs)

        input_size = sum(layer.size for layer in self.inputs)
        self.layers: list[BiLSTM] = []
        self._projection = None
        if shape.bilstm:
            for number in range(shape.lstm_layers):
                self.layers.append(BiLSTM(weights, f"lstm{number}", input_size, shape.lstm_dim))
                input_size = self.size
        else:  # an ablation: each token is encoded without its context
            self._projection = Linear(weights, "projection", input_size, self.size)

    def __call__(self, batch: Batch, rng: np.random.Generator | None) -> Encoding:
        """Encode a batch for parsing; or, with `rng`, for training, with all kinds of dropout."""
        if rng is None and self._equal_tokens_can_share():
            # The inputs are computed for the distinct tokens only.
            tokens, input_of_token = distinct(batch.tokens())
        else:
            tokens = list(batch.tokens())
            input_of_token = None
        lookups = Lookups.of(tokens, self._tables)

        dropout = 0.0  # beyond the paper, whose only dropout is word dropout
        if rng:
            self._apply_word_dropout(lookups.rows, rng)
            dropout = self._objective.dropout
            if dropout:
                seed_dropout(rng)

        x = dy.concatenate([layer(lookups, batch) for layer in self.inputs])
        if rng:
            x = _add_treebank_vectors(x, batch)
        x = dropped(x, dropout)

        # Beyond the paper: the inputs that bypass the BiLSTM.
        bypassing = [dropped(layer(lookups, batch), dropout) for layer in self._bypass_inputs]
        if input_of_token is not None:
            bypassing = [gather(vectors, input_of_token) for vectors in bypassing]

        for layer in self.layers:
            x = dropped(layer(x, batch.packing, input_of_token), dropout)
            input_of_token = None  # in a layer's output, every token has a vector of its own
        if self._projection:
            x = dy.tanh(self._projection(x))

        for_columns = dy.concatenate([x, *bypassing]) if bypassing else x
        return Encoding(x, for_columns)

    def memory(self, length: int) -> int:
        """Estimate how many numbers a sentence of so many words adds to the graph."""
        word_outputs = max(1, len(self.layers)) * self.size
        character_outputs = _NEW_CHARACTERS_PER_WORD * 2 * self._shape.char_dim
        return (length + 1) * BiLSTM.FLOATS_PER_OUTPUT * (word_outputs + character_outputs)

    def _equal_tokens_can_share(self) -> bool:
        """Whether equal tokens can share their inputs, and the first layer's product with them."""
        return bool(self.layers) and not any(layer.depends_on_sentence for layer in self.inputs)

    def _apply_word_dropout(self, rows: dict[str, Indices], rng: np.random.Generator) -> None:
        """Replace some of the tokens' embedding rows by the unknown one (the paper's section 6)."""
        words = rows["words"]
        pretrained = rows.get("vectors", words)  # without pretrained vectors, the result is unused
        alpha = self._objective.word_dropout
        rows["words"], rows["vectors"] = drop_words(self._vocabulary, words, pretrained, alpha, rng)

        # Beyond the paper: some tables, such as the affixes', lose their rows at a fixed rate.
        for table in self._tables:
            if table.row_dropout:
                is_dropped = rng.random(rows[table.name].shape) < table.row_dropout
                rows[table.name] = np.where(is_dropped, UNKNOWN, rows[table.name])


def _add_treebank_vectors(x: Expression, batch: Batch) -> Expression:
    """Beyond the paper: add a fixed random vector to the inputs from each related treebank.

    This lets the network keep that treebank's conventions apart (cf. Stymne et al., 2018). The
    model's own treebanks have the number 0 and get zeros, so parsing needs no such vector.
    """
    if not any(example.related for example in batch.examples):
        return x
    (size, *_), _ = x.dim()
    treebanks, treebank_of_sentence = distinct(example.related for example in batch.examples)
    vectors = np.zeros((len(treebanks), size), np.float32)
    for row, treebank in enumerate(treebanks):
        if treebank:
            rng = np.random.default_rng(seed=treebank)
            vectors[row] = rng.normal(0, _TREEBANK_VECTOR_DEVIATION, size)
    treebank_of_token = np.repeat(treebank_of_sentence, np.array(batch.lengths) + 1)
    return x + gather(from_numpy(vectors), treebank_of_token)


class EncodedBatch:
    """A batch with its encoding, which is always valid in the current graph.

    A very long sentence is scored over several graphs, and an expression of an old graph would
    read another node, or crash. So once the graph is renewed, the batch is encoded again, with
    the same dropout as before.
    """

    def __init__(self, encoder: Encoder, batch: Batch, rng: np.random.Generator | None) -> None:
        self.batch = batch
        self._encoder = encoder
        self._rng_state = rng.bit_generator.state if rng else None
        self._encode(rng)

    @property
    def vectors(self) -> Expression:
        return self._current().vectors

    @property
    def for_columns(self) -> Expression:
        return self._current().for_columns

    def _current(self) -> Encoding:
        if self._graph_version != dy.cg_version():
            self._encode(self._rewound_rng())
        return self._encoding

    def _encode(self, rng: np.random.Generator | None) -> None:
        self._encoding = self._encoder(self.batch, rng)
        self._graph_version = dy.cg_version()

    def _rewound_rng(self) -> np.random.Generator | None:
        """Return a generator that repeats the draws of the first encoding."""
        if self._rng_state is None:
            return None
        rng = np.random.default_rng(0)
        rng.bit_generator.state = self._rng_state
        return rng
