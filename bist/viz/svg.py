"""The little that trees and charts share of SVG."""

import html
import re
import unicodedata
from collections.abc import Iterable

INK, FAINT, RED, BLUE = "#1f2328", "#656d76", "#cf222e", "#0b5cad"
AMBER, GREEN, PURPLE = "#9a6700", "#1a7f37", "#8250df"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def escape(text: str) -> str:
    """A user's text, which stays text in SVG and HTML."""
    return html.escape(_NOT_XML.sub("\ufffd", text))


def text_width(text: str, size: int) -> float:
    """A generous guess, since the font is the viewer's."""
    widths = (
        1.1 if unicodedata.east_asian_width(c) in "WF" or c in "MWmw@" else 0.6 + 0.15 * c.isupper()
        for c in text
    )
    return size * sum(widths)


def text(
    x: float,
    y: float,
    content: str,
    size: int,
    colour: str = INK,
    anchor: str = "middle",
    more: str = "",
) -> str:
    """`more` holds further attributes."""
    style = f'font-size="{size}" fill="{colour}"'
    style += "" if anchor == "middle" else f' text-anchor="{anchor}"'
    if anchor == "middle" and not content.isascii() and "style" not in more:  # it may run leftward
        style += ' style="unicode-bidi:plaintext"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}{more}>{escape(content)}</text>'


def path(steps: str, colour: str, dashes: str = "", more: str = "") -> str:
    style = f' stroke-dasharray="{dashes}"' if dashes else ""
    return f'<path d="{steps}" fill="none" stroke="{colour}"{style}{more}/>'


def picture(width: float, height: float, elements: Iterable[str], y: float = 0) -> str:
    """`y` places it within another picture."""
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" y="{y:.0f}" {size}'
        f' viewBox="0 0 {width:.0f} {height:.0f}" font-family="Helvetica, Arial, sans-serif"'
        f' text-anchor="middle" stroke-width="1.3"><rect {size} fill="white"/>\n'
        + "\n".join(elements)
        + "</svg>"
    )
