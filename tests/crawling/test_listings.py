"""A plain crawl reads the listings, and says so where a site has none."""

import json
import re
import shutil
from pathlib import Path

import pytest

import crawler
from tests.support import model
from tests.support.answers import edges, statuses
from tests.support.doxygen import run_doxygen, write_files
from tests.support.server import status

TOOL = {
    "tool.cpp": '#include "tool.h"\n#ifdef WITH_LOG\n#include "log.h"\n#endif\n',
    "tool.h": '#include "base.h"\n#ifdef WITH_TIMER\n#include "timer.h"\n#endif\n',
    **dict.fromkeys(["base.h", "log.h", "timer.h"], "int n;\n"),
}
MANY = {f"f{n}.{'h' if n % 2 else 'cpp'}": ["base.h"] for n in range(120)} | {"base.h": []}


@pytest.fixture
def document(tmp_path):
    def run(texts, **settings):
        source = write_files(tmp_path / "source", texts)
        return run_doxygen(source, tmp_path / "out", GENERATE_XML="NO", **settings)

    return run


def site_of_many(has_listing):
    """Maps and pages, and a file list that links to a listing of each file."""
    files = model.write_site(MANY, max_nodes=500)
    texts = {path: "".join(f'#include "{each}"\n' for each in MANY[path]) for path in MANY}
    files |= model.listings_site({path: text for path, text in texts.items() if has_listing(path)})
    return files | {"files.html": model.file_list(sorted(MANY), listings=True)}


@pytest.mark.parametrize("dot", ["YES", "NO"])
def test_an_include_under_a_branch_that_doxygen_did_not_take_is_seen(crawl, document, dot):
    summary = crawl.ok(document(TOOL, SOURCE_BROWSER="YES", HAVE_DOT=dot)).out
    assert "every file's includes are known" in summary and "No listing" not in summary
    assert crawl.ok("why", "tool.cpp", "timer.h").out.startswith("Only if defined(WITH_TIMER):")
    assert not crawl.ok("rdeps", "log.h", "--json").json["exact"]
    assert crawl.ok("why", "base.h", "log.h").out == "No path: base.h does not reach log.h.\n"
    assert crawl.ok("why", "base.h", "log.h", "--json").json["exact"]


def test_without_a_listing_no_path_is_said_to_hold_for_one_configuration(crawl, document):
    html = document(TOOL)  # By default, Doxygen lists the headers only.
    summary = crawl.ok(html).out
    assert summary.count("No listing was read for 1 file") == 1 and "every file's" not in summary
    assert crawl.ok(html, "--json").json["without_listing"] == 1
    assert crawl.ok("why", "tool.cpp", "log.h").out.startswith(
        "No path in the configuration that the site documents: tool.cpp does not reach log.h"
    )
    why = crawl.ok("why", "tool.cpp", "log.h", "--json").json
    assert (why["answer"], why["exact"], why["without_listing"]) == ("no_path", False, ["tool.cpp"])
    assert crawl.ok("why", "tool.h", "log.h").out == "No path: tool.h does not reach log.h.\n"
    Path("rules.toml").write_text('[[rule]]\nname="r"\nkind="forbidden"\nfrom="**"\nto="log.h"\n')
    crawl.ok("check", "--rules", "rules.toml")


@pytest.mark.parametrize("ending", [".h", ".cpp", "neither"])
def test_listings_that_the_site_links_to_and_lacks_cost_only_a_sample(crawl, serve, ending):
    server = serve(site_of_many(lambda path: path.endswith(ending)))
    online = crawl.fetch(server, version=None)
    assert online.code == 0 and edges(online.json) == set(model.answer(MANY)["includes"])
    measured = {file["path"] for file in online.json["files"] if "lines" in file}
    assert measured == {path for path in MANY if path.endswith(ending)}
    assert len(server.asked("_source", 404)) == (20 if ending == "neither" else 10)
    assert crawl.fetch(server, "--offline", version=None).out == online.out
    server.log.clear()
    assert crawl.fetch(server, version=None).out == online.out and len(server.log) == 2


