"""Every file that a released doxycrawl stored opens whole."""

import json
from pathlib import Path

import pytest

import crawler
from tests.support import tracker
from tests.support.doxygen import write_files
from tests.support.internals import app_files
from tests.support.needs import program
from tests.support.rows import execute
from tests.support.server import status
from tests.support.stored import unpack_stored

RELEASES = ["0.1", "0.2", "0.3"]
HAS_ENDED = 12
"""Where a seal's copy of its manifest says that the crawl ran to its end."""


def includes(graph):
    return {(each["from"], each["to"], each["certainty"]) for each in graph["includes"]}


@pytest.fixture
def same_site(serve, demo_files, monkeypatch):
    """The stored address has a port that is long closed, so a proxy answers for it."""
    latest = {f"latest/{n[4:]}": body for n, body in demo_files.items() if n.startswith("2.0/")}
    server = serve(demo_files | latest)
    monkeypatch.setenv("http_proxy", server.url)
    return server


@pytest.mark.parametrize("release", RELEASES)
def test_a_graph_keeps_every_field(release):
    unpack_stored(release)
    stored = Path("out/tidepool/2.0.json").read_text()
    written, read = json.loads(stored), json.loads(crawler.Graph.from_json(stored).to_json())
    for key in ("versions", "files", "includes", "reaches", "externals"):
        pairs = zip(written[key] or (), read[key] or (), strict=True)
        assert all(a.items() <= b.items() for a, b in pairs)
    assert len(written["includes"]) > 40


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_baseline_accepts_the_same_violations(crawl, release):
    unpack_stored(release)
    accepted = json.loads(Path("baseline.json").read_text())["accepted"]
    assert any(each.get("undetermined") for each in accepted) == (release != "0.1")
    check = "check", "--rules", "rules.toml", "out/tidepool/2.0.json", "--json"
    assert crawl(*check).code == 4
    result = crawl(*check, "--baseline", "baseline.json").json
    assert not result["violations"] and not result["stale"]
    assert result["passed"] or release == "0.1"  # It could not accept a doubt.


def test_the_seals_of_0_2_hold_and_its_graphs_and_names_are_made_anew(crawl):
    unpack_stored("0.2")
    crawl.ok("cache", "verify")
    seals = [json.loads(content) for (content,) in execute("SELECT content FROM seal")]
    assert [seal["manifest"][HAS_ENDED] for seal in seals] == [True] * 3
    assert execute("SELECT DISTINCT made_by FROM graph WHERE pages = 'names'") == [("0.2.0",)]
    declared = crawler.load_names("2.0").of("include/tidepool/store.h").declarations
    assert "tidepool::Store" in {each.name for each in declared}
    stored = json.loads(Path("out/tidepool/2.0.json").read_text())
    assert includes(crawl.ok("export", "--version", "2.0").json) == includes(stored)
    crawl.ok("cache", "verify")
    execute("UPDATE entry SET etag = 'flipped' WHERE name = 'files.html'")
    assert "its list of resources" in crawl("cache", "verify", "--json").out


def test_a_plain_crawl_of_0_3_answers_offline_and_the_next_adds_listings(crawl, same_site):
    url = unpack_stored("0.3")
    stored = json.loads(Path("out/tidepool/2.0.json").read_text())
    for asked in (crawl.ok("export", "--version", "2.0"), crawl.fetch(url, "--offline")):
        graph = json.loads(asked.out.replace(',"quoted":true', ""))  # A later field.
        assert asked.code == 0 and graph == stored
    same_site.deploy = 1  # The validators that it last saw.
    assert crawl.graph(url)["conditional"] and not same_site.asked(r"\.map$", 200)
    same_site.log.clear()
    assert crawl.graph(url)["conditional"] and len(same_site.log) == 2


def test_the_excerpts_of_0_3_answer_an_offline_check(crawl):
    program("g++")
    unpack_stored("0.3")
    crawl.ok("cache", "verify")
    states = {v["name"]: v["state"] for v in crawl.ok("cache", "list", "--json").json["versions"]}
    assert states["old"] == states["new"] == "excerpt" and states["2.0"] == "complete"
    write_files(Path("app"), app_files())
    checked = crawl("upgrade", "old", "new", "app", "--offline", "--json")
    assert checked.code == 4
    assert {each["kind"] for each in checked.json["findings"]} == {
        "header_moved",
        "name_not_included",
    }


@pytest.mark.parametrize("release", ["0.2", "0.3"])
def test_a_journal_knows_the_last_success_through_an_outage(crawl, same_site, release):
    unpack_stored(release)
    (journal,) = Path("cache/journals").iterdir()
    noted = json.loads(journal.read_text())["versions"]
    same_site.on("", status(401))
    config = Path("doxycrawl.toml")
    config.write_text(config.read_text().replace('publish_dir = "public"', "retries = 0"))
    (site,) = crawl("sync", "--json").json["sites"]
    assert {v["name"]: (v["status"], v["last_success"]) for v in site["versions"]} == {
        name: ("failed", notes["last_success"]) for name, notes in noted.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_the_job_goes_on_with_the_same_includes(crawl, same_site, release):
    unpack_stored(release)
    same_site.deploy = 1 if release == "0.3" else 0  # The validators that it last saw.
    graph = Path("out/tidepool/2.0.json")
    before = includes(json.loads(graph.read_text()))
    (site,) = crawl("sync", "--json").json["sites"]
    assert {version["status"] for version in site["versions"]} <= {"unchanged", "changed"}
    assert includes(json.loads(graph.read_text())) == before
    assert release == "0.1" or not same_site.asked(r"\.map$", 200)
    assert crawl("sync").out.count("its diff is now") == 0  # The first run has said it all.
    assert release == "0.1" or len(list(Path("public/tidepool").glob("move-*.html"))) == 1


@pytest.mark.parametrize("release", ["0.2", "0.3"])
def test_a_tracker_keeps_its_entries_and_its_move(crawl, release):
    unpack_stored(release)
    before = set(tracker.ids("public").values())
    (move,) = Path("public/tidepool").glob("move-*.html")
    assert crawl.ok("publish", "--config", "doxycrawl.toml", "--json").json["written"]
    assert set(tracker.ids("public").values()) == before and len(before) == 3
    assert list(Path("public/tidepool").glob("move-*.html")) == [move]
    assert move.name in Path("public/tidepool/index.html").read_text()
    assert "added" in tracker.words(move)
    tracker.assert_links_resolve("public")


@pytest.mark.parametrize("release", ["0.2", "0.3"])
def test_a_reader_leaves_format_1_as_it_is_and_a_writer_migrates_it(crawl, release):
    def report():
        return [crawl.ok("cache", command, "--json").json for command in ("list", "verify")]

    def rows():
        queries = ("* FROM entry", "* FROM graph", "id FROM manifest", "manifest FROM seal")
        return [execute(f"SELECT {query}") for query in queries]

    unpack_stored(release)
    stored, reported = rows(), report()
    assert execute("PRAGMA user_version") == [(1,)]
    names = [version["name"] for version in reported[0]["versions"]]
    assert [(len(names),)] == execute("SELECT count(*) FROM manifest")
    assert not any(":" in name for name in names)  # Format 1 had `excerpt:` in some.

    assert crawl.ok("cache", "prune", "--json").json["removed"] == []
    assert execute("PRAGMA user_version") == [(2,)]
    assert (rows(), report()) == (stored, reported)
    crawl.ok("cache", "prune", *(f"--version={name}" for name in names))
    assert rows() == [[]] * 4
