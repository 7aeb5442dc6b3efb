"""Where the site's knowledge ends, a listing settles it or the graph says so."""

import pytest

from tests.support import model
from tests.support.answers import DEMO, demo_site, edges, statuses
from tests.support.builds import graph_of_site
from tests.support.doxygen import DOXYGEN, OTHER_VERSIONS, fixture_site, run_doxygen, write_files
from tests.support.needs import program
from tests.support.server import status

CHAIN = {"app.cpp": '#include "net.h"\n', "net.h": '// Net.\n#include "buf.h"\n', "buf.h": "\n"}
CHAIN_EDGES = {("app.cpp", "net.h"), ("net.h", "buf.h")}


@pytest.fixture
def document(tmp_path):
    program(DOXYGEN)

    def run(texts, version="1", **settings):
        source = write_files(tmp_path / f"source-{version}", texts)
        settings = {"HAVE_DOT": "NO", "GENERATE_XML": "NO"} | settings
        html = run_doxygen(source, tmp_path / f"out-{version}", **settings)
        return {f"{version}/{path.name}": path.read_bytes() for path in html.glob("*.*")}

    return run


def record(graph, path):
    return next(file for file in graph["files"] if file["path"] == path)


@pytest.mark.parametrize(
    "settings", [{"EXTRACT_ALL": "NO"}, {"SHOW_INCLUDE_FILES": "NO"}], ids=["no-pages", "no-lists"]
)
def test_a_site_of_listings_alone_gives_the_graph(crawl, serve, document, settings):
    server = serve(document(CHAIN, SOURCE_BROWSER="YES", **settings))
    crawl.fetch(server, "--listings", "none", version="1").failed_with(1, "--listings none")
    online = crawl.fetch(server, version="1")
    assert online.code == 0 and edges(online.json) == CHAIN_EDGES
    assert set(statuses(online.json).values()) == {"known"}
    assert [(i["line"], i["evidence"]) for i in online.json["includes"]] == [
        (1, ["listing"]),
        (2, ["listing"]),
    ]
    assert crawl.fetch(server, "--offline", version="1").out == online.out


def test_each_value_of_listings_reads_what_it_names(crawl, site):
    def read(*flags):
        site.log.clear()
        graph = crawl.graph(site, *flags, "--cache-dir", "-".join(["cache", *flags]))
        assert edges(graph) == set(map(tuple, DEMO["2.0"]["includes"]))
        measured = {file["path"] for file in graph["files"] if "lines" in file}
        return graph, measured, set(site.asked(r"_8(h|cpp)\.html"))

    graph, measured, pages = read("--listings", "none")
    assert not measured and graph["conditional"] is None and not site.asked("_source")
    graph, measured, plain_pages = read()
    assert measured == set(DEMO["2.0"]["files"]) and plain_pages == pages
    assert graph["versions"][0]["project_name"] == "Tidepool"
    assert [e["name"] for e in graph["externals"] if e["kind"] != "standard"] == ["zigzag.tcc"]
    assert pages < read("--listings", "headers")[2] < read("--listings", "all")[2]


def test_versions_merge_with_their_lines_conditions_and_kinds(crawl, site):
    graph = crawl.graph(site, "--version", "1.0")
    assert graph["conditional"] == [
        {
            "from": "src/storage/page.cpp",
            "to": "src/codec/delta.h",
            "name": "codec/delta.h",
            "line": 7,
            "condition": "defined(TIDEPOOL_COMPRESS_PAGES)",
            "versions": ["1.0", "2.0"],
        }
    ]
    assert record(graph, "include/tidepool/store.h")["lines"] == 16
    unlisted = [e for e in graph["externals"] if e["kind"] == "unlisted"]
    assert [(e["line"], e["versions"]) for e in unlisted] == [(13, ["1.0", "2.0"])]


