"""All that a run learns from, read and checked before the first epoch."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from bist.analysis.spelling import Alphabet
from bist.constraints.attachments import with_attachments
from bist.constraints.patterns import with_patterns
from bist.contextual.cache import mean_and_deviation, with_cached_context
from bist.contextual.record import TransformerRecord
from bist.contextual.transformer import Transformer
from bist.core.errors import BistError
from bist.core.example import Example, by_language, count_words
from bist.core.settings import GRAPH
from bist.core.trees import NO_HEAD, is_projective
from bist.core.vocab import RESERVED, Vocabulary, normalise, vector_key
from bist.formats.files import source_name
from bist.formats.stored import CONTEXT_SCALE, StoredModel
from bist.formats.vectors import read_vectors
from bist.languages.model_languages import language_in_name, languages_of
from bist.morphology.learning import with_lexicon, with_morphology, with_silver
from bist.morphology.lexicon_files import lexicon_lines, read_lexicon
from bist.parsing.models import Runtime
from bist.splitting.examples import with_word_list
from bist.splitting.running_text import Text, text_to_learn
from bist.training import adapting, fitting
from bist.training.development import Dev, read_dev
from bist.training.files import TrainingFiles
from bist.training.languages import languages_in, settled, with_languages
from bist.training.settings import Settings
from bist.training.sources import Balanced, ExampleSource, Gold, GoldAndSilver
from bist.training.treebank import (
    FileRecord,
    file_record,
    first_words,
    gold_examples,
    learnable,
    read_treebank,
)

logger = logging.getLogger(__name__)

_AFFIXES, _AFFIXES_OF_SEVERAL_LANGUAGES = 12_000, 30_000
_TOKENS_TO_SPLIT = 120_000  # from which a splitter needs no labelled text

Records = dict[str, list[FileRecord]]  # by flag


@dataclass(frozen=True)
class TrainingData:
    settings: Settings
    start: StoredModel  # the arrays that it lacks start at random
    source: ExampleSource
    about: dict[str, Any]  # what the model remembers of it
    dev: Dev
    texts: list[Text]  # for the splitter
    transformer: Transformer | None


def read_training_data(
    settings: Settings,
    files: TrainingFiles,
    init: StoredModel | None,
    runtime: Runtime,
    fixed: Collection[str] = (),
) -> TrainingData:
    """`init` is a model to go on from. The settings in `fixed` are not fitted to the data."""
    records: Records = defaultdict(list, {"train": [], "dev": [], "extrn": [], "init": []})
    names = ", ".join(map(source_name, files.train))
    by_file, texts = _read_gold(settings, files, records, init)
    gold, texts = list(chain.from_iterable(by_file)), text_to_learn(texts)
    settings = replace(settings, languages=len(by_language(gold)) > 1)
    if settings.splitter and not texts:
        settings = _without_spacing(settings, init, names, "splitter" in fixed)
    old = adapting.without_misfits(init, gold) if init else StoredModel({}, Vocabulary(), {})
    settings = fitting.for_columns(
        gold, settings, Settings.of(old.settings) if init else None, names
    )
    by_file = [list(learnable(own, settings)) for own in by_file]
    examples = list(chain.from_iterable(by_file))
    _report(gold, examples, names)

    # The old calibration is of other weights.
    vocabulary = old.vocabulary.grown(examples)
    forms = Counter(f for e in examples for f in e.forms)
    start = StoredModel(asdict(settings), vocabulary, old.arrays, sections=old.sections)
    transformer = _transformer(old, settings, runtime, is_new=not init)
    start = with_parts(start, settings, gold)
    start = _with_word_files(start, files, texts, records)
    if init:
        adapting.report_new(old, start)
    dev = read_dev(start, settings, files, records["dev"], transformer)
    if files.extrn:
        start = _with_vectors(start, settings, files, gold, records["extrn"])
    if transformer:
        examples = [e for own in by_file for e in with_cached_context(transformer, own)]
        arrays = {CONTEXT_SCALE: mean_and_deviation(examples)} | start.arrays
        start = replace(start, arrays=arrays).with_section(transformer.record)

    source: ExampleSource = Balanced(examples) if settings.languages else Gold(examples)
    vocabulary, alphabet = start.vocabulary, start.section(Alphabet).grown(forms)
    if files.silver:
        source = both = GoldAndSilver(examples, files, settings, transformer)
        frequent, records["silver"] = both.frequent_forms(vocabulary), both.records
        vocabulary, alphabet = vocabulary.with_words(frequent), alphabet.grown(frequent)
        forms += both.silver_forms
        start, texts = with_silver(start, both.silver_words), _with_silver_text(texts, files)
    if settings.agreement and settings.parser == GRAPH and not transformer:  # which knows more
        start = with_attachments(start, gold)
    if settings.affix_dim:
        limit = _AFFIXES_OF_SEVERAL_LANGUAGES if settings.languages else _AFFIXES
        alphabet = alphabet.with_affixes(forms, limit)
    if settings.char_dim or settings.affix_dim:
        start = start.with_section(alphabet)
    if settings.word_limit:
        vocabulary = vocabulary.with_commonest_words(len(old.vocabulary.words), settings.word_limit)
    if settings.fit:
        settings = fitting.for_size(settings, source.words, bool(init), fixed)
    fitting.report_limits(settings, bool(dev.files))
    about = {"data": dict(records), "sentences": len(examples), "encoding": files.encoding}
    start = replace(start, settings=asdict(settings), vocabulary=vocabulary)
    return TrainingData(settings, start, source, about, dev, texts, transformer)


def with_parts(model: StoredModel, settings: Settings, gold: list[Example]) -> StoredModel:
    """Beyond the paper: each part counts what it needs in the treebanks."""
    model = with_morphology(with_languages(model, gold), gold)
    return with_patterns(model, gold) if settings.constraints else model


def _read_gold(
    settings: Settings, files: TrainingFiles, records: Records, init: StoredModel | None
) -> tuple[list[list[Example]], list[Text]]:
    """Each file's examples; and the text of those that may teach the splitter."""
    paths, by_file, texts, languages = [*files.train, *files.related], [], list[Text](), []
    has_one_root = not init or init.vocabulary.single_root
    for number, path in enumerate(paths, 1 - len(files.train)):
        related = max(number, 0)
        own = records["related" if related else "train"]
        sentences = list(read_treebank(path, files, own, settings.partial))
        by_file.append([e._replace(related=related) for e in gold_examples(sentences, settings)])
        languages.append(languages_in(path, sentences, settings, init))
        for sentence, example in zip(sentences, by_file[-1], strict=True):
            if has_one_root and example.heads.count(0) > 1:
                cause = "a sentence with several roots, so parses may have several too"
                logger.warning("%s", sentence.error(cause))
                has_one_root = False
        for code in dict.fromkeys(languages[-1]) if settings.splitter and not related else ():
            texts.append(
                Text.of(
                    [s for s, c in zip(sentences, languages[-1], strict=True) if c == code], code
                )
            )
    kept_as = settled(list(zip(paths, languages, strict=True)), settings)
    for examples, codes in zip(by_file, languages, strict=True):
        examples[:] = [
            e._replace(language=kept_as(c)) for e, c in zip(examples, codes, strict=True)
        ]
    return by_file, [text._replace(language=kept_as(text.language)) for text in texts]


