"""Reading and checking a treebank, and turning its sentences into training examples.

That takes two steps, since the tag column is chosen between them. `gold_examples` copies the
annotation, and `learnable` adds the input tags and prepares the trees for one parser.
"""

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
from bist.formats.conll_blocks import parse_block, read_blocks
from bist.formats.files import FilePath, source_name
from bist.morphology.columns import COLUMNS
from bist.training.files import TrainingFiles
from bist.training.settings import Settings

FileRecord = dict[str, str]  # what a model stores about a file that it was trained on


def file_record(path: FilePath, sha256: str) -> FileRecord:
    return {"name": Path(path).name, "sha256": sha256}


def read_treebank(
    path: FilePath, files: TrainingFiles, records: list[FileRecord], partial: bool | None = None
) -> Iterator[Sentence]:
    """Yield the file's sentences with their trees checked, and then append its record to `records`.

    The checksum is taken while reading, because a pipe can be read only once. A missing head is an
    error unless `partial` is True. If it is False the error suggests --partial, so leave it None
    for data that the flag does not concern, such as dev.
    """
    source = source_name(path)
    digest = hashlib.sha256()
    is_first = True
    for block in read_blocks(path, files.encoding, digest):
        sentence = parse_block(block)
        if not sentence:  # only comments
            continue
        check_length(sentence, files.max_words)
        heads = sentence.tree(partial=True)
        if not partial and NO_HEAD in heads:
            advice = "to learn from the arcs that are given, use --partial"
            raise _missing_head_error(sentence, heads, is_first, "" if partial is None else advice)
        yield sentence
        is_first = False
    if is_first:
        raise BistError(f"{source}: there are no sentences")
    records.append(file_record(path, digest.hexdigest()))


def _missing_head_error(
    sentence: Sentence, heads: list[int], is_first: bool, advice: str
) -> BistError:
    if is_first and set(heads) == {NO_HEAD}:
        cause = "the file has no trees: its HEAD column holds no numbers"
        return sentence.error(cause, None, advice)
    cause = "HEAD is '_', not a number: this is no tree"
    return sentence.error(cause, heads.index(NO_HEAD), advice)


def first_words(sentences: Iterator[Sentence], words: int) -> Iterator[Sentence]:
    """Yield sentences until they have this many words, and leave the rest in the iterator."""
    for sentence in sentences:
        yield sentence
        words -= len(sentence)
        if words <= 0:
            return


def gold_examples(sentences: Iterable[Sentence], settings: Settings) -> list[Example]:
    """Turn one file's sentences into examples that have their annotation, but no input tags yet.

    A `_` in the file has two meanings. Where the cell was not annotated, it becomes "" in
    `Example.cells`, and teaches nothing. Where the word has no XPOS or no features, it stays `_`,
    and is a class to learn.
    """
    columns = [
        column
        for column in COLUMNS
        if column.name in TAG_COLUMNS or getattr(settings, column.switch)
    ]
    examples = []
    for sentence in sentences:
        unannotated = Example.of(sentence, settings)
        example = unannotated._replace(
            forms=_interned(unannotated.forms),
            tags=[],
            heads=sentence.given_heads(partial=True),
            labels=_interned(given_labels(sentence)),
            cells={column.name: _interned(column.read(sentence)) for column in columns},
        )
        examples.append(example)
    if settings.xpos and not settings.partial:
        examples = [_with_empty_xpos(example) for example in examples]
    if any(any(example.annotation("feats")) for example in examples):
        examples = [_with_empty_features(example, settings) for example in examples]
    return examples


def _interned(cells: list[str]) -> list[str]:
    """Share equal strings, which keeps a large treebank small in memory."""
    return list(map(sys.intern, cells))


def _with_empty_xpos(example: Example) -> Example:
    """Make a missing XPOS a class, if the word has a UPOS and others in the sentence have an XPOS.

    Some treebanks give an XPOS to only some kinds of word.
    """
    xpos_cells = example.annotation("xpos")
    if not any(xpos_cells) or all(xpos_cells):
        return example
    filled = [
        EMPTY if upos and not xpos else xpos
        for xpos, upos in zip(xpos_cells, example.annotation("upos"), strict=True)
    ]
    return example._replace(cells={**example.cells, "xpos": filled})


def _with_empty_features(example: Example, settings: Settings) -> Example:
    """Make an empty FEATS mean "no features", but only on words that have other annotation.

    That is a tag; or, for a model that learns no UPOS, also a head.
    """
    columns = (
        example.annotation("feats"),
        example.annotation("upos"),
        example.annotation("xpos"),
        example.heads,
    )
    filled = []
    for feats, upos, xpos, head in zip(*columns, strict=True):
        is_annotated = upos or xpos or (head != NO_HEAD and not settings.tagger)
        filled.append(EMPTY if is_annotated and not feats else feats)
    return example._replace(cells={**example.cells, "feats": filled})


def learnable(gold: Iterable[Example], settings: Settings) -> Iterator[Example]:
    """Yield the examples with their input tags, and with their trees as this parser learns them.

    A sentence is skipped if it has neither heads nor labels, or if the parser cannot learn its
    tree, as the paper's transition parser cannot learn a non-projective one.
    """
    search = search_class(settings.parser)
    for example in gold:
        if set(example.heads) == {NO_HEAD} and not any(example.labels):
            continue
        labels = example.labels if settings.labels else [EMPTY] * len(example.forms)
        tree = search.learnable(Tree(list(example.heads), list(labels)), settings)
        if tree:
            tags = [tag or EMPTY for tag in example.cells.get(settings.tags, ())]
            yield example._replace(tags=tags, heads=tree.heads, labels=tree.labels)
