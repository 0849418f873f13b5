"""Tokens and sentences by spaCy's rules, for models without a splitter."""

import re
from functools import cache
from itertools import pairwise
from typing import Any

from bist.core.errors import BistError, missing_extra
from bist.formats.text import TextToken, tidy

_MAX_REMEMBERED_WORDS = 100_000  # a spaCy tokeniser never forgets one, so it is replaced
# spaCy strips one affix at a time and searches the rest anew, in quadratic time. So a run of this
# much punctuation, with no more than two letters at a time within it, is one token.
_UNSPLIT = re.compile(r"(?:[^\w\s]|_)(?:[^\W_]{0,2}(?:[^\w\s]|_)){99,}")
_SKIPPED = re.compile(r"[\s\ufeff]*")


def split(text: str, language: str, sentences: bool) -> list[list[TextToken]]:
    """The tokens of each sentence; or, without `sentences`, of the one that the text is."""
    from_rules, plain = _tokeniser(language), tidy(text)
    if len(from_rules.vocab) > _MAX_REMEMBERED_WORDS:
        _tokeniser.cache_clear()
    cuts = [0, *(end for found in _UNSPLIT.finditer(plain) for end in found.span()), len(plain)]
    doc = from_rules(plain) if len(cuts) == 2 else _around(from_rules, plain, cuts)
    tokens = _located([token.text for token in doc], text)
    spans = mark_sentences(doc).sents if sentences else [doc[:]]
    return [tokens[span.start : span.end] for span in spans]


def _around(from_rules: Any, text: str, cuts: list[int]) -> Any:
    """Tokenise every other part, and leave those between them whole."""
    from spacy.tokens import Doc

    docs = [
        Doc(from_rules.vocab, [text[start:end]])
        if index % 2
        else from_rules(text[start:end].lstrip())
        for index, (start, end) in enumerate(pairwise(cuts))
    ]
    tokens = [token for doc in docs for token in doc]
    return Doc(from_rules.vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens])


def _located(forms: list[str], text: str) -> list[TextToken]:
    """Find the tokens of the tidied text in the text itself."""
    tokens, end = [], 0
    for form in forms:
        skipped = _SKIPPED.match(text, end)
        start = skipped.end() if skipped else end
        end = start + len(form)
        if text[start:end] != form:  # composing has changed its length
            ends = range(start + 1, start + 4 * min(len(form), 500) + 4)
            end = next((end for end in ends if tidy(text[start:end]) == form), end)
        tokens.append(TextToken(form, start, end))
    return tokens


def mark_sentences(doc: Any) -> Any:
    """spaCy's sentencizer, except that an opening quote or bracket starts the next sentence."""
    from spacy.pipeline import Sentencizer

    for span in list(Sentencizer()(doc).sents)[1:]:
        start = span.start
        while start and doc[start - 1].is_left_punct and not doc[start - 1].whitespace_:
            start -= 1
        # A straight quote opens only after a space.
        if 0 < start < span.start and doc[start - 1].whitespace_:
            doc[span.start].is_sent_start, doc[start].is_sent_start = False, True
    return doc


@cache
def _tokeniser(language: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise missing_extra("splitting text by rules needs spaCy", "text") from None
    try:
        return spacy.blank(language).tokenizer
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise BistError(f"--language {language}: spaCy cannot tokenise it: {cause}") from None
