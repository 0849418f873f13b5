"""Beyond the paper: the log odds from which `bist.analysis.confidence` rates a word's arc."""

import numpy as np

from bist.analysis.confidence import SURE, log_odds
from bist.analysis.engine import FORBIDDEN
from bist.core.arrays import Floats


def arc_evidence(
    arc_scores: list[Floats], heads: list[list[int]], label_scores: Floats, labels: list[int]
) -> Floats:
    """Return (words, 3): the log odds of each word's head, of its label, and of a nearby arc.

    The nearby arc is the one that attaches the word's head. A word under ROOT has none: it is SURE.

    `arc_scores` and `heads` are by sentence. `label_scores` and `labels` have a row for each word.
    """
    head_odds = []
    nearby_odds = []
    for scores, sentence_heads in zip(arc_scores, heads, strict=True):
        scores = scores.copy()
        np.fill_diagonal(scores[:, 1:], FORBIDDEN)  # no word is its own head
        odds = log_odds(scores, sentence_heads)
        odds_with_root = np.append(SURE, odds)
        head_odds.append(odds)
        nearby_odds.append(odds_with_root[sentence_heads])
    label_odds = log_odds(label_scores, labels)
    return np.column_stack([np.concatenate(head_odds), label_odds, np.concatenate(nearby_odds)])
