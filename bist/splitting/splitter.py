"""Tokens, sentences and multiword tokens, by a choice after each piece."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, repeat
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from bist.analysis.engine import FORBIDDEN, PretokenScores, SplitterEngine
from bist.analysis.packing import batches_by_length
from bist.core.arrays import Floats
from bist.formats.stored import StoredModel
from bist.formats.text import TextToken
from bist.languages.identifier import Identifier
from bist.languages.model_languages import languages_of
from bist.languages.rules import RULES
from bist.splitting.features import Key, PretokenFeatures, feature_rows, pretoken_batch
from bist.splitting.learned import PretokenVocabulary, Tokenisation
from bist.splitting.multiword import Expander
from bist.splitting.pretokens import END, NO_GAP, Cutter, Pretokens, stretches

INSIDE, TOKEN_END, SENTENCE_END = range(3)
UNDECIDED = -1  # a target that gives no loss
EMBEDDING_SIZE = 48

_LONGEST_SENTENCE = 500  # tokens; text without any sentence end is cut there
# Some treebanks keep a whole post as one sentence, which a model of several learns too well.
_STOP_BONUS = 8.0  # log odds
_LONGEST_TOKEN = 1000  # pieces

# One text may mix languages, so the rules of all of them hold.
_APART = frozenset(mark for rules in RULES.values() for mark in rules.separate_marks)
_CLOSING = frozenset(mark for rules in RULES.values() for mark in rules.closing_marks)
_SURE_END = re.compile("|".join(sorted({rules.sentence_end for rules in RULES.values()} - {""})))


class Split(NamedTuple):
    """One sentence."""

    tokens: list[TextToken]
    language: str = ""


class Splitter:
    def __init__(
        self, model: StoredModel, engine: SplitterEngine, identify: Identifier | None = None
    ) -> None:
        """`identify` is for a model of several languages."""
        known, model = model.section(PretokenVocabulary), replace(model, arrays={})
        self._engine, self._identify, self._spaced_words = engine, identify, known.spaced_words
        self._language = next(iter(languages_of(model)), "")
        self._cutter, self._has_rules = Cutter(known.unspaced), len(known.expansions) > 1
        own = cache(lambda language: model.section(Tokenisation, language))
        lists = cache(lambda language: frozenset(own(language).listed))
        self._features = PretokenFeatures(
            self._cutter, known.words, lists if known.reads_lists else None
        )
        self._rows = feature_rows(known.features, self._features, 1 << 14)
        self._expander = cache(
            lambda code: Expander(own(code), known.expansions, self._features.words, code)
        )

    def __call__(
        self, texts: Sequence[str], sentences: bool = True, language: str | None = None
    ) -> list[list[Split]]:
        """The sentences of each paragraph. Without `sentences`, a text is one."""
        paragraphs, found = list(map(self._cutter, texts)), []
        language = language if self._identify else self._language
        identify = None if language else self._identify
        likely = map(identify.likeliest, texts) if identify else repeat(language or "")
        keys = list(map(self._features.keys, paragraphs, likely))
        for text, pieces, ends, scores in zip(
            texts, paragraphs, *self._decide(paragraphs, keys), strict=True
        ):
            for mark in () if text.isascii() else _SURE_END.finditer(text):
                ends[bisect_left(pieces.ends, mark.end())] = SENTENCE_END
            split = self._sentences(text, pieces, ends, sentences)
            languages = [language or ""] * len(split)
            if identify:
                languages = identify([[token.form for token in tokens] for tokens in split])
            by_end = {pieces.ends[last]: row for last, row in scores.items()}
            pairs = zip(split, languages, strict=True)
            found.append(
                [Split(self._expander(own)(tokens, by_end, text), own) for tokens, own in pairs]
            )
        return found

    def _decide(
        self, paragraphs: list[Pretokens], keys: list[list[Key]]
    ) -> tuple[list[list[int]], list[dict[int, Floats]]]:
        """What ends after each piece; and the rules' scores where a multiword token may end."""
        parts = [(n, *part) for n, pieces in enumerate(keys) for part in stretches(len(pieces))]
        ends = [[INSIDE] * len(pieces) for pieces in keys]
        expansions: list[dict[int, Floats]] = [{} for _ in keys]
        lengths = [read.stop - read.start for _, read, _ in parts]
        for indices in batches_by_length(lengths, int, self._engine.batch_budget):
            chosen = [parts[index] for index in indices]
            batch = pretoken_batch([keys[n][read] for n, read, _ in chosen], self._rows)
            gaps = [gap for n, read, _ in chosen for gap in paragraphs[n].gaps[read]]
            texts = [text for n, read, _ in chosen for text in paragraphs[n].texts[read]]
            with self._engine.scores(batch) as scores:
                best = self._best_ends(scores.ends().array(), texts, gaps)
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

    def _best_ends(self, scores: Floats, texts: list[str], gaps: list[str]) -> list[int]:
        must_end = [gap == END if self._spaced_words else gap != NO_GAP for gap in gaps]
        scores[must_end, INSIDE] = FORBIDDEN
        if not _APART.isdisjoint(texts):
            scores[np.diff([text in _APART for text in texts], append=False), INSIDE] = FORBIDDEN
        # The two kinds of end must not split their vote.
        is_inside = scores[:, INSIDE] > np.logaddexp(scores[:, TOKEN_END], scores[:, SENTENCE_END])
        for stop in _plain_stops(texts, gaps) if self._identify else ():
            scores[stop, SENTENCE_END] += 0 if is_inside[stop - 1] else _STOP_BONUS
        ends = TOKEN_END + (scores[:, SENTENCE_END] > scores[:, TOKEN_END])
        if not _CLOSING.isdisjoint(texts):
            ends[:-1][[text in _CLOSING for text in texts[1:]]] = TOKEN_END
        best: list[int] = np.where(is_inside, INSIDE, ends).tolist()
        return best

    def _multiword(self, scores: PretokenScores, ends: list[int]) -> dict[int, Floats]:
        last_pieces = np.flatnonzero(ends)
        if not self._has_rules or not last_pieces.size:
            return {}
        found = last_pieces[np.flatnonzero(scores.expansions(last_pieces).best())]
        rows = scores.expansions(found).array() if found.size else ()
        return dict(zip(found.tolist(), rows, strict=True))

    def _sentences(
        self, text: str, pieces: Pretokens, ends: list[int], many: bool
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


def _plain_stops(texts: list[str], gaps: list[str]) -> Iterator[int]:
    """The final marks between a word in lower case and a capital."""
    for place in range(1, len(texts) - 1):
        is_mark = texts[place] in ".?!" and gaps[place]
        if is_mark and texts[place - 1][1:].islower() and texts[place + 1][0].isupper():
            yield place
