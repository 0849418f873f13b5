"""The graph parser of Kiperwasser and Goldberg (2016), to be read beside their section 5.

    python examples/graph_parser.py TRAIN DEV --epochs 1

Tokens are numbered as in CoNLL: 0 is ROOT, and the words follow.
"""

from collections.abc import Sequence
from typing import Any

import common
import numpy as np
from common import MLP, Encoder, Expression, best, dy

from bist import Sentence
from bist.core.trees import Tree
from bmstparser.eisner import eisner


class GraphParser:
    def __init__(self, model: Any, train: Sequence[Sentence]) -> None:
        words = [word for sentence in train for word in sentence]
        self.labels = list(dict.fromkeys(word.label for word in words))
        self.root_labels = {word.label for word in words if word.head == 0}
        self.word_labels = {word.label for word in words if word.head != 0}
        self.encoder = Encoder(model, train)
        # Both read v_head and v_modifier, each the output of two LSTMs.
        self.arc_mlp = MLP(model, 4 * common.LSTM_DIM, 1)
        self.label_mlp = MLP(model, 4 * common.LSTM_DIM, len(self.labels))

    def arcs(self, vectors: list[Expression]) -> list[list[Expression]]:
        """arcs[m - 1][h] = MLP(v_h . v_m), the score of the arc from h to m.

        "Speed improvements": the first layer is W1 v_h + W2 v_m, so each product is needed once.
        """
        mlp, size = self.arc_mlp, 2 * common.LSTM_DIM
        for_heads, for_modifiers = (dy.pick_range(mlp.w1, at, at + size, 1) for at in (0, size))
        heads = [for_heads * vector for vector in vectors]
        modifiers = [for_modifiers * vector + mlp.b1 for vector in vectors[1:]]
        return [[mlp.top(head + modifier) for head in heads] for modifier in modifiers]

    def label_scores(self, vectors: list[Expression], head: int, modifier: int) -> Expression:
        return self.label_mlp(dy.concatenate([vectors[head], vectors[modifier]]))

    def losses(self, sentence: Sentence) -> list[Expression]:
        vectors = self.encoder(sentence, root_first=True, training=True)
        return self.tree_losses(vectors, sentence.heads) + self.label_losses(vectors, sentence)

    def tree_losses(self, vectors: list[Expression], gold: list[int]) -> list[Expression]:
        """The structured hinge loss, with loss-augmented inference.

        The gold tree must beat every other by the number of that one's wrong arcs. So the decoder
        looks for its worst rival, with 1 added to each wrong arc. Shared arcs cancel.
        """
        arcs, words = self.arcs(vectors), np.arange(len(gold))
        augmented = values_of(arcs) + 1
        augmented[words, gold] -= 1
        [rival] = eisner([augmented], single_root=False)
        # A gold tree whose arcs cross may beat all that Eisner's decoder can find.
        if augmented[words, rival].sum() <= augmented[words, gold].sum():
            return []
        return [
            scores[wrong] - scores[right] + 1
            for scores, right, wrong in zip(arcs, gold, rival, strict=True)
            if wrong != right
        ]

    def label_losses(self, vectors: list[Expression], sentence: Sentence) -> list[Expression]:
        """On the gold arcs, the right label must beat the best wrong one by 1."""
        losses = []
        for modifier, (head, label) in enumerate(
            zip(sentence.heads, sentence.labels, strict=True), 1
        ):
            scores, right = self.label_scores(vectors, head, modifier), self.labels.index(label)
            values = scores.vec_value()
            wrong = best(values, (other for other in range(len(values)) if other != right))
            if values[right] < values[wrong] + 1:
                losses.append(scores[wrong] - scores[right] + 1)
        return losses

    def parse(self, sentence: Sentence) -> Tree:
        """The best projective tree, and then the best label for each of its arcs."""
        vectors = self.encoder(sentence, root_first=True, training=False)
        [heads] = eisner([values_of(self.arcs(vectors))], single_root=True)
        labels = []
        for modifier, head in enumerate(heads, 1):
            seen = self.word_labels if head else self.root_labels
            allowed = (index for index, label in enumerate(self.labels) if label in seen)
            values = self.label_scores(vectors, head, modifier).vec_value()
            labels.append(self.labels[best(values, allowed)])
        return Tree(heads, labels)


def values_of(arcs: list[list[Expression]]) -> Any:
    """(words, words + 1)"""
    return np.array([[arc.scalar_value() for arc in row] for row in arcs], np.float32)


if __name__ == "__main__":
    common.main(GraphParser)
