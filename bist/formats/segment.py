"""What every reader yields: segments of its input, and a pause where the input stops for now."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import takewhile
from typing import Final, NamedTuple, TypeVar

from bist.core.document import DocumentMetadata, starts_document
from bist.core.sentence import FORM, Sentence

Item = TypeVar("Item")

_BYTES_PER_WORD = 5  # in UTF-8, this fits Japanese too


class Pause(Enum):
    """The program that writes into a pipe has stopped, and may be waiting for its answer.

    Every step from the bytes to the runner passes `PAUSE` on, after all that it can finish.
    """

    PAUSE = "pause"


PAUSE: Final = Pause.PAUSE


def without_pauses(items: Iterable[Item | Pause]) -> Iterator[Item]:
    return (item for item in items if item is not PAUSE)


class Segment(NamedTuple):
    """A short span of the input, which can be parsed without its neighbours."""

    # Its content is one of these four.
    text: str | None = None  # a line, a paragraph or a part of a long one, exactly as it was read
    lines: Sequence[str] = ()  # one sentence of a CoNLL file, not yet checked
    sentence: Sentence | None = None  # one that a program gave
    error: str = ""  # why a row or a file could not be read

    # Where it stands.
    source: str = ""
    line: int = 1  # in a table of documents, within its cell
    document: DocumentMetadata | None = None  # unless its file is the only input
    opens: str = ""  # "document" or "paragraph", if it is the first segment of one

    # Only for text.
    offset: int = 0  # of its first character, in code points
    part: int = 0  # its index among the segments of a line that was too long for one
    is_cut: bool = False  # the next part follows without any space
    may_continue: bool = False  # it ends only because the input paused; see `parsing.pauses`

    # Only for CoNLL.
    layout: tuple[str, ...] = ()  # as in `Sentence`
    annotated_columns: frozenset[int] = frozenset()  # those that its file fills near its start

    @property
    def is_text(self) -> bool:
        return self.text is not None

    @property
    def line_in_file(self) -> int:
        """The line that a message names. In a table of documents, it is that of the row."""
        return self.document.line if self.document and self.document.line else self.line

    @property
    def comments(self) -> list[str]:
        if self.sentence is not None:
            return self.sentence.comments
        header = takewhile(lambda line: not line[:1].isdigit(), self.lines)
        # Where files were joined with cat, a byte-order mark may stand before a comment.
        lines = (line.lstrip("\ufeff").lstrip() for line in header)
        return [line for line in lines if line.startswith("#")]

    @property
    def starts_document(self) -> bool:
        return self.opens == "document" or starts_document(self.comments)

    def estimated_words(self) -> int:
        """Guess the number of words. Counting exactly would make the workers wait for input."""
        if self.text is not None:
            line_ends = self.text.count("\n") + self.text.count("\r")
            size = len(self.text.encode(errors="replace")) - line_ends
            return size // _BYTES_PER_WORD + 1
        if self.sentence is not None:
            return len(self.sentence)
        return len(self.lines) or 1

    def wording(self) -> str:
        """Return its text, or its forms joined by spaces, for identifying its language."""
        if self.text is not None:
            return self.text
        if self.sentence is not None:
            return " ".join(self.sentence.forms)
        column = self.layout.index("FORM") if self.layout else FORM
        rows = (line.split("\t") for line in self.lines if not line.startswith("#"))
        return " ".join(cells[column] for cells in rows if len(cells) > column)
