"""The server against the same model in this process: python -m benchmarks.server GOLD [REQUESTS]"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import StringIO
from itertools import cycle, islice
from statistics import median
from urllib.parse import urlencode

import psutil

import bist
from benchmarks.client import Server, running_server
from benchmarks.measure import hardware, print_table, seconds_of

_ALL_STEPS = {"tokenizer": "", "tagger": "", "parser": ""}  # as UDPipe's protocol asks for them
_CLIENTS = 32


def _median_ms(function: Callable[[str], object], arguments: list[str]) -> float:
    return 1000 * median(seconds_of(function, argument) for argument in arguments)


def _send_concurrently(server: Server, texts: list[str]) -> None:
    """Share the texts among clients that keep their connection and send one text at a time."""

    def run_client(number: int) -> None:
        connection = server.connect()
        for text in texts[number::_CLIENTS]:
            connection.request("POST", "/process", urlencode({"data": text, **_ALL_STEPS}))
            response = connection.getresponse()
            if not response.read() or response.status != 200:
                raise SystemExit(f"a request got {response.status}")

    with ThreadPoolExecutor(_CLIENTS) as threads:
        list(threads.map(run_client, range(_CLIENTS)))


def _throughput(server: Server, parser: bist.Parser, texts: list[str]) -> list[str]:
    whole_text = "\n\n".join(texts)

    def parse_as_file() -> None:
        parser.parse_file(StringIO(whole_text), StringIO(), input_format="text")

    # The first pass of each fills its caches.
    parse_as_file()
    file_seconds = seconds_of(parse_as_file)
    _send_concurrently(server, texts)
    server_seconds = seconds_of(_send_concurrently, server, texts)
    share = file_seconds / server_seconds
    return [f"{_CLIENTS} clients, against file to file", f"{share:.2f} of its speed"]


def _latency(server: Server, parser: bist.Parser, texts: list[str]) -> list[str]:
    server_ms = _median_ms(partial(server.result, **_ALL_STEPS), texts[:500])
    direct_ms = _median_ms(parser.parse_text, texts[:500])
    return ["One client, against `parse_text`", f"{server_ms:.1f} ms and {direct_ms:.1f} ms"]


def _latency_under_load(server: Server, texts: list[str]) -> list[str]:
    process = partial(server.result, **_ALL_STEPS)
    with ThreadPoolExecutor(1) as thread:
        long_request = thread.submit(process, "\n\n".join(texts) * 10)
        time.sleep(1)
        sentence_ms = _median_ms(process, texts[:20])
        models_ms = _median_ms(server.ask, ["/models"] * 20)
        if long_request.done():
            raise SystemExit("the long request ended too soon to wait beside it")
    title = "A sentence, and `/models`, beside a long request"
    return [title, f"{sentence_ms:.0f} ms and {models_ms:.0f} ms"]


def _memory_growth(server: Server, texts: list[str], count: int) -> list[str]:
    # The requests are short, and a number makes each one new.
    openings = [" ".join(text.split()[:3]) for text in texts]
    requests = [f"{text} {number}" for number, text in enumerate(islice(cycle(openings), count))]
    _send_concurrently(server, requests[: count // 2])
    after_half = _memory_mb(server)
    _send_concurrently(server, requests[count // 2 :])
    after_all = _memory_mb(server)
    title = f"Memory after half and all of {count:,} requests"
    return [title, f"{after_half:.0f} MB and {after_all:.0f} MB"]


def _memory_mb(server: Server) -> float:
    """Return the resident memory of the server and its workers."""
    parent = psutil.Process(server.process.pid)
    size: int = sum(process.memory_info().rss for process in [parent, *parent.children()])
    return size / 1e6


def main(gold: str, requests: str = "100000") -> None:
    texts = [sentence.text for sentence in bist.read_conll(gold)]
    parser = bist.load("en", engine="onnx-int8")
    with running_server("en", "--engine", "onnx-int8") as server:
        rows = [
            _throughput(server, parser, texts),
            _latency(server, parser, texts),
            _latency_under_load(server, texts),
            _memory_growth(server, texts, int(requests)),
        ]
    print(hardware())
    print_table(["Case", "Result"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
