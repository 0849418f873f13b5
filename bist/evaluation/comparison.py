"""A parse with the gold arc beside each of its words, even where the two differ in their words."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.evaluation.alignment import Segmentation, align
from bist.evaluation.scores import Treebank, aligned, no_sentences, sentences_of


class GoldWord(NamedTuple):
    sentence: Sentence
    place: int  # in it, from 0
    head: int | None  # as the parse numbers its words; None if its sentence has no such word
    label: str


class Compared(NamedTuple):
    sentence: Sentence
    gold: list[GoldWord | None] | None = None  # a word that the gold data lacks has None


def compare_words(
    gold: Treebank, system: Treebank, encoding: str, limit: int | None = None
) -> list[Compared]:
    """The parse's first `limit` sentences."""
    expected, found = (list(sentences_of(side, encoding)) for side in (gold, system))
    if not expected:
        raise no_sentences(gold)
    try:
        pairs = list(islice(aligned(expected, found, encoding), limit))
    except BistError:
        return list(islice(_by_text(Segmentation.of(expected), Segmentation.of(found)), limit))
    return [
        Compared(
            parse,
            [
                GoldWord(tree, w.id - 1, w.head, label)
                for w, label in zip(tree, tree.labels, strict=True)
            ],
        )
        for tree, parse in pairs
    ]


def _by_text(gold: Segmentation, system: Segmentation) -> Iterator[Compared]:
    matches = {
        (gold.words[g].sentence, gold.words[g].number): system.words[s]
        for g, s in align(gold, system)
    }
    words: list[list[GoldWord | None]] = [[None] * len(sentence) for sentence in system.sentences]
    labels = [sentence.labels for sentence in gold.sentences]
    for (number, place), word in matches.items():
        tree = gold.sentences[number]
        if head := tree[place].head:
            match = matches.get((number, head - 1))
            head = match.number + 1 if match and match.sentence == word.sentence else None
        words[word.sentence][word.number] = GoldWord(tree, place, head, labels[number][place])
    return map(Compared, system.sentences, words)
