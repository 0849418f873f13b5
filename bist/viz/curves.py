"""Learning curves from the metrics of training runs."""

import json
import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from bist.core.errors import BistError, error_at
from bist.formats.lines import read_line_chunks
from bist.viz import charts, svg

_TITLES = {"dev_uas": "Dev UAS", "dev_las": "Dev LAS", "loss": "Training loss a word"}

_Epoch = dict[str, float]  # "epoch", and the metrics of `_TITLES` that were recorded for it


def curves_svg(folders: Sequence[str], metrics: str) -> str:
    """Draw a chart for each metric, one below the other, with a line for each run.

    A run is given by its folder, which holds a file named `metrics`, or by that file itself.
    """
    runs = {}
    for folder in folders:
        path = Path(folder) if Path(folder).is_file() else Path(folder, metrics)
        runs[folder] = _read_epochs(path)

    panels: list[str] = []
    for metric, title in _TITLES.items():
        series = {}
        for folder, epochs in runs.items():
            points = [(epoch["epoch"], epoch[metric]) for epoch in epochs if metric in epoch]
            if points:
                series[folder] = points
        if series:
            panels.append(charts.chart(series, "Epoch", title, y=charts.HEIGHT * len(panels)))
    return svg.picture(charts.width(folders), charts.HEIGHT * len(panels), panels) + "\n"


def _read_epochs(path: Path) -> list[_Epoch]:
    epochs = []
    lines = chain.from_iterable(read_line_chunks(path, "utf-8"))
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        epoch = _parse_epoch(line)
        if epoch is None:
            raise error_at(str(path), number, "not the metrics of an epoch")
        epochs.append(epoch)
    if not epochs:
        raise BistError(f"{path}: there are no epochs")
    return epochs


def _parse_epoch(line: str) -> _Epoch | None:
    """Return None unless the line is a JSON object with an epoch and finite metrics."""
    try:
        record = json.loads(line)
        names = ["epoch", *(metric for metric in _TITLES if metric in record)]
        epoch = {name: float(record[name]) for name in names}
    except (ValueError, TypeError, KeyError):
        return None
    return epoch if all(map(math.isfinite, epoch.values())) else None
