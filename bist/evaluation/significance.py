"""The paired bootstrap over sentences (Koehn, 2004), for the difference between two parses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bist.core.errors import BistError
from bist.evaluation.scores import judge
from bist.evaluation.sides import Treebank, no_sentences, refuse_stdin_twice
from bist.formats.conll import sentences_of

# The 97.5% quantile, from one degree of freedom on. For more, the last is a little too wide.
_STUDENT = 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228


@dataclass(frozen=True)
class Difference:
    """B's score less A's, in points, with its 95% interval and two-sided p-value."""

    a: float
    b: float
    difference: float
    low: float
    high: float
    p_value: float


def compare(
    gold: Treebank,
    a: Treebank,
    b: Treebank,
    convention: str = "ud",
    encoding: str = "utf-8",
    samples: int = 10_000,
    seed: int = 1,
) -> dict[str, Difference]:
    """The differences in "uas" and "las"."""
    if not 1 <= samples <= 10**7 or seed < 0:
        raise BistError("--samples must be between 1 and 10000000, and --seed not negative")
    refuse_stdin_twice(gold, a, b)
    if not (expected := list(sentences_of(gold, encoding))):  # a pipe can be read only once
        raise no_sentences(gold)
    # [system, sentence, (words, right heads, right arcs, words with a label)]
    counts = np.array([_counts(expected, system, convention, encoding) for system in (a, b)])
    words, gains = counts[0][:, [0, 3]], (counts[1] - counts[0])[:, 1:3]
    scores = 100 * counts.sum(axis=1)[:, 1:3] / words.sum(axis=0).clip(1)  # [system, metric]
    resampled = _resampled(words, gains, samples, seed)

    differences = {}
    for metric, (score_a, score_b), draws in zip(
        ("uas", "las"), scores.T, resampled.T, strict=True
    ):
        observed = score_b - score_a
        # Shifted to a mean of zero, the draws show what chance alone would give.
        as_extreme = (np.abs(draws - observed) >= abs(observed)).sum()
        interval, p_value = np.percentile(draws, [2.5, 97.5]), (as_extreme + 1) / (samples + 1)
        differences[metric] = Difference(
            *map(float, (score_a, score_b, observed, *interval, p_value))
        )
    return differences


def across_seeds(
    gold: Treebank, a: Sequence[Treebank], b: Sequence[Treebank], convention: str
) -> dict[str, float]:
    """B's mean gain in UAS over A, each parsed once for each seed, with its 95% interval.

    The seeds' part is Student's interval for two means. The sentences' part is the bootstrap's,
    over all parses of a sentence together. They add as independent errors do.
    """
    expected = list(sentences_of(gold, "utf-8"))
    counts = [
        np.array([_counts(expected, parse, convention, "utf-8") for parse in side])
        for side in (a, b)
    ]
    words = counts[0][0, :, 0]
    scores = [100 * side[:, :, 1].sum(axis=1) / words.sum() for side in counts]
    gains = counts[1][:, :, 1:2].mean(axis=0) - counts[0][:, :, 1:2].mean(axis=0)
    low, high = np.percentile(_resampled(words, gains, 10_000, 1), [2.5, 97.5])
    gain, margin = scores[1].mean() - scores[0].mean(), 0.0
    if min(len(a), len(b)) > 1:
        quantile = _STUDENT[min(len(a) + len(b) - 2, len(_STUDENT)) - 1]
        margin = quantile * np.sqrt(sum(side.var(ddof=1) / len(side) for side in scores))
    bounds = gain - np.hypot(gain - low, margin), gain + np.hypot(high - gain, margin)
    values = scores[0].mean(), scores[1].mean(), gain, *bounds
    return dict(zip(("a", "b", "difference", "low", "high"), map(float, values), strict=True))


def _counts(
    gold: Treebank, parse: Treebank, convention: str, encoding: str
) -> list[tuple[int, ...]]:
    """Each sentence's words, right heads, right arcs, and words with a gold label."""
    return [
        (
            len(words),
            sum(w.right_head for w in words),
            sum(w.right_arc for w in words),
            sum(w.has_label for w in words),
        )
        for words in judge(gold, parse, convention, encoding)
    ]


def _resampled(words: np.ndarray, gains: np.ndarray, samples: int, seed: int) -> np.ndarray:
    """(samples, metrics), from each sentence's words and its (sentences, metrics) gains."""
    rng = np.random.default_rng(seed)
    resampled = np.empty((samples, gains.shape[1]))
    for sample in resampled:
        drawn = np.bincount(rng.integers(len(words), size=len(words)), minlength=len(words))
        sample[:] = 100 * (drawn @ gains) / np.maximum(drawn @ words, 1)
    return resampled
