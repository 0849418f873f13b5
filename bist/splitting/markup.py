"""HTML's tags and entities, and a terminal's colour codes, in running text.

Each tag or code is a token of its own, which neither the splitter nor the parser sees. An entity
is read as the character that it stands for. The text stays as it is.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

from bist.core.example import Example
from bist.core.folding import fold
from bist.core.sentence import DEPREL, FORM, HEAD, ID, LEMMA, UPOS, Sentence
from bist.formats.text import TextToken, tidy
from bist.splitting.splitter import Split

_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = re.compile(rf"</?[a-zA-Z][\w:]*(?:{_ATTRIBUTE}){{0,30}}\s*/?>|\x1b\[[0-9;]*[A-Za-z]|&nbsp;")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}[0-9]{0,2}|#[0-9]{2,6}|#[xX][0-9a-fA-F]{2,5});")
# A single <br> is only a line break, and so may stand within a sentence.
_BLOCK = re.compile(r"(?i)(?:<br\s*/?>\s*){2,}|</?(?:p|div|li|ul|ol|h[1-6]|t[rdh]|title)\b[^<>]*>")
_FILLER = "\u00ad"  # clings to the character before it, and is folded away

Splitting = Callable[[list[str]], list[list[Split]]]


def split_around_markup(texts: list[str], split: Splitting, sentences: bool) -> list[list[Split]]:
    """Without `sentences`, each text stays one."""
    parts = [_parts(text, sentences) for text in texts]
    found = iter(split([masked for own in parts for _, masked in own]))
    return [
        next(found) if own[0][1] is text else _restored(text, [(at, next(found)) for at, _ in own])
        for text, own in zip(texts, parts, strict=True)
    ]


def _parts(text: str, sentences: bool) -> list[tuple[int, str]]:
    """The stretches between blocks, each with its start. Markup is masked, but keeps its length."""

    def blank(tag: re.Match[str]) -> str:
        return ("\n" if tag[0][:3].lower() == "<br" else " ").ljust(len(tag[0]))

    def character(entity: re.Match[str]) -> str:
        own = html.unescape(entity[0])
        return own.ljust(len(entity[0]), _FILLER) if len(own) == 1 and own.strip() else entity[0]

    if not ("<" in text or "&" in text or "\x1b" in text):
        return [(0, text)]
    masked = _ENTITY.sub(character, _TAG.sub(blank, text))
    cuts = [0, *(block.end() for block in _BLOCK.finditer(text) if sentences), len(text)]
    return [(0, text)] if masked == text else [(a, masked[a:b]) for a, b in pairwise(cuts)]


def _restored(text: str, parts: list[tuple[int, list[Split]]]) -> list[Split]:
    def moved(token: TextToken, shift: int) -> TextToken:
        words = [(form.replace(_FILLER, ""), a + shift, b + shift) for form, a, b in token.words]
        start, end = token.start + shift, token.end + shift
        return TextToken(tidy(text[start:end]), start, end, words)

    splits = [
        Split([moved(t, at) for t in tokens], code) for at, own in parts for tokens, code in own
    ]
    splits = splits or [Split([])]
    starts = [tokens[0].start for tokens, _ in splits[1:]]
    spans = sorted(token[1:3] for tokens, _ in splits for token in tokens)
    for tag in _TAG.finditer(text):
        before = bisect_left(spans, tag.span())
        if not before or spans[before - 1][1] <= tag.start():  # or a word with spaces holds it
            is_opening = tag[0][1] not in "/b[" and tag.end() in starts
            own = splits[bisect_right(starts, tag.start()) + is_opening]
            own.tokens.append(TextToken(tidy(tag[0]), *tag.span()))
    for tokens, _ in splits:
        tokens.sort(key=lambda token: token.start)
    return [split for split in splits if split.tokens]


def without_markup(example: Example) -> tuple[Example, list[int]]:
    """What the parser reads, and the places of those words; or none, if it reads them all."""
    if not re.search("[<&\x1b]", "".join(example.forms)):
        return example, []
    kept = [place for place, form in enumerate(example.forms) if not _TAG.fullmatch(form)]
    if not kept or example.tags:
        return example, []
    forms = [fold(html.unescape(f)) if _ENTITY.search(f) else f for f in example.forms]
    written = example.written and example.written._replace(
        spans=[example.written.spans[n] for n in kept]
    )
    return example._replace(forms=[forms[place] for place in kept], written=written), kept


def annotate_markup(sentence: Sentence, read: Sequence[int], tag: bool, parse: bool) -> None:
    """A tag hangs on its neighbour, or beside it if that has no dependents."""
    rows = sentence.rows
    for place in set(range(len(rows))).difference(read):
        row, neighbour = rows[place], rows[read[min(bisect_left(read, place), len(read) - 1)]]
        if tag:
            row[LEMMA], row[UPOS] = row[FORM], "SYM"
        if parse:
            is_leaf = neighbour[HEAD] != "0" and all(
                other[HEAD] != neighbour[ID] for other in map(rows.__getitem__, read)
            )
            row[HEAD], row[DEPREL] = neighbour[HEAD if is_leaf else ID], "dep"
