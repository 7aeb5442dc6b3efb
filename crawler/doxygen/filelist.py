"""The list of a build's files, and the parser of the page that usually holds it, `files.html`.

That page is a tree of folders from Doxygen 1.8 on, and a flat table before. `list_parts` makes a
`FileList` from other resources, with the helpers here that turn rows into files.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import chain
from posixpath import basename
from typing import NamedTuple

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen.links import PLAIN_LINKS, Links, most_common_root
from crawler.doxygen.markup import (
    EMPTY_ENDING,
    CutShortError,
    Document,
    Ending,
    attribute,
    parse_in_pieces,
    plain_text,
)
from crawler.doxygen.stems import decode_stem, is_folder_page, is_listing, page_stem_of
from crawler.errors import LimitError
from crawler.model.graph import EXHALE, SOURCES, Version

_ROW_START = re.compile(rb"<tr\b", re.I)
_GENERATOR_COMMENT = re.compile(rb"<!--[^<>]{0,60}\bdoxygen (\d[\w.-]{0,30})[^<>]{0,40}-->")


@dataclass(frozen=True, slots=True)
class ListedFile:
    """A file in a build's file list, with the names of its page and its listing."""

    path: str
    """Unique within the list. Files that the list shows alike get a longer path, or a suffix."""
    name: str
    """The file's base name, without any such suffix."""
    page: str | None
    """The name of the file's page. None for a source-only file, and if two files share a page."""
    source: str | None
    """The name of the file's listing, if it has one."""


@dataclass(frozen=True, slots=True)
class FileList:
    """A build's files, and the facts that hold for all of the build's pages."""

    files: tuple[ListedFile, ...]
    """The files, sorted by path."""
    generator: str | None = None
    """What made the build: "Doxygen 1.9.1", say, or `EXHALE` or `SOURCES`."""
    project_number: str | None = None
    ending: Ending = field(default=Ending(closed=True))
    """How a whole page of this build ends."""
    project_name: str | None = None
    links: Links = PLAIN_LINKS
    names_listings: bool = True
    """False if the names of listings were derived from those of pages, and so may not exist."""
    may_hide_folders: bool = False
    """Whether the list is a tree without folders. Doxygen 1.8 omits them if FULL_PATH_NAMES=NO."""
    unread: tuple[str, ...] = ()
    """For sources only: the submodules, links and templates that may hold or become more files."""
    notes: tuple[str, ...] = ()
    """Sentences for the user on what the list may lack, and why."""

    @property
    def has_only_texts(self) -> bool:
        """Whether the build is of a kind that has listings, but neither maps nor pages."""
        return self.generator in (SOURCES, EXHALE)

    def promises_listing(self, file: ListedFile) -> bool:
        """Whether the site itself links to the file's listing, so that it ought to exist."""
        return file.source is not None and (self.names_listings or file.page is None)

    @property
    def digest(self) -> str:
        """A hash of the list's content, which ignores whatever else a host adds to the page."""
        content = (self.files, self.generator, self.project_number, self.project_name)
        return sha256(msgspec.json.encode((*content, *self.unread))).hexdigest()

    def as_version(self, name: str, *, complete: bool) -> Version:
        """Return the graph's record of this build, as the version called `name`."""
        return Version(
            name,
            project_number=self.project_number,
            generator=self.generator,
            complete=complete,
            project_name=self.project_name,
            unread=self.unread if self.generator == SOURCES else msgspec.UNSET,
        )

    def with_files(self, files: Iterable[ListedFile]) -> "FileList":
        """Return a copy that lists `files`, sorted, and with no path or page shared by two."""
        distinct = _without_shared_pages(_with_unique_paths(files))
        return replace(self, files=tuple(sorted(distinct, key=lambda file: file.path)))


