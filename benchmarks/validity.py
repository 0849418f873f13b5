"""The share of a text's sentences that fail UD's validator at its highest level.

python -m benchmarks.validity TEXT LANGUAGE MODEL...
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from udtools.validator import Validator

import bist
from benchmarks.measure import print_table


def share_invalid(parse: Path, language: str) -> float:
    validator = Validator(lang=language, level=5, output=None, max_store=0)
    incidents = validator.validate_files([str(parse)]).error_tracker
    failed = {incident.sentid for incident in incidents if incident.is_error()}
    return len(failed) / sum(1 for _ in bist.read_conll(parse))


def main(text: str, language: str, *models: str) -> None:
    rows = []
    with TemporaryDirectory() as scratch:
        for model, constraints in ((model, on) for model in models for on in (True, False)):
            options = {"input_format": "text", "constraints": constraints}
            parse = Path(scratch, "parse.conllu")
            bist.load(model).parse_file(text, parse, **options)  # type: ignore[arg-type]
            failed = share_invalid(parse, language)
            rows.append([model, "on" if constraints else "off", f"{failed:.1%}"])
    print_table(["Model", "Constraints", "Sentences that fail"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
