"""Reading and writing CoNLL-U, CoNLL-U Plus and CoNLL-X."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from bist.core.document import (
    GENERATOR,
    MODEL,
    DocumentMetadata,
    DocumentTracker,
    is_about_document,
)
from bist.core.errors import BistError, error_at, quote
from bist.core.sentence import (
    COLUMNS,
    FORM,
    ID,
    NUMBER,
    Sentence,
    cell_places,
    numeral,
)
from bist.core.version import VERSION
from bist.core.word import EMPTY
from bist.formats.files import Digest, File, is_named, read_line_chunks, source_name
from bist.formats.output import write_text

logger = logging.getLogger(__name__)

# More is taken for a file without blank lines, and is not read to its end.
ENDLESS_SENTENCE_LINES, ENDLESS_SENTENCE_CHARACTERS = 100_000, 10_000_000

LAYOUT_KEY = "global.columns"  # of the comment that names the columns of CoNLL-U Plus

_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_LIKE_CONLL = re.compile(
    r"(?m)^\s*#\s*(sent_id\s*=|text\s*=|global\.columns|newdoc|newpar)"
    r"|^ *[0-9]+([-.][0-9]+)?(\t[^\t\n]*){5}|^ *[0-9]+[ \t]+\S+(?=.*[ \t]_(\s|$))([ \t]+\S+){2}"
)
_LAYOUT = re.compile(r"#\s*global\.columns\s*=(.*)")
# White space, and the byte-order mark that stands in mid-file when files were joined with cat.
_STRAY = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff"


class Block(NamedTuple):
    """The unexamined lines of one sentence, and the number of the first."""

    line: int
    lines: list[str]
    layout: tuple[str, ...] = ()  # as in `Sentence`
    opens: str = ""  # "document", if it is the first of its document
    document: DocumentMetadata | None = None
    language: str = ""  # that its file's name says
    used: frozenset[int] = frozenset()  # the columns that its file has filled so far


def starts_like_conll(text: str) -> bool:
    """Even if it is damaged."""
    return bool(_LIKE_CONLL.search(text[:5000].removeprefix("\ufeff").replace("\r", "\n")))


def split_blocks(chunks: Iterable[list[str]], source: str) -> Iterator[Block | None]:
    """Cut lines into sentences; None passes on a pause."""
    lines: list[str] = []
    line, has_rows, layout = 1, False, tuple[str, ...]()
    for chunk in chunks:
        if not chunk:
            yield None
        for text in chunk:
            if stripped := text.lstrip(_STRAY):
                lines.append(text)
                if not has_rows:
                    has_rows = stripped[0] != "#" or (
                        layout[:1] != ("ID",) and _is_row(text, layout)
                    )
                    if "global.columns" in text and (declared := _LAYOUT.match(stripped)):
                        layout = _layout(declared[1], source, line + len(lines) - 1)
            elif has_rows:
                yield Block(line, lines, layout)
                line += len(lines) + 1
                lines, has_rows = [], False
            elif lines:
                lines.append("")  # comments join the next sentence; the blank keeps the count
            else:
                line += 1
        if (
            len(lines) > ENDLESS_SENTENCE_LINES
            or sum(map(len, lines)) > ENDLESS_SENTENCE_CHARACTERS
        ):
            parse_block(Block(line, lines, layout), source)  # which may find the cause
            limits = f"{ENDLESS_SENTENCE_LINES:,} lines or {ENDLESS_SENTENCE_CHARACTERS:,}"
            raise error_at(source, line, f"a sentence of over {limits} characters")
    if lines:
        yield Block(line, lines, layout)


def _layout(declaration: str, source: str, line: int) -> tuple[str, ...]:
    names = tuple(n.upper() if n.upper() in COLUMNS else n for n in declaration.split())
    if len(set(names)) < len(names) or not {"ID", "FORM"} <= set(names):
        raise error_at(source, line, "global.columns must name ID and FORM, and no column twice")
    return () if names == COLUMNS else names


def _is_row(line: str, layout: tuple[str, ...]) -> bool:
    """Where the first column is not ID, a row may start with #."""
    return bool(layout) and line.count("\t") == len(layout) - 1


def parse_block(block: Block, source: str) -> Sentence:
    """The sentence in these lines. HEAD is not examined: it must never affect a parse."""
    rows: list[list[str]] = []
    other_lines: list[tuple[int, str]] = []
    width, layout = 10, block.layout
    for number, line in enumerate(block.lines, block.line):
        cells = line.split("\t")
        # Nearly every line passes this one test; the rest are tidied or explained.
        is_plain = len(cells) == width == 10 and cells[FORM] and line[-1] != " " and not layout
        if is_plain and cells[ID] == numeral(len(rows) + 1):
            rows.append(cells)
            continue
        line = line.lstrip(_STRAY)
        if not line or (line[0] == "#" and (layout[:1] == ("ID",) or not _is_row(line, layout))):
            other_lines.append((len(rows), line))
            continue
        cells = line.rstrip(" ").split("\t")
        widths = (len(layout),) if layout else (8, 10)
        while len(cells) not in widths and not cells[-1].strip() and len(cells) > widths[0]:
            cells.pop()  # spreadsheets end rows with empty cells
        if layout:
            if len(cells) != len(layout):
                cause: str | None = (
                    f"{len(cells)} tab-separated columns, where global.columns names {widths[0]}"
                )
                raise error_at(source, number, f"{cause}: {quote(line)}")
            placed = dict(zip(cell_places(layout), cells, strict=True))
            cells = [placed.get(place, EMPTY) for place in range(max(9, *placed) + 1)]
        cells[ID] = cells[ID].strip()
        if cause := _row_fault(cells[:10] if layout else cells, line, len(rows), width):
            raise error_at(source, number, cause)
        if _RANGE_OR_EMPTY_NODE.fullmatch(cells[ID]):
            other_lines.append((len(rows), "\t".join(cells)))
        else:
            width = min(len(cells), 10)
            rows.append(cells + [EMPTY] * 4 if width == 6 else cells)
    return Sentence(rows, other_lines, source, block.line, layout)


