"""The system's Chromium, cut off from the network."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.needs import program

_OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def chromium():
    executable = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=_OFFLINE)
