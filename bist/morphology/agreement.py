"""A word's UPOS, XPOS and FEATS, chosen together among those that go together.

Each feature has its own log odds. An analysis scores the sum of its tags and its features, so a
rare bundle learns from all that share a feature with it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from bist.analysis.batch import Batch
from bist.analysis.engine import BatchScores
from bist.core.arrays import Floats, Indices, distinct, numbered
from bist.core.word import EMPTY
from bist.formats.stored import CONTEXT_SCALE, StoredModel
from bist.morphology.columns import predicted
from bist.morphology.guesser import Guesser
from bist.morphology.paradigms import Morphology, Tags, morphology_of

_NEW_BUNDLE_MARGIN = 2.0  # by which a value must win, to make a bundle that was never seen
_OTHER_TAGS = 3
_WORDS_AT_ONCE = 128  # so that their totals stay in the processor's cache
# The guesser's weight holds for few words, falls as a treebank grows, and ends where it has enough.
_TRUST, _TRUST_BESIDE_A_TRANSFORMER = 3.0, 1.0
_FEW_WORDS, _ENOUGH_WORDS = 3000, 100_000

_Part = tuple[str, str]  # a column, and a tag or a feature


def _parts(tags: Tags) -> list[_Part]:
    features = (("feats", feature) for feature in tags.feats.split("|"))
    return [("upos", tags.upos), ("xpos", tags.xpos), *features]


_NO_TAGS = Tags("", "", "")


def _first(given: str, own: str) -> str:
    return given or own


@cache
def function_of(tags: Tags) -> str:
    """The tag that a word acts as: in UD, ExtPos overrides UPOS."""
    return tags.feats.partition("ExtPos=")[2].partition("|")[0] or tags.upos


def _keys(chosen: NDArray[np.bool_]) -> list[bytes]:
    bits = np.packbits(chosen, axis=1)
    keys: list[bytes] = bits.view(f"V{bits.shape[1]}").ravel().tolist()
    return keys


class _Allowed:
    """One language's analyses. `places` has each part's column in the scores; the last is 0."""

    def __init__(self, known: Morphology, places: dict[_Part, int], trust: float) -> None:
        """`trust` weighs the guesser against the network."""
        self.analyses = known.analyses or [Tags(EMPTY, EMPTY, EMPTY)]
        listed = [[places.get(part, -1) for part in _parts(tags)] for tags in self.analyses]
        most = max(map(len, listed))
        self._parts: Indices = np.array([own + [-1] * (most - len(own)) for own in listed])
        chosen = np.zeros((len(listed), len(places) + 1), bool)
        np.put_along_axis(chosen, self._parts, True, axis=1)
        self.by_key = dict(zip(_keys(chosen[:, :-1]), self.analyses, strict=True))
        self._cells = np.array(self.analyses, object)
        self._values: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)  # by tags and name
        for tags in self.analyses:
            for feature in tags.feats.split("|"):
                key = tags.upos, tags.xpos, feature.partition("=")[0]
                self._values[key][feature] = places.get(("feats", feature), -1)

        self.guesser, self._trust = None, 0.0
        if 0 < (words := known.size) < _ENOUGH_WORDS:
            pairs = [(tags.upos, tags.feats) for tags in self.analyses]
            self.guesser = Guesser(known.entries(), pairs)
            self._trust = trust * min(1.0, (_FEW_WORDS / words) ** 0.33)

    def totals(self, rows: Floats, forms: Sequence[str]) -> Floats:
        """(words, analyses), from the (words, parts) scores."""
        by_part = np.ascontiguousarray(rows.T)
        totals: Floats = by_part[self._parts[:, 0]]
        for parts in self._parts.T[1:]:
            totals += by_part[parts]
        if self.guesser:
            totals += self._trust * np.array(list(map(self.guesser.log_chances, forms))).T
        return totals.T

    def fitted(self, totals: Floats, given: Sequence[str]) -> Tags:
        """The best that fits what is given; or, if none does, at least its UPOS."""
        for column, cell in enumerate(given):
            fits = self._cells[:, column] == cell if cell else None
            if fits is not None and np.isfinite(totals[fits]).any():
                totals = np.where(fits, totals, -np.inf)
            elif cell and not column:
                return Tags(cell, EMPTY, EMPTY)
        return self.analyses[int(totals.argmax())]

    def with_best_values(self, tags: Tags, row: Floats) -> Tags:
        """Of those seen with these tags. So a bundle may be new, but not its set of names."""
        features, scores = [], row.tolist()
        for feature in tags.feats.split("|"):
            values = self._values[tags.upos, tags.xpos, feature.partition("=")[0]]
            best = max(values, key=lambda value: scores[values[value]], default=feature)
            wins = (
                best != feature
                and scores[values[best]] > scores[values[feature]] + _NEW_BUNDLE_MARGIN
            )
            features.append(best if wins else feature)
        return tags._replace(feats="|".join(features))


class Tagger:
    def __init__(self, model: StoredModel) -> None:
        columns = [column for column in predicted(model.settings) if column.name in Tags._fields]
        self.columns = [column.name for column in columns]
        places = numbered((own.name, value) for own in columns for value in own.classes(model))
        trust = _TRUST_BESIDE_A_TRANSFORMER if CONTEXT_SCALE in model.arrays else _TRUST
        model = replace(model, arrays={})
        self.allowed = cache(lambda code: _Allowed(morphology_of(model, code), places, trust))


class Tagging:
    """The tags of a batch's words. Those that are given stay."""

    def __init__(self, tagger: Tagger, batch: Batch, scores: BatchScores) -> None:
        self._tagger, self._batch = tagger, batch
        arrays = [scores.column(name, batch.words).array() for name in tagger.columns]
        self._scores = np.hstack([*arrays, np.zeros((len(batch.words), 1), np.float32)])
        self._given: dict[int, tuple[str, ...]] = {}
        if any(example.cells for example in batch.examples):
            cells = enumerate(zip(*map(batch.given, Tags._fields), strict=True))
            self._given = {word: given for word, given in cells if any(given)}
        # Mostly each head's own choice makes an allowed analysis, which then is the best one.
        chosen = [
            array > 0 if name == "feats" else np.arange(array.shape[1]) == array.argmax(1)[:, None]
            for name, array in zip(tagger.columns, arrays, strict=True)
        ]
        keys, tags = _keys(np.hstack(chosen)), dict[int, Tags]()
        languages, places = distinct(batch.languages)
        for number, language in enumerate(languages):
            words = np.flatnonzero(places == number).tolist()
            tags.update(
                zip(words, self._choose(tagger.allowed(language), words, keys), strict=True)
            )
        self.tags = [tags[word] for word in range(len(keys))]

    def _choose(self, allowed: _Allowed, words: list[int], keys: list[bytes]) -> list[Tags]:
        given, forms = self._given, self._batch.forms
        found = [allowed.by_key.get(keys[word], _NO_TAGS) for word in words]
        is_open = (
            allowed.guesser or tags is _NO_TAGS or w in given
            for w, tags in zip(words, found, strict=True)
        )
        undecided = list(compress(range(len(words)), is_open))
        for start in range(0, len(undecided), _WORDS_AT_ONCE):
            some = undecided[start : start + _WORDS_AT_ONCE]
            own = [words[index] for index in some]
            totals = allowed.totals(self._scores[own], [forms[word] for word in own])
            for row, (index, word, best) in enumerate(
                zip(some, own, totals.argmax(axis=1).tolist(), strict=True)
            ):
                tags = allowed.analyses[best]
                if word in given and any(
                    c not in ("", t) for c, t in zip(given[word], tags, strict=True)
                ):
                    tags = allowed.fitted(totals[row], given[word])
                if found[index] is _NO_TAGS:
                    tags = allowed.with_best_values(tags, self._scores[word])
                found[index] = Tags(*map(_first, given[word], tags)) if word in given else tags
        return found

    def others(self, word: int) -> list[tuple[float, Tags]]:
        """The best analyses in which it acts as another tag, each with the score it gives up."""
        if word in self._given:
            return []
        allowed = self._tagger.allowed(self._batch.languages[word])
        [totals] = allowed.totals(self._scores[[word]], [self._batch.forms[word]])
        order, found = np.argsort(-totals)[:30].tolist(), dict[str, tuple[float, Tags]]()
        for index in order:
            tags = allowed.analyses[index]
            found.setdefault(function_of(tags), (float(totals[order[0]] - totals[index]), tags))
        found.pop(function_of(self.tags[word]), None)
        return list(found.values())[:_OTHER_TAGS]

    def cells(self) -> dict[str, list[str]]:
        columns = dict(zip(Tags._fields, zip(*self.tags, strict=True), strict=True))
        return {name: list(columns[name]) for name in self._tagger.columns}
