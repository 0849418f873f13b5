"""Trees as SVG. A long sentence wraps like text, and an arc from another line names its head."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from bist.core.sentence import Sentence
from bist.core.word import EMPTY, Word
from bist.evaluation.comparison import Compared, GoldWord
from bist.viz import svg

DOUBTFUL = 0.8  # a lower confidence is marked
LINE_WIDTH = 1120

_FORM_SIZE, _SMALL_SIZE = 16, 12
_LEVEL, _MARGIN, _GAP, _EDGE = 20, 10, 14, 24
BORDERS = 2 * (_MARGIN + _EDGE)  # beside a line
STYLES = {  # the colour, and a pattern for those who cannot tell colours apart
    "": (svg.BLUE, ""),
    "doubtful": (svg.AMBER, "2 3"),
    "wrong": (svg.RED, "5 3"),
    "gold": (svg.GREEN, ""),
}


class _Arc(NamedTuple):
    word: int  # from 1
    head: int
    label: str
    style: str


def is_right_to_left(sentence: Sentence) -> bool:
    directions = [unicodedata.bidirectional(form[0]) for form in sentence.forms]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def correction(gold: GoldWord | None) -> str:
    """A gold head that this sentence lacks is named by its form."""
    if not gold:
        return "no gold word"
    if not gold.is_wrong:
        return ""
    head = gold.sentence[gold.place].head or 0
    if gold.head is None and head <= len(gold.sentence):
        return f"gold: \u201c{gold.sentence[head - 1].form[:20]}\u201d {gold.label}"
    return f"gold: {head if gold.head is None else gold.head} {gold.label}"


class Drawing:
    """Words on lines, with each arc above all shorter arcs that it overlaps; gold arcs go below."""

    def __init__(self, compared: Compared, line_width: int = LINE_WIDTH) -> None:
        sentence, gold, _ = compared
        self.words, self._mirrored = list(sentence), is_right_to_left(sentence)
        self.corrections = list(map(correction, gold)) if gold else [""] * len(sentence)
        self._multiword = [token for token in sentence.tokens() if len(token.words) > 1]
        self._arcs = [
            _arc(w, bool(wrong)) for w, wrong in zip(self.words, self.corrections, strict=True)
        ]
        self._gold_arcs = [
            _Arc(word.id, right.head, "", "gold")
            for word, right in zip(self.words, gold or (), strict=False)
            if right and right.is_wrong and right.head is not None and not right.right_head
        ]
        self._widths = list(map(_column_width, self.words, self._arcs, self.corrections))
        lines = list(self._lines(line_width))
        self._edge = _EDGE if lines[1:] else 0
        longest = max(sum(self._widths[number - 1] for number in line) for line in lines)
        self.width, self.height = longest + 2 * (_MARGIN + self._edge), 0.0
        self._paths: list[str] = []
        self._texts: list[str] = []  # these go last, so that no line crosses a label
        for line in lines:
            self._draw_line(line)

    def svg(self, y: float = 0) -> str:
        return svg.picture(self.width, self.height, self._paths + self._texts, y)

    def _lines(self, line_width: int) -> Iterator[range]:
        joined = {word + 1 for token in self._multiword for word in token.words[1:]}
        first, used = 1, 0.0
        for number, width in enumerate(self._widths, 1):
            if used and used + width > line_width and number not in joined:
                yield range(first, number)
                first, used = number, 0.0
            used += width
        yield range(first, len(self.words) + 1)

    def _draw_line(self, line: range) -> None:
        widths = self._widths[line.start - 1 : line.stop - 1]
        ends = list(accumulate(widths, initial=_MARGIN + self._edge))
        # The places before and after the line's words are its edges.
        along = [
            _MARGIN,
            *(end - w / 2 for end, w in zip(ends[1:], widths, strict=True)),
            self.width - _MARGIN,
        ]
        xs = {
            n: self.width - x if self._mirrored else x for n, x in enumerate(along, line.start - 1)
        }

        above, below = self._levels(self._arcs, line), self._levels(self._gold_arcs, line)
        base = self.height + _MARGIN + _LEVEL * max(above.values(), default=0) + 6
        for arc, level in above.items():
            self._draw_arc(arc, line, xs, base, -_LEVEL * level)
        for word in self.words[line.start - 1 : line.stop - 1]:
            more = f' data-word="{word.id}"'
            if self._mirrored and not any(map(str.isalpha, word.form)):  # so that brackets turn
                more += ' style="direction:rtl;unicode-bidi:embed"'
            self._texts.append(svg.text(xs[word.id], base + 18, word.form, _FORM_SIZE, more=more))
            self._small(xs[word.id], base + 34, _number_and_tag(word), svg.FAINT)
        y = base + 40
        if tokens := [token for token in self._multiword if token.words.stop in line]:
            for form, words, _ in tokens:
                left, right = sorted((xs[words.start + 1], xs[words.stop]))
                self._paths.append(
                    svg.path(f"M{left - 12:.0f} {y - 2:.0f}v5H{right + 12:.0f}v-5", svg.FAINT)
                )
                self._small((left + right) / 2, y + 16, form, svg.INK)
            y += 20
        if wrong := [number for number in line if self.corrections[number - 1]]:
            for number in wrong:
                self._small(xs[number], y + 10, self.corrections[number - 1], svg.RED)
            y += 16
        for arc, level in below.items():
            self._draw_arc(arc, line, xs, y, _LEVEL * level)
        self.height = y + _LEVEL * max(below.values(), default=0) + _MARGIN

    def _small(self, x: float, y: float, text: str, colour: str) -> None:
        self._texts.append(svg.text(x, y, text, _SMALL_SIZE, colour))

    def _levels(self, arcs: list[_Arc], line: range) -> dict[_Arc, int]:
        """The height of each arc that leads to a word of this line."""
        arcs = [arc for arc in arcs if arc.word in line and 0 <= arc.head <= len(self.words)]
        spans = {
            arc: sorted(_clipped(end, line) for end in (arc.word, arc.head))
            for arc in arcs
            if arc.head
        }
        over_gap, levels = dict.fromkeys(range(line.start - 1, line.stop), 0), {}
        for arc, (start, end) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
            levels[arc] = 1 + max((over_gap[gap] for gap in range(start, end)), default=0)
            over_gap.update(dict.fromkeys(range(start, end), levels[arc]))
        top = max(levels.values(), default=0) + 1
        return levels | {arc: top for arc in arcs if not arc.head}

    def _draw_arc(
        self, arc: _Arc, line: range, xs: dict[int, float], base: float, rise: int
    ) -> None:
        (colour, dashes), up = STYLES[arc.style], 1 if rise < 0 else -1
        x, top, label = xs[arc.word], base + rise, arc.label
        start = xs[_clipped(arc.head, line)] if arc.head else x
        bend = 6 if x > start else -6
        path = f"M{start:.0f} {top:.0f}"
        if arc.head in line:
            start += bend
            path = f"M{start:.0f} {base:.0f}V{top + 6 * up:.0f}q0 {-6 * up} {bend} {-6 * up}"
        if arc.head:
            path += f"H{x - bend:.0f}q{bend} 0 {bend} {6 * up}"
            if arc.head not in line:
                self._small(start + 2 * bend, top - 3, str(arc.head), svg.FAINT)
        more = f' class="{arc.style}"' * bool(arc.style) + f' data-word="{arc.word}"'
        self._paths.append(svg.path(f"{path}V{base - 4 * up:.0f}", colour, dashes, more))
        self._paths.append(f'<path d="M{x:.0f} {base:.0f}l-4 {-8 * up}h8z" fill="{colour}"/>')
        if label:
            self._small((start + x) / 2 if arc.head in line else x, top - 3, label, colour)


def _clipped(number: int, line: range) -> int:
    return min(max(number, line.start - 1), line.stop)


def _arc(word: Word, is_wrong: bool) -> _Arc:
    is_doubtful = word.confidence is not None and word.confidence < DOUBTFUL
    style = "wrong" if is_wrong else "doubtful" if is_doubtful else ""
    label = f"{word.label} {word.confidence:.2f}" if is_doubtful else word.label
    return _Arc(word.id, -1 if word.head is None else word.head, label, style)


def _number_and_tag(word: Word) -> str:
    return f"{word.id} {next((tag for tag in (word.upos, word.xpos) if tag != EMPTY), '')}".strip()


def _column_width(word: Word, arc: _Arc, corrected: str) -> float:
    small = arc.label, _number_and_tag(word), corrected
    widths = [svg.text_width(text, _SMALL_SIZE) for text in small]
    return _GAP + max(svg.text_width(word.form, _FORM_SIZE), *widths)


def tree_svg(sentence: Sentence) -> str:
    return Drawing(Compared(sentence)).svg()


def stacked_svg(sentences: Iterable[Compared]) -> Iterator[str]:
    drawings = list(map(Drawing, sentences))
    tops = list(accumulate((drawing.height for drawing in drawings), initial=0.0))
    width = max((drawing.width for drawing in drawings), default=0)
    yield svg.picture(width, tops[-1], map(Drawing.svg, drawings, tops)) + "\n"
