"""The official scorer's F1 from gold words and from a treebank's running text; needs `udtools`."""

import argparse
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from udtools import udeval

import bist
from benchmarks.measure import named, print_table, running_text
from benchmarks.peers import udpipe_pipeline
from bist.formats.files import read_text

_METRICS = ["Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS"]


def official_scores(gold: str | Path, parse: Path) -> dict[str, float]:
    texts = (StringIO("".join(read_text(path, "utf-8"))) for path in (gold, parse))
    scores = udeval.evaluate(*(udeval.load_conllu(text, "", {}) for text in texts))
    return {metric: 100 * scores[metric].f1 for metric in _METRICS}


def _scores(gold: str, parse: Path) -> list[str]:
    return [f"{score:.2f}" for score in official_scores(gold, parse).values()]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("gold")
    arguments.add_argument("models", nargs="*", type=named, metavar="NAME=MODEL")
    arguments.add_argument("--engine", default="onnx-int8")
    arguments.add_argument("--udpipe", help="also score this UDPipe 1 model, from text")
    arguments.add_argument("--words-only", action="store_true", help="leave the text out")
    given = arguments.parse_args()

    rows = []
    with TemporaryDirectory() as scratch:
        text, parse = Path(scratch, "text"), Path(scratch, "parse")
        text.write_text(running_text(given.gold), "utf-8")
        for name, model in given.models:
            parser = bist.load(model, engine=given.engine)
            parser.parse_file(given.gold, parse, retag=True)
            rows.append([name, "gold words", *_scores(given.gold, parse)])
            if not given.words_only:
                parser.parse_file(text, parse, input_format="text")
                rows.append([name, "text", *_scores(given.gold, parse)])
        if given.udpipe:
            udpipe_pipeline(given.udpipe, str(text), str(parse))
            rows.append(["UDPipe 1", "text", *_scores(given.gold, parse)])
    print_table(["Model", "From", *_METRICS], rows)


if __name__ == "__main__":
    main()
