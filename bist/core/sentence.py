"""Sentences that remember every line they were read from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, overload
from unicodedata import normalize

from bist.core.document import DocumentMetadata, one_line
from bist.core.errors import BistError, error_at, quote
from bist.core.trees import NO_HEAD, descendants, find_cycle
from bist.core.word import EMPTY, NO_SPACE, TOKEN_RANGE, Word, misc_value

COLUMNS = "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
TAG_COLUMNS = {"upos": UPOS, "xpos": XPOS}
MAX_WORDS = 2000

NUMBER = re.compile(r"[0-9]{1,9}")
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})\t")
_SPAN = re.compile(r"([0-9]{1,18}):([0-9]{1,18})")


numeral = cache(str)  # twice as fast, and every word needs two
Span = tuple[int, int]


class Token(NamedTuple):
    """What stands in the text: one word, or a multiword token. `words` are indices."""

    form: str
    words: range
    misc: str

    @property
    def is_joined(self) -> bool:
        """Whether the next token follows without a space."""
        return NO_SPACE in self.misc.split("|")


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
    document: DocumentMetadata | None = field(default=None, compare=False, repr=False)
    provenance: str = field(default="", compare=False, repr=False)  # the model, if it read the text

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
        deps, misc = row[DEPS : MISC + 1] or (EMPTY, EMPTY)
        span: Sequence[int] = self.spans[index] if self.spans else ()
        if not span and (found := _SPAN.fullmatch(misc_value(misc, TOKEN_RANGE))):
            span = int(found[1]), int(found[2])
        form, lemma, upos, xpos, feats = row[FORM:HEAD]
        return Word(
            int(row[ID]), form, lemma, upos, xpos, feats, head, row[DEPREL], deps, misc, *span
        )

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
        spaced = (t.form if t.is_joined else t.form + " " for t in self.tokens())
        return self.comment("text") or "".join(spaced).rstrip(" ")

    def comment(self, key: str) -> str | None:
        pairs = map(key_and_value, self.comments)
        return next((value for name, value in pairs if name == key), None)

    def set_comment(self, key: str, value: str | None) -> None:
        """In place: replace or add it, or for None remove it."""
        lines = self.other_lines
        names = [key_and_value(line)[0] if line[:1] == "#" else None for _, line in lines]
        in_header = [not before and line[:1] in ("", "#") for before, line in lines]
        start = names.index(key) if key in names else [*in_header, False].index(False)
        text = f"# {one_line(key)} = {one_line(value)}".removesuffix(" = ")
        lines[start : start + (key in names)] = [] if value is None else [(0, text)]

    def head(self, word: Word | int) -> Word | None:
        """None for a root. Here and below, a word may be given by its id."""
        head = self._own(word).head
        return self._own(head) if head else None

    def children(self, word: Word | int) -> list[Word]:
        """In their order. Those of 0 are the roots."""
        own = numeral(self._own(word).id if word else 0)
        return [self[index] for index, row in enumerate(self.rows) if row[HEAD].strip() == own]

    def subtree(self, word: Word | int) -> list[Word]:
        """The word and all below it, in their order."""
        return [self[index] for index in descendants(self.tree(partial=True), self._own(word).id)]

    def subtree_text(self, word: Word | int) -> str:
        """As it was written, but for multiword tokens that the subtree has only a part of."""
        own, text = {each.id - 1 for each in self.subtree(word)}, ""
        for token in self.tokens():
            form, words, _ = token
            forms = [self.rows[index][FORM] for index in words]
            joint = "" if "".join(forms) == form else " "
            if own.issuperset(words):
                text += form
            else:
                text += joint.join(f for index, f in zip(words, forms, strict=True) if index in own)
            is_joined = own >= {words[-1], words.stop} and token.is_joined
            if text[-1:].strip() and not is_joined:
                text += " "
        return text.rstrip(" ")

    def _own(self, word: Word | int) -> Word:
        number = word.id if isinstance(word, Word) else word
        if not 1 <= number <= len(self):
            raise self.error(f"the sentence has no word {number}")
        return self[number - 1]

    def changed(
        self,
        cells: Mapping[int, Mapping[str, Any]] | None = None,
        comments: Mapping[str, str | None] | None = None,
    ) -> "Sentence":
        """A copy. `cells` maps a word's id to its new values, such as {3: {"lemma": "see"}}."""
        copy = self.copy()
        for number, values in (cells or {}).items():
            row = copy.rows[self._own(number).id - 1]
            for name, value in values.items():
                column = {"LABEL": "DEPREL"}.get(name.upper(), name.upper())
                cell = EMPTY if value in (None, "") else normalize("NFC", str(value))
                if column not in COLUMNS[1:] or re.search("[\t\n\r\0]", cell):
                    raise self.error(f"cannot set {quote(name)} to {quote(cell)}", number - 1)
                for each in copy.rows if COLUMNS.index(column) >= len(row) else ():
                    each += [EMPTY] * (len(COLUMNS) - len(each))
                row[COLUMNS.index(column)] = cell
        for key, comment in (comments or {}).items():
            copy.set_comment(key, comment)
        if copy.forms != self.forms and "text" not in (comments or {}) and self.comment("text"):
            copy.set_comment("text", copy.changed(comments={"text": None}).text)
        return replace(copy, document=None) if comments else copy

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

    def error(self, cause: str, index: int | None = None, advice: str = "") -> BistError:
        """An error at the line of the sentence, or of its word `index`."""
        line = self.line
        if index is not None:
            line += index + sum(before <= index for before, _ in self.other_lines)
        return error_at(self.source, line, cause, advice)

    def copy(self) -> "Sentence":
        rows, lines = [row.copy() for row in self.rows], self.other_lines.copy()
        return replace(self, rows=rows, other_lines=lines)

    def annotate(self, heads: Sequence[int], labels: Sequence[str]) -> None:
        """Write this tree into the rows."""
        for row, head, label in zip(self.rows, heads, labels, strict=True):
            row[HEAD], row[DEPREL] = numeral(head), label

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


def key_and_value(comment: str) -> tuple[str, str]:
    key, _, value = comment[1:].partition("=")
    return key.strip(), value.strip()


@cache
def cell_places(layout: tuple[str, ...]) -> list[int]:
    """Where in a row each column of a CoNLL-U Plus file is kept."""
    names = [*COLUMNS, *(name for name in layout if name not in COLUMNS)]
    return [names.index(name) for name in layout]


def blank_row(number: int, form: str) -> list[str]:
    return [numeral(number), form, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY]


def misc_of(row: list[str]) -> str:
    return row[MISC] if len(row) > MISC else EMPTY  # CoNLL-X may end after DEPREL


def check_length(sentence: Sentence, max_words: int) -> None:
    if len(sentence) > max_words:
        cause = f"a sentence of {len(sentence)} words, over the limit of {max_words}"
        raise sentence.error(cause, advice="see --max-words")
