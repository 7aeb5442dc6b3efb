"""The file list, `files.html`: a tree from Doxygen 1.8 on, and flat before."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import chain
from typing import NamedTuple

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen.links import PLAIN_LINKS, Links, usual_root
from crawler.doxygen.markup import (
    NOTHING_YET,
    CutShortError,
    Document,
    Ending,
    attribute,
    pieces,
    plain_text,
)
from crawler.doxygen.stems import decode_stem, is_folder_page, is_listing, page_stem_of
from crawler.errors import LimitError
from crawler.model.graph import EXHALE, SOURCES, Version

_ROW_START = re.compile(rb"<tr\b", re.I)
_GENERATOR = re.compile(rb"<!--[^<>]{0,60}\bdoxygen (\d[\w.-]{0,30})[^<>]{0,40}-->")


@dataclass(frozen=True, slots=True)
class ListedFile:
    """A file, with the names of its page and its listing."""

    path: str
    name: str
    """The base name, which `path` may decorate to tell namesakes apart."""
    page: str | None
    """None for a source-only file, and for one without a page of its own."""
    source: str | None


@dataclass(frozen=True, slots=True)
class FileList:
    """A build's files, and what all of its pages have in common."""

    files: tuple[ListedFile, ...]
    """Sorted by path."""
    generator: str | None = None
    project_number: str | None = None
    ending: Ending = field(default=Ending(closed=True))
    project_name: str | None = None
    links: Links = PLAIN_LINKS
    names_listings: bool = True
    """False where the listing of a file with a page is a derived name, and may not exist."""
    may_hide_folders: bool = False
    """It shows no folder. In Doxygen 1.8, FULL_PATH_NAMES=NO leaves them all out."""
    unread: tuple[str, ...] = ()
    """As for a `Version`."""
    notes: tuple[str, ...] = ()
    """What the list may lack, and why."""

    @property
    def has_only_texts(self) -> bool:
        """Whether it is of a kind that has neither maps nor pages."""
        return self.generator in (SOURCES, EXHALE)

    def promises_listing(self, file: ListedFile) -> bool:
        return file.source is not None and (self.names_listings or file.page is None)

    @property
    def digest(self) -> str:
        """Equal for lists that say the same, whatever else a host has put into their pages."""
        said = (self.files, self.generator, self.project_number, self.project_name)
        return sha256(msgspec.json.encode((*said, *self.unread))).hexdigest()

    def as_version(self, name: str, *, complete: bool) -> Version:
        unread = self.unread if self.generator == SOURCES else msgspec.UNSET
        facts = self.project_number, self.generator, complete, self.project_name
        return Version(name, *facts, unread)

    def with_files(self, files: Iterable[ListedFile]) -> "FileList":
        distinct = _without_shared_pages(_with_unique_paths(files))
        return replace(self, files=tuple(sorted(distinct, key=lambda file: file.path)))


class ListRow(NamedTuple):
    """A file or folder as a list shows it, with its links as they are written."""

    label: str
    page: str | None
    source: str | None

    @property
    def is_folder(self) -> bool:
        return is_folder_page(self.page or "")


def parse_file_list(body: bytes, max_files: int = 100_000) -> FileList:
    if body.count(b"<tr") > 2 * max_files + 100:  # Refused before it costs time.
        raise too_many_files(max_files)
    documents = pieces(body, _ROW_START, b"<table>")
    first = next(documents)
    rows: list[tuple[str, ListRow]] = []
    flat: list[ListRow] = []
    ending, is_whole = NOTHING_YET, False
    for document in chain([first], documents):
        rows += _tree_rows(document)
        flat += _flat_rows(document)
        last_row = document.lowered.rfind(b"row_" if rows else b"indexkey")
        has_end = document.lowered.find(b"</table", max(last_row, 0)) >= 0
        is_whole = has_end or (is_whole and last_row < 0)
        ending = ending.followed_by(document.ending)

    file_list = with_entries(header_of(first), _with_paths(rows) if rows else flat, max_files)
    if not file_list.files:
        raise first.is_not("Doxygen's file list")
    if not is_whole:
        raise CutShortError("the file list is cut short")
    is_flat = bool(rows) and len(rows) == len(file_list.files)
    return replace(file_list, ending=ending, may_hide_folders=is_flat)


def too_many_files(limit: int) -> LimitError:
    return LimitError(f"the list has over {limit:,} files; raise --max-files to read it")


def header_of(document: Document) -> FileList:
    """What any page says of its build, as a list without files."""
    number = document.text_of("#projectnumber")
    return FileList((), generator_of(document), number, document.ending, _project_name(document))


