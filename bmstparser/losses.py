"""Training the graph parser (the paper's section 5): a hinge loss for trees, and one for labels.

The gold tree must outscore its *rival*, the best other tree, by a margin. With loss-augmented
inference ("cost augmentation"), that margin is the number of the rival's wrong arcs:

    loss = max(0, the rival's score + its wrong arcs - the gold tree's score)

The paper prints this loss with reversed signs. Without cost augmentation, the margin is the setting
`tree_margin`, however many arcs are wrong. With `clamp` off, the max(0, ...) is left out.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import FORBIDDEN
from bist.core.arrays import Floats, Indices
from bist.core.settings import Objective, Shape
from bist.core.trees import NO_HEAD
from bist.core.vocab import Vocabulary
from bist.nn import network
from bist.nn.backend import Expression, dy, gather, new_graph
from bist.nn.encoder import EncodedBatch
from bist.nn.losses import MARGIN, Loss, cross_entropy, hinge, margin_violations
from bmstparser.given_arcs import favour_given_arcs
from bmstparser.scorer import BatchScorer, Grid, Scorer, grids_by_graph
from bmstparser.search import Heads, Search, head_tokens

_NO_LABEL_ID = -1  # for a word whose gold label is not given


class Losses:
    def __init__(
        self, scorer: Scorer, shape: Shape, objective: Objective, vocabulary: Vocabulary
    ) -> None:
        self._scorer = scorer
        self._objective = objective
        self._vocabulary = vocabulary
        self._learns_labels = shape.labels
        self._decode = Search(shape, vocabulary).decode

    def __call__(self, encoded: EncodedBatch, rng: np.random.Generator) -> Iterator[list[Loss]]:
        scores = self._scorer.on(encoded)
        gold = self._gold_heads(scores)
        if self._objective.loss == "hinge":
            yield self._tree_losses(scores, gold) + self._label_losses(scores, gold)
            return

        # Beyond the paper: cross-entropy. It needs an expression for every arc, so a very long
        # sentence takes several computation graphs.
        first_graph, *other_graphs = grids_by_graph(encoded.batch)
        yield _head_cross_entropies(scores, first_graph) + self._label_losses(scores, gold)
        for grids in other_graphs:
            with new_graph():
                yield _head_cross_entropies(scores, grids)

    def _tree_losses(self, scores: BatchScorer, gold: Heads) -> list[Loss]:
        """Return the batch's structured hinge loss, unless it is zero.

        The arcs that a rival shares with the gold tree cancel, and each wrong arc is one term.
        """
        batch = scores.encoded.batch
        arc_scores = scores.arcs()
        if self._objective.cost_augmentation:
            _augment_costs(arc_scores, batch)
        best_trees = self._decode(arc_scores, single_root=False)
        rivals = list(map(self._rival, arc_scores, gold, best_trees))

        gold_heads = head_tokens(batch, gold)
        rival_heads = head_tokens(batch, rivals)
        errors = np.flatnonzero(gold_heads != rival_heads)  # among the words of the batch
        if not errors.size:
            return []
        if self._objective.cost_augmentation:
            # In a partial tree, only the words with a given head count.
            annotated_heads = np.concatenate([example.heads for example in batch.examples])
            margin = MARGIN * int(np.count_nonzero(annotated_heads[errors] != NO_HEAD))
        else:
            pairs = zip(gold, rivals, strict=True)
            wrong_trees = sum(list(gold_tree) != list(rival) for gold_tree, rival in pairs)
            margin = self._objective.tree_margin * wrong_trees
        lead = self._rival_lead(
            scores.encoded, batch.words[errors], gold_heads[errors], rival_heads[errors]
        )
        return [Loss(lead + margin, len(errors))]

    def _rival(self, scores: Floats, gold: Sequence[int], best: Sequence[int]) -> Sequence[int]:
        """Return the tree that violates the margin most, or the gold tree if none does."""
        tree_margin = self._objective.tree_margin
        rival = best
        if tree_margin and best == list(gold):
            rival = self._runner_up(scores, gold)
        if rival == list(gold) or not self._objective.clamp:
            return rival
        # This is the max(0, ...). A gold tree with crossing arcs may beat every projective tree.
        loss = _tree_score(scores, rival) - _tree_score(scores, gold) + tree_margin
        return rival if loss > 0 else gold

    def _runner_up(self, scores: Floats, best: Sequence[int]) -> Sequence[int]:
        """Return the second-best tree. It lacks some arc of the best, so ban each arc in turn."""
        words = np.arange(len(best))
        variants = np.repeat(scores[None], len(best), axis=0)  # variant w bans the arc of word w
        variants[words, words, best] = FORBIDDEN
        trees = self._decode(list(variants), single_root=False)
        return max(trees, key=lambda heads: _tree_score(scores, heads))

    def _rival_lead(
        self, encoded: EncodedBatch, words: Indices, gold_heads: Indices, rival_heads: Indices
    ) -> Expression:
        """Sum the scores of these words' rival arcs, minus those of their gold arcs."""
        arcs = self._scorer.arcs
        # Projecting just these tokens keeps the backward pass small.
        tokens = np.concatenate([words, gold_heads, rival_heads])
        as_head, as_dependent = arcs.project(gather(encoded.vectors, tokens))
        word_indices, gold_indices, rival_indices = np.arange(len(tokens)).reshape(3, -1)
        dependents = gather(as_dependent, word_indices)
        gold_scores = arcs.pairs(gather(as_head, gold_indices), dependents)
        rival_scores = arcs.pairs(gather(as_head, rival_indices), dependents)
        return dy.sum_batches(rival_scores - gold_scores)

    def _label_losses(self, scores: BatchScorer, gold: Heads) -> list[Loss]:
        """Return the labeller's loss, unless it is zero. The labeller learns on the gold arcs."""
        if not self._learns_labels:
            return []
        batch = scores.encoded.batch
        label_ids = self._vocabulary.label_ids
        names = [label for example in batch.examples for label in example.labels]
        all_labels = np.array([label_ids.get(name, _NO_LABEL_ID) for name in names])
        labelled = np.flatnonzero(all_labels != _NO_LABEL_ID)
        if not labelled.size:
            return []
        heads = head_tokens(batch, gold)[labelled]
        words = batch.words[labelled]
        labels = all_labels[labelled]

        label_scores = scores.labels(heads, words)
        if self._objective.loss != "hinge":  # beyond the paper
            return [cross_entropy(label_scores.expression, labels.tolist())]
        violations, wrong_labels = margin_violations(label_scores.array(), labels)
        if not violations.size:
            return []
        violating_scores = scores.labels(heads[violations], words[violations])
        return [hinge(violating_scores.expression, labels[violations], wrong_labels)]

    def _gold_heads(self, scores: BatchScorer) -> Heads:
        """Return the gold heads. Beyond the paper, a partial tree gets its best completion."""
        batch = scores.encoded.batch
        gold = [example.heads for example in batch.examples]
        if not any(NO_HEAD in heads for heads in gold):
            return gold
        arc_scores = favour_given_arcs(scores.arcs(), batch, self._vocabulary)
        best_trees = self._decode(arc_scores, single_root=False)
        completed = []
        for heads, best_heads in zip(gold, best_trees, strict=True):
            pairs = zip(heads, best_heads, strict=True)
            completed.append([best if head == NO_HEAD else head for head, best in pairs])
        return completed


