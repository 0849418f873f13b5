"""The results as Markdown tables, with the paper's figures beside ours."""

import re
import statistics
from collections.abc import Iterable, Sequence

from bist.core.errors import printable
from bist.evaluation.significance import across_seeds
from experiments.corpora import STANDARD_SIZES, Corpus
from experiments.grid import COMPARISONS, TABLE_1, TABLE_3, Cell, Figures, PaperRow, available
from experiments.runner import CONVENTION, Result, Run

Outcome = tuple[Run, Result]


class Report:
    def __init__(self, corpora: Sequence[Corpus], outcomes: Sequence[Outcome]) -> None:
        self.corpora, self.outcomes = corpora, outcomes
        self.comparisons = {
            corpus.name: {c.title: self._compare(corpus, c.split, c.a, c.b) for c in COMPARISONS}
            for corpus in corpora
        }

    def _seeds(self, corpus: Corpus, cell: Cell, split: str) -> list[Outcome]:
        used = available(cell, split, bool(corpus.vectors))
        return [(r, result) for r, result in self.outcomes if (r.corpus, r.cell) == (corpus, used)]

    def _compare(self, corpus: Corpus, split: str, a: Cell, b: Cell) -> Result | None:
        sides = [self._seeds(corpus, cell, split) for cell in (a, b)]
        if not all(side and all(r["status"] == "finished" for _, r in side) for side in sides):
            return None
        first, second = ([run.parse_path(split) for run, _ in side] for side in sides)
        return across_seeds(corpus.files[split], first, second, CONVENTION)

    def markdown(self) -> str:
        parts = [
            "### Table 1: test UAS / LAS, without punctuation",
            self._scores_table(TABLE_1, "test"),
            "### Table 3: dev UAS / LAS, without punctuation",
            self._scores_table(TABLE_3, "dev"),
        ]
        if bare := [_as_text(corpus.name) for corpus in self.corpora if not corpus.vectors]:
            parts.append(f"Without pretrained vectors in every row of Table 3: {', '.join(bare)}.")
        if other := [
            _as_text(corpus.name) for corpus in self.corpora if corpus.name not in STANDARD_SIZES
        ]:
            parts.append(f"Not the paper's data, so only differences compare: {', '.join(other)}.")
        parts += ["### Differences in UAS, with 95% intervals", self._differences_table()]
        return "\n\n".join(parts) + "\n"

    def _scores_table(self, rows: Sequence[PaperRow], split: str) -> str:
        return markdown_table(
            ["System", *(corpus.name for corpus in self.corpora), "Paper, PTB", "Paper, CTB"],
            (
                [
                    row.title,
                    *(_scores(self._seeds(c, row.cell, split), split) for c in self.corpora),
                    *map(_figures, (row.ptb, row.ctb)),
                ]
                for row in rows
            ),
        )

    def _differences_table(self) -> str:
        return markdown_table(
            ["Gain from", "On", *self.comparisons],
            (
                [c.title, c.split, *(_difference(of[c.title]) for of in self.comparisons.values())]
                for c in COMPARISONS
            ),
        )


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = (" | ".join(map(_as_text, row)) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def _as_text(text: str) -> str:
    """A name stays text in Markdown. Within a word, _ is no markup."""
    return re.sub(
        r"[\\`*|<>&~$#!]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text)
    )


def _scores(outcomes: list[Outcome], split: str) -> str:
    if not outcomes:
        return "not run"
    if any(result["status"] == "failed" for _, result in outcomes):
        return "failed"
    return " / ".join(_mean([r[split][metric] for _, r in outcomes]) for metric in ("uas", "las"))


def _mean(values: list[float]) -> str:
    if None in values:
        return "-"
    spread = f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.2f}{spread}"


def _figures(figures: Figures | None) -> str:
    return f"{figures[0]} / {figures[1] or '-'}" if figures else "-"


def _difference(found: Result | None) -> str:
    return "{difference:+.2f} [{low:+.2f}, {high:+.2f}]".format(**found) if found else "-"
