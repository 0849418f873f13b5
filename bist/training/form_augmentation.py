"""Beyond the paper: --alter, which changes the capitalisation of some training sentences."""

from collections.abc import Callable

import numpy as np

from bist.contextual.transformer import Transformer
from bist.core.edits import lower, upper
from bist.core.example import Example


def in_other_case(
    examples: list[Example], share: float, rng: np.random.Generator, transformer: Transformer | None
) -> list[Example]:
    """Return the examples with a random `share` of them changed: half to lower, half to upper case.

    A transformer computes new vectors for the changed sentences.
    """
    if not share:
        return examples
    altered: dict[int, Example] = {}  # by index
    for index, draw in enumerate(rng.random(len(examples)).tolist()):
        if draw < share:
            change_case = lower if draw < share / 2 else upper
            altered[index] = _with_case(examples[index], change_case)
    if transformer:
        with_vectors = transformer.with_context(list(altered.values()))
        altered = dict(zip(altered, with_vectors, strict=True))
    return [altered.get(index, example) for index, example in enumerate(examples)]


def _with_case(example: Example, change_case: Callable[[str], str]) -> Example:
    written = example.written
    if written:
        written = written._replace(text=change_case(written.text))
    return example._replace(forms=list(map(change_case, example.forms)), written=written)
