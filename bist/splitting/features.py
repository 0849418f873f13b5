"""The features of a pre-token, as strings and as rows of the splitter's embedding table.

They are computed in two steps. Each pre-token first gets a cheap key, which holds all that its
features depend on. The features themselves are then computed once for each distinct key. Every
pre-token of a model has the same number of them, so a batch is a rectangular array.
"""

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
from bist.splitting.pretokens import Pretokeniser, Pretokens

# The legend. A feature is one of these tags, followed by its value. Models store these strings,
# so neither the tags nor the way that values are written may change.

# Of every pre-token:
_FORM = "f"  # folded, and in lower case
_SHAPE = "s"
_GAP = "g"
_SHAPE_AND_GAP = "j"
_CHARACTER_AND_GAP = "k"  # of a single character
_LENGTH = "n"  # of anything longer

# In a script with spaces. A "known" word is one of the training text.
_PREFIX = "<"
_SUFFIX = ">"
_NO_AFFIX = "-"  # in place of either, if the form is too short
_KNOWN_WITHOUT_PREFIX = "l"  # a digit for the whole form, and for 1, 2 and 3 letters cut off
_KNOWN_WITHOUT_PREFIX_AND_INITIAL = "m"  # the same, and the form's first letter
_KNOWN_WITHOUT_SUFFIX = "r"

# In a script without spaces. The "boundary" is the one after the letter.
_LETTER_AND_PREVIOUS = "b"
_LETTER_AND_NEXT = "a"
_NEXT_LETTER = "c"
_WORD_TOUCHES = "w"  # a length; whether a word that long ends at the boundary; whether one starts
_WORD_CROSSES = "x"  # a length, and whether a word that long crosses the boundary

# Only in a model that reads word lists:
_IN_LANGUAGE = "L"  # a language, and a feature that has separate weights in each language
_LISTED_ABBREVIATION = "A"  # whether the form and a full stop are listed; the first kind of letter
_LISTED_WORD_ENDS = "e"  # the only tag that follows its value

_AFFIX_LENGTHS = (1, 2, 3)  # characters
_MAX_LENGTH_VALUE = 8  # characters; longer forms count as this long
_KNOWN_WORD_LENGTHS = (2, 3, 4)  # characters of the words looked for in a script without spaces
_MAX_LISTED_LENGTH = 9  # pre-tokens of a word in a word list
_KEPT_AT_EACH_END = 30  # characters of a long pre-token; keys are cached, so they must be small
_SHAPE_LENGTH = 30  # the characters that a shape is taken from

# The usual kinds of character have short names in a shape. An unassigned code point is most
# likely a new emoji, so it counts as a symbol.
_CATEGORY_NAMES = {"Lu": "A", "Ll": "a", "Nd": "0", "Cn": "So"}

# A key is (text, gap, language). A letter of a script without spaces adds four strings of context:
# itself with the previous character, the next character, its `_known_word_features` and its
# `_listed_word_digits`. A key is a plain tuple, since one is made for every pre-token.
Key = tuple[str, ...]
RowsOf = Callable[[Any], bytes]  # from a key to the rows of its features, as C ints


