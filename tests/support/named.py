"""Versions that are given as their files' texts, by path.

The public API reads names only from a cache, and has no question about what one header provides.
Tests get both from here, so that they need not import the modules behind them.
"""

import json
import re
from pathlib import Path

import crawler
from crawler.analysis.symbols.provides import Providers
from crawler.cpp.directives import scan_directives
from crawler.cpp.library import read_names
from crawler.cpp.spellings import Spellings
from tests.support.doxygen import write_files

_KINDS_WITHOUT_A_NAME = ("namespace", "using_directive", "operator", "specialisation", "members")


def graph_of(texts, version="1"):
    """The graph that a site with every listing would give, without the cost of a crawl.

    An include in quotes that names none of `texts` is unlisted.
    """
    spellings = Spellings(texts)
    files, includes, externals, conditional = [], [], [], []
    for path in sorted(texts):
        length = len(texts[path].splitlines())
        files.append({"path": path, "url": None, "status": "known", "lines": length})
    for path, text in texts.items():
        for found in scan_directives(text).includes:
            name = found.spelled
            target = spellings.beside(name, path) or next(iter(spellings.fitting(name)), None)
            outside = {"from": path, "name": name}
            if not target:
                outside["kind"] = "unlisted" if found.form.name == "QUOTES" else "foreign"
            ends = {"from": path, "to": target, "line": found.line}
            if found.condition and not re.fullmatch(r"!defined\(\w+\)", found.condition):
                conditional.append(outside | ends | {"condition": found.condition})
            elif target:
                includes.append(ends | {"certainty": "proven", "evidence": ["listing"]})
            else:
                externals.append(outside)
    for record in files + includes + externals + conditional:
        record["versions"] = [version]
    graph = {
        "site": None,
        "versions": [
            {"name": version, "project_number": None, "generator": None, "complete": True}
        ],
        "files": files,
        "includes": includes,
        "reaches": [],
        "externals": externals,
        "externals_so_far": [],
        "conditional": conditional,
    }
    return crawler.Graph.from_json(json.dumps(graph))


def names_of(texts):
    """What `crawler.load_names` would give for a version with these texts."""
    return read_names(texts)


def diff_of(old, new, **options):
    """Compare versions `1` and `2`, with their names unless `options` say otherwise."""
    if "names" not in options:
        options["names"] = names_of(old), names_of(new)
    return crawler.diff(graph_of(old, "1"), graph_of(new, "2"), **options)


def sources(name, texts):
    """Write a folder of sources, and return the path that names it in a command."""
    write_files(Path(name), texts)
    return f"./{name}"


def sections_of(printed):
    """The sections of a printed diff: by heading, each entry as the list of its lines."""
    sections = {}
    for paragraph in printed.split("\n\n")[1:]:
        heading, *lines = paragraph.splitlines()
        entries = sections[heading] = []
        for line in lines:
            if not line.startswith("    "):
                entries.append([])
            entries[-1].append(line.strip())
    return sections


def providers_of(graph, names):
    """The analysis behind `diff`, `cut` and `upgrade` that tells which names a header provides."""
    return Providers(graph, names)


def declarations_in(names, paths):
    """By name, the declarations in `paths` that a program can refer to by their names."""
    return {
        found.name: found
        for path in sorted(paths)
        for found in names.of(path).declarations
        if found.kind not in _KINDS_WITHOUT_A_NAME
    }


def texts_in(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(errors="replace") for path in files}
