"""What the graph parser learns by: a margin between trees, and one between labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from bist.analysis.engine import FORBIDDEN
from bist.core.arrays import Floats, Indices
from bist.core.settings import Objective, Shape
from bist.core.trees import NO_HEAD
from bist.core.vocab import Vocabulary
from bist.nn import network
from bist.nn.backend import Expression, dy, gather, new_graph
from bist.nn.encoder import EncodedBatch
from bist.nn.losses import MARGIN, Loss, cross_entropy, hinge, margin_violations
from bmstparser.scorer import BatchScorer, Grid, Scorer, grids_by_graph
from bmstparser.search import Heads, Search, head_tokens


class Losses:
    def __init__(
        self, scorer: Scorer, shape: Shape, objective: Objective, vocabulary: Vocabulary
    ) -> None:
        self.scorer, self.objective, self.vocabulary = scorer, objective, vocabulary
        self.search, self._has_labels = Search(shape, vocabulary), shape.labels
        self.decode = self.search.decode

    def __call__(self, encoded: EncodedBatch, rng: np.random.Generator) -> Iterator[list[Loss]]:
        scores = self.scorer.on(encoded)
        gold = self._completed(scores)
        if self.objective.loss == "hinge":
            yield self._tree_hinge(scores, gold) + self._label_losses(scores, gold)
            return
        first, *others = grids_by_graph(encoded.batch)
        yield self._head_entropies(scores, first) + self._label_losses(scores, gold)
        for grids in others:
            with new_graph():
                yield self._head_entropies(scores, grids)

    def _completed(self, scores: BatchScorer) -> Heads:
        """The gold heads. Beyond the paper: where a partial tree has none, the best that fit."""
        batch = scores.encoded.batch
        gold = [example.heads for example in batch.examples]
        if not any(NO_HEAD in heads for heads in gold):
            return gold
        best = self.decode(self.search.around_given(scores.arcs(), batch), single_root=False)
        return [
            [guess if head == NO_HEAD else head for head, guess in zip(*pair, strict=True)]
            for pair in zip(gold, best, strict=True)
        ]

    def _tree_hinge(self, scores: BatchScorer, gold: Heads) -> list[Loss]:
        """The rival tree's score and margin less the gold tree's score. Shared arcs cancel."""
        batch, arcs = scores.encoded.batch, scores.arcs()
        given = [np.array(example.heads) for example in batch.examples]
        if self.objective.cost_augmentation:
            for matrix, heads in zip(arcs, given, strict=True):
                words = np.flatnonzero(heads != NO_HEAD)
                matrix[words, heads[words]] -= MARGIN  # as if the others gained it
        rivals = list(map(self._rival, arcs, gold, self.decode(arcs, single_root=False)))

        right, wrong = head_tokens(batch, gold), head_tokens(batch, rivals)
        if not (errors := np.flatnonzero(right != wrong)).size:
            return []
        if self.objective.cost_augmentation:
            margins = MARGIN * int((np.concatenate(given)[errors] != NO_HEAD).sum())
        else:
            beaten = sum(list(a) != list(b) for a, b in zip(gold, rivals, strict=True))
            margins = self.objective.tree_margin * beaten
        lead = self._lead(scores.encoded, batch.words[errors], right[errors], wrong[errors])
        return [Loss(lead + margins, len(errors))]

    def _rival(self, scores: Floats, gold: Sequence[int], best: Sequence[int]) -> Sequence[int]:
        """The tree that violates the margin most, or the gold one if none does."""
        margin = self.objective.tree_margin
        if margin and best == list(gold):
            best = self._runner_up(scores, gold)
        if best == list(gold) or not self.objective.clamp:
            return best
        return best if _tree_score(scores, best) - _tree_score(scores, gold) + margin > 0 else gold

    def _runner_up(self, scores: Floats, best: Sequence[int]) -> Sequence[int]:
        """The second-best tree. It lacks some arc of the best, so ban each in turn."""
        words = np.arange(len(best))
        banned = np.repeat(scores[None], len(best), axis=0)
        banned[words, words, best] = FORBIDDEN
        trees = self.decode(list(banned), single_root=False)
        return max(trees, key=lambda heads: _tree_score(scores, heads))

    def _lead(
        self, encoded: EncodedBatch, words: Indices, right: Indices, wrong: Indices
    ) -> Expression:
        """By how much these words' wrong heads outscore their right ones, in sum."""
        # Projecting just these tokens keeps the backward pass small.
        arcs, tokens = self.scorer.arcs, np.concatenate([words, right, wrong])
        as_head, as_dependent = arcs.project(gather(encoded.vectors, tokens))
        words, right, wrong = np.arange(len(tokens)).reshape(3, -1)
        dependents = gather(as_dependent, words)
        gold_scores = arcs.pairs(gather(as_head, right), dependents)
        return dy.sum_batches(arcs.pairs(gather(as_head, wrong), dependents) - gold_scores)

    def _head_entropies(self, scores: BatchScorer, grids: list[Grid]) -> list[Loss]:
        """Beyond the paper: each word chooses its head by a softmax."""
        batch = scores.encoded.batch
        heads = np.full(batch.size, NO_HEAD)
        heads[batch.words] = [head for example in batch.examples for head in example.heads]
        given = heads.tolist()
        grids = [Grid(g.heads, [w for w in g.dependents if given[w] != NO_HEAD]) for g in grids]
        grids = [grid for grid in grids if grid.dependents]
        right = ([given[word] for word in grid.dependents] for grid in grids)
        return list(map(cross_entropy, scores.grid_scores(grids), right))

    def _label_losses(self, scores: BatchScorer, gold: Heads) -> list[Loss]:
        batch, ids = scores.encoded.batch, self.vocabulary.label_ids
        right = np.array([ids.get(label, -1) for e in batch.examples for label in e.labels])
        if not self._has_labels or not (given := np.flatnonzero(right >= 0)).size:
            return []
        heads, words, right = head_tokens(batch, gold)[given], batch.words[given], right[given]
        if self.objective.loss != "hinge":
            return [cross_entropy(scores.labels(heads, words).expression, right.tolist())]
        errors, wrong = margin_violations(scores.labels(heads, words).array(), right)
        if not errors.size:
            return []
        return [hinge(scores.labels(heads[errors], words[errors]).expression, right[errors], wrong)]


def _tree_score(scores: Floats, heads: Sequence[int]) -> float:
    return float(scores[np.arange(len(heads)), heads].sum(dtype=np.float64))


LOSSES: type[network.Losses] = Losses
