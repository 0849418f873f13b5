"""A treebank's tokens, sorted into the kinds that token augmentation draws on."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from bist.core.written import WrittenToken
from bist.splitting.learned import expansion_between
from bist.splitting.running_text import Tokens

CURRENCIES = "€£¥$"

_MIN_COMMON_COUNT = 5  # occurrences, from which something is a convention of the treebank
_SIGNS_AFTER_NUMBERS = {*"%+°", *CURRENCIES}
_ABBREVIATION = re.compile(r"[^\W\d_]+(\.[^\W\d_]+)*\.")
_NUMBER_WITH_SUFFIX = re.compile(r"[0-9]+([a-z]+)")
_ORDINAL = re.compile(r"[0-9]{1,3}\.")

Pair = tuple[WrittenToken, WrittenToken]  # a token and the next one of its sentence


class TreebankTokens:
    """Lists to draw from. Unless noted, a token is in a list as often as in the treebank."""

    def __init__(self, sentences: list[Tokens]) -> None:
        self.sentences = sentences
        tokens = [token for sentence in sentences for token in sentence]
        pairs = [pair for sentence in sentences for pair in pairwise(sentence)]
        spaced_count = sum(bool(token.gap) for token in tokens)
        self.usual_gap = " " if 2 * spaced_count > len(tokens) else ""
        self._collect_words(tokens, pairs)
        self._collect_abbreviations(pairs)
        self._collect_numbers(tokens, pairs)
        self._collect_multiword_tokens(tokens)

    def _collect_words(self, tokens: Tokens, pairs: list[Pair]) -> None:
        self.words = [token for token in tokens if token.form.isalpha()] or tokens
        self.word_counts = Counter(token.form.lower() for token in self.words)
        # Words that occur once are unfamiliar, so the short ones can pass for abbreviations.
        self.short_rare_forms = [
            form for form, count in self.word_counts.items() if count == 1 and 2 < len(form) < 7
        ]

        # A name is a capitalised word after one in lower case.
        names = [token for before, token in pairs if before.form.islower() and token.form.istitle()]
        self.names = names or self.words
        # A name that never occurs in lower case cannot be taken for the start of a sentence.
        forms = {token.form for token in self.words}
        unambiguous = [name for name in self.names if name.form.lower() not in forms]
        self.unambiguous_names = unambiguous or self.names

    def _collect_abbreviations(self, pairs: list[Pair]) -> None:
        # Each abbreviation once, since most are rare, and with a token that follows it. There are
        # none if the treebank makes a separate token of the full stop.
        by_form = {
            token.form: [token, after]
            for token, after in pairs
            if _ABBREVIATION.fullmatch(token.form)
        }
        self.abbreviations = list(by_form.values())

        # A title, such as Dr., is an abbreviation that always stands before a name.
        seen_without_name = {token.form for token, after in pairs if not after.form.istitle()}
        seen_without_name |= {sentence[-1].form for sentence in self.sentences}
        self.titles = by_form.keys() - seen_without_name

    def _collect_numbers(self, tokens: Tokens, pairs: list[Pair]) -> None:
        # The letters that stay with a number, as in 2nd.
        matches = (_NUMBER_WITH_SUFFIX.fullmatch(token.form) for token in tokens)
        self.number_suffixes = {match[1] for match in matches if match}
        # Whether other letters are cut from a number, as in 5kg.
        units = {
            after.form
            for token, after in pairs
            if token.form.isdigit() and not token.gap and after.form.islower()
        }
        self.cuts_units = len(units) > len(self.number_suffixes) / 2

        # A number and its sign, as in 7%.
        self.measures = [
            [token, after]
            for token, after in pairs
            if token.form.isdigit() and after.form in _SIGNS_AFTER_NUMBERS
        ]
        ordinals = [
            token
            for token, after in pairs
            if _ORDINAL.fullmatch(token.form) and after.form.isalpha()
        ]
        self.writes_ordinals_with_stop = len(ordinals) >= _MIN_COMMON_COUNT

    def _collect_multiword_tokens(self, tokens: Tokens) -> None:
        multiword = [token for token in tokens if token.words]
        by_expansion = defaultdict(list)
        for token in multiword:
            by_expansion[expansion_between(token.form, token.words)].append(token)
        self.multiword_by_expansion = list(by_expansion.values())

        # A contraction ends in a clitic with an apostrophe: "shouldn't", "we've", "girls'".
        by_clitic = defaultdict(list)
        for token in multiword:
            clitic = token.words[-1]
            if "'" in clitic and "".join(token.words) == token.form:
                by_clitic[clitic].append(token)
        commonest_first = sorted(by_clitic, key=lambda clitic: -len(by_clitic[clitic]))
        common = {
            clitic: by_clitic[clitic]
            for clitic in commonest_first
            if len(by_clitic[clitic]) >= _MIN_COMMON_COUNT
        }
        self.contractions_by_clitic = list(common.values())
        # Those such as 's and 've can follow any word. Each is here once, the commonest first.
        self.free_clitics = [clitic for clitic in common if clitic[0] == "'" and len(clitic) > 1]
        self.double_contractions = _double_contractions(common, self.free_clitics)


def with_clitic(host: WrittenToken, clitic: str) -> WrittenToken:
    """The multiword token of the host and one more word."""
    host_words = host.words or (host.form,)
    return WrittenToken(host.form + clitic, words=(*host_words, clitic))


def _double_contractions(by_clitic: dict[str, Tokens], free_clitics: list[str]) -> Tokens:
    """Make tokens such as "shouldn't've", whose expansions the treebank may never show."""
    doubles = []
    for clitic, contractions in by_clitic.items():
        if clitic == "'":
            continue
        # An expansion keeps the longest word as its stem. So a long host gives an expansion that
        # serves for any host, and one example is enough for a clitic that can follow any word.
        with_long_host = {
            token.form.lower(): token for token in contractions if len(token.words[0]) > 3
        }
        hosts = list(with_long_host.values())
        if clitic in free_clitics:
            hosts = hosts[:1]
        doubles += [with_clitic(host, second) for host in hosts for second in free_clitics]
    return doubles
