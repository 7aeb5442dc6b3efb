"""Changed code from real Doxygen output: in the commands, and on the tracker's pages."""

import shutil
from pathlib import Path

import pytest

import crawler
from tests.support.doxygen import run_doxygen, write_files
from tests.support.tracker import assert_links_resolve, feed, ids, page, words

EVIL = "</del></code><script>alert(1)</script>{{7*7}}"
SHAPE = "namespace lib {\nclass Shape {\n public:\n%s\n  int sides() const;\n%s\n};\n}\n"
NAMES = [f"goneFunction{n}" for n in range(9)]
RELEASES = {
    "1.0": {
        "include/lib/shape.h": SHAPE % ("", "  virtual void draw();  ///< Draws."),
        "include/lib/old.h": "".join(f"void {name}();\n" for name in NAMES),
        "src/a.cpp": '#include "half/half.hpp"\n',
    },
    "2.0": {
        "include/lib/shape.h": SHAPE % (f'  const char *tag = "{EVIL}";', "  void draw();"),
        "include/lib/old.h": "// Nothing is left.\n",
        "src/a.cpp": '#include "half/half.hpp"\n',
        "src/b.h": "#ifdef PROFILE\n#include <gperftools/heap.h>\n#endif\n",
    },
}
RELEASES["3.0"] = RELEASES["2.0"] | {"include/lib/shape.h": SHAPE % ("", "")}


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    home = tmp_path_factory.mktemp("code")
    for version, texts in RELEASES.items():
        html = run_doxygen(
            write_files(home / version, texts),
            home / "out" / version,
            HAVE_DOT="NO",
            PROJECT_NUMBER=version,
        )
        shutil.copytree(html, home / "docs" / version)
    return home / "docs"


def test_the_commands_and_the_api(docs, crawl):
    crawl.ok("--base-url", docs, "--version", "1.0..2.0", "--listings", "headers")
    ran = crawl.ok("diff", "1.0", "2.0", "--code")
    assert "\n-    virtual void draw();\n+    void draw();\n" in ran.out and "Draws" not in ran.out
    assert "crawl upgrade 1.0 2.0 ." in ran.err
    graphs, texts = (
        [load(v) for v in ("1.0", "2.0")] for load in (crawler.load, crawler.load_texts)
    )
    printed = crawl.ok("diff", docs / "1.0", docs / "2.0", "--code", "--json").json["code"]
    assert [(each["file"], each["diff"]) for each in printed] == [
        (each.file, each.diff) for each in crawler.diff(*graphs, texts=tuple(texts)).code
    ]
    rows = crawl.ok("where", "Shape::draw", "--code", "--json").json["rows"]
    assert [row["code"] for row in rows] == ["virtual void draw();", "void draw();"]
    assert "text match" in crawl.ok("where", "draw", "--code").out
    assert "add --code" in crawl.ok("where", "draw").out
    crawl("diff", "a.json", "b.json", "--code").failed_with(2, "holds no code")


def test_advice_that_was_followed_is_not_given_again(crawl, tmp_path):
    for version in ("1.0", "2.0"):
        source = write_files(tmp_path / version, RELEASES[version])
        html = run_doxygen(source, tmp_path / "out" / version, HAVE_DOT="NO", VERBATIM_HEADERS="NO")
        shutil.copytree(html, tmp_path / "docs" / version)
    crawl.ok("--base-url", tmp_path / "docs", "--version", "1.0..2.0", "--pages", "all")
    crawl.ok(*crawl.ok("diff", "1.0", "2.0").err.partition("Run: crawl ")[2].split())
    said = crawl.ok("diff", "1.0", "2.0").err
    assert "Run:" not in said and "does not show more" in said


def test_a_release_s_page(docs, crawl, serve):
    files = (path for path in docs.rglob("*") if path.is_file())
    server = serve({path.relative_to(docs).as_posix(): path.read_bytes() for path in files})
    for version in RELEASES:
        crawl.graph(server, "--listings", "all", version=version)
    crawl.ok("publish", "--output", "public")
    assert_links_resolve("public")
    second, third = (Path(f"public/tidepool/changes-{v}.html") for v in ("2.0", "3.0"))
    lines = [(node.tag, node.text()) for node in page(second).css(".code del, .code ins")]
    assert set(lines[-3:]) == {
        ("del", "virtual void draw();"),
        ("ins", "void draw();"),
        ("ins", f'const char *tag = "{EVIL}";'),
    }
    assert not page(second).css("script")
    assert page(second).css_first(".credit a").attributes["href"] == server.url
    assert all(name in words(second, ".breaking") for name in NAMES)
    assert f"crawl upgrade 1.0 2.0 . --base-url {server.url}" in words(second)
    headline = "9 declarations removed, 1 function no longer virtual"
    assert words(second, ".headline") == f"May break users {headline}."
    assert "lib::Shape::draw: no longer virtual" in words(second, "#no_longer_virtual")
    link = page("public/tidepool/index.html").css_first("#v-2\\.0 .breaks a")
    assert (link.text(), link.attributes["href"]) == (
        "All 9",
        f"{second.name}#declarations_removed-rest",
    )
    assert page(second).css_first("details > #declarations_removed-rest")
    assert headline in feed("public").entries[1].summary
    assert "lib::Shape::draw" in feed("public").entries[1].summary
    assert words(third, ".headline") == "May break users 2 declarations removed."
    (library,) = crawl.ok("externals", "--json").json["libraries"]
    assert (library["name"], library["kind"], library["includers"]) == ("half/", "foreign", 1)
    assert words("public/index.html", ".matrix tbody") == "gperftools/ (1) half/ 1+"


def test_a_member_that_changes_under_latest_is_a_move(docs, crawl, tmp_path):
    for version in ("2.0", "3.0"):
        shutil.rmtree("site", ignore_errors=True)
        shutil.copytree(docs / version, "site/latest", copy_function=shutil.copy)
        crawl.ok("--base-url", "site", "--version", "latest", "--listings", "headers", "--refresh")
        crawl.ok("publish", "--output", "public")
    (move,) = Path("public").glob("*/move-*.html")
    assert "void draw();" in words(move, "del")
    assert list(ids("public")) == [
        "Tidepool: latest moved from 2.0 to 3.0",
        "Tidepool latest (2.0)",
    ]
    assert "moved from 2.0 to 3.0 May break users" in words("public/index.html")
    assert "crawl " not in words(move)
