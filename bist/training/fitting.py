"""Adjusting the settings to the data: to what it annotates, and with --fit to its size.

Throughout, `gold` is the training data, and `file_names` names its files in messages.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from bist.core.errors import BistError
from bist.core.example import Example, count_words
from bist.core.sentence import TAG_COLUMNS
from bist.core.settings import flag
from bist.core.word import EMPTY
from bist.formats.stored import StoredModel
from bist.morphology.columns import predicted
from bist.training.settings import Settings

logger = logging.getLogger(__name__)

FITTED_TO_SIZE = "epochs", "update_every", "splitter_epochs", "learning_rate", "word_dropout"

_SCARCE_WORDS = 5_000  # a treebank of this size or less gets the highest rate and word dropout
_AMPLE_WORDS = 30_000  # one of this size or more gets the preset's
_WORDS_TO_ADAPT_AT_FULL_RATE = 10_000


def for_missing_spacing(
    settings: Settings, initial: StoredModel | None, file_names: str, is_demanded: bool
) -> Settings:
    """Handle a treebank from which no splitter can be learned.

    The splitter of an `initial` model stays. Otherwise there is none, which is an error if a flag
    has demanded one.
    """
    if initial and initial.settings.get("splitter"):
        logger.info("splitter: the treebank records no spacing, so the model's stays as it is")
        return settings
    cause = "the treebank records no spacing (# text or SpaceAfter=No) for a splitter to learn"
    if is_demanded:
        raise BistError(f"{file_names}: {cause}; use --no-splitter")
    logger.warning("%s: %s, so the model will not read running text by itself", file_names, cause)
    return replace(settings, splitter=False)


def for_columns(
    settings: Settings, gold: Sequence[Example], old: Settings | None, file_names: str
) -> Settings:
    """Switch off the prediction of empty columns, even DEPREL, and choose the tag column to read.

    `old` are the settings of the model of --init, which goes on predicting what it did.
    """
    settings = _without_empty_columns(settings, gold, old, file_names)
    settings = _for_missing_labels(settings, gold, old, file_names)
    return replace(settings, tags=_tag_column(settings, gold, file_names))


def _share_filled(gold: Sequence[Example], column: str) -> float:
    """Return the share of the words that have a value in this column."""
    cells = (cell for example in gold for cell in example.cells.get(column, ()))
    return sum(cell not in ("", EMPTY) for cell in cells) / count_words(gold)


def _without_empty_columns(
    settings: Settings, gold: Sequence[Example], old: Settings | None, file_names: str
) -> Settings:
    for column in predicted(vars(settings)):
        if _share_filled(gold, column.name) > 0:
            continue
        if old and getattr(old, column.switch):
            logger.info("%s: the column is empty, so the model's head stays as it is", column.title)
        elif column.name == "upos":
            raise BistError(f"{file_names}: the UPOS column is empty, so use {flag('no_tagger')}")
        else:
            logger.info("%s: the column is empty, so it is left out", column.title)
            settings = Settings.from_flags(vars(settings) | {column.switch: False})
    return settings


def _for_missing_labels(
    settings: Settings, gold: Sequence[Example], old: Settings | None, file_names: str
) -> Settings:
    """Warn of words without a DEPREL. If all lack one, a new model learns heads only."""
    unlabelled = sum(example.labels.count("") for example in gold)
    if not settings.labels or not unlabelled:
        return settings
    if not old and not any(any(example.labels) for example in gold):
        logger.warning("%s: DEPREL is empty, so only heads are learned", file_names)
        return replace(settings, labels=False)
    if not settings.partial:
        logger.warning(
            "%s: %d word(s) have _ as DEPREL, and teach no label", file_names, unlabelled
        )
    return settings


def _tag_column(settings: Settings, gold: Sequence[Example], file_names: str) -> str:
    """Return "xpos", "upos" or "none". `--tags auto` never takes a column that is predicted."""
    if not settings.tag_dim:
        column = "none"
    elif settings.tags != "auto":
        column = settings.tags
    elif _share_filled(gold, "xpos") > 0.5 and not settings.xpos:
        column = "xpos"
    elif not settings.tagger:
        column = "upos"
    else:
        column = "none"
    if column in TAG_COLUMNS and _share_filled(gold, column) == 0:
        cause = f"the {column.upper()} column is empty; use --tags none, or name the other column"
        raise BistError(f"{file_names}: {cause}")
    logger.info("tags: %s", column.upper() if column in TAG_COLUMNS else column)
    return column


def for_size(settings: Settings, words: int, is_adapted: bool, fixed: Collection[str]) -> Settings:
    """Beyond the paper: fit the run to the `words` of an epoch, but keep the `fixed` settings.

    Less data gets more epochs and more frequent updates. A new model then also gets a higher
    learning rate and more word dropout; a model that `is_adapted` gets a lower learning rate.
    """
    epochs = 42 * (3000 / words) ** 0.2
    if is_adapted:
        epochs /= 2
        # A few sentences, learned at the full rate, would undo what the model knows.
        learning_rate = settings.learning_rate * min(1.0, words / _WORDS_TO_ADAPT_AT_FULL_RATE)
        word_dropout = settings.word_dropout
    else:
        scarcity = _clipped((_AMPLE_WORDS - words) / (_AMPLE_WORDS - _SCARCE_WORDS), 0, 1)
        learning_rate = settings.learning_rate * (1 + 0.75 * scarcity)
        word_dropout = settings.word_dropout * (1 + 7 * scarcity)
    fitted = {
        "update_every": round(_clipped(1.6 * words**0.5, 50, 1600)),
        "epochs": round(_clipped(epochs, 5, 80)),
        "splitter_epochs": round(_clipped(20 * (200_000 / words) ** 0.5, 5, 20)),
        "learning_rate": round(learning_rate, 6),
        "word_dropout": round(word_dropout, 2),
    }
    changes = {name: value for name, value in fitted.items() if name not in fixed}
    settings = Settings.from_flags(vars(settings) | changes)
    logger.info(
        "for %d words: %d epochs, and an update every %d losses",
        words,
        settings.epochs,
        settings.update_every,
    )
    return settings


def _clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
