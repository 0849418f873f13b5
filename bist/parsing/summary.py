"""What a parse met, and the warnings that follow from it."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

from bist.core.errors import quote
from bist.core.sentence import DEPS, TAG_COLUMNS, Sentence
from bist.core.word import is_empty
from bist.languages.detection import sure_language
from bist.languages.model_languages import UNKNOWN_LANGUAGE, Languages, stated_language
from bist.languages.names import NAMES, language_name
from bist.parsing.stages import Prepared, Stages

logger = logging.getLogger(__name__)

_SAMPLED_SENTENCES = 100  # of each window
_FEWEST_BYTES = 24  # of a sentence's letters
_FEWEST_WORDS = 50  # words of a window, if the model's language has no name
_FOREIGN_SHARE = 0.1  # of the words; odd sentences of a known language stay below it


@dataclass
class Summary:
    """What a parse met. `skipped` counts what was passed through unparsed, or left out."""

    sentences: int = 0
    words: int = 0
    skipped: int = 0
    unknown_tags: Counter[str] = field(default_factory=Counter)
    empty_documents: int = 0
    # Internal: warnings, each with the number of words that it is about; and what was skipped.
    concerns: Counter[str] = field(default_factory=Counter, compare=False, repr=False)
    faults: list[str] = field(default_factory=list, compare=False, repr=False)

    def skip(self, fault: str) -> None:
        self.skipped += 1
        self.faults.append(fault)

    def add(self, other: "Summary") -> None:
        """Its faults are reported, and not kept."""
        for fault in other.faults:
            logger.warning("%s", fault)
        self.sentences += other.sentences
        self.words += other.words
        self.skipped += other.skipped
        self.empty_documents += other.empty_documents
        self.concerns.update(other.concerns)
        for tag, count in other.unknown_tags.items():
            # A wrong column can have as many distinct values as the corpus has words.
            is_listed = tag in self.unknown_tags or len(self.unknown_tags) < 100
            self.unknown_tags[tag if is_listed else "..."] += count

    def warnings(self) -> list[str]:
        """Of trouble with the input as a whole. A concern with {} is said only of many words."""
        found = [
            concern.replace("{}", f"{min(words / self.words, 1):.0%}")
            for concern, words in self.concerns.items()
            if not concern.startswith("{}") or words > _FOREIGN_SHARE * self.words
        ]
        if unknown := self.unknown_tags.total():
            examples = ", ".join(quote(tag) for tag, _ in self.unknown_tags.most_common(3))
            found.append(f"{unknown} of {self.words} tags are unknown to the model ({examples})")
            if 2 * unknown > self.words:
                found[-1] += ": the column or the tag set is probably wrong, which ruins a parse"
        if self.empty_documents:
            found.append(f"{self.empty_documents} document(s) have no text")
        return found


def summarise(prepared: Sequence[Prepared], stages: Stages, stated: str | None) -> Summary:
    model, sentences = stages.model, [each.sentence for each in prepared]
    summary, languages = Summary(len(sentences), sum(map(len, sentences))), Counter[str]()
    concerns = summary.concerns
    if column := TAG_COLUMNS.get(model.shape.tags):
        known = model.vocabulary.tag_ids
        if {row[column] for sentence in sentences for row in sentence.rows} - known.keys():
            tags = (tag for sentence in sentences for tag in sentence.column(column))
            summary.unknown_tags.update(tag for tag in tags if tag not in known)
    if any(len(s.rows[0]) > DEPS and not is_empty(s.rows[0][DEPS]) for s in sentences):
        concerns["DEPS still holds the input's graph, not this parse's; --retag empties it"] = 1
    given = {label for each in prepared for label in each.example.labels if label}
    for label in sorted(given.difference(model.vocabulary.labels))[:10]:
        concerns[f"the given label {quote(label)}, which the model does not know, was kept"] = 1
    for each in prepared:
        languages[each.example.language] += len(each.sentence)
    if words := languages[UNKNOWN_LANGUAGE]:
        cause = "{} of the words are in a language that the model does not know"
        concerns[f"{cause} (# lang = {UNKNOWN_LANGUAGE}); it does its best"] = words
    for code in model.section(Languages).weak:
        if words := languages[code]:
            name = language_name(code)
            concerns[f"{{}} of the words are {name}, in which the model is weak; see its card"] = (
                words
            )
    if not stages.languages[1:] and sentences:
        concerns.update(_foreign_words(sentences, stages, stated))
    return summary


def _foreign_words(sentences: list[Sentence], stages: Stages, stated: str | None) -> Counter[str]:
    """For a model of one language. Only sentences of mostly unknown words are looked into."""
    own, model, found = "".join(stages.languages), stages.model, Counter[str]()
    step, sampled, unknown = 1 + len(sentences) // _SAMPLED_SENTENCES, 0, 0
    can_tell = own in NAMES and (stages.splitter or model.settings.get("lemmas"))
    sample, odd = sentences[::step], list[bool]()
    for sentence in sample:
        forms = [form for form in sentence.forms if form[0].isalpha()]
        missing = sum(not model.vocabulary.word_id(form) for form in forms)
        sampled, unknown = sampled + len(forms), unknown + missing
        odd.append(2 * missing > len(forms) and len("".join(forms).encode()) > _FEWEST_BYTES)
    # A few odd sentences could give no warning, and the identifier takes 70 MB.
    are_many = sum(map(len, compress(sample, odd))) > _FOREIGN_SHARE * sum(map(len, sample))
    for sentence, is_odd in zip(sample, odd, strict=True):
        language = stated or (
            "" if sentence.provenance else stated_language(sentence.comment("lang"))
        )
        if not language and can_tell and is_odd and are_many:
            language = sure_language(" ".join(f for f in sentence.forms if f[0].isalpha()), [own])
        if own and language and language != own:
            names = f"{language_name(language)}, but the model is for {language_name(own)}"
            concern = f"{{}} of the words seem to be {names}; --model auto chooses by the language"
            found[concern] += step * len(sentence)
    is_judged = sampled >= _FEWEST_WORDS and not (
        can_tell or found or model.settings.get("word_limit")
    )
    if is_judged and model.vocabulary.is_foreign(unknown / sampled):
        found["{} of the words are unknown to the model: is it for another language?"] = (
            step * unknown
        )
    return found


def warn(warnings: Iterable[str], warned: set[str], source: str = "") -> None:
    """But not again of those in `warned`, whatever their figures."""
    for warning in warnings:
        if (kind := re.sub("^[0-9]+%", "", warning)) not in warned:
            warned.add(kind)
            logger.warning("%s", f"{source}: {warning}" if source else warning)
