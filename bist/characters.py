"""Beyond the paper: a BiLSTM over each form's characters."""

from collections.abc import Sequence

import numpy as np

from bist.backend import Expression, dy, gather, new_graph, to_numpy
from bist.layers import BiLSTM
from bist.packing import Packing
from bist.vocab import RESERVED, ROOT, UNKNOWN, Vocabulary, numbered
from bist.weights import Embedding, Weights

_EMBEDDING_SIZE = 32
_KEPT_AT_EACH_END = 10  # of a long form, such as a URL
_CACHE_BATCH = 250


class CharacterEncoder:
    def __init__(self, weights: Weights, units: int, vocabulary: Vocabulary) -> None:
        self.size = 2 * units
        self._ids = numbered(vocabulary.characters, RESERVED)
        rows = RESERVED + len(vocabulary.characters)
        self._embedding = weights.embedding("characters", rows, _EMBEDDING_SIZE)
        self._lstm = BiLSTM(weights, "spelling", _EMBEDDING_SIZE, units)
        self._collection = weights.collection
        self._cached_ids: dict[str, int] = {}

    def cache(self, forms: Sequence[str]) -> None:
        """Compute these forms once and for all; the weights must not change afterwards.

        Rounding depends on the batch, so a cache that filled up while parsing would make a parse
        depend on what its process had seen before. This one is the same in every process.
        """
        lots = []
        for start in range(0, len(forms), _CACHE_BATCH):
            with new_graph():
                lots.append(to_numpy(self._spell(forms[start : start + _CACHE_BATCH])))
        self._cache = Embedding(self._collection, np.concatenate(lots), tuned=False)
        self._cached_ids = numbered(forms)

    def __call__(self, forms: Sequence[str]) -> Expression:
        """(size,) x forms. Each distinct form is computed once."""
        distinct = dict.fromkeys(forms)
        cached = [form for form in distinct if form in self._cached_ids]
        new = [form for form in distinct if form not in self._cached_ids]
        parts = [self._cache(np.array([self._cached_ids[f] for f in cached]))] if cached else []
        if new:
            parts.append(self._spell(new))
        columns = numbered(cached + new)
        return gather(dy.concatenate_to_batch(parts), [columns[form] for form in forms])

    def _spell(self, forms: Sequence[str]) -> Expression:
        ids: list[int] = []
        lengths = []
        for form in forms:
            if len(form) > 2 * _KEPT_AT_EACH_END:
                form = form[:_KEPT_AT_EACH_END] + form[-_KEPT_AT_EACH_END:]
            ids += [self._ids.get(character, UNKNOWN) for character in form] or [ROOT]
            lengths.append(len(form) or 1)
        alphabet, columns = np.unique(ids, return_inverse=True)
        return self._lstm.final_states(self._embedding(alphabet), Packing(lengths), columns)
