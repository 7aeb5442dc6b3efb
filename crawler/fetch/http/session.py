"""One attempt at a resource, within the host's rules: robots.txt, pacing and the site's scope.

`Session` makes the attempts. It uses `_Throttle` for pacing, and `_Robots` for each host's rules.
"""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from time import monotonic
from typing import TypeVar
from urllib.parse import urlsplit

from crawler.errors import HostError
from crawler.fetch import scope
from crawler.fetch.credentials import Credentials, netrc_problem
from crawler.fetch.http.client import (
    AGENT_NAME,
    NOT_FOUND_STATUSES,
    PROXY_LOGIN_ADVICE,
    Client,
    Reply,
    has_whole_body,
    is_transient_status,
    outcome_of,
    proxy_for,
    redirect_location,
)
from crawler.fetch.http.retry import CircuitBreaker, with_retries
from crawler.fetch.outcomes import (
    Failed,
    Fault,
    Outcome,
    Parser,
    Validators,
    http_date,
)
from crawler.model.options import Options
from crawler.model.site import Site

T = TypeVar("T")
log = logging.getLogger(__name__)

_PROXY_AUTHENTICATION_REQUIRED = 407
_NETWORK_AUTHENTICATION_REQUIRED = 511

_MAX_ROBOTS_BYTES = 512 * 1024
"""RFC 9309, 2.5: at least 500 KiB of robots.txt must be parsed."""

_MAX_ROBOTS_REDIRECTS = 5
"""RFC 9309, 2.3.1.2: this many redirects of robots.txt are followed, even to another host."""
_SPREAD = 0.6
"""The fraction of a round trip over which the starts of concurrent requests are spread.

Requests that start together are answered together, and then each waits while the others are read.
Spreading them avoids that, and still lets all be in flight.
"""


