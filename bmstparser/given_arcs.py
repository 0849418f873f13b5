"""Beyond the paper: decoding around the heads and labels that the input already gives.

They come from --keep-arcs in parsing, and from partial gold trees in training.
"""

import numpy as np
from numpy.typing import NDArray

from bist.analysis.batch import Batch
from bist.core.arrays import Floats
from bist.core.example import Example
from bist.core.trees import NO_HEAD
from bist.core.vocab import Vocabulary


def favour_given_arcs(
    arc_scores: list[Floats], batch: Batch, vocabulary: Vocabulary
) -> list[Floats]:
    """Return arc scores under which each sentence's best tree keeps its given arcs."""
    non_root_labels = set(vocabulary.labels) - set(vocabulary.root_labels)
    return [
        _penalise_conflicts(scores, example, non_root_labels) if example.heads else scores
        for scores, example in zip(arc_scores, batch.examples, strict=True)
    ]


def keep_given_labels(labels: list[list[str]], batch: Batch) -> None:
    """Replace each sentence's predicted labels by its given ones, in place."""
    for example, sentence_labels in zip(batch.examples, labels, strict=True):
        for word, given_label in enumerate(example.labels):
            if given_label:
                sentence_labels[word] = given_label


def _penalise_conflicts(scores: Floats, example: Example, non_root_labels: set[str]) -> Floats:
    """Penalise the arcs of (words, heads) that contradict a given label or a given head."""
    heads = np.arange(scores.shape[1])
    given_heads = np.array(example.heads)[:, None]
    has_head = given_heads != NO_HEAD
    has_non_root_label = np.array([label in non_root_labels for label in example.labels])[:, None]
    # A given head matters more than a label. Its penalty comes second, and so is the larger one.
    scores = _penalise(scores, has_non_root_label & ~has_head & (heads == 0))
    return _penalise(scores, has_head & (heads != given_heads))


def _penalise(scores: Floats, is_unwanted: NDArray[np.bool_]) -> Floats:
    """Make an unwanted arc cost more than all others can gain. Decoders need finite scores."""
    penalty = np.ptp(scores, axis=1).sum() + 1
    penalised: Floats = scores - penalty * is_unwanted
    return penalised
