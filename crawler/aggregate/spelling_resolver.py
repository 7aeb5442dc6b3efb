"""Tells which listed file an `#include` means, where Doxygen has made no link.

A spelling is the name in an include, such as `lib/png.h`. A site does not give its include path,
so a spelling is resolved by these steps:

1. A name in quotes is looked for beside its includer.
2. Otherwise the candidates are the listed paths that end in the spelling. Several are ambiguous.
3. A sole candidate is certain, unless the spelling may mean a file of that name which is not
   listed: a system header, another library's, or the real one behind a test double.
4. With no candidate, the file list may start below the folder that includes name, so that
   `<fmt/core.h>` is listed as `core.h`. Such a prefix is accepted if Doxygen links a spelling that
   has it, or if at least half of the spellings with its first folder fit.

Steps 3 and 4 rest on all the spellings in the build's pages and listings. An include root is a
folder that they show to be on the include path: `include/`, if `<lib/png.h>` finds
`include/lib/png.h`.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from crawler.aggregate.evidence import Evidence
from crawler.cpp.directives import Form, IncludeDirective
from crawler.cpp.spellings import Spellings
from crawler.model.external_headers import ExternalKinds, OwnSpelling, Spelling, is_platform_header
from crawler.model.paths import is_module_unit, is_source_file, is_test_or_example, normal_spelling


class Resolution(NamedTuple):
    """The listed files that an include may mean."""

    files: tuple[int, ...] = ()
    """No file for an external header, and several if the include is ambiguous."""
    is_certain: bool = False
    """Whether there is one file, and the include surely means it."""

    @classmethod
    def certain(cls, file: int) -> "Resolution":
        return cls((file,), is_certain=True)


class _SeenInclude(NamedTuple):
    """An include on a page or in a listing."""

    includer: int
    spelling: Spelling
    linked_file: int | None
    """The file that Doxygen links the include to, if any."""


class _PrefixedInclude(NamedTuple):
    """An include that is spelled as `prefix`, a slash and the listed `path`."""

    include: _SeenInclude
    prefix: str
    path: str


class SpellingResolver:
    """Resolves includes among one build's files. The evidence must not grow while it is in use."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._paths = [file.path for file in evidence.file_list.files]
        self._file_by_path = {path: file for file, path in enumerate(self._paths)}
        self._spellings = Spellings(self._paths)
        self._version = evidence.file_list.as_version("", complete=False)
        self._files_by_module: defaultdict[str, list[int]] = defaultdict(list)
        for file, listing in evidence.code_listings():
            if listing.module:
                self._files_by_module[listing.module].append(file)

        self._own_spellings: set[OwnSpelling] = set()
        """The spellings that find one listed file through the include path."""
        self._unresolved_spellings: set[Spelling] = set()
        """The spellings that no listed path ends in."""
        prefixed = self._classify_spellings()

        self._paths_by_root: defaultdict[str, set[str]] = defaultdict(set)
        """For each include root, the files that are found from it."""
        self._spelled_folders: set[str] = set()
        """The folders that appear within spellings, as `include/lib/` does in `<lib/png.h>`."""
        self._infer_roots()

        self._omitted_prefixes = self._infer_omitted_prefixes(prefixed)
        """Each prefix that the file list may have omitted, and whether that is certain."""
        for include, prefix, path in prefixed:
            if self._omitted_prefixes.get(prefix):
                self._own_spellings.add(OwnSpelling(include.spelling, path))

    def resolve(self, includer: int, spelled: str, form: Form) -> Resolution:
        """Return the files that `includer` may mean by including or importing `spelled`."""
        if form is Form.MODULE:
            units = tuple(self._files_by_module.get(spelled, ()))
            return Resolution(units, is_certain=len(units) == 1)
        spelling = Spelling(spelled, form is Form.QUOTES)
        if beside := self.find_beside(includer, spelling):
            return Resolution.certain(self._file_by_path[beside])

        # A header that includes its own name means another file, further along the include path.
        includer_path = self._paths[includer]
        candidates = [path for path in self._spellings.fitting(spelled) if path != includer_path]
        if is_platform_header(spelled) and not spelling.is_quoted:
            candidates = [path for path in candidates if self.is_on_include_path(path, spelled)]
        if len(candidates) == 1:
            (path,) = candidates
            is_certain = not (
                self._may_mean_outside_header(spelling, path)
                or self._may_be_substitute(path, spelled, includer_path)
            )
            return Resolution((self._file_by_path[path],), is_certain)
        if candidates:
            return Resolution(tuple(self._file_by_path[path] for path in candidates))

        if found := self._spellings.below_dropped_folders(spelled):
            prefix, path = found
            if prefix in self._omitted_prefixes and path != includer_path:
                return Resolution((self._file_by_path[path],), self._omitted_prefixes[prefix])
        return Resolution()

    def find_beside(self, includer: int, spelling: Spelling) -> str | None:
        """Return the listed path that a name in quotes finds from its includer's folder, if any."""
        if not spelling.is_quoted:
            return None
        return self._spellings.beside(spelling.text, self._paths[includer])

    def is_self_include(self, file: int, spelled: str) -> bool:
        """Whether a header spells its own path, from a root through which others are found too."""
        path = self._paths[file]
        return (
            "/" in spelled
            and not is_platform_header(spelled)
            and self._spellings.fitting(spelled) == (path,)
            and len(self._paths_by_root.get(_include_root(path, spelled), ())) > 1
        )

    def is_on_include_path(self, path: str, spelled: str) -> bool:
        """Whether the folder from which `spelled` would find `path` is a known include root."""
        return _include_root(path, spelled) in self._paths_by_root

    @cached_property
    def knows_all_modules(self) -> bool:
        """Whether there is a listing of every file that may declare a module."""
        units = [file for file, path in enumerate(self._paths) if is_module_unit(path)]
        if not units:  # Modules may then be declared in files with the usual extensions.
            units = [file for file, path in enumerate(self._paths) if is_source_file(path)]
        return all(map(self._evidence.listing, units))

    def external_kinds(self) -> ExternalKinds:
        """Return the classifier of the includes that lead to no listed file."""
        project_name = self._evidence.file_list.project_name
        return ExternalKinds(
            self._spellings.paths, project_name, self._own_spellings, self._unresolved_spellings
        )

    def _may_mean_outside_header(self, spelling: Spelling, path: str) -> bool:
        """Whether a spelling may mean an unlisted namesake of `path`, its only candidate."""
        if spelling.text.startswith(("..", "/")):
            return True
        root = _include_root(path, spelling.text)
        if is_platform_header(spelling.text):
            return not (spelling.is_quoted and root in self._paths_by_root)
        if spelling.is_quoted:
            return False
        # `<png.h>` is not `lib/png.h` in a library that otherwise writes `<lib/...>`.
        is_only_file_of_root = len(self._paths_by_root.get(root, ())) <= 1
        return is_only_file_of_root and root in self._spelled_folders

    def _may_be_substitute(self, path: str, spelled: str, includer_path: str) -> bool:
        """Whether `path` may be a test double, or the namesake of a generated or unread file."""
        is_for_tests = is_test_or_example(_include_root(path, spelled))
        if is_for_tests and not is_test_or_example(includer_path):
            return True
        return self._version.may_have_unread(spelled)

    def _classify_spellings(self) -> set[_PrefixedInclude]:
        """Collect the own and the unresolved spellings. Return the includes that step 4 may fit."""
        prefixed = set()
        for include in self._seen_includes():
            spelling = include.spelling
            if self.find_beside(include.includer, spelling):
                continue
            candidates = self._spellings.fitting(spelling.text)
            if len(candidates) == 1 and _implies_a_root(spelling.text):
                self._own_spellings.add(OwnSpelling(spelling, candidates[0]))
            elif not candidates:
                self._unresolved_spellings.add(spelling)
                if found := self._spellings.below_dropped_folders(spelling.text):
                    prefixed.add(_PrefixedInclude(include, *found))
        return prefixed

    def _infer_roots(self) -> None:
        for spelling, path in self._own_spellings:
            root = _include_root(path, spelling.text)
            self._paths_by_root[root].add(path)
            *spelled_folders, _name = path.removeprefix(root).split("/")
            folder = root
            for name in spelled_folders:
                folder += f"{name}/"
                self._spelled_folders.add(folder)

    def _infer_omitted_prefixes(self, prefixed: set[_PrefixedInclude]) -> dict[str, bool]:
        """Return the prefixes that the file list may have omitted, and whether each is certain.

        `<fmt/core.h>` with a listed `core.h` looks just like `<sys/time.h>` with a listed `time.h`.
        A link by Doxygen proves a prefix. Otherwise it needs at least half of the spellings with
        its first folder to fit, and is certain only if it leads to more than one file.
        """
        paths_by_prefix: defaultdict[str, set[str]] = defaultdict(set)
        linked, refuted = set(), set()
        for include, prefix, path in prefixed:
            paths_by_prefix[prefix].add(path)
            if include.linked_file == self._file_by_path[path]:
                linked.add(prefix)
            # A header that includes `other/` and its own name wraps another library's header.
            if path == self._paths[include.includer] or is_platform_header(include.spelling.text):
                refuted.add(prefix)
        spellings_by_first_folder: defaultdict[str, set[str]] = defaultdict(set)
        for spelling in self._unresolved_spellings:
            spellings_by_first_folder[spelling.text.partition("/")[0]].add(spelling.text)

        omitted = {}
        for prefix, paths in paths_by_prefix.items():
            spellings = spellings_by_first_folder[prefix.partition("/")[0]]
            if prefix in linked:
                omitted[prefix] = True
            elif prefix not in refuted and 2 * len(paths) >= len(spellings):
                omitted[prefix] = len(paths) > 1
        return omitted

    def _seen_includes(self) -> Iterator[_SeenInclude]:
        file_by_link = self._evidence.file_by_link
        for file in self._evidence.pages:
            if page := self._evidence.page(file):
                for line in page.lines:
                    spelling = Spelling(line.spelled, line.is_quoted)
                    yield _SeenInclude(file, spelling, file_by_link[line.target])
        for file, listing in self._evidence.code_listings():
            for include in listing.includes:
                if include.form in (Form.QUOTES, Form.BRACKETS):
                    linked_file = file_by_link[listing.links.get(include.spelled)]
                    yield _SeenInclude(file, spelling_of(include), linked_file)


def spelling_of(include: IncludeDirective) -> Spelling:
    return Spelling(include.spelled, include.form is Form.QUOTES)


def _include_root(path: str, spelled: str) -> str:
    """Return the folder from which `spelled` finds `path`, with its trailing slash."""
    return path.removesuffix(normal_spelling(spelled))


def _implies_a_root(spelled: str) -> bool:
    """Whether a spelling that fits a listed file is evidence of a folder on the include path."""
    return not (spelled.startswith(".") or is_platform_header(spelled))
