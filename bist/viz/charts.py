"""A plain SVG chart of named series, for learning curves and benchmarks."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

from bist.viz import svg

Series = Mapping[str, Sequence[tuple[float, float]]]

HEIGHT = 330
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 560, 36, 280
_COLOURS = svg.BLUE, "#d55e00", "#009e73", "#9a4fb0", "#b8860b", "#56b4e9", svg.FAINT, svg.RED


def _ticks(values: list[float], smallest_step: float) -> list[float]:
    """Round numbers that enclose the values."""
    span = max(values) - min(values) or 1.0
    unit = 10 ** math.floor(math.log10(span / 6))
    step = max(smallest_step, next(unit * m for m in (1, 2, 5, 10, 20) if span / (unit * m) <= 7))
    first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
    return [number * step for number in range(first, max(last, first + 1) + 1)]


def width(names: Iterable[str]) -> float:
    return _RIGHT + 50 + max(svg.text_width(name, 13) for name in names)


def chart(series: Series, x_title: str, y_title: str, y: float = 0) -> str:
    """Each series is a line with a dot at each point. The x axis counts whole things."""
    x_ticks = _ticks([x for points in series.values() for x, _ in points], 1)
    y_ticks = _ticks([value for points in series.values() for _, value in points], 0)

    def place(x: float, value: float) -> tuple[float, float]:
        across = (x - x_ticks[0]) / (x_ticks[-1] - x_ticks[0])
        up = (value - y_ticks[0]) / (y_ticks[-1] - y_ticks[0])
        left, top = _LEFT + across * (_RIGHT - _LEFT), _BOTTOM - up * (_BOTTOM - _TOP)
        return round(left, 1), round(top, 1)

    elements = [
        svg.text(_LEFT, _TOP - 14, y_title, 14, anchor="start"),
        svg.text((_LEFT + _RIGHT) / 2, _BOTTOM + 40, x_title, 14),
    ]
    for tick in x_ticks:
        elements.append(svg.text(place(tick, 0)[0], _BOTTOM + 18, f"{tick:,.0f}", 12, svg.FAINT))
    for tick in y_ticks:
        level = place(0, tick)[1]
        elements.append(f'<path d="M{_LEFT} {level}H{_RIGHT}" stroke="#d8dee4"/>')
        elements.append(svg.text(_LEFT - 8, level + 4, f"{tick:g}", 12, svg.FAINT, "end"))
    spacing = min(20, (_BOTTOM - _TOP) / len(series))
    for row, ((name, points), colour) in enumerate(zip(series.items(), cycle(_COLOURS))):
        places = [place(*point) for point in points]
        line = " ".join(f"{x},{level}" for x, level in places)
        elements.append(
            f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        key = _RIGHT + 24, _TOP + spacing * row
        radius = 3 if len(places) > 1 else 5
        for x, level in (*places, key):
            elements.append(f'<circle cx="{x}" cy="{level}" r="{radius}" fill="{colour}"/>')
        elements.append(svg.text(key[0] + 10, key[1] + 4, name, 13, anchor="start"))
    return svg.picture(width(series), HEIGHT, elements, y)
