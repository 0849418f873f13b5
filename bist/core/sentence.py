"""Sentences that remember every line they were read from, and their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, overload
from unicodedata import normalize

from bist.core.errors import BistError, error_at, quote
from bist.core.trees import NO_HEAD, find_cycle

COLUMNS = "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
TAG_COLUMNS = {"upos": UPOS, "xpos": XPOS}
EMPTY = "_"
NO_SPACE, TOKEN_RANGE, CONFIDENCE = "SpaceAfter=No", "TokenRange", "Confidence"
MAX_WORDS = 2000

NUMBER = re.compile(r"[0-9]{1,9}")
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})\t")
_SPAN = re.compile(r"([0-9]{1,18}):([0-9]{1,18})")
_PROBABILITY = re.compile(r"0?\.[0-9]+|0|1(\.0*)?")

numeral = cache(str)  # twice as fast, and every word needs two
Span = tuple[int, int]


class _WordFields(NamedTuple):
    id: int
    form: str
    upos: str
    xpos: str
    head: int | None
    label: str


class Word(_WordFields):
    """One word of a sentence. `id` counts from 1; `head` is 0 for a root, None if not given.

    It is a tuple of those six fields. The attributes below take no part in unpacking or comparing.
    """

    lemma: str = EMPTY
    feats: str = EMPTY
    misc: str = EMPTY
    start: int | None = None  # text[start:end] is the word, or its multiword token
    end: int | None = None

    @property
    def confidence(self) -> float | None:
        value = misc_value(self.misc, CONFIDENCE)
        return float(value) if _PROBABILITY.fullmatch(value) else None

    def _replace(self, **changes: Any) -> "Word":
        word = super()._replace(**changes)
        vars(word).update(vars(self))
        return word


class Token(NamedTuple):
    """What stands in the text: one word, or a multiword token. `words` are indices."""

    form: str
    words: range
    misc: str


@dataclass(frozen=True)
class Sentence:
    """A sequence of `Word`s. Comments, ranges and empty nodes are kept for writing."""

    rows: list[list[str]]  # the cells of each word, in the order of COLUMNS
    # The lines that are not words, each with the number of words before it.
    other_lines: list[tuple[int, str]] = field(default_factory=list)
    source: str = field(default="<sentence>", compare=False)
    line: int = field(default=1, compare=False)
    # CoNLL-U Plus: the file's columns. Those that CoNLL-U lacks follow the ten in each row.
    layout: tuple[str, ...] = ()
    spans: Sequence[Span] = field(default=(), compare=False, repr=False)  # in running text

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Word]:
        return map(self._word, range(len(self.rows)))

    @overload
    def __getitem__(self, index: int) -> Word: ...

    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...

    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        return list(self)[index] if isinstance(index, slice) else self._word(index)

    def _word(self, index: int) -> Word:
        row = self.rows[index]
        head = int(row[HEAD]) if NUMBER.fullmatch(row[HEAD].strip()) else None
        word = Word(int(row[ID]), row[FORM], row[UPOS], row[XPOS], head, row[DEPREL])
        word.lemma, word.feats, word.misc = row[LEMMA], row[FEATS], misc_of(row)
        if self.spans:
            word.start, word.end = self.spans[index]
        elif span := _SPAN.fullmatch(misc_value(word.misc, TOKEN_RANGE)):
            word.start, word.end = int(span[1]), int(span[2])
        return word

    @property
    def forms(self) -> list[str]:
        return [row[FORM] for row in self.rows]

    @property
    def labels(self) -> list[str]:
        return self.column(DEPREL)

    @property
    def heads(self) -> list[int]:
        """Each word's head, counted from 1, with 0 for a root. An error if one is missing."""
        return self.given_heads(partial=False)

    @property
    def comments(self) -> list[str]:
        """The comment lines, each with its #."""
        return [line for _, line in self.other_lines if line.startswith("#")]

    @property
    def sent_id(self) -> str | None:
        return self.comment("sent_id")

    @property
    def text(self) -> str:
        """The `# text` comment; without one, the tokens with the spaces that MISC leaves them."""
        spaced = (t.form + " " * (NO_SPACE not in t.misc.split("|")) for t in self.tokens())
        return self.comment("text") or "".join(spaced).rstrip(" ")

    def comment(self, key: str) -> str | None:
        pairs = (line[1:].partition("=") for line in self.comments)
        return next((value.strip() for name, _, value in pairs if name.strip() == key), None)

    def tokens(self) -> list[Token]:
        multiword = {}
        for _, line in self.other_lines:
            if (ids := _RANGE.match(line)) and 0 < int(ids[1]) <= int(ids[2]) <= len(self):
                cells, words = line.split("\t"), range(int(ids[1]) - 1, int(ids[2]))
                form = normalize("NFC", cells[FORM].strip())
                multiword[words.start] = Token(form, words, misc_of(cells))
        tokens: list[Token] = []
        for index, (form, row) in enumerate(zip(self.column(FORM), self.rows, strict=True)):
            if not tokens or index >= tokens[-1].words.stop:
                word = Token(form, range(index, index + 1), misc_of(row))
                tokens.append(multiword.get(index, word))
        return tokens

    def given_heads(self, partial: bool) -> list[int]:
        heads = []
        for index, cell in enumerate(self.column(HEAD)):
            if partial and cell == EMPTY:
                heads.append(NO_HEAD)
                continue
            if not NUMBER.fullmatch(cell):
                raise self.error(f"HEAD is {quote(cell)}, not a number: this is no tree", index)
            if int(cell) > len(self):
                cause = f"HEAD {cell} is outside the {len(self)}-word sentence at line {self.line}"
                raise self.error(cause, index)
            heads.append(int(cell))
        return heads

    def tree(self, partial: bool = False) -> list[int]:
        """The heads, checked to form a tree; or, if `partial`, a part of one."""
        heads = self.given_heads(partial)
        if cycle := find_cycle([0, *(max(head, 0) for head in heads)]):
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
        rows, lines = [row.copy() for row in self.rows], self.other_lines.copy()
        return Sentence(rows, lines, self.source, self.line, self.layout, self.spans)

    def annotate(
        self, heads: Sequence[int], labels: Sequence[str], upos: Sequence[str] = ()
    ) -> None:
        """Write this tree into the rows. `upos` fills only the cells that have no tag."""
        for row, head, label in zip(self.rows, heads, labels, strict=True):
            row[HEAD], row[DEPREL] = numeral(head), label
        for row, tag in zip(self.rows, upos, strict=False):
            if is_empty(row[UPOS]):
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
        if self.layout:
            places = cell_places(self.layout)
            for index, line in enumerate(lines):
                if line[0] != "#":
                    lines[index] = "\t".join(map(line.split("\t").__getitem__, places))
        return "\n".join(lines) + "\n\n"

    def _repr_svg_(self) -> str:
        from bist.viz.trees import tree_svg  # the one import from a later layer

        return tree_svg(self)


