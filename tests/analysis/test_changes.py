"""diff, history and externals over several releases, and how they read."""

import re
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import crawler
from tests.support.answers import demo_site, graph_of, release_as, saved
from tests.support.doxygen import write_files
from tests.support.model import listings_site

GITHUB_COMMENT_LIMIT = 65_536
FIRST = {
    "include/all.h": '#include "join.h"\n#include "old.h"\n',
    "include/join.h": "int Join();\n",
    "include/old.h": "struct Old {};\n",
}
SECOND = FIRST | {"include/all.h": '#include "old.h"\n'}
THIRD = {"include/all.h": "", "include/join.h": "int Join();\n"}


def printed_diff(crawl, old, new, *flags):
    return crawl.ok("diff", saved(old, "old.json"), saved(new, "new.json"), *flags).out


def test_breaks_come_first_each_with_its_release(crawl):
    for version, texts in {"1": FIRST, "2": SECOND, "3": THIRD, "4": THIRD}.items():
        write_files(Path("site", version), listings_site(texts))
    crawl.ok("--base-url", "site", "--version", "1..4")
    assert crawl.ok("diff", "1", "4").out.splitlines()[2:14] == [
        "Declarations removed (1)",
        "  Old (since 3)",
        "",
        "Public headers removed or moved (1)",
        "  include/old.h was removed, with no known successor (since 3)",
        "    include/all.h loses include/old.h",
        "",
        "Includes dropped from public headers (1)",
        "  include/all.h no longer includes include/join.h, which affects 1 header (since 2)",
        "    Join: no longer provided by include/all.h",
        "    include/all.h loses include/join.h",
        "    Fix: #include <join.h>",
    ]


def test_a_change_is_dated_from_when_it_holds_and_only_if_that_is_known():
    has, lacks = {"a.h": ["b.h"]}, {"a.h": [], "b.h": []}

    def dates(*between):
        steps = [(graph, None) for graph in between]
        releases = crawler.diff(graph_of(has), graph_of(lacks, "9"), between=steps).releases
        return [each.version for each in releases if each.change == "include_removed"]

    assert dates(graph_of(lacks, "2"), graph_of(has, "3"), graph_of(lacks, "4")) == ["4"]
    assert dates(graph_of(lacks, "2", unknown=["a.h"])) == []
    assert dates() == []


def test_an_unlisted_header_leaves_an_effect_open_but_not_the_include():
    hidden = [("a.h", "lib/x.hpp", "unlisted")]
    old = graph_of({"a.h": ["b.h"]}, externals=[*hidden, ("b.h", "zlib.h")])
    changes = crawler.diff(old, graph_of({"a.h": [], "b.h": []}, "2", externals=hidden))
    assert changes.includes_removed == (("a.h", "b.h"),)
    assert [effect.include for effect in changes.no_longer_brings_in] == [("b.h", "<zlib.h>")]
    assert ("a.h", "b.h") in [effect.include for effect in changes.may_no_longer_bring_in]
    assert changes.externals_removed == ("zlib.h",) and "<lib/x.hpp>" in changes.warnings[0]


def test_a_namesake_of_a_header_that_unread_files_included():
    old = graph_of({"main.cpp": ["a/log.h", "c.h"]}, unread=["main.cpp"])
    new = graph_of({"a/log.h": [], "b/log.h": [], "c.h": []}, "2", unread=["main.cpp"])
    changes = crawler.diff(old, new)
    assert changes.includes_removed == (("main.cpp", "c.h"),)
    assert changes.undetermined == (("main.cpp", "a/log.h"),)


def test_a_renamed_extension_and_a_real_move_are_changes():
    old = graph_of({"a.cpp": ["log.h"], "x.cpp": []}, externals=[])
    new = graph_of({"a.cpp": ["log.hpp"], "src/x.cpp": []}, "2", externals=[])
    changes = crawler.diff(old, new)
    assert (changes.files_removed, changes.undetermined_files) == (("log.h", "x.cpp"), ())


def test_conditional_includes_change_too(crawl):
    old = graph_of({"b.h": []}, conditional=[("a.h", "b.h", "X")], lines={"a.h": 9})
    new = graph_of(
        {"b.h": []},
        "2",
        conditional=[("a.h", "b.h", "Y"), ("a.h", "<io.h>", "W")],
        lines={"a.h": 9},
    )
    assert printed_diff(crawl, old, new).splitlines()[2:] == [
        "Conditional includes added (1)",
        "  a.h -> <io.h> if W",
    ]


@pytest.mark.parametrize(
    ("name", "numbers", "labels", "expected"),
    [
        ("latest", ("1.0", "1.1"), None, ("Pool 1.0", "Pool 1.1")),
        ("latest", ("1.0", "1.0"), None, ("latest before", "latest now")),
        (".", (None, None), ("/ci/base/html", "/ci/head/html/"), ("base/html", "head/html")),
        ("2.0", ("2.0", "2.0"), ("old.json", "new.json"), ("old.json", "new.json")),
        ("2.0", ("2.0", "2.0"), None, ("2.0", "2.0")),
    ],
)
def test_the_two_titles_differ_if_anything_tells_the_versions_apart(
    name, numbers, labels, expected
):
    old, new = (graph_of({}, name, project_name="Pool", project_number=n) for n in numbers)
    assert crawler.diff(old, new, labels=labels).titles == expected


