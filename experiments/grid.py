"""The paper's Tables 1 and 3: the configuration of each row, its scores, and what to compare."""

from typing import NamedTuple

from bist.core.settings import GRAPH, TRANSITION


class Configuration(NamedTuple):
    parser: str
    flags: tuple[str, ...] = ()  # for training


CONFIGURATIONS = {
    "graph": Configuration(GRAPH),
    "simple": Configuration(TRANSITION, ("--features", "simple")),
    "extended": Configuration(TRANSITION),
    "graph-no-tags": Configuration(GRAPH, ("--tags", "none")),
    "graph-no-labeller": Configuration(GRAPH, ("--no-labels",)),
    "graph-no-augmentation": Configuration(GRAPH, ("--no-cost-augmentation",)),
    "graph-tree-margin": Configuration(GRAPH, ("--no-cost-augmentation", "--tree-margin", "1")),
    "extended-no-tags": Configuration(TRANSITION, ("--tags", "none")),
    "extended-no-oracle": Configuration(TRANSITION, ("--no-exploration",)),
}


class Cell(NamedTuple):
    """One system to train: a configuration, with or without pretrained word vectors."""

    configuration: str
    vectors: bool = False

    @property
    def name(self) -> str:
        return f"{self.configuration}+vectors" if self.vectors else self.configuration


def _pretrained(configuration: str) -> Cell:
    return Cell(configuration, vectors=True)


PaperScores = tuple[float, float | None]  # UAS, and LAS if the parser gives labels


class PaperRow(NamedTuple):
    """A row of a table, with the paper's scores. A row that we have added has none."""

    title: str
    cell: Cell
    ptb: PaperScores | None  # for Stanford dependencies
    ctb: PaperScores | None


# On the test split. "4 vectors" and "11 vectors" count the BiLSTM vectors that the MLP reads.
TABLE_1 = [
    PaperRow("Graph", Cell("graph"), (93.1, 91.0), (86.6, 85.1)),
    PaperRow("Transition, 4 vectors", Cell("simple"), (93.1, 91.0), (86.2, 85.0)),
    PaperRow("Transition, 11 vectors", Cell("extended"), (93.2, 91.2), (86.5, 84.9)),
    PaperRow("Graph, pretrained", _pretrained("graph"), (93.0, 90.9), (86.5, 84.9)),
    PaperRow(
        "Transition, 4 vectors, pretrained", _pretrained("simple"), (93.6, 91.5), (87.4, 85.9)
    ),
    PaperRow(
        "Transition, 11 vectors, pretrained", _pretrained("extended"), (93.9, 91.9), (87.6, 86.1)
    ),
]
# The ablations, on the dev split.
TABLE_3 = [
    PaperRow("Graph", Cell("graph"), (93.3, 91.0), (87.0, 85.4)),
    PaperRow("- tags", Cell("graph-no-tags"), (92.9, 89.8), (80.6, 76.8)),
    PaperRow("- arc labeller", Cell("graph-no-labeller"), (92.7, None), (86.2, None)),
    PaperRow("- cost augmentation", Cell("graph-no-augmentation"), (81.3, 79.4), (52.6, 51.7)),
    PaperRow("- cost augmentation, margin 1", Cell("graph-tree-margin"), None, None),
    PaperRow(
        "Transition, 11 vectors, pretrained", _pretrained("extended"), (93.8, 91.5), (87.8, 86.0)
    ),
    PaperRow("- tags", _pretrained("extended-no-tags"), (93.4, 91.2), (83.4, 81.6)),
    PaperRow("- dynamic oracle", _pretrained("extended-no-oracle"), (93.5, 91.4), (87.5, 85.9)),
]


class Comparison(NamedTuple):
    """One of the paper's findings, as the gain of a system over a baseline."""

    title: str
    split: str  # "test" follows Table 1, and "dev" Table 3
    baseline: Cell
    system: Cell


COMPARISONS = [
    Comparison("4 vectors over graph", "test", Cell("graph"), Cell("simple")),
    Comparison("11 vectors over 4", "test", Cell("simple"), Cell("extended")),
    Comparison("11 over 4, pretrained", "test", _pretrained("simple"), _pretrained("extended")),
    Comparison("Pretraining, graph", "test", Cell("graph"), _pretrained("graph")),
    Comparison("Pretraining, 4 vectors", "test", Cell("simple"), _pretrained("simple")),
    Comparison("Pretraining, 11 vectors", "test", Cell("extended"), _pretrained("extended")),
    Comparison("Tags, graph", "dev", Cell("graph-no-tags"), Cell("graph")),
    Comparison("Tags, transition", "dev", _pretrained("extended-no-tags"), _pretrained("extended")),
    Comparison("Arc labeller", "dev", Cell("graph-no-labeller"), Cell("graph")),
    Comparison("Cost augmentation", "dev", Cell("graph-no-augmentation"), Cell("graph")),
    Comparison("Cost augmentation over margin 1", "dev", Cell("graph-tree-margin"), Cell("graph")),
    Comparison("Dynamic oracle", "dev", _pretrained("extended-no-oracle"), _pretrained("extended")),
]


def runnable_cell(cell: Cell, split: str, has_vectors: bool) -> Cell | None:
    """Return what to run for a cell on a corpus that may lack pretrained vectors.

    If they are lacking, Table 1 leaves the row out, and Table 3 runs it without them.
    """
    if has_vectors or not cell.vectors:
        return cell
    return Cell(cell.configuration) if split == "dev" else None


def needed_cells(has_vectors: bool) -> dict[Cell, set[str]]:
    """Return each cell to train, once even if both tables have it, with the splits to score."""
    splits_by_cell: dict[Cell, set[str]] = {}
    for split, table in ("test", TABLE_1), ("dev", TABLE_3):
        for row in table:
            cell = runnable_cell(row.cell, split, has_vectors)
            if cell:
                splits_by_cell.setdefault(cell, set()).add(split)
    return splits_by_cell
