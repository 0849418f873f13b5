"""Beyond the paper: tags, features and lemmas, each a choice among the classes of one head."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from bist.analysis.batch import Batch
from bist.analysis.engine import BatchScores
from bist.core.edits import Edit, edit_between
from bist.core.sentence import EMPTY
from bist.core.settings import Settings
from bist.core.vocab import Example, Floats, Vocabulary

_MAX_LEMMA_RULES = 1500
_RELIABLE_SHARE = 0.97  # a form with several lemmas is left to the network


class Columns:
    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        self._names, self._vocabulary = settings.predicted, vocabulary
        self._rules = list(map(Edit.parse, vocabulary.lemmas))
        entries = (entry.split("\t") for entry in vocabulary.known_lemmas)
        self._known = {(cells[0], cells[1]): (cells[2:] or cells)[0] for cells in entries}

    def __call__(self, batch: Batch, scores: BatchScores) -> dict[str, list[str]]:
        """Each predicted column's value for every word of the batch."""
        columns: dict[str, list[str]] = {}
        for name in self._names:
            if name == "lemmas":
                columns[name] = self._lemmas(batch, scores, columns.get("upos"))
            else:
                classes = getattr(self._vocabulary, name)
                columns[name] = [classes[i] for i in scores.column(name, batch.words).best()]
        return columns

    def _lemmas(self, batch: Batch, scores: BatchScores, upos: list[str] | None) -> list[str]:
        forms = [form for example in batch.examples for form in example.forms]
        lemmas = [self._known.get(key, "") for key in zip(forms, upos or repeat(""), strict=False)]
        if new := [word for word, lemma in enumerate(lemmas) if not lemma]:
            for word, rule in zip(
                new, scores.column("lemmas", batch.words[new]).best(), strict=True
            ):
                lemmas[word] = self._rules[rule].apply(forms[word])
        if unfit := [word for word in new if not lemmas[word]]:
            for word, row in zip(
                unfit, scores.column("lemmas", batch.words[unfit]).array(), strict=True
            ):
                lemmas[word] = best_fitting(self._rules, row, forms[word])
        return lemmas


def best_fitting(rules: Sequence[Edit], scores: Floats, form: str) -> str:
    """What the best rule that fits makes of the form."""
    results = (rules[rule].apply(form) for rule in np.argsort(-scores).tolist())
    return next(filter(None, results), form)


def gold_classes(name: str, example: Example) -> Sequence[str]:
    """Each word's class for this head, or "" if the data does not say."""
    values: Sequence[str] = getattr(example, name) or [""] * len(example.forms)
    if name != "lemmas":
        return values
    pairs = zip(example.forms, values, strict=True)
    return [edit_between(f, lemma) if lemma not in ("", EMPTY) else "" for f, lemma in pairs]


def with_classes(vocabulary: Vocabulary, settings: Settings, gold: Sequence[Example]) -> Vocabulary:
    """The vocabulary with what these sentences teach the heads."""
    if settings.xpos:
        vocabulary = replace(vocabulary, xpos=vocabulary.with_values("xpos", gold))
    if settings.feats:
        vocabulary = replace(vocabulary, feats=vocabulary.with_values("feats", gold))
    if settings.lemmas:
        counts = Counter(filter(None, (rule for e in gold for rule in gold_classes("lemmas", e))))
        common = [rule for rule, _ in counts.most_common(_MAX_LEMMA_RULES)]
        rules = list(dict.fromkeys([*vocabulary.lemmas, str(Edit()), *common]))
        known = _known_lemmas(vocabulary.known_lemmas, gold, settings.tagger)
        vocabulary = replace(vocabulary, lemmas=rules, known_lemmas=known)
    return vocabulary


def _known_lemmas(entries: list[str], gold: Sequence[Example], tagged: bool) -> list[str]:
    seen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for example in gold:
        tags = example.upos if tagged and example.upos else repeat("")
        for form, tag, lemma in zip(example.forms, tags, example.lemmas, strict=False):
            if lemma != EMPTY:
                seen[form, tag][lemma] += 1
    entries = [entry for entry in entries if tuple(entry.split("\t")[:2]) not in seen]
    for key, lemmas in seen.items():
        [(lemma, count)] = lemmas.most_common(1)
        if count >= _RELIABLE_SHARE * lemmas.total():
            entries.append("\t".join(key if lemma == key[0] else (*key, lemma)))
    return entries
