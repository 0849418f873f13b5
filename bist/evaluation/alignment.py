"""Aligning the words of two analyses of one text, as the CoNLL 2018 scorer does.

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

_PART_CHARACTERS = 5000  # a part is at least this long, unless it is the last


class PlacedWord(NamedTuple):
    """A word, with the span of its token in the text."""

    start: int
    end: int
    is_multiword: bool  # whether it belongs to a multiword token
    form: str  # in lower case
    sentence_index: int  # into `Segmentation.sentences`
    position: int  # in that sentence, from 0


@dataclass
class Segmentation:
    """Sentences, with the spans that they, their tokens and their words have in their text."""

    sentences: list[Sentence] = field(default_factory=list)
    length: int = 0  # of the text, without its spaces
    sentence_spans: list[Span] = field(default_factory=list)
    token_spans: list[Span] = field(default_factory=list)
    words: list[PlacedWord] = field(default_factory=list)

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Segmentation":
        segmentation = cls()
        for sentence in sentences:
            if sentence:  # comments at the end of a file make a sentence without words
                segmentation.add(sentence)
        return segmentation

    def add(self, sentence: Sentence) -> str:
        """Append a sentence, and return its text without spaces."""
        sentence_start = self.length
        sentence_index = len(self.sentences)
        forms = sentence.column(FORM)
        texts = []
        for token in sentence.tokens():
            text = _without_spaces(token.form)
            texts.append(text)
            start = self.length
            end = start + len(text)
            self.token_spans.append((start, end))
            is_multiword = len(token.words) > 1
            for position in token.words:
                form = forms[position] if is_multiword else text
                word = PlacedWord(start, end, is_multiword, form.lower(), sentence_index, position)
                self.words.append(word)
            self.length = end
        self.sentence_spans.append((sentence_start, self.length))
        self.sentences.append(sentence)
        return "".join(texts)


def _without_spaces(form: str) -> str:
    """Remove spaces, and also invisible characters, which a splitter may leave between tokens."""
    if form.isascii():
        return form.replace(" ", "")
    return "".join(c for c in form if unicodedata.category(c) not in ("Zs", "Cf"))


class Part(NamedTuple):
    """A chunk of the text that consists of whole sentences in both analyses."""

    gold: Segmentation
    system: Segmentation
    pairs: list[tuple[int, int]]  # as `align` returns them


def aligned_parts(
    gold_sentences: Iterator[Sentence], system_sentences: Iterator[Sentence]
) -> Iterator[Part]:
    """Align two analyses part by part, so that files of any size fit in memory.

    It is an error if their texts differ.
    """
    gold = Segmentation()
    system = Segmentation()
    # The text that only one side has read so far. The side that is behind reads next.
    gold_ahead = ""
    system_ahead = ""
    while True:
        sentence = next(system_sentences if gold_ahead else gold_sentences, None)
        if sentence is None:
            break
        if gold_ahead:
            system_ahead += system.add(sentence)
        else:
            gold_ahead += gold.add(sentence)
        shared = len(commonprefix([gold_ahead, system_ahead]))  # noqa: RUF071
        gold_ahead = gold_ahead[shared:]
        system_ahead = system_ahead[shared:]
        if gold_ahead and system_ahead:
            raise _different_texts_error(gold, system, gold_ahead, system_ahead)
        if not gold_ahead and not system_ahead and _can_end_part(gold, system):
            yield Part(gold, system, align(gold, system))
            gold = Segmentation()
            system = Segmentation()

    if not gold_ahead and not system_ahead:  # the gold data has ended, so the parse must end too
        surplus = next(system_sentences, None)
        if surplus:
            system_ahead = system.add(surplus)
    if gold_ahead or system_ahead:
        raise _different_texts_error(gold, system, gold_ahead, system_ahead)
    if gold.words:
        yield Part(gold, system, align(gold, system))


def _can_end_part(gold: Segmentation, system: Segmentation) -> bool:
    """Whether the part is long enough, and can end here without changing the alignment.

    It can if both sides end in the same token, and that is no multiword token.
    """
    if gold.length <= _PART_CHARACTERS:
        return False
    if gold.words[-1].is_multiword or system.words[-1].is_multiword:
        return False
    return gold.token_spans[-1] == system.token_spans[-1]


def _different_texts_error(
    gold: Segmentation, system: Segmentation, gold_ahead: str, system_ahead: str
) -> BistError:
    """Return an error at the first word of the parse that does not spell the gold text."""
    gold_text = quote(gold_ahead[:20]) if gold_ahead else "no more"
    system_text = quote(system_ahead[:20]) if system_ahead else "no more"
    offset = gold.length - len(gold_ahead)
    side = system if system.words else gold
    word = next((word for word in side.words if word.end > offset), side.words[-1])
    return side.sentences[word.sentence_index].error(
        f"the words differ, and the text too: {system_text}, where the gold data has {gold_text}",
        word.position,
    )


def align(gold: Segmentation, system: Segmentation) -> list[tuple[int, int]]:
    """Return the matching words, as pairs of indices into `gold.words` and `system.words`."""
    pairs = []
    g = 0  # the next gold word
    s = 0  # the next system word
    while g < len(gold.words) and s < len(system.words):
        gold_word = gold.words[g]
        system_word = system.words[s]
        if gold_word.is_multiword or system_word.is_multiword:
            gold_range, system_range = _multiword_ranges(gold.words, system.words, g, s)
            gold_forms = [gold.words[index].form for index in gold_range]
            system_forms = [system.words[index].form for index in system_range]
            for i, j in _longest_common_subsequence(gold_forms, system_forms):
                pairs.append((gold_range[i], system_range[j]))
            g = gold_range.stop
            s = system_range.stop
        elif gold_word.start == system_word.start and gold_word.end == system_word.end:
            pairs.append((g, s))
            g += 1
            s += 1
        elif gold_word.start <= system_word.start:
            g += 1
        else:
            s += 1
    return pairs


def _multiword_ranges(
    gold: list[PlacedWord], system: list[PlacedWord], g: int, s: int
) -> tuple[range, range]:
    """Return each side's words under the multiword token at `gold[g]` or `system[s]`.

    The span grows to include every multiword token that overlaps it, on either side.
    """
    # An ordinary word that starts before the multiword token is skipped.
    if gold[g].is_multiword:
        end = gold[g].end
        if not system[s].is_multiword and system[s].start < gold[g].start:
            s += 1
    else:
        end = system[s].end
        if gold[g].start < system[s].start:
            g += 1
    first_gold = g
    first_system = s

    while _is_in_span(gold, g, end) or _is_in_span(system, s, end):
        if g < len(gold) and (s == len(system) or gold[g].start <= system[s].start):
            word = gold[g]
            g += 1
        else:
            word = system[s]
            s += 1
        if word.is_multiword:
            end = max(end, word.end)
    return range(first_gold, g), range(first_system, s)


def _is_in_span(words: list[PlacedWord], index: int, end: int) -> bool:
    """A multiword token need only start before `end`; an ordinary one must also end by then."""
    if index == len(words):
        return False
    word = words[index]
    return word.start < end if word.is_multiword else word.end <= end


def _longest_common_subsequence(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    """Return the subsequence as pairs of indices into `a` and `b`."""
    longest = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]  # [i][j]: of a[i:] and b[j:]
    for i in reversed(range(len(a))):
        for j in reversed(range(len(b))):
            matched = longest[i + 1][j + 1] + 1 if a[i] == b[j] else 0
            longest[i][j] = max(matched, longest[i + 1][j], longest[i][j + 1])

    pairs = []
    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            pairs.append((i, j))
            i += 1
            j += 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs
