"""Beyond the paper: a sentence as it was written, with its spacing and its multiword tokens."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from bist.core.sentence import FORM, Sentence, Span


class WrittenToken(NamedTuple):
    form: str
    gap: str = " "  # the white space after it
    words: tuple[str, ...] = ()  # if it is a multiword token


class Written(NamedTuple):
    text: str
    spans: Sequence[Span]  # of each word; its token's, unless it is a piece of that


def written_tokens(sentence: Sentence) -> list[WrittenToken]:
    forms, rest, tokens = sentence.column(FORM), sentence.comment("text") or "", []
    for token in sentence.tokens():
        form, words, _ = token
        # The text knows best, for as long as it agrees with the forms.
        rest = rest[len(form) :] if rest.startswith(form) else ""
        is_joined = not rest[0].isspace() if rest else token.is_joined
        parts = tuple(forms[word] for word in words) if len(words) > 1 else ()
        tokens.append(WrittenToken(form, "" if is_joined else " ", parts))
        rest = rest.lstrip()
    return tokens


def written(sentence: Sentence) -> Written:
    tokens, start = written_tokens(sentence), 0
    spans: list[Span] = []
    for form, gap, words in tokens:
        if "".join(words) == form:
            spans += pairwise(accumulate(map(len, words), initial=start))
        else:
            spans += [(start, start + len(form))] * (len(words) or 1)
        start += len(form) + len(gap)
    return Written("".join(form + gap for form, gap, _ in tokens).rstrip(" "), spans)


def spelled(sentence: Sentence) -> str:
    """Its tokens' characters, which stay the same however a text is split."""
    return "".join("".join(token.form for token in sentence.tokens()).split())
