"""What a check fetches, what it keeps, and that this never passes for a whole version."""

import asyncio
from pathlib import Path

import pytest

import crawler
from tests.support import model
from tests.support import server as faults
from tests.support.needs import program
from tests.support.rows import execute

OLD = {
    "core.h": "#include <lib/base.h>\n#include <lib/text.h>\nnamespace lib { int gone(); }",
    "base.h": "namespace lib { struct Base {}; struct Timer {}; int stray(); }",
    "text.h": "namespace lib { int join(); }",
    "csv.h": "namespace lib { int to_csv(); }",
    "log.h": "namespace lib { int log(); }",
    "os.h": "#ifdef _WIN32\n#include <lib/log.h>\n#endif\n#include <lib/csv.h>",
    **{f"other{n}.h": f"namespace lib {{ int other{n}(); }}" for n in range(6)},
}
NEW = {name: text for name, text in OLD.items() if name not in ("csv.h", "log.h", "os.h")} | {
    "core.h": "#include <lib/base.h>",
    "base.h": "namespace lib { struct Base {}; }",
    "timer.h": "namespace lib { struct Timer {}; }",
    "io/csv.h": OLD["csv.h"],
    "other5.h": "namespace lib { int stray(); }",
}
PRIVATE = {"src/hidden.h": "int hidden();", "include/tools/far.h": "namespace lib { int far(); }"}
"""Headers in other folders, which no program here includes."""


def site_of(**releases):
    return {
        f"{version[1:].replace('_', '.')}/{name}": body
        for version, headers in releases.items()
        for name, body in model.listings_site(
            {f"include/lib/{name}": text for name, text in headers.items()} | PRIVATE
        ).items()
    }


@pytest.fixture
def site(serve):
    return serve(site_of(v1_0=OLD, v2_0=NEW))


@pytest.fixture
def upgrade(crawl, site):
    program("c++")

    def run(code, *flags, header="core.h"):
        site.log.clear()
        Path("app.cpp").write_text(f"#include <lib/{header}>\n{code}\n")
        where = "--base-url", site.url, "--retries", 0
        return crawl("upgrade", "1.0", "2.0", "app.cpp", *where, "--json", *flags)

    return run


def listings(server, status=None):
    paths = [*(f"include/lib/{header}" for header in OLD | NEW), *PRIVATE]
    names = {
        f"{version}/{model.stem(path)}_source.html": f"{version}/{path}".replace("include/lib/", "")
        for version in ("1.0", "1.5", "2.0")
        for path in paths
    }
    return {names[name] for name in server.asked("_source", status)}


FOLDER = {f"1.0/{header}" for header in OLD} | {f"2.0/{header}" for header in NEW}


def kinds(ran):
    return [(each["verdict"], each["kind"]) for each in ran.json["findings"]]


def test_a_sound_program_costs_the_headers_of_its_folders_and_a_repeat_the_file_lists(
    upgrade, site
):
    first = upgrade("lib::Base base;")
    assert first.code == 0 and listings(site) == FOLDER
    assert len(site.asked("_source")) == len(FOLDER)
    assert upgrade("lib::Base base;").json == first.json
    assert site.asked() == ["robots.txt", "1.0/files.html", "2.0/files.html"]
    assert upgrade("lib::Base base;", "--offline").json == first.json and not site.log


@pytest.mark.parametrize(
    ("code", "header", "fix"),
    [
        ("int n = lib::join();", "core.h", "lib/text.h"),
        ("lib::Timer timer;", "core.h", "lib/timer.h"),
        ("", "csv.h", "lib/io/csv.h"),
    ],
)
def test_a_fix_within_the_fetched_folders_needs_no_further_request(
    upgrade, site, code, header, fix
):
    (finding,) = upgrade(code, header=header).json["findings"]
    assert finding["fix"]["include"] == fix and listings(site) == FOLDER


