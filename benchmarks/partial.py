"""Training on a third of the arcs, against training on a third of the sentences.

python -m benchmarks.partial TRAIN DEV TEST OUTDIR EPOCHS

The sentences get three times the epochs, so that both runs read as many words.
"""

import random
import sys
from pathlib import Path

import bist
from benchmarks.measure import print_table
from bist.core.sentence import DEPREL, HEAD
from bist.core.word import EMPTY

_SHARE = 1 / 3


def _with_some_arcs(sentence: bist.Sentence, rng: random.Random) -> bist.Sentence:
    partial = sentence.copy()
    for row in partial.rows:
        if rng.random() > _SHARE:
            row[HEAD] = EMPTY
            row[DEPREL] = EMPTY
    return partial


def _train(sentences: list[bist.Sentence], dev: str, folder: Path, epochs: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    data = folder / "train.conllu"
    bist.write_conll(data, sentences)
    return bist.train(
        "graph",
        data,
        folder,
        dev=dev,
        partial=True,
        epochs=epochs,
        resume=True,
        preset="modern",
        char_dim=0,
        # Gold tags are read and none is learned, so that the arcs are the only supervision.
        tags="xpos",
        tagger=False,
    )


def main(train: str, dev: str, test: str, outdir: str, epochs: str) -> None:
    rng = random.Random(1)
    treebank = list(bist.read_conll(train))
    some_sentences = [sentence for sentence in treebank if rng.random() < _SHARE]
    some_arcs = [_with_some_arcs(sentence, rng) for sentence in treebank]
    runs = [("sentences", some_sentences, 3 * int(epochs)), ("arcs", some_arcs, int(epochs))]

    gold = list(bist.read_conll(test))
    rows = []
    for name, sentences, run_epochs in runs:
        model = _train(sentences, dev, Path(outdir, name), run_epochs)
        scores = bist.evaluate(gold, bist.load(model).parse(gold))
        arcs = sum(1 for sentence in sentences for word in sentence if word.head is not None)
        title = f"A third of the {name}"
        rows.append([title, f"{arcs:,}", f"{scores.uas:.2f}", f"{scores.las:.2f}"])
    print_table(["Given", "Arcs", "UAS", "LAS"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
