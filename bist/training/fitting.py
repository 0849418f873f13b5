"""The settings that follow from the data: what it can teach, and how long that takes."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from bist.core.errors import BistError
from bist.core.example import Example, count_words
from bist.core.sentence import TAG_COLUMNS
from bist.core.settings import flag
from bist.core.word import EMPTY
from bist.morphology.columns import predicted
from bist.training.settings import Settings

logger = logging.getLogger(__name__)

FITTED = "epochs", "update_every", "splitter_epochs", "learning_rate", "word_dropout"

_ENOUGH_TO_ADAPT = 10_000  # words


def share_filled(gold: Sequence[Example], column: str) -> float:
    cells = (cell for example in gold for cell in example.cells.get(column, ()))
    return sum(cell not in ("", EMPTY) for cell in cells) / count_words(gold)


def for_columns(
    gold: list[Example], settings: Settings, known: Settings | None, names: str
) -> Settings:
    """The settings without what this data cannot teach. `known` are those of a model to adapt."""
    for column in predicted(vars(settings)):
        if share_filled(gold, column.name):
            continue
        if known and getattr(known, column.switch):
            logger.info("%s: the column is empty, so the model's head stays as it is", column.title)
        elif column.name == "upos":
            raise BistError(f"{names}: the UPOS column is empty, so use {flag('no_tagger')}")
        else:
            logger.info("%s: the column is empty, so it is left out", column.title)
            settings = Settings.given(vars(settings) | {column.switch: False})
    if settings.labels and (missing := sum(e.labels.count("") for e in gold)):
        if not known and not any(any(example.labels) for example in gold):
            logger.warning("%s: DEPREL is empty, so only heads are learned", names)
            settings = replace(settings, labels=False)
        elif not settings.partial:
            logger.warning("%s: %d word(s) have _ as DEPREL, and teach no label", names, missing)
    return _with_tag_column(settings, gold, names)


def _with_tag_column(settings: Settings, gold: list[Example], names: str) -> Settings:
    column = settings.tags if settings.tag_dim else "none"
    if column == "auto":
        column = "xpos" if share_filled(gold, "xpos") > 0.5 and not settings.xpos else "upos"
        if column == "upos" and settings.tagger:
            column = "none"
    if column in TAG_COLUMNS and not share_filled(gold, column):
        cause = f"the {column.upper()} column is empty; use --tags none, or name the other column"
        raise BistError(f"{names}: {cause}")
    logger.info("tags: %s", column.upper() if column in TAG_COLUMNS else column)
    return replace(settings, tags=column)


def for_size(settings: Settings, words: int, is_adapted: bool, fixed: Collection[str]) -> Settings:
    """Little data needs many epochs, of small and bold updates. `words` are those of an epoch."""
    epochs = 42 * (3000 / words) ** 0.2 / (2 if is_adapted else 1)
    scarcity = min(max((30_000 - words) / 25_000, 0), 1) if not is_adapted else 0
    # A few sentences, learned at the full rate, would undo what a model knows.
    caution = min(1.0, words / _ENOUGH_TO_ADAPT) if is_adapted else 1.0
    fitted = {
        "update_every": round(min(max(1.6 * words**0.5, 50), 1600)),
        "epochs": round(min(max(epochs, 5), 80)),
        "splitter_epochs": round(min(max(20 * (200_000 / words) ** 0.5, 5), 20)),
        "learning_rate": round(settings.learning_rate * caution * (1 + 0.75 * scarcity), 6),
        "word_dropout": round(settings.word_dropout * (1 + 7 * scarcity), 2),
    }
    settings = Settings.given(vars(settings) | {k: v for k, v in fitted.items() if k not in fixed})
    shown = words, settings.epochs, settings.update_every
    logger.info("for %d words: %d epochs, and an update every %d losses", *shown)
    return settings


def report_limits(settings: Settings, has_dev: bool) -> None:
    """Better said before hours of training than found out after them."""
    filled = {column.title for column in predicted(vars(settings))}
    lacking = [title for title in ("LEMMA", "UPOS", "XPOS", "FEATS") if title not in filled]
    limits = {
        "split running text by itself": not settings.splitter,
        f"parse words that lack {settings.tags.upper()}": settings.tags in TAG_COLUMNS,
        f"fill in {', '.join(lacking)}": bool(lacking),
        "give arcs that cross": not settings.nonprojective,
    }
    if found := [limit for limit, applies in limits.items() if applies]:
        logger.info("the model will not be able to: %s", "; ".join(found))
    if not has_dev:
        logger.log(
            logging.WARNING if settings.fit else logging.INFO,
            "without --dev there are no scores, the last epoch is kept instead of the best,"
            " and --confidence is not calibrated",
        )
