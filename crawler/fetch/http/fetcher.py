"""A site on the web as a source of whole, checked resources."""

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
from crawler.fetch.http.soft404 import Question, Soft404Detector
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

_FORBIDDEN_LISTINGS = "The site's robots.txt forbids listings, which count as absent."


class HttpFetcher:
    """A site on the web."""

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

    def name_proxy_in(self, error: SiteError) -> None:
        """Whatever seems wrong with the site may be the proxy's doing, even a 404."""
        if proxy := self._session.proxy:
            named = "" if str(proxy) in str(error) else f" The site was asked through {proxy}."
            error.args = (f"{error}{named} To go without the proxy, add the host to NO_PROXY.",)

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> "HttpBuildFetcher":
        return HttpBuildFetcher(self._site, self._session, self._options, file_list, parse)

    async def folders_in(self, folder: str) -> Folders:
        if folder:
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
        return await _persist(name, attempt, expect, self._breaker, self._options)


class HttpBuildFetcher:
    """One pass over one build, with a circuit breaker and a soft-404 detector of its own."""

    def __init__(
        self,
        site: Site,
        session: Session,
        options: Options,
        file_list: str,
        parse: Callable[[bytes], object],
    ) -> None:
        self.met_denials = False
        self._met_robots = False
        self._session = session
        self._options = options
        probe = partial(session.attempt, file_list, parse, NO_VALIDATORS)
        self._breaker = CircuitBreaker(site.url, options, probe)
        self._soft_404s = Soft404Detector(
            Question(file_list, parse), self._ask, options.retries + 2
        )

    @property
    def notes(self) -> list[str]:
        return self._soft_404s.notes + ([_FORBIDDEN_LISTINGS] if self._met_robots else [])

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        question = Question(name, parse, validators)

        async def attempt(timeout: float) -> Outcome[T]:
            outcome = await self._session.attempt(name, parse, validators, timeout)
            self._soft_404s.note(question, outcome)
            if isinstance(outcome, Failed):
                self.met_denials |= outcome.fault is Fault.DENIED
                if expect is Expect.OPTIONAL and outcome.fault is Fault.ROBOTS:
                    self._met_robots = True
                    return Absent()
                may_be_absent = expect in (Expect.LIKELY, Expect.OPTIONAL)
                if may_be_absent and await self._soft_404s.means_absent(question, outcome):
                    return Absent()
            return outcome

        return await _persist(name, attempt, expect, self._breaker, self._options)

    async def _ask(self, question: Question) -> object:
        """Any page is an answer here, so only faults of the server or the network are retried."""
        attempt = partial(self._session.attempt, *question)
        return await _persist(question.name, attempt, Expect.GUESS, self._breaker, self._options)


async def _persist(
    name: str,
    attempt: Callable[[float], Awaitable[Outcome[T]]],
    expect: Expect,
    breaker: CircuitBreaker,
    options: Options,
) -> Outcome[T]:
    """Repeat `attempt`, which takes a deadline, while it may help and the breaker allows it."""

    def is_worth_retrying(outcome: object) -> bool:
        is_wrong_body = isinstance(outcome, Failed) and outcome.fault in WRONG_BODIES
        return is_transient(outcome) and not (is_wrong_body and expect is Expect.GUESS)

    async def noted_attempt() -> Outcome[T]:
        started = monotonic()
        outcome = await attempt(breaker.timeout)
        if isinstance(outcome, Failed):
            log.debug("%s: %s", name, outcome.cause)
        await breaker.note_attempt(name, outcome if is_worth_retrying(outcome) else None, started)
        return outcome

    outcome = await with_retries(noted_attempt, options, breaker.retries, is_worth_retrying)
    if isinstance(outcome, Failed) and is_worth_retrying(outcome):
        breaker.note_given_up(outcome)
    return outcome
