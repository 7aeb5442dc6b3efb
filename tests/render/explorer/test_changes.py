"""The Changes view against `diff`, and reports of many versions."""

import random
from itertools import combinations, pairwise

from msgspec.structs import replace
from playwright.sync_api import expect

import crawler
from crawler.render.diff import headline
from crawler.render.explorer.page import assemble
from crawler.render.explorer.parts import changes_part, compared_pairs, version_part
from crawler.render.outline import sections
from tests.support.answers import graph_of, random_includes
from tests.support.browser import read_views

PATHS = [*(f"include/lib/p{n}.h" for n in range(4)), "src/a/i.h", "src/a/a.cpp", "src/b/b.cpp"]


def history(count, seed):
    """Files and includes come, go and come back."""
    rng = random.Random(seed)
    return [
        graph_of(random_includes(rng, names=PATHS + ["src/b/extra.cpp"] * (n % 2)), f"{n + 1}.0")
        for n in range(count)
    ]


def route_of(old, new, **more):
    return {"view": "changes", "from": old.versions[0].name, "to": new.versions[0].name, **more}


def titles(changes):
    return [f"{section.title} ({section.count})" for section in sections(changes, None)]


def from_neighbours(graphs):
    """As a published site has it."""
    return assemble(
        {graph.versions[0].name: version_part(graph) for graph in graphs},
        {(a.versions[0].name, b.versions[0].name): changes_part(a, b) for a, b in pairwise(graphs)},
    )


def test_what_breaks_users_comes_first_and_a_folder_narrows_it(demo, page):
    old, new = (crawler.load(v, cache_dir=demo.cache) for v in ("1.0", "2.0"))
    names = tuple(crawler.load_names(v, cache_dir=demo.cache) for v in ("1.0", "2.0"))
    page.goto(f"{demo.url}#view=file&file=include/tidepool/retention.h")
    page.get_by_label("Version").select_option("1.0")
    expect(page.locator(".notice")).to_contain_text("1.0 does not list this file")
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".card h2")).to_have_text(titles(crawler.diff(old, new, names=names)))
    expect(page.locator("h2").first).to_have_text("What may break users")
    expect(page.locator(".card").first).to_contain_text("csv.h probably moved to")
    expect(page.locator("[data-code=names_lost]")).to_contain_text("ReadAll")
    assert "not compared" not in "".join(page.locator(".notice").all_text_contents())

    page.get_by_label("Folder").fill("src/codec")
    expect(page.locator(".breaking")).to_have_count(0)
    page.reload()
    expect(page.locator("h2").first).to_have_text("What may break users in src/codec")
    page.get_by_label("Folder").fill("nowhere")
    expect(page.locator("main")).to_contain_text("No file of either version lies under nowhere")


def test_any_two_versions_in_any_folder_equal_diff(show, page):
    graphs = history(4, seed=3)
    show(graphs, view="changes")
    expect(page.locator(".notice")).to_contain_text("External headers were not compared")
    page.get_by_label("From").select_option("1.0")
    expect(page.locator("h1")).to_have_text("Changes from 1.0 to 4.0")
    page.get_by_label("To", exact=True).select_option("3.0")
    expect(page.locator("h1")).to_have_text("Changes from 1.0 to 3.0")
    page.go_back()
    expect(page.get_by_label("To", exact=True)).to_have_value("4.0")

    pairs = [(old, new) for old in graphs for new in graphs if old != new]
    for folder in ("", "include", "./src/b/"):
        routes = [route_of(*pair, under=folder) for pair in pairs]
        seen = read_views(page, routes, ".headline", ".card h2")
        for pair, ((summary,), shown) in zip(pairs, seen, strict=True):
            assert headline(crawler.diff(*pair)) in summary
            assert shown == titles(crawler.diff(*pair, under=folder))


def test_versions_that_were_not_compared_in_advance_are_added_up(show, page):
    graphs = history(5, seed=4)
    show(from_neighbours(graphs))
    pairs = list(combinations(graphs, 2))
    codes = "files_added", "files_removed", "includes_added", "includes_removed"
    seen = read_views(page, [route_of(*p) for p in pairs], *(f"[data-code={c}] li" for c in codes))
    for pair, lists in zip(pairs, seen, strict=True):
        changes = crawler.diff(*pair)
        assert [*map(len, lists)] == [len(getattr(changes, code)) for code in codes]
    (((heading,), notices),) = read_views(page, [route_of(graphs[3], graphs[0])], "h1", ".notice")
    assert heading == "Changes from 1.0 to 4.0" and "only from the older" in notices[0]
    expect(page.locator("main")).to_contain_text("crawl diff 1.0 4.0")


def test_every_and_more_opens(show, page):
    users = {f"include/u{n:02}.h": ["include/core.h"] for n in range(62)}
    old = graph_of(users | {"include/core.h": ["include/gone.h"]}, "1")
    hidden = [("include/u00.h", f"hidden{n}.h", "unlisted") for n in range(5)]
    show([old, graph_of(users | {"include/gone.h": []}, "2", externals=hidden)], view="changes")
    expect(page.locator("[data-code=undetermined_unlisted_externals] li")).to_have_count(5)
    page.locator("summary", has_text="no longer includes").first.click()
    expect(page.locator(".level1 a")).to_have_count(6)
    page.get_by_role("button", name="and 56 more").click()
    expect(page.locator(".level1 a")).to_have_count(62)
    assert " more" not in page.locator("main").inner_text()


def test_a_large_report_compresses_its_older_versions(show, page):
    folder = "long/" * 40
    includes = {f"{folder}f{n}.cpp": ["a.h"] for n in range(1500)}
    graphs = [graph_of(includes | {f"only{n}.h": ["a.h"]}, str(n)) for n in range(6)]
    parts = {graph.versions[0].name: version_part(graph) for graph in graphs}
    report = assemble(parts, {})
    assert len(report) < sum(map(len, parts.values())) / 2 and "only0.h" not in report
    show(report, view="file", v="0", file="only0.h")
    expect(page.locator(".includes .box .name")).to_have_text(["a.h"])


def test_the_pairs_compared_in_advance_are_bounded():
    def versions(count, files):
        return dict.fromkeys(map(str, range(count)), files)

    assert len(compared_pairs(versions(20, 25))) == 20 * 19
    for count, with_names, most in ((20, False, 40), (20, True, 20), (200, False, 220)):
        pairs = compared_pairs(versions(count, 1600), with_names=with_names)
        assert pairs[: count - 1] == list(pairwise(versions(count, 1600)))
        assert len(set(pairs)) == len(pairs) <= most


def test_a_public_part_holds_no_local_path_or_credential():
    graph = graph_of({"a.cpp": ["a.h"]})
    for site in ("file:///home/secret/", "https://me:secret@example.org/docs/"):
        files = tuple(replace(file, url=f"{site}page.html") for file in graph.files)
        part = version_part(replace(graph, site=site, files=files), public=True)
        assert b"secret" not in part
    assert b"https://example.org/docs/" in part
