"""Follows includes from listing to listing, and reads nothing else of a build."""

from collections.abc import Iterable, Iterator
from functools import partial

from crawler.aggregate.assemble import assemble
from crawler.aggregate.evidence import Evidence, Missing
from crawler.aggregate.resolve import Resolver
from crawler.aggregate.resolver import IncludeResolver
from crawler.aggregate.solver import solve
from crawler.cpp.directives import Form
from crawler.cpp.spellings import Spellings
from crawler.crawling.resources import Resources
from crawler.doxygen.filelist import FileList
from crawler.doxygen.listing import Listing, listing_text, parse_listing
from crawler.doxygen.page import parse_page
from crawler.fetch.outcomes import Expect
from crawler.fetch.pool import Pool
from crawler.model.external_kinds import ExternalKinds, OwnSpelling, Spelling
from crawler.model.graph import Graph, Version
from crawler.model.known_headers import is_platform_header
from crawler.model.languages import is_c_family
from crawler.model.site import Site
from crawler.store.rows import Manifest


class PartialBuild:
    """The files of one build that some includes lead to, under any `#if`."""

    def __init__(self, manifest: Manifest, file_list: FileList) -> None:
        self.manifest = manifest
        self.texts: dict[str, str] = {}
        self._evidence = Evidence(file_list)
        self._files = file_list.files
        self._number = {file.path: number for number, file in enumerate(self._files)}
        self._spellings = Spellings(self._number)
        self._no_maps = solve(self._evidence)
        self._resolver = IncludeResolver(self._evidence, self._no_maps)
        self._reached: set[int] = set()

    def paths_of(self, spelled: str) -> list[str]:
        """Every listed file that an include in the user's code may name."""
        fitting = self._spellings.fitting(spelled)
        if is_platform_header(spelled):  # `<time.h>` does not name `include/lib/time.h`.
            return [path for path in fitting if self._spellings.spelling_of(path) == spelled]
        return list(fitting or (self._spellings.below_dropped_folders(spelled) or ())[1:])

    def listed(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that the file list has."""
        return [path for path in paths if path in self._number]

    def paths_listed_in(self, resources: Iterable[str]) -> list[str]:
        """The files whose listings are among these."""
        names = set(resources)
        return [file.path for file in self._files if file.source in names]

    async def follow(
        self, paths: Iterable[str], resources: Resources, pool: Pool, *, with_pages: bool
    ) -> None:
        """Read `paths` and all that they include.

        Only a file's page says which branches Doxygen took, and which of several namesakes it
        found. `with_pages` reads it where the listing leaves that open.
        """
        wanted = {self._number[path] for path in self.listed(paths)}
        while True:
            pages = set(self._open_files()) - self._evidence.pages.keys() if with_pages else set()
            pages = {file for file in pages if self._files[file].page}
            listings = wanted.union(self._included_files()) - self._reached
            if not (listings or pages):
                return
            self._reach(listings, self._resolver.resolver, resources, pool)
            for file in sorted(pages):
                pool.submit(partial(self._read_page, file, resources))
            await pool.drain()
            # Each spelling that is seen tells more of the include path.
            self._resolver = IncludeResolver(self._evidence, self._no_maps)

    def graph(self) -> Graph:
        """It has every listed file. One that was not read has the status `unknown`."""
        manifest, listed = self.manifest, self._evidence.file_list
        site = Site(manifest.site)
        version = Version(
            manifest.version, listed.project_number, listed.generator, False, listed.project_name
        )
        return assemble(
            self._resolver, site.url, version, lambda page: site.url_of(manifest.folder + page)
        )

    @property
    def reached(self) -> set[str]:
        return {self._files[file].path for file in self._reached}

    @property
    def lacking(self) -> list[str]:
        """The files whose page or listing could not be had, though the file list leads to it."""
        evidence = self._evidence
        files = {file for file, page in evidence.pages.items() if page is Missing.FAILED}
        for file, listing in evidence.listings.items():
            is_promised = evidence.file_list.promises_listing(self._files[file])
            if listing is Missing.FAILED or (listing is Missing.ABSENT and is_promised):
                files.add(file)
        return [self._files[file].path for file in sorted(files)]

    @property
    def has_listings(self) -> bool:
        """Whether the site gives any, as far as its file list and the files reached tell."""
        is_offered = any(file.source for file in self._files)
        return bool(self.texts) or (is_offered and not self.without_listing)

    @property
    def without_listing(self) -> set[str]:
        """The files reached of which the site has no listing."""
        listings = self._evidence.listings
        absent = (f for f in self._reached if listings.get(f, Missing.ABSENT) is Missing.ABSENT)
        return {self._files[file].path for file in absent}

    @property
    def needing_maps(self) -> set[str]:
        """The files of which a listing leaves something open, and no page settles it."""
        by_file = self._resolver.by_file
        return {self._files[f].path for f in self._open_files() if by_file[f].on_page is None}

    @property
    def with_unsure_externals(self) -> set[str]:
        """The files with an external header that other files' spellings may show to be our own.

        `<export.h>` passes for the library's if any file writes `<name.h>` for a listed header.
        """
        listed, paths = self._evidence.file_list, self._spellings.paths
        spelled = [
            (self._files[file].path, Spelling(include.spelled, include.form is Form.QUOTES))
            for file, listing in self._evidence.read_listings()
            for include in listing.includes
            if not (is_platform_header(include.spelled) or self.paths_of(include.spelled))
        ]
        if not spelled:
            return set()
        every_way = (
            OwnSpelling(Spelling(path.split("/", depth)[-1], is_quoted=False), path)
            for path in paths
            for depth in range(path.count("/") + 1)
        )
        most = ExternalKinds(paths, listed.project_name, every_way)
        one_way = [OwnSpelling(Spelling(self._files[0].path, is_quoted=True), self._files[0].path)]
        in_brackets = (spelling._replace(is_quoted=False) for _, spelling in spelled)
        least = ExternalKinds(paths, listed.project_name, one_way, in_brackets)
        return {
            path
            for path, spelling in spelled
            if most.kind_of(spelling, path) != least.kind_of(spelling, path)
        }

    def _reach(
        self, files: Iterable[int], resolver: Resolver, resources: Resources, pool: Pool
    ) -> None:
        for file in sorted(set(files) - self._reached):
            self._reached.add(file)
            if self._files[file].source:
                pool.submit(partial(self._read_listing, file, resolver, resources, pool))

    async def _read_listing(
        self, file: int, resolver: Resolver, resources: Resources, pool: Pool
    ) -> None:
        listed, file_list = self._files[file], self._evidence.file_list
        name = listed.source or ""

        def parse(body: bytes) -> tuple[Listing, str | None]:
            listing = parse_listing(body, name, listed.name, file_list.ending, file_list.links)
            has_text = is_c_family(listed.name) and not listing.doubt
            return listing, listing_text(body) if has_text else None

        found = await resources.get(name, parse, Expect.LIKELY)
        if isinstance(found, Missing):
            self._evidence.listings[file] = found
            return
        listing, text = found
        self._evidence.listings[file] = listing
        if text is not None:
            self.texts[listed.path] = text
        for include in listing.includes:
            if include.form is not Form.MACRO:
                named = resolver.resolve(file, include.spelled, include.form)
                self._reach(named.files if named.is_certain else (), resolver, resources, pool)

    async def _read_page(self, file: int, resources: Resources) -> None:
        listed, file_list = self._files[file], self._evidence.file_list
        name = listed.page or ""
        parse = partial(
            parse_page,
            page=name,
            file_name=listed.name,
            ending=file_list.ending,
            links=file_list.links,
        )
        self._evidence.pages[file] = await resources.get(name, parse, Expect.PRESENT)

    def _included_files(self) -> Iterator[int]:
        for file in self._reached:
            includes = self._resolver.by_file[file]
            yield from includes.proven | includes.possible
            for external in includes.externals.values():
                yield from external.candidates
            for _, resolution in includes.conditional:
                yield from resolution.files

    def _open_files(self) -> Iterator[int]:
        """Those of which Doxygen's own reading may say more than the text does."""
        for file, listing in self._evidence.read_listings():
            includes = self._resolver.by_file[file]
            linked = {self._evidence.file_of[link] for link in listing.links.values()}
            if (
                includes.status != "known"
                or includes.conditional
                or any(external.candidates for external in includes.externals.values())
                or any(self._files[each].page for each in includes.proven - linked)
                or linked - includes.proven - {file}
            ):
                yield file
