"""Attachment scores under the three usual conventions."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from bist.core.errors import BistError, printable, quote
from bist.core.sentence import FORM, HEAD, UPOS, XPOS, Sentence
from bist.core.word import EMPTY
from bist.evaluation.sides import Treebank, both_sides

logger = logging.getLogger(__name__)

CONVENTIONS = {
    "ud": "CoNLL 2018: every word, labels cut at the colon",
    "conllx": "eval.pl: no words made of punctuation, whole labels",
    "ptb": "Chen and Manning: no words tagged as punctuation, whole labels",
}
_PTB_PUNCTUATION = {"``", "''", ".", ",", ":", "PU"}  # the last is the Chinese Treebank's


@dataclass(frozen=True)
class LabelScores:
    """An arc is correct if its head and its label are. Rates are percentages."""

    gold: int
    system: int
    correct: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scores:
    """Percentages over `words`, the words that the convention counts."""

    convention: str
    sentences: int
    words: int
    uas: float
    las: float
    exact_match: float  # of sentences: every counted word has the right head and label
    upos: float
    labels: dict[str, LabelScores]


class Judgement(NamedTuple):
    """One counted word."""

    right_head: bool
    right_arc: bool  # head and label
    right_upos: bool
    gold_label: str
    system_label: str

    @property
    def has_label(self) -> bool:
        return has_gold_label(self.gold_label, self.system_label)


def evaluate(
    gold: Treebank, system: Treebank, convention: str = "ud", encoding: str = "utf-8"
) -> Scores:
    """Score a parse against gold trees. Each is a file or sentences; their words must be equal."""
    sentences = exact = 0
    counts: Counter[Judgement] = Counter()
    for judgements in judge(gold, system, convention, encoding):
        sentences += 1
        exact += all(w.right_arc if w.has_label else w.right_head for w in judgements)
        counts.update(judgements)

    in_gold, in_system, correct = Counter[str](), Counter[str](), Counter[str]()
    for word, count in counts.items():
        count *= word.has_label
        in_gold[word.gold_label] += count
        in_system[word.system_label] += count
        correct[word.gold_label] += count * word.right_arc
    words = counts.total()
    return Scores(
        convention,
        sentences,
        words,
        uas=percent(sum(count for word, count in counts.items() if word.right_head), words),
        las=percent(correct.total(), in_gold.total()),
        exact_match=percent(exact, sentences),
        upos=percent(sum(count for word, count in counts.items() if word.right_upos), words),
        labels={
            label: label_scores(in_gold[label], in_system[label], correct[label])
            for label in sorted(in_gold | in_system)
        },
    )


def format_scores(scores: Scores, per_label: bool = False) -> str:
    lines = [
        f"Convention   {scores.convention} ({CONVENTIONS[scores.convention]})",
        f"Sentences    {scores.sentences}",
        f"Words        {scores.words}",
        f"UAS          {scores.uas:.2f}",
        f"LAS          {scores.las:.2f}",
        f"Exact match  {scores.exact_match:.2f}",
        f"UPOS         {scores.upos:.2f}",
    ]
    if per_label:
        lines += ["", f"{'Label':<20}    Gold  System Correct  Precision  Recall      F1"]
        lines += [
            f"{printable(label):<20}{s.gold:8}{s.system:8}{s.correct:8}"
            f"{s.precision:11.2f}{s.recall:8.2f}{s.f1:8.2f}"
            for label, s in scores.labels.items()
        ]
    return "\n".join(lines) + "\n"


def judge(
    gold: Treebank, system: Treebank, convention: str, encoding: str
) -> Iterator[list[Judgement]]:
    """Yield the counted words of each sentence."""
    counted_words = WordCounter(convention)
    for expected, found in zip_longest(*both_sides(gold, system, encoding)):
        if error := difference(expected, found):
            raise error
        labels = scored_labels(expected, convention), scored_labels(found, convention)
        heads = [a == b for a, b in zip(expected.tree(partial=True), found.heads, strict=True)]
        upos = [a == b for a, b in zip(expected.column(UPOS), found.column(UPOS), strict=True)]
        words = zip(counted_words(expected), heads, upos, *labels, strict=True)
        yield [
            Judgement(right_head, right_head and gold_label == label, right_upos, gold_label, label)
            for counted, right_head, right_upos, gold_label, label in words
            if counted
        ]
    counted_words.finish()


def difference(expected: Sentence | None, found: Sentence | None) -> BistError | None:
    """The first place where the words of a gold sentence and of its parse differ."""
    if found is None:
        assert expected
        return expected.error("the system's output ends before this sentence")
    if expected is None:
        return found.error("the gold data ends before this sentence")
    place = f"the gold sentence at {expected.source}:{expected.line}"
    for index, (a, b) in enumerate(zip_longest(expected.column(FORM), found.column(FORM))):
        if a != b:
            ours, theirs = (quote(form) if form else "no further word" for form in (b, a))
            return found.error(f"the words differ: {ours} here, but {theirs} in {place}", index)
    return None


def has_gold_label(gold_label: str, system_label: str) -> bool:
    """Partial gold may give a head alone. If neither side has labels, they agree."""
    return gold_label != EMPTY or system_label == EMPTY


class WordCounter:
    """Which gold words count: those with a head, unless the convention leaves them out."""

    def __init__(self, convention: str) -> None:
        self._convention, self._seen = convention, Counter[str]()
        self._first: Sentence | None = None

    def __call__(self, gold: Sentence) -> list[bool]:
        self._first = self._first or gold
        has_head = [head != EMPTY for head in gold.column(HEAD)]
        kept = _not_punctuation(gold, self._convention)
        self._seen.update(words=len(gold), heads=sum(has_head), kept=sum(kept))
        self._seen["xpos"] |= any(row[XPOS] != EMPTY for row in gold.rows)
        return [a and b for a, b in zip(has_head, kept, strict=True)]

    def finish(self) -> None:
        """Say what was left out, or should have been."""
        seen = self._seen
        if self._first and not seen["heads"]:
            self._first.tree()  # which raises
        if missing := seen["words"] - seen["heads"]:
            logger.warning(
                "%d of %d gold words have no head, and do not count", missing, seen["words"]
            )
        if self._convention == "ptb" and seen["kept"] == seen["words"] and not seen["xpos"]:
            cause = "the gold data has no Penn tags, so no punctuation is left out; try conllx"
            logger.warning("--convention ptb: %s", cause)


def _not_punctuation(gold: Sentence, convention: str) -> list[bool]:
    if convention == "conllx":
        return [any(unicodedata.category(c)[0] != "P" for c in form) for form in gold.column(FORM)]
    if convention == "ptb":  # some conversions put the Penn tag in column 4 alone
        tags = zip(gold.column(XPOS), gold.column(UPOS), strict=True)
        return [(upos if xpos == EMPTY else xpos) not in _PTB_PUNCTUATION for xpos, upos in tags]
    return [True] * len(gold)


def scored_labels(sentence: Sentence, convention: str) -> list[str]:
    if convention not in CONVENTIONS:
        raise BistError(f"the convention must be one of {', '.join(CONVENTIONS)}")
    labels = sentence.labels
    return [label.partition(":")[0] for label in labels] if convention == "ud" else labels


def percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def label_scores(gold: int, system: int, correct: int) -> LabelScores:
    rates = percent(correct, system), percent(correct, gold), percent(2 * correct, gold + system)
    return LabelScores(gold, system, correct, *rates)
