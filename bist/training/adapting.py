"""Beyond the paper: comparing the model of --init with the data that it is adapted to."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bist.core.errors import quote
from bist.core.example import Example, by_language
from bist.core.word import EMPTY
from bist.formats.stored import StoredModel
from bist.languages.model_languages import languages_of
from bist.morphology.columns import COLUMNS, Classes
from bist.morphology.paradigms import Morphology

logger = logging.getLogger(__name__)

_MAX_LISTED = 10  # new labels or tags in one warning
_MIN_WORDS_TO_TELL_LANGUAGE = 50


def without_inapplicable(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    """Remove the model's languages that the data lacks, and its XPOS if the data's differ."""
    model_languages = languages_of(model) or [""]
    data_languages = list(by_language(gold))
    is_monolingual = len(model_languages) == 1
    # `new_codes` maps the model's code for each language that stays to the data's code for it.
    if is_monolingual and "" in (*model_languages, *data_languages):
        # One of the two does not name its language, so the words must tell.
        is_foreign = _has_foreign_words(model, gold)
        new_codes = {} if is_foreign else {model_languages[0]: data_languages[0]}
    else:
        is_foreign = set(model_languages).isdisjoint(data_languages)
        new_codes = {language: language for language in data_languages}

    dropped = set(model_languages) - set(new_codes)
    if is_foreign and is_monolingual:
        logger.info("the data seems to be of another language, so the model's lemmas are dropped")
    elif dropped:
        logger.info("the new model is for this data alone, and drops %d language(s)", len(dropped))
    model = model.with_languages_renamed(new_codes)

    if model.settings.get("xpos") and _has_other_xpos(model, gold, is_foreign):
        logger.info("XPOS: the model's tags are not this data's, so they are dropped")
        model = _without_xpos(model, new_codes.values())
    return model


def _has_foreign_words(model: StoredModel, gold: Sequence[Example]) -> bool:
    """Say whether the model knows so few of the words that they seem to be of another language."""
    forms = [form for example in gold for form in example.forms if form.isalpha()]
    if len(forms) < _MIN_WORDS_TO_TELL_LANGUAGE:
        return False
    unknown = sum(not model.vocabulary.word_id(form) for form in forms)
    return model.vocabulary.is_foreign(unknown / len(forms))


def _has_other_xpos(model: StoredModel, gold: Sequence[Example], is_foreign: bool) -> bool:
    """Say whether most XPOS in the data are new to the model. Without any, the language decides."""
    tags = [tag for example in gold for tag in example.annotation("xpos") if tag]
    if not tags:
        return is_foreign
    model_tags = set(model.section(Classes).cells.get("xpos", ()))
    return sum(tag in model_tags for tag in tags) < len(tags) / 2


def _without_xpos(model: StoredModel, languages: Iterable[str]) -> StoredModel:
    """Remove XPOS from these languages' analyses, and remove its classes and its head."""
    for language in languages:
        if model.has(Morphology, language):
            morphology = model.section(Morphology, language)
            analyses = [analysis._replace(xpos=EMPTY) for analysis in morphology.analyses]
            model = model.with_section(replace(morphology, analyses=analyses), language)
    classes = model.section(Classes)
    model = model.with_section(replace(classes, cells=classes.cells | {"xpos": []}))
    arrays = {name: array for name, array in model.arrays.items() if not name.startswith("xpos.")}
    return replace(model, settings={**model.settings, "xpos": False}, arrays=arrays)


def warn_of_new_classes(old: StoredModel, new: StoredModel) -> None:
    """Warn of the labels, tags and features that the data adds, since they may be typos."""
    _warn_of_added("labels", old.vocabulary.labels, new.vocabulary.labels)
    _warn_of_added("tags", old.vocabulary.tags, new.vocabulary.tags)
    for column in COLUMNS:
        # New lemma rules are to be expected, and the input's tag column was reported above.
        if column.name not in ("lemmas", new.shape.tags):
            _warn_of_added(f"{column.title} values", column.classes(old), column.classes(new))


def _warn_of_added(title: str, before: Iterable[str], after: Iterable[str]) -> None:
    old_values = set(_unlifted(before))
    added = [value for value in _unlifted(after) if value not in old_values]
    if not old_values or not added:
        return
    shown = ", ".join(map(quote, added[:_MAX_LISTED]))
    if len(added) > _MAX_LISTED:
        shown += ", ..."
    logger.warning("%s that are new to the model (%d): %s", title, len(added), shown)


def _unlifted(values: Iterable[str]) -> list[str]:
    """Return the distinct values. A lifted arc's label is cut at its tab, leaving the DEPREL."""
    return list(dict.fromkeys(value.partition("\t")[0] for value in values))
