"""Beyond the paper: the log odds from which `bist.analysis.confidence` rates a word's arc."""

import numpy as np

from barchybrid.transitions import SHIFT, Configuration, move_kinds
from bist.analysis.batch import Batch
from bist.analysis.confidence import SURE, log_odds
from bist.analysis.engine import FORBIDDEN
from bist.core.arrays import Floats

# The three log odds of a word.
_HEAD = 0
_LABEL = 1
_NEARBY = 2  # of the least sure SHIFT while the word was s0 or b0


class Evidence:
    """Collects how sure the parser's steps are, for the words that they concern.

    A word's head and label are decided by the move that pops it. But a SHIFT while the word is
    s0 or b0 may have passed up its correct arc, so the least sure of those SHIFTs counts too.
    """

    def __init__(self, batch: Batch, label_count: int) -> None:
        self._batch = batch
        self._move_kinds = move_kinds(label_count)
        self._odds = np.full((batch.size, 3), SURE, np.float32)  # a row for each token

    def record(
        self,
        sentences: list[int],
        configurations: list[Configuration],
        legal_scores: Floats,
        moves: list[int],
    ) -> None:
        """Note one step, before its moves are applied. `legal_scores` is (sentences, moves)."""
        chosen = np.array(moves)
        same_kind = self._move_kinds == self._move_kinds[chosen, None]  # (sentences, moves)
        kind_odds = log_odds(legal_scores, same_kind)
        label_odds = log_odds(np.where(same_kind, legal_scores, np.float32(FORBIDDEN)), chosen)

        starts = self._batch.starts[sentences]
        s0 = starts + np.array([configuration.stack[-1] for configuration in configurations])
        b0 = starts + np.array([configuration.buffer[-1] for configuration in configurations])
        shifts = chosen == SHIFT
        pops = ~shifts
        odds = self._odds
        odds[s0[pops], _HEAD] = kind_odds[pops]
        odds[s0[pops], _LABEL] = label_odds[pops]
        for tokens in s0[shifts], b0[shifts]:
            odds[tokens, _NEARBY] = np.minimum(odds[tokens, _NEARBY], kind_odds[shifts])

    def of_words(self) -> Floats:
        """Return the log odds, (words, 3)."""
        return self._odds[self._batch.words]
