"""LAS lost when gold words are written otherwise: python -m benchmarks.altered GOLD MODEL..."""

import sys
from collections.abc import Callable

import bist
from benchmarks.measure import print_table

_CURLY = str.maketrans({"'": "\u2019", '"': "\u201d"})
_CHANGES: dict[str, Callable[[str], str]] = {
    "Lower case": str.lower,
    "Upper case": str.upper,
    "Curly quotes": lambda form: form.translate(_CURLY),
}


def las_when(gold: list[bist.Sentence], parser: bist.Parser, change: Callable[[str], str]) -> float:
    parse = parser.parse([list(map(change, sentence.forms)) for sentence in gold])
    restored = [sentence.copy() for sentence in gold]
    for sentence, own in zip(restored, parse, strict=True):
        sentence.annotate(own.heads, own.labels)
    return bist.evaluate(gold, restored).las


def _row(gold: list[bist.Sentence], model: str) -> list[str]:
    plain, *altered = (
        las_when(gold, bist.load(model), change) for change in (str, *_CHANGES.values())
    )
    return [model, f"{plain:.2f}", *(f"{plain - las:.2f}" for las in altered)]


if __name__ == "__main__":
    sentences = list(bist.read_conll(sys.argv[1]))
    print_table(["Model", "LAS", *_CHANGES], (_row(sentences, model) for model in sys.argv[2:]))
