"""Where an epoch's examples come from: a treebank in memory, or that and a stream beside it."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from bist.core.errors import BistError
from bist.core.settings import Settings
from bist.core.vocab import Example, Vocabulary, normalise
from bist.formats.conll import parse_block, read_blocks
from bist.formats.files import source_name
from bist.training.choices import Inputs
from bist.training.treebank import FileRecord, gold_examples, learnable, read_treebank

logger = logging.getLogger(__name__)

_SILVER_WORDS_A_LOT = 50_000
_MAX_COUNTED_FORMS = 500_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly between 0 and 1


class ExampleSource(Protocol):
    words: int  # about how many an epoch has

    def lots(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        """An epoch's examples, shuffled, as many at a time as are to be in memory."""


def count_words(examples: Sequence[Example]) -> int:
    return sum(len(example.forms) for example in examples)


def _shuffled(examples: Sequence[Example], rng: np.random.Generator) -> list[Example]:
    return [examples[index] for index in rng.permutation(len(examples))]


class Gold:
    def __init__(self, examples: list[Example]) -> None:
        self.examples, self.words = examples, count_words(examples)

    def lots(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        yield _shuffled(self.examples, rng)


class GoldAndSilver:
    """Beyond the paper: all gold data in each epoch, mixed with the next share of the silver."""

    def __init__(self, gold: list[Example], inputs: Inputs, settings: Settings) -> None:
        """This reads the silver files once, to check them and to count their words."""
        self._gold, self._inputs, self._settings = gold, inputs, settings
        self.add_context: Callable[[Sequence[Example]], list[Example]] = list
        self.records: list[FileRecord] = []
        self._forms, self._silver_words = Counter[str](), 0
        for path in inputs.silver:
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                raise BistError(f"{source_name(path)}: --silver cannot be a pipe")
            for sentence in read_treebank(path, inputs, self.records):
                self._forms.update(Example.of(sentence, settings).forms)
                self._silver_words += len(sentence)
                if len(self._forms) > _MAX_COUNTED_FORMS:  # the rare ones would not be kept
                    self._forms = Counter(dict(self._forms.most_common(_MAX_COUNTED_FORMS // 2)))
        self._share = min(1.0, settings.silver_words / self._silver_words)
        self.words = count_words(gold) + round(self._share * self._silver_words)
        counts = self._silver_words, 100 * self._share
        logger.info("silver: %d model-labelled words, %.0f%% of them in each epoch", *counts)

    def with_frequent_words(self, vocabulary: Vocabulary) -> Vocabulary:
        counts = Counter[str]()
        for form, count in self._forms.items():
            counts[normalise(form)] += count
        enough, known = self._settings.silver_min_count, vocabulary.word_ids
        kept = {w for w, count in counts.items() if count >= enough or w in known}
        return vocabulary.with_words({f: n for f, n in self._forms.items() if normalise(f) in kept})

    def lots(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        gold, lot = _shuffled(self._gold, rng), list[Example]()
        seen = used = words = 0
        for example in learnable(self._silver(epoch, rng), self._settings):
            lot.append(example)
            if (words := words + len(example.forms)) >= _SILVER_WORDS_A_LOT:
                seen += words
                end = round(len(gold) * seen / (self._share * self._silver_words))
                yield _shuffled(self.add_context(lot) + gold[used:end], rng)
                lot, used, words = [], end, 0
        yield _shuffled(self.add_context(lot) + gold[used:], rng)

    def _silver(self, epoch: int, rng: np.random.Generator) -> Iterator[Example]:
        """Each sentence has a fixed place on a circle, and each epoch takes the next arc of it."""
        for index in rng.permutation(len(self._inputs.silver)).tolist():
            path = self._inputs.silver[index]
            for number, block in enumerate(read_blocks(path, self._inputs.encoding), index):
                is_due = (number * _GOLDEN_RATIO - (epoch - 1) * self._share) % 1 < self._share
                if is_due and (sentence := parse_block(block, source_name(path))):
                    sentence.tree(partial=True)  # the file may have changed since it was checked
                    yield from gold_examples([sentence], self._settings)


def in_other_case(examples: list[Example], share: float, rng: np.random.Generator) -> list[Example]:
    """Beyond the paper: some of the sentences in lower case, and as many in upper case."""
    if not share:
        return examples
    return [
        e._replace(forms=list(map(str.lower if draw < share / 2 else str.upper, e.forms)))
        if draw < share
        else e
        for e, draw in zip(examples, rng.random(len(examples)).tolist(), strict=True)
    ]
