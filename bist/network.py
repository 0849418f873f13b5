"""A whole network: the shared encoder under one of the two parsers' models."""

import importlib
import math
from collections.abc import Sequence
from functools import cache
from typing import ClassVar, Protocol

import numpy as np

from bist import backend
from bist.backend import dy, new_graph
from bist.conll import FORM, TAG_COLUMNS, Sentence
from bist.encoder import Batch, Encoder, Encoding
from bist.losses import Loss
from bist.modelfile import StoredModel
from bist.packing import batches_by_length
from bist.settings import PACKAGES, Settings
from bist.tagger import Tagger
from bist.trees import Tree
from bist.vocab import Example, Vocabulary
from bist.weights import Weights


class Model(Protocol):
    """What the core needs of a parser. `barchybrid.model` and `bmstparser.model` each have one."""

    root_first: ClassVar[bool]

    def __init__(self, weights: Weights, settings: Settings, vocabulary: Vocabulary) -> None: ...

    @staticmethod
    def learnable(tree: Tree, settings: Settings) -> Tree | None:
        """A gold tree in the form that this parser learns, or None if it cannot."""

    def floats(self, length: int) -> int:
        """About how many numbers `trees` adds to the graph for a sentence of so many words."""

    def losses(self, encoding: Encoding, rng: np.random.Generator) -> list[Loss]: ...

    def trees(self, encoding: Encoding) -> list[Tree]: ...


def model_class(parser: str) -> type[Model]:
    model: type[Model] = importlib.import_module(f"{PACKAGES[parser]}.model").Model
    return model


def graph_budget() -> tuple[int, int]:
    """The words and the pairs of words that one graph may hold in training."""
    return (8000, 1_500_000) if backend.device.gpu else (900, 50_000)


def parsing_budget() -> int:
    """The numbers that one graph may hold in parsing. Wider time steps are faster."""
    return 250_000_000 if backend.device.gpu else 24_000_000


class Network:
    def __init__(self, stored: StoredModel, rng: np.random.Generator | None = None) -> None:
        """For parsing; or, with `rng`, for training, and then `stored` may lack arrays."""
        self.settings, self.vocabulary = settings, vocabulary = stored.settings, stored.vocabulary
        with backend.lock:
            self.weights = weights = Weights(stored.arrays, rng)
            self.encoder = Encoder(weights, settings, vocabulary)
            self.model = model_class(settings.parser)(weights, settings, vocabulary)
            self.tagger = Tagger(weights, settings, vocabulary) if settings.tagger else None
            if unused := set(stored.arrays) - {*weights.dense, *weights.tables}:
                raise ValueError(f"the network has no array {min(unused)!r}")
            if self.encoder.characters and not rng:
                self.encoder.characters.cache(vocabulary.common_forms)

    def _encoding(self, examples: Sequence[Example], rng: np.random.Generator | None) -> Encoding:
        return Encoding(self.encoder, Batch(examples, self.model.root_first), rng)

    def backward(self, examples: Sequence[Example], rng: np.random.Generator) -> tuple[float, int]:
        """Add these sentences' gradients to those gathered; return their loss and its terms."""
        with new_graph():
            encoding = self._encoding(examples, rng)
            losses = self.model.losses(encoding, rng)
            if self.tagger:
                losses += self.tagger.losses(encoding)
            if not losses:
                return 0.0, 0
            total = dy.esum([loss.value for loss in losses])
            value: float = total.scalar_value()
            if not math.isfinite(value):  # one NaN gradient would spoil every later update
                raise FloatingPointError("the loss is not finite")
            total.backward()
        return value, sum(loss.terms for loss in losses)

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Parsed copies of the sentences, in their order."""
        copies = [sentence.copy() for sentence in sentences]
        self.annotate(copies)
        return copies

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        """Parse the sentences in place."""
        sentences = list(filter(None, sentences))
        tag_column = TAG_COLUMNS.get(self.settings.tags)
        floats = cache(lambda length: self.encoder.floats(length) + self.model.floats(length))
        for indices in batches_by_length(list(map(len, sentences)), floats, parsing_budget()):
            batch = [sentences[index] for index in indices]
            examples = [
                Example(sentence.column(FORM), sentence.column(tag_column) if tag_column else [])
                for sentence in batch
            ]
            with new_graph():
                encoding = self._encoding(examples, None)
                trees = self.model.trees(encoding)
                tags = self.tagger.tags(encoding) if self.tagger else [[]] * len(trees)
            for sentence, tree, upos in zip(batch, trees, tags, strict=True):
                sentence.annotate(tree.heads, tree.labels, upos)
