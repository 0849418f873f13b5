"""From a window's items to their sentences, split but not yet parsed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.formats.conll import Block, parse_block, standing_alone
from bist.formats.documents import BadRow
from bist.formats.text import Passage, sentence_of
from bist.languages.lexicon import lexicon_of, lexicon_version
from bist.parsing.models import ModelSource
from bist.parsing.options import Options
from bist.parsing.reading import Item
from bist.parsing.stages import Stages, opened
from bist.splitting.splitter import Split

_SENT_ID = re.compile(r"^(#\s*sent_id\s*=\s*)")
_FINAL_PUNCTUATION = re.compile(r"[.!?\u3002\uff01\uff1f]+")


class Unreadable(NamedTuple):
    error: BistError
    lines: Sequence[str] = ()  # to pass through


def sentences_of_items(
    items: Sequence[Item], source: str, model: ModelSource | None, options: Options
) -> Iterator[list[Sentence] | Unreadable]:
    """Those of each item, which are ours to change."""
    texts = [item.text for item in items if isinstance(item, Passage)]
    splits, provenance, marks = iter(list[list[Split]]()), "", False
    if texts and model:
        stages = opened(model)
        splits, provenance = iter(stages.split(texts, options)), _description(model, stages)
        marks = options.text_format == "lines" or bool(
            stages.splitter and options.text_format == "text"
        )
    own_prefix = normalize("NFC", options.id_prefix.replace("/", ":"))
    for item in items:
        if isinstance(item, Sentence):
            yield [replace(item.copy(), provenance="")]
        elif isinstance(item, BadRow):
            yield Unreadable(BistError(item.message))
        else:
            prefix = own_prefix + (item.document.id_prefix() if item.document else "")
            own = item.document.source if item.document else source
            if isinstance(item, Passage):
                yield list(_of_passage(item, next(splits), own, prefix, options, marks, provenance))
            else:
                yield _of_block(item, own, prefix)


def _description(model: ModelSource, stages: Stages) -> str:
    """What a paper needs to cite the parse."""
    has_lexicon = any(map(lexicon_of, stages.languages)) and (
        stages.splitter or stages.model.settings.get("lemmas")
    )
    lexicon = f" {lexicon_version()}" if has_lexicon else ""
    return f"{model.title} {model.checksum[:12]} {model.runtime.engine}{lexicon}"


def surely_ends(stages: Stages, options: Options, text: str) -> bool:
    """Whether its last full stop would be a token if more followed, and no abbreviation's."""
    [sentences] = stages.split([text[-300:] + "and"], options)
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
        return Unreadable(error, block.lines)
    if block.document and block.opens and sentence.comment("newdoc id") is None:
        sentence = standing_alone(replace(sentence, document=block.document))
        sentence = replace(sentence, document=None)  # its own comments may start further documents
    return [sentence]


def _of_passage(
    passage: Passage,
    splits: list[Split],
    source: str,
    prefix: str,
    options: Options,
    marks: bool,
    provenance: str,
) -> Iterator[Sentence]:
    """With `marks`, comments say where documents and paragraphs start."""
    document, comments = passage.document, []
    if passage.opens and (marks or document):
        if passage.opens == "document":
            comments = document.comments() if document else ["# newdoc"]
        comments.append("# newpar")
    place = f"{passage.line}.{passage.part}" if passage.part else passage.line
    last_start = len(passage.text) if passage.is_cut else None
    for count, (tokens, language) in enumerate(splits, 1):
        sent_id = f"{place}-{count}" if options.text_format == "text" else place
        comments.append(f"# sent_id = {prefix}{sent_id}")
        if language:
            comments.append(f"# lang = {language}")
        next_start = splits[count].tokens[0].start if count < len(splits) else last_start
        last_end = splits[count - 2].tokens[-1].end if count > 1 else None
        yield sentence_of(
            tokens, passage, source, comments, next_start, options.offsets, provenance, last_end
        )
        comments = []
