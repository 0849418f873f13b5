"""Parsing speed on one core: our models, spaCy, UDPipe 1 and the machine's limit, interleaved."""

import argparse
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bist
from benchmarks.measure import hardware, measure, named, print_table, python, repeat_treebank
from bist.formats.modelfile import model_path, read_model
from bist.viz import charts

_SPACY = "spaCy en_core_web_sm"
_LOOKUP_TABLES = "words", "tags", "vectors", "characters"


class System(NamedTuple):
    command: list[str]
    output: Path | None  # of those trained on this treebank
    flops: int | None = None  # a word; ours only, and these are timed from outside


def _systems(given: argparse.Namespace, corpus: Path) -> dict[str, System]:
    systems = {}
    for number, (name, model) in enumerate(given.models):
        output, arrays = corpus.with_name(f"ours{number}"), read_model(model_path(model)).arrays
        flops = 2 * sum(array.size for n, array in arrays.items() if n not in _LOOKUP_TABLES)
        command = python("bmstparser.parse", "--model", model, corpus, "--output", output)
        systems[name] = System(command, output, flops)
    systems[_SPACY] = System(python("benchmarks.peers", "spacy_parse", given.spacy, corpus), None)
    for name, options in {"beam": "", "greedy": "beam_search=1"}.items():
        files = given.udpipe, corpus, corpus.with_name(name)
        command = python("benchmarks.peers", "udpipe_parse", *files, options)
        systems[f"UDPipe 1, {name}"] = System(command, files[-1])
    return systems


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    add = arguments.add_argument
    add("treebank", type=Path, help="gold CoNLL-U, repeated to make the input")
    add("models", nargs="+", type=named, metavar="NAME=MODEL")
    add("--spacy", default="en_core_web_sm", help="the model's name or folder")
    add("--udpipe", required=True, help="a model from benchmarks.training")
    add("--words", type=int, default=400_000)
    add("--rounds", type=int, default=3)
    add("--chart", type=Path, help="write speed against LAS here, as SVG")
    given = arguments.parse_args()

    gold = list(bist.read_conll(given.treebank))
    with TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        words = repeat_treebank(given.treebank, corpus, given.words)
        systems = _systems(given, corpus)
        speeds: dict[str, list[float]] = {name: [] for name in systems}
        peaks, rates = dict.fromkeys(systems, 0.0), []
        for _ in range(given.rounds):
            rates.append(float(measure(python("benchmarks.peers", "sgemm_rate")).stdout))
            for name, system in systems.items():
                run = measure(system.command)
                speeds[name].append(words / (run.seconds if system.flops else float(run.stdout)))
                peaks[name] = max(peaks[name], run.peak_mb)
        las = {
            name: bist.evaluate(gold, islice(bist.read_conll(system.output), len(gold))).las
            for name, system in systems.items()
            if system.output
        }

    print(f"{hardware()}; sgemm {median(rates) / 1e9:.0f} GFLOP/s; {words:,} words\n")
    print_table(
        ["Parser", "Words/s", "Range", "Against spaCy", "Limit", "Peak MB", "LAS"],
        (
            [
                name,
                f"{median(speeds[name]):,.0f}",
                f"{min(speeds[name]):,.0f} to {max(speeds[name]):,.0f}",
                f"{median(speeds[name]) / median(speeds[_SPACY]):.2f}",
                f"{median(rates) / system.flops:,.0f}" if system.flops else "-",
                f"{peaks[name]:.0f}",
                f"{las[name]:.2f}" if name in las else "-",
            ]
            for name, system in systems.items()
        ),
    )
    if given.chart:
        points = {name: [(median(speeds[name]), las[name])] for name in las}
        across = f"Words a second on one core (spaCy: {median(speeds[_SPACY]):,.0f})"
        given.chart.write_text(charts.chart(points, across, "LAS") + "\n", "utf-8")


if __name__ == "__main__":
    main()
