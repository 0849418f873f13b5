"""The one training loop, for both parsers."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from bist import backend
from bist.averaging import SNAPSHOTS_PER_EPOCH, averaged
from bist.conll import Sentence
from bist.errors import BistError
from bist.evaluation import Scores, evaluate
from bist.modelfile import StoredModel, is_bounded
from bist.network import Network, graph_budget
from bist.schedule import LazyUpdate
from bist.treebank import TrainingData
from bist.vocab import Floats

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float  # for each word
    updates: int
    seconds: float  # without parsing dev
    words_per_second: float
    model: StoredModel
    unaveraged: dict[str, Floats]  # the weights that training goes on from, if they differ
    dev_parse: list[Sentence]
    dev_scores: Scores | None


class Trainer:
    def __init__(self, data: TrainingData, unaveraged: dict[str, Floats] | None = None) -> None:
        """To resume, `data.start` is the last epoch's model and `unaveraged` is that epoch's."""
        self.data, self.settings = data, data.start.settings
        self.words = sum(len(example.forms) for example in data.examples)
        # A tagger leaves given tags alone, and would seem to get them all right.
        self._dev_input = [s.without_upos() for s in data.dev] if self.settings.tagger else data.dev
        self.average = data.start.arrays if unaveraged else {}
        start = replace(data.start, arrays=unaveraged) if unaveraged else data.start
        self.network = Network(start, self._rng(0))
        self.adam = backend.dy.AdamTrainer(
            self.network.weights.collection, self.settings.learning_rate, beta_2=self.settings.beta2
        )

    def _rng(self, epoch: int) -> np.random.Generator:
        """Each epoch has its own stream, so a resumed run sees the same orders and dropouts."""
        return np.random.default_rng([self.settings.seed, epoch])

    def epochs(self, first: int = 1) -> Iterator[Epoch]:
        for number in range(first, self.settings.epochs + 1):
            try:
                epoch = self._epoch(number)
            except FloatingPointError as error:
                advice = "the models saved so far are kept; try a lower --lr"
                raise BistError(f"training stopped in epoch {number}: {error}; {advice}") from None
            scores = epoch.dev_scores
            dev = f", dev UAS {scores.uas:.2f} LAS {scores.las:.2f}" if scores else ""
            logger.info(
                "epoch %d: loss %.4f%s, %.0f words/s",
                number,
                epoch.loss,
                dev,
                epoch.words_per_second,
            )
            yield epoch

    def _epoch(self, number: int) -> Epoch:
        started = time.perf_counter()
        loss, updates = self._learn(number)
        arrays = self._snapshot(number * SNAPSHOTS_PER_EPOCH)
        seconds = time.perf_counter() - started

        unaveraged = arrays if self.settings.average else {}
        if unaveraged:
            self.network.weights.assign(self.average)
        parse = self.network.parse(self._dev_input)
        if unaveraged:
            self.network.weights.assign(unaveraged)
        scores = evaluate(self.data.dev, parse, self.settings.convention) if parse else None
        model = replace(self.data.start, arrays=self.average or arrays)
        speed = self.words / seconds
        return Epoch(number, loss, updates, seconds, speed, model, unaveraged, parse, scores)

    def _learn(self, number: int) -> tuple[float, int]:
        """One pass over the shuffled sentences; returns the loss a word and the updates."""
        settings, rng = self.settings, self._rng(number)
        backend.seed_dropout(rng)
        shuffled = [self.data.examples[index] for index in rng.permutation(len(self.data.examples))]
        schedule = LazyUpdate(settings.update_every, settings.batch_sentences, graph_budget())
        by_length = settings.group_by_length
        groups = (
            schedule.groups_by_length(shuffled, rng) if by_length else schedule.groups(shuffled)
        )
        total, seen, updates, snapshots = 0.0, 0, 0, 1
        bar = tqdm(
            desc=f"epoch {number}", total=self.words, unit=" words", leave=False, disable=None
        )
        with bar:
            for group in groups:
                loss, terms = self.network.backward(group, rng)
                words = sum(len(example.forms) for example in group)
                total, seen = total + loss, seen + words
                bar.update(words)
                if schedule.add(terms, words):
                    updates += 1
                    self._update()
                if settings.average and snapshots * self.words < seen * SNAPSHOTS_PER_EPOCH:
                    self._snapshot((number - 1) * SNAPSHOTS_PER_EPOCH + snapshots)
                    snapshots += 1
        if schedule.flush():
            updates += 1
            self._update()
        return total / self.words, updates

    def _update(self) -> None:
        try:
            with backend.lock:
                self.adam.update()
        except RuntimeError:  # from clipping, which finds the gradient's norm to be NaN
            raise FloatingPointError("a gradient is not finite") from None

    def _snapshot(self, count: int) -> dict[str, Floats]:
        arrays = self.network.weights.export()
        if not all(map(is_bounded, arrays.values())):
            raise FloatingPointError("a weight is not finite, or too large")
        if self.settings.average:
            self.average = averaged(self.average, arrays, count)
        return arrays
