"""The BiLSTM encoder: from a list of input parts to one vector a token, for either parser."""

import numpy as np

from bist.analysis.batch import Batch, Lookups
from bist.core.settings import Settings
from bist.core.vocab import Vocabulary, distinct
from bist.nn.backend import Expression, dropped, dy, seed_dropout
from bist.nn.inputs import InputPart
from bist.nn.layers import BiLSTM, Linear
from bist.nn.weights import Weights

_NEW_CHARACTERS_A_WORD = 2  # most forms are cached or repeated


class Encoder:
    def __init__(
        self, parts: list[InputPart], weights: Weights, settings: Settings, vocabulary: Vocabulary
    ) -> None:
        self.parts, self.settings, self.vocabulary = parts, settings, vocabulary
        self.size = 2 * settings.lstm_dim
        inputs = sum(part.size for part in parts)
        self.projection = None
        self.layers = []
        if settings.bilstm:
            for layer in range(settings.lstm_layers):
                self.layers.append(BiLSTM(weights, f"lstm{layer}", inputs, settings.lstm_dim))
                inputs = self.size
        else:
            self.projection = Linear(weights, "projection", inputs, self.size)

    def memory(self, length: int) -> int:
        """About how many numbers a sentence of so many words adds to the graph."""
        layers = max(1, len(self.layers)) * self.size
        spelling = _NEW_CHARACTERS_A_WORD * 2 * self.settings.char_dim
        return (length + 1) * BiLSTM.MEMORY_AN_OUTPUT * (layers + spelling)

    def __call__(self, batch: Batch, rng: np.random.Generator | None) -> Expression:
        """(size,) x tokens. `rng` means training, with its dropout."""
        if self.layers and not rng and all(part.by_token for part in self.parts):
            tokens, columns = distinct(batch.tokens())  # which share their first layer's products
        else:
            tokens, columns = list(batch.tokens()), None
        lookups = Lookups.of(tokens, self.vocabulary)
        dropout = self.settings.dropout if rng else 0.0
        if rng:
            rows, alpha = lookups.rows, self.settings.word_dropout
            kept = self.vocabulary.drop_words(rows["words"], rows["vectors"], alpha, rng)
            rows["words"], rows["vectors"] = kept
            if dropout:
                seed_dropout(rng)
        x = dropped(dy.concatenate([part(lookups, batch) for part in self.parts]), dropout)
        for layer in self.layers:
            x, columns = dropped(layer(x, batch.packing, columns), dropout), None
        return dy.tanh(self.projection(x)) if self.projection else x


class EncodedBatch:
    """A batch and its vectors. If the graph is renewed, they are built again, with the same draws.

    An expression of an old graph would read another node, or crash.
    """

    def __init__(self, encoder: Encoder, batch: Batch, rng: np.random.Generator | None) -> None:
        self.batch, self._encoder = batch, encoder
        self._draws = rng.bit_generator.state if rng else None
        self._vectors, self._graph = encoder(batch, rng), dy.cg_version()

    @property
    def vectors(self) -> Expression:
        if self._graph != dy.cg_version():
            rng = None
            if self._draws:
                rng = np.random.default_rng(0)
                rng.bit_generator.state = self._draws
            self._vectors, self._graph = self._encoder(self.batch, rng), dy.cg_version()
        return self._vectors
