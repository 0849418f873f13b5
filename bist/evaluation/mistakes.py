"""Error analysis: which labels are confused, and where arcs go wrong."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bist.core.errors import printable
from bist.core.sentence import UPOS
from bist.core.trees import nonprojective_words
from bist.evaluation.comparison import Compared, compare_words
from bist.evaluation.scores import Treebank, counted_words, percent, scored_labels

GROUPINGS = {
    "arc_length": "Arc length",
    "sentence_length": "Sentence length",
    "upos": "UPOS",
    "crossing": "Crossing arcs",
}
_ARC_LENGTHS, _SENTENCE_LENGTHS = (1, 2, 3, 6, 10), (10, 20, 30, 40)  # each group's longest
_CONFUSIONS = 15

Report = dict[str, Any]


class Verdict(NamedTuple):
    """Of one word that both sides have. Its groups are by the gold tree, each with its rank."""

    sentence: int
    right_head: bool
    gold_label: str
    system_label: str
    groups: dict[str, tuple[int, str]]


def verdicts(parse: Sequence[Compared], convention: str) -> Iterator[Verdict]:
    last = None
    for number, (sentence, gold) in enumerate(parse):
        labels = scored_labels(sentence, convention)
        for word, head, label in zip(gold or (), sentence.heads, labels, strict=True):
            if not word:
                continue
            if (tree := word.sentence) is not last:
                last, heads, tags = tree, tree.tree(), tree.column(UPOS)
                counted, crossing = counted_words(tree, convention), nonprojective_words(heads)
                gold_labels = scored_labels(tree, convention)
            if counted[place := word.place]:
                length, crosses = abs(heads[place] - place - 1), place + 1 in crossing
                groups = {
                    "arc_length": _group(length, _ARC_LENGTHS) if heads[place] else (-1, "root"),
                    "sentence_length": _group(len(tree), _SENTENCE_LENGTHS),
                    "upos": (0, tags[place]),
                    "crossing": (int(crosses), "crossing" if crosses else "projective"),
                }
                yield Verdict(number, head == word.head, gold_labels[place], label, groups)


def _group(value: int, longest: Sequence[int]) -> tuple[int, str]:
    rank = bisect_left(longest, value)
    low = (0, *longest)[rank] + 1
    if rank == len(longest):
        return rank, f"{low}+"
    return rank, str(low) if low == longest[rank] else f"{low}-{longest[rank]}"


def analyse_errors(
    gold: Treebank, system: Treebank, convention: str = "ud", encoding: str = "utf-8"
) -> Report:
    """The commonest label confusions, and accuracy by group, as `errors --json` prints them."""
    return report_of(compare_words(gold, system, encoding), convention)


def report_of(parse: Sequence[Compared], convention: str) -> Report:
    words = list(verdicts(parse, convention))
    confused = [word for word in words if word.gold_label != word.system_label]
    with_head = Counter((w.gold_label, w.system_label) for w in confused if w.right_head)
    confusions = Counter((w.gold_label, w.system_label) for w in confused).most_common(_CONFUSIONS)
    report: Report = {"convention": convention, **_accuracy(words)}
    report["unmatched_words"] = sum((gold or []).count(None) for _, gold in parse)
    report["confusions"] = [
        {"gold": gold, "system": found, "count": count, "right_head": with_head[gold, found]}
        for (gold, found), count in confusions
    ]
    for grouping in GROUPINGS:
        groups = defaultdict(list)
        for word in words:
            groups[word.groups[grouping]].append(word)
        report[grouping] = {name: _accuracy(groups[rank, name]) for rank, name in sorted(groups)}
    return report


def _accuracy(words: list[Verdict]) -> dict[str, float]:
    attached = [word for word in words if word.right_head]
    labelled = sum(word.gold_label == word.system_label for word in attached)
    return {
        "words": len(words),
        "uas": percent(len(attached), len(words)),
        "las": percent(labelled, len(words)),
    }


def headline(report: Report) -> str:
    text = "{words} words, UAS {uas:.2f}, LAS {las:.2f}, convention {convention}".format(**report)
    left_out = report["unmatched_words"]
    return text + f"; {left_out} words that the gold data lacks are left out" * bool(left_out)


def format_report(report: Report) -> str:
    lines = [headline(report), "", f"{'Gold label':<16}{'Parsed as':<16}{'Words':>8}  Right head"]
    for entry in report["confusions"]:
        labels = f"{printable(entry['gold']):<15} {printable(entry['system']):<16}"
        lines.append(f"{labels}{entry['count']:8}{entry['right_head']:12}")
    for grouping, title in GROUPINGS.items():
        lines += "", f"{title:<16}{'Words':>8}{'UAS':>8}{'LAS':>8}"
        for name, row in report[grouping].items():
            lines.append(f"{printable(name):<16}{row['words']:8}{row['uas']:8.2f}{row['las']:8.2f}")
    return "\n".join(lines) + "\n"
