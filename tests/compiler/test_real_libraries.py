"""Real releases whose sites lack some headers, with their real headers as the judge."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.doxygen import run_doxygen, write_files
from tests.support.needs import library, program

pytestmark = pytest.mark.slow

FMT = {
    "join": '#include <fmt/format.h>\nint n[2];\nauto text = fmt::format("{}", fmt::join(n, ","));',
    "not_const": """#include <fmt/core.h>
struct Tide {};
template <> struct fmt::formatter<Tide> {
  constexpr auto parse(format_parse_context& c) { return c.begin(); }
  auto format(const Tide&, format_context& c) { return c.out(); }
};
auto text = fmt::format("{}", Tide{});""",
    "plain": '#define FMT_HEADER_ONLY\n#include <fmt/core.h>\nauto n = fmt::formatted_size("a");',
}
LIBXML2 = {
    "const": "#include <libxml/xmlerror.h>\nxmlError* last() { return xmlGetLastError(); }",
    "handler": """#include <libxml/xmlerror.h>
void report(void*, xmlError*);
void install() { xmlSetStructuredErrorFunc(0, report); }""",
    "lost": '#include <libxml/parser.h>\nint port() { return atoi("80"); }',
    "plain": '#include <libxml/parser.h>\nxmlDoc* read() { return xmlReadFile("a", 0, 0); }',
    "by_version": """#include <libxml/xmlerror.h>
#if LIBXML_VERSION >= 21200
const xmlError* last() { return xmlGetLastError(); }
#else
xmlError* last() { return xmlGetLastError(); }
#endif""",
}
CASES = {
    "fmt": ("10.2.1", "11.0.2", "", "*-inl.h", FMT, {"join", "not_const"}),
    "libxml2": (
        "2.9.14",
        "2.12.7",
        "libxml2",
        "*/xmlversion.h",
        LIBXML2,
        {"const", "handler", "lost"},
    ),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    old, new, below, unlisted, programs, broken = CASES[request.param]
    home = tmp_path_factory.mktemp(request.param)
    headers = {version: library(request.param, version) / below for version in (old, new)}
    for version, folder in headers.items():
        settings = {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "EXTRACT_ALL": "NO"}
        settings |= {"PROJECT_NAME": request.param, "EXCLUDE_PATTERNS": unlisted}
        run_doxygen(folder, home / "site", HTML_OUTPUT=version, **settings)
    return home, headers, programs, broken


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_every_broken_file_is_found_and_no_sound_one_breaks(crawl, case, compiler):
    home, headers, programs, broken = case
    old, new = headers
    app = write_files(Path("app").absolute(), {f"{n}.cpp": f"{t}\n" for n, t in programs.items()})

    def command(name, version):
        flags = ["-std=c++17", "-isystem", str(headers[version]), "-fsyntax-only"]
        return [program(compiler), *flags, str(app / f"{name}.cpp")]

    runs = {name: subprocess.run(command(name, new), capture_output=True) for name in programs}
    assert {name for name, ran in runs.items() if ran.returncode} == broken
    database = [
        {"directory": str(app), "file": f"{name}.cpp", "arguments": command(name, old)}
        for name in programs
    ]
    (app / "compile_commands.json").write_text(json.dumps(database))
    where = "--base-url", home / "site", "--cache-dir", home / "cache"
    result = crawl("upgrade", old, new, app, "--json", *where).json
    breaks = [each for each in result["findings"] if each["verdict"] == "breaks"]
    assert {Path(each["file"]).stem for each in breaks} <= broken, result
    # libxml2's new headers need macros from its new xmlversion.h, so there nothing is certain.
    assert len(breaks) == (len(broken) if programs is FMT else 0)
    (stand_ins,) = (each for each in result["findings"] if each["kind"] == "header_unlisted")
    assert ("format-inl.h" if programs is FMT else "xmlversion.h") in stand_ins["message"]
