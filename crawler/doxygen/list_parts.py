"""Assembles a build's file list from the resources that hold it, which are called its parts.

`files.html` usually holds the whole list. The resource that a list starts at decides what else is
read:

    Starts at                  Further parts
    files.html                 None; or pages for their breadcrumbs, if the list hides its folders
    files_dup.js, files.js     The navigation script of each folder
    doxygen_crawl.html         The page of each folder, and those of the files in no folder
    index.html                 Pages of classes, namespaces and groups; then listings and folders
    objects.inv (Exhale)       One listing of each folder
    .sources.json              None

Assembling a list is a generator, a `ListAssembly`, which yields the parts that it needs and is sent
their parsed values. It does no I/O, so the same code serves a site (`discovery/locate.py`) and the
cache (`read_file_list`).

Below come the entry points, then one assembly for each kind of start, then the parts' parsers.
"""

import html
import posixpath
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from posixpath import basename
from typing import Any, NamedTuple, TypeVar

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen import stems
from crawler.doxygen.exhale import INVENTORY, Inventory, parse_inventory, parse_listed_path
from crawler.doxygen.filelist import (
    FileList,
    ListedFile,
    ListRow,
    empty_list_of,
    list_from_rows,
    parse_file_list,
    parse_row,
    path_in_folder,
    too_many_files,
)
from crawler.doxygen.links import Links, most_common_root, resolve_link
from crawler.doxygen.markup import (
    EMPTY_ENDING,
    CutShortError,
    Document,
    attribute,
    parse_in_pieces,
    plain_text,
)
from crawler.doxygen.sources import SOURCE_LIST, parse_source_list
from crawler.errors import ParseError
from crawler.model.graph import EXHALE
from crawler.model.paths import is_c_family
from crawler.text import printable

NAVIGATION_SCRIPTS = ("files_dup.js", "files.js")
CRAWL_INDEX = "doxygen_crawl"
"""The stem of the page on which Doxygen links to all others, for search engines."""
MAIN_PAGE = "index"
"""The stem of a build's main page."""

_INDEX_STEMS = ("annotated", "namespaces", "modules", "topics")
"""The stems of the pages that link to each class, namespace and group."""
_ENTITY_PAGE = re.compile(
    r"class(?!es\.)|struct|union|interface|namespace(?!s\.|members)|group_|a\d{5}"
)
"""The start of the name of a class's, namespace's or group's page."""
_FILE_STEM = re.compile(r"(?!md_).*_8.*(?<!-example)(?<!-members)")
"""The stem of a file's page, which has an escaped dot."""
_PROSE_EXTENSIONS = (".md", ".markdown", ".dox", ".doc", ".txt")
_HEADINGS_AT_ONCE = 16
_FOUND_BY_LINKS_NOTE = (
    "This version has no file list, so its files were found through the links on its pages. "
    "A folder that none of them leads to is missing."
)

_ARRAY_ASSIGNMENT = re.compile(r"^\s*(?:var|let|const)\s+\w+\s*=\s*(?=\[)", re.M)
_MENU_LINK = re.compile(rb"""["'](?:index|files)((?:\.\w+)+)["']""")
_FOLDER_TITLE = re.compile(r"(?:.*: )?/?(.+) Directory Reference")
_LINK_START = re.compile(rb"<a\s", re.I)
_BLOCK_START = re.compile(rb"<(?:div|table)\b", re.I)
_CONTENTS_END = b"<!-- contents -->"
"""The comment that Doxygen writes after a page's contents, whatever the footer is."""
_BREADCRUMB_BYTES = 20_000


class Part(NamedTuple):
    """How to read one of the resources that hold a list."""

    parse: Callable[[bytes], Any]
    is_optional: bool = False
    """Whether the list can do without the part, if the site lacks it or serves something else."""
    is_sample: bool = False
    """Whether other parts tell the same, so that the list can do without this one in an outage."""


_Result = TypeVar("_Result")
_Assembly = Generator[Mapping[str, Part], Mapping[str, Any], _Result]
"""Yields the parts that it needs next, by name, and is sent the values of those that exist."""
ListAssembly = _Assembly[FileList]


