"""Beyond the paper: word vectors for a student, from its teacher's transformer.

Labels tell a student only about the words that they hold, and little about the rare ones. The
transformer's first layers know which words are alike, and are quick to ask about each word alone.
"""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bist.contextual.record import TransformerRecord
from bist.contextual.transformer import Transformer
from bist.core.arrays import Floats, union
from bist.core.errors import BistError
from bist.core.example import Example
from bist.core.folding import fold
from bist.formats.output import write_text
from bist.languages.lexicon import lexicon_of
from bist.parsing.models import ModelSource

logger = logging.getLogger(__name__)

MOST_WORDS = 26_000

_DIMENSIONS = 48
_LAYERS = 1, 2
_DEVIATION = 0.25  # of the numbers, which is about that of the student's own embeddings
_WORDS_AT_ONCE = 2000


def write_vectors(path: Path, teacher: ModelSource, counts: Counter[str], language: str) -> None:
    """For the commonest of these forms; and then for the language's words among its subwords."""
    model, runtime = teacher.read(), teacher.runtime
    record = model.section(TransformerRecord)
    transformer = Transformer(
        runtime.contextual or record.name,
        sorted({min(layer, max(record.layers)) for layer in _LAYERS}),
        model.shape.as_written,
        "" if runtime.contextual else record.revision,
        runtime.device,
    )
    # Forms that occur once get none, so that the student learns what to do without a vector.
    forms = _plain(form for form, count in counts.most_common() if count > 1)
    if lexicon := lexicon_of(language):
        subwords = (
            word for word in transformer.tokeniser.word_list() if word[3:] and word.islower()
        )
        forms = union(forms, filter(lexicon.lemma, _plain(subwords)))
    if not (forms := forms[:MOST_WORDS]):
        raise BistError("--text holds too few words to learn from")
    logger.info("vectors: asking the teacher's transformer about %d words", len(forms))
    examples = [Example([form], []) for form in forms]
    starts = range(0, len(forms), _WORDS_AT_ONCE)
    wide = np.concatenate([transformer.vectors(examples[n : n + _WORDS_AT_ONCE]) for n in starts])
    rows = zip(forms, _reduced(wide.astype(np.float32)).tolist(), strict=True)
    write_text(path, (" ".join([form, *map("{:.3f}".format, row)]) + "\n" for form, row in rows))


def _plain(forms: Iterable[str]) -> list[str]:
    """As the student reads them, and without numbers, which are all alike to it."""
    return union([], (f for f in map(fold, forms) if len(f.split()) == 1 and not f[0].isdecimal()))


def _reduced(vectors: Floats) -> Floats:
    """The principal components, half whitened: the first few would drown the others."""
    vectors = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-6)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    _, components = np.linalg.eigh(vectors.T @ vectors)  # by rising variance
    reduced: Floats = vectors @ components[:, -_DIMENSIONS:]
    reduced /= np.sqrt(reduced.std(axis=0)) + 1e-6
    reduced *= _DEVIATION / (reduced.std() + 1e-6)
    return reduced
