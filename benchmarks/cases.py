"""The hard cases that a model misses: python -m benchmarks.cases CASES MODEL

CASES has a JSON object on each line, with a `text` and its right `sentences`, `words` or `lemmas`.
One with a `lang` gives only the number of sentences, and some words that follow one another.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bist

Case = dict[str, Any]


def read_cases(path: str | Path) -> list[Case]:
    return list(map(json.loads, Path(path).read_text("utf-8").splitlines()))


def mistakes(parser: bist.Parser, case: Case) -> dict[str, Any]:
    """What the model gives instead."""
    sentences = parser.parse_text(case["text"], language=case.get("lang"))
    lemmas = {word.form: word.lemma for sentence in sentences for word in sentence}
    found = {
        "sentences": [sentence.text for sentence in sentences],
        "words": [form for sentence in sentences for form in sentence.forms],
        "lemmas": {form: lemmas.get(form) for form in case.get("lemmas", ())},
    }
    if "lang" in case:
        if case.get("sentences") == len(sentences):
            del found["sentences"]
        if "\n".join(["", *case.get("words", ()), ""]) in "\n".join(["", *found["words"], ""]):
            del found["words"]
    return {key: own for key, own in found.items() if case.get(key, own) != own}


if __name__ == "__main__":
    model = bist.load(sys.argv[2])
    cases = [case for case in read_cases(sys.argv[1]) if case.get("lang", "en") in model.languages]
    wrong = [(case["text"], own) for case in cases if (own := mistakes(model, case))]
    for text, own in wrong:
        print(text, own)
    print(f"{len(cases) - len(wrong)} of {len(cases)} are right")
