"""One window's way: items, sentences, examples, analyses, and sentences again."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from bist.analysis.columns import clear_predicted, predicted
from bist.analysis.given import arcs_to_keep, require_tags
from bist.core.errors import BistError, error_at
from bist.core.example import Example
from bist.core.sentence import DEPS, FORM, LEMMA, MISC, UPOS, Sentence, check_length
from bist.core.usage import UNKNOWN_LANGUAGE
from bist.core.word import CONFIDENCE, EMPTY, is_empty, with_misc
from bist.formats.conll import Block
from bist.formats.text import Passage
from bist.parsing.items import Unreadable, sentences_of_items
from bist.parsing.models import ModelSource, OpenModel
from bist.parsing.options import Options
from bist.parsing.summary import Summary, summarise
from bist.parsing.windows import Window

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
ByItem = list[list[Sentence] | Unreadable]

_ONLY_TEXTS = "# text lines without words; give the texts alone, with --input-format lines"
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+\t")


@dataclass
class Parsed(Generic[Result]):
    result: Result
    summary: Summary
    faults: list[str]  # of what was skipped


Step = Callable[[OpenModel, Options, Window], Parsed[Result]]


def parse_window(model: OpenModel, options: Options, window: Window) -> Parsed[ByItem]:
    try:
        return _parse_window(model, options, window)
    except MemoryError:
        raise _out_of_memory(window) from None


def parse_to_text(model: OpenModel, options: Options, window: Window) -> Parsed[str]:
    """As CoNLL, which is also cheaper to send than sentences are."""
    parsed, texts = parse_window(model, options, window), []
    for found in parsed.result:
        if isinstance(found, Unreadable):
            texts.append("\n".join(found.lines) + "\n\n" * bool(found.lines))
        else:
            texts += map(Sentence.to_conll, found)
    return Parsed("".join(texts), parsed.summary, parsed.faults)


def in_worker(
    step: Step[Result], source: ModelSource, options: Options, window: Window
) -> Parsed[Result]:
    """This is all that another process runs. It opens the model once."""
    return step(source.open(), options, window)


def _parse_window(model: OpenModel, options: Options, window: Window) -> Parsed[ByItem]:
    by_item = list(sentences_of_items(window, model, options))
    sentences, examples, faults = list[Sentence](), list[Example](), list[str]()

    def skip(error: BistError, outcome: str) -> None:
        if not options.skip_invalid:
            raise error
        faults.append(f"{error}; {outcome}")

    for found in by_item:
        if isinstance(found, Unreadable):
            skip(found.error, "passed through unparsed" if found.lines else "left out")
            continue
        for sentence in found:
            try:
                if sentence.rows:
                    examples.append(_example(sentence, model, options))
                    sentences.append(sentence)
                elif window.is_first and not sentences and sentence.comment("text"):
                    raise sentence.error(_ONLY_TEXTS)
            except BistError as error:
                skip(error, "passed through unparsed")

    settings, vocabulary = model.analyser.settings, model.analyser.vocabulary
    if window.is_first or any(isinstance(item, Passage) for item in window.items):
        require_tags(sentences, settings.tags)
    _analyse(sentences, examples, model, options)
    summary = summarise(sentences, examples, settings, vocabulary)
    summary.skipped = len(faults)
    summary.empty_documents = sum(
        isinstance(item, Passage) and not item.text for item in window.items
    )
    return Parsed(by_item, summary, faults)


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
        (longest.heading.source, longest.heading.line) if longest.heading else (window.source, 0)
    )
    cause = "out of memory; this is the longest sentence nearby, and --max-words limits those"
    return error_at(source, line or longest.line, cause)


def _example(sentence: Sentence, model: OpenModel, options: Options) -> Example:
    """What the network reads. This raises all that can be wrong with one sentence."""
    settings = model.analyser.settings
    check_length(sentence, options.max_words)
    needed = "HEAD", "DEPREL", *["MISC"] * options.confidence
    if sentence.layout and (missing := [name for name in needed if name not in sentence.layout]):
        raise sentence.error(f"global.columns must name {' and '.join(missing)}, for the parse")
    example = Example.of(sentence, settings)
    if options.keep_arcs:
        kept = arcs_to_keep(sentence, model.analyser.vocabulary, not settings.nonprojective)
        example = example._replace(heads=kept.heads, labels=kept.labels)
    if (
        settings.agreement
        and not options.retag
        and any(row[UPOS] != EMPTY for row in sentence.rows)
    ):
        example = example._replace(cells={c.name: c.read(sentence) for c in predicted(settings)})
    if model.identify:
        example = example._replace(language=_language(sentence, model, options))
    return example


def _language(sentence: Sentence, model: OpenModel, options: Options) -> str:
    """That of --language, of the sentence's own comment, or else of its words."""
    assert model.identify
    stated = sentence.comment("lang")
    language = options.language or (None if options.retag else stated)
    language = language or model.identify([[token.form for token in sentence.tokens()]])[0]
    if language != stated:
        sentence.set_comment("lang", language)
    return language if language in model.analyser.vocabulary.usages else UNKNOWN_LANGUAGE


def _analyse(
    sentences: list[Sentence], examples: list[Example], model: OpenModel, options: Options
) -> None:
    analyser, settings = model.analyser, model.analyser.settings
    for sentence in sentences:
        if options.retag:
            clear_predicted(sentence, settings)
            _drop_graph(sentence)
        for row in sentence.rows:
            if len(row) > MISC and CONFIDENCE in row[MISC]:  # it was of another parse
                row[MISC] = with_misc(row[MISC], CONFIDENCE, None)
    untagged = (is_empty(row[UPOS]) for sentence in sentences for row in sentence.rows)
    needs_columns = settings.agreement or (bool(predicted(settings)) and any(untagged))
    analyses = analyser(examples, options.confidence, needs_columns, options.constraints)
    for sentence, analysis in zip(sentences, analyses, strict=True):
        analysis.write(sentence)
    if not options.encoding.lower().startswith("utf"):
        for row in (row for sentence in sentences for row in sentence.rows):
            if row[LEMMA].encode(options.encoding, "ignore").decode(options.encoding) != row[LEMMA]:
                row[LEMMA] = row[FORM]  # which the encoding is known to hold


def _drop_graph(sentence: Sentence) -> None:
    for row in sentence.rows if len(sentence.rows[0]) > DEPS else ():
        row[DEPS] = EMPTY
    sentence.other_lines[:] = [
        line for line in sentence.other_lines if not _EMPTY_NODE.match(line[1])
    ]


def gathered(windows: Iterable[Parsed[Result]], total: Summary) -> Iterator[Result]:
    """The one loop over results: it reports their faults, and adds them up."""
    for window in windows:
        for fault in window.faults:
            logger.warning("%s", fault)
        total.add(window.summary)
        yield window.result
