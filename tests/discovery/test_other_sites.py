"""Sites whose files must be found, or placed in their folders, without a usable file list."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.answers import edges
from tests.support.doxygen import DOXYGEN, run_doxygen, write_files
from tests.support.needs import program

LIBRARY = {
    "top.h": '#include "lib/all.h"\n/// On top.\nclass Top {};\n',
    "lib/all.h": "/// All.\nclass All {};\n",
    "lib/rel.h": "int a;\n",
    "lib/ext/rel.h": "int b;\n",
    "lib/ext/quat.h": '#include "../all.h"\n#include "rel.h"\n',
    "push/push_gateway.h": "#include <lib/rel.h>\nstruct PushGateway {\n/// Go.\nint go; };\n",
}
INCLUDES = {
    ("top.h", "lib/all.h"),
    ("lib/ext/quat.h", "lib/all.h"),
    ("lib/ext/quat.h", "lib/ext/rel.h"),
    ("push/push_gateway.h", "lib/rel.h"),
}


def documented(**settings):
    program(DOXYGEN)
    settings = {"HAVE_DOT": "NO", "EXTRACT_ALL": "NO", "SHOW_USED_FILES": "NO", **settings}
    html = run_doxygen(write_files(Path("src"), LIBRARY), Path("docs").absolute(), **settings)
    return {p.relative_to(html).as_posix(): p.read_bytes() for p in html.rglob("*.*")}


@pytest.mark.parametrize("setting", ["QUIET", "GENERATE_TREEVIEW", "CREATE_SUBDIRS"])
def test_without_a_file_list_the_links_lead_to_the_files(crawl, serve, setting):
    # By default CREATE_SUBDIRS makes 4,096 folders, which takes seconds.
    server = serve(documented(SHOW_FILES="NO", CREATE_SUBDIRS_LEVEL=1, **{setting: "YES"}))
    ran = crawl.fetch(server, version=None)
    found = INCLUDES - {("push/push_gateway.h", "lib/rel.h")} if "SUBDIRS" in setting else INCLUDES
    assert edges(ran.json) == found and "has no file list" in ran.err
    assert crawl.graph(server, "--offline", version=None) == ran.json


def test_links_do_not_stand_in_for_a_file_list_that_is_missing_for_now(crawl, serve):
    server = serve(documented(EXTRACT_ALL="YES"))
    graph = crawl.graph(server, version=None)
    del server.content["files.html"]
    crawl.fetch(server, version=None).failed_with(1, "without a file list")
    assert crawl.graph(server, "--offline", version=None) == graph


def flattened(site):
    """The file list as Doxygen 1.8 writes it without FULL_PATH_NAMES: no row is a folder."""
    rows = re.findall(rb'(?s)<tr id="row_[\d_]+"(.*?</tr>)', site["files.html"])
    files = (row for row in rows if b'href="dir_' not in row)
    flat = b"".join(b'<tr id="row_%d_"%s' % each for each in enumerate(files))
    table = re.compile(rb'(?s)(?<=<table class="directory">).*?(?=</table>)')
    return site | {"files.html": table.sub(lambda _: flat, site["files.html"])}


@pytest.mark.parametrize("has_folder_pages", [True, False])
def test_breadcrumbs_give_the_folders_that_a_flat_list_hides(crawl, serve, has_folder_pages):
    site = flattened(documented(EXTRACT_ALL="YES", FULL_PATH_NAMES="NO", SHOW_INCLUDE_FILES="NO"))
    server = serve({n: b for n, b in site.items() if has_folder_pages or n[:4] != "dir_"})
    graph = crawl.graph(server, version=None)
    assert edges(graph) == INCLUDES and not edges(graph, "possible")
    assert crawl.graph(server, "--offline", version=None) == graph


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ('<meta name="generator" content="mkdocs-1.6.1, mkdocs-material-9.7">', "mkdocs-1.6.1"),
        ('<script src="_static/documentation_options.js?v=1"></script>', "Sphinx"),
    ],
)
@pytest.mark.parametrize("folder", ["", "latest/"])
def test_a_site_without_source_text_is_refused_by_name(crawl, serve, head, name, folder):
    site = {"index.html": b'<meta http-equiv="refresh" content="0; url=latest/">'}
    server = serve(site | {f"{folder}index.html": f"<html><head>{head}</head></html>".encode()})
    for words in ([], ["versions"], ["--version", "1.0"]):
        crawl(*words, "--base-url", server.url).failed_with(1, name, "crawl path/to/checkout")


def test_doxygen_s_pages_are_found_below_another_generator_s(crawl, serve, demo_files):
    page = b'<html><meta name="generator" content="Jekyll"><a href="api/">API</a></html>'
    site = {"index.html": page, "api/index.html": page.replace(b"api/", b"2.0/")}
    server = serve({f"api/{name}": body for name, body in demo_files.items()} | site)
    crawl(server.url).failed_with(1, "Versions found: api/2.0")


HEADER = """/**
 * A comment that the listing drops.
 */
