"""A folder of sources as one version."""

import csv
import os
from pathlib import Path

import networkx
import pytest

import crawler
from tests.support.answers import edges
from tests.support.doxygen import DOXYGEN, run_doxygen, sample_library, write_files
from tests.support.git import commit, git, repository, state_of
from tests.support.needs import program

LIBRARY = {
    "include/lib/a.h": '#pragma once\n#include "b.h"\n#ifdef NET\n#include <lib/net.h>\n#endif\n',
    "include/lib/b.h": "#include <vector>\nstruct B {};",
    "include/lib/net.h": "",
    "src/a.cpp": "#include <lib/a.h>\n",
    "README.md": '#include "include/lib/a.h"\n',
}
RULE = '[[rule]]\nname = "no vector"\nkind = "forbidden"\nfrom = ["include/**"]\nto = ["<vector>"]'


def paths(graph):
    return [file["path"] for file in graph["files"]]


@pytest.fixture
def read(crawl):
    return lambda files: crawl.graph(write_files(Path("lib"), files), version=None)


def test_the_graph_of_a_folder(crawl, read):
    graph = read(LIBRARY)
    assert [(f["path"], f["url"], f["status"], f["lines"]) for f in graph["files"]] == [
        ("include/lib/a.h", None, "known", 5),
        ("include/lib/b.h", None, "known", 2),
        ("include/lib/net.h", None, "known", 0),
        ("src/a.cpp", None, "known", 1),
    ]
    assert [(i["to"], i["evidence"], i["line"]) for i in graph["includes"]] == [
        ("include/lib/b.h", ["source"], 2),
        ("include/lib/a.h", ["source"], 1),
    ]
    assert [c["to"] for c in graph["conditional"]] == ["include/lib/net.h"]
    assert crawl.graph("lib", "--offline", version=None) == graph
    assert "include/lib/b.h:2" in crawl.ok("where", "B").out


def test_an_edit_is_seen_even_if_the_size_and_the_time_stay(read):
    read(LIBRARY)
    file = Path("lib/src/a.cpp")
    before = file.stat()
    file.write_text("#include <lib/b.h>\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ("src/a.cpp", "include/lib/b.h") in edges(read({}))


def test_a_header_may_have_any_ending_or_none(read):
    graph = read(
        {
            "Lib/Core": '// Lib\n/* More */\n#ifndef CORE\n#include "src/ops.def"\n#endif\n',
            "Lib/src/ops.def": 'OP(add)\n#include "more.tbl"\n',
            "Lib/src/more.tbl": "OP(sub)\n",
            "lib.def": "EXPORTS\n",
            "configure": "#!/bin/sh\ncat <<END\n#include <stdio.h>\nEND\n",
            "Makefile": "# include the tests\nall:\n",
            "version": "1.0\n",
            "a.cpp": "#include <version>\n",
        }
    )
    assert paths(graph) == ["Lib/Core", "Lib/src/more.tbl", "Lib/src/ops.def", "a.cpp"]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("latin-1", "\n"), ("utf-8", "\r")]
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(crawl, read, encoding, line_end):
    text = '#include "b.h"\n// Größe\n\f\n#include <map>\nconst char* unit = "µm";\n'
    clean = read({"a.h": text, "b.h": ""})
    assert read({"a.h": text.replace("\n", line_end).encode(encoding)}) == clean
    assert crawl.ok("where", "unit", "--code", "--json").json["rows"][0]["line"] == 5


def test_a_file_in_utf_16_is_named_and_not_read_as_empty(crawl):
    write_files(Path("lib"), {"a.h": '#include "b.h"\n'.encode("utf-16"), "b.h": ""})
    ran = crawl.fetch("lib", version=None)
    assert ran.json["files"][0]["status"] == "unknown"
    assert "a.h: " in ran.err and "save it as UTF-8" in ran.err


