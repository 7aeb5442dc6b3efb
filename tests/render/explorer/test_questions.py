"""The explorer gives the commands' answers, with the commands' doubts."""

import random
import re
from collections import Counter

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import crawler
from tests.support.answers import graph_of, random_includes
from tests.support.browser import read_views
from tests.support.model import write_site
from tests.support.named import names_of

pytestmark = pytest.mark.slow

LISTS = {
    "reached-by": (crawler.rdeps, True),
    "includers": (crawler.rdeps, False),
    "includes": (crawler.deps, False),
    "reaches": (crawler.deps, True),
}

NO_DOCUMENTED_PATH = "No path in the configuration that the site documents:"

# The commands' words for each kind of doubt.
DOUBT_WORDS = {
    "unsettled": "the includes of {place} are unsettled",
    "unread": "the external includes of {place} were not read",
    "unlisted": "{place} includes {name}, which is not listed",
    "ambiguous": "{place} includes {name}, which may be {candidates}",
    "conditional": "{place} includes {name} only if {condition}",
}


def describe(doubt):
    return DOUBT_WORDS[doubt.kind].format(
        place=f"{doubt.file}:{doubt.line}" if doubt.line else doubt.file,
        name=doubt.name,
        condition=doubt.condition,
        candidates=" or ".join(doubt.candidates),
    )


def nodes_of(graph):
    """The listed files, and then the external headers in angle brackets."""
    outside = [*graph.named_externals, *(c for c in graph.conditional or () if not c.target)]
    return [*(file.path for file in graph.files), *sorted({f"<{each.name}>" for each in outside})]


def figures(page):
    page.locator(".stat").first.wait_for()
    return page.locator(".stat strong").all_text_contents()


def figure_of(related):
    return f"{len(related.files)}{'' if related.exact else '+'}"


def test_the_overview_says_what_it_is_and_ranks_as_top_does(demo, page, ask):
    page.goto(demo.url)
    expect(page.locator("h1")).to_have_text("Tidepool")
    introduction = page.locator("h1 + p")
    expect(introduction).to_contain_text("Which file includes which in version 2.0")
    expect(introduction).to_contain_text("A file reaches all that it includes")
    expect(page.locator(".stat", has_text="proven includes")).to_contain_text("Proven: ")
    assert figures(page) == ["31", "45", "0", "1"]
    for title, table, value in (
        ("Most compiled headers", "headers", lambda row: row["lines"] * row["sources"]),
        ("Costliest includes", "includes", lambda row: row["net_lines"]),
        ("Heaviest files", "files", lambda row: row["total_lines"]),
        ("Most compiled external headers", "externals", lambda row: row["sources"]),
    ):
        rows = ask("top", "--unit", "lines", "--by", table, *["--net"] * (table == "includes"))[
            "rows"
        ]
        shown = page.locator(".card", has_text=title).locator(".value")
        expect(shown).to_have_text([re.compile(rf"^{value(row):,}\+?$") for row in rows])


def test_what_is_unsettled_is_marked_in_the_overview_and_the_matrix(show, page):
    includes = {"src/a.cpp": ["x/ops.h"], "x/ops.h": ["y/ops.h"]}
    show(graph_of(includes))
    expect(page.locator("main")).not_to_contain_text("+")
    expect(page.locator(".ranking a.name").last).to_have_text("x/ops.h → y/ops.h")
    graph = graph_of(includes, unknown=["y/ops.h"])
    show(graph)
    heaviest = page.locator(".card", has_text="Heaviest files").locator("li").first
    expect(heaviest.locator(".value")).to_have_text("2+")
    expect(heaviest).to_contain_text("reaches 2+ files")
    show(graph, view="matrix")
    expect(page.locator(".label:has(.mark) .name")).to_have_text(["y/"])


