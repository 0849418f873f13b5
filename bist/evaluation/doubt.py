"""Choosing the parsed sentences that are most worth checking by hand."""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

from bist.core.document import DocumentMetadata
from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.core.written import characters_of
from bist.evaluation.sides import Treebank
from bist.formats.conll import readable_sentences, sentences_of, standing_alone, with_documents
from bist.formats.files import is_named

# The effort of checking a sentence is measured in words. Each sentence costs this many words on
# top of its own. Without that, fragments would fill the list.
_EFFORT_PER_SENTENCE = 10
# In a sentence of this length a word costs double, since its head is harder to find. Without
# that, the longest sentences would fill the list.
_LENGTH_OF_DOUBLE_EFFORT = 60

_LARGEST_COUNT = 10**9  # `heapq.nlargest` cannot take integers of any size
_UNNAMED_DOCUMENT = DocumentMetadata("doc1")  # as `DocumentTracker` calls a text without an id

_SentenceKey = tuple[str | None, str]  # the sent_id, and the text without its spaces


class _Candidate(NamedTuple):
    doubt: float
    sentence: Sentence


def doubt(sentence: Sentence) -> float | None:
    """Return the expected number of wrong arcs, divided by the effort of checking the sentence.

    Return None if no word has a confidence, as in a sentence that was skipped or corrected.
    """
    confidences = [word.confidence for word in sentence]
    probabilities = [confidence for confidence in confidences if confidence is not None]
    if not probabilities:
        return None
    expected_errors = len(probabilities) - sum(probabilities)
    effort_per_word = 1 + len(sentence) / _LENGTH_OF_DOUBLE_EFFORT
    return expected_errors / (_EFFORT_PER_SENTENCE + len(sentence) * effort_per_word)


def least_sure(
    parse: Treebank,
    count: int,
    encoding: str = "utf-8",
    *,
    exclude: Any = (),
    max_words: int | None = None,
) -> list[Sentence]:
    """Return the `count` most doubtful sentences of a parse with confidences, the worst first.

    `exclude` is a file, a list of files, or sentences. A sentence is left out if it has the text
    of one of those, and also its sent_id if that has one.
    """
    if count < 1:
        raise BistError("--count must be at least 1")
    if max_words is not None and max_words < 1:
        raise BistError("--max-words must be at least 1")
    excluded = _excluded_keys(exclude, encoding)

    def is_eligible(sentence: Sentence) -> bool:
        if max_words is not None and len(sentence) > max_words:
            return False
        if not excluded:
            return True
        text = characters_of(sentence)
        return (sentence.sent_id, text) not in excluded and (None, text) not in excluded

    candidates = _candidates(with_documents(readable_sentences(parse, encoding)))
    eligible = (candidate for candidate in candidates if is_eligible(candidate.sentence))
    chosen = heapq.nlargest(min(count, _LARGEST_COUNT), eligible, key=lambda c: c.doubt)
    return [_with_document_comments(candidate.sentence) for candidate in chosen]


def _excluded_keys(exclude: Any, encoding: str) -> set[_SentenceKey]:
    is_list_of_files = isinstance(exclude, list | tuple) and all(map(is_named, exclude))
    treebanks = exclude if is_list_of_files else [exclude]
    return {
        (sentence.sent_id, characters_of(sentence))
        for treebank in treebanks
        for sentence in sentences_of(treebank, encoding)
    }


def _candidates(sentences: Iterator[Sentence]) -> Iterator[_Candidate]:
    """Yield the sentences that have confidences. It is an error if none does."""
    first = None
    has_confidences = False
    for sentence in sentences:
        if first is None:
            first = sentence
        score = doubt(sentence)
        if score is not None:
            has_confidences = True
            yield _Candidate(score, sentence)
    if first is not None and not has_confidences:
        raise first.error("no word has a Confidence in MISC; parse with --confidence")


def _with_document_comments(sentence: Sentence) -> Sentence:
    """Add `# newdoc` and the document's fields, unless the parse is of one unnamed text."""
    if sentence.document == _UNNAMED_DOCUMENT:
        return sentence
    return standing_alone(sentence)
