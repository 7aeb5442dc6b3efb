"""A cold crawl of Arm NN, against programs that only download."""

import json
import shutil
from collections import defaultdict
from importlib.util import find_spec

from crawler.doxygen.filelist import parse_file_list
from tests.benchmarks.cases import armnn, armnn_includes, crawl_case
from tests.benchmarks.measure import PEER, Case, compare, serving
from tests.benchmarks.sites import Prose

_DOWNLOADED = (".map", "_source.html")


def peer_cases(scratch, urls, concurrency):
    listed, config, out = scratch / "urls.txt", scratch / "curl.txt", scratch / "downloads"
    listed.write_text("\n".join(urls))
    config.write_text("".join(f'url = "{url}"\n' for url in urls))

    def has_all(_):
        assert len(list(out.iterdir())) == len(urls)

    curl = f"curl -sf --no-progress-meter --compressed -Z --parallel-max {concurrency}"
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
        yield Case("aria2c", ["aria2c", *flags, "-d", out, "-i", listed], out, has_all)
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
    prose = Prose()
    for file in parse_file_list((folder / "files.html").read_bytes()).files:
        (folder / file.source).write_bytes(prose.listing(file.path, spelled[file.path]))
    return folder


def cold_crawl(scratch, base, folder, concurrency):
    """The peers download each map and listing that the folder has."""
    names = sorted(path.name for path in folder.iterdir() if path.name.endswith(_DOWNLOADED))
    urls = [f"{base}{folder.name}/{name}" for name in names]
    flags = "--concurrency", concurrency
    includes, label = armnn_includes(scratch), "crawl, to the finished graph"
    ours = crawl_case(label, base, folder.name, scratch / "cold", includes, *flags)
    return [*peer_cases(scratch, urls, concurrency), ours]


def run(scratch, runs):
    for title, folder, settings in (
        ("Maps", armnn(scratch) / "site/24.02", [(40, 16), (40, 64), (0, 16)]),
        ("Maps and listings", write_with_listings(scratch), [(40, 16)]),
    ):
        with serving(folder.parent) as bases:
            for delay, concurrency in settings:
                cases = cold_crawl(scratch, bases[delay], folder, concurrency)
                compare(f"{title}, {delay} ms, {concurrency} in flight", cases, runs)
        fetched = sum(p.stat().st_size for p in folder.iterdir() if p.name.endswith(_DOWNLOADED))
        size = sum(path.stat().st_size for path in (scratch / "cold").rglob("*") if path.is_file())
        print(f"\nCache: {size / 1e6:.1f} MB for {fetched / 1e6:.1f} MB")
