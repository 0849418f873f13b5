"""The transition parser of Kiperwasser and Goldberg (2016), to be read beside their section 4.

    python examples/transition_parser.py TRAIN DEV --epochs 1

Words are numbered from 0, and ROOT comes last. A move is a number: 0 is SHIFT, and label l gives
LEFT as 2l + 1 and RIGHT as 2l + 2. A `Configuration` has the stack and the buffer, and applies
moves (the paper's Figure 1). s0 is stack[-1], and b0 is buffer[-1].
"""

import random
from collections.abc import Sequence
from typing import Any

import common
from common import MARGIN, MLP, Encoder, Expression, Labels, argmax, dy

from barchybrid.oracle import Oracle
from barchybrid.transitions import (
    LEFT,
    MISSING,
    RIGHT,
    SHIFT,
    Configuration,
    arc_kind,
    arc_label,
    arc_move,
)
from bist import Sentence
from bist.core.trees import Tree, is_projective

STACK_ITEMS = 3  # s0, s1 and s2
SIMPLE_FEATURES = 4  # vectors
EXTENDED_FEATURES = 11
AGGRESSIVE_EXPLORATION = 0.1  # the paper's p_agg


class TransitionParser:
    def __init__(self, model: Any, train: Sequence[Sentence], extended: bool = True) -> None:
        self.labels = Labels(train)
        self.encoder = Encoder(model, train)
        self.extended = extended
        self.move_kinds = [SHIFT] + [LEFT, RIGHT] * len(self.labels)
        vector_size = 2 * common.LSTM_DIM
        self.pad = model.add_parameters(vector_size)  # stands for a stack item that is not there
        feature_size = vector_size * (EXTENDED_FEATURES if extended else SIMPLE_FEATURES)
        self.unlabelled = MLP(model, feature_size, 3)  # SHIFT, LEFT and RIGHT
        self.labelled = MLP(model, feature_size, len(self.move_kinds))

    def features(self, vectors: list[Expression], configuration: Configuration) -> Expression:
        """The feature function φ(c): concatenate the vectors of b0, s0, s1 and s2.

        The extended features add the leftmost child of b0, and the leftmost and the rightmost
        child of s0, s1 and s2. Where a word has no such child, its own vector is used again. An
        item that the stack lacks is MISSING, and so are its children.
        """
        b0 = configuration.buffer[-1]
        padded_stack = configuration.stack[::-1] + [MISSING] * STACK_ITEMS
        stack_items = padded_stack[:STACK_ITEMS]
        words = [b0, *stack_items]
        if self.extended:
            words.append(configuration.leftmost[b0])
            for item in stack_items:
                words += [configuration.leftmost[item], configuration.rightmost[item]]
        return dy.concatenate([self.pad if word == MISSING else vectors[word] for word in words])

    def scores(self, vectors: list[Expression], configuration: Configuration) -> Expression:
        """Score every move: the labelled MLP's score, plus the unlabelled one's for its kind."""
        features = self.features(vectors, configuration)
        move_scores = self.labelled(features)
        kind_scores = self.unlabelled(features)
        return move_scores + dy.select_rows(kind_scores, self.move_kinds)

    def legal_moves(self, configuration: Configuration) -> list[int]:
        """ROOT is never shifted, LEFT needs one stack item, and RIGHT two."""
        labels = range(len(self.labels))
        moves = []
        if configuration.buffer[-1] != configuration.root:
            moves.append(SHIFT)
        if len(configuration.stack) >= 1:
            moves += [arc_move(LEFT, label) for label in labels]
        if len(configuration.stack) >= 2:
            moves += [arc_move(RIGHT, label) for label in labels]
        return moves

    def parse(self, sentence: Sentence) -> Tree:
        """Algorithm 1: always take the best move."""
        vectors = self.encoder(sentence, root_first=False, training=False)
        configuration = Configuration(len(sentence))
        while not is_terminal(configuration):
            legal_moves = self.legal_moves(configuration)
            moves = [move for move in legal_moves if self.is_allowed(move, configuration)]
            values = self.scores(vectors, configuration).vec_value()
            configuration.apply(argmax(values, moves))
        labels = [self.labels.names[label] for label in configuration.labels]
        return Tree(configuration.conll_heads(), labels)

    def is_allowed(self, move: int, configuration: Configuration) -> bool:
        """A parse must have one root, and labels only where training saw them."""
        if move == SHIFT:
            return True
        if arc_kind(move) == LEFT and configuration.buffer[-1] == configuration.root:
            return len(configuration.stack) == 1 and arc_label(move) in self.labels.on_root_arcs
        return arc_label(move) in self.labels.on_word_arcs

    def losses(self, sentence: Sentence) -> list[Expression]:
        """Section 4.1: at each step, the best correct move must beat the best wrong one by 1."""
        if not is_projective(sentence.heads):  # no sequence of moves gives such a tree
            return []
        vectors = self.encoder(sentence, root_first=False, training=True)
        oracle = Oracle(sentence.heads, [self.labels.ids[name] for name in sentence.labels])
        configuration = Configuration(len(sentence))
        losses = []
        while not is_terminal(configuration):
            scores = self.scores(vectors, configuration)
            values = scores.vec_value()
            correct_moves = oracle.correct_moves(configuration)
            legal_moves = self.legal_moves(configuration)
            wrong_moves = [move for move in legal_moves if move not in correct_moves]
            best_correct = argmax(values, correct_moves)
            next_move = best_correct
            if wrong_moves:
                best_wrong = argmax(values, wrong_moves)
                lead = values[best_correct] - values[best_wrong]
                if lead < MARGIN:
                    losses.append(scores[best_wrong] - scores[best_correct] + MARGIN)
                    # Error exploration: follow the mistake, to learn how to go on after one.
                    # The dynamic oracle knows the best that can still be done from there.
                    if lead < 0 or random.random() < AGGRESSIVE_EXPLORATION:
                        next_move = best_wrong
            configuration.apply(next_move)
        return losses


def is_terminal(configuration: Configuration) -> bool:
    return not configuration.stack and configuration.buffer == [configuration.root]


if __name__ == "__main__":
    common.main(TransitionParser)