def test_a_missing_listing_leaves_its_file_as_it_was(crawl, serve, document):
    files = document(CHAIN, SOURCE_BROWSER="YES", EXTRACT_ALL="NO")
    server = serve({name: body for name, body in files.items() if "net_8h" not in name})
    graph = crawl.graph(server, version="1")
    assert record(graph, "net.h")["reason_code"] == "source_only"
    assert record(graph, "net.h")["unread_externals"] and "notes" not in record(graph, "net.h")
    asked_for = crawl.fetch(server, "--listings", "all", version="1")
    assert asked_for.code == 3 and "net_8h_source.html" in asked_for.err

    server.content = files
    server.on("net_8h", status(503))
    failed = crawl.fetch(server, "--refresh", version="1")
    assert failed.code == 3 and statuses(failed.json)["net.h"] == "unknown"
    server.heal()
    assert edges(crawl.graph(server, "--refresh", version="1")) == CHAIN_EDGES


PLATFORMS = {
    "os.h": """#ifndef OS_H
#define OS_H
#include "base.h"
#ifdef _WIN32
#include "win.h"
#include <windows.h>
#include "win.tcc"
#else
#include "posix.h"
#endif
#if 0
#include "win.h"
#endif
#endif
""",
    **dict.fromkeys(["base.h", "win.h", "posix.h"], "\n"),
}


@pytest.mark.parametrize("has_page", [True, False])
def test_a_branch_not_known_to_be_taken_is_conditional(crawl, serve, document, has_page):
    server = serve(document(PLATFORMS, EXTRACT_ALL="YES" if has_page else "NO"))
    graph = crawl.graph(server, "--listings", "all", version="1")
    rows = [(c["line"], c["to"], c["condition"], c.get("kind")) for c in graph["conditional"]]
    assert rows == [
        (5, "win.h", "defined(_WIN32)", None),
        (6, None, "defined(_WIN32)", "foreign"),
        (7, None, "defined(_WIN32)", "unlisted"),
        *[(9, "posix.h", "!defined(_WIN32)", None)] * (not has_page),
    ]
    taken = {include["to"]: include.get("condition") for include in graph["includes"]}
    assert taken == {"base.h": None} | ({"posix.h": "!defined(_WIN32)"} if has_page else {})
    assert graph["externals"] == []
    why = crawl("why", "os.h", "win.h")
    assert "defined(_WIN32)" in why.out + why.err


def test_a_listing_never_silently_overrules_a_page(crawl, serve):
    files = demo_site()
    name = "2.0/sample_8h_source.html"
    files[name] = files[name].replace(b"tidepool/timestamp.h", b"tidepool/version.h")
    graph = crawl.graph(serve(files), "--listings", "headers")
    sample = record(graph, "include/tidepool/sample.h")
    assert (sample["path"], "include/tidepool/timestamp.h") in edges(graph)
    assert edges(graph, "possible") == {(sample["path"], "include/tidepool/version.h")}
    assert sample["reason_code"] == "listing_differs" and len(sample["notes"]) == 2


def test_a_link_that_no_compiler_would_follow_is_not_proven(crawl, serve, document):
    texts = {"lib/a.h": "#include <time.h>\n#include <lib/b.h>\n", "lib/b.h": "", "lib/time.h": ""}
    graph = crawl.graph(serve(document(texts)), "--listings", "all", version="1")
    assert edges(graph) == {("lib/a.h", "lib/b.h")}
    assert edges(graph, "possible") == {("lib/a.h", "lib/time.h")}


def test_a_header_that_a_macro_names_may_be_any():
    graph = graph_of_site(model.listings_site({"a.h": "#include CONFIG\n", "b.h": ""}))
    assert graph.files[0].reason_code == "computed" and graph.files[0].may_include("b.h")


@pytest.mark.parametrize("mode", ["auto", "none"])
@pytest.mark.parametrize("version", OTHER_VERSIONS)
def test_a_partition_is_taken_from_the_listings_or_its_file_is_marked(version, mode):
    true = {
        ("geo.cppm", "shapes.cppm"),
        ("geo.cppm", "units.cppm"),
        ("shapes.cppm", "units.cppm"),
        ("area.cpp", "units.cppm"),
        ("main.cpp", "geo.cppm"),
    }
    graph = graph_of_site(fixture_site(version, "modules"), listings=mode)
    if graph is None:  # Before 1.9.8, only listings show imports.
        assert mode == "none" and version in ("1.9.1", "1.9.7")
        return
    proven = {(include.source, include.target) for include in graph.proven_includes}
    known = {file.path for file in graph.files if file.status == "known"}
    assert proven <= true and {pair for pair in true if pair[0] in known} <= proven
    if mode == "auto":
        assert proven == true and len(known) == 5
        assert [(e.name, e.kind) for e in graph.externals] == [("std", "standard")]


