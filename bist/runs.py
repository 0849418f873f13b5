"""A training run in its folder: the best model, the metrics, and a checkpoint to resume from."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bist.errors import BistError, quote
from bist.files import FilePath, checksum, write_text
from bist.modelfile import UNAVERAGED, StoredModel, malformed_model_errors, read_model, write_model
from bist.parser import model_path
from bist.settings import PACKAGES, PRESETS, Settings, flag
from bist.windows import MAX_WORDS

if TYPE_CHECKING:
    from bist.training import Epoch

logger = logging.getLogger(__name__)

MODEL, CHECKPOINT, METRICS = "model.bist", "checkpoint.bist", "metrics.jsonl"
_MAY_CHANGE_ON_RESUME = ("epochs", "patience")
_TIMINGS = ("seconds", "words_per_second")

Record = dict[str, Any]  # one line of the metrics


def train(
    parser: str,
    train: FilePath | Sequence[FilePath],
    outdir: FilePath,
    *,
    dev: FilePath | None = None,
    extrn: FilePath | None = None,
    init: FilePath | None = None,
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
    from bist import backend  # these load DyNet, which `import bist` must not
    from bist.training import Trainer
    from bist.treebank import read_training_data

    folder = Path(outdir)
    paths = [train] if isinstance(train, str | os.PathLike) else list(train)
    if not paths:
        raise BistError("there is no training file")
    if init and extrn:
        raise BistError("--init cannot go with --extrn: the model keeps the vectors that it has")
    init_path = model_path(init) if init else None
    initial = read_model(init_path).for_parsing() if init_path else None
    chosen = _chosen_settings(parser, preset, initial, settings)
    if chosen.patience and not dev:
        raise BistError("--patience needs --dev")
    checkpoint = _checkpoint_to_resume(folder, resume, overwrite)

    backend.start(gpu)
    data = read_training_data(chosen, paths, dev, extrn, initial, encoding, max_words)
    about = describe_data(paths, dev, extrn, init_path, len(data.examples), encoding)
    folder.mkdir(parents=True, exist_ok=True)

    history: list[Record] = []
    unaveraged = None
    if checkpoint:
        with malformed_model_errors(folder / CHECKPOINT):
            history = list(checkpoint.training["history"])
            changed = _changes(checkpoint, data.start.settings, about)
        if changed:
            raise BistError(f"{folder}: cannot resume, since these changed: {', '.join(changed)}")
        _publish(folder, checkpoint)  # the run may have been killed just after the checkpoint
        logger.info("resuming after epoch %d", len(history))
        data = replace(data, start=replace(checkpoint.for_parsing(), settings=data.start.settings))
        unaveraged = checkpoint.unaveraged()

    if not _has_stalled(history, chosen):
        with malformed_model_errors(folder / CHECKPOINT if checkpoint else init_path or folder):
            trainer = Trainer(data, unaveraged)
        for epoch in trainer.epochs(len(history) + 1):
            history.append(record(epoch) | {name: getattr(epoch, name) for name in _TIMINGS})
            arrays = epoch.model.arrays | {UNAVERAGED + n: a for n, a in epoch.unaveraged.items()}
            checkpoint = replace(epoch.model, arrays=arrays, training=about | {"history": history})
            write_model(folder / CHECKPOINT, checkpoint)
            _publish(folder, checkpoint)
            if _has_stalled(history, chosen):
                break
    logger.info("kept epoch %d: %s", _best(history)["epoch"], folder / MODEL)
    return folder / MODEL


def _chosen_settings(
    parser: str, preset: str, initial: StoredModel | None, given: dict[str, Any]
) -> Settings:
    """The flags win over the preset, and that over the model to adapt, but for its network."""
    if parser not in PACKAGES:
        raise BistError(f"the parser must be graph or transition, not {quote(str(parser))}")
    if preset not in PRESETS:
        raise BistError(f"the preset must be {' or '.join(PRESETS)}, not {quote(str(preset))}")
    given = given | {"parser": parser}
    if not initial:
        return Settings.from_mapping(PRESETS[preset][parser] | given)
    inherited = asdict(initial.settings)
    network = {s.name: inherited[s.name] for s in fields(Settings) if s.metadata["network"]}
    for name, value in network.items():
        if given.get(name, value) not in (value, "auto"):
            shown = "the parser" if name == "parser" else flag(name)
            raise BistError(f"--init: {shown} must stay the model's, which is {value}")
    for name in ("seed", *_MAY_CHANGE_ON_RESUME):
        del inherited[name]
    return Settings.from_mapping(inherited | PRESETS[preset][parser] | given | network)


def _checkpoint_to_resume(folder: Path, resume: bool, overwrite: bool) -> StoredModel | None:
    if resume and overwrite:
        raise BistError("--resume cannot go with --overwrite")
    if resume and (folder / CHECKPOINT).exists():
        return read_model(folder / CHECKPOINT)
    if not overwrite and ((folder / MODEL).exists() or (folder / CHECKPOINT).exists()):
        if resume:
            raise BistError(
                f"{folder} holds a model but no {CHECKPOINT}; use --overwrite or --init"
            )
        raise BistError(f"{folder} already holds a model; use --resume or --overwrite")
    return None


def describe_data(
    train: Sequence[FilePath],
    dev: FilePath | None,
    extrn: FilePath | None,
    init: FilePath | None,
    sentences: int,
    encoding: str,
) -> dict[str, Any]:
    """What a model remembers of where it came from."""
    others = {"dev": dev, "extrn": extrn, "init": init}
    data = {"train": list(map(_describe, train))}
    data |= {role: [_describe(path)] if path else [] for role, path in others.items()}
    return {"data": data, "sentences": sentences, "encoding": encoding}


def _describe(path: FilePath) -> dict[str, str]:
    # A pipe cannot be read a second time.
    return {"name": Path(path).name, "sha256": checksum(path) if Path(path).is_file() else ""}


def _changes(checkpoint: StoredModel, settings: Settings, about: dict[str, Any]) -> list[str]:
    before, now = asdict(checkpoint.settings), asdict(settings)
    changed = [
        f"{flag(name)} (was {before[name]}, now {now[name]})"
        for name in now
        if before[name] != now[name] and name not in _MAY_CHANGE_ON_RESUME
    ]
    for role, files in about["data"].items():
        if [f["sha256"] for f in files] != [f["sha256"] for f in checkpoint.training["data"][role]]:
            changed.append(
                f"the data of --{role} ({', '.join(f['name'] for f in files) or 'none'})"
            )
    return changed + ["--encoding"] * (about["encoding"] != checkpoint.training["encoding"])


def record(epoch: "Epoch") -> Record:
    """An epoch's figures, but for its timings, which would make equal models differ."""
    figures: Record = {"epoch": epoch.number, "loss": epoch.loss, "updates": epoch.updates}
    if scores := epoch.dev_scores:
        figures |= {"dev_uas": scores.uas, "dev_las": scores.las}
        if epoch.model.settings.tagger:
            figures["dev_upos"] = scores.upos
    return figures


def _best(history: list[Record]) -> Record:
    """The first epoch with the best dev UAS; without dev, the last."""
    return max(history, key=lambda line: line["dev_uas" if "dev_uas" in line else "epoch"])


def _has_stalled(history: list[Record], settings: Settings) -> bool:
    return bool(history) and 0 < settings.patience <= len(history) - _best(history)["epoch"]


def _publish(folder: Path, checkpoint: StoredModel) -> None:
    """Bring the model and the metrics up to the checkpoint, which is always written first."""
    about = dict(checkpoint.training)
    history = about.pop("history")
    if _best(history) is history[-1]:
        about |= {name: value for name, value in history[-1].items() if name not in _TIMINGS}
        write_model(folder / MODEL, replace(checkpoint.for_parsing(), training=about))
    write_text(folder / METRICS, (json.dumps(line) + "\n" for line in history))
