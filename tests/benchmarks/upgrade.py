"""`upgrade` and `supports` on a generated application of fmt, beside `g++ -fsyntax-only`."""

import json
import os
import random
import shutil

from tests.benchmarks.measure import CRAWL, Case, compare
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import library

FILES = int(os.environ.get("FILES", "150"))
OLD, NEW = "10.2.1", "11.0.2"
LINES = 300
_FUNCTION = """// Sums the levels of series {n}, and words the result.
std::string Describe{n}(const std::vector<int>& levels, const Station{header}& station) {{
  std::size_t count = levels.size();
  int total = 0;
  for (int level : levels) {{
    if (level > station.limit) total += level * {n};
  }}
  std::string name = fmt::format("{{}}-{n}", station.name);
  return fmt::format("{{}}: {{}} of {{}}", name, {last}, count);
}}
"""
_HEADER = """#pragma once
#include <string>
#include <fmt/format.h>
{parent}
struct Station{n} {{
  std::string name;
  int limit = {n};
}};
"""


def application(folder, count):
    """A fifth are headers. One source in ten uses `fmt::join`, which moved. Returns how many."""
    chance, headers, files = random.Random(count), count // 5, {}
    for n in range(headers):
        text = _HEADER.format(n=n, parent=f'#include "station{n // 2}.h"' if n else "")
        inline = "inline " + _FUNCTION.partition("\n")[2]
        bodies = (
            inline.format(n=f"{n}{k:02}".lstrip("0") or 0, header=n, last="total")
            for k in range(33)
        )
        files[f"include/station{n}.h"] = text.replace(
            "<string>", "<string>\n#include <vector>"
        ) + "".join(bodies)
    for n in range(count - headers):
        header = chance.randrange(headers)
        lasts = [
            'fmt::join(levels, ",")' if n % 10 == k == 0 else "total" for k in range(LINES // 10)
        ]
        bodies = (_FUNCTION.format(n=k, header=header, last=last) for k, last in enumerate(lasts))
        text = f'#include "station{header}.h"\nnamespace app {{\n{"".join(bodies)}}}\n'
        files[f"src/part{n % 40}/file{n}.cpp"] = text
    write_files(folder, files)
    return (count - headers) // 10


def run(scratch, runs):
    site, app, cache = scratch / "site", scratch / "app", scratch / "cache"
    for version in (OLD, NEW):
        document(library("fmt", version), site / version)
    breaks = application(app, FILES)
    sources = sorted(map(str, app.glob("src/*/*.cpp")))
    installed = ["g++", f"-I{app / 'include'}", "-isystem", str(library("fmt", OLD))]
    rows = [{"directory": str(app), "file": f, "arguments": [*installed, "-c", f]} for f in sources]
    (app / "compile_commands.json").write_text(json.dumps(rows))
    flags = ["--base-url", site, "--cache-dir", cache, "--json"]

    def upgraded(output):
        result = json.loads(output)
        found = sum(each["verdict"] == "breaks" for each in result["findings"])
        assert (found, result["files_compiled"]) == (breaks, len(sources))

    (app / "list").write_text("\n".join(sources))
    cores = len(os.sched_getaffinity(0))
    plain = f"g++ -fsyntax-only -I{app / 'include'} -isystem {library('fmt', NEW)}"
    xargs = ["sh", "-c", f"xargs -n1 -P{cores} {plain} <{app / 'list'} 2>/dev/null"]
    upgrade = [*CRAWL, "upgrade", OLD, NEW, app, *flags]
    cold = {"fresh": cache / "compilations"}
    cases = [
        Case("g++ -fsyntax-only", xargs, exit_code=123),
        Case("upgrade", upgrade, check=upgraded, exit_code=4, **cold),
        Case("  again", upgrade, check=upgraded, exit_code=4),
        Case("upgrade --no-compile", [*upgrade, "--no-compile"], exit_code=3),
    ]
    compare(f"{len(sources)} sources, of which {breaks} break, on {cores} cores", cases, runs)
    growth(scratch, rows[:8], runs)


def growth(scratch, rows, runs):
    """Each release has a declaration of its own, so that no two share a stored result."""
    (scratch / "few.json").write_text(json.dumps(rows))
    for number in range(1, 9):
        headers = shutil.copytree(library("fmt", OLD), scratch / f"headers/{number}.0")
        with (headers / "fmt/format.h").open("a") as header:
            header.write(f"int release_{number}();\n")
        document(headers, scratch / f"releases/{number}.0")
    cache = scratch / "releases-cache"
    flags = ["--base-url", scratch / "releases", "--cache-dir", cache]

    def supports(count):
        command = [*CRAWL, "supports", scratch / "few.json", "--version", f"..{count}.0", *flags]
        return Case(f"supports, {count} releases", command, fresh=cache)

    compare(f"{len(rows)} sources that compile with each", list(map(supports, (2, 4, 8))), runs)
