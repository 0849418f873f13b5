"""An error analysis as one page, with charts and example sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bist.evaluation.comparison import Compared
from bist.evaluation.mistakes import GROUPINGS, headline, report_of, verdicts
from bist.viz.charts import bars
from bist.viz.svg import escape
from bist.viz.trees import Drawing
from bist.viz.viewer import caption, page_start

_EXAMPLES = 2  # of each confusion: its shortest sentences


def mistakes_page(parse: Sequence[Compared], convention: str, title: str) -> Iterator[str]:
    report = report_of(parse, convention)
    yield f"{page_start(title)}<h1>{escape(title)}</h1><p>{escape(headline(report))}</p>\n"
    for grouping, name in GROUPINGS.items():
        rows = {
            group: (row["las"], "LAS {las:.1f}, UAS {uas:.1f}, {words} words".format(**row))
            for group, row in report[grouping].items()
        }
        yield f"<h2>{name}</h2>{bars(rows, 100)}\n"
    confusions = {f"{c['gold']} parsed as {c['system']}": c for c in report["confusions"]}
    rows = {
        name: (c["count"], "{count}, {right_head} with the right head".format(**c))
        for name, c in confusions.items()
    }
    yield f"<h2>Label confusions</h2>{bars(rows, max([1, *(n for n, _ in rows.values())]))}\n"
    sentences = defaultdict(set)
    for word in verdicts(parse, convention):
        sentences[word.gold_label, word.system_label].add(word.sentence)
    for name, confusion in confusions.items():
        yield f"<h3>{escape(name)}</h3>\n"
        numbers = sorted(sentences[confusion["gold"], confusion["system"]])
        for example in sorted((parse[n] for n in numbers), key=lambda c: len(c.sentence))[
            :_EXAMPLES
        ]:
            drawing, sent_id = Drawing(*example), escape(example.sentence.sent_id or "")
            yield f"<figure>{caption(example, drawing, sent_id)}{drawing.svg()}</figure>\n"
    yield "</body></html>\n"
