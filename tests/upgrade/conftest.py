import asyncio
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

import crawler
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import program
from tests.upgrade.reef import KELP, RELEASES


@dataclass
class Reef:
    """Its headers, its site, and a cache that holds every release."""

    home: Path

    @property
    def site(self):
        return self.home / "site"

    @property
    def flags(self):
        return "--base-url", self.site, "--cache-dir", self.home / "cache"

    @property
    def installed(self):
        return f"-I{self.home / '1.0/include'}", f"-I{self.home / 'kelp'}"

    def compiles(self, version, *arguments):
        folders = f"-I{self.home / version / 'include'}", f"-I{self.home / 'kelp'}"
        command = [
            program("g++"),
            "-std=c++17",
            "-fsyntax-only",
            "-w",
            *folders,
            *map(str, arguments),
        ]
        return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture(scope="session")
def reef(tmp_path_factory):
    reef = Reef(tmp_path_factory.mktemp("reef"))
    write_files(reef.home / "kelp", KELP)
    for version, files in RELEASES.items():
        document(write_files(reef.home / version, files), reef.site / version)
    options = crawler.Options(listings="headers")
    where = {"base_url": reef.site, "cache_dir": reef.home / "cache"}
    asyncio.run(crawler.crawl(list(RELEASES), options=options, **where))
    return reef


@pytest.fixture
def upgrade(crawl, reef, monkeypatch):
    """Plain files are compiled with Reef 1.0 installed."""
    program("c++")
    monkeypatch.setenv("CPPFLAGS", " ".join(reef.installed))
    return lambda *arguments: crawl("upgrade", "1.0", "2.0", *arguments, *reef.flags)