def _with_silver_text(texts: list[Text], files: TrainingFiles) -> list[Text]:
    """A small treebank may never show a title or a dialogue, so labelled text fills it up."""
    room = _TOKENS_TO_SPLIT - sum(len(s.tokens) for text in texts for s in text.sentences)
    if room <= 0 or len({text.language for text in texts}) != 1:
        return texts
    labelled = chain.from_iterable(read_treebank(path, files, []) for path in files.silver)
    more = Text.of(list(first_words(labelled, room)), texts[0].language)
    return [*texts, more] if more.sentences and more.is_natural() else texts


def _without_spacing(
    settings: Settings, init: StoredModel | None, names: str, is_asked: bool
) -> Settings:
    cause = "the treebank records no spacing (# text or SpaceAfter=No) for a splitter to learn"
    if init and init.settings.get("splitter"):
        logger.info("splitter: the treebank records no spacing, so the model's stays as it is")
        return settings
    if is_asked:
        raise BistError(f"{names}: {cause}; use --no-splitter")
    logger.warning("%s: %s, so the model will not read running text by itself", names, cause)
    return replace(settings, splitter=False)


def _report(gold: list[Example], examples: list[Example], names: str) -> None:
    if not any(max(example.heads) != NO_HEAD for example in gold):
        raise BistError(f"{names}: there are no trees: the HEAD column holds no numbers")
    if not examples:
        raise BistError(f"{names}: no sentence is projective; use --nonprojective")
    logger.info(
        "train: %d sentences, %d words, %d labels, %d non-projective sentences (%d skipped)",
        len(gold),
        count_words(gold),
        len({label for example in gold for label in example.labels if label}),
        sum(NO_HEAD not in e.heads and not is_projective(e.heads) for e in gold),
        len(gold) - len(examples),
    )


def _with_word_files(
    model: StoredModel, files: TrainingFiles, texts: list[Text], records: Records
) -> StoredModel:
    if files.lexicon and not model.settings["lemmas"]:
        raise BistError("--lexicon needs --lemmas, and a treebank that has lemmas")
    if files.word_list and not texts:
        raise BistError("--word-list needs --splitter, and a treebank that records its spacing")
    known = languages_of(model) or [""]
    for role in "lexicon", "word_list":
        for path in getattr(files, role):
            language, digest = language_in_name(path) if known[1:] else known[0], hashlib.sha256()
            if language not in known:
                cause = "with several languages, its name must tell which it is for"
                raise BistError(f"{source_name(path)}: {cause}, as in de_words-all.tsv")
            if role == "lexicon":
                model = with_lexicon(model, language, read_lexicon(path, digest))
            else:
                model = with_word_list(model, language, lexicon_lines(path, digest), texts)
            records[role].append(file_record(path, digest.hexdigest()))
    return model


def _with_vectors(
    start: StoredModel,
    settings: Settings,
    files: TrainingFiles,
    gold: Sequence[Example],
    records: list[FileRecord],
) -> StoredModel:
    path = files.extrn or ""
    forms = [vector_key(form) for example in gold for form in example.forms]
    wanted, digest = {*forms, *map(normalise, forms)}, hashlib.sha256()
    vectors = read_vectors(
        path, wanted, settings.extrn_limit, files.encoding, digest, settings.fold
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


def _transformer(
    old: StoredModel, settings: Settings, runtime: Runtime, is_new: bool
) -> Transformer | None:
    if old.has(TransformerRecord):
        return Transformer.of(old, runtime.contextual, runtime.device)
    if not runtime.contextual:
        return None
    if not is_new:
        raise BistError("--init: the model reads no transformer, so it cannot take --contextual")
    logger.info("contextual: loading %s", runtime.contextual)
    layers, as_written = settings.contextual_layers, settings.as_written
    return Transformer(runtime.contextual, layers, as_written, device=runtime.device)
