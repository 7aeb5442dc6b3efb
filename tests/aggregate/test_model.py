"""The model that the property tests draw from, against real Doxygen and Graphviz."""

import random
from xml.etree import ElementTree

import pytest

from crawler.doxygen.maps import MapDialect, parse_map
from tests.support import model
from tests.support.doxygen import DOXYGEN, run_doxygen, write_files
from tests.support.needs import program


@pytest.mark.parametrize(("seed", "max_nodes"), [(1, 50), (2, 7), (5, 10), (11, 50)])
def test_real_maps_list_their_boxes_as_the_model_does(tmp_path, seed, max_nodes):
    program(DOXYGEN), program("dot")
    includes = model.random_library(random.Random(seed), 16)
    sources = {name: "".join(f'#include "{t}"\n' for t in ts) for name, ts in includes.items()}
    source = write_files(tmp_path / "source", sources)
    html = run_doxygen(source, tmp_path / "out", DOT_GRAPH_MAX_NODES=max_nodes)

    compared = 0
    for reverse, suffix in ((False, "__incl"), (True, "__dep__incl")):
        real = {
            name: parse_map(path.read_bytes())
            for name in includes
            if (path := html / f"{model.stem(name)}{suffix}.map").exists()
        }
        children = includers_in_doxygens_order(includes, html) if reverse else includes
        for name in includes:
            modelled = model.write_map(name, children, includes, max_nodes, "all-boxes")
            assert (modelled is None) == (name not in real)
            if modelled and real[name].dialect is MapDialect.ORDER:
                assert parse_map(modelled) == real[name]
            elif modelled:
                assert parse_map(modelled).targets == real[name].targets
            compared += bool(modelled)
    assert compared > 12


def includers_in_doxygens_order(includes, html):
    """Each file's includers, in the order of Doxygen's preprocessing, which no proof relies on."""
    includers = {}
    for name in includes:
        compound = ElementTree.parse(html.parent / "xml" / f"{model.stem(name)}.xml")
        includers[name] = [node.text for node in compound.iterfind("*/includedby")]
        assert sorted(includers[name]) == sorted(s for s in includes if name in includes[s])
    return includers
