"""Beyond the paper: the splitter's own small BiLSTM, over pieces of text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from bist.analysis.engine import PretokenBatch
from bist.analysis.packing import Packing
from bist.core.arrays import Indices
from bist.formats.stored import StoredModel
from bist.nn.backend import Expression, GraphScores, dropped, gather, new_graph
from bist.nn.layers import BiLSTM, Linear
from bist.nn.losses import backward, cross_entropy
from bist.nn.weights import Weights
from bist.splitting.learned import PretokenVocabulary, SplitterSettings
from bist.splitting.splitter import EMBEDDING_SIZE, UNDECIDED

_DROPOUT = 0.25


class _PretokenScores(NamedTuple):
    network: "SplitterNetwork"
    states: Expression

    def ends(self) -> GraphScores:
        return GraphScores(self.network.ends(self.states))

    def expansions(self, pieces: Indices) -> GraphScores:
        return GraphScores(self.network.expansions(gather(self.states, pieces)))


class SplitterNetwork:
    batch_budget = 5000

    def __init__(self, stored: StoredModel, rng: np.random.Generator | None = None) -> None:
        known, size = stored.section(PretokenVocabulary), EMBEDDING_SIZE
        units = SplitterSettings.of(stored.settings).splitter_dim
        with new_graph():
            self.weights = weights = Weights(stored.splitter_arrays(), rng)
            features = len(known.features) + 1
            self._table = weights.embedding("splitter.features", features, size, spread=0.3)
            self._lstm = BiLSTM(weights, "splitter.lstm", size, units)
            self.ends = Linear(weights, "splitter.ends", 2 * units, 3)
            rules = len(known.expansions)
            self.expansions = Linear(weights, "splitter.expansions", 2 * units, rules)
            weights.check_all_used()

    def _states(self, batch: PretokenBatch, dropout: float) -> Expression:
        x, packing = self._table.sums(batch.features), Packing(batch.lengths)
        if not dropout:
            return self._lstm(x, packing, batch.pieces)
        return dropped(self._lstm(dropped(gather(x, batch.pieces), dropout), packing), dropout)

    @contextmanager
    def scores(self, batch: PretokenBatch) -> Iterator[_PretokenScores]:
        with new_graph():
            yield _PretokenScores(self, self._states(batch, 0.0))

    def backward(self, batch: PretokenBatch, ends: Indices, expansions: Indices) -> None:
        with new_graph():
            states, losses = self._states(batch, _DROPOUT), []
            for head, targets in (self.ends, ends), (self.expansions, expansions):
                if (pieces := np.flatnonzero(targets != UNDECIDED)).size:
                    scores = head(gather(states, pieces))
                    losses.append(cross_entropy(scores, targets[pieces].tolist()))
            backward(losses)
