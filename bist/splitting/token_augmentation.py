"""Adding to a treebank's sentences the tokens that real text has and treebanks lack.

Each generator makes one change to a sentence, from the treebank's own words. None is written for
a particular language. Where treebanks differ, as in whether an abbreviation keeps its full stop,
a generator follows the treebank or does nothing. `benchmarks.ablations` measures each one's gain.

A `draw` is one random number between 0 and 1, which chooses among the cases of a generator.
"""

import random
import string
from collections.abc import Callable, Sequence
from itertools import pairwise

from bist.core.written import WrittenToken
from bist.splitting.running_text import Tokens
from bist.splitting.treebank_tokens import CURRENCIES, TreebankTokens, with_clitic

_FACES = [chr(code) for code in range(0x1F600, 0x1F650)]
_PLANTS_AND_FOOD = [chr(code) for code in range(0x1F330, 0x1F390)]
_EMOJI = [*_FACES, *_PLANTS_AND_FOOD, "\u2764", "\u2728"]
# Opening and closing marks. Double ones are twice as likely as single ones.
_QUOTES = [*[('"', '"'), ("“", "”"), ("«", "»")] * 2, ("'", "'")]
_DOMAINS = ("com", "org", "net", "io", "edu", "co.uk", "de")
_URL_STARTS = ("https://", "http://www.", "https://www.", "www.")

Generator = Callable[[Tokens], Tokens]


def followed_by(tokens: Tokens, gap: str) -> Tokens:
    """The tokens, with this gap after the last."""
    return [*tokens[:-1], tokens[-1]._replace(gap=gap)]


def recased(token: WrittenToken, change: Callable[[str], str]) -> WrittenToken:
    # A multiword token's words can stay as they are, since expansions ignore case.
    return token._replace(form=change(token.form))


def ends_in_punctuation(tokens: Tokens) -> bool:
    return not tokens[-1].form[-1].isalnum()


def _has_replaceable_end(tokens: Tokens) -> bool:
    """Whether the sentence has final punctuation, and at least two tokens before that."""
    return len(tokens) > 2 and ends_in_punctuation(tokens)


def _joined(*forms: str) -> Tokens:
    """Tokens without any space after them."""
    return [WrittenToken(form, "") for form in forms]


def _prefixed(start: Tokens, tokens: Tokens) -> Tokens:
    """The sentence with a new start, after which its first word is in lower case."""
    return [*start, recased(tokens[0], str.lower), *tokens[1:]]


def _with_last_word(tokens: Tokens, word: WrittenToken) -> Tokens:
    """The sentence with this word in place of the one before its final punctuation."""
    *before, old_word, punctuation = tokens
    return [*followed_by(before, " "), word._replace(gap=old_word.gap), punctuation]


def _lower_case_indices(tokens: Tokens) -> list[int]:
    return [index for index, token in enumerate(tokens) if token.form.islower()]


