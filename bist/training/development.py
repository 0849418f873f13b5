"""Scoring a network and a splitter on dev, and calibrating confidence there."""

import logging
import math
from dataclasses import replace
from statistics import mean
from typing import NamedTuple

import numpy as np

from bist.analysis.confidence import calibrate
from bist.analysis.engine import Engine
from bist.core.example import by_language
from bist.core.sentence import DEPREL, HEAD, LEMMA, Sentence
from bist.evaluation.alignment import Part, Segmentation, align
from bist.evaluation.full import segmentation_counts
from bist.evaluation.scores import Scores, evaluate, label_scores, percent
from bist.formats.stored import StoredModel
from bist.formats.text import Passage, sentence_of
from bist.languages.names import language_name
from bist.morphology.columns import clear_predicted, predicted
from bist.morphology.paradigms import Morphology
from bist.parsing.analyser import Analyser
from bist.splitting.running_text import Text, paragraphs_of, text_of
from bist.splitting.splitter import Splitter
from bist.training.data import Dev
from bist.training.settings import Settings

logger = logging.getLogger(__name__)


class DevResult(NamedTuple):
    parse: list[Sentence]
    scores: Scores
    figures: dict[str, float]  # as the metrics name them
    calibration: list[float]


def score_on_dev(model: StoredModel, engine: Engine, dev: Dev) -> DevResult | None:
    if not (sentences := dev.sentences):
        return None
    settings, parse = Settings.of(model.settings), [sentence.copy() for sentence in sentences]
    analyses = Analyser(model, engine)(dev.examples, confidence=True)
    for sentence, analysis in zip(parse, analyses, strict=True):
        clear_predicted(sentence, model.settings)  # given tags would stay, and seem to be right
        analysis.misc.clear()
        analysis.write_columns(sentence.rows)
        analysis.write_tree(sentence.rows)

    def agreement(column: int) -> np.ndarray:
        gold, found = (
            [cell for s in side for cell in s.column(column)] for side in (sentences, parse)
        )
        return np.array([a == b for a, b in zip(gold, found, strict=True)])

    scores = evaluate(sentences, parse, settings.convention)
    figures = {"dev_uas": scores.uas, "dev_las": scores.las}
    for column in predicted(model.settings):
        right = agreement(column.place)
        figures[f"dev_{column.name}"] = percent(int(right.sum()), len(right))
    if settings.fit:
        figures["dev_mean"] = mean(figures.values())
    evidence = np.concatenate([a.evidence for a in analyses if a.evidence is not None])
    labels = agreement(DEPREL) | (not settings.labels)
    return DevResult(parse, scores, figures, calibrate(evidence, agreement(HEAD), labels))


def without_harmful_lexicons(model: StoredModel, engine: Engine, dev: Dev) -> StoredModel:
    """Beyond the paper: a language loses its lexicon if that clearly loses lemmas on dev.

    A narrow loss is no reason, since text unlike the treebank's has far more need of it.
    """
    for code in by_language(dev.examples):
        if not (known := model.section(Morphology, code)).lexicon_precision:
            continue
        pairs = [p for p in zip(dev.sentences, dev.examples, strict=True) if p[1].language == code]
        gold = [lemma for sentence, _ in pairs for lemma in sentence.column(LEMMA)]
        without = model.with_section(replace(known, lexicon_precision={}), code)
        right = []
        for tried in model, without:
            analyses = Analyser(tried, engine)([example for _, example in pairs], constraints=False)
            right.append(
                np.array([lemma for own in analyses for lemma in own.columns[LEMMA]]) == gold
            )
        if is_clear_loss(int((right[0] > right[1]).sum()), int((right[0] < right[1]).sum())):
            logger.info(
                "the lexicon of %s loses lemmas on dev, so it is not used", language_name(code)
            )
            model = without
    return model


def is_clear_loss(won: int, lost: int) -> bool:
    """By a sign test, at two standard deviations."""
    return lost - won > 2 * math.sqrt(won + lost)


def score_splitter(splitter: Splitter, files: list[list[Sentence]]) -> dict[str, float]:
    """F1 on the files that record their spacing, and of those on the natural ones."""
    texts = [(Text.of(sentences), sentences) for sentences in files]
    texts = [pair for pair in texts if pair[0].sentences]
    if not (texts := [pair for pair in texts if pair[0].is_natural()] or texts):
        return {}
    paragraphs = [text_of(p) for text, _ in texts for p in paragraphs_of(text.sentences)]
    split = (sentence.tokens for paragraph in splitter(paragraphs) for sentence in paragraph)
    found = Segmentation.of(sentence_of(s, Passage(""), "", [], None, False) for s in split)
    gold = Segmentation.of(sentence for _, sentences in texts for sentence in sentences)
    counts = segmentation_counts(Part(gold, found, align(gold, found)))
    return {f"dev_{name.lower()}": label_scores(*own).f1 for name, own in counts.items()}
