"""Beyond the paper: what a trained model must forget, and what is new to it, under --init."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bist.analysis.columns import COLUMNS
from bist.core.errors import quote
from bist.core.example import Example
from bist.core.settings import Settings
from bist.core.usage import Usage
from bist.core.vocab import Vocabulary
from bist.core.word import EMPTY
from bist.formats.modelfile import StoredModel

logger = logging.getLogger(__name__)

_LISTED = 10  # of the labels and tags that are new to a model
_FEWEST_TO_JUDGE = 50  # words


def without_misfits(model: StoredModel, gold: Sequence[Example]) -> StoredModel:
    """The model without its XPOS, if the data has another tag set or is of another language."""
    vocabulary = model.vocabulary
    forms = [form for example in gold for form in example.forms if form.isalpha()]
    unknown = sum(not vocabulary.word_id(form) for form in forms) / max(1, len(forms))
    is_foreign = len(forms) >= _FEWEST_TO_JUDGE and vocabulary.is_foreign(unknown)
    if is_foreign and "" in vocabulary.usages:
        logger.info("the data seems to be of another language, so the model's lemmas are dropped")
        vocabulary = replace(vocabulary, usages={"": Usage()})
    if dropped := set(vocabulary.languages) - {example.language for example in gold}:
        logger.info("the new model is for this data alone, and drops %d language(s)", len(dropped))

    old_tags = set(vocabulary.classes.get("xpos", ()))
    tags = [tag for example in gold for tag in example.given("xpos") if tag]
    is_other_set = 2 * sum(tag in old_tags for tag in tags) < len(tags) if tags else is_foreign
    if not (model.settings.xpos and is_other_set):
        return replace(model, vocabulary=vocabulary)
    logger.info("XPOS: the model's tags are not this data's, so they are dropped")
    usages = {name: _without_xpos(usage) for name, usage in vocabulary.usages.items()}
    return replace(
        model,
        settings=replace(model.settings, xpos=False),
        vocabulary=replace(vocabulary, classes=vocabulary.classes | {"xpos": []}, usages=usages),
        arrays={n: array for n, array in model.arrays.items() if not n.startswith("xpos.")},
    )


def _without_xpos(usage: Usage) -> Usage:
    cells = (analysis.split("\t") for analysis in usage.analyses)
    return replace(usage, analyses=[f"{upos}\t{EMPTY}\t{feats}" for upos, _, feats in cells])


def report_new(old: Vocabulary, new: Vocabulary, settings: Settings) -> None:
    """A typo in the data would otherwise become a label without a word."""

    def plain(values: Iterable[str]) -> dict[str, None]:
        return dict.fromkeys(value.partition("\t")[0] for value in values)  # not as lifted

    lists = {"labels": (old.labels, new.labels), "tags": (old.tags, new.tags)}
    for column in COLUMNS:
        if column.name not in ("lemmas", settings.tags):
            lists[f"{column.title} values"] = column.classes(old), column.classes(new)
    for shown, (before, after) in lists.items():
        known = plain(before)
        if known and (added := [value for value in plain(after) if value not in known]):
            listed = ", ".join(map(quote, added[:_LISTED])) + ", ..." * (len(added) > _LISTED)
            logger.warning("%s that are new to the model (%d): %s", shown, len(added), listed)
