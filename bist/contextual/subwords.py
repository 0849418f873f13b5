"""A sentence's subwords, and which of them belong to each word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from bist.core.example import Example
from bist.core.sentence import Span

_MOST_PER_WORD = 12  # a URL can have hundreds
_LONGEST_FORM = 200
_PLAIN_TEXT = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}


class Subwords(NamedTuple):
    runs: list[list[int]]  # that no window may cut
    words: list[Span]  # each word's subwords, counted over all the runs


def as_written(tokeniser: Any, examples: Sequence[Example]) -> list[Subwords]:
    """The text is tokenised whole, and a word has the subwords that overlap it."""
    written = [example.written for example in examples if example.written]
    found = tokeniser([text for text, _ in written], return_offsets_mapping=True, **_PLAIN_TEXT)
    commands = set(tokeniser.all_special_ids) - {tokeniser.unk_token_id}
    sentences = []
    for (text, spans), ids, offsets in zip(
        written, found["input_ids"], found["offset_mapping"], strict=True
    ):
        pieces = list(zip(ids, offsets, strict=True))
        if commands.intersection(ids):
            pieces = list(_spelled_out(tokeniser, text, pieces, commands))
        if any(end - start > _LONGEST_FORM for start, end in spans):
            cuts = [
                (start + _LONGEST_FORM, end) for start, end in spans if end - start > _LONGEST_FORM
            ]
            pieces = [p for p in pieces if not any(a <= p[1][0] < b for a, b in cuts)]
        pieces = pieces or [(tokeniser.unk_token_id or 0, (0, len(text)))]
        starts, ends = zip(*(offset for _, offset in pieces), strict=True)
        words = []
        for start, end in spans:  # one that the tokeniser drops borrows its neighbour's
            first = min(bisect_right(ends, start), len(ends) - 1)
            words.append((first, max(first + 1, bisect_left(starts, end))))
        sentences.append(Subwords([[piece] for piece, _ in pieces], words))
    return sentences


def _spelled_out(
    tokeniser: Any, text: str, pieces: list[tuple[int, Span]], commands: set[int]
) -> Iterator[tuple[int, Span]]:
    """SentencePiece knows <s> as a piece, however it is asked. In a text it is no command."""
    for piece, (start, end) in pieces:
        if piece not in commands:
            yield piece, (start, end)
            continue
        for place in range(start, end):
            for own in tokeniser(text[place], **_PLAIN_TEXT)["input_ids"][-1:]:
                yield own, (place, place + 1)


def word_by_word(tokeniser: Any, examples: Sequence[Example], window: int) -> list[Subwords]:
    """Each word as if it followed a space, which is what models of format 2 were trained on."""
    forms = list(dict.fromkeys(form for example in examples for form in example.forms))
    alone = [[form[:_LONGEST_FORM]] for form in forms]
    found = tokeniser(alone, is_split_into_words=True, **_PLAIN_TEXT)["input_ids"]
    most, unknown = max(1, min(_MOST_PER_WORD, window // 4)), [tokeniser.unk_token_id or 0]
    ids = {form: own[:most] or unknown for form, own in zip(forms, found, strict=True)}
    sentences = []
    for example in examples:
        runs = [ids[form] for form in example.forms]
        ends = list(accumulate(map(len, runs)))
        sentences.append(Subwords(runs, list(zip([0, *ends], ends, strict=False))))
    return sentences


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
