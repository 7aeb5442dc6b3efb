"""The smallest sites on which one step of the solver decides what the maps prove."""

import re
from pathlib import Path

import pytest

from tests.support import model
from tests.support.answers import edges
from tests.support.doxygen import write_files


def graph_from_maps(crawl, site):
    return crawl.graph(write_files(Path("site"), site), "--pages", "none", version=None)


@pytest.mark.parametrize("boxes", ["numbered", "unnumbered"])
def test_a_file_that_may_hang_below_a_nameless_box_is_not_proven_to_be_included(crawl, boxes):
    """`main.cpp` is the only named box that could include `b.h`, but the nameless one does."""
    includes = {"main.cpp": ["hidden.h"], "hidden.h": ["b.h"], "b.h": []}
    site = model.write_site(includes, hidden=["hidden.h"])
    if boxes == "unnumbered":
        site = {name: re.sub(rb'id="node\d+" ', b"", body) for name, body in site.items()}
    graph = graph_from_maps(crawl, site)
    assert edges(graph) == set()
    assert edges(graph, "possible") == {("main.cpp", "b.h")}


def test_a_box_with_a_lower_number_than_the_box_before_it_has_a_later_parent(crawl):
    """The map lists a.h (2), x.h (6), b.h (3), d.h (5) and c.h (4).

    One parent's children have rising numbers. So c.h is no child of a.h, as d.h is, and that
    leaves b.h as its parent.
    """
    includes = {"main.cpp": ["a.h", "x.h"], "a.h": ["b.h", "d.h"], "b.h": ["c.h"]}
    includes |= {"c.h": [], "d.h": [], "x.h": []}
    site = {
        name: body
        for name, body in model.write_site(includes).items()
        if name == "main_8cpp__incl.map" or not name.endswith(".map")
    }
    assert edges(graph_from_maps(crawl, site)) == set(model.answer(includes)["includes"])


def test_a_box_has_no_parent_before_the_proven_parent_of_the_box_before_it(crawl):
    """The map of a.h shows c.h too. Only the order of the boxes rules out a direct include."""
    includes = {"main.cpp": ["b.h", "a.h"], "a.h": ["b.h"], "b.h": ["c.h"], "c.h": []}
    graph = graph_from_maps(crawl, model.write_site(includes))
    assert edges(graph) == set(model.answer(includes)["includes"])
    assert edges(graph, "possible") == set()
