"""What a set of the user's includes supplies, with the old version and with the new."""

from functools import cache, cached_property

from crawler.analysis.graph.walks import bit_set
from crawler.analysis.symbols.provides import Provided
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.static.inclusion import Nodes, Visible

_STANDALONE = "absl benchmark boost catch.hpp catch2 cmocka.h doctest doctest.h gmock gtest"
"""Libraries that include no other library unless they are told to."""


class VisibleSymbols:
    """Includes that name none of the user's files. One that moved counts as its successor."""

    def __init__(self, versions: Versions, nodes: Nodes, visible: Visible) -> None:
        def headers(bits: int) -> list[Header]:
            return list(map(versions.header, nodes.spellings_in(bits)))

        self._versions = versions
        self.old_headers = headers(visible.old)
        self.sure = headers(visible.sure)
        self.maybe = headers(visible.maybe)
        """With those that are sure."""

    @cached_property
    def old(self) -> Provided:
        """The code is taken to compile with the old version, so whatever it may include counts."""
        paths = (path for header in self.old_headers for path in header.old)
        return self._versions.old.providers.through(paths)

    @cached_property
    def new(self) -> Provided:
        sure = {header.new[0] for header in self.sure if len(header.new) == 1}
        maybe = {path for header in self.maybe for path in header.new}
        return self._versions.new.providers.through(sure, maybe - sure)

    def in_release(self, release: Release) -> Provided:
        """What the same includes supply in a release between the two."""
        spell = self._versions.new.spell
        return release.providers.through(
            path
            for header in self.old_headers
            for path in release.paths_of(header.spelled)
            or [path for new in header.new for path in release.paths_of(spell(new))]
        )

    @cached_property
    def unlisted(self) -> Header | None:
        """A header of the library that the new site does not show."""
        return next((header for header in self.maybe if header.fate is Fate.UNLISTED), None)


class Supplies:
    """Many lines have the same includes before them, and share one `VisibleSymbols`."""

    def __init__(self, versions: Versions, nodes: Nodes) -> None:
        self._nodes = nodes
        headers = list(map(versions.header, nodes.spellings))
        outside = (Fate.PLATFORM, Fate.DEPENDENCY, Fate.FOREIGN)
        self.library = bit_set(n for n, each in enumerate(headers) if each.fate not in outside)
        # What another library's headers include and we do not find is that library's own affair.
        own = {each.spelled for file in nodes.files if file.is_checked for each in file.includes}
        self._unread = bit_set(
            number
            for number, header in enumerate(headers)
            if header.fate is Fate.FOREIGN
            and header.spelled in own
            and header.spelled.partition("/")[0] not in _STANDALONE.split()
        )
        self._of = cache(lambda visible: VisibleSymbols(versions, nodes, visible))

    def of(self, visible: Visible) -> VisibleSymbols:
        return self._of(visible.only(self.library))

    def unread(self, visible: Visible) -> str | None:
        """A header that is neither on disk nor on the site, and may include the library."""
        return next(iter(self._nodes.spellings_in(visible.maybe & self._unread)), None)
