"""Laying out a treebank's text in the ways that users paste it.

Treebanks lack hard-wrapped lines, headings, lists, and text in one case. A `draw` is one random
number between 0 and 1, which chooses among several cases.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bist.core.written import WrittenToken
from bist.splitting.running_text import Paragraph, Tokens, WrittenSentence, paragraphs_of
from bist.splitting.token_augmentation import (
    TokenAugmentation,
    ends_in_punctuation,
    followed_by,
    recased,
)

_BULLETS = "--**\u2022\u2013"  # the plain ones are twice as likely
_MAX_ITEM_LENGTH = 20  # tokens of an item of a list
_OVERLONG_PARAGRAPH = 30  # sentences; the treebank probably marks no paragraphs
_MAX_MADE_UP_PARAGRAPH = 8  # sentences
_SHUFFLED_SHARE = 0.5  # of the paragraphs, whose sentences are joined in a new order
_AUGMENTED_SHARE = 0.5  # of those sentences, which go through token augmentation
# The shares that are put wholly in upper case or wholly in lower case.
_PARAGRAPHS_IN_ONE_CASE = 0.06
_SENTENCES_IN_ONE_CASE = 0.01


class LayoutAugmentation:
    def __init__(
        self,
        sentences: Sequence[WrittenSentence],
        token_augmentation: TokenAugmentation,
        rng: random.Random,
    ) -> None:
        self._paragraphs = list(paragraphs_of(sentences))
        self._token_augmentation = token_augmentation
        self._rng = rng

    def paragraphs(self) -> Iterator[Paragraph]:
        """Yield about as much text as the treebank has, and different text at each call.

        Half of the paragraphs keep their sentences. The sentences of the others are shuffled,
        altered, and joined into new paragraphs.
        """
        rng = self._rng
        shuffled: list[Tokens] = []
        for paragraph in self._short_paragraphs():
            if rng.random() < 1 - _SHUFFLED_SHARE:
                yield self._laid_out(paragraph)
            else:
                shuffled += paragraph
        rng.shuffle(shuffled)
        while shuffled:
            size = rng.randint(2, _MAX_MADE_UP_PARAGRAPH)
            paragraph = []
            for tokens in shuffled[-size:]:
                paragraph += self._altered(tokens)
            del shuffled[-size:]
            yield self._laid_out(paragraph)

    def _short_paragraphs(self) -> Iterator[Paragraph]:
        """The treebank's paragraphs, with the overlong ones cut at random."""
        for paragraph in self._paragraphs:
            while len(paragraph) >= _OVERLONG_PARAGRAPH:
                size = self._rng.randint(1, _MAX_MADE_UP_PARAGRAPH)
                yield paragraph[:size]
                paragraph = paragraph[size:]
            yield paragraph

    def _laid_out(self, paragraph: Paragraph) -> Paragraph:
        """The same tokens, at times with line breaks or in one case."""
        rng = self._rng
        draw = rng.random()
        if draw < 0.1:
            width = rng.choice([rng.randint(25, 60), rng.randint(60, 100), 72])
            paragraph = _wrapped(paragraph, width)
        elif draw < 0.15:
            paragraph = [followed_by(tokens, "\n") for tokens in paragraph]
        elif draw < 0.19:
            paragraph = [self._ragged(tokens) for tokens in paragraph]

        draw = rng.random()  # one for the whole paragraph, and then one for each sentence
        paragraph = [_in_one_case(tokens, draw, _PARAGRAPHS_IN_ONE_CASE) for tokens in paragraph]
        return [_in_one_case(tokens, rng.random(), _SENTENCES_IN_ONE_CASE) for tokens in paragraph]

    def _ragged(self, tokens: Tokens) -> Tokens:
        """Break lines anywhere before a word in lower case, as in verse or an edited file."""
        ragged = list(tokens)
        for index, (token, after) in enumerate(pairwise(tokens)):
            if token.gap and after.form.islower() and self._rng.random() < 0.2:
                ragged[index] = token._replace(gap="\n")
        return ragged

    def _altered(self, tokens: Tokens) -> Paragraph:
        """The sentence, often augmented, and at times with a heading, a list or hashtags."""
        rng = self._rng
        augmentation = self._token_augmentation
        is_punctuated = ends_in_punctuation(tokens)
        share = _AUGMENTED_SHARE if is_punctuated else _AUGMENTED_SHARE / 2
        if rng.random() < share:
            tokens = augmentation(tokens)
        elif not is_punctuated:  # only a line break can show where this one ends
            return [followed_by(tokens, "\n")]
        # Even in a script without spaces, some people put one between sentences.
        gap = augmentation.treebank.usual_gap or rng.choice(["", "", " "])
        sentence = followed_by(tokens, gap)

        draw = rng.random()
        if draw < 0.03:
            heading = augmentation.phrase(capitalised=True)
            return [followed_by(heading, "\n"), sentence]
        if draw < 0.05:
            if is_punctuated and rng.random() < 0.5:
                tokens = [*tokens[:-1], WrittenToken(":")]
            return [followed_by(tokens, "\n"), *self._list_items()]
        if draw < 0.06 and is_punctuated:
            hashtags = [augmentation.hashtag() for _ in range(rng.randint(1, 3))]
            return [sentence, followed_by(hashtags, "\n")]
        return [sentence]

    def _list_items(self) -> Paragraph:
        """Two to four lines with bullets or numbers. Each is a sentence."""
        rng = self._rng
        bullet = rng.choice(_BULLETS)
        after_number = rng.choice(["", "", ".", ".", ")"])  # none, for a list with bullets
        has_whole_sentences = rng.random() < 0.5
        items = []
        for number in range(1, rng.randint(3, 5)):
            if after_number:
                marker = [WrittenToken(str(number), ""), WrittenToken(after_number)]
            else:
                marker = [WrittenToken(bullet)]
            if has_whole_sentences:
                content = self._token_augmentation.sentence()[-_MAX_ITEM_LENGTH:]
            else:
                content = self._token_augmentation.phrase(capitalised=rng.random() < 0.3)
            items.append(followed_by(marker + content, "\n"))
        return items


def _in_one_case(tokens: Tokens, draw: float, share: float) -> Tokens:
    """If `draw` is below `share`, put all tokens in one case. One time in three it is upper."""
    if draw >= share:
        return tokens
    change = str.upper if draw < share / 3 else str.lower
    return [recased(token, change) for token in tokens]


class _Space(NamedTuple):
    """The space after `tokens[index_before]`, at which a line could be broken."""

    tokens: Tokens
    index_before: int
    next_column: int  # where the token after it starts


def _wrapped(paragraph: Paragraph, width: int) -> Paragraph:
    """Turn spaces into line breaks, so that lines have at most `width` characters."""
    wrapped = [list(tokens) for tokens in paragraph]
    column = 0
    last_space = None  # of the current line
    for tokens in wrapped:
        for index, token in enumerate(tokens):
            column += len(token.form)
            if column > width and last_space:
                before = last_space.tokens[last_space.index_before]
                last_space.tokens[last_space.index_before] = before._replace(gap="\n")
                column -= last_space.next_column
                last_space = None
            if token.gap == "\n":
                column = 0
                last_space = None
            elif token.gap:
                column += len(token.gap)
                last_space = _Space(tokens, index, column)
    return wrapped
