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
from benchmarks.measure import hardware, measure, named, print_table, python, repeat_treebank

_ROUNDS = 3


class Checks:
    """Each public method measures one thing about one model, and returns it as text."""

    def __init__(self, model: str, engine: str, given: argparse.Namespace, scratch: Path) -> None:
        self._model, self._engine, self._scratch = model, engine, scratch
        self._treebank, self._words, self._input = given.treebank, given.words, scratch / "input"
        self._arguments = "--model", model, "--engine", engine, self._input

    def _parse(self, *flags: object) -> list[str]:
        return python("bmstparser.parse", *self._arguments, *flags)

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
        """Peak memory for a tenth of the corpus and for all of it."""
        peaks = []
        for words in self._words // 10, self._words:
            repeat_treebank(self._treebank, self._input, words)
            peaks.append(measure(self._parse("--output", "/dev/null")).peak_mb)
        return "{:.0f} and {:.0f} MB".format(*peaks)

    def jobs(self) -> str:
        """Two jobs against one."""
        return self._gain(lambda jobs: self._parse("--output", "/dev/null", "--jobs", jobs))

    def cluster(self) -> str:
        """Two Dask workers against one, on one file."""
        command = "bist", "parse-corpus", *self._arguments, "--outdir"
        return self._gain(lambda jobs: python(*command, mkdtemp(dir=self._scratch), "--jobs", jobs))

    def _gain(self, command: Callable[[int], list[str]]) -> str:
        """In interleaved rounds, since a shared machine can drift by more than is at stake."""
        repeat_treebank(self._treebank, self._input, self._words)
        gains = []
        for _ in range(_ROUNDS):
            one, two = (measure(command(jobs), cores=2).seconds for jobs in (1, 2))
            gains.append(one / two)
        return f"{median(gains):.2f} ({min(gains):.2f} to {max(gains):.2f})"


def main() -> None:
    names = [name for name in vars(Checks) if not name.startswith("_")]
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebank", type=Path, help="CoNLL-U, repeated to make the inputs")
    arguments.add_argument("models", nargs="+", type=named, metavar="NAME=MODEL")
    arguments.add_argument("--checks", nargs="+", choices=names, default=names)
    arguments.add_argument("--engines", nargs="+", default=["dynet"])
    arguments.add_argument("--words", type=int, default=2_000_000, help="in the corpus")
    given = arguments.parse_args()

    systems = {f"{name}, {e}": (model, e) for name, model in given.models for e in given.engines}
    rows = []
    # Latency loads a model here, and a child's peak memory would start from this process's.
    for check in sorted(given.checks, key=lambda check: check == "latency"):
        rows.append([getattr(Checks, check).__doc__.rstrip(".")])
        for system in systems.values():
            with TemporaryDirectory() as scratch:
                rows[-1].append(getattr(Checks(*system, given, Path(scratch)), check)())
    print(hardware(), end="\n\n")
    print_table(["Measure", *systems], rows)


if __name__ == "__main__":
    main()
