from collections import Counter

import numpy as np

from bist.core.example import Example
from bist.training.form_augmentation import in_other_case


def test_a_share_of_the_sentences_is_learned_in_either_case():
    examples = [Example(["The", "ferry"], [])] * 2000
    found = in_other_case(examples, 0.2, np.random.default_rng(1), None)
    counts = Counter(" ".join(example.forms) for example in found)
    assert counts.keys() == {"The ferry", "the ferry", "THE FERRY"}
    assert 160 < counts["the ferry"] < 240 and 160 < counts["THE FERRY"] < 240
