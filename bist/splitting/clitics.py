"""Cutting a verb from its pronouns, also in forms that the treebank never shows.

The treebank gives the endings that consist of pronouns ("lo", "-lhe", "-t-il"). The language's
lexicon tells whether the rest of a form, its host, is a verb. A pronoun that keeps its hyphen
becomes a token of its own, as in French; any other becomes a word of a multiword token.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize

from bist.core.arrays import union
from bist.core.sentence import FORM, LEMMA, UPOS, Sentence
from bist.formats.tokens import TextToken, with_words
from bist.languages.lexicon import Lexicon, lexicon_of
from bist.splitting.learned import Tokenisation, plain_form

_VERB_TAGS = ("VERB", "AUX")
_OBJECT_LABELS = ("obj", "iobj", "obl", "expl")
_ACUTE_ACCENT = "\u0301"
_MAX_ENDING_LENGTH = 8  # characters
_MIN_HOST_LENGTH = 3  # characters; a shorter host could be the start of any word
_MAX_PRONOUN_LENGTH = 5  # characters of a pronoun that could be a clitic
_MAX_RARE_PRONOUN_LENGTH = 3  # the same, for one that is seen only once
_MIN_VERBS_WITH_CLITICS = 10  # occurrences, from which a language is taken to have clitics
# A verb ending is kept if the lemma of at least one in so many verbs with clitics has it.
_VERB_ENDING_RARITY = 50

Endings = dict[str, list[str]]  # for each ending as it is written, its pronouns


class Clitics:
    def __init__(self, tokenisation: Tokenisation, lexicon: Lexicon) -> None:
        self._tokenisation = tokenisation
        self._lexicon = lexicon
        self._verb_endings = tuple(tokenisation.verb_endings)
        self._stored_endings = tuple(tokenisation.clitics)
        # A stored ending wins over a made-up one that is spelled the same.
        self._endings = _with_pronoun_in_front(tokenisation.clitics) | tokenisation.clitics
        self._longest_ending = max(map(len, self._endings), default=0)
        self.words_of = lru_cache(1 << 12)(self._words_of)

    def __call__(self, tokens: list[TextToken], text: str) -> list[TextToken]:
        """Return a sentence's tokens, with each verb cut from its pronouns."""
        result: list[TextToken] = []
        for token in tokens:
            may_have_clitic = (
                token.form.lower().endswith(self._stored_endings)
                or "-" + token.form in self._tokenisation.clitics
            )
            if may_have_clitic and not self._is_well_cut(token):
                self._append_cut(result, token, text)
            else:
                result.append(token)
        return result

    def _is_well_cut(self, token: TextToken) -> bool:
        """Whether the network has cut the token, and the lexicon knows its first word.

        An unknown first word may still hold a pronoun, as "explicárme" of "explicármelo" does.
        """
        if not token.words:
            return False
        host, _, _ = token.words[0]
        return bool(self._lexicon.lemma(host))

    def _append_cut(self, earlier: list[TextToken], token: TextToken, text: str) -> None:
        """Append the token to the `earlier` ones, cut into words if it is a verb with pronouns."""
        # The network may have made three tokens of the verb, its hyphen and the pronoun.
        is_split_at_hyphen = (
            len(earlier) > 1
            and earlier[-1].form == "-"
            and text[earlier[-2].end : token.start] == "-"
        )
        whole = token
        if is_split_at_hyphen:
            verb = earlier[-2]
            whole = TextToken(f"{verb.form}-{token.form}", verb.start, token.end)

        # A capitalised word is a name, unless it is the sentence's first.
        is_name = whole.form.istitle() and any(
            other.form.isalpha() and other.end <= whole.start for other in earlier
        )
        words = [] if is_name else self.words_of(plain_form(whole.form))
        if not words:
            earlier.append(token)
            return

        if is_split_at_hyphen:
            del earlier[-2:]
        multiword = with_words(whole, words, text)
        if words[-1].startswith("-"):
            earlier.extend(TextToken(*word) for word in multiword.words)
        else:
            earlier.append(multiword)

    def _words_of(self, form: str) -> list[str]:
        """The verb and the pronouns that the form consists of, or [] if it is no such form."""
        times_whole, times_cut = self._tokenisation.cut.get(form, (0, 0))
        if times_whole > times_cut:
            return []
        # The longest ending is tried first.
        for host_length in range(max(1, len(form) - self._longest_ending), len(form)):
            ending = form[host_length:]
            if ending not in self._endings:
                continue
            host = form[:host_length]
            if self._tokenisation.drops_accent:
                host = normalize("NFC", normalize("NFD", host).replace(_ACUTE_ACCENT, ""))
                if not host:  # it was only a stray accent
                    continue
            is_ambiguous = _junction(host, ending) in self._tokenisation.ambiguous
            if self._is_verb_within(host, form, is_ambiguous):
                return [host, *self._endings[ending]]
        return []

    def _is_verb_within(self, host: str, form: str, is_ambiguous: bool) -> bool:
        """Whether the form is the verb `host` with pronouns, and not a word in its own right."""
        host_lemma = self._lexicon.lemma(host)
        form_lemma = self._lexicon.lemma(form)
        is_verb = host_lemma.endswith(self._verb_endings)
        if not form_lemma:
            if len(host) <= 1:
                return False
            # The lexicon has one lemma a form, so it may know a verb's form only as a noun's.
            return is_verb or (bool(host_lemma) and self._has_infinitive(host))
        if form_lemma == host_lemma:  # it may be just another inflected form of that verb
            return is_verb and len(host) >= _MIN_HOST_LENGTH and not is_ambiguous
        if form_lemma == form:  # a dictionary word, such as "modelo"
            return False
        if is_verb:
            # The form's lemma may itself carry a pronoun, as ponerse does.
            return any(
                form_lemma in (host_lemma + ending, host_lemma[:-1] + ending)
                for ending in self._stored_endings
            )
        # The lexicon takes the host for no verb. But adding pronouns often adds an accent, so such
        # an accent counts, if the form's own lemma has a verb ending in its last four letters.
        has_added_accent = bool(host_lemma) and not form.startswith(host)
        return has_added_accent and any(ending in form_lemma[-4:] for ending in self._verb_endings)

    def _has_infinitive(self, host: str) -> bool:
        """Whether a verb ending, after the host or in place of its last letter, makes a lemma."""
        if len(host) <= _MIN_HOST_LENGTH:
            return False
        guesses = (stem + ending for stem in (host, host[:-1]) for ending in self._verb_endings)
        return any(self._lexicon.lemma(guess) == guess for guess in guesses)


