"""A frozen transformer's vectors for the training data, computed once and kept on disk."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from bist.contextual.transformer import Transformer, with_vectors
from bist.core.arrays import Floats
from bist.core.example import Example
from bist.formats.output import atomic_output, cache_folder

_SENTENCES_PER_FILE = 1000  # so that an interrupted run keeps most of its work
_SAMPLED_SENTENCES = 3000


def with_cached_context(transformer: Transformer, examples: Sequence[Example]) -> list[Example]:
    record, found = transformer.record, []
    total = sum(len(example.forms) for example in examples)
    with tqdm(desc="transformer", total=total, unit=" words", leave=False, disable=None) as bar:
        for start in range(0, len(examples), _SENTENCES_PER_FILE):
            some = examples[start : start + _SENTENCES_PER_FILE]
            shape = sum(len(example.forms) for example in some), transformer.width
            read = [example.written or example.forms for example in some]
            key = json.dumps([record.fingerprint, record.tokeniser, record.layers, read])
            path = (
                cache_folder("contextual") / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.f16"
            )
            if not path.exists() or path.stat().st_size != 2 * shape[0] * shape[1]:
                with atomic_output(path) as stream:
                    stream.write(transformer.vectors(some).astype("<f2").tobytes())
            found += with_vectors(some, np.asarray(np.memmap(path, "<f2", "r", shape=shape)))
            bar.update(shape[0])
    return found


def mean_and_deviation(examples: Sequence[Example]) -> Floats:
    sample = examples[:: 1 + len(examples) // _SAMPLED_SENTENCES]
    vectors = np.concatenate([e.context for e in sample if e.context is not None], dtype=np.float32)
    return np.stack([vectors.mean(axis=0), vectors.std(axis=0) + 1e-3])
