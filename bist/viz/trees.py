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
    "matched": (svg.PURPLE, ""),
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
    head, label = gold.sentence[gold.position].head or 0, gold.sentence[gold.position].label
    if gold.head is None and head <= len(gold.sentence):
        return f"gold: \u201c{gold.sentence[head - 1].form[:20]}\u201d {label}"
    return f"gold: {head if gold.head is None else gold.head} {label}"


class Drawing:
    """Words on lines, with each arc above all shorter arcs that it overlaps; gold arcs go below."""

    def __init__(self, compared: Compared, line_width: int = LINE_WIDTH) -> None:
        sentence, gold, self._marks = compared.sentence, compared.gold, compared.marks
        self.words, self._mirrored = list(sentence), is_right_to_left(sentence)
        self.corrections = list(map(correction, gold)) if gold else [""] * len(sentence)
        self._multiword = [token for token in sentence.tokens() if len(token.words) > 1]
        self._arcs = [
            _arc(w, bool(wrong), w.id in compared.marked_arcs)
            for w, wrong in zip(self.words, self.corrections, strict=True)
        ]
        self._gold_arcs = [
            _Arc(word.id, right.head, "", "gold")
            for word, right in zip(self.words, gold or (), strict=False)
            if right and right.is_wrong and right.head is not None and not right.right_head
        ]
        self._room = line_width - _GAP
        self._widths = list(map(self._column_width, self.words, self._arcs, self.corrections))
        for form, words, _ in self._multiword:  # its form stands under its words
            lacking = self._width(form, _SMALL_SIZE) + _GAP - sum(self._widths[w] for w in words)
            for word in words:
                self._widths[word] += max(0, lacking) / len(words)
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

    def _fitted(self, text: str, size: int) -> str:
        """One that is wider than a line, such as an address, loses its end."""
        widths = accumulate(svg.text_width(character, size) for character in text)
        if svg.text_width(text, size) <= self._room:
            return text
        return text[: sum(width <= self._room - size for width in widths)] + "\u2026"

    def _width(self, text: str, size: int) -> float:
        return svg.text_width(self._fitted(text, size), size)

    def _column_width(self, word: Word, arc: _Arc, corrected: str) -> float:
        small = arc.label, _number_and_tag(word), corrected, self._marks.get(word.id, "")
        return _GAP + max(
            self._width(word.form, _FORM_SIZE), *(self._width(t, _SMALL_SIZE) for t in small)
        )

    def _lines(self, line_width: int) -> Iterator[range]:
        """A multiword token stays on one line, if it fits one."""
        whole = {t.words[0] + 1: sum(self._widths[w] for w in t.words) for t in self._multiword}
        first, used = 1, 0.0
        for number, width in enumerate(self._widths, 1):
            if used and used + whole.get(number, width) > line_width:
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

        above, below = self._levels(self._arcs, line, xs), self._levels(self._gold_arcs, line, xs)
        base = self.height + _MARGIN + _LEVEL * max(above.values(), default=0) + 6
        for arc, level in above.items():
            self._draw_arc(arc, line, xs, base, -_LEVEL * level)
        for word in self.words[line.start - 1 : line.stop - 1]:
            more = f' data-word="{word.id}"'
            if self._mirrored and not any(map(str.isalpha, word.form)):  # so that brackets turn
                more += ' style="direction:rtl;unicode-bidi:embed"'
            colour, form = svg.INK, self._fitted(word.form, _FORM_SIZE)
            if word.id in self._marks:
                colour, more = svg.PURPLE, more + ' class="matched" text-decoration="underline"'
            self._texts.append(
                svg.text(xs[word.id], base + 18, form, _FORM_SIZE, colour, more=more)
            )
            self._small(xs[word.id], base + 34, _number_and_tag(word), svg.FAINT)
        y = base + 40
        if tokens := [
            token
            for token in self._multiword
            if token.words.start + 1 in line or token.words.stop in line
        ]:
            for form, words, _ in tokens:
                own = [word + 1 for word in words if word + 1 in line]
                left, right = sorted((xs[own[0]], xs[own[-1]]))
                self._paths.append(
                    svg.path(f"M{left - 12:.0f} {y - 2:.0f}v5H{right + 12:.0f}v-5", svg.FAINT)
                )
                if 2 * len(own) > len(words) or (2 * len(own) == len(words) and words.stop in line):
                    start = (
                        xs[own[0]] + (1 if self._mirrored else -1) * self._widths[own[0] - 1] / 2
                    )
                    half = sum(self._widths[number - 1] for number in own) / 2
                    self._small(start + (-half if self._mirrored else half), y + 16, form, svg.INK)
            y += 20
        for notes, colour in (
            (self._marks, svg.PURPLE),
            (dict(enumerate(self.corrections, 1)), svg.RED),
        ):
            if noted := [number for number in line if notes.get(number)]:
                for number in noted:
                    self._small(xs[number], y + 10, notes[number], colour)
                y += 16
        for arc, level in below.items():
            self._draw_arc(arc, line, xs, y, _LEVEL * level)
        self.height = y + _LEVEL * max(below.values(), default=0) + _MARGIN

    def _small(self, x: float, y: float, text: str, colour: str) -> None:
        self._texts.append(svg.text(x, y, self._fitted(text, _SMALL_SIZE), _SMALL_SIZE, colour))

    def _levels(self, arcs: list[_Arc], line: range, xs: dict[int, float]) -> dict[_Arc, int]:
        """The height of each arc that leads to a word of this line. No two labels may touch."""
        arcs = [arc for arc in arcs if arc.word in line and 0 <= arc.head <= len(self.words)]
        spans = {
            arc: sorted(_clipped(end, line) for end in (arc.word, arc.head))
            for arc in arcs
            if arc.head
        }
        over_gap, levels = dict.fromkeys(range(line.start - 1, line.stop), 0), dict[_Arc, int]()
        taken = list[tuple[int, float, float]]()  # each label's level, middle and half width

        def place(arc: _Arc, level: int) -> None:
            own = [
                (x, self._width(text, _SMALL_SIZE) / 2 + 2)
                for x, text, _ in self._labels(arc, line, xs)
            ]
            while any(at == level and abs(x - y) < a + b for x, a in own for at, y, b in taken):
                level += 1
            levels[arc] = level
            taken.extend((level, *label) for label in own)

        for arc, (start, end) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
            place(arc, 1 + max((over_gap[gap] for gap in range(start, end)), default=0))
            over_gap.update(dict.fromkeys(range(start, end), levels[arc]))
        top = max(levels.values(), default=0) + 1
        for arc in (arc for arc in arcs if not arc.head):
            place(arc, top)
        return levels

    def _labels(
        self, arc: _Arc, line: range, xs: dict[int, float]
    ) -> Iterator[tuple[float, str, str]]:
        """Its label and, from another line, its head's number: each as middle, text, colour."""
        x = xs[arc.word]
        if arc.head and arc.head not in line:
            edge = xs[_clipped(arc.head, line)]
            yield edge + (10 if x > edge else -10), str(arc.head), svg.FAINT
        if arc.label:
            half = self._width(arc.label, _SMALL_SIZE) / 2
            middle = (xs[arc.head] + x) / 2 if arc.head in line else x
            yield min(max(middle, half), self.width - half), arc.label, STYLES[arc.style][0]

    def _draw_arc(
        self, arc: _Arc, line: range, xs: dict[int, float], base: float, rise: int
    ) -> None:
        (colour, dashes), up = STYLES[arc.style], 1 if rise < 0 else -1
        x, top = xs[arc.word], base + rise
        start = xs[_clipped(arc.head, line)] if arc.head else x
        bend = 6 if x > start else -6
        path = f"M{start:.0f} {top:.0f}"
        if arc.head in line:
            start += bend
            path = f"M{start:.0f} {base:.0f}V{top + 6 * up:.0f}q0 {-6 * up} {bend} {-6 * up}"
        if arc.head:
            path += f"H{x - bend:.0f}q{bend} 0 {bend} {6 * up}"
        more = (f' class="{arc.style}"' if arc.style else "") + f' data-word="{arc.word}"'
        more += ' stroke-width="3"' if arc.style == "matched" else ""
        self._paths.append(svg.path(f"{path}V{base - 4 * up:.0f}", colour, dashes, more))
        self._paths.append(f'<path d="M{x:.0f} {base:.0f}l-4 {-8 * up}h8z" fill="{colour}"/>')
        for middle, text, own_colour in self._labels(arc, line, xs):
            self._small(middle, top - 3, text, own_colour)


def _clipped(number: int, line: range) -> int:
    return min(max(number, line.start - 1), line.stop)


def _arc(word: Word, is_wrong: bool, is_matched: bool) -> _Arc:
    is_doubtful = word.confidence is not None and word.confidence < DOUBTFUL
    style = "matched" if is_matched else "wrong" if is_wrong else "doubtful" if is_doubtful else ""
    label = f"{word.label} {word.confidence:.2f}" if is_doubtful else word.label
    return _Arc(word.id, -1 if word.head is None else word.head, label, style)


def _number_and_tag(word: Word) -> str:
    return f"{word.id} {next((tag for tag in (word.upos, word.xpos) if tag != EMPTY), '')}".strip()


def tree_svg(sentence: Sentence) -> str:
    return Drawing(Compared(sentence)).svg()


def stacked_svg(sentences: Iterable[Compared]) -> Iterator[str]:
    drawings = list(map(Drawing, sentences))
    tops = list(accumulate((drawing.height for drawing in drawings), initial=0.0))
    width = max((drawing.width for drawing in drawings), default=0)
    yield svg.picture(width, tops[-1], map(Drawing.svg, drawings, tops)) + "\n"
