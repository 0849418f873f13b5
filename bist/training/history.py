"""The figures of a run's epochs, and what follows from them."""

import logging
from typing import Any

from bist.training.settings import Settings

logger = logging.getLogger(__name__)

Record = dict[str, Any]  # one line of the metrics
TIMINGS = "seconds", "words_per_second"

_SMALLEST_LOSS_CHANGE, _POOR_UAS = 0.01, 50
_RISE = 0.3  # points, over the last tenth of the epochs


def trained(history: list[Record]) -> list[Record]:
    """Epoch 0 is the model that --init names."""
    return [record for record in history if record["epoch"]]


def _merit(record: Record) -> float:
    """The mean over all columns where a run keeps that, or else dev UAS; without dev, lateness."""
    return float(next(record[key] for key in ("dev_mean", "dev_uas", "epoch") if key in record))


def _highest(records: list[Record]) -> Record:
    return max(records, key=_merit)


def is_rising(history: list[Record]) -> bool:
    epochs = trained(history)
    earlier = epochs[: -max(1, len(epochs) // 10)]
    if not earlier or "dev_uas" not in epochs[-1]:
        return False
    return _merit(epochs[-1]) > _merit(_highest(earlier)) + _RISE


def beats(record: Record, start: Record) -> bool:
    scores = ["dev_mean"] if "dev_mean" in start else ["dev_uas", "dev_las"]
    return any(record[score] > start[score] for score in scores)


def best(history: list[Record]) -> Record:
    """The epoch to keep. It is the start if none beats it, unless the start lacks a part.

    Epochs are marked as lost when their model was deleted before a run was resumed.
    """
    start, epochs = history[0], [record for record in trained(history) if "lost" not in record]
    if not start["epoch"] and not {"lacks_parts", "lost"} & start.keys():
        epochs = [record for record in epochs if beats(record, start)]
    return _highest(epochs) if epochs else start


def has_stalled(history: list[Record], settings: Settings) -> bool:
    epochs = trained(history)
    return bool(epochs) and 0 < settings.patience <= len(epochs) - _highest(epochs)["epoch"]


def report(history: list[Record], settings: Settings) -> None:
    """Log the last epoch."""
    record = history[-1]
    scores = " ".join(f"{k[4:].upper()} {v:.2f}" for k, v in record.items() if k.startswith("dev_"))
    parts = [f"dev {scores}"] if scores else []
    if record["epoch"]:
        parts = [f"loss {record['loss']:.4f}", *parts, f"{record['words_per_second']:.0f} words/s"]
    logger.info("epoch %d: %s", record["epoch"], ", ".join(parts))
    epochs = trained(history)
    if len(epochs) == 1 and (left := record.get("seconds", 0) * (settings.epochs - 1)) > 60:
        logger.info("the other %d epochs will take %s", settings.epochs - 1, duration(left))
    stuck = [_is_stuck(*pair) for pair in zip(epochs, epochs[2:], strict=False)]
    if settings.loss == "hinge" and stuck and stuck[-1] and not any(stuck[:-1]):
        logger.warning(
            "the loss has moved by under 1% in two epochs, and dev UAS is below 50:"
            " training seems stuck; try --loss cross-entropy"
        )


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return (
        f"about {minutes // 60} h {minutes % 60} min".replace(" 0 h", "") if minutes else "seconds"
    )


def _is_stuck(before: Record, now: Record) -> bool:
    is_still = abs(now["loss"] - before["loss"]) < _SMALLEST_LOSS_CHANGE * before["loss"]
    return bool(is_still and now.get("dev_uas", 100) < _POOR_UAS)
