"""A treebank as the running text that it came from."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bist.core.sentence import Sentence
from bist.core.written import WrittenToken, written_tokens

logger = logging.getLogger(__name__)

_JOINED_SHARE = 0.1  # of commas and full stops; in natural text, most follow a word at once
_FEWEST_TO_JUDGE = 200  # tokens


class Spelled(NamedTuple):
    """A sentence as it was written."""

    tokens: list[WrittenToken]
    opens_paragraph: bool


Paragraph = list[list[WrittenToken]]


class Text(NamedTuple):
    """One file's sentences; none if it records no spacing."""

    sentences: list[Spelled]
    source: str
    language: str = ""
    analysed: Sequence[Sentence] = ()  # the same sentences, for their tags

    @classmethod
    def of(cls, sentences: Sequence[Sentence], language: str = "") -> "Text":
        spelled = [Spelled(written_tokens(s), _opens_paragraph(s)) for s in sentences]
        has_spacing = any(not token.gap for sentence in spelled for token in sentence.tokens)
        is_recorded = has_spacing or any(sentence.comment("text") for sentence in sentences)
        return cls(spelled if is_recorded else [], sentences[0].source, language, sentences)

    def is_natural(self) -> bool:
        """Some treebanks' `# text` is only their tokens, with a space after each."""
        pairs = [pair for sentence in self.sentences for pair in pairwise(sentence.tokens)]
        if stops := [not before.gap for before, token in pairs if token.form in (",", ".")]:
            return sum(stops) > _JOINED_SHARE * len(stops)
        return len(pairs) < _FEWEST_TO_JUDGE or any(not before.gap for before, _ in pairs)


def _opens_paragraph(sentence: Sentence) -> bool:
    return any(line[1:].split()[:1] in (["newpar"], ["newdoc"]) for line in sentence.comments)


def text_to_learn(texts: Sequence[Text]) -> list[Text]:
    """Those with natural spacing, or else any."""
    recorded = [text for text in texts if text.sentences]
    natural, unnatural = list[Text](), list[Text]()
    for text in recorded:
        (natural if text.is_natural() else unnatural).append(text)
    outcome = "it does not teach the splitter" if natural else "the splitter will fail on real text"
    for text in unnatural:
        logger.warning("%s: its # text shows no natural spacing, so %s", text.source, outcome)
    return natural or recorded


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