def test_a_link_inside_counts_and_one_that_leads_out_is_only_named(crawl):
    write_files(Path(), {"secret/s.h": "#include <secret.h>\n"})
    lib = write_files(Path("lib"), {"src/a.h": "#include <map>\n", "b.cpp": "#include <lib/a.h>\n"})
    (lib / "include").mkdir()
    for link, target in {
        "include/lib": "../src",
        "old.h": "include/lib/a.h",
        "out.h": "../secret/s.h",
        "vendor": Path("secret").absolute(),
        "src/loop": "..",
        "self.h": "self.h",
    }.items():
        (lib / link).symlink_to(target)
    commit(repository(lib, {}), "v1")
    for version in (None, "v1"):
        ran = crawl.fetch(lib, version=version)
        assert paths(ran.json) == ["b.cpp", "include/lib/a.h", "old.h", "src/a.h"]
        assert edges(ran.json) == {("b.cpp", "include/lib/a.h")} and "secret.h" not in ran.out
        assert "3 links to nothing among the sources: out.h, self.h, vendor" in ran.err


def test_what_git_ignores_is_left_out_and_nothing_is_written(crawl):
    lib = repository("lib", {"v1": {**LIBRARY, ".gitignore": "build/\n*.gen.h\n"}})
    new = ["src/new/n.h", "src/new/n.gen.h", "build/_deps/x/include/x.h", ".cache/c.h", "k.gen.h"]
    write_files(lib, dict.fromkeys(new, ""))
    git(lib, "add", "--force", "k.gen.h")
    git(lib, "config", "core.fsmonitor", "touch ran; false")
    before = state_of(lib)
    assert {*paths(crawl.graph(lib, version=None))} - {*LIBRARY} == {"src/new/n.h", "k.gen.h"}
    assert paths(crawl.graph(lib / "src", version=None)) == ["a.cpp", "new/n.h"]
    assert paths(crawl.graph(lib / "build/_deps/x", version=None)) == ["include/x.h"]
    assert state_of(lib) == before


def test_check_takes_the_current_folder_whatever_the_cache_holds(crawl, monkeypatch):
    crawl.ok(write_files(Path("other"), {"include/x.h": ""}))
    monkeypatch.chdir(write_files(Path("lib").absolute(), {**LIBRARY, "rules.toml": RULE}))
    monkeypatch.setenv("PATH", "")
    ran = crawl("check", ".", "--rules", "rules.toml", "--format", "github")
    assert ran.code == 4 and "file=include/lib/b.h,line=1" in ran.out


def test_a_folder_that_left_the_sources_is_gone_unless_its_header_is_now_generated(crawl):
    write_files(Path("old"), {**LIBRARY, "include/zip/zip.h": "", "include/lib/version.h": ""})
    write_files(Path("new"), {**LIBRARY, "cmake/version.h.in": ""})
    changes = crawl.ok("diff", "old", "new", "--json").json
    assert changes["files_removed"] == ["include/zip/zip.h"]
    assert changes["undetermined_files"] == ["include/lib/version.h"]


def test_the_code_of_a_public_header_s_inl_file_is_compared(crawl):
    for name in ("size", "length"):
        files = {"include/a.h": '#include "a.inl"\n', "include/a.inl": f"int {name}();\n"}
        write_files(Path(name), files)
    (code,) = crawl.ok("diff", "size", "length", "--code", "--json").json["code"]
    assert code["file"] == "include/a.inl"


def test_the_sources_give_the_graph_of_their_site(crawl, tmp_path):
    program(DOXYGEN)
    lib = sample_library(tmp_path / "lib")
    html = run_doxygen(
        lib,
        tmp_path / "docs",
        HAVE_DOT="NO",
        SOURCE_BROWSER="YES",
        FILE_PATTERNS="*.h *.cpp *.inl *.tcc",
    )

    def pairs(folder):
        graph = crawl.graph(folder, version=None)
        records = [*graph["includes"], *graph["conditional"], *graph["externals"]]
        return {(each["from"], each.get("to") or each["name"], each["line"]) for each in records}

    assert pairs(lib) == pairs(html) and len(pairs(lib)) > 50
    html.rename(lib / "html")
    assert crawl.graph(lib, version=None)["versions"][0]["generator"].startswith("Doxygen")


