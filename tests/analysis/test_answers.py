"""The questions as commands, on the demo site."""

import json
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import crawler
from tests.support import server as faults
from tests.support.answers import graph_of, saved

PRIVATE = '[[rule]]\nname = "private"\nkind = "forbidden"\nfrom = ["include/**"]\nto = ["src/**"]\n'


@pytest.fixture
def ask(crawl, demo_cache):
    shutil.copytree(demo_cache, "cache")
    return crawl


@pytest.mark.parametrize("name", ["Storage\\UTIL.h", "./src/storage/util.h", "/storage/util.h"])
def test_a_name_is_any_unambiguous_ending(ask, name):
    assert ask.ok("deps", name).out == "src/storage/page_layout.h\n"


def test_names_that_fit_several_files_or_none(ask):
    ask("deps", "util.h").failed_with(2, "src/codec/util.h", "src/storage/util.h")
    ask("rdeps", "statsu.h").failed_with(2, "Did you mean status.h?")
    ask("rdeps", "tatus.h").failed_with(2, "There is no file")
    ask("diff", "1.0", "2.0", "--under", "inclde").failed_with(2, "Did you mean include?")
    ask("top", "--version", "1.0", "--version", "2.0").failed_with(2, "one --version")


def test_exact_case_and_whole_paths_win():
    graph = graph_of({"a/Io.h": [], "a/io.h": [], "x/a/io.h": []})
    assert [crawler.deps(graph, name).file for name in ("Io.h", "a\\io.h")] == ["a/Io.h", "a/io.h"]


def test_trees_and_folders(ask):
    assert ask.ok("deps", "storage/page.cpp", "--tree", "--depth", 2).out.splitlines() == [
        "src/storage/page.cpp",
        "  src/storage/page.h",
        "    include/tidepool/series.h",
        "    src/storage/page_layout.h",
        "  src/storage/util.h",
        "    src/storage/page_layout.h",
    ]
    assert (
        ask.ok("rdeps", "status.h", "--by-dir").out
        == "2\tinclude/tidepool\n2\tsrc\n1\tsrc/storage\n"
    )


def test_why_tells_no_path_from_cannot_tell(crawl, site):
    crawl.graph(site, "--pages", "none")
    assert crawl.ok("why", "status.cpp", "version.h").out.startswith("No path")
    assert crawl.ok("why", "version.h", "status.h").out.startswith("Cannot tell")
    found = crawl.ok("why", "writer.h", "page_layout.h")
    assert found.out.count("->") == 2 and f"{site.url}2.0/page_8h.html" in found.err
    assert "there may be more" in crawl.ok("rdeps", "status.h").err


def test_top_and_cycles(ask):
    costs = ask.ok("top", "--json", "--limit", 2).json
    assert costs["unit"] == "files" and len(costs["rows"]) == 6
    assert "The unit is files" in ask.ok("top").err
    assert ask.ok("cycles").out.count("cursor.h") == 2
    assert ask.ok("cycles", "--depth", 1).out == "include -> src -> include\n"


def test_externals_are_listed_once_their_pages_are_read(crawl, site):
    crawl.graph(site, "--version", "1.0", "--listings", "none")
    crawl("externals").failed_with(1, "crawl --version 2.0", "--pages all")
    crawl.graph(site, "--version", "1.0")
    assert crawl.ok("externals", "--new-since", "1.0").out == "standard\t1\toptional\n"
    assert crawl.ok("externals", "--under", "tools/").out == "standard\t1\tiostream\n"
    changes = crawl.ok("diff", "1.0", "2.0", "--json").json
    assert changes["externals_added"] == ["optional"]
    assert ["include/tidepool/options.h", "<optional>"] in [
        e["include"] for e in changes["newly_brings_in"]
    ]
    rows = crawler.externals(graph_of({"a.h": []}, externals=[("a.h", "zlib.h"), ("a.h", "cmath")]))
    assert [(row.name, row.standard) for row in rows] == [("cmath", True), ("zlib.h", False)]


def test_diff_of_the_demos_releases(ask):
    changes = ask.ok("diff", "1.0", "2.0", "--json").json
    assert changes["files_moved"] == [
        ["include/tidepool/csv.h", "include/tidepool/io/csv.h"],
        ["src/storage/checksum.h", "src/base/checksum.h"],
    ]
    (lost,) = changes["no_longer_brings_in"]
    assert lost["include"] == ["include/tidepool/store.h", "include/tidepool/reader.h"]
    assert [len(header["files"]) for header in lost["headers"]] == [3, 1]
    codes = [ask("diff", *words, "--exit-code").code for words in (["1.0", "2.0"], ["2.0", "2.0"])]
    assert codes == [4, 0]
    assert ask("diff", "1.0", "2.0", "--under", "tools", "--exit-code").code == 0
    ask.ok("export", "--version", "1.0", "--output", "old.json")
    of_json = ask.ok("diff", "old.json", "2.0", "--json").json
    needing_names = {key: changes[key] for key in ("breaks", "causes", "successors")}
    assert of_json | needing_names == changes and not of_json["breaks"]["names_compared"]
    Path("old.json").write_text(Path("old.json").read_text().replace('"path":"tools', '"path":"x'))
    ask("diff", "old.json", "2.0").failed_with(2, "tools/dump.cpp is not among its files")