class ListRow(NamedTuple):
    """A file or folder as a list shows it, with its links as they are written."""

    label: str
    page: str | None
    source: str | None
    """The link to the file's listing."""

    @property
    def link(self) -> str:
        """The link to the page, or else to the listing, or else ""."""
        return self.page or self.source or ""

    @property
    def is_folder(self) -> bool:
        return is_folder_page(self.page or "")

    def in_folder(self, folder: str) -> "ListRow":
        """Return this row, labelled with its path. `folder` is empty or ends in a slash."""
        return ListRow(path_in_folder(folder, self.label), self.page, self.source)


def parse_file_list(body: bytes, max_files: int = 100_000) -> FileList:
    """Parse `files.html`. Raise `LimitError` if it lists more than `max_files` files."""
    if body.count(b"<tr") > 2 * max_files + 100:  # Refuse a huge list before parsing costs time.
        raise too_many_files(max_files)
    documents = parse_in_pieces(body, _ROW_START, b"<table>")
    first = next(documents)
    tree_rows: list[tuple[str, ListRow]] = []
    flat_rows: list[ListRow] = []
    ending = EMPTY_ENDING
    is_table_closed = False
    for document in chain([first], documents):
        tree_rows += _tree_rows(document)
        flat_rows += _flat_rows(document)
        last_row = document.lowered.rfind(b"row_" if tree_rows else b"indexkey")
        if document.lowered.find(b"</table", max(last_row, 0)) >= 0:
            is_table_closed = True
        elif last_row >= 0:
            is_table_closed = False
        ending = ending.followed_by(document.ending)

    rows = _files_in_tree(tree_rows) if tree_rows else flat_rows
    file_list = list_from_rows(empty_list_of(first), rows, max_files)
    if not file_list.files:
        raise first.wrong_kind_error("Doxygen's file list")
    if not is_table_closed:
        raise CutShortError("the file list is cut short")
    return replace(
        file_list, ending=ending, may_hide_folders=len(tree_rows) == len(file_list.files)
    )


def empty_list_of(document: Document) -> FileList:
    """Return a list without files, holding what any page of Doxygen's says about its build."""
    return FileList(
        files=(),
        generator=generator_of(document),
        project_number=document.text_of("#projectnumber"),
        ending=document.ending,
        project_name=_project_name(document),
    )


def list_from_rows(empty_list: FileList, rows: Iterable[ListRow], max_files: int) -> FileList:
    """Return `empty_list` filled with the files among `rows`, whose labels must be paths."""
    file_rows = [row for row in rows if row.link and not row.is_folder]
    if len(file_rows) > max_files:
        raise too_many_files(max_files)
    links = _link_style(file_rows)
    files = []
    for row in file_rows:
        page, source = links.resolve(row.page or ""), links.resolve(row.source or "")
        if page or source:
            files.append(ListedFile(row.label, basename(row.label) or row.label, page, source))
    return replace(empty_list, links=links).with_files(files)


def parse_row(cell: LexborNode) -> ListRow | None:
    """Parse the table cell or row that names a file or folder. Return None if it names neither."""
    label = page = source = None
    for node in cell.css("a, b"):  # A name without a page is shown in bold.
        attributes = node.attributes
        href = attributes.get("href")
        if label is None and (node.tag == "b" or "el" in (attributes.get("class") or "").split()):
            label, page = plain_text(node), href
        elif href and is_listing(href):
            source = href
    return ListRow(label, page, source) if label else None


def path_in_folder(folder: str, label: str) -> str:
    """Return the path of what a list shows as `label` in `folder`, which is "" or ends in "/"."""
    # Without FULL_PATH_NAMES, the label of a namesake repeats the end of its folder's path.
    base = basename(label)
    return folder + base if folder and base else folder + label


def generator_of(document: Document) -> str | None:
    """Return "Doxygen" and the version that made a page, or None if the page does not say so."""
    meta = document.tree.css_first("meta[name=generator i]")
    content = attribute(meta, "content") if meta else ""
    if content.lower().startswith("doxygen "):
        return "Doxygen " + content.split()[1]
    for comment in _GENERATOR_COMMENT.finditer(document.lowered):
        # A custom header or footer says which version it was made for, not which one ran.
        if not re.search(rb"html (header|footer)", comment[0]):
            return f"Doxygen {comment[1].decode().rstrip('-')}"
    return None


