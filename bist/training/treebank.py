"""Reading and checking treebanks, and choosing what their columns can teach."""

import hashlib
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bist.analysis.engine import parser_module
from bist.analysis.given import given_labels
from bist.core.errors import BistError
from bist.core.sentence import EMPTY, TAG_COLUMNS, Sentence, check_length
from bist.core.settings import HEAD_SWITCHES, Settings, flag
from bist.core.trees import NO_HEAD, Tree
from bist.core.vocab import HEAD_COLUMNS, Example
from bist.formats.conll import parse_block, read_blocks
from bist.formats.files import FilePath, source_name
from bist.training.choices import Inputs

logger = logging.getLogger(__name__)

FileRecord = dict[str, str]


def file_record(path: FilePath, sha256: str) -> FileRecord:
    """What a model remembers of a file that it came from."""
    return {"name": Path(path).name, "sha256": sha256}


def read_treebank(
    path: FilePath, inputs: Inputs, records: list[FileRecord], partial: bool = False
) -> Iterator[Sentence]:
    """Yield checked trees, then add the file to `records`. A pipe can be read only this once."""
    count, source, digest = 0, source_name(path), hashlib.sha256()
    sentences = (parse_block(block, source) for block in read_blocks(path, inputs.encoding, digest))
    for count, sentence in enumerate(filter(None, sentences), 1):
        check_length(sentence, inputs.max_words)
        if count == 1 and not partial and all(word.head is None for word in sentence):
            raise sentence.error("the file has no trees: its HEAD column holds no numbers")
        sentence.tree(partial)
        yield sentence
    if not count:
        raise BistError(f"{source}: there are no sentences")
    records.append(file_record(path, digest.hexdigest()))


def gold_examples(sentences: Iterable[Sentence], settings: Settings) -> list[Example]:
    """One file's sentences. A column that the whole file leaves empty teaches nothing."""
    examples = [_example(sentence, settings) for sentence in sentences]
    if not _share_filled(examples, "feats"):
        examples = [example._replace(feats=()) for example in examples]
    return examples


def _example(sentence: Sentence, settings: Settings) -> Example:
    """Without its tags for now. Interning keeps a large treebank small."""
    wanted = {"upos", "xpos", *settings.predicted}
    columns = {name: sentence.column(HEAD_COLUMNS[name]) for name in wanted}
    columns |= {"forms": Example.of(sentence, settings).forms, "labels": given_labels(sentence)}
    cells: dict[str, Any] = {name: list(map(sys.intern, c)) for name, c in columns.items()}
    if settings.tagger and set(cells["upos"]) == {EMPTY} and set(cells.get("feats", ())) == {EMPTY}:
        del cells["feats"]  # no one has looked at these words
    return Example(tags=[], heads=sentence.given_heads(partial=True), **cells)


def _share_filled(gold: Sequence[Example], column: str) -> float:
    filled = sum(len(cells := getattr(e, column)) - cells.count(EMPTY) for e in gold)
    return filled / sum(len(example.forms) for example in gold)


def fitted_to(
    gold: list[Example], settings: Settings, known: Settings | None, names: str
) -> Settings:
    """The settings without what this data cannot teach. `known` are those of a model to adapt."""
    for column in settings.predicted:
        if not _share_filled(gold, column):
            switch, shown = HEAD_SWITCHES[column], column.upper().replace("LEMMAS", "LEMMA")
            if known and getattr(known, switch):
                logger.info("%s: the column is empty, so the model's head stays as it is", shown)
            elif column == "upos":
                raise BistError(f"{names}: the UPOS column is empty, so use {flag('no_tagger')}")
            else:
                logger.info("%s: the column is empty, so it is left out", shown)
                settings = Settings.from_mapping(vars(settings) | {switch: False})
    if settings.labels and (missing := sum(e.labels.count("") for e in gold)):
        if not known and not any(any(example.labels) for example in gold):
            logger.warning("%s: DEPREL is empty, so only heads are learned", names)
            settings = replace(settings, labels=False)
        elif not settings.partial:
            logger.warning("%s: %d word(s) have _ as DEPREL, and teach no label", names, missing)
    return _with_tag_column(settings, gold, names)


def _with_tag_column(settings: Settings, gold: list[Example], names: str) -> Settings:
    column = settings.tags if settings.tag_dim else "none"
    if column == "auto":
        column = "xpos" if _share_filled(gold, "xpos") > 0.5 and not settings.xpos else "upos"
        if column == "upos" and settings.tagger:
            column = "none"
    if column in TAG_COLUMNS and not _share_filled(gold, column):
        cause = f"the {column.upper()} column is empty; use --tags none, or name the other column"
        raise BistError(f"{names}: {cause}")
    logger.info("tags: %s", column.upper() if column in TAG_COLUMNS else column)
    return replace(settings, tags=column)


def learnable(gold: Iterable[Example], settings: Settings) -> Iterator[Example]:
    """The examples with their tags, and with their trees as this parser learns them."""
    as_learned = parser_module(settings.parser, "search").Search.learnable
    for example in gold:
        if set(example.heads) == {NO_HEAD} and not any(example.labels):
            continue
        labels = example.labels if settings.labels else [EMPTY] * len(example.forms)
        if tree := as_learned(Tree(list(example.heads), list(labels)), settings):
            tags = getattr(example, settings.tags) if settings.tags in TAG_COLUMNS else []
            yield example._replace(tags=tags, heads=tree.heads, labels=tree.labels)
