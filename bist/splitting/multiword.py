"""From a sentence's tokens to their words, as one language's treebank cuts them."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from bist.core.arrays import Floats, union
from bist.core.edits import Edit, best_fitting
from bist.core.written import WrittenToken
from bist.formats.text import TextToken, with_words
from bist.languages.lexicon import lexicon_of
from bist.splitting.clitics import Clitics
from bist.splitting.learned import SEPARATOR, Tokenisation, plain_form

_CLEAR = 2.0  # the log odds from which a word that the treebank seldom cuts is cut
_RARE, _SELDOM = 2, 0.05  # occurrences of a rare word; and the share of those that is cut
_APOSTROPHES = "'", "\u2019"
_INITIAL = re.compile("[^\\W\\d_]['\u2019]")  # as in O'Neill


class Expander:
    def __init__(
        self, own: Tokenisation, rules: list[Edit], words: Container[str], language: str
    ) -> None:
        self._own, self._words, self._lexicon = own, words, lexicon_of(language)
        self._places = [0, *(place for place in own.expansions if 0 < place < len(rules))]
        self._rules = [rules[place] for place in self._places]
        self._clitics = Clitics(own, self._lexicon) if own.clitics and self._lexicon else None

    def __call__(
        self, tokens: list[TextToken], scores: Mapping[int, Floats], text: str
    ) -> list[TextToken]:
        """`scores` are those of all rules, by the end of each token that the network would cut."""
        found: list[TextToken] = []
        for token in tokens:
            if found and found[-1].form[1:] in _APOSTROPHES and self._is_one_name(found[-1], token):
                first = found.pop()
                token = TextToken(first.form + token.form, first.start, token.end)
            if token.end in scores and " " not in token.form:
                words = self._words_of(plain_form(token.form), scores[token.end][self._places])
                token = with_words(token, words, text)
            found.append(token)
        return self._clitics(found, text) if self._clitics else found

    def _is_one_name(self, first: TextToken, second: TextToken) -> bool:
        is_name = first.end == second.start and first.form.isupper() and second.form[0].isupper()
        return bool(is_name and self._own.cut and plain_form(first.form) not in self._own.elisions)

    def _words_of(self, form: str, scores: Floats) -> list[str]:
        whole, cut = self._own.cut.get(form, (0, 0))
        if whole > cut and (cut <= _RARE or scores.max() < scores[0] + _CLEAR):
            return [form]
        if self._own.keeps_known_words and not cut and self._is_known(form):
            return [form]
        words = best_fitting(self._rules, scores, form).split(SEPARATOR)
        return [part for word in words for part in self._parts(word)] if words[1:] else words

    def _parts(self, word: str) -> list[str]:
        """A clitic may follow another, as in I'd've."""
        host, apostrophe, end = word.rpartition("'")
        rule = Edit("lower", old_suffix=(clitic := apostrophe + end), new_suffix=SEPARATOR + clitic)
        return [*self._parts(host), clitic] if host and end and rule in self._rules else [word]

    def _is_known(self, form: str) -> bool:
        if not form.isalpha():
            return False
        return form in self._words or bool(self._lexicon and self._lexicon.lemma(form))


def with_cuts(own: Tokenisation, sentences: Sequence[Sequence[WrittenToken]]) -> Tokenisation:
    """With the tokens that these sentences cut."""
    tokens = Counter((plain_form(t.form), bool(t.words)) for tokens in sentences for t in tokens)
    cut = {form: [0, 0] for form, is_cut in tokens if is_cut} | own.cut
    cut = {f: [n + tokens[f, False], m + tokens[f, True]] for f, (n, m) in sorted(cut.items())}
    elided = Counter(
        plain_form(token.form)
        for tokens in sentences
        for token, after in pairwise(tokens)
        if _INITIAL.fullmatch(token.form) and not token.gap and after.form[0].isalpha()
    )
    # Where words often carry others, as in Hebrew, to be known is no sign of being whole.
    rare = [is_cut for (form, is_cut), n in tokens.items() if n <= _RARE and form.isalpha()]
    keeps = own.keeps_known_words if own.cut else sum(rare) < _SELDOM * len(rare)
    elisions = union(own.elisions, (form for form, count in elided.items() if count > _RARE))
    return replace(own, cut=cut, elisions=elisions, keeps_known_words=keeps)
