import os
import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

import crawler
from crawler import publish
from tests.support import model
from tests.support import server as faults
from tests.support.answers import graph_of, release_as
from tests.support.doxygen import write_files
from tests.support.internals import record_comparisons, strip_private_details
from tests.support.releases import NEW, NEWER, OLD, deploy, entry, releases
from tests.support.tracker import assert_links_resolve, feed, files, ids, page, rewritten, words

PUBLISHING = 'publish_dir = "../public"\n'


def test_a_tracker_follows_releases_an_outage_and_moves_of_latest(sync, crawl, serve):
    server = serve()

    def day(versions=None):
        if versions:
            deploy(server, versions)
        before = files("public")
        ran = sync(entry(server, pages="all", retries=0), top=PUBLISHING)
        assert assert_links_resolve("public") > 10
        return ran.code, rewritten(before, files("public"))

    day({"1.0": OLD, "latest": OLD})
    first, feed_id = ids("public"), feed("public").feed.id
    assert set(first) == {"lib 1.0", "lib latest"}
    assert day({"1.0": OLD, "latest": OLD})[1] <= {"index.html"}

    day({"1.0": OLD, "2.0": NEW, "latest": NEW})
    second = ids("public")
    assert set(list(second)[:2]) == {"lib 2.0", "lib: latest changed"}
    assert first.items() < second.items()
    release = next(each for each in feed("public").entries if each.title == "lib 2.0")
    assert "may break users" in release.summary and "include/buf.h" in release.summary
    assert "2.0 May break users 1 include dropped" in words("public/index.html")

    server.on("", faults.status(503))
    assert day() == (1, {"index.html", "lib/index.html"})
    assert re.search(
        r"check, on .* UTC, failed for .*2\.0", words("public/lib/index.html", ".notice")
    )
    assert "Check failed Last complete on" in words("public/index.html")
    crawl.ok("publish", "--config", "job/sync.toml")
    assert "Check failed" in words("public/index.html")
    server.heal()

    (move,) = Path("public/lib").glob("move-*.html")
    code, changed = day({"1.0": OLD, "2.0": NEW, "latest": OLD})
    assert code == 0 and not changed & {f"lib/{move.name}", "lib/changes-2.0.html"}
    day({"1.0": OLD, "2.0": NEW, "latest": NEW})
    entries = feed("public").entries
    assert [each.title for each in entries].count("lib: latest changed") == 3
    assert set(second.values()) < {each.id for each in entries}
    assert feed("public").feed.id == feed_id


def test_the_demo_s_releases_with_a_latest_that_names_them(crawl, serve):
    server = serve(release_as("1.0", "1.0") | release_as("latest", "1.0"))
    for version in ("1.0", "latest"):
        crawl.graph(server, "--listings", "all", version=version)
    crawl.ok("publish", "--output", "public")
    assert list(ids("public")) == ["Tidepool 1.0"]

    server.content = release_as("2.0", "2.0") | release_as("latest", "2.0")
    server.deploy += 1
    for version in ("2.0", "latest"):
        crawl.graph(server, "--listings", "all", version=version)
    server.stop()
    printed = crawl.ok("publish", "--output", "public", "--json").json
    assert printed["output"] == "public"
    assert printed["pages"] == len(list(Path("public").rglob("*.html"))) == 5
    assert "Tidepool: latest moved from 1.0 to 2.0" in ids("public")
    for summary in (each.summary for each in feed("public").entries[:2]):
        assert "io/csv.h" in summary and "ReadAll" in summary

    reached = crawler.deps(crawler.load("2.0"), "tidepool.h", transitive=True).files
    charts = words("public/tidepool/index.html", "figure")
    assert "All files on the site 31 +2 since 1.0" in charts
    assert f"include/tidepool/tidepool.h {len(reached)} files" in charts


@pytest.fixture
def cached(crawl, serve):
    """Crawls releases into the cache, each call from a site of its own."""

    def fetch(versions, *flags):
        server = serve(releases(versions))
        for version in versions:
            crawl.graph(server, *flags, version=version)
        return server

    return fetch


