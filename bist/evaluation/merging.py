"""Putting corrected sentences back into the parse that they came from."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bist.core.document import META
from bist.core.errors import BistError, quote
from bist.core.sentence import DEPREL, FORM, HEAD, MISC, Sentence, key_and_value, misc_of
from bist.core.trees import NO_HEAD
from bist.core.word import CONFIDENCE, with_misc
from bist.core.written import spelled
from bist.formats.conll import MODEL, Block, parse_block, read_blocks, sentences_of
from bist.formats.files import File, source_name

logger = logging.getLogger(__name__)

_OF_THE_DOCUMENT = "global.columns", "newdoc", "newpar", "generator", MODEL, META
_ADDED_TO_AN_ID = re.compile(r"\+.*|[a-z]$|[-._][a-z0-9]+$")  # by editors that split or join

Place = tuple[list[Sentence], int]  # a file's corrections, and one of them


def merged(parse: File, corrections: Sequence[File], encoding: str) -> Iterator[str]:
    """The parse as text. Of several files that correct one sentence, the last counts.

    A correction is found by its sent_id, and must spell the same text. Sentences that follow each
    other, on either side, may together spell that of one on the other.
    """
    files = [list(sentences_of(file, encoding)) for file in corrections]
    by_id: dict[str, list[Place]] = defaultdict(list)
    for own in reversed(files):
        for index, sentence in enumerate(own):
            sentence.tree(partial=True)
            whole = sentence.sent_id or ""
            for name in {whole, _ADDED_TO_AN_ID.sub("", whole)} - {""}:
                by_id[name].append((own, index))
    blocks = read_blocks(parse, encoding)
    used = set[int]()
    others = dict[str, str]()
    replaced = list[Sentence]()
    for block in blocks:
        old = _sentence(block, parse)
        places = [(own, n) for own, n in by_id.get(old.sent_id or "", ()) if _may_fit(old, own[n])]
        if not (
            places := [
                (own, n)
                for own, n in places
                if id(own[n]) not in used or own[n].sent_id == old.sent_id
            ]
        ):
            if old.sent_id in by_id:
                others[old.sent_id or ""] = old.text
            yield "\n".join(filter(None, block.lines)) + "\n\n"
            continue
        (own, index), *earlier = places
        if id(own[index]) in used:
            raise old.error(f"a second sentence with the sent_id {quote(old.sent_id or '')}")
        olds, news = _equal_runs(old, (_sentence(b, parse) for b in blocks), iter(own[index:]))
        used.update(map(id, news), (id(other[n]) for other, n in earlier if other is not own))
        replaced += news
        yield from (sentence.to_conll() for sentence in _in_place_of(olds, news))
    for lost in (sentence for own in files for sentence in own if id(sentence) not in used):
        raise lost.error(_why_lost(lost, replaced, others, source_name(parse)))
    logger.info("put in %d sentence(s)", len(replaced))
    if partial := sum(NO_HEAD in sentence.tree(partial=True) for sentence in replaced):
        logger.warning("%d of them lack some heads; a parse with --keep-arcs adds those", partial)


def _sentence(block: Block, parse: File) -> Sentence:
    try:
        return parse_block(block, source_name(parse))
    except BistError:  # one that --skip-invalid passed through is known by its comments
        comments = [(0, line) for line in block.lines if line.startswith("#")]
        return Sentence([], comments, source_name(parse), block.line, block.layout)


def _may_fit(old: Sentence, new: Sentence) -> bool:
    return spelled(old).startswith(spelled(new)) or spelled(new).startswith(spelled(old))


def _equal_runs(
    first: Sentence, following: Iterator[Sentence], corrected: Iterator[Sentence]
) -> tuple[list[Sentence], list[Sentence]]:
    olds, news = [first], [next(corrected)]
    while first and (before := "".join(map(spelled, olds))) != (
        after := "".join(map(spelled, news))
    ):
        is_split = before.startswith(after)
        more = next(corrected if is_split else following, None)
        if not more or not (is_split or (after.startswith(before) and not _opens_document(more))):
            raise news[0].error(f"a correction must spell the same text: {quote(first.text, 80)}")
        (news if is_split else olds).append(more)
    return olds, news


def _opens_document(sentence: Sentence) -> bool:
    return any(key_and_value(line)[0].startswith("newdoc") for line in sentence.comments)


def _why_lost(lost: Sentence, replaced: list[Sentence], others: dict[str, str], parse: str) -> str:
    if not (name := lost.sent_id):
        return "this sentence has no sent_id to find its place by"
    if twin := next((s for s in replaced if (s.sent_id, s.source) == (name, lost.source)), None):
        return f"the sent_id {quote(name)} is that of line {twin.line} too"
    if name in others:
        cause = "a correction must spell the same text, but this sent_id's is another"
        return f"{cause}: {quote(others[name], 80)}"
    return f"{parse} has no sent_id {quote(name)}"


def _in_place_of(olds: list[Sentence], news: list[Sentence]) -> Iterator[Sentence]:
    """They keep the old ones' place in their document. An arc that changed loses its confidence."""

    def is_of_document(line: str) -> bool:
        return line[1:].lstrip().startswith(_OF_THE_DOCUMENT) and line[0] == "#"

    before = {(row[FORM], row[HEAD], row[DEPREL], misc_of(row)) for old in olds for row in old.rows}
    stale, ids = {(form, misc) for form, _, _, misc in before if CONFIDENCE in misc}, {None, ""}
    for number, new in enumerate(map(Sentence.copy, news), 1):
        if olds[0].layout != new.layout:
            raise new.error("its global.columns differ from those of the parse")
        kept = [(0, line) for line in olds[0].comments if is_of_document(line) and number == 1]
        new.other_lines[:] = kept + [
            pair for pair in new.other_lines if not is_of_document(pair[1])
        ]
        if new.sent_id in ids:
            new.set_comment("sent_id", f"{olds[0].sent_id}.{number}")
        ids.add(new.sent_id)
        if "".join(new.text.split()) != spelled(new):  # it is still that of the whole
            new.set_comment("text", new.changed(comments={"text": None}).text)
        for row in new.rows:
            is_changed = (row[FORM], row[HEAD], row[DEPREL], misc := misc_of(row)) not in before
            if is_changed and (row[FORM], misc) in stale:
                row[MISC] = with_misc(misc, CONFIDENCE, None)
        yield new
