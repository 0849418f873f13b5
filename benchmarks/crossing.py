"""LAS and the recall of crossing arcs: python -m benchmarks.crossing GOLD MODEL..."""

import sys

import bist
from benchmarks.measure import print_table
from bist.core.trees import nonprojective_words


def _row(gold: list[bist.Sentence], model: str) -> list[str]:
    parse = bist.load(model).parse(gold)
    crossing = 0
    recalled = 0
    for expected, parsed in zip(gold, parse, strict=True):
        for word_id in nonprojective_words(expected.heads):
            crossing += 1
            if parsed[word_id - 1].head == expected[word_id - 1].head:
                recalled += 1
    return [model, f"{bist.evaluate(gold, parse).las:.2f}", f"{recalled} of {crossing}"]


def main(gold_path: str, *models: str) -> None:
    gold = list(bist.read_conll(gold_path))
    print_table(["Model", "LAS", "Crossing arcs found"], [_row(gold, model) for model in models])


if __name__ == "__main__":
    main(*sys.argv[1:])
