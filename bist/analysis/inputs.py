"""What the network reads of a token, described once for both engines.

An engine knows three kinds of input. A further table is a line in `inputs_of`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bist.analysis.batch import FormAndTag
from bist.analysis.spelling import Alphabet, affix_rows
from bist.core.arrays import Indices, numbered
from bist.core.errors import MalformedModel
from bist.core.vocab import RESERVED, ROOT, UNKNOWN
from bist.formats.stored import CONTEXT_SCALE, StoredModel

_FORMS, _TAGS = range(2)
_KEPT_AT_EACH_END = 10  # characters of a long form, such as a URL


class Table(NamedTuple):
    """Embeddings. A token's vector is its row, or the sum of its rows."""

    name: str
    items: int
    size: int
    rows: Callable[[Sequence[str]], Indices]  # (tokens,) or (tokens, rows)
    reads: int = _FORMS
    tuned: bool = True
    row_dropout: float = 0.0
    spread: float = 1.0  # of the random start


class Spelling(NamedTuple):
    """Beyond the paper: a BiLSTM over the form's characters."""

    units: int
    characters: dict[str, int]  # each one's row
    common_forms: list[str]

    def rows(self, forms: Sequence[str]) -> tuple[list[int], list[int]]:
        """The rows of all the forms' characters, and how many belong to each form."""
        ids, rows, lengths = self.characters, list[int](), []
        for form in forms:
            if len(form) > 2 * _KEPT_AT_EACH_END:
                form = form[:_KEPT_AT_EACH_END] + form[-_KEPT_AT_EACH_END:]
            rows += [ids.get(character, UNKNOWN) for character in form] or [ROOT]
            lengths.append(len(form) or 1)
        return rows, lengths


class Context(NamedTuple):
    """Beyond the paper: a transformer's vectors, standardised and projected. It comes last."""

    width: int
    size: int


class TokenParts(NamedTuple):
    encoder: list[Table | Spelling | Context]  # joined in this order
    heads: list[Table]  # joined to the encoder's vector, for the columns beside the tree

    @property
    def tables(self) -> list[Table]:
        return [part for part in (*self.encoder, *self.heads) if isinstance(part, Table)]


def inputs_of(model: StoredModel) -> TokenParts:
    shape, vocabulary, (encoder, heads) = model.shape, model.vocabulary, TokenParts([], [])
    word_rows, tag_rows, vector_rows = (
        partial(_rows, find)
        for find in (vocabulary.word_id, vocabulary.tag_id, vocabulary.vector_id)
    )
    encoder.append(Table("words", len(vocabulary.words), shape.word_dim, word_rows))
    if shape.tags != "none":
        encoder.append(Table("tags", len(vocabulary.tags), shape.tag_dim, tag_rows, _TAGS))
    if vocabulary.vector_words:
        sizes = len(vocabulary.vector_words), _width(model, "vectors")
        encoder.append(Table("vectors", *sizes, vector_rows, tuned=shape.tune_vectors))

    # Beyond the paper.
    alphabet = model.section(Alphabet)
    if shape.char_dim:
        characters = numbered(alphabet.characters, RESERVED)
        encoder.append(Spelling(shape.char_dim, characters, alphabet.common_forms))
    if shape.affix_dim:
        sizes = len(alphabet.affixes), shape.affix_dim
        rows = partial(affix_rows, numbered(alphabet.affixes, RESERVED))
        encoder.append(affixes := Table("affixes", *sizes, rows, row_dropout=0.25, spread=0.3))
        if model.settings.get("tagger"):
            heads.append(affixes._replace(name="head_affixes"))
    if CONTEXT_SCALE in model.arrays:
        encoder.append(Context(_width(model, CONTEXT_SCALE), shape.contextual_dim))
    return TokenParts(encoder, heads)


def _rows(find: Callable[[str], int], items: Sequence[str]) -> Indices:
    return np.array([find(item) if item else ROOT for item in items])


def _width(model: StoredModel, name: str) -> int:
    if name not in model.arrays or model.arrays[name].ndim != 2:
        raise MalformedModel(f"array {name!r} is missing, or no matrix")
    return int(model.arrays[name].shape[1])


class Lookups(NamedTuple):
    """Some tokens' forms, and their rows in each table."""

    forms: Sequence[str]
    rows: dict[str, Indices]

    @classmethod
    def of(cls, tokens: Sequence[FormAndTag], tables: Sequence[Table]) -> "Lookups":
        cells = list(zip(*tokens, strict=True))
        # Tables that find their rows alike share the work.
        found = {rows: rows(cells[reads]) for rows, reads in {(t.rows, t.reads) for t in tables}}
        return cls(cells[_FORMS], {table.name: found[table.rows] for table in tables})
