"""Opening the two sides of a comparison: the gold data and a system's parse.

The gold data may be a subset of the parse, such as the sentences that someone has corrected.
Then only those sentences of the parse are compared.
"""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from bist.core.errors import BistError, quote
from bist.core.sentence import Sentence
from bist.formats.conll import readable_sentences, sentences_of
from bist.formats.conll_blocks import read_blocks
from bist.formats.files import STANDARD_STREAM, File, is_named, source_name

logger = logging.getLogger(__name__)

Treebank = File | Iterable[Sentence]


def both_sides(
    gold: Treebank, system: Treebank, encoding: str
) -> tuple[Iterator[Sentence], Iterator[Sentence]]:
    """Return the gold sentences, and the system's sentences that are to be compared with them."""
    refuse_stdin_twice(gold, system)
    gold_sentences = sentences_of(gold, encoding)
    first = next(gold_sentences, None)
    if first is None:
        raise empty_gold_error(gold)
    if first.sent_id and _may_be_subset(gold, system, encoding):
        counterparts = _counterparts(gold, system, encoding)
        if counterparts:
            system = counterparts
    return chain([first], gold_sentences), sentences_of(system, encoding)


def refuse_stdin_twice(*files: Any) -> None:
    from_stdin = [file for file in files if is_named(file) and file == STANDARD_STREAM]
    if len(from_stdin) > 1:
        raise BistError("only one of the files can be stdin (-)")


def empty_gold_error(gold: Any) -> BistError:
    where = f"{source_name(gold)}: " if is_named(gold) else ""
    return BistError(f"{where}there are no sentences to score")


def _may_be_subset(gold: Treebank, system: Treebank, encoding: str) -> bool:
    """Whether the gold data has fewer sentences. False if counting would use up a side."""
    if not (_can_be_reread(gold) and _can_be_reread(system)):
        return False
    return _count_sentences(gold, encoding) < _count_sentences(system, encoding)


def _can_be_reread(treebank: Any) -> bool:
    if isinstance(treebank, list | tuple):
        return True
    return is_named(treebank) and os.path.isfile(treebank)


def _count_sentences(treebank: Any, encoding: str) -> int:
    """For speed, a file's blocks are counted without being parsed."""
    sentences = read_blocks(treebank, encoding) if is_named(treebank) else sentences_of(treebank)
    return sum(1 for _ in sentences)


def _key(sentence: Sentence) -> int:
    """Identify a sentence by its sent_id and its text.

    The sent_id alone is not enough: two parses of one text may number their sentences differently.
    """
    return hash((sentence.sent_id, "".join(sentence.text.split())))


def _counterparts(gold: Treebank, system: Treebank, encoding: str) -> list[Sentence]:
    """Return the parse of each gold sentence, or an empty list if the gold data is no subset.

    The parse is read once to decide that, and again to fetch the sentences. So none of them is
    held in memory unless it is needed.
    """
    keys_in_order = [_key(sentence) for sentence in sentences_of(gold, encoding)]
    gold_keys = set(keys_in_order)
    shared_keys: set[int] = set()
    system_size = 0
    for sentence in readable_sentences(system, encoding):
        system_size += 1
        key = _key(sentence)
        if key in gold_keys:
            shared_keys.add(key)

    if shared_keys != gold_keys:
        # Small gold data that is mostly in the parse was meant as a subset, so say what is wrong.
        # Otherwise the two sides probably split one text into different sentences.
        is_mostly_shared = 2 * len(shared_keys) > len(gold_keys)
        is_small = 2 * len(gold_keys) < system_size
        if is_mostly_shared and is_small:
            missing = next(s for s in sentences_of(gold, encoding) if _key(s) not in shared_keys)
            sent_id = quote(missing.sent_id or "")
            raise missing.error(
                f"the parse has no sentence with the sent_id {sent_id} and this text"
            )
        return []
    if system_size == len(keys_in_order):  # the parse only seemed longer: some blocks are no trees
        return []

    logger.warning(
        "the gold data has %d of the parse's %d sentences; only those count",
        len(keys_in_order),
        system_size,
    )
    parses = {}
    for sentence in readable_sentences(system, encoding):
        key = _key(sentence)
        if key in gold_keys:
            parses[key] = sentence
    return [parses[key] for key in keys_in_order]
