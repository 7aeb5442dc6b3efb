"""Decides which maps, pages, SVGs and listings of a build to read, and reads them.

What is asked for depends on the answers alone, never on their timing. That is why an offline run,
which replays the survey against the cache, gives the same graph.

A file is known by its position in the file list. A *forward* map shows what a file includes, and a
*reverse* map what includes it. A map's name is *derived* from the name of the file's page, or else
*named* by that page, as it must be under `CREATE_SUBDIRS` and `SHORT_NAMES`.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from crawler.aggregate.evidence import UNLISTED, Evidence, Missing, ResolvedMap
from crawler.aggregate.fetch_plan import pages_to_read, svgs_to_read, unchecked_files
from crawler.aggregate.resolver import IncludeResolver
from crawler.aggregate.solver import solve
from crawler.crawling.parse_worker import ParseWorker
from crawler.crawling.resources import Resources
from crawler.doxygen.filelist import FileList
from crawler.doxygen.maps import IncludeMap, parse_map, parse_svg
from crawler.doxygen.page import FilePage, parse_page
from crawler.doxygen.stems import derived_map_name
from crawler.doxygen.texts import listing_parser
from crawler.fetch.outcomes import Expect, Parser
from crawler.fetch.pool import Job, Pool
from crawler.model.options import Options
from crawler.model.paths import is_c_family, is_source_file

T = TypeVar("T")

_DIRECTIONS = (False, True)
"""The values of `reverse`, which also index the lists that have one item for each direction."""
_MAPS_TO_SAMPLE = 16
_LISTINGS_TO_SAMPLE = 10


class _SampleProbe:
    """Holds back requests of one kind until a sample shows that the site has such resources.

    A job that finds its resource calls `open`, which starts all the others. So a site without maps,
    or without listings, gets a few dozen 404s in place of thousands.
    """

    def __init__(self, pool: Pool, sample_size: int) -> None:
        self.is_open = False
        self._sample_size = sample_size
        self._pool = pool
        self._started: set[str] = set()
        self._waiting: dict[str, tuple[Job, int]] = {}
        self._promising: set[str] = set()

    def offer(self, name: str, job: Job, turn: int, *, promising: bool = True) -> None:
        """Start a job if the probe is open, and otherwise hold it back.

        `turn` is the job's priority in the pool. Only a `promising` job may be in a sample.
        """
        if name in self._started:
            return
        self._waiting[name] = job, turn
        if self.is_open:
            self._start(name)
        elif promising:
            self._promising.add(name)

    def sample(self) -> None:
        """Start an even spread of the promising jobs offered since the last sample."""
        names = sorted(self._promising - self._started)
        self._promising.clear()
        count = min(len(names), self._sample_size)
        for position in range(count):
            self._start(names[position * len(names) // count])

    def open(self) -> None:
        """Start every job that was held back, and from now on each one that is offered."""
        self.is_open = True
        for name in list(self._waiting):
            self._start(name)

    def _start(self, name: str) -> None:
        self._started.add(name)
        self._pool.submit(*self._waiting.pop(name))


class Survey:
    """Reads one build: its maps and listings, and then the pages that the maps leave in doubt.

    A file's number is the turn of its jobs in the pool. So maps and listings alternate, and the
    worker has the whole crawl to parse the listings in.
    """

    def __init__(
        self,
        file_list: FileList,
        resources: Resources,
        pool: Pool,
        worker: ParseWorker,
        options: Options,
    ) -> None:
        self.evidence = Evidence(file_list)
        self.maps: dict[str, ResolvedMap | Missing] = {}
        """Every `.map` file asked for, by name."""
        self._files = file_list.files
        self._links = file_list.links
        self._resources = resources
        self._pool = pool
        self._worker = worker
        self._options = options
        self._derived_probes = [_SampleProbe(pool, _MAPS_TO_SAMPLE) for _ in _DIRECTIONS]
        self._named_probe = _SampleProbe(pool, _MAPS_TO_SAMPLE)
        # Two probes, since by default Doxygen has listings only of headers.
        self._header_listing_probe = _SampleProbe(pool, _LISTINGS_TO_SAMPLE)
        self._other_listing_probe = _SampleProbe(pool, _LISTINGS_TO_SAMPLE)
        self._derived_names = [
            [file.page and derived_map_name(file.page, reverse=reverse) for file in self._files]
            for reverse in _DIRECTIONS
        ]
        """For each direction, the derived name of each file's map, if the file has a page."""
        self._seen_included: set[int | None] = {None, UNLISTED}
        """The files seen in a forward map, and the two values that stand for no listed file."""
        self._pages_asked: set[int] = set()
        self._svgs: dict[tuple[int, bool], ResolvedMap | None] = {}
        self._inline_maps: dict[tuple[int, bool], ResolvedMap] = {}

    async def run(self) -> IncludeResolver:
        """Read all that the options and the answers call for, and return the resolver over it."""
        for file in range(len(self._files)):
            self._offer_derived(file, reverse=False)
        for file, listed in enumerate(self._files):
            # Sources are seldom included; their reverse maps are asked for when they are.
            if not is_source_file(listed.name):
                self._offer_derived(file, reverse=True)
            pages = self._options.pages
            if pages == "all" or (pages == "auto" and self.wants_everything_of(file)):
                self._ask_for_page(file)
            if listed.source and self._options.listing_mode != "none":
                self._offer_listing(file, listed.source)

        resolver = await self._read_maps_and_pages()
        solution = resolver.solution
        if self._options.pages != "none":
            solution = solution.with_unchecked(unchecked_files(resolver))
        return IncludeResolver(self.evidence, solution)

    def wants_everything_of(self, file: int) -> bool:
        """Whether the options insist on a file's listing and page, so that a 404 is a failure."""
        mode = self._options.listing_mode
        return mode == "all" or (mode == "headers" and self._is_header(file))

    def _is_header(self, file: int) -> bool:
        name = self._files[file].name
        return is_c_family(name) and not is_source_file(name)

    async def _read_maps_and_pages(self) -> IncludeResolver:
        """Fetch and solve in turn, until the solution calls for nothing more."""
        solution = None
        while True:
            await self._drain()
            if self._choose_maps() or solution is None:
                solution = solve(self.evidence)
            is_disowned = self.evidence.maps_may_be_stale()
            resolver = IncludeResolver(
                self.evidence, solution.without_proofs() if is_disowned else solution
            )
            if not self._ask_for_more(resolver):
                return resolver

    async def _drain(self) -> None:
        """Run the samples and all the jobs that they lead to, until the pool is idle."""
        probes = (
            *self._derived_probes,
            self._named_probe,
            self._other_listing_probe,
            self._header_listing_probe,
        )
        while True:
            for probe in probes:
                probe.sample()
            if self._pool.is_idle:
                return
            await self._pool.drain()
            if self._has_unmapped_includers():
                for file in range(len(self._files)):
                    self._offer_derived(file, reverse=True, promising=False)

    def _has_unmapped_includers(self) -> bool:
        """Whether some includes show in no forward map, so that any file may be included."""
        unmapped = {
            file
            for file, name in enumerate(self._derived_names[False])
            if self.maps.get(name or "", Missing.ABSENT) is Missing.ABSENT
        }
        return any(file.page is None for file in self._files) or any(
            isinstance(resolved, ResolvedMap)
            and resolved.reverse
            and resolved.root_candidates & unmapped
            for resolved in self.maps.values()
        )

    def _ask_for_more(self, resolver: IncludeResolver) -> bool:
        """Queue the pages, or else the SVGs, that may settle more. Return whether there are any."""
        if self._options.pages == "none":
            return self._ask_for_all_maps()
        if pages := pages_to_read(resolver) - self._pages_asked:
            for file in sorted(pages):
                self._ask_for_page(file)
            return True
        svgs = {graph: name for graph, name in svgs_to_read(resolver) if graph not in self._svgs}
        for (file, reverse), name in svgs.items():
            self._pool.submit(partial(self._read_svg, file, reverse, name))
        return bool(svgs)

    def _ask_for_all_maps(self) -> bool:
        """Queue the maps that the samples held back, and return whether there are any.

        With no page to name them, a few maps among many files are found only by asking.
        """
        forward, reverse = self._derived_probes
        forward.open()
        if not self.evidence.resolved_maps():
            reverse.open()
        return not self._pool.is_idle

    def _offer_derived(self, file: int, *, reverse: bool, promising: bool = True) -> None:
        if name := self._derived_names[reverse][file]:
            probe = self._derived_probes[reverse]
            job = partial(self._read_map, file, reverse, name, probe)
            probe.offer(name, job, file, promising=promising)

    async def _read_map(self, file: int, reverse: bool, name: str, probe: _SampleProbe) -> None:
        parse = partial(parse_map, max_boxes=self._options.max_boxes, links=self._links)
        parsed = await self._resources.get(name, parse, Expect.LIKELY)
        if isinstance(parsed, Missing):
            self.maps[name] = parsed
            if not reverse and self._options.pages == "auto":
                self._ask_for_page(file)
            return
        resolved = self.maps[name] = self.evidence.resolve_map(file, parsed, reverse=reverse)
        probe.open()
        if not reverse:
            for included in set(resolved.files) - self._seen_included:
                self._seen_included.add(included)
                assert included is not None
                self._offer_derived(included, reverse=True)

    def _ask_for_page(self, file: int) -> None:
        if (name := self._files[file].page) and file not in self._pages_asked:
            self._pages_asked.add(file)
            self._pool.submit(partial(self._read_page, file, name), file)

    async def _read_page(self, file: int, name: str) -> None:
        ending = self.evidence.file_list.ending
        parse = partial(
            parse_page,
            page=name,
            file_name=self._files[file].name,
            ending=ending,
            links=self._links,
        )
        page = self.evidence.pages[file] = await self._get_parsed_by_worker(
            name, parse, Expect.PRESENT
        )
        if isinstance(page, Missing):
            return
        for included in self.evidence.linked_files(page):
            self._offer_derived(included, reverse=True, promising=False)
        for reverse in _DIRECTIONS:
            figure = page.figure(reverse=reverse)
            if figure and figure.map_name == self._derived_names[reverse][file]:
                self._offer_derived(file, reverse=reverse)
            elif figure:
                job = partial(self._read_map, file, reverse, figure.map_name, self._named_probe)
                self._named_probe.offer(figure.map_name, job, file)

    def _offer_listing(self, file: int, name: str) -> None:
        probe = self._header_listing_probe if self._is_header(file) else self._other_listing_probe
        job = partial(self._read_listing, file, name, probe)
        if self.wants_everything_of(file):
            self._pool.submit(job, file)
        elif self._resources.manifest.reads_listings:
            probe.offer(name, job, file)
        elif self._resources.holds(name):  # A crawl that asked for few listings lacks no other.
            self._pool.submit(job, file)

    async def _read_listing(self, file: int, name: str, probe: _SampleProbe) -> None:
        parse = listing_parser(self.evidence.file_list, self._files[file])
        expect = Expect.LIKELY if self.wants_everything_of(file) else Expect.OPTIONAL
        listing = self.evidence.listings[file] = await self._get_parsed_by_worker(
            name, parse, expect
        )
        if not isinstance(listing, Missing):
            probe.open()

    async def _get_parsed_by_worker(
        self, name: str, parse: Callable[[bytes], T], expect: Expect
    ) -> T | Missing:
        """Get a page or a listing. A map is parsed sooner than it is sent to the worker."""
        in_worker: Parser[T] = partial(self._worker.parse, parse)
        return await self._resources.get(name, in_worker, expect)

    async def _read_svg(self, file: int, reverse: bool, name: str) -> None:
        """Read a graph from its SVG. An interactive SVG has the plain one beside it as `_org`."""
        self._svgs[file, reverse] = None
        for candidate in (name, name.removesuffix(".svg") + "_org.svg"):
            parse = partial(parse_svg, name=candidate, links=self._links)
            parsed = await self._resources.get(candidate, parse, Expect.LIKELY)
            if isinstance(parsed, IncludeMap):
                self._svgs[file, reverse] = self.evidence.resolve_map(file, parsed, reverse=reverse)
            if parsed is not None:
                return

    def _choose_maps(self) -> bool:
        """Give the evidence each file's best map so far. Return whether any of them changed."""
        evidence = self.evidence
        shows_figures = evidence.shows_figures()
        wants_inline = not evidence.has_include_lists() or any(
            file.page is None for file in self._files
        )
        changed = False
        for reverse in _DIRECTIONS:
            chosen = evidence.maps(reverse=reverse)
            for file, derived in enumerate(self._derived_names[reverse]):
                best = self.maps.get(derived or "")
                page = evidence.page(file)
                if page and shows_figures:
                    best = self._map_on_page(file, reverse, page, wants_inline, best)
                previous = chosen.get(file)
                if best is not None and best is not previous:
                    changed |= isinstance(best, ResolvedMap) or isinstance(previous, ResolvedMap)
                    chosen[file] = best
        return changed

    def _map_on_page(
        self,
        file: int,
        reverse: bool,
        page: FilePage,
        wants_inline: bool,
        derived: ResolvedMap | Missing | None,
    ) -> ResolvedMap | Missing | None:
        """Return the best form of the graph that a file's page shows: SVG, `.map` or inline map.

        The inline map is used only with `wants_inline`. `derived` is the outcome for the map's
        derived name.
        """
        figure = page.figure(reverse=reverse)
        if figure is None:  # A map that its own page does not show is left from an older build.
            return Missing.FAILED if derived is Missing.FAILED else Missing.ABSENT
        named = self.maps.get(figure.map_name)
        if svg := self._svgs.get((file, reverse)):
            return svg
        if named not in (None, Missing.ABSENT) or not (wants_inline and figure.inline_map):
            return named
        if (file, reverse) not in self._inline_maps:
            resolved = self.evidence.resolve_map(file, figure.inline_map, reverse=reverse)
            self._inline_maps[file, reverse] = resolved
        return self._inline_maps[file, reverse]
