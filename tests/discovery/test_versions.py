import asyncio
from datetime import date, timedelta

import pytest

from crawler import find_versions
from tests.support import model
from tests.support import server as faults
from tests.support.doxygen import write_files

LIST = model.file_list(["a.h"])
BUILDS = {"1.9/files.html": LIST, "1.10/files.xhtml": LIST, "topic/x/html/files.html": LIST}
ALL = ["topic/x/html", "1.9", "1.10"]
OPTIONS = b'<select><option value="../1.9/index.html">old</option><option>1.10<option>topic/x'
ROOTS = {
    "links": {
        "index.html": b'<a href="1.9"></a><a href="/1.10/"></a><a href="topic/x/"></a><a href=dead>'
    },
    "options": {"index.html": OPTIONS},
    "selector": {"version_selector.html": OPTIONS},
    "iframe": {"index.html": b'<iframe src="menu.html"></iframe>', "menu.html": OPTIONS},
    "a page in a folder": {
        "index.html": b'<a href="site/versions.html">all</a>',
        "site/versions.html": OPTIONS.replace(b"<option>", b"<option>../"),
    },
    "a script in the page": {
        "index.html": b"""<a href="topic/x"></a><script>v = {'1.9': 1, b: "\\/1.10\\/"}</script>"""
    },
    "a script beside it": {
        "index.html": b'<a href="topic/x"></a><script src="js/picker.js"></script>',
        "js/picker.js": b"const all = [`1.9`, '1.10/index.html', '2.5em'];",
    },
    "json names": {"versions.json": b'\xef\xbb\xbf["1.9", "1.10", "topic/x"]'},
    "json objects": {
        "versions.json": b'[{"version": "1.9", "aliases": ["topic/x"]}, {"url": "/1.10/", "n": 3}]'
    },
}


def names(ran):
    return [version["name"] for version in ran.json["versions"]]


@pytest.mark.parametrize("root", ROOTS)
def test_each_way_of_listing_versions(crawl, serve, root):
    assert (
        names(crawl.ok("versions", "--base-url", serve(BUILDS | ROOTS[root]).url, "--json")) == ALL
    )


@pytest.mark.parametrize("content", ["0; url=1.9/", "0;URL='./1.9/index.html'", "0, 1.9"])
def test_a_refresh(crawl, serve, content):
    root = {"index.html": f'<META HTTP-EQUIV="Refresh" content="{content}">'.encode()}
    assert names(crawl.ok("versions", "--base-url", serve(BUILDS | root).url, "--json")) == ["1.9"]


def test_a_refresh_by_script(crawl, serve):
    root = {"index.html": b'<script>window.location.href = "1.9/index.html";</script>'}
    assert names(crawl.ok("versions", "--base-url", serve(BUILDS | root).url, "--json")) == ["1.9"]


def test_a_build_is_listed_once_under_the_name_it_is_cached_by(crawl, serve):
    server = serve(model.write_site({"a.h": ["map"]}, prefix="1.0/html/"))
    crawl.graph(server, "--version", "1.0/html", version="1.0")
    assert names(crawl.ok("versions", "--base-url", server.url, "--json")) == ["1.0"]


def test_a_local_folder(crawl, tmp_path):
    assert (
        names(crawl.ok("versions", "--base-url", write_files(tmp_path / "s", BUILDS), "--json"))
        == ALL
    )


def test_a_pattern_probes_and_looks_one_folder_down(crawl, serve):
    server = serve({"r2019-3/html/files.html": LIST, "r2021-12/html/files.html": LIST})
    ran = crawl.ok("versions", "--base-url", server.url, "--pattern", "r{yyyy}-{m}", "--json")
    assert names(ran) == ["r2019-3/html", "r2021-12/html"]
    crawl("versions", "--base-url", server.url, "--pattern", "{year}").failed_with(2, "{yy}")


def test_a_pattern_runs_from_2018_to_next_month(crawl, serve):
    next_month = date.today().replace(day=1) + timedelta(days=31)
    too_late = next_month.replace(day=1) + timedelta(days=31)
    months = ["17.12", "18.01", "19.12", f"{next_month:%y.%m}", f"{too_late:%y.%m}"]
    server = serve({f"r{month}/files.html": LIST for month in months})
    ran = crawl.ok("versions", "--base-url", server.url, "--pattern", "r{yy}.{mm}", "--json")
    assert names(ran) == [f"r{month}" for month in months[1:-1]]


