"""What each heuristic of `full` gains on dev, in short runs.

python -m benchmarks.ablations --small TRAIN DEV --small TRAIN DEV --english TRAIN DEV --cases CASES
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from unittest.mock import patch

import bist
from benchmarks.altered import las_when
from benchmarks.cases import mistakes, read_cases
from benchmarks.measure import print_table, running_text
from bist.parsing import stages

_TOKENS = "bist.splitting.token_augmentation.TokenAugmentation"
_LAYOUT = "bist.splitting.layout_augmentation.LayoutAugmentation"
_NO_PARSER = {"epochs": 1, "lstm_dim": 2, "hidden": 2, "char_dim": 0, "affix_dim": 0}
_NO_PARSER |= dict.fromkeys(["xpos", "feats", "lemmas", "constraints"], False)

Train = Callable[..., Path]


def _fresh(model: Path) -> bist.Parser:
    stages.opened_models.clear()
    return bist.load(model)


def _small(train: Train, data: str, dev: str) -> Iterator[list[str]]:
    gold, name = list(bist.read_conll(dev)), Path(data).name.partition("-")[0]
    whole, plain = (
        train(data, dev, splitter=False, epochs=12, alter=share) for share in (0.1, 0.0)
    )
    cases: list[tuple[str, Path, Any]] = [
        ("Nothing", whole, nullcontext()),
        ("The guesser", whole, patch("bist.morphology.agreement._ENOUGH_WORDS", 0)),
        ("Attachments", whole, patch("bist.parsing.analyser.attachments_of", lambda *_: None)),
        ("Other case", plain, nullcontext()),
    ]
    for part, model, change in cases:
        with change:
            parser = _fresh(model)
            scores = bist.evaluate_full(gold, parser.parse(gold, retag=True))
            figures = [scores[metric].f1 for metric in ("UPOS", "UFeats", "LAS")]
            figures.append(las_when(gold, parser, str.upper))
        yield [name, part, *(f"{figure:.1f}" for figure in figures)]


def _splitter(train: Train, data: Path, dev: str, cases: str) -> Iterator[list[str]]:
    hard = [case for case in read_cases(cases) if "lemmas" not in case]
    changes: list[tuple[str, Any]] = [
        ("Nothing", nullcontext()),
        ("Odd tokens", patch(f"{_TOKENS}.__call__", lambda _, tokens: tokens)),
        ("Those and the layouts", patch(f"{_LAYOUT}.paragraphs", lambda self: self._paragraphs)),
    ]
    for part, change in changes:
        with change:
            parser = _fresh(train(data, None, splitter_epochs=5, **_NO_PARSER))
        scores = bist.evaluate_full(dev, parser.parse_text(running_text(dev)))
        right = sum(not mistakes(parser, case) for case in hard)
        figures = (f"{scores[metric].f1:.1f}" for metric in ("Words", "Sentences"))
        yield [part, *figures, f"{right} of {len(hard)}"]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--small", nargs=2, action="append", default=[])
    arguments.add_argument("--english", nargs=2, required=True)
    arguments.add_argument("--cases", required=True)
    given = arguments.parse_args()
    with TemporaryDirectory() as scratch:

        def train(data: str | Path, dev: str | None, **settings: Any) -> Path:
            return bist.train(
                "graph", data, mkdtemp(dir=scratch), dev=dev, preset="full", **settings
            )

        rows = [row for files in given.small for row in _small(train, *files)]
        print_table(["Treebank", "Left out", "UPOS", "UFeats", "LAS", "LAS in upper case"], rows)
        english, dev = Path(scratch, "en_part-train.conllu"), given.english[1]
        bist.write_conll(english, islice(bist.read_conll(given.english[0]), 0, None, 5))
        header = ["Left out", "Words", "Sentences", "Hard cases"]
        print_table(header, _splitter(train, english, dev, given.cases))


if __name__ == "__main__":
    main()