@pytest.mark.parametrize(
    ("old_prefix", "new_prefix"), [("/ci/17/", "/home/ci/18/"), ("", "lib-2/"), ("a/b/", "")]
)
def test_diff_sees_through_a_changed_prefix(old_prefix, new_prefix):
    old = graph_of({f"{old_prefix}src/a.cpp": [f"{old_prefix}inc/a.h"]})
    new = graph_of(
        {f"{new_prefix}src/a.cpp": [f"{new_prefix}inc/a.h", f"{new_prefix}inc/b.h"]},
        "2",
        generator="Other",
    )
    assert crawler.deps(old, "a.cpp").files == (f"{old_prefix}inc/a.h",)
    changes = crawler.diff(old, new)
    assert (changes.files_added, changes.files_removed) == ((f"{new_prefix}inc/b.h",), ())
    assert ["generators" in changes.warnings[0], "prefix" in changes.warnings[1]] == [True, True]
    assert crawler.history([new, old], "a.cpp").rows[1].added == (f"{new_prefix}inc/b.h",)


def test_a_possible_include_is_undetermined():
    changes = crawler.diff(graph_of({"a.h": ["b.h"]}), graph_of({}, "2", possible=[("a.h", "b.h")]))
    assert not changes.has_changes and changes.undetermined == (("a.h", "b.h"),)
    assert changes.undetermined_headers == ("a.h",)


def test_diff_cannot_say_no_change_of_unsettled_files(crawl, site):
    crawl.graph(site, "--pages", "none")
    assert crawl("diff", "2.0", "2.0", "--exit-code").code == 3
    assert crawl("diff", "2.0", "2.0", "--exit-code", "--under", "tools").code == 0


def test_names_stay_text_in_markdown(crawl):
    name = "`a` <img src=x> [b](c) *d*.h"
    new = graph_of({"x.h": [name]}, "2", generator="<b>[x](y)</b>")
    sides = saved(graph_of({"x.h": []}), "old.json"), saved(new, "new.json")
    html = MarkdownIt().render(crawl.ok("diff", *sides, "--format", "markdown").out)
    assert "<code>`a` &lt;img src=x&gt; [b](c) *d*.h</code>" in html
    assert not any(tag in html for tag in ("<img", "<a ", "<b>"))


def test_history_gives_each_versions_changes(ask):
    assert ask.ok("history", "store.h").out.splitlines()[-2:] == [
        "2.0: 3 includes",
        "  - include/tidepool/reader.h",
    ]
    rows = ask.ok("history", "retention.h", "--json").json["rows"]
    assert [row["status"] for row in rows] == ["absent", "known"]


def test_a_baseline_lets_only_new_violations_fail(ask):
    Path("rules.toml").write_text(
        PRIVATE + '[[rule]]\nname = "acyclic"\nkind = "no-cycles"\nwithin = "include/**"\n'
    )
    command = ("check", "--rules", "rules.toml", "--baseline", "baseline.json")
    ask(*command).failed_with(2, "--update-baseline")
    ask.ok(*command, "--update-baseline")
    assert "accepts 2" in ask.ok(*command).err

    baseline = json.loads(Path("baseline.json").read_text())
    baseline["accepted"][-1]["to"] = "src/gone.h"
    Path("baseline.json").write_text(json.dumps(baseline))
    ran = ask(*command)
    assert (ran.code, ran.out) == (4, "private: include/tidepool/writer.h -> src/storage/page.h\n")
    assert "stale in the baseline: private: include/tidepool/writer.h -> src/gone.h" in ran.err


def test_a_format_1_baseline_and_rules_file_are_read(ask):
    Path("rules.toml").write_bytes(b"\xef\xbb\xbf" + PRIVATE.replace("\n", "\r\n").encode())
    entry = {"rule": "private", "from": "include/tidepool/writer.h", "to": "src/storage/page.h"}
    Path("baseline.json").write_text(json.dumps({"format": 1, "accepted": [entry]}))
    assert ask.ok("check", "--rules", "rules.toml", "--baseline", "baseline.json", "--json").json[
        "passed"
    ]


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("src/**", "srcs/**", "matches no file of version 2.0. Did you mean src/**?"),
        ("from", "form", "Did you mean from?"),
        ("forbidden", "forbiden", "Did you mean forbidden?"),
        ('to = ["src/**"]', "", "add the key `to`"),
        ("[[rule]]", "[rule]", "double brackets"),
        ("[[rule]]", "[[rule]", "not valid TOML"),
    ],
)
def test_mistakes_in_rules(ask, old, new, phrase):
    Path("rules.toml").write_text(PRIVATE.replace(old, new))
    ask("check", "--rules", "rules.toml").failed_with(2, phrase)


def test_an_incomplete_graph_cannot_pass(crawl, site):
    Path("rules.toml").write_text(PRIVATE.replace('"include/**"', '"include/**", "!**/writer.h"'))
    site.on("store_8h", faults.status(500))
    crawl.fetch(site)
    ran = crawl("check", "--rules", "rules.toml")
    assert ran.code == 3 and "store.h" in ran.err
    site.heal()
    crawl.graph(site)
    crawl.ok("check", "--rules", "rules.toml")