def with_entries(header: FileList, entries: Iterable[ListRow], max_files: int) -> FileList:
    """The list of the files among `entries`, whose labels are paths."""
    linked = [entry for entry in entries if (entry.page or entry.source) and not entry.is_folder]
    if len(linked) > max_files:
        raise too_many_files(max_files)
    links = _style_of(linked)
    files = (
        ListedFile(
            entry.label,
            entry.label.rpartition("/")[2] or entry.label,
            links.resolve(entry.page or ""),
            links.resolve(entry.source or ""),
        )
        for entry in linked
    )
    return replace(header, links=links).with_files(f for f in files if f.page or f.source)


def generator_of(document: Document) -> str | None:
    meta = document.tree.css_first("meta[name=generator i]")
    if meta and (content := attribute(meta, "content")).lower().startswith("doxygen "):
        return "Doxygen " + content.split()[1]
    # A custom header or footer says which version it was made for, not which one ran.
    for comment in _GENERATOR.finditer(document.lowered):
        if not re.search(rb"html (header|footer)", comment[0]):
            return f"Doxygen {comment[1].decode().rstrip('-')}"
    return None


def read_entry(cell: LexborNode) -> ListRow | None:
    label = page = source = None
    for node in cell.css("a, b"):
        attributes = node.attributes
        href = attributes.get("href")
        if label is None and (node.tag == "b" or "el" in (attributes.get("class") or "").split()):
            label, page = plain_text(node), href
        elif href and is_listing(href):
            source = href
    return ListRow(label, page, source) if label else None


def path_in(folder: str, label: str) -> str:
    """Without FULL_PATH_NAMES, a namesake is labelled with the end of its folder's path."""
    base = label.rpartition("/")[2]
    return folder + (base if folder and base else label)


def _project_name(document: Document) -> str | None:
    """Where a logo stands in for the name, the title still has it."""
    shown = document.text_of("#projectname") or ""
    name = shown.removesuffix(document.text_of("#projectname #projectnumber") or "").strip()
    return name or (document.text_of("title") or "").rpartition(": ")[0] or None


def _style_of(entries: list[ListRow]) -> Links:
    hrefs = [entry.page or entry.source or "" for entry in entries]
    root = usual_root(hrefs)
    # Where no page's name has a capital, folding loses nothing, and undoes what a host has folded.
    names = (Links(root).resolve(href) or "" for href in hrefs)
    return Links(root, is_lower_case=all(name == name.lower() for name in names))


def _tree_rows(document: Document) -> Iterator[tuple[str, ListRow]]:
    for row in document.tree.css("tr[id^=row_]"):
        if (cell := row.css_first("td")) and (entry := read_entry(cell)):
            yield attribute(row, "id"), entry


def _with_paths(rows: list[tuple[str, ListRow]]) -> Iterator[ListRow]:
    """A row's id gives its place in the tree: `row_0_1_` is in `row_0_`."""
    folders: dict[str, str] = {}
    next_ids = [*(row_id for row_id, _ in rows[1:]), ""]
    for (row_id, entry), next_id in zip(rows, next_ids, strict=True):
        path = path_in(folders.get(row_id[: row_id.rfind("_", 0, -1) + 1], ""), entry.label)
        if next_id.startswith(row_id):
            folders[row_id] = path.removesuffix("/") + "/"
        else:
            yield ListRow(path, entry.page, entry.source)


def _flat_rows(document: Document) -> Iterator[ListRow]:
    for cell in document.tree.css("td.indexkey"):
        if entry := read_entry(cell):
            first = cell.first_child
            folder = plain_text(first) if first and first.is_text_node else ""
            yield entry._replace(label=folder + entry.label)


def _with_unique_paths(listed: Iterable[ListedFile]) -> list[ListedFile]:
    """Without FULL_PATH_NAMES, namesakes are listed alike, but their stems keep a folder."""
    files = list(dict.fromkeys(listed))
    for rename in (_path_in_stem, _path_with_page):
        count = Counter(file.path for file in files)
        files = [replace(f, path=rename(f)) if count[f.path] > 1 else f for f in files]
    return list({file.path: file for file in files}.values())


def _without_shared_pages(files: list[ListedFile]) -> Iterator[ListedFile]:
    """A page that two files share, as `a.h` and `A.h` may, speaks for neither."""
    count = Counter(file.page or file.source for file in files)
    for file in files:
        yield (
            file if count[file.page or file.source] == 1 else replace(file, page=None, source=None)
        )


def _path_in_stem(file: ListedFile) -> str:
    decoded = decode_stem(page_stem_of(file.page or file.source or ""))
    return decoded if decoded.endswith(f"/{file.path}") else file.path


def _path_with_page(file: ListedFile) -> str:
    return f"{file.path} ({file.page or file.source})"