def test_a_helper_for_tests_is_no_main_header(crawl, cached):
    headers = {f"include/{name}.h": ["include/base.h"] for name in ("a", "b", "latest", "z")}
    cached({"1.0": headers | {"include/TestUtils.h": [*headers], "include/base.h": []}})
    crawl.ok("publish", "--output", "public")
    (library,) = Path("public").glob("*/index.html")
    assert "latest.h" in words(library) and "TestUtils" not in words(library)


def test_third_party_headers_by_library_and_unread_is_not_none(crawl, cached, configure):
    eigen = cached({"1.0": OLD}, "--pages", "all")
    boost = cached({"1.0": {"a.h": ["boost/any.hpp", "boost/tuple.hpp"]}}, "--pages", "all")
    unread = cached({"1.0": OLD}, "--pages", "none")
    names = {"a": eigen, "b": boost, "c": unread, "d": "no-such-folder"}
    configure(*(entry(server, name=name) for name, server in names.items()))
    flags = ("--output", "public", "--config", "job/sync.toml", "--cache-dir", "cache")
    crawl.ok("publish", *flags)
    cells = words("public/index.html", ".matrix th, .matrix td")
    assert cells == "Header or folder a b c boost/ · 1 ? Eigen/ 1 · ?"
    assert "None yet Not crawled yet Never" in words("public/index.html")

    everything = ids("public")
    crawl.ok("publish", *flags, "--site", "b")
    assert list(ids("public")) == ["b 1.0"]
    crawl.ok("publish", "--output", "public")
    assert ids("public") == everything
    assert_links_resolve("public")
    crawl.ok("publish", "--output", "anew", "--url", "https://me:secret@example.org/t")
    assert set(ids("anew").values()) == set(everything.values())
    assert all(each.link.startswith("https://example.org/t/") for each in feed("anew").entries)


def test_a_new_release_is_compared_alone_and_linked_from_the_one_before(crawl, cached, monkeypatch):
    server = cached({"1.0": OLD, "2.0": NEW, "3.0": OLD})
    publish("public")
    deploy(server, {"1.0": OLD, "2.0": NEW, "3.0": OLD, "4.0": NEWER})
    crawl.ok("--base-url", server.url, "--version", "all")
    compared = record_comparisons(monkeypatch)
    written = [name.rpartition("/")[2] for name in publish("public").written]
    assert compared == [("3.0", "4.0")]
    assert written[:3] == ["changes-3.0.html", "changes-4.0.html", "explorer.html"]
    assert written[3:] == ["index.html", "feed.xml", "index.html"]
    (third,) = Path("public").glob("*/changes-3.0.html")
    links = {a.attributes["rel"]: a.attributes["href"] for a in page(third).css(".neighbours a")}
    assert links == {"prev": "changes-2.0.html", "next": "changes-4.0.html"}
    assert "Compared with 3.0" in feed("public").entries[0].summary


def test_pruned_releases_keep_their_entries_and_changes(crawl, cached):
    cached({"1.0": OLD, "2.0": NEW, "3.0": NEWER})
    publish("public")
    before = files("public")["feed.xml"]
    crawl.ok("cache", "prune", "--keep", "1")
    assert publish("public").pages == 5 and files("public")["feed.xml"] == before
    next(Path("public").glob("*/changes-2.0.html")).unlink()
    assert publish("public").pages == 4
    assert_links_resolve("public")


def test_an_entry_is_updated_when_its_base_recovers(sync, serve):
    server = serve(releases({"1.0": OLD, "2.0": NEW}))
    server.on(r"^1\.0/.*net", faults.status(500))
    sync(entry(server, retries=0), top=PUBLISHING)
    partial = feed("public").entries[0]
    assert "Incomplete" in words("public/index.html") and "may break users" not in partial.summary
    server.heal()
    sync(entry(server), top=PUBLISHING)
    recovered = feed("public").entries[0]
    assert (recovered.id, recovered.published) == (partial.id, partial.published)
    assert "may break users" in recovered.summary