def _augment_costs(arc_scores: list[Floats], batch: Batch) -> None:
    """Lower every gold arc by the margin, in place. A decoder sees that as raising the others."""
    for scores, example in zip(arc_scores, batch.examples, strict=True):
        heads = np.array(example.heads)
        words = np.flatnonzero(heads != NO_HEAD)
        scores[words, heads[words]] -= MARGIN


def _tree_score(scores: Floats, heads: Sequence[int]) -> float:
    return float(scores[np.arange(len(heads)), heads].sum(dtype=np.float64))


def _head_cross_entropies(scores: BatchScorer, grids: list[Grid]) -> list[Loss]:
    """Beyond the paper: each word chooses its head by a softmax. Return a loss for each grid."""
    batch = scores.encoded.batch
    heads = np.full(batch.size, NO_HEAD)
    heads[batch.words] = [head for example in batch.examples for head in example.heads]
    head_of_token = heads.tolist()

    annotated_grids = []
    for grid in grids:
        words = [word for word in grid.dependents if head_of_token[word] != NO_HEAD]
        if words:
            annotated_grids.append(Grid(grid.heads, words))

    losses = []
    for grid, grid_scores in zip(annotated_grids, scores.grid_scores(annotated_grids), strict=True):
        gold_heads = [head_of_token[word] for word in grid.dependents]
        losses.append(cross_entropy(grid_scores, gold_heads))
    return losses


LOSSES: type[network.Losses] = Losses
