"""Timing whole commands, and the inputs and tables that the benchmarks share."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import bist
from bist.splitting.running_text import Text, paragraphs_of, text_of
from experiments.report import markdown_table

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

_VECTOR_INSTRUCTIONS = "avx2", "avx_vnni", "avx512f", "avx512_vnni", "amx_int8", "asimddp"


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: str
    peaks_so_far: list[float]  # in MB, at each watched line


def python(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def measure(command: list[str], cores: int = 1, watch: str = "") -> Measurement:
    """Run a command on so many cores. `watch` is how its watched log lines start. Needs Linux."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    started = time.perf_counter()
    process = subprocess.Popen(
        ["taskset", "-c", allowed, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if watch else None,
        text=True,
        env=os.environ | _ONE_THREAD,
    )
    assert process.stdout
    lines, peaks = [], []
    for line in process.stdout:
        lines.append(line)
        if watch and line.startswith(watch):
            report = Path(f"/proc/{process.pid}/status").read_text()
            peaks += [int(kb) / 1024 for kb in re.findall(r"VmHWM:\s*(\d+)", report)]
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}\n{''.join(lines[-1:])}")
    return Measurement(time.perf_counter() - started, usage.ru_maxrss / 1024, "".join(lines), peaks)


def measure_interleaved(
    commands: dict[str, list[str]], rounds: int, cores: int = 1
) -> dict[str, list[Measurement]]:
    """Run the commands in turn, round after round, so that a drift in speed affects all alike."""
    runs: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(measure(command, cores))
    return runs


def median_seconds(runs: list[Measurement]) -> float:
    return median(run.seconds for run in runs)


def peak_mb(runs: list[Measurement]) -> float:
    return max(run.peak_mb for run in runs)


def repeat_treebank(source: Path, target: Path, words: int) -> int:
    """Write copies of a treebank until they have so many words; return how many they have."""
    size, text = sum(map(len, bist.read_conll(source))), source.read_bytes()
    copies = max(1, round(words / size))
    with open(target, "wb") as stream:
        stream.writelines([text] * copies)
    return copies * size


def running_text(treebank: str | Path) -> str:
    """Its text, with a blank line at each new paragraph or document."""
    sentences = Text.of(list(filter(None, bist.read_conll(treebank)))).sentences
    return "".join(text_of(paragraph) + "\n\n" for paragraph in paragraphs_of(sentences))


def named(argument: str) -> tuple[str, str]:
    """NAME=MODEL, or just MODEL."""
    name, _, model = argument.rpartition("=")
    return name or model, model


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.machine())
    flags = next((line.split() for line in lines if line.startswith(("flags", "Features"))), [])
    vector = " ".join(flag for flag in _VECTOR_INSTRUCTIONS if flag in flags)
    return f"{processor} ({vector}), {os.cpu_count()} cores, Python {platform.python_version()}"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print(markdown_table(header, rows), flush=True)
