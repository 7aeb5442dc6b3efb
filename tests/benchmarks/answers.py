"""Commands that work from a warm cache."""

import json

from tests.benchmarks.cases import armnn, armnn_includes, crawl_case, question
from tests.benchmarks.measure import PEER, Case, compare, serving, time_report


def run(scratch, runs):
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
