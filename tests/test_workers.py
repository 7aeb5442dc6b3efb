"""Reading names, and parsing a crawl's listings, on several cores."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

import crawler
from crawler.cpp.library import read_names
from crawler.workers import Workers
from tests.support import model
from tests.support import server as faults
from tests.support.doxygen import write_files

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2,
    reason="needs two cores, and a system that tells of them",
)
SIZES = {"a": 1, "b": 3, "c": 2}


def process_ids(keys):
    return dict.fromkeys(keys, os.getpid())


def dying_unless_in(parent, keys):
    if os.getpid() != parent:
        os._exit(1)
    return process_ids(keys)


def test_two_processes_read_what_one_does():
    texts = {
        "open.h": "#define OPEN namespace lib {\n#define SHUT }",
        "a.h": '#include "open.h"\nOPEN struct A {}; SHUT',
        "a.cpp": '#include "a.h"\nlib::A a;',
    }
    with Workers(2) as workers:
        names = read_names(texts, workers.spread)
    assert names == read_names(texts)
    assert list(names.files) == sorted(texts)
    assert names.files["a.cpp"].uses == ("lib::A",)


def test_the_share_of_a_process_that_dies_is_made_up_for():
    with Workers(2) as workers:
        for _ in range(2):
            done = workers.spread(partial(dying_unless_in, os.getpid()), SIZES)
            assert done == process_ids(SIZES)


def test_without_an_interpreter_to_start_all_is_done_here(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with Workers(2) as workers:
        assert workers.spread(process_ids, SIZES) == process_ids(SIZES)


def test_a_script_without_a_main_guard_runs_once_and_ctrl_c_ends_its_workers(tmp_path):
    (tmp_path / "work.py").write_text(
        "import os, time\n"
        "def ids(keys): return dict.fromkeys(keys, os.getpid())\n"
        "def forever(keys): time.sleep(60)\n"
    )
    (tmp_path / "script.py").write_text(
        "import work\n"
        "from crawler.workers import Workers\n"
        "try:\n"
        "    with Workers(2) as workers:\n"
        "        print(*workers.spread(work.ids, {'a': 2, 'b': 1}).values(), flush=True)\n"
        "        workers.spread(work.forever, {'a': 2, 'b': 1})\n"
        "except KeyboardInterrupt:\n"
        "    print('stopped')\n"
    )
    script = subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        text=True,
    )
    worker, parent = map(int, script.stdout.readline().split())
    script.send_signal(signal.SIGINT)
    assert script.communicate(timeout=30)[0] == "stopped\n"
    assert worker != parent == script.pid
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_a_cached_version_is_read_whole_by_several_processes(tmp_path):
    texts = {f"h{n}.h": f"int v{n};\nint w{n} = v{n // 2};\n" for n in range(200)}
    site = write_files(tmp_path / "site", model.listings_site(texts))
    asyncio.run(crawler.crawl(base_url=site, cache_dir=tmp_path / "cache"))
    assert crawler.load_names(cache_dir=tmp_path / "cache") == read_names(texts)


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
