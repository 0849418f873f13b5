"""The protocols between an engine and the decoders, and the import of a parser's classes.

An engine (DyNet or ONNX Runtime) only computes scores. Every decision is taken outside it, above
all in a parser's `search`, so that both engines share the decoding.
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
    """Import the class in a parser's module `search`, `scorer`, `losses` or `onnx_scorer`.

    The import is late because the parsers import `bist`. Each module exports its class under the
    module's name in capitals, such as `SEARCH`. That name is annotated with the protocol, so mypy
    checks the class against it.
    """
    imported = importlib.import_module(f"{PACKAGES[parser]}.{module}")
    return getattr(imported, module.upper())


def search_class(parser: str) -> "type[Search]":
    return cast("type[Search]", parser_class(parser, "search"))


def as_masks(allowed: Any) -> Floats:
    """Turn an array of booleans into numbers to add to scores: 0 if allowed, else FORBIDDEN."""
    return np.where(allowed, 0, FORBIDDEN).astype(np.float32)


class ClassScores(Protocol):
    """Scores of shape (items, classes). They stay in the engine, since copying them out is slow."""

    def array(self) -> Floats:
        """Copy all the scores out."""

    def best(self, masks: Floats | None = None, rows: Sequence[int] = ()) -> list[int]:
        """Return each item's best class, after adding masks[rows[i]] to the scores of item i."""


class BatchScores(Protocol):
    """An engine's scores for one batch."""

    @property
    def parser(self) -> Any:
        """The scores of arcs or moves. Each parser's `search` defines the protocol for them."""

    def column(self, name: str, tokens: Indices) -> ClassScores:
        """Score the classes of a column, such as "upos", for these tokens of the batch."""


class Engine(Protocol):
    """A network that is ready to parse."""

    batch_budget: int  # the most that the sentences of one batch may cost together

    def batch_cost(self, length: int) -> int:
        """Return how much of the budget a sentence of `length` words takes."""

    def scores(self, batches: Sequence[Batch]) -> Iterator[AbstractContextManager[BatchScores]]:
        """Yield a context manager for each batch. Its scores are valid only in that `with`."""


class PretokenBatch(NamedTuple):
    """Chunks of text, cut into pre-tokens, that the splitter reads together."""

    features: Indices  # (distinct pre-tokens, features): rows of one table, which are summed
    pretokens: Indices  # (pre-tokens,): each pre-token's index in `features`
    lengths: list[int]  # the number of pre-tokens in each chunk


KINDS_OF_END = 3  # the classes of `PretokenScores.ends`


class PretokenScores(Protocol):
    """The splitter's scores for one batch."""

    def ends(self) -> ClassScores:
        """Score what ends after each pre-token: nothing, a token, or a sentence."""

    def expansions(self, pretokens: Indices, /) -> ClassScores:
        """Score the rules that expand a multiword token, if one ends with these pre-tokens."""


class SplitterEngine(Protocol):
    """The splitter's network, ready to split."""

    batch_budget: int  # in pre-tokens

    def scores(self, batch: PretokenBatch) -> AbstractContextManager[PretokenScores]: ...


class OtherArcs(NamedTuple):
    """Beyond the paper: the arcs that could replace a word's arc, if that violates a constraint."""

    heads: list[int]
    costs: Floats  # (heads, labels): how much score the tree would lose by each


class SearchResult(NamedTuple):
    """What a search finds for a batch."""

    trees: list[Tree]
    other_arcs: Callable[[int, int], OtherArcs]  # takes a sentence and a word, both counted from 0
    evidence: Floats | None = None  # (words, 3), if asked for: see `analysis.confidence`


class Search(Protocol):
    """One parser's decoder."""

    root_first: ClassVar[bool]  # whether ROOT stands before a sentence's words, or after them

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None: ...

    @staticmethod
    def learnable(tree: Tree, shape: Shape) -> Tree | None:
        """Return a gold tree in the form that this parser learns, or None if it cannot learn it."""

    def __call__(self, batch: Batch, scores: Any, evidence: bool) -> SearchResult:
        """Decode a batch. `scores` is `BatchScores.parser`; `evidence` asks for the log odds."""
