"""Trees as SVG, and a page of them as self-contained HTML."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from bist.core.sentence import EMPTY, Sentence, Word
from bist.viz import svg

Pair = tuple[Sentence | None, Sentence]  # gold, if there is any, and the parse

_FORM_SIZE, _SMALL_SIZE = 16, 12
_LEVEL, _MARGIN, _GAP = 26, 12, 22
_PAGE_START = """<!DOCTYPE html>
<html><head><meta charset="utf-8"><title>{title}</title>
<style>
body {{ font-family: Helvetica, Arial, sans-serif; margin: 2em; color: #1f2328; background: white }}
figure {{ margin: 0 0 2em; overflow-x: auto }}
figcaption {{ position: sticky; left: 0; color: #656d76 }}
</style></head><body>
"""


class _Drawing:
    """Words on a line, with each arc above all shorter arcs that it overlaps."""

    def __init__(self, sentence: Sentence, gold: Sentence | None) -> None:
        self.words = list(sentence)
        self.corrections = [""] * len(sentence)
        for index, (word, right) in enumerate(zip(self.words, gold or (), strict=False)):
            if (word.head, word.label) != (right.head, right.label):
                self.corrections[index] = f"gold: {right.head} {right.label}"

        widths = list(map(_column_width, self.words, self.corrections))
        ends = list(accumulate(widths, initial=_MARGIN))[1:]
        self.centres = [end - width / 2 for end, width in zip(ends, widths, strict=True)]
        self.levels = self._levels()
        self.base = _MARGIN + _LEVEL * (max(self.levels.values(), default=0) + 1)
        self.width = sum(widths) + 2 * _MARGIN
        self.height = self.base + (64 if any(self.corrections) else 48)

    def _levels(self) -> dict[int, int]:
        """The height of the arc into each word that has a word for its head."""
        count = len(self.words)
        spans = {w.id: sorted((w.id, w.head)) for w in self.words if w.head and w.head <= count}
        over_gap = [0] * (count + 1)
        levels = {}
        for word, (start, end) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
            levels[word] = 1 + max(over_gap[start:end], default=0)
            over_gap[start:end] = [levels[word]] * (end - start)
        return levels

    def svg(self, y: float = 0) -> str:
        lines, texts = [], []  # texts go last, so that no line crosses a label
        for word, x, correction in zip(self.words, self.centres, self.corrections, strict=True):
            texts.append(svg.text(x, self.base + 18, word.form, _FORM_SIZE))
            tag = next((tag for tag in (word.upos, word.xpos) if tag != EMPTY), "")
            below = f"{word.id} {tag}".strip()
            texts.append(svg.text(x, self.base + 36, below, _SMALL_SIZE, svg.FAINT))
            if correction:
                texts.append(svg.text(x, self.base + 52, correction, _SMALL_SIZE, svg.RED))
            if word.head == 0 or word.id in self.levels:
                line, label = self._arc(word, x, wrong=bool(correction))
                lines.append(line)
                texts.append(label)
        return svg.picture(self.width, self.height, lines + texts, y)

    def _arc(self, word: Word, x: float, wrong: bool) -> tuple[str, str]:
        base, colour = self.base, svg.RED if wrong else svg.BLUE
        if word.head:
            top = base - _LEVEL * self.levels[word.id]
            side = 1 if word.id > word.head else -1
            start, bend = self.centres[word.head - 1] + 8 * side, 8 * side
            path = f"M{start:.1f} {base}V{top + 8}q0 -8 {bend} -8H{x - bend:.1f}q{bend} 0 {bend} 8"
            middle = (start + x) / 2
        else:
            top, middle = _MARGIN + 8, x
            path = f"M{x:.1f} {top}"
        style = 'class="wrong" stroke-dasharray="5 3" ' * wrong
        line = (
            f'<path {style}d="{path}V{base - 4}" fill="none" stroke="{colour}" stroke-width="1.3"/>'
            f'<path d="M{x:.1f} {base}l-4 -8h8z" fill="{colour}"/>'
        )
        return line, svg.text(middle, top - 4, word.label, _SMALL_SIZE, colour)


def _column_width(word: Word, correction: str) -> float:
    small = word.label, f"{word.id} {word.upos}", correction
    widths = [svg.text_width(text, _SMALL_SIZE) for text in small]
    return _GAP + max(svg.text_width(word.form, _FORM_SIZE), *widths)


def tree_svg(sentence: Sentence) -> str:
    return _Drawing(sentence, None).svg()


def stacked_svg(pairs: Iterable[Pair]) -> Iterator[str]:
    drawings = [_Drawing(sentence, gold) for gold, sentence in pairs]
    tops = list(accumulate((drawing.height for drawing in drawings), initial=0))
    width = max((drawing.width for drawing in drawings), default=0)
    yield svg.picture(width, tops[-1], map(_Drawing.svg, drawings, tops)) + "\n"


def html_page(pairs: Iterable[Pair], title: str) -> Iterator[str]:
    opening = _PAGE_START.format(title=svg.escape(title))
    for number, (gold, sentence) in enumerate(pairs, 1):
        drawing = _Drawing(sentence, gold)
        caption = f"Sentence {number}, line {sentence.line}"
        if gold:
            caption += f": {sum(map(bool, drawing.corrections))} of {len(sentence)} arcs wrong"
        yield f"{opening}<figure><figcaption>{caption}</figcaption>{drawing.svg()}</figure>\n"
        opening = ""  # held back until now, so that an unreadable file prints nothing
    yield opening + "</body></html>\n"
