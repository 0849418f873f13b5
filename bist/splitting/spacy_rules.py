"""Finding tokens and sentences by spaCy's rules, for models that have no splitter."""

import re
from functools import cache
from itertools import pairwise
from typing import Any

from bist.core.errors import BistError, missing_extra
from bist.formats.tokens import TextToken, tidy

# A spaCy tokeniser never forgets a word, so it is replaced once it remembers this many.
_MAX_REMEMBERED_WORDS = 100_000
# spaCy strips one affix at a time and searches the rest anew, in quadratic time. So a run of 100
# punctuation marks, with no more than two letters at a time within it, is left as one token.
_PUNCTUATION_RUN = re.compile(r"(?:[^\w\s]|_)(?:[^\W_]{0,2}(?:[^\w\s]|_)){99,}")
_GAP = re.compile(r"[\s\ufeff]*")
_MAX_CHARACTERS_COMPOSED = 4  # into one, by NFC
_MAX_SEARCHED_LENGTH = 500  # characters of a form whose end is searched for


def split(text: str, language: str, sentences: bool) -> list[list[TextToken]]:
    """The tokens of each sentence. If `sentences` is false, the whole text is one sentence."""
    tokeniser = _tokeniser(language)
    if len(tokeniser.vocab) > _MAX_REMEMBERED_WORDS:
        _tokeniser.cache_clear()
    doc = _tokenised(tokeniser, tidy(text))
    tokens = _located([token.text for token in doc], text)
    if not sentences:
        return [tokens]
    return [tokens[span.start : span.end] for span in mark_sentences(doc).sents]


def mark_sentences(doc: Any) -> Any:
    """Apply spaCy's sentencizer, but let an opening quote or bracket start the next sentence."""
    from spacy.pipeline import Sentencizer

    spans = list(Sentencizer()(doc).sents)
    for span in spans[1:]:
        start = span.start
        while start and doc[start - 1].is_left_punct and not doc[start - 1].whitespace_:
            start -= 1
        # The marks move only if a space precedes them, since a straight quote may be a closing one.
        if 0 < start < span.start and doc[start - 1].whitespace_:
            doc[span.start].is_sent_start = False
            doc[start].is_sent_start = True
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


def _tokenised(tokeniser: Any, text: str) -> Any:
    """The text as a spaCy `Doc`, in which each long run of punctuation is one token."""
    run_edges = [offset for run in _PUNCTUATION_RUN.finditer(text) for offset in run.span()]
    if not run_edges:
        return tokeniser(text)

    from spacy.tokens import Doc

    tokens: list[Any] = []
    # Ordinary text and runs of punctuation take turns.
    for number, (start, end) in enumerate(pairwise([0, *run_edges, len(text)])):
        if number % 2 == 0:
            tokens += tokeniser(text[start:end].lstrip())
        else:
            tokens += Doc(tokeniser.vocab, [text[start:end]])
    forms = [token.text for token in tokens]
    spaces = [bool(token.whitespace_) for token in tokens]
    return Doc(tokeniser.vocab, forms, spaces)


def _located(forms: list[str], text: str) -> list[TextToken]:
    """Find the offsets in the text of forms that were cut from its tidied copy."""
    tokens = []
    end = 0
    for form in forms:
        gap = _GAP.match(text, end)
        start = gap.end() if gap else end
        end = start + len(form)
        if text[start:end] != form:
            end = _end_before_composing(form, text, start)
        tokens.append(TextToken(form, start, end))
    return tokens


def _end_before_composing(form: str, text: str, start: int) -> int:
    """Where the form ends in the text, whose accents may be separate characters."""
    length_limit = _MAX_CHARACTERS_COMPOSED * (min(len(form), _MAX_SEARCHED_LENGTH) + 1)
    for end in range(start + 1, start + length_limit):
        if tidy(text[start:end]) == form:
            return end
    return start + len(form)
