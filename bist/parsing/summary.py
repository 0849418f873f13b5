"""What a parse met, and the warnings that follow from it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from bist.core.errors import quote
from bist.core.example import Example
from bist.core.sentence import DEPS, FORM, TAG_COLUMNS, Sentence
from bist.core.settings import Settings
from bist.core.usage import UNKNOWN_LANGUAGE
from bist.core.vocab import Vocabulary
from bist.core.word import is_empty

logger = logging.getLogger(__name__)

_SAMPLED_WORDS = 1000  # of each window
_FEWEST_TO_JUDGE = 10
_FOREIGN_SHARE = 0.1  # of the words; odd sentences of a known language stay below it
_LABEL = "label "  # starts the sign of a given label that is unknown


@dataclass
class Summary:
    """What a parse met. `skipped` counts the sentences that were passed through unparsed."""

    sentences: int = 0
    words: int = 0
    skipped: int = 0
    unknown_tags: Counter[str] = field(default_factory=Counter)
    empty_documents: int = 0
    _signs: Counter[str] = field(default_factory=Counter, compare=False, repr=False)  # of trouble

    def add(self, other: "Summary") -> None:
        self.sentences += other.sentences
        self.words += other.words
        self.skipped += other.skipped
        self.empty_documents += other.empty_documents
        self._signs.update(other._signs)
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


def summarise(
    sentences: Sequence[Sentence],
    examples: Sequence[Example],
    settings: Settings,
    vocabulary: Vocabulary,
) -> Summary:
    summary = Summary(sum(map(bool, sentences)), sum(map(len, sentences)))
    rows = list(chain.from_iterable(sentence.rows for sentence in sentences))
    if column := TAG_COLUMNS.get(settings.tags):
        known = vocabulary.tag_ids
        if {row[column] for row in rows} - known.keys():
            tags = (tag for sentence in sentences for tag in sentence.column(column))
            summary.unknown_tags.update(tag for tag in tags if tag not in known)
    if not settings.word_limit:  # which leaves many words of the model's own language unknown
        forms = (row[FORM] for row in rows[:: 1 + len(rows) // _SAMPLED_WORDS])
        sample = [form for form in forms if form[0].isalpha()]
        summary._signs["sampled"] = len(sample)
        summary._signs["unknown"] = sum(not vocabulary.word_id(form) for form in sample)
    graphs = (len(s.rows[0]) > DEPS and not is_empty(s.rows[0][DEPS]) for s in sentences if s.rows)
    summary._signs["graphs"] = any(graphs)
    summary._signs["foreign"] = sum(
        len(e.forms) for e in examples if e.language == UNKNOWN_LANGUAGE
    )
    for label in {label for example in examples for label in example.labels} - {
        "",
        *vocabulary.labels,
    }:
        summary._signs[_LABEL + label] = 1
    return summary


def report(summary: Summary, source: str, vocabulary: Vocabulary, warned: set[str]) -> None:
    """Warn of trouble with the input as a whole, but of the kinds in `warned` not again."""
    summary.warn_of_unknown_tags(source)
    signs, found = summary._signs, {}
    if signs["graphs"]:
        found["graphs"] = "DEPS still holds the input's graph, not this parse's; --retag empties it"
    if signs["sampled"] >= _FEWEST_TO_JUDGE:
        share = signs["unknown"] / signs["sampled"]
        if vocabulary.is_foreign(share) and not vocabulary.languages:
            found["language"] = (
                f"{share:.0%} of the words are unknown to the model: is it for another language?"
            )
    if signs["foreign"] > _FOREIGN_SHARE * summary.words:
        found["language"] = (
            f"{signs['foreign'] / summary.words:.0%} of the words are in a language that the model"
            f" does not know (# lang = {UNKNOWN_LANGUAGE}); it does its best"
        )
    if labels := sorted(sign.removeprefix(_LABEL) for sign in signs if sign.startswith(_LABEL)):
        listed = ", ".join(map(quote, labels[:10]))
        found[listed] = f"given labels that the model does not know were kept: {listed}"
    if summary.empty_documents:
        logger.warning("%s: %d document(s) have no text", source, summary.empty_documents)
    for kind in sorted(found.keys() - warned):
        warned.add(kind)
        logger.warning("%s: %s", source, found[kind])
