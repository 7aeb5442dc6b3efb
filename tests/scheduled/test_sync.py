import json
from pathlib import Path

import pytest

from tests.support import model
from tests.support import server as faults
from tests.support.answers import DEMO, assert_exact, release_as
from tests.support.doxygen import write_files
from tests.support.internals import site_files
from tests.support.releases import NEW, OLD, deploy, entry, metrics, releases, states


def output(name):
    return json.loads(Path("job/out/lib", name).read_text())


@pytest.mark.slow
def test_sync_follows_a_site_through_its_releases(sync, crawl, serve):
    index = {"index.html": site_files()["index.html"]}
    server = serve(index | release_as("1.0", "1.0") | release_as("latest", "1.0"))
    first = sync(entry(server))
    assert first.code == 0 and "lib 1.0: new, 29 files, 43 includes" in first.out

    server.deploy += 1
    written = Path("job/out/lib/1.0.json").stat().st_mtime_ns
    quiet = sync(entry(server))
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
    assert Path("job/out/lib/1.0.json").stat().st_mtime_ns == written

    server.content = site_files() | release_as("latest", "2.0")
    server.deploy += 1
    lines = sync(entry(server)).out.splitlines()
    assert [line.split(",")[0] for line in lines] == ["lib latest: changed", "lib 2.0: new"]
    assert all("since 1.0" in line for line in lines)
    assert_exact(output("latest.json"), DEMO["2.0"])
    assert "no longer includes" in Path("job/out/lib/2.0.diff.md").read_text()

    server.content = {"index.html": b'<a href="2.0/">2.0</a>'}
    server.content |= release_as("2.0", "2.0") | release_as("latest", "2.0")
    assert [sync(entry(server)).out[:13] for _ in range(2)] == ["lib 1.0: gone", ""]
    ran = sync(entry(server), flags=["--json"])
    assert ran.code == 0
    assert states(ran) == {"1.0": "gone", "2.0": "unchanged", "latest": "unchanged"}
    crawl.ok("deps", "store.h", "--version", "1.0", "--cache-dir", "job/store")


@pytest.mark.slow
def test_a_failing_site_stops_no_other_and_keeps_its_last_success(sync, site, serve):
    other = serve(site_files())
    sites = (entry(other, ["1.0", "2.0"], name="down"), entry(site, ["2.0", "9.9"], pages="all"))
    assert sync(*sites).code == 3
    succeeded = metrics()["doxycrawl_last_success_timestamp_seconds", "down", "2.0"]
    other.stop()
    ran = sync(*sites, flags=["--json"])
    assert ran.code == 3 and "Cannot reach" in ran.err and "no version 9.9" in ran.err
    assert [each["status"] for each in ran.json["sites"]] == ["failed", "partial"]
    assert output("2.0.json")["externals"]
    assert metrics()["doxycrawl_last_success_timestamp_seconds", "down", "2.0"] == succeeded > 0
    assert metrics()["doxycrawl_success", "down", "2.0"] == 0
    assert metrics()["doxycrawl_success", "lib", "2.0"] == 1
    assert sync(sites[0]).code == 1


def test_a_range_takes_in_new_releases_and_leaves_older_ones_alone(sync, serve):
    server = serve(releases({"1.0": OLD, "2.0": NEW, "latest": NEW}))
    job = entry(server, ["2.0..", "latest"])
    assert states(sync(job, flags=["--json"])) == {"2.0": "new", "latest": "new"}
    deploy(server, {"2.0": NEW, "3.0": OLD, "latest": NEW})
    assert sync(job).out.startswith("lib 3.0: new")


def test_a_list_of_versions_that_was_guessed_is_mentioned_once(sync, serve):
    job = entry(serve(releases({"latest": OLD}, listed=[])))
    assert ["may be incomplete" in sync(job).err for _ in range(2)] == [True, False]


