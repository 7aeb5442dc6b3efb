"""External headers as nodes, and the gaps in what a site shows."""

import pytest

from crawler.analysis.graph.index import Index
from crawler.render.doubts import doubt_notes
from tests.support.answers import graph_of

INDEX = Index(
    graph_of(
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
)


def test_external_headers_follow_the_files():
    api = INDEX.find("api.h")
    assert INDEX.names(INDEX.edges[api]) == ("<lib/hidden.hpp>", "<vector>")
    assert INDEX.includes[api] == [] and len(INDEX.includes) == len(INDEX.paths)
    assert INDEX.kinds["<unistd.h>"] == "foreign"
    assert INDEX.lines[api, INDEX.find_node("<vector>")] == 1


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
    ends = [INDEX.find_node(source)], [INDEX.find_node(target)]
    assert [doubt.kind for doubt in INDEX.doubts_between(*ends, transitive=transitive)] == kinds


def test_each_kind_of_doubt_gets_one_line():
    assert doubt_notes(INDEX.doubts_in(), "so", command="crawl --pages all") == [
        "so: api.h:2 includes <lib/hidden.hpp>, which is not listed.",
        "so: tool.cpp includes <log.h>, which may be a/log.h or b/log.h.",
        "so: os.h:1 includes win.h only if defined(_WIN32) (1 more like it; -v lists them).",
        "so: the external includes of old.h were not read. Run: crawl --pages all",
    ]
