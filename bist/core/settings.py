"""The shape of the network and what it learns by. The defaults are the paper's (its Table 2).

Settings come in groups, and each part beyond the paper has its own. A field is also a flag of the
training commands. DyNet aborts the process on some bad values, so every one is checked here,
whether it comes from a user or a model file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import numpy as np

from bist.core.errors import BistError, quote

GRAPH, TRANSITION = "graph", "transition"
MAX_STACK_ITEMS = 16
PACKAGES = {GRAPH: "bmstparser", TRANSITION: "barchybrid"}

Setting = bool | int | float | str
Own = TypeVar("Own", bound="Group")


class UnknownChoice(BistError):
    """A setting's value is not among its choices. In a model file, a newer release wrote it."""


def setting(
    default: Setting,
    meaning: str,
    *,
    bounds: tuple[float, float] | None = None,
    choices: tuple[str, ...] | None = None,
    network: bool = False,  # whether a trained model fixes it
    parser: str | None = None,  # the one parser that it concerns
) -> Any:
    rules = {"bounds": bounds, "choices": choices, "network": network, "parser": parser}
    return field(default=default, metadata={"meaning": meaning, **rules})


def size(default: int, meaning: str, low: int = 1, high: int = 2048) -> Any:
    return setting(default, meaning, bounds=(low, high), network=True)


def component(meaning: str) -> Any:
    return setting(False, meaning, network=True)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Group:
    """Each is a section of --help, which its docstring heads."""

    @classmethod
    def of(cls: type[Own], values: Mapping[str, Any]) -> Own:
        """Its own among a model's settings. So a later release may add a training flag."""
        return cls(**{own.name: values[own.name] for own in fields(cls) if own.name in values})

    def __post_init__(self) -> None:
        for own in fields(self):
            value, rules, name = getattr(self, own.name), own.metadata, flag(own.name)
            if isinstance(value, np.generic):
                object.__setattr__(self, own.name, value := value.item())
            kind, shown = type(own.default), quote(str(value))
            if type(value) is not kind and (type(value), kind) != (int, float):
                raise BistError(f"{name} must be of type {kind.__name__}, not {shown}")
            if rules["choices"] and value not in rules["choices"]:
                choices = ", ".join(rules["choices"])
                raise UnknownChoice(f"{name} must be one of {choices}, not {shown}")
            if rules["bounds"] and not rules["bounds"][0] <= value <= rules["bounds"][1]:
                low, high = rules["bounds"]
                raise BistError(f"{name} must be between {low} and {high}, not {shown}")


@dataclass(frozen=True)
class Shape(Group):
    """the network"""

    parser: str = setting(GRAPH, "which parser", choices=(GRAPH, TRANSITION), network=True)
    labels: bool = setting(True, "off: learn heads only, and write _ as DEPREL", network=True)
    word_dim: int = size(100, "size of a word embedding")
    tags: str = setting(
        "auto",
        "the tag column to read; auto takes XPOS if most training words have one, else UPOS",
        choices=("auto", "xpos", "upos", "none"),
        network=True,
    )
    tag_dim: int = size(25, "size of a tag embedding; 0 drops tags", low=0)
    lstm_dim: int = size(125, "LSTM units in each direction")
    lstm_layers: int = size(2, "BiLSTM layers", high=8)
    bilstm: bool = setting(True, "off: a tanh projection replaces the BiLSTM", network=True)
    hidden: int = size(100, "hidden units of each MLP")
    hidden2: int = size(0, "units of a second MLP layer; 0 for none", low=0)
    activation: str = setting(
        "tanh", "the MLPs' activation", choices=("tanh", "sigmoid", "relu", "tanh3"), network=True
    )
    features: str = setting(
        "extended",
        "the stack's and the buffer's top words alone, or with their outermost children",
        choices=("simple", "extended"),
        network=True,
        parser=TRANSITION,
    )
    stack_items: int = setting(
        3,
        "stack items among the features",
        bounds=(1, MAX_STACK_ITEMS),
        network=True,
        parser=TRANSITION,
    )
    own_vectors: bool = setting(
        True, "off: only the items' children are features", network=True, parser=TRANSITION
    )
    descendants: bool = setting(
        False, "outermost descendants replace outermost children", network=True, parser=TRANSITION
    )

    # Beyond the paper.
    nonprojective: bool = setting(False, "allow crossing arcs", network=True)
    biaffine: bool = setting(False, "score arcs by a biaffine form", network=True, parser=GRAPH)
    tune_vectors: bool = setting(True, "off: pretrained vectors stay as they are")
    char_dim: int = size(0, "units in each direction of a character BiLSTM; 0 for none", low=0)
    affix_dim: int = size(0, "size of an embedding of affixes; 0 for none", low=0)
    fold: bool = component(
        "read quotes and dashes of all shapes alike, and skip invisible characters"
    )
    contextual_dim: int = size(256, "size that its vectors are projected to")
    as_written: bool = component(
        "a transformer reads the text, not word by word; on with --contextual"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.features == "simple" and not self.own_vectors:
            raise BistError("--features simple with --no-own-vectors leaves no feature")


@dataclass(frozen=True)
class Objective(Group):
    """the losses and the dropout"""

    word_dropout: float = setting(
        0.25, "a word seen c times is dropped with probability a / (c + a)", bounds=(0, 1e6)
    )
    exploration: bool = setting(True, "off: follow only correct moves", parser=TRANSITION)
    aggressive_exploration: float = setting(
        0.1,
        "probability of following a wrong move that trails by less than the margin",
        bounds=(0, 1),
        parser=TRANSITION,
    )
    cost_augmentation: bool = setting(True, "off: no bonus for wrong arcs", parser=GRAPH)
    tree_margin: float = setting(
        0.0, "margin for the whole tree, without cost augmentation", bounds=(0, 1e3), parser=GRAPH
    )
    clamp: bool = setting(
        True, "off: update even when a non-projective gold tree scores best", parser=GRAPH
    )

    # Beyond the paper.
    loss: str = setting("hinge", "the loss", choices=("hinge", "cross-entropy"))
    dropout: float = setting(0.0, "dropout before and after each BiLSTM layer", bounds=(0, 0.9))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tree_margin and (self.cost_augmentation or self.loss != "hinge"):
            raise BistError("--tree-margin needs --no-cost-augmentation and the hinge loss")
