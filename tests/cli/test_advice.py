"""`top`, `cut` and `check` as commands, on the demo's site."""

import json
from pathlib import Path

import pytest
from sarif_pydantic import Sarif

from tests.support.answers import graph_of
from tests.support.doxygen import write_files
from tests.support.internals import site_files
from tests.support.server import status

PRIVATE = '[[rule]]\nname = "private"\nkind = "forbidden"\nfrom = ["include/**"]\nto = ["src/**"]\n'
KEEPS = '[[rule]]\nname = "keeps"\nkind = "keeps-providing"\nfrom = ["include/**"]\n'
BUDGET = '[[rule]]\nname = "light"\nkind = "budget"\nfrom = ["**/options.h"]\nmax_files = 0\n'


@pytest.fixture
def ask(crawl, site):
    crawl.graph(site, "--version", "1.0", "--listings", "all")
    site.stop()
    return crawl


def check(crawl, rules, *words):
    Path("rules.toml").write_text(rules)
    return crawl("check", "--rules", "rules.toml", *words)


def test_top_in_lines_agrees_with_cut(ask):
    rows = ask.ok("top", "--unused", "--under", "src", "--json").json["rows"]
    (row,) = (row for row in rows if row["from"] == "src/writer.cpp")
    assert (row["to"], row["line"], row["uses"]) == ("src/storage/log.h", 5, [])
    cut = ask.ok("cut", "writer.cpp", "log.h", "--json").json
    assert (cut["saves"], cut["lines"], cut["must_add"]) == (row["saves"], row["lines"], [])
    ran = ask.ok("top", "--unused", "--under", "src")
    assert f"{row['lines']}\t1\tsrc/writer.cpp:5\tsrc/storage/log.h\t(unused)\n" in ran.out
    assert "is a hint" in ran.err
    text = ask.ok("cut", "writer.h", "page.h").out
    assert "uses 1 name from it:\n  tidepool::Page" in text and "No file is known to need" in text
    assert ask.ok("top", "--by", "externals", "-n", 1).out.count("<") == 1
    ask("top", "--unused", "--by", "files").failed_with(2, "Drop one")


def test_top_and_cut_take_a_doxygen_folder_and_a_pipe_gets_headings(crawl):
    folder = write_files(Path("docs"), site_files()) / "2.0"
    ran = crawl.ok("top", "--net", folder, "-n", 3)
    title, headings, *rows = (line.split("\t") for line in ran.out.splitlines())
    assert title[0].startswith("# Includes") and headings[0] == "# Net lines"
    assert [len(row) for row in rows] == [len(headings)] * 3
    assert "external headers are not measured" in ran.err
    net, _, _, _, place, included, _ = rows[0]
    cut = crawl.ok("cut", place.partition(":")[0], included, folder, "--json").json
    assert cut["net_lines"] == int(net)


def test_top_has_one_note_for_all_that_the_site_leaves_open(crawl):
    open_ends = {"externals": [("a.h", "own.h", "unlisted")], "conditional": [("a.h", "b.h", "X")]}
    Path("graph.json").write_bytes(graph_of({"a.cpp": ["a.h"]}, **open_ends).to_json())
    assert crawl.ok("top", "graph.json").err.count("note:") == 1
    assert "only if X" in crawl.ok("top", "graph.json", "-v").err
    assert crawl.ok("top", "graph.json", "--by", "includes", "-q").out == "1\t1\ta.cpp\ta.h\n"
    assert "at most 1 file read" in crawl.ok("cut", "a.cpp", "a.h", "graph.json").out
    crawl("top", "graph.json", "--net").failed_with(1, "SOURCE_BROWSER")


def test_what_was_not_read_is_said_with_the_command_that_reads_it(crawl, site):
    crawl.graph(site, "--pages", "none")
    crawl("top", "--unit", "lines").failed_with(1, "Run: crawl --version 2.0")
    crawl("top", "--by", "externals").failed_with(1, "crawl --version 2.0", "--pages all")
    assert "Run: crawl --version 2.0" in crawl.ok("cut", "writer.h", "page.h").err
    ran = check(crawl, PRIVATE.replace("src/**", "<regex>"))
    assert ran.code == 3 and "crawl --version 2.0" in ran.err and "--pages all" in ran.err
    site.on("cpp_source", status(404))
    crawl.graph(site)
    ran = crawl.ok("top", "--unit", "lines", "--by", "files")
    assert "every header, but not every source" in ran.err and "\t?\t" in ran.out
    ran = crawl.ok("cut", "writer.h", "page.h")
    assert "no listing was read" in ran.err and "SOURCE_BROWSER" in ran.err


