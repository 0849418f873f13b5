"""Beyond the paper: what the splitter learns from: pieces of text, each with its right answer."""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from bist.analysis.packing import batches_by_length
from bist.analysis.pieces import BLOCK, Cutter, Features, stretches
from bist.analysis.splitter import (
    INSIDE,
    SENTENCE_END,
    TOKEN_END,
    WHOLE_TOKEN,
    expansion_between,
    feature_rows,
)
from bist.core.arrays import numbered, union
from bist.core.edits import lower
from bist.core.folding import fold
from bist.core.vocab import Vocabulary
from bist.core.written import WrittenToken
from bist.nn.splitter import UNDECIDED
from bist.training.alterations import Alterations
from bist.training.oddities import Oddities
from bist.training.running_text import Paragraph, Spelled, Text, text_of
from bist.training.sources import balanced_shares

_FOLDS = 8
_PIECES_PER_UPDATE = 600
_TOKENS_PER_EPOCH, _MAX_REPEATS = 50_000, 5  # a small treebank is seen several times in each
_MIN_COUNT, _MAX_FEATURES = 2, 70_000
_UNSPACED_SHARE = 0.02


class _Stretch(NamedTuple):
    keys: list[tuple[int, tuple[str, ...]]]  # each with its fold
    ends: list[int]
    expansions: list[int]


class SplitterExamples:
    """The text in folds. Each is seen with the others' lexicon, as new text will be."""

    def __init__(
        self, known: Vocabulary, texts: list[Text], word_list: list[str], rng: random.Random
    ) -> None:
        """Of `word_list`, the words in scripts without spaces join the lexicon."""
        sentences = [sentence for text in texts for sentence in text.sentences]
        self._rng, tokens = rng, [token for sentence in sentences for token in sentence.tokens]
        sizes = Counter[str]()
        for text in texts:
            sizes[text.language] += sum(len(sentence.tokens) for sentence in text.sentences)
        shares, repeats = (
            balanced_shares(sizes),
            min(_MAX_REPEATS, -(-_TOKENS_PER_EPOCH // len(tokens))),
        )
        self._parts = []  # each with its fold, and how often an epoch has it
        words: list[set[str]] = [set() for _ in range(_FOLDS)]
        self._multiword: dict[str, list[WrittenToken]] = defaultdict(list)  # by language
        for text in texts:
            own = self._multiword[text.language]
            own += (token for s in text.sentences for token in s.tokens if token.words)
            oddities = Oddities([sentence.tokens for sentence in text.sentences], rng)
            own += oddities.chains
            size = -(-len(text.sentences) // _FOLDS)
            for number, start in enumerate(range(0, len(text.sentences), size)):
                part = text.sentences[start : start + size]
                words[number] |= _lexicon(part)
                alterations = Alterations(part, oddities, rng)
                self._parts.append((alterations, number, repeats * shares[text.language]))
        unspaced = known.unspaced if known.expansions else _unspaced_blocks(sentences)
        self._cutter = Cutter(unspaced)
        listed = (word for word in word_list if word[1:] and self._cutter.is_unspaced(word))
        lexicon = {*known.lexicon, *listed}
        self._features = [
            Features(self._cutter, lexicon.union(*words[:n], *words[n + 1 :]))
            for n in range(_FOLDS)
        ]
        self._rule_ids = numbered(union([WHOLE_TOKEN], known.expansions))
        self.vocabulary = replace(
            self._with_expansions(known),
            piece_features=union(known.piece_features, self._common_features()),
            lexicon=sorted(lexicon.union(*words)),
            unspaced=unspaced,
            spaced_words=known.spaced_words or any(" " in " ".join(t.form.split()) for t in tokens),
        )
        self.rows = feature_rows(self.vocabulary.piece_features, self._named, 1 << 20)

    def _with_expansions(self, known: Vocabulary) -> Vocabulary:
        usages, ids = dict(known.usages), self._rule_ids
        for language, tokens in self._multiword.items():
            rules = (expansion_between(token.form, token.words) for token in tokens)
            own = [ids.setdefault(rule, len(ids)) for rule in rules]
            if language:
                usage = usages[language]
                usages[language] = replace(usage, expansions=union(usage.expansions, own))
        return replace(known, expansions=list(ids), usages=usages)

    def _named(self, key: tuple[int, tuple[str, ...]]) -> list[str]:
        return self._features[key[0]](key[1])

    def _common_features(self) -> list[str]:
        counts = Counter[str]()
        keys = (
            key
            for part in self._parts
            for stretch in self._stretches(*part[:2])
            for key in stretch.keys
        )
        for key, count in Counter(keys).items():
            for name in self._named(key):
                counts[name] += count
        return [name for name, count in counts.most_common(_MAX_FEATURES) if count >= _MIN_COUNT]

    def _stretches(self, alterations: Alterations, fold_number: int) -> Iterator[_Stretch]:
        for paragraph in alterations.paragraphs():
            yield from self._labelled(paragraph, fold_number)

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
        found = [
            stretch
            for alterations, number, times in self._parts
            for _ in range(int(times + self._rng.random()))
            for stretch in self._stretches(alterations, number)
        ]
        self._rng.shuffle(found)
        lengths = [len(stretch.keys) for stretch in found]
        batches = [
            [found[i] for i in some] for some in batches_by_length(lengths, int, _PIECES_PER_UPDATE)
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
