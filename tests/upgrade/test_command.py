"""`crawl upgrade` as a whole: what it crawls, which files it takes, and what it prints."""

import asyncio
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import crawler
from tests.support.doxygen import run_doxygen, sample_library, write_files
from tests.support.internals import app_files
from tests.support.needs import program
from tests.upgrade.reef import RELEASES

BROKEN = "#include <reef/core.h>\nint x = reef::join(1);\n"


def served(reef):
    pages = (path for path in reef.site.rglob("*") if path.is_file())
    return {path.relative_to(reef.site).as_posix(): path.read_bytes() for path in pages}


@pytest.fixture(autouse=True)
def _installed(upgrade):
    """Each test has Reef 1.0 installed, also if it calls `crawl` itself."""


def test_one_command_from_nothing_and_the_same_answer_offline(crawl, serve, reef):
    server = serve(served(reef))
    write_files(Path(), {"src/app.cpp": BROKEN})
    first = crawl("upgrade", "1.0", "2.0", "src", "--base-url", server.url, "--json")
    assert first.code == 4
    assert first.json["findings"] == [
        {
            "file": "src/app.cpp",
            "line": 2,
            "verdict": "breaks",
            "kind": "name_not_included",
            "name": "reef::join",
            "since": "2.0",
            "message": "reef/core.h no longer includes reef/text.h, which declares reef::join.",
            "fix": {"include": "reef/text.h", "replaces": None, "works_with_old": True},
            "change": None,
            "since_is_exact": False,
        }
    ]
    assert [first.json[key] for key in ("old", "new", "files_checked")] == ["1.0", "2.0", 1]
    server.stop()
    assert crawl("upgrade", "1.0", "2.0", "src", "--json", "--offline").json == first.json


def test_the_token_goes_only_to_a_site_that_is_named(crawl, serve, reef, monkeypatch):
    server = serve(served(reef))
    crawl.graph(server, version="1.0")
    write_files(Path(), {"app.cpp": BROKEN})
    monkeypatch.setenv("CRAWL_TOKEN", "secret")
    assert crawl("upgrade", "1.0", "2.0", "app.cpp").code == 4
    assert not any("Authorization" in seen.headers for seen in server.log)
    assert crawl("upgrade", "1.0", "1.5", "app.cpp", "--base-url", server.url).code == 4
    assert server.log[-1].headers["Authorization"] == "Bearer secret"


