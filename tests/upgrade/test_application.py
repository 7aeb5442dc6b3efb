"""Ledger, an application of fmt and libxml2. Each line that must break ends in `//! name`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.judge import document
from tests.support.needs import library, program

pytestmark = pytest.mark.slow

VERSIONS = {"fmt": ("10.2.1", "11.0.2"), "libxml2": ("2.9.14", "2.12.7")}
SOURCES = {"fmt": "src/*.cpp", "libxml2": "export/*.c"}


def headers_of(name, version):
    return library(name, version) / ("libxml2" if name == "libxml2" else "")


def marked(*folders):
    return {
        (path.as_posix(), number, line.partition("//! ")[2])
        for folder in folders
        for path in Path("ledger", folder).rglob("*.*")
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if "//! " in line
    }


def compiles(name, version):
    flags = "-fsyntax-only", "-Iledger/include", f"-I{headers_of(name, version)}"
    language = "-xc" if name == "libxml2" else "-xc++"
    command = [program("g++"), language, *flags, *sorted(Path("ledger").glob(SOURCES[name]))]
    command += ["-Werror=implicit-function-declaration", "-Wfatal-errors"]
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture
def upgrade(crawl, monkeypatch):
    """The other library is installed. The one in question is not, so its old headers serve."""
    shutil.copytree(Path(__file__).with_name("ledger"), "ledger")

    def run(name, *arguments):
        (other,) = VERSIONS.keys() - {name}
        monkeypatch.setenv("CPATH", str(headers_of(other, VERSIONS[other][0])))
        for version in VERSIONS[name]:
            if not Path(name, version).exists():
                document(headers_of(name, version), Path(name, version).absolute())
        result = crawl("upgrade", *VERSIONS[name], *arguments, "--base-url", name, "--json").json
        assert {finding["verdict"] for finding in result["findings"]} <= {"breaks"}
        return {(each["file"], each["line"], each["name"]) for each in result["findings"]}

    return run


def test_each_break_in_the_cpp_sources_is_found_however_they_are_named_and_saved(upgrade):
    expected = marked("include", "src")
    generated = marked("generated")
    shutil.copytree("ledger/generated", "ledger/.build")
    shutil.copytree(library("fmt", "10.2.1"), "ledger/third_party/fmt/include")
    assert upgrade("fmt", "ledger") == expected | generated
    assert upgrade("fmt", "ledger", "--exclude", "generated") == expected

    sources = sorted(Path("ledger/src").glob("*.cpp"))
    home = {"directory": str(Path("ledger").absolute())}
    commands = [
        {**home, "file": f"src/{path.name}", "command": f"g++ -Iinclude -c src/{path.name}"}
        for path in sources
    ]
    Path("ledger/compile_commands.json").write_text(json.dumps(commands))
    assert upgrade("fmt", "ledger/compile_commands.json") == expected

    for name, encoding, newline in (
        ("src/report.cpp", "latin-1", "\n"),
        ("src/tags.cpp", "utf-8-sig", "\n"),
        ("include/ledger/money.h", "utf-8", "\r\n"),
    ):
        path = Path("ledger", name)
        path.write_text(path.read_text("utf-8"), encoding, newline=newline)
    assert upgrade("fmt", *sources) == expected

    assert compiles("fmt", "10.2.1") and not compiles("fmt", "11.0.2")
    assert upgrade("fmt", "ledger/src", "ledger/include", "--fix") == set()
    assert compiles("fmt", "11.0.2")


def test_each_break_in_the_c_sources_is_found(upgrade):
    assert upgrade("libxml2", "ledger") == marked("export") != set()
    assert compiles("libxml2", "2.9.14") and not compiles("libxml2", "2.12.7")
    assert upgrade("libxml2", "ledger", "--fix") == set()
    assert compiles("libxml2", "2.9.14") and compiles("libxml2", "2.12.7")
