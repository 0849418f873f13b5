"""From a window's items to their sentences, split but not yet parsed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

from bist.analysis.splitter import Split
from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.formats.conll import NO_ROW, Block, parse_block
from bist.formats.documents import BadRow
from bist.formats.text import Passage, given_tokens, sentence_of
from bist.parsing import spacy_rules
from bist.parsing.models import OpenModel
from bist.parsing.options import Options
from bist.parsing.windows import Window

_SENT_ID = re.compile(r"^(#\s*sent_id\s*=\s*)")
_FINAL_PUNCTUATION = re.compile(r"[.!?\u3002\uff01\uff1f]+")


class Unreadable(NamedTuple):
    error: BistError
    lines: Sequence[str] = ()  # to pass through


def sentences_of_items(
    window: Window, model: OpenModel, options: Options
) -> Iterator[list[Sentence] | Unreadable]:
    """Those of each item, which are ours to change."""
    texts = [item.text for item in window.items if isinstance(item, Passage)]
    splits = iter(split(texts, model, options) if texts else ())
    marks = options.text_format == "lines" or options.uses_splitter(model.analyser.settings)
    own_prefix = normalize("NFC", options.id_prefix.replace("/", ":"))
    for item in window.items:
        if isinstance(item, Sentence):
            yield [item.copy()]
        elif isinstance(item, BadRow):
            yield Unreadable(BistError(item.message))
        else:
            prefix = own_prefix + (item.heading.id_prefix() if item.heading else "")
            source = item.heading.source if item.heading else window.source
            if isinstance(item, Passage):
                yield list(_of_passage(item, next(splits), source, prefix, options, marks))
            else:
                yield _of_block(item, source, prefix)


def split(texts: list[str], model: OpenModel, options: Options) -> list[list[Split]]:
    """The sentences of each text."""
    is_running = options.text_format == "text"
    if options.text_format == "tokens":
        return [[Split(tokens)] if (tokens := given_tokens(text)) else [] for text in texts]
    if model.splitter and options.uses_splitter(model.analyser.settings):
        return model.splitter(texts, is_running, options.language)
    found = (spacy_rules.split(text, options.language or "en", is_running) for text in texts)
    return [[Split(tokens) for tokens in sentences if tokens] for sentences in found]


def surely_ends(model: OpenModel, options: Options, text: str) -> bool:
    """Whether its last full stop would be a token if more followed, and no abbreviation's."""
    [sentences] = split([text[-300:] + "and"], model, options)
    forms = [token.form for sentence in sentences for token in sentence.tokens]
    return (
        len(forms) > 1 and bool(_FINAL_PUNCTUATION.fullmatch(forms[-2])) and ".." not in forms[-2]
    )


def _of_block(block: Block, source: str, prefix: str) -> list[Sentence] | Unreadable:
    if prefix:
        lines = [_SENT_ID.sub(lambda found: found[0] + prefix, line) for line in block.lines]
        block = block._replace(lines=lines)
    try:
        sentence = parse_block(block, source)
    except BistError as error:
        advice = "; plain text needs --input-format text" * str(error).endswith(NO_ROW)
        return Unreadable(BistError(f"{error}{advice}"), block.lines)
    if block.heading and block.opens and sentence.comment("newdoc id") is None:
        others = [line for line in sentence.other_lines if line[1][1:].strip() != "newdoc"]
        after = int(sentence.comment("global.columns") is not None)  # which must be the first line
        others[after:after] = [(0, comment) for comment in block.heading.comments()]
        sentence = replace(sentence, other_lines=others)
    return [sentence]


def _of_passage(
    passage: Passage, splits: list[Split], source: str, prefix: str, options: Options, marks: bool
) -> Iterator[Sentence]:
    """With `marks`, comments say where documents and paragraphs start."""
    heading, comments = passage.heading, []
    if passage.opens and (marks or heading):
        if passage.opens == "document":
            comments = heading.comments() if heading else ["# newdoc"]
        comments.append("# newpar")
    place = f"{passage.line}.{passage.part}" if passage.part else passage.line
    last_start = len(passage.text) if passage.is_cut else None
    for count, (tokens, language) in enumerate(splits, 1):
        sent_id = f"{place}-{count}" if options.text_format == "text" else place
        comments.append(f"# sent_id = {prefix}{sent_id}")
        if language:
            comments.append(f"# lang = {language}")
        next_start = splits[count].tokens[0].start if count < len(splits) else last_start
        yield sentence_of(tokens, passage, source, comments, next_start, options.offsets)
        comments = []
