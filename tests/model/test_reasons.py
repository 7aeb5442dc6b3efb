"""The code that says why a file's includes are unsettled."""

import json
from pathlib import Path

import pytest

import crawler
from tests.support import model
from tests.support.answers import graph_of
from tests.support.doxygen import write_files

DISPUTED = "maps that show it contradict each other or the pages"
UNPROVEN = "the maps allow includes that they do not prove"


def read_back(**fields):
    graph = json.loads(graph_of({"a.h": [], "b.h": []}).to_json())
    graph["files"][0] |= {"status": "partial", **fields}
    if "reason_code" not in fields:  # As release 0.1 wrote it.
        del graph["externals_so_far"]
    return crawler.Graph.from_json(json.dumps(graph))


@pytest.mark.parametrize(
    ("fields", "code", "passes"),
    [
        ({"reason": DISPUTED}, "disputed", False),
        ({"reason": DISPUTED + "."}, "disputed", False),
        ({"reason": f"{UNPROVEN} (in 1); {DISPUTED} (in 2)"}, "disputed", False),
        ({"reason": UNPROVEN}, "unproven", True),
        ({"reason": "words that no release wrote"}, "other", False),
        ({"reason": UNPROVEN, "reason_code": "disputed"}, "disputed", False),
        ({"reason": DISPUTED, "reason_code": "unproven"}, "unproven", True),
        ({"reason": "", "reason_code": "from_a_later_release"}, "from_a_later_release", False),
    ],
)
def test_the_code_decides_and_a_sentence_of_release_0_1_gets_one(fields, code, passes):
    graph = read_back(**fields)
    assert graph.files[0].reason_code == code
    assert crawler.check(graph, [crawler.Forbidden("r", "a.h", "b.h")]).passed == passes


@pytest.mark.parametrize(("with_stale_map", "without"), [("1", "2"), ("2", "1")])
def test_a_graph_of_several_versions_has_the_gravest_reason_code(crawl, with_stale_map, without):
    includes = {"a.h": ["b.h"], "b.h": [], "c.h": [], "main.cpp": ["a.h", "b.h"]}
    site = model.write_site(includes)
    older = model.write_site(includes | {"main.cpp": ["c.h"]})
    write_files(Path("site", without), site)
    stale = {"c_8h__dep__incl.map": older["c_8h__dep__incl.map"]}
    write_files(Path("site", with_stale_map), site | stale)

    def reason_code(*flags):
        main = crawl.graph("site", "--pages", "none", *flags, version=without)["files"][-1]
        assert (main["path"], main["status"]) == ("main.cpp", "partial")
        return main["reason_code"]

    assert reason_code() == "unproven"
    assert reason_code("--version", with_stale_map) == "disputed"
