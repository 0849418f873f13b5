"""Word dropout (the paper's section 6), which teaches the network the unknown word."""

import numpy as np

from bist.core.arrays import Indices
from bist.core.vocab import UNKNOWN, Vocabulary


def drop_words(
    vocabulary: Vocabulary, words: Indices, vectors: Indices, alpha: float, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Make a word seen c times unknown with probability alpha / (c + alpha).

    Half of the dropped words lose their pretrained vector too.
    """
    chance = alpha / (vocabulary.counts_by_id[words] + alpha)
    draw = rng.random(len(words))
    return np.where(draw < chance, UNKNOWN, words), np.where(draw < chance / 2, UNKNOWN, vectors)
