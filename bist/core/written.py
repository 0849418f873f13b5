"""Beyond the paper: a sentence as it was written, with its spacing and its multiword tokens."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from bist.core.sentence import FORM, Sentence, Span


class WrittenToken(NamedTuple):
    form: str
    gap: str = " "  # the white space after it
    words: tuple[str, ...] = ()  # the forms of its words, if it is a multiword token


class Written(NamedTuple):
    """A sentence's text, and each word's span in it.

    The words of a multiword token divide its span if they spell it ("do" + "n't"). Otherwise each
    has the whole token's span ("de" + "le" in "du").
    """

    text: str
    spans: Sequence[Span]


def written_tokens(sentence: Sentence) -> list[WrittenToken]:
    """Return the sentence's tokens with their spacing.

    The spacing comes from the `# text` comment for as long as that agrees with the forms, and from
    SpaceAfter in MISC after that.
    """
    forms = sentence.column(FORM)
    remaining_text = sentence.comment("text") or ""
    tokens = []
    for token in sentence.tokens():
        if remaining_text.startswith(token.form):
            remaining_text = remaining_text[len(token.form) :]
        else:
            remaining_text = ""
        is_joined = not remaining_text[0].isspace() if remaining_text else token.is_joined
        gap = "" if is_joined else " "
        words = tuple(forms[index] for index in token.words) if len(token.words) > 1 else ()
        tokens.append(WrittenToken(token.form, gap, words))
        remaining_text = remaining_text.lstrip()
    return tokens


def written(sentence: Sentence) -> Written:
    """Rebuild the sentence's text from its tokens, and find each word's span in it."""
    tokens = written_tokens(sentence)
    spans: list[Span] = []
    start = 0
    for form, gap, words in tokens:
        token_span = start, start + len(form)
        if not words:
            spans.append(token_span)
        elif "".join(words) == form:
            boundaries = accumulate(map(len, words), initial=start)
            spans += pairwise(boundaries)
        else:
            spans += [token_span] * len(words)
        start += len(form) + len(gap)
    text = "".join(token.form + token.gap for token in tokens)
    return Written(text.rstrip(" "), spans)


def characters_of(sentence: Sentence) -> str:
    """Return the sentence's characters without white space, which no tokenisation changes."""
    characters = "".join(token.form for token in sentence.tokens())
    return "".join(characters.split())
