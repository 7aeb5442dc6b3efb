"""Finds the file that an include names, where Doxygen does not link it. See docs/graph.md."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from crawler.aggregate.evidence import Evidence
from crawler.cpp.directives import Form
from crawler.cpp.spellings import Spellings
from crawler.model.external_kinds import ExternalKinds, OwnSpelling, Spelling
from crawler.model.known_headers import is_platform_header
from crawler.model.languages import is_module_unit
from crawler.model.listed_paths import normal_spelling
from crawler.model.paths import is_source_file, is_test_or_example


class Resolution(NamedTuple):
    """The listed files that a spelling fits: none for an external, several if it is ambiguous."""

    files: tuple[int, ...] = ()
    is_certain: bool = False


class _Mention(NamedTuple):
    """An include on a page or in a listing."""

    file: int
    spelling: Spelling
    link: int | None


class Resolver:
    """The site does not give the include path, so it is inferred from all spellings seen."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._paths = [file.path for file in evidence.file_list.files]
        self._number = {path: number for number, path in enumerate(self._paths)}
        self._spellings = Spellings(self._paths)
        self._version = evidence.file_list.as_version("", complete=False)
        self._modules: defaultdict[str, list[int]] = defaultdict(list)
        for file, listing in evidence.read_listings():
            if listing.module:
                self._modules[listing.module].append(file)
        self._own: set[OwnSpelling] = set()
        self._unresolved: set[Spelling] = set()
        below_dropped: set[tuple[_Mention, str, str]] = set()
        for mention in self._mentions():
            spelling = mention.spelling
            if self.beside(mention.file, spelling):
                continue
            fitting = self._spellings.fitting(spelling.text)
            if len(fitting) == 1 and _tells_of_a_root(spelling.text):
                self._own.add(OwnSpelling(spelling, fitting[0]))
            elif not fitting:
                self._unresolved.add(spelling)
                if found := self._spellings.below_dropped_folders(spelling.text):
                    below_dropped.add((mention, *found))
        self._roots: defaultdict[str, set[str]] = defaultdict(set)
        self._folders_spelled_in_full: set[str] = set()
        for spelling, path in self._own:
            root = _root_of(path, spelling.text)
            self._roots[root].add(path)
            below = path.removeprefix(root).split("/")[:-1]
            self._folders_spelled_in_full |= {
                root + "/".join(below[: depth + 1]) + "/" for depth in range(len(below))
            }
        self._dropped = self._dropped_folders(below_dropped)
        self._own |= {
            OwnSpelling(mention.spelling, path)
            for mention, folders, path in below_dropped
            if self._dropped.get(folders)
        }

    def resolve(self, file: int, spelled: str, form: Form) -> Resolution:
        if form is Form.MODULE:
            units = tuple(self._modules.get(spelled, ()))
            return Resolution(units, len(units) == 1)
        spelling = Spelling(spelled, form is Form.QUOTES)
        if beside := self.beside(file, spelling):
            return Resolution((self._number[beside],), is_certain=True)
        # A header that names itself means another one of its name, further down the path.
        fitting = [path for path in self._spellings.fitting(spelled) if path != self._paths[file]]
        if is_platform_header(spelled) and not spelling.is_quoted:
            fitting = [path for path in fitting if self.is_on_include_path(path, spelled)]
        if len(fitting) == 1:
            (path,) = fitting
            is_certain = self._is_certain(spelling, path) and not self._is_a_double(
                file, path, spelled
            )
            return Resolution((self._number[path],), is_certain)
        if fitting:
            return Resolution(tuple(map(self._number.__getitem__, fitting)))
        folders, path = self._spellings.below_dropped_folders(spelled) or ("", "")
        if folders in self._dropped and path != self._paths[file]:
            return Resolution((self._number[path],), self._dropped[folders])
        return Resolution()

    def names_itself(self, file: int, spelled: str) -> bool:
        """Whether a header includes itself, in the way that others include its neighbours."""
        path = self._paths[file]
        return (
            "/" in spelled
            and not is_platform_header(spelled)
            and self._spellings.fitting(spelled) == (path,)
            and len(self._roots.get(_root_of(path, spelled), ())) > 1
        )

    def is_on_include_path(self, path: str, spelled: str) -> bool:
        """Whether other includes are found from the folder in which this spelling finds `path`."""
        return _root_of(path, spelled) in self._roots

    @cached_property
    def knows_all_modules(self) -> bool:
        """Whether every file that may be a module unit has said which one it is."""
        units = [file for file, path in enumerate(self._paths) if is_module_unit(path)]
        sources = (file for file, path in enumerate(self._paths) if is_source_file(path))
        return all(map(self._evidence.listing, units or sources))

    def external_kinds(self) -> ExternalKinds:
        name = self._evidence.file_list.project_name
        return ExternalKinds(self._spellings.paths, name, self._own, self._unresolved)

    def has_page(self, file: int) -> bool:
        return self._evidence.file_list.files[file].page is not None

    def beside(self, file: int, spelling: Spelling) -> str | None:
        """The listed file that a name in quotes finds from its includer's folder."""
        if not spelling.is_quoted:
            return None
        return self._spellings.beside(spelling.text, self._paths[file])

    def _is_certain(self, spelling: Spelling, path: str) -> bool:
        """Whether the only listed file that fits is the one, and not an outsider's namesake."""
        if spelling.text.startswith(("..", "/")):
            return False
        root = _root_of(path, spelling.text)
        if is_platform_header(spelling.text):
            return spelling.is_quoted and root in self._roots
        # `<png.h>` is not `lib/png.h` in a library that otherwise writes `<lib/...>`.
        is_alone = len(self._roots.get(root, ())) <= 1
        return spelling.is_quoted or not (is_alone and root in self._folders_spelled_in_full)

    def _is_a_double(self, includer: int, path: str, spelled: str) -> bool:
        """Whether a file may only stand in for the real one: in tests, or for a generated one."""
        is_for_tests = is_test_or_example(_root_of(path, spelled))
        if is_for_tests and not is_test_or_example(self._paths[includer]):
            return True
        return self._version.may_have_unread(spelled)

    def _dropped_folders(self, found: set[tuple[_Mention, str, str]]) -> dict[str, bool]:
        """The folders that the file list may have dropped from its paths, and whether it has."""
        hits: defaultdict[str, set[str]] = defaultdict(set)
        linked, refuted = set(), set()
        for mention, folders, path in found:
            hits[folders].add(path)
            if mention.link == self._number[path]:
                linked.add(folders)
            if path == self._paths[mention.file] or is_platform_header(mention.spelling.text):
                refuted.add(folders)
        spelled_below: defaultdict[str, set[str]] = defaultdict(set)
        for spelling in self._unresolved:
            spelled_below[spelling.text.partition("/")[0]].add(spelling.text)
        return {
            folders: folders in linked or len(paths) > 1
            for folders, paths in hits.items()
            if folders in linked
            or (
                folders not in refuted
                and 2 * len(paths) >= len(spelled_below[folders.partition("/")[0]])
            )
        }

    def _mentions(self) -> Iterator[_Mention]:
        file_of = self._evidence.file_of
        for file in self._evidence.pages:
            page = self._evidence.page(file)
            for line in page.lines if page else ():
                yield _Mention(file, Spelling(line.spelled, line.is_quoted), file_of[line.target])
        for file, listing in self._evidence.read_listings():
            for include in listing.includes:
                if include.form in (Form.QUOTES, Form.BRACKETS):
                    spelling = Spelling(include.spelled, include.form is Form.QUOTES)
                    yield _Mention(file, spelling, file_of[listing.links.get(include.spelled)])


def _root_of(path: str, spelled: str) -> str:
    return path.removesuffix(normal_spelling(spelled))


def _tells_of_a_root(spelled: str) -> bool:
    return not (spelled.startswith(".") or is_platform_header(spelled))