class Session:
    """The state that all requests to one site share: credentials, pacing and robots.txt."""

    def __init__(
        self, site: Site, client: Client, options: Options, credentials: Credentials | None
    ) -> None:
        self._site = site
        self._served_from = site
        """The site after any upgrade to https, so that not every file is redirected again."""
        self._client = client
        self._options = options
        self._credentials = credentials
        self._throttle = _Throttle(options.rate, options.concurrency)
        self._in_flight = asyncio.Semaphore(options.concurrency)
        self.proxy = proxy_for(site.url)
        self._robots: dict[str, _Robots] = {}
        self._reading_robots = asyncio.Lock()

    async def attempt(
        self, name: str, parse: Parser[T], validators: Validators, timeout: float
    ) -> Outcome[T]:
        """Request a resource once, following redirects within the site.

        Raises `HostError` if nothing more may be asked of the host.
        """
        outcome = await self._follow_redirects(name, parse, validators, timeout)
        if not isinstance(outcome, Failed):
            return outcome
        if outcome.needs_login and not self._credentials and (problem := netrc_problem()):
            outcome = replace(outcome, cause=f"{outcome.cause}; {problem}")
        return self._with_proxy_named(outcome)

    def _with_proxy_named(self, failure: Failed) -> Failed:
        """Add the proxy to a failure's cause, since a proxy's errors look like the site's."""
        if self.proxy is None or failure.fault in (Fault.ROBOTS, Fault.LIMIT):
            return failure
        return replace(failure, cause=f"{failure.cause}, through {self.proxy}")

    async def _follow_redirects(
        self, name: str, parse: Parser[T], validators: Validators, timeout: float
    ) -> Outcome[T]:
        url = self._served_from.url_of(name)
        for _ in range(self._options.max_redirects + 1):
            if not (await self._robots_for(url)).allows(url):
                return Failed(Fault.ROBOTS, "the site's robots.txt forbids it")
            reply = await self._send(url, _conditional_headers(validators), timeout)
            if isinstance(reply, Failed):
                return reply
            if (location := redirect_location(reply)) is None:
                return await outcome_of(reply, name, parse, validators)
            target = scope.absolute(url, location)
            moved_to = scope.name_below(self._served_from.url, target) if target else None
            if target is None or moved_to is None:
                shown = (target or "").partition("?")[0]  # A query may hold a session's token.
                cause = f"it redirects to {shown or 'a bad URL'}"
                return Failed(Fault.LEFT_SITE, cause, fingerprint=shown, location=shown)
            is_upgrade = moved_to == name and scope.origin_of(target) != scope.origin_of(url)
            if is_upgrade:
                self._served_from = Site(_host_root(target) + urlsplit(self._site.url).path[1:])
                self.proxy = proxy_for(target)
            url, name = target, moved_to
        return Failed(Fault.SERVER, f"it redirects more than {self._options.max_redirects} times")

    async def _send(self, url: str, headers: dict[str, str], timeout: float) -> Reply | Failed:
        """Make one exchange when the throttle allows, and handle a busy or failing server."""
        if self._credentials and scope.may_see_credentials(self._site.url, url):
            headers["Authorization"] = self._credentials.authorization
        async with self._in_flight:
            await self._throttle.wait_for_turn()
            started = monotonic()
            reply = await self._client.get(url, headers, timeout)
        if isinstance(reply, Failed):
            return reply
        if reply.status == _PROXY_AUTHENTICATION_REQUIRED:
            refusal = f"HTTP 407, through {proxy_for(url) or 'a proxy'}"
            raise HostError(
                f"The proxy refused the request for {url} ({refusal}); {PROXY_LOGIN_ADVICE}."
            )
        if reply.status == _NETWORK_AUTHENTICATION_REQUIRED:
            raise HostError("Your network wants a login (HTTP 511). Sign in with a browser first.")
        wait = None
        if reply.status >= 403 and reply.status not in NOT_FOUND_STATUSES:
            wait = _retry_after(reply.headers)
        if wait is not None or reply.status == 429:
            self._pause(wait)
            return Failed(Fault.BUSY, f"HTTP {reply.status}")
        if is_transient_status(reply.status):
            return Failed(Fault.SERVER, f"HTTP {reply.status}")
        self._throttle.note_answer(monotonic() - started)
        return reply

    def _pause(self, retry_after: float | None) -> None:
        """Pause all requests for the seconds that the server asks, or else for a doubling time."""
        if retry_after is None and self._throttle.is_paused:
            return
        backoff = 4 * self._options.retry_wait * 2 ** min(self._throttle.refusals_in_a_row, 4)
        total_wait = self._throttle.pause(backoff if retry_after is None else retry_after)
        self._check_wait(total_wait, "asks to be left alone for")

    def _check_wait(self, seconds: float, demand: str) -> None:
        """Raise `HostError` if a wait exceeds `max_wait`. `demand` words the host's wish."""
        if seconds > self._options.max_wait:
            raise HostError(
                f"{self._site.url} {demand} {seconds:.0f} s, and the limit is "
                f"{self._options.max_wait:g} s. What was fetched is kept. "
                "Run the command again later, or raise --max-wait."
            )

    async def _robots_for(self, url: str) -> "_Robots":
        """Return the rules of a URL's host. They are fetched once, and set the `Crawl-delay`."""
        root = _host_root(url)
        if root not in self._robots:
            async with self._reading_robots:
                if root not in self._robots:
                    robots = await self._read_robots(root)
                    self._check_wait(robots.crawl_delay, "sets a Crawl-delay of")
                    self._throttle.interval = max(self._throttle.interval, robots.crawl_delay)
                    self._robots[root] = robots
        return self._robots[root]

    async def _read_robots(self, root: str) -> "_Robots":
        """Fetch the robots.txt of the host at `root`.

        As RFC 9309, 2.3.1 has it, a 4xx allows everything. A 5xx or no answer allows nothing, and
        so raises `HostError`.
        """
        breaker = CircuitBreaker(root, self._options)
        last_host = root

        async def attempt() -> Reply | Failed:
            nonlocal last_host
            url: str | None = f"{root}robots.txt"
            for _ in range(_MAX_ROBOTS_REDIRECTS + 1):
                if url is None or not url.startswith(("http://", "https://")):
                    break
                last_host = _host_root(url)
                reply = await self._send(url, {}, breaker.timeout)
                await breaker.note_attempt("robots.txt", reply, monotonic())
                if isinstance(reply, Failed) or (location := redirect_location(reply)) is None:
                    return reply
                url = scope.absolute(url, location)
            return Reply(404, {}, b"")  # RFC 9309, 2.3.1.2: then it counts as unavailable.

        reply = await with_retries(attempt, self._options, self._options.retries)
        if isinstance(reply, Reply):
            return _Robots(reply.body if has_whole_body(reply) else b"")
        cause = self._with_proxy_named(reply).cause
        if last_host != root:
            cause = f"it redirects to {last_host}: {cause}"
        elif reply.fault in (Fault.NETWORK, Fault.TIMEOUT, Fault.UNTRUSTED):
            raise HostError(
                f"Cannot reach {root} ({cause}). Check the URL, your connection and any "
                "proxy, or use --offline to work from the cache."
            )
        raise HostError(
            f"Cannot read {root}robots.txt ({cause}), and until it answers nothing may be "
            "crawled. Try again later, or use --offline to work from the cache."
        )


