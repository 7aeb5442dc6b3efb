"""Where a real Doxygen site's knowledge ends, and what its settings must not change."""

import asyncio

import pytest

import crawler
from tests.support.doxygen import run_doxygen, write_files

LIBRARY = {
    "include/lib/api.h": "/** @file */\n#include <lib/log.hpp>\n#include <lib/os.h>\nint Api();\n",
    "include/lib/log.hpp": "/** @file */\n#include <vector>\n#include <lib/state.h>\nint Log();\n",
    "include/lib/os.h": "/** @file */\n#ifdef ON_WINDOWS\n#include <lib/win.h>\n#endif\n",
    "include/lib/state.h": "#include <string>\nstruct State {};\n",
    "include/lib/win.h": "/** @file */\nint Win();\n",
    "src/core/util.h": "/** @file */\n",
    "src/main.cpp": '/** @file */\n#include <lib/api.h>\n#include "util.h"\n',
    "src/tool.cpp": "#include <lib/win.h>\n#include <zlib.h>\n",
}
SETTINGS = {
    "plain": {},
    "undocumented": {"EXTRACT_ALL": "NO", "SOURCE_BROWSER": "NO"},
    "patterns": {"FILE_PATTERNS": "*.h"},
    "no-lists": {"SHOW_INCLUDE_FILES": "NO"},
    "predefined": {"PREDEFINED": "ON_WINDOWS"},
    "stripped": {"STRIP_FROM_PATH": "include src"},
    "half-stripped": {"STRIP_FROM_PATH": "include"},
    "namesake": {"INPUT": ". ../more"},
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A site with a version for each of SETTINGS, all from the same sources."""
    home = tmp_path_factory.mktemp("settings")
    source = write_files(home / "source", LIBRARY)
    write_files(home / "more", {"util.h": "/** @file */\n"})
    usual = {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "SOURCE_BROWSER": "YES", "INCLUDE_PATH": ""}
    for name, settings in SETTINGS.items():
        run_doxygen(source, home / "site", **usual | settings, HTML_OUTPUT=name)
    return home


def read(home, version, listings="all"):
    where = {"base_url": home / "site", "cache_dir": home / f"cache-{listings}"}
    options = crawler.Options(listings=listings)
    return asyncio.run(crawler.crawl(version, options=options, **where)).graph


@pytest.fixture
def ask(home, crawl):
    def run(version, *words):
        read(home, version)
        return crawl.ok(*words, "--version", version, "--cache-dir", home / "cache-all")

    return run


@pytest.mark.parametrize("name", [name for name in SETTINGS if name != "namesake"])
def test_a_setting_changes_nothing(home, name):
    pairs = [(read(home, "plain"), read(home, name))]
    pairs += [(read(home, "plain", "auto"), pairs[0][1]), (pairs[0][0], read(home, name, "auto"))]
    for one, other in pairs + [pair[::-1] for pair in pairs]:
        changes = crawler.diff(one, other)
        assert not changes.has_changes and not changes.files_moved, changes
        assert all(each.kind == "unlisted" for each in changes.breaks.headers)
        assert crawler.externals(other, new_since=one) == []
        last = crawler.history([one, other], "api.h").rows[1]
        assert not (last.added or last.removed or last.externals_added or last.externals_removed)


def test_a_new_namesake_removes_no_include(home):
    old, new = read(home, "plain", "auto"), read(home, "namesake", "auto")
    changes = crawler.diff(old, new)
    assert (changes.includes_removed, changes.externals_added) == ((), ())
    assert changes.undetermined == (("src/main.cpp", "src/core/util.h"),)
    includers = crawler.rdeps(new, "core/util.h")
    assert (includers.files, includers.exact) == ((), False)
    assert [(doubt.kind, doubt.file) for doubt in includers.doubts] == [
        ("ambiguous", "src/main.cpp")
    ]


def test_a_branch_not_taken_gives_its_condition(ask):
    assert ask("plain", "why", "api.h", "win.h").out.splitlines() == [
        "Only if defined(ON_WINDOWS):",
        "include/lib/api.h -> include/lib/os.h -> include/lib/win.h",
    ]
    answer = ask("plain", "why", "api.h", "win.h", "--json").json
    assert (answer["answer"], answer["chains"]) == ("cannot_tell", [])
    assert answer["conditional_chains"][0]["conditions"] == ["defined(ON_WINDOWS)"]
    assert "os.h:3 includes include/lib/win.h only if" in ask("plain", "rdeps", "win.h").err


def test_a_chain_may_pass_an_unlisted_header(ask, home):
    ran = ask("patterns", "why", "api.h", "state.h")
    assert ran.out.startswith("Cannot tell") and "api.h:2 includes <lib/log.hpp>" in ran.err
    assert "<lib/log.hpp>, which the site does not list" in ask("patterns", "files", "log").err
    changes = crawler.diff(read(home, "plain"), read(home, "patterns"))
    assert "include/lib/log.hpp" in changes.undetermined_files
    assert changes.undetermined_headers == ("include/lib/api.h",)
    rows = crawler.history([read(home, "plain"), read(home, "patterns")], "log.hpp").rows
    assert {row.status for row in rows} == {"known", "unlisted"}


def test_a_certain_answer_has_no_note(ask):
    ran = ask("plain", "deps", "log.hpp", "--transitive")
    assert (ran.out, ran.err) == ("include/lib/state.h\n<string>\n<vector>\n", "")
    ran = ask("plain", "why", "log.hpp", "win.h")
    assert (
        ran.out == "No path: include/lib/log.hpp does not reach include/lib/win.h.\n"
        and not ran.err
    )


def test_folders_as_sides(home, crawl):
    folders = home / "site/plain", home / "site/predefined"
    ran = crawl("diff", *folders, "--format", "markdown", "--exit-code")
    assert ran.code == 3 and ran.out.startswith("# Includes: `plain` to `predefined`\n")
