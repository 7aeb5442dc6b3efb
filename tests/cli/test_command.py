import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.commands import every_command, finish, start
from tests.support.guard.sitecustomize import ForbiddenConnection
from tests.support.needs import program


def test_no_arguments_prints_help_and_makes_no_cache(crawl):
    assert "crawl --version 24.02" in crawl.ok().out
    assert crawl.ok("-V").out.startswith("doxycrawl ")
    assert not Path("cache").exists()


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["dpes", "a.h"], "Did you mean deps?"),
        (["dpes", "a.h", "--tree"], "Did you mean deps?"),
        (["help", "dpes"], "Did you mean deps?"),
        (["top", "--limt", "3"], "Did you mean --limit?"),
        (["--pages", "most"], "'none', 'auto', 'all'"),
        (["reader:s3cr3t@docs"], "Unknown argument docs."),
        (["top", "http://reader:s3cr3t@127.0.0.1/"], "extra argument"),
        (["http://127.0.0.1/", "--base-url", "."], "named twice"),
        (["24.02"], "Versions follow --version"),
        (["--ofline"], "Did you mean --offline?"),
        (["--version"], "own version is -V"),
        (["cache"], "list, verify, prune, export"),
        (["deps"], "FILE"),
        (["deps", "a.h", "--depth", "0"], "1 or more"),
    ],
)
def test_wrong_usage(crawl, words, phrase):
    ran = crawl(*words)
    ran.failed_with(2, phrase)
    assert "s3cr3t" not in ran.err


def test_flags_may_stand_on_either_side_of_the_command(crawl, site):
    crawl.graph(site, "--version", "1.0", "--cache-dir", "top")
    flags = ["--cache-dir", "top", "--version=1.0", "-qv", "--json"]
    for command in (["top", "-n", 1], ["cache", "list"]):
        expected = crawl.ok(*command, *flags).json
        assert crawl.ok(*flags, *command).json == expected
        assert crawl.ok(*flags[:2], command[0], *flags[2:], *command[1:]).json == expected


@pytest.mark.parametrize("words", [[], ["deps"], ["cache"], ["cache", "prune"]], ids=str)
def test_help_as_a_command(crawl, words):
    shown = crawl.ok("help", *words).out
    assert shown == crawl.ok(*words, "-h").out and shown.startswith(
        " ".join(["Usage: crawl", *words])
    )


def test_help_has_the_crawl_first_and_then_each_command_in_one_group(crawl):
    shown = crawl.ok("--help").out
    places = [shown.index(text) for text in ("Crawl first", "Get started:", "Options:")]
    assert places == sorted(places)
    assert all(f"\n  {name} " in shown for name in every_command() if name and " " not in name)


def test_the_demo_and_the_commands_it_suggests(crawl, site, monkeypatch):
    program("c++")
    crawl.graph(site)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("HTTP_PROXY", site.url)
    assert crawl.ok("demo", "--json").json["versions"][1]["includes"] == 45
    lines = crawl.ok("demo").out.splitlines()
    suggested = [shlex.split(line)[1:] for line in lines if line.startswith("  crawl ")]
    assert len(suggested) >= 6 and all(crawl.ok(*words).out for words in suggested)
    assert sum(": breaks: " in line for line in lines if "demo-app" in line) == 2
    assert sum("By 2.0" in line for line in lines) == 2
    assert ": breaks: " in crawl.ok("demo").out  # It undoes the suggested --fix.
    tracker = Path(lines[-2].removeprefix("Release tracker: ")).parent
    assert [path.parent.name for path in tracker.glob("*/index.html")] == ["tidepool"]
    assert Path(lines[-1].removeprefix("Report: ")).stat().st_size > 10_000
    assert len(crawl.ok("--json", "cache", "list").json["versions"]) == 3


def test_the_demo_does_not_make_a_real_site_ambiguous(crawl, site, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    crawl.ok("demo")
    crawl.graph(site)
    assert crawl.ok("export").json["site"] == site.url


def test_the_summary(crawl, site):
    flags = ("--base-url", site.url, "--version", "2.0", "--pages", "none")
    text = crawl.ok(*flags).out
    for part in ("31 files, 45 includes", "requests", "kB", "no graph", "status.h", "Cache: "):
        assert part in text
    summary = crawl.ok(*flags, "--json").json
    assert (summary["requests"], summary["versions"][0]["up_to_date"]) == (2, True)
    quiet = crawl.ok(*flags, "-q", "--output", "deep/graph.json")
    assert quiet.out + quiet.err == "" and os.listdir("deep") == ["graph.json"]  # noqa: PTH208


def on_terminal(*arguments):
    pty = pytest.importorskip("pty", reason="needs a POSIX terminal")
    ours, theirs = pty.openpty()
    pytest.importorskip("termios").tcsetwinsize(theirs, (24, 80))
    process = start(*arguments, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        try:
            while chunk := terminal.read(4096):
                shown += chunk
        except OSError:
            pass  # Linux says EIO once the other end is closed.
    assert process.wait() == 0, shown
    return shown.decode()


def test_a_terminal_gets_a_progress_bar_tables_and_trees(site):
    assert "Reading 2.0" in on_terminal("--base-url", site.url, "--version", "2.0", "--rate", 100)
    assert "Files saved" in on_terminal("top")
    assert "├── include/tidepool/status.h" in on_terminal("deps", "store.cpp", "--tree")
    assert "  └─ src/storage/page_layout.h" in on_terminal("why", "writer.h", "page_layout.h")
    assert "writer.h includes src/storage/page.h" in on_terminal("cycles", "--dirs")


def test_a_narrow_terminal_breaks_no_path(crawl, site, monkeypatch):
    crawl.graph(site)
    monkeypatch.setenv("COLUMNS", "40")
    words = on_terminal("top", "--by", "includes").split()
    piped = crawl.ok("top", "--by", "includes").out.split()
    assert {word for word in piped if "/" in word} <= set(words)


def test_a_closed_pipe_is_no_error(crawl, site):
    crawl.graph(site)
    reader, writer = os.pipe()
    os.close(reader)
    ran = finish(start("export", stdout=writer))
    os.close(writer)
    assert (ran.code, ran.err) == (141, "")


def test_the_guard_stops_connections_that_leave_the_machine():
    # The event alone is raised; no socket is made.
    with pytest.raises(ForbiddenConnection):
        sys.audit("socket.getaddrinfo", "docs.invalid", 443, 0, 0, 0)
