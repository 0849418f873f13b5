"""Input that is not CoNLL: passages of text, and the sentences that are made of their tokens."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import normalize

from bist.core.document import DocumentMetadata
from bist.core.edits import lower, upper
from bist.core.folding import INVISIBLE, fold
from bist.core.sentence import ID, MISC, Sentence, Span, blank_row
from bist.core.word import EMPTY, NO_SPACE, TOKEN_RANGE, with_misc
from bist.formats.files import MAX_LINE_CHARACTERS, long_line

LONG_PARAGRAPH = 50_000  # characters

_END = r"[.!?\u3002\uff01\uff1f][\"'\u201d\u2019)\]]{0,3}"
_SENTENCE_END = re.compile(_END + r"\s{0,9}$")
# Where to cut an over-long line, the best first.
_CUTS = [re.compile(".*" + cut, re.DOTALL) for cut in (r"\w{4}" + _END + r"\s", _END, r"\s", ".")]
_LINE_END = re.compile(r"\r\n?|\n")
_VISIBLE = re.compile(f"[^\\s{INVISIBLE}\u200c\u200d]")
_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()}
_TOKEN = re.compile(r"[^\s\ufeff](?:\S*[^\s\ufeff])?")


class Passage(NamedTuple):
    """A line, a paragraph or a part of a long one, exactly as it stands in the input."""

    text: str
    line: int = 1
    offset: int = 0  # in code points
    part: int = 0  # of its line
    opens: str = ""  # "document", "paragraph" or nothing
    is_cut: bool = False  # whether the next passage follows without any space
    document: DocumentMetadata | None = None
    language: str = ""  # that its file's name says


class TextToken(NamedTuple):
    form: str
    start: int  # within the passage
    end: int
    words: Sequence[tuple[str, int, int]] = ()  # of a multiword token, each with its span


def with_words(token: TextToken, words: list[str], text: str) -> TextToken:
    """The token as a multiword token. Its `words` come folded and in lower case."""
    (form, start, end, _), plain = token, lower(fold(token.form))
    if len(words) < 2 or not all(words):
        return token
    if "".join(words) == plain and len(plain) == len(form):  # cut them from the token itself
        cuts = list(accumulate(map(len, words), initial=0))
        is_exact = text[start:end] == form
        spans = [(start + a, start + b) if is_exact else (start, end) for a, b in pairwise(cuts)]
        words = [form[a:b] for a, b in pairwise(cuts)]
    else:
        spans = [(start, end)] * len(words)
        if form.isupper() and len(form) > 1:
            words = list(map(upper, words))
        elif form[0].isupper():
            words[0] = words[0].capitalize()
    return token._replace(words=[(word, *span) for word, span in zip(words, spans, strict=True)])


def _lines(chunks: Iterable[str], longest: int) -> Iterator[Passage | None]:
    """Each line with its end, an over-long one in parts; None passes on a pause."""
    text, line, offset, part = "", 1, 0, 0
    for chunk in chunks:
        if not chunk:
            yield None
        text, start = text + chunk, 0
        if not offset and text.startswith("\ufeff"):
            text, offset = text[1:], 1
        while True:
            end = _LINE_END.search(text, start, start + longest + 2)
            if end and end.start() <= start + longest:
                if end[0] == "\r" and end.end() == len(text):  # its \n may still come
                    break
                yield Passage(text[start : end.end()], line, offset + start, part)
                line, part = line + 1, 0
            elif len(text) > start + longest:
                cuts = (cut.match(text, start + longest // 2, start + longest) for cut in _CUTS)
                end = next(filter(None, cuts))
                is_cut = not text[end.end()].isspace()
                yield Passage(text[start : end.end()], line, offset + start, part, is_cut=is_cut)
                part += 1
            else:
                break
            start = end.end()
        text, offset = text[start:], offset + start
    if text:
        yield Passage(text, line, offset, part)


def split_lines(chunks: Iterable[str], source: str) -> Iterator[Passage | None]:
    """A passage for each line that is not blank; None passes on a pause."""
    opens = "document"
    for line in _lines(chunks, MAX_LINE_CHARACTERS):
        if not line:
            yield None
        elif line.part:
            raise long_line(source, line.line)
        elif _VISIBLE.search(line.text):
            yield line._replace(opens=opens)
            opens = ""
        else:
            opens = opens or "paragraph"


def split_paragraphs(
    chunks: Iterable[str],
    longest_line: int,
    by_line: bool = False,
    surely_ends: Callable[[str], bool] = bool,
) -> Iterator[Passage | None]:
    """A passage for each run of lines that are not blank; None passes on a pause.

    When the run grows long, a line that ends like a sentence ends it too; and so does one that
    `surely_ends` one, when the writer waits.
    """
    lines: list[Passage] = []
    characters, opens = 0, "document"
    for line in _lines(chunks, longest_line):
        is_blank = bool(line and not _VISIBLE.search(line.text))
        if line and not is_blank:
            lines.append(line)
            characters += len(line.text.rstrip("\r\n"))
        if lines:
            last = lines[-1].text[-20:]
            is_due = (
                by_line or is_blank or last[-1] not in "\r\n" or characters > 4 * LONG_PARAGRAPH
            )
            if (
                not is_due
                and (not line or characters > LONG_PARAGRAPH)
                and _SENTENCE_END.search(last)
            ):
                is_due = bool(line) or surely_ends(lines[-1].text)
            if is_due:
                yield _joined(lines, opens)
                lines, characters, opens = [], 0, ""
        if not line:
            yield None
        elif is_blank and not line.part:
            opens = opens or "paragraph"
    if lines:
        yield _joined(lines, opens)


def _joined(lines: list[Passage], opens: str) -> Passage:
    text = "".join(line.text for line in lines)
    return lines[0]._replace(text=text, opens=opens, is_cut=lines[-1].is_cut)


def given_tokens(text: str) -> list[TextToken]:
    """The tokens of a line that has white space between them."""
    return [
        TextToken(normalize("NFC", t[0].replace("\ufeff", "")), *t.span())
        for t in _TOKEN.finditer(text)
    ]


def sentence_of(
    tokens: Sequence[TextToken],
    passage: Passage,
    source: str,
    comments: list[str],
    next_start: int | None,
    offsets: bool,
    provenance: str = "",
    last_end: int | None = None,
) -> Sentence:
    """`next_start` and `last_end` are those of the passage's sentences beside this one."""
    rows: list[list[str]] = []
    spans: list[Span] = []
    ranges, text, base, is_ascii = [], [], passage.offset, passage.text.isascii()
    next_starts = [*(token.start for token in tokens[1:]), next_start]
    for (form, start, end, words), following in zip(tokens, next_starts, strict=True):
        row = blank_row(len(rows) + 1, form)
        is_joined = end == following
        if is_joined:
            row[MISC] = NO_SPACE
        elif not is_ascii and (gap := passage.text[end:following]) != " ":
            is_joined, row[MISC] = _odd_gap(gap, following is None)
        if not is_ascii and last_end and _is_invisible(gap := passage.text[last_end:start]):
            row[MISC] = with_misc(row[MISC], "SpacesBefore", gap.replace("\ufeff", "") or None)
        text.append(form if is_joined else form + " ")
        last_end = end
        if offsets:
            row[MISC] = with_misc(row[MISC], TOKEN_RANGE, f"{base + start}:{base + end}")
        if not words:
            rows.append(row)
            spans.append((base + start, base + end))
            continue
        row[ID] += f"-{len(rows) + len(words)}"
        ranges.append((len(rows), "\t".join(row)))
        for form, start, end in words:
            rows.append(blank_row(len(rows) + 1, form))
            rows[-1][MISC] = f"{TOKEN_RANGE}={base + start}:{base + end}" if offsets else EMPTY
            spans.append((base + start, base + end))
    comments = [*comments, f"# text = {''.join(text).rstrip(' ')}"]
    other_lines = [(0, comment) for comment in comments] + ranges
    line = (passage.document and passage.document.line) or passage.line
    return Sentence(
        rows,
        other_lines,
        source,
        line,
        spans=spans,
        document=passage.document,
        provenance=provenance,
    )


