"""The paired bootstrap over sentences (Koehn, 2004), for the difference between two parses."""

from dataclasses import dataclass

import numpy as np

from bist.core.errors import BistError
from bist.evaluation.scores import Treebank, judge, no_sentences, sentences_of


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
    if not (expected := list(sentences_of(gold, encoding))):  # a pipe can be read only once
        raise no_sentences(gold)
    counts = np.array(  # [system, sentence, (words, right heads, right arcs)]
        [
            [
                (len(words), sum(w.right_head for w in words), sum(w.right_arc for w in words))
                for words in judge(expected, system, convention, encoding)
            ]
            for system in (a, b)
        ]
    )
    scores = 100 * counts.sum(axis=1)[:, 1:] / max(counts[0, :, 0].sum(), 1)  # [system, metric]
    words, gains = counts[0, :, 0], (counts[1] - counts[0])[:, 1:]

    rng = np.random.default_rng(seed)
    resampled = np.empty((samples, 2))
    for sample in resampled:
        drawn = np.bincount(rng.integers(len(words), size=len(words)), minlength=len(words))
        sample[:] = 100 * (drawn @ gains) / max(drawn @ words, 1)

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
