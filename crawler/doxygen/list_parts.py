"""A build's file list, from the resources that hold it."""

import html
import posixpath
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen import stems
from crawler.doxygen.exhale import INVENTORY, Inventory, parse_inventory, parse_listed_path
from crawler.doxygen.filelist import (
    FileList,
    ListedFile,
    ListRow,
    header_of,
    parse_file_list,
    path_in,
    read_entry,
    too_many_files,
    with_entries,
)
from crawler.doxygen.links import PLAIN_LINKS, Links, resolve_link, usual_root
from crawler.doxygen.markup import (
    NOTHING_YET,
    CutShortError,
    Document,
    attribute,
    pieces,
    plain_text,
)
from crawler.doxygen.sources import SOURCE_LIST, parse_source_list
from crawler.doxygen.stems import (
    decode_stem,
    is_folder_page,
    is_listing,
    listing_of,
    page_stem_of,
    short_name_number,
)
from crawler.errors import ParseError
from crawler.model.graph import EXHALE
from crawler.model.paths import is_c_family
from crawler.text import printable

_ASSIGNMENT = re.compile(r"^\s*(?:var|let|const)\s+\w+\s*=\s*(?=\[)", re.M)
_INDEX_LINK = re.compile(rb"""["'](?:index|files)((?:\.\w+)+)["']""")


class _Node(msgspec.Struct, array_like=True):
    label: str
    link: str | None
    children: "str | list[_Node] | None" = None
    """The nodes below, or the name of the script that holds them."""


class TreeBranch(NamedTuple):
    """What one script holds of the tree of files. Paths start at the script's own folder."""

    files: tuple[ListRow, ...]
    folders: tuple[tuple[str, str], ...]
    """The path and the script of each folder whose contents stand elsewhere."""


def parse_branch(body: bytes) -> TreeBranch:
    """Read `files_dup.js`, `files.js` or a folder's `dir_*.js`."""
    text = body.decode("utf-8-sig", errors="replace")
    start = _ASSIGNMENT.search(text)
    if start is None or text.lstrip().startswith("<"):
        raise Document(body).is_not("Doxygen's navigation data")
    try:
        nodes = msgspec.json.decode(text[start.end() : text.rfind("]") + 1], type=list[_Node])
        leaves = list(_leaves(nodes, ""))
    except (msgspec.ValidationError, RecursionError) as error:
        raise ParseError("the navigation data has an unknown form") from error
    except msgspec.DecodeError as error:
        raise CutShortError("the navigation data is cut short or garbled") from error
    files = tuple(leaf for leaf in leaves if isinstance(leaf, ListRow))
    return TreeBranch(files, tuple(leaf for leaf in leaves if not isinstance(leaf, ListRow)))


def parse_page_extension(body: bytes) -> str:
    """The build's HTML_FILE_EXTENSION, from `menudata.js` or `navtreedata.js`."""
    link = _INDEX_LINK.search(body)
    if link is None or not re.search(rb"\b(menudata|NAVTREE)\s*=", body):
        raise Document(body).is_not("Doxygen's menu data")
    return link[1].decode()


def _leaves(nodes: list[_Node], folder: str) -> Iterator[ListRow | tuple[str, str]]:
    for node in nodes:
        path, link = path_in(folder, printable(html.unescape(node.label))), node.link
        if link and not is_folder_page(link):
            # A documented file's listing is not named, and may not exist.
            yield (
                ListRow(path, None, link)
                if is_listing(link)
                else ListRow(path, link, listing_of(link))
            )
        elif isinstance(node.children, list):
            yield from _leaves(node.children, path.removesuffix("/") + "/")
        elif node.children and (script := resolve_link(f"{node.children}.js")):
            yield path.removesuffix("/") + "/", script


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


# A build's file list, from the resources that hold it.
#
# `files.html` usually holds all of it. Without that page, it is pieced together from the navigation
# data, from `doxygen_crawl.html`, or from the links on other pages. A `Reading` says what it needs
# and does no I/O, so that the same code serves a site and the cache.