class _Throttle:
    """Spaces the starts of requests, and pauses them all while the server is busy.

    After a pause, requests resume at a slower pace, which recovers with each answer.
    """

    def __init__(self, rate: float | None, concurrency: int) -> None:
        self.interval = 1 / rate if rate else 0.0
        """The least gap between requests that `--rate` and `Crawl-delay` allow."""
        self.refusals_in_a_row = 0
        """Pauses since the server last answered. Refusals that arrive together count as one."""
        self._backoff_gap = 0.0
        """A gap between requests that a refusal widens and each answer narrows."""
        self._concurrency = concurrency
        self._spread_gap: float | None = None
        """A gap that spreads the requests in flight over the time of the quickest answer."""
        self._last_start = float("-inf")
        self._paused_until = self._stalled_since = 0.0
        self._queue = asyncio.Lock()

    def note_answer(self, seconds: float) -> None:
        """Record an answer that came `seconds` after its request."""
        spacing = _SPREAD * seconds / self._concurrency
        self._spread_gap = spacing if self._spread_gap is None else min(spacing, self._spread_gap)
        if not self.is_paused:
            self.refusals_in_a_row = 0
            self._backoff_gap = self._backoff_gap * 0.9 if self._backoff_gap > 0.001 else 0.0

    def pause(self, seconds: float) -> float:
        """Pause all requests. Return how long the server will have refused them when that ends."""
        now = monotonic()
        if now >= self._paused_until:
            if self.refusals_in_a_row == 0:
                self._stalled_since = now
                # Otherwise all workers would rush in together and be refused again.
                self._backoff_gap = min(max(2 * self._backoff_gap, seconds / 10), seconds / 2)
            self.refusals_in_a_row += 1
            log.log(
                logging.INFO if seconds >= 5 else logging.DEBUG,
                "The server is busy; pausing for %.0f s.",
                seconds,
            )
        self._paused_until = max(self._paused_until, now + seconds)
        return now - self._stalled_since + seconds

    @property
    def is_paused(self) -> bool:
        return monotonic() < self._paused_until

    async def wait_for_turn(self) -> None:
        """Wait until the next request may start. Waiting requests start in the order of arrival."""
        if not self._queue.locked() and self._next_start() <= (now := monotonic()):
            self._last_start = now
            return
        async with self._queue:
            while (wait := self._next_start() - monotonic()) > 0:
                await asyncio.sleep(wait)
            self._last_start = monotonic()

    def _next_start(self) -> float:
        backoff_gap = 0.0 if self.refusals_in_a_row > 1 else self._backoff_gap
        gap = max(self.interval, backoff_gap, self._spread_gap or 0.0)
        return max(self._paused_until, self._last_start + gap)


class _Robots:
    """The rules that a robots.txt sets for doxycrawl. An empty body allows everything."""

    def __init__(self, body: bytes = b"") -> None:
        self._rules = None
        if body:
            from protego import Protego

            self._rules = Protego.parse(
                body[:_MAX_ROBOTS_BYTES].decode("utf-8-sig", errors="replace")
            )

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, AGENT_NAME)

    @property
    def crawl_delay(self) -> float:
        if self._rules is None:
            return 0.0
        return self._rules.crawl_delay(AGENT_NAME) or 0.0


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that `Retry-After` asks for, as a number or a date (RFC 9110, 10.2.3)."""
    value = headers.get("retry-after", "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    until = http_date(value)
    if until is None:
        return None
    # By the server's own clock where it gives one, as ours may differ.
    now = http_date(headers.get("date")) or datetime.now(UTC)
    return max(0.0, (until - now).total_seconds())


def _host_root(url: str) -> str:
    """Return a URL up to and including the slash after its host."""
    has_path = url.count("/") > 2
    return url[: url.index("/", len("https://")) + 1] if has_path else f"{url}/"


def _conditional_headers(validators: Validators) -> dict[str, str]:
    if validators.etag:  # RFC 9110, 13.1.3: a server ignores the date when it is sent both.
        return {"If-None-Match": validators.etag}
    return {"If-Modified-Since": validators.last_modified} if validators.last_modified else {}
