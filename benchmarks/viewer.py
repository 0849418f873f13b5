"""How long a page of 2,000 parsed sentences takes to open: python -m benchmarks.viewer GOLD"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import bist
from benchmarks.browser import new_page, open_browser

_SENTENCES = 2000
_ROUNDS = 5
_WAIT_FOR_PAINT = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def _seconds_to_open(page: Any, path: Path) -> float:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(path.as_uri())
    page.evaluate(_WAIT_FOR_PAINT)
    return time.perf_counter() - started


def main(gold_path: str) -> None:
    gold = list(bist.read_conll(gold_path))[:_SENTENCES]
    parse = bist.load("en").parse(gold, retag=True, confidence=True)
    with TemporaryDirectory() as scratch, open_browser() as browser:
        path = Path(scratch, "page.html")
        bist.view(parse, path, gold=gold)
        megabytes = path.stat().st_size / 1e6
        page = new_page(browser)
        seconds = median(_seconds_to_open(page, path) for _ in range(_ROUNDS))
    print(f"{len(parse)} sentences, {megabytes:.1f} MB, {seconds:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
