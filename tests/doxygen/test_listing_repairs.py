"""Listings from real Doxygen whose text differs from the source, and how that is repaired."""

import re
import shutil

import pytest

from crawler import ParseError, load_texts
from tests.doxygen.test_round_trip import tokens
from tests.support import model
from tests.support.doxygen import listing_text, run_doxygen, write_files
from tests.support.needs import program

ROW = "/" * 40 + "\n"
BANNER = "/*//////////\n  Copyright\n//////////*/\n"
RECOVERED = {
    "banner": BANNER + '#pragma once\n#include "secret.h"\n/// Why.\nstruct A {}; /* Plain. */\n',
    "unguarded": BANNER + "int a;\n" + BANNER + "int b;\n",
    "unused": '/* Not used:\n/// Why.\n#include "secret.h"\n*/\nint a;\n',
    "endif": "#if A && defined(B)\n/** Why. */ int a;\n#endif\n/** Why. */ int b;\n",
    "macro": "#define M(x) \\\n  /** Why,\n   * at length. */ \\\n  int x;\nint a;\n",
    "namespaces": "#define BEGIN namespace a {\n/// Why.\n#define END }\n",
    "touching": "unsigned/** Why. */int a;\ntemplate <class Pointer> struct B {};\n",
    "controls": '\f#include <a>\nconst char* a = "\x1b\\\\(\u241b";\n',
    "example": f"{ROW}// LIB_OLD void example();\n{ROW}{ROW}#define LIB_OLD\n",
    "option": f'// #define UNITS {{ "m", "s" }}\n{ROW}',
    "prose": "// For each, in turn,\n/// Why.\n/// At length.\nint a;\n",
    "number": "// A workaround. #1234\n/** Why,\n * at length. */\nint a;\n",
    "remark": "enum E {\n  A,\n  /** Why. */ // FIXME clarify this\n  B\n};\n",
    "tab": "char tab = '\t', space = ' ';\n",
    "secret": "int s;\n",
}
UNCLEAR = {
    "twice": (BANNER + '#include "secret.h"\n/// Why.\nint a;\n', "line 2: a comment may end"),
    "define": ("#define A 1\n/** Why. */ int a;\nint b;\n", "line 1: code from a dropped"),
    "comment": ("// Plain\n/** Why. */ int a;\nint b;\n", "line 1: code from a dropped"),
    "item": ("enum E { A, // Plain\n/** Why. */ B\n};\n", "line 1: code from a dropped"),
    "last": ('// Plain.\n/** Why. */ #include "secret.h"\n', "line 1: code from a dropped"),
    "raw": ('auto a = R"(\n/// Data.\n)";\n', "line 1: lines were dropped inside a raw"),
}
PLAIN = {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "EXTRACT_ALL": "NO"}


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listings")
    texts = RECOVERED | {name: text for name, (text, _) in UNCLEAR.items()}
    source = write_files(folder / "in", {f"{name}.h": text for name, text in texts.items()})
    return run_doxygen(source, folder / "out", **PLAIN)


def text_of(html, name):
    return listing_text((html / f"{name}_8h_source.html").read_bytes())


@pytest.mark.parametrize("name", RECOVERED)
def test_the_code_comes_back_at_its_own_lines(html, name):
    assert tokens(text_of(html, name)) == tokens(RECOVERED[name])


@pytest.mark.parametrize("name", UNCLEAR)
def test_what_cannot_be_told_is_not_guessed(html, name):
    with pytest.raises(ParseError, match=UNCLEAR[name][1]):
        text_of(html, name)


def test_no_answer_rests_on_an_unclear_listing(html, crawl, tmp_path):
    graph = crawl.graph(html, version=None)
    unclear = {f["path"]: f for f in graph["files"] if "notes" in f}
    assert set(unclear) == {f"{name}.h" for name in UNCLEAR}
    unsettled = {f["path"] for f in graph["files"] if f.get("reason_code") == "listing_unclear"}
    assert unsettled == {"twice.h", "last.h"}  # In the others, no include is at stake.
    assert unclear["twice.h"]["status"] == "unknown" and "line 2" in unclear["twice.h"]["notes"][0]
    assert [(i["from"], i["to"], i["line"]) for i in graph["includes"]] == [
        ("banner.h", "secret.h", 5)
    ]
    assert set(load_texts(base_url=html)) == {f"{name}.h" for name in RECOVERED}
    for header, code in (("banner.h", 4), ("twice.h", 3)):
        rule = f'[[rule]]\nname = "r"\nkind = "forbidden"\nfrom = "{header}"\nto = "secret.h"\n'
        (tmp_path / "rules.toml").write_text(rule)
        assert crawl("check", "--rules", "rules.toml", "--base-url", html).code == code


