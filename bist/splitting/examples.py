"""What the splitter learns from: pieces of text, each with its right answer."""

import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from bist.analysis.packing import batches_by_length
from bist.core.arrays import numbered, union
from bist.core.example import balanced_shares
from bist.formats.stored import StoredModel
from bist.splitting.clitics import with_clitics
from bist.splitting.features import Key, PretokenFeatures, feature_rows
from bist.splitting.layout_augmentation import LayoutAugmentation
from bist.splitting.learned import (
    WHOLE_TOKEN,
    PretokenVocabulary,
    Tokenisation,
    expansion_between,
    plain_form,
)
from bist.splitting.multiword import with_cuts
from bist.splitting.pretokens import BLOCK, Cutter, stretches
from bist.splitting.running_text import Paragraph, Spelled, Text, text_of
from bist.splitting.splitter import INSIDE, SENTENCE_END, TOKEN_END, UNDECIDED
from bist.splitting.token_augmentation import TokenAugmentation

_FOLDS = 8
_PIECES_PER_UPDATE = 600
_TOKENS_PER_EPOCH, _MAX_REPEATS = 50_000, 5  # a small treebank is seen several times in each
_MIN_COUNT, _MOST_FEATURES, _MOST_FEATURES_OF_SEVERAL = 2, 40_000, 100_000
_MISTAKEN_LANGUAGE = 0.05  # of the paragraphs, as short ones will be in a parse
_UNSPACED_SHARE = 0.02


class _Part(NamedTuple):
    layout: LayoutAugmentation
    fold_number: int
    language: str
    times: float  # that an epoch has it


class _Stretch(NamedTuple):
    keys: list[tuple[int, Key]]  # each with its fold
    ends: list[int]
    expansions: list[int]


