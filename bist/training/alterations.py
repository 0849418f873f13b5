"""Beyond the paper: what users paste and treebanks lack, made out of the treebank's own words."""

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from bist.training.running_text import Paragraph, Spelled, Token, paragraphs_of

_EMOJI = [
    chr(code) for code in (*range(0x1F600, 0x1F650), *range(0x1F330, 0x1F390), 0x2764, 0x2728)
]
_QUOTES = '""', '""', "\u201c\u201d", "\u00ab\u00bb", "''"
_BULLETS = "--**\u2022\u2013"
_DOMAINS = "com", "org", "net", "io", "edu", "co.uk", "de"
_ABBREVIATION = re.compile(r"[^\W\d_]+(\.[^\W\d_]+)*\.")
_LONGEST_PARAGRAPH = 8  # sentences


class Alterations:
    def __init__(self, sentences: Sequence[Spelled], rng: random.Random) -> None:
        self._rng = rng
        self._sentences = [sentence.tokens for sentence in sentences]
        self._paragraphs = list(paragraphs_of(sentences))
        tokens = [token for sentence in self._sentences for token in sentence]
        self._words = [token for token in tokens if token.form.isalpha()] or tokens
        self._counts = Counter(token.form.lower() for token in self._words)
        self._rare = [w for w, count in self._counts.items() if count == 1 and 2 < len(w) < 7]
        self._space = " " if 2 * sum(bool(token.gap) for token in tokens) > len(tokens) else ""
        # Each kind once, with the token after it, since most abbreviations are rare.
        pairs = (pair for sentence in self._sentences for pair in pairwise(sentence))
        found = {a.form: [a, b] for a, b in pairs if _ABBREVIATION.fullmatch(a.form)}
        self._abbreviations = list(found.values())

    def paragraphs(self) -> Iterator[Paragraph]:
        """About as much text as the treebank has: half as it stands, half altered and rejoined."""
        rng, loose = self._rng, list[list[Token]]()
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
            paragraph = _wrapped(
                paragraph, rng.choice([rng.randint(25, 60), rng.randint(60, 100), 72])
            )
        elif draw < 0.15:
            paragraph = [_followed(sentence, "\n") for sentence in paragraph]
        return [self._recased(s, 0.01) for s in _in_one_case(paragraph, rng.random(), 0.06)]

    def _recased(self, sentence: list[Token], share: float) -> list[Token]:
        return _in_one_case([sentence], self._rng.random(), share)[0]

    def _altered(self, tokens: list[Token]) -> Paragraph:
        """The sentence with some oddity, and at times a heading, a list or hashtags beside it."""
        rng = self._rng
        is_finished = not tokens[-1].form[-1].isalnum()
        changes = [
            self._with_name,
            self._with_name,
            self._with_emoji,
            self._quoted,
            self._with_abbreviation,
        ]
        if is_finished and len(tokens) > 2:
            changes += self._with_other_ending, *[self._with_abbreviation] * 2
        if rng.random() < 0.35:
            tokens = rng.choice(changes)(tokens)
        elif not is_finished:  # only the layout shows where this one ends
            return [_followed(tokens, "\n")]
        paragraph = [_followed(tokens, self._space or rng.choice(["", "", " "]))]
        draw = rng.random()
        if draw < 0.03:
            return [_followed(self._phrase(title=True), "\n"), *paragraph]
        if draw < 0.05:
            if is_finished and rng.random() < 0.5:
                tokens = [*tokens[:-1], Token(":")]
            return [_followed(tokens, "\n"), *self._list()]
        if draw < 0.06 and is_finished:
            return [*paragraph, _followed([self._tag("#") for _ in range(rng.randint(1, 3))], "\n")]
        return paragraph

    def _word(self) -> str:
        return self._rng.choice(self._words).form

    def _phrase(self, title: bool = False) -> list[Token]:
        sentence = self._rng.choice(self._sentences)
        start = self._rng.randrange(len(sentence))
        some = sentence[start : start + self._rng.randint(1, 6)]
        first, *rest = [token for token in some if token.form.isalnum()] or [Token(self._word())]
        phrase = [_cased(first, str.capitalize) if title else first, *rest]
        return [token._replace(gap=self._space) for token in phrase]

    def _list(self) -> Paragraph:
        rng, items = self._rng, []
        bullet, closer, whole = (
            rng.choice(_BULLETS),
            rng.choice(["", "", ".", ".", ")"]),
            rng.random() < 0.5,
        )
        for number in range(1, rng.randint(3, 5)):
            marker = [Token(str(number), ""), Token(closer)] if closer else [Token(bullet)]
            item = rng.choice(self._sentences)[-20:] if whole else self._phrase(rng.random() < 0.3)
            items.append(_followed([*marker, *item], "\n"))
        return items

    def _tag(self, sign: str) -> Token:
        rng = self._rng
        parts = [self._word() for _ in range(rng.choice([1, 1, 2]))]
        ending = rng.choice(
            ["", "", "", str(rng.randrange(2030)), "_" + rng.choice(string.ascii_lowercase)]
        )
        return Token(sign + rng.choice(["", "_"]).join(parts) + ending)

    def _name(self) -> Token:
        """A hashtag, a handle, an address or a version number."""
        rng, (a, b, c) = self._rng, (self._word().lower() for _ in range(3))
        number = ".".join(str(rng.randrange(rng.choice([5, 20]))) for _ in range(rng.randint(2, 3)))
        host = f"{a}.{rng.choice(_DOMAINS)}"
        path = rng.choice(
            [
                "",
                f"/{b}",
                f"/{b}-{c}.html",
                f"/{b}?{c[:2]}={rng.choice([number, a])}",
                f"/{b}/{rng.randrange(999)}#{c}",
            ]
        )
        url = rng.choice(["https://", "http://www.", "https://www.", "www."]) + host + path
        forms = url, f"{rng.choice([b, f'{b}.{c}'])}@{host}", rng.choice(["", "", "v"]) + number
        return rng.choice([self._tag("#"), self._tag("@"), *map(Token, forms)])

    def _inserted(
        self, tokens: list[Token], new: list[Token], fits: Sequence[int] = ()
    ) -> list[Token]:
        """`new` before one of the tokens that follow a space."""
        places = [
            i for i in fits or range(1, len(tokens)) if i and tokens[i - 1].gap == self._space
        ]
        if not places:
            return tokens
        at = self._rng.choice(places)
        return [*_followed(tokens[:at], " "), *_followed(new, " "), *tokens[at:]]

    def _with_name(self, tokens: list[Token]) -> list[Token]:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.2:
            return [
                self._tag("@"),
                rng.choice([tokens[0], _cased(tokens[0], str.lower)]),
                *tokens[1:],
            ]
        if draw < 0.4 and len(tokens) > 2:
            return [
                *_followed(tokens[:-2], " "),
                self._name()._replace(gap=tokens[-2].gap),
                tokens[-1],
            ]
        return self._inserted(tokens, [self._name()])

    def _with_emoji(self, tokens: list[Token]) -> list[Token]:
        rng = self._rng
        emoji = [Token(rng.choice(_EMOJI), "")] * rng.choice([1, 1, 2, 3])
        if rng.random() < 0.2:
            return self._inserted(tokens, emoji)
        if len(tokens) > 1 and tokens[-1].form == "." and rng.random() < 0.6:
            tokens = tokens[:-1]
        return _followed(tokens, rng.choice([" ", " ", ""])) + emoji

    def _quoted(self, tokens: list[Token]) -> list[Token]:
        """Alone, or within a sentence that says who spoke."""
        rng, other = self._rng, self._rng.choice(self._sentences)
        opening, closing = list(rng.choice(_QUOTES))
        draw, frame = rng.random(), other[-rng.randint(3, 6) :]
        if draw < 0.4 and frame[0].form.islower() and tokens[-1].form in ".?!":
            tokens = [*tokens[:-1], Token(rng.choice("?!,"))]
        else:
            frame = []
        quoted = [Token(opening, ""), *_followed(tokens, ""), Token(closing), *frame]
        return [*self._phrase(title=True), *quoted] if draw > 0.8 else quoted

    def _with_abbreviation(self, tokens: list[Token]) -> list[Token]:
        """Only if the treebank keeps their full stops."""
        rng, draw = self._rng, self._rng.random()
        names = [i for i, token in enumerate(tokens) if token.form.istitle() and token.form[1:]]
        lower = [i for i, token in enumerate(tokens) if token.form.islower()]
        if not self._abbreviations:
            return tokens
        if draw < 0.3:
            pair = rng.choice(self._abbreviations)
            if pair[0].form.istitle() and rng.random() < 0.4:
                return [*_followed(pair, " "), _cased(tokens[0], str.lower), *tokens[1:]]
            return self._inserted(tokens, pair)
        if draw < 0.45 and names[1:]:
            initials = [Token(self._word()[0].upper() + ".") for _ in range(rng.randint(1, 2))]
            return self._inserted(tokens, initials, names)
        if draw < 0.55 or not lower:
            return self._inserted(tokens, [self._acronym()])
        if draw < 0.65 and names:
            title = [_cased(self._shortened(), str.capitalize), tokens[rng.choice(names)]]
            return [*_followed(title, " "), *tokens[lower[0] :]]
        if draw < 0.78:
            number = Token(rng.choice(["", "", "1.", "3."]) + str(rng.randrange(20)))
            return self._inserted(tokens, [self._shortened(), number])
        return self._inserted(tokens, [self._shortened()], lower)

    def _shortened(self) -> Token:
        """The start of a long word, unless that is a common word; or a rare word as it is."""
        if self._rare and self._rng.random() < 0.4:
            return Token(self._rng.choice(self._rare) + ".")
        for _ in range(10):
            word = max((self._word().lower() for _ in range(6)), key=len)
            start = word[: self._rng.randint(2, max(2, min(6, len(word) - 2)))]
            if self._counts[start] < 2:
                break
        return Token(start + ".")

    def _acronym(self) -> Token:
        return Token(
            "".join(self._word()[0].upper() + "." for _ in range(self._rng.choice([2, 2, 3])))
        )

    def _with_other_ending(self, tokens: list[Token]) -> list[Token]:
        """Any word may end a sentence, and an acronym's full stop may serve for both."""
        before = _followed(tokens[:-2], self._space)
        if self._abbreviations and self._rng.random() < 0.4:
            return [*before, self._acronym()]
        word = min(self._rng.choices(self._words, k=4), key=lambda token: len(token.form))
        return [*before, word._replace(gap=tokens[-2].gap), tokens[-1]]


def _followed(tokens: list[Token], gap: str) -> list[Token]:
    return [*tokens[:-1], tokens[-1]._replace(gap=gap)]


def _cased(token: Token, change: Callable[[str], str]) -> Token:
    return token._replace(form=change(token.form))  # expansions ignore case


def _in_one_case(paragraph: Paragraph, draw: float, share: float) -> Paragraph:
    if draw >= share:
        return paragraph
    change = str.upper if draw < share / 3 else str.lower
    return [[_cased(token, change) for token in sentence] for sentence in paragraph]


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