def test_a_costly_include_opens_its_cut(demo, page, ask):
    page.goto(demo.url)
    cuts = []
    for n, row in enumerate(ask("top", "--net", "-n", 6)["rows"]):
        page.locator(".card", has_text="Costliest includes").locator("li a").nth(n).click()
        cuts.append(cut := ask("cut", row["from"], row["to"]))
        expect(page.locator("h1")).to_contain_text("Cutting")
        uses = "?" if cut["uses"] is None else len(cut["uses"])
        counts = cut["net_lines"], len(cut["sources"]), uses, len(cut["must_add"])
        assert figures(page) == [str(count) for count in counts]
        assert page.locator(".helped li").all_text_contents() == cut["sources"]
        assert page.locator(".uses code").all_text_contents() == (cut["uses"] or [])
        additions = page.locator(".additions .path").all_text_contents()
        assert Counter(additions) == Counter(
            each[key] for each in cut["must_add"] for key in ("file", "include")
        )
        page.go_back()
    assert any(cut["uses"] for cut in cuts) and any(cut["must_add"] for cut in cuts)


def test_without_listings_a_cut_has_no_zero_for_what_is_not_known(show, page):
    graph = graph_of({"a.cpp": ["a.h"], "b.cpp": ["a.h"], "a.h": ["b.h"]})
    show(graph, view="cut", to="b.h", **{"from": "a.h"})
    assert figures(page) == ["2", "2", "?", "?"]
    expect(page.locator(".headline")).to_contain_text("at most 2 file reads")
    expect(page.locator(".doubts")).to_contain_text("need the source listings")


def test_search_open_a_file_list_what_it_reaches_and_ask_why_by_keyboard(demo, page, ask):
    page.goto(demo.url)
    page.locator("h1").wait_for()
    page.keyboard.press("/")
    page.keyboard.type("WRITER.")
    expect(page.locator(".results .name")).to_have_text(["writer.h", "writer.cpp"])
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("include/tidepool/writer.h")

    page.get_by_role("link", name="files it reaches").press("Enter")
    reached = ask("deps", "writer.h", "--transitive")
    expect(page.locator(".related .path")).to_have_text(reached["files"])
    expect(page.locator("#answer .chips a")).to_have_text([f"<{n}>" for n in reached["externals"]])

    page.locator("#why").press_sequentially("layout")
    page.keyboard.press("Enter")
    chain = ask("why", "writer.h", "page_layout.h")["chains"][0]
    expect(page.locator(".chain a")).to_have_text(chain)
    for heading in ("writer.h", "writer.h", "Search", "Tidepool"):
        page.go_back()
        expect(page.locator("h1")).to_contain_text(heading)


def test_search_takes_what_people_paste(show, page):
    includes = {"src/a.cpp": ["include/lib/vector.h"], "src/vector.h": [], "src/log.h": []}
    show(graph_of(includes, externals=[("src/a.cpp", "vector"), ("src/a.cpp", "fmt/log.h")]))
    firsts = {
        "#include <lib/vector.h>": "include/lib/vector.h",
        '  # include "../src/vector.h" // why': "src/vector.h",
        "#include <lib/vec": "include/lib/vector.h",
        "<vector>": "<vector>",
        "<fmt/log.h>": "<fmt/log.h>",
        "fmt": "<fmt/log.h>",
        "/home/me/lib/src/vector.h:12:3: error: no": "src/vector.h",
        r"C:\work\include\lib\Vector.h": "include/lib/vector.h",
    }
    routes = [{"view": "search", "q": query} for query in firsts]
    assert [hits[0] for (hits,) in read_views(page, routes, ".results .path")] == [*firsts.values()]
    page.locator("#search").fill("#include <vector>")
    expect(page.locator(".results .path").first).to_have_text("<vector>")
    page.keyboard.press("Enter")
    expect(page.locator(".includers .box .name")).to_have_text(["a.cpp"])


def test_what_was_not_read_is_never_said_to_be_absent(show, page):
    graph = graph_of({"a.h": [], "b.h": []}, unknown=["a.h"], unread=["a.h", "b.h"])
    show(graph, view="file", file="a.h")
    assert figures(page) == ["0+", "0", "0+", "0+"]
    expect(page.locator(".side.includes")).to_have_text("None is proven.")
    page.locator("#search").fill("<vector>")
    expect(page.locator(".notice")).to_contain_text("were not read")


