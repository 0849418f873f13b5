"""A whole training run: settings, data, and the folder that its epochs go to."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bist.core.errors import BistError
from bist.core.sentence import MAX_WORDS
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import PACKAGED, StoredModel, model_path, read_model
from bist.formats.output import locked_folder
from bist.training.choices import chosen_settings, settled_by, warn_of_empty, warn_of_idle_flags
from bist.training.folder import CHECKPOINT, MODEL, RunFolder
from bist.training.inputs import Files, Inputs, listed

if TYPE_CHECKING:
    from bist.training.data import TrainingData


def train(
    parser: str,
    train: FilePath | Sequence[FilePath],
    outdir: FilePath,
    *,
    dev: Files | None = None,
    extrn: FilePath | None = None,
    init: FilePath | None = None,
    silver: Files = (),
    lexicon: Files = (),
    contextual: FilePath | None = None,
    device: str = "cpu",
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
    files = listed(train), listed(dev), extrn, init, listed(silver), listed(lexicon)
    inputs = Inputs(*files, transformer, device, encoding, max_words)
    return train_from(inputs, parser, Path(outdir), preset, settings, resume, overwrite, gpu)


def train_from(
    inputs: Inputs,
    parser: str,
    outdir: Path,
    preset: str,
    settings: dict[str, Any],
    resume: bool,
    overwrite: bool = False,
    gpu: bool = False,
    remarks: dict[str, Any] | None = None,
) -> Path:
    """`remarks` are for the model to remember."""
    with locked_folder(outdir):
        folder = RunFolder(outdir, resume, overwrite)
        initial = read_model(model_path(inputs.init)).for_parsing() if inputs.init else None
        data = prepare(parser, preset, settings, inputs, initial, folder.checkpoint, gpu)
        data = replace(data, about=data.about | (remarks or {}))
        from bist.training.epochs import Progress, first_epoch, run_epochs  # which load DyNet

        if checkpoint := folder.checkpoint:
            about, history = folder.resume(data.start, data.about)
            model = replace(checkpoint.for_parsing(), settings=data.start.settings)
            progress = Progress(model, outdir / CHECKPOINT, about, history, checkpoint.unaveraged())
        else:
            progress = first_epoch(data, model_path(inputs.init or outdir), initial)
            folder.keep_start(initial if progress.history else None)
        folder.finish(run_epochs(data, progress, folder), data.start.settings)
    return outdir / MODEL


def prepare(
    parser: str,
    preset: str,
    given: dict[str, Any],
    inputs: Inputs,
    initial: StoredModel | None = None,
    checkpoint: StoredModel | None = None,
    gpu: bool = False,
) -> "TrainingData":
    """Check the settings and read the data."""
    from bist.nn import backend  # these load DyNet, which `import bist` must not
    from bist.training.data import read_training_data

    if not inputs.train:
        raise BistError("there is no training file")
    inputs = warn_of_empty(inputs).with_folders_opened()
    if initial and checkpoint:  # which holds all that is left of the initial model
        initial = checkpoint.for_parsing()
    fixed = (settled_by(checkpoint.settings) if checkpoint else {}) | given
    settings = chosen_settings(parser, preset, initial, fixed, bool(inputs.contextual))
    if settings.patience and not inputs.dev:
        raise BistError("--patience needs --dev")
    backend.start(gpu)
    data = read_training_data(settings, inputs, initial, fixed)
    warn_of_idle_flags(data.start.settings, inputs, data.start, given)
    if not inputs.init:
        return data
    record = {"name": (path := model_path(inputs.init)).name, "sha256": checksum(path)}
    files = data.about["data"] | {
        "init": [record | {"packaged": "yes"} if inputs.init in PACKAGED else record]
    }
    return replace(data, about=data.about | {"data": files})
