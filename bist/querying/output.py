"""Matches as a concordance, a table, CoNLL-U or a page; and counts as text."""

import heapq
import json
import random
import shutil
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from bist.core.document import DocumentMetadata
from bist.core.errors import printable
from bist.core.sentence import COLUMNS, MISC, Sentence
from bist.core.word import EMPTY, with_misc
from bist.evaluation.comparison import Compared
from bist.formats.conll import Block, parse_block, standing_alone, write_conll
from bist.formats.files import File
from bist.formats.output import write_text
from bist.formats.table import DocumentFields, model_name
from bist.formats.table_files import TABLE_FORMATS, TableRow, write_table
from bist.querying.counts import sort_key
from bist.querying.match import Match, key_function, marked
from bist.querying.request import Request
from bist.viz.viewer import write_page

OUTPUTS = "text", "conll", "html", *TABLE_FORMATS
CONTEXT = "left", "match", "right"
MATCH = "Match"  # the key in MISC that holds a word's names

_PLACE = "doc_id", "sentence_id", *CONTEXT
_OF_A_NODE = "id", "form", "lemma", "upos", "feats", "deprel"
_ROWS_TO_MEASURE = 500
_WIDEST_ID, _WIDEST_MATCH = 28, 36


class Hit(NamedTuple):
    """As much of a match as its output needs, in a form that is cheap to send and to sort."""

    order: str
    content: Any


class Hits:
    """Makes them of matches."""

    def __init__(
        self, request: Request, kind: str, sort: Sequence[str], keep_fields: Collection[str]
    ) -> None:
        self._request, self._kind, self._sort = request, kind, sort
        nodes = (f"{name}.{own}" for name in request.pattern.names() for own in _OF_A_NODE)
        self._keys = [*nodes, *(f"{name}.label" for name in request.arcs)]
        self.columns = [*_PLACE, *self._keys, "language", "model"]
        self.fields = DocumentFields(self.columns, keep_fields)
        for key in (key for key in sort if key not in CONTEXT):
            key_function(key, request)

    def __call__(self, match: Match) -> Hit:
        sentence = match.sentence
        context = match.context() if self._kind != "conll" or self._sort else ("", "", "")
        # The left context is sorted from its end.
        places = dict(zip(CONTEXT, (" ".join(context[0].split()[::-1]), *context[1:]), strict=True))
        order = sort_key(places[key] if key in places else match.value(key) for key in self._sort)
        name = sentence.sent_id or f"{Path(sentence.source).name}:{sentence.line}"
        if self._kind == "text":
            return Hit(order, [name, *context])
        if self._kind in TABLE_FORMATS:
            assert sentence.document
            values = (
                match.ids[key[:-3]] if key.endswith(".id") else match.value(key)
                for key in self._keys
            )
            cells = (
                sentence.document.id,
                name,
                *context,
                *values,
                sentence.comment("lang"),
                model_name(sentence),
            )
            return Hit(
                order, [dict(zip(self.columns, cells, strict=True)), dict(sentence.document.meta)]
            )
        text = standing_alone(sentence).to_conll()
        return Hit(
            order,
            [
                [sentence.source, sentence.line, text, sentence.layout, sentence.provenance],
                match.ids,
                match.arcs,
            ],
        )

    def write(self, output: File, contents: Iterable[Any], encoding: str) -> None:
        if self._kind == "text":
            return write_text(output, concordance_lines(contents), encoding)
        if self._kind in TABLE_FORMATS:
            rows = (row | self.fields(DocumentMetadata("", meta)) for row, meta in contents)
            return write_table(output, rows, self.columns, self._kind, encoding)
        sentences = (
            marked(
                replace(
                    parse_block(Block(line, text.split("\n")[:-2], tuple(layout)), source),
                    provenance=provenance,
                ),
                (own[1:] for own in run),
            )
            for (source, line, text, layout, provenance), run in groupby(
                contents, lambda own: own[0]
            )
        )
        if self._kind == "conll":
            return write_conll(output, map(_with_names, sentences), encoding)
        write_page(output, sentences, "Matches", has_gold=False, advice="Choose with --sample.")


def _with_names(compared: Compared) -> Sentence:
    for number, row in enumerate(compared.sentence.rows, 1):
        row += [EMPTY] * (len(COLUMNS) - len(row))
        row[MISC] = with_misc(row[MISC], MATCH, compared.marks.get(number))
    return compared.sentence


def sampled(hits: Iterable[Hit], size: int, seed: int) -> list[Hit]:
    """In their order."""
    rng = random.Random(seed)
    kept = heapq.nsmallest(size, enumerate(hits), key=lambda _: rng.random())
    return [hit for _, hit in sorted(kept, key=lambda pair: pair[0])]


def in_sorted_order(hits: Iterable[Hit]) -> Iterator[Hit]:
    """On disk, so that memory stays flat."""
    with closing(sqlite3.connect("")) as store:
        store.execute("CREATE TABLE hits (key TEXT, content TEXT)")
        store.executemany(
            "INSERT INTO hits VALUES (?, ?)", ((key, json.dumps(own)) for key, own in hits)
        )
        for key, content in store.execute("SELECT * FROM hits ORDER BY key, rowid"):
            yield Hit(key, json.loads(content))


@lru_cache(1 << 12)
def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def width_of(text: str) -> int:
    """In a terminal's columns."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _fitted(text: str, width: int, keeps_end: bool = False) -> str:
    """Cut and padded to that width."""
    text = text[::-1] if keeps_end else text
    if width_of(text) > width:
        text = (
            text[
                : sum(used < width for used in accumulate(map(_character_width, text[: 3 * width])))
            ]
            + "\u2026"
        )
    text += " " * (width - width_of(text))
    return text[::-1] if keeps_end else text


def concordance_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """The first rows set the columns' widths. Only the context is ever cut."""
    rest = ([printable(cell) for cell in row] for row in rows)
    first = list(islice(rest, _ROWS_TO_MEASURE))
    name_width, left_width, width = (
        max((width_of(row[n]) for row in first), default=0) for n in range(3)
    )
    width = min(width, _WIDEST_MATCH)
    side = max(
        20,
        (shutil.get_terminal_size((120, 0)).columns - min(name_width, _WIDEST_ID) - width - 6) // 2,
    )
    for name, left, match, right in chain(first, rest):
        room = name_width + min(side, left_width or side) - max(name_width, width_of(name))
        cells = (
            _fitted(name, max(name_width, width_of(name))),
            _fitted(left, max(room, 1), keeps_end=True),
        )
        yield (
            "  ".join(
                [*cells, _fitted(match, max(width, width_of(match))), _fitted(right, side)]
            ).rstrip()
            + "\n"
        )


def aligned_lines(columns: Sequence[str], rows: Iterable[TableRow]) -> Iterator[str]:
    """Numbers stand to the right."""
    rest = chain([dict(zip(columns, columns, strict=True))], rows)
    cells = (
        [
            f"{v:.2f}" if isinstance(v, float) else printable(EMPTY if v is None else str(v))
            for v in row.values()
        ]
        for row in rest
    )
    first = list(islice(cells, _ROWS_TO_MEASURE))
    widths = [max(map(width_of, own)) for own in zip(*first, strict=True)]
    keys = columns.index("count")
    for row in chain(first, cells):
        padded = (
            _fitted(cell, max(widths[n], width_of(cell)), n >= keys) for n, cell in enumerate(row)
        )
        yield "  ".join(padded) + "\n"
