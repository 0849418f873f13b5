"""Beyond the paper: --alter, which teaches a sentence as it might also have been written."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bist.contextual.transformer import Transformer
from bist.core.edits import lower, upper
from bist.core.example import Example

_COMMON = 5  # occurrences of a short form

_Reading = tuple[str, ...]


def _analyses(example: Example) -> list[_Reading]:
    return list(zip(*map(example.given, ("lemmas", "upos", "feats")), strict=True))


class ContractionAugmentation:
    """The treebank's short forms of whole words, such as 's for "has".

    One stands for several words, and a treebank shows too few of the rarer ones.
    """

    def __init__(self, gold: Sequence[Example]) -> None:
        counts = Counter(
            (example.language, analysis, form)
            for example in gold
            if not example.written  # a transformer reads the text, and knows them anyway
            for form, analysis in zip(example.forms, _analyses(example), strict=True)
            if form[0] == "'" and form[1:].isalpha() and form.islower() and all(analysis)
        )
        self._short = {key[:2]: key[2] for key, count in counts.items() if count >= _COMMON}

    def __call__(
        self, examples: list[Example], share: float, rng: np.random.Generator
    ) -> list[Example]:
        if not (share and self._short):
            return examples
        draws = zip(examples, rng.random(len(examples)).tolist(), strict=True)
        return [self._contracted(example) if draw < share else example for example, draw in draws]

    def _contracted(self, example: Example) -> Example:
        """A short form leans on the word before it, which must be a whole one."""
        forms = example.forms.copy()
        for index, analysis in enumerate(_analyses(example)):
            short = self._short.get((example.language, analysis))
            if short and index and forms[index - 1].isalpha() and forms[index].endswith(short[1:]):
                forms[index] = short
        return example._replace(forms=forms)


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
