"""Cutting a verb from its pronouns, also in forms that the treebank never shows.

The treebank gives the pronouns as they are written after a verb ("lo", "-lhe", "-t-il"), and the
language's lexicon says whether the rest is a verb. A pronoun that keeps its hyphen becomes a token
of its own, as in French; any other becomes a word of a multiword token.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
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
        # Any two pronouns may follow each other.
        singles = dict.fromkeys(word for words in own.clitics.values() for word in words)
        pairs = {
            a + b: [a, *own.clitics[b]]
            for a in singles
            for b in own.clitics
            if b.isalpha() or a[0] == "-"
        }
        self._endings, self._last = pairs | own.clitics, tuple(own.clitics)
        self._longest = max(map(len, self._endings), default=0)
        self.words_of = lru_cache(1 << 12)(self._words_of)

    def __call__(self, tokens: list[TextToken], text: str) -> list[TextToken]:
        found: list[TextToken] = []
        for token in tokens:
            may_end = (
                token.form.lower().endswith(self._last) or "-" + token.form in self._own.clitics
            )
            # The network may have cut off only the last pronoun, and left what is no word.
            if not may_end or (token.words and self._lexicon.lemma(token.words[0][0])):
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
        """None, if it is no verb with pronouns. The longest ending is tried first."""
        whole, cut = self._own.cut.get(form, (0, 0))
        for place in range(max(1, len(form) - self._longest), len(form)) if whole <= cut else ():
            host, ending = form[:place], form[place:]
            if not (pronouns := self._endings.get(ending)):
                continue
            if self._own.drops_accent:
                host = normalize("NFC", normalize("NFD", host).replace("\u0301", ""))
            if self._is_verb_within(host, form, f"{host[-1]} {ending}" in self._own.ambiguous):
                return [host, *pronouns]
        return []

    def _is_verb_within(self, host: str, form: str, is_ambiguous: bool) -> bool:
        lemma, of_whole = self._lexicon.lemma(host), self._lexicon.lemma(form)
        is_verb = lemma.endswith(self._verb_endings)
        if not of_whole:  # the lexicon may know the verb's form only as a noun's
            return len(host) > 1 and (is_verb or bool(lemma and self._has_infinitive(host)))
        if of_whole == lemma:
            return is_verb and len(host) >= _SHORTEST_HOST and not is_ambiguous
        # The whole may have a lemma with a pronoun, as ponerse; or an accent for its sake.
        if is_verb and of_whole != form:
            return any(of_whole in (lemma + own, lemma[:-1] + own) for own in self._own.clitics)
        is_shifted = lemma and not form.startswith(host) and of_whole != form
        return bool(is_shifted and any(end in of_whole[-4:] for end in self._verb_endings))

    def _has_infinitive(self, host: str) -> bool:
        guesses = (stem + end for stem in (host, host[:-1]) for end in self._verb_endings)
        return len(host) > _SHORTEST_HOST and any(self._lexicon.lemma(g) == g for g in guesses)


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
    found = _like(found, _pronouns_of_verbs(sentences)) | found
    common = (end for end, count in endings.items() if 50 * count >= endings.total())
    verb_endings = union(own.verb_endings, filter(str.isalpha, common))
    own = replace(
        own, clitics=found, verb_endings=verb_endings, drops_accent=drops_accent, cut=own.cut.copy()
    )
    # An ending is ambiguous if it would mostly cut whole words, as -ati would Italian participles.
    words_of = Clitics(own, lexicon).words_of
    for form in whole:
        if form.endswith(tuple(found)) and (words := words_of(form)):
            cut[f"{words[0][-1]} {form[len(words[0]) :]}"] -= 1
            own.cut.setdefault(form, [whole[form], 0])
    return replace(own, ambiguous=union(own.ambiguous, (key for key, n in cut.items() if n < 0)))


def _pronouns_of_verbs(sentences: Sequence[Sentence]) -> dict[str, str]:
    """The short personal pronouns that stand just before their verb, each with its relation."""
    counts = Counter(
        (plain_form(word.form), word.label.partition(":")[0])
        for sentence in sentences
        for word, verb in pairwise(sentence)
        if word.upos == "PRON" and word.head == verb.id and verb.upos in _VERBS
        if word.form.isalpha() and "PronType=Prs" in word.feats
    )
    return {
        form: label
        for (form, label), n in counts.most_common()[::-1]
        if len(form) < (6 if n > 1 else 4)
    }


def _like(known: dict[str, list[str]], pronouns: dict[str, str]) -> dict[str, list[str]]:
    """A small treebank shows few after a verb. Those of the same relations are written alike."""
    joint, kept = (
        "-" if all(own[0] == "-" for own in each) else ""
        for each in (known, map("".join, known.values()))
    )
    relations = {"obj", "iobj", "obl", "expl", *(["nsubj"] if kept else [])}
    return {joint + form: [kept + form] for form, label in pronouns.items() if label in relations}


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
