"""The graph parser of Kiperwasser and Goldberg (2016), to be read beside their section 5.

    python examples/graph_parser.py TRAIN DEV --epochs 1

Tokens are numbered as in CoNLL: 0 is ROOT, and the words follow. As in the paper, an arc goes
from a head h to a modifier m.
"""

from collections.abc import Sequence
from typing import Any

import common
import numpy as np
from common import MARGIN, MLP, Encoder, Expression, Labels, argmax, dy

from bist import Sentence
from bist.core.trees import Tree
from bmstparser.eisner import eisner


class GraphParser:
    def __init__(self, model: Any, train: Sequence[Sentence]) -> None:
        self.labels = Labels(train)
        self.encoder = Encoder(model, train)
        self.vector_size = 2 * common.LSTM_DIM
        # Both MLPs read v_h ∘ v_m, the concatenated vectors of the head and the modifier.
        self.arc_mlp = MLP(model, 2 * self.vector_size, 1)
        self.label_mlp = MLP(model, 2 * self.vector_size, len(self.labels))

    def arc_scores(self, vectors: list[Expression]) -> list[list[Expression]]:
        """Return all scores: that of the arc from h to m is arcs[m - 1][h] = MLP(v_h ∘ v_m).

        As in "Speed improvements", the first layer's matrix is cut into a half for v_h and a half
        for v_m. Each vector is multiplied by each half once, and an arc only adds two products.
        """
        mlp = self.arc_mlp
        size = self.vector_size
        head_matrix = dy.pick_range(mlp.w1, 0, size, 1)  # along axis 1: the left half
        modifier_matrix = dy.pick_range(mlp.w1, size, 2 * size, 1)  # the right half
        heads = [head_matrix * vector for vector in vectors]
        modifiers = [modifier_matrix * vector + mlp.b1 for vector in vectors[1:]]
        return [[mlp.top(head + modifier) for head in heads] for modifier in modifiers]

    def label_scores(self, vectors: list[Expression], head: int, modifier: int) -> Expression:
        return self.label_mlp(dy.concatenate([vectors[head], vectors[modifier]]))

    def parse(self, sentence: Sentence) -> Tree:
        """Find the best projective tree, and then the best label for each of its arcs."""
        vectors = self.encoder(sentence, root_first=True, training=False)
        [heads] = eisner([values_of(self.arc_scores(vectors))], single_root=True)
        labels = []
        for modifier, head in enumerate(heads, 1):
            allowed = self.labels.on_root_arcs if head == 0 else self.labels.on_word_arcs
            values = self.label_scores(vectors, head, modifier).vec_value()
            labels.append(self.labels.names[argmax(values, sorted(allowed))])
        return Tree(heads, labels)

    def losses(self, sentence: Sentence) -> list[Expression]:
        vectors = self.encoder(sentence, root_first=True, training=True)
        return self.tree_losses(vectors, sentence.heads) + self.label_losses(vectors, sentence)

    def tree_losses(self, vectors: list[Expression], gold: list[int]) -> list[Expression]:
        """The structured hinge loss, with "Loss augmented inference".

        The gold tree must beat every other tree by the number of that tree's wrong arcs. So the
        decoder looks for the strongest rival, with 1 added to the score of each wrong arc.
        """
        arcs = self.arc_scores(vectors)
        words = np.arange(len(gold))
        augmented = values_of(arcs) + MARGIN
        augmented[words, gold] -= MARGIN
        [rival] = eisner([augmented], single_root=False)
        # A gold tree whose arcs cross may beat all that Eisner's decoder can find.
        if augmented[words, rival].sum() <= augmented[words, gold].sum():
            return []
        # The arcs that both trees have cancel.
        return [
            head_scores[rival_head] - head_scores[gold_head] + MARGIN
            for head_scores, gold_head, rival_head in zip(arcs, gold, rival, strict=True)
            if rival_head != gold_head
        ]

    def label_losses(self, vectors: list[Expression], sentence: Sentence) -> list[Expression]:
        """On each gold arc, the gold label must beat the best wrong one ("Labeled Parsing")."""
        losses = []
        gold_arcs = zip(sentence.heads, sentence.labels, strict=True)
        for modifier, (head, label_name) in enumerate(gold_arcs, 1):
            scores = self.label_scores(vectors, head, modifier)
            values = scores.vec_value()
            gold = self.labels.ids[label_name]
            wrong_labels = [label for label in range(len(self.labels)) if label != gold]
            best_wrong = argmax(values, wrong_labels)
            if values[gold] < values[best_wrong] + MARGIN:
                losses.append(scores[best_wrong] - scores[gold] + MARGIN)
        return losses


def values_of(arcs: list[list[Expression]]) -> Any:
    """Evaluate the arc scores into an array of shape (words, words + 1)."""
    return np.array([[arc.scalar_value() for arc in row] for row in arcs], np.float32)


if __name__ == "__main__":
    common.main(GraphParser)