def test_a_partial_graph_never_replaces_a_good_one(sync, site):
    sync(entry(site, ["2.0"]))
    good = output("2.0.json")
    site.deploy += 1
    site.on("store_8cpp", faults.status(500))
    ran = sync(entry(site, ["2.0"]))
    assert ran.code == 3 and "store_8cpp__incl.map" in ran.err and output("2.0.json") == good
    site.heal()
    assert sync(entry(site, ["2.0"])).out == ""


def test_rules_run_on_the_newest_version(sync, site, tmp_path):
    rule = '[[rule]]\nname = "p"\nkind = "forbidden"\nfrom = ["include/**"]\nto = ["src/**"]\n'
    write_files(tmp_path, {"job/rules.toml": rule})
    ran = sync(entry(site, rules="rules.toml"))
    assert ran.code == 4 and ran.out.count("writer.h -> src/storage/page.h") == 1
    assert metrics()["doxycrawl_violations", "lib", "2.0"] == 1


def test_keeps_providing_compares_with_the_release_before(sync, site, tmp_path):
    rule = '[[rule]]\nname = "k"\nkind = "keeps-providing"\nfrom = ["include/**"]\n'
    write_files(tmp_path, {"job/rules.toml": rule})
    assert sync(entry(site, ["1.0"], rules="rules.toml", listings="all")).code == 0
    ran = sync(entry(site, ["1.0", "2.0"], rules="rules.toml", listings="all"))
    assert ran.code == 4 and "ReadAll" in ran.out


@pytest.mark.parametrize("code", [403, 200])
def test_a_cached_version_that_is_refused_has_failed_and_is_not_gone(sync, site, tmp_path, code):
    write_files(tmp_path, {"job/rules.toml": '[[rule]]\nname = "c"\nkind = "no-cycles"\n'})
    sync(entry(site))
    site.on(r"^2\.0/", faults.status(code))
    ran = sync(entry(site, rules="rules.toml"))
    assert (ran.code, ran.out) == (3, "") and "cannot check 2.0" in ran.err
    assert metrics()["doxycrawl_success", "lib", "2.0"] == 0


def test_a_broken_version_blocks_no_other(sync, serve):
    includes = {f"f{n}.cpp": ["a.h"] for n in range(200)} | {"a.h": []}
    server = serve(model.write_site(includes, prefix="1.0/") | release_as("2.0", "2.0"))
    server.on(r"^1\.0/.*_8", faults.status(500))
    assert sync(entry(server, ["1.0", "2.0"])).code == 3
    assert_exact(output("2.0.json"), DEMO["2.0"])


def test_a_metrics_file_that_cannot_be_written_loses_no_report(sync, site):
    ran = sync(entry(site, ["2.0"]), flags=["--metrics-file", "job/sync.toml/x"])
    assert ran.code == 3 and "2.0: new" in ran.out and "Cannot write" in ran.err


def test_each_site_gets_its_own_credentials_only(sync, site, serve, monkeypatch):
    private = serve(site_files())
    sites = (entry(site, ["2.0"]), entry(private, ["2.0"], name="private", token_env="DOCS_TOKEN"))
    assert "DOCS_TOKEN is not set" in sync(*sites).err
    monkeypatch.setenv("DOCS_TOKEN", "one")
    monkeypatch.setenv("CRAWL_TOKEN", "all")
    assert sync(*sites).code == 0
    assert {seen.headers.get("Authorization") for seen in site.log} == {None}
    assert {seen.headers.get("Authorization") for seen in private.log} == {"Bearer one"}


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [
        ({"verisons": "all"}, "'verisons'. Did you mean versions?"),
        ({"versions": [24.02]}, "Put it in quotes"),
        ({"versions": "2.0..1.0"}, "runs backwards"),
        ({"name": "../up"}, "becomes a folder"),
        ({"concurrency": 0}, "more than 0"),
        ({"pages": "some"}, "pages"),
        ({"rules": "none.toml"}, "Cannot read"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_any_request(sync, site, mistake, phrase):
    sync(entry(site, name="first"), entry(site) | mistake).failed_with(2, "site 2", phrase)
    assert not site.log
