"""The pages from which a file list can be pieced together: indexes, folders and breadcrumbs."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.doxygen.errors import CutShortError
from crawler.doxygen.filelist import FileList, ListRow, header_of, path_in, read_entry
from crawler.doxygen.links import Links, usual_root
from crawler.doxygen.markup import NOTHING_YET, Document, attribute, pieces, plain_text
from crawler.doxygen.stems import decode_stem, is_folder_page, page_stem_of, short_name_number
from crawler.model.languages import is_c_family

_LINK_START = re.compile(rb"<a\s", re.I)
_FOLDER_TITLE = re.compile(r"(?:.*: )?/?(.+) Directory Reference")
_BLOCK_START = re.compile(rb"<(?:div|table)\b", re.I)
_BREADCRUMB_BYTES = 20_000


class FolderPage(NamedTuple):
    """The files in a folder, labelled with their paths."""

    files: tuple[ListRow, ...]
    header: FileList
    subfolders: tuple[str, ...]
    """The links to their pages."""


class Heading(NamedTuple):
    """The top of a page that may be about a file."""

    title: str
    folder: str
    header: FileList
    folder_links: tuple[str, ...]
    """The links to the pages of the folders in its breadcrumbs."""

    def file_name(self, page: str) -> str | None:
        """The file that `page` is about. Titles are translated, so the stem must tell."""
        stem = page_stem_of(page)
        if short_name_number(stem) is not None:
            names = (word.rpartition("/")[2] for word in self.title.split())
            return next((name for name in names if "." in name and is_c_family(name)), None)
        # A host may have put the stem in lower case.
        name = re.escape(decode_stem(stem).rpartition("/")[2])
        found = re.search(rf"(?<![^\s/]){name}(?!\S)", self.title, re.I)
        return found[0] if found else None


def parse_crawl_index(body: bytes) -> tuple[str, ...]:
    """The links to the build's pages, as they are written."""
    hrefs: dict[str, None] = {}
    for document in pieces(body, _LINK_START):
        anchors = document.tree.css("a[href]")
        shown = (node for node in anchors if node.text().strip() or node.css_first("img"))
        if not (anchors or hrefs) or sum(1 for _ in shown) > len(anchors) / 4:
            raise document.is_not("Doxygen's index for crawlers")
        hrefs |= dict.fromkeys(attribute(node, "href").partition("#")[0] for node in anchors)
    if not document.ending.closed:
        raise CutShortError("the index for crawlers is cut short")
    root = Links(usual_root(hrefs))
    return tuple(href for href in hrefs if root.resolve(href))


def parse_folder_page(body: bytes) -> FolderPage:
    document = Document(body)
    crumbs = [plain_text(node) for node in document.tree.css("li.navelem")]
    title = document.text_of("title") or ""
    # A custom footer may lack the breadcrumbs.
    if not crumbs and (titled := _FOLDER_TITLE.fullmatch(title)):
        crumbs = [titled[1]]
    if not (crumbs and document.is_titled(crumbs[-1].rpartition("/")[2])):
        raise document.is_not("a folder's page")
    header = header_of(document)
    if not header.ending.closed and b"<!-- contents -->" not in document.lowered:
        raise CutShortError("the folder's page is cut short")
    rows = document.tree.css("table.memberdecls tr[class^=memitem]")
    folder = "".join(f"{name}/" for name in crumbs)
    entries = [entry for entry in map(read_entry, rows) if entry and (entry.page or entry.source)]
    files = (e._replace(label=path_in(folder, e.label)) for e in entries if not e.is_folder)
    return FolderPage(tuple(files), header, tuple(e.page or "" for e in entries if e.is_folder))


def parse_heading(body: bytes) -> Heading:
    document = next(pieces(body, _BLOCK_START))
    title = document.text_of(".headertitle .title")
    if title is None:
        raise document.is_not("a page of Doxygen's")
    crumbs = {attribute(node, "href"): plain_text(node) for node in _breadcrumbs(body, document)}
    folders = {link: name for link, name in crumbs.items() if is_folder_page(link)}
    path = "".join(f"{name}/" for name in folders.values())
    return Heading(title, path, header_of(document), tuple(folders))


def _breadcrumbs(body: bytes, first_piece: Document) -> list[LexborNode]:
    """With GENERATE_TREEVIEW they stand in the footer, which a long page has in a later piece."""
    start = body.rfind(b'id="nav-path"')
    footer = Document(b"<div " + body[start : start + _BREADCRUMB_BYTES]) if start > 0 else None
    return first_piece.tree.css("li.navelem a") or (
        footer.tree.css("li.navelem a") if footer else []
    )


def parse_links(body: bytes) -> tuple[str, ...]:
    """The links on one of Doxygen's pages."""
    hrefs: dict[str, None] = {}
    ending = NOTHING_YET
    for document in pieces(body, _BLOCK_START):
        anchors = document.tree.css("a[href]")
        hrefs |= dict.fromkeys(attribute(node, "href").partition("#")[0] for node in anchors)
        ending = ending.followed_by(document.ending)
    if not (ending.closed or b"<!-- contents -->" in body):
        raise CutShortError("the page is cut short")
    return tuple(hrefs)