def test_keeps_providing_with_a_baseline(ask):
    check(ask, KEEPS).failed_with(2, "--against")
    ran = check(ask, KEEPS, "--against", "1.0")
    assert ran.code == 4
    assert "keeps: include/tidepool/csv.h moved to include/tidepool/io/csv.h\n" in ran.out
    lost = "store.h no longer provides tidepool::ReadAll, which is in include/tidepool/reader.h\n"
    assert lost in check(ask, KEEPS, "--against", "1.0", "--all").out
    (line,) = (line for line in ran.out.splitlines() if "ReadAll" in line)
    assert line.endswith("nor does include/tidepool/tidepool.h. Fix: #include <tidepool/reader.h>")
    flags = ("--against", "1.0", "--baseline", "baseline.json")
    assert check(ask, KEEPS + BUDGET, *flags, "--update-baseline").code == 0
    entries = json.loads(Path("baseline.json").read_text())["accepted"]
    assert {
        "rule": "keeps",
        "from": "include/tidepool/store.h",
        "to": "tidepool::ReadAll",
    } in entries
    assert entries[-1]["to"] == "files" and entries[-1]["size"] > 0
    assert check(ask, KEEPS, "--against", "2.0").code == 0


def test_keeps_providing_cannot_pass_on_graphs_without_names(ask):
    ask.ok("export", "--output", "new.json")
    ran = check(ask, KEEPS, "new.json", "--against", "new.json", "--json")
    assert ran.code == 3 and {each["kind"] for each in ran.json["undetermined"]} == {"no_listing"}


def test_a_folder_is_checked_with_line_numbers_in_each_format(crawl):
    folder = write_files(Path("docs"), site_files()) / "2.0"
    (result,) = (
        Sarif.model_validate_json(check(crawl, PRIVATE, folder, "--format", "sarif").out)
        .runs[0]
        .results
    )
    place = result.locations[0].physical_location
    assert (place.artifact_location.uri, place.region.start_line) == (
        "include/tidepool/writer.h",
        5,
    )
    assert check(crawl, PRIVATE, "--version", folder, "--format", "github").out == (
        "::error file=include/tidepool/writer.h,line=5,title=private::"
        "Includes src/storage/page.h.\n"
    )
    ran = check(crawl, PRIVATE, folder, "--format", "markdown")
    assert ran.code == 4 and "- `include/tidepool/writer.h:5`: " in ran.out


def test_a_few_violations_are_shown_and_the_rest_counted(crawl):
    includes = {f"include/{n}.h": ["src/x.h"] for n in range(25)}
    Path("graph.json").write_bytes(graph_of(includes).to_json())
    ran = check(crawl, PRIVATE, "graph.json")
    assert len(ran.out.splitlines()) == 10
    assert "private: 15 more violations; --all lists them.\n25 violations." in ran.err
    assert "15 more violations" in check(crawl, PRIVATE, "graph.json", "--format", "markdown").out
    assert len(check(crawl, PRIVATE, "graph.json", "--all").out.splitlines()) == 25
    assert len(check(crawl, PRIVATE, "graph.json", "--json").json["violations"]) == 25


def test_what_cannot_be_told_is_a_notice_and_exit_3(crawl):
    graph = graph_of({}, conditional=[("include/a.h", "src/x.h", "defined(FAST)")])
    Path("graph.json").write_bytes(graph.to_json())
    ran = check(crawl, PRIVATE, "graph.json", "--format", "github")
    assert ran.code == 3 and ran.out.startswith("::notice file=include/a.h,line=1,title=private::")
    assert "only if defined(FAST)" in check(crawl, PRIVATE, "graph.json").err


@pytest.mark.parametrize(
    ("limit", "phrase"),
    [
        ("", "needs max_files, max_lines or both"),
        ("max_files = -1", "max_files"),
        ("max_file = 1", "Did you mean max_files?"),
    ],
)
def test_mistakes_in_a_budget(crawl, limit, phrase):
    check(crawl, BUDGET.replace("max_files = 0", limit)).failed_with(2, "rule 1", phrase)
