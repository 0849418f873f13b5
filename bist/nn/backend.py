"""The only module that imports DyNet: starting it, its one graph, and moving numbers in and out.

Throughout the network, the words of a batch are the batch elements of one expression. Comments
write that shape as (size,) x words.
"""

import os
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

# The package `dynet` is a thin wrapper that starts this module from sys.argv, and may abort on it.
import _dynet as dy
import numpy as np

from bist.core.arrays import Floats, Indices
from bist.core.errors import BistError

__all__ = ["dy"]

Expression: TypeAlias = Any  # DyNet has no type stubs

_NO_CUDA = (
    "--dynet-gpu: DyNet runs on the CPU in this process;"
    " scripts/build_dynet_gpu.sh builds it with CUDA"
)

# A process has one graph; two threads in it corrupt each other.
lock = threading.RLock()
# A child must not inherit it from a thread that it does not have, nor a half-built graph.
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


@dataclass
class _Device:
    started: bool = False
    gpu: bool = False


device = _Device()


def start(gpu: bool = False, memory: int | None = None) -> None:
    """Start DyNet, with pools of `memory` MB that grow on demand. The first call decides."""
    if memory is not None and not 4 <= memory <= 1 << 20:
        raise BistError(f"--dynet-mem must be between 4 and {1 << 20} (MB), not {memory}")
    with lock:
        if gpu and not _is_built_with_cuda():  # asking DyNet would fill its pools first
            raise BistError(_NO_CUDA)
        if not device.started:
            parameters = dy.DynetParams()
            parameters.set_mem(_affordable(memory or (2048 if gpu else 16)))
            parameters.set_requested_gpus(int(gpu))
            try:
                with _silenced_stderr():
                    parameters.init()
            except (RuntimeError, ValueError) as error:
                cause = "--dynet-gpu: no usable card and driver" if gpu else "DyNet cannot start"
                raise BistError(f"{cause} ({error} failed)") from None
            device.started = True
            device.gpu = any(name.startswith(b"GPU") for name in dy.available_devices())
        if gpu and not device.gpu:
            raise BistError(_NO_CUDA)


def _is_built_with_cuda() -> bool:
    """Only the wrapper says so, and importing that starts DyNet."""
    wrapper = Path(dy.__file__).with_name("dynet.py")
    return not (wrapper.exists() and "\nHAVE_CUDA = False" in wrapper.read_text("utf-8"))


def _affordable(memory: int) -> int:
    """DyNet fills its pools at once, and the process is killed if they do not fit."""
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20
    if memory > installed:
        raise BistError(f"--dynet-mem {memory} is more than this machine's {installed} MB")
    return memory


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """DyNet's C++ prints a banner that no setting turns off."""
    saved = os.dup(2)
    with open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@contextmanager
def new_graph() -> Iterator[None]:
    """A fresh graph, this thread's alone. No expression may be used after the block."""
    with lock:
        dy.renew_cg()
        try:
            yield
        except RuntimeError as error:
            if "allocat" in str(error):
                raise MemoryError from None
            raise


def graph_budget() -> tuple[int, int]:
    """The words and the pairs of words that one graph may hold in training."""
    return (8000, 1_500_000) if device.gpu else (900, 50_000)


def seed_dropout(rng: np.random.Generator) -> None:
    """DyNet draws its masks from a source of its own."""
    with lock:
        dy.reset_random_seed(int(rng.integers(1, 2**32)))


def dropped(x: Expression, rate: float) -> Expression:
    return dy.dropout(x, rate) if rate else x


def gather(columns: Expression, indices: Indices | Sequence[int]) -> Expression:
    """(size,) x n  ->  (size,) x len(indices)"""
    listed = indices.tolist() if isinstance(indices, np.ndarray) else indices
    return dy.pick_batch_elems(columns, listed)


def product(matrix: Expression, x: Expression) -> Expression:
    """DyNet's `matrix * x` clears its result by multiplying by zero, which keeps an old NaN."""
    return dy.affine_transform([dy.zeros(matrix.dim()[0][0]), matrix, x])


def as_batch(matrix: Expression, size: int) -> Expression:
    """The same numbers as (size,) x n. Reshaping is free."""
    shape, batch_size = matrix.dim()
    total = batch_size
    for length in shape:
        total *= length
    return dy.reshape(matrix, (size,), batch_size=total // size)


def as_matrix(columns: Expression) -> Expression:
    """(size,) x n  ->  (size, n)"""
    (size, *_), count = columns.dim()
    return dy.reshape(columns, (size, count))


def from_numpy(rows: Floats) -> Expression:
    """An array (n, size) as the constant (size,) x n."""
    return as_batch(dy.inputTensor(rows.ravel()), rows.shape[1])


def to_numpy(columns: Expression) -> Floats:
    """(size,) x n as an array (n, size). This costs 40 ns a number, so move few."""
    listed = columns.vec_value()
    # This takes a third of the time of np.array.
    values = np.frombuffer(bytearray(struct.pack(f"{len(listed)}f", *listed)), np.float32)
    if not np.isfinite(values).all():
        raise FloatingPointError("a score is not finite")
    return values.reshape(columns.dim()[1], -1)


class GraphScores(NamedTuple):
    """(classes,) x items, as the `ClassScores` that a search asks for."""

    expression: Expression

    def array(self) -> Floats:
        return to_numpy(self.expression)

    def best(self, masks: Floats | None = None, rows: Sequence[int] = ()) -> list[int]:
        scores = self.expression
        if masks is not None:
            scores += gather(_constant(masks), rows)
        best: list[int] = scores.tensor_value().argmax().as_numpy().astype(int).ravel().tolist()
        return best


_last_constant: list[Any] = [None, None, None]  # an array, the graph's version, and its expression


def _constant(array: Floats) -> Expression:
    """The transition parser asks for the same masks at every step."""
    if _last_constant[0] is not array or _last_constant[1] != dy.cg_version():
        _last_constant[:] = array, dy.cg_version(), from_numpy(array)
    return _last_constant[2]
