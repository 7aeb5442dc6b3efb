"""When the next request may start. All workers share one pace and one pause."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import monotonic


class Throttle:
    def __init__(self, rate: float | None) -> None:
        self.interval = 1 / rate if rate else 0.0
        self._last_start = float("-inf")
        self._paused_until = 0.0
        self._queue = asyncio.Lock()

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    async def wait_for_turn(self) -> None:
        async with self._queue:
            while (wait := self._next_start() - monotonic()) > 0:
                await asyncio.sleep(wait)
            self._last_start = monotonic()

    def _next_start(self) -> float:
        return max(self._paused_until, self._last_start + self.interval)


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


def http_date(value: str | None) -> datetime | None:
    try:
        date = parsedate_to_datetime(value or "")
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
