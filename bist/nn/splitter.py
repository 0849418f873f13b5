"""Beyond the paper: the splitter's network, a small BiLSTM over pre-tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from bist.analysis.engine import KINDS_OF_END, PretokenBatch
from bist.analysis.packing import Packing
from bist.core.arrays import Indices
from bist.formats.stored import StoredModel
from bist.nn.backend import Expression, GraphScores, dropped, gather, new_graph
from bist.nn.layers import BiLSTM, Linear
from bist.nn.losses import backward, cross_entropy
from bist.nn.weights import Weights
from bist.splitting.learned import PretokenVocabulary, SplitterSettings
from bist.splitting.splitter import EMBEDDING_SIZE, UNDECIDED

_DROPOUT = 0.25  # before and after the BiLSTM


class SplitterNetwork:
    """A pre-token's input is the sum of its features' embeddings.

    Two linear heads read the BiLSTM's states: `ends` scores what ends after each pre-token, and
    `expansions` the ways to cut the token that ends there into words.
    """

    batch_budget = 5000  # pre-tokens

    def __init__(self, stored: StoredModel, rng: np.random.Generator | None = None) -> None:
        """With `rng`, the weights that the model lacks start at random."""
        vocabulary = stored.section(PretokenVocabulary)
        feature_count = len(vocabulary.features) + 1  # one more for unknown features
        expansion_count = len(vocabulary.expansions)
        units = SplitterSettings.of(stored.settings).splitter_dim
        with new_graph():
            weights = Weights(stored.splitter_arrays(), rng)
            self._embeddings = weights.embedding(
                "splitter.features", feature_count, EMBEDDING_SIZE, spread=0.3
            )
            self._lstm = BiLSTM(weights, "splitter.lstm", EMBEDDING_SIZE, units)
            self.ends = Linear(weights, "splitter.ends", 2 * units, KINDS_OF_END)
            self.expansions = Linear(weights, "splitter.expansions", 2 * units, expansion_count)
            weights.check_all_used()
        self.weights = weights

    @contextmanager
    def scores(self, batch: PretokenBatch) -> Iterator["_PretokenScores"]:
        """The batch's scores, which can be read only within the block."""
        with new_graph():
            # Without dropout, equal pre-tokens have equal inputs, which the BiLSTM projects once.
            distinct_inputs = self._embeddings.sums(batch.features)
            states = self._lstm(distinct_inputs, Packing(batch.lengths), batch.pretokens)
            yield _PretokenScores(self, states)

    def backward(self, batch: PretokenBatch, ends: Indices, expansions: Indices) -> None:
        """Compute the gradients. Each pre-token has a target for each head, or UNDECIDED."""
        with new_graph():
            inputs = gather(self._embeddings.sums(batch.features), batch.pretokens)
            states = self._lstm(dropped(inputs, _DROPOUT), Packing(batch.lengths))
            states = dropped(states, _DROPOUT)
            losses = []
            for head, targets in [(self.ends, ends), (self.expansions, expansions)]:
                decided = np.flatnonzero(targets != UNDECIDED)
                if decided.size:
                    scores = head(gather(states, decided))
                    losses.append(cross_entropy(scores, targets[decided].tolist()))
            backward(losses)


class _PretokenScores(NamedTuple):
    network: SplitterNetwork
    states: Expression  # the BiLSTM's, one for each pre-token of the batch

    def ends(self) -> GraphScores:
        return GraphScores(self.network.ends(self.states))

    def expansions(self, pretokens: Indices) -> GraphScores:
        return GraphScores(self.network.expansions(gather(self.states, pretokens)))
