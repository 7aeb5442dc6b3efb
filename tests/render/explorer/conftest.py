"""The `page` fixture fails on any console error, and on any request beyond the report."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest

import crawler
from tests.support.answers import demo_site
from tests.support.browser import chromium
from tests.support.commands import finish, start
from tests.support.doxygen import write_files


@pytest.fixture(scope="module")
def browser():
    """Shared, since these tests run no crawl in their own process."""
    with chromium() as launched:
        yield launched


@dataclass
class Reported:
    url: str
    cache: Path


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """Crawls all versions of a site, given as its files or its folder, and runs `crawl report`."""

    def crawl_and_report(site, *depth):
        home = tmp_path_factory.mktemp("explorer")
        folder = site if isinstance(site, Path) else write_files(home / "site", site)
        flags = "--base-url", folder, "--cache-dir", home / "cache", "--version", "all"
        for command in (depth, ("report", "--output", home / "report.html")):
            ran = finish(start(*command, *flags))
            assert ran.code == 0, ran.err
        return Reported((home / "report.html").as_uri(), home / "cache")

    return crawl_and_report


@pytest.fixture(scope="session")
def demo(reported):
    """Both versions of the demo site, with their listings."""
    return reported(demo_site(), "--listings", "all")


@pytest.fixture
def ask(crawl, demo):
    """A command's JSON about the demo site."""
    return lambda *arguments: crawl(*arguments, "--cache-dir", demo.cache, "--json").json


@pytest.fixture
def show(page, tmp_path):
    """Opens a report, given as its graphs or its text, as if by a link."""

    def open_report(report, **route):
        text = report if isinstance(report, str) else crawler.render_report(report)
        (tmp_path / "report.html").write_text(text, encoding="utf-8")
        page.goto("about:blank")
        page.goto(f"{(tmp_path / 'report.html').as_uri()}#{urlencode(route)}")
        page.locator("h1").wait_for()

    return open_report
