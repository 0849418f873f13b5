"""Matching the words of two analyses of one text, by the CoNLL 2018 definition.

Without its spaces, the text is the same in both, and each token is a span of it. Two ordinary
words match if their spans do. Where either side has a multiword token, the words under the
overlapping tokens match by the longest common subsequence of their forms.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from bist.core.errors import BistError, quote
from bist.core.sentence import FORM, Sentence, Span


class PlacedWord(NamedTuple):
    start: int  # of its token
    end: int
    is_multiword: bool
    form: str  # in lower case
    sentence: int
    number: int  # within it, from 0


@dataclass
class Segmentation:
    sentences: list[Sentence]
    text: str = ""
    sentence_spans: list[Span] = field(default_factory=list)
    token_spans: list[Span] = field(default_factory=list)
    words: list[PlacedWord] = field(default_factory=list)

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Segmentation":
        found, texts, end = cls(list(filter(None, sentences))), [], 0
        for number, sentence in enumerate(found.sentences):
            first, forms = end, sentence.column(FORM)
            for token in sentence.tokens():
                texts.append(_without_spaces(token.form))
                start, end = end, end + len(texts[-1])
                found.token_spans.append((start, end))
                for word in token.words:
                    form = _without_spaces(forms[word]).lower()
                    place = start, end, len(token.words) > 1
                    found.words.append(PlacedWord(*place, form, number, word))
            found.sentence_spans.append((first, end))
        found.text = "".join(texts)
        return found


def _without_spaces(form: str) -> str:
    if form.isascii():
        return form.replace(" ", "")
    return "".join(c for c in form if unicodedata.category(c) != "Zs")


def align(gold: Segmentation, system: Segmentation) -> list[tuple[int, int]]:
    """The pairs of matching words, each by its place among all words."""
    if gold.text != system.text:
        raise _texts_differ(gold, system)
    ours, theirs, pairs = gold.words, system.words, []
    g = s = 0
    while g < len(ours) and s < len(theirs):
        if ours[g].is_multiword or theirs[s].is_multiword:
            these, those = _overlapping(ours, theirs, g, s)
            common = _common([ours[i].form for i in these], [theirs[i].form for i in those])
            pairs += [(these[a], those[b]) for a, b in common]
            g, s = these.stop, those.stop
        elif ours[g][:2] == theirs[s][:2]:
            pairs.append((g, s))
            g, s = g + 1, s + 1
        elif ours[g].start <= theirs[s].start:
            g += 1
        else:
            s += 1
    return pairs


def _overlapping(
    gold: list[PlacedWord], system: list[PlacedWord], g: int, s: int
) -> tuple[range, range]:
    """The words of each side under a multiword token here, and under those that overlap it."""
    sides, at = (gold, system), [g, s]
    leader = int(not gold[g].is_multiword)
    token, other = sides[leader][at[leader]], sides[1 - leader][at[1 - leader]]
    at[1 - leader] += not other.is_multiword and other.start < token.start
    starts, end = at.copy(), token.end
    while True:
        heads = [
            (words[i], side)
            for side, (words, i) in enumerate(zip(sides, at, strict=True))
            if i < len(words)
        ]
        if not any(w.start < end if w.is_multiword else w.end <= end for w, _ in heads):
            return range(starts[0], at[0]), range(starts[1], at[1])
        word, side = min(heads, key=lambda head: head[0].start)
        end = max(end, word.end) if word.is_multiword else end
        at[side] += 1


def _common(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    """A longest common subsequence, as pairs of places."""
    longest = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]  # of the rests from [i][j] on
    for i in reversed(range(len(a))):
        for j in reversed(range(len(b))):
            matched = longest[i + 1][j + 1] + 1 if a[i] == b[j] else 0
            longest[i][j] = max(matched, longest[i + 1][j], longest[i][j + 1])
    pairs, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs


def _texts_differ(gold: Segmentation, system: Segmentation) -> BistError:
    pairs = enumerate(zip_longest(gold.text, system.text))
    at = next(place for place, (a, b) in pairs if a != b)
    found, expected = (
        quote(s.text[at : at + 20]) if s.text[at:] else "no more" for s in (system, gold)
    )
    blamed = system if system.words else gold
    word = next((word for word in blamed.words if word.end > at), blamed.words[-1])
    cause = f"the words differ, and the text too: {found}, where the gold data has {expected}"
    return blamed.sentences[word.sentence].error(cause, word.number)
