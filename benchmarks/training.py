"""Training speed and memory on one core, against UDPipe 1's trainer."""

import argparse
import json
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.measure import count_words, hardware, measure, print_table, python
from bist.core.settings import PACKAGES

_BASELINE = "UDPipe 1"


class Result(NamedTuple):
    words_per_second: float
    peaks_mb: list[float]  # after each epoch; for UDPipe, only at the end
    best_dev_las: float | None


def _train_udpipe(args: argparse.Namespace) -> Result:
    data = args.udpipe_train or args.train
    model = args.outdir / "udpipe.model"
    run = measure(python("benchmarks.peers", "udpipe_train", data, model, args.udpipe_iterations))
    words = args.udpipe_iterations * count_words(data)
    return Result(words / run.reported_seconds, [run.peak_mb], None)


def _train_ours(parser: str, args: argparse.Namespace, flags: list[str]) -> Result:
    folder = args.outdir / parser
    files = "--train", args.train, "--dev", args.dev, "--outdir", folder, "--overwrite"
    command = python(f"{PACKAGES[parser]}.train", *files, "--epochs", args.epochs, *flags)
    run = measure(command, watch="epoch ")
    epochs = [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
    return Result(
        words_per_second=mean(epoch["words_per_second"] for epoch in epochs),
        peaks_mb=[*run.watched_peaks_mb[:-1], run.peak_mb],
        best_dev_las=max(epoch["dev_las"] for epoch in epochs),
    )


def main() -> None:
    cli = argparse.ArgumentParser(
        description=__doc__, epilog="Further flags go to our training commands."
    )
    add = cli.add_argument
    add("train", type=Path)
    add("dev", type=Path)
    add("--outdir", type=Path, required=True, help="for the models, udpipe.model among them")
    add("--epochs", type=int, default=5)
    add("--udpipe-train", type=Path, help="a smaller file for UDPipe, whose rate is constant")
    add("--udpipe-iterations", type=int, default=5)
    args, flags = cli.parse_known_args()
    args.outdir.mkdir(parents=True, exist_ok=True)

    results = {_BASELINE: _train_udpipe(args)}
    for parser in PACKAGES:
        results[parser] = _train_ours(parser, args, flags)

    rows = [
        [
            name,
            f"{result.words_per_second:,.0f}",
            f"{result.words_per_second / results[_BASELINE].words_per_second:.1f}",
            ", ".join(f"{peak:.0f}" for peak in result.peaks_mb),
            "-" if result.best_dev_las is None else f"{result.best_dev_las:.2f}",
        ]
        for name, result in results.items()
    ]
    print(hardware(), *flags, end="\n\n")
    print_table(["Trainer", "Words/s", "Against UDPipe", "Peak MB, by epoch", "Best dev LAS"], rows)


if __name__ == "__main__":
    main()
