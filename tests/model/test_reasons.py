import json

import pytest

import crawler
from crawler.aggregate.merge import merge
from crawler.analysis.rules.kinds import Forbidden
from tests.support.answers import graph_of

DISPUTED = "maps that show it contradict each other or the pages"
UNPROVEN = "the maps allow includes that they do not prove"


def read_back(version="1", **fields):
    graph = json.loads(graph_of({"a.h": [], "b.h": []}, version).to_json())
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
def test_the_code_decides_and_a_released_sentence_gets_one(fields, code, passes):
    graph = read_back(**fields)
    assert graph.files[0].reason_code == code
    assert crawler.check(graph, [Forbidden("r", "a.h", "b.h")]).passed == passes


def test_over_several_versions_the_gravest_code_stands():
    graphs = [read_back("1", reason=DISPUTED), read_back("2", reason=UNPROVEN)]
    assert merge(graphs).files[0].reason_code == "disputed"
