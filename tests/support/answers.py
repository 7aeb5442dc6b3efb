"""Compares a graph's JSON with an expected answer, and builds graphs by hand."""

import json
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from crawler.demo import site_files
from crawler.model.external_headers import STANDARD_HEADERS
from crawler.model.graph import Conditional, External, File, Graph, Include, Version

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


def graph_of(
    includes,
    name="1",
    *,
    possible=(),
    unknown=(),
    externals=None,
    conditional=None,
    unread=(),
    lines=None,
    **version,
):
    """`includes` maps each file to the files it includes.

    externals: (file, name), or (file, name, kind), or (file, name, "ambiguous", candidates).
    conditional: (file, a file or "<name>", condition), and perhaps a kind.
    unread: the files whose external includes were not read.
    lines: each file's length. Its includes then stand on lines 1, 2, ... in the order given.
    """
    versions, lines = (name,), lines or {}
    outside = [_external(versions, *row) for row in externals or ()]
    guarded = [_conditional(versions, *row) for row in conditional or ()]
    paths = {*includes, *unknown, *unread, *lines}.union(*includes.values(), *map(set, possible))
    paths |= {path for e in outside for path in (e.source, *e.candidates)}
    paths |= {path for c in guarded for path in (c.source, c.target) if path}
    partial = {source for source, _ in possible}
    counters = {path: count(1) for path in paths}

    def placed(record, always=False):
        has_line = always or record.source in lines
        return replace(record, line=next(counters[record.source])) if has_line else record

    def file(path):
        status = "unknown" if path in unknown else "partial" if path in partial else "known"
        code = {"unknown": "no_graph", "partial": "unproven"}.get(status)
        more = {"lines": lines.get(path), "unread_externals": path in unread}
        return File(path, versions, None, status, code and "in doubt", reason_code=code, **more)

    records = [
        placed(Include(source, target, "proven", ("map",), versions))
        for source, targets in includes.items()
        for target in targets
    ]
    records += [Include(*pair, "possible", ("map",), versions) for pair in possible]
    outside = tuple(sorted(map(placed, outside), key=lambda e: (e.source, e.name)))
    guarded = tuple(sorted((placed(c, True) for c in guarded), key=lambda c: (c.source, c.line)))
    facts = {"project_number": None, "generator": "Doxygen 1.9.4", "complete": True, **version}
    return Graph(
        site="http://127.0.0.1/",
        versions=(Version(name, **facts),),
        files=tuple(map(file, sorted(paths))),
        includes=tuple(sorted(records, key=lambda i: (i.source, i.target, i.certainty))),
        reaches=(),
        externals=None if externals is None or unread else outside,
        externals_so_far=outside if unread else (),
        conditional=None if conditional is None and not lines else guarded,
    )


def _external(versions, source, name, kind=None, candidates=()):
    kind = kind or ("standard" if name in STANDARD_HEADERS else "foreign")
    return External(source, name, versions, kind, tuple(candidates))


def _conditional(versions, source, target, condition, kind=None):
    listed = None if target.startswith("<") else target
    return Conditional(source, listed, target.strip("<>"), 0, condition, versions, kind)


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
