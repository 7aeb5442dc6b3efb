"""One build's resources: from the cache where that is current, else from the fetcher into it."""

import asyncio
from collections.abc import Mapping
from typing import TypeVar

from crawler.aggregate.evidence import Missing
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
    checked,
)
from crawler.store.cache import Cache
from crawler.store.rows import Manifest, ManifestEntry, Record

T = TypeVar("T")

_FLUSH_SECONDS = 0.1
"""The most work that a killed process loses."""
_FLUSH_BYTES = 250_000
"""Storing more at once would keep the event loop from the answers that come in meanwhile."""


class Resources:
    """Answers from a manifest's entries alone."""

    def __init__(
        self, cache: Cache, manifest: Manifest, entries: Mapping[str, ManifestEntry] | None = None
    ) -> None:
        """`entries` are those to answer from. The default is all that the manifest has."""
        self.manifest = manifest
        """With its flags as they stand."""
        self.failures: dict[str, Failed] = {}
        self._cache = cache
        self._entries = cache.entries(manifest) if entries is None else entries

    def holds(self, name: str) -> bool:
        """Whether the cache knows the resource's body, or that the site has none."""
        return name in self._entries

    def read(self, name: str) -> bytes | None:
        entry = self._entries.get(name)
        return self._cache.bodies.read(entry.body) if entry and entry.body else None

    async def lookup(self, name: str, parse: Parser[T]) -> Fetched[T] | Absent | Failed:
        entry = self._entries.get(name)
        if entry is None:
            return Failed(Fault.NOT_CACHED, "it is not in the cache")
        if entry.body is None:
            return Absent()
        body = self._cache.bodies.read(entry.body)
        if body is None:
            return Failed(Fault.NOT_CACHED, "its cached copy is damaged")
        return await checked(name, body, parse)

    async def get(self, name: str, parse: Parser[T], expect: Expect) -> T | Missing:
        return self._value_of(name, await self.lookup(name, parse))

    def _value_of(self, name: str, outcome: Fetched[T] | Absent | Failed) -> T | Missing:
        if isinstance(outcome, Fetched):
            return outcome.value
        if isinstance(outcome, Absent):
            return Missing.ABSENT
        self.failures[name] = outcome
        return Missing.FAILED


class LiveResources(Resources):
    """Takes `current` entries as they are, revalidates `older` ones, and fetches the rest."""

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
        self._fetcher = fetcher
        self._older = older
        self._unsaved: dict[str, Record] = {}
        self._unsaved_bytes = 0
        self._timer: asyncio.TimerHandle | None = None
        self._write_error: CacheError | None = None

    async def get(self, name: str, parse: Parser[T], expect: Expect) -> T | Missing:
        outcome = await self.lookup(name, parse)
        if isinstance(outcome, Failed):
            outcome = await self._fetch(name, parse, expect)
        return self._value_of(name, outcome)

    async def _fetch(
        self, name: str, parse: Parser[T], expect: Expect
    ) -> Fetched[T] | Absent | Failed:
        entry, path = self._older.get(name), self.manifest.folder + name
        has_copy = entry and entry.body and self._cache.bodies.holds(entry.body)
        validators = Validators(*entry[1:]) if entry and has_copy else NO_VALIDATORS
        answer = await self._fetcher.get(path, parse, validators, expect)
        if isinstance(answer, Failed):
            return answer
        # Read only now, so that a request in flight holds one body at most.
        copy = self._cache.bodies.read(entry.body) if entry and entry.body else None
        if isinstance(answer, Unchanged):
            answer = await checked(name, copy or b"", parse, validators)
        if isinstance(answer, Failed):
            return answer
        if entry and await _has_changed(entry, copy, answer, parse):
            self.saw_new_content = True
            self.manifest = self.manifest._replace(saw_change=True, is_provisional=True)
        self.keep(
            name,
            Record(answer.body, *answer.validators)
            if isinstance(answer, Fetched)
            else Record(None),
        )
        return answer

    def keep(self, name: str, record: Record) -> None:
        self._unsaved[name] = record
        self._unsaved_bytes += len(record.content or b"")
        if self._write_error or self._unsaved_bytes >= _FLUSH_BYTES:
            self.flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self._flush_quietly)

    def end_pass(self) -> None:
        """Store what was fetched, and take it as current for a further pass."""
        self.flush()
        self._entries, self.failures = self._cache.entries(self.manifest), {}

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._unsaved, self._timer = self._unsaved, {}, None
        self._unsaved_bytes = 0
        if self._write_error:
            raise self._write_error
        if batch:
            self._cache.record(self.manifest, batch)

    def _flush_quietly(self) -> None:
        try:
            self.flush()
        except CacheError as error:
            self._write_error = error  # A timer has no caller; the next write raises it.


async def _has_changed(
    entry: ManifestEntry,
    copy: bytes | None,
    outcome: Fetched[T] | Absent,
    parse: Parser[T],
) -> bool:
    """By what is parsed, since some hosts put a new token into every page that they send."""
    if isinstance(outcome, Absent) or entry.body is None:
        return isinstance(outcome, Absent) != (entry.body is None)
    if copy is None:  # It is damaged, so only its validators can tell.
        return outcome.validators != entry[1:]
    if outcome.body == copy:
        return False
    before = await checked(outcome.name, copy, parse)
    return not (isinstance(before, Fetched) and before.value == outcome.value)
