"""The markup that all pages of trees share: their frame, their controls and their figures."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from urllib.parse import quote

from bist.evaluation.comparison import Compared, with_numbers
from bist.viz.figure import figure
from bist.viz.svg import escape
from bist.viz.trees import DOUBTFUL, STYLES

PAGE_WORDS = 60_000  # the most that one page draws

# What each style of arc means.
_LEGEND = {
    "": "an arc, from a head to its dependent",
    "doubtful": f"a confidence below {DOUBTFUL}, with its number",
}
_GOLD_LEGEND = {
    "wrong": "not as in the gold data, whose head and label stand under the word",
    "gold": "the gold arc, if its head differs",
}
_CONTROLS = """<header>
<input id="search" type="search" placeholder="Search (press /)" aria-label="Search"
 autocomplete="off">
{only_errors}<label><input id="doubt" type="checkbox" autocomplete="off"> Least sure first</label>
<span id="count" class="faint" role="status"></span></header>
<details><summary>Legend and search</summary><ul class="key">{legend}</ul>
<p>Search for words, lemmas, tags, labels, a sentence's id, or a piece of its text. Terms that name
their field, as in <code>lemma:case label:obl</code>, must hold on one word. The fields are
<code>form</code>, <code>lemma</code>, <code>upos</code>, <code>xpos</code>, <code>feats</code> and
<code>label</code>.
For constructions of several words, use the command <code>bist query</code>.</p></details>
<details id="least"><summary>The least sure arcs</summary><ol></ol></details>
"""
_ONLY_ERRORS = '<label><input id="errors" type="checkbox" autocomplete="off"> Only errors</label>\n'


def resource(name: str, package: str = "bist.viz") -> str:
    """Return the text of a file that is installed with a package."""
    return (files(package) / name).read_text("utf-8")


def page_start(title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>\n'
        f"<style>\n{resource('page.css')}</style></head><body>\n"
    )


def page_end(script: str = "") -> str:
    """Close a page with the viewer's scripts, followed by `script`."""
    scripts = resource("search.js") + resource("viewer.js") + script
    return f"<script>\n{scripts}</script></body></html>\n"


def controls(has_gold: bool) -> str:
    """Return the search field, the switches and the legend."""
    meanings = _LEGEND | _GOLD_LEGEND if has_gold else _LEGEND
    legend = "".join(
        f'<li><i class="{style}" style="color:{STYLES[style].colour}"></i> {meaning}</li>'
        for style, meaning in meanings.items()
    )
    return _CONTROLS.format(only_errors=_ONLY_ERRORS if has_gold else "", legend=legend)


def up_to_words(
    sentences: Iterable[Compared], limit: int, left_out: list[str]
) -> Iterator[Compared]:
    """Yield sentences up to a total of `limit` words, but at least one.

    If more follow, a note that says so is appended to `left_out`. The caller can read it only
    after it has taken all the sentences.
    """
    words = 0
    for drawn, compared in enumerate(sentences):
        words += len(compared.sentence)
        if words > limit and drawn > 0:
            left_out.append(
                f"Only the first {drawn:,} sentences are drawn: the limit is {limit:,} words."
            )
            return
        yield compared


def figures(sentences: Iterable[Compared]) -> Iterator[str]:
    """Yield each sentence's figure, with an anchor that is unique even if sent_ids repeat."""
    anchors: set[str] = set()
    for compared in with_numbers(sentences):
        anchor = quote(compared.name, safe="")
        while anchor in anchors:
            anchor += f"-{compared.number}"
        anchors.add(anchor)
        yield figure(compared, f"s-{anchor}")