def test_a_run_that_dies_at_any_write_leaves_a_working_site(crawl, cached, monkeypatch):
    server = cached({"1.0": OLD, "latest": OLD})
    rename = os.replace  # Each write ends with it.

    def die_at_each_write():
        """Each attempt gets one write further, so one run's worth of work tries every point."""
        left, deaths = [], 0

        def write_once(draft, path):
            if not left:
                raise KeyboardInterrupt
            rename(draft, path)
            left.pop()

        monkeypatch.setattr(os, "replace", write_once)
        while deaths < 50:
            left.append(1)
            try:
                publish("public")
                return deaths
            except KeyboardInterrupt:
                deaths += 1
            if Path("public/index.html").exists():
                assert_links_resolve("public")
        pytest.fail("it makes no progress")

    assert die_at_each_write() > 5
    deploy(server, {"1.0": OLD, "2.0": NEW, "latest": NEW})
    crawl.ok("--base-url", server.url, "--version", "all")
    assert die_at_each_write() > 5
    assert len(ids("public")) == len(feed("public").entries) == 4


def test_other_people_s_files_are_left_alone(crawl, cached, configure, tmp_path):
    configure(entry(cached({"1.0": OLD, "2.0": NEW})))
    run = ("publish", "--output", "public", "--config", "job/sync.toml", "--cache-dir", "cache")
    theirs = {"CNAME": "x", "lib/index.html": "mine", "lib-2/old.html": "mine", "index.html": "x"}
    write_files(tmp_path / "public", theirs)
    before = files("public")
    crawl(*run).failed_with(2, "index.html was not written by doxycrawl")
    assert files("public") == before

    Path("public/index.html").unlink()
    del before["index.html"]
    crawl.ok(*run)
    assert before.items() < files("public").items()
    Path("public/lib-2/changes-2.0.html").write_text("mine")
    crawl(*run).failed_with(1, "changes-2.0.html was not written by doxycrawl")
    assert Path("public/lib-2/changes-2.0.html").read_text() == "mine"


def test_hostile_names_stay_text(crawl, serve, monkeypatch):
    monkeypatch.setattr(model, "stem", lambda path: path.encode().hex())
    evil = "<img src=x onerror=alert(1)>&amp;]]>{{7*7}}{}'\""
    version = "Next-<b>&#?'"

    def build(name, includes):
        files = model.write_site(includes, prefix=f"{name}/")
        banner = evil.replace("&", "&amp;").replace("<", "&lt;") + "&#1;\u202e"
        title = f'<body><div id="projectname">{banner}</div>'.encode()
        return {path: body.replace(b"<body>", title) for path, body in files.items()}

    old = {f"{evil}.h": ["b.h"], "a.h": [f"{evil}.h"], "b.h": []}
    new = {"a.h": [f"{evil}/x.h"], "b.h": []}
    server = serve(build("1.0", old) | build("2.0", new) | build(version, new))
    for name in ("1.0", "2.0", version):
        crawl.graph(server, "--pages", "all", version=name)
    publish("public")
    assert_links_resolve("public")
    for path in Path("public").rglob("*.html"):
        assert not page(path).css("img, [onerror]")
        if path.name != "explorer.html":
            assert evil in words(path) and not page(path).css("script, b")
            assert "\u202e" not in path.read_text("utf-8")
    newest = feed("public").entries[0]
    assert newest.title.startswith(evil) and any(title.endswith(version) for title in ids("public"))
    assert newest.title_detail.type == "text/plain"
    assert "&lt;img" in newest.summary and "<img" not in newest.summary