def _is_invisible(gap: str) -> bool:
    return bool(gap) and not any(map(str.isspace, gap))


def _odd_gap(gap: str, is_last: bool) -> tuple[bool, str]:
    """Whether it shows no space, and a MISC that keeps its invisible characters.

    SpacesAfter cannot go with SpaceAfter=No, so there the next token keeps them. A byte-order mark
    is left over from joining files with cat, and is not kept.
    """
    if not is_last and _is_invisible(gap):
        return True, NO_SPACE
    if (gap := gap.replace("\ufeff", "")).strip():
        return False, "SpacesAfter=" + spelled_spaces(re.sub(r"\s+", " ", gap))
    return False, EMPTY


def spelled_spaces(gap: str) -> str:
    """As UDPipe writes them in MISC; and other white space by its code, as English-EWT does."""
    return re.sub(r"[\s|\\]", lambda c: "\\" + _ESCAPES.get(c[0], f"u{ord(c[0]):04X}"), gap)


def unspelled_spaces(spelled: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[2], 16)) if found[2] else _UNESCAPES.get(found[1], found[0])

    return re.sub(r"\\(u((?![Dd][89A-Fa-f]|0000)[0-9A-Fa-f]{4})|.)", character, spelled)


def tidy(text: str) -> str:
    """CoNLL-U allows only single spaces in its text, and only composed characters."""
    return normalize("NFC", " ".join(text.replace("\ufeff", "").split()))
