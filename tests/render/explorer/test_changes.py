"""The Changes view against `diff`, reports of many versions, and the order of the matrix."""

import random
import re
import shutil
from itertools import permutations
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import crawler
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
    """A printed diff's headline, and its headings and entries without the dates of changes."""
    text = re.sub(r'#include "(.*)"', r"#include <\1>", text)  # The page's fixes have brackets.
    first, *lines = (re.sub(r" \(since .*\)$", "", line) for line in text.splitlines())
    listed = (line for line in lines if line.startswith("  ") or re.search(r"\(\d+\)$", line))
    return first.partition(": ")[2], [line.strip().removeprefix("Fix: ") for line in listed]


def assert_shows_what_diff_prints(reported, page, crawl, releases, folders):
    """Compare each pair of `releases` in each folder, and return the text that each view shows."""
    site = {
        f"{version}/{name}": body
        for version, texts in releases.items()
        for name, body in listings_site(texts).items()
    }
    report = reported(site, "--listings", "all")
    page.goto(report.url)
    page.locator("h1").wait_for()
    asked = [(*pair, folder) for pair in permutations(releases, 2) for folder in folders]
    routes = [route_of(old, new, under=folder) for old, new, folder in asked]
    seen = read_views(page, routes, ".headline", ".card :is(h2, .said, .paste code)")
    shown = {}
    for (old, new, folder), ((headline,), lines) in zip(asked, seen, strict=True):
        ran = crawl.ok("diff", old, new, "--under", folder, "-v", "--cache-dir", report.cache)
        summary, expected = printed_by_diff(ran.out)
        assert [line.replace(" → ", " -> ") for line in lines] == expected, (old, new, folder)
        assert headline.lower().endswith(f" {summary}.")
        shown[old, new, folder] = "\n".join(lines)
    return shown


def test_every_pair_in_several_folders_is_what_diff_under_prints(reported, page, crawl):
    folders = "", "include", "./Include/lib/math/", "src"
    shown = assert_shows_what_diff_prints(reported, page, crawl, RELEASES, folders)
    assert (
        "was int Undone();" in shown["1.0", "2.0", "include"]
        and "Deleted" in shown["1.0", "3.0", "include"]
    )
    assert not re.search("was int Undone|brief", shown["1.0", "3.0", ""])
    for doubt in ('"lib/generated.h", not on the site', "does not all show"):
        assert doubt in "".join(shown.values())


@pytest.mark.slow
def test_each_folder_of_random_releases_is_what_diff_under_prints(reported, page, crawl):
    rng, folders = random.Random(3), ["include", "include/io", "src", "x"]
    paths = [f"{folder}/h{n}.h" for n, folder in enumerate(folders * 3)]
    spellings = [*(path.rpartition("/")[2] for path in paths), "hidden.inl"]

    def text():
        included = rng.sample(spellings, rng.randrange(2))
        directives = "".join(f'#include "{name}"\n' for name in included)
        return f"{directives}struct S{rng.randrange(14)} {{}};"

    first = {path: text() for path in paths[:-1]}
    releases = {f"{n}.0": first | {path: text() for path in rng.sample(paths, 2)} for n in range(4)}
    shown = assert_shows_what_diff_prints(reported, page, crawl, releases, ["", *folders])
    assert len(set(shown.values())) > 15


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


@pytest.mark.slow
def test_a_pair_that_was_not_compared_says_so_and_is_never_swapped(show, page):
    """With names and so many files, a report compares only neighbours and the two ends."""
    versions, files = ["1", "2", "3", "4"], {f"f{n}.cpp": [] for n in range(1300)}
    graphs = [
        replace(graph_of(files | {f"{name}.h": []}, name), site="https://docs.example/it's/")
        for name in versions
    ]
    report = crawler.render_report(graphs, names=dict.fromkeys(versions, crawler.Names({})))
    show(report, **route_of("2", "3"))
    expect(page.locator(".notice")).to_contain_text("External headers were not compared")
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


@pytest.mark.slow
def test_a_published_explorer_links_a_pair_to_the_releases_page(demo, show, page):
    crawler.publish("public", cache_dir=shutil.copytree(demo.cache, "cache"))
    (explorer,) = Path("public").glob("*/explorer.html")
    show(explorer.read_text(), view="changes")
    link = page.get_by_role("link", name="the release's page").get_attribute("href")
    assert "2.0" in link and (explorer.parent / link.partition("#")[0]).is_file()


def test_every_and_more_opens_and_files_of_one_name_are_told_apart(show, page):
    users = {f"include/u{n:02}.h": ["include/core.h"] for n in range(60)}
    users |= {f"include/{folder}/Ops.h": ["include/core.h"] for folder in "ab"}
    old = graph_of(users | {"include/core.h": ["include/gone.h"]}, "1")
    show([old, graph_of(users | {"include/gone.h": []}, "2")], view="changes")
    page.get_by_role("button", name=re.compile(r"and \d+ more")).click()
    names = page.locator(".details a").all_text_contents()
    assert {"include/a/Ops.h", "include/b/Ops.h", "u00.h", "u59.h"} <= set(names)
    assert " more" not in page.locator("main").inner_text()


@pytest.mark.slow
def test_a_large_report_compresses_its_older_versions(show, page):
    includes = {f"{'long' * 2500}{n}.cpp": ["a.h"] for n in range(50)}
    graphs = [graph_of(includes | {f"only{n}.h": ["a.h"]}, str(n)) for n in range(6)]
    report = crawler.render_report(graphs)
    size_of_paths = len(graphs) * sum(map(len, includes))
    assert len(report) < size_of_paths / 2 and "only0.h" not in report
    show(report, view="file", v="0", file="only0.h")
    expect(page.locator(".includes .box .name")).to_have_text(["a.h"])


def test_the_matrix_has_no_backward_include_unless_there_is_a_cycle(show, page):
    includes = {}
    for seed in range(10):
        rng = random.Random(seed)
        names = [f"l{seed}/{d}/{f}.h" for d in rng.sample("abcd", 4) for f in rng.sample("wxyz", 4)]
        for position, name in enumerate(names):
            includes[name] = [other for other in names[position + 1 :] if rng.random() < 0.3]
    folders = {path[:end] for path in includes for end in (path.find("/") + 1, path.rfind("/") + 1)}
    show(graph_of(includes), view="matrix", open="\t".join(folders))
    expect(page.locator(".line:not(.group)")).to_have_count(len(includes))
    expect(page.locator(".cell.forward")).to_have_count(sum(map(len, includes.values())))
    expect(page.locator(".cell.backward")).to_have_count(0)
