"""Each algorithm against the plainest way to get the same answer."""

import random
from collections import Counter
from itertools import pairwise

import networkx
import pytest

import crawler
from crawler import Forbidden, Layers, NoCycles
from tests.support.answers import graph_of, naive_reach, random_includes
from tests.support.named import sources


@pytest.fixture(scope="module")
def cases():
    libraries = (random_includes(random.Random(seed)) for seed in range(120))
    return [(includes, graph_of(includes)) for includes in libraries]


def pairs(includes):
    return {(source, target) for source, targets in includes.items() for target in targets}


def test_deps_and_rdeps_give_what_a_plain_walk_reaches(cases):
    for includes, graph in cases:
        for file, direct in includes.items():
            reached = naive_reach(includes, file) - {file}
            reaching = {other for other in includes if file in naive_reach(includes, other)} - {
                file
            }
            two_steps = set(direct).union(*(includes[step] for step in direct)) - {file}
            assert set(crawler.deps(graph, file).files) == set(direct)
            assert set(crawler.deps(graph, file, depth=2).files) == two_steps
            assert set(crawler.deps(graph, file, transitive=True).files) == reached
            assert set(crawler.rdeps(graph, file, transitive=True).files) == reaching


def crawl_sources(crawl, includes):
    texts = {
        path: "".join(f'#include "{target}"\n' for target in targets)
        for path, targets in includes.items()
    }
    crawl.ok("--base-url", sources("library", texts))


def test_a_tree_shows_each_include_within_reach_once(cases, crawl):
    includes = {
        f"lib{number}/{path}": [f"lib{number}/{target}" for target in targets]
        for number, (library, _) in enumerate(cases[:4])
        for path, targets in library.items()
    }
    crawl_sources(crawl, includes)
    for file in includes:
        reached = naive_reach(includes, file) | {file}
        lines = crawl.ok("deps", file, "--tree").out.splitlines()
        assert {line.split()[0] for line in lines} == reached
        assert len(lines) == 1 + sum(len(includes[each]) for each in reached)


def test_why_gives_every_shortest_chain(cases):
    for includes, graph in cases[:40]:
        digraph = graph.to_networkx()
        for source in includes:
            for target in includes.keys() - {source}:
                answer = crawler.why(graph, source, target, limit=1000)
                if target in naive_reach(includes, source):
                    expected = networkx.all_shortest_paths(digraph, source, target)
                    assert sorted(map(list, answer.chains)) == sorted(expected)
                else:
                    assert (answer.answer, answer.chains) == ("no_path", ())


def test_top_by_really_cutting_each_include(cases):
    for includes, graph in cases:
        source_files = [file for file in includes if file.endswith(".cpp")]

        def total(library, source_files=source_files):
            return sum(len(naive_reach(library, source) - {source}) for source in source_files)

        saves = {
            (a, b): total(includes) - total(includes | {a: set(includes[a]) - {b}})
            for a, b in pairs(includes)
        }
        costs = crawler.top(graph, limit=None)
        assert {(row.source, row.target): row.saves for row in costs.includes} == +Counter(saves)
        reaching = Counter(file for s in source_files for file in naive_reach(includes, s) - {s})
        assert {row.file: row.sources for row in costs.headers} == reaching
        assert all(r.reaches == len(naive_reach(includes, r.file) - {r.file}) for r in costs.files)


@pytest.mark.parametrize("dirs", [False, True])
def test_cycles_are_those_that_networkx_finds(cases, dirs):
    owner = (lambda path: path.split("/")[0]) if dirs else str
    for includes, graph in cases:
        digraph = networkx.DiGraph((owner(a), owner(b)) for a, b in pairs(includes))
        digraph.remove_edges_from(list(networkx.selfloop_edges(digraph)))
        groups = [g for g in networkx.strongly_connected_components(digraph) if len(g) > 1]
        found = crawler.cycles(graph, dirs=dirs)
        assert sorted(list(cycle.members) for cycle in found) == sorted(map(sorted, groups))
        for cycle in found:
            shortest = min(map(len, networkx.simple_cycles(digraph.subgraph(cycle.members))))
            assert len(cycle.example) - 1 == shortest and cycle.example[0] == cycle.example[-1]
            assert [(owner(a), owner(b)) for a, b in cycle.includes] == list(
                pairwise(cycle.example)
            )
            assert set(cycle.includes) <= pairs(includes)


