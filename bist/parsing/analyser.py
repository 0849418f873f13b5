"""From sentences to their analyses."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.confidence import arc_probabilities
from bist.analysis.engine import BatchScores, Engine, search_class
from bist.analysis.packing import batches_by_length
from bist.constraints.attachments import attachments_of
from bist.constraints.repair import Repairer
from bist.core.arrays import Floats
from bist.core.example import Example
from bist.core.sentence import DEPREL, FORM, HEAD, ID, MISC, UPOS
from bist.core.trees import NO_HEAD, NO_LABEL, Tree
from bist.core.word import CONFIDENCE, EMPTY, is_empty, with_misc
from bist.formats.stored import StoredModel
from bist.morphology.agreement import Tagger, Tagging
from bist.morphology.columns import Cells, predicted
from bist.morphology.dictionary import AS_WRITTEN

AddContext = Callable[[Sequence[Example]], list[Example]]


@dataclass
class Analysis:
    """All that a model says of one sentence. Each list has an item for each word."""

    tree: Tree
    columns: dict[int, list[str]] = field(default_factory=dict)  # by their places in a row
    misc: dict[str, list[str]] = field(default_factory=dict)
    evidence: Floats | None = None  # from which confidence is calibrated

    def write_tree(self, rows: list[list[str]]) -> None:
        """`rows` are those of the words that were analysed."""
        ids = ["0", *(row[ID] for row in rows)]
        for row, head, label in zip(rows, *self.tree, strict=True):
            row[HEAD], row[DEPREL] = ids[head], label
        for key, values in self.misc.items():
            for row, value in zip(rows, values, strict=True):
                row += [EMPTY] * (MISC + 1 - len(row))
                row[MISC] = with_misc(row[MISC], key, value)

    def write_columns(self, rows: list[list[str]], settled: Container[int] = ()) -> None:
        """Fill the empty cells; but beside a given UPOS, not those of the `settled` columns."""
        is_tagged = [not is_empty(row[UPOS]) for row in rows if self.columns]
        for place, values in self.columns.items():
            is_settled = place in settled
            for row, value, has_tag in zip(rows, values, is_tagged, strict=True):
                if (row[place] == EMPTY or is_empty(row[place])) and not (is_settled and has_tag):
                    row[place] = row[FORM] if value == AS_WRITTEN else value


class Analyser:
    """A model's search and heads, over an engine's numbers."""

    def __init__(
        self, model: StoredModel, engine: Engine, add_context: AddContext | None = None
    ) -> None:
        self.calibration, self.engine, self._add_context = model.calibration, engine, add_context
        self._search = search_class(model.shape.parser)(model.shape, model.vocabulary)
        self._cost = cache(engine.batch_cost)

        # Beyond the paper.
        self._decoders = {column: column.decoder(model) for column in predicted(model.settings)}
        self._tagger = Tagger(model) if model.settings.get("agreement") else None
        self._repairer = Repairer(model) if model.settings.get("constraints") else None
        self._attachments = cache(partial(attachments_of, replace(model, arrays={})))

    def __call__(
        self,
        examples: Sequence[Example],
        confidence: bool = False,
        columns: bool = True,
        constraints: bool = True,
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
                found = self._analyse(batch, scores, confidence, columns, constraints)
            analyses.update(zip(group, found, strict=True))
        return [analyses[index] for index in range(len(examples))]

    def _analyse(
        self, batch: Batch, scores: BatchScores, confidence: bool, columns: bool, constraints: bool
    ) -> list[Analysis]:
        tagging = Tagging(self._tagger, batch, scores) if self._tagger else None
        if tagging and any(self._attachments(example.language) for example in batch.examples):
            tags = batch.by_sentence([each.upos for each in tagging.tags])
            priors = (self._attachments(example.language) for example in batch.examples)
            batch.arc_priors = [
                own(upos) if own else None for own, upos in zip(priors, tags, strict=True)
            ]
        found = self._search(batch, scores.parser, confidence)
        if self._repairer and constraints:
            self._repairer(batch, found, tagging)
        batch.trees, analyses = found.trees, [Analysis(tree) for tree in found.trees]
        cells: Cells = tagging.cells() if tagging else {}
        for column, decode in self._decoders.items() if columns else ():
            if column.name not in cells:
                cells[column.name] = decode(batch, scores, cells)
            for analysis, own in zip(analyses, batch.by_sentence(cells[column.name]), strict=True):
                analysis.columns[column.place] = own
        if found.evidence is not None:
            parts = np.split(found.evidence, np.cumsum(batch.lengths)[:-1])
            for analysis, example, part in zip(analyses, batch.examples, parts, strict=True):
                analysis.evidence = part
                analysis.misc[CONFIDENCE] = self._confidences(example, part)
        return analyses

    def _confidences(self, example: Example, evidence: Floats) -> list[str]:
        both = arc_probabilities(evidence, self.calibration)
        if example.heads:  # what is given counts as right
            both[np.array(example.heads) != NO_HEAD, 0] = 1
            both[np.array(example.labels) != NO_LABEL, 1] = 1
        return [f"{chance:.2f}" for chance in both.prod(axis=1).tolist()]
