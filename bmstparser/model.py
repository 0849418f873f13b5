"""The graph parser (the paper's section 5): score all arcs, decode the best tree, label it."""

from collections.abc import Sequence
from itertools import chain
from typing import ClassVar

import numpy as np

from bist.backend import (
    FORBIDDEN,
    Expression,
    as_batch,
    best_rows,
    dy,
    from_numpy,
    gather,
    new_graph,
    to_numpy,
)
from bist.encoder import Batch, Encoding
from bist.layers import MLP
from bist.losses import MARGIN, Loss, best_wrong, cross_entropy, hinge
from bist.network import graph_budget
from bist.settings import Settings
from bist.trees import Tree
from bist.vocab import Floats, Indices, Vocabulary
from bist.weights import Weights
from bmstparser.arcs import BiaffineArcs, MLPArcs
from bmstparser.edmonds import edmonds
from bmstparser.eisner import eisner

Heads = Sequence[Sequence[int]]  # for each sentence


class Model:
    root_first: ClassVar[bool] = True

    def __init__(self, weights: Weights, settings: Settings, vocabulary: Vocabulary) -> None:
        self.settings, self.vocabulary = settings, vocabulary
        self.arcs = (BiaffineArcs if settings.biaffine else MLPArcs)(weights, settings)
        self.decode = edmonds if settings.nonprojective else eisner
        self.labeller = MLP(
            weights, "labels", settings, 4 * settings.lstm_dim, len(vocabulary.labels)
        )
        allowed = [vocabulary.allowed_labels(from_root) for from_root in (False, True)]
        self.label_masks = np.where(allowed, 0, FORBIDDEN).astype(np.float32)

    @staticmethod
    def learnable(tree: Tree, settings: Settings) -> Tree | None:
        return tree

    def floats(self, length: int) -> int:
        hidden, labels = self.settings.hidden, len(self.vocabulary.labels)
        word = 4 * self.settings.lstm_dim + 6 * hidden + 3 * labels
        pair = self.arcs.floats_a_pair + 10  # its score leaves DyNet as a Python object
        return length * (word + (length + 1) * pair)

    def trees(self, encoding: Encoding) -> list[Tree]:
        batch = encoding.batch
        heads = self.decode(self.arc_scores(encoding), self.vocabulary.single_root)
        scores = self._label_scores(encoding, _head_tokens(batch, heads), batch.words)
        masks = gather(from_numpy(self.label_masks), [int(h == 0) for h in chain(*heads)])
        labels = [self.vocabulary.labels[label] for label in best_rows(scores + masks)]
        return list(map(Tree, heads, batch.by_sentence(labels)))

    def losses(self, encoding: Encoding, rng: np.random.Generator) -> list[Loss]:
        gold = [example.heads for example in encoding.batch.examples]
        if self.settings.loss == "hinge":
            losses = self._tree_hinge(encoding, gold)
        else:
            losses = list(map(cross_entropy, self._grids(encoding), gold))
        return losses + self._label_losses(encoding, gold) if self.settings.labels else losses

    def arc_scores(self, encoding: Encoding) -> list[Floats]:
        """For each sentence (words, words + 1): every dependent's score for every head."""
        lengths = encoding.batch.lengths
        if max(lengths) ** 2 > graph_budget()[1]:
            return self._arc_scores_piecewise(encoding)
        flat = dy.concatenate_to_batch([as_batch(grid, 1) for grid in self._grids(encoding)])
        scores = to_numpy(dy.reshape(flat, (flat.dim()[1],))).ravel()
        ends = np.cumsum([length * (length + 1) for length in lengths]).tolist()
        return [
            scores[end - length * (length + 1) : end].reshape(length, length + 1)
            for end, length in zip(ends, lengths, strict=True)
        ]

    def _grids(self, encoding: Encoding) -> list[Expression]:
        heads, dependents = self.arcs.project(encoding.vectors)
        grids = []
        for root, length in zip(
            encoding.batch.starts.tolist(), encoding.batch.lengths, strict=True
        ):
            tokens = list(range(root, root + length + 1))
            grids.append(self.arcs.grid(gather(heads, tokens), gather(dependents, tokens[1:])))
        return grids

    def _arc_scores_piecewise(self, encoding: Encoding) -> list[Floats]:
        """The same for very long sentences, a few dependents to a graph, to bound the memory."""
        heads, dependents = map(to_numpy, self.arcs.project(encoding.vectors))
        scores = []
        for root, length in zip(
            encoding.batch.starts.tolist(), encoding.batch.lengths, strict=True
        ):
            end, step = root + length + 1, max(1, graph_budget()[1] // length)
            pieces = []
            for start in range(root + 1, end, step):
                with new_graph():
                    some = from_numpy(dependents[start : min(start + step, end)])
                    pieces.append(to_numpy(self.arcs.grid(from_numpy(heads[root:end]), some)))
            scores.append(np.concatenate(pieces))
        return scores

    def _tree_hinge(self, encoding: Encoding, gold: Heads) -> list[Loss]:
        """The rival tree's score and margin less the gold tree's score. Shared arcs cancel."""
        batch, settings = encoding.batch, self.settings
        scores = self.arc_scores(encoding)
        if settings.cost_augmentation:
            for matrix, heads in zip(scores, gold, strict=True):
                matrix[np.arange(len(heads)), heads] -= MARGIN  # as if the others gained it
        rivals = list[Sequence[int]](self.decode(scores, single_root=False))

        margins = 0.0
        for index, (matrix, heads) in enumerate(zip(scores, gold, strict=True)):
            if settings.tree_margin and rivals[index] == list(heads):
                rivals[index] = self._runner_up(matrix, heads)
            if rivals[index] != list(heads):
                lead = _tree_score(matrix, rivals[index]) - _tree_score(matrix, heads)
                if settings.clamp and lead + settings.tree_margin <= 0:
                    rivals[index] = heads
                else:
                    margins += settings.tree_margin

        right, wrong = _head_tokens(batch, gold), _head_tokens(batch, rivals)
        if not (errors := np.flatnonzero(right != wrong)).size:
            return []
        if settings.cost_augmentation:
            margins = MARGIN * len(errors)
        # Projecting just these tokens keeps the backward pass small.
        tokens = np.concatenate([batch.words[errors], right[errors], wrong[errors]])
        as_head, as_dependent = self.arcs.project(gather(encoding.vectors, tokens))
        words, right, wrong = np.arange(len(tokens)).reshape(3, -1)
        dependents = gather(as_dependent, words)
        gold_scores = self.arcs.pairs(gather(as_head, right), dependents)
        rival_scores = self.arcs.pairs(gather(as_head, wrong), dependents)
        return [Loss(dy.sum_batches(rival_scores - gold_scores) + margins, len(errors))]

    def _runner_up(self, scores: Floats, best: Sequence[int]) -> Sequence[int]:
        """The second-best tree. It lacks some arc of the best, so ban each in turn."""
        words = np.arange(len(best))
        banned = np.repeat(scores[None], len(best), axis=0)
        banned[words, words, best] = FORBIDDEN
        trees = self.decode(list(banned), single_root=False)
        return max(trees, key=lambda heads: _tree_score(scores, heads))

    def _label_scores(self, encoding: Encoding, heads: Indices, words: Indices) -> Expression:
        """(labels,) x arcs, for arcs given by their tokens."""
        ends = gather(encoding.vectors, np.stack([heads, words], axis=1).ravel())
        return self.labeller(as_batch(ends, 4 * self.settings.lstm_dim))

    def _label_losses(self, encoding: Encoding, gold: Heads) -> list[Loss]:
        batch, ids = encoding.batch, self.vocabulary.label_ids
        heads = _head_tokens(batch, gold)
        right = np.array([ids[label] for example in batch.examples for label in example.labels])
        scores = self._label_scores(encoding, heads, batch.words)
        if self.settings.loss != "hinge":
            return [cross_entropy(scores, right.tolist())]
        errors, wrong = best_wrong(to_numpy(scores), right)
        if not errors.size:
            return []
        scores = self._label_scores(encoding, heads[errors], batch.words[errors])
        return [hinge(scores, right[errors], wrong)]


def _head_tokens(batch: Batch, heads: Heads) -> Indices:
    return np.repeat(batch.starts, batch.lengths) + np.fromiter(chain(*heads), np.intp)


def _tree_score(scores: Floats, heads: Sequence[int]) -> float:
    return float(scores[np.arange(len(heads)), heads].sum(dtype=np.float64))
