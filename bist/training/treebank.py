"""Reading and checking treebanks, and their sentences as examples to learn from."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from bist.analysis.engine import search_class
from bist.analysis.given import given_labels
from bist.core.errors import BistError
from bist.core.example import Example
from bist.core.sentence import TAG_COLUMNS, Sentence, check_length
from bist.core.trees import NO_HEAD, Tree
from bist.core.word import EMPTY
from bist.formats.conll import parse_block, read_blocks
from bist.formats.files import FilePath, source_name
from bist.morphology.columns import COLUMNS
from bist.training.files import TrainingFiles
from bist.training.settings import Settings

FileRecord = dict[str, str]


def file_record(path: FilePath, sha256: str) -> FileRecord:
    """What a model remembers of a file that it came from."""
    return {"name": Path(path).name, "sha256": sha256}


def read_treebank(
    path: FilePath, files: TrainingFiles, records: list[FileRecord], partial: bool | None = None
) -> Iterator[Sentence]:
    """Yield checked trees, then add the file to `records`. A pipe can be read only this once.

    `partial` is None for data that --partial does not concern.
    """
    count, source, digest = 0, source_name(path), hashlib.sha256()
    sentences = (parse_block(block, source) for block in read_blocks(path, files.encoding, digest))
    advice = "" if partial is None else "to learn from the arcs that are given, use --partial"
    for count, sentence in enumerate(filter(None, sentences), 1):
        check_length(sentence, files.max_words)
        heads = sentence.tree(partial=True)
        if not partial and NO_HEAD in heads:
            if count == 1 and set(heads) == {NO_HEAD}:
                raise sentence.error(
                    "the file has no trees: its HEAD column holds no numbers", None, advice
                )
            raise sentence.error(
                "HEAD is '_', not a number: this is no tree", heads.index(NO_HEAD), advice
            )
        yield sentence
    if not count:
        raise BistError(f"{source}: there are no sentences")
    records.append(file_record(path, digest.hexdigest()))


def first_words(sentences: Iterator[Sentence], words: int) -> Iterator[Sentence]:
    for sentence in sentences:
        yield sentence
        if (words := words - len(sentence)) <= 0:
            return


def gold_examples(sentences: Iterable[Sentence], settings: Settings) -> list[Example]:
    """One file's sentences, without their tags for now. Interning keeps a large treebank small."""
    examples = []
    wanted = [c for c in COLUMNS if c.name in TAG_COLUMNS or getattr(settings, c.switch)]
    for sentence in sentences:
        example = Example.of(sentence, settings)
        examples.append(
            example._replace(
                forms=_interned(example.forms),
                tags=[],
                heads=sentence.given_heads(partial=True),
                labels=_interned(given_labels(sentence)),
                cells={column.name: _interned(column.read(sentence)) for column in wanted},
            )
        )
    if settings.xpos and not settings.partial:
        examples = list(map(_with_empty_xpos, examples))
    if any(any(example.given("feats")) for example in examples):
        return [_with_empty_features(example, settings) for example in examples]
    return examples


def _interned(cells: list[str]) -> list[str]:
    return list(map(sys.intern, cells))


def _with_empty_xpos(example: Example) -> Example:
    """Some treebanks give an XPOS to only some kinds of word. To have none is then a class."""
    if not any(xpos := example.given("xpos")) or all(xpos):
        return example
    cells = [
        cell or (EMPTY if upos else "")
        for cell, upos in zip(xpos, example.given("upos"), strict=True)
    ]
    return example._replace(cells={**example.cells, "xpos": cells})


def _with_empty_features(example: Example, settings: Settings) -> Example:
    """An empty FEATS means that a word has none, but only if someone has looked at the word."""
    words = zip(*map(example.given, ("feats", "upos", "xpos")), example.heads, strict=True)
    feats = [
        cell or (EMPTY if upos or xpos or (head != NO_HEAD and not settings.tagger) else "")
        for cell, upos, xpos, head in words
    ]
    return example._replace(cells={**example.cells, "feats": feats})


def learnable(gold: Iterable[Example], settings: Settings) -> Iterator[Example]:
    """The examples with their tags, and with their trees as this parser learns them."""
    as_learned = search_class(settings.parser).learnable
    for example in gold:
        if set(example.heads) == {NO_HEAD} and not any(example.labels):
            continue
        labels = example.labels if settings.labels else [EMPTY] * len(example.forms)
        if tree := as_learned(Tree(list(example.heads), list(labels)), settings):
            tags = [tag or EMPTY for tag in example.cells.get(settings.tags, ())]
            yield example._replace(tags=tags, heads=tree.heads, labels=tree.labels)
