"""Gives the demo site, compares a graph's JSON with an expected answer, and builds graphs."""

import json
from functools import cache
from itertools import count
from operator import itemgetter
from pathlib import Path

import crawler
from crawler.demo import site_files

DEMO = json.loads((Path(__file__).parents[1] / "fixtures/demo-answers.json").read_text())


_unpacked_demo_site = cache(site_files)


def demo_site():
    """The demo site's files by their names, in a dict that the caller may change."""
    return dict(_unpacked_demo_site())


def release_as(version, release):
    """The files of a demo release, published under another name."""
    prefix = f"{release}/"
    files = demo_site().items()
    return {n.replace(release, version, 1): b for n, b in files if n.startswith(prefix)}


def edges(graph, certainty="proven"):
    return {(i["from"], i["to"]) for i in graph["includes"] if i["certainty"] == certainty}


def statuses(graph):
    return {file["path"]: file["status"] for file in graph["files"]}


def _paged(pairs, expected):
    """The includes between files that both have a page."""
    return {tuple(pair) for pair in pairs if not set(pair) & set(expected["source_only"])}


def assert_exact(graph, expected):
    """The graph has the expected files and includes. Only source-only files are unsettled."""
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
    reaches=(),
    reason_codes=None,
    **version,
):
    """Build the graph of the version `name`. `includes` maps each file to the files it includes.

    possible: (file, file) for each include that is not proven.
    unknown: the files whose includes are not known.
    externals: (file, name), or (file, name, kind), or (file, name, "ambiguous", candidates).
        By default a bare word such as `vector` is standard, and any other name is foreign.
    conditional: (file, a file or "<name>", condition), and perhaps a kind.
    unread: the files whose external includes were not read.
    lines: each file's length. Its includes then stand on lines 1, 2, ... in the order given.
    reaches: (file, file) for each chain that a map shows and no proven includes explain.
    reason_codes: by path, the code to give an unsettled file in place of the usual one.
    version: further keys of the version's record, such as `project_name`.
    """
    lines, reason_codes = lines or {}, reason_codes or {}
    proven = [_include(a, b, "proven") for a, targets in includes.items() for b in targets]
    unproven = [_include(a, b, "possible") for a, b in possible]
    outside = [_external(*row) for row in externals or ()]
    guarded = [_conditional(*row) for row in conditional or ()]
    chains = [{"from": source, "to": target} for source, target in reaches]
    records = proven + unproven + outside + guarded + chains

    paths = {*includes, *unknown, *unread, *lines}
    for record in records:
        paths.update([record["from"], record.get("to"), *record.get("candidates", ())])
    paths.discard(None)
    next_line = {path: count(1) for path in paths}
    for record in [each for each in proven + outside if each["from"] in lines] + guarded:
        record["line"] = next(next_line[record["from"]])

    unsettled = {source: ("partial", "unproven") for source, _ in possible}
    unsettled |= dict.fromkeys(unknown, ("unknown", "no_graph"))
    files = []
    for path in sorted(paths):
        file = {"path": path, "url": None, "status": "known", "lines": lines.get(path)}
        file["unread_externals"] = path in unread
        if path in unsettled:
            status, code = unsettled[path]
            file.update(status=status, reason="in doubt", reason_code=reason_codes.get(path, code))
        files.append(file)

    for record in files + records:
        record["versions"] = [name]
    outside.sort(key=itemgetter("from", "name"))
    guarded.sort(key=itemgetter("from", "line"))
    facts = {"project_number": None, "generator": "Doxygen 1.9.4", "complete": True, **version}
    graph = {
        "site": "http://127.0.0.1/",
        "versions": [{"name": name, **facts}],
        "files": files,
        "includes": sorted(proven + unproven, key=itemgetter("from", "to", "certainty")),
        "reaches": chains,
        "externals": None if externals is None or unread else outside,
        "externals_so_far": outside if unread else [],
        "conditional": None if conditional is None and not lines else guarded,
    }
    return crawler.Graph.from_json(json.dumps(graph))


def _include(source, target, certainty):
    return {"from": source, "to": target, "certainty": certainty, "evidence": ["map"]}


def _external(source, name, kind=None, candidates=()):
    kind = kind or ("standard" if name.isidentifier() else "foreign")
    return {"from": source, "name": name, "kind": kind, "candidates": candidates}


def _conditional(source, target, condition, kind=None):
    return {
        "from": source,
        "to": None if target.startswith("<") else target,
        "name": target.strip("<>"),
        "condition": condition,
        "kind": kind,
    }


def saved(graph, path="graph.json"):
    """Write a graph's JSON, and return the path that names it in a command."""
    Path(path).write_bytes(graph.to_json())
    return path


def random_includes(rng, size=12, names=None):
    names = names or [f"d{n % 3}/f{n}.{'cpp' if n % 4 == 0 else 'h'}" for n in range(size)]
    density = rng.uniform(0.05, 0.3)
    return {a: [b for b in names if a != b and rng.random() < density] for a in names}


def naive_reach(includes, start):
    """The files to which a chain of one include or more leads from `start`."""
    reached = set(includes.get(start, ()))
    while (grown := reached.union(*(includes.get(file, ()) for file in reached))) != reached:
        reached = grown
    return reached
