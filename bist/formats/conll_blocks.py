"""Reading CoNLL-U, CoNLL-U Plus and CoNLL-X. A *block* is the lines of one sentence.

Cutting a file into blocks is quick, and one process does it. Checking a block and making its
`Sentence` takes longer, so workers do that.
"""

import re
from collections.abc import Iterable, Iterator

from bist.core.errors import error_at, quote
from bist.core.sentence import (
    COLUMNS,
    FEATS,
    FORM,
    ID,
    LEMMA,
    NUMBER,
    XPOS,
    Sentence,
    cell_places,
    numeral,
)
from bist.core.word import EMPTY, is_empty
from bist.formats.files import Digest, File, source_name
from bist.formats.inputs import Input
from bist.formats.lines import BYTE_ORDER_MARK, line_chunks, read_line_chunks
from bist.formats.segment import PAUSE, Pause, Segment, without_pauses

LAYOUT_KEY = "global.columns"  # of the comment that names the columns of CoNLL-U Plus
# In these columns, `_` may mean that a word has no value, or that the file does not say.
OPTIONAL_COLUMNS = frozenset([LEMMA, XPOS, FEATS])

# A longer block is taken for a file without blank lines, and is not read to its end.
ENDLESS_SENTENCE_LINES = 100_000
ENDLESS_SENTENCE_CHARACTERS = 10_000_000

_BLOCKS_SEARCHED_FOR_ANNOTATION = 200
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_LAYOUT = re.compile(r"#\s*global\.columns\s*=(.*)")
_LIKE_CONLL = re.compile(
    r"(?m)^\s*#\s*(sent_id\s*=|text\s*=|global\.columns|new(doc|par))"  # one of UD's comments
    r"|^ *[0-9]+([-.][0-9]+)?(\t[^\t\n]*){5}"  # a row
    r"|^ *[0-9]+[ \t]+\S+(?=.*[ \t]_(\s|$))([ \t]+\S+){2}"  # a row whose tabs have become spaces
)
# White space, and the byte-order mark that stands in mid-file when files were joined with cat.
_STRAY = "".join(filter(str.isspace, map(chr, range(0x3001)))) + BYTE_ORDER_MARK


def starts_like_conll(text: str) -> bool:
    """Whether this text is meant as CoNLL, even if it is damaged."""
    start = text[:5000].removeprefix(BYTE_ORDER_MARK).replace("\r", "\n")
    return bool(_LIKE_CONLL.search(start))


def read(file: Input) -> Iterator[Segment | Pause]:
    """Yield each block, with the optional columns that the file's first blocks annotate."""
    annotated: frozenset[int] = frozenset()
    count = 0
    for block in split_blocks(line_chunks(file.chunks, file.source), file.source):
        if block is PAUSE:
            yield PAUSE
            continue
        count += 1
        if count <= _BLOCKS_SEARCHED_FOR_ANNOTATION and not block.layout:
            rows = [line.split("\t") for line in block.lines if not line.startswith("#")]
            annotated |= filled_columns(rows, OPTIONAL_COLUMNS - annotated)
        yield block._replace(annotated_columns=annotated)


def filled_columns(rows: list[list[str]], among: Iterable[int]) -> set[int]:
    """Return the columns, from `among`, in which some row has a value."""
    return {
        column
        for column in among
        if any(len(row) > column and not is_empty(row[column]) for row in rows)
    }


def read_blocks(file: File, encoding: str, digest: Digest | None = None) -> Iterator[Segment]:
    """Yield a file's blocks alone, without the pauses and annotated columns that `read` adds."""
    lines = read_line_chunks(file, encoding, digest)
    return without_pauses(split_blocks(lines, source_name(file)))


def split_blocks(chunks: Iterable[list[str] | Pause], source: str) -> Iterator[Segment | Pause]:
    """Cut lines into blocks at blank lines. Comments without rows join the next block."""
    lines: list[str] = []
    first_line = 1
    has_rows = False
    layout: tuple[str, ...] = ()

    def block() -> Segment:
        return Segment(lines=lines, source=source, line=first_line, layout=layout)

    for chunk in chunks:
        if chunk is PAUSE:
            yield PAUSE
            continue
        for line in chunk:
            stripped = line.lstrip(_STRAY)
            if stripped:
                lines.append(line)
                if not has_rows:
                    has_rows = not _is_comment(stripped, layout)
                    declaration = _LAYOUT.match(stripped) if LAYOUT_KEY in line else None
                    if declaration:
                        layout = _layout(declaration[1], source, first_line + len(lines) - 1)
            elif has_rows:
                yield block()
                first_line += len(lines) + 1
                lines = []
                has_rows = False
            elif lines:
                lines.append("")  # so that later lines keep their numbers
            else:
                first_line += 1
        _refuse_endless(block())
    if lines:
        yield block()


