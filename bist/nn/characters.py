"""Beyond the paper: a word's vector from a BiLSTM over the characters of its form."""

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

_EMBEDDING_SIZE = 32  # of one character
_FORMS_PER_GRAPH = 250  # while the cache is filled


class CharacterInput:
    """An `InputLayer` that joins the final states of both directions."""

    depends_on_sentence = False

    def __init__(self, weights: Weights, spelling: Spelling) -> None:
        self.size = 2 * spelling.units
        self.common_forms = spelling.common_forms
        self._spelling = spelling
        rows = RESERVED + len(spelling.characters)
        self._embedding = weights.embedding("characters", rows, _EMBEDDING_SIZE)
        self._lstm = BiLSTM(weights, "spelling", _EMBEDDING_SIZE, spelling.units)
        self._collection = weights.collection
        self._cache_rows: dict[str, int] = {}  # by form

    def __call__(self, lookups: Lookups, batch: Batch) -> Expression:
        return self.vectors(lookups.forms)

    def vectors(self, forms: Sequence[str]) -> Expression:
        """Return (size,) x forms. Each distinct form is computed once, unless it is cached."""
        distinct_forms = dict.fromkeys(forms)
        cached_forms = [form for form in distinct_forms if form in self._cache_rows]
        new_forms = [form for form in distinct_forms if form not in self._cache_rows]
        vectors = []
        if cached_forms:
            rows = np.array([self._cache_rows[form] for form in cached_forms])
            vectors.append(self._cache(rows))
        if new_forms:
            vectors.append(self._compute(new_forms))
        index_of_form = numbered(cached_forms + new_forms)
        return gather(dy.concatenate_to_batch(vectors), [index_of_form[form] for form in forms])

    def cache(self, forms: Sequence[str]) -> None:
        """Compute the vectors of these forms in advance. The weights must not change afterwards.

        Rounding depends on the batch, so a cache that filled up while parsing would make a parse
        depend on what its process had seen before. This one is the same in every process.
        """
        chunks = []
        for start in range(0, len(forms), _FORMS_PER_GRAPH):
            with new_graph():
                vectors = self._compute(forms[start : start + _FORMS_PER_GRAPH])
                chunks.append(to_numpy(vectors))
        self._cache = Embedding(self._collection, np.concatenate(chunks), tuned=False)
        self._cache_rows = numbered(forms)

    def _compute(self, forms: Sequence[str]) -> Expression:
        rows, lengths = self._spelling.rows(forms)
        # Each distinct character is embedded once, and multiplied by the LSTM's input matrix once.
        distinct_rows, input_of_token = np.unique(rows, return_inverse=True)
        embeddings = self._embedding(distinct_rows)
        return self._lstm.final_states(embeddings, Packing(lengths), input_of_token)
