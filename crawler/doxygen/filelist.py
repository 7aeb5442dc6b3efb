"""The file list, `files.html`: a tree from Doxygen 1.8 on, and flat before."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from hashlib import sha256

import msgspec
from selectolax.lexbor import LexborNode

from crawler.doxygen.errors import CutShortError
from crawler.doxygen.markup import Document, Ending, attribute, plain_text, resolve_link
from crawler.doxygen.stems import decode_stem, page_stem_of
from crawler.errors import LimitError

FILE_LIST_NAMES = ("files.html", "files.xhtml", "files.htm", "files.php")

_FOLDER_PAGE = re.compile(r"(?:^|/)dir_[0-9a-f]{6,32}\.")
_SOURCE_PAGE = re.compile(r"[-_]source\.\w+$")
_GENERATOR = re.compile(rb"<!--[^<>]{0,60}\bdoxygen (\d[\w.-]{0,30})[^<>]{0,40}-->")


@dataclass(frozen=True, slots=True)
class ListedFile:
    path: str
    name: str
    """The base name, which `path` may decorate to tell namesakes apart."""
    page: str | None
    """None for a source-only file, and for one without a page of its own."""
    source: str | None


@dataclass(frozen=True, slots=True)
class FileList:
    files: tuple[ListedFile, ...]
    """Sorted by path."""
    generator: str | None = None
    project_number: str | None = None
    ending: Ending = field(default=Ending(closed=True))
    project_name: str | None = None

    @property
    def digest(self) -> str:
        """Equal for lists that say the same, whatever else a host has put into their pages."""
        said = (self.files, self.generator, self.project_number, self.project_name)
        return sha256(msgspec.json.encode(said)).hexdigest()


def parse_file_list(body: bytes, max_files: int = 100_000) -> FileList:
    too_many = LimitError(f"the list has over {max_files:,} files; raise --max-files to read it")
    if body.count(b"<tr") > 2 * max_files + 100:  # Refused before it costs memory.
        raise too_many
    document = Document(body)
    rows = document.tree.css("tr[id^=row_]")
    files = list(_tree_files(rows) if rows else _flat_files(document))
    if not files:
        raise document.is_not("Doxygen's file list")
    if len(files) > max_files:
        raise too_many
    last_row = document.lowered.rfind(b"row_" if rows else b"indexkey")
    if document.lowered.find(b"</table", last_row) < 0:
        raise CutShortError("the file list is cut short")
    return FileList(
        files=tuple(
            sorted(_without_shared_pages(_with_unique_paths(files)), key=lambda file: file.path)
        ),
        generator=generator_of(document),
        project_number=document.text_of("#projectnumber"),
        ending=document.ending,
        project_name=project_name_of(document),
    )


def project_name_of(document: Document) -> str | None:
    node = document.tree.css_first("#projectname")
    if node is None:
        project, colon, _ = (document.text_of("title") or "").rpartition(": ")
        return project if colon else None
    name, number = plain_text(node), node.css_first("#projectnumber")
    return (name.removesuffix(plain_text(number)).strip() if number else name) or None


def generator_of(document: Document) -> str | None:
    meta = document.tree.css_first("meta[name=generator i]")
    if meta and (content := attribute(meta, "content")).lower().startswith("doxygen "):
        return "Doxygen " + content.split()[1]
    # A custom header or footer says which version it was made for, not which one ran.
    for comment in _GENERATOR.finditer(document.lowered):
        if not re.search(rb"html (header|footer)", comment[0]):
            return f"Doxygen {comment[1].decode().rstrip('-')}"
    return None


def _tree_files(rows: list[LexborNode]) -> Iterator[ListedFile]:
    ids = [attribute(row, "id") for row in rows]
    folders: dict[str, str] = {}
    for row, row_id, next_id in zip(rows, ids, [*ids[1:], ""], strict=True):
        cell = row.css_first("td")
        entry = _read_cell(cell) if cell else None
        if entry is None:
            continue
        parent = folders.get(row_id[: row_id.rfind("_", 0, -1) + 1], "")
        # Without FULL_PATH_NAMES, a namesake is labelled with the end of its folder's path.
        base = entry.name.rpartition("/")[2]
        path = parent + (base if parent and base else entry.name)
        if next_id.startswith(row_id):
            folders[row_id] = path.removesuffix("/") + "/"
        elif _is_file(entry):
            yield ListedFile(path, base, entry.page, entry.source)


def _flat_files(document: Document) -> Iterator[ListedFile]:
    for cell in document.tree.css("td.indexkey"):
        entry = _read_cell(cell)
        if entry and _is_file(entry):
            first = cell.first_child
            folder = plain_text(first) if first and first.is_text_node else ""
            yield replace(entry, path=folder + entry.name)


def _is_file(entry: ListedFile) -> bool:
    link = entry.page or entry.source
    return link is not None and not _FOLDER_PAGE.search(link)


def _read_cell(cell: LexborNode) -> ListedFile | None:
    name = page = source = None
    for node in cell.css("a, b"):
        attributes = node.attributes
        link = resolve_link(attributes.get("href") or "")
        if name is None and (node.tag == "b" or "el" in (attributes.get("class") or "").split()):
            name, page = plain_text(node), link
        elif link and _SOURCE_PAGE.search(link):
            source = link
    return ListedFile(name, name, page, source) if name else None


def _with_unique_paths(files: list[ListedFile]) -> list[ListedFile]:
    """Without FULL_PATH_NAMES, namesakes are listed alike, but their stems keep a folder."""
    files = list(dict.fromkeys(files))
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
