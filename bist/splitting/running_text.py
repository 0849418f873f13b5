"""Recovering the running text that a treebank was made from."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bist.core.sentence import Sentence
from bist.core.written import WrittenToken, written_tokens

logger = logging.getLogger(__name__)

# In natural text, more than this share of the commas and full stops have no space before them.
_MIN_JOINED_SHARE = 0.1
# A text without those marks needs so many tokens before its spacing is called unnatural.
_MIN_TOKENS_TO_JUDGE = 200

Tokens = list[WrittenToken]  # of one sentence, or of a part of one
Paragraph = list[Tokens]


class WrittenSentence(NamedTuple):
    tokens: Tokens
    starts_paragraph: bool


class Text(NamedTuple):
    """The sentences of one file in one language, as they were written."""

    sentences: list[WrittenSentence]  # empty if the file does not record its spacing
    source: str
    language: str = ""
    analysed: Sequence[Sentence] = ()  # the same sentences, with their tags and trees

    @classmethod
    def of(cls, sentences: Sequence[Sentence], language: str = "") -> "Text":
        written = [
            WrittenSentence(written_tokens(sentence), sentence.starts_paragraph)
            for sentence in sentences
        ]
        has_joined_tokens = any(not token.gap for tokens, _ in written for token in tokens)
        records_spacing = has_joined_tokens or any(s.comment("text") for s in sentences)
        return cls(written if records_spacing else [], sentences[0].source, language, sentences)

    def is_natural(self) -> bool:
        """Whether it is spaced as people write.

        In some treebanks, `# text` is only the tokens with a space after each.
        """
        pairs = [pair for sentence in self.sentences for pair in pairwise(sentence.tokens)]
        gaps_before_marks = [before.gap for before, token in pairs if token.form in (",", ".")]
        if gaps_before_marks:
            return gaps_before_marks.count("") > _MIN_JOINED_SHARE * len(gaps_before_marks)
        return len(pairs) < _MIN_TOKENS_TO_JUDGE or any(not before.gap for before, _ in pairs)


def text_to_learn(texts: Sequence[Text]) -> list[Text]:
    """Choose the texts with natural spacing; or, if none has it, all that record any spacing."""
    natural = []
    unnatural = []
    for text in texts:
        if not text.sentences:
            continue
        if text.is_natural():
            natural.append(text)
        else:
            unnatural.append(text)
    outcome = "it does not teach the splitter" if natural else "the splitter will fail on real text"
    for text in unnatural:
        logger.warning("%s: its # text shows no natural spacing, so %s", text.source, outcome)
    return natural or unnatural


def paragraphs_of(sentences: Iterable[WrittenSentence]) -> Iterator[Paragraph]:
    paragraph: Paragraph = []
    for sentence in sentences:
        if sentence.starts_paragraph and paragraph:
            yield paragraph
            paragraph = []
        paragraph.append(sentence.tokens)
    if paragraph:
        yield paragraph


def text_of(paragraph: Paragraph) -> str:
    return "".join(token.form + token.gap for tokens in paragraph for token in tokens)
