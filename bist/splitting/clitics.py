"""Cutting a verb from its pronouns, also in forms that the treebank never shows.

The treebank gives the pronouns as they are written after a verb ("lo", "-lhe", "-t-il"), and the
language's lexicon says whether the rest is a verb. A pronoun that keeps its hyphen becomes a token
of its own, as in French; any other becomes a word of a multiword token.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from unicodedata import normalize

from bist.core.arrays import union
from bist.core.sentence import FORM, LEMMA, UPOS, Sentence
from bist.formats.text import TextToken, with_words
from bist.languages.lexicon import Lexicon, lexicon_of
from bist.splitting.learned import Tokenisation, plain_form

_VERBS = "VERB", "AUX"
_LONGEST_CLITIC = 8
_SHORTEST_HOST = 3  # a shorter one could be the start of any word


class Clitics:
    def __init__(self, own: Tokenisation, lexicon: Lexicon) -> None:
        self._own, self._lexicon, self._verb_endings = own, lexicon, tuple(own.verb_endings)
        # Any two pronouns may follow each other; the longest ending is tried first.
        singles = dict.fromkeys(word for words in own.clitics.values() for word in words)
        pairs = {a + b: [a, *own.clitics[b]] for a in singles for b in own.clitics if b.isalpha()}
        self._endings = dict(sorted((pairs | own.clitics).items(), key=lambda e: -len(e[0])))
        self._last = tuple(own.clitics)
        self.words_of = lru_cache(1 << 12)(self._words_of)

    def __call__(self, tokens: list[TextToken], text: str) -> list[TextToken]:
        found: list[TextToken] = []
        for token in tokens:
            if (
                token.words
                or not token.form.lower().endswith(self._last)
                and "-" + token.form not in self._last
            ):
                found.append(token)
                continue
            # The network may have cut it at its hyphen.
            is_cut = len(found) > 1 and text[found[-2].end : token.start] == found[-1].form == "-"
            whole = (
                TextToken(f"{found[-2].form}-{token.form}", found[-2].start, token.end)
                if is_cut
                else token
            )
            is_name = whole.form.istitle() and any(
                t.form.isalpha() and t.end <= whole.start for t in found
            )
            words = [] if is_name else self.words_of(plain_form(whole.form))
            if not words:
                found.append(token)
                continue
            del found[len(found) - 2 * is_cut :]
            cut = with_words(whole, words, text)
            found += (TextToken(*word) for word in cut.words) if words[-1][0] == "-" else [cut]
        return found

    def _words_of(self, form: str) -> list[str]:
        """None, if it is no verb with pronouns."""
        whole, cut = self._own.cut.get(form, (0, 0))
        for ending, pronouns in self._endings.items() if whole <= cut else ():
            host = form.removesuffix(ending)
            if host == form or host[-1:] + " " + ending in self._own.ambiguous:
                continue
            if self._own.drops_accent:
                host = normalize("NFC", normalize("NFD", host).replace("\u0301", ""))
            lemma, of_whole = self._lexicon.lemma(host), self._lexicon.lemma(form)
            is_verb = lemma.endswith(self._verb_endings) and len(host) >= _SHORTEST_HOST - (
                ending[0] == "-"
            )
            if is_verb and of_whole in ("", lemma):
                return [host, *pronouns]
        return []


def with_clitics(own: Tokenisation, sentences: Sequence[Sentence], language: str) -> Tokenisation:
    """With the pronouns that these sentences write onto verbs."""
    if not (lexicon := lexicon_of(language)):
        return own
    found, endings, drops_accent = dict(own.clitics), Counter[str](), own.drops_accent
    cut, whole = Counter[str](), Counter[str]()
    for form, rows in (pair for sentence in sentences for pair in _written_words(sentence)):
        host, *pronouns = (plain_form(row[FORM]) for row in rows)
        ending = form[len(host) :]
        is_verb = rows[0][UPOS] in _VERBS and {row[UPOS] for row in rows[1:]} == {"PRON"}
        if (
            is_verb
            and ending.replace("-", "") == "".join(pronouns).replace("-", "")
            and len(ending) <= _LONGEST_CLITIC
        ):
            found[ending], drops_accent = pronouns, drops_accent or not form.startswith(host)
            endings[rows[0][LEMMA][-2:]] += 1
            cut[f"{host[-1]} {ending}"] += 1
        elif not pronouns:
            whole[form] += 1
    if not own.clitics and cut.total() < 10:
        return own
    verb_endings = union(own.verb_endings, (end for end in endings if end.isalpha()))
    own = replace(own, clitics=found, verb_endings=verb_endings, drops_accent=drops_accent)
    # An ending is ambiguous if it would mostly cut whole words, as -ati would Italian participles.
    words_of = Clitics(own, lexicon).words_of
    for form in whole:
        if form.endswith(tuple(found)) and (words := words_of(form)):
            cut[f"{words[0][-1]} {form[len(words[0]) :]}"] -= 1
    return replace(own, ambiguous=union(own.ambiguous, (key for key, n in cut.items() if n < 0)))


def _written_words(sentence: Sentence) -> Iterator[tuple[str, list[list[str]]]]:
    """Each token with its rows; and, as if it were one, each with a hyphenated token after it."""
    tokens = sentence.tokens()
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        yield plain_form(token.form), [sentence.rows[word] for word in token.words]
        if after and token.is_joined and after.form[0] == "-":
            yield (
                plain_form(token.form + after.form),
                sentence.rows[token.words[0] : after.words.stop],
            )
