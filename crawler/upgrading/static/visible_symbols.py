"""What a set of the user's includes provides, with the old version and with the new."""

from functools import cache, cached_property

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.walks import bit_set
from crawler.analysis.symbols.prefixes import owner_of
from crawler.analysis.symbols.provides import Provided
from crawler.cpp.directives import Form
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.static.inclusion import Nodes, Visible

_STANDALONE = frozenset("absl benchmark boost catch catch2 cmocka doctest gmock gtest".split())  # noqa: SIM905
"""Libraries that include no other library unless they are told to."""


class VisibleSymbols:
    """The library's headers that come before a line. One that moved counts as its successor."""

    def __init__(self, versions: Versions, nodes: Nodes, visible: Visible) -> None:
        self._versions = versions
        self.old_headers, self._sure, self._maybe = (
            list(map(versions.header, nodes.spellings_in(bits))) for bits in visible
        )

    @cached_property
    def old(self) -> Provided:
        """The code is taken to compile with the old version, so whatever it may include counts."""
        paths = (path for header in self.old_headers for path in header.old)
        return self._versions.old.providers.through(paths)

    @cached_property
    def new(self) -> Provided:
        sure = {header.new[0] for header in self._sure if len(header.new) == 1}
        maybe = {path for header in self._maybe for path in header.new}
        return self._versions.new.providers.through(sure, maybe - sure)

    def in_release(self, release: Release) -> Provided:
        """What the same includes provide in a release between the two."""
        spell = self._versions.new.spell
        return release.providers.through(
            path
            for header in self.old_headers
            for path in release.paths_of(header.spelled)
            or [path for new in header.new for path in release.paths_of(spell(new))]
        )

    @cached_property
    def unlisted(self) -> Doubt | None:
        """That one of the headers is not on the new site, and so may provide anything."""
        hidden = (header for header in self._maybe if header.fate is Fate.UNLISTED)
        return next((Doubt("not_on_site", "", header.spelled) for header in hidden), None)

    @cached_property
    def dependencies(self) -> set[str]:
        """The libraries that these headers include, which therefore do not include this one."""
        return set(map(owner_of, (*self.old.possible_externals, *self.new.possible_externals)))


class Includes:
    """Sorts the includes that name none of the user's files: the library's, and the others."""

    def __init__(self, versions: Versions, nodes: Nodes) -> None:
        self.nodes = nodes
        self.headers: list[Header] = list(map(versions.header, nodes.spellings))
        outside = (Fate.PLATFORM, Fate.FOREIGN)
        self._library = bit_set(n for n, h in enumerate(self.headers) if h.fate not in outside)
        # What another library's headers include and we do not find is that library's own affair.
        own = [each for file in nodes.files if file.is_checked for each in file.includes]
        spellings = {each.spelled for each in own if owner_of(each.spelled) not in _STANDALONE}
        self._not_found = bit_set(
            number
            for number, header in enumerate(self.headers)
            if header.fate is Fate.FOREIGN and header.spelled in spellings
        )
        self._bracketed = {each.spelled for each in own if each.directive.form is Form.BRACKETS}
        self._symbols = cache(lambda visible: VisibleSymbols(versions, nodes, visible))

    def symbols(self, visible: Visible) -> VisibleSymbols:
        """Many lines have the same includes before them, and share one answer."""
        return self._symbols(visible.only(self._library))

    def outside(self, visible: Visible) -> tuple[str, ...]:
        return tuple(self.nodes.spellings_in(visible.maybe & ~self._library))

    def not_found(self, visible: Visible) -> list[str]:
        """The headers that are neither on disk nor on the site, and may include the library."""
        spellings = self.nodes.spellings_in(visible.maybe & self._not_found)
        return [s for s in spellings if owner_of(s) not in self.symbols(visible).dependencies]

    def may_be_the_users(self, spelled: str) -> bool:
        """A header in quotes or behind a macro may be one that the user's build generates."""
        return spelled not in self._bracketed