def test_each_version_shows_its_number_generator_and_cache_state(crawl, site):
    crawl.graph(site)
    rows = [
        line.split("\t") for line in crawl.ok("versions", "--base-url", site.url).out.splitlines()
    ]
    assert [(row[0], row[1], row[2][:8], row[3]) for row in rows] == [
        ("1.0", "1.0", "Doxygen ", "-"),
        ("2.0", "2.0", "Doxygen ", "cached"),
    ]


def test_a_version_that_cannot_be_checked_makes_the_list_partial(crawl, site):
    site.on(r"^1\.0/", faults.status(503))
    ran = crawl("versions", "--base-url", site.url, "--retry-wait", 0, "--json")
    assert (ran.code, names(ran)) == (3, ["2.0"]) and "1.0: HTTP 503" in ran.err


@pytest.mark.parametrize("fault", [faults.half_with_matching_length, faults.status(200)])
def test_one_bad_answer_hides_no_version(crawl, site, fault):
    site.on(r"2\.0/files\.html", fault, 1)
    assert names(crawl.ok("versions", "--base-url", site.url, "--json")) == ["1.0", "2.0"]


def test_a_version_stays_listed_while_the_site_names_it(site):
    site.on(r"^1\.0/", faults.status(404))
    found = asyncio.run(find_versions(base_url=site.url))
    assert [version.name for version in found.versions] == ["2.0"]
    assert found.lists("1.0") and found.lists("1.0/html") and not found.lists("latest")


def test_a_roots_redirect_names_a_version_and_shows_where_others_are(crawl, serve):
    server = serve(model.write_site({"a.h": ["map"]}, prefix="en/latest/"))
    server.content |= {"en/latest/index.html": LIST, "en/stable/files.html": LIST}
    server.on("^$", faults.redirect("/en/latest/"))
    ran = crawl.ok("versions", "--base-url", server.url, "--json")
    assert set(names(ran)) == {"en/latest", "en/stable"}
    assert "may be incomplete" in ran.err and ran.json["notes"]
    crawl.fetch(server, version=None).failed_with(1, "en/latest", "Pick one with --version")
    crawl.fetch(server, version="latest").failed_with(1, "Did you mean en/latest?")


def test_a_versions_redirect_is_followed_but_not_a_catch_alls(crawl, serve):
    server = serve(model.write_site({"a.h": ["map"]}, prefix="1.0/api/"))
    server.content["1.0/api/index.html"] = b"<html><body>Welcome</body></html>"
    home = faults.redirect("/1.0/api/index.html")
    server.on("", lambda request: NotImplemented if request.body else home(request))
    assert crawl.graph(server, version="1.0")["files"]
    crawl.fetch(server, "--retries", 0, version="9.9").failed_with(1, "no version 9.9")


def test_a_site_that_lists_its_versions_gets_no_warning(crawl, site):
    assert crawl.ok("versions", "--base-url", site.url).err == ""


def test_versions_are_listed_in_natural_order(crawl, tmp_path):
    ordered = ["develop", "0.9", "v0.10", "1.0-rc2", "1.0-rc10", "1.0", "1.0.1", "24.02", "latest"]
    folder = write_files(tmp_path / "site", {f"{name}/files.html": LIST for name in ordered})
    assert names(crawl.ok("versions", "--base-url", folder, "--json")) == ordered


@pytest.mark.parametrize("asked", ["all", "22.01.."])
def test_a_crawl_of_guessed_versions_says_that_it_may_have_missed_some(crawl, serve, asked):
    includes = {"a.h": ["b.h"], "b.h": []}
    files = model.write_site(includes, prefix="22.05/")
    server = serve(files | model.write_site(includes, prefix="22.05.01/"))
    words = "--base-url", server.url, "--version", asked
    assert "The list of versions may be incomplete" in crawl.ok(*words).out
    assert "names were guessed" in crawl.ok(*words, "--json").json["notes"][0]
    assert crawl.ok(*words[:3], "22.05", "--json").json["notes"] == []
