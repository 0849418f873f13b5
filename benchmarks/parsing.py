"""Parsing speed on one core: our models and engines, spaCy and UDPipe 1, interleaved."""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bist
from benchmarks.measure import (
    count_words,
    hardware,
    measure_interleaved,
    median_seconds,
    name_and_value,
    peak_mb,
    print_table,
    python,
    repeat_treebank,
    running_text,
)
from bist.parsing.models import read_model
from bist.viz import charts

_BASELINE = "spaCy's parser"


class Inputs(NamedTuple):
    """The files that the systems read."""

    corpus: Path  # copies of the treebank
    text: Path  # as many copies of its running text
    short_text: Path  # one copy of that text

    def write_one_sentence(self, sentence: bist.Sentence) -> None:
        bist.write_conll(self.corpus, [sentence])
        self.text.write_text(sentence.text, "utf-8")
        self.short_text.write_text(sentence.text, "utf-8")

    def write_copies(self, treebank: Path, words: int) -> int:
        """Fill the corpus and the text with about so many words, and return the exact number."""
        written = repeat_treebank(treebank, self.corpus, words)
        text = running_text(treebank)
        self.text.write_text(text * (written // count_words(treebank)), "utf-8")
        self.short_text.write_text(text, "utf-8")
        return written


class System(NamedTuple):
    command: list[str]
    output: Path | None = None  # if it is to be scored
    is_peer: bool = False  # a peer reports its own time; ours is that of the whole process
    reads_short_text: bool = False


class Result(NamedTuple):
    speeds: list[float]  # words a second, in each round
    first_sentence_seconds: float
    peak_mb: float
    las: float | None

    @property
    def speed(self) -> float:
        return median(self.speeds)


def _our_systems(args: argparse.Namespace, inputs: Inputs) -> dict[str, System]:
    systems: dict[str, System] = {}
    for name, model in args.models:
        has_splitter = read_model(model).settings.get("splitter")
        for engine in args.engines:
            parse = "bmstparser.parse", "--model", model, "--engine", engine
            output = inputs.corpus.with_name(f"output{len(systems)}")
            command = python(*parse, "--output", output, "--retag", inputs.corpus)
            systems[f"{name}, {engine}"] = System(command, output)
            if has_splitter and name in args.text:
                flags = "--output", "/dev/null", "--input-format", "text"
                systems[f"{name}, {engine}, from text"] = System(
                    python(*parse, *flags, inputs.text)
                )
    return systems


def _peer_systems(args: argparse.Namespace, inputs: Inputs) -> dict[str, System]:
    def peer(*arguments: object) -> System:
        return System(python("benchmarks.peers", *arguments), is_peer=True)

    systems = {
        _BASELINE: peer("spacy_parse", args.spacy, inputs.corpus),
        "spaCy without entities, from text": peer("spacy_pipeline", args.spacy, inputs.text),
    }
    if args.udpipe:
        greedy = peer("udpipe_parse", args.udpipe, inputs.corpus, "/dev/null", "beam_search=1")
        systems["UDPipe 1, greedy parser"] = greedy
        # It is slow, and its time has no start-up for a long input to outweigh.
        pipeline = peer("udpipe_pipeline", args.udpipe, inputs.short_text, "/dev/null")
        systems["UDPipe 1, from text"] = pipeline._replace(reads_short_text=True)
    return systems


def _measure_systems(args: argparse.Namespace, scratch: Path) -> tuple[int, dict[str, Result]]:
    """Return the number of words in the corpus, and each system's result."""
    gold = list(bist.read_conll(args.treebank))
    inputs = Inputs(scratch / "corpus", scratch / "text", scratch / "short")
    systems = _our_systems(args, inputs) | _peer_systems(args, inputs)
    commands = {name: system.command for name, system in systems.items()}

    inputs.write_one_sentence(gold[0])
    first_sentence_runs = measure_interleaved(commands, args.rounds)
    corpus_words = inputs.write_copies(args.treebank, args.words)
    runs = measure_interleaved(commands, args.rounds)

    results = {}
    for name, system in systems.items():
        words = count_words(args.treebank) if system.reads_short_text else corpus_words
        times = [run.reported_seconds if system.is_peer else run.seconds for run in runs[name]]
        las = None
        if system.output:
            first_copy = islice(bist.read_conll(system.output), len(gold))
            las = bist.evaluate(gold, first_copy).las
        results[name] = Result(
            speeds=[words / seconds for seconds in times],
            first_sentence_seconds=median_seconds(first_sentence_runs[name]),
            peak_mb=peak_mb(runs[name]),
            las=las,
        )
    return corpus_words, results


def _print_results(results: dict[str, Result]) -> None:
    header = ["Parser", "Words/s", "Range", "Against spaCy", "First sentence", "Peak MB", "LAS"]
    rows = [
        [
            name,
            f"{result.speed:,.0f}",
            f"{min(result.speeds):,.0f} to {max(result.speeds):,.0f}",
            f"{result.speed / results[_BASELINE].speed:.2f}",
            f"{result.first_sentence_seconds:.1f} s",
            f"{result.peak_mb:.0f}",
            "-" if result.las is None else f"{result.las:.2f}",
        ]
        for name, result in results.items()
    ]
    print_table(header, rows)


def _write_chart(path: Path, results: dict[str, Result], engines: list[str]) -> None:
    """Draw LAS against speed, with a line for each model and a point on it for each engine."""
    lines: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for name, result in results.items():
        if result.las is not None:
            model = name.rpartition(", ")[0]
            lines[model].append((result.speed, result.las))
    x_title = f"Words a second: {', '.join(engines)} (spaCy: {results[_BASELINE].speed:,.0f})"
    path.write_text(charts.chart(lines, x_title, "LAS") + "\n", "utf-8")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    add = cli.add_argument
    add("treebank", type=Path, help="gold CoNLL-U, repeated to make the input")
    add("models", nargs="+", type=name_and_value, metavar="NAME=MODEL")
    add("--engines", nargs="+", default=["dynet", "onnx", "onnx-int8"])
    add("--text", nargs="+", default=[], metavar="NAME", help="also time these from running text")
    add("--spacy", default="en_core_web_sm", help="the model's name or folder")
    add("--udpipe", help="a model of UDPipe 1")
    add("--words", type=int, default=400_000)
    add("--rounds", type=int, default=3)
    add("--chart", type=Path, help="write speed against LAS here, as SVG")
    args = cli.parse_args()

    with TemporaryDirectory() as scratch:
        words, results = _measure_systems(args, Path(scratch))
    print(f"{hardware()}; {words:,} words\n")
    _print_results(results)
    if args.chart:
        _write_chart(args.chart, results, args.engines)


if __name__ == "__main__":
    main()
