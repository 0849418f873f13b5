"""Beyond the paper: --alter, which teaches a sentence in lower or in upper case too."""

import numpy as np

from bist.contextual.transformer import Transformer
from bist.core.edits import lower, upper
from bist.core.example import Example


def in_other_case(
    examples: list[Example], share: float, rng: np.random.Generator, transformer: Transformer | None
) -> list[Example]:
    """Some of the sentences in lower case, and as many in upper case."""
    if not share:
        return examples
    altered = {}
    for index, draw in enumerate(rng.random(len(examples)).tolist()):
        if draw < share:
            example, change = examples[index], lower if draw < share / 2 else upper
            written = example.written and example.written._replace(
                text=change(example.written.text)
            )
            altered[index] = example._replace(
                forms=list(map(change, example.forms)), written=written
            )
    if transformer:
        altered = dict(zip(altered, transformer.with_context(list(altered.values())), strict=True))
    return [altered.get(index, example) for index, example in enumerate(examples)]
