"""All that a run learns from, read and checked before the first epoch."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bist.analysis.affixes import with_affixes
from bist.analysis.columns import with_classes
from bist.analysis.given import require_tags
from bist.contextual.cache import mean_and_deviation, with_cached_context
from bist.contextual.transformer import Transformer
from bist.core.errors import BistError
from bist.core.example import Example, count_words
from bist.core.sentence import Sentence
from bist.core.settings import Settings
from bist.core.trees import NO_HEAD, is_projective
from bist.core.vocab import RESERVED, Vocabulary, normalise, vector_key
from bist.formats.files import FilePath, source_name
from bist.formats.lexicon import read_lexicon
from bist.formats.modelfile import CONTEXT_SCALE, StoredModel
from bist.formats.vectors import read_vectors
from bist.training import adapting, fitting
from bist.training.inputs import Inputs, language_of
from bist.training.running_text import Text, text_to_learn
from bist.training.sources import Balanced, ExampleSource, Gold, GoldAndSilver
from bist.training.treebank import FileRecord, file_record, gold_examples, learnable, read_treebank
from bist.training.usage import with_lexicon, with_usages
from bist.training.variants import Contractions

logger = logging.getLogger(__name__)

_AFFIXES, _AFFIXES_OF_SEVERAL_LANGUAGES = 12_000, 30_000

Records = dict[str, list[FileRecord]]  # by flag


@dataclass(frozen=True)
class Dev:
    files: list[list[Sentence]] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for sentences in self.files for sentence in sentences]


@dataclass(frozen=True)
class TrainingData:
    start: StoredModel  # the arrays that it lacks start at random
    source: ExampleSource
    about: dict[str, Any]  # what the model remembers of it
    dev: Dev
    texts: list[Text]  # for the splitter
    transformer: Transformer | None
    contractions: Contractions


def read_training_data(
    settings: Settings, inputs: Inputs, init: StoredModel | None, fixed: Collection[str] = ()
) -> TrainingData:
    """`init` is a model to go on from. The settings in `fixed` are not fitted to the data."""
    files: Records = {"train": [], "dev": [], "extrn": [], "init": []}
    names = ", ".join(map(source_name, inputs.train))
    languages = _languages(settings, inputs, init)
    settings = replace(settings, languages=any(languages.values()))
    gold, texts = _read_train(settings, inputs, languages, files["train"], init)
    texts = text_to_learn(texts)
    if settings.splitter and not texts:
        settings = _without_spacing(settings, init, names, "splitter" in fixed)
    start = (
        adapting.without_misfits(init, gold) if init else StoredModel(settings, Vocabulary(), {})
    )
    settings = fitting.for_columns(gold, settings, start.settings if init else None, names)
    examples = _learnable(gold, settings, names)
    vocabulary = with_usages(
        with_classes(start.vocabulary.grown(examples), settings, gold), settings, gold
    )
    if init:
        adapting.report_new(start.vocabulary, vocabulary, settings)
    known_words = len(start.vocabulary.words)
    start = replace(start, settings=settings, vocabulary=vocabulary, training={})
    dev = _read_dev(start, inputs, files["dev"])
    for path in inputs.lexicon:
        start = _with_lexicon(start, path, files.setdefault("lexicon", []))
    if inputs.extrn:
        start = _with_vectors(start, inputs.extrn, inputs.encoding, gold, files["extrn"])
    if transformer := _transformer(start, inputs, is_new=not init):
        examples = with_cached_context(transformer, examples)
        dev = replace(dev, examples=with_cached_context(transformer, dev.examples))
        arrays = {CONTEXT_SCALE: mean_and_deviation(examples)} | start.arrays
        start = replace(start, arrays=arrays, transformer=transformer.record)

    source: ExampleSource = Balanced(examples) if len(vocabulary.languages) > 1 else Gold(examples)
    vocabulary, forms = start.vocabulary, dict.fromkeys(f for e in examples for f in e.forms)
    if inputs.silver:
        source = both = GoldAndSilver(examples, inputs, settings, transformer)
        vocabulary, files["silver"] = both.with_frequent_words(vocabulary), both.records
        forms |= dict.fromkeys(both.forms)
    if settings.affix_dim:
        limit = _AFFIXES_OF_SEVERAL_LANGUAGES if len(vocabulary.languages) > 1 else _AFFIXES
        vocabulary = replace(vocabulary, affixes=with_affixes(vocabulary.affixes, forms, limit))
    if settings.word_limit:
        vocabulary = vocabulary.with_commonest_words(known_words, settings.word_limit)
    if settings.fit:
        settings = fitting.for_size(settings, source.words, bool(init), fixed)
    fitting.report_limits(settings, bool(dev.files))
    about = {"data": files, "sentences": len(examples), "encoding": inputs.encoding}
    start = replace(start, settings=settings, vocabulary=vocabulary)
    return TrainingData(start, source, about, dev, texts, transformer, Contractions(gold))


def _languages(settings: Settings, inputs: Inputs, init: StoredModel | None) -> dict[FilePath, str]:
    """Each training file's; or "" for all, if the model is to have no languages."""
    found = {path: language_of(path) for path in inputs.train}
    named = set(found.values()) - {""}
    if not settings.languages or len(named) < (1 if init and init.vocabulary.languages else 2):
        return dict.fromkeys(found, "")
    if unnamed := [path for path, language in found.items() if not language]:
        cause = (
            "the other files name their languages, so this one must too, as in de_mine-train.conllu"
        )
        raise BistError(f"{source_name(unnamed[0])}: {cause}")
    logger.info("languages (%d): %s", len(named), " ".join(sorted(named)))
    return found


