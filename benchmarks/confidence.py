"""How well confidence predicts errors: python -m benchmarks.confidence GOLD MODEL..."""

import sys

import numpy as np

import bist
from benchmarks.measure import print_table

_BINS = 10  # of equal width, for the expected calibration error


def _row(gold: list[bist.Sentence], model: str) -> list[str]:
    parse = bist.load(model).parse([sentence.forms for sentence in gold], confidence=True)
    gold_words = [word for sentence in gold for word in sentence]
    parsed_words = [word for sentence in parse for word in sentence]
    is_right = np.array(
        [
            parsed.head == expected.head and parsed.label == expected.label
            for expected, parsed in zip(gold_words, parsed_words, strict=True)
        ]
    )
    confidence = np.array([word.confidence for word in parsed_words])

    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    overconfidence_by_bin = np.bincount(bins, weights=confidence - is_right)
    calibration_error = np.abs(overconfidence_by_bin).sum() / len(confidence)

    is_wrong = ~is_right
    least_sure_fifth = np.argsort(confidence, kind="stable")[: len(confidence) // 5]
    share_of_errors = is_wrong[least_sure_fifth].sum() / is_wrong.sum()
    return [model, f"{100 * calibration_error:.2f}", f"{share_of_errors:.1%}"]


def main(gold_path: str, *models: str) -> None:
    gold = list(bist.read_conll(gold_path))
    header = ["Model", "Calibration error", "Errors in the least sure fifth"]
    print_table(header, [_row(gold, model) for model in models])


if __name__ == "__main__":
    main(*sys.argv[1:])
