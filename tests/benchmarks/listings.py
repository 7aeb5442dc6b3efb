"""A generated site like Arm NN 22.02, without maps, and the solver on huge maps."""

from tests.benchmarks.cases import crawl_case, question
from tests.benchmarks.fetch import peer_cases
from tests.benchmarks.measure import compare, serving
from tests.benchmarks.sites import Prose, library
from tests.support import model


def true_includes(includes):
    return set(model.answer(includes)["includes"])


def write_listings_site(folder):
    """Pages and listings without maps, written one at a time to keep this process small."""
    includes, prose = library(1770), Prose()
    includes = dict(list(includes.items())[:1611])
    folder.mkdir(parents=True)
    for name, page in model.write_site(includes, max_nodes=0).items():
        (folder / name).write_bytes(page.replace(b"</body>", prose.members()))
    for path, targets in includes.items():
        (folder / f"{model.stem(path)}_source.html").write_bytes(prose.listing(path, targets))
    (folder / "files.html").write_bytes(model.file_list(sorted(includes), listings=True))
    return includes


def all_listings(scratch, runs):
    folder, cache = scratch / "site/1", scratch / "cold"
    includes = write_listings_site(folder)
    with serving(folder.parent) as bases:
        urls = [f"{bases[40]}1/{path.name}" for path in sorted(folder.iterdir())]
        curl = next(peer_cases(scratch, urls, 16))
        ours = crawl_case("crawl", bases[40], "1", cache, true_includes(includes))
        compare(f"{len(urls):,} pages and listings, 40 ms, 16 in flight", [curl, ours], runs)
    compare("From that cache", [question(cache, "deps", "core59.h")], runs, against={})
    fetched, stored = (
        sum(path.stat().st_size for path in each.rglob("*") if path.is_file())
        for each in (folder, cache)
    )
    print(f"\nCache: {stored / 1e6:.1f} MB, {stored / fetched:.0%} of {fetched / 1e6:.0f} MB")


def huge_maps(scratch, runs):
    leaves = {f"h{n}.h": [] for n in range(3000)}
    includes = leaves | {"all.h": list(leaves)} | {f"c{n}.cpp": ["all.h"] for n in range(20)}
    folder = scratch / "huge/1"
    folder.mkdir(parents=True)
    for name, body in model.write_site(includes, max_nodes=5000).items():
        if "__dep__" not in name:
            (folder / name).write_bytes(body)
    case = crawl_case("crawl", folder.parent, "1", scratch / "cold", true_includes(includes))
    compare("21 forward maps of 3,000 boxes, from a folder", [case], runs, against={})


def run(scratch, runs):
    huge_maps(scratch, runs)
    all_listings(scratch, runs)