def _row_fault(cells: list[str], line: str, words_before: int, width: int) -> str | None:
    """Why these cells are not the next row of a sentence whose words have `width` columns."""
    if len(cells) < 6 and len(line.split()) >= 8 and line[0].isdigit() and "_" in line:
        return "columns must be separated by tabs, not spaces"
    if len(cells) == 1 or (len(cells) < 6 and not cells[ID].isdigit()):
        return f"{quote(line)} is no CoNLL row: columns must be separated by tabs"
    if len(cells) not in (6, 8, 10):
        return f"{len(cells)} columns, where CoNLL has 10 (or the first 6 or 8): {quote(line)}"
    if _RANGE_OR_EMPTY_NODE.fullmatch(cells[ID]):
        return None
    if not NUMBER.fullmatch(cells[ID]):
        return f"ID is {quote(cells[ID])}, not a number, a range (2-3) or an empty node (2.1)"
    if words_before and cells[ID] == "1":
        return "the ID restarts at 1: a blank line is missing before this sentence"
    if int(cells[ID]) != words_before + 1:
        return f"ID is {cells[ID]}, where {words_before + 1} should follow"
    if words_before and len(cells) != width:
        return f"{len(cells)} columns, where the rows before have {width}: {quote(line)}"
    return None if cells[FORM] else "FORM is empty"


def read_blocks(path: File, encoding: str, digest: Digest | None = None) -> Iterator[Block]:
    chunks = read_line_chunks(path, encoding, digest=digest)
    return filter(None, split_blocks(chunks, source_name(path)))


def read_conll(path: File, encoding: str = "utf-8") -> Iterator[Sentence]:
    """Yield the sentences of a named or an open file.

    Comments after the last one come as a sentence of no words.
    """
    source = source_name(path)
    return (parse_block(block, source) for block in read_blocks(path, encoding))


def readable_sentences(path: Any, encoding: str = "utf-8") -> Iterator[Sentence]:
    """As `sentences_of`, without those that --skip-invalid passed through malformed."""
    if not (is_named(path) or hasattr(path, "read")):
        yield from sentences_of(path)
        return
    errors, skipped, has_any = list[BistError](), 0, False
    for block in read_blocks(path, encoding):
        try:
            sentence = parse_block(block, source_name(path))
        except BistError as error:
            errors, skipped = errors or [error], skipped + 1
        else:
            has_any = True
            yield from filter(None, [sentence])
    if errors and not has_any:
        raise errors[0]
    if errors:
        logger.warning("%s; %d such sentence(s) are left out", errors[0], skipped)


def sentences_of(given: Any, encoding: str = "utf-8") -> Iterator[Sentence]:
    """Those with words, of a file, a sentence, a document, or a list of such."""
    if is_named(given) or hasattr(given, "read"):
        return filter(None, read_conll(given, encoding))
    return filter(None, _flattened(given))


def _flattened(given: Any) -> Iterator[Sentence]:
    if isinstance(given, Sentence):
        yield given
    elif isinstance(given, str) or not isinstance(
        parts := getattr(given, "sentences", given), Iterable
    ):
        raise BistError(f"expected sentences or documents, not {quote(str(given))}")
    else:
        for part in parts:
            yield from _flattened(part)


def write_conll(path: File, sentences: Iterable[Sentence], encoding: str = "utf-8") -> None:
    """Write to an open file; or atomically, compressed if the name ends in .gz, .bz2 or .xz."""
    write_text(path, with_provenance(_texts(_flattened(sentences))), encoding)


def _texts(sentences: Iterable[Sentence]) -> Iterator[tuple[str, str]]:
    layout: tuple[str, ...] = ()
    for sentence in sentences:
        if sentence.layout != layout and sentence.comment("global.columns") is None:
            yield "", f"# global.columns = {' '.join(sentence.layout or COLUMNS)}\n"
        layout = sentence.layout
        yield "" if sentence.comment(MODEL) else sentence.provenance, sentence.to_conll()


def with_provenance(texts: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Each text comes after its model, if one made it of running text. A first use names that."""
    seen = {""}
    for provenance, text in texts:
        if text and provenance not in seen:
            yield (
                "" if seen - {""} else f"# {GENERATOR} = BIST {VERSION}\n"
            ) + f"# {MODEL} = {provenance}\n"
            seen.add(provenance)
        yield text


def with_documents(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Each with its document's metadata and its model, which only an earlier one may carry."""
    documents = DocumentTracker()
    for sentence in sentences:
        documents.read(sentence.comments)
        document = sentence.document or documents.document
        provenance = sentence.provenance or documents.provenance(sentence.comment("lang"))
        yield replace(sentence, document=document, provenance=provenance)


def standing_alone(sentence: Sentence) -> Sentence:
    """With its document's comments, for a file that lacks the sentences before it."""
    if not sentence.document:
        return sentence
    own = [pair for pair in sentence.other_lines if not is_about_document(pair[1])]
    after = int(sentence.comment("global.columns") is not None)  # which must be the first line
    own[after:after] = [(0, comment) for comment in sentence.document.comments()]
    return replace(sentence, other_lines=own)
