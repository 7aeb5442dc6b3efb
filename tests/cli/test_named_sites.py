"""The ways to name a site and its versions, and where credentials and advice may lead."""

import shlex

import pytest

from tests.support.answers import release_as
from tests.support.doxygen import write_files
from tests.support.internals import DEFAULT_BASE_URL, site_files


def names(ran):
    return [version["name"] for version in ran.json["versions"]]


@pytest.fixture
def configured(site, serve, tmp_path, monkeypatch):
    other = serve(release_as("html", "1.0"))
    text = f"""cache_dir = "store"
        [[site]]
        name = "tide"
        base_url = "{site.url}"
        versions = "all"
        pages = "all"
        token_env = "DOCS_TOKEN"
        [[site]]
        name = "other"
        base_url = "{other.url}"
    """
    write_files(tmp_path, {"work/doxycrawl.toml": text, "work/src/deep/.keep": ""})
    monkeypatch.chdir(tmp_path / "work/src/deep")
    monkeypatch.setenv("DOCS_TOKEN", "mine")
    monkeypatch.setenv("CRAWL_TOKEN", "anyone's")
    return other


def test_a_named_site_brings_its_url_cache_options_and_credentials(crawl, site, configured):
    assert names(crawl.ok("--site", "tide", "--json")) == ["1.0", "2.0"]
    assert names(crawl.ok("--site", "other", "--json")) == ["."]
    assert {seen.headers.get("Authorization") for seen in site.log} == {"Bearer mine"}
    assert {seen.headers.get("Authorization") for seen in configured.log} == {None}
    assert "chrono" in crawl.ok("--site", "tide", "externals").out
    listed = crawl.ok("cache", "list", "--site", "other", "--json")
    assert names(listed) == ["."] and listed.json["cache_dir"].endswith("store")
    assert crawl.ok("--site", "tide", "--pages", "none", "--json").json["externals"] is None
    crawl("top", "--site", "tide", "--version", "9").failed_with(1, "crawl --version 9 --site tide")
    assert [s["name"] for s in crawl.ok("sync", "--site", "other", "--json").json["sites"]] == [
        "other"
    ]


def test_where_the_configuration_is(crawl, configured, tmp_path, monkeypatch):
    crawl("top", "--site", "tdie").failed_with(2, "Did you mean tide?")
    crawl("top", "--site", "tide", "--base-url", ".").failed_with(2, "Drop one")
    monkeypatch.chdir(tmp_path)
    crawl("--site", "other").failed_with(2, "no doxycrawl.toml", "--config")
    crawl.ok("--site", "other", "--config", "work/doxycrawl.toml")
    monkeypatch.setenv("CRAWL_CONFIG", "work/doxycrawl.toml")
    crawl.ok("top", "--site", "other")


def test_the_configuration_is_read_only_when_asked_for(crawl, site, tmp_path):
    write_files(tmp_path, {"doxycrawl.toml": "not [TOML"})
    crawl.graph(site)
    crawl.ok("top")


def test_a_url_as_an_argument_or_in_the_environment(crawl, site, serve, monkeypatch):
    other = serve(site_files())
    assert crawl.ok(other.url, "--version", "1.0", "--json").json["site"] == other.url
    monkeypatch.setenv("CRAWL_BASE_URL", site.url)
    assert crawl.ok("--version", "2.0", "--json").json["site"] == site.url
    assert crawl.ok("export").json["site"] == site.url
    assert crawl.ok("export", "--base-url", other.url).json["site"] == other.url


def test_all_and_ranges_of_versions(crawl, serve):
    versions = ["pr-7", "0.9", "1.0", "1.10", "2.0"]
    links = "".join(f'<a href="{name}/"></a>' for name in versions).encode()
    files = {n: b for name in versions for n, b in release_as(name, "1.0").items()}
    url = serve(files | {"index.html": links}).url
    assert names(crawl.ok(url, "--version", "0.9.5..1.10", "--json")) == ["1.0", "1.10"]
    assert names(crawl.ok("export", "--version", "all")) == ["1.0", "1.10"]
    assert names(crawl.ok(f"{url}2.0/", "--version", "all", "--json")) == versions
    assert names(crawl.ok("export", "--version", "1.10..")) == ["1.10", "2.0"]
    assert names(crawl.ok("--offline", "--version", "..1.0", "--json")) == ["0.9", "1.0"]
    crawl("export", "--version", "2.0..1.0").failed_with(2, "Write 1.0..2.0")
    crawl("export", "--version", "1.0..nightly").failed_with(2, "nightly is not one")
    crawl("export", "--version", "3..4").failed_with(1, "Cached: pr-7, 0.9")
    crawl(url, "--version", "3..4").failed_with(1, "No version lies in 3..4")


@pytest.mark.parametrize("tail", ["2.0/", "1.0/store_8h.html#details"])
def test_sync_takes_a_pasted_url_as_a_crawl_does(crawl, site, tmp_path, tail):
    table = f'[[site]]\nname = "t"\nbase_url = "{site.url}{tail}"\nversions = ["2.0"]\n'
    write_files(tmp_path, {"doxycrawl.toml": table})
    assert crawl.ok("sync", "--json").json["sites"][0]["site"] == site.url


@pytest.mark.parametrize("named", [[], ["--base-url", DEFAULT_BASE_URL]], ids=bool)
def test_the_default_site_never_gets_the_environments_credentials(crawl, monkeypatch, named):
    """Nothing is fetched: the crawl ends where it would open the site."""
    given = []

    def open_fetcher(site, options, credentials):
        given.append((site.url, credentials))
        raise SystemExit(0)

    monkeypatch.setattr("crawler.discovery.site.open_fetcher", open_fetcher)
    for name in ("CRAWL_TOKEN", "CRAWL_USERNAME"):
        monkeypatch.setenv(name, "private")
    crawl("--version", "24.02", *named), crawl("versions", *named)
    assert given == [(DEFAULT_BASE_URL, None)] * 2


def test_advice_never_leads_to_a_site_that_was_not_meant(crawl, site, serve, monkeypatch):
    def advice(*words):
        return shlex.split(crawl(*words).err.rpartition("run: ")[2])

    assert advice("deps", "a.h")[1:3] == ["--base-url", "URL"]
    monkeypatch.setenv("no_proxy", "")
    crawl.ok("demo")
    assert advice("top", "--version", "3.0") == ["crawl", "demo"]
    crawl.graph(site)
    assert site.url in advice("top", "--version", "3.0")
