"""Scoring a network on dev, and calibrating its confidence there."""

from typing import NamedTuple

import numpy as np

from bist.analysis.analyser import Analyser, clear_predicted
from bist.analysis.confidence import calibrate
from bist.analysis.engine import Engine
from bist.core.sentence import DEPREL, HEAD, Sentence
from bist.core.vocab import HEAD_COLUMNS
from bist.evaluation.scores import Scores, evaluate, percent
from bist.formats.modelfile import StoredModel
from bist.training.data import TrainingData


class DevResult(NamedTuple):
    parse: list[Sentence]
    scores: Scores
    figures: dict[str, float]  # as the metrics name them
    calibration: list[float]


def score_on_dev(model: StoredModel, engine: Engine, data: TrainingData) -> DevResult | None:
    if not data.dev:
        return None
    settings, parse = model.settings, [sentence.copy() for sentence in data.dev]
    analyses = Analyser(model, engine)(data.dev_examples, confidence=True)
    for sentence, analysis in zip(parse, analyses, strict=True):
        clear_predicted(sentence, settings)  # given tags would stay, and seem to be right
        analysis.misc.clear()
        analysis.write(sentence)

    def agreement(column: int) -> np.ndarray:
        gold, found = (
            [cell for s in side for cell in s.column(column)] for side in (data.dev, parse)
        )
        return np.array([a == b for a, b in zip(gold, found, strict=True)])

    scores = evaluate(data.dev, parse, settings.convention)
    figures = {"dev_uas": scores.uas, "dev_las": scores.las}
    for name in settings.predicted:
        right = agreement(HEAD_COLUMNS[name])
        figures[f"dev_{name}"] = (
            scores.upos if name == "upos" else percent(int(right.sum()), len(right))
        )
    evidence = np.concatenate([a.evidence for a in analyses if a.evidence is not None])
    labels = agreement(DEPREL) | (not settings.labels)
    return DevResult(parse, scores, figures, calibrate(evidence, agreement(HEAD), labels))
