import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler import ParseError
from crawler.doxygen.listing import parse_listing
from crawler.doxygen.listing_markup import read_any_markup, read_lines
from crawler.doxygen.markup import Ending
from tests.support import model
from tests.support.answers import demo_site
from tests.support.doxygen import (
    DOXYGEN,
    OTHER_VERSIONS,
    SAMPLE,
    fixture_site,
    listing_text,
    run_doxygen,
    write_files,
)
from tests.support.needs import program

PAGE_CPP = demo_site()["2.0/page_8cpp_source.html"]


def parse(body, name="page.cpp"):
    return parse_listing(body, "page_8cpp_source.html", name, Ending(closed=True))


def places(listing):
    return [(include.line, include.spelled) for include in listing.includes]


@pytest.mark.parametrize("version", ["demo", *OTHER_VERSIONS])
def test_the_text_is_the_files_own_but_for_documentation(version):
    body = PAGE_CPP if version == "demo" else fixture_site(version)["default/page_8cpp_source.html"]
    source = (SAMPLE / "1.0/src/storage/page.cpp").read_text().splitlines()
    expected = ["" if line.startswith("///") else line for line in source]
    assert [line.rstrip() for line in listing_text(body).splitlines()] == expected
    listing = parse(body)
    assert listing.lines == len(source)
    assert places(listing) == [(4, "page.h"), (5, "util.h"), (7, "codec/delta.h")]
    assert listing.links["page.h"] == "page_8h.html"


@pytest.mark.parametrize(
    "wrapper",
    [
        '<div class="fragment"><pre class="fragment">{}</pre></div>',
        '<div class="fragment"><pre>{}</pre></div>',
        '<pre class="fragment"><div>{}</div></pre>',
    ],
)
def test_the_pre_form_of_old_doxygens(wrapper):
    lines = (
        '<a name="l00001"></a>00001 <span class="comment">/* 00007 a\n'
        '<a name="l00002"></a>00002 */</span>\n'
        '<a name="l00009"></a>00009 <span class="preprocessor">#include "<a class="code" '
        'href="a_8h.html">a.h</a>"</span>\n'
        '<a name="l00010"></a>00010 \n'
        '<a name="l00011"></a><a class="code" href="b_8h.html#a0">00011</a> 42 &lt; n;\n'
    )
    body = f"<html><body><h1>b.h</h1>{wrapper.format(lines)}</body></html>".encode()
    assert places(parse(body, "b.h")) == [(9, "a.h")]
    assert listing_text(body).splitlines()[9:] == ["", "42 < n;"]


def test_dropped_comments_hide_no_include_and_make_none(tmp_path):
    program(DOXYGEN)
    text = """/** \\file \\code
#include <no>
\\endcode */
#include <a> ///< A.
/** B. */ #include <b>
int n;
/** C. */ #include <c>
#error first #include <no>
/// D.
/// D.
const char* s = "#include <no>";
/** E.
 */
#include <d>
"""
    source = write_files(tmp_path / "source", {"m.h": text, "empty.h": ""})
    html = run_doxygen(source, tmp_path / "out", HAVE_DOT="NO")
    listing = parse((html / "m_8h_source.html").read_bytes(), "m.h")
    assert places(listing) == [(4, "a"), (5, "b"), (7, "c"), (14, "d")]
    assert not parse((html / "empty_8h_source.html").read_bytes(), "empty.h").includes


@pytest.mark.parametrize("version", ["demo", *OTHER_VERSIONS])
def test_the_fast_path_reads_what_the_html_parser_does(version):
    site = demo_site() if version == "demo" else fixture_site(version)
    bodies = [body for name, body in site.items() if "_source." in name]
    assert len(bodies) >= 60
    for body in bodies:
        fast, general = read_lines(body), read_any_markup(body)
        assert len(fast.head.utf8) < len(general.head.utf8)
        assert [(line.number, line.text, line.runs()) for line in fast.numbered] == [
            (line.number, line.text, line.runs()) for line in general.numbered
        ]
        assert fast.hrefs == general.hrefs


@pytest.mark.parametrize(
    "rewritten",
    [
        PAGE_CPP.replace(b'class="line"', b"class=line"),
        PAGE_CPP.replace(b'<span class="keyword">', b'<!-- > --><span class="keyword">'),
        PAGE_CPP.replace(b"\n", b"\r\n"),
        PAGE_CPP.decode().encode("utf-16"),
    ],
    ids=["minified", "commented", "crlf", "utf-16"],
)
def test_a_listing_that_a_host_rewrote_reads_the_same(rewritten):
    assert rewritten != PAGE_CPP and parse(rewritten) == parse(PAGE_CPP)


def test_listings_are_equal_only_if_their_texts_are():
    assert parse(PAGE_CPP) == parse(PAGE_CPP.replace(b"</head>", b"<script>t=1</script></head>"))
    assert parse(PAGE_CPP) != parse(PAGE_CPP.replace(b"RoomLeft", b"RoomUsed"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (PAGE_CPP[: PAGE_CPP.index(b'id="l00005"')], "cut short"),
        (demo_site()["2.0/page_8cpp.html"], "expected the listing of page.cpp"),
        (demo_site()["2.0/log_8h_source.html"], "expected the listing of page.cpp"),
        (model.listing("page.cpp", ["a"]).replace(b"    1", b"999999999"), "sound number"),
        (model.listing("page.cpp", ["a"]).replace(b"    1", b""), "sound number"),
    ],
    ids=["cut", "page", "another", "wild-number", "no-number"],
)
def test_what_is_not_the_whole_listing_is_refused(body, message):
    with pytest.raises(ParseError, match=message):
        parse(body)


def test_damaged_listings_give_a_value_or_a_parse_error():
    rng = random.Random(0)
    pieces = [b"<", b">", b'"', b"\0", b"\xff", b"9" * 5000, b"&#xD800;", b"/*", b"\\", b"#if"]
    outcomes = set()
    for _ in range(600):
        body = bytearray(PAGE_CPP)
        for _ in range(rng.randint(1, 6)):
            start, source = rng.randrange(len(body) + 1), rng.randrange(len(PAGE_CPP))
            patch = rng.choice([rng.choice(pieces), PAGE_CPP[source : source + 80], b""])
            body[start : start + rng.choice([0, 1, 30, 400])] = patch
        try:
            listing = parse(bytes(body))
        except ParseError:
            outcomes.add("error")
        else:
            outcomes.add("value")
            assert all(0 < line <= listing.lines for line, _ in places(listing))
    assert outcomes == {"value", "error"}


@given(st.binary(max_size=200))
def test_any_bytes_are_not_a_listing(body):
    with pytest.raises(ParseError):
        parse(body)
