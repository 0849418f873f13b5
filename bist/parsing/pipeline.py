"""One window's way: items, sentences, examples, analyses, and sentences again."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from bist.analysis.analyser import Analyser, clear_predicted
from bist.analysis.given import arcs_to_keep, require_tags
from bist.core.errors import BistError
from bist.core.sentence import (
    CONFIDENCE,
    DEPS,
    EMPTY,
    MISC,
    UPOS,
    Sentence,
    check_length,
    is_empty,
    with_misc,
)
from bist.core.vocab import Example
from bist.formats.conll import Block, parse_block
from bist.formats.text import Passage, TextToken, given_tokens, sentence_of
from bist.parsing import spacy_rules
from bist.parsing.models import ModelSource, OpenModel
from bist.parsing.options import Options
from bist.parsing.summary import Summary, summarise
from bist.parsing.windows import Window

logger = logging.getLogger(__name__)

_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+\t")
_SENT_ID = re.compile(r"#\s*sent_id\s*=\s*")


@dataclass
class ParsedWindow:
    summary: Summary = field(default_factory=Summary)
    faults: list[str] = field(default_factory=list)  # of the skipped sentences
    sentences: list[list[Sentence]] = field(default_factory=list)  # of each item
    text: str = ""  # instead of the sentences, since it is cheaper to send


def parse_window(
    model: ModelSource | OpenModel, options: Options, as_text: bool, window: Window
) -> ParsedWindow:
    """This is all that a worker runs; it is sent the model's source."""
    model = model.open() if isinstance(model, ModelSource) else model
    analyser, parsed = model.analyser, ParsedWindow()
    sentences: list[Sentence] = []
    examples: list[Example] = []
    output: list[Sentence | str] = []  # with the text of what is skipped

    def skip(error: BistError, unchanged: str) -> None:
        if not options.skip_invalid:
            raise error
        parsed.faults.append(f"{error}; passed through unparsed")
        output.append(unchanged)

    for item, found in zip(window.items, _sentences(window, model, options), strict=True):
        if isinstance(found, BistError):
            skip(found, "\n".join(cast(Block, item).lines) + "\n\n")
            continue
        parsed.sentences.append(found)
        for sentence in found:
            try:
                example = _example(sentence, analyser, options)
            except BistError as error:
                skip(error, sentence.to_conll())
                continue
            output.append(sentence)
            if sentence.rows:
                sentences.append(sentence)
                examples.append(example)

    if window.is_first or options.input_format != "conll":
        require_tags(sentences, analyser.settings.tags)
    _analyse(sentences, examples, analyser, options)
    parsed.summary = summarise(sentences, analyser.settings, analyser.vocabulary)
    parsed.summary.skipped = len(parsed.faults)
    if as_text:
        parsed.text = "".join(
            [part if isinstance(part, str) else part.to_conll() for part in output]
        )
        parsed.sentences = []
    return parsed


def _sentences(
    window: Window, model: OpenModel, options: Options
) -> Iterator[list[Sentence] | BistError]:
    """Those of each item, which are ours to change; or why a block is none."""
    texts = [item.text for item in window.items if isinstance(item, Passage)]
    tokens = iter(_tokens(texts, model, options))
    marks = options.input_format == "lines" or options.uses_splitter(model.analyser.settings)
    for item in window.items:
        if isinstance(item, Passage):
            yield list(_passage_sentences(item, next(tokens), window.source, options, marks))
        elif isinstance(item, Sentence):
            yield [item.copy()]
        else:
            try:
                yield [parse_block(item, window.source)]
            except BistError as error:
                yield error


def _tokens(
    texts: list[str], model: OpenModel, options: Options
) -> Iterable[list[list[TextToken]]]:
    """The tokens of each sentence of each text."""
    is_running = options.input_format == "text"
    if options.input_format == "tokens":
        return ([given_tokens(text)] for text in texts)
    if model.splitter and options.uses_splitter(model.analyser.settings):
        return model.splitter(texts, is_running)
    return (spacy_rules.split(text, options.language or "en", is_running) for text in texts)


def _passage_sentences(
    passage: Passage, sentences: list[list[TextToken]], source: str, options: Options, marks: bool
) -> Iterator[Sentence]:
    """With `marks`, comments say where documents and paragraphs start."""
    opening = {"document": ["# newdoc", "# newpar"], "paragraph": ["# newpar"], "": []}
    comments = opening[passage.opens if marks else ""]
    place = f"{passage.line}.{passage.part}" if passage.part else passage.line
    for count, tokens in enumerate(sentences, 1):
        sent_id = f"{place}-{count}" if options.input_format == "text" else place
        next_start = sentences[count][0].start if count < len(sentences) else None
        comments = [*comments, f"# sent_id = {sent_id}"]
        yield sentence_of(tokens, passage, source, comments, next_start, options.offsets)
        comments = []


def _example(sentence: Sentence, analyser: Analyser, options: Options) -> Example:
    """What the network reads. This raises all that can be wrong with one sentence."""
    check_length(sentence, options.max_words)
    needed = "HEAD", "DEPREL", *["MISC"] * options.confidence
    if sentence.layout and (missing := [name for name in needed if name not in sentence.layout]):
        raise sentence.error(f"global.columns must name {' and '.join(missing)}, for the parse")
    example = Example.of(sentence, analyser.settings)
    if not options.keep_arcs:
        return example
    kept = arcs_to_keep(sentence, analyser.vocabulary, not analyser.settings.nonprojective)
    return example._replace(heads=kept.heads, labels=kept.labels)


def _analyse(
    sentences: list[Sentence], examples: list[Example], analyser: Analyser, options: Options
) -> None:
    for sentence in sentences:
        if options.retag:
            clear_predicted(sentence, analyser.settings)
            _drop_graph(sentence)
        if options.id_prefix:
            _prefix_id(sentence, options.id_prefix)
        for row in sentence.rows if CONFIDENCE in "".join(sentence.rows[0][MISC:]) else ():
            row[MISC] = with_misc(row[MISC], CONFIDENCE, None)  # it was of another parse
    untagged = (is_empty(row[UPOS]) for sentence in sentences for row in sentence.rows)
    needs_columns = bool(analyser.settings.predicted) and any(untagged)
    analyses = analyser(examples, options.confidence, needs_columns)
    for sentence, analysis in zip(sentences, analyses, strict=True):
        analysis.write(sentence)


def _drop_graph(sentence: Sentence) -> None:
    for row in sentence.rows if len(sentence.rows[0]) > DEPS else ():
        row[DEPS] = EMPTY
    sentence.other_lines[:] = [
        line for line in sentence.other_lines if not _EMPTY_NODE.match(line[1])
    ]


def _prefix_id(sentence: Sentence, prefix: str) -> None:
    for index, (words_before, line) in enumerate(sentence.other_lines):
        if found := _SENT_ID.match(line):
            sentence.other_lines[index] = words_before, found[0] + prefix + line[found.end() :]


def gathered(windows: Iterable[ParsedWindow], total: Summary) -> Iterator[ParsedWindow]:
    """The one loop over results: it reports their faults, and adds them up."""
    for window in windows:
        for fault in window.faults:
            logger.warning("%s", fault)
        total.add(window.summary)
        yield window
