"""Everything that decides what is learned. The defaults are the paper's (its Table 2).

Each field is also a command-line flag and an argument of `bist.train`. DyNet aborts the process
on some bad values, so every one is checked here, whether it comes from a user or a model file.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from bist.core.errors import BistError, quote

GRAPH, TRANSITION = "graph", "transition"
MAX_STACK_ITEMS = 16
PACKAGES = {GRAPH: "bmstparser", TRANSITION: "barchybrid"}
# What a trained model can gain, since it changes none of its arrays.
ADDABLE_PARTS = "splitter", "xpos", "feats", "lemmas"


def _setting(
    default: Any,
    meaning: str,
    *,
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
    network: bool = False,  # whether a trained model fixes it
    parser: str | None = None,  # the one parser that it concerns
    since: int = 1,  # the format of model files that first held it
) -> Any:
    rules = {"bounds": bounds, "choices": choices, "network": network, "parser": parser}
    return field(default=default, metadata={"meaning": meaning, "since": since, **rules})


def _size(default: int, meaning: str, low: int = 1, high: int = 2048, since: int = 1) -> Any:
    return _setting(default, meaning, bounds=(low, high), network=True, since=since)


def _part(meaning: str, since: int = 2) -> Any:
    return _setting(False, meaning, network=True, since=since)


@dataclass(frozen=True)
class _Run:
    """the run"""

    parser: str = _setting(GRAPH, "which parser", choices=(GRAPH, TRANSITION), network=True)
    epochs: int = _setting(30, "passes over the training data", bounds=(1, 100_000))
    patience: int = _setting(
        0, "stop after this many epochs without a better dev score; 0 never", bounds=(0, 100_000)
    )
    seed: int = _setting(1, "seed of every random source", bounds=(0, 2**32 - 1))
    convention: str = _setting("ud", "how dev is scored", choices=("ud", "conllx", "ptb"))


@dataclass(frozen=True)
class _Output:
    """what the model fills in (all but --labels go beyond the paper)"""

    labels: bool = _setting(True, "off: learn heads only, and write _ as DEPREL", network=True)
    nonprojective: bool = _setting(False, "allow crossing arcs", network=True)
    splitter: bool = _part("learn to find tokens, sentences and multiword tokens")
    tagger: bool = _part("predict UPOS jointly", since=1)
    xpos: bool = _part("predict XPOS jointly")
    feats: bool = _part("predict FEATS jointly")
    lemmas: bool = _part("predict lemmas jointly")
    agreement: bool = _part("score features one by one, and choose them with the tags", since=3)
    constraints: bool = _part("avoid patterns that the treebank never shows", since=3)
    languages: bool = _part("tell languages apart, by file names such as de_gsd-...", since=3)


@dataclass(frozen=True)
class _Input:
    """what the model reads of a word"""

    word_dim: int = _size(100, "size of a word embedding")
    tags: str = _setting(
        "auto",
        "the tag column to read; auto takes XPOS if most training words have one, else UPOS",
        choices=("auto", "xpos", "upos", "none"),
        network=True,
    )
    tag_dim: int = _size(25, "size of a tag embedding; 0 drops tags", low=0)
    extrn_limit: int = _setting(
        20_000, "pretrained vectors to keep beyond the training words'", bounds=(0, 10**9)
    )

    # Beyond the paper.
    tune_vectors: bool = _setting(True, "off: pretrained vectors stay as they are")
    word_limit: int = _setting(
        0, "give only this many new words an embedding; 0 for all", bounds=(0, 10**9), since=3
    )
    char_dim: int = _size(0, "units in each direction of a character BiLSTM; 0 for none", low=0)
    affix_dim: int = _size(0, "size of an embedding of affixes; 0 for none", low=0, since=3)
    fold: bool = _part("read quotes and dashes of all shapes alike, and skip invisible characters")
    contextual_layers: str = _setting(
        "auto", "the transformer's layers to average, such as 5-9", network=True, since=2
    )
    contextual_dim: int = _size(256, "size that its vectors are projected to", since=2)
    as_written: bool = _part("it reads the text, not word by word; on with --contextual", since=3)


@dataclass(frozen=True)
class _Network:
    """the size of the network"""

    lstm_dim: int = _size(125, "LSTM units in each direction")
    lstm_layers: int = _size(2, "BiLSTM layers", high=8)
    bilstm: bool = _setting(True, "off: a tanh projection replaces the BiLSTM", network=True)
    hidden: int = _size(100, "hidden units of each MLP")
    hidden2: int = _size(0, "units of a second MLP layer; 0 for none", low=0)
    activation: str = _setting(
        "tanh", "the MLPs' activation", choices=("tanh", "sigmoid", "relu", "tanh3"), network=True
    )
    splitter_dim: int = _size(64, "the splitter's LSTM units in each direction", since=3)


@dataclass(frozen=True)
class _Learning:
    """how it learns"""

    learning_rate: float = _setting(0.001, "Adam's step size", bounds=(1e-9, 10))
    update_every: int = _setting(50, "non-zero losses before an update", bounds=(1, 10**9))
    batch_sentences: int = _setting(
        0, "most sentences in one graph; 0 fits them to the next update", bounds=(0, 10**9)
    )
    word_dropout: float = _setting(
        0.25, "a word seen c times is dropped with probability a / (c + a)", bounds=(0, 1e6)
    )

    # Beyond the paper.
    fit: bool = _setting(
        False, "fit epochs and updates to the data, and choose the epoch by all columns", since=3
    )
    decay: bool = _setting(False, "let the learning rate fall over the run", since=3)
    loss: str = _setting("hinge", "the loss", choices=("hinge", "cross-entropy"))
    dropout: float = _setting(0.0, "dropout before and after each BiLSTM layer", bounds=(0, 0.9))
    beta2: float = _setting(0.999, "decay of Adam's second moment", bounds=(0.5, 0.99999))
    average: bool = _setting(False, "keep a moving average of the weights as the model")
    group_by_length: bool = _setting(False, "learn from sentences of similar length together")
    splitter_epochs: int = _setting(20, "the splitter's own epochs", bounds=(1, 100_000), since=2)


@dataclass(frozen=True)
class _Data:
    """what else it learns from (beyond the paper)"""

    partial: bool = _setting(False, "accept _ as HEAD, and learn from what is given", since=2)
    alter: float = _setting(
        0.0, "share of sentences learned in other case, or contracted", bounds=(0, 1), since=2
    )
    silver_words: int = _setting(
        400_000, "words of --silver in each epoch", bounds=(1, 10**11), since=2
    )
    silver_min_count: int = _setting(
        5, "how often a word must occur in --silver to be learned", bounds=(1, 10**9), since=2
    )


@dataclass(frozen=True)
class _Transition:
    """the transition parser"""

    features: str = _setting(
        "extended",
        "the stack's and the buffer's top words alone, or with their outermost children",
        choices=("simple", "extended"),
        network=True,
        parser=TRANSITION,
    )
    stack_items: int = _setting(
        3,
        "stack items among the features",
        bounds=(1, MAX_STACK_ITEMS),
        network=True,
        parser=TRANSITION,
    )
    own_vectors: bool = _setting(
        True, "off: only the items' children are features", network=True, parser=TRANSITION
    )
    descendants: bool = _setting(
        False, "outermost descendants replace outermost children", network=True, parser=TRANSITION
    )
    exploration: bool = _setting(True, "off: follow only correct moves", parser=TRANSITION)
    aggressive_exploration: float = _setting(
        0.1,
        "probability of following a wrong move that trails by less than the margin",
        bounds=(0, 1),
        parser=TRANSITION,
    )


@dataclass(frozen=True)
class _Graph:
    """the graph parser"""

    cost_augmentation: bool = _setting(True, "off: no bonus for wrong arcs", parser=GRAPH)
    tree_margin: float = _setting(
        0.0, "margin for the whole tree, without cost augmentation", bounds=(0, 1e3), parser=GRAPH
    )
    clamp: bool = _setting(
        True, "off: update even when a non-projective gold tree scores best", parser=GRAPH
    )
    biaffine: bool = _setting(False, "score arcs by a biaffine form", network=True, parser=GRAPH)


# Each is a section of --help, which its docstring heads.
GROUPS = _Run, _Output, _Input, _Network, _Learning, _Data, _Transition, _Graph


@dataclass(frozen=True)
class Settings(_Graph, _Transition, _Data, _Learning, _Network, _Input, _Output, _Run):
    def __post_init__(self) -> None:
        for setting in fields(self):
            value, rules, name = getattr(self, setting.name), setting.metadata, flag(setting.name)
            if isinstance(value, np.generic):
                object.__setattr__(self, setting.name, value := value.item())
            kind, shown = type(setting.default), quote(str(value))
            if type(value) is not kind and (type(value), kind) != (int, float):
                raise BistError(f"{name} must be of type {kind.__name__}, not {shown}")
            if rules["choices"] and value not in rules["choices"]:
                raise BistError(f"{name} must be one of {', '.join(rules['choices'])}, not {shown}")
            if rules["bounds"] and not rules["bounds"][0] <= value <= rules["bounds"][1]:
                low, high = rules["bounds"]
                raise BistError(f"{name} must be between {low} and {high}, not {shown}")
            if rules["parser"] not in (None, self.parser) and value != setting.default:
                raise BistError(f"{name} concerns only the {rules['parser']} parser")
        if self.features == "simple" and not self.own_vectors:
            raise BistError("--features simple with --no-own-vectors leaves no feature")
        if self.tagger and self.tags == "upos":
            raise BistError("--tagger predicts UPOS, so --tags upos needs --no-tagger")
        if self.agreement and not self.tagger:
            raise BistError("--agreement needs --tagger")
        if self.xpos and self.tags == "xpos":
            raise BistError("--xpos predicts XPOS, so --tags xpos needs --no-xpos")
        if not re.fullmatch(r"auto|[0-9]{1,3}(-[0-9]{1,3})?", self.contextual_layers):
            raise BistError("--contextual-layers must be auto, a layer, or a range such as 5-9")
        if self.tree_margin and (self.cost_augmentation or self.loss != "hinge"):
            raise BistError("--tree-margin needs --no-cost-augmentation and the hinge loss")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        if unknown := set(values) - {setting.name for setting in fields(cls)}:
            raise BistError(f"there is no setting {quote(min(unknown))}")
        return cls(**values)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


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
