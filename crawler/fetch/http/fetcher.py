"""The fetcher for a site on the web, which retries each resource until it is whole and parses."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from time import monotonic
from typing import TypeVar

from crawler.errors import SiteError
from crawler.fetch.credentials import Credentials
from crawler.fetch.http.client import Client
from crawler.fetch.http.github import list_pages_folders
from crawler.fetch.http.retry import CircuitBreaker, is_transient, with_retries
from crawler.fetch.http.session import Session
from crawler.fetch.http.soft404 import Request, Soft404Detector
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    WRONG_BODIES,
    Absent,
    Expect,
    Failed,
    Fault,
    Folders,
    Outcome,
    Parser,
    Validators,
)
from crawler.model.options import Options
from crawler.model.site import Site

T = TypeVar("T")
log = logging.getLogger(__name__)

_FORBIDDEN_LISTINGS_NOTE = "The site's robots.txt forbids listings, which count as absent."


class HttpFetcher:
    """The `Fetcher` of a site on the web."""

    def __init__(self, site: Site, options: Options, credentials: Credentials | None) -> None:
        self._site = site
        self._options = options
        self._client = Client(options)
        self._session = Session(site, self._client, options, credentials)
        self._breaker = CircuitBreaker(site.url, options)

    @property
    def traffic(self) -> tuple[int, int]:
        return self._client.requests, self._client.bytes_received

    async def close(self) -> None:
        await self._client.close()

    def add_proxy_advice(self, error: SiteError) -> None:
        """Name the proxy, if any, in an error's message. Even a 404 may be the proxy's doing."""
        if proxy := self._session.proxy:
            route = "" if str(proxy) in str(error) else f" The site was asked through {proxy}."
            error.args = (f"{error}{route} To go without the proxy, add the host to NO_PROXY.",)

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> "_HttpBuildFetcher":
        return _HttpBuildFetcher(self._site, self._session, self._options, file_list, parse)

    async def folders_in(self, folder: str) -> Folders:
        if folder:  # Only the root of a GitHub Pages site can be listed.
            return Folders()
        return await list_pages_folders(self._site, self._client, self._options.timeout)

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        attempt = partial(self._session.attempt, name, parse, validators)
        return await _retry_with_breaker(name, attempt, expect, self._breaker, self._options)


class _HttpBuildFetcher:
    """The `BuildFetcher` of a web site. It has its own circuit breaker and soft-404 detector."""

    def __init__(
        self,
        site: Site,
        session: Session,
        options: Options,
        file_list: str,
        parse: Callable[[bytes], object],
    ) -> None:
        self.met_denials = False
        self._met_robots_ban = False
        self._session = session
        self._options = options
        probe = partial(session.attempt, file_list, parse, NO_VALIDATORS)
        self._breaker = CircuitBreaker(site.url, options, probe)
        self._soft_404s = Soft404Detector(
            Request(file_list, parse), self._fetch_for_detector, trials=options.retries + 2
        )

    @property
    def notes(self) -> list[str]:
        notes = list(self._soft_404s.notes)
        if self._met_robots_ban:
            notes.append(_FORBIDDEN_LISTINGS_NOTE)
        return notes

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        request = Request(name, parse, validators)

        async def attempt(timeout: float) -> Outcome[T]:
            outcome = await self._session.attempt(name, parse, validators, timeout)
            self._soft_404s.note(request, outcome)
            if isinstance(outcome, Failed):
                self.met_denials |= outcome.fault is Fault.DENIED
                if expect is Expect.OPTIONAL and outcome.fault is Fault.ROBOTS:
                    self._met_robots_ban = True
                    return Absent()
                may_be_absent = expect in (Expect.LIKELY, Expect.OPTIONAL)
                if may_be_absent and await self._soft_404s.means_absent(request, outcome):
                    return Absent()
            return outcome

        return await _retry_with_breaker(name, attempt, expect, self._breaker, self._options)

    async def _fetch_for_detector(self, request: Request) -> object:
        """Fetch for the soft-404 detector, which wants to see a wrong body and not retry it."""
        attempt = partial(self._session.attempt, *request)
        return await _retry_with_breaker(
            request.name, attempt, Expect.GUESS, self._breaker, self._options
        )


async def _retry_with_breaker(
    name: str,
    attempt: Callable[[float], Awaitable[Outcome[T]]],
    expect: Expect,
    breaker: CircuitBreaker,
    options: Options,
) -> Outcome[T]:
    """Repeat `attempt`, which takes a timeout, while that may help and the breaker allows it."""

    def is_worth_retrying(outcome: object) -> bool:
        is_wrong_body = isinstance(outcome, Failed) and outcome.fault in WRONG_BODIES
        return is_transient(outcome) and not (is_wrong_body and expect is Expect.GUESS)

    async def attempt_and_note() -> Outcome[T]:
        started = monotonic()
        outcome = await attempt(breaker.timeout)
        if isinstance(outcome, Failed):
            log.debug("%s: %s", name, outcome.cause)
        # For the breaker, a failure that is not worth retrying still shows that the host is up.
        await breaker.note_attempt(name, outcome if is_worth_retrying(outcome) else None, started)
        return outcome

    outcome = await with_retries(attempt_and_note, options, breaker.retries, is_worth_retrying)
    if isinstance(outcome, Failed) and is_worth_retrying(outcome):
        breaker.note_given_up(outcome)
    return outcome
