"""Putting corrected sentences back into the parse that they came from."""

import logging
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bist.core.document import META
from bist.core.errors import BistError, quote
from bist.core.sentence import DEPREL, FORM, HEAD, MISC, Sentence, misc_of
from bist.core.trees import NO_HEAD
from bist.core.word import CONFIDENCE, with_misc
from bist.formats.conll import parse_block, read_blocks, sentences_of
from bist.formats.files import File, source_name

logger = logging.getLogger(__name__)

_OF_THE_DOCUMENT = "global.columns", "newdoc", "newpar", META


def merged(parse: File, corrections: Sequence[File], encoding: str) -> Iterator[str]:
    """The parse as text. Of several files that correct one sentence, the last counts."""
    corrected = {k: s for file in corrections for k, s in _by_id(file, encoding).items()}
    used = set[str]()
    for block in read_blocks(parse, encoding):
        try:
            sentence = parse_block(block, source_name(parse))
        except BistError:  # one that --skip-invalid passed through is known by its comments
            comments = [(0, line) for line in block.lines if line.startswith("#")]
            sentence = Sentence([], comments, source_name(parse), block.line, block.layout)
        if (sent_id := sentence.sent_id or "") not in corrected:
            yield "\n".join(filter(None, block.lines)) + "\n\n"
            continue
        if sent_id in used:
            raise sentence.error(f"a second sentence with the sent_id {quote(sent_id)}")
        used.add(sent_id)
        yield _in_place_of(sentence, corrected[sent_id]).to_conll()
    if lost := next((s for sent_id, s in corrected.items() if sent_id not in used), None):
        raise lost.error(f"{source_name(parse)} has no sent_id {quote(lost.sent_id or '')}")
    logger.info("replaced %d sentence(s)", len(used))
    if partial := sum(NO_HEAD in s.tree(partial=True) for s in corrected.values()):
        logger.warning("%d of them lack some heads; a parse with --keep-arcs adds those", partial)


def _by_id(file: File, encoding: str) -> dict[str, Sentence]:
    found: dict[str, Sentence] = {}
    for sentence in sentences_of(file, encoding):
        if not (sent_id := sentence.sent_id):
            raise sentence.error("this sentence has no sent_id to find its place by")
        if sent_id in found:
            cause = f"the sent_id {quote(sent_id)} is that of line {found[sent_id].line} too"
            raise sentence.error(cause)
        sentence.tree(partial=True)
        found[sent_id] = sentence
    return found


def _in_place_of(old: Sentence, new: Sentence) -> Sentence:
    """It keeps the old one's place in its document. An arc that changed loses its confidence."""
    if old and SequenceMatcher(None, old.text[:500], new.text[:500], False).ratio() < 0.5:
        raise new.error(f"the sentence with this sent_id is another: {quote(old.text)}")
    if old.layout != new.layout:
        raise new.error("its global.columns differ from those of the parse")

    def is_of_document(line: str) -> bool:
        return line[1:].lstrip().startswith(_OF_THE_DOCUMENT) and line[0] == "#"

    own = [pair for pair in new.other_lines if not is_of_document(pair[1])]
    new.other_lines[:] = [(0, line) for line in old.comments if is_of_document(line)] + own
    before = {(row[FORM], row[HEAD], row[DEPREL], misc_of(row)) for row in old.rows}
    stale = {(form, misc) for form, _, _, misc in before if CONFIDENCE in misc}
    for row in new.rows:
        is_changed = (row[FORM], row[HEAD], row[DEPREL], misc := misc_of(row)) not in before
        if is_changed and (row[FORM], misc) in stale:
            row[MISC] = with_misc(misc, CONFIDENCE, None)
    return new
