"""How well confidence foretells errors: python -m benchmarks.confidence GOLD MODEL..."""

import sys

import numpy as np

import bist
from benchmarks.measure import print_table

_BINS = 10


def _row(gold: list[bist.Sentence], model: str) -> list[str]:
    parse = bist.load(model).parse([sentence.forms for sentence in gold], confidence=True)
    pairs = [pair for both in zip(gold, parse, strict=True) for pair in zip(*both, strict=True)]
    right = np.array([(a.head, a.label) == (b.head, b.label) for a, b in pairs])
    sure = np.array([word.confidence for _, word in pairs])
    bins = np.minimum((sure * _BINS).astype(int), _BINS - 1)
    error = np.abs(np.bincount(bins, sure - right)).sum() / len(sure)
    least_sure = np.argsort(sure, kind="stable")[: len(sure) // 5]
    return [model, f"{100 * error:.2f}", f"{(~right[least_sure]).sum() / (~right).sum():.1%}"]


if __name__ == "__main__":
    sentences = list(bist.read_conll(sys.argv[1]))
    header = ["Model", "Calibration error", "Errors in the least sure fifth"]
    print_table(header, (_row(sentences, model) for model in sys.argv[2:]))