def _with_pronoun_in_front(endings: Endings) -> Endings:
    """Each ending with one more pronoun before it, since any two may follow each other.

    Only a pronoun that keeps its hyphen may go before an ending that has a hyphen.
    """
    single_pronouns = dict.fromkeys(word for pronouns in endings.values() for word in pronouns)
    return {
        first + ending: [first, *pronouns]
        for first in single_pronouns
        for ending, pronouns in endings.items()
        if ending.isalpha() or first[0] == "-"
    }


def _junction(host: str, ending: str) -> str:
    """The host's last letter and the ending, as `Tokenisation.ambiguous` stores them."""
    return f"{host[-1]} {ending}"


def with_clitics(
    tokenisation: Tokenisation, sentences: Sequence[Sentence], language: str
) -> Tokenisation:
    """Add the pronouns that these sentences write onto verbs, if the language has a lexicon."""
    lexicon = lexicon_of(language)
    if not lexicon:
        return tokenisation

    endings = dict(tokenisation.clitics)
    drops_accent = tokenisation.drops_accent
    lemma_endings = Counter[str]()
    junctions = Counter[str]()
    whole_words = Counter[str]()
    for form, rows in _written_words(sentences):
        host, *pronouns = [plain_form(row[FORM]) for row in rows]
        ending = form[len(host) :]
        if not pronouns:
            whole_words[form] += 1
        elif _is_verb_with_pronouns(rows) and _spells(ending, pronouns):
            endings[ending] = pronouns
            drops_accent = drops_accent or not form.startswith(host)
            lemma_endings[rows[0][LEMMA][-2:]] += 1
            junctions[_junction(host, ending)] += 1
    verb_count = junctions.total()
    if not tokenisation.clitics and verb_count < _MIN_VERBS_WITH_CLITICS:
        return tokenisation

    verb_endings = [
        ending
        for ending, count in lemma_endings.items()
        if ending.isalpha() and _VERB_ENDING_RARITY * count >= verb_count
    ]
    tokenisation = replace(
        tokenisation,
        clitics=_unseen_endings(endings, _pronouns_before_verbs(sentences)) | endings,
        verb_endings=union(tokenisation.verb_endings, verb_endings),
        drops_accent=drops_accent,
    )
    return _with_exceptions(tokenisation, lexicon, whole_words, junctions)


