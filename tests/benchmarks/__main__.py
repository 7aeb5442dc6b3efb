"""python -m tests.benchmarks [--runs N] [fetch] [answers] [scale]. See docs/performance.md."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tests.benchmarks.measure import CRAWL, PEER, Case, compare, serving, time_report
from tests.benchmarks.sites import libraries

ARCHIVE = Path(__file__).parents[3] / "shared/sites/armnn.tar.xz"


@cache
def armnn(scratch):
    if not ARCHIVE.exists():
        sys.exit(f"This part needs the Arm NN site in {ARCHIVE}. `scale` runs without it.")
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", scratch, "--exclude=*.svg"], check=True)
    return scratch / "armnn"


def crawl_case(label, url, version, folder, includes, *flags, cold=True):
    """A crawl whose graph must hold exactly `includes`."""
    output = folder.with_suffix(".json")

    def check(_):
        # Line by line, since a child's peak memory cannot read lower than its parent's.
        with output.open() as lines:
            records = (json.loads(x.rstrip(",\n")) for x in lines if '"certainty"' in x)
            assert {(record["from"], record["to"]) for record in records} == includes
        output.unlink()

    command = [*CRAWL, "--base-url", url, "--version", version, "--cache-dir", folder, "-q"]
    return Case(label, [*command, "--output", output, *flags], folder if cold else None, check)


def armnn_includes(scratch):
    answer = json.loads((armnn(scratch) / "expected/24.02.json").read_text())
    return set(map(tuple, answer["includes"]))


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
    if shutil.which("aria2c"):
        flags = ["-q", "--http-accept-gzip", "--file-allocation=none", "-j", concurrency]
        yield Case("aria2c", ["aria2c", *flags, "-d", out, "-i", listed], out, has_all)
    if find_spec("scrapy"):
        yield Case(
            "Scrapy with its cache", [*PEER, "scrapy_download", listed, concurrency, out], out
        )


def fetch(scratch, runs):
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


def question(folder, *words, label=None):
    return Case(
        label or " ".join(["crawl", *words][:2]), [*CRAWL, *words, "-q", "--cache-dir", folder]
    )


def answers(scratch, runs):
    folder, includes, report = scratch / "warm", armnn_includes(scratch), scratch / "report.html"

    def is_brief(summary):
        assert json.loads(summary)["requests"] <= 3

    with serving(armnn(scratch) / "site") as bases:
        flags = ("--base-url", bases[40], "--version", "24.02")
        question(folder, *flags, "--version", "23.11").run()
        repeat = question(folder, *flags, "--json", label="repeat crawl, 40 ms")
        repeat.check = is_brief
        cases = [
            Case(
                "selectolax reads the maps",
                [*PEER, "selectolax_read", armnn(scratch) / "site/24.02"],
            ),
            crawl_case(
                "offline rebuild", bases[40], "24.02", folder, includes, "--offline", cold=False
            ),
            repeat,
            question(folder, "--help"),
            question(folder, "deps", "BatchNormalizationLayer.cpp", "--transitive"),
            question(folder, "rdeps", "armnn/Types.hpp", "--transitive"),
            question(folder, "why", "BatchNormalizationLayer.cpp", "armnn/Types.hpp"),
            question(folder, "top"),
            question(folder, "diff", "23.11", "24.02"),
            question(folder, "report", "--output", report),
        ]
        compare("From the cache", cases, 2 * runs + 1, {"offline rebuild": cases[0].label})
    time_report("Report on 24.02", report, "include/armnn/Types.hpp", runs)


def scale_cases(scratch, name, url):
    folder, versions = scratch / name, libraries(name)
    last, first = list(versions)[-1], versions[list(versions)[-1]]
    includes = {(a, b) for a, targets in first.items() for b in targets if b in first}
    question(folder, "--base-url", url, *(f"--version={v}" for v in versions)).run()
    both = dict.fromkeys(["--version=1", f"--version={last}"])
    return [
        crawl_case(f"{name}: cold crawl", url, last, scratch / "cold", includes),
        crawl_case(f"{name}: rebuild", url, last, folder, includes, "--offline", cold=False),
        question(folder, "top", label=f"{name}: top"),
        question(folder, "diff", "1", last, label=f"{name}: diff"),
        question(
            folder, "report", *both, "--output", scratch / f"{name}.html", label=f"{name}: report"
        ),
    ]


def scale(scratch, runs):
    with serving("usual") as usual:
        yardsticks = scale_cases(scratch, "usual", usual[0])
        for name in ("large", "many", "extreme"):
            with serving(name) as bases:
                cases = scale_cases(scratch, name, bases[0])
                against = {c.label: y.label for c, y in zip(cases, yardsticks, strict=True)}
                for case in yardsticks:
                    case.runs.clear()
                compare(f"Generated site: {name}", [*yardsticks, *cases], runs, against)
    time_report("Report on 12,000 files", scratch / "large.html", "include/core/core0.h", runs)
    time_report(
        "Report on the extreme site", scratch / "extreme.html", "chain/h0.h&to=chain/h5000.h", runs
    )


def main():
    parts = {part.__name__: part for part in (fetch, answers, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            parts[name](Path(scratch), arguments.runs)


if __name__ == "__main__":
    main()
