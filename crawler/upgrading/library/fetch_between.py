"""The releases between the two of an upgrade, which tell since when a finding holds."""

from collections.abc import Callable, Iterable, Iterator

from crawler.crawling.partial_site import LazySite
from crawler.model.versions import is_numbered, version_order
from crawler.upgrading.library.fetch_release import FetchedRelease, ReleaseSource
from crawler.upgrading.library.versions import Side


class Between:
    """Only what the cache holds of them is used, since no verdict depends on them."""

    def __init__(
        self,
        site: LazySite,
        source_of: Callable[[str], ReleaseSource],
        old: FetchedRelease,
        new: FetchedRelease,
    ) -> None:
        self._site = site
        self._source_of = source_of
        self._ends = old.version, new.version
        self._numbers = site.project_numbers()
        self._crawled = self._inside(site.crawled_versions())
        self._excerpts: list[str] = []
        self._has_read = False

    @property
    def has_all(self) -> bool:
        """Whether the site has no further release between the two.

        Where its releases are not known, whoever crawled some of them is taken to have crawled all.
        """
        at_hand = {*self._crawled, *self._excerpts}
        known = {name.removesuffix("/html") for name in self._site.known_releases()}
        if not known.issuperset(name.removesuffix("/html") for name in self._ends):
            return bool(at_hand) and at_hand.issuperset(self._inside(self._numbers))
        return {name.removesuffix("/html") for name in at_hand}.issuperset(
            self._inside(filter(is_numbered, known))
        )

    def sides(self) -> Iterator[Side]:
        for version in self._inside({*self._crawled, *self._excerpts}):
            source = self._source_of(version)
            if version in self._excerpts:
                yield source.release.side
            else:
                cached, has_names = source.cached, source.has_asked_for_headers
                yield cached.graph(version), cached.names(version) if has_names else None

    async def read(self, spellings: Iterable[str]) -> bool:
        """Look further, once there are findings. Returns whether that told anything new."""
        if self._has_read:
            return False
        self._has_read, had_all, spellings = True, self.has_all, list(spellings)
        await self._site.note_releases()
        for version in self._inside(self._numbers):
            source = self._source_of(version)
            if source.has_asked_for_headers:
                continue
            await source.read(spellings=spellings, may_fetch=False)
            if source.build and not source.build.lacking:
                self._excerpts.append(version)
        return bool(self._excerpts) or self.has_all != had_all

    def _inside(self, names: Iterable[str]) -> list[str]:
        def order(name: str) -> tuple[object, ...]:
            plain = name.removesuffix("/html")
            return version_order(plain, self._numbers.get(name))

        first, last = map(order, self._ends)
        return sorted((name for name in names if first < order(name) < last), key=order)