def test_a_site_of_versions_with_a_sample_program_is_still_a_site(crawl, demo_files):
    site = write_files(Path("site"), {**demo_files, "sample.cpp": ""})
    crawl(site).failed_with(1, "Versions found: 2.0, 1.0")


def test_limits_and_wrong_versions_are_explained(crawl):
    lib = write_files(Path("lib"), LIBRARY)
    crawl(lib, "--max-files", 3).failed_with(1, "over 3 files", "--max-files")
    crawl(lib, "--version", "1.0").failed_with(1, "leave out --version")
    crawl(lib, "--listings", "none").failed_with(1, "Leave out --listings none")
    ran = crawl(lib, "--max-body-mb", 0.00005)
    assert ran.code == 3 and "include/lib/a.h: it is over" in ran.err


def test_text_has_a_missing_header_as_it_is_spelled_and_a_cut_is_never_exact(crawl, read):
    read({**LIBRARY, "src/a.cpp": '#include <lib/a.h>\n#include "../common.hpp"\n'})
    assert '"../common.hpp"' in crawl.ok("deps", "a.cpp").out
    said = crawl.ok("cut", "a.cpp", '"../common.hpp"').out
    assert 'includes "../common.hpp"' in said and "Not measured" in said
    assert crawl.ok("cut", "a.h", "b.h", "--json").json["exact"] is False
    crawl("deps", "nothing.h").failed_with(2, "this site")


def test_each_export_has_the_same_edges_with_their_lines(crawl, read):
    read(LIBRARY)
    rows = csv.DictReader(crawl.ok("export", "--format", "csv").out.splitlines())
    expected = {
        (r["from"], r["to"]): (r["certainty"], int(r["line"]), r["condition"]) for r in rows
    }
    assert expected["include/lib/a.h", "include/lib/net.h"] == ("conditional", 4, "defined(NET)")
    graphml = networkx.parse_graphml(crawl.ok("export", "--format", "graphml").out)
    for graph in (graphml, crawler.load().to_networkx(possible=True)):
        found = {
            (source, target): (edge["certainty"], edge["line"], edge.get("condition") or "")
            for source, target, edge in graph.edges(data=True)
        }
        assert found == expected and graph.nodes["include/lib/a.h"]["lines"] == 5


def test_a_double_in_the_tests_or_of_a_generated_header_is_not_proven(read):
    header = '#include <zlib.h>\n#include "config.h"\n'
    files = dict.fromkeys(["cmake/config.h.in", "tests/mock/zlib.h", "windows/config.h"], "")
    graph = read({**files, "include/a.h": header, "tests/t.cpp": "#include <zlib.h>\n"})
    assert edges(graph) == {("tests/t.cpp", "tests/mock/zlib.h")}
    assert len(edges(graph, "possible")) == 2


def test_doxygen_s_output_hides_the_sources_only_with_a_note_and_never_if_ignored(
    crawl, demo_files
):
    html = {
        name.replace("1.0", "html", 1): b for name, b in demo_files.items() if name[:4] == "1.0/"
    }
    lib = write_files(Path("lib"), LIBRARY | html)
    assert "Doxygen build in html/, and not the sources" in crawl.ok("top", lib).err
    repository(lib, {})
    write_files(lib, {".gitignore": "html\n"})
    assert "src/a.cpp" in paths(crawl.graph(lib, version=None))


def test_another_generator_s_site_with_a_sample_is_no_folder_of_sources(crawl):
    page = '<html><meta name="generator" content="mkdocs-1.6"></html>'
    site = write_files(Path("site"), {"index.html": page, "sample.cpp": ""})
    crawl(site).failed_with(1, "mkdocs-1.6")