@pytest.mark.parametrize("name", ["lib", "boost"])
def test_a_site_that_lists_its_headers_below_the_folder_that_users_spell(crawl, serve, name):
    program("g++")
    server = serve()
    for version, headers in (("1.0", OLD), ("2.0", NEW)):
        texts = {path: text.replace("lib", name) for path, text in headers.items()}
        server.content |= {f"{version}/{n}": b for n, b in model.listings_site(texts).items()}
    Path("app.cpp").write_text(f"#include <{name}/base.h>\n{name}::Timer timer;\n")
    ran = crawl("upgrade", "1.0", "2.0", "app.cpp", "--base-url", server.url, "--json")
    assert [each["fix"]["include"] for each in ran.json["findings"]] == [f"{name}/timer.h"]


def test_a_name_is_called_gone_only_after_every_public_header_was_read(upgrade, site):
    assert kinds(upgrade("int n = lib::gone();")) == [("breaks", "name_removed")]
    assert listings(site) == FOLDER | {"2.0/include/tools/far.h"}


def test_offline_what_was_not_read_is_never_a_pass(upgrade):
    upgrade("")
    unread = upgrade("#include <tools/far.h>", "--offline")
    assert unread.code == 3 and "it is not in the cache" in unread.out


def test_a_failed_listing_is_no_pass_and_no_removal_and_is_asked_for_again(upgrade, site):
    site.on(r"2\.0/.*base", faults.status(500))
    assert {verdict for verdict, _ in kinds(upgrade("lib::Base base;"))} == {"cannot_tell"}
    assert kinds(upgrade("", header="log.h")) == [("cannot_tell", "header_removed")]
    site.heal()
    assert upgrade("lib::Base base;").code == 0 and listings(site) == {"2.0/base.h"}
    assert kinds(upgrade("", header="log.h")) == [("breaks", "header_removed")]


def test_the_headers_are_as_fresh_as_any_crawl(upgrade, site):
    upgrade("#include <tools/far.h>")
    upgrade("", "--refresh")
    assert listings(site, 304) > FOLDER  # With what the other check read.
    assert upgrade("#include <tools/far.h>", "--offline").code == 0
    site.content, site.deploy = site_of(v1_0=OLD, v2_0=NEW | {"base.h": "int other;"}), 1
    assert upgrade("lib::Base base;").code == 4


def test_two_deploys_are_never_blended(upgrade, site):
    def deploy():
        site.content, site.deploy = site_of(v1_0=OLD, v2_0=NEW | {"base.h": "int other;"}), 1

    site.on(r"2\.0/.*timer", faults.meanwhile(deploy), times=1)
    upgrade("lib::Base base;", "--concurrency", 1).failed_with(1, "changed while 2.0 was read")
    assert upgrade("lib::Base base;").code == 4


def test_a_whole_crawl_replaces_the_excerpt_and_then_answers_by_itself(upgrade, site, crawl):
    upgrade("")
    site.log.clear()
    graph = crawl.graph(site, "--listings", "headers")
    assert listings(site, 200) == {f"2.0/{path}" for path in PRIVATE}
    assert graph == crawl.graph(site, "--listings", "headers", "--cache-dir", "fresh")
    assert upgrade("").code == 0 and not listings(site)
    rows = crawl.ok("cache", "list", "--json").json["versions"]
    assert {row["name"]: row["state"] for row in rows} == {"1.0": "excerpt", "2.0": "complete"}


def test_a_crawl_that_finds_a_new_deploy_drops_the_excerpt(upgrade, site, crawl):
    assert upgrade("int n = lib::join();").code == 4
    site.content, site.deploy = site_of(v1_0=OLD, v2_0=OLD), 1
    crawl.graph(site)
    assert upgrade("int n = lib::join();").code == 0


