"""Searching CoNLL-U in large pieces of text, of which only the likely sentences are built."""

import copy
import io
import logging
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import normalize

from bist.core.document import DocumentTracker
from bist.core.errors import BistError, error_at, quote
from bist.core.sentence import Sentence
from bist.formats.conll import sentences_of, standing_alone, with_documents
from bist.formats.conll_blocks import (
    ENDLESS_SENTENCE_CHARACTERS,
    parse_block,
    split_blocks,
    starts_like_conll,
)
from bist.formats.decoding import read_text
from bist.formats.files import File, is_file, source_name
from bist.formats.readers import Source
from bist.formats.segment import Segment, without_pauses
from bist.formats.sources import sources_of
from bist.querying.match import Match, word_feature
from bist.querying.matching import ROOT_FORM, Matcher, SearchedSentence
from bist.querying.request import Request, Test
from bist.querying.syntax import parse_request

logger = logging.getLogger(__name__)

_PIECE_CHARACTERS = 1 << 19
_BLANK_LINE = re.compile(r"\n[^\S\n]+(?=\n)")
_OF_A_DOCUMENT = re.compile(r"\n#\s*(newdoc|meta::|bist_model|global\.columns)")
_STRAY_START = re.compile("\n[ \t\ufeff]")
_NO_WORD = re.compile(r"\n(?![0-9]+ *\t)")
_LAYOUT = re.compile(r"\n#\s*global\.columns.*")


class Piece(NamedTuple):
    """Whole sentences. The text starts with a line end, as each of its other lines does."""

    text: str
    source: str
    line: int
    documents: DocumentTracker  # as they stand before it
    marks: list[tuple[int, str]]  # where a comment speaks of a document, and its first word
    layout: str = ""  # the line that declares the columns of CoNLL-U Plus

    def words(self) -> int:
        if self.layout:
            return sum(map(len, self.sentences([])))
        return self.text.count("\n") - len(_NO_WORD.findall(self.text))

    def sentences(self, clues: Sequence[Collection[str]]) -> Iterator[Sentence]:
        """Those that hold one string of each of the `clues`."""
        text, documents, line, done = self.text, copy.copy(self.documents), self.line, 0
        by_rarity = sorted(clues, key=lambda own: sum(map(text.count, own if clues[1:] else ())))
        search = re.compile("|".join(map(re.escape, by_rarity[0])) if clues else "\t").search
        while found := search(text, done):
            start = max(done, text.rfind("\n\n", done, found.start()))
            end = text.find("\n\n", found.end())
            self.read_documents(documents, done, end)
            line, own, done = line + text.count("\n", done, start), text[start:end], end
            if all(any(clue in own for clue in each) for each in by_rarity[1:]):
                for block in self._blocks(own, line):
                    plain = parse_block(block)
                    provenance = documents.provenance(plain.comment("lang"))
                    place = (
                        self.source,
                        plain.line,
                        plain.layout,
                        (),
                        documents.document,
                        provenance,
                    )
                    yield Sentence(plain.rows, plain.other_lines, *place)
            line += own.count("\n")

    def _blocks(self, sentence: str, line: int) -> Iterable[Segment]:
        lines = sentence.lstrip("\n").split("\n")
        if not self.layout and lines[-1][:1] != "#":
            first = line + sentence.count("\n") - len(lines)
            return [Segment(lines=lines, source=self.source, line=first)]
        blocks = without_pauses(split_blocks([[self.layout, *sentence.split("\n")]], self.source))
        return (block._replace(line=block.line + line - 3) for block in blocks)

    def read_documents(self, documents: DocumentTracker, start: int, end: int) -> None:
        """Bring the tracker past these sentences. Only the last document among them is read."""
        text = self.text
        marks = self.marks[
            bisect_left(self.marks, (start, "")) : bisect_left(self.marks, (end, ""))
        ]
        if not documents.count and not (marks and marks[0][0] < text.find("\n\n", start + 1)):
            documents.read([])  # the first sentence of a file opens a document, marked or not
        opening = max((place for place, kind in marks if kind == "newdoc"), default=0)
        last, done = text.rfind("\n\n", 0, opening + 1), start
        for place, kind in marks:
            if place < done:
                continue
            if place >= last or kind not in ("newdoc", "meta::"):
                first = max(start, text.rfind("\n\n", start, place + 1))
                done = text.find("\n\n", place + 1)
                documents.read(re.findall(r"\n(#.*)", text[first:done]))
            else:
                documents.count += kind == "newdoc"


def pieces_of(sources: Sequence[Source], encoding: str) -> Iterator[Piece]:
    for file, name in sources:
        source, line, layout, documents = source_name(file), 1, "", DocumentTracker(name)
        for text in _texts(file, encoding):
            if line == 1 and text.strip() and not starts_like_conll(text):
                raise error_at(source, 1, "this is no CoNLL-U", "parse it first, with bist parse")
            marks = [(found.start(), found[1]) for found in _OF_A_DOCUMENT.finditer(text)]
            if any(kind == "global.columns" for _, kind in marks):
                layout = _LAYOUT.findall(text)[0][1:]
            yield (piece := Piece(text, source, line, copy.copy(documents), marks, layout))
            piece.read_documents(documents, 0, len(text))
            line += text.count("\n") - 1


