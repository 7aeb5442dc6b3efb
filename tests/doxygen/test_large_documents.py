import pytest

from crawler import ParseError
from crawler.doxygen import maps, markup
from crawler.doxygen.filelist import parse_file_list
from crawler.doxygen.markup import CutShortError, Ending
from crawler.doxygen.page import parse_page
from tests.support import model
from tests.support.answers import demo_site

DEMO = demo_site()
BOXES = {
    "rect": b'<area shape="rect" id="node2" title=" " alt="" coords="1,1,2,2"/>\n',
    "bare": b"<AREA>",
    "linked polygons": b'<area shape="poly" href="$a.html">',
}


def read_all():
    file_list = parse_file_list(DEMO["2.0/files.html"])
    pages = [
        parse_page(DEMO[f"2.0/{file.page}"], file.page, file.name, file_list.ending)
        for file in file_list.files
    ]
    return file_list, pages


@pytest.mark.parametrize("size", [1500, 2500])
def test_where_a_page_is_cut_into_pieces_does_not_matter(monkeypatch, size):
    whole = read_all()
    monkeypatch.setattr(markup, "_PIECE_BYTES", size)
    assert read_all() == whole
    with pytest.raises(CutShortError):
        parse_file_list(DEMO["2.0/files.html"].partition(b"writer.cpp")[0])


def test_later_pieces_keep_the_declared_encoding(monkeypatch):
    monkeypatch.setattr(markup, "_PIECE_BYTES", 100)
    text = model.file_list(["a.h", "b.h", "é.h"]).decode()
    body = text.replace("<head>", '<head><meta charset="latin1">').encode("latin1")
    assert parse_file_list(body).files[-1].path == "é.h"


def test_a_page_with_more_tags_than_one_tree_may_have():
    filler = b"<i></i>" * (markup.MAX_MARKS // 2 + 1)
    body = DEMO["2.0/store_8cpp.html"]
    small, large = (
        parse_page(each, "store_8cpp.html", "store.cpp", Ending(closed=True))
        for each in (body, body.replace(b'<div class="contents">', filler))
    )
    assert large == small and large.lines
    with pytest.raises(ParseError, match="tags and attributes"):
        markup.Document(filler)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("box", BOXES)
def test_too_many_boxes_are_refused_before_parsing(monkeypatch, box, encoding):
    monkeypatch.delattr(maps, "_parse_plain")
    body = (b'<map id="a" name="a">\n%s</map>\n' % (BOXES[box] * 102)).decode().encode(encoding)
    with pytest.raises(ParseError, match="--max-boxes"):
        maps.parse_map(body, max_boxes=100)


def test_edges_do_not_count_as_boxes():
    includes = {f"{n}.h": [f"{m}.h" for m in range(n)] for n in range(21)}
    body = model.write_map("20.h", includes, includes, 50, "edges")
    assert len(maps.parse_map(body, max_boxes=20).edges) == 210
