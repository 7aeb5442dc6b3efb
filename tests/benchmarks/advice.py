"""`top`, `cut`, `check` and `report`: at Arm NN's size, and as a deeply layered library grows."""

import json
import random

from tests.benchmarks.cases import question
from tests.benchmarks.measure import compare
from tests.benchmarks.sites import library
from tests.support import model
from tests.support.doxygen import write_files

_RULE = 'name = "r"\nkind = "forbidden"\nfrom = ["*.cpp"]\nto = ["*.h"]\ntransitive = true\n'
_SHAPES = {"10 wide": (10, 4, 4), "10 wide, sparse": (10, 1, 4), "one chain": (1, 1, 1)}
"""The headers in a layer, and the fewest and most of the layer below that each includes."""
_CLASSES_A_FILE, _USES_A_FILE = 8, 40


def layered(files, width, fewest, most):
    """Half are headers in layers. The rest are sources, which include three headers each."""
    rng, headers = random.Random(1), [f"h{n}.h" for n in range(files // 2)]
    includes = {header: [] for header in headers[:width]}
    for n, header in enumerate(headers[width:]):
        below = headers[n - n % width :][:width]
        includes[header] = rng.sample(below, rng.randint(fewest, most))
    return includes | {f"s{n}.cpp": rng.sample(headers, 3) for n in range(files // 2)}


def crawled(scratch, name, site):
    cache = scratch / f"{name} cache"
    question(cache, "--base-url", str(write_files(scratch / name, site))).run()
    return cache


def growth(scratch, runs):
    rules = write_files(scratch, {"rules.toml": f"[[rule]]\n{_RULE}"}) / "rules.toml"
    cases, against = [], {}
    for shape, numbers in _SHAPES.items():
        for files in (500, 5000):
            site = model.write_site(layered(files, *numbers), max_nodes=0)
            cache = crawled(scratch, f"{shape} {files}", site)
            label, page = f"{shape}, {files:,}", scratch / "report.html"
            top = question(cache, "top", label=f"{label}: top")
            report = question(cache, "report", "--output", page, label=f"{label}: report")
            check = question(cache, "check", "--rules", rules, label=f"{label}: check")
            check.command = ["sh", "-c", '"$@" 2>&1; test $? = 4', "-", *check.command]
            cases += [top, report, check]
        against |= {
            large.label: small.label for small, large in zip(cases[-6:-3], cases[-3:], strict=True)
        }
    compare("Ten times the files of a layered library", cases, runs, against)


def sources_like_armnn():
    """1,611 files of 200 lines, which use names from their includes and from those files' own."""
    includes, rng = dict(list(library(1770).items())[:1611]), random.Random(0)
    number = {path: n for n, path in enumerate(includes)}
    texts = {}
    for path, targets in includes.items():
        listed = [target for target in targets if target in includes]
        near = [path, *listed[1:], *(t for each in listed for t in includes[each] if t in includes)]
        lines = [f"#include <{target}>" for target in listed] + ["namespace lib {"]
        lines += [f"class C{number[path]}_{n} {{}};" for n in range(_CLASSES_A_FILE)]
        for n in range(_USES_A_FILE):
            used = f"C{number[rng.choice(near)]}_{rng.randrange(_CLASSES_A_FILE)}"
            lines += [f"inline {used} f{number[path]}_{n}() {{", "  return {};", "}", ""]
        texts[path] = "\n".join([*lines, *["// padding"] * (199 - len(lines)), "}"])
    return texts


def in_lines(scratch, runs):
    cache = crawled(scratch, "names", model.listings_site(sources_like_armnn()))
    rows = []
    first = question(cache, "top", "--unit=lines", "--by=includes", "--json", label="first use")
    first.check = lambda output: rows.extend(json.loads(output)["rows"])
    compare("1,611 files of 200 lines: reading the names", [first], 1, against={})
    cut = question(
        cache, "cut", rows[0]["from"], rows[0]["to"], "--json", label="cut the costliest"
    )

    def agrees(output):
        assert json.loads(output)["lines"] == rows[0]["lines"] > 0

    cut.check = agrees
    cases = [
        question(cache, "top", "--unit", "lines", label="top --unit lines"),
        question(cache, "top", "--net", label="top --net"),
        question(cache, "top", "--unused", label="top --unused"),
        cut,
    ]
    compare("From that cache", cases, 2 * runs + 1, against={})


def run(scratch, runs):
    growth(scratch, runs)
    in_lines(scratch, runs)