def _read_train(
    settings: Settings,
    inputs: Inputs,
    languages: dict[FilePath, str],
    records: list[FileRecord],
    init: StoredModel | None,
) -> tuple[list[Example], list[Text]]:
    gold, texts = list[Example](), list[Text]()
    has_one_root = not init or init.vocabulary.single_root
    for path in inputs.train:
        sentences = list(read_treebank(path, inputs, records, settings.partial))
        examples = gold_examples(sentences, settings, languages[path])
        for sentence, example in zip(sentences, examples, strict=True):
            if has_one_root and example.heads.count(0) > 1:
                cause = "a sentence with several roots, so parses may have several too"
                logger.warning("%s", sentence.error(cause))
                has_one_root = False
        gold += examples
        if settings.splitter:
            texts.append(Text.of(sentences, languages[path]))
    return gold, texts


def _read_dev(model: StoredModel, inputs: Inputs, records: list[FileRecord]) -> Dev:
    dev, languages = Dev(), model.vocabulary.languages
    for path in inputs.dev:
        dev.files.append(sentences := list(read_treebank(path, inputs, records)))
        require_tags(sentences, model.settings.tags)
        language = languages[0] if len(languages) == 1 else language_of(path) * bool(languages)
        dev.examples.extend(
            Example.of(s, model.settings)._replace(language=language) for s in sentences
        )
    if dev.files:
        logger.info("dev: %d sentences, %d words", len(dev.examples), count_words(dev.examples))
    return dev


def _without_spacing(
    settings: Settings, init: StoredModel | None, names: str, is_asked: bool
) -> Settings:
    cause = "the treebank records no spacing (# text or SpaceAfter=No) for a splitter to learn"
    if init and init.settings.splitter:
        logger.info("splitter: the treebank records no spacing, so the model's stays as it is")
        return settings
    if is_asked:
        raise BistError(f"{names}: {cause}; use --no-splitter")
    logger.warning("%s: %s, so the model will not read running text by itself", names, cause)
    return replace(settings, splitter=False)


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
        sum(NO_HEAD not in e.heads and not is_projective(e.heads) for e in gold),
        len(gold) - len(examples),
    )
    return examples


def _with_lexicon(start: StoredModel, path: FilePath, records: list[FileRecord]) -> StoredModel:
    usages, digest = start.vocabulary.usages, hashlib.sha256()
    if not start.settings.lemmas:
        raise BistError("--lexicon needs --lemmas, and a treebank that has lemmas")
    language = next(iter(usages)) if len(usages) == 1 else language_of(path)
    if language not in usages:
        cause = "with several languages, its name must tell which it is for, as in de_words-all.tsv"
        raise BistError(f"{source_name(path)}: {cause}")
    grown = with_lexicon(usages[language], read_lexicon(path, digest), start.settings)
    records.append(file_record(path, digest.hexdigest()))
    return replace(start, vocabulary=replace(start.vocabulary, usages=usages | {language: grown}))


def _with_vectors(
    start: StoredModel,
    path: FilePath,
    encoding: str,
    gold: Sequence[Example],
    records: list[FileRecord],
) -> StoredModel:
    forms = [vector_key(form) for example in gold for form in example.forms]
    wanted, digest = {*forms, *map(normalise, forms)}, hashlib.sha256()
    vectors = read_vectors(
        path, wanted, start.settings.extrn_limit, encoding, digest, start.settings.fold
    )
    records.append(file_record(path, digest.hexdigest()))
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
        return Transformer.of(start, inputs.contextual, inputs.device)
    if inputs.contextual and not is_new:
        raise BistError("--init: the model reads no transformer, so it cannot take --contextual")
    if not inputs.contextual:
        return None
    logger.info("contextual: loading %s", inputs.contextual)
    settings = start.settings
    return Transformer(
        inputs.contextual, settings.contextual_layers, settings.as_written, "", inputs.device
    )
