"""The parts that a token's input vector is joined from."""

from typing import Protocol

from bist.analysis.batch import Batch, Lookups
from bist.core.settings import Settings
from bist.core.vocab import RESERVED, Vocabulary
from bist.formats.modelfile import CONTEXT_SCALE
from bist.nn.backend import Expression, from_numpy
from bist.nn.characters import CharacterInput
from bist.nn.layers import Linear
from bist.nn.weights import Weights


class InputPart(Protocol):
    size: int
    by_token: bool  # whether its vector depends on the token alone, and not on the sentence

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        """(size,) x the tokens of `lookups`, which are all the batch's unless `by_token`."""


class TableInput:
    """An embedding of the word or of its tag, or a pretrained vector."""

    by_token = True

    def __init__(
        self, weights: Weights, name: str, items: int, size: int, tuned: bool = True
    ) -> None:
        self.size, self._name = size, name
        self._table = weights.embedding(name, RESERVED + items, size, tuned)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        return self._table(lookups.rows[self._name])


class ContextualInput:
    """Beyond the paper: a transformer's vectors, standardised and projected."""

    by_token = False

    def __init__(self, weights: Weights, size: int) -> None:
        self.size, self._scale = size, weights.constant(CONTEXT_SCALE)
        self._projection = Linear(weights, "context", self._scale.shape[1], size)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        return self._projection(from_numpy(batch.context(self._scale)))


def input_parts(weights: Weights, settings: Settings, vocabulary: Vocabulary) -> list[InputPart]:
    parts: list[InputPart] = [
        TableInput(weights, "words", len(vocabulary.words), settings.word_dim)
    ]
    if settings.tags != "none":
        parts.append(TableInput(weights, "tags", len(vocabulary.tags), settings.tag_dim))
    if vocabulary.vector_words:
        shape = len(vocabulary.vector_words), weights.stored["vectors"].shape[-1]
        parts.append(TableInput(weights, "vectors", *shape, tuned=settings.tune_vectors))
    if settings.char_dim:
        parts.append(CharacterInput(weights, settings.char_dim, vocabulary))
    if CONTEXT_SCALE in weights.stored:
        parts.append(ContextualInput(weights, settings.contextual_dim))
    return parts
