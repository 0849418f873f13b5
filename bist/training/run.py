"""A whole training run: data, splitter, epochs."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from bist.core.errors import BistError
from bist.core.sentence import MAX_WORDS
from bist.core.settings import ADDABLE_PARTS, flag
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import (
    PACKAGED,
    StoredModel,
    malformed_model_errors,
    model_path,
    read_model,
)
from bist.formats.output import locked_folder
from bist.training.choices import Inputs, chosen_settings, warn_of_idle_flags
from bist.training.folder import CHECKPOINT, MODEL, RunFolder
from bist.training.history import TIMINGS, Record, has_stalled, report, trained

if TYPE_CHECKING:
    from bist.training.data import TrainingData
    from bist.training.loop import Epoch

logger = logging.getLogger(__name__)


class Keeper(Protocol):
    """Where a run's results go: a `RunFolder`, or the files of the original's command line."""

    def keep(self, epoch: "Epoch", about: dict[str, Any], history: list[Record]) -> None: ...


def train(
    parser: str,
    train: FilePath | Sequence[FilePath],
    outdir: FilePath,
    *,
    dev: FilePath | None = None,
    extrn: FilePath | None = None,
    init: FilePath | None = None,
    silver: FilePath | Sequence[FilePath] = (),
    contextual: FilePath | None = None,
    preset: str = "paper",
    resume: bool = False,
    overwrite: bool = False,
    encoding: str = "utf-8",
    max_words: int = MAX_WORDS,
    gpu: bool = False,
    **settings: Any,
) -> Path:
    """Train the "graph" or the "transition" parser, and return the path of the best model.

    The arguments are the training commands' flags, with _ for -.
    """
    transformer = None if contextual is None else os.fspath(contextual)
    files = _listed(train), dev, extrn, init, tuple(_listed(silver)), transformer
    inputs = Inputs(*files, encoding, max_words)
    with locked_folder(path := Path(outdir)):
        folder = RunFolder(path, resume, overwrite)
        initial = read_model(model_path(init)).for_parsing() if init else None
        if initial and folder.checkpoint:  # which holds all that is left of the initial model
            initial = folder.checkpoint.for_parsing()
        data = prepare(parser, preset, settings, inputs, initial, gpu)
        history: list[Record] = []
        unaveraged = None
        if folder.checkpoint:
            history = folder.resume(data.start, data.about)
            data.start = replace(folder.checkpoint.for_parsing(), settings=data.start.settings)
            data.text, unaveraged = [], folder.checkpoint.unaveraged()
            data.about |= {k: v for k, v in folder.checkpoint.training.items() if k == "splitter"}
        elif init and initial and data.dev:
            history = [_score_start(initial, data, model_path(init))]
            folder.keep_start(initial)
        blamed = path / CHECKPOINT if folder.checkpoint else model_path(init or path)
        run_epochs(data, folder, blamed, history, unaveraged)
        folder.finish(history)
    return path / MODEL


def _listed(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def prepare(
    parser: str,
    preset: str,
    given: dict[str, Any],
    inputs: Inputs,
    initial: StoredModel | None = None,
    gpu: bool = False,
) -> "TrainingData":
    """Check the settings and read the data."""
    from bist.nn import backend  # these load DyNet, which `import bist` must not
    from bist.training.data import read_training_data

    if not inputs.train:
        raise BistError("there is no training file")
    if inputs.init and inputs.extrn:
        raise BistError("--init cannot go with --extrn: the model keeps the vectors that it has")
    for name in "dev", "extrn", "init", "contextual":
        if getattr(inputs, name) == "":
            logger.warning("%s is empty, and is ignored", flag(name))
    settings = chosen_settings(parser, preset, initial, given)
    if settings.patience and not inputs.dev:
        raise BistError("--patience needs --dev")
    backend.start(gpu)
    data = read_training_data(settings, inputs, initial)
    if inputs.init:
        path = model_path(inputs.init)
        record = {"name": path.name, "sha256": checksum(path)}
        data.about["data"]["init"] = [
            record | {"packaged": "yes"} if inputs.init in PACKAGED.values() else record
        ]
    warn_of_idle_flags(data.start.settings, inputs, data.start, given)
    return data


def _score_start(initial: StoredModel, data: "TrainingData", path: Path) -> Record:
    from bist.nn.network import Network
    from bist.training.development import score_on_dev

    with malformed_model_errors(path):
        network = Network(initial)
    settings = replace(initial.settings, convention=data.start.settings.convention)
    result = score_on_dev(replace(initial, settings=settings), network, data)
    assert result
    record: Record = {"epoch": 0, **result.figures}
    if any(getattr(data.start.settings, part) > getattr(settings, part) for part in ADDABLE_PARTS):
        record["lacks_parts"] = True
    report([record], settings)
    return record


def run_epochs(
    data: "TrainingData",
    keeper: Keeper,
    blamed: Path,
    history: list[Record],
    unaveraged: dict[str, Any] | None = None,
) -> None:
    """Go on from `history`, and add to it. If the start makes no network, `blamed` is at fault."""
    from bist.training.loop import Trainer

    settings = data.start.settings
    if data.text:
        from bist.training.splitter import train_splitter

        data.start, data.about["splitter"] = train_splitter(data.start, data.text, data.dev)
    with malformed_model_errors(blamed):
        trainer = Trainer(data, unaveraged)
    for number in range(len(trained(history)) + 1, settings.epochs + 1):
        if has_stalled(history, settings):
            break
        epoch = trainer.epoch(number)
        record = {"epoch": number, "loss": epoch.loss, "updates": epoch.updates}
        record |= epoch.dev.figures if epoch.dev else {}
        history.append(record | {name: getattr(epoch, name) for name in TIMINGS})
        report(history, settings)
        keeper.keep(epoch, data.about, history)
