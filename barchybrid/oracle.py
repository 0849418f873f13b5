"""The dynamic oracle of Goldberg and Nivre (2013): how many gold arcs each move would lose.

The costs are exact for projective trees, while ROOT may take several dependents. An arc
that a partial tree does not give costs nothing.
"""

from bisect import bisect_left
from collections.abc import Sequence

from barchybrid.transitions import LEFT, RIGHT, SHIFT, Configuration, arc_move
from bist.core.trees import NO_HEAD

ANY_LABEL = -1


class Oracle:
    def __init__(
        self, conll_heads: Sequence[int], labels: Sequence[int], label_count: int = 1
    ) -> None:
        root = len(conll_heads)
        self.heads = [{0: root, NO_HEAD: NO_HEAD}.get(head, head - 1) for head in conll_heads]
        self.labels, self._all_labels = labels, range(label_count)
        self.dependents: list[list[int]] = [[] for _ in range(root + 1)]  # each in order
        for word, head in enumerate(self.heads):
            if head != NO_HEAD:
                self.dependents[head].append(word)

    def costs(self, configuration: Configuration) -> dict[int, int]:
        """The cost of each of SHIFT, LEFT and RIGHT that is legal."""
        stack, front = configuration.stack, configuration.buffer[-1]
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
        """The moves that cost least and, if they make an arc, give it the gold label."""
        costs, moves = self.costs(configuration), []
        # This is 0, unless a partial tree's arcs have come to exclude each other.
        least = min(costs.values())
        for kind, cost in costs.items():
            if cost > least:
                continue
            if kind == SHIFT:
                moves.append(SHIFT)
            elif (label := self.labels[configuration.stack[-1]]) != ANY_LABEL:
                moves.append(arc_move(kind, label))
            else:
                moves += [arc_move(kind, label) for label in self._all_labels]
        return moves
