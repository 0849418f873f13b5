"""Beyond the paper: a BiLSTM over each form's characters."""

from collections.abc import Sequence

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.inputs import Lookups, Spelling
from bist.analysis.packing import Packing
from bist.core.arrays import numbered
from bist.core.vocab import RESERVED
from bist.nn.backend import Expression, dy, gather, new_graph, to_numpy
from bist.nn.layers import BiLSTM
from bist.nn.weights import Embedding, Weights

_EMBEDDING_SIZE = 32
_CACHE_BATCH = 250


class CharacterInput:
    by_token = True

    def __init__(self, weights: Weights, spelling: Spelling) -> None:
        units, characters, self.common_forms = self._spelling = spelling
        self.size = 2 * units
        rows = RESERVED + len(characters)
        self._embedding = weights.embedding("characters", rows, _EMBEDDING_SIZE)
        self._lstm = BiLSTM(weights, "spelling", _EMBEDDING_SIZE, units)
        self._collection = weights.collection
        self._cached_ids: dict[str, int] = {}

    def cache(self, forms: Sequence[str]) -> None:
        """Compute these forms once and for all; the weights must not change afterwards.

        Rounding depends on the batch, so a cache that filled up while parsing would make a parse
        depend on what its process had seen before. This one is the same in every process.
        """
        chunks = []
        for start in range(0, len(forms), _CACHE_BATCH):
            with new_graph():
                chunks.append(to_numpy(self._spell(forms[start : start + _CACHE_BATCH])))
        self._cache = Embedding(self._collection, np.concatenate(chunks), tuned=False)
        self._cached_ids = numbered(forms)

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        return self.vectors(lookups.forms)

    def vectors(self, forms: Sequence[str]) -> Expression:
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
        ids, lengths = self._spelling.rows(forms)
        alphabet, columns = np.unique(ids, return_inverse=True)
        return self._lstm.final_states(self._embedding(alphabet), Packing(lengths), columns)
