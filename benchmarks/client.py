"""A server of our own on a free port, and a client of it, for its benchmark and its tests."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any, NamedTuple
from urllib.parse import urlencode

from benchmarks.measure import python


class Answer(NamedTuple):
    status: int
    text: str
    headers: Any


class Server(NamedTuple):
    process: "subprocess.Popen[str]"
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=280)

    def ask(self, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Answer:
        with closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.read().decode(), response.headers)

    def result(self, data: str, **parameters: str) -> str:
        answer = self.ask("/process", urlencode({"data": data, **parameters}))
        if answer.status != 200:
            raise RuntimeError(f"{answer.status}: {answer.text}")
        return str(json.loads(answer.text)["result"])


@contextmanager
def running_server(*arguments: object) -> Iterator[Server]:
    command = python("bist", "serve", "--port", 0, *arguments)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            assert process.stderr
            line = process.stderr.readline()
            if not (found := re.search(r"http://127\.0\.0\.1:(\d+)", line)):
                raise RuntimeError(line)
            yield Server(process, int(found[1]))
        finally:
            process.kill()
