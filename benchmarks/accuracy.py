"""The official scorer's F1 from gold words and from a treebank's running text; needs `udtools`."""

import argparse
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from udtools import udeval

import bist
from benchmarks.measure import name_and_value, print_table, running_text
from benchmarks.peers import udpipe_pipeline
from bist.formats.decoding import read_text

_METRICS = ["Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS"]


def official_scores(gold: str | Path, parse: Path) -> dict[str, float]:
    """Return each metric's F1 in percent. The files may be compressed."""
    scores = udeval.evaluate(_load(gold), _load(parse))
    return {metric: 100 * scores[metric].f1 for metric in _METRICS}


def _load(path: str | Path) -> Any:
    text = "".join(read_text(path, "utf-8"))
    return udeval.load_conllu(StringIO(text), "", {})


def _score_cells(gold: str, parse: Path) -> list[str]:
    return [f"{score:.2f}" for score in official_scores(gold, parse).values()]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("gold")
    cli.add_argument("models", nargs="*", type=name_and_value, metavar="NAME=MODEL")
    cli.add_argument("--engine", default="onnx-int8")
    cli.add_argument("--udpipe", help="also score this UDPipe 1 model, from text")
    cli.add_argument("--words-only", action="store_true", help="leave the text out")
    args = cli.parse_args()

    rows = []
    with TemporaryDirectory() as scratch:
        text = Path(scratch, "text")
        parse = Path(scratch, "parse")
        text.write_text(running_text(args.gold), "utf-8")
        for name, model in args.models:
            parser = bist.load(model, engine=args.engine)
            parser.parse_file(args.gold, parse, retag=True)
            rows.append([name, "gold words", *_score_cells(args.gold, parse)])
            if not args.words_only:
                parser.parse_file(text, parse, input_format="text")
                rows.append([name, "text", *_score_cells(args.gold, parse)])
        if args.udpipe:
            udpipe_pipeline(args.udpipe, str(text), str(parse))
            rows.append(["UDPipe 1", "text", *_score_cells(args.gold, parse)])
    print_table(["Model", "From", *_METRICS], rows)


if __name__ == "__main__":
    main()
