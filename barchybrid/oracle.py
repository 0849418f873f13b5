"""The dynamic oracle of Goldberg and Nivre (2013): how many gold arcs each move would lose.

The costs are exact for projective trees, as long as ROOT may take several dependents.

Beyond the paper, the gold tree may be partial. An arc that it does not give costs nothing.
"""

from bisect import bisect_left
from collections.abc import Sequence

from barchybrid.transitions import LEFT, RIGHT, SHIFT, Configuration, arc_move
from bist.core.trees import NO_HEAD

ANY_LABEL = -1  # the gold label of a word whose label is not given


class Oracle:
    """The oracle for one gold tree. It numbers words as a `Configuration` does."""

    def __init__(
        self, conll_heads: Sequence[int], labels: Sequence[int], label_count: int = 1
    ) -> None:
        root = len(conll_heads)
        self.labels = labels
        self._label_count = label_count
        self.heads = [NO_HEAD] * len(conll_heads)
        self.dependents: list[list[int]] = [[] for _ in range(root + 1)]  # from left to right
        for word, conll_head in enumerate(conll_heads):
            if conll_head != NO_HEAD:
                head = root if conll_head == 0 else conll_head - 1
                self.heads[word] = head
                self.dependents[head].append(word)

    @property
    def is_partial(self) -> bool:
        return NO_HEAD in self.heads or ANY_LABEL in self.labels

    def costs(self, configuration: Configuration) -> dict[int, int]:
        """Return the cost of each of SHIFT, LEFT and RIGHT that is legal.

        The buffer always holds b0 and all later words, so a word is in it if word >= b0.
        """
        stack = configuration.stack
        b0 = configuration.buffer[-1]
        costs = {}
        if b0 != configuration.root:
            # Once shifted, b0 can get no dependent from the stack, and no head from below s0.
            costs[SHIFT] = len([word for word in self.dependents[b0] if word in stack])
            head = self.heads[b0]
            if head < b0 and head in stack and head != stack[-1]:
                costs[SHIFT] += 1
        if stack:
            # Once popped, s0 can get no dependent from the buffer, and no other head.
            s0 = stack[-1]
            head = self.heads[s0]
            dependents = self.dependents[s0]
            dependents_in_buffer = len(dependents) - bisect_left(dependents, b0)
            costs[LEFT] = dependents_in_buffer
            if head > b0 or (len(stack) > 1 and head == stack[-2]):
                costs[LEFT] += 1
            if len(stack) > 1:
                costs[RIGHT] = dependents_in_buffer
                if head >= b0:
                    costs[RIGHT] += 1
        return costs

    def correct_moves(self, configuration: Configuration) -> list[int]:
        """Return the moves that cost least and, if they make an arc, give it the gold label."""
        costs = self.costs(configuration)
        # This is 0, unless the arcs of a partial tree have come to exclude each other.
        least_cost = min(costs.values())
        moves = []
        for kind, cost in costs.items():
            if cost > least_cost:
                continue
            if kind == SHIFT:
                moves.append(SHIFT)
                continue
            gold_label = self.labels[configuration.stack[-1]]
            if gold_label == ANY_LABEL:
                moves += [arc_move(kind, label) for label in range(self._label_count)]
            else:
                moves.append(arc_move(kind, gold_label))
        return moves
