"""The docs' examples work, and the docs miss no command, flag or key."""

import dataclasses
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import crawler
from tests.support.commands import every_command
from tests.support.needs import ROOT, program

COMMANDS = every_command()
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "cache/README.md", *DOCS.glob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def test_every_command_of_the_guide(crawl, monkeypatch):
    program("g++")
    monkeypatch.setenv("CRAWL_CACHE_DIR", "demo-cache")
    Path("rules.toml").write_text(blocks("guide.md", "toml")[0])
    commands = ["crawl demo", *"".join(blocks("guide.md", "sh")).splitlines()]
    assert len(commands) > 15
    for command in commands:
        ran = crawl.ok(*shlex.split(command)[1:])
        assert ran.out or ran.err, command


def words_of(line):
    """A terminal aligns with spaces what a pipe parts with tabs, under headings without `#`."""
    return " ".join(line.removeprefix("# ").split())


def test_the_output_that_the_docs_show_is_the_demos(crawl, monkeypatch):
    """Runs each `console` block. In its output, `...` stands for any text."""
    program("g++")
    monkeypatch.setenv("CRAWL_CACHE_DIR", str(Path.cwd()))
    Path("rules.toml").write_text(blocks("rules.md", "toml")[0])
    pages = sorted(PAGES, key=lambda page: page.name != "guide.md")  # The guide runs the demo.
    sessions = "".join(block for page in pages for block in blocks(page, "console"))
    examples = sessions.split("$ crawl ")[1:]
    assert len(examples) > 10
    for example in examples:
        command, *shown = example.splitlines()
        ran = crawl(*shlex.split(command))
        printed = "\n".join(map(words_of, (ran.out + ran.err).splitlines()))
        pattern = "\n".join(re.escape(words_of(line)) for line in shown)
        pattern = re.sub(r"\n?(\\\.){3}\n?", ".*", pattern)
        assert re.match(pattern, printed, re.S), printed


def test_the_graph_example():
    assert len(crawler.Graph.from_json(blocks("graph.md", "json")[0]).includes) == 1


def test_the_api_example(site, capsys):
    exec(blocks("api.md", "python")[0].replace("https://example.org/docs/", site.url), {})
    assert capsys.readouterr().out.splitlines()[-1] == "45"


def test_nothing_is_left_out():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = [f"crawl {name}" for name in COMMANDS] + crawler.__all__
    names += [f"`{field.name}`" for field in dataclasses.fields(crawler.Options)]
    flags = (p.opts[0] for command in COMMANDS.values() for p in command.params)
    names += [flag for flag in flags if flag.startswith("-")]
    assert [name for name in names if name not in text] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_example_in_each_help_text_parses(name):
    context = COMMANDS[name].make_context(name, shlex.split(COMMANDS[name].example))
    assert context.params and not context.args


@pytest.mark.parametrize("page_path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page_path):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page_path.read_text("utf-8")
    ):
        target = page_path.parent / (path or page_path.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_systemd_units(tmp_path):
    units = [tmp_path / f"doxycrawl.{kind}" for kind in ("service", "timer")]
    for unit in units:
        text = (DOCS / "schedules" / unit.name).read_text()
        unit.write_text(text.replace("/opt/doxycrawl/bin/crawl", sys.executable))
    ran = subprocess.run(
        [program("systemd-analyze"), "verify", *units], capture_output=True, text=True
    )
    assert ran.returncode == 0 and "doxycrawl" not in ran.stderr, ran.stderr


def test_the_workflow():
    command = [program("actionlint"), DOCS / "schedules/github-actions.yml"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


def test_the_cron_line_with_the_sample_configuration(crawl, site):
    config = (DOCS / "schedules/sync.toml").read_text().replace("0.15.0..", "2.0..")
    Path("sync.toml").write_text(re.sub('"https://.*"', f'"{site.url}"', config))
    line = (DOCS / "schedules/crontab").read_text().splitlines()[-1]
    crawl.ok(*line.replace("/var/lib/doxycrawl/", "").split()[6:])
    assert Path("out/libfranka/2.0.json").exists()
