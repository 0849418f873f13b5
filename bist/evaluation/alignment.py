"""Matching the words of two analyses of one text, by the CoNLL 2018 definition.

Without its spaces, the text is the same in both, and each token is a span of it. Two ordinary
words match if their spans do. Where either side has a multiword token, the words under the
overlapping tokens match by the longest common subsequence of their forms.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import NamedTuple

from bist.core.errors import BistError, quote
from bist.core.sentence import FORM, Sentence, Span

_PART_CHARACTERS = 5000


class PlacedWord(NamedTuple):
    start: int  # of its token
    end: int
    is_multiword: bool
    form: str  # in lower case
    sentence: int
    number: int  # within it, from 0


@dataclass
class Segmentation:
    """Sentences, and where their parts stand in their text."""

    sentences: list[Sentence] = field(default_factory=list)
    length: int = 0  # of the text
    sentence_spans: list[Span] = field(default_factory=list)
    token_spans: list[Span] = field(default_factory=list)
    words: list[PlacedWord] = field(default_factory=list)

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Segmentation":
        found = cls()
        for sentence in filter(None, sentences):
            found.add(sentence)
        return found

    def add(self, sentence: Sentence) -> str:
        """This returns its text."""
        first, forms, texts = self.length, sentence.column(FORM), []
        for token in sentence.tokens():
            texts.append(text := _without_spaces(token.form))
            self.token_spans.append(span := (self.length, self.length + len(text)))
            self.length, is_multiword = span[1], len(token.words) > 1
            for word in token.words:
                form = (forms[word] if is_multiword else text).lower()
                self.words.append(PlacedWord(*span, is_multiword, form, len(self.sentences), word))
        self.sentence_spans.append((first, self.length))
        self.sentences.append(sentence)
        return "".join(texts)


class Part(NamedTuple):
    """A stretch of text at whose ends both analyses have a sentence's end."""

    gold: Segmentation
    system: Segmentation
    pairs: list[tuple[int, int]]


def aligned_parts(gold: Iterator[Sentence], system: Iterator[Sentence]) -> Iterator[Part]:
    """Part by part, so that memory stays flat. It refuses at the first place where texts differ."""
    readers, sides = (gold, system), (Segmentation(), Segmentation())
    ahead = ["", ""]  # the text that only this side has read
    while True:
        behind = int(bool(ahead[0]))
        if (sentence := next(readers[behind], None)) is None:
            if not any(ahead) and (sentence := next(system, None)):
                ahead[1] = sides[1].add(sentence)
            if any(ahead):
                raise _texts_differ(sides, ahead)
            break
        ahead[behind] += sides[behind].add(sentence)
        shared = len(commonprefix(ahead))  # noqa: RUF071
        if all(ahead := [text[shared:] for text in ahead]):
            raise _texts_differ(sides, ahead)
        ours, theirs = (side.words[-1:] for side in sides)
        # After two equal tokens, the matching of what follows owes nothing to what came before.
        is_due = not any(ahead) and sides[0].length > _PART_CHARACTERS
        if is_due and ours[0][:3] == theirs[0][:3] and not ours[0].is_multiword:
            yield Part(*sides, align(*sides))
            sides = Segmentation(), Segmentation()
    if sides[0].words:
        yield Part(*sides, align(*sides))


def _without_spaces(form: str) -> str:
    """Or invisible characters, which a splitter may leave between tokens."""
    if form.isascii():
        return form.replace(" ", "")
    return "".join(c for c in form if unicodedata.category(c) not in ("Zs", "Cf"))


def align(gold: Segmentation, system: Segmentation) -> list[tuple[int, int]]:
    """The pairs of matching words, each by its place among all words."""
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


def _texts_differ(sides: Sequence[Segmentation], ahead: Sequence[str]) -> BistError:
    expected, found = (quote(text[:20]) if text else "no more" for text in ahead)
    at, side = sides[0].length - len(ahead[0]), sides[1] if sides[1].words else sides[0]
    word = next((word for word in side.words if word.end > at), side.words[-1])
    cause = f"the words differ, and the text too: {found}, where the gold data has {expected}"
    return side.sentences[word.sentence].error(cause, word.number)
