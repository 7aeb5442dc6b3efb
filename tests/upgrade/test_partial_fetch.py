"""What a check fetches, what it keeps, and that this never passes for a whole version."""

import asyncio
from pathlib import Path

import pytest

import crawler
from crawler.model.paths import is_safe_name
from crawler.upgrading.library.fetch import open_releases
from tests.support import model
from tests.support import server as faults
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
REACHED = {"1.0/core", "1.0/base", "1.0/text", "2.0/core", "2.0/base"}


def site_of(**releases):
    return {
        f"{version[1:].replace('_', '.')}/{name}": body
        for version, headers in releases.items()
        for name, body in model.listings_site(
            {f"include/lib/{name}": text for name, text in headers.items()}
        ).items()
    }


@pytest.fixture
def site(serve):
    return serve(site_of(v1_0=OLD, v2_0=NEW))


@pytest.fixture
def upgrade(crawl, site):
    def run(code, *flags, header="core.h"):
        site.log.clear()
        Path("app.cpp").write_text(f"#include <lib/{header}>\n#include <vector>\n{code}\n")
        where = "--base-url", site.url, "--retries", 0
        return crawl("upgrade", "1.0", "2.0", "app.cpp", *where, "--json", *flags)

    return run


def listings(server, status=None):
    names = {
        f"{version}/{model.stem(f'include/lib/{header}')}_source.html": f"{version}/{header[:-2]}"
        for version in ("1.0", "1.5", "2.0")
        for header in OLD | NEW
    }
    return {names[name] for name in server.asked("_source", status)}


def kinds(ran):
    return [(each["verdict"], each["kind"]) for each in ran.json["findings"]]


def test_a_sound_program_costs_the_file_lists_and_what_it_reaches(upgrade, site):
    first = upgrade("lib::Base base;")
    assert first.code == 0 and listings(site) == REACHED
    assert len(site.log) == 1 + 4 + len(REACHED)  # robots.txt, and each file list twice
    assert upgrade("lib::Base base;").json == first.json and not site.log
    assert upgrade("lib::Base base;", "--offline").json == first.json


@pytest.mark.parametrize(
    ("code", "header", "further", "fix"),
    [
        ("int n = lib::join();", "core.h", {"2.0/text"}, "lib/text.h"),
        ("lib::Timer timer;", "core.h", {"2.0/timer"}, "lib/timer.h"),
        ("", "csv.h", {"1.0/csv", "2.0/io/csv"}, "lib/io/csv.h"),
    ],
)
def test_the_likely_header_is_tried_first(upgrade, site, code, header, further, fix):
    (finding,) = upgrade(code, header=header).json["findings"]
    assert finding["fix"]["include"] == fix and listings(site) - REACHED == further


@pytest.mark.parametrize("name", ["lib", "boost"])
def test_a_site_that_lists_its_headers_below_the_folder_that_users_spell(crawl, serve, name):
    server = serve()
    for version, headers in (("1.0", OLD), ("2.0", NEW)):
        texts = {path: text.replace("lib", name) for path, text in headers.items()}
        server.content |= {f"{version}/{n}": b for n, b in model.listings_site(texts).items()}
    Path("app.cpp").write_text(f"#include <{name}/base.h>\n{name}::Timer timer;\n")
    ran = crawl("upgrade", "1.0", "2.0", "app.cpp", "--base-url", server.url, "--json")
    assert [each["fix"]["include"] for each in ran.json["findings"]] == [f"{name}/timer.h"]
    assert not server.asked("other")


def test_another_librarys_header_is_suspected_only_of_a_name_that_the_library_has(upgrade):
    code = "#include <opencv2/core.hpp>\nint n = lib::{}();"
    assert kinds(upgrade(code.format("of_my_own"))) == []
    assert kinds(upgrade(code.format("other1"))) == [("cannot_tell", "header_unlisted")]


def test_a_name_is_called_gone_only_after_every_header_was_read(upgrade, site):
    assert upgrade("int n = lib::stray();").json["findings"][0]["fix"]["include"] == "lib/other5.h"
    execute("DELETE FROM manifest")
    assert kinds(upgrade("int n = lib::gone();")) == [("breaks", "name_removed")]
    assert listings(site) == REACHED | {f"2.0/{header[:-2]}" for header in NEW}


def test_offline_what_was_not_read_is_never_a_pass_or_a_removal(upgrade):
    upgrade("", header="os.h")
    execute("DELETE FROM manifest WHERE state = 'complete'")
    upgrade("")
    unread = upgrade("int n = lib::other1();", "--offline", header="other1.h")
    assert unread.code == 3 and "the cache lacks the listing" in unread.json["notes"][0]
    removed = upgrade("", "--offline", header="log.h")
    assert kinds(removed) == [("cannot_tell", "header_removed")] and not removed.json["complete"]
    gone = upgrade("int n = lib::gone();", "--offline").json
    assert "is gone" not in gone["findings"][0]["message"] and not gone["complete"]
    assert kinds(upgrade("", header="log.h")) == [("breaks", "header_removed")]


def test_a_failed_listing_is_a_gap_and_is_asked_for_again(upgrade, site):
    site.on(r"2\.0/.*base", faults.status(500))
    failed = upgrade("lib::Base base;")
    assert failed.code == 3 and "breaks" not in dict(kinds(failed))
    assert any("the site did not give" in note for note in failed.json["notes"])
    site.heal()
    assert upgrade("lib::Base base;").code == 0 and listings(site) == {"2.0/base"}


