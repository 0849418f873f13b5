"""A treebank's text, laid out in the ways that users paste it."""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bist.core.written import WrittenToken
from bist.splitting.running_text import Paragraph, Spelled, paragraphs_of
from bist.splitting.token_augmentation import TokenAugmentation, Tokens, cased, followed

_BULLETS = "--**\u2022\u2013"
_LONGEST_PARAGRAPH = 8  # sentences
_ODD_SHARE = 0.5  # of the sentences that are rejoined


class LayoutAugmentation:
    def __init__(
        self, sentences: Sequence[Spelled], of_tokens: TokenAugmentation, rng: random.Random
    ) -> None:
        self._rng = rng
        self._paragraphs = list(paragraphs_of(sentences))
        self._of_tokens = of_tokens

    def paragraphs(self) -> Iterator[Paragraph]:
        """About as much text as the treebank has: half as it stands, half altered and rejoined."""
        rng, loose = self._rng, list[list[WrittenToken]]()
        for paragraph in self._paragraphs:
            while paragraph:  # a treebank that marks no paragraphs is one
                size = len(paragraph) if len(paragraph) < 30 else rng.randint(1, _LONGEST_PARAGRAPH)
                some, paragraph = paragraph[:size], paragraph[size:]
                if rng.random() < 0.5:
                    yield self._laid_out(some)
                else:
                    loose += some
        rng.shuffle(loose)
        while loose:
            size = rng.randint(2, _LONGEST_PARAGRAPH)
            yield self._laid_out([s for tokens in loose[-size:] for s in self._altered(tokens)])
            del loose[-size:]

    def _laid_out(self, paragraph: Paragraph) -> Paragraph:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.1:
            width = rng.choice([rng.randint(25, 60), rng.randint(60, 100), 72])
            paragraph = _wrapped(paragraph, width)
        elif draw < 0.15:
            paragraph = [followed(sentence, "\n") for sentence in paragraph]
        elif draw < 0.19:
            paragraph = list(map(self._ragged, paragraph))
        paragraph = _in_one_case(paragraph, rng.random(), 0.06)
        return [_in_one_case([sentence], rng.random(), 0.01)[0] for sentence in paragraph]

    def _ragged(self, tokens: Tokens) -> Tokens:
        """With line breaks anywhere before a small letter, as in verse or an edited file."""
        tokens = list(tokens)
        for index, (token, after) in enumerate(pairwise(tokens.copy())):
            if token.gap and after.form.islower() and self._rng.random() < 0.2:
                tokens[index] = token._replace(gap="\n")
        return tokens

    def _altered(self, tokens: Tokens) -> Paragraph:
        """The sentence with some change, and at times a heading, a list or hashtags beside it."""
        rng, odd = self._rng, self._of_tokens
        is_finished = not tokens[-1].form[-1].isalnum()
        if rng.random() < (_ODD_SHARE if is_finished else _ODD_SHARE / 2):
            tokens = odd(tokens)
        elif not is_finished:  # only the layout shows where this one ends
            return [followed(tokens, "\n")]
        paragraph = [followed(tokens, odd.space or rng.choice(["", "", " "]))]
        draw = rng.random()
        if draw < 0.03:
            return [followed(odd.phrase(title=True), "\n"), *paragraph]
        if draw < 0.05:
            if is_finished and rng.random() < 0.5:
                tokens = [*tokens[:-1], WrittenToken(":")]
            return [followed(tokens, "\n"), *self._list()]
        if draw < 0.06 and is_finished:
            return [*paragraph, followed([odd.tag("#") for _ in range(rng.randint(1, 3))], "\n")]
        return paragraph

    def _list(self) -> Paragraph:
        rng, odd, items = self._rng, self._of_tokens, []
        bullet, closer = rng.choice(_BULLETS), rng.choice(["", "", ".", ".", ")"])
        has_sentences = rng.random() < 0.5
        for number in range(1, rng.randint(3, 5)):
            numbered = [WrittenToken(str(number), ""), WrittenToken(closer)]
            item = odd.sentence()[-20:] if has_sentences else odd.phrase(rng.random() < 0.3)
            items.append(followed((numbered if closer else [WrittenToken(bullet)]) + item, "\n"))
        return items


def _in_one_case(paragraph: Paragraph, draw: float, share: float) -> Paragraph:
    if draw >= share:
        return paragraph
    change = str.upper if draw < share / 3 else str.lower
    return [[cased(token, change) for token in sentence] for sentence in paragraph]


def _wrapped(paragraph: Paragraph, width: int) -> Paragraph:
    wrapped, column = [list(sentence) for sentence in paragraph], 0
    last_space = None
    for sentence in wrapped:
        for index, token in enumerate(sentence):
            column += len(token.form)
            if column > width and last_space:
                tokens, at, spent = last_space
                tokens[at], column, last_space = tokens[at]._replace(gap="\n"), column - spent, None
            column = 0 if token.gap == "\n" else column + len(token.gap)
            if token.gap:
                last_space = (sentence, index, column) if column else None
    return wrapped
