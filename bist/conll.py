"""CoNLL-X and CoNLL-U: sentences that remember every line they were read from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, overload
from unicodedata import normalize

from bist.errors import BistError, error_at, quote
from bist.files import FilePath, read_line_chunks, source_name, write_text
from bist.trees import find_cycle

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
TAG_COLUMNS = {"upos": UPOS, "xpos": XPOS}
EMPTY = "_"

_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")
_NUMBER = re.compile(r"[0-9]{1,9}")
# White space, and the byte-order mark that stands in mid-file when files were joined with cat.
_STRAY = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff"
# A longer run of lines is taken for a file without blank lines, and not read to its end.
ENDLESS_SENTENCE_LINES = 100_000

_numeral = cache(str)  # twice as fast, and every word needs two


class Word(NamedTuple):
    """One word of a sentence. `id` counts from 1; `head` is 0 for a root, None if not given."""

    id: int
    form: str
    upos: str
    xpos: str
    head: int | None
    label: str


@dataclass(frozen=True)
class Sentence:
    """A sequence of `Word`s. Comments, ranges and empty nodes are kept for writing."""

    rows: list[list[str]]  # the cells of each word
    # The lines that are not words, each with the number of words before it.
    other_lines: list[tuple[int, str]] = field(default_factory=list)
    source: str = field(default="<sentence>", compare=False)
    line: int = field(default=1, compare=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Word]:
        return map(_word, self.rows)

    @overload
    def __getitem__(self, index: int) -> Word: ...

    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...

    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        return list(self)[index] if isinstance(index, slice) else _word(self.rows[index])

    @property
    def forms(self) -> list[str]:
        return [row[FORM] for row in self.rows]

    @property
    def labels(self) -> list[str]:
        return self.column(DEPREL)

    @property
    def heads(self) -> list[int]:
        """Each word's head, counted from 1, with 0 for a root. An error if one is missing."""
        heads = []
        for index, cell in enumerate(self.column(HEAD)):
            if not _NUMBER.fullmatch(cell):
                raise self.error(f"HEAD is {quote(cell)}, not a number: this is no tree", index)
            if int(cell) > len(self):
                cause = f"HEAD {cell} is outside the {len(self)}-word sentence at line {self.line}"
                raise self.error(cause, index)
            heads.append(int(cell))
        return heads

    def tree(self) -> list[int]:
        """The heads, checked to form a tree."""
        heads = self.heads
        if cycle := find_cycle([0, *heads]):
            words = ", ".join(map(str, sorted(cycle)[:10]))
            raise self.error(f"the heads of this sentence form a cycle (words {words})")
        return heads

    def column(self, column: int) -> list[str]:
        """A column's values, whatever padding or Unicode composition an editor gave them."""
        return [normalize("NFC", row[column].strip()) or EMPTY for row in self.rows]

    def error(self, cause: str, index: int | None = None) -> BistError:
        """An error at the line of the sentence, or of its word `index`."""
        line = self.line
        if index is not None:
            line += index + sum(before <= index for before, _ in self.other_lines)
        return error_at(self.source, line, cause)

    def copy(self) -> "Sentence":
        return Sentence([row.copy() for row in self.rows], self.other_lines, self.source, self.line)

    def annotate(
        self, heads: Sequence[int], labels: Sequence[str], upos: Sequence[str] = ()
    ) -> None:
        """Write this tree into the rows. `upos` fills only the cells that have no tag."""
        for row, head, label in zip(self.rows, heads, labels, strict=True):
            row[HEAD], row[DEPREL] = _numeral(head), label
        for row, tag in zip(self.rows, upos, strict=False):
            if row[UPOS].strip() in (EMPTY, ""):
                row[UPOS] = tag

    def annotated(
        self, heads: Sequence[int], labels: Sequence[str], upos: Sequence[str] = ()
    ) -> "Sentence":
        copy = self.copy()
        copy.annotate(heads, labels, upos)
        return copy

    def without_upos(self) -> "Sentence":
        return replace(self, rows=[[*row[:UPOS], EMPTY, *row[UPOS + 1 :]] for row in self.rows])

    def to_conll(self) -> str:
        """The sentence's lines and the blank one that ends it."""
        lines = list(map("\t".join, self.rows))
        for words_before, line in reversed(self.other_lines):
            if line:
                lines.insert(words_before, line)
        return "\n".join(lines) + "\n\n"

    def _repr_svg_(self) -> str:
        from bist.drawing import tree_svg  # which imports this module

        return tree_svg(self)


def _word(row: list[str]) -> Word:
    head = int(row[HEAD]) if _NUMBER.fullmatch(row[HEAD].strip()) else None
    return Word(int(row[ID]), row[FORM], row[UPOS], row[XPOS], head, row[DEPREL])


