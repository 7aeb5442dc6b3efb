"""Back, shared links, the matrix, small screens and dark colours."""

import re
from itertools import pairwise
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import crawler
from tests.support.answers import graph_of

pytestmark = pytest.mark.slow

CROWD = {f"d{n % 12}/s{n}.cpp": ["a.h"] for n in range(480)}
LAYERS = {f"src/layer{n:02}/f.h": [f"src/layer{n + 1:02}/f.h", "base/b.h"] for n in range(45)}


def test_back_restores_the_scroll_and_the_open_folders(show, page):
    show(graph_of(CROWD), view="file", file="a.h")
    page.locator(".fold summary").nth(5).click()
    link = page.locator(".unfolded a").last
    link.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    link.click()
    expect(page.locator("h1")).to_contain_text(".cpp")
    assert scrolled > 500 and page.evaluate("scrollY") == 0
    page.go_back()
    expect(page.locator(".fold[open]")).to_have_count(1)
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == scrolled


def test_a_shared_link_scrolls_to_its_answer(show, page):
    page.set_viewport_size({"width": 400, "height": 600})
    report = crawler.render_report(graph_of(LAYERS | {f"c{n}.cpp": ["c.h"] for n in range(12)}))
    show(report, view="file", file="c.h", to="c0.cpp")
    expect(page.locator("#answer")).to_be_in_viewport(ratio=0.99)
    show(report, view="matrix", open="src/", to="src/layer41/", **{"from": "src/layer40/"})
    cell, details = page.locator("#answer"), page.locator(".docked")
    expect(cell).to_be_in_viewport(ratio=0.99)
    expect(details).to_be_in_viewport(ratio=0.99)
    assert cell.bounding_box()["y"] < details.bounding_box()["y"] - 20


def test_fold_a_folder_and_list_a_cell(demo, page, ask):
    page.goto(demo.url)
    page.get_by_role("link", name="Matrix").click()
    page.locator(".cell.backward").click()
    expect(page.locator(".docked li")).to_have_text(
        ["include/tidepool/writer.h → src/storage/page.h"]
    )
    counts = page.locator(".cell").all_text_contents()
    assert sum(map(int, counts)) == len(ask("export", "--output", "-")["includes"])
    lines = page.locator(".line").count()
    page.get_by_title("Unfold src/codec/").press("Enter")
    expect(page.locator(".line")).to_have_count(lines + 3)
    page.reload()
    control = page.get_by_title("Fold src/codec/", exact=True).locator(".toggle")
    expect(control).to_be_visible()
    control.click()
    expect(page.locator(".line")).to_have_count(lines)
    page.get_by_role("link", name="Fold all").click()
    expect(page.locator(".group")).to_have_count(0)


def test_arrow_keys_move_through_the_matrix_under_its_headings(show, page):
    show(graph_of(LAYERS), view="matrix", open="src/")
    focused = page.locator(":focus")
    page.get_by_title("Unfold src/layer00/").focus()
    for key, title in (
        ("ArrowDown", "Unfold src/layer01/"),
        ("ArrowRight", "src/layer01/ → src/layer02/"),
        ("ArrowDown", "src/layer02/ → src/layer03/"),
        ("ArrowRight", "src/layer02/ → base/"),
        ("ArrowUp", "src/layer01/ → base/"),
    ):
        page.keyboard.press(key)
        expect(focused).to_have_attribute("title", re.compile(f"^{title}"))
    for _ in range(40):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".docked li")).to_have_text(["src/layer41/f.h → base/b.h"])

    heading, label = page.locator(".headings .marked span"), page.get_by_title("Unfold src/layer41")
    expect(heading).to_have_text("base/")
    for element in (focused, heading, label):
        expect(element).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("scrollY") > 500
    assert heading.bounding_box()["y"] >= page.locator("header").bounding_box()["height"]
    cut_off = "names => names.filter((name) => name.scrollWidth > name.clientWidth).length"
    assert page.locator(".headings span").evaluate_all(cut_off) == 0
    page.keyboard.press("Escape")
    expect(page.locator(".docked")).to_have_count(0)
    expect(focused).to_have_attribute("title", re.compile("^src/layer41/ → base/"))


BROKEN_WORDS = """() => {
  document.querySelectorAll("details").forEach((each) => (each.open = true));
  document.querySelectorAll("details").forEach((each) => each.dispatchEvent(new Event("toggle")));
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const broken = [];
  while (walker.nextNode()) {
    // An ellipsis gives a word a second box, though it stays on its line.
    if (getComputedStyle(walker.currentNode.parentElement).whiteSpace === "nowrap") continue;
    for (const { 0: word, index } of walker.currentNode.data.matchAll(/[\\w.]+/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      if (range.getClientRects().length > 1) broken.push(word);
    }
  }
  return [broken, document.documentElement.scrollWidth];
}"""


def test_every_view_fits_400_pixels_and_breaks_no_word(show, page):
    folder = "src/backends/backendsCommon/memoryOptimizerStrategyLibrary/"
    header = f"{folder}ConvertConstDequantisationLayersToConstLayersOptimization.hpp"
    sources = {f"{folder}test{n % 2}/NeonLayerSupportTests{n}.cpp": [header] for n in range(14)}
    old = graph_of(sources | {header: ["include/ConstantMemoryStrategy.hpp"]}, "1")
    new = graph_of(
        sources | {header: ["include/other_memory_strategy.hpp"]},
        "2",
        externals=[(header, "common/include/CommandHandlerRegistry.hpp", "unlisted")],
        conditional=[(header, "<arm_compute/runtime/Scheduler.h>", "defined(ARMCOMPUTE_ENABLED)")],
        project_name="A library with a rather long name",
    )
    page.set_viewport_size({"width": 400, "height": 800})
    show([old, new])
    for route in (
        {"view": "%"},
        {"view": "search"},
        {"view": "changes"},
        {"view": "file", "file": header, "list": "reached-by"},
        {"view": "file", "file": next(iter(sources)), "to": "<arm_compute/runtime/Scheduler.h>"},
        {"view": "cut", "from": header, "to": "include/other_memory_strategy.hpp"},
        {"view": "matrix", "open": "", "from": folder, "to": "include/"},
    ):
        page.evaluate("hash => location.hash = hash", urlencode(route))
        assert page.evaluate(BROKEN_WORDS) == [[], 400], route
    expect(page.locator(".label .name").first).to_have_text("…/memoryOptimizerStrategyLibrary/")


def contrast(*colours):
    """WCAG 2's ratio."""

    def luminance(colour):
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)]
        red, green, blue = (((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_shades_of_the_matrix_can_be_told_apart(show, page, scheme):
    page.emulate_media(color_scheme=scheme)
    includes = {f"d{size}/s{n}.cpp": ["z/a.h"] for size in (1, 3, 10, 100) for n in range(size)}
    show(graph_of(includes), view="matrix", open="")
    colours = "e => [getComputedStyle(e).backgroundColor, getComputedStyle(e).color]"
    looks = [page.locator(f".cell.shade{n}").evaluate(colours) for n in range(4)]
    paper, ink = page.locator(".matrix").evaluate(colours)
    assert (contrast(paper, "0 0 0") < contrast(ink, "0 0 0")) == (scheme == "dark")
    assert min(contrast(a, b) for a, b in pairwise([paper, *(look[0] for look in looks)])) > 1.25
    assert min(contrast(*look) for look in looks) >= 4.5
