"""The figures of a run's epochs, and what follows from them."""

import logging
from typing import Any

from bist.core.settings import Settings

logger = logging.getLogger(__name__)

Record = dict[str, Any]  # one line of the metrics
TIMINGS = "seconds", "words_per_second"

_STILL, _POOR_UAS = 0.01, 50


def trained(history: list[Record]) -> list[Record]:
    """Epoch 0 is the model that --init names."""
    return [record for record in history if record["epoch"]]


def _highest(records: list[Record]) -> Record:
    """The first epoch with the best dev UAS; without dev, the last."""
    return max(records, key=lambda record: record["dev_uas" if "dev_uas" in record else "epoch"])


def beats(record: Record, start: Record) -> bool:
    return any(record[score] > start[score] for score in ("dev_uas", "dev_las"))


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
    stuck = [_is_stuck(*pair) for pair in zip(epochs, epochs[2:], strict=False)]
    if settings.loss == "hinge" and stuck and stuck[-1] and not any(stuck[:-1]):
        logger.warning(
            "the loss has moved by under 1% in two epochs, and dev UAS is below 50:"
            " training seems stuck; try --loss cross-entropy"
        )


def _is_stuck(before: Record, now: Record) -> bool:
    is_still = abs(now["loss"] - before["loss"]) < _STILL * before["loss"]
    return bool(is_still and now.get("dev_uas", 100) < _POOR_UAS)
