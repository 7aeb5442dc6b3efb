"""The sample library under each Doxygen setting, against Doxygen's own XML."""

import json
import shutil

import pytest

from tests.fixtures.generate import FIXTURE_SETTINGS
from tests.support.answers import assert_exact, assert_honest, edges, statuses
from tests.support.doxygen import (
    DOXYGEN,
    OTHER_VERSIONS,
    fixture_site,
    run_doxygen,
    sample_library,
    write_files,
    xml_answer,
)
from tests.support.needs import program
from tests.support.sweeps import sampled

LONG = "very_long_" * 11 + "name.h"
ODD_NAMES = {
    f"src/{LONG}": '#include "tidepool/status.h"\n',
    "src/CamelCase.h": f'#include "{LONG}"\n#include "with space+plus.h"\n',
    "src/camelcase.cpp": '#include "CamelCase.h"\n#include "café.h"\n',
    "src/with space+plus.h": '#include <vector>\n#include "semi;colon.h"\n',
    "src/semi;colon.h": "\n",
    "src/café.h": '/** \\file\n Use <code>#include "log.h"</code><br> first. */\n#include <map>\n',
}
SMALL_LIBRARY = {"include/a.h": "#include <map>\n", "src/a.cpp": '#include "a.h"\n'}
"""For the tests that do not need the sample library, which takes Doxygen a second."""
NO_LISTS = {"SHOW_INCLUDE_FILES": "NO"}
NO_LISTINGS = ("--listings", "none")
SVG = {"DOT_IMAGE_FORMAT": "svg"}
SUBDIRS = {"CREATE_SUBDIRS": "YES", "CREATE_SUBDIRS_LEVEL": 1}
SETTINGS = {
    "default": {},
    "xhtml": {"HTML_FILE_EXTENSION": ".xhtml"},
    "php": {"HTML_FILE_EXTENSION": ".php"},
    "subdirs": SUBDIRS,
    "short-names": {"SHORT_NAMES": "YES", "CLASS_GRAPH": "YES", "COLLABORATION_GRAPH": "YES"},
    "short-names-svg": {"SHORT_NAMES": "YES", **SVG, **NO_LISTS},
    "case-blind-names": {"CASE_SENSE_NAMES": "NO"},
    "unicode-names": {"ALLOW_UNICODE_NAMES": "YES"},
    "japanese": {"OUTPUT_LANGUAGE": "Japanese", **SUBDIRS},
    "truncated": {"DOT_GRAPH_MAX_NODES": 4},
    "shallow": {"MAX_DOT_GRAPH_DEPTH": 1},
    "no-reverse-graphs": {"INCLUDED_BY_GRAPH": "NO"},
    "no-forward-graphs": {"INCLUDE_GRAPH": "NO"},
    "no-graphs": {"HAVE_DOT": "NO"},
    "no-lists-svg": {**NO_LISTS, **SVG},
    "no-lists-interactive-svg": {**NO_LISTS, **SVG, "INTERACTIVE_SVG": "YES"},
    "theme": {"GENERATE_TREEVIEW": "YES", "HTML_DYNAMIC_SECTIONS": "YES", "SOURCE_BROWSER": "YES"},
}
QUICK_SETTINGS = {"default", "short-names-svg", "japanese", "truncated", "no-graphs"}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Tests that ask for the same build share it, so none may change it."""
    program(DOXYGEN), program("dot")
    built = {}

    def run(extra_files=ODD_NAMES, *, with_sample=True, **settings):
        key = repr((extra_files, with_sample, sorted(settings.items())))
        if key not in built:
            home = tmp_path_factory.mktemp("build")
            if with_sample:
                sample_library(home / "source")
            source = write_files(home / "source", extra_files)
            built[key] = run_doxygen(source, home / "out", **settings), xml_answer(home / "out")
        return built[key]

    return run


def contents(html, keep=lambda name: True):
    return {path.name: path.read_bytes() for path in html.glob("*.*") if keep(path.name)}


def assert_all_modes(crawl, server, expected, lists=True):
    graph = crawl.graph(server, *(() if lists else NO_LISTINGS), version=None)
    assert len(set(server.asked(status=404))) < 45
    everything = crawl.graph(server, "--listings", "all", version=None)
    assert edges(graph) == edges(everything) == set(map(tuple, expected["includes"]))
    measured = {file["path"] for file in everything["files"] if "lines" in file}
    assert measured >= {path for path in expected["files"] if path.endswith(".h")}
    if lists:
        assert_exact(graph, expected)
        assert_exact(everything, expected)
        assert not [file for file in everything["files"] if "notes" in file]
        externals = {(external["from"], external["name"]) for external in everything["externals"]}
        assert externals == set(map(tuple, expected["externals"]))
    else:
        assert_honest(graph, expected)
        assert graph["externals"] is None
    maps_alone = crawl.fetch(server, "--pages", "none", version=None)
    if maps_alone.code == 0:
        assert_honest(maps_alone.json, expected)
    else:
        maps_alone.failed_with(1, "Leave out --pages none")


@pytest.mark.parametrize("name", sampled(SETTINGS, QUICK_SETTINGS))
def test_each_setting_gives_the_exact_graph(crawl, serve, build, name):
    html, expected = build(**SETTINGS[name])
    assert_all_modes(crawl, serve(html), expected, lists="SHOW_INCLUDE_FILES" not in SETTINGS[name])


@pytest.mark.parametrize("name", sampled(FIXTURE_SETTINGS, {"default"}))
@pytest.mark.parametrize("version", OTHER_VERSIONS)
def test_other_doxygen_versions(crawl, serve, version, name):
    expected = json.loads(fixture_site(version)[f"{name}.json"])
    server = serve(fixture_site(version, name))
    assert_all_modes(crawl, server, expected, lists="without-lists" not in name)


def test_without_lists_or_svgs_the_maps_say_where_they_stop(crawl, serve, build):
    html, expected = build(**NO_LISTS)
    graph = crawl.graph(serve(html), *NO_LISTINGS, version=None)
    assert_honest(graph, expected)
    assert set(map(tuple, expected["includes"])) <= edges(graph) | edges(graph, "possible")
    assert statuses(graph)["include/tidepool/version.h"] == "known"


def test_an_svg_is_read_only_for_a_file_that_needs_it(crawl, serve, build):
    server = serve(build(**SVG)[0])
    crawl.graph(server, version=None)
    assert not server.asked(r"\.svg")


@pytest.mark.parametrize("settings", [{}, NO_LISTS, {**NO_LISTS, **SVG}], ids=str)
def test_deleted_maps_fall_back_on_what_the_pages_hold(crawl, serve, build, settings):
    html, expected = build(**settings)
    server = serve(contents(html, lambda name: not name.endswith(".map")))
    graph = crawl.graph(server, *NO_LISTINGS, version=None)
    assert_honest(graph, expected)
    true = set(map(tuple, expected["includes"]))
    if settings == NO_LISTS:  # Inline maps carry no numbers.
        assert len(edges(graph)) > 15 and true <= edges(graph) | edges(graph, "possible")
    else:
        assert edges(graph) == true


@pytest.mark.parametrize("pages", ["auto", "none"])
def test_too_many_includes_to_draw_is_never_includes_nothing(crawl, serve, build, pages):
    wide = {"src/wide.cpp": "".join(f"#include <sys/h{n}.h>\n" for n in range(9))}
    wide["src/wide.h"], wide["src/user.cpp"] = wide["src/wide.cpp"], '#include "wide.h"\n'
    html, expected = build(wide, DOT_GRAPH_MAX_NODES=8, **NO_LISTS)
    graph = crawl.graph(serve(html), "--pages", pages, *NO_LISTINGS, version=None)
    assert_honest(graph, expected)
    for file in graph["files"]:
        if file["path"].startswith("src/wide."):
            assert file["status"] == "unknown" and "too much to draw" in file["reason"]


UNDOCUMENTED = {
    "src/bare.h": '#include "storage/page_layout.h"\n',
    "src/uses_bare.cpp": '/// \\file\n#include "bare.h"\n',
}


def test_a_source_only_file_keeps_its_edges_but_stays_unknown(crawl, serve, build):
    html, _ = build(UNDOCUMENTED, EXTRACT_ALL="NO")
    graph = crawl.graph(serve(html), "--pages", "all", *NO_LISTINGS, version=None)
    assert {pair for pair in edges(graph) if "src/bare.h" in pair} == {
        ("src/uses_bare.cpp", "src/bare.h"),
        ("src/bare.h", "src/storage/page_layout.h"),
    }
    assert [path for path, status in statuses(graph).items() if status != "known"] == ["src/bare.h"]
    assert "bare.h" not in [external["name"] for external in graph["externals"]]


@pytest.mark.parametrize("pages", ["auto", "none"])
def test_a_chain_through_a_nameless_box_is_a_reach(crawl, serve, build, pages):
    settings = {"EXTRACT_ALL": "NO", "VERBATIM_HEADERS": "NO", "HIDE_UNDOC_RELATIONS": "NO"}
    graph = crawl.graph(serve(build(UNDOCUMENTED, **settings)[0]), "--pages", pages, version=None)
    pair = ("src/uses_bare.cpp", "src/storage/page_layout.h")
    assert pair not in edges(graph)
    assert pair in [(reach["from"], reach["to"]) for reach in graph["reaches"]]


@pytest.mark.parametrize("target", ["tidepool/retention.h", "lonely.h"])
@pytest.mark.parametrize("pages", ["auto", "none"])
def test_an_include_made_through_an_unlisted_file_is_not_direct(crawl, serve, build, pages, target):
    files = {
        "src/front.cpp": '#include "tidepool/version.h"\n#include "front.tcc"\n',
        "src/front.tcc": f'#include "{target}"\n',
        "src/lonely.h": "#include <map>\n",
    }
    html, _ = build(files, FILE_PATTERNS="*.h *.cpp", INCLUDE_PATH="include")
    graph = crawl.graph(serve(html), "--pages", pages, version=None)
    targets = {target for source, target in edges(graph) if source == "src/front.cpp"}
    assert targets <= {"include/tidepool/version.h"} and (targets or pages == "none")


def test_without_graphs_an_unlinked_include_is_resolved_by_its_spelling(crawl, serve, build):
    graph = crawl.graph(
        serve(build(UNDOCUMENTED, EXTRACT_ALL="NO", HAVE_DOT="NO")[0]), version=None
    )
    assert ("src/uses_bare.cpp", "src/bare.h") in edges(graph)
    assert "bare.h" not in [external["name"] for external in graph["externals"]]


@pytest.mark.parametrize("settings", [{}, NO_LISTS], ids=str)
def test_maps_that_outlive_their_graphs_prove_nothing(crawl, serve, build, tmp_path, settings):
    html = shutil.copytree(build({})[0], tmp_path / "out/html")
    write_files(
        sample_library(tmp_path / "source"), {"src/writer.cpp": '#include "tidepool/version.h"\n'}
    )
    run_doxygen(tmp_path / "source", html.parent, HAVE_DOT="NO", **settings)
    ran = crawl.fetch(serve(html), version=None)
    assert "may be stale" in ran.err
    (assert_honest if settings else assert_exact)(ran.json, xml_answer(html.parent))


def test_links_into_another_project_are_external_and_never_fetched(crawl, serve, build, tmp_path):
    other = write_files(tmp_path / "other", {"zlib.h": '#include "zconf.h"\n', "zconf.h": "\n"})
    run_doxygen(other, tmp_path / "other-out", GENERATE_TAGFILE=tmp_path / "other.tag")
    uses = SMALL_LIBRARY | {"src/zip.cpp": '#include <zlib.h>\n#include "a.h"\n'}
    html, expected = build(uses, with_sample=False, TAGFILES=f"{tmp_path}/other.tag=../other")
    server = serve(html.parent)
    graph = crawl.graph(server, "--pages", "all", version="html")
    assert_exact(graph, expected)
    kinds = {(each["from"], each["name"]): each["kind"] for each in graph["externals"]}
    assert kinds["src/zip.cpp", "zlib.h"] == "foreign"
    assert not server.asked("zlib|zconf")


def test_namesakes_stay_apart_without_full_path_names(crawl, serve, build):
    graph = crawl.graph(serve(build({}, FULL_PATH_NAMES="NO")[0]), version=None)
    assert len(graph["files"]) == 31
    into = {pair for pair in edges(graph) if pair[1].endswith("util.h")}
    assert {(a.rpartition("/")[2], b.removeprefix("src/")) for a, b in into} == {
        ("page.cpp", "storage/util.h"),
        ("delta.cpp", "codec/util.h"),
    }


def test_a_changed_absolute_prefix_is_no_change(crawl, tmp_path):
    program(DOXYGEN), program("dot")
    for version in ("1", "2"):
        source = write_files(tmp_path / f"build-{version}", SMALL_LIBRARY)
        html = run_doxygen(source, tmp_path / f"out-{version}", STRIP_FROM_PATH=tmp_path)
        shutil.move(html, tmp_path / "site" / version)
        crawl.graph(tmp_path / "site", version=version)
    assert "no changes" in crawl.ok("diff", "1", "2", "--exit-code").out


def test_a_site_without_graphs_lists_or_listings_is_a_failure(crawl, serve, build):
    settings = {"HAVE_DOT": "NO", "VERBATIM_HEADERS": "NO", **NO_LISTS}
    server = serve(build(SMALL_LIBRARY, with_sample=False, **settings)[0])
    crawl.fetch(server, version=None).failed_with(
        1, "no include data", "SHOW_INCLUDE_FILES=YES", "crawl path/to/checkout"
    )


def test_a_site_without_a_file_list_or_listings_says_so(crawl, serve, build):
    settings = {"HAVE_DOT": "NO", "VERBATIM_HEADERS": "NO", "SHOW_FILES": "NO"}
    server = serve(build(SMALL_LIBRARY, with_sample=False, **settings)[0])
    crawl.fetch(server, version=None).failed_with(
        1, "without a file list", "crawl path/to/checkout"
    )


def test_a_missing_nojekyll_is_named(crawl, serve, build):
    html, expected = build(CASE_SENSE_NAMES="NO")
    server = serve(contents(html, lambda name: not name.startswith("_")))
    ran = crawl.fetch(server, version=None)
    assert ran.code == 3 and ".nojekyll" in ran.err
    assert_honest(ran.json, expected)
    assert statuses(ran.json)["src/CamelCase.h"] == "unknown"
    server.content = html
    assert_exact(crawl.graph(server, version=None), expected)
