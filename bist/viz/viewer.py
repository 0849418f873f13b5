"""`view`: trees as one page that works offline, or as one picture."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from bist.core.errors import BistError, quote
from bist.evaluation.comparison import WHOLE_LABELS, Compared, compare_words, with_numbers
from bist.evaluation.sides import Treebank
from bist.formats.conll import sentences_of
from bist.formats.files import File, is_named, source_name
from bist.formats.output import format_for, protect_inputs, write_text
from bist.viz import page
from bist.viz.trees import stacked_svg

logger = logging.getLogger(__name__)

PICTURE_WORDS = 20_000


def view(
    parse: Treebank,
    output: File,
    *,
    gold: Treebank | None = None,
    format: str | None = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    ids: Sequence[str] = (),
    convention: str | None = None,
) -> None:
    """Draw a file or sentences as "html" or "svg"; by default, as the output's name says."""
    if limit is not None and limit < 1:
        raise BistError("--limit must be at least 1")
    kind = format_for(output, format, ["html", "svg"])
    if gold == "":
        logger.warning("--gold is empty, and is ignored")
    if convention and not gold:
        logger.warning("--convention has no effect without --gold")
    named: list[Any] = [side for side in (parse, gold) if is_named(side)]
    protect_inputs(output, named)
    sentences: Iterable[Compared] = map(Compared, sentences_of(parse, encoding))
    if gold:
        sentences = compare_words(gold, parse, convention or WHOLE_LABELS, encoding)
    sentences = with_numbers(sentences)
    if ids:
        sentences = _chosen(sentences, [ids] if isinstance(ids, str) else ids)
    sentences = islice(sentences, min(limit or sys.maxsize, sys.maxsize))
    advice = "Choose others with --id."
    if kind == "html":
        title = Path(source_name(named[0])).name if is_named(parse) else "Trees"
        return write_page(output, sentences, title, bool(gold), advice)
    write_text(output, stacked_svg(page.within(sentences, PICTURE_WORDS, left_out := list[str]())))
    for note in left_out:
        logger.warning("%s %s", note, advice)


def write_page(
    output: File, sentences: Iterable[Compared], title: str, has_gold: bool, advice: str
) -> None:
    drawn = page.within(sentences, page.PAGE_WORDS, left_out := list[str]())
    write_text(output, _page(drawn, title, has_gold, left_out))
    for note in left_out:
        logger.warning("%s %s", note, advice)


def _chosen(sentences: Iterable[Compared], ids: Sequence[str]) -> list[Compared]:
    wanted = set(ids)
    found = [compared for compared in sentences if compared.name in wanted]
    if missing := wanted - {compared.name for compared in found}:
        raise BistError(
            f"--id: no sentence has the sent_id, or without one the number, {quote(min(missing))}"
        )
    return found


def _page(
    sentences: Iterable[Compared], title: str, has_gold: bool, left_out: list[str]
) -> Iterator[str]:
    opening = f"{page.page_start(title)}{page.controls(has_gold)}<main>\n"
    for figure in page.figures(sentences):
        yield opening + figure
        opening = ""  # held back until now, so that an unreadable file prints nothing
    yield f"{opening}</main><p>{''.join(left_out)}</p>{page.page_end()}"
