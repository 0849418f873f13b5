"""From sentences to their analyses, and the one step that writes these into sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.columns import Columns
from bist.analysis.confidence import chances
from bist.analysis.engine import BatchScores, Engine, Search, parser_module
from bist.analysis.packing import batches_by_length
from bist.core.sentence import (
    CONFIDENCE,
    EMPTY,
    MISC,
    UPOS,
    Sentence,
    is_empty,
    with_misc,
)
from bist.core.settings import Settings
from bist.core.trees import NO_HEAD, NO_LABEL, Tree
from bist.core.vocab import HEAD_COLUMNS, Example, Floats
from bist.formats.modelfile import StoredModel

AddContext = Callable[[Sequence[Example]], list[Example]]


@dataclass
class Analysis:
    """All that a model says of one sentence. Each list has an item for each word."""

    tree: Tree
    columns: dict[int, list[str]] = field(default_factory=dict)
    misc: dict[str, list[str]] = field(default_factory=dict)
    evidence: Floats | None = None  # from which confidence is calibrated

    def write(self, sentence: Sentence) -> None:
        """A word whose UPOS is given keeps all but its arc; the others get what they lack."""
        rows = sentence.rows
        sentence.annotate(*self.tree)
        untagged = [i for i, row in enumerate(rows) if is_empty(row[UPOS])] if self.columns else []
        for column, values in self.columns.items():
            for index in untagged:
                if (row := rows[index])[column] == EMPTY or is_empty(row[column]):
                    row[column] = values[index]
        for key, values in self.misc.items():
            for row, value in zip(rows, values, strict=True):
                row += [EMPTY] * (MISC + 1 - len(row))
                row[MISC] = with_misc(row[MISC], key, value)


def clear_predicted(sentence: Sentence, settings: Settings) -> None:
    columns = [HEAD_COLUMNS[name] for name in settings.predicted]
    for column in columns:
        for row in sentence.rows:
            row[column] = EMPTY


class Analyser:
    """A model's search and heads, over an engine's numbers."""

    def __init__(
        self, model: StoredModel, engine: Engine, add_context: AddContext | None = None
    ) -> None:
        self.settings, self.vocabulary = settings, vocabulary = model.settings, model.vocabulary
        self.calibration = model.calibration
        self.engine, self._add_context = engine, add_context
        self._search: Search = parser_module(settings.parser, "search").Search(settings, vocabulary)
        self._columns = Columns(settings, vocabulary)
        self._cost = cache(engine.batch_cost)

    def __call__(
        self, examples: Sequence[Example], confidence: bool = False, columns: bool = True
    ) -> list[Analysis]:
        """Analyse sentences, none of them empty. The heads and labels that they give are kept."""
        if not examples:
            return []
        if self._add_context:
            examples = self._add_context(examples)
        lengths = [len(example.forms) for example in examples]
        groups = list(batches_by_length(lengths, self._cost, self.engine.batch_budget))
        batches = [Batch([examples[i] for i in group], self._search.root_first) for group in groups]
        analyses: dict[int, Analysis] = {}
        for group, batch, block in zip(groups, batches, self.engine.scores(batches), strict=True):
            with block as scores:
                found = self._analyse(batch, scores, confidence, columns)
            analyses.update(zip(group, found, strict=True))
        return [analyses[index] for index in range(len(examples))]

    def _analyse(
        self, batch: Batch, scores: BatchScores, confidence: bool, columns: bool
    ) -> list[Analysis]:
        trees, evidence = self._search(batch, scores.parser, confidence)
        predicted = self._columns(batch, scores) if columns else {}
        analyses = list(map(Analysis, trees))
        for name, values in predicted.items():
            for analysis, cells in zip(analyses, batch.by_sentence(values), strict=True):
                analysis.columns[HEAD_COLUMNS[name]] = cells
        if evidence is not None:
            parts = np.split(evidence, np.cumsum(batch.lengths)[:-1])
            for analysis, example, part in zip(analyses, batch.examples, parts, strict=True):
                analysis.evidence = part
                analysis.misc[CONFIDENCE] = self._confidences(example, part)
        return analyses

    def _confidences(self, example: Example, evidence: Floats) -> list[str]:
        both = chances(evidence, self.calibration)
        if example.heads:  # what is given counts as right
            both[np.array(example.heads) != NO_HEAD, 0] = 1
            both[np.array(example.labels) != NO_LABEL, 1] = 1
        return [f"{chance:.2f}" for chance in both.prod(axis=1).tolist()]
