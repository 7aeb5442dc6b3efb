"""The Changes view against `diff`, and reports of many versions."""

import re
from itertools import pairwise, permutations

import msgspec
from msgspec.structs import replace
from playwright.sync_api import expect

from crawler.analysis.compare.diff import Comparison
from crawler.render.explorer.data import changes_part, compared_pairs, version_part
from crawler.render.explorer.page import assemble
from tests.support.answers import graph_of
from tests.support.browser import read_views
from tests.support.model import listings_site

FIRST = {
    "include/lib/all.h": '#include "core.h"\n#include "io/ops.h"\n#include "math/ops.h"',
    "include/lib/core.h": "#include <vector>\nstruct Core {};\nint Undone();\nint Deleted();",
    "include/lib/io/ops.h": '#include "../core.h"\nstruct Stream {};',
    "include/lib/math/ops.h": '#include "../core.h"\n#include "lib/generated.h"\nint Sum();',
    "src/plugin.h": '#include PLUGIN\n#include "lib/core.h"',
    "src/main.cpp": '#include "lib/all.h"\n#include "plugin.h"',
}
SECOND = FIRST | {
    "include/lib/core.h": "struct Core {};\nint Deleted();",
    "include/lib/brief.h": "struct Brief {};",
    "src/plugin.h": "#include PLUGIN",
}
THIRD = FIRST | {
    "include/lib/core.h": "#include <zlib.h>\nstruct Core {};\nint Undone();",
    "include/lib/math/ops.h": '#include "lib/generated.h"\nint Sum();',
}
RELEASES = {"1.0": FIRST, "2.0": SECOND, "3.0": THIRD}


def route_of(old, new, **more):
    return {"view": "changes", "from": old, "to": new, **more}


def printed_by_diff(text):
    """Its headline, and its headings and entries in order. The page does not date a change."""
    first, *lines = (re.sub(r" \(since .*\)$", "", line) for line in text.splitlines())
    listed = (line for line in lines if line.startswith("  ") or re.search(r"\(\d+\)$", line))
    return first.partition(": ")[2], [line.strip().removeprefix("Fix: ") for line in listed]


def test_every_pair_in_several_folders_is_what_diff_under_prints(reported, page, crawl):
    site = {
        f"{version}/{name}": body
        for version, texts in RELEASES.items()
        for name, body in listings_site(texts).items()
    }
    report = reported(site, "--listings", "all")
    page.goto(report.url)
    page.locator("h1").wait_for()
    folders = "", "include", "./Include/lib/math/", "src"
    asked = [(*pair, folder) for pair in permutations(RELEASES, 2) for folder in folders]
    routes = [route_of(old, new, under=folder) for old, new, folder in asked]
    seen = read_views(page, routes, ".headline", ".card :is(h2, .said, .paste code)")
    shown = {}
    for (old, new, folder), ((headline,), lines) in zip(asked, seen, strict=True):
        ran = crawl.ok("diff", old, new, "--under", folder, "-v", "--cache-dir", report.cache)
        summary, expected = printed_by_diff(ran.out)
        assert [line.replace(" → ", " -> ") for line in lines] == expected, (old, new, folder)
        assert headline.lower().endswith(f" {summary}.")
        shown[old, new, folder] = "\n".join(lines)
    assert (
        "was int Undone();" in shown["1.0", "2.0", "include"]
        and "Deleted" in shown["1.0", "3.0", "include"]
    )
    assert not re.search("was int Undone|brief", shown["1.0", "3.0", ""])
    for doubt in ('"lib/generated.h", not on the site', "does not all show"):
        assert doubt in "".join(shown.values())


