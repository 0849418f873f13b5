"""A treebank as the running text that it came from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bist.core.sentence import FORM, NO_SPACE, Sentence


class Token(NamedTuple):
    form: str
    gap: str = " "  # the white space after it
    words: tuple[str, ...] = ()  # if it is a multiword token


class Spelled(NamedTuple):
    """A sentence as it was written."""

    tokens: list[Token]
    opens_paragraph: bool


Paragraph = list[list[Token]]


def spelled_sentences(sentences: Sequence[Sentence]) -> list[Spelled]:
    """Those of one file; none if it records no spacing."""
    spelled = list(map(_spelled, sentences))
    has_spacing = any(not token.gap for sentence in spelled for token in sentence.tokens)
    return spelled if has_spacing or any(s.comment("text") for s in sentences) else []


def _spelled(sentence: Sentence) -> Spelled:
    forms, rest, tokens = sentence.column(FORM), sentence.comment("text") or "", []
    for form, words, misc in sentence.tokens():
        # The text knows best, for as long as it agrees with the forms.
        rest = rest[len(form) :] if rest.startswith(form) else ""
        is_joined = not rest[0].isspace() if rest else NO_SPACE in misc.split("|")
        parts = tuple(forms[word] for word in words) if len(words) > 1 else ()
        tokens.append(Token(form, "" if is_joined else " ", parts))
        rest = rest.lstrip()
    opens = any(c[1:].split()[:1] in (["newpar"], ["newdoc"]) for c in sentence.comments)
    return Spelled(tokens, opens)


def paragraphs_of(sentences: Iterable[Spelled]) -> Iterator[Paragraph]:
    paragraph: Paragraph = []
    for tokens, opens_paragraph in sentences:
        if opens_paragraph and paragraph:
            yield paragraph
            paragraph = []
        paragraph.append(tokens)
    if paragraph:
        yield paragraph


def text_of(paragraph: Paragraph) -> str:
    return "".join(token.form + token.gap for sentence in paragraph for token in sentence)
