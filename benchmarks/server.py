"""The server against the same model in this process: python -m benchmarks.server GOLD [REQUESTS]"""

import io
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from statistics import median
from urllib.parse import urlencode

import psutil

import bist
from benchmarks.client import Server, running_server
from benchmarks.measure import hardware, print_table

_STEPS = {"tokenizer": "", "tagger": "", "parser": ""}
_CLIENTS = 32


def _milliseconds(function: Callable[[str], object], texts: Sequence[str]) -> float:
    def timed(text: str) -> float:
        started = time.perf_counter()
        function(text)
        return 1000 * (time.perf_counter() - started)

    return median(map(timed, texts))


def _together(server: Server, texts: Sequence[str]) -> float:
    """Seconds. Each client keeps its connection, and sends one text at a time."""

    def client(number: int) -> None:
        connection = server.connect()
        for text in texts[number::_CLIENTS]:
            connection.request("POST", "/process", urlencode({"data": text, **_STEPS}))
            response = connection.getresponse()
            if not response.read() or response.status != 200:
                raise SystemExit(f"a request got {response.status}")

    started = time.perf_counter()
    with ThreadPoolExecutor(_CLIENTS) as threads:
        list(threads.map(client, range(_CLIENTS)))
    return time.perf_counter() - started


def _megabytes(server: Server) -> str:
    process = psutil.Process(server.process.pid)
    return f"{sum(p.memory_info().rss for p in (process, *process.children())) / 1e6:.0f} MB"


def main(gold: str, requests: str = "100000") -> None:
    texts, parser = [s.text for s in bist.read_conll(gold)], bist.load("en", engine="onnx-int8")
    whole = "\n\n".join(texts)
    for _ in range(2):  # the first fills the caches
        started = time.perf_counter()
        parser.parse_file(io.StringIO(whole), io.StringIO(), input_format="text")
        as_file = time.perf_counter() - started
    with running_server("en", "--engine", "onnx-int8") as server:

        def ask(text: str) -> str:
            return server.result(text, **_STEPS)

        _together(server, texts)
        alone = [_milliseconds(function, texts[:500]) for function in (ask, parser.parse_text)]
        share = as_file / _together(server, texts)
        with ThreadPoolExecutor(1) as thread:
            long = thread.submit(ask, whole * 10)
            time.sleep(1)
            beside = _milliseconds(ask, texts[:20]), _milliseconds(server.ask, ["/models"] * 20)
            if long.done():
                raise SystemExit("the long request ended too soon to wait beside it")
        short = [" ".join(text.split()[:3]) for text in texts]
        many, memory = [f"{t} {n}" for n, t in enumerate(islice(cycle(short), int(requests)))], []
        for part in many[: len(many) // 2], many[len(many) // 2 :]:
            _together(server, part)
            memory.append(_megabytes(server))
    print(hardware())
    rows = {
        f"{_CLIENTS} clients, against file to file": f"{share:.2f} of its speed",
        "One client, against `parse_text`": "{:.1f} ms and {:.1f} ms".format(*alone),
        "A sentence, and `/models`, beside a long request": "{:.0f} ms and {:.0f} ms".format(
            *beside
        ),
        f"Memory after half and all of {len(many):,} requests": " and ".join(memory),
    }
    print_table(["Case", "Result"], map(list, rows.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
