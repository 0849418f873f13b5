"""The epochs of a run, from its start or from a checkpoint."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from bist.core.arrays import Floats
from bist.formats.stored import StoredModel, malformed_model_errors
from bist.languages.model_languages import languages_of
from bist.nn.network import Network
from bist.training.data import TrainingData
from bist.training.development import score_on_dev
from bist.training.history import TIMINGS, Record, has_stalled, report, trained
from bist.training.loop import Epoch, Trainer
from bist.training.settings import ADDABLE_PARTS, Settings
from bist.training.splitter import train_splitter


class EpochStore(Protocol):
    """Where a run's results go: a `RunFolder`, or the files of the original's command line."""

    def keep(self, epoch: Epoch, about: dict[str, Any], history: list[Record]) -> None: ...


@dataclass(frozen=True)
class Progress:
    """Where a run stands before its next epoch."""

    model: StoredModel
    model_file: Path  # that a message names, if the model's arrays do not fit
    about: dict[str, Any]
    history: list[Record]
    unaveraged: dict[str, Floats] = field(default_factory=dict)


def first_epoch(
    data: TrainingData, model_file: Path, initial: StoredModel | None = None
) -> Progress:
    """Score the model of --init as epoch 0, and train the splitter."""
    model, about, history = data.start, data.about, []
    with malformed_model_errors(model_file):
        if initial and data.dev.files:
            history.append(_score_initial(initial, data))
        if data.texts:
            model, scores = train_splitter(data)
            about = about | {"splitter": scores}
    return Progress(model, model_file, about, history)


def _score_initial(initial: StoredModel, data: TrainingData) -> Record:
    new, dev = data.settings, data.dev
    settings = replace(Settings.of(initial.settings), convention=new.convention, fit=new.fit)
    if not (known := languages_of(initial))[1:]:  # it may call its one language otherwise
        dev = replace(dev, examples=[e._replace(language="".join(known)) for e in dev.examples])
    result = score_on_dev(replace(initial, settings=asdict(settings)), Network(initial), dev)
    assert result
    record: Record = {"epoch": 0, **result.figures}
    if any(getattr(new, part) != getattr(settings, part) for part in ADDABLE_PARTS):
        record["lacks_parts"] = True
    report([record], settings)
    return record


def run_epochs(data: TrainingData, progress: Progress, store: EpochStore) -> list[Record]:
    """The whole history, once all epochs are done."""
    settings, history = data.settings, list(progress.history)
    with malformed_model_errors(progress.model_file):
        trainer = Trainer(progress.model, data, progress.unaveraged)
    for number in range(len(trained(history)) + 1, settings.epochs + 1):
        if has_stalled(history, settings):
            break
        epoch = trainer.epoch(number)
        record = {"epoch": number, "loss": epoch.loss, "updates": epoch.updates}
        record |= epoch.dev.figures if epoch.dev else {}
        history.append(record | {name: getattr(epoch, name) for name in TIMINGS})
        report(history, settings)
        store.keep(epoch, progress.about, history)
    return history
