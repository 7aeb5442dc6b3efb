"""A cold crawl of Arm NN, against programs that only download."""

import shutil
from importlib.util import find_spec

from tests.benchmarks.cases import armnn, armnn_includes, crawl_case
from tests.benchmarks.measure import PEER, Case, compare, serving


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


def run(scratch, runs):
    maps = sorted(path.name for path in (armnn(scratch) / "site/24.02").glob("*.map"))
    with serving(armnn(scratch) / "site") as bases:
        for delay, concurrency in ((40, 16), (40, 64), (0, 16)):
            peers = peer_cases(
                scratch, [f"{bases[delay]}24.02/{name}" for name in maps], concurrency
            )
            ours = crawl_case(
                "crawl, to the finished graph",
                bases[delay],
                "24.02",
                scratch / "cold",
                armnn_includes(scratch),
                "--concurrency",
                concurrency,
            )
            compare(f"Cold, {delay} ms, {concurrency} in flight", [*peers, ours], runs)
    size = sum(path.stat().st_size for path in (scratch / "cold").rglob("*") if path.is_file())
    print(f"\nCache for one version: {size / 1e6:.2f} MB")