class PretokenFeatures:
    def __init__(
        self,
        pretokeniser: Pretokeniser,
        known_words: Iterable[str],
        word_list_of: Callable[[str], Container[str]] | None,
    ) -> None:
        """`known_words` are in lower case.

        `word_list_of` gives a language's word list. It is None for a model that reads none.
        """
        self._is_unspaced = pretokeniser.is_unspaced
        self.known_words = frozenset(known_words)
        self._word_list_of = word_list_of

    def keys(self, pretokens: Pretokens, language: str) -> list[Key]:
        """A key for each pre-token of a paragraph. Equal keys have equal features."""
        texts = pretokens.texts
        if max(map(len, texts), default=0) > 2 * _KEPT_AT_EACH_END:
            texts = list(map(_without_middle, texts))
        keys: list[Key] = list(zip(texts, pretokens.gaps, repeat(language)))
        joined = "".join(texts)
        if joined.isascii():
            return keys
        unspaced = [index for index, text in enumerate(texts) if self._is_unspaced(text)]
        if not unspaced:
            return keys

        ends = list(accumulate(map(len, texts)))
        known_word_features = _known_word_features(joined, self.known_words)
        if self._word_list_of:
            listed_digits = _listed_word_digits(texts, self._word_list_of(language))
        else:
            listed_digits = [""] * len(texts)
        for index in unspaced:
            end = ends[index]
            with_previous = joined[max(0, end - 2) : end]
            following = joined[end : end + 1]
            keys[index] += (
                with_previous,
                following,
                known_word_features[end],
                listed_digits[index],
            )
        return keys

    def __call__(self, key: Key) -> list[str]:
        """The features of the pre-token with this key."""
        text, gap, language, *context = key
        # A single character stays single, even if it folds to several.
        folded = fold(text) if len(text) > 1 else fold(text)[0]
        form = lower(folded)
        shape = _shape(folded[:_SHAPE_LENGTH])
        features = [_FORM + form, _SHAPE + shape, _GAP + gap, f"{_SHAPE_AND_GAP}{shape} {gap}"]
        if len(form) == 1:
            features.append(f"{_CHARACTER_AND_GAP}{form} {gap}")
        else:
            features.append(f"{_LENGTH}{min(len(form), _MAX_LENGTH_VALUE)}")
        if context:
            return features + self._unspaced_features(form, language, context)
        return features + self._spaced_features(form, shape, gap, language)

    def _spaced_features(self, form: str, shape: str, gap: str, language: str) -> list[str]:
        features = []
        if self._word_list_of:
            in_language = f"{_IN_LANGUAGE}{language} "
            is_abbreviation = not gap and f"{form}." in self._word_list_of(language)
            features += [
                in_language,
                f"{in_language}{shape} {gap}",
                f"{in_language}{_FORM}{form}{bool(gap):d}",
                f"{in_language}{_SUFFIX}{form[-2:]}",
                f"{_LISTED_ABBREVIATION}{is_abbreviation:d}{shape[0]}",
            ]
        for length in _AFFIX_LENGTHS:
            if len(form) > length:
                features += [_PREFIX + form[:length], _SUFFIX + form[-length:]]
            else:
                features += [_NO_AFFIX, _NO_AFFIX]

        # If a known word is left when a few letters are cut off, those may be a clitic.
        words = self.known_words
        whole = f"{form in words:d}"
        without_prefix = "".join([f"{form[length:] in words:d}" for length in _AFFIX_LENGTHS])
        without_suffix = "".join([f"{form[:-length] in words:d}" for length in _AFFIX_LENGTHS])
        return [
            *features,
            f"{_KNOWN_WITHOUT_PREFIX}{whole}{without_prefix}",
            f"{_KNOWN_WITHOUT_PREFIX_AND_INITIAL}{whole}{without_prefix}{form[:1]}",
            f"{_KNOWN_WITHOUT_SUFFIX}{whole}{without_suffix}",
        ]

    def _unspaced_features(self, form: str, language: str, context: list[str]) -> list[str]:
        with_previous, following, known_word_features, listed_digits = context
        features = []
        if self._word_list_of:
            in_language = f"{_IN_LANGUAGE}{language} "
            ending, starting, crossing, is_cut = list(listed_digits)
            features += [
                in_language,
                f"{in_language}{ending}{starting}",
                f"{in_language}{_WORD_CROSSES}{crossing}{is_cut}",
                f"{in_language}{is_cut}{ending}{_LISTED_WORD_ENDS}",
                f"{in_language}{is_cut}{form}",
            ]
        return [
            *features,
            _LETTER_AND_PREVIOUS + with_previous,
            _LETTER_AND_NEXT + form + following,
            _NEXT_LETTER + following,
            *known_word_features.split(),
        ]


def _without_middle(text: str) -> str:
    rest = text[_KEPT_AT_EACH_END:]
    return text[:_KEPT_AT_EACH_END] + rest[-_KEPT_AT_EACH_END:]


@lru_cache(1 << 12)
def _character_kind(character: str) -> str:
    category = unicodedata.category(character)
    return _CATEGORY_NAMES.get(category, category)


@lru_cache(1 << 12)
def _shape(text: str) -> str:
    """The kinds of the first three runs of characters, with + for a long run: "Aa+" for "Ferry".

    A symbol keeps only its first run, so that all emoji have one shape, whatever modifies them.
    """
    runs = []
    for kind, run in groupby(map(_character_kind, text)):
        runs.append(kind + "+" if len(list(run)) > 1 else kind)
    is_symbol = runs[0].startswith("S")
    return runs[0] if is_symbol else "".join(runs[:3])


