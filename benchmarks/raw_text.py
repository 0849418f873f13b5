"""The official scorer's figures for a model on a treebank's raw text; needs `udtools`.

    python -m benchmarks.raw_text GOLD MODEL

The text is rebuilt from the `# text` comments, with a blank line at each new paragraph or document.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from udtools import udeval

import bist
from benchmarks.measure import print_table

_METRICS = ["Words", "Sentences", "UPOS", "UAS", "LAS"]


def raw_text(gold: str) -> str:
    pieces = []
    for line in Path(gold).read_text("utf-8").split("\n"):
        if line.startswith(("# newpar", "# newdoc")):
            pieces.append("\n\n")
        elif line.startswith("# text = "):
            pieces.append(line.removeprefix("# text = ") + " ")
    return "".join(pieces)


if __name__ == "__main__":
    gold, model = sys.argv[1:]
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "text")
        path.write_text(raw_text(gold), "utf-8")
        bist.load(model).parse_file(path, path, input_format="text")
        scores = udeval.evaluate(udeval.load_conllu_file(gold), udeval.load_conllu_file(str(path)))
    print_table(_METRICS, [[f"{100 * scores[metric].f1:.2f}" for metric in _METRICS]])
