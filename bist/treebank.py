"""Reading and checking all training data before the first epoch."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bist.conll import EMPTY, FORM, TAG_COLUMNS, UPOS, XPOS, Sentence, read_conll
from bist.errors import BistError
from bist.files import FilePath, source_name
from bist.modelfile import StoredModel
from bist.network import model_class
from bist.settings import Settings
from bist.trees import Tree, nonprojective_words
from bist.vectors import read_vectors
from bist.vocab import RESERVED, Example, Vocabulary, normalise, vector_key
from bist.windows import check_length, require_tags

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    start: StoredModel  # the arrays that it lacks start at random
    examples: list[Example]
    dev: list[Sentence]


def read_training_data(
    settings: Settings,
    train: Sequence[FilePath],
    dev: FilePath | None,
    extrn: FilePath | None,
    init: StoredModel | None,
    encoding: str,
    max_words: int,
) -> TrainingData:
    """`init` is a model to go on from; its vocabulary grows by what is new here."""
    names = ", ".join(map(source_name, train))
    gold: list[Example] = []
    for path in train:
        gold += map(_example, _gold_sentences(path, encoding, max_words))
    settings = _with_tag_column(settings, gold, names)
    if settings.tagger and not _share_tagged(gold, "upos"):
        raise BistError(f"{names}: the UPOS column is empty, so use --no-tagger")

    examples = list(_learnable(gold, settings))
    if not examples:
        raise BistError(f"{names}: no sentence is projective; use --nonprojective")
    logger.info(
        "train: %d sentences, %d words, %d labels, %d non-projective sentences (%d skipped)",
        len(gold),
        sum(len(example.forms) for example in gold),
        len({label for example in gold for label in example.labels}),
        sum(bool(nonprojective_words(example.heads)) for example in gold),
        len(gold) - len(examples),
    )

    dev_sentences = list(_gold_sentences(dev, encoding, max_words)) if dev else []
    if dev_sentences:
        require_tags(dev_sentences, settings.tags)
        logger.info("dev: %d sentences, %d words", len(dev_sentences), sum(map(len, dev_sentences)))

    start = init or StoredModel(settings, Vocabulary(), {})
    start = StoredModel(settings, start.vocabulary.grown(examples), start.arrays)
    if extrn:
        start = _with_vectors(start, extrn, gold, encoding)
    return TrainingData(start, examples, dev_sentences)


def _gold_sentences(path: FilePath, encoding: str, max_words: int) -> Iterator[Sentence]:
    count = 0
    for count, sentence in enumerate(filter(None, read_conll(path, encoding)), 1):
        check_length(sentence, max_words)
        if count == 1 and all(word.head is None for word in sentence):
            raise sentence.error("the file has no trees: its HEAD column holds no numbers")
        sentence.tree()
        yield sentence
    if not count:
        raise BistError(f"{source_name(path)}: there are no sentences")


def _example(sentence: Sentence) -> Example:
    """With XPOS as its tags for now. Interning keeps a large treebank small."""
    columns = sentence.column(FORM), sentence.column(XPOS), sentence.labels, sentence.column(UPOS)
    forms, xpos, labels, upos = (list(map(sys.intern, column)) for column in columns)
    return Example(forms, xpos, sentence.heads, labels, upos)


def _share_tagged(gold: list[Example], column: str) -> float:
    tags = [tag for e in gold for tag in (e.upos if column == "upos" else e.tags)]
    return 1 - tags.count(EMPTY) / len(tags)


def _with_tag_column(settings: Settings, gold: list[Example], names: str) -> Settings:
    column = settings.tags if settings.tag_dim else "none"
    if column == "auto":
        column = "xpos" if _share_tagged(gold, "xpos") > 0.5 else "upos"
        if column == "upos" and settings.tagger:
            column = "none"
    if column in TAG_COLUMNS and not _share_tagged(gold, column):
        cause = f"the {column.upper()} column is empty; use --tags none, or name the other column"
        raise BistError(f"{names}: {cause}")
    logger.info("tags: %s", column.upper() if column in TAG_COLUMNS else column)
    return replace(settings, tags=column)


def _learnable(gold: list[Example], settings: Settings) -> Iterator[Example]:
    learnable = model_class(settings.parser).learnable
    for example in gold:
        labels = example.labels if settings.labels else [EMPTY] * len(example.forms)
        if tree := learnable(Tree(list(example.heads), list(labels)), settings):
            tags = {"xpos": example.tags, "upos": list(example.upos), "none": []}[settings.tags]
            yield example._replace(tags=tags, heads=tree.heads, labels=tree.labels)


def _with_vectors(
    start: StoredModel, path: FilePath, gold: list[Example], encoding: str
) -> StoredModel:
    forms = [vector_key(form) for example in gold for form in example.forms]
    wanted = {*forms, *map(normalise, forms)}
    vectors = read_vectors(path, wanted, start.settings.extrn_limit, encoding)
    vocabulary = replace(start.vocabulary, vector_words=vectors.words)
    covered = sum(map(bool, map(vocabulary.vector_id, forms))) / len(forms)
    logger.info(
        "vectors: %d of %d dimensions, for %.1f%% of the training words",
        *vectors.values.shape,
        100 * covered,
    )
    return StoredModel(
        start.settings, vocabulary, {"vectors": np.pad(vectors.values, [(RESERVED, 0), (0, 0)])}
    )