def _refuse_endless(block: Segment) -> None:
    characters = sum(map(len, block.lines))
    if len(block.lines) > ENDLESS_SENTENCE_LINES or characters > ENDLESS_SENTENCE_CHARACTERS:
        parse_block(block)  # its error, such as for a missing blank line, would say more
        limits = f"{ENDLESS_SENTENCE_LINES:,} lines or {ENDLESS_SENTENCE_CHARACTERS:,} characters"
        raise error_at(block.source, block.line, f"a sentence of over {limits}")


def _layout(declaration: str, source: str, line: int) -> tuple[str, ...]:
    """Return the columns that `# global.columns` names, or () if they are CoNLL-U's."""
    names = tuple(name.upper() if name.upper() in COLUMNS else name for name in declaration.split())
    if len(set(names)) < len(names) or "ID" not in names or "FORM" not in names:
        raise error_at(source, line, "global.columns must name ID and FORM, and no column twice")
    return () if names == COLUMNS else names


def _is_comment(line: str, layout: tuple[str, ...]) -> bool:
    """Tell a comment from a row of CoNLL-U Plus whose first cell, such as a FORM, is "#"."""
    if not line.startswith("#"):
        return False
    return not layout or layout[0] == "ID" or line.count("\t") != len(layout) - 1


def parse_block(block: Segment) -> Sentence:
    """The sentence in these lines. HEAD is not examined: it must never affect a parse."""
    rows: list[list[str]] = []
    other_lines: list[tuple[int, str]] = []
    layout = block.layout
    width = 10  # the number of columns in the rows so far
    for number, line in enumerate(block.lines, block.line):
        cells = line.split("\t")
        # Nearly every line passes this one quick test. The rest are tidied or refused below.
        is_clean = len(cells) == width == 10 and cells[FORM] and line[-1] != " " and not layout
        if is_clean and cells[ID] == numeral(len(rows) + 1):
            rows.append(cells)
            continue

        line = line.lstrip(_STRAY)
        if not line or _is_comment(line, layout):
            other_lines.append((len(rows), line))
            continue
        cells = _cells_of(line, layout)
        if layout:
            if len(cells) != len(layout):
                cause = f"{len(cells)} tab-separated columns, where global.columns names"
                raise error_at(block.source, number, f"{cause} {len(layout)}: {quote(line)}")
            cells = _in_standard_order(cells, layout)
        cells[ID] = cells[ID].strip()
        problem = _problem_with_row(cells[:10] if layout else cells, line, len(rows), width)
        if problem:
            raise error_at(block.source, number, problem)

        if _RANGE_OR_EMPTY_NODE.fullmatch(cells[ID]):
            other_lines.append((len(rows), "\t".join(cells)))
        else:
            width = min(len(cells), 10)
            if width == 6:  # it ends before HEAD, which a parse needs room for
                cells += [EMPTY] * 4
            rows.append(cells)
    return Sentence(rows, other_lines, block.source, block.line, layout)


def _cells_of(line: str, layout: tuple[str, ...]) -> list[str]:
    """Split a row, and drop the surplus empty cells that spreadsheets add to its end."""
    cells = line.rstrip(" ").split("\t")
    widths = [len(layout)] if layout else [8, 10]
    while len(cells) > widths[0] and len(cells) not in widths and not cells[-1].strip():
        cells.pop()
    return cells


def _in_standard_order(cells: list[str], layout: tuple[str, ...]) -> list[str]:
    """The cells of CoNLL-U Plus as the ten of CoNLL-U, and then any others."""
    places = cell_places(layout)
    row = [EMPTY] * max(len(COLUMNS), max(places) + 1)
    for place, cell in zip(places, cells, strict=True):
        row[place] = cell
    return row


def _problem_with_row(cells: list[str], line: str, words_before: int, width: int) -> str | None:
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
    if not cells[FORM]:
        return "FORM is empty"
    return None
