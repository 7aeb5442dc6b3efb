"""The report in a real browser. The `page` fixture fails on any console error or request."""

import random
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import crawler
from tests.support.answers import graph_of, random_includes


@pytest.fixture
def demo(crawl, site, tmp_path):
    crawl.graph(site, "--version", "1.0", "--pages", "all")
    crawl.ok("report", "--version", "1.0", "--version", "2.0")
    return (tmp_path / "report.html").as_uri()


@pytest.fixture
def show(page, tmp_path):
    def open_report(graphs, **route):
        (tmp_path / "report.html").write_text(crawler.render_report(graphs), encoding="utf-8")
        page.goto(f"{(tmp_path / 'report.html').as_uri()}#{urlencode(route)}")

    return open_report


def test_search_open_a_file_and_follow_a_chain_by_keyboard(demo, page):
    page.goto(demo)
    expect(page.locator(".stat strong")).to_have_text(["31", "45", "100%", "1"])
    page.keyboard.press("/")
    page.keyboard.type("WRITER")
    expect(page.locator(".results .name")).to_have_text(["writer.h", "writer.cpp"])
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("include/tidepool/writer.h")

    graph, file = crawler.load(), "writer.h"
    asked = [
        (crawler.rdeps, True),
        (crawler.rdeps, False),
        (crawler.deps, False),
        (crawler.deps, True),
    ]
    counts = [str(len(ask(graph, file, transitive=deep).files)) for ask, deep in asked]
    expect(page.locator(".stat strong")).to_have_text(counts)

    page.locator("#why").press_sequentially("layout")
    page.keyboard.press("Enter")
    expect(page.locator(".chain .name")).to_have_text(["writer.h", "page.h", "page_layout.h"])
    page.locator(".chain a").last.press("Enter")
    expect(page.locator(".chips code")).to_have_text(["cstddef"])
    for heading in ("writer.h", "writer.h", "Files", "127.0.0.1"):
        page.go_back()
        expect(page.locator("h1")).to_contain_text(heading)


def test_expand_a_folder_and_list_a_cell(demo, page):
    page.goto(demo)
    page.get_by_role("link", name="Matrix").click()
    page.locator(".cell.backward").click()
    expect(page.locator("#behind li")).to_have_text(
        ["include/tidepool/writer.h → src/storage/page.h"]
    )
    rows = page.locator(".cells").count()
    page.get_by_title("Expand src/codec/").press("Enter")
    expect(page.locator(".cells")).to_have_count(rows + 2)
    page.reload()
    page.get_by_title("Collapse src/codec/").first.click()
    expect(page.locator(".cells")).to_have_count(rows)


def test_switch_version_and_see_what_changed(demo, page):
    page.goto(f"{demo}#view=file&file=include/tidepool/retention.h")
    page.get_by_label("Version").select_option("1.0")
    expect(page.locator(".notice")).to_contain_text("no such file in 1.0")
    page.get_by_role("link", name="Changes").click()
    cause = page.locator("details", has_text="no longer includes")
    cause.locator("summary").press("Enter")
    expect(cause.locator(".level2").first).to_have_text("loses cursor.h, query.h, reader.h")


@pytest.mark.parametrize("width", [1280, 400])
def test_every_view_fits_in_light_and_dark(demo, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for view in ("overview", "matrix", "search", "changes", "file&file=src/store.cpp", "%"):
            page.goto("about:blank")
            page.goto(f"{demo}#view={view}")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_text_from_a_site_stays_text(show, page):
    name = "</script><img src=x onerror=document.title='run'>{}$style.h"
    new = graph_of({"a.cpp": [name], name: []}, "<i>2", externals=[(name, "<!--<script>")])
    new = replace(new, files=tuple(replace(file, url="javascript:alert(1)") for file in new.files))
    for view in ("overview", "matrix", "search", "changes", "file"):
        show([graph_of({"a.cpp": []}, "0ld"), new], view=view, file=name, v="<i>2")
        expect(page.locator("main")).to_contain_text("script><img" if view != "matrix" else "<")
        assert page.locator("img, a[href^=javascript]").count() == 0
    expect(page.locator("h1")).to_have_text(name)


def test_doubt_looks_different_and_crowds_are_folded(show, page):
    includes = {f"d{n % 30}/s{n}.cpp": ["a.h"] for n in range(900)} | {"a.h": ["sure.h", "lost.h"]}
    show(
        graph_of(includes, possible=[("a.h", "maybe.h")], unknown=["lost.h"]),
        view="file",
        file="a.h",
    )
    boxes = [
        page.locator(".includes .box", has_text=name) for name in ("sure.h", "maybe.h", "lost.h")
    ]
    look = "box => getComputedStyle(box).border + getComputedStyle(box).backgroundImage"
    assert len({box.evaluate(look) for box in boxes}) == 3
    expect(page.locator(".includers .fold")).to_have_count(11)
    page.locator(".includers summary").first.click()
    expect(page.locator(".members a")).to_have_count(30)


def test_why_agrees_with_the_command(show, page):
    includes = random_includes(random.Random(4), 9)
    graph = graph_of(includes, unknown=["d2/f8.cpp"], possible=[("d1/f7.h", "d0/f0.cpp")])
    words = {"found": "A shortest chain", "no_path": "No path", "cannot_tell": "Cannot tell"}
    seen = set()
    for source in includes:
        for target in list(includes)[:4]:
            answer = crawler.why(graph, source, target)
            show(graph, view="file", file=source, to=target)
            expect(page.locator("h1")).to_have_text(source)
            expect(page.locator("#behind")).to_contain_text(words[answer.answer])
            expect(page.locator(".chain li")).to_have_count(len(next(iter(answer.chains), ())))
            seen.add(answer.answer)
    assert len(seen) == 3
