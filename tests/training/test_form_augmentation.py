"""Sentences as they might also have been written."""

import numpy as np

from bist.core.example import Example
from bist.training.form_augmentation import ContractionAugmentation


def example_of(text):
    forms, lemmas, upos = zip(*(word.split("/") for word in text.split()), strict=True)
    cells = {"lemmas": lemmas, "upos": upos, "feats": ["_"] * len(forms)}
    return Example(list(forms), [], cells=cells)


def test_a_word_is_contracted_only_as_the_treebank_shows_it():
    contract = ContractionAugmentation(
        [example_of("it/it/PRON 's/have/AUX")] * 5 + [example_of("it/it/PRON 's/be/AUX")]
    )
    texts = {
        "Tom/Tom/PROPN has/have/AUX": ["Tom", "'s"],
        "Tom/Tom/PROPN has/have/VERB": ["Tom", "has"],
        "Tom/Tom/PROPN had/have/AUX": ["Tom", "had"],
        "Tom/Tom/PROPN is/be/AUX": ["Tom", "is"],  # seen too seldom
        "has/have/AUX Tom/Tom/PROPN": ["has", "Tom"],
        ",/,/PUNCT has/have/AUX": [",", "has"],
    }
    examples, rng = list(map(example_of, texts)), np.random.default_rng(1)
    assert [example.forms for example in contract(examples, 1.0, rng)] == list(texts.values())
    assert examples[0].forms == ["Tom", "has"] and contract(examples, 0.0, rng) == examples
