"""No violation, change or failure is lost to an outage, a stop or a lack of memory."""

import os
import shutil
import signal
import threading
import zlib
from pathlib import Path

import pytest

from tests.support import server as faults
from tests.support.commands import finish, start
from tests.support.doxygen import write_files
from tests.support.releases import NEW, NEWER, OLD, deploy, entry, metrics, releases, states

pytestmark = pytest.mark.slow

RULE = '[[rule]]\nname = "x"\nkind = "forbidden"\nfrom = ["**/net.h"]\nto = ["**/zip.h"]\n'
LAST_SUCCESS = "doxycrawl_last_success_timestamp_seconds"


@pytest.mark.parametrize(
    ("names", "code"), [(r"^2\.0/files", 404), (r"^2\.0/", 404), (r"^2\.0/.*_8", 503), ("", 503)]
)
def test_no_outage_clears_a_violation(sync, serve, tmp_path, names, code):
    write_files(tmp_path, {"job/rules.toml": RULE})
    server = serve(releases({"1.0": OLD, "2.0": NEW}))
    job = entry(server, rules="rules.toml", retries=0)
    assert sync(job).code == 4
    server.deploy += 1
    server.on(names, faults.status(code))
    assert sync(job).code in (1, 3)
    assert metrics()["doxycrawl_violations", "lib", "2.0"] == 1
    assert metrics()["doxycrawl_success", "lib", "2.0"] == 0


@pytest.mark.parametrize(
    ("listed_before", "listed_after", "expected"),
    [
        (["1.0", "main"], ["1.0"], ["gone"]),
        (["1.0", "main"], ["1.0", "main"], ["failed", "failed", "gone"]),
        (["1.0", "main"], [], ["failed", "failed", "gone"]),
        (["1.0"], ["1.0"], ["failed", "failed", "gone"]),
    ],
    ids=["dropped from the list", "still listed", "the list is missing too", "never listed"],
)
def test_when_a_version_is_gone(sync, serve, listed_before, listed_after, expected):
    server = serve(releases({"1.0": OLD, "main": NEW}, listed_before))
    sync(entry(server))
    deploy(server, {"1.0": OLD}, listed_after)
    assert [states(sync(entry(server), flags=["--json"]))["main"] for _ in expected] == expected
    assert Path("job/out/lib/main.gone").exists()


def test_misses_count_only_in_a_row(sync, serve):
    server, seen = serve(), []
    for is_there in (True, False, False, True, False):
        deploy(server, {"1.0": OLD} | ({"2.0": NEW} if is_there else {}), ["1.0", "2.0"])
        seen.append(states(sync(entry(server), flags=["--json"]))["2.0"])
    assert seen == ["new", "failed", "failed", "unchanged", "failed"]


@pytest.mark.parametrize("names", [r"^2\.0/.*net", r"^2\.0/"], ids=["partial", "missing"])
def test_a_diff_is_rewritten_when_the_release_before_recovers(sync, crawl, serve, names):
    server = serve(releases({"1.0": OLD, "2.0": NEW, "3.0": NEWER}))
    job, path = entry(server, ["1.0", "2.0", "3.0"], retries=0), Path("job/out/lib/3.0.diff.md")
    server.on(names, faults.status(500))
    assert sync(job).code == 3
    first = path.read_text()
    server.heal()
    assert "lib 3.0: unchanged, 4 files, 4 includes; its diff is now" in sync(job).out
    right = crawl.ok(
        "diff", "2.0", "3.0", "-v", "--format=markdown", "--cache-dir", "job/store"
    ).out
    assert first != path.read_text() == right and "-v" not in right

    crawl.ok("cache", "prune", "--keep", "1", "--cache-dir", "job/store")
    assert (sync(entry(server, ["3.0"])).out, path.read_text()) == ("", right)


def stall(server):
    """Holds every request until the second event is set. The first says that one has come."""
    reached, released = threading.Event(), threading.Event()
    server.on("", faults.meanwhile(lambda: (reached.set(), released.wait(60))))
    return reached, released


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_change_is_announced_once_though_the_run_is_stopped(sync, configure, serve, stop):
    first, slow = serve(releases({"latest": OLD})), serve(releases({"1.0": OLD}))
    job = entry(first, ["latest"])
    sync(job)
    deploy(first, {"latest": NEW})
    reached, released = stall(slow)
    process = start(*configure(job, entry(slow, ["1.0"], name="slow")))
    assert reached.wait(60)
    process.send_signal(stop)
    stopped = finish(process)  # It ends only when the site's process, which shares its pipe, has.
    released.set()
    assert stopped.out == "" and "Traceback" not in stopped.err
    assert [sync(job).out[:19] for _ in range(2)] == ["lib latest: changed", ""]


def test_a_change_is_still_reported_after_a_closed_pipe_and_an_outage(sync, configure, serve):
    server = serve(releases({"1.0": OLD, "2.0": NEW}))
    process = start(*configure(entry(server)))
    process.stdout.close()
    assert process.wait(60) != 0
    process.stderr.close()
    server.stop()
    assert (
        "lib 2.0: failed; an earlier run found it new: 1 include dropped"
        in sync(entry(server, retries=0)).out
    )


@pytest.mark.parametrize("blocked", ["out/lib", "public", "public/lib/explorer.html", "sync.prom"])
def test_last_success_advances_only_when_everything_was_written(sync, serve, blocked):
    server, path = serve(releases({"latest": OLD})), Path("job", blocked)

    def run():
        ran = sync(entry(server, ["latest"]), flags=["--json"], top='publish_dir = "public"\n')
        return ran.code == 0, ran.json["sites"][0]["versions"][0]["last_success"]

    _, first = run()
    deploy(server, {"latest": NEW})
    if was_folder := path.is_dir():
        shutil.rmtree(path)
        path.touch()
    else:
        path.unlink()
        path.mkdir()
    assert run() == (False, first)
    path.unlink() if was_folder else path.rmdir()
    succeeded, last = run()
    assert succeeded and last > first and metrics()[LAST_SUCCESS, "lib", "latest"] == int(last)


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")
def test_a_site_whose_process_is_killed_stops_no_other(configure, serve):
    greedy, modest = serve(releases({"1.0": OLD})), serve(releases({"1.0": OLD}))
    reached, released = stall(greedy)
    process = start(*configure(entry(greedy, ["1.0"], name="greedy"), entry(modest, ["1.0"])))
    assert reached.wait(60)
    child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    os.kill(int(child), signal.SIGKILL)  # As the kernel does when memory runs out.
    released.set()
    ran = finish(process)
    ran.failed_with(3, "greedy: Its process was killed", "memory")
    assert "lib 1.0: new" in ran.out and metrics()["doxycrawl_success", "greedy", "1.0"] == 0


def test_a_site_that_is_refused_memory_is_reported(sync, serve, monkeypatch):
    def refuse_memory():
        monkeypatch.setattr(zlib, "decompressobj", lambda *_: bytearray(1 << 60))

    server = serve(releases({"1.0": OLD}))
    server.on(r"\.map$", faults.meanwhile(refuse_memory))
    sync(entry(server)).failed_with(1, "lib: It ran out of memory")
    assert metrics()["doxycrawl_site_success", "lib"] == 0