def assert_counts_are_the_commands(report, page, crawl, nodes):
    def ask(*words):
        return crawl.ok(*words, "--cache-dir", report.cache, "--json").json

    page.goto(report.url)
    expect(page.locator(".stats")).to_contain_text("were not read")
    seen = read_views(page, [{"view": "file", "file": node} for node in nodes], ".stat strong")
    for node, (shown,) in zip(nodes, seen, strict=True):
        questions = [("rdeps", "--transitive"), ("rdeps",), ("deps",), ("deps", "--transitive")]
        answers = [ask(*words, node) for words in questions[: 2 if node[0] == "<" else 4]]
        assert shown == [f"{len(a['files']):,}{'' if a['exact'] else '+'}" for a in answers], node
    return [figure for (shown,) in seen for figure in shown]


def test_each_count_and_its_plus_is_the_commands_where_externals_are_partly_unread(
    reported, page, crawl
):
    includes = {f"s{n}.cpp": ["lib/a.h", "vector"] for n in range(3)} | {"c.h": ["vector"]}
    includes |= {"lib/a.h": ["lib/b.h", "vector"], "lib/b.h": ["map"]}
    report = reported(write_site(includes, prefix="1.0/"))
    graph = crawler.load(cache_dir=report.cache)
    assert {file.unread_externals for file in graph.files} == {
        True,
        False,
    } and graph.named_externals
    shown = assert_counts_are_the_commands(report, page, crawl, nodes_of(graph))
    assert {figure[-1] == "+" for figure in shown} == {True, False}


def test_each_count_and_its_plus_is_the_commands_on_a_published_site(
    reported, real_site, page, crawl
):
    report = reported(real_site("llzk") / "site")
    paths = [file.path for file in crawler.load(cache_dir=report.cache).files]
    assert (
        assert_counts_are_the_commands(report, page, crawl, ["<vector>", *paths[::20]])[0] == "14+"
    )


def test_what_is_typed_in_full_wins_over_a_longer_name_that_is_reached(show, page):
    externals = [
        ("a.h", "llvm/ADT/MapVector.h"),
        ("a.h", "llvm/ADT/StringMap.h"),
        ("b.h", "vector"),
    ]
    show(
        graph_of({"a.h": ["x/FastOps.h"], "b.h": ["Ops.h"]}, externals=externals),
        view="file",
        file="a.h",
    )
    for typed, answer in (
        ("<vector>", f"{NO_DOCUMENTED_PATH} a.h does not reach <vector>."),
        ("Ops.h", f"{NO_DOCUMENTED_PATH} a.h does not reach Ops.h."),
        ("<map>", "is known to include <map>."),
        ("vector.h", "A shortest chain to <llvm/ADT/MapVector.h>"),
    ):
        page.locator("#why").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).to_contain_text(answer)


def test_a_name_is_found_with_the_header_that_where_gives(demo, page, ask):
    page.goto(demo.url)
    page.locator("h1").wait_for()
    names = "Writer", "tidepool::ReadAll()", "class tidepool :: Page*", "::tidepool::Status"
    routes = [{"view": "search", "q": name} for name in names]
    selectors = (f".names li:first-child {part}" for part in (".declared", ".place"))
    for name, ((found,), places) in zip(names, read_views(page, routes, *selectors), strict=True):
        rows = [row for row in ask("where", name)["rows"] if row["version"] == "2.0"]
        assert found == rows[0]["name"]
        assert places == [f"{row['file']}:{row['line']}" for row in rows]
    page.locator("#search").fill("ReadAll")
    expect(page.locator(".names .paste")).to_have_text(["#include <tidepool/reader.h>"])
    assert page.evaluate("find('tidepool::ReadAll') && find('include/tidepool/reader.h')")
    page.locator("#search").press("Enter")
    expect(page.locator(".declares")).to_contain_text("tidepool::ReadAll")
    expect(page.locator(".card").first.locator(".declared")).to_have_text("tidepool::ReadAll")
    page.locator("#search").fill("Writer::Flush")
    expect(page.locator("main")).to_contain_text("crawl where Writer::Flush --code")


