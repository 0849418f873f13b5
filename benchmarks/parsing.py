"""Parsing speed on one core: our models and engines, spaCy and UDPipe 1, interleaved."""

import argparse
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bist
from benchmarks.measure import (
    hardware,
    measure,
    named,
    print_table,
    python,
    repeat_treebank,
    running_text,
)
from bist.parsing.models import read_model
from bist.viz import charts

_SPACY = "spaCy's parser"


class System(NamedTuple):
    command: list[str]
    output: Path | None = None  # of those that are scored
    is_ours: bool = False  # and so is timed from outside
    reads_one_copy: bool = False


def _systems(given: argparse.Namespace, corpus: Path, text: Path, short: Path) -> dict[str, System]:
    systems: dict[str, System] = {}
    for name, model in given.models:
        has_splitter = read_model(model).settings.get("splitter")
        for engine in given.engines:
            output = corpus.with_name(f"ours{len(systems)}")
            parse = python("bmstparser.parse", "--model", model, "--engine", engine, "--output")
            systems[f"{name}, {engine}"] = System(
                [*parse, str(output), "--retag", str(corpus)], output, True
            )
            if has_splitter and name in given.text:
                command = [*parse, "/dev/null", "--input-format", "text", str(text)]
                systems[f"{name}, {engine}, from text"] = System(command, None, True)
    systems[_SPACY] = System(python("benchmarks.peers", "spacy_parse", given.spacy, corpus))
    whole = python("benchmarks.peers", "spacy_pipeline", given.spacy, text)
    systems["spaCy without entities, from text"] = System(whole)
    if given.udpipe:
        greedy = python("benchmarks.peers", "udpipe_parse", given.udpipe, corpus, "/dev/null")
        systems["UDPipe 1, greedy parser"] = System([*greedy, "beam_search=1"])
        # It is slow, and its time has no start-up for a long input to outweigh.
        whole = python("benchmarks.peers", "udpipe_pipeline", given.udpipe, short, "/dev/null")
        systems["UDPipe 1, from text"] = System(whole, reads_one_copy=True)
    return systems


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    add = arguments.add_argument
    add("treebank", type=Path, help="gold CoNLL-U, repeated to make the input")
    add("models", nargs="+", type=named, metavar="NAME=MODEL")
    add("--engines", nargs="+", default=["dynet", "onnx", "onnx-int8"])
    add("--text", nargs="+", default=[], metavar="NAME", help="also time these from running text")
    add("--spacy", default="en_core_web_sm", help="the model's name or folder")
    add("--udpipe", help="a model of UDPipe 1")
    add("--words", type=int, default=400_000)
    add("--rounds", type=int, default=3)
    add("--chart", type=Path, help="write speed against LAS here, as SVG")
    given = arguments.parse_args()

    gold = list(bist.read_conll(given.treebank))
    with TemporaryDirectory() as scratch:
        corpus, text, short = (Path(scratch, name) for name in ("corpus", "text", "short"))
        systems = _systems(given, corpus, text, short)
        bist.write_conll(corpus, gold[:1])
        for path in text, short:
            path.write_text(gold[0].text, "utf-8")
        starts = {
            name: median(measure(system.command).seconds for _ in range(given.rounds))
            for name, system in systems.items()
        }
        words = repeat_treebank(given.treebank, corpus, given.words)
        copies = words // sum(map(len, gold))
        short.write_text(once := running_text(given.treebank), "utf-8")
        text.write_text(once * copies, "utf-8")
        speeds: dict[str, list[float]] = {name: [] for name in systems}
        peaks = dict.fromkeys(systems, 0.0)
        for _ in range(given.rounds):
            for name, system in systems.items():
                run = measure(system.command)
                seconds = run.seconds if system.is_ours else float(run.stdout)
                speeds[name].append(words / (copies if system.reads_one_copy else 1) / seconds)
                peaks[name] = max(peaks[name], run.peak_mb)
        las = {
            name: bist.evaluate(gold, islice(bist.read_conll(system.output), len(gold))).las
            for name, system in systems.items()
            if system.output
        }

    print(f"{hardware()}; {words:,} words\n")
    print_table(
        ["Parser", "Words/s", "Range", "Against spaCy", "First sentence", "Peak MB", "LAS"],
        (
            [
                name,
                f"{median(speeds[name]):,.0f}",
                f"{min(speeds[name]):,.0f} to {max(speeds[name]):,.0f}",
                f"{median(speeds[name]) / median(speeds[_SPACY]):.2f}",
                f"{starts[name]:.1f} s",
                f"{peaks[name]:.0f}",
                f"{las[name]:.2f}" if name in las else "-",
            ]
            for name in systems
        ),
    )
    if given.chart:
        lines: dict[str, list[tuple[float, float]]] = {}
        for name in las:
            lines.setdefault(name.rpartition(", ")[0], []).append((median(speeds[name]), las[name]))
        across = (
            f"Words a second: {', '.join(given.engines)} (spaCy: {median(speeds[_SPACY]):,.0f})"
        )
        given.chart.write_text(charts.chart(lines, across, "LAS") + "\n", "utf-8")


if __name__ == "__main__":
    main()
