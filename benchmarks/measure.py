"""Timing whole commands, and the inputs and tables that the benchmarks share."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import bist
from bist.experiments.report import markdown_table

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: str


def python(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def measure(command: list[str], cores: int = 1) -> Measurement:
    """Run a command on so many cores. Needs Linux."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    started = time.perf_counter()
    process = subprocess.Popen(
        ["taskset", "-c", allowed, *command],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | _ONE_THREAD,
    )
    assert process.stdout
    stdout = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return Measurement(time.perf_counter() - started, usage.ru_maxrss / 1024, stdout)


def repeat_treebank(source: Path, target: Path, words: int) -> int:
    """Write copies of a treebank until they have so many words; return how many they have."""
    size, text = sum(map(len, bist.read_conll(source))), source.read_bytes()
    copies = max(1, round(words / size))
    with open(target, "wb") as stream:
        stream.writelines([text] * copies)
    return copies * size


def named(argument: str) -> tuple[str, str]:
    """NAME=MODEL, or just MODEL."""
    name, _, model = argument.rpartition("=")
    return name or model, model


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.machine())
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print(markdown_table(header, rows), flush=True)
