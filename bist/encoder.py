"""The BiLSTM encoder: from words and tags to one vector a word, for either parser."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TypeVar

import numpy as np

from bist.backend import Expression, dy
from bist.characters import CharacterEncoder
from bist.layers import BiLSTM, Linear
from bist.packing import Packing
from bist.settings import Settings
from bist.vocab import RESERVED, ROOT, Example, Indices, Vocabulary
from bist.weights import Weights

Item = TypeVar("Item")
Token = tuple[str, str]  # form and tag

_ROOT = "", ""  # no word has an empty form
_NEW_CHARACTERS_A_WORD = 2  # most forms are cached or repeated


class Batch:
    """Sentences that share a graph. Each has one more token than words: its ROOT.

    starts  (sentences,)  the first token of each sentence
    words   (words,)      the token of each word
    """

    def __init__(self, examples: Sequence[Example], root_first: bool) -> None:
        self.examples = examples
        self.lengths = [len(example.forms) for example in examples]
        self.tokens: list[Token] = []
        for example in examples:
            words = zip(example.forms, example.tags or repeat(""), strict=False)
            self.tokens += (_ROOT, *words) if root_first else (*words, _ROOT)
        self.packing = Packing([length + 1 for length in self.lengths])
        self.starts = self.packing.starts
        roots_before = np.repeat(np.arange(len(examples)) + root_first, self.lengths)
        self.words: Indices = np.arange(len(roots_before)) + roots_before

    def by_sentence(self, items: list[Item]) -> list[list[Item]]:
        """Cut a list with one item a word into sentences."""
        ends = np.cumsum(self.lengths).tolist()
        return [items[end - length : end] for end, length in zip(ends, self.lengths, strict=True)]


class Encoder:
    def __init__(self, weights: Weights, settings: Settings, vocabulary: Vocabulary) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.size = 2 * settings.lstm_dim

        self.words = weights.embedding("words", RESERVED + len(vocabulary.words), settings.word_dim)
        self.tags = self.vectors = self.characters = None
        if settings.tags != "none":
            self.tags = weights.embedding("tags", RESERVED + len(vocabulary.tags), settings.tag_dim)
        if vocabulary.vector_words:
            shape = RESERVED + len(vocabulary.vector_words), weights.stored["vectors"].shape[-1]
            self.vectors = weights.embedding("vectors", *shape, tuned=settings.tune_vectors)
        if settings.char_dim:
            self.characters = CharacterEncoder(weights, settings.char_dim, vocabulary)
        parts = self.words, self.tags, self.vectors, self.characters
        inputs = sum(part.size for part in parts if part)

        self.projection = None
        self.layers = []
        if settings.bilstm:
            for layer in range(settings.lstm_layers):
                self.layers.append(BiLSTM(weights, f"lstm{layer}", inputs, settings.lstm_dim))
                inputs = self.size
        else:
            self.projection = Linear(weights, "projection", inputs, self.size)

    def floats(self, length: int) -> int:
        """About how many numbers a sentence of so many words adds to the graph."""
        layers = max(1, len(self.layers)) * self.size
        spelling = _NEW_CHARACTERS_A_WORD * self.characters.size if self.characters else 0
        return (length + 1) * BiLSTM.FLOATS_AN_OUTPUT * (layers + spelling)

    def __call__(self, batch: Batch, rng: np.random.Generator | None) -> Expression:
        """(size,) x tokens. `rng` means training, with its dropout."""
        tokens, columns = batch.tokens, None
        if self.layers and not rng:  # equal tokens can share their products in the first layer
            distinct: dict[Token, int] = {}
            columns = np.array([distinct.setdefault(token, len(distinct)) for token in tokens])
            tokens = list(distinct)
        dropout = self.settings.dropout if rng else 0.0
        x = _dropped(self._embed(tokens, rng), dropout)
        for layer in self.layers:
            x, columns = _dropped(layer(x, batch.packing, columns), dropout), None
        return dy.tanh(self.projection(x)) if self.projection else x

    def _embed(self, tokens: list[Token], rng: np.random.Generator | None) -> Expression:
        vocabulary = self.vocabulary
        forms, tags = zip(*tokens, strict=True)
        words = _ids(vocabulary.word_id, forms)
        vectors = _ids(vocabulary.vector_id, forms) if self.vectors else words
        if rng:
            words, vectors = vocabulary.drop_words(words, vectors, self.settings.word_dropout, rng)

        parts = [self.words(words)]
        if self.tags:
            parts.append(self.tags(_ids(vocabulary.tag_id, tags)))
        if self.vectors:
            parts.append(self.vectors(vectors))
        if self.characters:
            parts.append(self.characters(forms))
        return dy.concatenate(parts)


def _ids(look_up: Callable[[str], int], items: Sequence[str]) -> Indices:
    return np.array([look_up(item) if item else ROOT for item in items])


def _dropped(x: Expression, rate: float) -> Expression:
    return dy.dropout(x, rate) if rate else x


class Encoding:
    """A batch and its vectors, which are built again if the graph has been renewed since.

    An expression of an old graph would read another node, or crash.
    """

    def __init__(self, encoder: Encoder, batch: Batch, rng: np.random.Generator | None) -> None:
        self.batch = batch
        self._encoder, self._rng = encoder, rng
        self._graph = None

    @property
    def vectors(self) -> Expression:
        if self._graph != dy.cg_version():
            self._vectors = self._encoder(self.batch, self._rng)
            self._graph = dy.cg_version()
        return self._vectors
