"""The one training loop, for both parsers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from bist.core.arrays import Floats
from bist.core.errors import BistError
from bist.core.example import Example, count_words
from bist.formats.stored import StoredModel
from bist.nn import backend
from bist.nn.network import Network
from bist.training.data import TrainingData
from bist.training.development import DevResult, score_on_dev
from bist.training.form_augmentation import in_other_case
from bist.training.optimiser import SNAPSHOTS_PER_EPOCH, Optimiser
from bist.training.schedule import LazyUpdate


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float  # for each word
    updates: int
    seconds: float  # without parsing dev
    words_per_second: float
    model: StoredModel
    unaveraged: dict[str, Floats]  # the weights that training goes on from, if they differ
    dev: DevResult | None


class Trainer:
    def __init__(
        self, start: StoredModel, data: TrainingData, unaveraged: dict[str, Floats]
    ) -> None:
        """To resume, `start` is the last epoch's model and `unaveraged` is that epoch's."""
        self.start, self.data, self.settings = start, data, data.settings
        self.network = Network(replace(start, arrays=unaveraged or start.arrays), self._rng(0))
        rates = self.settings.learning_rate, self.settings.beta2
        self.optimiser = Optimiser(self.network.weights, *rates, self.settings.average)
        if unaveraged:
            self.optimiser.average = start.parser_arrays()

    def _rng(self, epoch: int) -> np.random.Generator:
        """Each epoch has its own stream, so a resumed run sees the same orders and dropouts."""
        return np.random.default_rng([self.settings.seed, epoch])

    def epoch(self, number: int) -> Epoch:
        start, started = self.start, time.perf_counter()
        try:
            loss, words, updates = self._learn(number)
            snapshot = self.optimiser.snapshot(number * SNAPSHOTS_PER_EPOCH)
            seconds = time.perf_counter() - started
            with self.optimiser.model_weights(snapshot) as arrays:
                dev = score_on_dev(start, self.network, self.data.dev)
        except FloatingPointError as error:
            advice = "the models saved so far are kept; try a lower --lr"
            raise BistError(f"training stopped in epoch {number}: {error}; {advice}") from None
        calibration = dev.calibration if dev else start.calibration
        model = replace(start, arrays=arrays | start.splitter_arrays(), calibration=calibration)
        unaveraged = snapshot if self.settings.average else {}
        return Epoch(
            number, loss / words, updates, seconds, words / seconds, model, unaveraged, dev
        )

    def _learn(self, number: int) -> tuple[float, int, int]:
        """One pass over the shuffled sentences; returns the loss, the words and the updates."""
        settings, rng, expected = self.settings, self._rng(number), self.data.source.words
        backend.seed_dropout(rng)
        schedule = LazyUpdate(
            settings.update_every, settings.batch_sentences, backend.graph_budget()
        )
        total, seen, updates, snapshots = 0.0, 0, 0, 1
        bar = tqdm(desc=f"epoch {number}", total=expected, unit=" words", leave=False, disable=None)
        with bar:
            for group in self._groups(number, schedule, rng):
                loss, terms = self.network.backward(group, rng)
                words = count_words(group)
                total, seen = total + loss, seen + words
                bar.update(words)
                if schedule.add(terms, words):
                    updates += 1
                    self.optimiser.update(self._decay(number - 1 + min(1, seen / expected)))
                if settings.average and snapshots < SNAPSHOTS_PER_EPOCH * min(1, seen / expected):
                    self.optimiser.snapshot((number - 1) * SNAPSHOTS_PER_EPOCH + snapshots)
                    snapshots += 1
        if schedule.flush():
            updates += 1
            self.optimiser.update(self._decay(number))
        return total, seen, updates

    def _decay(self, epochs_done: float) -> float:
        return epochs_done / self.settings.epochs if self.settings.decay else 0.0

    def _groups(
        self, number: int, schedule: LazyUpdate, rng: np.random.Generator
    ) -> Iterator[list[Example]]:
        for chunk in self.data.source.chunks(number, rng):
            chunk = in_other_case(chunk, self.settings.alter, rng, self.data.transformer)
            if self.settings.group_by_length:
                yield from schedule.groups_by_length(chunk, rng)
            else:
                yield from schedule.groups(chunk)