def test_the_scheduled_check_fetches_no_more_and_leaves_the_next_run_its_shortcut(crawl, site):
    Path("app.cpp").write_text("#include <lib/core.h>\nint n = lib::join();\n")
    for version in ("1.0", "2.0"):
        paths = [f"include/lib/{name}" for name in (OLD if version == "1.0" else NEW)]
        site.content |= model.write_site({path: ["map"] for path in paths}, prefix=f"{version}/")
        site.content[f"{version}/files.html"] = model.file_list(sorted(paths), listings=True)
    Path("doxycrawl.toml").write_text(
        f'[[site]]\nname = "lib"\nbase_url = "{site.url}"\nversions = ["1.0", "2.0"]\n'
        'listings = "none"\nuses = "1.0"\nsources = ["app.cpp"]\n'
    )
    crawl.ok("sync")
    assert "lib::join" in Path("out/lib/2.0.upgrade.md").read_text()
    assert listings(site) == FOLDER
    site.log.clear()
    crawl.ok("sync")
    assert set(site.asked(r"^\d")) == {"1.0/files.html", "2.0/files.html"}


def test_no_other_command_takes_an_excerpt_for_a_version(upgrade, site, crawl, monkeypatch):
    upgrade("")
    for command in (
        ["deps", "core.h"],
        ["export", "--version", "2.0"],
        ["diff", "1.0", "2.0"],
        ["--offline", "--version", "2.0"],
        ["cache", "export", "--version", "2.0", "--output", "copy"],
    ):
        crawl(*command).failed_with(1, "only the headers that a check", site.url)
    assert crawl("publish", "--output", "public").code == 1
    assert crawl("headers", "2.0", "--offline", "--output", "headers").code == 3
    monkeypatch.setenv("_CRAWL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "crawl --version ")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert "2.0" not in crawl().out


def test_cache_verify_and_prune_handle_excerpts(upgrade, site, crawl):
    def pruned(*flags):
        rows = crawl.ok("cache", "prune", *flags, "--json").json["removed"]
        return [(row["name"], row["state"]) for row in rows]

    paths = [f"include/lib/{name}" for name in OLD]
    site.content |= model.write_site({path: ["map"] for path in paths}, prefix="1.0/")
    site.content["1.0/files.html"] = model.file_list(paths, listings=True)
    upgrade("")
    crawl.graph(site, "--listings", "none", version="1.0")
    crawl.ok("cache", "verify")
    execute(
        "UPDATE body SET zstd = x'00' WHERE id IN (SELECT body FROM entry WHERE name LIKE '%base%')"
    )
    assert "--refresh" in crawl("cache", "verify").err
    assert upgrade("lib::Base base;").code == 0 and listings(site) == {"1.0/base.h", "2.0/base.h"}
    assert pruned() == [] and pruned("--keep", 1) == [("1.0", "excerpt")]
    assert pruned("--version", "2.0") == [("2.0", "excerpt")]


def test_since_is_exact_only_if_every_release_between_was_read(site, crawl):
    program("g++")

    def since(*listed, cache):
        links = "".join(f'<a href="{name}/">{name}</a>' for name in listed)
        site.content["index.html"] = f"<html>{links}</html>".encode()
        check = crawler.upgrade("1.0", "2.0", "app.cpp", base_url=site.url, cache_dir=cache)
        (finding,) = asyncio.run(check).findings
        return finding.since, finding.since_is_exact

    site.content |= site_of(v1_5=NEW)
    Path("app.cpp").write_text("#include <lib/core.h>\nint n = lib::join();\n")
    assert since(cache="unknown") == ("2.0", False)
    assert since("1.0", "2.0", cache="next") == ("2.0", True)
    assert since("1.0", "1.5", "2.0", cache="gap") == ("2.0", False)
    asyncio.run(crawler.upgrade("1.0", "1.5", "app.cpp", base_url=site.url, cache_dir="gap"))
    assert since("1.0", "1.5", "2.0", cache="gap") == ("1.5", True)
    crawl.graph(site, "--listings", "headers", "--cache-dir", "some", version="1.5")
    assert since("1.0", "1.2", "1.5", "2.0", cache="some") == ("1.5", False)
