"""Random libraries never yield a false include, whatever is cut, missing or stale."""

import json
import random
from collections import Counter

import pytest

from tests.support import builds, model
from tests.support.answers import assert_exact, assert_honest, edges, statuses
from tests.support.sweeps import slow

DIALECTS = ["all-boxes", "linked-boxes", "no-ids", "imap", "edges"]
LEAST_CHECKED = 0.9
"""A site without any include gives no graph. Few may, or a test would pass by checking nothing."""


@pytest.fixture(params=[20, slow(150)])
def seeds(request):
    return range(request.param)


def graph_of_site(files, pages):
    graph = builds.graph_of_site(files, pages=pages)
    return graph and json.loads(graph.to_json())


def random_case(seed):
    rng = random.Random(seed)
    return rng, model.random_library(rng, rng.randrange(3, 22)), rng.choice([4, 7, 12, 50])


def rebuilt_in_place(seed, dialect):
    """A site that keeps the maps of an older build wherever the new one draws none."""
    rng, old, max_nodes = random_case(seed)
    new = {
        file: [] if rng.random() < 0.25 else [t for t in targets if rng.random() < 0.9]
        for file, targets in old.items()
    }
    site = model.write_site(old, max_nodes=max_nodes, dialect=dialect)
    return rng, site | model.write_site(new, max_nodes=max_nodes, dialect=dialect), new


@pytest.mark.parametrize("dialect", DIALECTS)
def test_cycles_truncation_and_missing_maps_never_prove_a_false_include(dialect, seeds):
    proven, checked = 0, Counter()
    for seed in seeds:
        rng, includes, max_nodes = random_case(seed)
        loss = rng.choice([0, 0.1, 0.5])
        site = model.write_site(includes, max_nodes=max_nodes, dialect=dialect)
        site = {
            n: b for n, b in sorted(site.items()) if not n.endswith("map") or rng.random() >= loss
        }
        if graph := graph_of_site(site, "none"):
            assert_honest(graph, model.answer(includes))
            proven += len(edges(graph))
            checked["none"] += 1
        if graph := graph_of_site(site, "auto"):
            assert_exact(graph, model.answer(includes))
            checked["auto"] += 1
    assert min(checked["none"], checked["auto"]) >= LEAST_CHECKED * len(seeds)
    assert proven > len(seeds) * 10 / 3, "a solver that proves nothing would be sound too"


@pytest.mark.parametrize("dialect", ["all-boxes", "edges"])
def test_a_chain_through_an_undocumented_file_is_not_a_direct_include(dialect, seeds):
    explained, checked = 0, Counter()
    for seed in seeds:
        rng, includes, max_nodes = random_case(seed)
        hidden = rng.sample(sorted(includes), 2)
        site = model.write_site(includes, max_nodes=max_nodes, dialect=dialect, hidden=hidden)
        if graph := graph_of_site(site, "none"):
            assert_honest(graph, model.answer(includes, hidden))
            checked["none"] += 1
        if graph := graph_of_site(site, "auto"):
            assert_exact(graph, model.answer(includes, hidden))
            explained += len(graph["reaches"])
            checked["auto"] += 1
    assert min(checked["none"], checked["auto"]) >= LEAST_CHECKED * len(seeds)
    assert explained, "what such a chain reaches is kept"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_maps_left_from_an_older_build_do_not_reach_the_graph(dialect, seeds):
    checked = 0
    for seed in seeds:
        _, site, new = rebuilt_in_place(seed, dialect)
        if any(new.values()) and (graph := graph_of_site(site, "auto")):
            assert_exact(graph, model.answer(new))
            checked += 1
    assert checked >= LEAST_CHECKED * len(seeds)


@pytest.mark.parametrize("dialect", ["all-boxes", "edges"])
def test_stale_maps_prove_nothing_where_the_page_that_would_expose_them_is_missing(dialect, seeds):
    checked = 0
    for seed in seeds:
        rng, site, new = rebuilt_in_place(seed, dialect)
        for file in rng.sample(sorted(new), rng.choice([1, len(new) // 2, len(new)])):
            del site[f"{model.stem(file)}.html"]
        if graph := graph_of_site(site, "auto"):
            assert_honest(graph, model.answer(new))
            checked += 1
    assert checked >= LEAST_CHECKED * len(seeds)


def test_a_map_past_the_solvers_bound_is_settled_by_its_page():
    leaves = [f"h{n}.h" for n in range(600)]
    includes = {"main.cpp": ["all.h"], "all.h": leaves} | {leaf: [] for leaf in leaves}
    site = model.write_site(includes, max_nodes=1000)
    site = {name: body for name, body in site.items() if "__dep__" not in name}
    maps_alone = graph_of_site(site, "none")
    assert not edges(maps_alone) and statuses(maps_alone)["main.cpp"] == "partial"
    assert set(model.answer(includes)["includes"]) <= edges(maps_alone, "possible")
    assert_exact(graph_of_site(site, "auto"), model.answer(includes))


@pytest.mark.parametrize("suffix", ["__incl.map", "__dep__incl.map"])
def test_a_few_maps_among_many_files_are_found_without_pages(suffix):
    includes = {f"h{n:03}.h": [] for n in range(200)} | {"h101.h": ["h103.h"]}
    site = model.write_site(includes)
    site = {n: b for n, b in site.items() if not n.endswith("map") or n.endswith(f"8h{suffix}")}
    assert edges(graph_of_site(site, "none")) == {("h101.h", "h103.h")}


def test_two_files_that_share_a_page_are_both_unknown():
    site = model.write_site({"a.cpp": ["mark.h"], "mark.h": ["map"], "MARK.h": []})
    site["files.html"] = site["files.html"].replace(b"MARK_8h", b"mark_8h")
    graph = graph_of_site(site, "all")
    assert graph["versions"][0]["complete"] and edges(graph) == {("a.cpp", "mark.h")}
    assert [file["status"] for file in graph["files"]] == ["unknown", "known", "unknown"]


def test_a_redundant_include_is_proven_from_the_order_alone():
    includes = {"main.cpp": ["a.h", "c.h"], "a.h": ["b.h", "c.h"], "b.h": [], "c.h": []}
    graph = graph_of_site(model.write_site(includes), "none")
    assert edges(graph) == set(model.answer(includes)["includes"])


def test_what_the_order_cannot_settle_is_possible_and_marks_the_file():
    includes = {"main.cpp": ["a.h", "b.h"], "a.h": ["b.h"], "b.h": []}
    includes = {name: includes[name] for name in ("a.h", "b.h", "main.cpp")}
    graph = graph_of_site(model.write_site(includes), "none")
    assert edges(graph, "possible") == {("main.cpp", "b.h")}
    assert [file["status"] for file in graph["files"]] == ["known", "unknown", "partial"]
