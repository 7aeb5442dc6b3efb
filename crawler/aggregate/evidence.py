"""Holds the maps, pages and listings of one build that have been parsed so far.

Throughout this package, a file is identified by an integer: its position in the file list.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from crawler.doxygen.filelist import FileList
from crawler.doxygen.listing import Listing
from crawler.doxygen.maps import ROOT_NUMBER, IncludeMap, MapDialect
from crawler.doxygen.page import FilePage
from crawler.doxygen.stems import page_stem_of, stem_of
from crawler.model.paths import is_c_family

UNLISTED = -1
"""Takes the place of a file for a link to a page of this build that the file list omits."""


class Missing(Enum):
    """Why a resource that was requested is not available."""

    ABSENT = auto()
    """The site says that it has no such resource."""
    FAILED = auto()
    """The request failed, so nothing is known about the resource."""


@dataclass(frozen=True, slots=True, eq=False)
class ResolvedMap:
    """A map whose boxes have been resolved to files.

    A parent is nearer the root than its child. So in a forward map a parent includes its children,
    and in a reverse map it is included by them. A nameless box is one that links to no page.
    """

    root: int
    """The file that the map is about."""
    reverse: bool
    map: IncludeMap
    files: tuple[int | None, ...]
    """The file of each box, in the order of `map.numbers`. None for a nameless box."""
    root_candidates: frozenset[int]
    """The files that may be the root's children. All of its children are among them."""
    has_nameless_candidate: bool
    """Whether one of the nameless boxes that the map shows may be a child of the root."""
    is_coherent: bool
    """False if this cannot be this build's map of the root: it links to an unlisted file or to
    the root, repeats a file or a number, or is titled with another file's name."""

    @property
    def size(self) -> int:
        """The number of boxes, the root included."""
        return len(self.files) + 1

    @property
    def may_hide_includes(self) -> bool:
        """Whether the root may have a child that the map does not name."""
        return self.has_nameless_candidate or not self.map.shows_all_boxes

    @property
    def skips_numbers(self) -> bool:
        """Whether the boxes' numbers have gaps, as when an old map leaves out nameless boxes."""
        return self.map.dialect is MapDialect.ORDER and max(self.map.numbers, default=1) > self.size


class _FileByLink(dict[str | None, int | None]):
    """Gives the file for the name of its page or listing, and caches each answer.

    No link (None) gives None, and an unknown name gives `UNLISTED`. Extensions are ignored, since
    maps do not always get them right.
    """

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
    """A build's parsed resources, by file. A resource that has no entry was not requested."""

    file_list: FileList
    forward: dict[int, ResolvedMap | Missing] = field(default_factory=dict)
    """Each file's map of what it includes."""
    reverse: dict[int, ResolvedMap | Missing] = field(default_factory=dict)
    """Each file's map of what includes it."""
    pages: dict[int, FilePage | Missing] = field(default_factory=dict)
    listings: dict[int, Listing | Missing] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.file_by_link = _FileByLink(self.file_list)
        self.files_by_name: dict[str, list[int]] = {}
        """The files with each base name. Files that share one are called namesakes."""
        for number, file in enumerate(self.file_list.files):
            self.files_by_name.setdefault(file.name, []).append(number)

    def maps(self, *, reverse: bool) -> dict[int, ResolvedMap | Missing]:
        """Return the table of the reverse maps, or that of the forward maps."""
        return self.reverse if reverse else self.forward

    def resolved_maps(self) -> list[ResolvedMap]:
        """Return every available map, in an order that does not depend on when each arrived."""
        return [
            resolved
            for maps in (self.forward, self.reverse)
            for root in sorted(maps)
            if isinstance(resolved := maps[root], ResolvedMap)
        ]

    def page(self, file: int) -> FilePage | None:
        """Return a file's page, or None if it is missing or was not requested."""
        page = self.pages.get(file)
        return page if isinstance(page, FilePage) else None

    def lacks_page(self, file: int) -> bool:
        """Whether a file's page was requested in vain. Even a 404 says nothing about includes."""
        return isinstance(self.pages.get(file), Missing)

    def listing(self, file: int) -> Listing | None:
        """Return a file's listing, or None if it is missing or was not requested."""
        listing = self.listings.get(file)
        return listing if isinstance(listing, Listing) else None

    def code_listings(self) -> Iterator[tuple[int, Listing]]:
        """Yield (file, listing) for each available listing of C or C++, in the list's order."""
        for file in sorted(self.listings):
            if (listing := self.listing(file)) and is_c_family(self.file_list.files[file].name):
                yield file, listing

    def has_include_lists(self) -> bool:
        """Whether any page has an include list. SHOW_INCLUDE_FILES=NO hides them everywhere."""
        return any(isinstance(page, FilePage) and page.lines for page in self.pages.values())

    def shows_figures(self) -> bool:
        """Whether any page shows an include graph."""
        pages = (page for page in self.pages.values() if isinstance(page, FilePage))
        return any(page.forward or page.reverse for page in pages)

    def maps_may_be_stale(self) -> bool:
        """Whether no page shows a graph, though files with maps have had their pages read.

        The maps may then all be left over from an older build.
        """
        if self.shows_figures():
            return False
        return any(self.page(resolved.root) for resolved in self.resolved_maps())

    def linked_files(self, page: FilePage) -> set[int]:
        """Return the listed files that a page's include list links to."""
        linked = (self.file_by_link[line.target] for line in page.lines)
        return {file for file in linked if file is not None and file != UNLISTED}

    def resolve_map(self, root: int, parsed: IncludeMap, *, reverse: bool) -> ResolvedMap:
        """Resolve the boxes of the file `root`'s map to files. The result is not stored."""
        files = tuple(map(self.file_by_link.__getitem__, parsed.targets))
        candidates = _root_candidates(parsed, files)
        listed = frozenset(file for file in candidates if file is not None and file != UNLISTED)
        return ResolvedMap(
            root,
            reverse,
            parsed,
            files,
            root_candidates=listed,
            has_nameless_candidate=None in candidates,
            is_coherent=self._is_coherent(root, parsed, files),
        )

    def _is_coherent(self, root: int, parsed: IncludeMap, files: tuple[int | None, ...]) -> bool:
        named = set(files) - {None}
        if UNLISTED in named or root in named:
            return False
        has_distinct_files = len(named) == len(files) - files.count(None)
        has_distinct_numbers = len({0, ROOT_NUMBER, *parsed.numbers}) == len(files) + 2
        title = base_name(parsed.title or "")
        name = self.file_list.files[root].name
        # A map declares no encoding, so only an ASCII title can be compared.
        has_right_title = not title or title == name or not name.isascii()
        return has_distinct_files and has_distinct_numbers and has_right_title


def base_name(path: str) -> str:
    """Return the last part of a path or an include's spelling, which may have backslashes."""
    return path.replace("\\", "/").rpartition("/")[2]


def _root_candidates(parsed: IncludeMap, files: tuple[int | None, ...]) -> tuple[int | None, ...]:
    """Return the files of the boxes that may be the root's children."""
    numbers = parsed.numbers
    if parsed.dialect is MapDialect.EDGES:
        children = {child for parent, child in parsed.edges if parent == ROOT_NUMBER}
        return tuple(file for file, n in zip(files, numbers, strict=True) if n in children)
    if parsed.dialect is MapDialect.ORDER:
        # By the order rule (see `solver`), the root's children open the map with rising numbers.
        for position in range(1, len(numbers)):
            if numbers[position] < numbers[position - 1]:
                return files[:position]
    return files
