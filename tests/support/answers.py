"""Compares a graph's JSON with an expected answer, and builds graphs by hand."""

import json
from pathlib import Path

from crawler.demo import site_files
from crawler.model.graph import External, File, Graph, Include, Version

DEMO = json.loads((Path(__file__).parents[1] / "fixtures/demo-answers.json").read_text())


def release_as(version, release):
    """The files of a demo release, published under another name."""
    prefix = f"{release}/"
    files = site_files().items()
    return {n.replace(release, version, 1): b for n, b in files if n.startswith(prefix)}


def edges(graph, certainty="proven"):
    return {(i["from"], i["to"]) for i in graph["includes"] if i["certainty"] == certainty}


def statuses(graph):
    return {file["path"]: file["status"] for file in graph["files"]}


def _paged(pairs, expected):
    return {tuple(pair) for pair in pairs if not set(pair) & set(expected["source_only"])}


def assert_exact(graph, expected):
    assert [file["path"] for file in graph["files"]] == sorted(expected["files"])
    assert _paged(edges(graph), expected) == _paged(expected["includes"], expected)
    unsettled = {path for path, status in statuses(graph).items() if status != "known"}
    assert unsettled == set(expected["source_only"])
    assert not _paged(edges(graph, "possible"), expected)


def assert_honest(graph, expected):
    """No false include, and none missing from a file that is called known."""
    proven, true = _paged(edges(graph), expected), _paged(expected["includes"], expected)
    assert proven <= true
    status = statuses(graph)
    assert not [pair for pair in true - proven if status[pair[0]] == "known"]


def graph_of(includes, name="1", *, possible=(), unknown=(), externals=None, **version):
    """`includes` maps each file to the files it includes."""
    versions = (name,)
    paths = sorted(
        {*includes, *unknown}.union(*includes.values(), *(set(pair) for pair in possible))
    )
    partial = {source for source, _ in possible}
    status = {
        p: "unknown" if p in unknown else "partial" if p in partial else "known" for p in paths
    }
    records = [(s, t, "proven") for s, targets in includes.items() for t in targets]
    records += [(*pair, "possible") for pair in possible]
    doubt = {
        "known": {},
        "partial": {"reason": "in doubt", "reason_code": "unproven"},
        "unknown": {"reason": "in doubt", "reason_code": "no_graph"},
    }
    facts = {"project_number": None, "generator": "Doxygen 1.9.4", "complete": True, **version}
    return Graph(
        site="http://127.0.0.1/",
        versions=(Version(name, **facts),),
        files=tuple(File(p, versions, None, status[p], **doubt[status[p]]) for p in paths),
        includes=tuple(Include(*record, ("map",), versions) for record in sorted(records)),
        reaches=(),
        externals=externals and tuple(External(*pair, versions) for pair in sorted(externals)),
    )


def random_includes(rng, size=12, names=None):
    names = names or [f"d{n % 3}/f{n}.{'cpp' if n % 4 == 0 else 'h'}" for n in range(size)]
    density = rng.uniform(0.05, 0.3)
    return {a: [b for b in names if a != b and rng.random() < density] for a in names}


def naive_reach(includes, start):
    """All that a chain of one include or more leads to."""
    reached = set(includes.get(start, ()))
    while (grown := reached.union(*(includes.get(file, ()) for file in reached))) != reached:
        reached = grown
    return reached
