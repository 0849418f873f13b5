"""A training run's folder: the best model, the metrics, and a checkpoint to resume from."""

import json
import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bist.contextual.record import TransformerRecord
from bist.core.errors import BistError
from bist.core.settings import flag
from bist.formats.modelfile import write_model
from bist.formats.output import check_writable, write_text
from bist.formats.stored import UNAVERAGED, StoredModel, header_errors
from bist.parsing.models import read_model
from bist.training.choices import MAY_CHANGE_ON_RESUME
from bist.training.history import TIMINGS, Record, beats, best, is_rising, trained
from bist.training.settings import Settings

if TYPE_CHECKING:
    from bist.training.loop import Epoch

logger = logging.getLogger(__name__)

MODEL, CHECKPOINT, METRICS = "model.bist", "checkpoint.bist", "metrics.jsonl"


def described(model: StoredModel, about: dict[str, Any], record: Record) -> StoredModel:
    """With its epoch's figures, but for the timings, which would make equal models differ."""
    return replace(model, training=about | {k: v for k, v in record.items() if k not in TIMINGS})


class RunFolder:
    def __init__(self, path: Path, resume: bool, overwrite: bool) -> None:
        self.path, self.checkpoint = path, None
        for name in MODEL, CHECKPOINT, METRICS:
            check_writable(path / name)
        if resume and overwrite:
            raise BistError("--resume cannot go with --overwrite")
        if resume and (path / CHECKPOINT).exists():
            self.checkpoint = read_model(path / CHECKPOINT)
        elif not overwrite and ((path / MODEL).exists() or (path / CHECKPOINT).exists()):
            if resume:
                raise BistError(
                    f"{path} holds a model but no {CHECKPOINT}; use --overwrite or --init"
                )
            raise BistError(f"{path} already holds a model; use --resume or --overwrite")
        self._start: StoredModel | None = None

    def resume(
        self, start: StoredModel, about: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Record]]:
        """`about` and the history so far, if the checkpoint is of these settings and data."""
        assert self.checkpoint
        with header_errors(self.path / CHECKPOINT):
            history = list(self.checkpoint.training["history"])
            changed = _changes(self.checkpoint, start, about)
            kept = best(history)["epoch"]
        if changed:
            raise BistError(
                f"{self.path}: cannot resume, since these changed: {', '.join(changed)}"
            )
        last = history[-1]["epoch"]
        if kept != last and not (self.path / MODEL).exists():
            logger.warning(
                f"{self.path / MODEL} (epoch {kept}) is gone; choosing from epoch {last} on"
            )
            history = [record | {"lost": True} for record in history[:-1]] + history[-1:]
        stored = self.checkpoint.training
        about = (
            about | {"data": stored["data"]} | {k: stored[k] for k in stored.keys() & {"splitter"}}
        )
        self._publish(self.checkpoint.for_parsing(), about, history)  # a kill may have come before
        logger.info("resuming after epoch %d", last)
        return about, history

    def keep_start(self, model: StoredModel | None) -> None:
        self._start = model

    def keep(self, epoch: "Epoch", about: dict[str, Any], history: list[Record]) -> None:
        if self._start and not best(history)["epoch"]:
            write_model(self.path / MODEL, described(self._start, self._start.training, history[0]))
        self._start = None
        arrays = epoch.model.arrays | {UNAVERAGED + n: a for n, a in epoch.unaveraged.items()}
        checkpoint = replace(epoch.model, arrays=arrays, training=about | {"history": history})
        write_model(self.path / CHECKPOINT, checkpoint)
        self._publish(epoch.model, about, history)

    def _publish(self, model: StoredModel, about: dict[str, Any], history: list[Record]) -> None:
        """Bring the model and the metrics up to the checkpoint, which is always written first."""
        if best(history) is history[-1]:
            write_model(self.path / MODEL, described(model, about, history[-1]))
        write_text(self.path / METRICS, (json.dumps(record) + "\n" for record in history))

    def finish(self, history: list[Record], settings: Settings) -> None:
        kept, start = best(history), history[0]
        if not start["epoch"] and not any(beats(record, start) for record in trained(history)):
            outcome = (
                "has the new parts, but parses no better" if kept["epoch"] else "is that model"
            )
            logger.warning("no epoch beat the model of --init on dev; %s %s", MODEL, outcome)
        elif not start["epoch"] and kept["epoch"]:
            for score in "uas", "las":
                if kept[f"dev_{score}"] < start[f"dev_{score}"]:
                    logger.warning("dev %s is below that of the model of --init", score.upper())
        if is_rising(history):
            level = logging.WARNING if settings.fit else logging.INFO
            logger.log(level, "dev scores were still rising at the end: more --epochs would help")
        logger.info("kept epoch %d: %s", kept["epoch"], self.path / MODEL)


def _changes(checkpoint: StoredModel, start: StoredModel, about: dict[str, Any]) -> list[str]:
    before, now = asdict(Settings.of(checkpoint.settings)), start.settings
    changed = [
        f"{flag(name)} (was {before[name]}, now {now[name]})"
        for name in now
        if before[name] != now[name] and name not in (*MAY_CHANGE_ON_RESUME, "languages")
    ]
    for role in dict.fromkeys([*about["data"], *checkpoint.training["data"]]):
        old, new = checkpoint.training["data"].get(role, []), about["data"].get(role, [])
        if len(old) != len(new) or not all(map(_is_same, old, new)):
            changed.append(
                f"the data of {flag(role)} ({', '.join(f['name'] for f in new) or 'none'})"
            )
    if len({m.section(TransformerRecord).fingerprint for m in (checkpoint, start)}) > 1:
        changed.append("--contextual")
    if about["encoding"] != checkpoint.training["encoding"]:
        changed.append("--encoding")
    return changed


def _is_same(old: dict[str, str], new: dict[str, str]) -> bool:
    """A packaged model changes with the release. Release 1.0 kept no checksum of a pipe."""
    is_packaged = old["name"] == new["name"] and new.get("packaged")
    return bool(old["sha256"] in ("", new["sha256"]) or is_packaged)
