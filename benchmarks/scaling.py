"""Start-up, latency, long sentences, memory on large corpora, and the gain from a second core."""

import argparse
import subprocess
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bist
from benchmarks.measure import hardware, measure, named, print_table, python, repeat_treebank


class Checks:
    """Each public method measures one thing about one model, and returns it as text."""

    def __init__(self, model: str, treebank: Path, scratch: Path, engine: str) -> None:
        self._model, self._treebank, self._engine = model, treebank, engine
        self._input, self._scratch = scratch / "input", scratch

    def _parse(self, *flags: object) -> list[str]:
        return python(
            "bmstparser.parse",
            "--model",
            self._model,
            "--engine",
            self._engine,
            self._input,
            *flags,
        )

    def start(self) -> str:
        """From the command's start to the first sentence of a large file."""
        repeat_treebank(self._treebank, self._input, 100_000)
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            with subprocess.Popen(self._parse(), stdout=subprocess.PIPE) as process:
                assert process.stdout and process.stdout.readline()
                seconds.append(time.perf_counter() - started)
                process.kill()
        return f"{median(seconds):.2f} s"

    def latency(self) -> str:
        """One 20-word sentence through the Python API."""
        parser = bist.load(self._model, engine=self._engine)
        sentence = next(s for s in bist.read_conll(self._treebank) if len(s) == 20)
        seconds = timeit.repeat(lambda: parser.parse([sentence]), number=1, repeat=200)
        return f"{1000 * median(seconds):.1f} ms"

    def long(self) -> str:
        """A sentence of 1,000 words among 200 short ones."""
        sentences = list(bist.read_conll(self._treebank))[:200]
        rows = [row for sentence in sentences for row in sentence.rows][:1000]
        long = bist.Sentence([[str(number), *row[1:]] for number, row in enumerate(rows, 1)])
        bist.write_conll(self._input, [*sentences[:100], long, *sentences[100:]])
        run = measure(self._parse())
        return f"{run.seconds:.1f} s, {run.peak_mb:.0f} MB"

    def memory(self) -> str:
        """Peak memory for one and for ten million words."""
        peaks = []
        for words in 10**6, 10**7:
            repeat_treebank(self._treebank, self._input, words)
            peaks.append(measure(self._parse("--output", "/dev/null")).peak_mb)
        return "{:.0f} and {:.0f} MB".format(*peaks)

    def jobs(self) -> str:
        """Two jobs against one, on a million words."""
        return self._gain(10**6, lambda n: self._parse("--output", "/dev/null", "--jobs", n))

    def cluster(self) -> str:
        """Two Dask workers against one, on five million words in one file."""

        def command(workers: int) -> list[str]:
            flags = "--model", self._model, "--outdir", self._scratch / f"out{workers}"
            return python(
                "bist",
                "parse-corpus",
                *flags,
                "--engine",
                self._engine,
                "--jobs",
                workers,
                self._input,
            )

        return self._gain(5 * 10**6, command)

    def _gain(self, words: int, command: Callable[[int], list[str]]) -> str:
        words = repeat_treebank(self._treebank, self._input, words)
        one, two = (words / measure(command(jobs), cores=2).seconds for jobs in (1, 2))
        return f"{two / one:.2f} ({one:,.0f} and {two:,.0f} words/s)"


def main() -> None:
    names = [name for name in vars(Checks) if not name.startswith("_")]
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebank", type=Path, help="CoNLL-U, repeated to make the inputs")
    arguments.add_argument("models", nargs="+", type=named, metavar="NAME=MODEL")
    arguments.add_argument("--checks", nargs="+", choices=names, default=names)
    arguments.add_argument("--engine", default="dynet")
    given = arguments.parse_args()

    rows = []
    # Latency loads a model here, and a child's peak memory would start from this process's.
    for check in sorted(given.checks, key=lambda check: check == "latency"):
        rows.append([getattr(Checks, check).__doc__.rstrip(".")])
        for _, model in given.models:
            with TemporaryDirectory() as scratch:
                rows[-1].append(
                    getattr(Checks(model, given.treebank, Path(scratch), given.engine), check)()
                )
    print(hardware(), end="\n\n")
    print_table(["Measure", *(name for name, _ in given.models)], rows)


if __name__ == "__main__":
    main()
