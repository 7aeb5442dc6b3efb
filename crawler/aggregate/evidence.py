"""What a build has shown so far. A file is known by its position in the file list."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.doxygen.filelist import FileList
from crawler.doxygen.listing import Listing
from crawler.doxygen.maps import IncludeMap, MapDialect
from crawler.doxygen.page import FilePage
from crawler.doxygen.stems import page_stem_of, stem_of
from crawler.model.paths import is_c_family


class Missing(Enum):
    """Why a resource that was asked for is not at hand."""

    ABSENT = auto()
    FAILED = auto()


UNLISTED = -1
"""Stands for a link to a page of this build that the file list omits."""


@dataclass(frozen=True, slots=True, eq=False)
class ResolvedMap:
    """A map whose boxes are resolved to files. Parents are nearer the root than children."""

    root: int
    reverse: bool
    map: IncludeMap
    files: tuple[int | None, ...]
    root_candidates: frozenset[int]
    """The files that may be the root's children. All of its children are among them."""
    has_unnamed_child: bool
    """Whether a box without a name, among those shown, may be a child of the root."""
    is_coherent: bool
    """False for a map that cannot be this build's map of this file."""

    @property
    def size(self) -> int:
        return len(self.files) + 1

    @property
    def may_hide_includes(self) -> bool:
        """Whether the root may have a child that the map does not name."""
        return self.has_unnamed_child or not self.map.shows_all_boxes

    @property
    def skips_numbers(self) -> bool:
        """Old maps leave nameless boxes out, which shows as a gap in the numbers."""
        return self.map.form is MapDialect.ORDER and max(self.map.numbers, default=1) > self.size


class _FileIndex(dict[str | None, int | None]):
    """Link target to file. Extensions are ignored, since maps do not always get them right."""

    def __init__(self, file_list: FileList) -> None:
        super().__init__({None: None})
        self._by_stem = {
            stem_of(link): number
            for number, file in enumerate(file_list.files)
            for link in (file.source, file.page)
            if link
        }

    def __missing__(self, link: str) -> int:
        file = self._by_stem.get(stem_of(link))
        if file is None:
            file = self._by_stem.get(page_stem_of(link), UNLISTED)
        self[link] = file
        return file


@dataclass
class Evidence:
    """A build's parsed resources, by file. One that is not in its table was not asked for."""

    file_list: FileList
    forward: dict[int, ResolvedMap | Missing] = field(default_factory=dict)
    reverse: dict[int, ResolvedMap | Missing] = field(default_factory=dict)
    pages: dict[int, FilePage | Missing] = field(default_factory=dict)
    listings: dict[int, Listing | Missing] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.file_of = _FileIndex(self.file_list)
        self.files_named: dict[str, list[int]] = {}
        for number, file in enumerate(self.file_list.files):
            self.files_named.setdefault(file.name, []).append(number)

    def maps(self, *, reverse: bool) -> dict[int, ResolvedMap | Missing]:
        return self.reverse if reverse else self.forward

    def resolved_maps(self) -> list[ResolvedMap]:
        """Every map at hand, in an order that does not depend on when it arrived."""
        return [
            resolved
            for maps in (self.forward, self.reverse)
            for root in sorted(maps)
            if isinstance(resolved := maps[root], ResolvedMap)
        ]

    def page(self, file: int) -> FilePage | None:
        page = self.pages.get(file)
        return page if isinstance(page, FilePage) else None

    def lacks_page(self, file: int) -> bool:
        """Whether its page was asked for in vain. A 404 says nothing about its includes."""
        return isinstance(self.pages.get(file), Missing)

    def listing(self, file: int) -> Listing | None:
        listing = self.listings.get(file)
        return listing if isinstance(listing, Listing) else None

    def read_listings(self) -> Iterator[tuple[int, Listing]]:
        """(file, listing) for each listing of C or C++ at hand, in the file list's order."""
        for file in sorted(self.listings):
            if (listing := self.listing(file)) and is_c_family(self.file_list.files[file].name):
                yield file, listing

    def shows_lists(self) -> bool:
        """Whether pages list includes at all; SHOW_INCLUDE_FILES=NO hides them everywhere."""
        return any(isinstance(page, FilePage) and page.lines for page in self.pages.values())

    def shows_figures(self) -> bool:
        pages = (page for page in self.pages.values() if isinstance(page, FilePage))
        return any(page.forward or page.reverse for page in pages)

    def pages_disown_maps(self) -> bool:
        """Maps exist, yet no page shows a graph: they may all be left from an older build."""
        return not self.shows_figures() and any(self.page(m.root) for m in self.resolved_maps())

    def linked_files(self, page: FilePage) -> set[int]:
        linked = (self.file_of[line.target] for line in page.lines)
        return {file for file in linked if file is not None and file != UNLISTED}

    def draw(self, root: int, parsed: IncludeMap, *, reverse: bool) -> ResolvedMap:
        files = tuple(map(self.file_of.__getitem__, parsed.targets))
        named = set(files) - {None}
        title = (parsed.title or "").replace("\\", "/").rpartition("/")[2]
        name = self.file_list.files[root].name
        is_coherent = (
            not named & {UNLISTED, root}
            and len(named) == len(files) - files.count(None)
            and len({0, 1, *parsed.numbers}) == len(files) + 2
            # A map declares no encoding, so only an ASCII title can be compared.
            and (not title or title == name or not name.isascii())
        )
        root_candidates = _root_candidates(parsed, files)
        return ResolvedMap(
            root,
            reverse,
            parsed,
            files,
            frozenset(file for file in root_candidates if file is not None and file != UNLISTED),
            None in root_candidates,
            is_coherent,
        )


def _root_candidates(parsed: IncludeMap, files: tuple[int | None, ...]) -> tuple[int | None, ...]:
    numbers = parsed.numbers
    if parsed.form is MapDialect.EDGES:
        children = {child for parent, child in parsed.edges if parent == 1}
        return tuple(file for file, n in zip(files, numbers, strict=True) if n in children)
    if parsed.form is MapDialect.ORDER:
        for position in range(1, len(numbers)):
            if numbers[position] < numbers[position - 1]:
                return files[:position]
    return files
