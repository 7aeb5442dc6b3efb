"""Files, folders, globs and external headers as people type or paste them."""

import pytest

import crawler
from tests.support.answers import graph_of
from tests.support.named import sources

GRAPH = graph_of(
    {
        "src/app.cpp": ["include/lib/Types.hpp", "src/util/string.h"],
        "src/util/string.h": ["include/lib/io/File.hpp"],
        "include/lib/io/File.hpp": ["include/lib/Types.hpp"],
        "tools/util/dump.cpp": [],
    },
    externals=[
        ("src/app.cpp", "fmt/format.h"),
        ("src/util/string.h", "string.h", "standard"),
        ("tools/util/dump.cpp", "fmt/ranges.h"),
    ],
)
TYPES, FILE = "include/lib/Types.hpp", "include/lib/io/File.hpp"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("<lib/Types.hpp>", [TYPES]),
        ('  #  include "../lib/Types.hpp"  // for Shape', [TYPES]),
        ("#include<lib/Types.hpp>", [TYPES]),
        ("/home/me/lib-1.0/include/lib/Types.hpp", [TYPES]),
        ("C:\\work\\include\\lib\\Types.hpp", [TYPES]),
        ("string.h", ["src/util/string.h"]),
        ("<string.h>", ["<string.h>"]),
        ("#include <fmt/format.h>", ["<fmt/format.h>"]),
        ("fmt/format.h", ["<fmt/format.h>"]),
        ("<fmt/*>", ["<fmt/format.h>", "<fmt/ranges.h>"]),
        ("fmt/", ["<fmt/format.h>", "<fmt/ranges.h>"]),
        ("include", [TYPES, FILE]),
        ("io/", [FILE]),
        ("/home/me/lib/src/util", ["src/util/string.h"]),
        ("*.hpp", [TYPES, FILE]),
        ("lib/*.hpp", [TYPES]),
        ("include/**/f*", [FILE]),
        (["File.hpp", "Types.hpp", "io"], [TYPES, FILE]),
    ],
)
def test_what_a_name_stands_for(typed, meant):
    assert list(crawler.rdeps(GRAPH, typed).asked) == meant


def test_a_checkout_of_a_site_that_was_built_elsewhere():
    graph = graph_of({"/ci/17/src/a.cpp": ["/ci/17/include/a.h"]})
    assert crawler.deps(graph, "/home/me/lib/src/a.cpp").files == ("/ci/17/include/a.h",)


@pytest.mark.parametrize(
    ("typed", "phrase"),
    [
        ("util", "2 folders match"),
        ("*.rs", "matches nothing"),
        ("<fmt/formt.h>", "Did you mean <fmt/format.h>"),
        ("other/Types.hpp", "Did you mean"),
        ([], "at least one"),
        ("", "no file"),
    ],
)
def test_names_that_stand_for_nothing(typed, phrase):
    with pytest.raises(crawler.UsageError, match=phrase):
        crawler.deps(GRAPH, typed)


def test_several_files_are_one_whole():
    answer = crawler.deps(GRAPH, "src/")
    assert (answer.files, answer.externals) == ((TYPES, FILE), ("fmt/format.h", "string.h"))
    assert crawler.rdeps(GRAPH, "include/").files == ("src/app.cpp", "src/util/string.h")
    assert crawler.why(GRAPH, "app.cpp", "<string.h>").chains == (
        ("src/app.cpp", "src/util/string.h", "<string.h>"),
    )


def test_files_lists_those_that_match_a_glob_or_a_part_of_a_path(crawl):
    crawl.ok(
        "--base-url", sources("library", {file.path: "#include <map>" for file in GRAPH.files})
    )
    assert len(crawl.ok("files").out.splitlines()) == 5
    counts = {"TYPES": 1, "util/": 2, "*.cpp": 2, "<lib/io/File.hpp>": 1, "x*": 0}
    assert {each: len(crawl.ok("files", each).out.splitlines()) for each in counts} == counts
