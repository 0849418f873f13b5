"""This checkout against another on one core, start-up included, in interleaved rounds.

python -m benchmarks.releases [--rounds N] OTHER_CHECKOUT TEXT [-- FLAG...]
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import NamedTemporaryFile

from benchmarks.measure import hardware, measure, print_table, python


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("other", type=Path)
    arguments.add_argument("text", type=Path)
    arguments.add_argument("flags", nargs="*", help="for both")
    arguments.add_argument("--rounds", type=int, default=3)
    given, rows = arguments.parse_args(), []
    other = [
        "env",
        "--chdir",
        str(given.other),
        *python("bmstparser.parse", "--engine", "onnx-int8"),
    ]
    ours = python("bist", "parse", "--jobs", 1)
    with NamedTemporaryFile("w") as one:
        print("The ferry left before we reached the harbour.", file=one, flush=True)
        for name, path in ("The text", given.text.absolute()), ("One sentence", one.name):
            rest = ["--input-format", "text", *given.flags, str(path), "--output", "/dev/null"]
            runs = [[measure(own + rest) for own in (other, ours)] for _ in range(given.rounds)]
            for title, own in zip(("The other", "This"), zip(*runs, strict=True), strict=True):
                seconds, peak = median(r.seconds for r in own), max(r.peak_mb for r in own)
                rows.append([name, title, f"{seconds:.2f}", f"{peak:.0f}"])
    print(hardware())
    print_table(["Input", "Checkout", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
