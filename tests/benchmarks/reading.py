"""Reading a library's names: at Arm NN's size, and with ten times the text."""

import time
import tracemalloc

from tests.benchmarks.advice import sources_like_armnn
from tests.benchmarks.cases import question
from tests.benchmarks.measure import compare
from tests.support import model
from tests.support.doxygen import write_files
from tests.support.header_shapes import SHAPES
from tests.support.named import names_of

ITEMS = 300


def seconds(texts):
    start = time.process_time()
    names_of(texts)
    return time.process_time() - start


def megabytes(texts):
    tracemalloc.start()
    names_of(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def first_reading(scratch):
    cache = scratch / "cache"
    site = write_files(scratch / "site", model.listings_site(sources_like_armnn()))
    question(cache, "--base-url", str(site)).run()
    labels = "the first time", "with the names stored"
    cases = [question(cache, "where", "C0_0", label=label) for label in labels]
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
    first_reading(scratch)
    growth(runs)
