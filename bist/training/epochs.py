"""The sequence of a run's epochs: what comes before the first, and what is done after each."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from bist.core.arrays import Floats
from bist.formats.stored import StoredModel, malformed_model_errors
from bist.languages.model_languages import languages_of
from bist.nn.network import Network
from bist.training.data import TrainingData
from bist.training.development import score_on_dev
from bist.training.history import EpochRecord, has_stalled, report, trained_epochs
from bist.training.loop import Epoch, Trainer
from bist.training.settings import ADDABLE_COMPONENTS, Settings
from bist.training.splitter import train_splitter


class EpochStore(Protocol):
    """Where a run's results go: a `RunFolder`, or the files of the original's command line."""

    def keep(self, epoch: Epoch, metadata: dict[str, Any], history: list[EpochRecord]) -> None:
        """Save a finished epoch, whose record is the last of `history`."""


@dataclass(frozen=True)
class Progress:
    """Where a run stands before its next epoch."""

    model: StoredModel
    model_file: Path  # only to be named in the error if the model's arrays have the wrong shapes
    metadata: dict[str, Any]  # for `StoredModel.training`
    history: list[EpochRecord]
    unaveraged: dict[str, Floats] = field(default_factory=dict)  # as in `Epoch`


def start_run(data: TrainingData, model_file: Path, initial: StoredModel | None = None) -> Progress:
    """Prepare a new run for epoch 1: score the model of --init, and train the splitter."""
    model = data.start
    metadata = data.metadata
    history = []
    with malformed_model_errors(model_file):
        if initial and data.dev.files:
            history.append(_score_initial(initial, data))
        if data.texts:
            model, splitter_scores = train_splitter(data)
            metadata = metadata | {"splitter": splitter_scores}
    return Progress(model, model_file, metadata, history)


def _score_initial(initial: StoredModel, data: TrainingData) -> EpochRecord:
    """Return the record of epoch 0: the model of --init, scored in the same way as the new ones."""
    new = data.settings
    old = replace(Settings.of(initial.settings), convention=new.convention, fit=new.fit)
    dev = data.dev
    languages = languages_of(initial) or [""]
    if len(languages) == 1:
        # The old model may have another code for the language than the new one has, or none.
        examples = [example._replace(language=languages[0]) for example in dev.examples]
        dev = replace(dev, examples=examples)
    result = score_on_dev(replace(initial, settings=asdict(old)), Network(initial), dev)
    assert result
    record: EpochRecord = {"epoch": 0, **result.figures}
    if any(getattr(new, name) != getattr(old, name) for name in ADDABLE_COMPONENTS):
        record["lacks_parts"] = True
    report([record], old)
    return record


def run_epochs(data: TrainingData, progress: Progress, store: EpochStore) -> list[EpochRecord]:
    """Train until --epochs or --patience ends the run, and return its whole history."""
    settings = data.settings
    history = list(progress.history)
    with malformed_model_errors(progress.model_file):
        trainer = Trainer(progress.model, data, progress.unaveraged)
    epochs_done = len(trained_epochs(history))
    for number in range(epochs_done + 1, settings.epochs + 1):
        if has_stalled(history, settings):
            break
        epoch = trainer.epoch(number)
        history.append(_record_of(epoch))
        report(history, settings)
        store.keep(epoch, progress.metadata, history)
    return history


def _record_of(epoch: Epoch) -> EpochRecord:
    record: EpochRecord = {"epoch": epoch.number, "loss": epoch.loss, "updates": epoch.updates}
    if epoch.dev:
        record |= epoch.dev.figures
    record["seconds"] = epoch.seconds
    record["words_per_second"] = epoch.words_per_second
    return record
