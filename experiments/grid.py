"""The configurations of the paper's tables, its figures, and its findings as comparisons."""

from typing import NamedTuple

from bist.core.settings import GRAPH, TRANSITION

Figures = tuple[float, float | None]  # UAS and LAS


class Variant(NamedTuple):
    parser: str
    flags: tuple[str, ...] = ()


CONFIGURATIONS = {
    "graph": Variant(GRAPH),
    "simple": Variant(TRANSITION, ("--features", "simple")),
    "extended": Variant(TRANSITION),
    "graph-no-tags": Variant(GRAPH, ("--tags", "none")),
    "graph-no-labeller": Variant(GRAPH, ("--no-labels",)),
    "graph-no-augmentation": Variant(GRAPH, ("--no-cost-augmentation",)),
    "graph-tree-margin": Variant(GRAPH, ("--no-cost-augmentation", "--tree-margin", "1")),
    "extended-no-tags": Variant(TRANSITION, ("--tags", "none")),
    "extended-no-oracle": Variant(TRANSITION, ("--no-exploration",)),
}


class Cell(NamedTuple):
    """A configuration, with or without pretrained vectors."""

    configuration: str
    vectors: bool = False

    @property
    def name(self) -> str:
        return self.configuration + "+vectors" * self.vectors


class PaperRow(NamedTuple):
    title: str
    cell: Cell
    ptb: Figures | None  # the paper's, for Stanford dependencies
    ctb: Figures | None


TABLE_1 = [
    PaperRow("Graph", Cell("graph"), (93.1, 91.0), (86.6, 85.1)),
    PaperRow("Transition, 4 vectors", Cell("simple"), (93.1, 91.0), (86.2, 85.0)),
    PaperRow("Transition, 11 vectors", Cell("extended"), (93.2, 91.2), (86.5, 84.9)),
    PaperRow("Graph, pretrained", Cell("graph", True), (93.0, 90.9), (86.5, 84.9)),
    PaperRow("Transition, 4 vectors, pretrained", Cell("simple", True), (93.6, 91.5), (87.4, 85.9)),
    PaperRow(
        "Transition, 11 vectors, pretrained", Cell("extended", True), (93.9, 91.9), (87.6, 86.1)
    ),
]
TABLE_3 = [
    PaperRow("Graph", Cell("graph"), (93.3, 91.0), (87.0, 85.4)),
    PaperRow("- tags", Cell("graph-no-tags"), (92.9, 89.8), (80.6, 76.8)),
    PaperRow("- arc labeller", Cell("graph-no-labeller"), (92.7, None), (86.2, None)),
    PaperRow("- cost augmentation", Cell("graph-no-augmentation"), (81.3, 79.4), (52.6, 51.7)),
    PaperRow("- cost augmentation, margin 1", Cell("graph-tree-margin"), None, None),
    PaperRow(
        "Transition, 11 vectors, pretrained", Cell("extended", True), (93.8, 91.5), (87.8, 86.0)
    ),
    PaperRow("- tags", Cell("extended-no-tags", True), (93.4, 91.2), (83.4, 81.6)),
    PaperRow("- dynamic oracle", Cell("extended-no-oracle", True), (93.5, 91.4), (87.5, 85.9)),
]


class Comparison(NamedTuple):
    """B against A. Those on dev follow Table 3, and go without vectors where there are none."""

    title: str
    split: str
    a: Cell
    b: Cell


COMPARISONS = [
    Comparison("4 vectors over graph", "test", Cell("graph"), Cell("simple")),
    Comparison("11 vectors over 4", "test", Cell("simple"), Cell("extended")),
    Comparison("11 over 4, pretrained", "test", Cell("simple", True), Cell("extended", True)),
    Comparison("Pretraining, graph", "test", Cell("graph"), Cell("graph", True)),
    Comparison("Pretraining, 4 vectors", "test", Cell("simple"), Cell("simple", True)),
    Comparison("Pretraining, 11 vectors", "test", Cell("extended"), Cell("extended", True)),
    Comparison("Tags, graph", "dev", Cell("graph-no-tags"), Cell("graph")),
    Comparison("Tags, transition", "dev", Cell("extended-no-tags", True), Cell("extended", True)),
    Comparison("Arc labeller", "dev", Cell("graph-no-labeller"), Cell("graph")),
    Comparison("Cost augmentation", "dev", Cell("graph-no-augmentation"), Cell("graph")),
    Comparison("Cost augmentation over margin 1", "dev", Cell("graph-tree-margin"), Cell("graph")),
    Comparison("Dynamic oracle", "dev", Cell("extended-no-oracle", True), Cell("extended", True)),
]


def available(cell: Cell, split: str, has_vectors: bool) -> Cell | None:
    """What to run for a cell. Without vectors, Table 1 leaves it out and Table 3 does without."""
    if has_vectors or not cell.vectors:
        return cell
    return Cell(cell.configuration) if split == "dev" else None


def needed_cells(has_vectors: bool) -> dict[Cell, set[str]]:
    """Each cell to train, once, with the splits to score it on."""
    cells: dict[Cell, set[str]] = {}
    for split, table in ("test", TABLE_1), ("dev", TABLE_3):
        for row in table:
            if cell := available(row.cell, split, has_vectors):
                cells.setdefault(cell, set()).add(split)
    return cells