class _MainPage(NamedTuple):
    """The main page of a build that has no list of its files."""

    empty_list: FileList
    extension: str


class _CrawlIndex(NamedTuple):
    """The content of `doxygen_crawl.html`."""

    hrefs: tuple[str, ...]
    """The links to the build's pages, as they are written."""


class _NavigationNode(msgspec.Struct, array_like=True):
    """A file or folder in the JSON of a navigation script."""

    label: str
    link: str | None
    children: "str | list[_NavigationNode] | None" = None
    """The nodes below this one, or the stem of the script that holds them."""


class _FolderScript(NamedTuple):
    """A folder whose contents are in a navigation script of their own."""

    path: str
    script: str


class _NavigationScript(NamedTuple):
    """The branch of the file tree that one script holds. Paths start at the script's folder."""

    files: tuple[ListRow, ...]
    folders: tuple[_FolderScript, ...]


class _FolderPage(NamedTuple):
    """What a folder's page shows."""

    files: tuple[ListRow, ...]
    """The folder's files, labelled with their paths."""
    empty_list: FileList
    subfolder_links: tuple[str, ...]


class _Heading(NamedTuple):
    """The title and breadcrumbs of a page that may be about a file."""

    title: str
    folder: str
    """The path that the breadcrumbs give. It ends in a slash, unless it is empty."""
    empty_list: FileList
    folder_links: tuple[str, ...]
    """The links to the pages of the folders in the breadcrumbs."""

    def file_name(self, page: str) -> str | None:
        """Return the name of the file that this heading's `page` is about, if it is about one.

        Titles are translated, so the page's stem has to tell which word of the title is the name.
        """
        stem = stems.page_stem_of(page)
        if stems.short_name_number(stem) is not None:
            names = map(basename, self.title.split())
            return next((name for name in names if "." in name and is_c_family(name)), None)
        # A host may have put the stem in lower case.
        name = re.escape(basename(stems.decode_stem(stem)))
        found = re.search(rf"(?<![^\s/]){name}(?!\S)", self.title, re.I)
        return found[0] if found else None


def read_file_list(
    name: str, read: Callable[[str], bytes | None], max_files: int = 100_000
) -> FileList:
    """Return the file list that starts at the resource called `name`.

    `read` returns a resource's body, or None if there is no such resource. Names are relative to
    the build's folder.
    """

    def read_parts(parts: Mapping[str, Part]) -> dict[str, Any]:
        values = {}
        for part_name, part in parts.items():
            try:
                body = read(part_name)
                if body is None:
                    raise ParseError(f"{part_name} is missing")
                values[part_name] = part.parse(body)
            except ParseError:
                if not part.is_optional:
                    raise
        return values

    start = read_parts({name: Part(first_part_parser(name, max_files))})[name]
    assembly = assemble_list(start, max_files)
    try:
        parts = next(assembly)
        while True:
            parts = assembly.send(read_parts(parts))
    except StopIteration as done:
        file_list: FileList = done.value
        return file_list


def first_part_parser(name: str, max_files: int) -> Callable[[bytes], Any]:
    """Return the parser of the resource that a list starts at, given that resource's base name."""
    if name == SOURCE_LIST:
        return parse_source_list
    if name == INVENTORY:
        return parse_inventory
    if name in NAVIGATION_SCRIPTS:
        return _parse_navigation_script
    if name.startswith(CRAWL_INDEX):
        return _parse_crawl_index
    if name.startswith(MAIN_PAGE):
        return lambda body: _MainPage(empty_list_of(Document(body)), name.removeprefix(MAIN_PAGE))
    return partial(parse_file_list, max_files=max_files)


