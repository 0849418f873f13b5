"""Which parsed sentences are most worth a person's time."""

import heapq
from collections.abc import Iterator
from typing import Any

from bist.core.document import DocumentMetadata
from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.core.written import spelled
from bist.evaluation.sides import Treebank
from bist.formats.conll import readable_sentences, sentences_of, standing_alone, with_documents
from bist.formats.files import is_named

# The effort of checking a sentence, in words. Without the first, fragments would fill the list;
# without the second, the longest sentences would, in which each head is hardest to find.
_EFFORT_A_SENTENCE, _LENGTH_OF_DOUBLE_EFFORT = 10, 60


def doubt(sentence: Sentence) -> float | None:
    """The wrong arcs to expect for the effort of checking it; None if no word has a confidence."""
    known = [chance for word in sentence if (chance := word.confidence) is not None]
    effort = _EFFORT_A_SENTENCE + len(sentence) * (1 + len(sentence) / _LENGTH_OF_DOUBLE_EFFORT)
    return (len(known) - sum(known)) / effort if known else None


def least_sure(
    parse: Treebank,
    count: int,
    encoding: str = "utf-8",
    *,
    exclude: Any = (),
    max_words: int | None = None,
) -> list[Sentence]:
    """The `count` sentences with the most doubt, the most first. They need their confidence.

    `exclude` is a file, files or sentences. They are known by their text and any sent_id.
    """
    if count < 1 or (max_words is not None and max_words < 1):
        raise BistError(f"{'--count' if count < 1 else '--max-words'} must be at least 1")
    parts = (
        exclude if isinstance(exclude, list | tuple) and all(map(is_named, exclude)) else [exclude]
    )
    done = {
        (sentence.sent_id, spelled(sentence))
        for part in parts
        for sentence in sentences_of(part, encoding)
    }
    candidates = (
        (found, sentence)
        for found, sentence in _doubts(with_documents(readable_sentences(parse, encoding)))
        if len(sentence) <= (max_words or len(sentence))
        and not (done and done & {(name, spelled(sentence)) for name in (sentence.sent_id, None)})
    )
    best = heapq.nlargest(min(count, 10**9), candidates, key=lambda pair: pair[0])
    # A sentence of one unnamed text needs no `# newdoc`.
    return [standing_alone(s) if s.document != DocumentMetadata("doc1") else s for _, s in best]


def _doubts(sentences: Iterator[Sentence]) -> Iterator[tuple[float, Sentence]]:
    """A sentence that was skipped or corrected has none."""
    first, has_any = None, False
    for sentence in sentences:
        first = first or sentence
        if (found := doubt(sentence)) is not None:
            has_any = True
            yield found, sentence
    if first and not has_any:
        raise first.error("no word has a Confidence in MISC; parse with --confidence")
