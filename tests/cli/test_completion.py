"""Completion, asked for by real shells."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import program

BASH = """eval "$(crawl completion bash)" 2>/dev/null; compopt() { :; }
COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _crawl_completion crawl
printf '%s\\n' "${COMPREPLY[@]}" """
ZSH = """compdef() { :; }; compadd() { print -l -- ${(P)@[-1]} }; eval "$(crawl completion zsh)"
words=(${=LINE}); CURRENT=$#words; _crawl_completion"""
FISH = 'crawl completion fish | source; complete --do-complete "$LINE"'


@pytest.mark.parametrize(("shell", "script"), [("bash", BASH), ("zsh", ZSH), ("fish", FISH)])
def test_each_shell_completes_a_file_from_the_cache(crawl, site, tmp_path, shell, script):
    crawl.graph(site)
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LINE": "crawl deps stor",
        "HOME": str(tmp_path),
    }
    shown = subprocess.check_output(
        [program(shell), "-c", script], env=os.environ | environment, text=True
    ).split()
    assert {"store.h", "store.cpp", "storage/page.h"} <= set(shown)


@pytest.fixture
def offered(crawl, monkeypatch):
    def complete(line):
        monkeypatch.setenv("_CRAWL_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        return [item.partition(",")[2] for item in crawl.ok().out.split()]

    return complete


def test_what_is_offered(crawl, site, offered):
    crawl.graph(site, "--version", "1.0")
    assert offered("crawl de") == ["demo", "deps"]
    assert offered("crawl --of") == ["--offline"]
    assert offered("crawl --json cache ve") == ["verify"]
    assert offered("crawl help hi") == ["history"]
    assert offered("crawl --version ") == offered("crawl diff 1.0 ") == ["1.0", "2.0"]
    assert offered("crawl why reten") == ["retention.cpp", "retention.h"]
    assert offered("crawl why --version 1.0 reten") == []
    assert offered("crawl top --base-url h") == [site.url]


def test_an_empty_cache_offers_nothing_and_is_not_made(offered):
    assert offered("crawl deps ") == offered("crawl top --site ") == []
    assert not Path("cache").exists()