def blank_row(number: int, form: str) -> list[str]:
    return [str(number), form, *[EMPTY] * 8]


class Block(NamedTuple):
    """The unexamined lines of one sentence or paragraph, and the number of the first."""

    line: int
    lines: list[str]


def split_blocks(
    chunks: Iterable[list[str]], line: int = 1, max_lines: float = ENDLESS_SENTENCE_LINES
) -> Iterator[Block | None]:
    """Cut lines into sentences; None passes on a pause. A block is cut short past `max_lines`."""
    lines: list[str] = []
    has_rows = False
    for chunk in chunks:
        if not chunk:
            yield None
        for text in chunk:
            if stripped := text.lstrip(_STRAY):
                lines.append(text)
                has_rows = has_rows or stripped[0] != "#"
            elif has_rows:
                yield Block(line, lines)
                line += len(lines) + 1
                lines, has_rows = [], False
            elif lines:
                lines.append("")  # comments join the next sentence; the blank keeps the count
            else:
                line += 1
        if len(lines) > max_lines:
            yield Block(line, lines)
            line += len(lines)
            lines, has_rows = [], False
    if lines:
        yield Block(line, lines)


def parse_block(block: Block, source: str) -> Sentence:
    """The sentence in these lines. HEAD is not examined: it must never affect a parse."""
    rows: list[list[str]] = []
    other_lines: list[tuple[int, str]] = []
    width = 10
    for number, line in enumerate(block.lines, block.line):
        cells = line.split("\t")
        # Nearly every line passes this one test; the rest are tidied or explained.
        is_plain = len(cells) == width == 10 and cells[FORM] and line[-1] != " "
        if is_plain and cells[ID] == _numeral(len(rows) + 1):
            rows.append(cells)
            continue
        line = line.lstrip(_STRAY)
        if not line or line[0] == "#":
            other_lines.append((len(rows), line))
            continue
        cells = line.rstrip(" ").split("\t")
        while len(cells) not in (8, 10) and not cells[-1].strip() and len(cells) > 8:
            cells.pop()  # spreadsheets end rows with empty cells
        cells[ID] = cells[ID].strip()
        if cause := _row_fault(cells, line, len(rows), width):
            raise error_at(source, number, cause)
        if _RANGE_OR_EMPTY_NODE.fullmatch(cells[ID]):
            other_lines.append((len(rows), "\t".join(cells)))
        else:
            width = len(cells)
            rows.append(cells + [EMPTY] * 4 if width == 6 else cells)
    return Sentence(rows, other_lines, source, block.line)


def _row_fault(cells: list[str], line: str, words_before: int, width: int) -> str | None:
    """Why these cells are not the next row of a sentence whose words have `width` columns."""
    if len(cells) < 6 and len(line.split()) >= 8 and line[0].isdigit() and "_" in line:
        return "columns must be separated by tabs, not spaces"
    if len(cells) == 1 or (len(cells) < 6 and not cells[ID].isdigit()):
        return (
            f"{quote(line)} is no CoNLL row: columns must be separated by tabs;"
            " to parse plain text, use --input-format text or tokens"
        )
    if len(cells) not in (6, 8, 10):
        return f"{len(cells)} columns, where CoNLL has 10 (or the first 6 or 8): {quote(line)}"
    if _RANGE_OR_EMPTY_NODE.fullmatch(cells[ID]):
        return None
    if not _NUMBER.fullmatch(cells[ID]):
        return f"ID is {quote(cells[ID])}, not a number, a range (2-3) or an empty node (2.1)"
    if words_before and cells[ID] == "1":
        return "the ID restarts at 1: a blank line is missing before this sentence"
    if int(cells[ID]) != words_before + 1:
        return f"ID is {cells[ID]}, where {words_before + 1} should follow"
    if words_before and len(cells) != width:
        return f"{len(cells)} columns, where the rows before have {width}: {quote(line)}"
    return None if cells[FORM] else "FORM is empty"


def read_conll(path: FilePath, encoding: str = "utf-8") -> Iterator[Sentence]:
    """Yield a file's sentences. Comments after the last one come as a sentence of no words."""
    source = source_name(path)
    for block in filter(None, split_blocks(read_line_chunks(path, encoding))):
        sentence = parse_block(block, source)
        if len(block.lines) > ENDLESS_SENTENCE_LINES:
            raise sentence.error(f"a sentence of over {ENDLESS_SENTENCE_LINES:,} lines")
        yield sentence


def write_conll(path: FilePath, sentences: Iterable[Sentence], encoding: str = "utf-8") -> None:
    """Write sentences atomically, compressed if the name ends in .gz, .bz2 or .xz."""
    write_text(path, (sentence.to_conll() for sentence in sentences), encoding)
