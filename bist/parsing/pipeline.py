"""One window's way through the stages of its models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bist.analysis.given import require_tags
from bist.core.errors import BistError, error_at
from bist.core.sentence import (
    FEATS,
    LEMMA,
    XPOS,
    Sentence,
    Span,
)
from bist.core.word import EMPTY
from bist.formats.conll import Block, parse_block
from bist.formats.text import Passage
from bist.parsing.items import Unreadable, sentences_of_items
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.stages import Prepared, opened
from bist.parsing.summary import Summary, summarise
from bist.parsing.windows import Window

ByItem = list[list[Sentence] | Unreadable]

_ONLY_TEXTS = "# text lines without words; give the texts alone, with --input-format lines"


class ItemText(NamedTuple):
    """An item's sentences as CoNLL, which is cheaper to send and to store than they are."""

    provenance: str
    text: str
    spans: Sequence[Sequence[Span]] = ()  # of each sentence's words, if they are wanted


def parse_window(options: Options, window: Window) -> tuple[ByItem, Summary]:
    try:
        by_item = split_window(options, window)
        return by_item, analyse_window(options, window, by_item)
    except MemoryError:
        raise _out_of_memory(window) from None


def write_window(
    options: Options, with_spans: bool, window: Window
) -> tuple[list[ItemText], Summary]:
    by_item, summary = parse_window(options, window)
    written = []
    for found in by_item:
        if isinstance(found, Unreadable):
            written.append(ItemText("", "\n".join([*found.lines, "\n"]) if found.lines else ""))
        else:
            spans = [sentence.spans for sentence in found] if with_spans else ()
            provenance = found[0].provenance if found else ""
            written.append(ItemText(provenance, "".join(map(Sentence.to_conll, found)), spans))
    return written, summary


def sentences_in(window: Window, written: Iterable[ItemText]) -> Iterator[Sentence]:
    """As they were before they were written, with their documents' fields as those came."""
    for item, (provenance, text, spans) in zip(window.items, written, strict=True):
        document = item.document if isinstance(item, Passage) else None
        layout = getattr(item, "layout", ())
        for lines, own in zip(text.split("\n\n"), spans, strict=False):
            sentence = parse_block(
                Block(getattr(item, "line", 1), lines.split("\n"), layout), window.source
            )
            yield replace(sentence, spans=own, document=document, provenance=provenance)


def _by_choice(
    window: Window, options: Options
) -> Iterator[tuple[ModelSource | None, Options, list[int]]]:
    """The places of the items that are parsed alike, so that mixed languages still fill batches."""
    places = defaultdict(list)
    for place, choice in enumerate(window.choices):
        places[choice].append(place)
    for (model, language), own in places.items():
        yield model, replace(options, language=language), own


def split_window(options: Options, window: Window) -> ByItem:
    found: dict[int, list[Sentence] | Unreadable] = {}
    for model, own, places in _by_choice(window, options):
        items = [window.items[place] for place in places]
        found.update(zip(places, sentences_of_items(items, window.source, model, own), strict=True))
    return [found[place] for place in range(len(found))]


def analyse_window(
    options: Options, window: Window, by_item: ByItem, tag: bool = True, parse: bool = True
) -> Summary:
    """In place."""
    summary, used = Summary(), _used_columns(window, by_item)

    def skip(error: BistError, outcome: str = "passed through unparsed") -> None:
        if not options.skip_invalid:
            raise error
        summary.skip(f"{error}; {outcome}")

    for error, lines in (found for found in by_item if isinstance(found, Unreadable)):
        skip(error, "passed through unparsed" if lines else "left out")
    for model, own, places in _by_choice(window, options):
        if not model:
            continue
        stages, prepared = opened(model), list[Prepared]()
        for place, found in ((place, by_item[place]) for place in places):
            for sentence in () if isinstance(found, Unreadable) else found:
                try:
                    if sentence.rows:
                        prepared.append(stages.prepare(sentence, own, used[place]))
                    elif window.is_first and not prepared and sentence.comment("text"):
                        raise sentence.error(_ONLY_TEXTS)
                except BistError as error:
                    skip(error)
        if window.is_first or any(isinstance(item, Passage) for item in window.items):
            require_tags([each.sentence for each in prepared], stages.model.shape.tags)
        stages.analyse(prepared, own, tag, parse)
        summary.add(summarise(prepared, stages, own.language))
    summary.empty_documents = sum(isinstance(i, Passage) and not i.text for i in window.items)
    return summary


def _used_columns(window: Window, by_item: ByItem) -> list[set[int]]:
    """For each item, the columns that its file fills anywhere in this window or before it."""
    used: dict[object, set[int]] = defaultdict(set)
    files = [
        item.document and item.document.source if isinstance(item, Block) else None
        for item in window.items
    ]
    for item, file, found in zip(window.items, files, by_item, strict=True):
        if isinstance(item, Block | Sentence) and not isinstance(found, Unreadable):
            unseen = {LEMMA, XPOS, FEATS} - used[file]
            used[file] |= {
                c
                for c in unseen
                if any(row[c] != EMPTY and row[c].strip() for row in found[0].rows)
            }
            used[file] |= getattr(item, "used", set())
    return [used[file] for file in files]


def _out_of_memory(window: Window) -> BistError:
    """The longest item is the likely cause."""
    sizes = (
        (len(item.text) if isinstance(item, Passage) else len(item.lines), item)
        for item in window.items
        if isinstance(item, Block | Passage)
    )
    if not (longest := max(sizes, key=lambda pair: pair[0], default=(0, None))[1]):
        return BistError(f"{window.source}: out of memory")
    source, line = (
        (longest.document.source, longest.document.line) if longest.document else (window.source, 0)
    )
    cause = "out of memory; this is the longest sentence nearby, and --max-words limits those"
    return error_at(source, line or longest.line, cause)
