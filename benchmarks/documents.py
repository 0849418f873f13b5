"""One-sentence documents against one text: python -m benchmarks.documents GOLD [N]"""

import json
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import bist
from benchmarks.measure import hardware, measure, print_table, python


def main(gold: str, documents: str = "100000") -> None:
    texts, count, rows = [s.text for s in bist.read_conll(gold)], int(documents), []
    # Ten times as many show the memory, for which short ones do.
    short = [text.split()[0] for text in texts]
    cases = {"a.txt": (texts, count), "a.jsonl": (texts, count), "b.jsonl": (short, 10 * count)}
    with TemporaryDirectory() as scratch:
        for name, (own, size) in cases.items():
            with open(path := Path(scratch, name), "w", encoding="utf-8") as stream:
                for number, text in enumerate(islice(cycle(own), size)):
                    row = json.dumps({"id": f"d{number}", "rating": number % 5, "text": text})
                    stream.write(text + "\n\n" if name == "a.txt" else row + "\n")
            kind = "text" if name == "a.txt" else "jsonl"
            flags = "--engine", "onnx-int8", "--input-format", kind, "--output", "/dev/null"
            run = measure(python("bmstparser.parse", path, *flags))
            what = f"{size:,} {'sentences' if own is texts else 'words'}"
            rows.append([what, kind, f"{run.seconds:.1f}", f"{run.peak_mb:.0f}"])
    print(hardware())
    print_table(["Input", "Format", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
