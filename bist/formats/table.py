"""A parse as a table with a row for each word. The columns are those of R's `udpipe`."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from bist.core.document import META, one_line
from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.core.word import EMPTY
from bist.formats.conll import readable_sentences, write_conll
from bist.formats.files import File, format_suffix, is_named, source_name
from bist.formats.output import write_text

OUTPUT_FORMATS = "conll", "jsonl", "csv", "tsv"
FIELDS = (
    *("doc_id", "paragraph_id", "sentence_id", "token_id", "token", "lemma", "upos", "xpos"),
    *("feats", "head_token_id", "dep_rel", "misc", "start", "end", "confidence"),
)

_NOT_WRITTEN = "xlsx", "xls", "ods", "parquet"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")

Row = dict[str, Any]


def table(parse: Any, encoding: str = "utf-8") -> Iterator[Row]:
    """Yield a dictionary for each word of a CoNLL-U file, of sentences or of documents."""
    documents = paragraph = 0
    doc_id: Any = None
    meta: Row = {}
    for number, sentence in enumerate(readable_sentences(parse, encoding), 1):
        comments = {
            key.strip(): value.strip()
            for key, _, value in (c[1:].partition("=") for c in sentence.comments)
        }
        if is_new := not documents or "newdoc" in comments or "newdoc id" in comments:
            documents, paragraph, meta = documents + 1, 0, {}
            doc_id = comments.get("newdoc id") or f"doc{documents}"
        paragraph += is_new or "newpar" in comments or "newpar id" in comments
        given = {key[len(META) :]: value for key, value in comments.items() if key.startswith(META)}
        if sentence.heading:  # which still has the values as they came
            doc_id, given = sentence.heading.id, dict(sentence.heading.meta)
        meta = meta | {META * (name in FIELDS) + str(name): value for name, value in given.items()}
        place = doc_id, paragraph, comments.get("sent_id") or str(number)
        for w in sentence:
            lemma = w.lemma if w.form == EMPTY else _given(w.lemma)
            tags = map(_given, (w.upos, w.xpos, w.feats))
            cells = w.id, w.form, lemma, *tags, w.head, _given(w.label), _given(w.misc)
            yield (
                dict(zip(FIELDS, (*place, *cells, w.start, w.end, w.confidence), strict=True))
                | meta
            )


def _given(cell: str) -> str | None:
    return None if cell == EMPTY else cell


def output_format_of(output: File, named: str | None, default: str = "conll") -> str:
    if named not in (None, *OUTPUT_FORMATS):
        raise BistError(f"--output-format must be one of {', '.join(OUTPUT_FORMATS)}")
    if (suffix := format_suffix(output)[1:]) in _NOT_WRITTEN and not named:
        cause = f"{suffix} is not offered; name it .conllu, .jsonl, .csv or .tsv"
        raise BistError(f"{source_name(output)}: {cause}")
    return named or (suffix if suffix in OUTPUT_FORMATS[1:] else default)


def write_as(
    output: File, sentences: Iterable[Sentence], kind: str, encoding: str = "utf-8"
) -> None:
    """JSON is always UTF-8."""
    if kind == "conll":
        write_conll(output, sentences, encoding)
    elif kind == "jsonl":
        write_text(output, map(_json_line, table(sentences)))
    else:
        # Without a byte-order mark, a spreadsheet takes UTF-8 for its local code page.
        is_marked = (
            is_named(output) and Path(str(output)).suffix and re.fullmatch("(?i)utf-?8", encoding)
        )
        lines = spreadsheet_lines(table(sentences), "," if kind == "csv" else "\t")
        write_text(output, lines, "utf-8-sig" if is_marked else encoding)


def _json_line(row: Any) -> str:
    line = json.dumps(row, ensure_ascii=False, default=str)
    # Some readers end a line at these, and half a surrogate pair has no UTF-8.
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda c: f"\\u{ord(c[0]):04x}", line) + "\n"


def spreadsheet_lines(rows: Iterable[Row], delimiter: str = ",") -> Iterator[str]:
    """The last document may bring a new field, so the rows wait on disk for their header."""
    names, text = dict.fromkeys(FIELDS), io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)

    def line(cells: Iterable[Any]) -> str:
        text.seek(0)
        text.truncate()
        writer.writerow(map(_as_text, cells))
        return text.getvalue()

    with TemporaryFile("w+", encoding="utf-8") as waiting:
        for row in rows:
            names |= dict.fromkeys(row)
            waiting.write(_json_line(list(map(row.get, names))))
        waiting.seek(0)
        yield line(names)
        for cells in map(json.loads, waiting):
            yield line(cells + [None] * (len(names) - len(cells)))


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(cell, list | dict):
        return one_line(cell)
    if not isinstance(cell, str):
        return cell
    cell = cell.encode(errors="replace").decode()
    return "'" + cell if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
