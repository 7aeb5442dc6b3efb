"""How well names are read, with g++ as the judge. It takes the libraries in $TEST_LIBRARIES."""

import os
import re
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import crawler
from tests.support import name_judge
from tests.support.named import declarations_in, graph_of, names_of, providers_of, texts_in

HEADERS_A_LIBRARY = 6


def releases():
    """The include folders of each library's releases, oldest first."""
    found = defaultdict(list)
    folders = Path(os.environ.get("TEST_LIBRARIES", "none")).glob("*-*/include")
    for folder in sorted(folders, key=lambda f: list(map(int, re.findall(r"\d+", f.parent.name)))):
        found[folder.parent.name.rpartition("-")[0]].append(folder)
    return dict(sorted(found.items()))


def include_root(folder):
    """Some packages put their headers one folder down, as in include/libxml2/libxml."""
    inner = folder / folder.parent.name.rpartition("-")[0]
    is_root = inner.is_dir() and all(path.is_dir() for path in inner.iterdir())
    return (inner if is_root else folder).resolve()


def run(scratch, runs):
    print(
        f"\n{'Names':<40}{'lines/s':>9}{'sure':>8}{'wrong':>7}{'lost':>7}{'found':>7}{'false':>7}"
    )
    for library, folders in releases().items():
        for old, new in pairwise(folders):
            label = f"{old.parent.name} to {new.parent.name.removeprefix(library + '-')}"
            speed, *counts = judge(old, new)
            print(f"  {label:<38}{speed:>9,.0f} " + "".join(f"{n:>7,}" for n in counts), flush=True)
    check_each_standard_header(scratch)


def judge(old_folder, new_folder):
    """Return the lines read a second, and five counts of pairs of a header and a name.

    The pairs are those called sure, wrongly called sure, lost by g++'s judgement, lost and
    reported, and falsely reported.
    """
    old_folder, new_folder = map(include_root, (old_folder, new_folder))
    texts = texts_in(old_folder), texts_in(new_folder)
    start = time.process_time()
    names = names_of(texts[0]), names_of(texts[1])
    lines = sum(text.count("\n") for version in texts for text in version.values())
    totals = [lines / (time.process_time() - start), 0, 0, 0, 0, 0]
    old, new = map(graph_of, texts)
    providers = providers_of(old, names[0])
    breaks = crawler.diff(old, new, names=names).breaks.names
    headers = sorted(providers.public.intersection(texts[1]))
    for header in headers[:: -(-len(headers) // HEADERS_A_LIBRARY)]:
        provided = providers.through([header])
        declared = declarations_in(names[0], provided.surely | provided.perhaps)
        before = name_judge.missing(old_folder, [header], declared.values())
        after = name_judge.missing(new_folder, [header], declared.values())
        if before is None or after is None:
            continue
        sure = {name for name in declared if provided.find(name).answer == "sure"}
        reported = {
            each.name
            for each in breaks
            if header in each.headers and each.verdict == "breaks" and each.kind != "forward_only"
        }
        lost = after - before
        for column, found in enumerate(
            (sure, sure & before, lost, lost & reported, reported - after)
        ):
            totals[column + 1] += len(found)
    return totals


def check_each_standard_header(scratch):
    rows = name_judge.standard_rows()
    for header, names in rows.items():
        path = scratch / ("one.c" if header.endswith(".h") else "one.cpp")
        path.write_text(name_judge.standard_program(header, names))
        assert not (errors := name_judge.compile_standard(path, "-fsyntax-only").stderr), errors
    print(f"  {sum(map(len, rows.values())):,} standard names compile with their header alone")
