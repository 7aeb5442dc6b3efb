"""A site on the web as a source of whole, checked resources."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TypeVar
from urllib.parse import urlsplit

from crawler.errors import HostError
from crawler.fetch import scope
from crawler.fetch.credentials import Credentials
from crawler.fetch.http.circuit_breaker import CircuitBreaker
from crawler.fetch.http.client import Client, Reply
from crawler.fetch.http.github import list_pages_folders
from crawler.fetch.http.retry import is_transient, with_retries
from crawler.fetch.http.robots import Robots
from crawler.fetch.http.soft404 import Soft404Detector
from crawler.fetch.http.throttle import Throttle, retry_after
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    Absent,
    Expect,
    Failed,
    Fault,
    Fetched,
    Unchanged,
    Validators,
    checked,
)
from crawler.model.options import Options
from crawler.model.site import Site

T = TypeVar("T")
log = logging.getLogger(__name__)

_REDIRECTS = (301, 302, 303, 307, 308)


class HttpFetcher:
    def __init__(self, site: Site, options: Options, credentials: Credentials | None) -> None:
        self._client = Client(options)
        self._site = site
        self._served_from = site
        """The site after an upgrade to https, which need not be rediscovered for each file."""
        self._options = options
        self._credentials = credentials
        self._throttle = Throttle(options.rate)
        self._breaker = CircuitBreaker(site.url, options)
        self._soft_404s: Soft404Detector | None = None
        self._robots: dict[str, Robots] = {}
        self._reading_robots = asyncio.Lock()

    @property
    def traffic(self) -> tuple[int, int]:
        return self._client.requests, self._client.bytes_received

    async def close(self) -> None:
        await self._client.close()

    def watch(self, name: str, parse: Callable[[bytes], object]) -> None:
        """From now on, tell whether the host is up by asking for `name`."""
        probe = partial(self._attempt, name, parse, NO_VALIDATORS)
        self._breaker = CircuitBreaker(self._site.url, self._options, probe)
        self._soft_404s = Soft404Detector(
            name, parse, self._attempt_once, self._options.retries + 2
        )

    @property
    def notes(self) -> list[str]:
        return self._soft_404s.notes if self._soft_404s else []

    async def folders_in(self, folder: str) -> list[str]:
        if folder:
            return []
        return await list_pages_folders(self._site, self._client, self._options.timeout)

    async def get(
        self,
        name: str,
        parse: Callable[[bytes], T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Fetched[T] | Unchanged | Absent | Failed:
        """Fetch `name`, retrying until `parse` accepts its body."""

        async def attempt() -> Fetched[T] | Unchanged | Absent | Failed:
            started = monotonic()
            outcome = await self._attempt(name, parse, validators, self._breaker.timeout)
            if isinstance(outcome, Failed):
                log.debug("%s: %s", name, outcome.cause)
                if expect is Expect.GUESS and outcome.fault is Fault.WRONG_BODY:
                    outcome = replace(outcome, fault=Fault.WRONG_GUESS)
                elif expect is Expect.LIKELY and await self._means_absent(outcome):
                    outcome = Absent()
            await self._breaker.note_attempt(name, outcome, started)
            return outcome

        outcome = await with_retries(attempt, self._options, self._breaker.retries)
        if isinstance(outcome, Failed) and is_transient(outcome):
            self._breaker.note_given_up(outcome)
        return outcome

    async def _means_absent(self, failure: Failed) -> bool:
        return self._soft_404s is not None and await self._soft_404s.means_absent(failure)

    async def _attempt_once(self, name: str, parse: Callable[[bytes], object]) -> object:
        return await self._attempt(name, parse, NO_VALIDATORS, self._options.timeout)

    async def _attempt(
        self, name: str, parse: Callable[[bytes], T], validators: Validators, timeout: float
    ) -> Fetched[T] | Unchanged | Absent | Failed:
        url = self._served_from.url_of(name)
        for _ in range(self._options.max_redirects + 1):
            if not (await self._robots_for(url)).allows(url):
                return Failed(Fault.ROBOTS, "the site's robots.txt forbids it")
            reply = await self._send(url, _conditions(validators), timeout)
            if isinstance(reply, Failed):
                return reply
            if reply.status not in _REDIRECTS:
                return _read(reply, name, parse, validators)
            target = scope.absolute(url, reply.headers.get("location", ""))
            moved_to = scope.name_below(self._served_from.url, target) if target else None
            if target is None or moved_to is None:
                shown = (target or "").partition("?")[0]  # A query may hold a session's token.
                return Failed(Fault.LEFT_SITE, f"it redirects to {shown or 'a bad URL'}", shown)
            if moved_to == name and scope.origin_of(target) != scope.origin_of(url):
                self._served_from = Site(_host_root(target) + urlsplit(self._site.url).path[1:])
            url, name = target, moved_to
        return Failed(Fault.SERVER, f"it redirects more than {self._options.max_redirects} times")

    async def _send(self, url: str, headers: dict[str, str], timeout: float) -> Reply | Failed:
        if self._credentials and scope.may_see_credentials(self._site.url, url):
            headers["Authorization"] = self._credentials.authorization
        await self._throttle.wait_for_turn()
        reply = await self._client.get(url, headers, timeout)
        if isinstance(reply, Failed):
            return reply
        wait = retry_after(reply.headers) if reply.status >= 403 and reply.status != 404 else None
        if wait is not None or reply.status == 429:
            self._pause(wait)
            return Failed(Fault.BUSY, f"HTTP {reply.status}")
        if reply.status >= 500 or reply.status in (408, 425):
            return Failed(Fault.SERVER, f"HTTP {reply.status}")
        self._throttle.note_answer()
        return reply

    def _pause(self, asked: float | None) -> None:
        if asked is None and self._throttle.is_paused:
            return
        guess = 4 * self._options.retry_wait * 2 ** min(self._throttle.refusals_in_a_row, 4)
        stall = self._throttle.pause(guess if asked is None else asked)
        self._check_wait(stall, "asks to be left alone for")

    def _check_wait(self, seconds: float, demand: str) -> None:
        if seconds > self._options.max_wait:
            raise HostError(
                f"{self._site.url} {demand} {seconds:.0f} s, and the limit is "
                f"{self._options.max_wait:g} s. What was fetched is kept. "
                "Run the command again later, or raise --max-wait."
            )

    async def _robots_for(self, url: str) -> Robots:
        root = _host_root(url)
        if root not in self._robots:
            async with self._reading_robots:
                if root not in self._robots:
                    robots = await self._read_robots(root)
                    self._check_wait(robots.crawl_delay, "sets a Crawl-delay of")
                    self._throttle.interval = max(self._throttle.interval, robots.crawl_delay)
                    self._robots[root] = robots
        return self._robots[root]

    async def _read_robots(self, root: str) -> Robots:
        breaker = CircuitBreaker(root, self._options)

        async def attempt() -> Reply | Failed:
            url: str | None = f"{root}robots.txt"
            for _ in range(self._options.max_redirects + 1):
                if url is None or not scope.is_same_host(root, url):
                    break
                reply = await self._send(url, {}, breaker.timeout)
                await breaker.note_attempt("robots.txt", reply, monotonic())
                if isinstance(reply, Failed) or reply.status not in _REDIRECTS:
                    return reply
                url = scope.absolute(url, reply.headers.get("location", ""))
            return Reply(404, {}, b"")  # RFC 9309, 2.3.1.2: then it counts as unavailable.

        reply = await with_retries(attempt, self._options, self._options.retries)
        if isinstance(reply, Reply):
            return Robots(reply.body if reply.status == 200 else b"")
        if reply.fault in (Fault.NETWORK, Fault.UNTRUSTED):
            raise HostError(
                f"Cannot reach {root} ({reply.cause}). Check the URL, your connection and any "
                "proxy, or use --offline to work from the cache."
            )
        raise HostError(
            f"Cannot read {root}robots.txt ({reply.cause}), and until it answers nothing may be "
            "crawled. Try again later, or use --offline to work from the cache."
        )


def _host_root(url: str) -> str:
    return url[: url.index("/", len("https://")) + 1] if url.count("/") > 2 else f"{url}/"


def _conditions(validators: Validators) -> dict[str, str]:
    if validators.etag:  # RFC 9110, 13.1.3: a server ignores the date when it is sent both.
        return {"If-None-Match": validators.etag}
    return {"If-Modified-Since": validators.last_modified} if validators.last_modified else {}


def _read(
    reply: Reply, name: str, parse: Callable[[bytes], T], sent: Validators
) -> Fetched[T] | Unchanged | Absent | Failed:
    if reply.status == 304 and any(sent):
        return Unchanged()
    if reply.status in (404, 410):
        return Absent()
    if reply.status != 200:
        fault = Fault.DENIED if reply.status >= 400 else Fault.SERVER
        return Failed(fault, f"HTTP {reply.status}", str(reply.status))
    validators = Validators(reply.headers.get("etag"), reply.headers.get("last-modified"))
    return checked(name, reply.body, parse, validators)
