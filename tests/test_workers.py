"""Reading names, and parsing a crawl's listings, on several cores."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import crawler
from tests.support import model
from tests.support import server as faults
from tests.support.doxygen import write_files
from tests.support.needs import program

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2,
    reason="needs two cores, and a system that tells of them",
)
TEXTS = {
    "open.h": "#define OPEN namespace lib {\n#define SHUT }",
    "a.h": '#include "open.h"\nOPEN struct A {}; SHUT',
    "a.cpp": '#include "a.h"\nlib::A a;',
    **{f"h{n}.h": f"int v{n};\nint w{n} = v{n // 2};\n" for n in range(200)},
}
"""Enough listings for their names to be read by two processes."""


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    home = tmp_path_factory.mktemp("workers")
    site = write_files(home / "site", model.listings_site(TEXTS))
    asyncio.run(crawler.crawl(base_url=site, cache_dir=home / "cache"))
    return home / "cache"


@pytest.fixture
def unread_cache(crawled):
    """The test's cache has the listings of `TEXTS`, and their names have not been read."""
    shutil.copytree(crawled, "cache")


@pytest.fixture(scope="module")
def names_read_alone(crawled, tmp_path_factory):
    cache = shutil.copytree(crawled, tmp_path_factory.mktemp("alone") / "cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", "")
        return crawler.load_names(cache_dir=cache)


def interpreter(shell_line):
    """Write a script to start in Python's place, and return its path."""
    for name in ("head", "mv", "sleep", "tee"):
        program(name)
    path = Path("python").absolute()
    path.write_text(f"#!/bin/sh\n{shell_line}\n")
    path.chmod(0o755)
    return str(path)


def test_two_processes_read_the_names_that_one_does(unread_cache, names_read_alone, monkeypatch):
    monkeypatch.setattr(sys, "executable", interpreter(f'"{sys.executable}" "$@" | tee answers'))
    names = crawler.load_names()
    assert names == names_read_alone
    assert list(names.files) == sorted(TEXTS)
    assert names.files["a.cpp"].uses == ("lib::A",)
    assert b"int v" in Path("answers").read_bytes()  # The worker did a share.


@pytest.mark.parametrize("fault", ["dies at once", "dies at work", "cannot be started"])
def test_the_share_of_a_worker_that_fails_is_done_by_its_parent(
    unread_cache, names_read_alone, monkeypatch, fault
):
    python = interpreter("head -c 1 > request; exit 1" if fault == "dies at work" else "exit 1")
    if fault == "cannot be started":
        Path(python).unlink()
    monkeypatch.setattr(sys, "executable", python)
    assert crawler.load_names() == names_read_alone


def test_a_script_without_a_main_guard_runs_once(unread_cache):
    Path("script.py").write_text(
        "import crawler\n"
        "print('started', file=open('log', 'a'), flush=True)\n"
        "print(len(crawler.load_names().files))\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == f"{len(TEXTS)}\n"
    assert Path("log").read_text() == "started\n"


def test_ctrl_c_ends_a_scripts_workers(unread_cache):
    stalling = interpreter("head -c 1 > request; echo $$ > draft; mv draft pid; exec sleep 60")
    Path("script.py").write_text(
        "import sys, crawler\n"
        f"sys.executable = {stalling!r}\n"
        "try:\n"
        "    crawler.load_names()\n"
        "except KeyboardInterrupt:\n"
        "    print('stopped')\n"
    )
    script = subprocess.Popen(
        [sys.executable, "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        text=True,
    )
    while not Path("pid").exists():
        assert script.poll() is None, script.stdout.read()
        time.sleep(0.01)
    script.send_signal(signal.SIGINT)
    assert script.communicate(timeout=30)[0] == "stopped\n"
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.fixture
def large_site(serve):
    """Enough text for a crawl to start its worker."""
    filler = "int n;\n" * 250
    texts = {f"h{n}.h": f'#include "h{n + 1}.h"\n{filler}' for n in range(120)}
    return serve(model.listings_site(texts))


@pytest.fixture
def started(monkeypatch):
    """The worker processes that crawls start."""
    processes, start = [], asyncio.create_subprocess_exec

    async def noting(*command, **options):
        processes.append(await start(*command, **options))
        return processes[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", noting)
    return processes


@pytest.mark.parametrize("trouble", ["none", "killed", "a wrong page"])
def test_a_crawl_gives_the_same_graph_with_its_worker(
    crawl, large_site, started, monkeypatch, trouble
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "")
        alone = crawl.fetch(large_site, "--cache-dir", "alone", version=None)
    assert len(alone.json["includes"]) == 119 and not started
    if trouble == "killed":
        large_site.on("h9[0-9]_", faults.meanwhile(lambda: kill(started)))
    elif trouble == "a wrong page":
        large_site.on("h9[0-9]_", faults.status(200), times=1)
    assert crawl.fetch(large_site, version=None).out == alone.out
    assert crawl.fetch(large_site, "--offline", version=None).out == alone.out
    assert started and None not in [process.returncode for process in started]


def kill(processes):
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)


def test_a_crawl_that_is_cancelled_ends_its_worker(large_site, started):
    async def cancelled_once_it_has_one():
        task = asyncio.create_task(crawler.crawl(base_url=large_site.url))
        while not (started or task.done()):
            await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    large_site.on("h99_", faults.drip)
    assert asyncio.run(cancelled_once_it_has_one())
    assert [process.returncode for process in started] == [-signal.SIGKILL]
