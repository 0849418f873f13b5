"""Beyond the paper: training the splitter, before the parser and apart from it."""

import logging
import random
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bist.analysis.packing import batches_by_length
from bist.analysis.pieces import BLOCK, Cutter, Features, stretches
from bist.analysis.splitter import (
    INSIDE,
    SENTENCE_END,
    TOKEN_END,
    WHOLE_TOKEN,
    Splitter,
    expansion_between,
    piece_batch,
)
from bist.core.edits import lower
from bist.core.folding import fold
from bist.core.sentence import Sentence
from bist.core.vocab import UNKNOWN, Vocabulary, numbered
from bist.evaluation.alignment import Segmentation, align
from bist.evaluation.full import segmentation_scores
from bist.formats.modelfile import StoredModel
from bist.formats.text import Passage, sentence_of
from bist.nn import backend
from bist.nn.splitter import UNDECIDED, SplitterNetwork
from bist.training.alterations import Alterations
from bist.training.optimiser import Optimiser
from bist.training.running_text import (
    Paragraph,
    Spelled,
    paragraphs_of,
    spelled_sentences,
    text_of,
)

logger = logging.getLogger(__name__)

_FOLDS = 8
_RATE, _ADAPTING_RATE, _BETA2 = 0.004, 0.0005, 0.98
_PIECES_AN_UPDATE = 600
_TOKENS_AN_EPOCH, _MAX_REPEATS = 50_000, 5  # a small treebank is seen several times in each
_FEATURE_DROPOUT = 0.1
_MIN_COUNT = 2  # of a feature
_UNSPACED_SHARE = 0.02


class _Stretch(NamedTuple):
    keys: list[tuple[int, tuple[str, ...]]]  # each with its fold
    ends: list[int]
    expansions: list[int]


