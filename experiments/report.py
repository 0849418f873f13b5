"""The results as Markdown tables, with the paper's scores beside ours."""

import re
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bist.core.errors import printable
from bist.evaluation.significance import across_seeds
from experiments.corpora import STANDARD_SIZES, Corpus
from experiments.grid import (
    COMPARISONS,
    TABLE_1,
    TABLE_3,
    Cell,
    Comparison,
    PaperRow,
    PaperScores,
    runnable_cell,
)
from experiments.runner import CONVENTION, Result, Run

Difference = dict[str, float]  # in UAS: "difference", and the "low" and "high" ends of its interval

_MARKUP = re.compile(
    r"""
      [\\`*|<>&~$#!]
    | \](?=[(\[:])                  # the end of a link's text
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore, unless it is inside a word
    """,
    re.VERBOSE,
)


class Outcome(NamedTuple):
    run: Run
    result: Result

    @property
    def has_failed(self) -> bool:
        return bool(self.result["status"] == "failed")


class Report:
    def __init__(self, corpora: Sequence[Corpus], outcomes: Sequence[Outcome]) -> None:
        self.corpora = corpora
        self.outcomes = outcomes
        # By the corpus's name, and then by the comparison's title.
        self.differences: dict[str, dict[str, Difference | None]] = {}
        for corpus in corpora:
            self.differences[corpus.name] = {
                comparison.title: self._compare(corpus, comparison) for comparison in COMPARISONS
            }

    def _outcomes_of(self, corpus: Corpus, cell: Cell, split: str) -> list[Outcome]:
        """Return the outcomes that a table shows for this cell, one for each seed."""
        trained_cell = runnable_cell(cell, split, corpus.has_vectors)
        return [
            outcome
            for outcome in self.outcomes
            if outcome.run.corpus == corpus and outcome.run.cell == trained_cell
        ]

    def _compare(self, corpus: Corpus, comparison: Comparison) -> Difference | None:
        """Return the system's gain over the baseline, or None if either was not run or failed."""
        split = comparison.split
        baseline = self._outcomes_of(corpus, comparison.baseline, split)
        system = self._outcomes_of(corpus, comparison.system, split)
        if not baseline or not system or any(outcome.has_failed for outcome in baseline + system):
            return None
        baseline_parses = [outcome.run.parse_path(split) for outcome in baseline]
        system_parses = [outcome.run.parse_path(split) for outcome in system]
        return across_seeds(corpus.files[split], baseline_parses, system_parses, CONVENTION)

    def markdown(self) -> str:
        blocks = [
            "### Table 1: test UAS / LAS, without punctuation",
            self._scores_table(TABLE_1, "test"),
            "### Table 3: dev UAS / LAS, without punctuation",
            self._scores_table(TABLE_3, "dev"),
            *self._caveats(),
            "### Differences in UAS, with 95% intervals",
            self._differences_table(),
        ]
        return "\n\n".join(blocks) + "\n"

    def _caveats(self) -> list[str]:
        caveats = []
        without_vectors = [corpus for corpus in self.corpora if not corpus.has_vectors]
        if without_vectors:
            names = _format_names(without_vectors)
            caveats.append(f"Without pretrained vectors in every row of Table 3: {names}.")
        not_penn = [corpus for corpus in self.corpora if corpus.name not in STANDARD_SIZES]
        if not_penn:
            names = _format_names(not_penn)
            caveats.append(f"Not the paper's data, so only differences compare: {names}.")
        return caveats

    def _scores_table(self, paper_rows: Sequence[PaperRow], split: str) -> str:
        header = ["System", *(corpus.name for corpus in self.corpora), "Paper, PTB", "Paper, CTB"]
        rows = []
        for row in paper_rows:
            ours = [
                _format_scores(self._outcomes_of(corpus, row.cell, split), split)
                for corpus in self.corpora
            ]
            rows.append([row.title, *ours, _format_paper(row.ptb), _format_paper(row.ctb)])
        return markdown_table(header, rows)

    def _differences_table(self) -> str:
        rows = []
        for comparison in COMPARISONS:
            gains = [by_title[comparison.title] for by_title in self.differences.values()]
            rows.append([comparison.title, comparison.split, *map(_format_difference, gains)])
        return markdown_table(["Gain from", "On", *self.differences], rows)


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] * len(header)
    lines = []
    for row in [header, rule, *rows]:
        cells = " | ".join(_escape(cell) for cell in row)
        lines.append(f"| {cells} |")
    return "\n".join(lines)


def _escape(text: str) -> str:
    """Put a backslash before each character that Markdown would read as markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _format_names(corpora: list[Corpus]) -> str:
    return ", ".join(_escape(corpus.name) for corpus in corpora)


def _format_scores(outcomes: list[Outcome], split: str) -> str:
    """Return "UAS / LAS" over the seeds of one cell."""
    if not outcomes:
        return "not run"
    if any(outcome.has_failed for outcome in outcomes):
        return "failed"
    uas = [outcome.result[split]["uas"] for outcome in outcomes]
    las = [outcome.result[split]["las"] for outcome in outcomes]
    return f"{_format_mean(uas)} / {_format_mean(las)}"


def _format_mean(scores: list[float]) -> str:
    if None in scores:  # a parser without labels has no LAS
        return "-"
    if len(scores) == 1:
        return f"{scores[0]:.2f}"
    return f"{statistics.mean(scores):.2f} ± {statistics.stdev(scores):.2f}"


def _format_paper(scores: PaperScores | None) -> str:
    if not scores:
        return "-"
    uas, las = scores
    return f"{uas} / {las or '-'}"


def _format_difference(difference: Difference | None) -> str:
    if not difference:
        return "-"
    return "{difference:+.2f} [{low:+.2f}, {high:+.2f}]".format(**difference)
