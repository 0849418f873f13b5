"""Which parsed sentences are most worth a person's time."""

import heapq

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.evaluation.scores import Treebank, sentences_of

_EFFORT_A_SENTENCE = 10  # in words; without it, one-word fragments would fill the list


def doubt(sentence: Sentence) -> float | None:
    """The wrong arcs to expect for the effort of checking it; None if no word has a confidence."""
    known = [chance for word in sentence if (chance := word.confidence) is not None]
    return (len(known) - sum(known)) / (len(sentence) + _EFFORT_A_SENTENCE) if known else None


def least_sure(parse: Treebank, count: int, encoding: str = "utf-8") -> list[Sentence]:
    """The `count` sentences with the most doubt, the most first. They need their confidence."""
    if count < 1:
        raise BistError("--count must be at least 1")

    def checked(sentence: Sentence) -> float:
        if (found := doubt(sentence)) is None:
            raise sentence.error("no word has a Confidence in MISC; parse with --confidence")
        return found

    return heapq.nlargest(min(count, 10**9), sentences_of(parse, encoding), key=checked)
