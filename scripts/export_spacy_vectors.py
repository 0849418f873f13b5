"""Write a spaCy model's word vectors as word2vec text for --extrn, reduced by PCA.

The most frequent words come first, which is what --extrn-limit relies on.
"""

import argparse
from typing import Any

import numpy as np
import spacy
from numpy.typing import NDArray

_FITTED_WORDS = 50_000  # the PCA is fitted on so many of the most frequent


def _rows_by_word(vocabulary: Any) -> dict[str, int]:
    """Map each word that word2vec text can hold to its row, the most frequent word first."""
    rows = {}
    # spaCy keeps the keys in order of frequency, but not the rows.
    for key, row in vocabulary.vectors.key2row.items():
        word = vocabulary.strings[key]
        is_one_token = word.split() == [word]
        if word.isprintable() and is_one_token:
            rows[word] = row
    return rows


def _reduce(table: NDArray[Any], fitted_rows: list[int], dimensions: int) -> NDArray[Any]:
    """Project all vectors on the first principal axes of some of them."""
    fitted = table[fitted_rows]
    mean = fitted.mean(axis=0)
    fitted -= mean
    _, axes = np.linalg.eigh(fitted.T @ fitted)  # columns, by rising variance
    main_axes = axes[:, ::-1][:, :dimensions]
    reduced: NDArray[Any] = (table - mean) @ main_axes
    return reduced


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("model", help="a name such as en_core_web_lg, or a model's folder")
    cli.add_argument("output")
    cli.add_argument("--dimensions", type=int, default=100, help="default: 100")
    args = cli.parse_args()

    vocabulary = spacy.load(args.model).vocab
    rows = _rows_by_word(vocabulary)
    fitted_rows = list(rows.values())[:_FITTED_WORDS]
    reduced = _reduce(np.asarray(vocabulary.vectors.data), fitted_rows, args.dimensions)

    width = reduced.shape[1]
    vector_format = " %.4f" * width
    with open(args.output, "w", encoding="utf-8") as output:
        print(len(rows), width, file=output)
        for word, row in rows.items():
            print(word + vector_format % tuple(reduced[row].tolist()), file=output)


if __name__ == "__main__":
    main()
