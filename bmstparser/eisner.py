"""Eisner's (1996) decoder for projective trees, over many sentences at once, width by width."""

from collections.abc import Sequence

import numpy as np

from bist.packing import batches_by_length
from bist.vocab import Floats

_MAX_CHART_CELLS = 200_000


def eisner(scores: Sequence[Floats], single_root: bool) -> list[list[int]]:
    """The heads of each sentence's best tree.

    `scores[s][m - 1, h]` is the finite score of the arc h -> m in sentence s, where 0 is ROOT.
    """
    trees: list[list[int]] = [[] for _ in scores]
    sizes = [len(matrix) + 1 for matrix in scores]
    for group in batches_by_length(sizes, np.inf, _MAX_CHART_CELLS):
        chart = _Chart([scores[index] for index in group], single_root)
        for sentence, index in enumerate(group):
            trees[index] = chart.heads(sentence, sizes[index])
    return trees


class _Chart:
    """The best split of every span of sentences that come longest first.

    A span runs from token `start` to `end = start + width`. It is *right* if its head is at the
    start and *left* if at the end; *incomplete* if it holds the arc between its ends, *complete*
    if its head takes no further dependent on that side. Every table has the shape (sentences,
    tokens, widths). One indexed by end has its widths reversed, so that the two halves of all
    splits of all spans of one width are two plain slices, ready to be added.
    """

    def __init__(self, scores: Sequence[Floats], single_root: bool) -> None:
        size = len(scores[0]) + 1
        shape = len(scores), size, size
        arcs = np.zeros(shape, np.float32)  # [sentence, dependent, head]
        for padded, matrix in zip(arcs, scores, strict=True):
            padded[1 : len(matrix) + 1, : len(matrix) + 1] = matrix

        right_by_start, right_by_end, left_by_start, left_by_end = np.zeros((4, *shape), np.float32)
        incomplete_right_by_start, incomplete_left_by_end = np.zeros((2, *shape), np.float32)
        self.arc_split, self.right_split, self.left_split = np.zeros((3, *shape), np.int32)

        count = len(scores)
        for width in range(1, size):
            while len(scores[count - 1]) < width:
                count -= 1
            spans = size - width
            column = spans - 1  # of this width, in a table by end
            by_start, by_end = np.s_[:count, :spans, width], np.s_[:count, width:, column]
            narrower_by_start = np.s_[:count, :spans, :width]
            narrower_by_end = np.s_[:count, width:, column + 1 :]
            first_splits = np.arange(0, count * spans * width, width).reshape(count, spans)

            splits = right_by_start[narrower_by_start] + left_by_end[narrower_by_end]
            self.arc_split[by_start] = places = splits.argmax(axis=2)
            best = splits.take(first_splits + places)  # far cheaper than a second pass for max
            incomplete_right_by_start[by_start] = best + arcs[:count].diagonal(-width, 1, 2)
            incomplete_left_by_end[by_end] = best + arcs[:count].diagonal(width, 1, 2)

            incomplete = incomplete_right_by_start[:count, :spans, 1 : width + 1]
            splits = incomplete + right_by_end[narrower_by_end]
            self.right_split[by_start] = places = splits.argmax(axis=2)
            right_by_start[by_start] = right_by_end[by_end] = splits.take(first_splits + places)
            if single_root:  # once ROOT has a dependent, no second arc can build on it
                right_by_start[:, 0, width] = -np.inf

            incomplete = incomplete_left_by_end[:count, width:, column:-1]
            splits = left_by_start[narrower_by_start] + incomplete
            self.left_split[by_start] = places = splits.argmax(axis=2)
            left_by_start[by_start] = left_by_end[by_end] = splits.take(first_splits + places)

    def heads(self, sentence: int, size: int) -> list[int]:
        heads = [0] * size
        spans = [(0, size - 1)]  # complete spans, from their head to their far end
        while spans:
            head, far = spans.pop()
            if head == far:
                continue
            if head < far:
                dependent = head + 1 + self.right_split.item(sentence, head, far - head)
                start, end = head, dependent
            else:
                dependent = far + self.left_split.item(sentence, far, head - far)
                start, end = dependent, head
            heads[dependent] = head
            split = start + self.arc_split.item(sentence, start, end - start)
            spans += (dependent, far), (start, split), (end, split + 1)
        return heads[1:]
