"""Finding, for a whole batch at once, the few sentences that may break a constraint."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from bist.constraints.patterns import Constraints, relation
from bist.core.arrays import numbered
from bist.core.trees import Tree


class Screen:
    """A grammar as tables. It passes no sentence that has a fault, and none with crossing arcs."""

    def __init__(self, grammar: Constraints) -> None:
        labels, tags = sorted(grammar.labels), list(grammar.never_for_tag)
        self._label_ids, self._tag_ids = numbered(labels, 1), numbered(tags, 1)

        # Row and column 0 are for a label or a tag that the grammar does not know.
        def table(barred: list[set[str]], names: list[str]) -> np.ndarray:
            found = np.array([[name in own for name in names] for own in barred], bool)
            return np.pad(found.reshape(len(barred), len(names)), [(1, 0), (1, 0)])

        relations = list(map(relation, labels))
        self._tags = table([grammar.never_for_tag[tag] for tag in tags], relations)
        self._parents = table([grammar.never_below[own] for own in relations], relations)
        self._sides = table([grammar.never_towards[own] for own in relations], ["left", "right"])
        self._sisters = table([grammar.never_beside[label] for label in labels], labels)

    def __call__(self, trees: Sequence[Tree], tags: Sequence[Sequence[str]]) -> list[int]:
        """The places of the sentences that need a closer look."""
        lengths = np.array([len(tree.heads) for tree in trees])
        sentences = np.repeat(np.arange(len(trees)), lengths)
        words = np.arange(len(sentences)) + sentences + 1  # each sentence has a ROOT before it
        own_heads = np.fromiter(chain(*(tree.heads for tree in trees)), np.intp)
        heads, labels = np.zeros((2, words[-1] + 2), np.intp)
        heads[words] = own_heads + (np.cumsum(lengths + 1) - lengths - 1)[sentences]
        labels[words] = list(map(self._label_ids.get, chain(*(t.labels for t in trees)), repeat(0)))
        tag = np.fromiter(map(self._tag_ids.get, chain(*tags), repeat(0)), np.intp)
        head, label = heads[words], labels[words]

        children = np.zeros((len(heads), len(self._sisters)), np.int16)
        np.add.at(children, (head, label), 1)
        sisters = children[head]
        sisters[np.arange(len(words)), label] -= 1
        on_arc = self._sides[label, 1 + (head < words)] | self._parents[labels[head], label]
        on_arc |= (self._sisters[label] & (sisters > 0)).any(axis=1)

        # An arc is crossed if a word beneath it has its head outside.
        start, end = np.minimum(head, words), np.maximum(head, words)
        spans = np.column_stack([start + 1, end]).ravel()
        first, last = (way.reduceat(heads, spans)[::2] for way in (np.minimum, np.maximum))
        is_crossed = (end - start > 1) & ((first < start) | (last > end))
        is_odd = (label == 0) | self._tags[tag, label] | (on_arc & (own_heads > 0)) | is_crossed
        return sorted({*sentences[is_odd].tolist()})
