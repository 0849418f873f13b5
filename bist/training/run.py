"""A whole training run: settings, data, and the folder that its epochs go to."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bist.core.errors import BistError
from bist.core.sentence import MAX_WORDS
from bist.core.settings import Setting
from bist.formats.files import FilePath, checksum
from bist.formats.modelfile import write_model
from bist.formats.output import locked_folder
from bist.formats.stored import StoredModel
from bist.parsing.models import Runtime, is_packaged, model_path, read_model
from bist.training.choices import chosen_settings, settled_by, warn_of_empty, warn_of_idle_flags
from bist.training.files import Files, TrainingFiles, listed
from bist.training.folder import CHECKPOINT, MODEL, RunFolder

if TYPE_CHECKING:
    from bist.training.data import TrainingData

logger = logging.getLogger(__name__)


def train(
    parser: str,
    train: Files,
    outdir: FilePath,
    *,
    dev: Files | None = None,
    extrn: FilePath | None = None,
    init: FilePath | None = None,
    silver: Files = (),
    lexicon: Files = (),
    related: Files = (),
    word_list: Files = (),
    contextual: FilePath | None = None,
    device: str = "cpu",
    preset: str = "paper",
    resume: bool = False,
    overwrite: bool = False,
    encoding: str = "utf-8",
    max_words: int = MAX_WORDS,
    gpu: bool = False,
    **settings: Setting,
) -> Path:
    """Train the "graph" or the "transition" parser, and return the path of the best model.

    The arguments are the training commands' flags, with _ for -.
    """
    if contextual == "":
        logger.warning("--contextual is empty, and is ignored")
    further = listed(silver), listed(lexicon), listed(related), listed(word_list)
    files = TrainingFiles(listed(train), listed(dev), extrn, init, *further, encoding, max_words)
    runtime = Runtime.of("dynet", gpu, contextual, device)
    return train_from(files, parser, Path(outdir), preset, settings, runtime, resume, overwrite)


def train_from(
    files: TrainingFiles,
    parser: str,
    outdir: Path,
    preset: str,
    settings: dict[str, Any],
    runtime: Runtime,
    resume: bool,
    overwrite: bool = False,
    remarks: dict[str, Any] | None = None,
) -> Path:
    """`remarks` are for the model to remember."""
    with locked_folder(outdir):
        folder = RunFolder(outdir, resume, overwrite)
        initial = read_model(files.init).for_parsing() if files.init else None
        data = prepare(parser, preset, settings, files, runtime, initial, folder.checkpoint)
        data = replace(data, about=data.about | (remarks or {}))
        from bist.nn.network import Network  # these load DyNet
        from bist.training.development import without_harmful_lexicons
        from bist.training.epochs import Progress, first_epoch, run_epochs

        if checkpoint := folder.checkpoint:
            about, history = folder.resume(data.start, data.about)
            model = replace(checkpoint.for_parsing(), settings=data.start.settings)
            progress = Progress(model, outdir / CHECKPOINT, about, history, checkpoint.unaveraged())
        else:
            progress = first_epoch(data, model_path(files.init or outdir), initial)
            folder.keep_start(initial if progress.history else None)
        folder.finish(run_epochs(data, progress, folder), data.settings)
        if data.settings.lemmas and data.dev.files:
            best = read_model(outdir / MODEL)
            if (checked := without_harmful_lexicons(best, Network(best), data.dev)) is not best:
                write_model(outdir / MODEL, checked)
    return outdir / MODEL


def prepare(
    parser: str,
    preset: str,
    given: dict[str, Any],
    files: TrainingFiles,
    runtime: Runtime,
    initial: StoredModel | None = None,
    checkpoint: StoredModel | None = None,
) -> "TrainingData":
    """Check the settings and read the data."""
    from bist.nn import backend  # these load DyNet, which `import bist` must not
    from bist.training.data import read_training_data

    if not files.train:
        raise BistError("there is no training file")
    files = warn_of_empty(files).with_folders_opened()
    if initial and checkpoint:  # which holds all that is left of the initial model
        initial = checkpoint.for_parsing()
    fixed = (settled_by(checkpoint) if checkpoint else {}) | given
    settings = chosen_settings(parser, preset, initial, fixed, bool(runtime.contextual))
    if settings.patience and not files.dev:
        raise BistError("--patience needs --dev")
    backend.start(runtime.gpu)
    data = read_training_data(settings, files, initial, runtime, fixed)
    if runtime.device != "cpu" and not data.transformer:
        logger.warning("--device has no effect without --contextual")
    warn_of_idle_flags(data.settings, files, data.start, given)
    if not files.init:
        return data
    record = {"name": (path := model_path(files.init)).name, "sha256": checksum(path)}
    files = data.about["data"] | {
        "init": [record | {"packaged": "yes"} if is_packaged(files.init) else record]
    }
    return replace(data, about=data.about | {"data": files})
