import json
import os
from pathlib import Path

import pytest

from tests.support import server as faults
from tests.support.answers import DEMO, assert_exact
from tests.support.doxygen import write_files
from tests.support.rows import execute

MARKER = "doxycrawl-cache.txt"


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def cached(crawl):
    return [version["name"] for version in crawl.ok("cache", "list", "--json").json["versions"]]


@pytest.mark.parametrize("where", ["marker", "database"])
def test_a_newer_format_is_refused_untouched(crawl, site, where):
    crawl.graph(site)
    if where == "marker":
        Path("cache", MARKER).write_text("doxycrawl cache format 3\n")
    else:
        execute("PRAGMA user_version = 3")
    before = snapshot("cache")
    for ran in (crawl.fetch(site), crawl("top"), crawl("cache", "prune")):
        ran.failed_with(1, "format 3", "Upgrade")
    assert snapshot("cache") == before


def test_a_copy_that_is_read_only_works_offline(crawl, site, tmp_path, monkeypatch):
    online = crawl.fetch(site).out
    copy = write_files(
        tmp_path / "copy", {n: Path("cache", n).read_bytes() for n in (MARKER, "cache.sqlite")}
    )
    for path in (*copy.iterdir(), copy):
        path.chmod(0o555)
    # Root may write anywhere, so tell it what everyone else is told.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    before, changed_at = snapshot(copy), copy.stat().st_mtime_ns
    assert crawl.fetch(site, "--offline", "--cache-dir", copy).out == online
    crawl.ok("cache", "verify", "--cache-dir", copy)
    assert (snapshot(copy), copy.stat().st_mtime_ns) == (before, changed_at)


@pytest.mark.parametrize(
    "damage", ["UPDATE body SET zstd = x'00'", "UPDATE body SET sha256 = x'00'", "DELETE FROM body"]
)
def test_a_damaged_entry_is_named_offline_and_fetched_again_online(crawl, site, damage):
    good = crawl.fetch(site).out
    execute(f"{damage} WHERE id = (SELECT body FROM entry WHERE name = 'store_8cpp__incl.map')")
    verified = crawl("cache", "verify")
    assert (
        verified.code == 3
        and "store_8cpp__incl.map" in verified.out
        and "crawl --version" in verified.err
    )
    offline = crawl.fetch(site, "--offline")
    assert offline.code == 3 and "store_8cpp__incl.map: its cached copy is damaged" in offline.err
    crawl("cache", "export", "--output", "out").failed_with(1, "damaged")
    site.heal()
    assert crawl.fetch(site).out == good
    assert site.asked(r"\.map") == ["2.0/store_8cpp__incl.map"]
    crawl.ok("cache", "verify")


def test_any_crawl_clears_damage_to_a_page_that_it_does_not_need(crawl, site):
    crawl.graph(site, "--pages", "all")
    execute("DELETE FROM body WHERE id = (SELECT body FROM entry WHERE name = 'log_8cpp.html')")
    crawl.graph(site)
    crawl.ok("cache", "verify")
    crawl("cache", "verify", "--cache-dir", "typo").failed_with(1, "no cache in")


def test_a_damaged_graph_is_never_used(crawl, site):
    good = crawl.fetch(site).out
    execute("UPDATE body SET zstd = x'00' WHERE id IN (SELECT body FROM graph)")
    crawl("top").failed_with(1, "damaged", "crawl --version 2.0")
    assert crawl.fetch(site).out == good
    crawl.ok("top")


def test_a_damaged_index_is_a_clear_error(crawl, site):
    crawl.graph(site)
    Path("cache/cache.sqlite").write_bytes(b"not a database" * 100)
    for ran in (crawl.fetch(site), crawl("top"), crawl("cache", "verify")):
        ran.failed_with(1, "is damaged", "crawl again")


def test_prune(crawl, site):
    crawl.graph(site, "--version", "1.0")
    before = execute("SELECT count(*) FROM body")
    assert crawl.ok("cache", "prune", "--json").json["removed"] == []
    assert crawl.ok("cache", "prune", "--older-than", 1, "--json").json["removed"] == []
    assert "1.0" in crawl.ok("cache", "prune", "--keep", 1, "--dry-run").out
    assert cached(crawl) == ["1.0", "2.0"]
    crawl.ok("cache", "prune", "--keep", 1)
    assert cached(crawl) == ["2.0"] and execute("SELECT count(*) FROM body") < before
    assert_exact(crawl.graph(site, "--offline"), DEMO["2.0"])
    crawl.ok("cache", "prune", "--version", "2.0")
    assert cached(crawl) == [] and execute("SELECT count(*) FROM body") == [(0,)]


def test_republishing_does_not_grow_the_cache(crawl, site):
    crawl.graph(site)
    before = execute("SELECT count(*) FROM body")
    site.content = {name: body + b"\n" for name, body in site.content.items()}
    crawl.graph(site)
    assert execute("SELECT count(*) FROM body") == before


def test_an_export_can_itself_be_crawled(crawl, site):
    crawl.graph(site)
    crawl.ok("cache", "export", "--output", "out")
    assert all(site.content[f"2.0/{path.name}"] == body for path, body in snapshot("out").items())
    crawl("cache", "export", "out").failed_with(2, "not an empty folder")
    assert_exact(crawl.graph("out", version=None), DEMO["2.0"])


def test_a_partial_version_is_not_exported(crawl, site):
    site.on("store_8cpp", faults.status(500))
    crawl.fetch(site)
    crawl("cache", "export", "out").failed_with(1, "incomplete")


def test_no_name_from_a_server_leaves_the_cache_or_the_export(crawl, site, tmp_path):
    listing = site.content["2.0/files.html"].replace(b'"log_8h.html"', b'"../../escape.html"')
    site.content["2.0/files.html"] = listing.replace(b'"log_8cpp.html"', b'"%2e%2e/escape.html"')
    crawl.graph(site, "--pages", "all")
    crawl.ok("cache", "export", "deep/out")
    assert not site.asked("escape") and not list(tmp_path.rglob("*escape*"))
    execute("UPDATE entry SET name = '../escape' WHERE name = 'store_8h.html'")
    crawl("cache", "export", "deep/again").failed_with(1, "unsafe name")


def test_where_the_cache_is(crawl, tmp_path, monkeypatch):
    def folder(*flags):
        return Path(crawl.ok("cache", "list", "--json", *flags).json["cache_dir"])

    assert folder("--cache-dir", "given") == tmp_path / "given"
    monkeypatch.delenv("CRAWL_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "cache").mkdir()
    assert folder().is_relative_to(tmp_path / "home") and "doxycrawl" in folder().parts
    write_files(tmp_path, {f"cache/{MARKER}": "doxycrawl cache format 1"})
    assert folder() == tmp_path / "cache"


def test_questions_need_a_site_only_when_there_are_several(crawl, site, serve):
    crawl.graph(site)
    crawl.graph(serve(site.content), version="1.0")
    crawl("top").failed_with(2, "several sites", site.url)
    assert json.loads(crawl.ok("top", "--base-url", site.url, "--json").out)["version"] == "2.0"
