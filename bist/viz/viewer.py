"""A page of trees: one file that works offline, with a search and two switches."""

import json
import sys
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bist.core.errors import BistError
from bist.evaluation.comparison import Compared, compare_words
from bist.evaluation.doubt import doubt
from bist.evaluation.scores import Treebank, sentences_of
from bist.formats.files import File, is_named, source_name
from bist.formats.output import protect_inputs, write_text
from bist.viz.svg import escape
from bist.viz.trees import Drawing, is_right_to_left, stacked_svg

_CONTROLS = """<header>
<input id="search" type="search" placeholder="Word, lemma, UPOS or label" aria-label="Search">
{errors}<label><input id="doubt" type="checkbox"> Least sure first</label>
<span id="count" class="faint"></span></header><main>
"""
_ERRORS = '<label><input id="errors" type="checkbox"> Only sentences with errors</label>\n'


def view(
    parse: Treebank,
    output: File,
    *,
    gold: Treebank | None = None,
    format: str | None = None,
    limit: int | None = None,
    encoding: str = "utf-8",
) -> None:
    """Draw a file or sentences as "html" or "svg"; by default, as the output's name says."""
    if limit is not None and limit < 1:
        raise BistError("--limit must be at least 1")
    if format not in (None, "html", "svg"):
        raise BistError("--format must be html or svg")
    named: list[Any] = [side for side in (parse, gold) if is_named(side)]
    protect_inputs(output, named)
    limit = min(limit or sys.maxsize, sys.maxsize)
    sentences: Iterable[Compared] = islice(map(Compared, sentences_of(parse, encoding)), limit)
    if gold:
        sentences = compare_words(gold, parse, encoding, limit)
    if format == "svg" or (not format and source_name(output).lower().endswith(".svg")):
        write_text(output, stacked_svg(sentences))
    else:
        title = Path(source_name(named[0])).name if is_named(parse) else "Trees"
        write_text(output, _page(sentences, title, bool(gold)))


def _resource(name: str) -> str:
    return (files("bist.viz") / name).read_text("utf-8")


def page_start(title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title>\n<style>\n{_resource('page.css')}</style></head><body>\n"
    )


def _page(sentences: Iterable[Compared], title: str, has_gold: bool) -> Iterator[str]:
    opening = page_start(title) + _CONTROLS.format(errors=_ERRORS * has_gold)
    anchors: set[str] = set()
    for number, compared in enumerate(sentences, 1):
        anchor = quote(compared.sentence.sent_id or "", safe="") or str(number)
        while anchor in anchors:
            anchor += f"-{number}"
        anchors.add(anchor)
        yield opening + _figure(compared, number, f"s-{anchor}")
        opening = ""  # held back until now, so that an unreadable file prints nothing
    yield f"{opening}</main><script>\n{_resource('viewer.js')}</script></body></html>\n"


def caption(compared: Compared, drawing: Drawing, name: str) -> str:
    """`name` is markup."""
    sentence, note = compared.sentence, f"line {compared.sentence.line}"
    if compared.gold:
        note += f", {sum(map(bool, drawing.corrections))} of {len(sentence)} arcs wrong"
    direction = "rtl" if is_right_to_left(sentence) else "ltr"
    text = f'<p dir="{direction}">{escape(sentence.text)}</p>'
    return f'<figcaption>{name} <span class="faint">{note}</span>{text}</figcaption>'


def _figure(compared: Compared, number: int, anchor: str) -> str:
    sentence, drawing = compared.sentence, Drawing(*compared)
    data = {
        "words": [
            (w.id, w.form, w.lemma, w.upos, w.xpos, w.feats, w.head, w.label, w.confidence)
            for w in drawing.words
        ],
        "tokens": [token.form for token in sentence.tokens() if len(token.words) > 1],
        "errors": sum(map(bool, drawing.corrections)),
        "doubt": doubt(sentence),
    }
    attributes = "".join(
        f' data-{key}="{escape(json.dumps(value, ensure_ascii=False, separators=(",", ":")))}"'
        for key, value in data.items()
        if value is not None
    )
    link = f'<a href="#{anchor}"><bdi>{escape(sentence.sent_id or f"Sentence {number}")}</bdi></a>'
    box = f"max-width:{drawing.width:.0f}px;aspect-ratio:{drawing.width:.0f}/{drawing.height:.0f}"
    if is_right_to_left(sentence):
        box += ";margin-left:auto"
    return (
        f'<figure id="{anchor}"{attributes}>{caption(compared, drawing, link)}'
        f'<div class="tree" style="{box}"><noscript>{drawing.svg()}</noscript></div>'
        "<details><summary>Lemmas, features and confidence</summary></details></figure>\n"
    )
