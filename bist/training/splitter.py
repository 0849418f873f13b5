"""Beyond the paper: training the splitter, before the parser and apart from it."""

import logging
import random
from dataclasses import replace

import numpy as np

from bist.core.vocab import UNKNOWN
from bist.formats.stored import StoredModel
from bist.languages.identifier import Identifier
from bist.nn import backend
from bist.nn.splitter import SplitterNetwork
from bist.splitting.examples import SplitterExamples
from bist.splitting.features import pretoken_batch
from bist.splitting.splitter import Splitter
from bist.training.data import TrainingData
from bist.training.development import score_splitter
from bist.training.optimiser import Optimiser

logger = logging.getLogger(__name__)

_RATE, _ADAPTING_RATE, _BETA2 = 0.004, 0.0005, 0.98
_FEATURE_DROPOUT = 0.1


def train_splitter(data: TrainingData) -> tuple[StoredModel, dict[str, float]]:
    """The model with the splitter of the best epoch, and that one's dev scores."""
    start, dev = data.start, data.dev.files
    settings, rng = data.settings, np.random.default_rng(data.settings.seed)
    subwords = data.transformer.tokeniser.word_list() if data.transformer else []
    examples = SplitterExamples(start, data.texts, subwords, random.Random(settings.seed))
    model = examples.model
    network, is_adapted = SplitterNetwork(model, rng), bool(start.splitter_arrays())
    rate = _ADAPTING_RATE if is_adapted else _RATE
    optimiser = Optimiser(network.weights, rate, _BETA2, True)
    identify = Identifier(model) if settings.languages else None
    splitter = Splitter(model, network, identify)
    best, best_scores = start, {}
    if is_adapted:
        best_scores = score_splitter(Splitter(start, SplitterNetwork(start), identify), dev)
    backend.seed_dropout(rng)
    for epoch in range(1, settings.splitter_epochs + 1):
        batches = examples.batches()
        for number, stretches in enumerate(batches):
            keys, ends, expansions = zip(*stretches, strict=True)
            batch = pretoken_batch(keys, examples.rows)
            batch.features[rng.random(batch.features.shape) < _FEATURE_DROPOUT] = UNKNOWN
            network.backward(batch, np.concatenate(ends), np.concatenate(expansions))
            done = (epoch - 1 + number / len(batches)) / settings.splitter_epochs
            optimiser.update(done * settings.decay)
        with optimiser.model_weights(optimiser.snapshot(epoch)) as arrays:
            scores = score_splitter(splitter, dev)
        shown = "".join(f" {name[4:]} {f1:.2f}" for name, f1 in scores.items())
        logger.info("splitter epoch %d%s", epoch, shown and ": dev" + shown)
        if _merit(scores) >= _merit(best_scores):
            best, best_scores = replace(model, arrays=model.arrays | arrays), scores
    return best, best_scores


def _merit(scores: dict[str, float]) -> float:
    """A sentence's end is one decision among many, and its score is the noisier."""
    return scores["dev_words"] + scores["dev_sentences"] / 10 if scores else 0.0