def test_a_diff_is_the_difference_of_the_includes_and_of_each_reach(cases):
    for (old, before), (new, after) in pairwise(cases):
        changes = crawler.diff(before, after)
        assert set(changes.includes_added) == pairs(new) - pairs(old)
        assert set(changes.includes_removed) == pairs(old) - pairs(new)
        for effects, one, other in (
            (changes.no_longer_brings_in, old, new),
            (changes.newly_brings_in, new, old),
        ):
            expected = {
                (header, file)
                for header in one
                if header.endswith(".h")
                for file in naive_reach(one, header) - naive_reach(other, header) - {header}
            }
            found = {(h.header, file) for e in effects for h in e.headers for file in h.files}
            assert found == expected
            assert {effect.include for effect in effects} <= pairs(one) - pairs(other)


def test_what_is_unknown_is_never_stated(cases):
    """Hide some files' includes: every firm answer must still hold for the whole graph."""
    for seed, (includes, whole) in enumerate(cases):
        unknown = random.Random(seed).sample(sorted(includes), 2)
        graph = graph_of(includes | {file: [] for file in unknown}, unknown=unknown)
        assert not crawler.diff(whole, graph).has_changes
        assert not crawler.diff(graph, whole).has_changes
        for file in includes:
            for ask in (crawler.deps, crawler.rdeps):
                for depth in (1, 2, None):
                    answer = ask(graph, file, transitive=True, depth=depth)
                    truth = ask(whole, file, transitive=True, depth=depth)
                    assert answer.files == truth.files or not answer.exact
            if crawler.why(graph, file, "d1/f1.h").answer == "no_path":
                assert "d1/f1.h" not in naive_reach(includes, file)
        for rule in (Forbidden("r", "d0/f0.cpp", "d1/f1.h", True), NoCycles("r", "d1/**")):
            assert crawler.check(whole, [rule]).passed or not crawler.check(graph, [rule]).passed


def test_check_finds_each_pair_of_files_that_breaks_a_rule(cases):
    for includes, graph in cases:

        def ends(rule, graph=graph):
            return {(v.chain[0], v.chain[-1]) for v in crawler.check(graph, [rule]).violations}

        reaches = {(a, b) for a in includes for b in naive_reach(includes, a)}
        for transitive, related in ((False, pairs(includes)), (True, reaches)):
            across = {(a, b) for a, b in related if (a[:2], b[:2]) == ("d0", "d1")}
            assert ends(Forbidden("r", "d0/**", "d1/*", transitive)) == across
            upward = {(a, b) for a, b in related if a[:2] > b[:2]}
            assert ends(Layers("r", ("d0/**", "d1/**", "d2/**"), transitive)) == upward
        violations = crawler.check(graph, [NoCycles("r")]).violations
        on_cycles = {(a, b) for a, b in pairs(includes) if (b, a) in reaches}
        assert {step for violation in violations for step in pairwise(violation.chain)} == on_cycles


def test_a_graph_without_files_has_no_cycle():
    assert crawler.cycles(graph_of({})) == []


def test_a_deep_chain_below_a_header_with_many_includers():
    includes = {f"h{n}.h": [f"h{n + 1}.h"] for n in range(5000)}
    includes |= {f"s{n}.cpp": ["h0.h"] for n in range(10_000)}
    graph = graph_of(includes)
    assert len(crawler.why(graph, "s0.cpp", "h5000.h").chains[0]) == 5002
    assert len(crawler.rdeps(graph, "h0.h").files) == 10_000
    assert crawler.top(graph).includes[0].saves == 5000 * 10_000
    assert crawler.cycles(graph) == []


def test_a_tree_may_be_deeper_than_pythons_stack(crawl):
    chain = {f"h{n}.h": [f"h{n + 1}.h"] for n in range(1100)}
    crawl_sources(crawl, chain | {f"h{len(chain)}.h": []})
    assert len(crawl.ok("deps", "h0.h", "--tree").out.splitlines()) == len(chain) + 1
