"""Detecting soft 404s: the responses by which some hosts report a missing file without a 404."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import NamedTuple

from crawler.doxygen.maps import parse_map
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    WRONG_BODIES,
    Absent,
    Failed,
    Fault,
    Fetched,
    Unchanged,
    Validators,
)
from crawler.model.paths import folder_prefix


class Request(NamedTuple):
    """The arguments of a fetch, kept so that it can be repeated."""

    name: str
    parse: Callable[[bytes], object]
    validators: Validators = NO_VALIDATORS

    @property
    def extension(self) -> str:
        """The name's extension with its dot, or "" if it has none."""
        _, dot, extension = self.name.rpartition("/")[2].rpartition(".")
        return f".{extension}" if dot else ""


class Soft404Detector:
    """Learns how a host responds for a missing file, and tells whether a failure is that response.

    Object stores respond with 403, and single-page hosts send their home page with status 200. An
    outage or a rate limiter can look the same. So a response counts as a soft 404 only if `trials`
    made-up names all get it, while a canary loads between them. The canary is the last resource
    with the same extension that was served. The file list is only the last resort, since it is the
    likeliest to come from a CDN's cache while the origin is down.
    """

    def __init__(
        self, file_list: Request, fetch: Callable[[Request], Awaitable[object]], trials: int
    ) -> None:
        self.notes: list[str] = []
        self._folder = folder_prefix(file_list.name)
        self._fetch = fetch
        self._trials = trials
        self._last_served = file_list
        self._canaries: dict[str, Request] = {}
        """The last resource that was served, for each extension."""
        self._extensions_with_404: set[str] = set()
        self._soft_404_words: dict[str, frozenset[str]] = {}
        """For each extension, the words in every soft 404's fingerprint. Empty if it has none."""
        self._canary_checked_at = float("-inf")
        self._canary_loaded = False
        self._probing = asyncio.Lock()

    def note(self, request: Request, outcome: object) -> None:
        """Learn from the outcome of an ordinary request."""
        if isinstance(outcome, Fetched):
            request = request._replace(validators=outcome.validators)
        if isinstance(outcome, Fetched | Unchanged):
            self._last_served = self._canaries[request.extension] = request
        elif isinstance(outcome, Absent):
            self._extensions_with_404.add(request.extension)

    async def means_absent(self, request: Request, failure: Failed) -> bool:
        """Whether the failure of `request` is the host's soft 404. This may make more requests."""
        is_refusal = failure.fault is Fault.DENIED and not failure.needs_login
        may_be_catch_all = failure.fault in (*WRONG_BODIES, Fault.LEFT_SITE)
        if not (failure.fingerprint and (is_refusal or may_be_catch_all)):
            return False
        if request.extension in self._extensions_with_404:
            return False
        # Some hosts forbid one kind of file. A true catch-all does not care about the extension.
        extension = request.extension if is_refusal else ".html"
        async with self._probing:
            if extension not in self._soft_404_words:
                self._soft_404_words[extension] = await self._learn(extension, request)
        if not self._matches_soft_404(failure, extension):
            return False
        if may_be_catch_all:
            return True
        # A rate limiter may have set in since, with the very same refusal. So the refusal must
        # come again after a canary has loaded.
        if not await self._is_serving(request):
            return False
        return self._matches_soft_404(await self._fetch(request), extension)

    def _matches_soft_404(self, outcome: object, extension: str) -> bool:
        words = self._soft_404_words[extension]
        return isinstance(outcome, Failed) and bool(words) and words <= _fingerprint_words(outcome)

    async def _learn(self, extension: str, request: Request) -> frozenset[str]:
        """Request made-up names, and return the words that all the responses share.

        That leaves out their tokens, times and echoes of the name. The result is empty if the
        host has no consistent soft 404.
        """
        failures: list[Failed] = []
        kinds: set[str] = set()
        for trial in range(self._trials):
            made_up = f"{self._folder}doxycrawl__no__such__file{trial}__incl{extension}"
            outcome = await self._fetch(Request(made_up, parse_map))
            if not (isinstance(outcome, Failed) and outcome.fingerprint):
                return frozenset()
            failures.append(outcome)
            kinds.add(outcome.fingerprint.partition(" ")[0])
            if len(kinds) > 1 or not await self._canary_loads(request):
                return frozenset()
        status = failures[0].status
        note = (
            f"The host answers {status} for files that it lacks or hides."
            if status
            else "The host answers for missing files with a catch-all page, which counts as a 404."
        )
        if note not in self.notes:
            self.notes.append(note)
        return frozenset.intersection(*map(_fingerprint_words, failures))

    async def _is_serving(self, request: Request) -> bool:
        """Whether a canary loads now. Refusals that arrive together share one request for it."""
        refused_at = monotonic()
        async with self._probing:
            if self._canary_checked_at < refused_at:
                started = monotonic()
                self._canary_loaded = await self._canary_loads(request)
                self._canary_checked_at = started
            return self._canary_loaded

    async def _canary_loads(self, request: Request) -> bool:
        canary = self._canaries.get(request.extension, self._last_served)
        return isinstance(await self._fetch(canary), Fetched | Unchanged)


def _fingerprint_words(failure: Failed) -> frozenset[str]:
    return frozenset((failure.fingerprint or "").split())
