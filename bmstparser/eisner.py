"""Eisner's (1996) decoder for projective trees, over many sentences at once, width by width."""

from collections.abc import Sequence

import numpy as np

from bist.core.arrays import Floats, Indices

_MAX_CHART_CELLS = 100_000
_RIGHT, _LEFT, _OPEN = range(3)


def eisner(scores: Sequence[Floats], single_root: bool) -> list[list[int]]:
    """The heads of each sentence's best tree.

    `scores[s][m - 1, h]` is the finite score of the arc h -> m in sentence s, where 0 is ROOT.
    """
    trees: dict[int, list[int]] = {}
    remaining = sorted(range(len(scores)), key=lambda index: -len(scores[index]))
    while remaining:
        count = max(1, _MAX_CHART_CELLS // (len(scores[remaining[0]]) + 1) ** 2)
        group, remaining = remaining[:count], remaining[count:]
        chart = _Chart([scores[index] for index in group], single_root)
        trees.update(zip(group, chart.trees(), strict=True))
    return [trees[index] for index in range(len(scores))]


class _Chart:
    """The best score of every span of some sentences.

    A span runs from token `start` to `end = start + width`. It is *open* if it holds the arc
    between its ends. Otherwise its head is at the start (*right*) or at the end (*left*), and
    takes no further dependent on that side. Each kind is made of a first and a second half:

        right = open + right        left = left + open        open = right + left + the arc

    `first` and `second` have the shape (kinds, widths, tokens, sentences). They hold the halves
    that each kind is made of, by their start and by their end, and an open half at its width
    less one. So split k of any span is first[kind, k, start] + second[kind, width - 1 - k, end].
    """

    def __init__(self, scores: Sequence[Floats], single_root: bool) -> None:
        self.lengths = [len(matrix) for matrix in scores]
        size = max(self.lengths) + 1
        arcs = np.zeros((size, size, len(scores)), np.float32)  # [dependent, head, sentence]
        for sentence, matrix in enumerate(scores):
            arcs[1 : len(matrix) + 1, : len(matrix) + 1, sentence] = matrix

        self.first, self.second = first, second = np.empty((2, 3, *arcs.shape), np.float32)
        first[:, 0] = second[:, 0] = 0
        for width in range(1, size):
            starts, ends = slice(size - width), slice(width, size)
            firsts, seconds = first[:, :width, starts], second[:, width - 1 :: -1, ends]

            between = np.maximum.reduce(firsts[_OPEN] + seconds[_OPEN])
            first[_RIGHT, width - 1, starts] = between + arcs.diagonal(-width).T
            second[_LEFT, width - 1, ends] = between + arcs.diagonal(width).T

            right, left = np.maximum.reduce(firsts[:_OPEN] + seconds[:_OPEN], axis=1)
            first[_OPEN, width, starts] = second[_RIGHT, width, ends] = right
            first[_LEFT, width, starts] = second[_OPEN, width, ends] = left
            if single_root:  # once ROOT has a dependent, no second arc can build on it
                first[_OPEN, width, 0] = -np.inf

    def trees(self) -> list[list[int]]:
        """Take all best trees apart together, from the top, one arc of each span at a time."""
        heads = np.zeros((len(self.lengths), max(self.lengths) + 1), np.intp)
        # The right and left spans still to do, each from its head to its far end.
        sentence, far = np.arange(len(heads)), np.array(self.lengths)
        head = np.zeros_like(far)
        while (has_arcs := head != far).any():
            sentence, head, far = sentence[has_arcs], head[has_arcs], far[has_arcs]
            kind = np.where(head < far, _RIGHT, _LEFT)
            dependent = self._split(kind, sentence, head, far) + (head < far)
            heads[sentence, dependent] = head
            split = self._split(_OPEN, sentence, head, dependent)
            sentence = np.concatenate([sentence] * 3)
            far = np.concatenate([far, split, split + 1])
            head = np.concatenate(
                [dependent, np.minimum(head, dependent), np.maximum(head, dependent)]
            )
        return [row[1 : n + 1] for row, n in zip(heads.tolist(), self.lengths, strict=True)]

    def _split(
        self, kind: Indices | int, sentence: Indices, one: Indices, other: Indices
    ) -> Indices:
        """start + k for the best split k of the spans between these tokens.

        An argmax is far slower than a max, so it is taken here, for the few spans that need it.
        """
        start, end = np.minimum(one, other), np.maximum(one, other)
        last = end - start - 1
        k = np.minimum(np.arange(last.max() + 1)[:, None], last)  # narrow spans repeat their last
        sums = self.first[kind, k, start, sentence] + self.second[kind, last - k, end, sentence]
        best: Indices = start + sums.argmax(axis=0)
        return best
