"""What an analysis asks of an engine, and the one way to a parser's package.

An engine only answers with numbers. All that decides between them is in this layer, or in a
parser's `search`.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, Protocol, cast

import numpy as np

from bist.analysis.batch import Batch
from bist.core.arrays import Floats, Indices
from bist.core.settings import PACKAGES, Shape
from bist.core.trees import Tree
from bist.core.vocab import Vocabulary

# Added to a score to rule it out. DyNet is compiled with fast maths, which makes infinity unsafe.
FORBIDDEN = -1e35


def parser_class(parser: str, module: str) -> object:
    """The class in a parser's `search`, `scorer`, `losses` or `onnx_scorer`.

    They import us, so this is late. Each exports its class under its own name in capitals,
    annotated with the protocol, which is how mypy holds it to that.
    """
    return getattr(importlib.import_module(f"{PACKAGES[parser]}.{module}"), module.upper())


def search_class(parser: str) -> "type[Search]":
    return cast("type[Search]", parser_class(parser, "search"))


def as_masks(allowed: Any) -> Floats:
    return np.where(allowed, 0, FORBIDDEN).astype(np.float32)


class ClassScores(Protocol):
    """(items, classes). They stay within the engine until asked for, since moving them is slow."""

    def array(self) -> Floats: ...

    def best(self, masks: Floats | None = None, rows: Sequence[int] = ()) -> list[int]:
        """Each item's best class, once item i's scores have masks[rows[i]] added."""


class BatchScores(Protocol):
    """An engine's answers about one batch."""

    @property
    def parser(self) -> Any:
        """What the parser's search asks; each search states its own protocol."""

    def column(self, name: str, tokens: Indices) -> ClassScores: ...


class Engine(Protocol):
    """A network, ready to parse."""

    batch_budget: int

    def batch_cost(self, length: int) -> int:
        """How much of the budget a sentence of so many words takes."""

    def scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[BatchScores]]:
        """For each batch in turn, a block within which its scores may be asked for."""


class PretokenBatch(NamedTuple):
    """Stretches of text that the splitter reads together."""

    features: Indices  # (distinct pieces, features): rows of one table, which are summed
    pieces: Indices  # (pieces,): each piece's place in `features`
    lengths: list[int]  # of the stretches


class PretokenScores(Protocol):
    def ends(self) -> ClassScores: ...

    def expansions(self, pieces: Indices) -> ClassScores: ...


class SplitterEngine(Protocol):
    batch_budget: int  # in pieces

    def scores(self, batch: PretokenBatch) -> AbstractContextManager[PretokenScores]: ...


class OtherArcs(NamedTuple):
    """Beyond the paper: what else a word's arc could be."""

    heads: list[int]
    costs: Floats  # (heads, labels): how much score each gives up


class Found(NamedTuple):
    """A batch's trees; and, if asked for, (words, 3) log odds, as `confidence` describes them."""

    trees: list[Tree]
    other_arcs: Callable[[int, int], OtherArcs]  # of a sentence's word, both counted from 0
    evidence: Floats | None = None


class Search(Protocol):
    """All of one parser's decoding."""

    root_first: ClassVar[bool]

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None: ...

    @staticmethod
    def learnable(tree: Tree, shape: Shape) -> Tree | None:
        """A gold tree in the form that this parser learns, or None if it cannot."""

    def __call__(self, batch: Batch, scores: Any, evidence: bool) -> Found: ...