T = TypeVar("T")

NAVIGATION_SCRIPTS = ("files_dup.js", "files.js")
CRAWL_INDEX = "doxygen_crawl"
MAIN_PAGE = "index"

_FILE_STEM = re.compile(r"(?!md_).*_8.*(?<!-example)(?<!-members)")
_PROSE = (".md", ".markdown", ".dox", ".doc", ".txt")
_INDEXES = ("annotated", "namespaces", "modules", "topics")
"""The pages that link to each class, namespace and group."""
_DOCUMENTED = re.compile(
    r"class(?!es\.)|struct|union|interface|namespace(?!s\.|members)|group_|a\d{5}"
)
_HEADINGS_AT_ONCE = 16
_FOUND_BY_LINKS = (
    "This version has no file list, so its files were found through the links on its pages. "
    "A folder that none of them leads to is missing."
)


class Part(NamedTuple):
    """How to read one resource of a list."""

    parse: Callable[[bytes], Any]
    is_optional: bool = False
    """The site need not have it."""
    is_sample: bool = False
    """It is one of several that tell the same, so even an outage only leaves it out."""


class MainPage(NamedTuple):
    """The index page of a build that has no list of its files."""

    header: FileList
    extension: str


Steps = Generator[Mapping[str, Part], Mapping[str, Any], T]
Reading = Steps[FileList]
"""Yields the parts that it needs next, by name, and is sent the values of those that exist."""


def parser_for(name: str, max_files: int) -> Callable[[bytes], Any]:
    """The parser of the resource where a list starts."""
    if name == SOURCE_LIST:
        return parse_source_list
    if name == INVENTORY:
        return parse_inventory
    if name in NAVIGATION_SCRIPTS:
        return parse_branch
    if name.startswith(CRAWL_INDEX):
        return parse_crawl_index
    if name.startswith(MAIN_PAGE):
        return lambda body: MainPage(header_of(Document(body)), name.removeprefix(MAIN_PAGE))
    return partial(parse_file_list, max_files=max_files)


def complete(
    start: FileList | Inventory | MainPage | TreeBranch | tuple[str, ...], max_files: int
) -> Reading:
    """Go on from what `parser_for` has read. The list is empty if a site has no listings."""
    if isinstance(start, FileList):
        return (yield from _with_folders(start, max_files)) if start.may_hide_folders else start
    if isinstance(start, Inventory):
        return (yield from _from_inventory(start, max_files))
    if isinstance(start, MainPage):
        return (yield from _from_links(start, max_files))
    if isinstance(start, TreeBranch):
        file_list = yield from _from_navigation(start, max_files)
    else:
        file_list = yield from _from_crawl_index(start, max_files)
    if not file_list.files:
        raise ParseError("it names no files")
    return file_list


def read_file_list(
    name: str, read: Callable[[str], bytes | None], max_files: int = 100_000
) -> FileList:
    """The list that starts at `name`. Names are relative to the build's folder."""

    def values_of(parts: Mapping[str, Part]) -> dict[str, Any]:
        values = {}
        for part_name, part in parts.items():
            try:
                if (body := read(part_name)) is None:
                    raise ParseError(f"{part_name} is missing")
                values[part_name] = part.parse(body)
            except ParseError:
                if not part.is_optional:
                    raise
        return values

    reading = complete(values_of({name: Part(parser_for(name, max_files))})[name], max_files)
    try:
        parts = next(reading)
        while True:
            parts = reading.send(values_of(parts))
    except StopIteration as done:
        file_list: FileList = done.value
        return file_list


