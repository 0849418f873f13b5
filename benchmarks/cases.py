"""The hard cases that a model gets wrong: python -m benchmarks.cases CASES MODEL

CASES has a JSON object on each line, with a `text` and its right `sentences`, `words` or `lemmas`.
A case with a `lang` is looser: its `sentences` is only their number, and its `words` are some that
must follow one another.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bist

Case = dict[str, Any]


def read_cases(path: str | Path) -> list[Case]:
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def mistakes(parser: bist.Parser, case: Case) -> dict[str, Any]:
    """Return the parser's answer for each of "sentences", "words" and "lemmas" that is wrong."""
    sentences = parser.parse_text(case["text"], language=case.get("lang"))
    is_loose = "lang" in case
    wrong: dict[str, Any] = {}

    if "sentences" in case:
        texts = [sentence.text for sentence in sentences]
        has_right_count = is_loose and case["sentences"] == len(texts)
        if texts != case["sentences"] and not has_right_count:
            wrong["sentences"] = texts

    if "words" in case:
        forms = [form for sentence in sentences for form in sentence.forms]
        has_sequence = is_loose and _contains(forms, case["words"])
        if forms != case["words"] and not has_sequence:
            wrong["words"] = forms

    if "lemmas" in case:
        lemma_by_form = {word.form: word.lemma for sentence in sentences for word in sentence}
        lemmas = {form: lemma_by_form.get(form) for form in case["lemmas"]}
        if lemmas != case["lemmas"]:
            wrong["lemmas"] = lemmas
    return wrong


def _contains(forms: list[str], sequence: list[str]) -> bool:
    starts = range(len(forms) - len(sequence) + 1)
    return any(forms[start : start + len(sequence)] == sequence for start in starts)


def main(cases_path: str, model: str) -> None:
    parser = bist.load(model)
    cases = [case for case in read_cases(cases_path) if case.get("lang", "en") in parser.languages]
    right = 0
    for case in cases:
        wrong = mistakes(parser, case)
        if wrong:
            print(case["text"], wrong)
        else:
            right += 1
    print(f"{right} of {len(cases)} are right")


if __name__ == "__main__":
    main(*sys.argv[1:])