def doxygen_version(generator: str | None) -> tuple[int, ...]:
    """Return (1, 9, 8) for "Doxygen 1.9.8", and an empty tuple if the version is not known."""
    return tuple(map(int, re.findall(r"\d{1,9}", generator or "")))


def too_many_files(limit: int) -> LimitError:
    """Return the error for a list of more than `limit` files."""
    return LimitError(f"the list has over {limit:,} files; raise --max-files to read it")


def _project_name(document: Document) -> str | None:
    shown = document.text_of("#projectname") or ""
    number = document.text_of("#projectname #projectnumber") or ""
    if name := shown.removesuffix(number).strip():
        return name
    # Where a logo takes the place of the name, the title still has it: "Project: File List".
    title = document.text_of("title") or ""
    return title.rpartition(": ")[0] or None


def _link_style(rows: list[ListRow]) -> Links:
    hrefs = [row.link for row in rows]
    root = most_common_root(hrefs)
    # If no page's name has a capital, putting names in lower case loses nothing, and makes them
    # match where a host has done the same.
    names = (Links(root).resolve(href) or "" for href in hrefs)
    return Links(root, is_lower_case=all(name == name.lower() for name in names))


def _tree_rows(document: Document) -> Iterator[tuple[str, ListRow]]:
    """Yield (id, row) for each row of a list in the form of a tree."""
    for node in document.tree.css("tr[id^=row_]"):
        cell = node.css_first("td")
        if cell and (row := parse_row(cell)):
            yield attribute(node, "id"), row


def _files_in_tree(rows: list[tuple[str, ListRow]]) -> Iterator[ListRow]:
    """Yield the leaves of the tree, labelled with their paths.

    A row's id gives its place in the tree: `row_0_1_` is in `row_0_`.
    """
    folder_by_id: dict[str, str] = {}
    next_ids = [row_id for row_id, _ in rows[1:]] + [""]
    for (row_id, row), next_id in zip(rows, next_ids, strict=True):
        parent_id = row_id[: row_id.rfind("_", 0, -1) + 1]
        placed = row.in_folder(folder_by_id.get(parent_id, ""))
        if next_id.startswith(row_id):
            folder_by_id[row_id] = placed.label.removesuffix("/") + "/"
        else:
            yield placed


def _flat_rows(document: Document) -> Iterator[ListRow]:
    """Yield the rows of a flat list, in which a file's folder is plain text before its link."""
    for cell in document.tree.css("td.indexkey"):
        if row := parse_row(cell):
            first = cell.first_child
            folder = plain_text(first) if first and first.is_text_node else ""
            yield row._replace(label=folder + row.label)


def _with_unique_paths(listed: Iterable[ListedFile]) -> list[ListedFile]:
    """Give distinct paths to the files that a list shows under one path.

    That happens without FULL_PATH_NAMES, and with several STRIP_FROM_PATH roots. Each such file
    gets the longer path that its page's name encodes, or else that name in brackets.
    """
    files = list(dict.fromkeys(listed))
    for new_path in (_path_from_stem, _path_with_page_name):
        uses = Counter(file.path for file in files)
        files = [
            replace(file, path=new_path(file)) if uses[file.path] > 1 else file for file in files
        ]
    return list({file.path: file for file in files}.values())


def _path_from_stem(file: ListedFile) -> str:
    decoded = decode_stem(page_stem_of(file.page or file.source or ""))
    return decoded if decoded.endswith(f"/{file.path}") else file.path


def _path_with_page_name(file: ListedFile) -> str:
    return f"{file.path} ({file.page or file.source})"


def _without_shared_pages(files: list[ListedFile]) -> Iterator[ListedFile]:
    """Remove the links of files that share a page, as `a.h` and `A.h` may: it may show either."""
    uses = Counter(file.page or file.source for file in files)
    for file in files:
        if uses[file.page or file.source] == 1:
            yield file
        else:
            yield replace(file, page=None, source=None)
