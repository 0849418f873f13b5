"""A headless browser, for the viewer's benchmark and its tests."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@contextmanager
def open_page() -> Iterator[Any]:
    with sync_playwright() as playwright:
        # As the superuser it starts only without its sandbox.
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=_QUIET, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(200_000)
        yield page
        browser.close()
