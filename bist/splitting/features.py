"""What the splitter sees of a piece, as names and as rows of its table."""

import unicodedata
from array import array
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain, groupby, product, repeat
from typing import Any

import numpy as np

from bist.analysis.engine import PretokenBatch
from bist.core.arrays import distinct, numbered
from bist.core.edits import lower
from bist.core.folding import fold
from bist.core.vocab import UNKNOWN
from bist.splitting.pretokens import Cutter, Pretokens

_AFFIX_SIZES = 1, 2, 3
_WORD_SIZES = 2, 3, 4  # that the lexicon is searched for, in a script without spaces
_KEPT_AT_EACH_END = 30  # characters of a long piece
_LONGEST_LISTED = 9  # pieces of a word in a word list
_BY_SIZE = [[f"w{size}{n >> 1:02b} x{size}{n & 1}" for n in range(8)] for size in _WORD_SIZES]
_KNOWN_NAMES = list(map(" ".join, product(*_BY_SIZE)))  # by three bits for each size

Key = tuple[str, ...]  # equal keys have equal features
RowsOf = Callable[[Any], bytes]


class PretokenFeatures:
    """`words` are in lower case. `lists` gives each language's word list, if those are read."""

    def __init__(
        self, cutter: Cutter, words: Iterable[str], lists: Callable[[str], Container[str]] | None
    ) -> None:
        self._is_unspaced, self.words, self._lists = cutter.is_unspaced, frozenset(words), lists

    def keys(self, pieces: Pretokens, language: str) -> list[Key]:
        """Only a letter without spaces has its neighbours in its key."""
        texts = pieces.texts
        if max(map(len, texts), default=0) > 2 * _KEPT_AT_EACH_END:  # keys are cached
            end = _KEPT_AT_EACH_END
            texts = [text[:end] + text[end:][-end:] for text in texts]
        keys: list[Key] = list(zip(texts, pieces.gaps, repeat(language)))
        if "".join(texts).isascii():
            return keys
        if unspaced := [index for index, text in enumerate(texts) if self._is_unspaced(text)]:
            joined, ends = "".join(texts), list(accumulate(map(len, texts)))
            known = _known_around(joined, self.words)
            listed = _matches(texts, self._lists(language)) if self._lists else [""] * len(texts)
            for index in unspaced:
                end = ends[index]
                before, after = joined[max(0, end - 2) : end], joined[end : end + 1]
                keys[index] += before, after, known[end], listed[index]
        return keys

    def __call__(self, key: Key) -> list[str]:
        text, gap, language, *around = key
        text = fold(text) if len(text) > 1 else fold(text)[0]
        form, shape, known = lower(text), _shape(text[:30]), self.words.__contains__
        names = [f"f{form}", f"s{shape}", f"g{gap}", f"j{shape} {gap}"]
        names.append(f"k{form} {gap}" if len(form) == 1 else f"n{min(len(form), 8)}")
        if self._lists and around:
            ending, starting, crossing, is_end = list(around[3])
            own: Sequence[str] = (
                "",
                ending + starting,
                f"x{crossing}{is_end}",
                f"{is_end}{ending}e",
                f"{is_end}{form}",
            )
            names += [f"L{language} {name}" for name in own]
        elif self._lists:
            own = "", f"{shape} {gap}", f"f{form}{bool(gap):d}", f">{form[-2:]}"
            is_short = not gap and f"{form}." in self._lists(language)
            names += [*(f"L{language} {name}" for name in own), f"A{is_short:d}{shape[0]}"]
        if around:
            before, after, words, _ = around
            return [*names, f"b{before}", f"a{form}{after}", f"c{after}", *words.split()]
        for size in _AFFIX_SIZES:
            names += [f"<{form[:size]}", f">{form[-size:]}"] if len(form) > size else ["-", "-"]
        # Whether a known word is left when a clitic is cut off.
        fronts = "".join(f"{known(form[size:]):d}" for size in range(4))
        backs = "".join(f"{known(form[:-size]):d}" for size in range(1, 4))
        return [*names, f"l{fronts}", f"m{fronts}{form[:1]}", f"r{fronts[0]}{backs}"]


def _known_around(text: str, words: Container[str]) -> list[str]:
    """For the place before each character, and the last: the names of the features that say
    whether a word of each size ends there, starts there and crosses it."""
    places, codes = len(text) + 1, np.zeros(len(text) + 1, int)
    for size in _WORD_SIZES:
        found = np.array([text[max(0, end - size) : end] in words for end in range(places + size)])
        crosses = np.any([found[n : n + places] for n in range(1, size)], axis=0)
        codes = 8 * codes + 4 * found[:places] + 2 * found[size:] + crosses
    return list(map(_KNOWN_NAMES.__getitem__, codes.tolist()))


def _matches(texts: list[str], listed: Container[str]) -> list[str]:
    """Four digits for the place after each piece: the longest listed word that ends there, that
    starts there and that crosses it; and whether the cut into the fewest words falls there."""
    ending, starting, crossing, is_end = ([0] * (len(texts) + 1) for _ in range(4))
    fewest = [(place, place - 1) for place in range(len(texts) + 1)]  # words, and the last's start
    for start, word in enumerate(texts) if listed else ():
        fewest[start + 1] = min(fewest[start + 1], (fewest[start][0] + 1, start))
        for end in range(start + 2, min(start + _LONGEST_LISTED, len(texts)) + 1):
            if (word := word + texts[end - 1]) in listed:
                starting[start], ending[end] = end - start, max(ending[end], end - start)
                crossing[start + 1 : end] = [max(n, end - start) for n in crossing[start + 1 : end]]
                fewest[end] = min(fewest[end], (fewest[start][0] + 1, start))
    place = len(texts)
    while place > 0:
        is_end[place], place = 1, fewest[place][1]
    return list(map("{}{}{}{}".format, ending, starting, crossing, is_end))[1:]


@lru_cache(1 << 12)
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    return {"Lu": "A", "Ll": "a", "Nd": "0", "Cn": "So"}.get(category, category)


@lru_cache(1 << 12)
def _shape(text: str) -> str:
    runs = [kind + "+" * (len(list(run)) > 1) for kind, run in groupby(map(_kind, text))]
    return "".join(runs[:1] if runs[0].startswith("S") else runs[:3])


def feature_rows(known: list[str], features: Callable[[Any], list[str]], kept: int) -> RowsOf:
    """From a piece's key to its rows, with so many cached. Bytes are small, and join fast."""
    ids = numbered(known, UNKNOWN + 1)
    return lru_cache(kept)(
        lambda key: array("i", map(ids.get, features(key), repeat(UNKNOWN))).tobytes()
    )


def pretoken_batch(keys: Sequence[Sequence[Hashable]], rows_of: RowsOf) -> PretokenBatch:
    """`keys` has a list for each stretch."""
    different, pieces = distinct(chain.from_iterable(keys))
    rows = np.frombuffer(b"".join(map(rows_of, different)), np.intc).astype(np.intp)
    return PretokenBatch(rows.reshape(len(different), -1), pieces, list(map(len, keys)))
