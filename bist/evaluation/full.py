"""The table of the CoNLL 2018 shared task, for analyses whose words may differ."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import repeat
from operator import add
from typing import NamedTuple

from bist.core.sentence import FEATS, LEMMA, UPOS, XPOS
from bist.core.word import EMPTY
from bist.evaluation.alignment import Part, Segmentation, aligned_parts
from bist.evaluation.scores import LabelScores, label_scores, percent
from bist.evaluation.sides import Treebank, both_sides

_CONTENT_LABELS = {
    *("nsubj", "obj", "iobj", "csubj", "ccomp", "xcomp", "obl", "vocative", "expl", "dislocated"),
    *("advcl", "advmod", "discourse", "nmod", "appos", "nummod", "acl", "amod", "conj", "fixed"),
    *("flat", "compound", "list", "parataxis", "orphan", "goeswith", "reparandum", "root", "dep"),
}
_FUNCTION_LABELS = {"aux", "cop", "mark", "det", "clf", "case", "cc"}
_UNIVERSAL_FEATURES = {
    *("PronType", "NumType", "Poss", "Reflex", "Foreign", "Abbr", "Gender", "Animacy", "Number"),
    *("Case", "Definite", "Degree", "VerbForm", "Mood", "Tense", "Aspect", "Voice", "Evident"),
    *("Polarity", "Person", "Polite"),
}
_ROOT, _UNMATCHED = -1, -2


@dataclass(frozen=True)
class FullScore(LabelScores):
    """One row of the table. Rates are percentages; `aligned_accuracy` is over matched words."""

    aligned_accuracy: float | None = None

    @classmethod
    def of(cls, gold: int, system: int, correct: int, aligned: int | None = None) -> "FullScore":
        accuracy = None if aligned is None else percent(correct, aligned)
        return cls(**vars(label_scores(gold, system, correct)), aligned_accuracy=accuracy)


class _Word(NamedTuple):
    """Other words are named by their places among the gold words."""

    upos: str
    xpos: str
    feats: tuple[str, ...]
    lemma: str
    head: int
    label: str
    function_words: list[Hashable]


_OVER_ALL_WORDS: dict[str, Callable[[_Word], object]] = {
    "UPOS": lambda w: w.upos,
    "XPOS": lambda w: w.xpos,
    "UFeats": lambda w: w.feats,
    "AllTags": lambda w: (w.upos, w.xpos, w.feats),
    "Lemmas": lambda w: w.lemma,
    "UAS": lambda w: w.head,
    "LAS": lambda w: (w.head, w.label),
}
_OVER_CONTENT_WORDS: dict[str, Callable[[_Word], object]] = {
    "CLAS": lambda w: (w.head, w.label),
    "MLAS": lambda w: (w.head, w.label, w.upos, w.feats, w.function_words),
    "BLEX": lambda w: (w.head, w.label, w.lemma),
}


def evaluate_full(
    gold: Treebank, system: Treebank, encoding: str = "utf-8"
) -> dict[str, FullScore]:
    """Score an analysis of running text: Tokens, Sentences, Words, UPOS and so on to BLEX."""
    totals: dict[str, list[int]] = {}
    for part in aligned_parts(*both_sides(gold, system, encoding)):
        for name, counts in (segmentation_counts(part) | _word_counts(part)).items():
            totals[name] = list(map(add, totals.get(name, repeat(0)), counts))
    return {name: FullScore.of(*counts) for name, counts in totals.items()}


def _word_counts(part: Part) -> dict[str, tuple[int, ...]]:
    """The arguments of `FullScore.of`, for each row."""
    expected, found, pairs = part
    ours = _words(expected, {place: place for place in range(len(expected.words))})
    theirs = _words(found, {place: gold_place for gold_place, place in pairs})
    # Where the gold data has no lemma, any is right.
    matched = [
        (ours[g], theirs[s]._replace(lemma=EMPTY) if ours[g].lemma == EMPTY else theirs[s])
        for g, s in pairs
    ]
    counts: dict[str, tuple[int, ...]] = {}
    for metrics in _OVER_ALL_WORDS, _OVER_CONTENT_WORDS:
        if metrics is _OVER_CONTENT_WORDS:
            ours, theirs = (
                [w for w in side if w.label in _CONTENT_LABELS] for side in (ours, theirs)
            )
            matched = [pair for pair in matched if pair[0].label in _CONTENT_LABELS]
        for name, key in metrics.items():
            correct = sum(key(a) == key(b) for a, b in matched)
            counts[name] = len(ours), len(theirs), correct, len(matched)
    return counts


def segmentation_counts(part: Part) -> dict[str, tuple[int, ...]]:
    """Those of the gold data, of the system, and of both."""
    gold, system, pairs = part
    spans = {
        "Tokens": (gold.token_spans, system.token_spans),
        "Sentences": (gold.sentence_spans, system.sentence_spans),
    }
    counts = {name: (len(a), len(b), len({*a} & {*b})) for name, (a, b) in spans.items()}
    return {**counts, "Words": (len(gold.words), len(system.words), len(pairs))}


def _words(side: Segmentation, gold_places: dict[int, int]) -> list[_Word]:
    words: list[_Word] = []
    for sentence in side.sentences:
        first, heads = len(words), sentence.tree()
        columns = map(sentence.column, (UPOS, XPOS, FEATS, LEMMA))
        for head, label, upos, xpos, feats, lemma in zip(
            heads, sentence.labels, *columns, strict=True
        ):
            universal = [f for f in feats.split("|") if f.partition("=")[0] in _UNIVERSAL_FEATURES]
            place = gold_places.get(first + head - 1, _UNMATCHED) if head else _ROOT
            label = label.partition(":")[0]
            words.append(_Word(upos, xpos, tuple(sorted(universal)), lemma, place, label, []))
        for own, head in enumerate(heads, first):
            if head and (word := words[own]).label in _FUNCTION_LABELS:
                described = gold_places.get(own, _UNMATCHED), word.label, word.upos, word.feats
                words[first + head - 1].function_words.append(described)
    return words


def format_full(scores: dict[str, FullScore]) -> str:
    lines = ["Metric     | Precision |    Recall |  F1 Score | AligndAcc", "+".join(["-" * 11] * 5)]
    for name, score in scores.items():
        rates = score.precision, score.recall, score.f1, score.aligned_accuracy
        cells = ("" if rate is None else f"{rate:10.2f}" for rate in rates)
        lines.append(" |".join([f"{name:10}", *cells]))
    return "\n".join(lines) + "\n"
