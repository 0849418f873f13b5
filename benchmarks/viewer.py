"""How long a page of 2,000 parsed sentences takes to open: python -m benchmarks.viewer GOLD"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import bist
from benchmarks.browser import new_page, open_browser

if __name__ == "__main__":
    gold = list(bist.read_conll(sys.argv[1]))[:2000]
    parse = bist.load("en").parse(gold, retag=True, confidence=True)
    with TemporaryDirectory() as scratch, open_browser() as browser:
        page = new_page(browser)
        bist.view(parse, path := Path(scratch, "page.html"), gold=gold)
        seconds = []
        for _ in range(5):
            page.goto("about:blank")
            started = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            seconds.append(time.perf_counter() - started)
        print(
            f"{len(parse)} sentences, {path.stat().st_size / 1e6:.1f} MB, {median(seconds):.2f} s"
        )