class TokenAugmentation:
    def __init__(
        self, sentences: list[Tokens], rng: random.Random, listed_abbreviations: Sequence[str] = ()
    ) -> None:
        """`listed_abbreviations` come from the language's word list, each with its full stop."""
        self.treebank = TreebankTokens(sentences)
        self._rng = rng
        self._listed_abbreviations = listed_abbreviations

    def __call__(self, tokens: Tokens) -> Tokens:
        """The sentence as one generator changes it."""
        # The more often a generator is in the list, the more often it is chosen.
        generators: list[Generator] = []
        generators += [self._with_internet_token] * 2
        generators += [self._with_emoji]
        generators += [self._with_quotes] * 2
        generators += [self._with_abbreviation, self._with_initials, self._with_new_contraction]
        generators += [self._with_multiword_token, self._with_number] * 2
        if self._listed_abbreviations:
            generators += [self._with_listed_abbreviation] * 3
        if self.treebank.writes_ordinals_with_stop:
            generators += [self._with_ordinal] * 3
        if _has_replaceable_end(tokens):
            generators += [self._with_citation] * 2
            generators += [self._with_abbreviation]
            generators += [self._with_quotes] * 3
            generators += [self._with_other_ending] * 5
        return self._rng.choice(generators)(tokens)

    # --- The generators

    def _with_internet_token(self, tokens: Tokens) -> Tokens:
        """Add a hashtag, a handle, a URL, an email address or a version number."""
        draw = self._rng.random()
        if draw < 0.2:  # as in a reply
            first = self._rng.choice([tokens[0], recased(tokens[0], str.lower)])
            return [self.hashtag("@"), first, *tokens[1:]]
        if draw < 0.4 and len(tokens) > 2:
            return _with_last_word(tokens, self._internet_token())
        return self._inserted(tokens, [self._internet_token()])

    def _with_emoji(self, tokens: Tokens) -> Tokens:
        """Add emoji: within the sentence, after it, or in place of its full stop."""
        rng = self._rng
        emoji = _joined(rng.choice(_EMOJI)) * rng.choice([1, 1, 2, 3])
        if rng.random() < 0.2:
            return self._inserted(tokens, emoji)
        if len(tokens) > 1 and tokens[-1].form == "." and rng.random() < 0.6:
            tokens = tokens[:-1]
        return followed_by(tokens, rng.choice([" ", " ", ""])) + emoji

    def _with_quotes(self, tokens: Tokens) -> Tokens:
        """Put the sentence in quotation marks, at times with a clause that says who spoke."""
        rng = self._rng
        other = self.sentence()
        opening, closing = rng.choice(_QUOTES)
        draw = rng.random()
        end_of_other = other[-rng.randint(3, 6) :]  # any sentence's end can pass for such a clause
        if draw < 0.4:
            clause = self._reporting_clause(other)
        elif draw < 0.6 and end_of_other[0].form.islower():
            clause = end_of_other
        else:
            clause = []

        is_usable = bool(clause) and clause[0].form[0].isalpha() and clause[-1].form == "."
        if is_usable and tokens[-1].form in ".?!":
            tokens = [*tokens[:-1], WrittenToken(rng.choice("?!,"))]
        else:
            clause = []
        inner_gap = " " if opening == "«" and rng.random() < 0.5 else ""
        quoted = [
            WrittenToken(opening, inner_gap),
            *followed_by(tokens, inner_gap),
            WrittenToken(closing),
            *clause,
        ]
        if draw > 0.85:  # a few words lead up to the quotation
            return [*self.phrase(capitalised=True), *quoted]
        return quoted

    def _with_abbreviation(self, tokens: Tokens) -> Tokens:
        """Add a real or a made-up abbreviation, if the treebank keeps their full stops."""
        rng = self._rng
        draw = rng.random()
        if not self.treebank.abbreviations:
            return tokens
        names = [token for token in tokens if token.form.istitle() and len(token.form) > 1]
        lower_case = _lower_case_indices(tokens)
        if draw < 0.3:  # one of the treebank's, with the token after it
            pair = rng.choice(self.treebank.abbreviations)
            if pair[0].form.istitle() and rng.random() < 0.4:
                return _prefixed(followed_by(pair, " "), tokens)
            return self._inserted(tokens, pair)
        if draw < 0.45:
            return self._with_initials(tokens)
        if draw < 0.55 or not lower_case:  # like U.S.
            return self._inserted(tokens, [self._initials(rng.choice([2, 2, 3]))])
        if draw < 0.65 and names:  # like Prof. Lind, at the start
            title = recased(self._made_up_abbreviation(), str.capitalize)
            name = rng.choice(names)._replace(gap=" ")
            return [title, name, *tokens[lower_case[0] :]]
        if draw < 0.78:  # like fig. 3.2
            number = WrittenToken(rng.choice(["", "", "1.", "3."]) + str(rng.randrange(20)))
            return self._inserted(tokens, [self._made_up_abbreviation(), number])
        return self._inserted(tokens, [self._made_up_abbreviation()], before=lower_case)

    def _with_initials(self, tokens: Tokens) -> Tokens:
        """Add a name with initials, like John F. Kennedy or J. R. Okafor."""
        if not self.treebank.abbreviations:
            return tokens
        rng = self._rng
        first_name, surname = rng.choices(self.treebank.unambiguous_names, k=2)
        name = [self._initials(1) for _ in range(rng.choice([1, 1, 2]))]
        name.append(surname._replace(gap=" "))
        if rng.random() < 0.75:
            name.insert(0, first_name._replace(gap=" "))
        if rng.random() < 0.25:
            return _prefixed(name, tokens)
        return self._inserted(tokens, name)

    def _with_new_contraction(self, tokens: Tokens) -> Tokens:
        """Add a word with a clitic, which the treebank has on a word with the same last letter."""
        if not self.treebank.contractions_by_clitic:
            return tokens
        rng = self._rng
        example = rng.choice(rng.choice(self.treebank.contractions_by_clitic))
        old_host, clitic = example.words[-2:]
        candidates = rng.choices(self.treebank.words, k=40)
        alike = (word for word in candidates if word.form[-1] == old_host[-1])
        contraction = with_clitic(next(alike, WrittenToken(old_host)), clitic)
        if _has_replaceable_end(tokens) and rng.random() < 0.4:
            return _with_last_word(tokens, contraction)
        return self._inserted(tokens, [contraction])

    def _with_multiword_token(self, tokens: Tokens) -> Tokens:
        """Add a multiword token. Rare expansions are as likely as common ones."""
        if not self.treebank.multiword_by_expansion:
            return tokens
        rng = self._rng
        if self.treebank.double_contractions and rng.random() < 0.3:
            token = rng.choice(self.treebank.double_contractions)
        else:
            token = self._multiword_token()
        if rng.random() < 0.15:
            first = recased(token, str.capitalize)._replace(gap=self.treebank.usual_gap)
            return _prefixed([first], tokens)
        return self._inserted(tokens, [token])

    def _with_number(self, tokens: Tokens) -> Tokens:
        """Add an amount of money, a number with a unit, or a code such as H2O."""
        rng = self._rng
        draw = rng.random()
        unit = self._letters(1, 3)
        if draw < 0.1:
            return self._inserted(tokens, _joined(self._number(), rng.choice(CURRENCIES)))
        if draw < 0.5 and self.treebank.cuts_units and unit not in self.treebank.number_suffixes:
            return self._inserted(tokens, _joined(self._number(), unit))

        form = self._letters(1, 4) + str(rng.randrange(rng.choice([10, 10, 100])))
        last_letter = self._letters(1, 1)
        if rng.random() < 0.3:
            form += last_letter
        code = WrittenToken(form.upper())
        if self.treebank.free_clitics and rng.random() < 0.3:
            code = with_clitic(code, self.treebank.free_clitics[0])
        return self._inserted(tokens, [code])

    def _with_listed_abbreviation(self, tokens: Tokens) -> Tokens:
        """Add an abbreviation from the word list, before any word, a number or a name."""
        rng = self._rng
        form = rng.choice(self._listed_abbreviations)
        if rng.random() < 0.3:
            form = form.capitalize()
        if self.treebank.abbreviations:
            abbreviation = [WrittenToken(form)]
        else:
            abbreviation = [WrittenToken(form.removesuffix("."), ""), WrittenToken(".")]
        continuations = [
            [],
            [WrittenToken(self._number())],
            [rng.choice(self.treebank.names)],
            [rng.choice(self.treebank.unambiguous_names)],
        ]
        return self._inserted(tokens, abbreviation + rng.choice(continuations))

    def _with_ordinal(self, tokens: Tokens) -> Tokens:
        """Add an ordinal, which keeps its stop; or end the sentence in a year, which does not."""
        rng = self._rng
        if len(tokens) > 2 and tokens[-1].form == "." and rng.random() < 0.3:
            year = WrittenToken(str(rng.randint(1700, 2030)), "")
            return [*followed_by(tokens[:-1], " "), year, tokens[-1]]
        # An ordinal is likeliest between a short word in lower case and a longer word.
        indices = [
            index
            for index, (before, token) in enumerate(pairwise(tokens), 1)
            if before.form.islower() and len(before.form) <= 5 and token.form[3:].isalpha()
        ]
        ordinal = WrittenToken(f"{rng.randint(1, rng.choice([30, 125]))}.")
        return self._inserted(tokens, [ordinal], before=indices) if indices else tokens

    def _with_citation(self, tokens: Tokens) -> Tokens:
        """Add a citation: after the full stop, or within the sentence as in "et al. [12]"."""
        rng = self._rng
        citation = _joined("[", str(rng.randrange(1, 60)), "]")
        if rng.random() < 0.5:
            return followed_by(tokens, rng.choice(["", "", " "])) + citation
        if self.treebank.abbreviations:
            citation.insert(0, WrittenToken(self._letters(2, 3) + "."))
        return self._inserted(tokens, citation, before=_lower_case_indices(tokens))

    def _with_other_ending(self, tokens: Tokens) -> Tokens:
        """Replace the last word by a token that seldom ends a sentence in the treebank."""
        rng = self._rng
        treebank = self.treebank
        draw = rng.random()
        *start, old_word, punctuation = tokens
        start = followed_by(start, treebank.usual_gap)
        if treebank.abbreviations and draw < 0.4:  # its full stop serves for the sentence too
            abbreviation, _ = rng.choice(treebank.abbreviations)
            if draw < 0.1 or abbreviation.form in treebank.titles:
                return [*start, self._initials(rng.choice([2, 2, 3]))]
            return [*start, rng.choice(treebank.names)._replace(gap=" "), abbreviation]
        if treebank.measures and 0.6 < draw < 0.7:  # like 7%.
            measure = rng.choice(treebank.measures)
            return [*start, *followed_by(measure, old_word.gap), punctuation]

        # By default the new word is a short one, which looks like an abbreviation before a stop.
        word = min(rng.choices(treebank.words, k=4), key=lambda token: len(token.form))
        if 0.4 < draw < 0.6:  # like plan B.
            word = WrittenToken(self._word()[0].upper())
            if len(start) > 1 and start[-1].form.istitle():  # after a name, it would be an initial
                start.pop()
        elif draw > 0.8 and treebank.multiword_by_expansion:
            word = self._multiword_token()
        return [*start, word._replace(gap=old_word.gap), punctuation]

    def _inserted(self, tokens: Tokens, new: Tokens, before: Sequence[int] = ()) -> Tokens:
        """Insert the new tokens where the sentence has the usual gap between two tokens.

        If `before` is not empty, they go before a token with one of those indices.
        """
        candidates = before or range(len(tokens))
        indices = [i for i in candidates if i > 0 and tokens[i - 1].gap == self.treebank.usual_gap]
        if not indices:
            return tokens
        index = self._rng.choice(indices)
        return [*followed_by(tokens[:index], " "), *followed_by(new, " "), *tokens[index:]]

    # --- Random material. The public methods also serve `LayoutAugmentation`.

    def sentence(self) -> Tokens:
        return self._rng.choice(self.treebank.sentences)

    def phrase(self, capitalised: bool = False) -> Tokens:
        """Up to six words of a sentence, without their punctuation."""
        sentence = self.sentence()
        start = self._rng.randrange(len(sentence))
        end = start + self._rng.randint(1, 6)
        words = [token for token in sentence[start:end] if token.form.isalnum()]
        if not words:
            words = [WrittenToken(self._word())]
        if capitalised:
            words[0] = recased(words[0], str.capitalize)
        return [word._replace(gap=self.treebank.usual_gap) for word in words]

    def hashtag(self, sign: str = "#") -> WrittenToken:
        """A hashtag; or, with the sign @, a handle."""
        rng = self._rng
        words = [self._word() for _ in range(rng.choice([1, 1, 2]))]
        ending = rng.choice(["", "", "", str(rng.randrange(2030)), "_" + self._letters(1, 1)])
        separator = rng.choice(["", "_"])
        return WrittenToken(sign + separator.join(words) + ending)

    def _word(self) -> str:
        return self._rng.choice(self.treebank.words).form

    def _long_word(self, tries: int) -> str:
        """The longest of a few words, in lower case."""
        return max((self._word().lower() for _ in range(tries)), key=len)

    def _letters(self, fewest: int, most: int) -> str:
        count = self._rng.randint(fewest, most)
        return "".join(self._rng.choices(string.ascii_lowercase, k=count))

    def _number(self) -> str:
        return str(self._rng.randrange(1, self._rng.choice([10, 100, 1000])))

    def _initials(self, count: int) -> WrittenToken:
        return WrittenToken("".join(self._word()[0].upper() + "." for _ in range(count)))

    def _multiword_token(self) -> WrittenToken:
        """Draw an expansion, and then one of the treebank's tokens that have it."""
        return self._rng.choice(self._rng.choice(self.treebank.multiword_by_expansion))

    def _made_up_abbreviation(self) -> WrittenToken:
        """A short rare word with a full stop, or the start of a long word."""
        rng = self._rng
        if self.treebank.short_rare_forms and rng.random() < 0.4:
            return WrittenToken(rng.choice(self.treebank.short_rare_forms) + ".")
        # A start that is a common word would teach that this word cannot end a sentence.
        for _ in range(10):
            word = self._long_word(tries=6)
            max_length = max(2, min(6, len(word) - 2))
            start = word[: rng.randint(2, max_length)]
            if self.treebank.word_counts[start] < 2:
                break
        return WrittenToken(start + ".")

    def _internet_token(self) -> WrittenToken:
        rng = self._rng
        site, section, page = [self._word().lower() for _ in range(3)]
        numbers = [rng.randrange(rng.choice([5, 20])) for _ in range(rng.randint(2, 3))]
        version = ".".join(map(str, numbers))
        host = f"{site}.{rng.choice(_DOMAINS)}"
        paths = [
            "",
            f"/{section}",
            f"/{section}-{page}",
            f"/{site}/{section}-{page}",
            f"/{section}-{page}.html",
            f"/{section}/{version}#{page}",
            f"/{section}?{page[:2]}={rng.choice([version, site])}",
        ]
        bare_url = host + rng.choice(paths)
        full_url = rng.choice(_URL_STARTS) + bare_url
        email = rng.choice([section, f"{section}.{page}"]) + "@" + host
        release = rng.choice(["", "", "v"]) + version
        others = [WrittenToken(form) for form in (full_url, bare_url, email, release)]
        return rng.choice([self.hashtag(), self.hashtag("@"), *others])

    def _reporting_clause(self, sentence: Tokens) -> Tokens:
        """Words like "Mrs. Hale demanded", and the last token of this sentence.

        The speaker is a name or the sentence's first word. Any long word stands for the verb.
        """
        rng = self._rng
        speaker = [rng.choice([sentence[0], *rng.choices(self.treebank.names, k=2)])]
        titles = [token for token, _ in self.treebank.abbreviations if token.form.istitle()]
        if titles and rng.random() < 0.15:
            speaker.insert(0, rng.choice(titles))
        speaker = [token._replace(gap=self.treebank.usual_gap) for token in speaker]
        verb = WrittenToken(self._long_word(tries=2), "")
        return [*speaker, verb, sentence[-1]]