def _texts(file: File, encoding: str) -> Iterator[str]:
    """Each ends with a blank line. Line ends and blank lines are made plain."""
    newlines, parts, size = io.IncrementalNewlineDecoder(None, translate=True), ["\n"], 0
    for chunk in chain(read_text(file, encoding), [None]):
        parts.append("\n\n" if chunk is None else newlines.decode(chunk))
        if (size := size + len(parts[-1])) > _PIECE_CHARACTERS or chunk is None:
            if _STRAY_START.search(text := "".join(parts)):
                text = _BLANK_LINE.sub("\n", text.replace("\n\ufeff", "\n"))
            if (end := text.rfind("\n\n") + 2) > 1:
                yield text[:end]
            elif len(text) > ENDLESS_SENTENCE_CHARACTERS:
                raise BistError(f"{source_name(file)}: a sentence of over {len(text):,} characters")
            parts, size = ["\n" + text[end:] if end > 1 else text], 0


def clues_of(request: Request) -> list[set[str]]:
    """Sets of strings. A sentence that matches holds one of each."""
    pattern = request.pattern
    tests = [test for arc in pattern.arcs for test in arc.tests]
    tests += (test for _, choices in pattern.nodes if len(choices) == 1 for test in choices[0])
    tests += (relation.test for relation in pattern.relations if relation.test)
    sets = (
        test.literals for test in tests if test.literals and not {"", ROOT_FORM} & test.literals
    )
    return [{normalize(form, value) for value in own for form in ("NFC", "NFD")} for own in sets]


class Mention(NamedTuple):
    """A label, a feature or a value that a request names, and how CoNLL-U would hold it."""

    what: str
    pattern: str

    @property
    def warning(self) -> str:
        return f"{self.what} occurs nowhere in the corpus; is it misspelled?"


def mentions_of(request: Request, keys: Iterable[str] = ()) -> list[Mention]:
    words, labels, meta = list[Test](), list[Test](), list[Test]()
    for clauses in request.pattern, *(own for _, own in request.extensions):
        words += (test for node in clauses.nodes for tests in node.alternatives for test in tests)
        words += (relation.test for relation in clauses.relations if relation.test)
        words += (Test(f) for relation in clauses.relations for f in relation.features if f)
        labels += (t._replace(feature=":" + t.feature) for arc in clauses.arcs for t in arc.tests)
        meta += clauses.meta
    for name, _, feature in (key.partition(".") for key in keys):
        if feature not in ("", "subtree", "particle_lemma") and name not in request.arcs:
            (meta if name == "meta" else words).append(
                Test(feature if name == "meta" else word_feature(feature))
            )
    found = [m for test in (*words, *labels) for m in _mentions(test)]
    for name in (test.feature for test in meta if test.feature not in ("text", "doc_id")):
        found.append(
            Mention(
                f"the comment or field {quote(name)}", rf"\n#\s*(meta::)?{re.escape(name)}\s*(=|\n)"
            )
        )
    return list(dict.fromkeys(found))


def _mentions(test: Test) -> Iterator[Mention]:
    feature, cells_after = test.feature, {"form": 4, "lemma": 3, "upos": 2, "xpos": 1}
    name = re.escape(feature)
    if feature not in cells_after and feature[0] != ":" and not test.values:
        yield Mention(f"the feature {quote(feature)}", rf"{name}=(?<=[\t|]{name}=)")
    for value in sorted(test.values - {ROOT_FORM}):
        own = re.escape(value)
        if feature in cells_after:
            from_head = r"[0-9_]+\t[^\t\n]*(\t[^\t\n]*\t[^\t\n]*)?\n"
            pattern = rf"\t{own}\t(?:[^\t\n]*\t){{{cells_after[feature]}}}{from_head}"
            yield Mention(f"the {feature} {quote(value)}", pattern)
        elif feature[0] == ":":
            head = rf"\t{own}(?<=[0-9]\t{own})"
            pattern = {":label": head + r"\s", ":1": head + r"[\s:]", ":2": rf":{own}\s"}[feature]
            yield Mention(f"the label {quote(value)}", pattern)
        else:
            yield Mention(
                f"the feature {quote(f'{feature}={value}')}",
                rf"{name}={own}(?<=[\t|]{name}={own})[\s|]",
            )


def unseen(mentions: Iterable[Mention], text: str) -> list[Mention]:
    return [mention for mention in mentions if not re.search(mention.pattern, text)]


def matches_in(request: Request, sentences: Iterable[Sentence]) -> Iterator[Match]:
    matcher = Matcher(request)
    for graph in map(SearchedSentence, filter(None, sentences)):
        yield from (Match(graph, ids, request) for ids in matcher(graph))


def query(request: str, parse: Any, encoding: str = "utf-8") -> Iterator[Match]:
    """Yield the matches of a request in CoNLL-U files or folders, in sentences or in documents."""
    parsed, files = parse_request(request), parse if isinstance(parse, list | tuple) else [parse]
    mentions = mentions_of(parsed)

    def sentences() -> Iterator[Sentence]:
        nonlocal mentions
        if files and all(map(is_file, files)):
            for piece in pieces_of(sources_of(files, encoding), encoding):
                mentions = unseen(mentions, piece.text)
                yield from piece.sentences(clues_of(parsed))
        else:
            for sentence in with_documents(sentences_of(parse)):
                mentions = mentions and unseen(mentions, "\n" + standing_alone(sentence).to_conll())
                yield sentence
        for mention in mentions:
            logger.warning("%s", mention.warning)

    return matches_in(parsed, sentences())