def assemble_list(
    start: FileList | Inventory | _MainPage | _NavigationScript | _CrawlIndex, max_files: int
) -> ListAssembly:
    """Assemble a list from `start`, the value that the `first_part_parser` has returned.

    A list that starts at an inventory or a main page is empty if the site has no listings.
    """
    if isinstance(start, FileList):
        if start.may_hide_folders:
            return (yield from _add_hidden_folders(start, max_files))
        return start
    if isinstance(start, Inventory):
        return (yield from _list_from_inventory(start, max_files))
    if isinstance(start, _MainPage):
        return (yield from _list_from_links(start, max_files))
    if isinstance(start, _NavigationScript):
        file_list = yield from _list_from_navigation(start, max_files)
    else:
        file_list = yield from _list_from_crawl_index(start, max_files)
    if not file_list.files:
        raise ParseError("it names no files")
    return file_list


def parse_page_extension(body: bytes) -> str:
    """Return the build's HTML_FILE_EXTENSION, given `menudata.js` or `navtreedata.js`."""
    link = _MENU_LINK.search(body)
    if link is None or not re.search(rb"\b(menudata|NAVTREE)\s*=", body):
        raise Document(body).wrong_kind_error("Doxygen's menu data")
    return link[1].decode()


# One assembly for each kind of start.


def _list_from_navigation(top: _NavigationScript, max_files: int) -> ListAssembly:
    """Assemble a list by reading the scripts of the navigation tree, one level at a time."""
    rows: list[ListRow] = []
    seen_scripts: set[str] = set()
    level = [("", top)]
    while level:
        folder_by_script: dict[str, str] = {}
        for folder, branch in level:
            rows += (row.in_folder(folder) for row in branch.files)
            for path, script in branch.folders:
                if script not in seen_scripts:
                    folder_by_script[script] = folder + path
        seen_scripts |= folder_by_script.keys()
        if max(len(rows), len(seen_scripts)) > max_files:
            raise too_many_files(max_files)
        branches = yield dict.fromkeys(folder_by_script, Part(_parse_navigation_script))
        level = [(folder, branches[script]) for script, folder in folder_by_script.items()]

    # The scripts name neither the project nor the generator, but the main page does.
    main_page = MAIN_PAGE + stems.extension_of(rows[0].link if rows else "")
    found = yield {main_page: Part(_parse_empty_list, is_optional=True)}
    empty_list = replace(found.get(main_page, FileList(())), names_listings=False)
    return list_from_rows(empty_list, rows, max_files)


def _list_from_crawl_index(index: _CrawlIndex, max_files: int) -> ListAssembly:
    """Assemble a list from the pages of the folders and files that the crawl index links to."""
    href_by_name = {_own_name(href): href for href in index.hrefs}
    folder_names = [name for name in href_by_name if stems.is_folder_page(name)]
    if len(folder_names) > max_files:
        raise too_many_files(max_files)
    folder_pages: Mapping[str, _FolderPage]
    folder_pages = yield dict.fromkeys(folder_names, Part(_parse_folder_page))
    rows = [row for page in folder_pages.values() for row in page.files]

    # No folder's page shows the files at the top of the tree, so their own pages must be read.
    stems_in_folders = set(map(_page_stem_of_row, rows))
    listings = {stems.page_stem_of(name): name for name in href_by_name if stems.is_listing(name)}
    pages = {stems.stem_of(name): name for name in href_by_name if not stems.is_listing(name)}
    stem_by_page = {
        pages.get(stem) or listings[stem]: stem
        for stem in sorted((pages.keys() | listings.keys()) - stems_in_folders)
        if stem in listings or _may_be_file_stem(stem)
    }
    if len(rows) + len(stem_by_page) > max_files:
        raise too_many_files(max_files)
    headings: Mapping[str, _Heading] = yield dict.fromkeys(stem_by_page, Part(_parse_heading))
    for page, stem in stem_by_page.items():
        heading = headings[page]
        file_name = heading.file_name(page)
        # An example's page is titled with a bare file name; a file's own page says more.
        if file_name and (stem in listings or heading.title != file_name):
            page_link = href_by_name.get(pages.get(stem, ""))
            listing_link = href_by_name.get(listings.get(stem, ""))
            rows.append(ListRow(heading.folder + file_name, page_link, listing_link))

    empty_lists = [page.empty_list for page in folder_pages.values()]
    empty_lists += [heading.empty_list for heading in headings.values()]
    # The index also links to the empty pages of documentation files, which no file list shows.
    rows = [row for row in rows if row.source or not row.label.endswith(_PROSE_EXTENSIONS)]
    return list_from_rows(empty_lists[0] if empty_lists else FileList(()), rows, max_files)


