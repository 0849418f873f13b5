"""Beyond the paper: the columns that a model fills beside the tree, each from a head of its own.

A further column is a line in `COLUMNS`, with its switch in `Settings`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from bist.analysis.batch import Batch
from bist.analysis.engine import BatchScores
from bist.analysis.lemmas import Lemmatiser
from bist.core import sentence
from bist.core.arrays import union
from bist.core.edits import Edit, edit_between
from bist.core.example import Example
from bist.core.sentence import Sentence
from bist.core.settings import Settings
from bist.core.vocab import Vocabulary
from bist.core.word import EMPTY

Cells = dict[str, list[str]]  # by column, one for each word of a batch
# From a batch's scores, and the columns that are decided already, to this one's cells.
Decoder = Callable[[Batch, BatchScores, Cells], list[str]]

_LEMMA_RULES, _FEWEST_LEMMA_RULES = 1500, 50  # in all, and for each language


@dataclass(frozen=True)
class Column:
    """One whose cells are its classes."""

    name: str
    switch: str  # in `Settings`; the names of its head's arrays start with it too
    place: int  # in a row

    @property
    def title(self) -> str:
        return sentence.COLUMNS[self.place]

    def read(self, given: Sentence) -> list[str]:
        """Its cells, with "" for those that are not given."""
        return [cell if cell != EMPTY else "" for cell in given.column(self.place)]

    def has_several(self, settings: Settings) -> bool:
        """Whether a word has any number of classes, joined by |, and not just one."""
        return False

    def gold(self, example: Example) -> Sequence[str]:
        """Each word's class, or "" if the data does not say."""
        return example.given(self.name)

    def learned(self, examples: Sequence[Example], settings: Settings) -> Iterator[str]:
        """The classes that these sentences teach."""
        found = filter(None, dict.fromkeys(value for e in examples for value in self.gold(e)))
        if self.has_several(settings):
            return (part for value in found if value != EMPTY for part in value.split("|"))
        return found

    def classes(self, vocabulary: Vocabulary) -> list[str]:
        return vocabulary.classes.get(self.name, [])

    def decoder(self, vocabulary: Vocabulary) -> Decoder:
        names = self.classes(vocabulary)
        return lambda batch, scores, _: [
            names[best] for best in scores.column(self.name, batch.words).best()
        ]


class _Features(Column):
    """To have none is a class. With --agreement, `analysis.agreement` decodes them instead."""

    def has_several(self, settings: Settings) -> bool:
        return settings.agreement


class _Lemmas(Column):
    """Its classes are the commonest edit rules."""

    def gold(self, example: Example) -> Sequence[str]:
        pairs = zip(example.forms, example.given(self.name), strict=True)
        return [lemma and edit_between(form, lemma) for form, lemma in pairs]

    def learned(self, examples: Sequence[Example], settings: Settings) -> Iterator[str]:
        counts: dict[str, Counter[str]] = {e.language: Counter() for e in examples}
        for example in examples:
            counts[example.language].update(filter(None, self.gold(example)))
        each = max(_LEMMA_RULES // len(counts), _FEWEST_LEMMA_RULES)
        common = (rule for own in counts.values() for rule, _ in own.most_common(each))
        return iter([str(Edit()), *common])

    def decoder(self, vocabulary: Vocabulary) -> Decoder:
        return Lemmatiser(vocabulary)


# Each is decoded knowing those before it.
COLUMNS = [
    Column("upos", "tagger", sentence.UPOS),
    Column("xpos", "xpos", sentence.XPOS),
    _Features("feats", "feats", sentence.FEATS),
    _Lemmas("lemmas", "lemmas", sentence.LEMMA),
]


def predicted(settings: Settings) -> list[Column]:
    return [column for column in COLUMNS if getattr(settings, column.switch)]


def with_classes(vocabulary: Vocabulary, settings: Settings, gold: Sequence[Example]) -> Vocabulary:
    """The vocabulary with what these sentences teach the heads."""
    classes = {
        column.name: union(column.classes(vocabulary), column.learned(gold, settings))
        for column in predicted(settings)
    }
    return replace(vocabulary, classes=vocabulary.classes | classes)


def clear_predicted(given: Sentence, settings: Settings) -> None:
    for column in predicted(settings):
        for row in given.rows:
            row[column.place] = EMPTY
