"""An error analysis as one page: bars, each of which links to its cases in the viewer below."""

import logging
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from urllib.parse import quote

from bist.evaluation.comparison import Compared, with_numbers
from bist.evaluation.mistakes import GROUPINGS, Report, Tally, headline
from bist.viz import page
from bist.viz.figure import error_name
from bist.viz.svg import escape

logger = logging.getLogger(__name__)


def mistakes_page(parse: Iterable[Compared], convention: str, title: str) -> Iterator[str]:
    """Yield the page's HTML in chunks."""
    tally = Tally(convention)
    cases = _tally_and_keep_errors(parse, tally)
    left_out: list[str] = []
    # The bars come first on the page but need every sentence, so the figures wait in a file.
    with TemporaryFile("w+", encoding="utf-8") as figures:
        figures.writelines(page.figures(page.up_to_words(cases, page.PAGE_WORDS, left_out)))
        for _ in cases:  # those that are not drawn must still be counted
            pass
        report = tally.report()
        note = "".join(left_out)
        if note:
            logger.warning("%s The bars count all.", note)

        yield f"{page.page_start(title)}<h1>{escape(title)}</h1><p>{escape(headline(report))}</p>\n"
        yield from _bar_charts(report)
        controls = page.controls(has_gold=True)
        yield f'<h2 id="cases">Sentences with errors</h2><p>{note}</p>{controls}<main>\n'
        figures.seek(0)
        yield from figures
    yield f"</main>{page.page_end()}"


def _tally_and_keep_errors(parse: Iterable[Compared], tally: Tally) -> Iterator[Compared]:
    """Add every sentence to the tally, and yield those that have an error."""
    for compared in with_numbers(parse):
        tally.add(compared)
        has_wrong_word = any(gold is None or gold.is_wrong for gold in compared.gold or ())
        if has_wrong_word or compared.missed:
            yield compared


def _bar_charts(report: Report) -> Iterator[str]:
    yield '<h2>Label confusions</h2><div class="bars">\n'
    highest_count = max((confusion["count"] for confusion in report["confusions"]), default=1)
    for confusion in report["confusions"]:
        yield _bar(
            name="{gold} parsed as {system}".format(**confusion),
            share=confusion["count"] / highest_count,
            text="{count} words, of which {right_head} have the right head".format(**confusion),
            error=error_name(confusion["gold"], confusion["system"]),
        )
    for grouping, title in GROUPINGS.items():
        yield f'</div><h2>{title}</h2><div class="bars">\n'
        for group, accuracy in report[grouping].items():
            yield _bar(
                name=group,
                share=accuracy["las"] / 100,
                text="LAS {las:.1f}, UAS {uas:.1f}, {words} words".format(**accuracy),
                error=error_name(grouping, group),
            )
    yield "</div>\n"


def _bar(name: str, share: float, text: str, error: str) -> str:
    """Return a bar that is filled to `share`, and links to a search for this kind of error."""
    link = "#find=" + quote(f"error:{error}", safe="", errors="replace")
    return (
        f'<a href="{link}"><bdi>{escape(name)}</bdi>'
        f'<span class="bar"><span style="width:{share:.1%}"></span></span>'
        f'<span class="faint">{text}</span></a>\n'
    )
