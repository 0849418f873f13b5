"""A headless browser, for the viewer's benchmark and its tests. BIST_BROWSER may name another."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import sync_playwright

_NAMES = os.environ.get("BIST_BROWSER", "chromium google-chrome").split()
BROWSER = next(filter(None, map(shutil.which, _NAMES)), "")
IS_FIREFOX = "firefox" in BROWSER

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# A stock Firefox cannot be told to pretend these.
_AS_THEY_ARE = dict.fromkeys(
    ["color_scheme", "contrast", "forced_colors", "reduced_motion"], "null"
)


@contextmanager
def open_browser() -> Iterator[Any]:
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            browser = playwright.firefox.launch(executable_path=BROWSER, channel="moz-firefox")
        else:  # as the superuser it starts only without its sandbox
            browser = playwright.chromium.launch(
                executable_path=BROWSER, args=_QUIET, chromium_sandbox=os.geteuid() != 0
            )
        yield browser
        browser.close()


def new_page(browser: Any) -> Any:
    page = browser.new_page(viewport={"width": 1280, "height": 900}, **_AS_THEY_ARE)
    page.set_default_timeout(200_000)
    return page