def test_refresh_revalidates_and_keeps_what_other_checks_read(upgrade, site):
    upgrade("", header="other1.h")
    upgrade("", "--refresh")
    assert listings(site, 304) == {"1.0/other1", "2.0/other1"}
    assert upgrade("", "--offline", header="other1.h").code == 0
    site.content = site_of(v1_0=OLD, v2_0=NEW | {"base.h": ""})
    assert upgrade("lib::Base base;", "--refresh").code == 4


def test_two_deploys_are_never_blended(upgrade, site):
    def deploy():
        site.content, site.deploy = site_of(v1_0=OLD, v2_0=NEW | {"core.h": OLD["core.h"]}), 1

    site.on(r"2\.0/.*base", faults.meanwhile(deploy), times=1)
    assert upgrade("int n = lib::join();").code == 0
    site.content, site.deploy = site_of(v1_0=OLD, v2_0=NEW), 2
    assert upgrade("#include <lib/other1.h>\nint n = lib::join();").code == 4


def test_a_full_crawl_takes_the_excerpt_over(upgrade, site, crawl):
    upgrade("")
    site.log.clear()
    graph = crawl.graph(site, "--listings", "headers")
    assert listings(site) == {f"2.0/{header[:-2]}" for header in NEW} - REACHED
    assert graph == crawl.graph(site, "--listings", "headers", "--cache-dir", "fresh")
    rows = crawl.ok("cache", "list", "--json").json["versions"]
    assert [(row["name"], row["state"]) for row in rows] == [
        ("1.0", "excerpt"),
        ("2.0", "complete"),
    ]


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
    assert listings(site) == REACHED | {"2.0/text"}
    site.log.clear()
    crawl.ok("sync")
    assert site.asked() == ["robots.txt", "1.0/files.html", "2.0/files.html"]


def test_no_other_command_takes_an_excerpt_for_a_version(upgrade, site, crawl, monkeypatch):
    upgrade("")
    for command in (
        ["deps", "core.h"],
        ["export", "--version", "2.0"],
        ["diff", "1.0", "2.0"],
        ["--offline", "--version", "2.0"],
        ["headers", "2.0", "--offline", "--output", "headers"],
        ["cache", "export", "--version", "2.0", "--output", "copy"],
    ):
        crawl(*command).failed_with(1, "only the headers that a check", site.url)
    assert crawl("publish", "--output", "public").code == 1
    # This is all that 0.1 and 0.2 see of it.
    for state, version in execute("SELECT state, version FROM manifest"):
        assert state == "pending" and not is_safe_name(version)
    monkeypatch.setenv("_CRAWL_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "crawl --version ")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert "2.0" not in crawl().out


def test_upkeep_knows_excerpts(upgrade, site, crawl):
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
    assert upgrade("lib::Base base;").code == 0 and listings(site) == {"1.0/base", "2.0/base"}
    assert pruned() == [] and pruned("--keep", 1) == [("1.0", "excerpt")]
    assert pruned("--version", "2.0") == [("2.0", "excerpt")]


def test_each_release_of_a_range_costs_its_file_list_and_the_headers_reached(site):
    async def texts(**flags):
        async with open_releases(base_url=site.url, **flags) as releases:
            reached = [
                await releases.reached(v, ["lib/os.h"]) for v in await releases.versions(["all"])
            ]
            unread = {f.status for each in reached for f in each.graph.files if f.lines is None}
            assert unread == {"unknown"}
            return {each.version: {Path(path).stem for path in each.texts} for each in reached}

    site.content["index.html"] = b'<html><a href="1.0/">1.0</a> <a href="2.0/">2.0</a></html>'
    assert asyncio.run(texts()) == {"1.0": {"os", "log", "csv"}, "2.0": set()}
    assert len(site.asked(r"^1\.0/")) == 4 and site.asked(r"^2\.0/") == ["2.0/files.html"]
    assert asyncio.run(texts(offline=True)) == {"1.0": {"os", "log", "csv"}, "2.0": set()}


def test_since_is_exact_only_if_every_release_between_was_read(site, crawl):
    def since(*listed, cache):
        links = "".join(f'<a href="{name}/">{name}</a>' for name in listed)
        site.content["index.html"] = f"<html>{links}</html>".encode()
        check = crawler.upgrade("1.0", "2.0", "app.cpp", base_url=site.url, cache_dir=cache)
        (finding,) = asyncio.run(check).findings
        return finding.since, finding.since_is_exact

    async def read_between():
        async with open_releases(base_url=site.url, cache_dir="gap") as releases:
            await releases.reached("1.5", ["lib/core.h"])

    site.content |= site_of(v1_5=NEW)
    Path("app.cpp").write_text("#include <lib/core.h>\nint n = lib::join();\n")
    assert since(cache="unknown") == ("2.0", False)
    assert since("1.0", "2.0", cache="next") == since(cache="next") == ("2.0", True)
    assert since("1.0", "1.5", "2.0", cache="gap") == ("2.0", False)
    asyncio.run(read_between())
    assert since(cache="gap") == ("1.5", True)
    crawl.graph(site, "--listings", "headers", "--cache-dir", "some", version="1.5")
    assert since("1.0", "1.2", "1.5", "2.0", cache="some") == ("1.5", False)
