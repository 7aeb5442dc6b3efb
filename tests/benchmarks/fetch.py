"""A cold crawl of Arm NN, against programs that only download."""

import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from importlib.util import find_spec

from tests.benchmarks.cases import armnn, armnn_includes, crawl_case, question
from tests.benchmarks.measure import PEER, Case, compare, serving
from tests.benchmarks.sites import Prose


def peer_cases(scratch, urls, concurrency):
    listed, config, out = scratch / "urls.txt", scratch / "curl.txt", scratch / "downloads"
    listed.write_text("\n".join(urls))
    config.write_text("".join(f'url = "{url}"\n' for url in urls))

    def has_all(_):
        assert len(list(out.iterdir())) == len(urls)

    curl = f"curl -s --no-progress-meter --compressed -Z --parallel-max {concurrency}"
    curl += " --parallel-immediate"
    yield Case(
        "curl --parallel",
        [*curl.split(), "--remote-name-all", "--output-dir", out, "-K", config],
        out,
        has_all,
    )
    yield Case("bare httpx", [*PEER, "httpx_download", listed, concurrency])
    if shutil.which("aria2c"):
        flags = ["-q", "--http-accept-gzip", "--file-allocation=none", "-j", concurrency]
        yield Case("aria2c", ["aria2c", *flags, "-d", out, "-i", listed], out, exit_code=3)
    if find_spec("scrapy"):
        yield Case(
            "Scrapy with its cache", [*PEER, "scrapy_download", listed, concurrency, out], out
        )


def write_with_listings(scratch):
    """Arm NN 24.02's maps and pages as version `1`, with a generated listing for each file."""
    folder = scratch / "listed/1"
    shutil.copytree(armnn(scratch) / "site/24.02", folder)
    answer = json.loads((armnn(scratch) / "expected/24.02.json").read_text())
    spelled = defaultdict(list)
    for source, target in answer["includes"] + answer["externals"]:
        spelled[source].append(target)
    prose, graph = Prose(), scratch / "graph.json"
    question(scratch / "names", str(folder), "--listings", "none", "--output", graph).run()
    for file in json.loads(graph.read_text())["files"]:
        name = file["url"].rpartition("/")[2].replace(".html", "_source.html")
        (folder / name).write_bytes(prose.listing(file["path"], spelled[file["path"]]))
    return folder


def cold_crawl(scratch, base, version, concurrency):
    """The peers are given the URLs that the crawl asks for, whether or not the site has them."""
    cache, flags = scratch / "cold", ("--concurrency", concurrency)
    label = "crawl, to the finished graph"
    ours = crawl_case(label, base, version, cache, armnn_includes(scratch), *flags)
    ours.run()
    ours.runs.clear()
    with closing(sqlite3.connect(cache / "cache.sqlite")) as sql:
        urls = [f"{base}{version}/{name}" for (name,) in sql.execute("SELECT name FROM entry")]
    return urls, [*peer_cases(scratch, urls, concurrency), ours]


def megabytes(paths):
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def run(scratch, runs):
    for title, folder, settings in (
        ("Maps", armnn(scratch) / "site/24.02", [(40, 16), (40, 64), (0, 16)]),
        ("With listings", write_with_listings(scratch), [(40, 16)]),
    ):
        with serving(folder.parent) as bases:
            for delay, concurrency in settings:
                urls, cases = cold_crawl(scratch, bases[delay], folder.name, concurrency)
                setting = f"{len(urls):,} URLs, {delay} ms, {concurrency} at once"
                compare(f"{title}: {setting}", cases, runs)
        fetched = megabytes(folder / url.rpartition("/")[2] for url in urls)
        print(f"\nCache: {megabytes((scratch / 'cold').rglob('*')):.1f} MB for {fetched:.1f} MB")
