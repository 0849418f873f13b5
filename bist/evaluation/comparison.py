"""A parse with the gold arc beside each of its words, even where the two differ in their words."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from bist.core.sentence import Sentence
from bist.evaluation.alignment import Part, aligned_parts
from bist.evaluation.scores import WordCounter, difference, has_gold_label, scored_labels
from bist.evaluation.sides import Treebank, both_sides

WHOLE_LABELS = "whole"  # in place of a convention: every word counts, with its subtype


class GoldWord(NamedTuple):
    sentence: Sentence
    place: int  # in it, from 0
    counts: bool
    label: str  # as the convention scores it, like the next
    found_label: str = ""  # empty, if the parse lacks the word
    head: int | None = None  # as the parse numbers its words; None if its sentence has no such word
    right_head: bool = False

    @property
    def has_label(self) -> bool:
        return has_gold_label(self.label, self.found_label)

    @property
    def is_wrong(self) -> bool:
        wrong_label = self.has_label and self.label != self.found_label
        return self.counts and (wrong_label or not self.right_head)


class Compared(NamedTuple):
    sentence: Sentence
    gold: list[GoldWord | None] | None = None  # a word that the gold data lacks has None
    missed: Sequence[GoldWord] = ()  # that the parse lacks
    number: int = 0  # in its file, which names it if it has no sent_id
    marks: Mapping[int, str] = {}  # the names that a query gives some words, by their ids
    marked_arcs: Collection[int] = ()  # by the ids of their dependents

    @property
    def name(self) -> str:
        return self.sentence.sent_id or str(self.number)


def with_numbers(sentences: Iterable[Compared]) -> Iterator[Compared]:
    return (own._replace(number=own.number or number) for number, own in enumerate(sentences, 1))


def compare_words(
    gold: Treebank, system: Treebank, convention: str, encoding: str
) -> Iterator[Compared]:
    """Sentence by sentence while their words are equal, and from there on by their text."""
    expected, found = both_sides(gold, system, encoding)
    counter = WordCounter(convention)

    def labels(sentence: Sentence) -> list[str]:
        is_whole = convention == WHOLE_LABELS
        return sentence.labels if is_whole else scored_labels(sentence, convention)

    def gold_words(tree: Sentence) -> list[GoldWord]:
        words = enumerate(zip(counter(tree), labels(tree), strict=True))
        return [GoldWord(tree, place, counts, label) for place, (counts, label) in words]

    for tree, parse in zip_longest(expected, found):
        if difference(tree, parse):
            rests = (filter(None, chain([a], b)) for a, b in ((tree, expected), (parse, found)))
            for part in aligned_parts(*rests):
                words = [word for sentence in part.gold.sentences for word in gold_words(sentence)]
                yield from _by_text(part, words, list(map(labels, part.system.sentences)))
            break
        arcs = zip(gold_words(tree), tree, parse, labels(parse), strict=True)
        yield Compared(parse, [_beside(g, label, w.head, p.head) for g, w, p, label in arcs])
    counter.finish()


def _beside(word: GoldWord, label: str, gold_head: int | None, head: int | None) -> GoldWord:
    return GoldWord(*word[:4], label, gold_head, gold_head is not None and gold_head == head)


def _by_text(part: Part, words: list[GoldWord], labels: list[list[str]]) -> Iterator[Compared]:
    """`words` are all the gold ones, and `labels` the parse's."""
    gold, system, pairs = part
    matches = {g: system.words[s] for g, s in pairs}
    beside: list[list[GoldWord | None]] = [[None] * len(own) for own in system.sentences]
    missed: list[list[GoldWord]] = [[] for _ in system.sentences]
    starts = [start for start, _ in system.sentence_spans]
    for index, word in enumerate(words):
        if not (own := matches.get(index)):
            missed[bisect_right(starts, gold.words[index].start) - 1].append(word)
            continue
        if head := word.sentence[word.place].head:
            match = matches.get(index - word.place + head - 1)
            head = match.number + 1 if match and match.sentence == own.sentence else None
        found = system.sentences[own.sentence][own.number].head
        label = labels[own.sentence][own.number]
        beside[own.sentence][own.number] = _beside(word, label, head, found)
    return map(Compared, system.sentences, beside, missed)
