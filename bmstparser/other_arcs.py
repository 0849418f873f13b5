"""Beyond the paper: the alternatives to a word's arc, for repairing a constraint's violation."""

from collections.abc import Callable

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import ClassScores, OtherArcs
from bist.core.arrays import Floats, Indices

_CANDIDATE_HEADS = 4


def other_arcs(
    batch: Batch,
    arc_scores: list[Floats],
    score_labels: Callable[[Indices, Indices], ClassScores],
    sentence: int,
    word: int,
) -> OtherArcs:
    """Return the best heads of a word (counted from 0), each with every label's cost.

    cost = (the best head's score - this head's) + (the best label's score there - this label's)
    """
    head_scores = arc_scores[sentence][word]
    heads = np.argsort(-head_scores)[:_CANDIDATE_HEADS]
    head_costs = head_scores.max() - head_scores[heads]

    root_token = batch.starts[sentence]
    word_tokens = np.full(len(heads), root_token + word + 1)
    label_scores = score_labels(root_token + heads, word_tokens).array()  # (heads, labels)
    costs = (head_costs + label_scores.max(axis=1))[:, None] - label_scores
    return OtherArcs(heads.tolist(), costs)
