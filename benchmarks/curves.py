"""Learning curves of `--preset full` and of UDPipe 1: test F1 from text, at default flags.

Models that are already in the folder are not trained again.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import bist
from benchmarks.accuracy import official_scores
from benchmarks.measure import print_table, running_text
from benchmarks.peers import udpipe_pipeline, udpipe_train_all
from bist.viz import charts

_METRICS = ["UPOS", "UFeats", "Lemmas", "LAS"]
_SYSTEM_TITLES = {"bist": "BIST", "udpipe": "UDPipe 1"}
_DEV_SHARE = 0.25  # of the training size: a small treebank has a small dev set too


class Point(NamedTuple):
    """The result of one system at one training size."""

    treebank: str
    words: int
    system: str
    scores: dict[str, float]
    minutes: str  # of CPU, for training


def _first_sentences(path: str, size: str, share: float = 1.0) -> list[bist.Sentence]:
    """Read `share` of a size such as "3000" (words) or "200s" (sentences), or else "all"."""
    sentences = [sentence for sentence in bist.read_conll(path) if sentence]
    if size == "all":
        return sentences
    if size.endswith("s"):
        return sentences[: round(int(size.removesuffix("s")) * share)]
    kept = []
    words = 0
    for sentence in sentences:
        if words >= int(size) * share:
            break
        kept.append(sentence)
        words += len(sentence)
    return kept


def _train_once(system: str, folder: Path) -> str:
    """Train on the folder's data unless that was done before, and return the minutes it took."""
    minutes_file = folder / f"{system}.minutes"
    if not minutes_file.exists():
        train = folder / "train"
        dev = folder / "dev"
        started = time.process_time()
        if system == "bist":
            bist.train("graph", train, folder / system, dev=dev, preset="full", overwrite=True)
        else:
            udpipe_train_all(str(train), str(dev), str(folder / system))
        minutes_file.write_text(f"{(time.process_time() - started) / 60:.1f}")
    return minutes_file.read_text()


def _parse_test_text(system: str, folder: Path) -> Path:
    text = folder / "text"
    parse = folder / f"{system}.out"
    if system == "bist":
        bist.load(folder / system / "model.bist").parse_file(text, parse, input_format="text")
    else:
        udpipe_pipeline(str(folder / system), str(text), str(parse))
    return parse


def _measure_treebank(files: list[str], args: argparse.Namespace) -> Iterator[Point]:
    train, dev, test = files
    treebank = Path(train).name.partition("-")[0]
    for size in args.sizes:
        folder = args.outdir / f"{treebank}-{size}"
        folder.mkdir(parents=True, exist_ok=True)
        sentences = _first_sentences(train, size)
        bist.write_conll(folder / "train", sentences)
        bist.write_conll(folder / "dev", _first_sentences(dev, size, _DEV_SHARE))
        (folder / "text").write_text(running_text(test), "utf-8")

        words = sum(len(sentence) for sentence in sentences)
        for system in args.systems:
            minutes = _train_once(system, folder)
            scores = official_scores(test, _parse_test_text(system, folder))
            yield Point(treebank, words, _SYSTEM_TITLES[system], scores, minutes)


def _write_chart(points: list[Point], metric: str, outdir: Path) -> None:
    curves: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for point in points:
        curves[f"{point.treebank}, {point.system}"].append((point.words, point.scores[metric]))
    chart = charts.chart(curves, "Training words", metric)
    (outdir / f"{metric}.svg").write_text(chart + "\n", "utf-8")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    add = cli.add_argument
    add("--treebank", nargs=3, action="append", required=True, metavar=("TRAIN", "DEV", "TEST"))
    add("--sizes", nargs="+", default=["3000", "all"], help="words, sentences as 200s, or all")
    add("--systems", nargs="+", choices=_SYSTEM_TITLES, default=list(_SYSTEM_TITLES))
    add("--outdir", type=Path, required=True, help="for the models, and a chart of each column")
    args = cli.parse_args()

    points = [point for files in args.treebank for point in _measure_treebank(files, args)]
    rows = []
    for point in points:
        scores = [f"{point.scores[metric]:.1f}" for metric in _METRICS]
        rows.append([point.treebank, f"{point.words:,}", point.system, *scores, point.minutes])
    print_table(["Treebank", "Words", "System", *_METRICS, "Minutes"], rows)
    for metric in _METRICS:
        _write_chart(points, metric, args.outdir)


if __name__ == "__main__":
    main()
