"""Generated sites, far larger than usual."""

from tests.benchmarks.cases import crawl_case, question
from tests.benchmarks.measure import compare, serving, time_report
from tests.benchmarks.sites import libraries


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


def run(scratch, runs):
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