class SplitterExamples:
    """The text in folds. Each is seen with the others' words, as new text will be."""

    def __init__(
        self, model: StoredModel, texts: list[Text], subwords: list[str], rng: random.Random
    ) -> None:
        """Of a transformer's `subwords`, those in scripts without spaces count as known words."""
        known, sentences = (
            model.section(PretokenVocabulary),
            [s for t in texts for s in t.sentences],
        )
        self._rng, tokens = rng, [token for sentence in sentences for token in sentence.tokens]
        sizes = Counter[str]()
        for text in texts:
            sizes[text.language] += sum(len(sentence.tokens) for sentence in text.sentences)
        shares, self._languages = balanced_shares(sizes), list(sizes)
        repeats = min(_MAX_REPEATS, -(-_TOKENS_PER_EPOCH // len(tokens)))
        owns = {language: model.section(Tokenisation, language) for language in sizes}
        self._rule_ids = ids = numbered(union([WHOLE_TOKEN], known.expansions))
        self._parts: list[_Part] = []
        words: list[set[str]] = [set() for _ in range(_FOLDS)]
        for text in texts:
            own, written = owns[text.language], [sentence.tokens for sentence in text.sentences]
            of_tokens = TokenAugmentation(written, rng, [w for w in own.listed if w[-1] == "."])
            cut = (token for token in chain(*written, of_tokens.chains) if token.words)
            rules = [ids.setdefault(expansion_between(t.form, t.words), len(ids)) for t in cut]
            owns[text.language] = replace(own, expansions=union(own.expansions, rules))
            size = -(-len(text.sentences) // _FOLDS)
            for fold_number, start in enumerate(range(0, len(text.sentences), size)):
                some = text.sentences[start : start + size]
                words[fold_number] |= _words(some)
                layout = LayoutAugmentation(some, of_tokens, rng)
                times = repeats * shares[text.language]
                self._parts.append(_Part(layout, fold_number, text.language, times))
        for language, own in owns.items():
            some_texts = [text for text in texts if text.language == language]
            own = with_cuts(own, [s.tokens for text in some_texts for s in text.sentences])
            own = with_clitics(own, [s for text in some_texts for s in text.analysed], language)
            model = model.with_section(own, language)

        if not known.expansions:
            known = replace(known, unspaced=_unspaced_blocks(sentences), reads_lists=True)
        self._cutter = Cutter(known.unspaced)
        given = {*known.words, *(w for w in subwords if w[1:] and self._cutter.is_unspaced(w))}
        lists = {language: frozenset(own.listed) for language, own in owns.items()}
        self._features = [
            PretokenFeatures(
                self._cutter,
                given.union(*words[:n], *words[n + 1 :]),
                lists.__getitem__ if known.reads_lists else None,
            )
            for n in range(_FOLDS)
        ]
        known = replace(
            known,
            features=union(known.features, self._common_features()),
            expansions=list(ids),
            words=sorted(given.union(*words)),
            spaced_words=known.spaced_words or any(" " in " ".join(t.form.split()) for t in tokens),
        )
        self.model = model.with_section(known)
        self.rows = feature_rows(known.features, self._named, 1 << 20)

    def _named(self, key: tuple[int, Key]) -> list[str]:
        return self._features[key[0]](key[1])

    def _common_features(self) -> list[str]:
        counts = Counter[str]()
        keys = (key for part in self._parts for own in self._stretches(part) for key in own.keys)
        for key, count in Counter(keys).items():
            for name in self._named(key):
                counts[name] += count
        limit = _MOST_FEATURES_OF_SEVERAL if self._languages[1:] else _MOST_FEATURES
        return [name for name, count in counts.most_common(limit) if count >= _MIN_COUNT]

    def _stretches(self, part: _Part) -> Iterator[_Stretch]:
        for paragraph in part.layout.paragraphs():
            is_mistaken = self._languages[1:] and self._rng.random() < _MISTAKEN_LANGUAGE
            language = self._rng.choice(self._languages) if is_mistaken else part.language
            yield from self._labelled(paragraph, part.fold_number, language)

    def _labelled(self, paragraph: Paragraph, number: int, language: str) -> Iterator[_Stretch]:
        gold, end = {}, 0
        for sentence in paragraph:
            for index, (form, gap, words) in enumerate(sentence, 1):
                rule = self._rule_ids.get(expansion_between(form, words), UNDECIDED)
                gold[end + len(form)] = SENTENCE_END if index == len(sentence) else TOKEN_END, rule
                end += len(form) + len(gap)
        pieces = self._cutter(text_of(paragraph))
        keys = [(number, key) for key in self._features[number].keys(pieces, language)]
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
            for part in self._parts
            for _ in range(int(part.times + self._rng.random()))
            for stretch in self._stretches(part)
        ]
        self._rng.shuffle(found)
        lengths = [len(stretch.keys) for stretch in found]
        batches = [
            [found[i] for i in some] for some in batches_by_length(lengths, int, _PIECES_PER_UPDATE)
        ]
        self._rng.shuffle(batches)
        return batches


def with_word_list(
    model: StoredModel, language: str, lines: Iterable[str], texts: list[Text]
) -> StoredModel:
    """An abbreviation that the treebank has as a plain word would hide a sentence's end."""
    own = model.section(Tokenisation, language)
    tokens = (s.tokens for t in texts if t.language == language for s in t.sentences)
    plain = Counter(
        plain_form(a.form) + "." for each in tokens for a, b in pairwise(each) if b.form != "."
    )
    listed = (plain_form(word) for line in lines for word in line.split()[:1])
    kept = sorted(
        {*own.listed, *(word for word in listed if word[1:] and plain[word] < _MIN_COUNT)}
    )
    return model.with_section(replace(own, listed=kept), language)


def _words(sentences: Sequence[Spelled]) -> set[str]:
    forms = (form for s in sentences for token in s.tokens for form in token.words or [token.form])
    return {plain_form(form) for form in forms if form.isalpha()}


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
