"""The markup that all pages of trees share: their frame, the controls, and a sentence's figure."""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import accumulate
from urllib.parse import quote

from bist.core.sentence import Sentence
from bist.core.written import written
from bist.evaluation.comparison import Compared, with_numbers
from bist.evaluation.doubt import doubt
from bist.evaluation.mistakes import grouped_words
from bist.viz.svg import escape
from bist.viz.trees import BORDERS, DOUBTFUL, LINE_WIDTH, STYLES, Drawing, is_right_to_left

PAGE_WORDS = 60_000

# A tree is laid out for each of these, and page.css shows the one that fits the window.
_LINE_WIDTHS = {"wide": LINE_WIDTH, "medium": 620, "narrow": 305}
_KEY = {
    "": "an arc, from a head to its dependent",
    "doubtful": f"a confidence below {DOUBTFUL}, with its number",
    "wrong": "not as in the gold data, whose head and label stand under the word",
    "gold": "the gold arc, if its head differs",
}
_CONTROLS = """<header>
<input id="search" type="search" placeholder="Search (press /)" aria-label="Search"
 autocomplete="off">
{errors}<label><input id="doubt" type="checkbox" autocomplete="off"> Least sure first</label>
<span id="count" class="faint" role="status"></span></header>
<details><summary>Legend and search</summary><ul class="key">{key}</ul>
<p>Search for words, lemmas, tags, labels, a sentence's id, or a piece of its text. Terms that name
their field, as in <code>lemma:case label:obl</code>, must hold on one word. The fields are
<code>form</code>, <code>lemma</code>, <code>upos</code>, <code>xpos</code>, <code>feats</code> and
<code>label</code>.
For constructions of several words, use the command <code>bist query</code>.</p></details>
<details id="least"><summary>The least sure arcs</summary><ol></ol></details>
"""
_ERRORS = '<label><input id="errors" type="checkbox" autocomplete="off"> Only errors</label>\n'


def resource(name: str, package: str = "bist.viz") -> str:
    return (files(package) / name).read_text("utf-8")


def page_start(title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>\n'
        f"<style>\n{resource('page.css')}</style></head><body>\n"
    )


def page_end(script: str = "") -> str:
    return (
        f"<script>\n{resource('search.js')}{resource('viewer.js')}{script}</script></body></html>\n"
    )


def controls(has_gold: bool) -> str:
    key = (
        f'<li><i class="{style}" style="color:{STYLES[style][0]}"></i> {meaning}</li>'
        for style, meaning in list(_KEY.items())[: 4 if has_gold else 2]
    )
    return _CONTROLS.format(errors=_ERRORS if has_gold else "", key="".join(key))


def within(sentences: Iterable[Compared], limit: int, left_out: list[str]) -> Iterator[Compared]:
    """Those that fit into `limit` words. If others follow, `left_out` gets a note on that."""
    words = 0
    for count, compared in enumerate(sentences):
        if (words := words + len(compared.sentence)) > limit and count:
            left_out.append(
                f"Only the first {count:,} sentences are drawn: the limit is {limit:,} words."
            )
            return
        yield compared


def figures(sentences: Iterable[Compared]) -> Iterator[str]:
    anchors: set[str] = set()
    for compared in with_numbers(sentences):
        anchor = quote(compared.name, safe="")
        while anchor in anchors:
            anchor += f"-{compared.number}"
        anchors.add(anchor)
        yield _figure(compared, f"s-{anchor}")


def error_name(*parts: str) -> str:
    """What the search finds a kind of error by."""
    return "_".join("=".join(parts).split())


def _figure(compared: Compared, anchor: str) -> str:
    sentence, drawing = compared.sentence, Drawing(compared)
    wrong, kinds = sum(map(bool, drawing.corrections)), dict[int, list[str]]()
    for word, gold, groups in grouped_words(compared):
        if gold.is_wrong:
            names = (error_name(grouping, name) for grouping, (_, name) in groups.items())
            kinds.setdefault(word, []).extend([error_name(gold.label, gold.system_label), *names])
    data = {
        "words": [
            (w.id, w.form, w.lemma, w.upos, w.xpos, w.feats, w.head, w.label, w.confidence)
            for w in drawing.words
        ],
        "spans": _spans(sentence),
        "errors": wrong + len(compared.missed),
        "kinds": kinds or None,
        "doubt": doubt(sentence),
    }
    attributes = "".join(
        f' data-{key}="{escape(json.dumps(value, ensure_ascii=False, separators=(",", ":")))}"'
        for key, value in data.items()
        if value is not None
    )
    note = ""
    if compared.gold:
        note += f", {wrong} of {len(sentence)} arcs wrong"
    if compared.missed:
        note += ", gold words missing: " + " ".join(
            w.sentence[w.position].form for w in compared.missed
        )
    name = escape(sentence.sent_id or f"Sentence {compared.number}")
    direction = "rtl" if is_right_to_left(sentence) else "ltr"
    return (
        f'<figure id="{anchor}" tabindex="-1"{attributes}>'
        f'<figcaption><a href="#{anchor}"><bdi>{name}</bdi></a> '
        f'<span class="faint"><span class="line">line {sentence.line}</span>{escape(note)}</span>'
        f'<p dir="{direction}">{escape(sentence.text)}</p>'
        f"</figcaption>{''.join(_layouts(compared, drawing, direction))}"
        "<details><summary>Lemmas, features and confidence</summary></details></figure>\n"
    )


def _spans(sentence: Sentence) -> list[int]:
    """Each word's start and end in the text, as JavaScript counts; both 0 if it is not there."""
    text, (spaced, spans), found = sentence.text, written(sentence), list[int]()
    places = [place for place, character in enumerate(text) if not character.isspace()]
    if "".join(text.split()) != "".join(spaced.split()):
        return [0, 0] * len(sentence)
    before = list(accumulate((not character.isspace() for character in spaced), initial=0))
    units = list(accumulate((1 + (character > "\uffff") for character in text), initial=0))
    for first, end in ((before[start], before[end]) for start, end in spans):
        found += [units[places[first]], units[places[end - 1] + 1]] if first < end else [0, 0]
    return found


def _layouts(compared: Compared, widest: Drawing, direction: str) -> Iterator[str]:
    """A tree that needs no wrapping serves the next narrower window too."""
    layouts: list[tuple[Drawing, list[str]]] = [(widest, [])]
    for name, width in _LINE_WIDTHS.items():
        if layouts[-1][1] and layouts[-1][0].width > width + BORDERS:
            layouts.append((Drawing(compared, width), []))
        layouts[-1][1].append(name)
    for drawing, names in layouts:
        size = f"--width:{drawing.width:.0f}px;--ratio:{drawing.width:.0f}/{drawing.height:.0f}"
        yield (
            f'<div class="tree {" ".join(names)} {direction}" style="{size}">'
            f"<div><noscript>{drawing.svg()}</noscript></div></div>"
        )