def _list_from_inventory(inventory: Inventory, max_files: int) -> ListAssembly:
    """Assemble the list of an Exhale site. One listing of each folder gives that folder's path."""
    if len(inventory.listings) > max_files:
        raise too_many_files(max_files)
    samples = {listing.folder_key: listing for listing in inventory.listings}
    paths = yield {sample.page: Part(parse_listed_path) for sample in samples.values()}
    folders = {
        key: paths[sample.page].removesuffix(sample.file_name) for key, sample in samples.items()
    }
    files = (
        ListedFile(folders[folder_key] + file_name, basename(file_name), page=None, source=page)
        for page, file_name, folder_key in inventory.listings
    )
    empty_list = FileList((), EXHALE, inventory.project_number, project_name=inventory.project_name)
    return empty_list.with_files(files)


def _list_from_links(main_page: _MainPage, max_files: int) -> ListAssembly:
    """Assemble a list for a build in which no file is documented, and which so has no list.

    The pages of classes, namespaces and groups link to listings, and the listings link to the pages
    of their folders. A folder that none of them leads to is missed.
    """
    part = Part(_parse_links, is_optional=True)
    index_links = yield {stem + main_page.extension: part for stem in _INDEX_STEMS}
    pages = {name for name in _linked_names(index_links) if _ENTITY_PAGE.match(basename(name))}
    if len(pages) > max_files:
        raise too_many_files(max_files)
    page_links = yield dict.fromkeys(sorted(pages), part)
    listings = sorted(filter(stems.is_listing, _linked_names({**index_links, **page_links})))
    for page in sorted(page_links):
        # The page of an undocumented class may name no file. Its header is often named after it.
        if not any(map(stems.is_listing, page_links[page])):
            listings += stems.likely_listings_of_class(page)
    rows = yield from _rows_from_breadcrumbs(listings, max_files)
    empty_list = replace(main_page.empty_list, notes=(_FOUND_BY_LINKS_NOTE,))
    return list_from_rows(empty_list, rows.values(), max_files)