def test_the_demos_closed_port_is_never_asked(crawl, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    crawl.ok("demo")
    crawl("upgrade", "1.0", "3.0", "cache/demo-app").failed_with(2, "only the demo", "--base-url")


def test_a_shallow_cache_is_deepened_unless_offline(crawl, reef):
    write_files(Path(), {"app.cpp": BROKEN + "#include <reef/csv.h>\n"})
    site = Path("site")
    for version in ("1.0", "2.0"):
        shutil.copytree(
            run_doxygen(reef.home / version, Path(version).absolute(), HAVE_DOT="NO"),
            site / version,
        )
        crawl(site, "--version", version, "--pages", "all", "--listings", "none")
    shallow = crawl("upgrade", "1.0", "2.0", "app.cpp", "--offline", "--json")
    assert [f["kind"] for f in shallow.json["findings"]] == ["header_moved", "header_unlisted"]
    assert not shallow.json["complete"] and "without --offline" in shallow.out
    deep = crawl("upgrade", "1.0", "2.0", "app.cpp", "--json").json
    assert deep["complete"] and len(deep["findings"]) == 2


def test_a_site_without_listings_gets_the_findings_about_headers(crawl, reef):
    for version in ("1.0", "2.0"):
        settings = {"HAVE_DOT": "NO", "VERBATIM_HEADERS": "NO"}
        html = run_doxygen(reef.home / version, Path(version).absolute(), **settings)
        shutil.copytree(html, f"site/{version}")
    write_files(Path(), {"a.cpp": BROKEN, "b.cpp": "#include <reef/csv.h>\n"})
    moved = crawl("upgrade", "1.0", "2.0", "a.cpp", "b.cpp", "--base-url", "site")
    assert moved.code == 4 and "reef/csv.h moved to reef/io/csv.h" in moved.out
    assert "no source listings" in moved.err
    assert crawl("upgrade", "1.0", "2.0", "a.cpp").code == 3


def test_a_release_is_found_by_its_number(crawl, reef):
    shutil.copytree(reef.site / "1.0", "site/v1.0")
    shutil.copytree(reef.site / "2.0", "site/2.0/reference")
    write_files(Path(), {"a.cpp": BROKEN})
    for flags in ([], ["--offline"]):
        result = crawl(
            "upgrade", "1.0", "2.0", "a.cpp", "--base-url", "site", "--json", *flags
        ).json
        assert (result["old"], result["new"], len(result["findings"])) == (
            "v1.0",
            "2.0/reference",
            1,
        )


def test_one_cause_reads_as_one_entry_with_the_release_that_brought_it(upgrade):
    write_files(Path("src"), {f"f{number:03}.cpp": BROKEN for number in range(6)})
    write_files(Path("src"), {"a.cpp": "#include <reef/old.h>\n"})
    assert upgrade("src").out.splitlines() == [
        "src/f000.cpp:2: breaks: "
        "reef/core.h no longer includes reef/text.h, which declares reef::join.",
        "    Since 1.5. Fix, which works with both versions: #include <reef/text.h>",
        "    6 places in 6 files, also src/f001.cpp:2, src/f002.cpp:2, src/f003.cpp:2 and 2 more",
        "",
        'src/a.cpp:1: at risk: reef/old.h now warns: "old.h is deprecated, include reef/shape.h".',
        "    Since 2.0. Fix in place of <reef/old.h>, which works with both versions: "
        "#include <reef/shape.h>",
        "",
        "1.0 to 2.0, 7 files checked: 6 places break, 1 at risk. "
        "--fix has an edit for all of them.",
        "Compiled the 7 files that read the library. Not checked: linking, behaviour.",
    ]
    assert "src/f005.cpp:2" in upgrade("src", "-v").out


def test_strict_fails_on_a_risk(upgrade):
    write_files(Path(), {"a.cpp": "#include <reef/old.h>\n"})
    assert (upgrade("a.cpp").code, upgrade("a.cpp", "--strict").code) == (0, 4)


def test_the_formats_for_a_pull_request(upgrade):
    write_files(Path(), {"a.cpp": BROKEN})
    assert "::error file=a.cpp,line=2" in upgrade("a.cpp", "--format", "github").out
    assert "Not checked" in upgrade("a.cpp", "--format", "markdown").out
    (result,) = upgrade("a.cpp", "--format", "sarif").json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 2


def test_hidden_and_excluded_files_are_skipped(upgrade):
    names = ["a.cpp", ".git/b.cpp", "gen/c.cpp", "lib/gen/d.cpp", "lib/e_test.cpp", "notes.txt"]
    write_files(Path("app"), dict.fromkeys(names, BROKEN))
    result = upgrade("app", "--exclude", "gen", "--exclude", "*_test.cpp", "--json").json
    assert [finding["file"] for finding in result["findings"]] == ["app/a.cpp"]


def test_a_vendored_copy_is_skipped_and_stands_for_the_library(upgrade, reef, monkeypatch):
    monkeypatch.setenv("CPPFLAGS", reef.installed[1])
    copy = {f"third_party/reef-1.0/{path}": text for path, text in RELEASES["1.0"].items()}
    source = '#include "../third_party/reef-1.0/include/reef/core.h"\nint x = reef::join(1);\n'
    own = {"src/a.cpp": source, "src/b.cpp": BROKEN, "third_party/reef-1.0/test/t.cpp": BROKEN}
    write_files(Path("app"), copy | own)
    ran = upgrade("app", "--json")
    assert [(f["file"], f["verdict"], f["fix"]["include"]) for f in ran.json["findings"]] == [
        ("app/src/a.cpp", "breaks", "../third_party/reef-1.0/include/reef/text.h"),
        ("app/src/b.cpp", "breaks", "reef/text.h"),
    ]
    assert ran.json["files_checked"] == 2
    assert "Left out 1 source of the library itself" in ran.err


def test_headers_beside_the_given_folder_are_followed(upgrade):
    write_files(Path(), {"include/app/a.h": BROKEN, "src/a.cpp": "#include <app/a.h>\n"})
    assert [f["file"] for f in upgrade("src", "--json").json["findings"]] == ["include/app/a.h"]


def test_code_that_never_includes_the_library_is_told_so(upgrade):
    write_files(Path(), {"a.cpp": "#include <vector>\n"})
    assert "Is it the right site?" in upgrade("a.cpp").err


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["missing"], "missing does not exist"),
        (["empty"], "no C or C++ file in empty"),
        (["a.cpp", "--exclude", "*.cpp"], "that --exclude leaves"),
        (["a.cpp", "--fix", "--patch"], "Drop one"),
        (["bad.json"], "not a compilation database"),
        (["stale.json"], "Generate it again"),
        (["binary.cpp"], "binary.cpp is binary"),
        (["wide.cpp"], "Save it as UTF-8"),
    ],
)
def test_bad_input_gets_one_clear_error(arguments, phrase, upgrade):
    stale = json.dumps([{"directory": "/nowhere", "file": "a.cpp", "arguments": ["cc"]}])
    inputs = {"a.cpp": BROKEN, "empty/x.txt": "", "bad.json": "{}", "stale.json": stale}
    write_files(Path(), {**inputs, "binary.cpp": b"\x7fELF\0", "wide.cpp": BROKEN.encode("utf-16")})
    upgrade(*arguments).failed_with(2, phrase)


def test_offline_names_the_crawl_that_is_missing(crawl, reef):
    write_files(Path(), {"a.cpp": BROKEN})
    crawl("upgrade", "1.0", "3.0", "a.cpp", "--offline", *reef.flags).failed_with(
        1, "--version 3.0"
    )


def test_the_demos_application_breaks_and_is_fixed(site):
    write_files(Path("app"), app_files())

    def compiles(release):
        folders = (f"-I{release}/{folder}" for folder in ("include", "src"))
        command = [program("g++"), "-fsyntax-only", *folders, "app/main.cpp"]
        return subprocess.run(command, capture_output=True).returncode == 0

    for release in ("1.0", "2.0"):
        sample_library(Path(release), release)
    assert compiles("1.0") and not compiles("2.0")
    result = asyncio.run(crawler.upgrade("1.0", "2.0", "app", base_url=site.url, fix=True))
    assert [finding.kind for finding in result.fixed] == ["name_not_included", "header_moved"]
    assert result.findings == () and compiles("2.0")