def test_no_credential_or_local_path_is_published(sync, serve, tmp_path, monkeypatch):
    def absolute(includes):
        at = lambda name: f"{tmp_path}/work/{name}" if name in includes else name  # noqa: E731
        return {at(path): [*map(at, targets)] for path, targets in includes.items()}

    write_files(tmp_path / "docs", releases({"1.0": absolute(OLD), "latest": absolute(NEW)}))
    private = serve(releases({"1.0": OLD}))
    monkeypatch.setenv("DOCS_TOKEN", "t0ken")
    sites = (
        entry("../docs", ["1.0", "latest", "9.9"]),
        entry(private.url.replace("//", "//me:hunter2@"), ["1.0"], name="private"),
        entry("../missing", name="missing", token_env="DOCS_TOKEN"),
    )
    assert str(tmp_path) in sync(*sites, top=PUBLISHING).err
    assert "include/net.h" in words("public/lib/index.html")
    for name, (_, content) in files("public").items():
        for secret in (tmp_path.name, "file:/", "hunter2", "t0ken"):
            assert secret.encode() not in content, (name, secret)


@pytest.mark.parametrize(
    "renamed",
    [
        {"/home/me/lib/include/a.h": "include/a.h", "/home/me/lib/src/b.c": "src/b.c"},
        {"C:/Users/me/a.h": "a.h", "src/b.c": "src/b.c"},
        {"/home/me/a.h": "a.h", "/home/me/b.h": "b.h", "/usr/include/a.h": "tree-2/a.h"},
    ],
)
def test_absolute_paths_start_at_their_common_folder(renamed):
    first, *others = renamed
    graph = graph_of({first: others}, externals=[(first, "/home/me/config.h")])
    noted = tuple(replace(file, notes=(f"{first} is odd",)) for file in graph.files)
    public, _ = strip_private_details(replace(graph, files=noted), None, linked=True)
    assert [file.path for file in public.files] == sorted(renamed.values())
    assert {include.target for include in public.includes} == {renamed[path] for path in others}
    assert b"/me/" not in public.to_json()


def test_mistakes_are_named_and_lose_nothing(crawl, cached):
    crawl("publish", "--output", "public").failed_with(1, "It is empty")
    assert not Path("public").exists()
    cached({"1.0": OLD})
    crawl("publish").failed_with(2, "--output")
    crawl("publish", "--output", "public", "--url", "example.org").failed_with(2, "https://")
    crawl("publish", "--output", "public", "--base-url", "other").failed_with(1, "Cached sites")
    crawl.ok("publish", "--output", "public")
    (record,) = Path("public").glob("*/.doxycrawl/library.json")
    record.write_bytes(b"{\xff")
    crawl("publish", "--output", "public").failed_with(1, "is damaged", "Restore it")
    shutil.rmtree(record.parent)
    assert crawl.ok("publish", "--output", "public", "--json").json["pages"] == 3


@pytest.fixture
def published_demo(crawl, site):
    crawl.ok("--base-url", site.url, "--version", "all", "--listings", "headers")
    publish("public")


def test_the_tracker_works_from_disk_on_a_phone(published_demo, browser):
    tab, problems = browser.new_page(viewport={"width": 400, "height": 800}), []
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda sent: sent.url.endswith(".html") or problems.append(sent.url))
    tab.goto(Path("public/index.html").absolute().as_uri())
    for link in ("Tidepool", "All changes", "Open in the explorer"):
        assert tab.evaluate("document.documentElement.scrollWidth") <= 400
        tab.get_by_role("link", name=link, exact=True).first.click()
    tab.get_by_text("retention.h").first.wait_for()
    assert not problems


def test_the_main_headers_are_the_namesake_and_then_the_most_used(crawl, cached):
    parts = [f"include/armnn/Part{n}.hpp" for n in range(9)]
    headers = {
        "include/armnn/ArmNN.hpp": parts[:2],
        "include/armnn/Rare.hpp": parts,
        "include/armnn/Used.hpp": parts[:5],
    }
    users = {f"src/user{n}.cpp": ["include/armnn/Used.hpp"] for n in range(3)}
    cached({"1.0": headers | users | {part: [] for part in parts}})
    crawl.ok("publish", "--output", "public")
    (library,) = Path("public").glob("*/index.html")
    assert re.findall(r"(\w+)\.hpp", words(library, "figure"))[:3] == ["ArmNN", "Used", "Rare"]
