"""Opening the two sides of a comparison. The gold data may be a corrected subset of the parse."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from bist.core.errors import BistError, quote
from bist.core.sentence import Sentence
from bist.formats.conll import read_blocks, readable_sentences, sentences_of
from bist.formats.files import STANDARD_STREAM, File, is_named, source_name

logger = logging.getLogger(__name__)

Treebank = File | Iterable[Sentence]


def both_sides(
    gold: Treebank, system: Treebank, encoding: str
) -> tuple[Iterator[Sentence], Iterator[Sentence]]:
    refuse_stdin_twice(gold, system)
    expected = sentences_of(gold, encoding)
    if (first := next(expected, None)) is None:
        raise no_sentences(gold)
    if first.sent_id and _is_fewer(gold, system, encoding):
        system = _counterparts(gold, system, encoding) or system
    return chain([first], expected), sentences_of(system, encoding)


def refuse_stdin_twice(*files: Any) -> None:
    if sum(is_named(file) and file == STANDARD_STREAM for file in files) > 1:
        raise BistError("only one of the files can be stdin (-)")


def no_sentences(gold: Any) -> BistError:
    where = f"{source_name(gold)}: " if is_named(gold) else ""
    return BistError(f"{where}there are no sentences to score")


def _is_fewer(gold: Any, system: Any, encoding: str) -> bool:
    """Not if either can be read only once."""
    sides = gold, system
    if not all(isinstance(s, list | tuple) or (is_named(s) and os.path.isfile(s)) for s in sides):
        return False
    items = (read_blocks(s, encoding) if is_named(s) else sentences_of(s) for s in sides)
    ours, theirs = (sum(1 for _ in side) for side in items)
    return ours < theirs


def _key(sentence: Sentence) -> int:
    """With the text, since two parses of one text may count their sentences differently."""
    return hash((sentence.sent_id, "".join(sentence.text.split())))


def _counterparts(gold: Treebank, system: Treebank, encoding: str) -> list[Sentence]:
    """The parse's sentence for each gold one; or none, if the gold data is no subset."""
    keys = [_key(sentence) for sentence in sentences_of(gold, encoding)]
    wanted, found, total = set(keys), set[int](), 0
    for sentence in readable_sentences(system, encoding):
        found |= wanted & {_key(sentence)}
        total += 1
    if found != wanted:
        if 2 * len(found) > len(wanted) and 2 * len(wanted) < total:
            lost = next(s for s in sentences_of(gold, encoding) if _key(s) not in found)
            name = quote(lost.sent_id or "")
            raise lost.error(f"the parse has no sentence with the sent_id {name} and this text")
        return []
    if total == len(keys):  # its other blocks were comments
        return []
    logger.warning(
        "the gold data has %d of the parse's %d sentences; only those count", len(keys), total
    )
    by_key = {k: s for s in readable_sentences(system, encoding) if (k := _key(s)) in wanted}
    return [by_key[key] for key in keys]
