"""Reading names on several cores."""

import asyncio
import os
import signal
import subprocess
import sys
from functools import partial

import pytest

import crawler
from crawler.cpp.library import read_names
from crawler.snapshots.workers import Workers
from tests.support import model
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
        "from crawler.snapshots.workers import Workers\n"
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
