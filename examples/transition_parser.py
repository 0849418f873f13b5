"""The transition parser of Kiperwasser and Goldberg (2016), to be read beside their section 4.

    python examples/transition_parser.py TRAIN DEV --epochs 1

Words are numbered from 0, and ROOT comes last. A move is a number: 0 is SHIFT, and label l gives
LEFT as 2l + 1 and RIGHT as 2l + 2. `Configuration` applies moves (the paper's Figure 1).
"""

import random
from collections.abc import Sequence
from typing import Any

import common
from common import MLP, Encoder, Expression, best, dy

from barchybrid.oracle import Oracle
from barchybrid.transitions import LEFT, RIGHT, SHIFT, Configuration, arc_move
from bist import Sentence
from bist.core.trees import Tree, is_projective

STACK_ITEMS = 3
AGGRESSIVE_EXPLORATION = 0.1  # the paper's p_agg


class TransitionParser:
    def __init__(self, model: Any, train: Sequence[Sentence], extended: bool = True) -> None:
        words = [word for sentence in train for word in sentence]
        self.labels = list(dict.fromkeys(word.label for word in words))
        self.root_labels = {word.label for word in words if word.head == 0}
        self.word_labels = {word.label for word in words if word.head != 0}
        self.encoder, self.extended = Encoder(model, train), extended
        size = 2 * common.LSTM_DIM
        self.pad = model.add_parameters(size)  # stands for a stack item that is not there
        features = size * (11 if extended else 4)
        self.unlabelled = MLP(model, features, 3)
        self.labelled = MLP(model, features, 2 * len(self.labels) + 1)

    def features(self, vectors: list[Expression], state: Configuration) -> Expression:
        """Section 4.1: the vectors of the buffer's first word and of the stack's top three.

        The extended features (4.3) add the first one's leftmost child, and both outermost
        children of the others. A word without children stands for them itself.
        """
        front = state.buffer[-1]
        items = [*reversed(state.stack), *[None] * STACK_ITEMS][:STACK_ITEMS]
        words = [front, *items]
        if self.extended:
            words.append(state.leftmost[front])
            for item in items:
                words += (
                    [None, None] if item is None else [state.leftmost[item], state.rightmost[item]]
                )
        return dy.concatenate([self.pad if word is None else vectors[word] for word in words])

    def scores(self, vectors: list[Expression], state: Configuration) -> Expression:
        """Of every move: that of its kind, plus that of the kind with its label."""
        x = self.features(vectors, state)
        kinds = [SHIFT, *[LEFT, RIGHT] * len(self.labels)]
        return self.labelled(x) + dy.select_rows(self.unlabelled(x), kinds)

    def legal_moves(self, state: Configuration) -> list[int]:
        """ROOT is never shifted; LEFT needs one stack item, and RIGHT two."""
        moves = [SHIFT] if state.buffer[-1] != state.root else []
        for kind, needed in (LEFT, 1), (RIGHT, 2):
            if len(state.stack) >= needed:
                moves += [arc_move(kind, label) for label in range(len(self.labels))]
        return moves

    def losses(self, sentence: Sentence) -> list[Expression]:
        """Section 4.2: at each step, the best correct move must beat the best wrong one by 1."""
        if not is_projective(sentence.heads):  # no sequence of moves gives such a tree
            return []
        vectors = self.encoder(sentence, root_first=False, training=True)
        oracle = Oracle(sentence.heads, [self.labels.index(label) for label in sentence.labels])
        state, losses = Configuration(len(sentence)), []
        while legal := self.legal_moves(state):
            scores, correct = self.scores(vectors, state), oracle.correct_moves(state)
            values = scores.vec_value()
            move = right = best(values, correct)
            if others := [other for other in legal if other not in correct]:
                wrong = best(values, others)
                if (lead := values[right] - values[wrong]) < 1:
                    losses.append(scores[wrong] - scores[right] + 1)
                    # Error exploration: follow the mistake, to learn how to go on after one.
                    # The dynamic oracle knows the best that can still be done from there.
                    if lead < 0 or random.random() < AGGRESSIVE_EXPLORATION:
                        move = wrong
            state.apply(move)
        return losses

    def parse(self, sentence: Sentence) -> Tree:
        """Algorithm 1: always take the best move."""
        vectors = self.encoder(sentence, root_first=False, training=False)
        state = Configuration(len(sentence))
        while legal := [move for move in self.legal_moves(state) if self.fits(move, state)]:
            state.apply(best(self.scores(vectors, state).vec_value(), legal))
        return Tree(state.conll_heads(), [self.labels[label] for label in state.labels])

    def fits(self, move: int, state: Configuration) -> bool:
        """A parse has one root, and labels only where training saw them."""
        if move == SHIFT:
            return True
        label = self.labels[(move - 1) // 2]
        if move % 2 == LEFT and state.buffer[-1] == state.root:
            return len(state.stack) == 1 and label in self.root_labels
        return label in self.word_labels


if __name__ == "__main__":
    common.main(TransitionParser)
