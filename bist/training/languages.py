"""Beyond the paper: finding the language of each training sentence.

A language is its code, or "" if it is not known.
"""

import logging
from collections import Counter
from collections.abc import Sequence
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

_SAMPLED_SENTENCES = 50  # from which a file's language is detected


def languages_in(
    path: FilePath, sentences: Sequence[Sentence], settings: Settings, model: StoredModel | None
) -> list[str]:
    """Return each sentence's language: by its `# lang`, else by the file's name, else by the text.

    `model`, if there is one, helps to detect the languages that it was trained on.
    """
    stated = [stated_language(sentence.comment("lang")) for sentence in sentences]
    if all(stated):
        return stated
    file_language = language_in_name(path)
    if not file_language:
        pairs = zip(sentences, stated, strict=True)
        unstated = [sentence for sentence, language in pairs if not language]
        file_language = _detected_language(unstated[:_SAMPLED_SENTENCES], settings, model)
    return [language or file_language for language in stated]


def _detected_language(
    sentences: Sequence[Sentence], settings: Settings, model: StoredModel | None
) -> str:
    sample = [sentence.forms for sentence in sentences]
    detected = ""
    if settings.lemmas or settings.splitter:  # the paper's model has no use for a language
        detected = sure_language(" ".join(chain.from_iterable(sample)))
    if detected or not model:
        return detected
    model_languages = languages_of(model)
    if len(model_languages) > 1:
        # A multilingual model may know languages that the general detector lacks.
        votes = Counter(Identifier(model)(sample))
        [(likeliest, _)] = votes.most_common(1)
        return stated_language(likeliest)
    return model_languages[0] if model_languages else ""


def stored_codes(
    by_file: Sequence[tuple[FilePath, list[str]]], settings: Settings
) -> dict[str, str]:
    """Map each language of the sentences to the code that the model stores it under.

    A model that does not tell languages apart stores all its data under one code: that of the
    data's only language, or "" if there are several.
    """
    languages = {language for _, file_languages in by_file for language in file_languages}
    named = sorted(languages - {""})
    if len(named) == 1:
        return dict.fromkeys(languages, named[0])
    if not named or not settings.languages:
        return dict.fromkeys(languages, "")
    for path, file_languages in by_file:
        if "" in file_languages:
            cause = "the other files have languages, so this one must name its own"
            raise BistError(f"{source_name(path)}: {cause}", "call it like de_mine-train.conllu")
    logger.info("languages (%d): %s", len(named), " ".join(named))
    return {language: language for language in named}


def with_languages(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    """Store the data's languages; and if there are several, the words that tell them apart."""
    examples_by_language = by_language(gold)
    if len(examples_by_language) > 1:
        for language, examples in examples_by_language.items():
            forms = (form for example in examples for form in example.forms)
            common_words = model.section(CommonWords, language).grown(forms)
            model = model.with_section(common_words, language)
    codes = [language for language in examples_by_language if language]
    return model.with_section(Languages(codes))
