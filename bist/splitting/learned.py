"""The splitter's settings, and what a model stores for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from bist.core.edits import Edit, edit_between, lower
from bist.core.folding import fold
from bist.core.settings import Group, component, setting, size
from bist.formats.stored import StoredModel

WHOLE_TOKEN = Edit("lower")  # the first expansion, which leaves a token one word
SEPARATOR = "\n"  # between the words of an expansion


@dataclass(frozen=True)
class SplitterSettings(Group):
    """splitting text (beyond the paper)"""

    splitter: bool = component("learn to find tokens, sentences and multiword tokens")
    splitter_dim: int = size(64, "the splitter's LSTM units in each direction")
    splitter_epochs: int = setting(20, "the splitter's own epochs", bounds=(1, 100_000))


@dataclass(frozen=True)
class PretokenVocabulary:
    """What all of a model's languages share. The first two give rows of weights."""

    SECTION: ClassVar[str] = "splitter"
    features: list[str] = field(default_factory=list)
    expansions: list[Edit] = field(default_factory=list)  # from a multiword token to its words
    words: list[str] = field(default_factory=list)  # of the training text, in lower case
    unspaced: list[int] = field(default_factory=list)  # Unicode blocks of scripts without spaces
    spaced_words: bool = False  # whether a word may hold a space
    reads_lists: bool = False  # whether its features include the language and the word lists


@dataclass(frozen=True)
class Tokenisation:
    """One language's ways of cutting tokens. Forms are in lower case."""

    SECTION: ClassVar[str] = "splitter/"
    expansions: list[int] = field(default_factory=list)  # its own among all
    listed: list[str] = field(default_factory=list)  # words without spaces, and abbreviations
    cut: dict[str, list[int]] = field(default_factory=dict)  # how often whole, and how often cut
    keeps_known_words: bool = False  # whether a word that is known, but not in `cut`, stays whole
    elisions: list[str] = field(default_factory=list)  # tokens such as l', before a letter
    # How verbs carry their pronouns: see `clitics`.
    clitics: dict[str, list[str]] = field(default_factory=dict)
    verb_endings: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    drops_accent: bool = False

    def check(self) -> None:
        if any(len(counts) != 2 for counts in self.cut.values()) or not all(self.clitics.values()):
            raise ValueError("the lists of a language's tokens are malformed")


def with_commonest_features(model: StoredModel, limit: int) -> StoredModel:
    """Of a splitter that was trained from nothing. The rare ones are not worth their megabytes."""
    known, table = model.section(PretokenVocabulary), model.arrays["splitter.features"]
    model = model.with_section(replace(known, features=known.features[:limit]))
    return replace(model, arrays=model.arrays | {"splitter.features": table[: limit + 1]})


def plain_form(form: str) -> str:
    return lower(fold(form))


def expansion_between(token: str, words: Sequence[str]) -> Edit:
    if len(words) < 2:
        return WHOLE_TOKEN
    return edit_between(plain_form(token), SEPARATOR.join(map(plain_form, words)))
