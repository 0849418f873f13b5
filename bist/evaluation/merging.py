"""Putting corrected sentences back into the parse that they came from."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bist.core.document import NEW_PARAGRAPH, is_about_document
from bist.core.errors import BistError, quote
from bist.core.sentence import DEPREL, FORM, HEAD, MISC, Sentence, misc_of
from bist.core.trees import NO_HEAD
from bist.core.word import CONFIDENCE, with_misc
from bist.core.written import characters_of
from bist.formats.conll import sentences_of
from bist.formats.conll_blocks import LAYOUT_KEY, parse_block, read_blocks
from bist.formats.files import File, source_name
from bist.formats.segment import Segment

logger = logging.getLogger(__name__)

# What editors add to a sent_id when they join or split sentences: "7+8", "7a", "7.1".
_ID_SUFFIX = re.compile(r"\+.*|[a-z]$|[-._][a-z0-9]+$")


@dataclass
class _Correction:
    sentence: Sentence
    file_number: int
    following: "_Correction | None"  # the next one in its file
    is_used: bool = False  # it was put in, or a later file's correction was put in instead


def merged(parse: File, files: Sequence[File], encoding: str) -> Iterator[str]:
    """Yield the parse as CoNLL text, with the corrected sentences of `files` put in.

    A correction is found by its sent_id, and must spell the same text. It may split a sentence
    into several, or join several into one. If several files correct a sentence, the last wins.
    It is an error if a correction has no place in the parse.
    """
    by_file = [_read_corrections(file, number, encoding) for number, file in enumerate(files)]
    by_id = _by_sent_id(by_file)
    put_in: list[Sentence] = []
    unmatched_texts: dict[str, str] = {}  # by sent_id, where a correction has another text

    blocks = read_blocks(parse, encoding)
    for block in blocks:
        original = _sentence_of(block)
        sent_id = original.sent_id or ""
        candidates = [c for c in by_id.get(sent_id, ()) if _may_correct(c, original)]
        if not candidates:
            if sent_id in by_id:
                unmatched_texts[sent_id] = original.text
            yield "\n".join(filter(None, block.lines)) + "\n\n"
            continue

        correction, *overruled = candidates
        if correction.is_used:
            raise original.error(f"a second sentence with the sent_id {quote(sent_id)}")
        for other in overruled:
            if other.file_number != correction.file_number:
                other.is_used = True
        later_originals = map(_sentence_of, blocks)
        originals, corrected = _take_equal_texts(original, later_originals, correction)
        put_in += corrected
        for sentence in _in_place_of(originals, corrected):
            yield sentence.to_conll()

    unplaced = [c.sentence for corrections in by_file for c in corrections if not c.is_used]
    if unplaced:
        cause = _why_unplaced(unplaced[0], put_in, unmatched_texts, source_name(parse))
        raise unplaced[0].error(cause)
    _report(put_in)


def _read_corrections(file: File, file_number: int, encoding: str) -> list[_Correction]:
    corrections: list[_Correction] = []
    for sentence in sentences_of(file, encoding):
        sentence.tree(partial=True)  # raises an error if there is a cycle
        correction = _Correction(sentence, file_number, following=None)
        if corrections:
            corrections[-1].following = correction
        corrections.append(correction)
    return corrections


def _by_sent_id(by_file: list[list[_Correction]]) -> dict[str, list[_Correction]]:
    """Index the corrections by sent_id, with and without its suffix. Later files come first."""
    by_id = defaultdict(list)
    for corrections in reversed(by_file):
        for correction in corrections:
            sent_id = correction.sentence.sent_id or ""
            for name in {sent_id, _ID_SUFFIX.sub("", sent_id)} - {""}:
                by_id[name].append(correction)
    return by_id


def _sentence_of(block: Segment) -> Sentence:
    """Parse a block. Of a malformed one, which --skip-invalid passes on, keep only the comments."""
    try:
        return parse_block(block)
    except BistError:
        comments = [(0, line) for line in block.lines if line.startswith("#")]
        return Sentence([], comments, block.source, block.line, block.layout)


def _may_correct(correction: _Correction, original: Sentence) -> bool:
    """Whether the two texts agree as far as the shorter goes, as they do after a split or join."""
    if correction.is_used and correction.sentence.sent_id != original.sent_id:
        return False  # what looked like a suffix was a part of another sentence's id
    old_text = characters_of(original)
    new_text = characters_of(correction.sentence)
    return old_text.startswith(new_text) or new_text.startswith(old_text)


def _take_equal_texts(
    original: Sentence, later_originals: Iterator[Sentence], correction: _Correction
) -> tuple[list[Sentence], list[Sentence]]:
    """Return the run of original sentences and the run of corrected ones that spell one text.

    Whichever run is shorter takes its next sentence. The corrections are marked as used.
    """
    originals = [original]
    corrected = [correction.sentence]
    correction.is_used = True
    if not original.rows:  # a malformed sentence has no text to compare
        return originals, corrected
    while True:
        old_text = "".join(map(characters_of, originals))
        new_text = "".join(map(characters_of, corrected))
        if old_text == new_text:
            return originals, corrected
        if old_text.startswith(new_text) and correction.following:  # a sentence was split
            correction = correction.following
            correction.is_used = True
            corrected.append(correction.sentence)
            continue
        joined = next(later_originals, None) if new_text.startswith(old_text) else None
        if not joined or joined.starts_document:
            cause = f"a correction must spell the same text: {quote(original.text, 80)}"
            raise corrected[0].error(cause)
        originals.append(joined)


def _in_place_of(originals: list[Sentence], corrected: list[Sentence]) -> Iterator[Sentence]:
    """Yield copies of the corrected sentences that fit where the originals stood.

    The first takes over comments such as `# newdoc`. Each gets a unique sent_id and a true text.
    """
    first = originals[0]
    taken_ids = {None, ""}
    for number, sentence in enumerate(map(Sentence.copy, corrected), 1):
        if sentence.layout != first.layout:
            raise sentence.error("its global.columns differ from those of the parse")
        lines = [(at, line) for at, line in sentence.other_lines if not _is_structural(line)]
        if number == 1:
            lines = [(0, line) for line in first.comments if _is_structural(line)] + lines
        sentence.other_lines[:] = lines

        if sentence.sent_id in taken_ids:
            sentence.set_comment("sent_id", f"{first.sent_id}.{number}")
        taken_ids.add(sentence.sent_id)
        # After a split, an editor may leave the whole original's text on each of the halves.
        if "".join(sentence.text.split()) != characters_of(sentence):
            sentence.set_comment("text", sentence.text_of_tokens())
        _drop_stale_confidence(sentence, originals)
        yield sentence


def _is_structural(line: str) -> bool:
    """Whether this is a comment about the file, the document or the paragraph."""
    if is_about_document(line):
        return True
    return line.startswith("#") and line[1:].lstrip().startswith((LAYOUT_KEY, NEW_PARAGRAPH))


def _drop_stale_confidence(sentence: Sentence, originals: list[Sentence]) -> None:
    """Remove the parser's confidence from each word whose head or label was corrected.

    Ids may have shifted, so a word is recognised by its form and MISC. If no original word has
    those, the confidence does not come from this parse, and stays.
    """
    old_rows = [row for original in originals for row in original.rows]
    old_arcs = {(row[FORM], row[HEAD], row[DEPREL], misc_of(row)) for row in old_rows}
    old_miscs = {(row[FORM], misc_of(row)) for row in old_rows}
    for row in sentence.rows:
        misc = misc_of(row)
        is_changed = (row[FORM], row[HEAD], row[DEPREL], misc) not in old_arcs
        if is_changed and CONFIDENCE in misc and (row[FORM], misc) in old_miscs:
            row[MISC] = with_misc(misc, CONFIDENCE, None)


def _why_unplaced(
    correction: Sentence, put_in: list[Sentence], unmatched_texts: dict[str, str], parse_name: str
) -> str:
    sent_id = correction.sent_id
    if not sent_id:
        return "this sentence has no sent_id to find its place by"
    for sentence in put_in:
        if sentence.sent_id == sent_id and sentence.source == correction.source:
            return f"the sent_id {quote(sent_id)} is that of line {sentence.line} too"
    if sent_id in unmatched_texts:
        cause = "a correction must spell the same text, but this sent_id's is another"
        return f"{cause}: {quote(unmatched_texts[sent_id], 80)}"
    return f"{parse_name} has no sent_id {quote(sent_id)}"


def _report(put_in: list[Sentence]) -> None:
    logger.info("put in %d sentence(s)", len(put_in))
    partial = sum(NO_HEAD in sentence.tree(partial=True) for sentence in put_in)
    if partial:
        logger.warning("%d of them lack some heads; a parse with --keep-arcs adds those", partial)
