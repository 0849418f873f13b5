"""Cutting a sentence into subwords, aligning them with its words, and fitting them into windows."""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from bist.core.sentence import Span
from bist.core.written import Written

_MAX_SUBWORDS_PER_WORD = 12  # a URL can have hundreds
_MAX_FORM_LENGTH = 200  # characters; the rest of a form is not read
_SPACE_MARK = "\u2581"  # SentencePiece's
# A tokeniser's rules have no stable serialised form, so its fingerprint uses how it cuts this text.
_PROBE = "The \u00c9lan's \uff21 caf\u00e9, 1,234.5 \u4e2d\u6587 \u0440\u0435\u0447\u044c?!"


class Subwords(NamedTuple):
    """A sentence as subword ids."""

    groups: list[list[int]]  # the ids in order, in groups that no window may cut
    word_spans: list[Span]  # each word's subwords, as positions in all groups joined


class Window(NamedTuple):
    """As much of a sentence as the transformer reads at once."""

    ids: list[int]
    kept: slice  # the positions whose states are used; the others are only context


class Tokeniser:
    """Wraps a `Tokenizer` of the library `tokenizers`."""

    def __init__(self, backend: Any) -> None:
        self._backend = backend
        backend.encode_special_tokens = True  # so that "[SEP]" in a text is ordinary text

        added = backend.get_added_tokens_decoder()
        special = {number: token.content for number, token in added.items() if token.special}
        unknown_ids = [number for number, name in special.items() if "unk" in name.lower()]
        self._unknown_id = unknown_ids[0] if unknown_ids else 0
        self._control_ids = special.keys() - {self._unknown_id}

        # The ids that frame every sequence, such as [CLS] before it and [SEP] after it.
        framed = backend.encode("a")
        content = [position for position, word in enumerate(framed.word_ids) if word is not None]
        self.prefix_ids: list[int] = framed.ids[: content[0]]
        self.suffix_ids: list[int] = framed.ids[content[-1] + 1 :]

    def fingerprint(self) -> str:
        vocabulary = sorted(self._backend.get_vocab().items())
        probe_ids = self._backend.encode(_PROBE).ids
        return hashlib.sha256(json.dumps([vocabulary, probe_ids]).encode()).hexdigest()

    def word_list(self) -> list[str]:
        """Return the subwords of the vocabulary, without the mark of a preceding space."""
        return sorted({subword.lstrip(_SPACE_MARK) for subword in self._backend.get_vocab()})

    def as_written(self, written: Written) -> Subwords:
        """Tokenise the text as a whole, and give each word the subwords that overlap it."""
        subwords = list(self._encode(written.text))
        for start, end in written.spans:  # drop the subwords in the tail of a very long word
            if end - start > _MAX_FORM_LENGTH:
                tail = range(start + _MAX_FORM_LENGTH, end)
                subwords = [(number, span) for number, span in subwords if span[0] not in tail]
        if not subwords:
            subwords = [(self._unknown_id, (0, len(written.text)))]

        starts = [start for _, (start, _) in subwords]
        ends = [end for _, (_, end) in subwords]
        word_spans = []
        for start, end in written.spans:
            # If the tokeniser dropped the word, `min` and `max` lend it a neighbour's subword.
            first = min(bisect_right(ends, start), len(ends) - 1)
            stop = max(first + 1, bisect_left(starts, end))
            word_spans.append((first, stop))
        return Subwords([[number] for number, _ in subwords], word_spans)

    def _encode(self, text: str) -> Iterator[tuple[int, Span]]:
        """Yield the id of each subword, and its span of characters.

        SentencePiece reads "<s>" as a control token whatever its options say. Such a match is
        encoded again, a character at a time.
        """
        encoding = self._backend.encode(text, add_special_tokens=False)
        for number, span in zip(encoding.ids, encoding.offsets, strict=True):
            if number not in self._control_ids:
                yield number, span
                continue
            for position in range(*span):
                ids = self._backend.encode(text[position], add_special_tokens=False).ids
                if ids:  # the character is last, since a mark of a space may precede it
                    yield ids[-1], (position, position + 1)

    def word_by_word(self, forms: Sequence[str], window_size: int) -> Subwords:
        """Tokenise each form alone, as if it followed a space."""
        max_subwords = max(1, min(_MAX_SUBWORDS_PER_WORD, window_size // 4))
        groups = []
        for form in forms:
            ids = self._backend.encode(form[:_MAX_FORM_LENGTH], add_special_tokens=False).ids
            groups.append(ids[:max_subwords] or [self._unknown_id])
        return Subwords(groups, list(pairwise(_group_offsets(groups))))


def windows(groups: list[list[int]], size: int) -> Iterator[Window]:
    """Cut a sentence into overlapping windows of at most `size` subwords.

    Each subword is kept by exactly one window. Where the sentence goes on, about a quarter of the
    window on that side is only context.
    """
    offsets = _group_offsets(groups)
    margin = size // 4
    # These four count groups, and start <= kept_start < kept_end <= end.
    kept_start = 0
    while kept_start < len(groups):
        start = bisect_left(offsets, offsets[kept_start] - margin)
        end = bisect_right(offsets, offsets[start] + size) - 1
        if end == len(groups):
            kept_end = end
        else:
            kept_end = max(kept_start + 1, bisect_left(offsets, offsets[end] - margin))
        ids = [number for group in groups[start:end] for number in group]
        kept = slice(offsets[kept_start] - offsets[start], offsets[kept_end] - offsets[start])
        yield Window(ids, kept)
        kept_start = kept_end


def _group_offsets(groups: list[list[int]]) -> list[int]:
    """Return the number of subwords before each group, and then their total."""
    return list(accumulate(map(len, groups), initial=0))
