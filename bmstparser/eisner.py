"""Eisner's (1996) decoder for projective trees, for many sentences at once.

A *span* runs from the token `start` to the token `end = start + width`. There are three kinds:

    right    complete, with its head at the start; the head takes no more dependents on the right
    left     complete, with its head at the end; the head takes no more dependents on the left
    open     incomplete: it holds the arc between its ends, in either direction

Each kind is made of a first and a second half, which meet at the best token k:

    right(start, end) = max over k of  open(start -> k) + right(k, end)
    left(start, end)  = max over k of  left(start, k)   + open(k <- end)
    open(start, end)  = max over k of  right(start, k)  + left(k + 1, end)  + the arc's score

ROOT is token 0, so the best tree of n words is right(0, n).
"""

from collections.abc import Sequence

import numpy as np

from bist.core.arrays import Floats, Indices

_MAX_CHART_CELLS = 100_000  # sentences * tokens², to bound the memory of one chart

_RIGHT = 0
_LEFT = 1
_OPEN = 2
_COMPLETE = slice(_RIGHT, _LEFT + 1)


def eisner(scores: Sequence[Floats], single_root: bool) -> list[list[int]]:
    """Return the heads of each sentence's best projective tree.

    `scores[s][m - 1, h]` is the finite score of the arc h -> m in sentence s, where 0 is ROOT.
    """
    trees: dict[int, list[int]] = {}
    # A chart is padded to its longest sentence, so sentences of similar length share one.
    remaining = sorted(range(len(scores)), key=lambda sentence: -len(scores[sentence]))
    while remaining:
        most_tokens = len(scores[remaining[0]]) + 1
        group_size = max(1, _MAX_CHART_CELLS // most_tokens**2)
        group = remaining[:group_size]
        remaining = remaining[group_size:]
        chart = _Chart([scores[sentence] for sentence in group], single_root)
        trees.update(zip(group, chart.best_trees(), strict=True))
    return [trees[sentence] for sentence in range(len(scores))]


class _Chart:
    """The best score of every span of some sentences.

    A span is stored where the wider spans that are made of it will look for it. `first` and
    `second` both have the shape (kinds, widths, tokens, sentences):

        first[kind, width, start]    the first half of a span of that kind
        second[kind, width, end]     the second half of a span of that kind

    An open half has at least width 1, and is stored at its width minus 1. So for every kind, the
    splits of a span are first[kind, i, start] + second[kind, width - 1 - i, end] for i < width,
    and one slice of each array gives all splits of all spans of one width.
    """

    def __init__(self, scores: Sequence[Floats], single_root: bool) -> None:
        self._lengths = [len(matrix) for matrix in scores]
        size = max(self._lengths) + 1
        arcs = np.zeros((size, size, len(scores)), np.float32)  # [dependent, head, sentence]
        for sentence, matrix in enumerate(scores):
            words, tokens = matrix.shape
            arcs[1 : words + 1, :tokens, sentence] = matrix
        self._first, self._second = np.empty((2, 3, *arcs.shape), np.float32)
        self._fill(arcs, single_root)

    def _fill(self, arcs: Floats, single_root: bool) -> None:
        """Compute the scores of all spans, from the narrowest to the widest."""
        first = self._first
        second = self._second
        first[:, 0] = 0
        second[:, 0] = 0
        size = len(arcs)
        for width in range(1, size):
            starts = slice(0, size - width)
            ends = slice(width, size)
            # (kinds, splits, spans, sentences). As views, they will see the new open spans too.
            first_halves = first[:, :width, starts]
            second_halves = second[:, width - 1 :: -1, ends]

            without_arc = np.maximum.reduce(first_halves[_OPEN] + second_halves[_OPEN])
            rightward_arcs = arcs.diagonal(-width).T  # (spans, sentences): start -> end
            leftward_arcs = arcs.diagonal(width).T
            first[_RIGHT, width - 1, starts] = without_arc + rightward_arcs
            second[_LEFT, width - 1, ends] = without_arc + leftward_arcs

            # The large sum gets no name: freed at once, its memory is reused while still cached.
            right, left = np.maximum.reduce(
                first_halves[_COMPLETE] + second_halves[_COMPLETE], axis=1
            )
            first[_OPEN, width, starts] = right
            second[_RIGHT, width, ends] = right
            first[_LEFT, width, starts] = left
            second[_OPEN, width, ends] = left
            if single_root:  # once ROOT has a dependent, no second arc from it may build on that
                first[_OPEN, width, 0] = -np.inf

    def best_trees(self) -> list[list[int]]:
        """Take the best trees of all sentences apart together, from the top down."""
        heads = np.zeros((len(self._lengths), max(self._lengths) + 1), np.intp)
        # The complete spans that are still to be taken apart. Each reaches from its head to its
        # far end, and is an item of these three arrays.
        sentence = np.arange(len(self._lengths))
        far_end = np.array(self._lengths)
        head = np.zeros_like(far_end)
        while (has_arcs := head != far_end).any():
            sentence = sentence[has_arcs]
            head = head[has_arcs]
            far_end = far_end[has_arcs]

            # A complete span's halves meet at its head's outermost dependent. In a right span, that
            # is one token after the split, since the open first half has at least width 1.
            is_right = head < far_end
            split = self._best_split(np.where(is_right, _RIGHT, _LEFT), sentence, head, far_end)
            dependent = np.where(is_right, split + 1, split)
            heads[sentence, dependent] = head

            # Three complete spans remain: the dependent's, out to the far end, and the two halves
            # of the open span under the arc.
            arc_start = np.minimum(head, dependent)
            arc_end = np.maximum(head, dependent)
            split = self._best_split(_OPEN, sentence, arc_start, arc_end)
            sentence = np.concatenate([sentence, sentence, sentence])
            head = np.concatenate([dependent, arc_start, arc_end])
            far_end = np.concatenate([far_end, split, split + 1])
        rows = zip(heads.tolist(), self._lengths, strict=True)
        return [row[1 : length + 1] for row, length in rows]

    def _best_split(
        self, kind: Indices | int, sentence: Indices, one_end: Indices, other_end: Indices
    ) -> Indices:
        """Return start + i for the best split i of each of the spans between these tokens.

        An argmax is far slower than a max, so it is taken here, for the few spans that need it.
        """
        start = np.minimum(one_end, other_end)
        end = np.maximum(one_end, other_end)
        last_split = end - start - 1
        # (splits, spans). The narrower spans repeat their last split.
        i = np.minimum(np.arange(last_split.max() + 1)[:, None], last_split)
        first_halves = self._first[kind, i, start, sentence]
        second_halves = self._second[kind, last_split - i, end, sentence]
        best: Indices = start + (first_halves + second_halves).argmax(axis=0)
        return best
