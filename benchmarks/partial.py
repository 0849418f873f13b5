"""A third of the arcs against a third of the sentences: TRAIN DEV TEST OUTDIR EPOCHS

The sentences get three times the epochs, so that both runs read as many words.
"""

import random
import sys
from pathlib import Path
from typing import Any

import bist
from benchmarks.measure import print_table
from bist.core.sentence import DEPREL, HEAD
from bist.core.word import EMPTY


def main(train: str, dev: str, test: str, outdir: str, epochs: str) -> None:
    rng, sentences = random.Random(1), list(bist.read_conll(train))
    thirds = {"sentences": [sentence.copy() for sentence in sentences if rng.random() < 1 / 3]}
    for row in (row for sentence in sentences for row in sentence.rows if rng.random() > 1 / 3):
        row[HEAD] = row[DEPREL] = EMPTY
    thirds["arcs"] = sentences

    rows, gold = [], list(bist.read_conll(test))
    for name, third in thirds.items():
        (folder := Path(outdir, name)).mkdir(parents=True, exist_ok=True)
        bist.write_conll(data := folder / "train.conllu", third)
        # Gold tags are read and none is learned, so that the arcs are all that either is taught.
        shape: dict[str, Any] = {"preset": "modern", "tags": "xpos", "tagger": False, "char_dim": 0}
        model = bist.train(
            "graph",
            data,
            folder,
            dev=dev,
            partial=True,
            epochs=int(epochs) * (3 if name == "sentences" else 1),
            resume=True,
            **shape,
        )
        scores = bist.evaluate(gold, bist.load(model).parse(gold))
        given = sum(word.head is not None for sentence in third for word in sentence)
        rows.append(
            [f"A third of the {name}", f"{given:,}", f"{scores.uas:.2f}", f"{scores.las:.2f}"]
        )
    print_table(["Given", "Arcs", "UAS", "LAS"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
