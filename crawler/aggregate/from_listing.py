"""A file's includes by its listing, which overrules the maps and adds to its page."""

from collections import defaultdict
from collections.abc import Sequence

from crawler.aggregate.file_includes import FileIncludes
from crawler.aggregate.resolve import Resolution, Resolver
from crawler.cpp.directives import Form, IncludeDirective
from crawler.doxygen.listing import Listing
from crawler.model.external_kinds import Spelling
from crawler.model.known_headers import is_platform_header
from crawler.model.reasons import Reason


class ListingReader:
    """Decides one file from its listing, and from the verdict that maps and pages gave."""

    def __init__(
        self, file: int, before: FileIncludes, paths: Sequence[str], resolver: Resolver
    ) -> None:
        self._file = file
        self._before = before
        self._paths = paths
        self._resolver = resolver
        self._verdict = FileIncludes(
            on_page=before.on_page, in_listing={}, includes_itself=before.includes_itself
        )

    def verdict(self, listing: Listing) -> FileIncludes:
        verdict = self._verdict
        # An include that stands both inside and outside a branch has the line of the latter.
        includes = sorted(listing.includes, key=lambda include: include.condition is not None)
        resolved = [(include, self._resolve(include)) for include in includes]
        if verdict.on_page is None:
            self._read_beside_maps(resolved)
        else:
            self._read_beside_page(resolved, verdict.on_page)
        verdict.conditional = [
            (include, resolution)
            for include, resolution in sorted(verdict.conditional, key=lambda pair: pair[0].line)
            if include.spelled not in verdict.externals
            and not (len(resolution.files) == 1 and resolution.files[0] in verdict.proven)
        ]
        if verdict.possible:
            verdict.doubt(Reason.UNLINKED)
        return verdict

    def _resolve(self, include: IncludeDirective) -> Resolution:
        if include.form is Form.MACRO:
            return Resolution()
        is_plain = include.keyword != "#include_next"
        if is_plain and self._resolver.names_itself(self._file, include.spelled):
            return Resolution((self._file,), is_certain=True)
        return self._resolver.resolve(self._file, include.spelled, include.form)

    def _read_beside_maps(self, resolved: list[tuple[IncludeDirective, Resolution]]) -> None:
        """The maps say which branches Doxygen took, and which of several namesakes it found."""
        drawn = self._before.proven
        unexplained = drawn.difference(*(r.files for _, r in resolved if r.is_certain))
        by_name: defaultdict[str, list[int]] = defaultdict(list)
        for target in sorted(unexplained):
            by_name[_base_name(self._paths[target])].append(target)
        macros = [include for include, _ in resolved if include.form is Form.MACRO]
        for include, resolution in resolved:
            namesakes = by_name[_base_name(include.spelled)]
            unexplained.difference_update(namesakes, resolution.files)
            if include.form is not Form.MACRO:
                found = self._as_drawn(include, resolution, namesakes)
                self._add(include, found, is_taken=found.is_certain and found.files[0] in drawn)
        if macros:  # What else the map draws is what Doxygen took the macros for.
            self._verdict.proven |= unexplained
            for include in macros if len(macros) > len(unexplained) else ():
                self._add(include, Resolution())
        else:
            for path in (self._paths[target] for target in sorted(unexplained)):
                self._note(f"a map has it include {path}, but its listing does not")

    def _as_drawn(
        self, include: IncludeDirective, resolution: Resolution, namesakes: list[int]
    ) -> Resolution:
        """`namesakes` are the files of that name which a map draws and no spelling proves."""
        shown = [each for each in namesakes if each in resolution.files] or namesakes
        if resolution.is_certain:
            is_denied = self._map_denies(include, resolution.files[0])
            return resolution._replace(is_certain=not is_denied)
        if len(shown) != 1:
            return resolution
        if is_platform_header(include.spelled) and self._before.status != "known":
            return resolution  # A reverse map draws `<time.h>` to any file of that name.
        return self._checked(include, Resolution((shown[0],), is_certain=True))

    def _map_denies(self, include: IncludeDirective, target: int) -> bool:
        """Whether the file's own map lacks a `target` that Doxygen would have drawn.

        Then it may have found another file of that name, such as a generated `config.h`.
        """
        before = self._before
        if include.condition or _is_never_on_pages(include) or before.status == "unknown":
            return False
        if target in before.proven or target in before.possible:
            return False
        spelling = Spelling(include.spelled, include.form is Form.QUOTES)
        return self._resolver.has_page(target) and not self._resolver.beside(self._file, spelling)

    def _read_beside_page(
        self, resolved: list[tuple[IncludeDirective, Resolution]], on_page: dict[str, Resolution]
    ) -> None:
        """The page lists what Doxygen took. Where the two differ otherwise, the file says so."""
        verdict = self._verdict
        only_on_page = self._only_on_page(resolved, on_page)
        macros = sum(include.form is Form.MACRO for include, _ in resolved)
        expands_macros = 0 < macros <= len(only_on_page)
        for include, resolution in resolved:
            if include.form is Form.MACRO and expands_macros:
                continue
            if include.spelled in on_page:
                self._add(include, self._checked(include, on_page[include.spelled]), is_taken=True)
            elif resolution.is_certain and resolution.files[0] in self._before.proven:
                self._add(include, resolution, is_taken=True)
            elif include.condition or _is_never_on_pages(include):
                self._add(include, resolution)
            else:
                self._note(f"its listing includes {include.spelled}, which its page does not list")
                self._add(include, resolution._replace(is_certain=False))
                if len(resolution.files) == 1:
                    verdict.doubt(Reason.LISTING_DIFFERS)
        for spelled in only_on_page:
            if not macros:
                self._note(f"its page lists {spelled}, which its listing does not include")
            external = self._before.externals.get(spelled)
            spelling = external.spelling if external else Spelling(spelled, is_quoted=False)
            verdict.add(spelling, on_page[spelled])

    def _only_on_page(
        self, resolved: list[tuple[IncludeDirective, Resolution]], on_page: dict[str, Resolution]
    ) -> list[str]:
        spellings = {include.spelled for include, _ in resolved}
        files = {(self._file,), *(found.files for _, found in resolved if found.is_certain)}
        return [
            s for s, found in on_page.items() if s not in spellings and found.files not in files
        ]

    def _checked(self, include: IncludeDirective, linked: Resolution) -> Resolution:
        """Doxygen links `<time.h>` to any file of that name, though no compiler would find it."""
        if not (linked.is_certain and include.form is Form.BRACKETS):
            return linked
        (target,), spelled = linked.files, include.spelled
        if not is_platform_header(spelled) or target == self._file:
            return linked
        if self._resolver.is_on_include_path(self._paths[target], spelled):
            return linked
        path = self._paths[target]
        self._note(f"Doxygen links <{spelled}> to {path}, but it may be the system's")
        self._verdict.doubt(Reason.LISTING_DIFFERS)
        return linked._replace(is_certain=False)

    def _add(
        self, include: IncludeDirective, resolution: Resolution, *, is_taken: bool = False
    ) -> None:
        verdict = self._verdict
        if resolution.files == (self._file,):
            return
        if include.condition and not is_taken:
            verdict.conditional.append((include, resolution))
        elif include.form is Form.MACRO:
            verdict.doubt(Reason.COMPUTED)
        elif include.form is Form.MODULE and self._is_unidentified(include, resolution):
            verdict.doubt(Reason.MODULES)
        else:
            spelling = Spelling(include.spelled, include.form is Form.QUOTES)
            verdict.add(spelling, resolution, include)

    def _is_unidentified(self, include: IncludeDirective, resolution: Resolution) -> bool:
        is_missing = not resolution.files and not is_platform_header(include.spelled)
        return is_missing and not self._resolver.knows_all_modules

    def _note(self, note: str) -> None:
        self._verdict.notes.append(note)


def _base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _is_never_on_pages(include: IncludeDirective) -> bool:
    """Imports are on pages from Doxygen 1.9.8 on, and the other two forms not at all."""
    return include.keyword in ("import", "#include_next") or include.form is Form.MACRO
