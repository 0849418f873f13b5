"""Training speed and memory on one core, against UDPipe 1's trainer."""

import argparse
import json
from pathlib import Path
from statistics import mean

import bist
from benchmarks.measure import hardware, measure, print_table, python
from bist.core.settings import PACKAGES


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    add = arguments.add_argument
    add("train", type=Path)
    add("dev", type=Path)
    add("--outdir", type=Path, required=True, help="for the models, udpipe.model among them")
    add("--epochs", type=int, default=5)
    add("--udpipe-train", type=Path, help="a smaller file for UDPipe, whose rate is constant")
    add("--udpipe-iterations", type=int, default=5)
    arguments.epilog = "Further flags go to our training commands."
    given, flags = arguments.parse_known_args()
    given.outdir.mkdir(parents=True, exist_ok=True)

    source, iterations = given.udpipe_train or given.train, given.udpipe_iterations
    model = given.outdir / "udpipe.model"
    peer = measure(python("benchmarks.peers", "udpipe_train", source, model, iterations))
    peer_speed = iterations * sum(map(len, bist.read_conll(source))) / float(peer.stdout)
    rows = [["UDPipe 1", f"{peer_speed:,.0f}", "1.0", f"{peer.peak_mb:.0f}", "-"]]

    for parser, package in PACKAGES.items():
        folder = given.outdir / parser
        data = "--train", given.train, "--dev", given.dev, "--outdir", folder, "--overwrite"
        command = python(f"{package}.train", *data, "--epochs", given.epochs, *flags)
        run = measure(command, watch="epoch ")
        peaks = ", ".join(f"{peak:.0f}" for peak in [*run.peaks_so_far[:-1], run.peak_mb])
        epochs = list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines()))
        speed, las = mean(e["words_per_second"] for e in epochs), max(e["dev_las"] for e in epochs)
        ratio = f"{speed / peer_speed:.1f}"
        rows.append([parser, f"{speed:,.0f}", ratio, peaks, f"{las:.2f}"])
    print(hardware(), *flags, end="\n\n")
    print_table(["Trainer", "Words/s", "Against UDPipe", "Peak MB, by epoch", "Best dev LAS"], rows)


if __name__ == "__main__":
    main()
