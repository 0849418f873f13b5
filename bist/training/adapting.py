"""Beyond the paper: what a trained model must forget, and what is new to it, under --init."""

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

_LISTED = 10  # of the labels and tags that are new to a model
_FEWEST_TO_JUDGE = 50  # words


def without_misfits(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    """The model without the languages that the data lacks, and without XPOS of another tag set."""
    forms = [form for example in gold for form in example.forms if form.isalpha()]
    unknown = sum(not model.vocabulary.word_id(form) for form in forms) / max(1, len(forms))
    known, wanted = languages_of(model) or [""], list(by_language(gold))
    is_foreign = not set(known) & set(wanted)
    if "" in (*known, *wanted) and not known[1:]:  # there is no name to go by
        is_foreign = len(forms) >= _FEWEST_TO_JUDGE and model.vocabulary.is_foreign(unknown)
        kept = {} if is_foreign else {known[0]: wanted[0]}
    else:
        kept = {language: language for language in wanted}
    if is_foreign and not known[1:]:
        logger.info("the data seems to be of another language, so the model's lemmas are dropped")
    elif dropped := set(known) - set(kept):
        logger.info("the new model is for this data alone, and drops %d language(s)", len(dropped))
    model, classes = model.with_languages_renamed(kept), model.section(Classes)

    tags = [t for e in gold for t in e.given("xpos") if t]
    old_tags = {*classes.cells.get("xpos", ())}
    is_other_set = 2 * sum(tag in old_tags for tag in tags) < len(tags) if tags else is_foreign
    if not (model.settings.get("xpos") and is_other_set):
        return model
    logger.info("XPOS: the model's tags are not this data's, so they are dropped")
    for language in (code for code in kept.values() if model.has(Morphology, code)):
        own = model.section(Morphology, language)
        analyses = [analysis._replace(xpos=EMPTY) for analysis in own.analyses]
        model = model.with_section(replace(own, analyses=analyses), language)
    return replace(
        model.with_section(replace(classes, cells=classes.cells | {"xpos": []})),
        settings={**model.settings, "xpos": False},
        arrays={n: array for n, array in model.arrays.items() if not n.startswith("xpos.")},
    )


def report_new(old: StoredModel, new: StoredModel) -> None:
    """A typo in the data would otherwise become a label without a word."""

    def plain(values: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(value.partition("\t")[0] for value in values)  # not as lifted

    lists = {
        name: (getattr(old.vocabulary, name), getattr(new.vocabulary, name))
        for name in ("labels", "tags")
    }
    for column in COLUMNS:
        if column.name not in ("lemmas", new.shape.tags):
            lists[f"{column.title} values"] = column.classes(old), column.classes(new)
    for shown, (before, after) in lists.items():
        known = plain(before)
        if known and (added := [value for value in plain(after) if value not in known]):
            listed = ", ".join(map(quote, added[:_LISTED])) + ", ..." * (len(added) > _LISTED)
            logger.warning("%s that are new to the model (%d): %s", shown, len(added), listed)
