"""Writing matches as a concordance, a table, CoNLL-U or a web page, and counts as text."""

import heapq
import json
import random
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from bist.core.document import DocumentMetadata
from bist.core.errors import printable
from bist.core.sentence import COLUMNS, MISC, Sentence
from bist.core.word import EMPTY, with_misc
from bist.evaluation.comparison import Compared
from bist.formats.conll import standing_alone, write_conll
from bist.formats.conll_blocks import parse_block
from bist.formats.files import File
from bist.formats.output import write_text
from bist.formats.segment import Segment
from bist.formats.table import DocumentFields, model_name
from bist.formats.table_files import TABLE_FORMATS, TableRow, write_table
from bist.querying.counts import sort_key
from bist.querying.match import Match, key_function, mark_matches
from bist.querying.request import Request
from bist.querying.terminal import concordance_lines, table_lines
from bist.viz.viewer import write_page

OUTPUTS = "text", "conll", "html", *TABLE_FORMATS

_CONTEXT_KEYS = "left", "match", "right"  # in the order of `Match.context`
_NODE_FEATURES = "id", "form", "lemma", "upos", "feats", "deprel"  # a table's columns for a node
_MISC_KEY = "Match"  # in CoNLL-U, it holds the names of the nodes that a word matched


class Hit(NamedTuple):
    """A match, reduced to what its output needs, so that it is cheap to send and to sort.

    The content must survive a trip through JSON, which turns its tuples into lists. It is:
    - for a concordance, the sentence's name and the three strings of `Match.context`;
    - for a table, the row and the fields of its document;
    - for CoNLL-U or a page, a `_PackedSentence`, `Match.ids` and `Match.arcs`.
    """

    sort_key: str
    content: Any


class HitWriter:
    """Writes matches as one of the `OUTPUTS`, in two steps.

    Calling it turns a match into a `Hit`, which may happen in a worker process. Once the hits are
    sampled and sorted, `write` writes them.
    """

    def __init__(
        self, request: Request, kind: str, sort: Sequence[str], keep_fields: Collection[str]
    ) -> None:
        self._kind = kind
        self._sort_keys = sort
        for key in sort:
            if key not in _CONTEXT_KEYS:
                key_function(key, request)  # refuses a bad key before the search starts

        nodes = request.pattern.names()
        self._table_keys = [f"{node}.{feature}" for node in nodes for feature in _NODE_FEATURES]
        self._table_keys += [f"{arc}.label" for arc in request.arcs]
        self._columns = ["doc_id", "sentence_id", *_CONTEXT_KEYS]
        self._columns += [*self._table_keys, "language", "model"]
        self._document_fields = DocumentFields(self._columns, keep_fields)

    def __call__(self, match: Match) -> Hit:
        needs_context = self._kind not in ("conll", "html") or self._sort_keys
        context = match.context() if needs_context else ("", "", "")
        content: Any
        if self._kind == "text":
            content = _sentence_name(match.sentence), *context
        elif self._kind in TABLE_FORMATS:
            content = self._row_and_fields(match, context)
        else:
            content = _PackedSentence.of(match.sentence), match.ids, match.arcs
        return Hit(self._sort_key(match, context), content)

    def _sort_key(self, match: Match, context: tuple[str, str, str]) -> str:
        if not self._sort_keys:
            return ""
        left, middle, right = context
        # The left context is sorted from its last word, the one beside the match.
        texts = {"left": " ".join(reversed(left.split())), "match": middle, "right": right}
        return sort_key(texts[key] if key in texts else match.value(key) for key in self._sort_keys)

    def _row_and_fields(
        self, match: Match, context: tuple[str, str, str]
    ) -> tuple[TableRow, dict[str, Any]]:
        sentence = match.sentence
        assert sentence.document
        cells: list[Any] = [sentence.document.id, _sentence_name(sentence), *context]
        for key in self._table_keys:
            node, _, feature = key.partition(".")
            cells.append(match.ids[node] if feature == "id" else match.value(key))
        cells += [sentence.comment("lang"), model_name(sentence)]
        return dict(zip(self._columns, cells, strict=True)), dict(sentence.document.meta)

    def write(self, output: File, contents: Iterable[Any], encoding: str) -> None:
        """Write the `Hit.content` of each hit."""
        if self._kind == "text":
            write_text(output, concordance_lines(contents), encoding)
        elif self._kind in TABLE_FORMATS:
            rows = (
                row | self._document_fields(DocumentMetadata("", fields))
                for row, fields in contents
            )
            write_table(output, rows, self._columns, self._kind, encoding)
        elif self._kind == "conll":
            write_conll(output, map(_with_names_in_misc, _marked_sentences(contents)), encoding)
        else:
            sentences = _marked_sentences(contents)
            write_page(output, sentences, "Matches", has_gold=False, advice="Choose with --sample.")


def _sentence_name(sentence: Sentence) -> str:
    return sentence.sent_id or f"{Path(sentence.source).name}:{sentence.line}"


class _PackedSentence(NamedTuple):
    """A sentence as CoNLL-U text, with the attributes that the text does not hold."""

    source: str
    line: int
    text: str
    layout: Sequence[str]
    provenance: str

    @classmethod
    def of(cls, sentence: Sentence) -> "_PackedSentence":
        text = standing_alone(sentence).to_conll()
        return cls(sentence.source, sentence.line, text, sentence.layout, sentence.provenance)

    def unpack(self) -> Sentence:
        lines = self.text.removesuffix("\n\n").split("\n")
        block = Segment(lines=lines, source=self.source, line=self.line, layout=tuple(self.layout))
        sentence = parse_block(block)
        return replace(sentence, provenance=self.provenance)


def _marked_sentences(contents: Iterable[Any]) -> Iterator[Compared]:
    """Yield one sentence for each run of hits in the same sentence, marked with all of them."""
    for packed, run in groupby(contents, key=lambda content: content[0]):
        matches = [(ids, arcs) for _, ids, arcs in run]
        yield mark_matches(_PackedSentence(*packed).unpack(), matches)


def _with_names_in_misc(compared: Compared) -> Sentence:
    for word_id, row in enumerate(compared.sentence.rows, 1):
        row += [EMPTY] * (len(COLUMNS) - len(row))  # CoNLL-X may end before MISC
        row[MISC] = with_misc(row[MISC], _MISC_KEY, compared.marks.get(word_id))
    return compared.sentence


def sampled(hits: Iterable[Hit], size: int, seed: int) -> list[Hit]:
    """Draw `size` hits at random, and return them in their original order."""
    rng = random.Random(seed)
    drawn = dict(heapq.nsmallest(size, enumerate(hits), key=lambda _: rng.random()))
    return [drawn[position] for position in sorted(drawn)]


def in_sorted_order(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Sort hits stably. They are kept on disk, so that any number fits in memory."""
    with closing(sqlite3.connect("")) as database:  # no name: a temporary file
        database.execute("CREATE TABLE hits (key TEXT, content TEXT)")
        records = ((hit.sort_key, json.dumps(hit.content)) for hit in hits)
        database.executemany("INSERT INTO hits VALUES (?, ?)", records)
        for key, content in database.execute("SELECT * FROM hits ORDER BY key, rowid"):
            yield Hit(key, json.loads(content))


def count_lines(columns: Sequence[str], rows: Iterable[TableRow]) -> Iterator[str]:
    """Lay out a table of counts under its header, with the numbers aligned right."""
    header = [_cell_text(column) for column in columns]
    body = ([_cell_text(value) for value in row.values()] for row in rows)
    return table_lines(chain([header], body), text_columns=columns.index("count"))


def _cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return EMPTY if value is None else printable(str(value))
