"""What real sentences hold and treebanks lack, made of the treebank's own words.

Nothing here is written for a language. Where treebanks differ, as in whether an abbreviation keeps
its full stop, a change follows the treebank or is left out.
"""

import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from bist.core.written import WrittenToken
from bist.splitting.learned import expansion_between

Tokens = list[WrittenToken]

_EMOJI = [*map(chr, range(0x1F600, 0x1F650)), *map(chr, range(0x1F330, 0x1F390)), *"\u2764\u2728"]
_QUOTES = *['""', "\u201c\u201d", "\u00ab\u00bb"] * 2, "''"
_DOMAINS = "com", "org", "net", "io", "edu", "co.uk", "de"
_CURRENCIES = "\u20ac\u00a3\u00a5$"
_SIGNS = {*"%+\u00b0", *_CURRENCIES}  # that follow a number
_ABBREVIATION = re.compile(r"[^\W\d_]+(\.[^\W\d_]+)*\.")
_NUMBER_AND_LETTERS = re.compile(r"[0-9]+([a-z]+)")
_ORDINAL = re.compile(r"[0-9]{1,3}\.")
_COMMON = 5  # occurrences


def followed(tokens: Tokens, gap: str) -> Tokens:
    return [*tokens[:-1], tokens[-1]._replace(gap=gap)]


def cased(token: WrittenToken, change: Callable[[str], str]) -> WrittenToken:
    return token._replace(form=change(token.form))  # expansions ignore case


def _joined(*forms: str) -> Tokens:
    return [WrittenToken(form, "") for form in forms]


def _with_clitic(host: WrittenToken, clitic: str) -> WrittenToken:
    return WrittenToken(host.form + clitic, words=(*(host.words or [host.form]), clitic))


