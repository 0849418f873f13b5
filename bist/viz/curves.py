"""Learning curves from the metrics of training runs."""

import json
import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from bist.core.errors import BistError, error_at
from bist.formats.files import read_line_chunks
from bist.viz import charts, svg

_TITLES = {"dev_uas": "Dev UAS", "dev_las": "Dev LAS", "loss": "Training loss a word"}


def curves_svg(folders: Sequence[str], metrics: str) -> str:
    """Each folder holds a file of the name `metrics`, or is such a file."""
    runs = {f: _read_metrics(Path(f) if Path(f).is_file() else Path(f, metrics)) for f in folders}
    panels: list[str] = []
    for metric, title in _TITLES.items():
        series = {
            folder: points
            for folder, records in runs.items()
            if (points := [(r["epoch"], r[metric]) for r in records if metric in r])
        }
        if series:
            panels.append(charts.chart(series, "Epoch", title, y=charts.HEIGHT * len(panels)))
    width = charts.width(dict.fromkeys(folders, ()))
    return svg.picture(width, charts.HEIGHT * len(panels), panels) + "\n"


def _read_metrics(path: Path) -> list[dict[str, float]]:
    records = []
    for number, line in enumerate(chain.from_iterable(read_line_chunks(path, "utf-8")), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            names = {"epoch", *(name for name in _TITLES if name in record)}
            records.append({name: float(record[name]) for name in names})
            if not all(map(math.isfinite, records[-1].values())):
                raise ValueError
        except (ValueError, TypeError, KeyError):
            raise error_at(str(path), number, "not the metrics of an epoch") from None
    if not records:
        raise BistError(f"{path}: there are no epochs")
    return records