def test_what_breaks_users_comes_first_with_its_fix_and_a_folder_narrows_it(demo, page):
    page.goto(f"{demo.url}#view=file&file=include/tidepool/retention.h")
    page.get_by_label("Version").select_option("1.0")
    expect(page.locator(".notice")).to_contain_text("1.0 does not list this file")
    page.get_by_role("link", name="Changes").click()
    expect(page.locator(".verdict")).to_have_text("May break users")
    expect(page.locator("h2").first).to_have_text("What may break users")
    expect(page.locator(".card").first).to_contain_text("#include <tidepool/io/csv.h>")
    expect(page.locator(".next")).to_contain_text("crawl upgrade 1.0 2.0 . --base-url /")
    page.get_by_label("Folder").fill("include")
    expect(page.locator("main")).to_contain_text("tidepool::ReadAll")
    page.get_by_label("Folder").fill("src/codec")
    expect(page.locator(".breaking")).to_have_count(0)
    page.reload()
    expect(page.locator(".headline")).to_contain_text("In src/codec: ")
    page.get_by_label("Folder").fill("include/tidepool/store.h")
    expect(page.locator(".notice")).to_contain_text("--under include/tidepool/store.h")
    expect(page.locator("main")).to_contain_text("tidepool::ReadAll")
    page.get_by_label("Folder").fill("nowhere")
    expect(page.locator("main")).to_contain_text("Neither version has a folder nowhere")
    expect(page.locator(".verdict")).to_have_count(0)


def test_a_pair_that_was_not_compared_says_so_and_is_never_swapped(show, page):
    graphs = {
        name: replace(graph_of({f"{name}.h": []}, name), site="https://docs.example/it's/")
        for name in ("1", "2", "3")
    }
    changes = {(a, b): changes_part(Comparison(graphs[a], graphs[b])) for a, b in pairwise(graphs)}
    versions = {name: version_part(graph) for name, graph in graphs.items()}
    show(assemble(versions, changes, release_pages={("2", "3"): "3.html"}), view="changes")
    expect(page.locator(".notice")).to_contain_text("External headers were not compared")
    expect(page.get_by_role("link", name="the release's page")).to_have_attribute("href", "3.html")
    page.get_by_label("To", exact=True).select_option("1")
    expect(page.locator("h1")).to_have_text("Changes from 2 to 1")
    expect(page.get_by_role("link", name="the changes from 1 to 2")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("To", exact=True)).to_have_value("3")
    page.get_by_label("From").select_option("1")
    expect(page.locator("h2")).to_have_text(["Not compared in this report"])
    site = "'https://docs.example/it'\\''s/'"
    command = f"crawl {site} --version 1 --version 3 && crawl diff 1 3 --base-url {site}"
    expect(page.locator("code.paste")).to_have_text(command)


def test_every_and_more_opens_and_files_of_one_name_are_told_apart(show, page):
    users = {f"include/u{n:02}.h": ["include/core.h"] for n in range(60)}
    users |= {f"include/{folder}/Ops.h": ["include/core.h"] for folder in "ab"}
    old = graph_of(users | {"include/core.h": ["include/gone.h"]}, "1")
    show([old, graph_of(users | {"include/gone.h": []}, "2")], view="changes")
    page.get_by_role("button", name=re.compile(r"and \d+ more")).click()
    names = page.locator(".details a").all_text_contents()
    assert {"include/a/Ops.h", "include/b/Ops.h", "u00.h", "u59.h"} <= set(names)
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
    def pairs(count, files, names):
        part = msgspec.json.encode({"fileCount": files, "names": names})
        return compared_pairs(dict.fromkeys(map(str, range(count)), part))

    assert pairs(1, 25, None) == []
    assert {(str(a), str(b)) for b in range(20) for a in range(b)} <= set(pairs(20, 25, {}))
    for count, names, most in ((20, None, 25), (20, {}, 20), (200, None, 205)):
        found = pairs(count, 1600, names)
        assert found[:count] == [*pairwise(map(str, range(count))), ("0", str(count - 1))]
        assert len(set(found)) == len(found) <= most


def test_a_public_part_holds_no_local_path_or_credential():
    graph = graph_of({"a.cpp": ["a.h"]})
    for site in ("file:///home/secret/", "https://me:secret@example.org/docs/"):
        files = tuple(replace(file, url=f"{site}page.html") for file in graph.files)
        part = version_part(replace(graph, site=site, files=files), public=True)
        assert b"secret" not in part
    assert b"https://example.org/docs/" in part