def _add_hidden_folders(flat: FileList, max_files: int) -> ListAssembly:
    """Add the folders from the files' breadcrumbs to a list that shows none.

    The list stays as it is if all files are in one folder, or if some file's folder is not found.
    """
    links = {file: link for file in flat.files if (link := file.page or file.source)}
    # Most lists without folders are of libraries that have none, so two or three files are sampled
    # first. A label such as `ext/a.h` is a sign of folders, so such files go to the front.
    ordered = sorted(links, key=lambda file: "/" not in file.path)
    step = max(len(ordered) // 2, 1)
    samples = [links[file] for file in ordered[::step]]
    headings = yield dict.fromkeys(samples, Part(_parse_heading, is_optional=True, is_sample=True))
    if not any(heading.folder for heading in headings.values()):
        return flat

    rows = yield from _rows_from_breadcrumbs(list(links.values()), max_files, headings)
    folders: dict[ListedFile, str] = {}
    for file, link in links.items():
        if row := rows.get(stems.page_stem_of(link)):
            folders[file] = posixpath.dirname(row.label)
    if len(folders) < len(flat.files) or len(set(folders.values())) == 1:
        return flat
    # As in Doxygen's own tree, paths start at the last folder that all files share.
    shared = posixpath.commonprefix([folder.split("/") for folder in folders.values()])
    start = max(len(shared) - 1, 0)
    return flat.with_files(
        replace(file, path=posixpath.join(*folder.split("/")[start:], file.name))
        for file, folder in folders.items()
    )


def _rows_from_breadcrumbs(
    pages: Sequence[str], max_files: int, headings: Mapping[str, _Heading] | None = None
) -> _Assembly[dict[str, ListRow]]:
    """Find the paths of the files whose pages or listings are `pages`, and of their neighbours.

    A file's breadcrumbs lead to the pages of its folders. Those give the paths of all files in and
    below them, whose own pages then need not be read. `headings` holds the headings that have been
    read already, by page. Return a row for each file, by the stem of its page.
    """
    rows: dict[str, ListRow] = {}
    seen_folders: set[str] = set()
    # This is lazy, so that it skips the files that have been found in the meantime.
    pending = (page for page in pages if stems.page_stem_of(page) not in rows)
    headings = headings or {}
    while True:
        folders: set[str] = set()
        for page, heading in headings.items():
            folders.update(_own_name(link, page) for link in heading.folder_links)
        while new_folders := folders - seen_folders - {""}:
            seen_folders |= new_folders
            if max(len(seen_folders), len(rows)) > max_files:
                raise too_many_files(max_files)
            part = Part(_parse_folder_page, is_optional=True)
            folder_pages = yield dict.fromkeys(sorted(new_folders), part)
            folders = set()
            for folder_page in folder_pages.values():
                rows.update((_page_stem_of_row(row), row) for row in folder_page.files)
                folders.update(map(_own_name, folder_page.subfolder_links))
        for page, heading in headings.items():
            if name := heading.file_name(page):
                row = ListRow(heading.folder + name, page=None, source=page)
                rows.setdefault(stems.page_stem_of(page), row)

        # The first heading alone may lead to every folder.
        batch = list(islice(pending, _HEADINGS_AT_ONCE if seen_folders or rows else 1))
        if not batch:
            return rows
        headings = yield dict.fromkeys(batch, Part(_parse_heading, is_optional=True))


def _linked_names(links_by_page: Mapping[str, Iterable[str]]) -> set[str]:
    """Return the resources that the pages link to, without those of other projects' sites."""
    return {
        name
        for page, links in links_by_page.items()
        for link in links
        if (name := resolve_link(link, page))
    }


def _own_name(href: str, page: str = "") -> str:
    """Resolve a link on `page` that is known to stay within the build. Return "" if it is void."""
    return resolve_link(href, page, is_own=True) or ""


def _page_stem_of_row(row: ListRow) -> str:
    return stems.page_stem_of(_own_name(row.link))


def _may_be_file_stem(stem: str) -> bool:
    return bool(_FILE_STEM.fullmatch(basename(stem)) or stems.short_name_number(stem))


# The parsers of the parts.


def _parse_navigation_script(body: bytes) -> _NavigationScript:
    """Parse `files_dup.js`, `files.js` or a folder's `dir_*.js`, which each assign a JSON array."""
    text = body.decode("utf-8-sig", errors="replace")
    assignment = _ARRAY_ASSIGNMENT.search(text)
    if assignment is None or text.lstrip().startswith("<"):
        raise Document(body).wrong_kind_error("Doxygen's navigation data")
    array = text[assignment.end() : text.rfind("]") + 1]
    try:
        leaves = list(_leaves(msgspec.json.decode(array, type=list[_NavigationNode]), ""))
    except (msgspec.ValidationError, RecursionError) as error:
        raise ParseError("the navigation data has an unknown form") from error
    except msgspec.DecodeError as error:
        raise CutShortError("the navigation data is cut short or garbled") from error
    return _NavigationScript(
        files=tuple(leaf for leaf in leaves if isinstance(leaf, ListRow)),
        folders=tuple(leaf for leaf in leaves if isinstance(leaf, _FolderScript)),
    )


def _leaves(nodes: list[_NavigationNode], folder: str) -> Iterator[ListRow | _FolderScript]:
    """Yield the files at and below `nodes`, and the folders that continue in other scripts."""
    for node in nodes:
        label, link = printable(html.unescape(node.label)), node.link
        path = path_in_folder(folder, label)
        if link and not stems.is_folder_page(link):
            if stems.is_listing(link):
                yield ListRow(path, page=None, source=link)
            else:  # The script does not name a documented file's listing, which may not exist.
                yield ListRow(path, page=link, source=stems.listing_of(link))
        elif isinstance(node.children, list):
            yield from _leaves(node.children, path.removesuffix("/") + "/")
        elif node.children and (script := resolve_link(f"{node.children}.js")):
            yield _FolderScript(path.removesuffix("/") + "/", script)


def _parse_empty_list(body: bytes) -> FileList:
    """Parse what a page says about its build, which is nothing unless Doxygen made the page."""
    empty_list = empty_list_of(Document(body))
    return empty_list if empty_list.generator else FileList(())


def _parse_crawl_index(body: bytes) -> _CrawlIndex:
    """Parse `doxygen_crawl.html`, which is told from other pages by its links having no text."""
    hrefs: dict[str, None] = {}
    for document in parse_in_pieces(body, _LINK_START):
        anchors = document.tree.css("a[href]")
        visible = [node for node in anchors if node.text().strip() or node.css_first("img")]
        if not (anchors or hrefs) or len(visible) > len(anchors) / 4:
            raise document.wrong_kind_error("Doxygen's index for crawlers")
        hrefs |= dict.fromkeys(map(_href_without_fragment, anchors))
    if not document.ending.closed:
        raise CutShortError("the index for crawlers is cut short")
    links = Links(most_common_root(hrefs))
    return _CrawlIndex(tuple(href for href in hrefs if links.resolve(href)))


def _parse_folder_page(body: bytes) -> _FolderPage:
    document = Document(body)
    breadcrumbs = [plain_text(node) for node in document.tree.css("li.navelem")]
    title = document.text_of("title") or ""
    # A custom footer may lack the breadcrumbs.
    if not breadcrumbs and (match := _FOLDER_TITLE.fullmatch(title)):
        breadcrumbs = [match[1]]
    if not (breadcrumbs and document.is_titled(basename(breadcrumbs[-1]))):
        raise document.wrong_kind_error("a folder's page")
    empty_list = empty_list_of(document)
    if not empty_list.ending.closed and _CONTENTS_END not in document.lowered:
        raise CutShortError("the folder's page is cut short")
    folder = "".join(f"{name}/" for name in breadcrumbs)
    nodes = document.tree.css("table.memberdecls tr[class^=memitem]")
    rows = [row for row in map(parse_row, nodes) if row and row.link]
    return _FolderPage(
        files=tuple(row.in_folder(folder) for row in rows if not row.is_folder),
        empty_list=empty_list,
        subfolder_links=tuple(row.link for row in rows if row.is_folder),
    )


def _parse_heading(body: bytes) -> _Heading:
    document = next(parse_in_pieces(body, _BLOCK_START))
    title = document.text_of(".headertitle .title")
    if title is None:
        raise document.wrong_kind_error("a page of Doxygen's")
    names = {attribute(node, "href"): plain_text(node) for node in _breadcrumbs(body, document)}
    folders = {link: name for link, name in names.items() if stems.is_folder_page(link)}
    path = "".join(f"{name}/" for name in folders.values())
    return _Heading(title, path, empty_list_of(document), tuple(folders))


def _breadcrumbs(body: bytes, first_piece: Document) -> list[LexborNode]:
    """Return the anchors of a page's breadcrumbs, given the page and its first parsed piece."""
    # With GENERATE_TREEVIEW they stand in the footer, which a long page has in a later piece.
    start = body.rfind(b'id="nav-path"')
    footer = Document(b"<div " + body[start : start + _BREADCRUMB_BYTES]) if start > 0 else None
    anchors = first_piece.tree.css("li.navelem a")
    if not anchors and footer:
        return footer.tree.css("li.navelem a")
    return anchors


def _parse_links(body: bytes) -> tuple[str, ...]:
    """Return the distinct links on one of Doxygen's pages, as they are written."""
    hrefs: dict[str, None] = {}
    ending = EMPTY_ENDING
    for document in parse_in_pieces(body, _BLOCK_START):
        hrefs |= dict.fromkeys(map(_href_without_fragment, document.tree.css("a[href]")))
        ending = ending.followed_by(document.ending)
    if not ending.closed and _CONTENTS_END not in body:
        raise CutShortError("the page is cut short")
    return tuple(hrefs)


def _href_without_fragment(anchor: LexborNode) -> str:
    return attribute(anchor, "href").partition("#")[0]
