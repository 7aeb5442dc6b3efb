"""Gets one build's resources: from the cache where that is current, and else from the site.

A body counts as fetched only if it parses. Bodies and absences are stored; failures never are.
"""

import asyncio
from collections.abc import Mapping
from typing import TypeVar

from crawler.aggregate.evidence import Missing
from crawler.discovery.found import FetchedFileList
from crawler.errors import CacheError
from crawler.fetch.fetcher import Getter
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    Absent,
    Expect,
    Failed,
    Fault,
    Fetched,
    Parser,
    Unchanged,
    Validators,
    parse_body,
)
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry, Record

T = TypeVar("T")

_FLUSH_SECONDS = 0.1
"""The most work that a killed process loses."""
_FLUSH_BYTES = 250_000
"""Storing more at once would keep the event loop from the answers that come in meanwhile."""


class Resources:
    """Gets resources from the cache alone. A resource's name is its path in the build's folder."""

    def __init__(
        self, cache: Cache, manifest: Manifest, entries: Mapping[str, ManifestEntry] | None = None
    ) -> None:
        """`entries` are those to answer from. The default is all that the manifest has."""
        self.manifest = manifest
        """The manifest, with the flags that this crawl has set so far."""
        self.failures: dict[str, Failed] = {}
        self._cache = cache
        self._entries = cache.entries(manifest) if entries is None else entries

    def holds(self, name: str) -> bool:
        """Whether the cache knows the resource's body, or that the site has none."""
        return name in self._entries

    def read(self, name: str) -> bytes | None:
        """Return a resource's cached body, or None if it is absent, unknown or damaged."""
        entry = self._entries.get(name)
        return self._cache.bodies.read(entry.body) if entry and entry.body else None

    async def _from_cache(self, name: str, parse: Parser[T]) -> Fetched[T] | Absent | Failed:
        entry = self._entries.get(name)
        if entry is None:
            return Failed(Fault.NOT_CACHED, "it is not in the cache")
        if entry.body is None:
            return Absent()
        body = self._cache.bodies.read(entry.body)
        if body is None:
            return Failed(Fault.NOT_CACHED, "its cached copy is damaged")
        return await parse_body(name, body, parse)

    async def get(self, name: str, parse: Parser[T], expect: Expect) -> T | Missing:
        """Return a parsed resource, or `Missing`. A failure's cause goes into `failures`.

        `expect` tells a fetcher how likely the resource is to exist.
        """
        return self._value_of(name, await self._from_cache(name, parse))

    def _value_of(self, name: str, outcome: Fetched[T] | Absent | Failed) -> T | Missing:
        if isinstance(outcome, Fetched):
            return outcome.value
        if isinstance(outcome, Absent):
            return Missing.ABSENT
        self.failures[name] = outcome
        return Missing.FAILED


class LiveResources(Resources):
    """Gets resources from the cache or the site, and stores what it fetches in `manifest`.

    It takes `current` entries as they are, revalidates `older` ones with a conditional request, and
    fetches the rest.
    """

    def __init__(
        self,
        cache: Cache,
        manifest: Manifest,
        fetcher: Getter,
        current: Mapping[str, ManifestEntry],
        older: Mapping[str, ManifestEntry],
    ) -> None:
        super().__init__(cache, manifest, current)
        self.saw_new_content = False
        """Some resource differs from its entry in `older`."""
        self._fetcher = fetcher
        self._older = older
        self._unsaved: dict[str, Record] = {}
        self._unsaved_bytes = 0
        self._timer: asyncio.TimerHandle | None = None
        self._write_error: CacheError | None = None

    async def get(self, name: str, parse: Parser[T], expect: Expect) -> T | Missing:
        outcome = await self._from_cache(name, parse)
        if isinstance(outcome, Failed):
            outcome = await self._fetch(name, parse, expect)
        return self._value_of(name, outcome)

    async def _fetch(
        self, name: str, parse: Parser[T], expect: Expect
    ) -> Fetched[T] | Absent | Failed:
        entry, path = self._older.get(name), self.manifest.folder + name
        has_cached_body = entry and entry.body and self._cache.bodies.holds(entry.body)
        validators = _validators_of(entry) if entry and has_cached_body else NO_VALIDATORS
        answer = await self._fetcher.get(path, parse, validators, expect)
        if isinstance(answer, Failed):
            return answer
        # Read only now, so that a request in flight holds one body at most.
        cached_body = self._cache.bodies.read(entry.body) if entry and entry.body else None
        if isinstance(answer, Unchanged):
            answer = await parse_body(name, cached_body or b"", parse, validators)
        if isinstance(answer, Failed):
            return answer
        if entry and await _has_changed(entry, cached_body, answer, parse):
            self.saw_new_content = True
            self.manifest = self.manifest._replace(saw_change=True, is_provisional=True)
        if isinstance(answer, Fetched):
            self._store(name, Record(answer.body, *answer.validators))
        else:
            self._store(name, Record(None))
        return answer

    def store_file_list(self, found: FetchedFileList) -> None:
        """Store the documents of the file list, which were fetched before this crawl began."""
        for name, part in found.parts.items():
            self._store(name, Record(part.body, *part.validators))

    def _store(self, name: str, record: Record) -> None:
        """Queue a record for the cache. Records are written in batches, by size or by a timer."""
        self._unsaved[name] = record
        self._unsaved_bytes += len(record.content or b"")
        if self._write_error or self._unsaved_bytes >= _FLUSH_BYTES:
            self.flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(
                _FLUSH_SECONDS, self._flush_on_timer
            )

    def end_pass(self) -> None:
        """Store what was fetched, and take it as current for a further pass."""
        self.flush()
        self._entries, self.failures = self._cache.entries(self.manifest), {}

    def flush(self) -> None:
        """Write the queued records to the cache now."""
        if self._timer:
            self._timer.cancel()
        self._timer = None
        batch, self._unsaved = self._unsaved, {}
        self._unsaved_bytes = 0
        if self._write_error:
            raise self._write_error
        if batch:
            self._cache.record(self.manifest, batch)

    def _flush_on_timer(self) -> None:
        try:
            self.flush()
        except CacheError as error:
            self._write_error = error  # A timer has no caller; the next write raises it.


async def _has_changed(
    entry: ManifestEntry,
    cached_body: bytes | None,
    outcome: Fetched[T] | Absent,
    parse: Parser[T],
) -> bool:
    """Whether a fetched resource differs from its cached entry.

    The parsed values are compared, since some hosts give every file a new `ETag` on each deploy,
    and others put a new token into every page that they send.
    """
    if isinstance(outcome, Absent) or entry.body is None:
        return isinstance(outcome, Absent) != (entry.body is None)
    if cached_body is None:  # It is damaged, so only its validators can tell.
        return outcome.validators != _validators_of(entry)
    if outcome.body == cached_body:
        return False
    before = await parse_body(outcome.name, cached_body, parse)
    return not (isinstance(before, Fetched) and before.value == outcome.value)


def _validators_of(entry: ManifestEntry) -> Validators:
    return Validators(entry.etag, entry.last_modified)
