import random
import re
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from crawler import ParseError
from crawler.doxygen.filelist import parse_file_list
from crawler.doxygen.landing import parse_landing, parse_versions_json
from crawler.doxygen.links import resolve_link
from crawler.doxygen.maps import MapDialect, parse_any_syntax, parse_map, parse_svg
from crawler.doxygen.markup import Ending
from crawler.doxygen.page import parse_page
from tests.support import model
from tests.support.answers import demo_site
from tests.support.doxygen import fixture_site
from tests.support.sweeps import slow

DEMO = demo_site()
RECENT = fixture_site("1.18.0")
IMAP = b"base referer\nrect $a_8h.html 1,2 3,4\nrect $b_8h-source.html 5,6 7,8\n"
store_page = partial(parse_page, page="store_8cpp.html", file_name="store.cpp", ending=Ending(True))
SAMPLES = {
    "map": (parse_map, DEMO["2.0/store_8cpp__incl.map"]),
    "map with edges": (parse_map, RECENT["default/store_8cpp__incl.map"]),
    "imap": (parse_map, IMAP),
    "list": (parse_file_list, DEMO["2.0/files.html"]),
    "flat list": (parse_file_list, model.file_list(["src/a.h", "b.h"])),
    "page": (store_page, DEMO["2.0/store_8cpp.html"]),
    "svg": (partial(parse_svg, name="a.svg"), RECENT["svg-without-lists/store_8cpp__incl.svg"]),
    "landing": (parse_landing, DEMO["index.html"]),
    "versions.json": (parse_versions_json, b'[{"version": "1.0", "aliases": ["latest"]}, "2.0"]'),
}
MARKUP = ["map", "map with edges", "list", "flat list", "page"]
SPELLINGS = {
    "bom": lambda body: b"\xef\xbb\xbf" + body,
    "crlf": lambda body: body.replace(b"\n", b"\r\n"),
    "utf-16": lambda body: body.decode().encode("utf-16"),
    "upper-case": lambda body: re.sub(rb"</?\w+| \w+(?==\")", lambda tag: tag[0].upper(), body),
    "single quotes": lambda body: re.sub(rb'="([^"\']*)"', rb"='\1'", body),
    "no quotes": lambda body: re.sub(rb'="([\w.]+)"(?=[ >])', rb"=\1", body),
    "minified": lambda body: re.sub(rb">\s+<", b"><", re.sub(rb"<!--.*?-->", b"", body)),
    "indented": lambda body: body.replace(b"><", b">\n    <"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("kind", MARKUP)
def test_the_spelling_of_markup_does_not_matter(kind, spelling):
    parse, body = SAMPLES[kind]
    assert parse(SPELLINGS[spelling](body)) == parse(body)


def test_a_declared_legacy_encoding_is_honoured():
    text = model.file_list(["café.h"]).decode().replace("<head>", '<head><meta charset="latin1">')
    assert parse_file_list(text.encode("latin1")).files[0].path == "café.h"


def test_the_projects_name_comes_without_its_number():
    for body in (DEMO["2.0/files.html"], RECENT["default/files.html"]):
        assert parse_file_list(body).project_name == "Tidepool"
        assert parse_file_list(body.replace(b'"projectname"', b'""')).project_name == "Tidepool"


def test_a_lists_digest_follows_what_it_says_and_not_its_bytes():
    body = DEMO["2.0/files.html"]
    with_token = body.replace(b"</body>", b"<script>token = 'f00d'</script></body>")
    renamed = body.replace(b">status.h<", b">state.h<")
    digests = [parse_file_list(each).digest for each in (body, with_token, renamed)]
    assert digests[0] == digests[1] != digests[2]


def test_the_fast_path_agrees_with_the_html_parser():
    maps = [body for name, body in (DEMO | RECENT).items() if name.endswith(".map")]
    assert len(maps) > 200
    assert [parse_map(body) for body in maps] == [parse_any_syntax(body) for body in maps]


@pytest.mark.parametrize(
    ("dialect", "form", "shows_all"),
    [
        ("imap", MapDialect.BOXES, False),
        ("no-ids", MapDialect.BOXES, False),
        ("linked-boxes", MapDialect.ORDER, False),
        ("all-boxes", MapDialect.ORDER, True),
        ("edges", MapDialect.EDGES, True),
    ],
)
def test_each_dialect_is_told_from_the_file(dialect, form, shows_all):
    includes = {"a.cpp": ["map", "b.h"], "b.h": []}
    parsed = parse_map(model.write_map("a.cpp", includes, includes, 50, dialect))
    assert (parsed.dialect, parsed.shows_all_boxes) == (form, shows_all)
    assert [target for target in parsed.targets if target] == ["b_8h.html"]


@pytest.mark.parametrize("kind", ["map", "map with edges", "page", "svg"])
def test_no_beginning_of_a_document_passes_for_the_whole(kind):
    parse, body = SAMPLES[kind]
    for length in range(0, len(body.rstrip()) - 8, 23):
        with pytest.raises(ParseError):
            parse(body[:length])


def test_a_cut_file_list_never_loses_files():
    body = SAMPLES["list"][1]
    for length in range(0, len(body), 97):
        with suppress(ParseError):
            assert parse_file_list(body[:length]).files == parse_file_list(body).files


def test_a_page_is_no_map_though_it_holds_one():
    with pytest.raises(ParseError, match="an HTML page"):
        parse_map(DEMO["2.0/store_8cpp.html"])


def test_another_page_is_not_taken_for_a_files_own():
    with pytest.raises(ParseError, match="expected the page of store"):
        store_page(DEMO["2.0/index.html"])


def test_the_generator_is_not_read_from_a_custom_header():
    body = model.file_list(["a.h"]).replace(b'name="generator"', b"")
    body = b"<!-- HTML header for doxygen 1.8.2--><!-- Generated by Doxygen 1.9.8 -->" + body
    assert parse_file_list(body).generator == "Doxygen 1.9.8"


@pytest.mark.parametrize(
    "link", ["../a.html", "/a.html", "http://127.0.0.1/a.html", "%2e%2e/a", "a\\b", "C:a", "a%1b"]
)
def test_a_link_cannot_leave_the_build(link):
    assert resolve_link(link, "page.html") is None


def test_endless_nesting_is_refused():
    with pytest.raises(ParseError, match="nested"):
        parse_landing(b"<div>" * 200_000)


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("count", [100, slow(1000)])
def test_damaged_documents_give_a_value_or_a_parse_error(kind, count):
    parse, original = SAMPLES[kind]
    rng = random.Random(kind)
    pieces = [b"<", b">", b'"', b"\0", b"\xff", b"9" * 5000, b"&#xD800;", b"$", b"%", b"[", b"\n"]
    outcomes = set()
    for _ in range(count):
        body = bytearray(original)
        for _ in range(rng.randint(1, 6)):
            start, source = rng.randrange(len(body) + 1), rng.randrange(len(original))
            patch = rng.choice([rng.choice(pieces), original[source : source + 80], b""])
            body[start : start + rng.choice([0, 1, 30, 400])] = patch
        try:
            parse(bytes(body))
            outcomes.add("value")
        except ParseError:
            outcomes.add("error")
    assert "value" in outcomes and ("error" in outcomes or kind == "landing")


@given(st.binary(max_size=200))
def test_any_bytes_are_not_a_document_of_ours(body):
    assume(b"base referer" not in body)  # That alone is an empty imap.
    for kind in ("map", "list", "page", "svg"):
        with pytest.raises(ParseError):
            SAMPLES[kind][0](body)
    assert isinstance(parse_landing(body).links, tuple)


@pytest.mark.parametrize(
    ("markup", "number"),
    [
        ('<script>\n<!--\nshowPicker("Loom");\n//-->\n</script>', None),
        ("1.2 <style>b {}</style><noscript>Turn on scripts</noscript>", "1.2"),
        ("<select><option>1.0</option><option selected>2.0</option></select>", "2.0"),
    ],
)
def test_the_project_number_is_what_a_reader_sees(markup, number):
    title = f'<body><div id="projectname">Loom<span id="projectnumber">{markup}</span></div>'
    body = model.file_list(["a.h"]).replace(b"<body>", title.encode())
    listed = parse_file_list(body)
    assert (listed.project_name, listed.project_number) == ("Loom", number)
