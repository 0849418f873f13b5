"""Markup in running text: HTML's tags and entities, a terminal's colour codes, and footnote marks.

Each tag, code or mark is a token of its own, which neither the splitter nor the parser sees. An
entity is read as the character that it stands for. The text itself stays as it is: markup is hidden
behind a mask of the same length, so that all offsets hold.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from bist.core.example import Example
from bist.core.folding import fold
from bist.core.sentence import DEPREL, FORM, HEAD, ID, LEMMA, UPOS, Sentence
from bist.formats.tokens import TextToken, tidy
from bist.splitting.footnotes import FOOTNOTE_MARK, MARK_CHARACTERS, footnote_marks_among
from bist.splitting.splitter import Split

_ATTRIBUTE = r"""\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_HTML_TAG = rf"</?[a-zA-Z][\w:]*(?:{_ATTRIBUTE}){{0,30}}\s*/?>"
_COLOUR_CODE = r"\x1b\[[0-9;]*[A-Za-z]"
_TAG = re.compile(f"{_HTML_TAG}|{_COLOUR_CODE}|&nbsp;")
_HIDDEN = re.compile(f"{_TAG.pattern}|{FOOTNOTE_MARK.pattern}")  # behind white space
_SIGN_OF_MARKUP = re.compile(f"[<&\x1b{MARK_CHARACTERS}]")  # a quick test, which most texts fail
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}[0-9]{0,2}|#[0-9]{2,6}|#[xX][0-9a-fA-F]{2,5});")
# No sentence crosses one of these. A single <br> is only a line break, which a sentence may cross.
_BLOCK_TAG = re.compile(
    r"(?i)(?:<br\s*/?>\s*){2,}|</?(?:p|div|li|ul|ol|h[1-6]|t[rdh]|title)\b[^<>]*>"
)
# These start no sentence: a closing tag, a line break, a colour code and a footnote mark.
_NEVER_OPENING = re.compile(rf"(?i)</|<br\b|\x1b\[|[{MARK_CHARACTERS}]")
# This pads an entity's character to the entity's length. It is the soft hyphen, which belongs to
# the character before it, and which folding removes.
_FILLER = "\u00ad"

Splitting = Callable[[list[str]], list[list[Split]]]  # from texts to the sentences of each


class _Block(NamedTuple):
    """The text between two block tags, with its markup masked."""

    start: int  # its offset in the whole text
    masked: str


def split_around_markup(texts: list[str], split: Splitting, sentences: bool) -> list[list[Split]]:
    """Apply `split` to the texts with their markup hidden, and then put the markup back.

    If `sentences` is false, each text is one sentence, which not even a block tag ends.
    """
    blocks_by_text = [_masked_blocks(text, sentences) for text in texts]
    splits_by_block = iter(split([block.masked for blocks in blocks_by_text for block in blocks]))
    results = []
    for text, blocks in zip(texts, blocks_by_text, strict=True):
        if blocks[0].masked == text:  # it has no markup
            results.append(next(splits_by_block))
            continue
        splits = []
        for block in blocks:
            for tokens, language in next(splits_by_block):
                unmasked = [_unmasked(token, block.start, text) for token in tokens]
                splits.append(Split(unmasked, language))
        results.append(_with_tags(splits, text))
    return results


def _masked_blocks(text: str, cut_at_block_tags: bool) -> list[_Block]:
    if not _SIGN_OF_MARKUP.search(text):
        return [_Block(0, text)]
    masked = _ENTITY.sub(_masked_entity, _HIDDEN.sub(_masked_tag, text))
    if masked == text or not cut_at_block_tags:
        return [_Block(0, masked)]
    cuts = [0, *(tag.end() for tag in _BLOCK_TAG.finditer(text)), len(text)]
    return [_Block(start, masked[start:end]) for start, end in pairwise(cuts)]


def _masked_tag(match: re.Match[str]) -> str:
    tag = match[0]
    gap = "\n" if tag[:3].lower() == "<br" else " "
    return gap.ljust(len(tag))


def _masked_entity(match: re.Match[str]) -> str:
    entity = match[0]
    character = html.unescape(entity)
    if len(character) != 1 or character.isspace():
        return entity
    return character.ljust(len(entity), _FILLER)


def _unmasked(token: TextToken, block_start: int, text: str) -> TextToken:
    """The token of a masked block, with its form and its offsets in the whole text."""
    words = [
        (form.replace(_FILLER, ""), block_start + start, block_start + end)
        for form, start, end in token.words
    ]
    start = block_start + token.start
    end = block_start + token.end
    return TextToken(tidy(text[start:end]), start, end, words)


def _with_tags(splits: list[Split], text: str) -> list[Split]:
    """Add each tag of the text to a sentence, as a token."""
    splits = splits or [Split([])]  # the text may be nothing but tags
    later_starts = [split.tokens[0].start for split in splits[1:]]
    spans = sorted((token.start, token.end) for split in splits for token in split.tokens)
    for tag in _HIDDEN.finditer(text):
        tokens_before = bisect_left(spans, tag.span())
        if tokens_before:
            _, previous_end = spans[tokens_before - 1]
            if previous_end > tag.start():  # the tag is inside a word that holds spaces
                continue
        # A tag between two sentences goes with the first, unless it opens the second.
        number = bisect_right(later_starts, tag.start())
        if not _NEVER_OPENING.match(tag[0]) and tag.end() in later_starts:
            number += 1
        splits[number].tokens.append(TextToken(tidy(tag[0]), tag.start(), tag.end()))
    for split in splits:
        split.tokens.sort(key=lambda token: token.start)
    return [split for split in splits if split.tokens]


def without_markup(example: Example) -> tuple[Example, list[int]]:
    """Return what the parser is to read, and the indices of those words in the sentence.

    The list is empty if the example is returned as it is.
    """
    if not _SIGN_OF_MARKUP.search("".join(example.forms)):
        return example, []
    hidden = {index for index, form in enumerate(example.forms) if _TAG.fullmatch(form)}
    hidden |= footnote_marks_among(example.forms)
    kept = [index for index in range(len(example.forms)) if index not in hidden]
    if not kept or example.tags:
        return example, []
    forms = [_without_entities(example.forms[index]) for index in kept]
    written = example.written
    if written:
        written = written._replace(spans=[written.spans[index] for index in kept])
    return example._replace(forms=forms, written=written), kept


def _without_entities(form: str) -> str:
    return fold(html.unescape(form)) if _ENTITY.search(form) else form


def tag_markup(sentence: Sentence, read: Sequence[int]) -> None:
    """Make each token of markup a SYM. `read` has the indices of the other words."""
    for index in set(range(len(sentence))).difference(read):
        row = sentence.rows[index]
        row[LEMMA] = row[FORM]
        row[UPOS] = "SYM"


def attach_markup(sentence: Sentence, read: Sequence[int]) -> None:
    """Give each token of markup a head. `read` has the indices of the others, in rising order.

    It depends on the next word (at the end of the sentence, on the last); or, if that word has no
    dependents, on that word's head.
    """
    rows = sentence.rows
    heads_of_words = {rows[index][HEAD] for index in read}
    for index in set(range(len(rows))).difference(read):
        following = min(bisect_left(read, index), len(read) - 1)
        neighbour = rows[read[following]]
        is_leaf = neighbour[HEAD] != "0" and neighbour[ID] not in heads_of_words
        rows[index][HEAD] = neighbour[HEAD] if is_leaf else neighbour[ID]
        rows[index][DEPREL] = "dep"