def test_a_language_whose_imports_are_not_shown_is_named(crawl, serve, document):
    python = {"tool.py": "import util\n", "util.py": "n = 1\n"}
    server = serve(document(python, "1") | document(python | CHAIN, "2"))
    crawl.fetch(server, version="1").failed_with(1, "Python", "imports")
    mixed = crawl.fetch(server, version="2")
    assert "Python" in mixed.err and edges(mixed.json) == CHAIN_EDGES
    assert record(mixed.json, "tool.py")["reason_code"] == "other_language"
    assert crawl("why", "tool.py", "util.py", "--json").json["answer"] == "cannot_tell"
    assert crawl.ok("rdeps", "buf.h", "--json").json["exact"]


@pytest.mark.parametrize("others", [5, 250], ids=["small", "large"])
def test_an_include_that_a_new_namesake_makes_ambiguous_is_not_removed(crawl, tmp_path, others):
    rest = {f"a{n}.cpp": ["base.h", "vector"] for n in range(others)} | {"base.h": []}
    old = rest | {"main.cpp": ["base.h", "core/log.h"], "core/log.h": []}
    new = old | {"main.cpp": ["base.h", "log.h"], "tools/log.h": []}
    for version, includes in (("1", old), ("2", new)):
        write_files(
            tmp_path / "site", model.write_site(includes, max_nodes=300, prefix=f"{version}/")
        )
        graph = crawl.graph(tmp_path / "site", version=version)
    named = graph["externals"] or graph["externals_so_far"]
    ambiguous = [each["candidates"] for each in named if each["kind"] == "ambiguous"]
    if others == 5:
        assert ambiguous == [["core/log.h", "tools/log.h"]]
    else:  # Too many pages to read on a suspicion.
        assert not ambiguous and record(graph, "main.cpp")["unread_externals"]
    changes = crawl("diff", "1", "2", "--json").json
    assert not changes["includes_removed"] and changes["undetermined"]
    assert not crawl("rdeps", "core/log.h", "--json").json["exact"]


def test_a_chain_may_go_on_through_an_unlisted_header(crawl, serve, document):
    log = "#include <vector>\n#include <lib/state.h>\n"
    old = {"lib/api.h": "#include <lib/log.h>\n", "lib/log.h": log, "lib/state.h": ""}
    new = {"lib/api.h": "#include <lib/more/log.hpp>\n", "lib/more/log.hpp": log, "lib/state.h": ""}
    server = serve(document(old, "1") | document(new, "2", FILE_PATTERNS="*.h"))
    crawl.graph(server, "--version", "1", version="2")
    assert crawl("why", "api.h", "state.h", "--json").json["answer"] == "cannot_tell"
    assert "state.h" not in str(crawl("diff", "1", "2", "--json").json["no_longer_brings_in"])


@pytest.mark.parametrize("code", [404, 503])
def test_a_cross_check_that_could_not_be_made_leaves_the_doubt_standing(crawl, serve, code):
    now = {"app.cpp": ["net.h"], "net.h": [], "tool.cpp": [], "z.h": []}
    files = model.write_site(now | {"tool.cpp": ["z.h"]}) | model.write_site(now)
    server = serve({name: body for name, body in files.items() if "__dep__" not in name})
    server.on(r"tool_8cpp\.html", status(code))
    doubted = crawl.fetch(server, version=None)
    assert doubted.code == 3 and edges(doubted.json) == {("app.cpp", "net.h")}
    assert record(doubted.json, "tool.cpp")["reason_code"] == "unchecked"
    server.heal()
    recovered = crawl.graph(server, version=None)
    assert set(statuses(recovered).values()) == {"known"} and len(recovered["includes"]) == 1
