"""Beyond the paper: what else a word's arc could be, for a parse that breaks a constraint."""

from collections.abc import Callable

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import ClassScores, OtherArcs
from bist.core.arrays import Floats, Indices

_HEADS = 4


def other_arcs(
    batch: Batch,
    arcs: list[Floats],
    labels: Callable[[Indices, Indices], ClassScores],
    sentence: int,
    word: int,
) -> OtherArcs:
    """Its best heads, each with every label."""
    scores, start = arcs[sentence][word], batch.starts[sentence]
    heads = np.argsort(-scores)[:_HEADS]
    of_labels = labels(start + heads, np.full(len(heads), start + word + 1)).array()
    costs = (scores.max() - scores[heads] + of_labels.max(axis=1))[:, None] - of_labels
    return OtherArcs(heads.tolist(), costs)
