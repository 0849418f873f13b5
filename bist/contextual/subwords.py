"""A sentence's subwords, and which of them belong to each word."""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from bist.core.sentence import Span
from bist.core.written import Written

_MOST_PER_WORD = 12  # a URL can have hundreds
_LONGEST_FORM = 200
# A tokeniser's rules have no stable written form, so they are known by what they make of this.
_PROBE = "The \u00c9lan's \uff21 caf\u00e9, 1,234.5 \u4e2d\u6587 \u0440\u0435\u0447\u044c?!"


class Subwords(NamedTuple):
    runs: list[list[int]]  # that no window may cut
    words: list[Span]  # each word's subwords, counted over all the runs


class Tokeniser:
    def __init__(self, rules: Any) -> None:
        """`rules` is a `Tokenizer` of the library `tokenizers`."""
        self._rules, rules.encode_special_tokens = rules, True
        special = {n: t.content for n, t in rules.get_added_tokens_decoder().items() if t.special}
        self._unknown = next((n for n, name in special.items() if "unk" in name.lower()), 0)
        self._commands = special.keys() - {self._unknown}
        framed = rules.encode("a")
        own = [place for place, word in enumerate(framed.word_ids) if word is not None]
        self.before, self.after = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]

    def fingerprint(self) -> str:
        known = sorted(self._rules.get_vocab().items()), self._rules.encode(_PROBE).ids
        return hashlib.sha256(json.dumps(known).encode()).hexdigest()

    def word_list(self) -> list[str]:
        """Its subwords, without SentencePiece's mark of a space."""
        return sorted({piece.lstrip("\u2581") for piece in self._rules.get_vocab()})

    def as_written(self, written: Written) -> Subwords:
        """The text is tokenised whole, and a word has the subwords that overlap it."""
        text, spans = written
        pieces = list(self._pieces(text))
        if cuts := [(a + _LONGEST_FORM, b) for a, b in spans if b - a > _LONGEST_FORM]:
            pieces = [p for p in pieces if not any(a <= p[1][0] < b for a, b in cuts)]
        pieces = pieces or [(self._unknown, (0, len(text)))]
        starts, ends = zip(*(offset for _, offset in pieces), strict=True)
        words = []
        for start, end in spans:  # one that the tokeniser drops borrows its neighbour's
            first = min(bisect_right(ends, start), len(ends) - 1)
            words.append((first, max(first + 1, bisect_left(starts, end))))
        return Subwords([[piece] for piece, _ in pieces], words)

    def _pieces(self, text: str) -> Iterator[tuple[int, Span]]:
        """SentencePiece knows <s> as a piece, however it is asked. In a text it is no command."""
        found = self._rules.encode(text, add_special_tokens=False)
        for piece, (start, end) in zip(found.ids, found.offsets, strict=True):
            if piece not in self._commands:
                yield piece, (start, end)
                continue
            for place in range(start, end):
                for own in self._rules.encode(text[place], add_special_tokens=False).ids[-1:]:
                    yield own, (place, place + 1)

    def word_by_word(self, forms: Sequence[str], window: int) -> Subwords:
        """Each word as if it followed a space."""
        most = max(1, min(_MOST_PER_WORD, window // 4))
        runs = [
            self._rules.encode(form[:_LONGEST_FORM], add_special_tokens=False).ids[:most]
            or [self._unknown]
            for form in forms
        ]
        return Subwords(runs, list(pairwise(accumulate(map(len, runs), initial=0))))


def windows(runs: list[list[int]], size: int) -> Iterator[tuple[list[int], slice]]:
    """Overlapping stretches of subwords that fit, each with those that it answers for."""
    before = list(accumulate(map(len, runs), initial=0))  # subwords, before each run
    margin, done = size // 4, 0
    while done < len(runs):
        start = bisect_left(before, before[done] - margin)
        kept = end = bisect_right(before, before[start] + size) - 1
        if end < len(runs):
            kept = max(done + 1, bisect_left(before, before[end] - margin))
        ids = [piece for run in runs[start:end] for piece in run]
        yield ids, slice(before[done] - before[start], before[kept] - before[start])
        done = kept
