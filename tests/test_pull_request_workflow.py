"""The workflow in docs/workflows, run step by step on two commits of the sample library."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.doxygen import sample_library
from tests.support.git import repository
from tests.support.needs import ROOT, program

WORKFLOW = ROOT / "docs/workflows/pull-request.yml"
RULES = """
[[rule]]
name = "public headers stand alone"
kind = "forbidden"
from = ["include/**"]
to = ["src/**"]

[[rule]]
name = "no optional"
kind = "forbidden"
from = ["include/**"]
to = ["<optional>"]

[[rule]]
name = "users keep compiling"
kind = "keeps-providing"
from = ["include/**"]
"""
BASELINE = """{"format": 1, "accepted": [
  {"rule": "public headers stand alone", "from": "include/tidepool/writer.h", "to": "src/storage/page.h"}
]}"""  # noqa: E501


def test_actionlint_accepts_it():
    ran = subprocess.run([program("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


def test_it_installs_with_what_a_pull_request_from_a_fork_gets(tmp_path):
    assert "vars." not in WORKFLOW.read_text() and "secrets." not in WORKFLOW.read_text()
    workflow = yaml.safe_load(WORKFLOW.read_text())
    (step,) = (s for s in workflow["jobs"]["includes"]["steps"] if s.get("name") == "Install")
    (tmp_path / "vendored").mkdir()

    def install(**settings):
        script = 'pip() { echo "$@"; }\n' + step["run"]
        environment = os.environ | workflow["env"] | settings
        command = [program("bash"), "-e", "-c", script]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert "DOXYCRAWL_SOURCE: Set it" in install().stderr
    assert install(DOXYCRAWL_SOURCE="vendored").stdout == "install ./vendored\n"


def test_its_commands_annotate_and_summarise_a_pull_request(tmp_path):
    workflow = yaml.safe_load(WORKFLOW.read_text())
    checkout = repository("tide pool", {v: sample_library(Path(v), v) for v in ("1.0", "2.0")})
    (checkout / workflow["env"]["RULES"]).write_text(RULES)
    (checkout / workflow["env"]["BASELINE"]).write_text(BASELINE)
    environment = os.environ | workflow["env"]
    environment |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }
    steps = workflow["jobs"]["includes"]["steps"]
    check, diff = (
        subprocess.run(
            ["bash", "-e", "-c", step["run"]],
            cwd=checkout,
            env=environment,
            capture_output=True,
            text=True,
        )
        for step in steps
        if "run" in step and step["name"] != "Install"
    )
    assert [ran.returncode for ran in (check, diff)] == [4, 0], check.stderr

    lines = (checkout / "include/tidepool/options.h").read_text().splitlines()
    place = f"file=include/tidepool/options.h,line={lines.index('#include <optional>') + 1}"
    assert f"::error {place},title=no optional::" in check.stdout
    (lost,) = (line for line in check.stdout.splitlines() if "::No longer provides " in line)
    assert "store.h,title=users keep compiling::" in lost and "tidepool::ReadAll" in lost
    assert "csv.h,title=users keep compiling::Moved to include/tidepool/io/csv.h" in check.stdout
    assert "stand alone" not in check.stdout
    summary = (tmp_path / "summary.md").read_text()
    assert "### Breaks: users keep compiling" in summary and "retention.h" in summary
    assert "HEAD^1" in summary and str(tmp_path) not in summary
