"""Graph-based parsing (the paper's section 5): score all arcs, decode the best tree, label it."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import ClassVar, Protocol

import numpy as np

from bist.analysis import engine
from bist.analysis.batch import Batch
from bist.analysis.engine import ClassScores, SearchResult, as_masks
from bist.core.arrays import Floats, Indices
from bist.core.settings import Shape
from bist.core.trees import Tree
from bist.core.vocab import Vocabulary
from bmstparser.edmonds import edmonds
from bmstparser.eisner import eisner
from bmstparser.evidence import arc_evidence
from bmstparser.given_arcs import favour_given_arcs, keep_given_labels
from bmstparser.other_arcs import other_arcs

Heads = Sequence[Sequence[int]]  # for each sentence, its words' heads as in CoNLL

# The rows of the label masks.
_WORD_ARC = 0
_ROOT_ARC = 1


class ArcScores(Protocol):
    """What the search asks of an engine."""

    def arcs(self) -> list[Floats]:
        """Return (words, words + 1) for each sentence: every word's score for every head."""

    def labels(self, heads: Indices, words: Indices) -> ClassScores:
        """Score all labels for each arc from the token heads[i] to the token words[i]."""


class Search:
    root_first: ClassVar[bool] = True

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        self.decode = edmonds if shape.nonprojective else eisner
        self._vocabulary = vocabulary
        # Labels go only where training saw them: on arcs from words, from ROOT, or on both.
        self._label_masks = as_masks(
            [vocabulary.allowed_labels(from_root=False), vocabulary.allowed_labels(from_root=True)]
        )

    def __call__(self, batch: Batch, scores: ArcScores, evidence: bool) -> SearchResult:
        """Find each sentence's best unlabelled tree, and then the best label for each arc."""
        vocabulary = self._vocabulary
        arc_scores = scores.arcs()
        _add_priors(arc_scores, batch)
        decoder_scores = favour_given_arcs(arc_scores, batch, vocabulary)  # beyond the paper
        heads = self.decode(decoder_scores, vocabulary.single_root)

        label_scores = scores.labels(head_tokens(batch, heads), batch.words)
        mask_rows = [_ROOT_ARC if head == 0 else _WORD_ARC for head in chain.from_iterable(heads)]
        label_ids = label_scores.best(self._label_masks, mask_rows)
        labels = batch.by_sentence([vocabulary.labels[label] for label in label_ids])
        keep_given_labels(labels, batch)  # beyond the paper
        trees = list(map(Tree, heads, labels))

        # Beyond the paper: what confidence and the repair of violations need to know afterwards.
        alternatives = partial(other_arcs, batch, arc_scores, scores.labels)
        if not evidence:
            return SearchResult(trees, alternatives)
        allowed_scores = label_scores.array() + self._label_masks[mask_rows]
        odds = arc_evidence(arc_scores, heads, allowed_scores, label_ids)
        return SearchResult(trees, alternatives, odds)

    @staticmethod
    def learnable(tree: Tree, shape: Shape) -> Tree | None:
        """Return the gold tree as it is. Even with crossing arcs, it has a score and a loss."""
        return tree


def head_tokens(batch: Batch, heads: Heads) -> Indices:
    """Number the heads as the batch numbers its tokens: (words,)."""
    root_tokens = np.repeat(batch.starts, batch.lengths)
    return root_tokens + np.fromiter(chain.from_iterable(heads), np.intp)


def _add_priors(arc_scores: list[Floats], batch: Batch) -> None:
    """Beyond the paper: add the batch's arc priors, if it has any, to the scores in place."""
    for scores, prior in zip(arc_scores, batch.arc_priors, strict=False):
        if prior is not None:
            scores += prior


SEARCH: type[engine.Search] = Search