def _from_navigation(top: TreeBranch, max_files: int) -> Reading:
    entries: list[ListRow] = []
    seen: set[str] = set()
    level = [("", top)]
    while level:
        folders: dict[str, str] = {}
        for folder, branch in level:
            entries += (e._replace(label=path_in(folder, e.label)) for e in branch.files)
            folders |= {s: folder + path for path, s in branch.folders if s not in seen}
        seen |= folders.keys()
        if max(len(entries), len(seen)) > max_files:
            raise too_many_files(max_files)
        branches = yield dict.fromkeys(folders, Part(parse_branch))
        level = [(folder, branches[script]) for script, folder in folders.items()]

    # Scripts do not say which project they are of, or what made them.
    link = next((entry.page or entry.source or "" for entry in entries), "")
    index = "index" + link.removeprefix(stems.stem_of(link))
    found = yield {index: Part(_parse_header, is_optional=True)}
    header = replace(found.get(index, FileList(())), names_listings=False)
    return with_entries(header, entries, max_files)


def _parse_header(body: bytes) -> FileList:
    header = header_of(Document(body))
    return header if header.generator else FileList(())


def _from_crawl_index(hrefs: tuple[str, ...], max_files: int) -> Reading:
    names = {_name_of(href): href for href in hrefs}
    folder_names = [name for name in names if stems.is_folder_page(name)]
    if len(folder_names) > max_files:
        raise too_many_files(max_files)
    folders: Mapping[str, FolderPage] = yield dict.fromkeys(folder_names, Part(parse_folder_page))
    entries = [entry for page in folders.values() for entry in page.files]

    # No folder's page shows the files at the top, so their own pages must.
    placed = {stems.page_stem_of(_name_of(e.page or e.source or "")) for e in entries}
    listings = {stems.page_stem_of(name): name for name in names if stems.is_listing(name)}
    pages = {stems.stem_of(name): name for name in names if not stems.is_listing(name)}
    unplaced = {
        pages.get(stem) or listings[stem]: stem
        for stem in sorted((pages.keys() | listings.keys()) - placed)
        if stem in listings or _may_be_file(stem)
    }
    if len(entries) + len(unplaced) > max_files:
        raise too_many_files(max_files)
    headings: Mapping[str, Heading] = yield dict.fromkeys(unplaced, Part(parse_heading))
    for page, stem in unplaced.items():
        heading = headings[page]
        file_name = heading.file_name(page)
        # An example's page is titled with a bare file name; a file's own page says more.
        if file_name and (stem in listings or heading.title != file_name):
            links = (names.get(each.get(stem, "")) for each in (pages, listings))
            entries.append(ListRow(heading.folder + file_name, *links))

    headers = [page.header for page in folders.values()] + [h.header for h in headings.values()]
    # The index links to the empty pages of documentation files too, which no list shows.
    entries = [entry for entry in entries if entry.source or not entry.label.endswith(_PROSE)]
    return with_entries(headers[0] if headers else FileList(()), entries, max_files)


def _from_inventory(inventory: Inventory, max_files: int) -> Reading:
    """One listing of each folder gives the path of that folder."""
    if len(inventory.listings) > max_files:
        raise too_many_files(max_files)
    samples = {listing.folder_key: listing for listing in inventory.listings}
    paths = yield {listing.page: Part(parse_listed_path) for listing in samples.values()}
    folders = {key: paths[each.page].removesuffix(each.file_name) for key, each in samples.items()}
    files = (
        ListedFile(folders[key] + name, name.rpartition("/")[2], None, page)
        for page, name, key in inventory.listings
    )
    header = FileList((), EXHALE, inventory.project_number, project_name=inventory.project_name)
    return header.with_files(files)


