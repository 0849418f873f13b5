"""Word dropout (the paper's section 6), which teaches the network the unknown word."""

import numpy as np

from bist.core.arrays import Indices
from bist.core.vocab import UNKNOWN, Vocabulary


def drop_words(
    vocabulary: Vocabulary, words: Indices, vectors: Indices, alpha: float, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Make a word seen c times unknown with probability alpha / (c + alpha).

    `words` and `vectors` are each token's rows in the word embeddings and in the pretrained
    vectors. Both are returned after dropout. Half of the dropped words lose their vector too.
    """
    probability = alpha / (vocabulary.counts_by_id[words] + alpha)
    draw = rng.random(len(words))
    words = np.where(draw < probability, UNKNOWN, words)
    vectors = np.where(draw < probability / 2, UNKNOWN, vectors)
    return words, vectors
