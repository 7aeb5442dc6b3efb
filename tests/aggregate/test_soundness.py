"""Random libraries never yield a false include, whatever is cut, missing or stale."""

import asyncio
import json
import random

import pytest

from crawler.crawling.build import NoIncludeDataError, build_graph
from crawler.crawling.resources import Resources
from crawler.doxygen.filelist import parse_file_list
from crawler.fetch.outcomes import Absent, checked
from crawler.model.options import Options
from crawler.store.cache import Manifest
from tests.support import model
from tests.support.answers import assert_exact, assert_honest, edges

DIALECTS = ["all-boxes", "linked-boxes", "no-ids", "imap", "edges"]
SEEDS = range(150)


class InMemory(Resources):
    def __init__(self, files):
        self.failures, self.files = {}, files

    def lookup(self, name, parse):
        return checked(name, self.files[name], parse) if name in self.files else Absent()


def graph_of_site(files, pages):
    manifest = Manifest(0, "http://127.0.0.1/", ".", "pending", "files.html", "", 0, 0, "", "")
    listing = parse_file_list(files["files.html"])
    options = Options(pages=pages, concurrency=2)
    try:
        built = asyncio.run(build_graph(manifest, listing, InMemory(files), options, None))
    except NoIncludeDataError:
        return None
    return json.loads(built.graph.to_json())


def random_case(seed):
    rng = random.Random(seed)
    return rng, model.random_library(rng, rng.randrange(3, 22)), rng.choice([4, 7, 12, 50])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_cycles_truncation_and_missing_maps_never_prove_a_false_include(dialect):
    proven = 0
    for seed in SEEDS:
        rng, includes, max_nodes = random_case(seed)
        loss = rng.choice([0, 0.1, 0.5])
        site = model.write_site(includes, max_nodes=max_nodes, dialect=dialect)
        site = {
            n: b for n, b in sorted(site.items()) if not n.endswith("map") or rng.random() >= loss
        }
        if graph := graph_of_site(site, "none"):
            assert_honest(graph, model.answer(includes))
            proven += len(edges(graph))
        if graph := graph_of_site(site, "auto"):
            assert_exact(graph, model.answer(includes))
    assert proven > 500, "a solver that proves nothing would be sound too"


@pytest.mark.parametrize("dialect", ["all-boxes", "edges"])
def test_a_chain_through_an_undocumented_file_is_not_a_direct_include(dialect):
    explained = 0
    for seed in SEEDS:
        rng, includes, max_nodes = random_case(seed)
        hidden = rng.sample(sorted(includes), 2)
        site = model.write_site(includes, max_nodes=max_nodes, dialect=dialect, hidden=hidden)
        if graph := graph_of_site(site, "none"):
            assert_honest(graph, model.answer(includes, hidden))
        if graph := graph_of_site(site, "auto"):
            assert_exact(graph, model.answer(includes, hidden))
            explained += len(graph["reaches"])
    assert explained, "what such a chain reaches is kept"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_maps_left_from_an_older_build_do_not_reach_the_graph(dialect):
    for seed in SEEDS:
        rng, old, max_nodes = random_case(seed)
        new = {
            file: [] if rng.random() < 0.25 else [t for t in targets if rng.random() < 0.9]
            for file, targets in old.items()
        }
        site = model.write_site(old, max_nodes=max_nodes, dialect=dialect)
        site |= model.write_site(new, max_nodes=max_nodes, dialect=dialect)
        if any(new.values()) and (graph := graph_of_site(site, "auto")):
            assert_exact(graph, model.answer(new))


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
