"""An error analysis as one page: bars, each of which leads to its cases in the viewer below."""

import logging
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from urllib.parse import quote

from bist.evaluation.comparison import Compared, with_numbers
from bist.evaluation.mistakes import GROUPINGS, Report, Tally, headline
from bist.viz import page
from bist.viz.svg import escape

logger = logging.getLogger(__name__)


def mistakes_page(parse: Iterable[Compared], convention: str, title: str) -> Iterator[str]:
    tally, left_out = Tally(convention), list[str]()

    def with_errors() -> Iterator[Compared]:
        for compared in with_numbers(parse):
            tally.add(compared)
            if compared.missed or any(not word or word.is_wrong for word in compared.gold or ()):
                yield compared

    with TemporaryFile("w+", encoding="utf-8") as figures:  # the bars come first, and need all
        cases = with_errors()
        figures.writelines(page.figures(page.within(cases, page.PAGE_WORDS, left_out)))
        for _ in cases:
            pass
        report, note = tally.report(), "".join(left_out)
        if note:
            logger.warning("%s The bars count all.", note)
        yield f"{page.page_start(title)}<h1>{escape(title)}</h1><p>{escape(headline(report))}</p>\n"
        yield from _charts(report)
        yield f'<h2 id="cases">Sentences with errors</h2><p>{note}</p>{page.controls(True)}<main>\n'
        figures.seek(0)
        yield from figures
    yield f"</main>{page.page_end()}"


def _charts(report: Report) -> Iterator[str]:
    most = max([1, *(confusion["count"] for confusion in report["confusions"])])
    yield '<h2>Label confusions</h2><div class="bars">\n'
    for c in report["confusions"]:
        text = "{count} words, of which {right_head} have the right head".format(**c)
        kind = page.error_name(c["gold"], c["system"])
        yield _bar(f"{c['gold']} parsed as {c['system']}", c["count"] / most, text, kind)
    for grouping, name in GROUPINGS.items():
        yield f'</div><h2>{name}</h2><div class="bars">\n'
        for group, row in report[grouping].items():
            text = "LAS {las:.1f}, UAS {uas:.1f}, {words} words".format(**row)
            yield _bar(group, row["las"] / 100, text, page.error_name(grouping, group))
    yield "</div>\n"


def _bar(name: str, share: float, text: str, kind: str) -> str:
    link = "#find=" + quote(f"error:{kind}", safe="", errors="replace")
    return (
        f'<a href="{link}"><bdi>{escape(name)}</bdi>'
        f'<span class="bar"><span style="width:{share:.1%}"></span></span>'
        f'<span class="faint">{text}</span></a>\n'
    )
