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
    """Return the share of a file's sentences that have an error. Warnings do not count."""
    validator = Validator(lang=language, level=5, output=None, max_store=0)
    incidents = validator.validate_files([str(parse)]).error_tracker
    failed_ids = {incident.sentid for incident in incidents if incident.is_error()}
    sentences = sum(1 for _ in bist.read_conll(parse))
    return len(failed_ids) / sentences


def main(text: str, language: str, *models: str) -> None:
    rows = []
    with TemporaryDirectory() as scratch:
        parse = Path(scratch, "parse.conllu")
        for model in models:
            parser = bist.load(model)
            for constraints in True, False:
                parser.parse_file(text, parse, input_format="text", constraints=constraints)
                share = share_invalid(parse, language)
                rows.append([model, "on" if constraints else "off", f"{share:.1%}"])
    print_table(["Model", "Constraints", "Sentences that fail"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
