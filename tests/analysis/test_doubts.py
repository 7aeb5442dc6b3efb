"""External headers in answers, and the doubts that come of what a site does not show."""

import re
from pathlib import Path

import pytest

import crawler
from tests.support.answers import graph_of, saved

GRAPH = graph_of(
    {"app.cpp": ["api.h"], "api.h": [], "alone.h": [], "tool.cpp": []},
    externals=[
        ("api.h", "vector"),
        ("api.h", "lib/hidden.hpp", "unlisted"),
        ("tool.cpp", "log.h", "ambiguous", ["a/log.h", "b/log.h"]),
    ],
    conditional=[("os.h", "win.h", "defined(_WIN32)"), ("os.h", "<unistd.h>", "POSIX")],
    unread=["old.h"],
    lines={"api.h": 20},
)


def test_external_headers_are_kept_apart_from_the_files():
    included = crawler.deps(GRAPH, "api.h")
    assert (included.files, included.externals) == ((), ("lib/hidden.hpp", "vector"))
    assert crawler.rdeps(GRAPH, "<unistd.h>").asked == ("<unistd.h>",)
    assert crawler.cut(GRAPH, "api.h", "<vector>").line == 1


@pytest.mark.parametrize(
    ("source", "target", "transitive", "kinds"),
    [
        ("app.cpp", "alone.h", True, ["unlisted"]),
        ("api.h", "alone.h", False, []),
        ("tool.cpp", "a/log.h", False, ["ambiguous"]),
        ("tool.cpp", "alone.h", True, []),
        ("os.h", "win.h", True, ["conditional"]),
        ("os.h", "alone.h", True, []),
        ("old.h", "alone.h", False, []),
        ("old.h", "a/log.h", False, ["unread"]),
        ("old.h", "<vector>", False, ["unread"]),
        ("old.h", "alone.h", True, ["unread"]),
    ],
)
def test_only_doubts_that_bear_on_a_question_are_raised(source, target, transitive, kinds):
    if transitive:
        doubts = crawler.why(GRAPH, source, target).doubts
    else:
        doubts = [each for each in crawler.rdeps(GRAPH, target).doubts if each.file == source]
    assert [doubt.kind for doubt in doubts] == kinds


def test_a_cut_is_doubted_only_for_what_could_bypass_it_or_add_to_it():
    guarded = [("a.cpp", "c.h", "BYPASS"), ("b.cpp", "a.h", "USER"), ("a.cpp", "d.h", "APART")]
    graph = graph_of({"a.cpp": ["a.h"], "a.h": ["c.h"]}, conditional=guarded)
    assert [each.condition for each in crawler.cut(graph, "a.h", "c.h").doubts] == [
        "BYPASS",
        "USER",
    ]


def test_each_kind_of_doubt_gets_one_line(crawl):
    Path("rules.toml").write_text(
        '[[rule]]\nname = "r"\nkind = "forbidden"\ntransitive = true\n'
        'from = ["api.h", "tool.cpp", "os.h", "old.h"]\nto = ["a/log.h", "win.h", "<unistd.h>"]\n'
    )
    ran = crawl("check", saved(GRAPH), "--rules", "rules.toml")
    assert re.findall("violations may be hidden: (.*)", ran.err) == [
        "api.h:2 includes <lib/hidden.hpp>, which is not listed.",
        "tool.cpp includes <log.h>, which may be a/log.h or b/log.h.",
        "os.h:1 includes win.h only if defined(_WIN32) (1 more like it; -v lists them).",
        "the external includes of old.h were not read. Crawl with --pages all.",
    ]
