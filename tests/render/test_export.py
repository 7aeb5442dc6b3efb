"""Each export, read back by its format's own reader."""

import csv
import io
import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import networkx
import pytest

import crawler
from tests.support.answers import DEMO, edges, graph_of
from tests.support.named import sources
from tests.support.needs import program

NAMES = ['=cmd|"x",y.h', "a/<b>&amp;'q'.h", "a/back\\Nslash\\", "__end__ `x` #35; *é*]);", "- 1. x"]
INCLUDES = {NAMES[0]: NAMES[1:], NAMES[1]: [NAMES[2]]}
PAIRS = {(source, target) for source, targets in INCLUDES.items() for target in targets}
GRAPH = graph_of(INCLUDES, possible=[NAMES[2:4]], conditional=[(*NAMES[3:5], "X")])
ALL_PAIRS = PAIRS | {(NAMES[2], NAMES[3]), (NAMES[3], NAMES[4])}


def test_json_reads_back_as_the_same_graph():
    assert crawler.Graph.from_json(crawler.export(GRAPH, "json")) == GRAPH


def test_csv_has_every_include_and_no_formula():
    rows = list(csv.DictReader(io.StringIO(crawler.export(GRAPH, "csv").decode())))
    assert not any(cell.startswith(("=", "-")) for row in rows for cell in row.values())
    assert {(r["from"].removeprefix("'"), r["to"].removeprefix("'")) for r in rows} == ALL_PAIRS


def test_graphml_has_the_proven_includes():
    read = networkx.read_graphml(io.BytesIO(crawler.export(GRAPH, "graphml")))
    assert {(a, b) for a, b, kind in read.edges(data="certainty") if kind == "proven"} == PAIRS


def test_dot_draws_the_proven_includes_as_plain_arrows():
    command, dot = [program("dot"), "-Tjson"], crawler.export(GRAPH, "dot")
    read = json.loads(subprocess.run(command, input=dot, capture_output=True, check=True).stdout)
    shown = [node["_ldraw_"][-1]["text"] for node in read["objects"]]
    assert {
        (shown[e["tail"]], shown[e["head"]]) for e in read["edges"] if "style" not in e
    } == PAIRS


def test_svg_shows_every_name():
    program("dot")
    texts = ElementTree.fromstring(crawler.export(GRAPH, "svg")).iterfind(".//{*}text")
    assert {text.text for text in texts} == set(NAMES)


@pytest.mark.slow
@pytest.mark.skipif(
    not os.environ.get("MERMAID_JS"),
    reason="needs MERMAID_JS, the path of npm's mermaid/dist/mermaid.min.js",
)
def test_mermaid_draws_every_name_and_include(page):
    page.add_script_tag(path=os.environ["MERMAID_JS"])
    draw = "async (text) => { document.body.innerHTML = (await mermaid.render('g', text)).svg }"
    page.evaluate(draw, crawler.export(GRAPH, "mermaid").decode())
    # Mermaid drops the space at which it wraps a label, and where that is depends on the font.
    shown = page.locator("g.node").all_text_contents()
    assert {"".join(text.split()) for text in shown} == {"".join(name.split()) for name in NAMES}
    assert page.locator(".flowchart-link").count() == len(ALL_PAIRS)


def test_mermaid_says_when_its_renderer_will_refuse(crawl):
    def warning(folder, texts):
        site = "--base-url", sources(folder, texts)
        crawl.ok(*site)
        return crawl.ok("export", "--format", "mermaid", *site).err

    directives = "".join(f'#include "{n}.h"\n' for n in range(20))
    grid = {f"{n}.h": "" for n in range(20)} | {f"{n}.cpp": directives for n in range(25)}
    assert warning("500-includes", grid) == ""
    assert "this has 501" in warning("501-includes", grid | {"more.cpp": '#include "0.h"'})
    long_names = {f"{'+' * 150}{n}.cpp": '#include "a.h"' for n in range(90)} | {"a.h": ""}
    assert "--collapse or --focus" in warning("long-names", long_names)


def test_external_conditional_and_ambiguous_includes():
    graph = graph_of(
        {"src/a.cpp": ["inc/a.h"]},
        externals=[
            ("inc/a.h", "fmt/core.h"),
            ("inc/a.h", "fmt/os.h"),
            ("src/a.cpp", "log.h", "ambiguous", ["x/log.h", "y/log.h"]),
        ],
        conditional=[("inc/a.h", "inc/win.h", "W")],
    )

    def rows(**options):
        table = csv.reader(io.StringIO(crawler.export(graph, "csv", **options).decode()))
        return [" ".join(row[:4]) for row in table][1:]

    assert rows() == [
        "inc/a.h inc/win.h conditional 1",
        "src/a.cpp inc/a.h proven 1",
        "src/a.cpp x/log.h possible 1",
        "src/a.cpp y/log.h possible 1",
    ]
    assert rows(focus="<fmt/os.h>") == ["inc/a.h <fmt/os.h> proven 1"]
    assert "inc <fmt/> proven 2" in rows(collapse=1, externals=True)
    near = crawler.Graph.from_json(crawler.export(graph, "json", focus="a.h"))
    assert (len(near.files), len(near.conditional)) == (3, 1)


def test_collapse_and_focus(crawl, demo_cache):
    shutil.copytree(demo_cache, "cache")
    folded = crawl.ok("export", "--collapse", 1).json["edges"]
    tops = [(a.split("/")[0], b.split("/")[0]) for a, b in DEMO["2.0"]["includes"]]
    counts = {(edge["from"], edge["to"]): edge["count"] for edge in folded}
    assert counts == {pair: tops.count(pair) for pair in tops if pair[0] != pair[1]}
    near = crawl.ok("export", "--focus", "storage/util.h").json
    assert len(near["files"]) == 3 and len(edges(near)) == 2


def test_formats_that_cannot_be_had(crawl, demo_cache, monkeypatch):
    shutil.copytree(demo_cache, "cache")
    crawl("export", "--format", "grapml").failed_with(2, "Did you mean graphml?")
    monkeypatch.setenv("PATH", "")
    crawl("export", "--output", "graph.svg").failed_with(1, "Install Graphviz")