def test_a_listing_that_fails_makes_the_crawl_partial(crawl, serve):
    server = serve(site_of_many(bool))
    server.on("f7_8h_source", status(503))
    ran = crawl.fetch(server, "--retries", 0, version=None)
    assert ran.code == 3 and "f7_8h_source.html: HTTP 503" in ran.err
    assert crawl.fetch(server, "--offline", version=None).out == ran.out


def test_listings_that_robots_txt_forbids_count_as_absent(crawl, serve):
    server = serve(site_of_many(bool) | {"robots.txt": b"User-agent: *\nDisallow: /*_source"})
    ran = crawl.fetch(server, version=None)
    assert ran.code == 0 and "robots.txt forbids listings" in ran.err
    assert "No listing was read for 121 files" in ran.err and not server.asked("_source")
    assert crawl.fetch(server, "--listings", "all", version=None).code == 3


def test_a_version_that_was_cached_without_listings_gets_them_from_its_next_crawl(crawl, site):
    quick = crawl.fetch(site, "--listings", "none")
    offline = crawl.fetch(site, "--offline")
    assert (offline.code, offline.out) == (0, quick.out)
    assert "without all of the site's listings" in offline.err
    whole = crawl.fetch(site)
    assert all("lines" in file for file in whole.json["files"])
    assert json.loads(crawl.ok("export").out) == whole.json
    assert crawl.fetch(site, "--offline", "--listings", "none").out == quick.out


def test_what_doxygen_resolved_is_read_alike_beside_a_map_and_beside_a_page(crawl, document):
    texts = {
        "computed.h": '#define NAME(x) #x\n#include NAME(base.h)\n#include "top.h"\n',
        "user.h": "#include <time.h>\n#include <lib/other.h>\n",
        "notes.md": 'Use it so:\n\n    #include "base.h"\n',
        **dict.fromkeys(["base.h", "top.h", "lib/time.h", "lib/other.h"], "int n;\n"),
    }
    html = document(texts, SOURCE_BROWSER="YES", MACRO_EXPANSION="YES", INCLUDE_PATH=".")
    for pages in ("none", "all"):
        graph = crawl.graph(html, "--pages", pages, "--listings", "auto", version=None)
        assert edges(graph) == {
            ("computed.h", "base.h"),
            ("computed.h", "top.h"),
            ("user.h", "lib/other.h"),
        }
        assert edges(graph, "possible") == {("user.h", "lib/time.h")}
        assert [path for path, status in statuses(graph).items() if status != "known"] == ["user.h"]


def test_a_spelling_does_not_prove_what_the_file_s_own_map_denies(crawl, document):
    texts = {
        "src/a.h": '#include "config.h"\n/** @cond */\n#include "near.h"\n/** @endcond */\n',
        **dict.fromkeys(["src/near.h", "tests/config.h", "generated/config.h"], "int n;\n"),
    }
    html = document(texts, INPUT="src tests", INCLUDE_PATH="generated")
    graph = crawl.graph(html, "--pages", "none", "--listings", "auto", version=None)
    assert edges(graph) == {("src/a.h", "src/near.h")}
    assert edges(graph, "possible") == {("src/a.h", "tests/config.h")}


@pytest.mark.parametrize("pages", ["auto", "all"])
def test_reading_the_listings_of_only_one_version_is_no_change(crawl, document, tmp_path, pages):
    hidden = "/// @cond INTERNAL\n#include <map>\n/// @endcond\n"
    texts = TOOL | {"api.h": f'{hidden}#include "base.h"\n', "next.h": '#include_next "base.h"\n'}
    html = document(texts, SOURCE_BROWSER="YES")
    for version, flags in (("1", ()), ("2", ("--listings", "none", "--pages", pages))):
        shutil.copytree(html, tmp_path / "site" / version)
        crawl.graph(tmp_path / "site", *flags, version=version)
    for old, new in ("12", "21"):
        assert not crawler.diff(crawler.load(old), crawler.load(new)).has_changes
    assert not re.search(r"(?m)^  [-+]", crawl.ok("history", "api.h").out)
