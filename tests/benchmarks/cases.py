"""The data and commands that several parts time."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.benchmarks.measure import CRAWL, Case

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


def question(folder, *words, label=None):
    return Case(
        label or " ".join(["crawl", *words][:2]), [*CRAWL, *words, "-q", "--cache-dir", folder]
    )