@cache
def cell_places(layout: tuple[str, ...]) -> list[int]:
    """Where in a row each column of a CoNLL-U Plus file is kept."""
    names = [*COLUMNS, *(name for name in layout if name not in COLUMNS)]
    return [names.index(name) for name in layout]


def blank_row(number: int, form: str) -> list[str]:
    return [numeral(number), form, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY]


def is_empty(cell: str) -> bool:
    return cell == EMPTY or cell.strip() in (EMPTY, "")


def misc_of(row: list[str]) -> str:
    return row[MISC] if len(row) > MISC else EMPTY  # CoNLL-X may end after DEPREL


def misc_value(misc: str, key: str) -> str:
    entries = (entry.partition("=") for entry in misc.split("|"))
    return next((value.strip() for name, _, value in entries if name == key), "")


def with_misc(misc: str, key: str, value: str | None) -> str:
    """MISC with this entry added, replaced or, for None, removed."""
    others = [] if is_empty(misc) else [e for e in misc.split("|") if not e.startswith(key + "=")]
    return "|".join(others + [f"{key}={value}"] * (value is not None)) or EMPTY


def check_length(sentence: Sentence, max_words: int) -> None:
    if len(sentence) > max_words:
        cause = f"a sentence of {len(sentence)} words, over the limit of {max_words} (--max-words)"
        raise sentence.error(cause)
