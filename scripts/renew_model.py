"""Make a `full` model of format 2 a start for --init that learns agreement and constraints.

    python scripts/renew_model.py OLD OUT [SPLITTER]

It forgets its features and its dictionary, which the next run must learn from a whole treebank.
With SPLITTER, it takes that model's splitter for its own.
"""

import sys
from dataclasses import replace

import numpy as np

from bist.core.word import EMPTY
from bist.formats.modelfile import StoredModel, read_model, write_model

_SPLITTER_FIELDS = "piece_features", "expansions", "lexicon", "unspaced", "spaced_words"


def renewed(old: StoredModel) -> StoredModel:
    """A feature's row starts as the mean of those of the bundles that have it."""
    bundles = [bundle.split("|") for bundle in old.vocabulary.classes["feats"]]
    features = sorted({feature for bundle in bundles for feature in bundle} - {EMPTY})
    shares = np.array([[feature in bundle for bundle in bundles] for feature in features], "f4")
    shares /= shares.sum(axis=1, keepdims=True)
    output = {
        "feats.output.matrix": shares @ old.arrays["feats.output.matrix"],
        "feats.output.bias": np.full(len(features), -4, "f4"),  # most features are absent
    }
    classes = old.vocabulary.classes | {"feats": features}
    return StoredModel(
        replace(old.settings, agreement=True, constraints=True),
        replace(old.vocabulary, classes=classes, known_lemmas=[]),
        old.arrays | output,
    )


def with_splitter(model: StoredModel, other: StoredModel) -> StoredModel:
    fields = {name: getattr(other.vocabulary, name) for name in _SPLITTER_FIELDS}
    arrays = model.parser_arrays() | other.splitter_arrays()
    return replace(model, vocabulary=replace(model.vocabulary, **fields), arrays=arrays)


if __name__ == "__main__":
    source, target, *splitter = sys.argv[1:]
    model = read_model(source)
    model = model if model.settings.agreement else renewed(model)
    write_model(target, with_splitter(model, read_model(*splitter)) if splitter else model)
