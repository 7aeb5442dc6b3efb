"""Whole processes that are killed, starved, or run side by side."""

import gzip
import random
import signal
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from tests.support import model
from tests.support import server as faults
from tests.support.commands import finish, start
from tests.support.rows import DATABASE, cached_resources

resource = pytest.importorskip("resource", reason="needs POSIX signals and resource limits")


@pytest.fixture
def big(serve):
    rng = random.Random(0)
    includes = {f"f{n}.h": [f"f{t}.h" for t in rng.sample(range(n), min(n, 3))] for n in range(150)}
    return serve(model.write_site(includes, prefix="2.0/"))


@pytest.fixture
def clean(crawl, big):
    graph = crawl.fetch(big, "--cache-dir", "clean").out
    big.heal()
    return graph


def launch(server, *flags, **options):
    return start("--base-url", server.url, "--version", "2.0", "--output", "-", *flags, **options)


def stall_after(server, count):
    """Returns an event that is set once `count` requests came in, and one that ends the stall."""
    reached, resume = threading.Event(), threading.Event()

    def stall():
        if len(server.log) > count:
            reached.set()
            resume.wait(60)

    server.on("", faults.meanwhile(stall))
    return reached, resume


def stored():
    return {name for name, body in cached_resources() if body}


@pytest.mark.parametrize("progress", [0, 0.5, 1], ids=["first request", "halfway", "last request"])
def test_a_crawl_that_is_killed_is_completed_by_the_next(crawl, site, progress):
    clean = crawl.fetch(site, "--cache-dir", "clean").out
    answered = round(progress * (len(site.log) - 1))
    site.heal()
    reached, resume = stall_after(site, answered)
    process = launch(site)
    assert reached.wait(60)
    process.kill()
    assert finish(process).code == -signal.SIGKILL
    resume.set()

    crawl.ok("cache", "verify")
    assert crawl("export").code == 1  # Half a crawl does not pass for a version.
    kept = stored()
    site.heal()
    assert crawl.fetch(site).out == clean
    assert not kept.intersection(site.asked("_8"))
    crawl.ok("cache", "verify")


@pytest.mark.slow
def test_after_sigkill_at_random_moments_only_what_is_missing_is_fetched(crawl, big, clean):
    rng, kept = random.Random(1), set()
    for _ in range(5):
        big.heal()
        moment, reached = rng.randrange(2, 55), threading.Event()

        def slowly(moment=moment, reached=reached):
            time.sleep(0.02)
            if len(big.log) >= moment:
                reached.set()

        big.on("", faults.meanwhile(slowly))
        process = launch(big, "--concurrency", 4)
        assert reached.wait(60)
        process.kill()
        finish(process)
        assert not kept.intersection(big.asked("_8"))
        kept = stored()
        crawl.ok("cache", "verify")
    assert len(kept) > 20
    big.heal()
    assert crawl.fetch(big).out == clean
    assert not kept.intersection(big.asked("_8"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_stops_a_stalled_crawl_and_keeps_its_progress(crawl, big, clean, number):
    reached, resume = stall_after(big, 100)
    process = launch(big)
    assert reached.wait(60)
    process.send_signal(number)
    ran = finish(process)
    resume.set()
    assert ran.code == 128 + number and "Traceback" not in ran.err
    assert len(stored()) > 50
    crawl("top").failed_with(1, "crawl --version 2.0")
    big.heal()
    assert crawl.fetch(big).out == clean


@pytest.mark.slow
def test_a_signal_stops_a_crawl_that_waits_for_the_database(crawl, big):
    crawl.graph(big)
    reached, resume = stall_after(big, len(big.log) + 1)
    resume.set()
    with closing(sqlite3.connect(DATABASE)) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        process = launch(big)
        assert reached.wait(60)
        time.sleep(0.5)
        process.terminate()
        assert process.wait(30) == 143


@pytest.mark.slow
def test_two_runs_at_once_share_the_work(big, clean):
    runs = [finish(process) for process in [launch(big) for _ in range(3)]]
    assert [(ran.code, ran.out) for ran in runs] == [(0, clean)] * 3
    assert len(big.asked(r"\.map")) == len(set(big.asked(r"\.map")))


@pytest.mark.slow
def test_a_reader_sees_the_last_good_graph_during_a_crawl(crawl, big, clean):
    crawl.graph(big)
    big.heal()
    big.deploy += 1
    reached, resume = stall_after(big, 100)
    process = launch(big)
    assert reached.wait(60)
    assert crawl.fetch(big, "--offline").out == crawl.ok("export").out == clean
    crawl("cache", "prune", "--version", "2.0").failed_with(1, "being crawled")
    resume.set()
    assert finish(process).out == clean


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


@pytest.mark.slow
def test_a_full_disk_ends_the_run_and_keeps_the_last_good_graph(crawl, big, clean):
    crawl.graph(big)
    big.content = {name: body + b"\n" for name, body in big.content.items()}
    ran = finish(launch(big, **limited(resource.RLIMIT_FSIZE, 200_000)))
    ran.failed_with(1, "Cannot use the cache", "disk is not full")
    assert crawl.fetch(big, "--offline").out == clean
    assert crawl.fetch(big).out == clean


@pytest.mark.slow
def test_questions_are_answered_on_a_disk_with_no_room_at_all(crawl, big, clean):
    crawl.graph(big)
    assert finish(start("export", **limited(resource.RLIMIT_FSIZE, 0))).out == clean


@pytest.mark.slow
def test_bombs_are_refused_under_a_memory_cap(big):
    bomb = gzip.compress(b"\0" * 50_000_000) * 40
    boxes = b'<map id="f9.h">' + b'<area shape="rect" id="node2" href="$a.html"/>\n' * 600_000
    big.on(r"f[1-3]_8h__incl", faults.status(200, {"Content-Encoding": "gzip"}, bomb))
    big.on(r"f9_8h__incl", faults.status(200, body=boxes + b"</map>"))
    ran = finish(launch(big, **limited(resource.RLIMIT_DATA, 400_000_000)))
    assert ran.code == 3 and ran.err.count("--max-body-mb") == 3 and "--max-boxes" in ran.err
