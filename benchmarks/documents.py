"""Time and memory for N one-sentence documents, against the same sentences as one text.

python -m benchmarks.documents GOLD [N]
"""

import json
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import bist
from benchmarks.measure import hardware, measure, print_table, python


def _measure_documents(texts: list[str], count: int, input_format: str) -> list[str]:
    """Parse `count` of the texts as paragraphs or as JSON rows. Return format, time and memory."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "input")
        with open(path, "w", encoding="utf-8") as stream:
            for number, text in enumerate(islice(cycle(texts), count)):
                if input_format == "text":
                    stream.write(text + "\n\n")
                else:
                    row = {"id": f"d{number}", "rating": number % 5, "text": text}
                    stream.write(json.dumps(row) + "\n")
        flags = "--engine", "onnx-int8", "--input-format", input_format, "--output", "/dev/null"
        run = measure(python("bmstparser.parse", path, *flags))
    return [input_format, f"{run.seconds:.1f}", f"{run.peak_mb:.0f}"]


def main(gold: str, documents: str = "100000") -> None:
    count = int(documents)
    sentences = [sentence.text for sentence in bist.read_conll(gold)]
    # Ten times as many documents show whether memory grows, and one word each is enough for that.
    first_words = [sentence.split()[0] for sentence in sentences]
    rows = [
        [f"{count:,} sentences", *_measure_documents(sentences, count, "text")],
        [f"{count:,} sentences", *_measure_documents(sentences, count, "jsonl")],
        [f"{10 * count:,} words", *_measure_documents(first_words, 10 * count, "jsonl")],
    ]
    print(hardware())
    print_table(["Input", "Format", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
