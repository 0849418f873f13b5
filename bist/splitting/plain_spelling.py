"""Splitting a text as if it were spelled plainly.

PDFs and web pages have ligatures, full-width Latin and half-width katakana, and German puts marks
inside words such as Lehrer*innen. The splitter reads the plain spelling, and its tokens are then
found again in the text, which stays as it is.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from bist.core.folding import VARIANT_LETTERS, VOICING_MARKS
from bist.formats.tokens import TextToken, tidy
from bist.languages.rules import rules_of
from bist.splitting.markup import Splitting
from bist.splitting.splitter import Split

# A half-width kana and the voicing mark after it make one letter.
_VARIANT = f"[{re.escape(VARIANT_LETTERS)}][{VOICING_MARKS}]?"


class _PlainText(NamedTuple):
    text: str
    # For each of its characters, the span in the original text that it stands for.
    starts: list[int]
    ends: list[int]


def split_as_plain(
    texts: list[str], split: Splitting, languages: Iterable[str]
) -> list[list[Split]]:
    """Apply `split` to the plain spelling of texts that may be in any of these languages."""
    unusual = _unusual_spelling(frozenset(languages))
    plain = {text: _plain_text(text, unusual) for text in texts if unusual.search(text)}
    results = split([plain[text].text if text in plain else text for text in texts])
    for index, text in enumerate(texts):
        if text in plain:
            results[index] = [
                Split([_as_written(token, plain[text], text) for token in tokens], language)
                for tokens, language in results[index]
            ]
    return results


@cache
def _unusual_spelling(languages: frozenset[str]) -> re.Pattern[str]:
    """A pattern for a variant of a letter, which is its group, or for a mark inside a word."""
    marks = sorted({rules_of(language).mark_inside_word for language in languages} - {""})
    return re.compile("|".join([f"(?P<variant>{_VARIANT})", *marks]))


def _plain_text(text: str, unusual: re.Pattern[str]) -> _PlainText:
    """Each variant is replaced by its plain letters, and each mark inside a word is left out."""
    pieces = []
    starts: list[int] = []
    ends: list[int] = []

    def copy(start: int, end: int) -> None:
        pieces.append(text[start:end])
        starts.extend(range(start, end))
        ends.extend(range(start + 1, end + 1))

    copied_until = 0
    for match in unusual.finditer(text):
        copy(copied_until, match.start())
        letters = normalize("NFKC", match["variant"] or "")
        pieces.append(letters)
        starts += [match.start()] * len(letters)
        ends += [match.end()] * len(letters)
        copied_until = match.end()
    copy(copied_until, len(text))
    return _PlainText("".join(pieces), starts, ends)


def _as_written(token: TextToken, plain: _PlainText, text: str) -> TextToken:
    """A token of the plain text, with the form and the offsets that it has in the original."""
    words = []
    for word, plain_start, plain_end in token.words:
        start = plain.starts[plain_start]
        end = plain.ends[plain_end - 1]
        is_cut_from_token = plain.text[plain_start:plain_end] == word
        words.append((tidy(text[start:end]) if is_cut_from_token else word, start, end))
    start = plain.starts[token.start]
    end = plain.ends[token.end - 1]
    return TextToken(tidy(text[start:end]), start, end, words)
