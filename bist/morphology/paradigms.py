"""What the treebanks of one language show of its words, as a model stores it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import ClassVar, NamedTuple

from bist.core.arrays import union
from bist.core.edits import Edit, edit_between, lower
from bist.formats.stored import StoredModel
from bist.languages.model_languages import languages_of

NO_LEMMA = -1


class Tags(NamedTuple):
    upos: str
    xpos: str
    feats: str


class Entry(NamedTuple):
    """A form with one analysis. One from a lexicon file has no features, and a count of 0."""

    upos: str
    form: str
    feats: str
    lemma: str
    occurrences: int


def backwards(form: str) -> str:
    """Sorted by this, words that inflect alike are neighbours."""
    return lower(form)[::-1]


@dataclass(frozen=True)
class WordForms:
    """The entries of one UPOS, column by column, which loads quickly and takes little memory."""

    forms: list[str] = field(default_factory=list)  # sorted by `backwards`
    feats: list[int] = field(default_factory=list)  # places in `Morphology.bundles`
    edits: list[int] = field(default_factory=list)  # places in `Morphology.edits`, or NO_LEMMA
    counts: list[int] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)  # all that are known, in lower case, sorted


@dataclass(frozen=True)
class Morphology:
    SECTION: ClassVar[str] = "morphology/"
    analyses: list[Tags] = field(default_factory=list)  # UPOS, XPOS and FEATS that go together
    bundles: list[str] = field(default_factory=list)  # of features
    edits: list[Edit] = field(default_factory=list)  # from a form to its lemma
    words: dict[str, WordForms] = field(default_factory=dict)  # by UPOS
    # By UPOS: how often the language's lexicon gives a rare form the treebank's lemma.
    lexicon_precision: dict[str, float] = field(default_factory=dict)
    rules_alone: bool = False  # whether an unseen form's lemma is simply the best rule's
    silver_words: int = 0  # that the network has learned from too, but that give no entries

    def check(self) -> None:
        for own in self.words.values():
            is_whole = len(own.forms) == len(own.feats) == len(own.edits) == len(own.counts)
            if not (
                is_whole
                and {*own.feats} <= {*range(len(self.bundles))}
                and {*own.edits} <= {*range(NO_LEMMA, len(self.edits))}
            ):
                raise ValueError("the dictionary's lists do not agree")

    @property
    def size(self) -> int:
        """The words that the network has learned the language from."""
        return sum(sum(own.counts) for own in self.words.values()) + self.silver_words

    def entry(self, upos: str, place: int) -> Entry:
        own = self.words[upos]
        form, edit = own.forms[place], own.edits[place]
        lemma = "" if edit == NO_LEMMA else self.edits[edit].apply(form)
        return Entry(upos, form, self.bundles[own.feats[place]], lemma, own.counts[place])

    def entries(self) -> Iterator[Entry]:
        for upos, own in self.words.items():
            yield from (self.entry(upos, place) for place in range(len(own.forms)))

    def with_entries(
        self, new: Iterable[Entry], lemmas: Iterable[tuple[str, str]] = ()
    ) -> "Morphology":
        """`lemmas` are further ones, each after its UPOS."""
        counts: dict[tuple[str, str, str, str], int] = defaultdict(int)
        for entry in chain(self.entries(), new):
            counts[entry[:4]] += entry.occurrences
        bundles, edits = dict[str, int](), dict[Edit, int]()
        words: dict[str, WordForms] = defaultdict(WordForms)
        for key in sorted(counts, key=lambda key: (key[0], backwards(key[1]))):
            upos, form, feats, lemma = key
            edit = edits.setdefault(edit_between(form, lemma), len(edits)) if lemma else NO_LEMMA
            words[upos].forms.append(form)
            words[upos].feats.append(bundles.setdefault(feats, len(bundles)))
            words[upos].edits.append(edit)
            words[upos].counts.append(counts[key])
        known = {(upos, lower(lemma)) for upos, _, _, lemma in counts if lemma}
        known.update((upos, lemma) for upos, own in self.words.items() for lemma in own.lemmas)
        for upos, lemma in sorted(known.union(lemmas)):
            words[upos].lemmas.append(lemma)
        return replace(self, bundles=list(bundles), edits=list(edits), words=dict(words))


def morphology_of(model: StoredModel, language: str) -> Morphology:
    """For an unknown language, the tags that any known one allows; but none of their words."""
    if model.has(Morphology, language):
        return model.section(Morphology, language)
    each = (model.section(Morphology, code).analyses for code in languages_of(model))
    return Morphology(union([], chain.from_iterable(each)))
