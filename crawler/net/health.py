"""Tells a host that is down from a file that is broken, so that neither takes long."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic

from crawler.errors import HostError
from crawler.net.retry import may_pass, timed_out
from crawler.options import Options
from crawler.outcomes import Failed

_SUSPICIOUS_ATTEMPTS = 8
_RETRY_BUDGET = 32
"""Once this many resources have used up their retries, the rest get none."""
_HOPELESS_RUN = 64
_HOPELESS_SECONDS = 45
_PROBE_SECONDS = 15


class Health:
    def __init__(self, url: str, options: Options) -> None:
        self.probe: Callable[[float], Awaitable[object]] | None = None
        """Asks again, within a deadline, for something that has already been served."""
        self._url = url
        self._options = options
        self._failed_attempts = 0
        self._failing: set[str] = set()
        self._given_up = self._given_up_in_a_row = 0
        self._last_answer = self._last_probe = monotonic()
        self._probing = asyncio.Lock()
        self._verdict: HostError | None = None

    @property
    def retries(self) -> int:
        return self._options.retries if self._given_up < _RETRY_BUDGET else 0

    async def note_attempt(self, name: str, outcome: object, started: float) -> None:
        if not (isinstance(outcome, Failed) and may_pass(outcome)):
            self._failed_attempts = self._given_up_in_a_row = 0
            self._failing.clear()
            self._last_answer = monotonic()
            return
        self._failed_attempts += 1
        self._failing.add(name)
        if self._failed_attempts >= _SUSPICIOUS_ATTEMPTS or timed_out(outcome):
            async with self._probing:
                if self._verdict is None and started > self._last_probe:
                    await self._probe_until_it_answers(outcome)
        silence = monotonic() - self._last_answer
        if timed_out(outcome) and len(self._failing) >= 8 and silence > _HOPELESS_SECONDS:
            self._verdict = self._down(outcome)
        if self._verdict:
            raise self._verdict

    def note_given_up(self, outcome: Failed) -> None:
        self._given_up += 1
        self._given_up_in_a_row += 1
        if self._given_up_in_a_row >= _HOPELESS_RUN:
            raise self._down(outcome)

    async def _probe_until_it_answers(self, failure: Failed) -> None:
        if self.probe is None:
            return
        deadline = monotonic() + min(_PROBE_SECONDS, 60 * self._options.retry_wait)
        while may_pass(await self.probe(min(self._options.timeout, _PROBE_SECONDS / 2))):
            if monotonic() >= deadline:
                self._verdict = self._down(failure)
                return
            await asyncio.sleep(4 * self._options.retry_wait)
        self._failed_attempts = 0
        self._last_probe = monotonic()

    def _down(self, failure: Failed) -> HostError:
        return HostError(
            f"{self._url} stopped answering properly ({failure.cause}). What was fetched is kept, "
            "and so is the last good graph. Run the command again later."
        )