class TokenAugmentation:
    def __init__(
        self, sentences: list[Tokens], rng: random.Random, listed: Sequence[str] = ()
    ) -> None:
        """`listed` are further abbreviations of the language."""
        self._listed = listed
        self._rng, self._sentences = rng, sentences
        tokens = [token for sentence in sentences for token in sentence]
        pairs = [pair for sentence in sentences for pair in pairwise(sentence)]
        self.space = " " if 2 * sum(bool(token.gap) for token in tokens) > len(tokens) else ""
        self._words = [token for token in tokens if token.form.isalpha()] or tokens
        self._names = [b for a, b in pairs if a.form.islower() and b.form.istitle()] or self._words
        # Unlike these, a word that opens a sentence is also seen in lower case.
        forms = {token.form for token in self._words}
        self._proper = [t for t in self._names if t.form.lower() not in forms] or self._names
        self._counts = Counter(token.form.lower() for token in self._words)
        self._rare = [w for w, count in self._counts.items() if count == 1 and 2 < len(w) < 7]
        # Each kind once, with the token after it, since most abbreviations are rare.
        found = {a.form: [a, b] for a, b in pairs if _ABBREVIATION.fullmatch(a.form)}
        self._abbreviations = list(found.values())
        # A title, such as Dr., needs its name.
        self._titles = found.keys() - {a.form for a, b in pairs if not b.form.istitle()}
        self._titles -= {sentence[-1].form for sentence in sentences}
        # Letters that stay with a number, as in 2nd; and whether others are cut off, as in 5kg.
        matches = (_NUMBER_AND_LETTERS.fullmatch(token.form) for token in tokens)
        self._endings = {match[1] for match in matches if match}
        cut = {b.form for a, b in pairs if a.form.isdigit() and not a.gap and b.form.islower()}
        self._cuts_units = len(cut) > len(self._endings) / 2
        self._measures = [[a, b] for a, b in pairs if a.form.isdigit() and b.form in _SIGNS]
        self._ordinals = [
            [a, b] for a, b in pairs if _ORDINAL.fullmatch(a.form) and b.form.isalpha()
        ]
        by_rule = defaultdict(list)
        for token in (token for token in tokens if token.words):
            by_rule[expansion_between(token.form, token.words)].append(token)
        self._multiword = list(by_rule.values())
        cut_off = [
            t for t in tokens if t.words and "'" in t.words[-1] and "".join(t.words) == t.form
        ]
        counts = Counter(token.words[-1] for token in cut_off).most_common()
        common = [clitic for clitic, count in counts if count >= _COMMON]
        self._cut_off = [[t for t in cut_off if t.words[-1] == clitic] for clitic in common]
        self._clitics = [clitic for clitic in common if clitic[0] == "'" and clitic[1:]]
        # The splitter needs the rules of these, which the treebank may never show. A long first
        # word is the rule's stem, so that one rule serves all.
        self.chains: Tokens = []
        for hosts in (hosts for hosts in self._cut_off if hosts[0].words[-1] != "'"):
            long = list({t.form.lower(): t for t in hosts if t.words[0][3:]}.values())
            some = long[:1] if hosts[0].words[-1] in self._clitics else long
            self.chains += (_with_clitic(host, clitic) for host in some for clitic in self._clitics)

    def __call__(self, tokens: Tokens) -> Tokens:
        """The sentence with one change."""
        changes = [self._with_name, self._with_name, self._with_emoji, self._quoted, self._quoted]
        changes += self._with_abbreviation, self._with_initials, self._with_new_host
        changes += [self._with_multiword, self._with_number] * 2
        changes += [self._with_listed] * 3 if self._listed else []
        changes += [self._with_ordinal] * 3 if len(self._ordinals) >= _COMMON else []
        if len(tokens) > 2 and not tokens[-1].form[-1].isalnum():
            changes += [self._with_citation] * 2 + [self._with_abbreviation] + [self._quoted] * 3
            changes += [self._with_other_ending] * 5
        return self._rng.choice(changes)(tokens)

    def sentence(self) -> Tokens:
        return self._rng.choice(self._sentences)

    def phrase(self, title: bool = False) -> Tokens:
        sentence = self.sentence()
        start = self._rng.randrange(len(sentence))
        some = [t for t in sentence[start : start + self._rng.randint(1, 6)] if t.form.isalnum()]
        first, *rest = some or [WrittenToken(self._word())]
        phrase = [cased(first, str.capitalize) if title else first, *rest]
        return [token._replace(gap=self.space) for token in phrase]

    def tag(self, sign: str) -> WrittenToken:
        rng = self._rng
        parts = [self._word() for _ in range(rng.choice([1, 1, 2]))]
        ending = rng.choice(["", "", "", str(rng.randrange(2030)), "_" + self._letters(1, 1)])
        return WrittenToken(sign + rng.choice(["", "_"]).join(parts) + ending)

    def _word(self) -> str:
        return self._rng.choice(self._words).form

    def _letters(self, fewest: int, most: int) -> str:
        count = self._rng.randint(fewest, most)
        return "".join(self._rng.choices(string.ascii_lowercase, k=count))

    def _number(self) -> str:
        return str(self._rng.randrange(1, self._rng.choice([10, 100, 1000])))

    def _inserted(self, tokens: Tokens, new: Tokens, fits: Sequence[int] = ()) -> Tokens:
        """`new` before one of the tokens that follow a space."""
        places = [i for i in fits or range(len(tokens)) if i and tokens[i - 1].gap == self.space]
        if not places:
            return tokens
        at = self._rng.choice(places)
        return [*followed(tokens[:at], " "), *followed(new, " "), *tokens[at:]]

    def _name(self) -> WrittenToken:
        """A hashtag, a handle, an address or a version number."""
        rng, (a, b, c) = self._rng, (self._word().lower() for _ in range(3))
        number = ".".join(str(rng.randrange(rng.choice([5, 20]))) for _ in range(rng.randint(2, 3)))
        host = f"{a}.{rng.choice(_DOMAINS)}"
        paths = "", f"/{b}", f"/{b}-{c}", f"/{a}/{b}-{c}", f"/{b}-{c}.html", f"/{b}/{number}#{c}"
        path = rng.choice([*paths, f"/{b}?{c[:2]}={rng.choice([number, a])}"])
        urls = (rng.choice(["https://", "http://www.", "https://www.", "www."]), "")
        forms = f"{rng.choice([b, f'{b}.{c}'])}@{host}", rng.choice(["", "", "v"]) + number
        names = map(WrittenToken, (*(start + host + path for start in urls), *forms))
        return rng.choice([self.tag("#"), self.tag("@"), *names])

    def _with_name(self, tokens: Tokens) -> Tokens:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.2:
            first = rng.choice([tokens[0], cased(tokens[0], str.lower)])
            return [self.tag("@"), first, *tokens[1:]]
        if draw < 0.4 and len(tokens) > 2:
            name = self._name()._replace(gap=tokens[-2].gap)
            return [*followed(tokens[:-2], " "), name, tokens[-1]]
        return self._inserted(tokens, [self._name()])

    def _with_number(self, tokens: Tokens) -> Tokens:
        """A code such as H2O, an amount of money, or a measure."""
        rng, draw, unit = self._rng, self._rng.random(), self._letters(1, 3)
        if draw < 0.1:
            return self._inserted(tokens, _joined(self._number(), rng.choice(_CURRENCIES)))
        if draw < 0.5 and self._cuts_units and unit not in self._endings:
            return self._inserted(tokens, _joined(self._number(), unit))
        form = self._letters(1, 4) + str(rng.randrange(rng.choice([10, 10, 100])))
        code = WrittenToken((form + self._letters(1, 1) * (rng.random() < 0.3)).upper())
        if self._clitics and rng.random() < 0.3:
            code = _with_clitic(code, self._clitics[0])
        return self._inserted(tokens, [code])

    def _with_ordinal(self, tokens: Tokens) -> Tokens:
        """It keeps its stop, before any word that follows a small one; but a year does not."""
        rng = self._rng
        if len(tokens) > 2 and tokens[-1].form == "." and rng.random() < 0.3:
            return [*followed(tokens[:-1], " "), *_joined(str(rng.randint(1700, 2030))), tokens[-1]]
        pairs = enumerate(pairwise(tokens), 1)
        fits = [
            i for i, (a, b) in pairs if a.form.islower() and not a.form[5:] and b.form[3:].isalpha()
        ]
        ordinal = WrittenToken(f"{rng.randint(1, rng.choice([30, 125]))}.")
        return self._inserted(tokens, [ordinal], fits) if fits else tokens

    def _with_listed(self, tokens: Tokens) -> Tokens:
        """An abbreviation before a name, a number or any word."""
        rng, form = self._rng, self._rng.choice(self._listed)
        form = form.capitalize() if rng.random() < 0.3 else form
        short = (
            [WrittenToken(form)]
            if self._abbreviations
            else [*_joined(form[:-1]), WrittenToken(".")]
        )
        after = [
            [],
            [WrittenToken(self._number())],
            [rng.choice(self._names)],
            [rng.choice(self._proper)],
        ]
        return self._inserted(tokens, short + rng.choice(after))

    def _rare_multiword(self) -> WrittenToken:
        """All kinds are equally likely."""
        return self._rng.choice(self._rng.choice(self._multiword))

    def _with_multiword(self, tokens: Tokens) -> Tokens:
        rng = self._rng
        if not self._multiword:
            return tokens
        token = rng.choice(self.chains) if self.chains and rng.random() < 0.3 else None
        token = token or self._rare_multiword()
        if rng.random() < 0.15:
            first = cased(token, str.capitalize)._replace(gap=self.space)
            return [first, cased(tokens[0], str.lower), *tokens[1:]]
        return self._inserted(tokens, [token])

    def _with_new_host(self, tokens: Tokens) -> Tokens:
        """A clitic on another word that ends like its own."""
        if not self._cut_off:
            return tokens
        rng = self._rng
        host, clitic = rng.choice(rng.choice(self._cut_off)).words[-2:]
        alike = (t for t in rng.choices(self._words, k=40) if t.form[-1] == host[-1])
        new = _with_clitic(next(alike, WrittenToken(host)), clitic)
        if len(tokens) > 2 and not tokens[-1].form[-1].isalnum() and rng.random() < 0.4:
            return [*followed(tokens[:-2], " "), new._replace(gap=tokens[-2].gap), tokens[-1]]
        return self._inserted(tokens, [new])

    def _with_emoji(self, tokens: Tokens) -> Tokens:
        rng = self._rng
        emoji = _joined(rng.choice(_EMOJI)) * rng.choice([1, 1, 2, 3])
        if rng.random() < 0.2:
            return self._inserted(tokens, emoji)
        if len(tokens) > 1 and tokens[-1].form == "." and rng.random() < 0.6:
            tokens = tokens[:-1]
        return followed(tokens, rng.choice([" ", " ", ""])) + emoji

    def _with_citation(self, tokens: Tokens) -> Tokens:
        """After the full stop, or within the sentence and there after an abbreviation."""
        rng, mark = self._rng, _joined("[", str(self._rng.randrange(1, 60)), "]")
        if rng.random() < 0.5:
            return followed(tokens, rng.choice(["", "", " "])) + mark
        before = [WrittenToken(self._letters(2, 3) + ".")] if self._abbreviations else []
        lower = [i for i, token in enumerate(tokens) if token.form.islower()]
        return self._inserted(tokens, before + mark, lower)

    def _quoted(self, tokens: Tokens) -> Tokens:
        """Alone, or within a sentence that says who spoke."""
        rng, other = self._rng, self.sentence()
        opening, closing = list(rng.choice(_QUOTES))
        draw, frame = rng.random(), other[-rng.randint(3, 6) :]
        if draw < 0.4:  # a name or the word that opens a sentence, and one word more
            name = rng.choice([other[0], *rng.choices(self._names, k=2)])
            titles = [a for a, _ in self._abbreviations if a.form.istitle()]
            title = [rng.choice(titles)] if titles and rng.random() < 0.15 else []
            said = WrittenToken(max((self._word().lower() for _ in range(2)), key=len), "")
            frame = [*(t._replace(gap=self.space) for t in (*title, name)), said, other[-1]]
        is_framed = draw < 0.6 and frame[-1].form == "." and frame[0].form[0].isalpha()
        if is_framed and (draw < 0.4 or frame[0].form.islower()) and tokens[-1].form in ".?!":
            tokens = [*tokens[:-1], WrittenToken(rng.choice("?!,"))]
        else:
            frame = []
        gap = " " if opening == "\u00ab" and rng.random() < 0.5 else ""
        quoted = [WrittenToken(opening, gap), *followed(tokens, gap), WrittenToken(closing), *frame]
        return [*self.phrase(title=True), *quoted] if draw > 0.85 else quoted

    def _with_abbreviation(self, tokens: Tokens) -> Tokens:
        """Only if the treebank keeps their full stops."""
        rng, draw = self._rng, self._rng.random()
        names = [i for i, token in enumerate(tokens) if token.form.istitle() and token.form[1:]]
        lower = [i for i, token in enumerate(tokens) if token.form.islower()]
        if not self._abbreviations:
            return tokens
        if draw < 0.3:
            pair = rng.choice(self._abbreviations)
            if pair[0].form.istitle() and rng.random() < 0.4:
                return [*followed(pair, " "), cased(tokens[0], str.lower), *tokens[1:]]
            return self._inserted(tokens, pair)
        if draw < 0.45:
            return self._with_initials(tokens)
        if draw < 0.55 or not lower:
            return self._inserted(tokens, [self._initials(rng.choice([2, 2, 3]))])
        if draw < 0.65 and names:
            title = [cased(self._shortened(), str.capitalize), tokens[rng.choice(names)]]
            return [*followed(title, " "), *tokens[lower[0] :]]
        if draw < 0.78:
            number = WrittenToken(rng.choice(["", "", "1.", "3."]) + str(rng.randrange(20)))
            return self._inserted(tokens, [self._shortened(), number])
        return self._inserted(tokens, [self._shortened()], lower)

    def _with_initials(self, tokens: Tokens) -> Tokens:
        """Between two names, or before one."""
        if not self._abbreviations:
            return tokens
        rng = self._rng
        first, last = (name._replace(gap=" ") for name in rng.choices(self._proper, k=2))
        initials = [self._initials(1) for _ in range(rng.choice([1, 1, 2]))]
        name = [*[first] * (rng.random() < 0.75), *initials, last]
        if rng.random() < 0.25:
            return [*name, cased(tokens[0], str.lower), *tokens[1:]]
        return self._inserted(tokens, name)

    def _shortened(self) -> WrittenToken:
        """The start of a long word, unless that is a common word; or a rare word as it is."""
        if self._rare and self._rng.random() < 0.4:
            return WrittenToken(self._rng.choice(self._rare) + ".")
        for _ in range(10):
            word = max((self._word().lower() for _ in range(6)), key=len)
            start = word[: self._rng.randint(2, max(2, min(6, len(word) - 2)))]
            if self._counts[start] < 2:
                break
        return WrittenToken(start + ".")

    def _initials(self, count: int) -> WrittenToken:
        return WrittenToken("".join(self._word()[0].upper() + "." for _ in range(count)))

    def _with_other_ending(self, tokens: Tokens) -> Tokens:
        """Any token may end a sentence, and an abbreviation's full stop may serve for both."""
        rng, draw, before = self._rng, self._rng.random(), followed(tokens[:-2], self.space)
        if self._abbreviations and draw < 0.4:
            known, _ = rng.choice(self._abbreviations)
            if draw < 0.1 or known.form in self._titles:
                return [*before, self._initials(rng.choice([2, 2, 3]))]
            return [*before, rng.choice(self._names)._replace(gap=" "), known]
        if self._measures and 0.6 < draw < 0.7:
            return [*before, *followed(rng.choice(self._measures), tokens[-2].gap), tokens[-1]]
        last = min(rng.choices(self._words, k=4), key=lambda token: len(token.form))
        if 0.4 < draw < 0.6:
            last = WrittenToken(self._word()[0].upper())
            before = before[:-1] if before[1:] and before[-1].form.istitle() else before
        elif draw > 0.8 and self._multiword:
            last = self._rare_multiword()
        return [*before, last._replace(gap=tokens[-2].gap), tokens[-1]]
