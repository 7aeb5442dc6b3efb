"""`crawl upgrade` on a generated application of fmt, against compiling it."""

import json
import random

from tests.benchmarks.measure import CRAWL, Case, compare
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import library

OLD, NEW = "10.2.1", "11.0.2"
LINES, SAMPLE = 300, 5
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
    home = scratch / "upgrade"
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
