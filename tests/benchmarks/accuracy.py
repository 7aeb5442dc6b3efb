"""`crawl upgrade` against g++, between the releases of each library in $TEST_LIBRARIES."""

import os
import random
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from tests.support.judge import Compiler, document, programs_for, score

HEADERS_A_LIBRARY, PROGRAMS_A_HEADER = 12, 40
_INTERNAL = {"bundled", "detail", "details", "internal"}
_COLUMNS = ("broken", "found", "warned", "sound", "false", "noisy", "fixes", "bad")


def releases():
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


def judge(home, folders):
    versions = [folder.parent.name.rpartition("-")[2] for folder in folders]
    old, new = (Compiler(include_root(folder)) for folder in folders)
    for version, compiler in zip(versions, (old, new), strict=True):
        document(compiler.include, home / "site" / version)
    paths = (path.relative_to(old.include) for path in sorted(old.include.rglob("*.h*")))
    headers = sorted(path.as_posix() for path in paths if _INTERNAL.isdisjoint(path.parts))
    headers = random.Random(0).sample(headers, min(HEADERS_A_LIBRARY, len(headers)))
    programs = programs_for(headers, old, new, PROGRAMS_A_HEADER)
    site = {"base_url": home / "site", "cache_dir": home / "cache"}
    return versions, programs and score(programs, new, home / "programs", versions, **site)


def run(scratch, runs):
    """A break that is `warned` of is at risk or cannot be told. `noisy` programs are sound."""
    print(f"\n{'Upgrades, judged by g++':<40}" + "".join(f"{name:>8}" for name in _COLUMNS))
    for library, folders in releases().items():
        for pair in pairwise(folders):
            (old, new), result = judge(scratch / pair[0].parent.name, pair)
            counts = result and (
                result.broken,
                result.broken - len(result.missed),
                sum(bool(findings) for _, findings in result.missed),
                result.sound,
                *map(len, (result.false_breaks, result.noisy)),
                result.fixed,
                len(result.bad_fixes),
            )
            row = "".join(f"{count:>8,}" for count in counts) or "  no header compiles alone"
            print(f"  {f'{library} {old} to {new}':<38}{row}", flush=True)
