"""Reading a library's names: the first release, the next one, and ten times the text."""

import time
import tracemalloc

from crawler.cpp.library import read_names
from tests.benchmarks.advice import sources_like_armnn
from tests.benchmarks.cases import question
from tests.benchmarks.measure import compare
from tests.support import model
from tests.support.doxygen import write_files
from tests.support.header_shapes import SHAPES

ITEMS = 300


def seconds(texts):
    start = time.process_time()
    read_names(texts)
    return time.process_time() - start


def megabytes(texts):
    tracemalloc.start()
    read_names(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def releases(scratch):
    """A next release has a new function in every twentieth file."""
    first = sources_like_armnn()
    second = {
        path: text + f"\nint added{n}();" * (n % 20 == 0)
        for n, (path, text) in enumerate(first.items())
    }
    cache, cases = scratch / "cache", []
    for version, texts in (("1", first), ("2", second)):
        write_files(scratch / "site" / version, model.listings_site(texts))
        crawl = ("--base-url", str(scratch / "site"), "--version", version, "--listings", "all")
        question(cache, *crawl).run()
        cases.append(
            question(cache, "where", "C0_0", "--version", version, label=f"release {version}")
        )
    cases.append(question(cache, "where", "C0_0", "--version", "2", label="with its names stored"))
    compare("1,611 files of 200 lines: crawl where", cases, 1)


def growth(runs):
    """The limit is fifteen times the time and the memory."""
    print(f"\n{f'Names of {ITEMS:,} and {10 * ITEMS:,} items':<40}{'CPU s':>22}{'MB':>22}")
    for name, shape in SHAPES.items():
        sizes = shape(ITEMS), shape(10 * ITEMS)
        times = [min(seconds(texts) for _ in range(runs)) for texts in sizes]
        rows = (times, list(map(megabytes, sizes)))
        cells = (f"{small:>8.2f}{large:>7.2f}{large / small:>6.1f}x" for small, large in rows)
        print(f"  {name:<38}" + "".join(cells), flush=True)


def run(scratch, runs):
    releases(scratch)
    growth(runs)