class _Lessons:
    """The treebank in folds. Each is seen with the others' lexicon, as new text will be."""

    def __init__(self, known: Vocabulary, text: list[Spelled], rng: random.Random) -> None:
        self._rng, tokens = rng, [token for sentence in text for token in sentence.tokens]
        self._repeats = min(_MAX_REPEATS, -(-_TOKENS_AN_EPOCH // len(tokens)))
        size = -(-len(text) // _FOLDS)
        folds = [text[start : start + size] for start in range(0, len(text), size)]
        self._alterations = [Alterations(sentences, rng) for sentences in folds]
        words = list(map(_lexicon, folds))
        unspaced = known.unspaced if known.expansions else _unspaced_blocks(text)
        self._cutter = Cutter(unspaced)
        self._features = [
            Features(self._cutter, {*known.lexicon}.union(*words[:n], *words[n + 1 :]))
            for n in range(len(folds))
        ]
        rules = (expansion_between(token.form, token.words) for token in tokens)
        expansions = list(dict.fromkeys([WHOLE_TOKEN, *known.expansions, *rules]))
        self._rule_ids = numbered(expansions)
        self.vocabulary = replace(
            known,
            piece_features=list(dict.fromkeys([*known.piece_features, *self._common_features()])),
            expansions=expansions,
            lexicon=sorted({*known.lexicon}.union(*words)),
            unspaced=unspaced,
            spaced_words=known.spaced_words or any(" " in " ".join(t.form.split()) for t in tokens),
        )
        ids = numbered(self.vocabulary.piece_features, UNKNOWN + 1)
        self.rows = lru_cache(1 << 18)(lambda key: [ids.get(f, UNKNOWN) for f in self._named(key)])

    def _named(self, key: tuple[int, tuple[str, ...]]) -> list[str]:
        return self._features[key[0]](key[1])

    def _common_features(self) -> list[str]:
        counts = Counter[str]()
        for key, count in Counter(key for s in self._stretches() for key in s.keys).items():
            counts.update(dict.fromkeys(self._named(key), count))
        return [name for name, count in counts.items() if count >= _MIN_COUNT]

    def _stretches(self) -> Iterator[_Stretch]:
        for number, alterations in enumerate(self._alterations):
            for paragraph in alterations.paragraphs():
                yield from self._labelled(paragraph, number)

    def _labelled(self, paragraph: Paragraph, number: int) -> Iterator[_Stretch]:
        gold, end = {}, 0
        for sentence in paragraph:
            for index, (form, gap, words) in enumerate(sentence, 1):
                rule = self._rule_ids.get(expansion_between(form, words), UNDECIDED)
                gold[end + len(form)] = SENTENCE_END if index == len(sentence) else TOKEN_END, rule
                end += len(form) + len(gap)
        pieces = self._cutter(text_of(paragraph))
        keys = [(number, key) for key in self._features[number].keys(pieces)]
        targets = [gold.get(end, (INSIDE, UNDECIDED)) for end in pieces.ends]
        for read, decided in stretches(len(keys)):
            margins = (
                [(UNDECIDED,) * 2] * n
                for n in (decided.start - read.start, read.stop - decided.stop)
            )
            ends, rules = zip(*next(margins), *targets[decided], *next(margins), strict=True)
            yield _Stretch(keys[read], list(ends), list(rules))

    def batches(self) -> list[list[_Stretch]]:
        """One epoch's, each of stretches of about one length."""
        found = [stretch for _ in range(self._repeats) for stretch in self._stretches()]
        self._rng.shuffle(found)
        lengths = [len(stretch.keys) for stretch in found]
        batches = [
            [found[i] for i in some] for some in batches_by_length(lengths, int, _PIECES_AN_UPDATE)
        ]
        self._rng.shuffle(batches)
        return batches


def _lexicon(sentences: Sequence[Spelled]) -> set[str]:
    forms = (form for s in sentences for token in s.tokens for form in token.words or [token.form])
    return {lower(fold(form)) for form in forms if form.isalpha()}


def _unspaced_blocks(text: Sequence[Spelled]) -> list[int]:
    """The blocks of Unicode in which tokens often end between two letters."""
    starts, joined = Counter[int](), Counter[int]()
    for sentence in text:
        for before, token in pairwise(sentence.tokens):
            if token.form[0].isalpha():
                block = ord(token.form[0]) // BLOCK
                starts[block] += 1
                is_letter = unicodedata.category(before.form[-1])[0] in "LM"
                joined[block] += (
                    not before.gap and is_letter and ord(before.form[-1]) // BLOCK == block
                )
    return sorted(block for block in starts if joined[block] > _UNSPACED_SHARE * starts[block])


def train_splitter(
    start: StoredModel, text: list[Spelled], dev: Sequence[Sentence]
) -> tuple[StoredModel, dict[str, float]]:
    """The model with the splitter of the best epoch, and that one's dev scores."""
    settings, rng = start.settings, np.random.default_rng(start.settings.seed)
    lessons = _Lessons(start.vocabulary, text, random.Random(settings.seed))
    model = replace(start, vocabulary=lessons.vocabulary)
    network = SplitterNetwork(model, rng)
    is_adapted = bool(start.splitter_arrays())
    optimiser = Optimiser(network.weights, _ADAPTING_RATE if is_adapted else _RATE, _BETA2, True)
    paragraphs = list(map(text_of, paragraphs_of(spelled_sentences(dev))))
    best = start
    best_scores = (
        _dev_scores(Splitter(start.vocabulary, SplitterNetwork(start)), paragraphs, dev)
        if is_adapted
        else {}
    )
    splitter = Splitter(model.vocabulary, network)
    backend.seed_dropout(rng)
    for epoch in range(1, settings.splitter_epochs + 1):
        for lesson in lessons.batches():
            keys, ends, expansions = zip(*lesson, strict=True)
            batch = piece_batch(keys, lessons.rows)
            batch.features[rng.random(batch.features.shape) < _FEATURE_DROPOUT] = UNKNOWN
            network.backward(batch, np.concatenate(ends), np.concatenate(expansions))
            optimiser.update()
        with optimiser.model_weights(optimiser.snapshot(epoch)) as arrays:
            scores = _dev_scores(splitter, paragraphs, dev)
        shown = "".join(f" {name[4:]} {f1:.2f}" for name, f1 in scores.items())
        logger.info("splitter epoch %d%s", epoch, shown and ": dev" + shown)
        if _merit(scores) >= _merit(best_scores):
            best, best_scores = replace(model, arrays=model.arrays | arrays), scores
    return best, best_scores


def _merit(scores: dict[str, float]) -> float:
    """A sentence's end is one decision among many, and its score is the noisier."""
    return scores["dev_words"] + scores["dev_sentences"] / 10 if scores else 0.0


def _dev_scores(
    splitter: Splitter, paragraphs: list[str], dev: Sequence[Sentence]
) -> dict[str, float]:
    if not paragraphs:
        return {}
    sentences = [tokens for paragraph in splitter(paragraphs) for tokens in paragraph]
    found = Segmentation.of(sentence_of(s, Passage(""), "", [], None, False) for s in sentences)
    gold = Segmentation.of(dev)
    found.text = gold.text  # they differ at most by invisible characters
    scores = segmentation_scores(gold, found, len(align(gold, found)))
    return {f"dev_{name.lower()}": score.f1 for name, score in scores.items()}