def test_without_listings_a_name_is_not_said_to_be_absent_and_a_source_has_no_plus(show, page):
    graph = graph_of({"a.cpp": ["a.h"]}, externals=[("a.h", "own.h", "unlisted")])
    show(graph, view="search")
    expect(page.locator(".results small a:first-child")).to_have_text(
        ["reached by 1", "source file"]
    )
    for query in ("Tensor", "a"):  # The second finds files.
        page.locator("#search").fill(query)
        expect(page.locator("[role=status]")).to_contain_text(f"“{query}”")
        expect(page.locator(".notice")).to_contain_text("Names were not searched")


def test_no_path_names_full_paths_and_offers_the_other_direction(show, page):
    graph = graph_of({"x/a.h": ["y/b.h"], "y/b.h": ["z/a.h"], "c.h": []}, lines={"z/a.h": 1})
    show(graph, view="file", file="z/a.h", to="c.h")
    expect(page.locator("#answer")).to_have_text("No path: z/a.h does not reach c.h.")
    show(graph, view="file", file="z/a.h", to="x/a.h")
    page.get_by_role("link", name="see why").click()
    expect(page.locator(".chain a")).to_have_text(["x/a.h", "y/b.h", "z/a.h"])


def doubtful_graph(rng, version):
    """A few files, and each kind of doubt by chance."""
    paths = ["m.cpp", "a.h", "b.h", "c.h", "x/log.h", "y/log.h"]

    def sometimes(*rows):
        return [row for row in rows if rng.random() < 0.35]

    def file():
        return rng.choice(paths[:4])

    includes = random_includes(rng, names=paths)
    unproven = [(a, b) for a in paths for b in paths if a != b and b not in includes[a]]
    possible, guarded, shown = rng.sample(unproven, 3)
    return graph_of(
        includes | {"tool.py": []},
        version,
        possible=sometimes(possible),
        unknown=sometimes(file(), "tool.py"),
        unread=sometimes(file()),
        externals=[
            (file(), "vector"),
            *sometimes((file(), "own.h", "unlisted"), (file(), "log.h", "ambiguous", paths[4:])),
        ],
        conditional=sometimes(
            (*guarded, "A"), (file(), "<windows.h>", "B"), (file(), "<os.h>", "C", "unlisted")
        ),
        reaches=sometimes(shown),
        reason_codes={"tool.py": "other_language"},
    )


@pytest.fixture
def doubtful_versions(show):
    """Twelve graphs, open as the versions of one report."""
    rng = random.Random(7)
    graphs = {str(n): doubtful_graph(rng, str(n)) for n in range(12)}
    show(list(graphs.values()))
    return graphs


def test_counts_lists_and_doubts_equal_those_of_deps_and_rdeps(doubtful_versions, page):
    rng, kinds = random.Random(1), set()
    for version, graph in doubtful_versions.items():
        nodes = nodes_of(graph)
        asked = [(name, kind) for kind in LISTS for name in rng.sample(nodes[:7], 3)]
        asked += [("<vector>", "includers"), ("<vector>", "reached-by")]
        routes = [{"view": "file", "v": version, "file": n, "list": kind} for n, kind in asked]
        selectors = "[aria-current] strong", ".related .path > .folder, .related .path > .name"
        seen = read_views(page, routes, *selectors, "#answer .doubt")
        for (name, kind), (figure, paths, doubts) in zip(asked, seen, strict=True):
            question, transitive = LISTS[kind]
            related = question(graph, name, transitive=transitive)
            assert figure == [figure_of(related)], (version, name, kind)
            assert "".join(paths) == "".join(related.files)
            assert sorted(doubts) == sorted(map(describe, related.doubts)), (version, name, kind)
            kinds |= {doubt.kind for doubt in related.doubts}
    assert len(kinds) == 5


