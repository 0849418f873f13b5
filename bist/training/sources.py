"""Where an epoch's examples come from: a treebank in memory, or that and a stream beside it."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from bist.contextual.transformer import Transformer
from bist.core.errors import BistError
from bist.core.example import Example, balanced_shares, count_words
from bist.core.vocab import Vocabulary, normalise
from bist.formats.conll import parse_block, read_blocks
from bist.formats.files import source_name
from bist.training.files import TrainingFiles
from bist.training.settings import Settings
from bist.training.treebank import FileRecord, gold_examples, learnable, read_treebank

logger = logging.getLogger(__name__)

_SHUFFLE_BUFFER_WORDS = 50_000
_MAX_COUNTED_FORMS = 500_000
GOLDEN_RATIO = (5**0.5 - 1) / 2  # modulo 1, its multiples are a low-discrepancy sequence


class ExampleSource(Protocol):
    words: int  # about how many an epoch has

    def chunks(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        """An epoch's examples, shuffled, as many at a time as are to be in memory."""


def _shuffled(examples: Sequence[Example], rng: np.random.Generator) -> list[Example]:
    return [examples[index] for index in rng.permutation(len(examples))]


class Gold:
    def __init__(self, examples: list[Example]) -> None:
        self.examples, self.words = examples, count_words(examples)

    def chunks(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        yield _shuffled(self.examples, rng)


class Balanced:
    """Beyond the paper: several languages, of which an epoch favours the small ones."""

    def __init__(self, examples: list[Example]) -> None:
        self.words, self._languages = count_words(examples), defaultdict(list)
        for example in examples:
            self._languages[example.language].append(example)
        self._shares = balanced_shares({n: count_words(e) for n, e in self._languages.items()})

    def chunks(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        chosen: list[Example] = []
        for language, examples in self._languages.items():
            whole, rest = divmod(round(self._shares[language] * len(examples)), len(examples))
            chosen += examples * whole + _shuffled(examples, rng)[:rest]
        yield _shuffled(chosen, rng)


class GoldAndSilver:
    """Beyond the paper: all gold data in each epoch, mixed with the next share of the silver."""

    def __init__(
        self,
        gold: list[Example],
        files: TrainingFiles,
        settings: Settings,
        transformer: Transformer | None = None,
    ) -> None:
        """This reads the silver files once, to check them and to count their words."""
        self._gold, self._inputs, self._settings = gold, files, settings
        self._add_context = transformer.with_context if transformer else list
        self.records: list[FileRecord] = []
        self.forms, self.silver_words = Counter[str](), 0
        for path in files.silver:
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                raise BistError(f"{source_name(path)}: --silver cannot be a pipe")
            for sentence in read_treebank(path, files, self.records):
                self.forms.update(Example.of(sentence, settings).forms)
                self.silver_words += len(sentence)
                if len(self.forms) > _MAX_COUNTED_FORMS:  # the rare ones would not be kept
                    self.forms = Counter(dict(self.forms.most_common(_MAX_COUNTED_FORMS // 2)))
        self._share = min(1.0, settings.silver_words / self.silver_words)
        self.words = count_words(gold) + round(self._share * self.silver_words)
        counts = self.silver_words, 100 * self._share
        logger.info("silver: %d model-labelled words, %.0f%% of them in each epoch", *counts)

    def frequent_forms(self, vocabulary: Vocabulary) -> dict[str, int]:
        counts = Counter[str]()
        for form, count in self.forms.items():
            counts[normalise(form)] += count
        enough, known = self._settings.silver_min_count, vocabulary.word_ids
        kept = {w for w, count in counts.items() if count >= enough or w in known}
        return {form: n for form, n in self.forms.items() if normalise(form) in kept}

    def chunks(self, epoch: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        gold, chunk = _shuffled(self._gold, rng), list[Example]()
        seen = used = words = 0
        for example in learnable(self._silver(epoch, rng), self._settings):
            chunk.append(example)
            if (words := words + len(example.forms)) >= _SHUFFLE_BUFFER_WORDS:
                seen += words
                end = round(len(gold) * seen / (self._share * self.silver_words))
                yield _shuffled(self._add_context(chunk) + gold[used:end], rng)
                chunk, used, words = [], end, 0
        yield _shuffled(self._add_context(chunk) + gold[used:], rng)

    def _silver(self, epoch: int, rng: np.random.Generator) -> Iterator[Example]:
        """Sampling without replacement: each epoch takes the next share of all the sentences."""
        for index in rng.permutation(len(self._inputs.silver)).tolist():
            path = self._inputs.silver[index]
            for number, block in enumerate(read_blocks(path, self._inputs.encoding), index):
                is_due = (number * GOLDEN_RATIO - (epoch - 1) * self._share) % 1 < self._share
                if is_due and (sentence := parse_block(block, source_name(path))):
                    sentence.tree(partial=True)  # the file may have changed since it was checked
                    yield from gold_examples([sentence], self._settings)
