"""Start-up, latency, long sentences, memory on large corpora, and the gain from a second core."""

import argparse
import subprocess
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import bist
from benchmarks.measure import (
    hardware,
    measure,
    name_and_value,
    print_table,
    python,
    repeat_treebank,
)

_ROUNDS = 3
# Each method of `Checks`, and the title of its row.
_CHECK_TITLES = {
    "start": "From the command's start to the first sentence of a large file",
    "latency": "One 20-word sentence through the Python API",
    "long": "A sentence of 1,000 words among 200 short ones",
    "memory": "Peak memory for a tenth of the corpus and for all of it",
    "jobs": "Two jobs against one",
    "cluster": "Two Dask workers against one, on one file",
}


class Checks:
    """Each public method makes one measurement of one model and engine, and returns it as text."""

    def __init__(self, model: str, engine: str, treebank: Path, words: int, scratch: Path) -> None:
        self._model = model
        self._engine = engine
        self._treebank = treebank
        self._corpus_words = words
        self._scratch = scratch
        self._input = scratch / "input"
        self._arguments = "--model", model, "--engine", engine, self._input

    def start(self) -> str:
        repeat_treebank(self._treebank, self._input, 100_000)
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            with subprocess.Popen(self._parse_command(), stdout=subprocess.PIPE) as process:
                assert process.stdout
                if not process.stdout.readline():
                    raise SystemExit("the parser wrote nothing")
                seconds.append(time.perf_counter() - started)
                process.kill()
        return f"{median(seconds):.2f} s"

    def latency(self) -> str:
        parser = bist.load(self._model, engine=self._engine)
        sentences = bist.read_conll(self._treebank)
        sentence = next(sentence for sentence in sentences if len(sentence) == 20)
        seconds = timeit.repeat(lambda: parser.parse([sentence]), number=1, repeat=200)
        return f"{1000 * median(seconds):.1f} ms"

    def long(self) -> str:
        sentences = list(bist.read_conll(self._treebank))[:200]
        rows = [row for sentence in sentences for row in sentence.rows][:1000]
        renumbered = [[str(number), *row[1:]] for number, row in enumerate(rows, 1)]
        sentences.insert(100, bist.Sentence(renumbered))
        bist.write_conll(self._input, sentences)
        run = measure(self._parse_command())
        return f"{run.seconds:.1f} s, {run.peak_mb:.0f} MB"

    def memory(self) -> str:
        for_a_tenth = self._peak_mb(self._corpus_words // 10)
        for_all = self._peak_mb(self._corpus_words)
        return f"{for_a_tenth:.0f} and {for_all:.0f} MB"

    def jobs(self) -> str:
        def command(jobs: int) -> list[str]:
            return self._parse_command("--output", "/dev/null", "--jobs", jobs)

        return self._speedup(command)

    def cluster(self) -> str:
        def command(jobs: int) -> list[str]:
            outdir = mkdtemp(dir=self._scratch)  # a new one, or the run would resume the last
            flags = "--outdir", outdir, "--jobs", jobs
            return python("bist", "parse-corpus", *self._arguments, *flags)

        return self._speedup(command)

    def _parse_command(self, *flags: object) -> list[str]:
        return python("bmstparser.parse", *self._arguments, *flags)

    def _peak_mb(self, words: int) -> float:
        repeat_treebank(self._treebank, self._input, words)
        return measure(self._parse_command("--output", "/dev/null")).peak_mb

    def _speedup(self, command_for_jobs: Callable[[int], list[str]]) -> str:
        """Compare one job with two within each round, since a shared machine's speed drifts."""
        repeat_treebank(self._treebank, self._input, self._corpus_words)
        ratios = []
        for _ in range(_ROUNDS):
            one_job = measure(command_for_jobs(1), cores=2)
            two_jobs = measure(command_for_jobs(2), cores=2)
            ratios.append(one_job.seconds / two_jobs.seconds)
        return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("treebank", type=Path, help="CoNLL-U, repeated to make the inputs")
    cli.add_argument("models", nargs="+", type=name_and_value, metavar="NAME=MODEL")
    cli.add_argument("--checks", nargs="+", choices=_CHECK_TITLES, default=list(_CHECK_TITLES))
    cli.add_argument("--engines", nargs="+", default=["dynet"])
    cli.add_argument("--words", type=int, default=2_000_000, help="in the corpus")
    args = cli.parse_args()

    systems = {
        f"{name}, {engine}": (model, engine)
        for name, model in args.models
        for engine in args.engines
    }
    rows = []
    # Latency comes last: it loads a model here, and a child's peak memory starts from ours.
    for check in sorted(args.checks, key=lambda check: check == "latency"):
        row = [_CHECK_TITLES[check]]
        for model, engine in systems.values():
            with TemporaryDirectory() as scratch:
                checks = Checks(model, engine, args.treebank, args.words, Path(scratch))
                row.append(getattr(checks, check)())
        rows.append(row)
    print(hardware(), end="\n\n")
    print_table(["Measure", *systems], rows)


if __name__ == "__main__":
    main()
