"""Components and closures against networkx."""

import random

import networkx

from crawler.analysis.graph.walks import bit_set, closures, components, updated_closures


def digraph_of(edges):
    return networkx.DiGraph(dict(enumerate(edges)))


def random_edges(rng):
    nodes = range(rng.randint(3, 12))
    return [rng.sample(nodes, rng.choice([0, 1, 1, 2, 3])) for _ in nodes]


def test_components_come_after_all_that_they_reach():
    for seed in range(150):
        edges = random_edges(random.Random(seed))
        found = components(edges)
        expected = networkx.strongly_connected_components(digraph_of(edges))
        assert sorted(found) == sorted(map(sorted, expected))
        place = {node: n for n, members in enumerate(found) for node in members}
        assert all(place[child] <= place[node] for node, child in digraph_of(edges).edges)
    assert components([]) == []


def test_closures_follow_a_change_of_edges():
    for seed in range(150):
        rng = random.Random(seed)
        edges = random_edges(rng)
        before = closures(edges)
        stale = [node for node, bits in enumerate(before) if bits & 1]
        edges[0] = rng.sample(range(len(edges)), rng.randrange(3))
        digraph = digraph_of(edges)
        expected = [bit_set({n, *networkx.descendants(digraph, n)}) for n in range(len(edges))]
        assert updated_closures(edges, before, stale) == closures(edges) == expected
