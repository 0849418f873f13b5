"""The columns that a model fills beside the tree, each from a head of its own.

A further column is a line in `COLUMNS`, with its switch in `MorphologySettings`.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, ClassVar

from bist.analysis.batch import Batch
from bist.analysis.engine import BatchScores
from bist.core import sentence
from bist.core.arrays import union
from bist.core.edits import Edit, edit_between
from bist.core.errors import BistError
from bist.core.example import Example
from bist.core.sentence import Sentence
from bist.core.settings import Group, component
from bist.core.word import EMPTY
from bist.formats.stored import StoredModel
from bist.morphology.lemmas import Lemmatiser

Cells = dict[str, list[str]]  # by column, one for each word of a batch
# From a batch's scores, and the columns that are decided already, to this one's cells.
Decoder = Callable[[Batch, BatchScores, Cells], list[str]]

_LEMMA_RULES, _FEWEST_LEMMA_RULES = 1500, 50  # in all, and for each language


@dataclass(frozen=True)
class MorphologySettings(Group):
    """tags, features and lemmas (beyond the paper)"""

    tagger: bool = component("predict UPOS jointly")
    xpos: bool = component("predict XPOS jointly")
    feats: bool = component("predict FEATS jointly")
    lemmas: bool = component("predict lemmas jointly")
    agreement: bool = component("score features one by one, and choose them with the tags")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.agreement and not self.tagger:
            raise BistError("--agreement needs --tagger")


@dataclass(frozen=True)
class Classes:
    """What each head chooses among."""

    SECTION: ClassVar[str] = "columns"
    cells: dict[str, list[str]] = field(default_factory=dict)  # by column
    lemma_rules: list[Edit] = field(default_factory=list)


@dataclass(frozen=True)
class Column:
    """One whose cells are its classes."""

    name: str
    switch: str  # in `MorphologySettings`; the names of its head's arrays start with it too
    place: int  # in a row

    @property
    def title(self) -> str:
        return sentence.COLUMNS[self.place]

    def read(self, given: Sentence) -> list[str]:
        """Its cells, with "" for those that are not given."""
        return [cell if cell != EMPTY else "" for cell in given.column(self.place)]

    def has_several(self, model: StoredModel) -> bool:
        """Whether a word has any number of classes, joined by |, and not just one."""
        return self.name == "feats" and bool(model.settings.get("agreement"))

    def gold(self, example: Example) -> Sequence[Any]:
        """Each word's class, or "" if the data does not say."""
        return example.given(self.name)

    def classes(self, model: StoredModel) -> list[Any]:
        return model.section(Classes).cells.get(self.name, [])

    def learned(self, model: StoredModel, examples: Sequence[Example]) -> Classes:
        """The model's classes, with those that these sentences teach."""
        found = [cell for cell in union([], chain(*map(self.gold, examples))) if cell]
        if self.has_several(model):
            found = [feature for cell in found if cell != EMPTY for feature in cell.split("|")]
        known = model.section(Classes)
        return replace(known, cells=known.cells | {self.name: union(self.classes(model), found)})

    def decoder(self, model: StoredModel) -> Decoder:
        names = self.classes(model)
        return lambda batch, scores, _: [
            names[best] for best in scores.column(self.name, batch.words).best()
        ]


class _Lemmas(Column):
    """Its classes are the commonest edit rules."""

    def gold(self, example: Example) -> Sequence[Any]:
        pairs = zip(example.forms, example.given(self.name), strict=True)
        return [lemma and edit_between(form, lemma) for form, lemma in pairs]

    def classes(self, model: StoredModel) -> list[Any]:
        return model.section(Classes).lemma_rules

    def learned(self, model: StoredModel, examples: Sequence[Example]) -> Classes:
        counts: dict[str, Counter[Edit]] = {e.language: Counter() for e in examples}
        for example in (example for example in examples if not example.related):
            counts[example.language].update(filter(None, self.gold(example)))
        each = max(_LEMMA_RULES // len(counts), _FEWEST_LEMMA_RULES)
        common = (rule for own in counts.values() for rule, _ in own.most_common(each))
        rules = union(self.classes(model), [Edit(), *common])
        return replace(model.section(Classes), lemma_rules=rules)

    def decoder(self, model: StoredModel) -> Decoder:
        return Lemmatiser(model, self.classes(model))


# Each is decoded knowing those before it.
COLUMNS = [
    Column("upos", "tagger", sentence.UPOS),
    Column("xpos", "xpos", sentence.XPOS),
    Column("feats", "feats", sentence.FEATS),
    _Lemmas("lemmas", "lemmas", sentence.LEMMA),
]


def predicted(settings: Mapping[str, Any]) -> list[Column]:
    return [column for column in COLUMNS if settings.get(column.switch)]


def clear_predicted(given: Sentence, settings: Mapping[str, Any]) -> None:
    for column in predicted(settings):
        for row in given.rows:
            row[column.place] = EMPTY
