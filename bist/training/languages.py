"""Beyond the paper: the language of each training sentence."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from bist.core.errors import BistError
from bist.core.example import Example, by_language
from bist.core.sentence import Sentence
from bist.formats.files import FilePath, source_name
from bist.formats.stored import StoredModel
from bist.languages.detection import sure_language
from bist.languages.identifier import CommonWords, Identifier
from bist.languages.model_languages import (
    Languages,
    language_in_name,
    languages_of,
    stated_language,
)
from bist.training.settings import Settings

logger = logging.getLogger(__name__)

_SAMPLED_SENTENCES = 50


def languages_in(
    path: FilePath, sentences: Sequence[Sentence], settings: Settings, init: StoredModel | None
) -> list[str]:
    """By its `# lang`, else by the file's name, else by the file's text; or ""."""
    stated = [stated_language(sentence.comment("lang")) for sentence in sentences]
    if all(stated) or (named := language_in_name(path)):
        return [own or named for own in stated]
    sample = [s.forms for s, own in zip(sentences, stated, strict=True) if not own]
    sample, known, named = sample[:_SAMPLED_SENTENCES], languages_of(init) if init else [], ""
    if settings.lemmas or settings.splitter:  # the paper's model has no use for a language
        named = sure_language(" ".join(chain.from_iterable(sample)))
    if init and known[1:] and named not in known:  # it knows some languages that the library lacks
        [(likeliest, _)] = Counter(Identifier(init)(sample)).most_common(1)
        named = named or stated_language(likeliest)
    return [own or named or (known[0] if len(known) == 1 else "") for own in stated]


def settled(
    by_file: Sequence[tuple[FilePath, list[str]]], settings: Settings
) -> Callable[[str], str]:
    """From a sentence's language to the one that the model keeps it under."""
    counts = Counter(language for _, own in by_file for language in own if language)
    if len(counts) < 2 or not settings.languages:
        only = next(iter(counts)) if len(counts) == 1 else ""
        return lambda _: only
    if unnamed := [path for path, own in by_file if "" in own]:
        cause = "the other files have languages, so this one must name its own"
        raise BistError(f"{source_name(unnamed[0])}: {cause}", "call it like de_mine-train.conllu")
    logger.info("languages (%d): %s", len(counts), " ".join(sorted(counts)))
    return str


def with_languages(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    examples = by_language(gold)
    for language, own in examples.items() if len(examples) > 1 else ():
        forms = (form for example in own for form in example.forms)
        model = model.with_section(model.section(CommonWords, language).grown(forms), language)
    return model.with_section(Languages(list(filter(None, examples))))
