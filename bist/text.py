"""Input that is not CoNLL: a tokenised sentence a line, or running text."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any
from unicodedata import normalize

from bist.conll import MISC, Block, Sentence, blank_row
from bist.errors import BistError, quote

_LONG_PARAGRAPH = 50_000  # characters
_MAX_REMEMBERED_WORDS = 100_000  # a spaCy tokeniser never forgets one, so it is replaced
_SENTENCE_END = re.compile(r"[.!?\u3002\uff01\uff1f][\"'\u201d\u2019)\]]{0,3}\s{0,9}$")


def _words(line: str) -> list[str]:
    return line.replace("\ufeff", "").split()  # files joined with cat keep their byte-order marks


def split_lines(chunks: Iterable[list[str]], line: int) -> Iterator[Block | None]:
    """A block for each line that is not blank; None passes on a pause."""
    for chunk in chunks:
        if not chunk:
            yield None
        yield from (Block(n, [text]) for n, text in enumerate(chunk, line) if _words(text))
        line += len(chunk)


def split_paragraphs(chunks: Iterable[list[str]], line: int) -> Iterator[Block | None]:
    """A block for each run of lines that are not blank; None passes on a pause.

    When the writer waits or the run grows long, a line that ends like a sentence ends it too.
    """
    lines: list[str] = []
    characters = 0
    for chunk in chunks:
        if not chunk:
            if lines and _SENTENCE_END.search(lines[-1]):
                yield Block(line - len(lines), lines)
                lines, characters = [], 0
            yield None
        for text in chunk:
            if is_blank := not _words(text):
                first = line - len(lines)
            else:
                lines.append(text)
                characters += len(text)
                first = line + 1 - len(lines)
            line += 1
            is_long = characters > _LONG_PARAGRAPH and _SENTENCE_END.search(text)
            if lines and (is_blank or is_long or characters > 4 * _LONG_PARAGRAPH):
                yield Block(first, lines)
                lines, characters = [], 0
    if lines:
        yield Block(line - len(lines), lines)


def from_tokens(block: Block, source: str) -> Sentence:
    forms = _words(block.lines[0])
    rows = [blank_row(number, form) for number, form in enumerate(forms, 1)]
    return Sentence(rows, _comments(str(block.line), " ".join(forms)), source, block.line)


def from_text(block: Block, source: str, language: str) -> list[Sentence]:
    # CoNLL-U allows only single spaces in its text, and only composed characters.
    paragraph = normalize("NFC", " ".join(_words(" ".join(block.lines))))
    tokeniser = _tokeniser(language)
    if len(tokeniser.vocab) > _MAX_REMEMBERED_WORDS:
        _tokeniser.cache_clear()
    sentences = []
    for count, span in enumerate(mark_sentences(tokeniser(paragraph)).sents, 1):
        rows = [blank_row(number, token.text) for number, token in enumerate(span, 1)]
        for row, token in zip(rows, span, strict=True):
            if not token.whitespace_ and token.i + 1 < len(span.doc):
                row[MISC] = "SpaceAfter=No"
        comments = _comments(f"{block.line}-{count}", span.text)
        sentences.append(Sentence(rows, comments, source, block.line))
    return sentences


def _comments(sentence_id: str, text: str) -> list[tuple[int, str]]:
    return [(0, f"# sent_id = {sentence_id}"), (0, f"# text = {text}")]


def mark_sentences(doc: Any) -> Any:
    """spaCy's sentencizer, except that an opening quote or bracket starts the next sentence."""
    from spacy.pipeline import Sentencizer

    for span in list(Sentencizer()(doc).sents)[1:]:
        start = span.start
        while start and doc[start - 1].is_left_punct and not doc[start - 1].whitespace_:
            start -= 1
        # A straight quote opens only after a space.
        if 0 < start < span.start and doc[start - 1].whitespace_:
            doc[span.start].is_sent_start, doc[start].is_sent_start = False, True
    return doc


@cache
def _tokeniser(language: str) -> Any:
    try:
        import spacy
    except ImportError:
        cause = "--input-format text needs spaCy: in BIST's folder, run pip install '.[text]'"
        raise BistError(cause) from None
    if not re.fullmatch(r"[a-z]{2,3}", language):
        raise BistError(f"--language takes a code such as en or de, not {quote(language)}")
    try:
        return spacy.blank(language).tokenizer
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise BistError(f"--language {language}: spaCy cannot tokenise it: {cause}") from None