@pytest.mark.parametrize(("below", "status"), [("", "known"), ('#include "b.h"\n', "partial")])
def test_an_unclear_line_unsettles_only_the_includes_from_there_on(tmp_path, crawl, below, status):
    text = f'#ifndef A_H\n#define A_H\n#include "b.h"\n{UNCLEAR["raw"][0]}{below}#endif\n'
    source = write_files(tmp_path / "in", {"a.h": text, "b.h": "int b;\n"})
    graph = crawl.graph(run_doxygen(source, tmp_path / "out", HAVE_DOT="NO"), version=None)
    assert [file["status"] for file in graph["files"]] == [status, "known"]
    (include,) = graph["includes"]
    assert (include["to"], include["certainty"]) == ("b.h", "proven")


def test_each_command_gives_the_line_and_the_cause(html, crawl, tmp_path):
    program("g++")
    for version in ("1", "2"):
        shutil.copytree(html, tmp_path / "site" / version)
    write_files(tmp_path, {"app/main.cpp": "#include <raw.h>\n"})
    cause = "its listing is unclear at line 1: lines were dropped inside a raw string"
    for command in ("--version 1 -v", "upgrade 1 2 app", "headers 1 --output out"):
        ran = crawl(*command.split(), "--base-url", "site")
        assert "its listing is unclear at line 1: " in ran.out + ran.err, command
    assert cause in crawl("upgrade", "1", "2", "app", "--compile").out


def line(number, markup):
    return f'<div class="line"><span class="lineno">{number:5}</span>{markup}</div>\n'


COMMENT = '<span class="comment">// Not used. int old();</span>'
OF_OTHER_VERSIONS = {
    # The second line is shown under the number of the first, which was dropped.
    "1.8.14": (line(1, '<span class="comment">//</span>') + line(3, "int a;"), "\n\nint a;\n"),
    # Code after a dropped comment stands between the lines.
    "1.9.8": (
        line(1, COMMENT) + " int a;" + line(3, COMMENT) + line(6, COMMENT) + " int b;",
        "\nint a;\n\n\n\n\nint b;\n",
    ),
    # A dropped comment in a macro leaves a line without its backslash.
    "1.12.0": (
        line(1, "#define A \\") + line(2, " ") + line(4, " \\") + line(5, "int a;"),
        "#define A \\\n\\\n\\\n\\\nint a;\n",
    ),
}


@pytest.mark.parametrize("is_minified", [False, True])
@pytest.mark.parametrize("version", OF_OTHER_VERSIONS)
def test_the_markup_of_other_versions(version, is_minified):
    markup, text = OF_OTHER_VERSIONS[version]
    body = model.listing("a.h", [], markup).replace(b"1.9.4", version.encode())
    body = body.replace(b'"lineno"', b"lineno") if is_minified else body
    assert tokens(listing_text(body)) == tokens(text)


def test_clang_assisted_listings_get_their_backslashes_back(tmp_path):
    sure = "#define T(x) \\\n  struct x {};\nT(A)\n#if defined(A) \\\n  || B\nint a;\n#endif\n"
    files = {
        "sure.h": sure,
        "either.h": "#define A B\n  static\n#undef A\n",
        "glued.h": "/* A long line,\n*/ Size size;\n",
    }
    source = write_files(tmp_path / "in", files)
    html = run_doxygen(source, tmp_path / "out", CLANG_ASSISTED_PARSING="YES", **PLAIN)
    assert text_of(html, "sure") == sure
    for name, cause in (("either", "may or may not continue"), ("glued", "spaces between")):
        with pytest.raises(ParseError, match=cause):
            text_of(html, name)


def test_the_end_of_a_comment_that_a_newer_doxygen_failed_to_hide():
    lines = ["int a;", "HIDDEN", '<span class="comment"> * more</span>', "END", "int b;"]
    body = model.listing("a.h", lines).replace(b"END", b'<span class="comment"> */</span>')
    body = re.sub(rb".*HIDDEN.*\n", b"", re.sub(rb"Doxygen [\d.]+", b"Doxygen 1.14.0", body))
    assert tokens(listing_text(body)) == tokens("int a;\n\n\n\nint b;\n")
    with pytest.raises(ParseError, match="the start of a comment was dropped"):
        listing_text(body.replace(b"comment", b""))


@pytest.mark.parametrize("href", ["HTML/S/2.html", ""])
def test_an_include_that_links_to_htags_is_found_by_its_spelling(tmp_path, crawl, href):
    files = {"api.h": '#include "x/a.h"\n#include <vector>\n', "x/a.h": "int a;", "y/a.h": "int b;"}
    source = write_files(tmp_path / "in", files)
    html = run_doxygen(source, tmp_path / "out", HAVE_DOT="NO", VERBATIM_HEADERS="NO")
    page = html / "api_8h.html"
    assert 'href="x_2a_8h.html"' in page.read_text()
    page.write_text(page.read_text().replace('href="x_2a_8h.html"', f'href="{href}"'))
    graph = crawl.graph(html, version=None)
    assert [(i["to"], i["certainty"]) for i in graph["includes"]] == [("x/a.h", "proven")]
    assert [external["name"] for external in graph["externals"]] == ["vector"]


def test_a_listing_may_end_inside_a_string():
    assert listing_text(model.listing("a.h", ["int a;", "&quot; \\"])).startswith("int a;")
