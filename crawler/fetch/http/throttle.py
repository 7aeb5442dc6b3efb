"""When the next request may start. All workers share one pace and one pause."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from time import monotonic

from crawler.fetch.dates import http_date

log = logging.getLogger(__name__)

_SPREAD = 0.6
"""Requests that start together are answered together, and then each waits while the others are
read. So their starts are spread over this part of a round trip, which still lets all be in flight.
"""


class Throttle:
    def __init__(self, rate: float | None, concurrency: int) -> None:
        self.interval = 1 / rate if rate else 0.0
        self.refusals_in_a_row = 0
        """Pauses since the server last answered. Refusals that arrive together count as one."""
        self._caution = 0.0
        """A gap between requests that a refusal widens and each answer narrows."""
        self._concurrency = concurrency
        self._spacing: float | None = None
        """A gap that spreads the requests in flight over the time of the quickest answer."""
        self._last_start = float("-inf")
        self._paused_until = self._stalled_since = 0.0
        self._queue = asyncio.Lock()

    def note_answer(self, seconds: float) -> None:
        """Take in an answer that came `seconds` after its request."""
        spacing = _SPREAD * seconds / self._concurrency
        self._spacing = spacing if self._spacing is None else min(spacing, self._spacing)
        if not self.is_paused:
            self.refusals_in_a_row = 0
            self._caution = self._caution * 0.9 if self._caution > 0.001 else 0.0

    def pause(self, seconds: float) -> float:
        """Returns how long the server will have refused everything when the pause ends."""
        now = monotonic()
        if now >= self._paused_until:
            if self.refusals_in_a_row == 0:
                self._stalled_since = now
                # Otherwise all workers would rush in together and be refused again.
                self._caution = min(max(2 * self._caution, seconds / 10), seconds / 2)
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
        if not self._queue.locked() and self._next_start() <= (now := monotonic()):
            self._last_start = now
            return
        async with self._queue:
            while (wait := self._next_start() - monotonic()) > 0:
                await asyncio.sleep(wait)
            self._last_start = monotonic()

    def _next_start(self) -> float:
        caution = 0.0 if self.refusals_in_a_row > 1 else self._caution
        gap = max(self.interval, caution, self._spacing or 0.0)
        return max(self._paused_until, self._last_start + gap)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that a server asks for: seconds, or an HTTP date (RFC 9110, 10.2.3)."""
    value = headers.get("retry-after", "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    until = http_date(value)
    if until is None:
        return None
    # By the server's own clock where it gives one, as ours may differ.
    now = http_date(headers.get("date")) or datetime.now(UTC)
    return max(0.0, (until - now).total_seconds())
