"""The LAS that a model loses when the gold words get other capitals or quotes.

python -m benchmarks.altered GOLD MODEL...
"""

import sys
from collections.abc import Callable

import bist
from benchmarks.measure import print_table

_CURLY_QUOTES = str.maketrans({"'": "\u2019", '"': "\u201d"})
_CHANGES: dict[str, Callable[[str], str]] = {
    "Lower case": str.lower,
    "Upper case": str.upper,
    "Curly quotes": lambda form: form.translate(_CURLY_QUOTES),
}


def las_with_changed_forms(
    gold: list[bist.Sentence], parser: bist.Parser, change: Callable[[str], str]
) -> float:
    """Return the parser's LAS when `change` is applied to every form."""
    changed_forms = [[change(form) for form in sentence.forms] for sentence in gold]
    parse = parser.parse(changed_forms)
    # The scorer needs the gold forms, so the predicted arcs are put on copies of those.
    predicted = [sentence.copy() for sentence in gold]
    for sentence, parsed in zip(predicted, parse, strict=True):
        sentence.annotate(parsed.heads, parsed.labels)
    return bist.evaluate(gold, predicted).las


def main(gold_path: str, *models: str) -> None:
    gold = list(bist.read_conll(gold_path))
    rows = []
    for model in models:
        parser = bist.load(model)
        baseline = las_with_changed_forms(gold, parser, lambda form: form)
        losses = [
            baseline - las_with_changed_forms(gold, parser, change) for change in _CHANGES.values()
        ]
        rows.append([model, f"{baseline:.2f}", *(f"{loss:.2f}" for loss in losses)])
    print_table(["Model", "LAS", *_CHANGES], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
