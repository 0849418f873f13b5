"""The SVG elements and the colours that trees and charts share."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

INK = "#1f2328"
FAINT = "#656d76"
RED = "#cf222e"
BLUE = "#0b5cad"
AMBER = "#9a6700"
GREEN = "#1a7f37"
PURPLE = "#8250df"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def escape(text: str) -> str:
    """Make a user's text safe for SVG and HTML. Control characters become U+FFFD."""
    return html.escape(_NOT_XML.sub("\ufffd", text))


def text_width(text: str, size: int) -> float:
    """Guess a text's width in pixels. The guess is generous, since the browser picks the font."""
    return size * sum(map(_character_width, text))


@lru_cache(4096)
def _character_width(character: str) -> float:
    """Return the width as a multiple of the font size."""
    if character in "MWmw@" or unicodedata.east_asian_width(character) in ("W", "F"):
        return 1.1
    return 0.75 if character.isupper() else 0.6


def text(
    x: float,
    y: float,
    content: str,
    size: int,
    colour: str = INK,
    anchor: str = "middle",
    extra: str = "",
) -> str:
    """Return a text element. `extra` holds further attributes, each after a space."""
    attributes = f'x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{colour}"'
    if anchor != "middle":
        attributes += f' text-anchor="{anchor}"'
    elif not content.isascii() and "style" not in extra:
        # The text may run from right to left. An element can have only one style attribute.
        attributes += ' style="unicode-bidi:plaintext"'
    return f"<text {attributes}{extra}>{escape(content)}</text>"


def path(steps: str, colour: str, dashes: str = "", extra: str = "") -> str:
    """Return an unfilled path element. `extra` holds further attributes, each after a space."""
    attributes = f'd="{steps}" fill="none" stroke="{colour}"'
    if dashes:
        attributes += f' stroke-dasharray="{dashes}"'
    return f"<path {attributes}{extra}/>"


def picture(width: float, height: float, elements: Iterable[str], y: float = 0) -> str:
    """Wrap elements in a picture with a white background. `y` places it within another one."""
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" y="{y:.0f}" {size}'
        f' viewBox="0 0 {width:.0f} {height:.0f}" font-family="Helvetica, Arial, sans-serif"'
        f' text-anchor="middle" stroke-width="1.3"><rect {size} fill="white"/>\n'
        + "\n".join(elements)
        + "</svg>"
    )
