"""The dynamic oracle of Goldberg and Nivre (2013): how many gold arcs each move would lose.

The costs are exact for projective trees, while ROOT may take several dependents.
"""

from bisect import bisect_left
from collections.abc import Sequence

from barchybrid.transitions import LEFT, RIGHT, SHIFT, Configuration, arc_move


class Oracle:
    def __init__(self, conll_heads: Sequence[int], labels: Sequence[int]) -> None:
        root = len(conll_heads)
        self.heads = [head - 1 if head else root for head in conll_heads]
        self.labels = labels
        self.dependents: list[list[int]] = [[] for _ in range(root + 1)]  # each in order
        for word, head in enumerate(self.heads):
            self.dependents[head].append(word)

    def costs(self, configuration: Configuration) -> dict[int, int]:
        """The cost of each of SHIFT, LEFT and RIGHT that is legal."""
        stack, front = configuration.stack, configuration.front
        costs = {}
        if front != configuration.root:
            head = self.heads[front]
            head_below_top = head < front and head in stack and head != stack[-1]
            costs[SHIFT] = head_below_top + sum([d in stack for d in self.dependents[front]])
        if stack:
            head, dependents = self.heads[stack[-1]], self.dependents[stack[-1]]
            dependents_in_buffer = len(dependents) - bisect_left(dependents, front)
            head_is_second = len(stack) > 1 and head == stack[-2]
            costs[LEFT] = (head_is_second or head > front) + dependents_in_buffer
            if len(stack) > 1:
                costs[RIGHT] = (head >= front) + dependents_in_buffer
        return costs

    def correct_moves(self, configuration: Configuration) -> list[int]:
        """The moves that cost nothing and, if they make an arc, give it the gold label."""
        return [
            SHIFT if kind == SHIFT else arc_move(kind, self.labels[configuration.stack[-1]])
            for kind, cost in self.costs(configuration).items()
            if not cost
        ]