def _from_links(main_page: MainPage, max_files: int) -> Reading:
    """The pages of classes, namespaces and groups link to listings, and those to their folders."""
    part = Part(parse_links, is_optional=True)
    indexes = yield {name + main_page.extension: part for name in _INDEXES}
    pages = {name for name in _names_linked(indexes) if _DOCUMENTED.match(name.rpartition("/")[2])}
    if len(pages) > max_files:
        raise too_many_files(max_files)
    links = yield dict.fromkeys(sorted(pages), part)
    listings = sorted(filter(stems.is_listing, _names_linked({**indexes, **links})))
    # The page of an undocumented class may name no file. Its header is often named after it.
    silent = (page for page in sorted(links) if not any(map(stems.is_listing, links[page])))
    likely = [name for page in silent for name in stems.likely_listings_of_class(page)]
    rows = yield from _placed([*listings, *likely], max_files)
    header = replace(main_page.header, notes=(_FOUND_BY_LINKS,))
    return with_entries(header, rows.values(), max_files)


def _names_linked(links_by_page: Mapping[str, Iterable[str]]) -> set[str]:
    """Those in the same build. Tag files make links to other projects' sites."""
    return {
        name
        for page, links in links_by_page.items()
        for link in links
        if (name := PLAIN_LINKS.resolve(link, page))
    }


def _with_folders(flat: FileList, max_files: int) -> Reading:
    """The list with the folders that its files' breadcrumbs give, or else as it is."""
    links = {file: link for file in flat.files if (link := file.page or file.source)}
    # Most lists without a folder are of libraries that have none. A label such as `ext/a.h` has.
    ordered = sorted(links, key=lambda file: "/" not in file.path)
    samples = (links[file] for file in ordered[:: max(len(ordered) // 2, 1)])
    headings = yield dict.fromkeys(samples, Part(parse_heading, is_optional=True, is_sample=True))
    if not any(heading.folder for heading in headings.values()):
        return flat
    rows = yield from _placed(list(links.values()), max_files, headings)
    placed = {file: rows.get(stems.page_stem_of(link)) for file, link in links.items()}
    folders = {file: posixpath.dirname(row.label) for file, row in placed.items() if row}
    if len(folders) < len(flat.files) or len(set(folders.values())) == 1:
        return flat
    # As in Doxygen's own tree, paths start at the last folder that all files share.
    shared = posixpath.commonprefix([folder.split("/") for folder in folders.values()])
    start = max(len(shared) - 1, 0)
    return flat.with_files(
        replace(file, path=posixpath.join(*folder.split("/")[start:], file.name))
        for file, folder in folders.items()
    )


def _placed(
    links: Sequence[str], max_files: int, headings: Mapping[str, Heading] | None = None
) -> Steps[dict[str, ListRow]]:
    """By their stems, the files that `links` lead to and all others in their folders, with paths.

    A file's breadcrumbs lead to the pages of its folders, which spare the other files' headings.
    `headings` are those that have been read already.
    """
    rows: dict[str, ListRow] = {}
    seen: set[str] = set()
    unread = (link for link in links if stems.page_stem_of(link) not in rows)
    headings = headings or {}
    while True:
        folders = {_name_of(link, p) for p, each in headings.items() for link in each.folder_links}
        while folders := folders - seen - {""}:
            seen |= folders
            if max(len(seen), len(rows)) > max_files:
                raise too_many_files(max_files)
            pages = yield dict.fromkeys(sorted(folders), Part(parse_folder_page, is_optional=True))
            for row in (row for page in pages.values() for row in page.files):
                rows[stems.page_stem_of(_name_of(row.page or row.source or ""))] = row
            folders = {_name_of(link) for page in pages.values() for link in page.subfolders}
        for link, heading in headings.items():
            if name := heading.file_name(link):
                rows.setdefault(
                    stems.page_stem_of(link), ListRow(heading.folder + name, None, link)
                )
        if not (batch := list(islice(unread, _HEADINGS_AT_ONCE if seen or rows else 1))):
            return rows
        headings = yield dict.fromkeys(batch, Part(parse_heading, is_optional=True))


def _name_of(href: str, page: str = "") -> str:
    return PLAIN_LINKS.resolve(href, page, is_own=True) or ""


def _may_be_file(stem: str) -> bool:
    return bool(_FILE_STEM.fullmatch(stem.rpartition("/")[2]) or stems.short_name_number(stem))
