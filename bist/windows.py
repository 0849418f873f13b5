"""Parsing a stream in windows of bounded size.

A window's sentences are sorted by length and batched, and rounding depends on the batch. So the
input alone decides where windows end, and any process can parse any window with the same result.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

from bist import text
from bist.conll import (
    EMPTY,
    ENDLESS_SENTENCE_LINES,
    TAG_COLUMNS,
    Block,
    Sentence,
    parse_block,
    split_blocks,
)
from bist.errors import BistError, quote
from bist.files import FilePath, check_encoding, read_line_chunks, source_name

if TYPE_CHECKING:
    from bist.network import Network

logger = logging.getLogger(__name__)

INPUT_FORMATS = ("conll", "tokens", "text")
MAX_WORDS = 2000
WINDOW_WORDS = 16_000
_FIRST_WINDOW_WORDS = 1000  # so that the first answer comes soon


@dataclass(frozen=True)
class InputOptions:
    input_format: str = "conll"
    encoding: str = "utf-8"
    language: str = "en"
    max_words: int = MAX_WORDS
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.input_format not in INPUT_FORMATS:
            raise BistError(f"--input-format must be one of {', '.join(INPUT_FORMATS)}")
        if not 1 <= self.max_words <= ENDLESS_SENTENCE_LINES // 2:
            raise BistError(f"--max-words must be between 1 and {ENDLESS_SENTENCE_LINES // 2}")


@dataclass(frozen=True)
class Window:
    blocks: list[Block]
    source: str
    is_first: bool
    paused: bool = False  # the writer waits, so it must get all answers now


@dataclass
class Summary:
    """What a parse met. `skipped` counts the sentences that were passed through unparsed."""

    sentences: int = 0
    words: int = 0
    skipped: int = 0
    unknown_tags: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Summary") -> None:
        self.sentences += other.sentences
        self.words += other.words
        self.skipped += other.skipped
        for tag, count in other.unknown_tags.items():
            # A wrong column can have as many distinct values as the corpus has words.
            is_listed = tag in self.unknown_tags or len(self.unknown_tags) < 100
            self.unknown_tags[tag if is_listed else "..."] += count

    def warn_of_unknown_tags(self, source: str) -> None:
        if unknown := self.unknown_tags.total():
            examples = ", ".join(quote(tag) for tag, _ in self.unknown_tags.most_common(3))
            message = f"{unknown} of {self.words} tags are unknown to the model ({examples})"
            if 2 * unknown > self.words:
                message += ": the column or the tag set is probably wrong, which ruins a parse"
            logger.warning("%s: %s", source, message)


@dataclass(frozen=True)
class ParsedWindow:
    text: str
    summary: Summary
    faults: list[str]  # of the skipped sentences


def read_windows(
    path: FilePath, options: InputOptions, offset: int = 0, line: int = 1
) -> Iterator[Window]:
    """A file's windows; or those from byte `offset` on, where one starts at `line`."""
    chunks = read_line_chunks(path, options.encoding, offset=offset, line=line, pauses=True)
    is_conll = options.input_format == "conll"
    if is_conll:
        # An endless sentence is refused early, unless it has to be passed through whole.
        blocks = split_blocks(chunks, line, inf if options.skip_invalid else ENDLESS_SENTENCE_LINES)
    elif options.input_format == "tokens":
        blocks = text.split_lines(chunks, line)
    else:
        blocks = text.split_paragraphs(chunks, line)

    source, is_first = source_name(path), not offset
    gathered: list[Block] = []
    words = 0
    for block in blocks:
        if block:
            gathered.append(block)
            # Estimates are enough, and keep this process from being the bottleneck of many.
            words += len(block.lines) if is_conll else sum(map(len, block.lines)) // 5 + 1
        if not block or words >= (_FIRST_WINDOW_WORDS if is_first else WINDOW_WORDS):
            yield Window(gathered, source, is_first, paused=not block)
            gathered, words, is_first = [], 0, is_first and not gathered
    if gathered:
        yield Window(gathered, source, is_first)


def parse_window(network: "Network", window: Window, options: InputOptions) -> ParsedWindow:
    sentences: list[Sentence] = []
    pieces: list[Sentence | str] = []  # with the text of those skipped
    faults = []

    def skip(error: BistError, unchanged: str) -> None:
        if not options.skip_invalid:
            raise error
        faults.append(f"{error}; passed through unparsed")
        pieces.append(unchanged)

    for block in window.blocks:
        try:
            found = _sentences_of(block, window.source, options)
        except BistError as error:
            if options.input_format != "conll":  # plain text has no malformed sentences
                raise
            skip(error, "\n".join(block.lines) + "\n\n")
            continue
        for sentence in found:
            try:
                check_length(sentence, options.max_words)
            except BistError as error:
                skip(error, sentence.to_conll())
            else:
                sentences.append(sentence)
                pieces.append(sentence)

    if window.is_first:
        require_tags(sentences, network.settings.tags)
    summary = summarise(network, sentences)
    summary.skipped = len(faults)
    network.annotate(sentences)
    texts = [piece if isinstance(piece, str) else piece.to_conll() for piece in pieces]
    return ParsedWindow("".join(texts), summary, faults)


def _sentences_of(block: Block, source: str, options: InputOptions) -> list[Sentence]:
    if options.input_format == "conll":
        return [parse_block(block, source)]
    if options.input_format == "tokens":
        return [text.from_tokens(block, source)]
    return text.from_text(block, source, options.language)


def check_length(sentence: Sentence, max_words: int) -> None:
    if len(sentence) > max_words:
        cause = f"a sentence of {len(sentence)} words, over the limit of {max_words} (--max-words)"
        raise sentence.error(cause)


def require_tags(sentences: Sequence[Sentence], tags: str) -> None:
    """Refuse sentences of which none has anything in the tag column that a model reads."""
    sentences = list(filter(None, sentences))
    column = TAG_COLUMNS.get(tags)
    if column and sentences and all(set(s.column(column)) == {EMPTY} for s in sentences):
        raise sentences[0].error(
            f"the model needs tags, but {tags.upper()} (column {column + 1}) is empty:"
            " tag the input, or use a model trained with --tags none or --preset modern"
        )


def summarise(network: "Network", sentences: Sequence[Sentence]) -> Summary:
    summary = Summary(sum(map(bool, sentences)), sum(map(len, sentences)))
    if column := TAG_COLUMNS.get(network.settings.tags):
        known = network.vocabulary.tag_ids
        if {row[column] for sentence in sentences for row in sentence.rows} - known.keys():
            tags = (tag for sentence in sentences for tag in sentence.column(column))
            summary.unknown_tags.update(tag for tag in tags if tag not in known)
    return summary