def _known_word_features_by_code() -> list[str]:
    """All results of `_known_word_features`, in the order of their codes."""
    by_length = []
    for length in _KNOWN_WORD_LENGTHS:
        by_length.append(
            [
                f"{_WORD_TOUCHES}{length}{ends}{starts} {_WORD_CROSSES}{length}{crosses}"
                for ends, starts, crosses in product("01", repeat=3)
            ]
        )
    return [" ".join(features) for features in product(*by_length)]


_KNOWN_WORD_FEATURES_BY_CODE = _known_word_features_by_code()


def _known_word_features(text: str, known_words: Container[str]) -> list[str]:
    """For each offset in the text, its end included, tell which known words touch or cross it.

    The features of one offset are joined by spaces. They are looked up by a code of three bits
    for each length of word: whether one ends at the offset, starts there, and crosses it.
    """
    offset_count = len(text) + 1
    codes = np.zeros(offset_count, int)
    for length in _KNOWN_WORD_LENGTHS:
        word_ends = range(offset_count + length)
        is_word = np.array([text[max(0, end - length) : end] in known_words for end in word_ends])
        ends_here = is_word[:offset_count]
        starts_here = is_word[length:]
        ends_soon = [is_word[ahead : ahead + offset_count] for ahead in range(1, length)]
        crosses = np.any(ends_soon, axis=0)
        codes = 8 * codes + 4 * ends_here + 2 * starts_here + crosses
    return [_KNOWN_WORD_FEATURES_BY_CODE[code] for code in codes.tolist()]


def _listed_word_digits(texts: list[str], word_list: Container[str]) -> list[str]:
    """Match a word list against the pre-tokens, and give four digits for the boundary after each.

    Three are the lengths, in pre-tokens, of the longest listed words that end at the boundary,
    start there and cross it. The fourth tells whether the segmentation with the fewest words cuts
    there. In that segmentation, a word is a listed one or any single pre-token.
    """
    boundary_count = len(texts) + 1
    ending = [0] * boundary_count
    starting = [0] * boundary_count
    crossing = [0] * boundary_count
    # For each boundary: the fewest words that reach it, and where the last of them starts.
    fewest = [(boundary, boundary - 1) for boundary in range(boundary_count)]
    if word_list:
        for start, word in enumerate(texts):
            via_start = (fewest[start][0] + 1, start)
            fewest[start + 1] = min(fewest[start + 1], via_start)
            for end in range(start + 2, min(start + _MAX_LISTED_LENGTH, len(texts)) + 1):
                word += texts[end - 1]
                if word not in word_list:
                    continue
                length = end - start
                starting[start] = length
                ending[end] = max(ending[end], length)
                for inside in range(start + 1, end):
                    crossing[inside] = max(crossing[inside], length)
                fewest[end] = min(fewest[end], via_start)

    is_cut = [0] * boundary_count
    boundary = len(texts)
    while boundary > 0:
        is_cut[boundary] = 1
        _, boundary = fewest[boundary]
    return list(map("{}{}{}{}".format, ending, starting, crossing, is_cut))[1:]


def feature_rows(
    vocabulary: list[str], features_of: Callable[[Any], list[str]], cache_size: int
) -> RowsOf:
    """Make a cached function from a key to its features' rows in the embedding table.

    The rows are returned as bytes, which take little room in the cache and are fast to join.
    """
    row_of = numbered(vocabulary, UNKNOWN + 1)

    @lru_cache(cache_size)
    def rows_of(key: Hashable) -> bytes:
        return array("i", map(row_of.get, features_of(key), repeat(UNKNOWN))).tobytes()

    return rows_of


def pretoken_batch(keys: Sequence[Sequence[Hashable]], rows_of: RowsOf) -> PretokenBatch:
    """The network's input for some chunks, each given as the keys of its pre-tokens."""
    distinct_keys, key_indices = distinct(chain.from_iterable(keys))
    rows = np.frombuffer(b"".join(map(rows_of, distinct_keys)), np.intc).astype(np.intp)
    lengths = [len(chunk_keys) for chunk_keys in keys]
    return PretokenBatch(rows.reshape(len(distinct_keys), -1), key_indices, lengths)
