"""Error analysis: which labels are confused, and where arcs go wrong."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bist.core.errors import printable
from bist.core.sentence import UPOS
from bist.core.trees import NO_HEAD, nonprojective_words
from bist.evaluation.comparison import Compared, GoldWord, compare_words
from bist.evaluation.scores import percent
from bist.evaluation.sides import Treebank

GROUPINGS = {
    "arc_length": "Arc length",
    "sentence_length": "Sentence length",
    "upos": "UPOS",
    "crossing": "Crossing arcs",
}
_ARC_LENGTHS, _SENTENCE_LENGTHS = (1, 2, 3, 6, 10), (10, 20, 30, 40)  # each group's longest
_CONFUSIONS = 15

Report = dict[str, Any]
Groups = dict[str, tuple[int, str]]  # by grouping, each with its rank


def grouped(compared: Compared) -> Iterator[tuple[int, GoldWord, Groups]]:
    """The gold words that count, each with the id that the parse gives it, or else 0."""
    numbered = [*enumerate(compared.gold or (), 1), *((0, word) for word in compared.missed)]
    last = None
    for number, word in numbered:
        if not (word and word.counts):
            continue
        if (tree := word.sentence) is not last:
            last, heads, tags = tree, tree.tree(partial=True), tree.column(UPOS)
            crossing = [] if NO_HEAD in heads else nonprojective_words(heads)
        head, crosses = heads[word.place], word.place + 1 in crossing
        length = _group(abs(head - word.place - 1), _ARC_LENGTHS)
        groups = {
            "arc_length": length if head else (-1, "root"),
            "sentence_length": _group(len(tree), _SENTENCE_LENGTHS),
            "upos": (0, tags[word.place]),
            "crossing": (int(crosses), "crossing" if crosses else "projective"),
        }
        yield number, word, groups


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
    tally = Tally(convention)
    for compared in compare_words(gold, system, convention, encoding):
        tally.add(compared)
    return tally.report()


class _Outcome(NamedTuple):
    is_matched: bool
    right_head: bool
    has_label: bool
    right_arc: bool


class Tally:
    """A gold word that the parse lacks counts as wrong, but not in the aligned accuracy."""

    def __init__(self, convention: str) -> None:
        self._convention, self._unmatched = convention, 0
        self._all, self._confusions = Counter[_Outcome](), Counter[tuple[str, str]]()
        self._with_head = Counter[tuple[str, str]]()
        self._groups: dict[tuple[str, int, str], Counter[_Outcome]] = defaultdict(Counter)

    def add(self, compared: Compared) -> None:
        compared.sentence.given_heads(partial=False)  # a parse must have them
        self._unmatched += (compared.gold or []).count(None)
        for number, word, groups in grouped(compared):
            right_arc = word.has_label and not word.is_wrong
            self._all[
                outcome := _Outcome(bool(number), word.right_head, word.has_label, right_arc)
            ] += 1
            for grouping, group in groups.items():
                self._groups[grouping, group[0], group[1]][outcome] += 1
            if number and word.has_label and word.label != word.found_label:
                self._confusions[word.label, word.found_label] += 1
                self._with_head[word.label, word.found_label] += word.right_head

    def report(self) -> Report:
        matched = Counter({word: n for word, n in self._all.items() if word.is_matched})
        report: Report = {"convention": self._convention, **_accuracy(self._all)}
        report |= {f"aligned_{name}": value for name, value in _accuracy(matched).items()}
        report["missed_words"] = self._all.total() - matched.total()
        report["unmatched_words"] = self._unmatched
        report["confusions"] = [
            {"gold": pair[0], "system": pair[1], "count": n, "right_head": self._with_head[pair]}
            for pair, n in self._confusions.most_common(_CONFUSIONS)
        ]
        for grouping in GROUPINGS:
            own = sorted(key for key in self._groups if key[0] == grouping)
            report[grouping] = {key[2]: _accuracy(self._groups[key]) for key in own}
        return report


def _accuracy(words: Counter[_Outcome]) -> dict[str, float]:
    _, heads, labelled, arcs = (sum(n for w, n in words.items() if w[i]) for i in range(4))
    return {
        "words": words.total(),
        "uas": percent(heads, words.total()),
        "las": percent(arcs, labelled),
    }


def headline(report: Report) -> str:
    text = "{words} words, UAS {uas:.2f}, LAS {las:.2f}, convention {convention}"
    if report["missed_words"] or report["unmatched_words"]:
        text += (
            ". The parse lacks {missed_words} of these gold words, which count as wrong, and has"
            " {unmatched_words} others. Aligned accuracy, over the {aligned_words} words that both"
            " have: UAS {aligned_uas:.2f}, LAS {aligned_las:.2f}"
        )
    return text.format(**report)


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
