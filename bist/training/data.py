"""All that a run learns from, read and checked before the first epoch."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bist.analysis.columns import with_classes
from bist.analysis.given import require_tags
from bist.contextual.cache import mean_and_deviation, with_cached_context
from bist.contextual.transformer import Transformer
from bist.core.errors import BistError, quote
from bist.core.sentence import Sentence
from bist.core.settings import Settings
from bist.core.trees import NO_HEAD, nonprojective_words
from bist.core.vocab import RESERVED, Example, Vocabulary, normalise, vector_key
from bist.formats.files import source_name
from bist.formats.modelfile import CONTEXT_SCALE, StoredModel
from bist.formats.vectors import read_vectors
from bist.training.choices import Inputs
from bist.training.running_text import Spelled, spelled_sentences
from bist.training.sources import ExampleSource, Gold, GoldAndSilver, count_words
from bist.training.treebank import (
    FileRecord,
    file_record,
    fitted_to,
    gold_examples,
    learnable,
    read_treebank,
)

logger = logging.getLogger(__name__)

_LISTED = 10  # of the labels and tags that are new to a model
_CLASSES = {
    "labels": "labels",
    "tags": "tags",
    "upos": "UPOS tags",
    "xpos": "XPOS tags",
    "feats": "features",
}


@dataclass
class TrainingData:
    start: StoredModel  # the arrays that it lacks start at random
    source: ExampleSource
    about: dict[str, Any]  # what the model remembers of it
    dev: list[Sentence] = field(default_factory=list)
    dev_examples: list[Example] = field(default_factory=list)
    text: list[Spelled] = field(default_factory=list)  # for the splitter


def read_training_data(
    settings: Settings, inputs: Inputs, init: StoredModel | None
) -> TrainingData:
    """`init` is a model to go on from; its vocabulary grows by what is new here."""
    files: dict[str, list[FileRecord]] = {"train": [], "dev": [], "extrn": [], "init": []}
    names = ", ".join(map(source_name, inputs.train))
    start = init or StoredModel(settings, Vocabulary(), {})
    gold, text = _read_train(settings, inputs, files["train"], start if init else None)
    if settings.splitter and not text:
        _without_spacing(init, names)
    settings = fitted_to(gold, settings, init.settings if init else None, names)
    examples = _learnable(gold, settings, names)
    vocabulary = with_classes(start.vocabulary.grown(examples), settings, gold)
    if init:
        _report_new(init.vocabulary, vocabulary)

    dev = list(read_treebank(inputs.dev, inputs, files["dev"])) if inputs.dev else []
    if dev:
        require_tags(dev, settings.tags)
        logger.info("dev: %d sentences, %d words", len(dev), sum(map(len, dev)))
    dev_examples = [Example.of(sentence, settings) for sentence in dev]

    start = replace(start, settings=settings, vocabulary=vocabulary, training={})
    if inputs.extrn:
        start = _with_vectors(start, inputs, gold, files["extrn"])
    if transformer := _transformer(start, inputs, is_new=not init):
        examples, dev_examples = (
            with_cached_context(transformer, e) for e in (examples, dev_examples)
        )
        arrays = {CONTEXT_SCALE: mean_and_deviation(examples)} | start.arrays
        start = replace(start, arrays=arrays, transformer=transformer.record)

    source: ExampleSource = Gold(examples)
    if inputs.silver:
        source = both = GoldAndSilver(examples, inputs, settings)
        both.add_context = transformer.with_context if transformer else list
        start = replace(start, vocabulary=both.with_frequent_words(start.vocabulary))
        files["silver"] = both.records
    about = {"data": files, "sentences": len(examples), "encoding": inputs.encoding}
    return TrainingData(start, source, about, dev, dev_examples, text)


def _read_train(
    settings: Settings, inputs: Inputs, records: list[FileRecord], init: StoredModel | None
) -> tuple[list[Example], list[Spelled]]:
    gold: list[Example] = []
    text: list[Spelled] = []
    has_one_root = not init or init.vocabulary.single_root
    for path in inputs.train:
        sentences = list(read_treebank(path, inputs, records, settings.partial))
        examples = gold_examples(sentences, settings)
        for sentence, example in zip(sentences, examples, strict=True):
            if has_one_root and example.heads.count(0) > 1:
                cause = "a sentence with several roots, so parses may have several too"
                logger.warning("%s", sentence.error(cause))
                has_one_root = False
        gold += examples
        text += spelled_sentences(sentences) if settings.splitter else []
    return gold, text


def _without_spacing(init: StoredModel | None, names: str) -> None:
    if not (init and init.settings.splitter):
        cause = "the treebank records no spacing (# text or SpaceAfter=No) for a splitter to learn"
        raise BistError(f"{names}: {cause}; use --no-splitter")
    logger.info("splitter: the treebank records no spacing, so the model's stays as it is")


def _learnable(gold: list[Example], settings: Settings, names: str) -> list[Example]:
    if not any(max(example.heads) != NO_HEAD for example in gold):
        raise BistError(f"{names}: there are no trees: the HEAD column holds no numbers")
    if not (examples := list(learnable(gold, settings))):
        raise BistError(f"{names}: no sentence is projective; use --nonprojective")
    logger.info(
        "train: %d sentences, %d words, %d labels, %d non-projective sentences (%d skipped)",
        len(gold),
        count_words(gold),
        len({label for example in gold for label in example.labels if label}),
        sum(NO_HEAD not in e.heads and bool(nonprojective_words(e.heads)) for e in gold),
        len(gold) - len(examples),
    )
    return examples


def _report_new(old: Vocabulary, new: Vocabulary) -> None:
    """A typo in the data would otherwise become a label without a word."""

    def plain(values: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(value.partition("\t")[0] for value in values)  # not as lifted

    for name, shown in _CLASSES.items():
        known = plain(getattr(old, name))
        added = [value for value in plain(getattr(new, name)) if value not in known]
        if known and added and (name != "upos" or not old.tags):
            listed = ", ".join(map(quote, added[:_LISTED])) + ", ..." * (len(added) > _LISTED)
            logger.warning("%s that are new to the model (%d): %s", shown, len(added), listed)


def _with_vectors(
    start: StoredModel, inputs: Inputs, gold: Sequence[Example], records: list[FileRecord]
) -> StoredModel:
    assert inputs.extrn
    forms = [vector_key(form) for example in gold for form in example.forms]
    wanted, digest = {*forms, *map(normalise, forms)}, hashlib.sha256()
    vectors = read_vectors(
        inputs.extrn, wanted, start.settings.extrn_limit, inputs.encoding, digest
    )
    records.append(file_record(inputs.extrn, digest.hexdigest()))
    vocabulary = replace(start.vocabulary, vector_words=vectors.words)
    covered = sum(map(bool, map(vocabulary.vector_id, forms))) / len(forms)
    logger.info(
        "vectors: %d of %d dimensions, for %.1f%% of the training words",
        *vectors.values.shape,
        100 * covered,
    )
    arrays = {"vectors": np.pad(vectors.values, [(RESERVED, 0), (0, 0)])}
    return replace(start, vocabulary=vocabulary, arrays=arrays)


def _transformer(start: StoredModel, inputs: Inputs, is_new: bool) -> Transformer | None:
    if start.transformer:
        return Transformer.of(start.transformer, inputs.contextual)
    if inputs.contextual and not is_new:
        raise BistError("--init: the model reads no transformer, so it cannot take --contextual")
    if not inputs.contextual:
        return None
    logger.info("contextual: loading %s", inputs.contextual)
    return Transformer(inputs.contextual, start.settings.contextual_layers)
