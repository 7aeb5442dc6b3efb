"""`top`, against really cutting each include and counting."""

import random

import pytest

import crawler
from tests.support.answers import graph_of
from tests.support.named import sources


def library(rng):
    """With few sources each gets a dominator tree, and with many they are taken all at once."""
    headers = [f"inc/h{n}.h" for n in range(rng.randint(3, 14))]
    units = [f"src/s{n}.cpp" for n in range(rng.choice([2, 30]))]
    backward = rng.choice([0, 0.03, 0.15])
    includes = {
        a: [b for b in headers if a != b and rng.random() < (0.25 if a < b else backward)]
        for a in headers
    }
    includes |= {source: rng.sample(headers, rng.randint(1, 3)) for source in units}
    includes[rng.choice(headers)].append(units[0])
    return includes, {file: rng.randint(0, 500) for file in includes}


def reach(includes, start, cut=None):
    found = [start]
    for file in found:
        found += [child for child in includes[file] if child not in found and (file, child) != cut]
    return set(found)


@pytest.mark.parametrize("unit", ["files", "lines"])
def test_savings_equal_those_of_really_cutting(unit):
    for seed in range(40):
        includes, lengths = library(random.Random(f"{unit}{seed}"))
        before = {file: reach(includes, file) for file in includes if file.endswith(".cpp")}
        expected = []
        for edge in ((a, b) for a in includes for b in includes[a]):
            lost = [had - reach(includes, s, edge) for s, had in before.items() if edge[0] in had]
            if any(lost):
                lines = sum(lengths[file] for files in lost for file in files)
                expected.append((*edge, sum(map(len, lost)), lines, sum(map(bool, lost))))
        expected.sort(key=lambda row: (-row[2 if unit == "files" else 3], row))
        graph = graph_of(includes, lines=lengths)
        for limit in (3, None):
            rows = crawler.top(graph, unit=unit, limit=limit, by="includes").includes
            found = [(r.source, r.target, r.saves, r.lines, r.sources) for r in rows]
            assert found == expected[:limit]


SMALL = {
    "src/a.cpp": ["inc/big.h", "inc/wide.h"],
    "src/b.cpp": ["inc/wide.h"],
    "test/t.cpp": ["inc/wide.h"],
    "inc/wide.h": ["inc/tiny.h"],
}
LENGTHS = {"src/a.cpp": 1, "inc/big.h": 1000, "inc/wide.h": 20, "inc/tiny.h": 3}


def test_lines_change_the_order_and_unknown_lengths_are_named():
    graph = graph_of(SMALL, lines=LENGTHS)
    by_files, by_lines = crawler.top(graph), crawler.top(graph, unit="lines")
    assert (by_files.includes[0].target, by_files.headers[0].file) == ("inc/tiny.h", "inc/wide.h")
    assert (by_lines.includes[0].target, by_lines.includes[0].line) == ("inc/big.h", 1)
    assert [(row.file, row.lines) for row in by_lines.headers[:1]] == [("inc/big.h", 1000)]
    sizes = [(row.file, row.lines, row.total_lines) for row in by_lines.files[:3]]
    assert sizes == [("src/a.cpp", 1, 1024), ("inc/big.h", 1000, 1000), ("inc/wide.h", 20, 23)]
    assert by_lines.unmeasured == ("src/b.cpp", "test/t.cpp")


@pytest.mark.parametrize(
    "pattern", ["test", "test/", "./test/**", "t.cpp", "**/t.*", "test\\t.cpp"]
)
def test_what_is_excluded_is_no_source(pattern):
    costs = crawler.top(graph_of(SMALL), exclude=[pattern], under="inc")
    assert costs.sources == 2
    assert [(row.source, row.saves) for row in costs.includes] == [("inc/wide.h", 2)]


def test_without_its_sources_a_library_is_taken_as_header_only():
    assert crawler.top(graph_of(SMALL), exclude=["*.cpp"]).sources == 2


def test_externals_by_the_sources_that_reach_them():
    spelled = [("inc/tiny.h", "vector"), ("src/a.cpp", "vector"), ("inc/big.h", "zlib.h")]
    rows = crawler.top(graph_of(SMALL, externals=spelled), by="externals").externals
    assert [(row.name, row.sources, row.includers, row.standard) for row in rows] == [
        ("vector", 3, 2, True),
        ("zlib.h", 1, 1, False),
    ]


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"unit": "lines"}, "Only listings"),
        ({"unused": True}, "Only listings"),
        ({"by": "externals"}, "--pages all"),
        ({"unit": "bytes"}, "files or lines"),
        ({"exclude": ["tests/**"]}, "Did you mean test/**?"),
    ],
)
def test_what_top_cannot_answer(options, phrase):
    with pytest.raises(crawler.CrawlError) as raised:
        crawler.top(graph_of(SMALL, unread=["inc/big.h"]), **options)
    assert phrase in str(raised.value)


def test_top_doubts_only_what_could_change_its_counts():
    guarded = [("inc/tiny.h", "<windows.h>", "defined(_WIN32)"), ("src/b.cpp", "inc/big.h", "BIG")]
    graph = graph_of(SMALL, externals=[], conditional=guarded)
    assert [doubt.name for doubt in crawler.top(graph).doubts] == ["inc/big.h"]
    assert len(crawler.top(graph, by="externals").doubts) == 2


def test_cycles_doubts_only_what_could_close_one(crawl):
    texts = {path: "".join(f'#include "{each}"\n' for each in SMALL[path]) for path in SMALL}
    texts["inc/tiny.h"] = '#if BACK\n#include "inc/wide.h"\n#endif\n'
    texts["inc/big.h"] = '#if UP\n#include "src/b.cpp"\n#endif\n'

    def doubts(*flags):
        crawl.ok("--base-url", sources("library", texts))
        return crawl.ok("cycles", "--json", *flags).json["doubts"]

    assert [doubt["condition"] for doubt in doubts()] == ["BACK"]
    assert [doubt["condition"] for doubt in doubts("--dirs")] == ["UP"]
    texts |= {"inc/tiny.h": '#include "x.tcc"\n', "inc/big.h": ""}
    assert [doubt["kind"] for doubt in doubts()] == ["unlisted"]
