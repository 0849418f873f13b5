"""Error analysis: which labels are confused, and where arcs go wrong."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from bist.core.errors import printable
from bist.core.sentence import UPOS
from bist.core.trees import NO_HEAD, nonprojective_words
from bist.evaluation.comparison import Compared, GoldWord, compare_words
from bist.evaluation.scores import percent
from bist.evaluation.sides import Treebank

# The ways in which words are grouped, each with its title.
GROUPINGS = {
    "arc_length": "Arc length",
    "sentence_length": "Sentence length",
    "upos": "UPOS",
    "crossing": "Crossing arcs",
}
# The greatest length in each group, in words. A last group takes all longer ones.
_ARC_LENGTHS = 1, 2, 3, 6, 10
_SENTENCE_LENGTHS = 10, 20, 30, 40
_REPORTED_CONFUSIONS = 15

NOT_PARSED = 0  # in place of an id, for a gold word that the parse lacks

Report = dict[str, Any]


class Group(NamedTuple):
    """A row of a grouping's table. Rows are sorted by rank, and then by name."""

    rank: int
    name: str


_ROOTS = Group(-1, "root")
_PROJECTIVE = Group(0, "projective")
_CROSSING = Group(1, "crossing")


def analyse_errors(
    gold: Treebank, system: Treebank, convention: str = "ud", encoding: str = "utf-8"
) -> Report:
    """Return the commonest label confusions and the accuracy by group, as `errors --json` does."""
    tally = Tally(convention)
    for compared in compare_words(gold, system, convention, encoding):
        tally.add(compared)
    return tally.report()


def grouped_words(compared: Compared) -> Iterator[tuple[int, GoldWord, dict[str, Group]]]:
    """For each scored gold word, yield its id in the parse, the word, and its groups.

    It has one group for each of the `GROUPINGS`, according to the gold tree.
    """
    words = list(enumerate(compared.gold or (), 1))
    words += [(NOT_PARSED, word) for word in compared.missed]
    tree = None
    for word_id, word in words:
        if word is None or not word.is_scored:
            continue
        if word.sentence is not tree:  # one parsed sentence may overlap several gold ones
            tree = word.sentence
            heads = tree.tree(partial=True)
            tags = tree.column(UPOS)
            crossing = [] if NO_HEAD in heads else nonprojective_words(heads)
        gold_id = word.position + 1
        head = heads[word.position]
        groups = {
            "arc_length": _length_group(abs(head - gold_id), _ARC_LENGTHS) if head else _ROOTS,
            "sentence_length": _length_group(len(heads), _SENTENCE_LENGTHS),
            "upos": Group(0, tags[word.position]),
            "crossing": _CROSSING if gold_id in crossing else _PROJECTIVE,
        }
        yield word_id, word, groups


@lru_cache(1024)
def _length_group(length: int, limits: tuple[int, ...]) -> Group:
    """Return the group of a length, with a name like "3", "4-6" or "11+"."""
    rank = bisect_left(limits, length)
    shortest = limits[rank - 1] + 1 if rank else 1
    if rank == len(limits):
        return Group(rank, f"{shortest}+")
    longest = limits[rank]
    return Group(rank, str(longest) if shortest == longest else f"{shortest}-{longest}")


class _Outcome(NamedTuple):
    """What became of one gold word."""

    is_aligned: bool
    right_head: bool
    counts_in_las: bool
    right_arc: bool


class Tally:
    """Counts errors sentence by sentence, and reports on them at the end.

    A gold word that the parse lacks counts as wrong, except in the aligned accuracy.
    """

    def __init__(self, convention: str) -> None:
        self._convention = convention
        self._unmatched_words = 0  # those of the parse that the gold data lacks
        self._outcomes: Counter[_Outcome] = Counter()
        self._outcomes_by_group: dict[str, dict[Group, Counter[_Outcome]]] = {
            grouping: defaultdict(Counter) for grouping in GROUPINGS
        }
        # The keys of these two are pairs of a gold label and a system label.
        self._confusions: Counter[tuple[str, str]] = Counter()
        self._confusions_with_right_head: Counter[tuple[str, str]] = Counter()

    def add(self, compared: Compared) -> None:
        compared.sentence.given_heads(partial=False)  # refuses a parse that lacks heads
        if compared.gold:
            self._unmatched_words += compared.gold.count(None)
        for word_id, word, groups in grouped_words(compared):
            is_aligned = word_id != NOT_PARSED
            counts_in_las = word.counts_in_las
            right_arc = counts_in_las and not word.is_wrong
            outcome = _Outcome(is_aligned, word.right_head, counts_in_las, right_arc)
            self._outcomes[outcome] += 1
            for grouping, group in groups.items():
                self._outcomes_by_group[grouping][group][outcome] += 1
            if is_aligned and counts_in_las and word.gold_label != word.system_label:
                self._confusions[word.gold_label, word.system_label] += 1
                if word.right_head:
                    self._confusions_with_right_head[word.gold_label, word.system_label] += 1

    def report(self) -> Report:
        report: Report = {"convention": self._convention, **_accuracy(self._outcomes)}
        aligned = Counter({o: count for o, count in self._outcomes.items() if o.is_aligned})
        for name, value in _accuracy(aligned).items():
            report[f"aligned_{name}"] = value
        report["missed_words"] = self._outcomes.total() - aligned.total()
        report["unmatched_words"] = self._unmatched_words
        report["confusions"] = [
            {
                "gold": gold,
                "system": system,
                "count": count,
                "right_head": self._confusions_with_right_head[gold, system],
            }
            for (gold, system), count in self._confusions.most_common(_REPORTED_CONFUSIONS)
        ]
        for grouping, groups in self._outcomes_by_group.items():
            report[grouping] = {group.name: _accuracy(groups[group]) for group in sorted(groups)}
        return report


def _accuracy(outcomes: Counter[_Outcome]) -> dict[str, float]:
    words = outcomes.total()
    right_heads = sum(count for outcome, count in outcomes.items() if outcome.right_head)
    labelled = sum(count for outcome, count in outcomes.items() if outcome.counts_in_las)
    right_arcs = sum(count for outcome, count in outcomes.items() if outcome.right_arc)
    return {
        "words": words,
        "uas": percent(right_heads, words),
        "las": percent(right_arcs, labelled),
    }


def headline(report: Report) -> str:
    """Sum up a report in a line."""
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
    for confusion in report["confusions"]:
        labels = f"{printable(confusion['gold']):<15} {printable(confusion['system']):<16}"
        lines.append(f"{labels}{confusion['count']:8}{confusion['right_head']:12}")
    for grouping, title in GROUPINGS.items():
        lines += ["", f"{title:<16}{'Words':>8}{'UAS':>8}{'LAS':>8}"]
        for name, row in report[grouping].items():
            lines.append(f"{printable(name):<16}{row['words']:8}{row['uas']:8.2f}{row['las']:8.2f}")
    return "\n".join(lines) + "\n"
