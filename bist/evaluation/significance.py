"""The paired bootstrap over sentences (Koehn, 2004), for the difference between two parses."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from bist.core.errors import BistError
from bist.core.sentence import Sentence
from bist.evaluation.scores import judge
from bist.evaluation.sides import Treebank, empty_gold_error, refuse_stdin_twice
from bist.formats.conll import sentences_of

_METRICS = "uas", "las"
_INTERVAL_PERCENTILES = 2.5, 97.5
_MAX_SAMPLES = 10_000_000
# The 97.5% quantile of Student's t, for 1 to 10 degrees of freedom. The last also serves for more
# degrees, where it makes the interval a little too wide.
_STUDENT_QUANTILES = 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228


@dataclass(frozen=True)
class Difference:
    """B's score minus A's, in points, with its 95% interval and two-sided p-value."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p_value: float


class _Counts(NamedTuple):
    """The counts behind one parse's UAS and LAS. Both arrays are (sentences, metrics)."""

    correct: np.ndarray
    scored: np.ndarray  # for LAS, only the words that have a gold label

    def scores(self) -> list[float]:
        percentages = 100 * self.correct.sum(axis=0) / np.maximum(self.scored.sum(axis=0), 1)
        return [float(score) for score in percentages]


def compare(
    gold: Treebank,
    a: Treebank,
    b: Treebank,
    convention: str = "ud",
    encoding: str = "utf-8",
    samples: int = 10_000,
    seed: int = 1,
) -> dict[str, Difference]:
    """Return the differences between two parses in "uas" and "las"."""
    if not 1 <= samples <= _MAX_SAMPLES or seed < 0:
        raise BistError(f"--samples must be between 1 and {_MAX_SAMPLES}, and --seed not negative")
    refuse_stdin_twice(gold, a, b)
    trees = list(sentences_of(gold, encoding))  # a pipe can be read only once
    if not trees:
        raise empty_gold_error(gold)
    counts_a, counts_b = _count(trees, [a, b], convention, encoding)
    resampled = _bootstrap(counts_b.correct - counts_a.correct, counts_a.scored, samples, seed)

    differences = {}
    for column, metric in enumerate(_METRICS):
        score_a = counts_a.scores()[column]
        score_b = counts_b.scores()[column]
        observed = score_b - score_a
        draws = resampled[:, column]
        low, high = np.percentile(draws, _INTERVAL_PERCENTILES).tolist()
        # Less the observed gain, the draws are those of two equally good parsers.
        as_extreme = int((np.abs(draws - observed) >= abs(observed)).sum())
        p_value = (as_extreme + 1) / (samples + 1)
        differences[metric] = Difference(score_a, score_b, observed, low, high, p_value)
    return differences


def across_seeds(
    gold: Treebank, a: Sequence[Treebank], b: Sequence[Treebank], convention: str
) -> dict[str, float]:
    """Return B's mean gain in UAS over A, with its 95% interval.

    `a` and `b` hold one parse for each training seed. The interval combines two margins, as the
    root of the sum of their squares. The variation between seeds gives Student's margin for two
    means. The choice of test sentences gives the bootstrap's, in which all parses of a sentence
    are drawn together.
    """
    trees = list(sentences_of(gold, "utf-8"))
    runs_a = _count(trees, a, convention, "utf-8")
    runs_b = _count(trees, b, convention, "utf-8")
    uas = _METRICS.index("uas")
    scores_a = np.array([run.scores()[uas] for run in runs_a])
    scores_b = np.array([run.scores()[uas] for run in runs_b])
    gain = scores_b.mean() - scores_a.mean()

    correct_a = np.mean([run.correct[:, [uas]] for run in runs_a], axis=0)  # (sentences, 1)
    correct_b = np.mean([run.correct[:, [uas]] for run in runs_b], axis=0)
    draws = _bootstrap(correct_b - correct_a, runs_a[0].scored[:, [uas]], samples=10_000, seed=1)
    low, high = np.percentile(draws, _INTERVAL_PERCENTILES)
    seed_margin = _student_margin(scores_a, scores_b)
    return {
        "a": float(scores_a.mean()),
        "b": float(scores_b.mean()),
        "difference": float(gain),
        "low": float(gain - np.hypot(gain - low, seed_margin)),
        "high": float(gain + np.hypot(high - gain, seed_margin)),
    }


def _student_margin(a: np.ndarray, b: np.ndarray) -> float:
    """Return half the 95% interval of the difference of two means, or 0 for a single seed."""
    if len(a) < 2 or len(b) < 2:
        return 0.0
    degrees_of_freedom = min(len(a) + len(b) - 2, len(_STUDENT_QUANTILES))
    standard_error = np.sqrt(a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b))
    return float(_STUDENT_QUANTILES[degrees_of_freedom - 1] * standard_error)


def _count(
    gold: list[Sentence], parses: Sequence[Treebank], convention: str, encoding: str
) -> list[_Counts]:
    """Return each parse's counts. A word counts in LAS only if it does so in all of the parses."""
    correct: list[list[tuple[int, int]]] = [[] for _ in parses]
    scored = []
    judged = [judge(gold, parse, convention, encoding) for parse in parses]
    for versions in zip(*judged, strict=True):  # one sentence's words, as each parse has them
        in_las = [all(word.counts_in_las for word in same) for same in zip(*versions, strict=True)]
        scored.append((len(in_las), sum(in_las)))
        for counts, words in zip(correct, versions, strict=True):
            right_heads = sum(word.right_head for word in words)
            right_arcs = sum(word.right_arc for word in compress(words, in_las))
            counts.append((right_heads, right_arcs))
    return [_Counts(np.array(counts), np.array(scored)) for counts in correct]


def _bootstrap(gains: np.ndarray, scored: np.ndarray, samples: int, seed: int) -> np.ndarray:
    """Draw test sets with replacement, and return the gain in points on each: (samples, metrics).

    `gains` are B's correct words minus A's, out of `scored` words. Both are (sentences, metrics).
    """
    rng = np.random.default_rng(seed)
    sentences, metrics = gains.shape
    resampled = np.empty((samples, metrics))
    for sample in range(samples):
        times_drawn = np.bincount(rng.integers(sentences, size=sentences), minlength=sentences)
        resampled[sample] = 100 * (times_drawn @ gains) / np.maximum(times_drawn @ scored, 1)
    return resampled