def _with_exceptions(
    tokenisation: Tokenisation, lexicon: Lexicon, whole_words: Counter[str], junctions: Counter[str]
) -> Tokenisation:
    """Record the treebank's whole words that `Clitics` would cut by mistake.

    `junctions` counts the right cuts. A junction is ambiguous if it gives more wrong cuts than
    right ones, as "a ti" does with Italian participles in -ati.
    """
    clitics = Clitics(tokenisation, lexicon)
    endings = tuple(tokenisation.clitics)
    cut_counts = dict(tokenisation.cut)
    right_minus_wrong = junctions.copy()
    for form, count in whole_words.items():
        words = clitics.words_of(form) if form.endswith(endings) else []
        if words:
            host = words[0]
            right_minus_wrong[_junction(host, form[len(host) :])] -= 1
            cut_counts.setdefault(form, [count, 0])
    ambiguous = [junction for junction, balance in right_minus_wrong.items() if balance < 0]
    return replace(tokenisation, cut=cut_counts, ambiguous=union(tokenisation.ambiguous, ambiguous))


def _written_words(sentences: Sequence[Sentence]) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each token's plain form, with the rows of its words.

    If a token is joined to one that starts with a hyphen, as in "Avez-vous", the two are also
    yielded as one.
    """
    for sentence in sentences:
        tokens = sentence.tokens()
        for token, after in zip(tokens, [*tokens[1:], None], strict=True):
            first = token.words.start
            yield plain_form(token.form), sentence.rows[first : token.words.stop]
            if after and token.is_joined and after.form[0] == "-":
                yield plain_form(token.form + after.form), sentence.rows[first : after.words.stop]


def _is_verb_with_pronouns(rows: list[list[str]]) -> bool:
    return rows[0][UPOS] in _VERB_TAGS and all(row[UPOS] == "PRON" for row in rows[1:])


def _spells(ending: str, pronouns: list[str]) -> bool:
    """Whether the ending is short, and is the pronouns letter for letter, hyphens aside."""
    if len(ending) > _MAX_ENDING_LENGTH:
        return False
    return ending.replace("-", "") == "".join(pronouns).replace("-", "")


def _pronouns_before_verbs(sentences: Sequence[Sentence]) -> dict[str, str]:
    """The short personal pronouns that stand just before their verb, each with its usual label."""
    counts = Counter(
        (plain_form(word.form), word.label.partition(":")[0])
        for sentence in sentences
        for word, verb in pairwise(sentence)
        if word.upos == "PRON" and word.head == verb.id and verb.upos in _VERB_TAGS
        if word.form.isalpha() and "PronType=Prs" in word.feats
    )
    labels = {}
    for (form, label), count in reversed(counts.most_common()):  # so the commonest label wins
        max_length = _MAX_PRONOUN_LENGTH if count > 1 else _MAX_RARE_PRONOUN_LENGTH
        if len(form) <= max_length:
            labels[form] = label
    return labels


def _unseen_endings(seen: Endings, labels_of_pronouns: dict[str, str]) -> Endings:
    """Make endings of the pronouns that stand before verbs, written like the `seen` endings.

    A small treebank shows few of its pronouns after a verb.
    """
    is_hyphenated = all(ending.startswith("-") for ending in seen)
    keeps_hyphen = all("".join(pronouns).startswith("-") for pronouns in seen.values())
    ending_prefix = "-" if is_hyphenated else ""
    word_prefix = "-" if keeps_hyphen else ""
    # Where the hyphen stays, as in French, a subject may follow its verb too.
    labels = {*_OBJECT_LABELS, "nsubj"} if keeps_hyphen else {*_OBJECT_LABELS}
    return {
        ending_prefix + form: [word_prefix + form]
        for form, label in labels_of_pronouns.items()
        if label in labels
    }
