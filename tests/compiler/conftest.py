import asyncio
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

import crawler
from tests.compiler.oar import RELEASES
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import program


@dataclass
class Oar:
    """Its real headers, and its site. Release 1.0 counts as installed."""

    home: Path

    def include(self, version="1.0"):
        return self.home / version / "include"

    @property
    def flags(self):
        return "--base-url", self.home / "site", "--cache-dir", self.home / "cache"

    def project(self, files, *flags, compiler="g++", found_by="-I", installed="1.0", own=None):
        """Writes `app`, with a command for each source. `own` gives a file its own flags."""
        app = write_files(Path("app").absolute(), files)
        library = [found_by, str(self.include(installed))] if installed else []
        compiler = compiler if "/" in compiler else program(compiler)
        commands = [
            {
                "directory": str(app),
                "file": name,
                "arguments": [compiler, *library, *flags, *(own or {}).get(name, ()), "-c", name],
            }
            for name in files
            if name.endswith((".cpp", ".c"))
        ]
        (app / "compile_commands.json").write_text(json.dumps(commands))

    def broken(self, version):
        """The sources of `app` that the release's real headers refuse."""
        broken = set()
        for command in json.loads(Path("app/compile_commands.json").read_text()):
            words = [w.replace("/1.0/", f"/{version}/") for w in command["arguments"]]
            ran = subprocess.run([*words, "-fsyntax-only"], cwd="app", capture_output=True)
            broken |= {command["file"]} if ran.returncode else set()
        return broken


@pytest.fixture(scope="session")
def oar(tmp_path_factory):
    oar = Oar(tmp_path_factory.mktemp("oar"))
    for version, files in RELEASES.items():
        write_files(oar.home / version, files)
        # From 2.0 on, the site leaves out a header that is still there.
        shown = {name: files[name] for name in files if "stay" not in name or version < "2"}
        document(write_files(oar.home / "shown" / version, shown), oar.home / "site" / version)
    where = {"base_url": oar.home / "site", "cache_dir": oar.home / "cache"}
    asyncio.run(crawler.crawl("all", options=crawler.Options(listings="headers"), **where))
    return oar


@pytest.fixture
def upgrade(crawl, oar):
    return lambda *more: crawl("upgrade", "1.0", "2.0", "app", *more, *oar.flags)


@pytest.fixture
def found(upgrade):
    """The verdict at each place. What is told once for the run has no line."""

    def run(*more):
        ran = upgrade("--json", *more)
        assert ran.out, ran.err
        findings = ran.json["findings"]
        places = {(Path(each["file"]).name, each["line"]): each["verdict"] for each in findings}
        assert len(places) == len(findings), findings
        return places

    return run


class Spy:
    """A `g++` that notes each file that it checks, after running some lines of shell."""

    def __init__(self, folder):
        self.path = str(folder / "spy++")
        self._log = folder / "spy.log"
        self.write()

    def write(self, first=""):
        note = (
            f'for a; do case $a in *.cpp|*.h) f=$a;; esac; done; echo "${{f##*/}}" >> {self._log}'
        )
        note += f"; {first}" if first else ""
        Path(self.path).write_text(
            f'#!/bin/sh\ncase "$*" in *-fsyntax-only*) {note};; esac\nexec {program("g++")} "$@"\n'
        )
        Path(self.path).chmod(0o755)

    def checked(self):
        """Since the last call."""
        names = sorted(self._log.read_text().split()) if self._log.exists() else []
        self._log.unlink(missing_ok=True)
        return names


@pytest.fixture
def spy(tmp_path):
    return Spy(tmp_path)
