"""Beyond the paper: what the treebanks of one language show, as a model stores it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bist.core.arrays import union
from bist.core.edits import lower

UNKNOWN_LANGUAGE = "und"  # ISO 639's code for it

_ENTRY = re.compile(r"(?:[^\t\n]*\t){4}[0-9]{1,12}")
_PAIR = re.compile(r"(?:[^\t]*\t){2}[0-9]{1,2}\t[01]\t[01]")


class Entry(NamedTuple):
    """A form with one analysis. One from a lexicon has no features, and a count of 0."""

    upos: str
    form: str
    feats: str
    lemma: str
    occurrences: int

    def __str__(self) -> str:
        lemma = "=" if self.lemma == self.form else self.lemma and "+" + self.lemma
        return f"{self.upos}\t{self.form}\t{self.feats}\t{lemma}\t{self.occurrences}"

    @classmethod
    def parse(cls, text: str) -> "Entry":
        upos, form, feats, lemma, count = text.split("\t")
        return cls(upos, form, feats, form if lemma == "=" else lemma[1:], int(count))


def entry_order(text: str) -> tuple[str, str]:
    """By tag and then from the form's end, so that words which inflect alike are neighbours."""
    upos, form, _ = text.split("\t", 2)
    return upos, lower(form)[::-1]


@dataclass(frozen=True)
class Usage:
    """Lists of tab-separated text load quickly and take little memory."""

    analyses: list[str] = field(default_factory=list)  # UPOS, XPOS and FEATS that go together
    entries: list[str] = field(default_factory=list)  # each an `Entry`, in `entry_order`
    lemmas: list[str] = field(default_factory=list)  # UPOS and lemma in lower case, sorted
    patterns: dict[str, int] = field(default_factory=dict)  # see analysis.grammar
    attachments: dict[str, int] = field(default_factory=dict)  # see analysis.attachments
    expansions: list[int] = field(default_factory=list)  # its own among the splitter's rules

    def is_well_formed(self) -> bool:
        return all(analysis.count("\t") == 2 for analysis in self.analyses) and (
            all(map(_ENTRY.fullmatch, self.entries))
            and all(key.count("\t") == 2 and 0 < n < 1e15 for key, n in self.patterns.items())
            and all(_PAIR.fullmatch(key) and 0 < n < 1e15 for key, n in self.attachments.items())
        )


def usage_of(language: str, usages: Mapping[str, Usage]) -> Usage:
    """For an unknown language, whatever any of the known ones allows; but none of their words."""
    if language in usages:
        return usages[language]
    patterns = Counter[str]()
    for usage in usages.values():
        patterns.update(usage.patterns)
    analyses = union([], (analysis for usage in usages.values() for analysis in usage.analyses))
    return Usage(analyses, patterns=patterns)
