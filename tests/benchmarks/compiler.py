"""`upgrade --compile` and `supports` on a generated application of fmt, against plain g++."""

import json
import os
import shutil

from tests.benchmarks.measure import CRAWL, Case, compare
from tests.benchmarks.upgrade import NEW, OLD, application
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import library

FILES = int(os.environ.get("FILES", "50"))
COPIES = ("10.2.2", "10.2.3", "11.0.3", "11.0.4")
"""Releases whose headers are those of the one before."""


def run(scratch, runs):
    site, app, cache = scratch / "site", scratch / "app", scratch / "cache"
    for version in (OLD, NEW):
        document(library("fmt", version), site / version)
    for version in COPIES:
        shutil.copytree(site / (OLD if version < NEW else NEW), site / version)
    breaks = application(app, FILES)
    sources = sorted(map(str, app.glob("src/*/*.cpp")))
    write_files(
        app, {f"other/{n}.cpp": f"#include <map>\nint n{n};\n" for n in range(len(sources))}
    )

    def database(name, files):
        flags = ["g++", f"-I{app / 'include'}", "-isystem", str(library("fmt", OLD))]
        rows = [{"directory": str(app), "file": f, "arguments": [*flags, "-c", f]} for f in files]
        (app / name).write_text(json.dumps(rows))
        return app / name

    users = database("users.json", sources)
    everything = database("all.json", [*sources, *map(str, app.glob("other/*.cpp"))])
    flags = ["--base-url", site, "--cache-dir", cache, "--json"]

    def upgraded(output):
        result = json.loads(output)
        assert (len(result["findings"]), result["files_compiled"]) == (breaks, len(sources))

    def supported(output):
        assert (json.loads(output)["oldest"], json.loads(output)["newest"]) == (OLD, COPIES[1])

    def upgrade(label, database, **more):
        command = [*CRAWL, "upgrade", OLD, NEW, database, "--compile", *flags]
        return Case(label, command, check=upgraded, exit_code=4, **more)

    def supports(label, **more):
        return Case(label, [*CRAWL, "supports", users, *flags], check=supported, **more)

    (app / "list").write_text("\n".join(sources))
    cores = len(os.sched_getaffinity(0))
    plain = f"g++ -fsyntax-only -I{app / 'include'} -isystem {library('fmt', NEW)}"
    xargs = ["sh", "-c", f"xargs -n1 -P{cores} {plain} <{app / 'list'} 2>/dev/null"]
    # This fills the cache with the site, whose fetching is measured elsewhere.
    Case("", [*CRAWL, "--version", "all", "--listings", "headers", *flags]).run()
    Case("", [*CRAWL, "upgrade", OLD, NEW, users, *flags], exit_code=4).run()
    cold = {"fresh": cache / "compilations"}
    cases = [
        Case("g++ -fsyntax-only", xargs, exit_code=123),
        upgrade("upgrade --compile", users, **cold),
        upgrade("  again", users),
        upgrade("  with as many files that do not use fmt", everything, **cold),
        supports(f"supports, {2 + len(COPIES)} releases, of which half break", **cold),
        supports("  again "),
    ]
    compare(f"{len(sources)} sources, of which {breaks} break, on {cores} cores", cases, runs)
