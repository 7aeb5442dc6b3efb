"""A build's file list, from the resources that hold it.

`files.html` holds all of it. Without that page, it is pieced together from the navigation
data or from `doxygen_crawl.html`. A `Reading` says what it needs and does no I/O, so that the
same code serves a site and the cache.
"""

import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from crawler.doxygen import stems
from crawler.doxygen.crawl_index import (
    FolderPage,
    Heading,
    parse_crawl_index,
    parse_folder_page,
    parse_heading,
)
from crawler.doxygen.filelist import (
    FileList,
    ListRow,
    header_of,
    parse_file_list,
    path_in,
    too_many_files,
    with_entries,
)
from crawler.doxygen.links import PLAIN_LINKS
from crawler.doxygen.markup import Document
from crawler.doxygen.navigation import TreeBranch, parse_branch
from crawler.doxygen.sources import SOURCE_LIST, parse_source_list
from crawler.errors import ParseError

NAVIGATION_SCRIPTS = ("files_dup.js", "files.js")
CRAWL_INDEX = "doxygen_crawl"

_FILE_STEM = re.compile(r"(?!md_).*_8.*(?<!-example)(?<!-members)")
_PROSE = (".md", ".markdown", ".dox", ".doc", ".txt")


class Part(NamedTuple):
    """How to read one resource of a list."""

    parse: Callable[[bytes], Any]
    is_optional: bool = False


Reading = Generator[Mapping[str, Part], Mapping[str, Any], FileList]
"""Yields the parts that it needs next, by name, and is sent the values of those that exist."""


def parser_for(name: str, max_files: int) -> Callable[[bytes], Any]:
    """The parser of the resource where a list starts."""
    if name == SOURCE_LIST:
        return parse_source_list
    if name in NAVIGATION_SCRIPTS:
        return parse_branch
    if name.startswith(CRAWL_INDEX):
        return parse_crawl_index
    return partial(parse_file_list, max_files=max_files)


def complete(start: FileList | TreeBranch | tuple[str, ...], max_files: int) -> Reading:
    """Go on from what `parser_for` has read."""
    if isinstance(start, FileList):
        return start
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
            if (body := read(part_name)) is not None:
                values[part_name] = part.parse(body)
            elif not part.is_optional:
                raise ParseError(f"{part_name} is missing")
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


def _name_of(href: str) -> str:
    return PLAIN_LINKS.resolve(href, is_own=True) or ""


def _may_be_file(stem: str) -> bool:
    return bool(_FILE_STEM.fullmatch(stem.rpartition("/")[2]) or stems.short_name_number(stem))