def test_chains_and_doubts_equal_those_of_why(doubtful_versions, page):
    words = {"found": "A shortest chain", "no_path": "No path:", "cannot_tell": "Cannot tell:"}
    rng, verdicts = random.Random(2), set()
    for version, graph in doubtful_versions.items():
        nodes = nodes_of(graph)
        asked = rng.sample([(source, target) for source in nodes[:7] for target in nodes], 10)
        asked += [(each.source, each.target or f"<{each.name}>") for each in graph.conditional]
        routes = [{"view": "file", "v": version, "file": a, "to": b} for a, b in asked]
        seen = read_views(page, routes, "#answer > p > b", ".chain li", "#answer .doubt")
        for ends, (verdict, steps, doubts) in zip(asked, seen, strict=True):
            answer = crawler.why(graph, *ends)
            guarded = [each.chain for each in answer.conditional_chains]
            plain = words[answer.answer]
            if answer.answer == "no_path" and not answer.exact:
                plain = "Not known:" if answer.doubts else NO_DOCUMENTED_PATH
            assert verdict == ["Only under a condition" if guarded else plain]
            assert len(steps) == len([*answer.chains, *guarded, ()][0])
            assert sorted(doubts) == sorted(map(describe, answer.doubts)), (version, ends)
            verdicts.update(verdict)
    assert len(verdicts) == 6


def test_doubt_looks_different_and_crowds_are_folded(show, page):
    includes = {f"d{n % 30}/s{n}.cpp": ["a.h"] for n in range(900)} | {"a.h": ["sure.h", "lost.h"]}
    graph = graph_of(
        includes,
        possible=[("a.h", "maybe.h")],
        unknown=["lost.h"],
        externals=[("a.h", "own.h", "unlisted")],
        conditional=[("a.h", "win.h", "defined(_WIN32)")],
    )
    show(graph, view="file", file="a.h")

    def box(name):
        return page.locator(".includes .box", has_text=name)

    look = "box => getComputedStyle(box).border + getComputedStyle(box).backgroundImage"
    assert len({box(name).evaluate(look) for name in ("sure.h", "maybe.h", "lost.h")}) == 3
    expect(box("win.h")).to_contain_text("only if defined(_WIN32)")
    expect(box("own.h")).to_contain_text("not on the site")
    expect(page.locator(".includers .fold")).to_have_count(11)
    page.locator(".includers summary").first.click()
    expect(page.locator(".unfolded a")).to_have_count(30)


def test_text_from_a_site_stays_text(show, page):
    name = "</script><img src=x onerror=document.title='run'>{}$style\u202e.h"
    new = graph_of(
        {"a.cpp": [name], name: []},
        "<i>2",
        externals=[(name, "<!--<script>", "unlisted")],
        conditional=[(name, "<b>", name)],
        project_name=name,
    )
    files = tuple(replace(file, url="javascript:alert(1)") for file in new.files)
    graphs = [graph_of({"a.cpp": []}, "0ld"), replace(new, site="javascript:alert(1)", files=files)]
    file = names_of({"a.h": "class A {};"}).files["a.h"]
    declared = (replace(file.declarations[0], name=n, condition=name) for n in (name, "__proto__"))
    names = {"<i>2": crawler.Names({name: replace(file, declarations=tuple(declared))})}
    show(crawler.render_report(graphs, names=names))
    views = "overview", "matrix", "search", "changes", "file", "cut"
    routes = [{"view": view, "v": "<i>2", "file": name, "open": "</"} for view in views]
    routes[-1] |= {"from": "a.cpp", "to": name}
    routes.append({"view": "search", "v": "<i>2", "q": "__proto__"})
    for (text,), markup in read_views(page, routes, "main", "img, a[href^=javascript]"):
        assert "script><img" in text and "\u202e" not in text and not markup
