"""`crawl upgrade` on a generated application of fmt, against compiling it; and its growth."""

import asyncio
import json
import random
import time
import tracemalloc

from crawler.upgrading.job import upgrade
from tests.benchmarks.measure import CRAWL, Case, compare
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import library
from tests.support.program_shapes import RELEASES, SHAPES, program

OLD, NEW = "10.2.1", "11.0.2"
LINES, SAMPLE, ITEMS = 300, 5, 300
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


def growth(home):
    """The limit is fifteen times the time and the memory."""
    for version, files in RELEASES.items():
        document(write_files(home / version, files), home / "site" / version)

    def seconds(shape, n):
        (home / "main.cpp").write_text(program(shape, n))
        start = time.process_time()
        where = {"base_url": home / "site", "cache_dir": home / "cache"}
        assert asyncio.run(upgrade("1", "2", home / "main.cpp", **where)).findings
        return time.process_time() - start

    def megabytes(shape, n):
        tracemalloc.start()
        seconds(shape, n)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    seconds("nested blocks", 1)  # It fills the cache.
    print(f"\n{f'A program of {ITEMS:,} and {10 * ITEMS:,} items':<40}{'CPU s':>22}{'MB':>22}")
    for shape in SHAPES:
        rows = (
            [measure(shape, n) for n in (ITEMS, 10 * ITEMS)] for measure in (seconds, megabytes)
        )
        cells = (f"{small:>8.2f}{large:>7.2f}{large / small:>6.1f}x" for small, large in rows)
        print(f"  {shape:<38}" + "".join(cells), flush=True)


def run(scratch, runs):
    many_files(scratch / "upgrade", runs)
    growth(scratch / "growth")


def many_files(home, runs):
    for version in (OLD, NEW):
        document(library("fmt", version), home / "site" / version)
    flags = ["--base-url", home / "site", "--cache-dir", home / "cache", "--json"]

    def case(count):
        folder = home / f"app{count}"
        breaks = application(folder, count)

        def check(output):
            result = json.loads(output)
            assert (result["files_checked"], len(result["findings"])) == (count, breaks)

        command = [*CRAWL, "upgrade", OLD, NEW, folder, *flags]
        return Case(f"upgrade, {count:,} files", command, check=check, exit_code=4)

    small, large = case(1000), case(10_000)
    small.run()  # It fills the cache.
    small.runs.clear()
    sources = sorted((home / "app1000/src").rglob("*.cpp"))[:SAMPLE]
    folders = [f"-I{home / 'app1000/include'}", f"-I{library('fmt', OLD)}"]
    compiler = Case(
        f"g++ -fsyntax-only, {SAMPLE} files", ["g++", "-fsyntax-only", *folders, *sources]
    )
    compare(f"Upgrade from fmt {OLD}, warm cache", [small, large, compiler], runs)
    whole = compiler.median() * 800 / SAMPLE
    ratio = whole / small.median()
    print(f"  g++ would take {whole:.0f} s for the 800 sources: {ratio:.0f} times as long")
