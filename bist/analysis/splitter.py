"""Beyond the paper: tokens, sentences and multiword tokens, by a choice after each piece."""

from array import array
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise, repeat
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from bist.analysis.engine import FORBIDDEN, PieceBatch, PieceScores, SplitterEngine
from bist.analysis.languages import Identifier
from bist.analysis.lemmas import best_fitting
from bist.analysis.packing import batches_by_length
from bist.analysis.pieces import END, NO_GAP, Cutter, Features, Pieces, stretches
from bist.core.arrays import Floats, distinct, numbered
from bist.core.edits import Edit, edit_between, lower, upper
from bist.core.folding import fold
from bist.core.vocab import UNKNOWN, Vocabulary
from bist.formats.text import TextToken

INSIDE, TOKEN_END, SENTENCE_END = range(3)
EMBEDDING_SIZE = 48
WHOLE_TOKEN = str(Edit("lower"))  # the first expansion, which leaves a token one word

_SEPARATOR = "\n"  # between the words of an expansion
_LONGEST_SENTENCE = 500  # tokens; text without any sentence end is cut there
_LONGEST_TOKEN = 1000  # pieces

RowsOf = Callable[[Hashable], bytes]


def expansion_between(token: str, words: Sequence[str]) -> str:
    if len(words) < 2:
        return WHOLE_TOKEN
    return edit_between(lower(fold(token)), lower(_SEPARATOR.join(map(fold, words))))


def feature_rows(known: list[str], features: Callable[[Any], list[str]], kept: int) -> RowsOf:
    """From a piece's key to its rows, with so many cached. Bytes are small, and join fast."""
    ids = numbered(known, UNKNOWN + 1)
    return lru_cache(kept)(
        lambda key: array("i", map(ids.get, features(key), repeat(UNKNOWN))).tobytes()
    )


def piece_batch(keys: Sequence[Sequence[Hashable]], rows_of: RowsOf) -> PieceBatch:
    """`keys` has a list for each stretch."""
    different, pieces = distinct(chain.from_iterable(keys))
    rows = np.frombuffer(b"".join(map(rows_of, different)), np.intc).astype(np.intp)
    return PieceBatch(rows.reshape(len(different), -1), pieces, list(map(len, keys)))


class Split(NamedTuple):
    """One sentence."""

    tokens: list[TextToken]
    language: str = ""