def test_long_diffs_are_brief_and_fit_a_comment(crawl):
    headers = {f"include/{'é' * 60}{n}.h": [] for n in range(1500)}
    kept = {"include/a.h": []}
    old, new = graph_of(headers | kept), graph_of(kept, "2")
    brief, full = printed_diff(crawl, old, new), printed_diff(crawl, old, new, "-v")
    assert brief.count("\n") < 30 and "and 1,480 more" in brief and "-v gives" in brief
    assert all(header in full for header in headers) and "-v gives" not in full
    markdown = printed_diff(crawl, old, new, "-v", "--format", "markdown")
    assert GITHUB_COMMENT_LIMIT // 3 < len(markdown.encode()) <= GITHUB_COMMENT_LIMIT
    left_out = re.search(r"- and ([\d,]+) more", markdown)[1].replace(",", "")
    assert markdown.count("was removed") + int(left_out) == 1500 and "cut to fit" in markdown


def test_a_mention_stays_text_wherever_it_stands(crawl):
    old = graph_of({"x.h": []}, ".", project_name="@team", project_number="#1")
    new = graph_of({"x.h": ["@user\n# {0}.h"]}, ".", generator="@bot", unknown=["y.h"])
    sides = saved(old, "a.json"), saved(new, "@new.json")
    html = MarkdownIt().render(crawl.ok("diff", *sides, "--format", "markdown").out)
    assert html.count("@") >= 5 and html.count("<h1>") == 1
    assert not set(re.sub("<code>.*?</code>", "", html)) & set("@#")


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """A folder in which 1.1 to 1.3 repeat 1.0, and 2.1 repeats 2.0."""
    copies = {"1.1": "1.0", "1.2": "1.0", "1.3": "1.0", "2.1": "2.0"}
    files = demo_site()
    for copy, original in copies.items():
        files |= release_as(copy, original)
    return write_files(tmp_path_factory.mktemp("releases"), files)


def test_the_commands_over_many_releases(releases, crawl):
    crawl.ok("--base-url", releases, "--version", "1.0..2.1", "--pages", "all")
    lines = crawl.ok("history", "store.h").out.splitlines()
    assert [line.partition(":")[0] for line in lines if line[0] != " "] == [
        "1.0",
        "1.1 to 1.3 (3 versions)",
        "2.0",
        "2.1",
    ]
    assert "\n1.2: " in crawl.ok("history", "store.h", "-v").out
    assert crawl.ok("history", "<optional>").out.splitlines()[:3] == [
        "1.0 to 1.3 (4 versions): absent",
        "2.0: 1 includer",
        "  + include/tidepool/options.h",
    ]
    markdown = crawl.ok("diff", "1.0", "2.1", "--format", "markdown").out
    assert "`include/tidepool/io/csv.h` (since `2.0`)" in markdown
    assert crawl.ok("diff", "1.0", "2.1", "--json").json["breaks"]["names_compared"]


def test_unread_externals_name_the_command_that_reads_them(releases, crawl):
    crawl.ok("--base-url", releases, "--version", "1.0", "--version", "2.0", "--pages", "none")
    answer = crawl.ok("deps", "options.h", "--json").json
    assert answer["externals"] is None
    crawl("rdeps", "<optional>").failed_with(1, "--version 2.0", "--pages all")
    for words in (
        ["deps", "options.h"],
        ["history", "options.h"],
        ["diff", "1.0", "2.0"],
        ["export", "--externals"],
    ):
        assert crawl.ok(*words).err.count("--pages all") == 1, words
    crawl.ok(*crawl.ok("deps", "options.h").err.partition("Run: crawl ")[2].split())
    assert crawl.ok("rdeps", "<optional>").out == "include/tidepool/options.h\n"


def test_no_path_is_broken_on_a_narrow_terminal(releases, crawl, monkeypatch):
    crawl.ok("--base-url", releases, "--version", "1.0", "--version", "2.0", "--pages", "all")
    monkeypatch.setenv("COLUMNS", "44")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for words in (
        "diff 1.0 2.0 -v",
        "deps dump.cpp --tree",
        "why dump.cpp <vector>",
        "externals -v",
    ):
        assert max(map(len, crawl.ok(*words.split()).out.splitlines())) <= 44, words


def test_which_of_our_libraries_use_a_header(releases, crawl, tmp_path):
    pages = {n: b.replace(b"iostream", b"Eigen/Dense") for n, b in release_as("3.0", "2.0").items()}
    other = write_files(tmp_path / "other", pages)
    crawl.ok("--base-url", releases, "--version", "2.0", "--pages", "all")
    crawl.ok("--base-url", other, "--version", "3.0", "--pages", "all")
    rows = crawl.ok("externals", "--all-sites", "--json").json["rows"]
    assert [row["version"] for row in rows if row["library"] == "Eigen/"] == ["3.0"]

    sites = {"pool": releases, "solver": other, "absent": tmp_path}
    config = "".join(f"[[site]]\nname = '{n}'\nbase_url = '{url}'\n" for n, url in sites.items())
    Path("sites.toml").write_text(config)
    ran = crawl("externals", "--all-sites", "--config", "sites.toml")
    assert (ran.code, ran.out) == (3, "Eigen/\tsolver\t3.0\t1\tEigen/Dense\n")
    assert "absent is left out" in ran.err
    crawl("externals", "--all-sites", "--under", "src").failed_with(2, "--all-sites")
