"""Text as pieces that no treebank splits.

A piece is a run of letters, a run of digits, or any other character; in a script without spaces,
each letter. Deciding between pieces takes a fifth of the steps that characters would.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

BLOCK = 128  # code points
NO_GAP, SPACE, END = "", " ", "end"  # a line break's gap tells how long its line is

_ALWAYS_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_GAP = "\\s\u200b\ufeff"
_LINE_END = re.compile("[\n\r\x0b\x0c\x85\u2028\u2029]")
_ASCII_PIECE = re.compile(r"([A-Za-z]+|[0-9]+|\S)")  # the same pieces, found faster
_STRETCH, _MARGIN = 120, 16


class Pretokens(NamedTuple):
    texts: list[str]
    gaps: list[str]  # the kind that follows each
    starts: list[int]
    ends: list[int]


@cache
def _marks() -> str:
    """What clings to the character before it: accents, vowel signs, soft hyphens, skin tones."""
    codes = *range(0xA0, 0x3100), *range(0xA600, 0xAC00), *range(0xFB00, 0x11F60)
    found = (c for c in map(chr, codes) if unicodedata.category(c) in ("Mn", "Mc", "Me", "Cf"))
    return (
        re.sub("[\u200b\ufeff]", "", "".join(found)) + "\U0001f3fb-\U0001f3ff\U000e0001-\U000e01ef"
    )


class Cutter:
    def __init__(self, unspaced: Sequence[int]) -> None:
        blocks = (f"\\U{block * BLOCK:08x}-\\U{(block + 1) * BLOCK - 1:08x}" for block in unspaced)
        single, mark = _ALWAYS_UNSPACED + "".join(blocks), f"[{_marks()}]"
        letter = f"[^\\W\\d_{single}]"
        # The marks' class is slow, so a test for ASCII comes first.
        marks = f"(?![\\0-\\x7f]){mark}"
        word = f"{letter}+(?:(?:{marks}|[\u200b\ufeff](?={letter})){letter}*)*"
        flag = "[\U0001f1e6-\U0001f1ff]{2}"
        other = f"(?:\\d+(?:[\u200b\ufeff]+\\d+)*|{flag}|[^{_GAP}])(?:\u200d[^\\w{_GAP}]|{marks})*"
        self._piece = re.compile(f"({word}|{other})")
        self._ascii_piece = self._piece if 0 in unspaced else _ASCII_PIECE
        self._lone_mark = re.compile(
            f"(?:^|(?<=[{_GAP}]))[\u00ad\u200c-\u200f\u202a-\u202e\u2060]+(?=[{_GAP}]|$)"
        )
        self.is_unspaced = re.compile(f"(?=[^\\W\\d_])[{single}]").match

    def __call__(self, text: str) -> Pretokens:
        if text.isascii():
            parts = self._ascii_piece.split(text)
        else:  # an invisible character that stands alone is no word
            parts = self._piece.split(self._lone_mark.sub(lambda found: " " * len(found[0]), text))
        if len(parts) == 1:
            return Pretokens([], [], [], [])
        offsets = list(accumulate(map(len, parts)))  # gaps and pieces take turns
        texts, gaps, starts, ends = parts[1::2], parts[2::2], offsets[:-1:2], offsets[1::2]
        line_start = 0
        for index in [i for i, gap in enumerate(gaps) if gap not in (NO_GAP, SPACE)]:
            if _LINE_END.search(gaps[index]):
                gaps[index] = f"line{min((ends[index] - line_start) // 15, 4)}"
                line_start = offsets[2 * index + 2]
            else:
                gaps[index] = SPACE
        gaps[-1] = END
        return Pretokens(texts, gaps, starts, ends)


def stretches(length: int) -> Iterator[tuple[slice, slice]]:
    """Cut a paragraph's pieces: what the network reads at once, and what it decides of that."""
    count = -(-length // _STRETCH)
    for number in range(count):
        start, end = length * number // count, length * (number + 1) // count
        yield slice(max(0, start - _MARGIN), min(length, end + _MARGIN)), slice(start, end)
