"""The settings that only training reads; all groups together, as the flags are; and the presets."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from bist.constraints.patterns import ConstraintSettings
from bist.contextual.record import ContextualSettings
from bist.core.errors import BistError, quote
from bist.core.settings import GRAPH, TRANSITION, Group, Objective, Shape, flag, setting
from bist.languages.model_languages import LanguageSettings
from bist.morphology.columns import MorphologySettings
from bist.splitting.learned import SplitterSettings

# What a trained model can gain, since it changes none of its arrays.
ADDABLE_PARTS = "splitter", "xpos", "feats", "lemmas"


@dataclass(frozen=True)
class Schedule(Group):
    """the run"""

    epochs: int = setting(30, "passes over the training data", bounds=(1, 100_000))
    patience: int = setting(
        0, "stop after this many epochs without a better dev score; 0 never", bounds=(0, 100_000)
    )
    seed: int = setting(1, "seed of every random source", bounds=(0, 2**32 - 1))
    convention: str = setting("ud", "how dev is scored", choices=("ud", "conllx", "ptb"))
    learning_rate: float = setting(0.001, "Adam's step size", bounds=(1e-9, 10))
    update_every: int = setting(50, "non-zero losses before an update", bounds=(1, 10**9))
    batch_sentences: int = setting(
        0, "most sentences in one graph; 0 fits them to the next update", bounds=(0, 10**9)
    )

    # Beyond the paper.
    fit: bool = setting(
        False, "fit epochs and updates to the data, and choose the epoch by all columns"
    )
    decay: bool = setting(False, "let the learning rate fall over the run")
    beta2: float = setting(0.999, "decay of Adam's second moment", bounds=(0.5, 0.99999))
    average: bool = setting(False, "keep a moving average of the weights as the model")
    group_by_length: bool = setting(False, "learn from sentences of similar length together")


@dataclass(frozen=True)
class DataSettings(Group):
    """the data"""

    extrn_limit: int = setting(
        20_000, "pretrained vectors to keep beyond the training words'", bounds=(0, 10**9)
    )

    # Beyond the paper.
    word_limit: int = setting(
        0, "give only this many new words an embedding; 0 for all", bounds=(0, 10**9)
    )
    partial: bool = setting(False, "accept _ as HEAD, and learn from what is given")
    alter: float = setting(
        0.0, "share of sentences learned in lower or in upper case", bounds=(0, 1)
    )
    silver_words: int = setting(400_000, "words of --silver in each epoch", bounds=(1, 10**11))
    silver_min_count: int = setting(
        5, "how often a word must occur in --silver to be learned", bounds=(1, 10**9)
    )


@dataclass(frozen=True)
class Settings(
    ContextualSettings,
    LanguageSettings,
    ConstraintSettings,
    MorphologySettings,
    SplitterSettings,
    DataSettings,
    Objective,
    Shape,
    Schedule,
):
    def __post_init__(self) -> None:
        super().__post_init__()
        for own in fields(self):
            parser = own.metadata["parser"]
            if parser not in (None, self.parser) and getattr(self, own.name) != own.default:
                raise BistError(f"{flag(own.name)} concerns only the {parser} parser")
        if self.tagger and self.tags == "upos":
            raise BistError("--tagger predicts UPOS, so --tags upos needs --no-tagger")
        if self.xpos and self.tags == "xpos":
            raise BistError("--xpos predicts XPOS, so --tags xpos needs --no-xpos")

    @classmethod
    def given(cls, values: Mapping[str, Any]) -> "Settings":
        if unknown := set(values) - {own.name for own in fields(cls)}:
            raise BistError(f"there is no setting {quote(min(unknown))}")
        return cls(**values)


GROUPS = Settings.__bases__[::-1]
_MODERN = {
    "tags": "none",
    "tagger": True,
    "char_dim": 50,
    "nonprojective": True,
    "loss": "cross-entropy",
    "dropout": 0.33,
    "average": True,
    "learning_rate": 0.004,
    "beta2": 0.95,
    "update_every": 400,
    "group_by_length": True,
}
_FULL = {
    **_MODERN,
    **dict.fromkeys([*ADDABLE_PARTS, "agreement", "constraints", "languages"], True),
    **dict.fromkeys(["fold", "fit", "decay"], True),
    "affix_dim": 64,
    "alter": 0.1,
}
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "paper": {GRAPH: {}, TRANSITION: {}},
    "modern": {GRAPH: {**_MODERN, "biaffine": True}, TRANSITION: _MODERN},
    "full": {GRAPH: {**_FULL, "biaffine": True}, TRANSITION: _FULL},
}
