"""The graph parser (the paper's section 5): score all arcs, decode the best tree, label it."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from bist.analysis import engine
from bist.analysis.batch import Batch
from bist.analysis.confidence import SURE, log_odds
from bist.analysis.engine import FORBIDDEN, ClassScores, Found, as_masks
from bist.core.arrays import Floats, Indices
from bist.core.settings import Shape
from bist.core.trees import NO_HEAD, Tree
from bist.core.vocab import Vocabulary
from bmstparser.edmonds import edmonds
from bmstparser.eisner import eisner
from bmstparser.other_arcs import other_arcs

Heads = Sequence[Sequence[int]]  # for each sentence


class ArcScores(Protocol):
    def arcs(self) -> list[Floats]:
        """For each sentence (words, words + 1): every dependent's score for every head."""

    def labels(self, heads: Indices, words: Indices) -> ClassScores:
        """Of the arcs between these tokens."""


class Search:
    root_first: ClassVar[bool] = True

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.decode = edmonds if shape.nonprojective else eisner
        self._label_masks = as_masks([vocabulary.allowed_labels(root) for root in (False, True)])
        self._never_on_root = set(vocabulary.labels) - set(vocabulary.root_labels)

    @staticmethod
    def learnable(tree: Tree, shape: Shape) -> Tree | None:
        return tree

    def __call__(self, batch: Batch, scores: ArcScores, evidence: bool) -> Found:
        arcs = scores.arcs()
        for own, prior in zip(arcs, batch.arc_priors, strict=False):  # beyond the paper
            own += 0 if prior is None else prior
        heads = self.decode(self.around_given(arcs, batch), self.vocabulary.single_root)
        label_scores = scores.labels(head_tokens(batch, heads), batch.words)
        from_root = [int(head == 0) for head in chain(*heads)]
        best = label_scores.best(self._label_masks, from_root)
        labels = batch.by_sentence([self.vocabulary.labels[label] for label in best])
        for example, found in zip(batch.examples, labels, strict=True):
            if example.labels:
                found[:] = [given or own for given, own in zip(example.labels, found, strict=True)]
        trees = list(map(Tree, heads, labels))
        others = partial(other_arcs, batch, arcs, scores.labels)
        if not evidence:
            return Found(trees, others)
        of_labels = log_odds(label_scores.array() + self._label_masks[from_root], best)
        of_heads, nearby = np.concatenate(list(map(_head_odds, arcs, heads)), axis=1)
        return Found(trees, others, np.column_stack([of_heads, of_labels, nearby]))

    def around_given(self, arcs: list[Floats], batch: Batch) -> list[Floats]:
        """Beyond the paper: scores whose best trees keep the arcs that the batch gives."""
        adjusted = []
        for scores, example in zip(arcs, batch.examples, strict=True):
            if example.heads:
                given, heads = np.array(example.heads)[:, None], np.arange(scores.shape[1])
                no_root = np.array([label in self._never_on_root for label in example.labels])
                scores = _penalised(scores, no_root[:, None] & (given == NO_HEAD) & (heads == 0))
                scores = _penalised(scores, (given != NO_HEAD) & (heads != given))
            adjusted.append(scores)
        return adjusted


def head_tokens(batch: Batch, heads: Heads) -> Indices:
    return np.repeat(batch.starts, batch.lengths) + np.fromiter(chain(*heads), np.intp)


def _penalised(scores: Floats, unwanted: NDArray[np.bool_]) -> Floats:
    """An unwanted arc costs more than all others can gain. Decoders need finite scores."""
    lowered: Floats = scores - (np.ptp(scores, axis=1).sum() + 1) * unwanted
    return lowered


def _head_odds(scores: Floats, heads: Sequence[int]) -> Floats:
    """Beyond the paper, for confidence. (2, words): of each word's head, and of that head's own."""
    scores = scores.copy()
    np.fill_diagonal(scores[:, 1:], FORBIDDEN)
    own = log_odds(scores, heads)
    return np.stack([own, np.append(SURE, own)[list(heads)]])


SEARCH: type[engine.Search] = Search