class Splitter:
    def __init__(
        self, vocabulary: Vocabulary, engine: SplitterEngine, identify: Identifier | None = None
    ) -> None:
        self._identify = identify
        # Each language has its own expansions. One that is not known has none.
        self._own_rules = {n: [0, *usage.expansions] for n, usage in vocabulary.usages.items()}
        self._engine, self._spaced_words = engine, vocabulary.spaced_words
        self._cutter = Cutter(vocabulary.unspaced)
        self._features = Features(self._cutter, vocabulary.lexicon)
        self._rules = list(map(Edit.parse, vocabulary.expansions))
        self._rows = feature_rows(vocabulary.piece_features, self._features, 1 << 15)

    def __call__(
        self, texts: Sequence[str], sentences: bool = True, language: str | None = None
    ) -> list[list[Split]]:
        """The sentences of each paragraph. Without `sentences`, a text is one."""
        paragraphs = list(map(self._cutter, texts))
        found = []
        for text, pieces, ends, scores in zip(
            texts, paragraphs, *self._decide(paragraphs), strict=True
        ):
            split = self._sentences(text, pieces, ends, sentences)
            languages = [language or ""] * len(split)
            if self._identify and not language:
                languages = self._identify([[token.form for token in tokens] for tokens in split])
            by_end = {pieces.ends[last]: row for last, row in scores.items()}
            for tokens, own in zip(split, languages, strict=True) if by_end else ():
                for index, token in enumerate(tokens):
                    if token.end in by_end and " " not in token.form:
                        tokens[index] = self._expanded(token, by_end[token.end], text, own)
            found.append(list(map(Split, split, languages)))
        return found

    def _decide(self, paragraphs: list[Pieces]) -> tuple[list[list[int]], list[dict[int, Floats]]]:
        """What ends after each piece; and the rules' scores where a multiword token may end."""
        keys = list(map(self._features.keys, paragraphs))
        parts = [(n, *part) for n, pieces in enumerate(keys) for part in stretches(len(pieces))]
        ends = [[INSIDE] * len(pieces) for pieces in keys]
        expansions: list[dict[int, Floats]] = [{} for _ in keys]
        lengths = [read.stop - read.start for _, read, _ in parts]
        for indices in batches_by_length(lengths, int, self._engine.batch_budget):
            chosen = [parts[index] for index in indices]
            batch = piece_batch([keys[n][read] for n, read, _ in chosen], self._rows)
            gaps = [gap for n, read, _ in chosen for gap in paragraphs[n].gaps[read]]
            with self._engine.scores(batch) as scores:
                best = self._best_ends(scores.ends().array(), gaps)
                multiword = self._multiword(scores, best)
            firsts = list(accumulate(batch.lengths, initial=0))
            for (n, read, decided), first in zip(chosen, firsts, strict=False):
                shift = first - read.start
                ends[n][decided] = best[decided.start + shift : decided.stop + shift]
            for piece, row in multiword.items():
                stretch = int(np.searchsorted(firsts, piece, "right")) - 1
                n, read, decided = chosen[stretch]
                if decided.start <= (place := piece - firsts[stretch] + read.start) < decided.stop:
                    expansions[n][place] = row
        return ends, expansions

    def _best_ends(self, scores: Floats, gaps: list[str]) -> list[int]:
        must_end = [gap == END if self._spaced_words else gap != NO_GAP for gap in gaps]
        scores[must_end, INSIDE] = FORBIDDEN
        # The two kinds of end must not split their vote.
        is_inside = scores[:, INSIDE] > np.logaddexp(scores[:, TOKEN_END], scores[:, SENTENCE_END])
        ends = TOKEN_END + (scores[:, SENTENCE_END] > scores[:, TOKEN_END])
        best: list[int] = np.where(is_inside, INSIDE, ends).tolist()
        return best

    def _multiword(self, scores: PieceScores, ends: list[int]) -> dict[int, Floats]:
        last_pieces = np.flatnonzero(ends)
        if len(self._rules) == 1 or not last_pieces.size:
            return {}
        found = last_pieces[np.flatnonzero(scores.expansions(last_pieces).best())]
        rows = scores.expansions(found).array() if found.size else ()
        return dict(zip(found.tolist(), rows, strict=True))

    def _sentences(
        self, text: str, pieces: Pieces, ends: list[int], many: bool
    ) -> list[list[TextToken]]:
        sentences: list[list[TextToken]] = []
        tokens: list[TextToken] = []
        first, is_ascii = 0, text.isascii()
        for last, end in enumerate(ends):
            if end == INSIDE and last - first < _LONGEST_TOKEN:
                continue
            form = pieces.texts[last]
            if first < last:
                form = " ".join(text[pieces.starts[first] : pieces.ends[last]].split())
            if not is_ascii:
                form = normalize("NFC", form.replace("\ufeff", ""))
            tokens.append(TextToken(form, pieces.starts[first], pieces.ends[last]))
            first = last + 1
            if many and (end == SENTENCE_END or len(tokens) == _LONGEST_SENTENCE):
                sentences.append(tokens)
                tokens = []
        return [*sentences, tokens] if tokens else sentences

    def _expanded(self, token: TextToken, scores: Floats, text: str, language: str) -> TextToken:
        form, start, end, _ = token
        plain = lower(fold(form))
        rules = self._rules
        if self._identify:
            own = self._own_rules.get(language, [0])
            rules, scores = [rules[rule] for rule in own], scores[own]
        words = best_fitting(rules, scores, plain).split(_SEPARATOR)
        if len(words) < 2 or not all(words):
            return token
        if "".join(words) == plain and len(plain) == len(form):  # cut them from the token itself
            cuts = list(accumulate(map(len, words), initial=0))
            is_exact = text[start:end] == form
            spans = [
                (start + a, start + b) if is_exact else (start, end) for a, b in pairwise(cuts)
            ]
            words = [form[a:b] for a, b in pairwise(cuts)]
        else:
            spans = [(start, end)] * len(words)
            if form.isupper() and len(form) > 1:
                words = list(map(upper, words))
            elif form[0].isupper():
                words[0] = words[0].capitalize()
        return token._replace(
            words=[(word, *span) for word, span in zip(words, spans, strict=True)]
        )