#pragma once
#include "my_part/b.h"
#ifdef NET
#include <vector>
#endif
// remark
/** Joined to the remark. */ int limit();
struct A {{ int {member}(); }};
"""
CONFIGURATION = """
project, version, extensions = "Lib", "{version}", ["breathe", "exhale"]
breathe_projects, breathe_default_project = {{"Lib": "xml/xml"}}, "Lib"
exhale_args = {{
    "containmentFolder": "./reference", "rootFileName": "top.rst", "rootFileTitle": "Reference",
    "doxygenStripFromPath": "..", "exhaleExecutesDoxygen": True,
    "exhaleDoxygenStdin": "INPUT = ../include",
}}
"""


@pytest.fixture(scope="module")
def exhale(tmp_path_factory):
    """The sources of two releases, and their site in `site/`."""
    if not (sphinx := os.environ.get("EXHALE_SPHINX")):
        pytest.skip("needs a sphinx-build that has Exhale, in $EXHALE_SPHINX")
    program("doxygen")
    home = tmp_path_factory.mktemp("exhale")
    for version, member in (("1.0", "size"), ("2.0", "length")):
        files = {
            "docs/conf.py": CONFIGURATION.format(version=version),
            "docs/index.rst": "Lib\n===\n",
            "include/lib/a.h": HEADER.format(member=member),
            "include/lib/my_part/b.h": '#include "c_d.h"\n',
            "include/lib/my_part/c_d.h": "int c;\n",
            "include/lib/joined.h": '#pragma once\n/** @file */ #include "a.h"\n',
            "include/lib/banner.h": '/*////\n// Lib\n////*/\n#include "a.h"\n/* More */\n',
        }
        command = [
            sphinx,
            "-q",
            write_files(home / version, files) / "docs",
            home / "site" / version,
        ]
        subprocess.run(command, check=True, capture_output=True)
    return home


@pytest.mark.slow
def test_exhale_s_listings_give_the_graph_and_no_line_numbers(crawl, serve, exhale):
    pages = (path for path in (exhale / "site").rglob("*") if path.is_file())
    site = {path.relative_to(exhale / "site").as_posix(): path.read_bytes() for path in pages}
    server = serve(site | {"index.html": b'<a href="1.0/">1</a><a href="2.0/">2</a>'})
    graph = crawl.graph(server, version="all")
    assert edges(graph) == {
        ("include/lib/a.h", "include/lib/my_part/b.h"),
        ("include/lib/my_part/b.h", "include/lib/my_part/c_d.h"),
    }
    unsettled = [file["path"] for file in graph["files"] if file["status"] != "known"]
    assert unsettled == ["include/lib/banner.h", "include/lib/joined.h"]
    assert crawl.graph(server, "--offline", version="all") == graph
    answers = [
        graph,
        crawl.ok("where", "A", "--code", "--json").json,
        crawl.ok("diff", "1.0", "2.0", "--code", "--json").json,
        crawl.ok("top", "--json").json,
    ]
    assert "int length();" in json.dumps(answers[2])
    assert not re.search(r'"(total_)?lines?": \d|@@ -\d', json.dumps(answers))
    assert "a.h\n" in crawl.ok("where", "A").out
    crawl.ok("report", "--version", "all", "--output", "report.html")
    crawl.ok("publish", "--output", "public")


@pytest.mark.slow
def test_code_that_exhale_has_garbled_is_no_break(crawl, exhale):
    command = f"{program('g++')} -I{exhale}/1.0/include -c a.cpp"
    entry = {"directory": str(Path("app").absolute()), "file": "a.cpp", "command": command}
    code = "#include <lib/a.h>\nint n = limit();\n"
    write_files(Path("app"), {"a.cpp": code, "compile_commands.json": json.dumps([entry])})
    ran = crawl("upgrade", "1.0", "2.0", "app", "--base-url", exhale / "site")
    assert ran.code == 3 and "not the headers' exact text" in ran.out
