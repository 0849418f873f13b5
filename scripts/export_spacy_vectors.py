"""Write a spaCy model's word vectors as word2vec text for --extrn, reduced by PCA.

The most frequent words come first, which is what --extrn-limit relies on.
"""

import argparse

import numpy as np
import spacy

_FITTED_WORDS = 50_000


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", help="a name such as en_core_web_lg, or a model's folder")
    arguments.add_argument("output")
    arguments.add_argument("--dimensions", type=int, default=100, help="default: 100")
    given = arguments.parse_args()

    vocabulary = spacy.load(given.model).vocab
    # spaCy keeps the keys in order of frequency, but not the rows.
    rows = [(row, vocabulary.strings[key]) for key, row in vocabulary.vectors.key2row.items()]
    rows = [(row, word) for row, word in rows if word.isprintable() and word.split() == [word]]

    table = np.asarray(vocabulary.vectors.data)
    frequent = table[[row for row, _ in rows[:_FITTED_WORDS]]]
    mean = frequent.mean(axis=0)
    frequent -= mean
    axes = np.linalg.eigh(frequent.T @ frequent)[1][:, ::-1][:, : given.dimensions]
    reduced = (table - mean) @ axes

    numbers = " %.4f" * reduced.shape[1]
    with open(given.output, "w", encoding="utf-8") as output:
        print(len(rows), reduced.shape[1], file=output)
        for row, word in rows:
            print(word + numbers % tuple(reduced[row].tolist()), file=output)


if __name__ == "__main__":
    main()
