"""LAS and the recall of crossing arcs: python -m benchmarks.crossing GOLD MODEL..."""

import sys

import bist
from benchmarks.measure import print_table
from bist.core.trees import nonprojective_words


def row(gold: list[bist.Sentence], model: str) -> list[str]:
    parse = bist.load(model).parse(gold)
    found = [
        theirs[word - 1].head == ours[word - 1].head
        for theirs, ours in zip(gold, parse, strict=True)
        for word in nonprojective_words(theirs.heads)
    ]
    return [model, f"{bist.evaluate(gold, parse).las:.2f}", f"{sum(found)} of {len(found)}"]


if __name__ == "__main__":
    sentences = list(bist.read_conll(sys.argv[1]))
    print_table(["Model", "LAS", "Crossing arcs found"], (row(sentences, m) for m in sys.argv[2:]))
