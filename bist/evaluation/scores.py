"""Attachment scores under the three usual conventions."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from bist.core.errors import BistError, printable, quote
from bist.core.sentence import EMPTY, FORM, UPOS, XPOS, Sentence
from bist.formats.conll import read_conll
from bist.formats.files import File, is_named, source_name

Treebank = File | Iterable[Sentence]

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


def evaluate(
    gold: Treebank, system: Treebank, convention: str = "ud", encoding: str = "utf-8"
) -> Scores:
    """Score a parse against gold trees. Each is a file or sentences; their words must be equal."""
    sentences = exact = 0
    counts: Counter[Judgement] = Counter()
    for judgements in judge(gold, system, convention, encoding):
        sentences += 1
        exact += all(word.right_arc for word in judgements)
        counts.update(judgements)

    in_gold, in_system, correct = Counter[str](), Counter[str](), Counter[str]()
    for word, count in counts.items():
        in_gold[word.gold_label] += count
        in_system[word.system_label] += count
        correct[word.gold_label] += count * word.right_arc
    words = counts.total()
    return Scores(
        convention,
        sentences,
        words,
        uas=percent(sum(count for word, count in counts.items() if word.right_head), words),
        las=percent(correct.total(), words),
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
    sentences = 0
    for expected, found in aligned(gold, system, encoding):
        sentences += 1
        labels = scored_labels(expected, convention), scored_labels(found, convention)
        heads = [a == b for a, b in zip(expected.tree(), found.heads, strict=True)]
        upos = [a == b for a, b in zip(expected.column(UPOS), found.column(UPOS), strict=True)]
        words = zip(counted_words(expected, convention), heads, upos, *labels, strict=True)
        yield [
            Judgement(right_head, right_head and gold_label == label, right_upos, gold_label, label)
            for counted, right_head, right_upos, gold_label, label in words
            if counted
        ]
    if not sentences:
        raise no_sentences(gold)


def no_sentences(gold: Any) -> BistError:
    where = f"{source_name(gold)}: " if is_named(gold) else ""
    return BistError(f"{where}there are no sentences to score")


def aligned(gold: Treebank, system: Treebank, encoding: str) -> Iterator[tuple[Sentence, Sentence]]:
    """Pair the sentences, and refuse at the first place where their words differ."""
    for expected, found in zip_longest(
        sentences_of(gold, encoding), sentences_of(system, encoding)
    ):
        if expected is None:
            raise found.error("the gold data ends before this sentence")
        if found is None:
            raise expected.error("the system's output ends before this sentence")
        place = f"the gold sentence at {expected.source}:{expected.line}"
        for index, (a, b) in enumerate(zip_longest(expected.column(FORM), found.column(FORM))):
            if a != b:
                ours, theirs = (quote(form) if form else "no further word" for form in (b, a))
                cause = f"the words differ: {ours} here, but {theirs} in {place}"
                raise found.error(cause, index)
        yield expected, found


def sentences_of(treebank: Any, encoding: str) -> Iterator[Sentence]:
    if is_named(treebank) or hasattr(treebank, "read"):
        treebank = read_conll(treebank, encoding)
    return filter(None, treebank)


def counted_words(gold: Sentence, convention: str) -> list[bool]:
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
