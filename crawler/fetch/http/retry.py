"""Which failures are worth another attempt, how long to wait, and when a host counts as down."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

from crawler.errors import HostError, SiteError
from crawler.fetch.outcomes import WRONG_BODIES, Failed, Fault
from crawler.model.options import Options

T = TypeVar("T")

_TRANSIENT_FAULTS = (Fault.NETWORK, Fault.TIMEOUT, Fault.SERVER, Fault.BUSY, *WRONG_BODIES)
_MAX_TIMEOUTS = 3
_LONGEST_BACKOFF = 10


def is_transient(outcome: object) -> bool:
    return isinstance(outcome, Failed) and outcome.fault in _TRANSIENT_FAULTS


def timed_out(outcome: object) -> bool:
    return isinstance(outcome, Failed) and outcome.fault is Fault.TIMEOUT


async def with_retries(
    attempt: Callable[[], Awaitable[T]],
    options: Options,
    retries: int,
    is_worth_retrying: Callable[[object], bool] = is_transient,
) -> T:
    """The first outcome that is not worth retrying, or else the last one."""
    first = await attempt()
    if not is_worth_retrying(first):
        return first
    # Only now, as tenacity takes a tenth of a crawl's time if each request goes through it.
    import tenacity

    outcomes, timeouts = [first], 0

    async def next_outcome() -> T:
        return outcomes.pop() if outcomes else await attempt()

    def result_of(state: tenacity.RetryCallState) -> object:
        return state.outcome.result() if state.outcome else None

    def has_had_enough(state: tenacity.RetryCallState) -> bool:
        nonlocal timeouts
        timeouts += timed_out(result_of(state))
        return state.attempt_number > retries or timeouts >= _MAX_TIMEOUTS

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(is_worth_retrying),
        stop=has_had_enough,
        wait=tenacity.wait_exponential(options.retry_wait, _LONGEST_BACKOFF)
        + tenacity.wait_random(0, options.retry_wait),
        retry_error_callback=result_of,
    )
    return await retrying(next_outcome)


Probe = Callable[[float], Awaitable[object]]
"""Asks again, within a deadline, for something that has been served before."""

_SUSPICIOUS_ATTEMPTS = 8
_RETRY_BUDGET = 32
"""Once this many resources have used up their retries, the rest get none."""
_HOPELESS_RUN = 64
_HOPELESS_SECONDS = 45
_PROBE_SECONDS = 15


class CircuitBreaker:
    """How the crawl of one version is going; without a probe, the search for its file list."""

    def __init__(self, url: str, options: Options, probe: Probe | None = None) -> None:
        self._url = url
        self._options = options
        self._probe = probe
        self._failed_attempts = self._timeouts = 0
        self._failing: set[str] = set()
        self._given_up = self._given_up_in_a_row = 0
        self._last_answer = self._last_probe = monotonic()
        self._probing = asyncio.Lock()
        self._host_error: SiteError | None = None

    @property
    def retries(self) -> int:
        return self._options.retries if self._given_up < _RETRY_BUDGET else 0

    @property
    def timeout(self) -> float:
        """With nothing to probe, a silent host gets less time once it has had the full deadline."""
        if self._timeouts and self._probe is None:
            return min(self._options.timeout, max(10, self._options.timeout / 3))
        return self._options.timeout

    async def note_attempt(self, name: str, outcome: object, started: float) -> None:
        if not (isinstance(outcome, Failed) and is_transient(outcome)):
            self._failed_attempts = self._timeouts = self._given_up_in_a_row = 0
            self._failing.clear()
            self._last_answer = monotonic()
            return
        if outcome.fault is Fault.BUSY:  # The host is up, and the throttle bounds the waiting.
            return
        self._failed_attempts += 1
        self._timeouts += timed_out(outcome)
        self._failing.add(name)
        if self._probe and (self._failed_attempts >= _SUSPICIOUS_ATTEMPTS or timed_out(outcome)):
            async with self._probing:
                if self._host_error is None and started > self._last_probe:
                    await self._probe_until_it_answers(self._probe, outcome)
        if self._host_error:
            raise self._host_error
        is_widespread = len(self._failing) >= (_SUSPICIOUS_ATTEMPTS if self._probe else 2)
        is_lasting = monotonic() - self._last_answer > _HOPELESS_SECONDS
        if timed_out(outcome) and is_widespread and is_lasting:
            raise self._giving_up(SiteError if self._probe else HostError, outcome)

    def note_given_up(self, outcome: Failed) -> None:
        self._given_up += 1
        self._given_up_in_a_row += 1
        if self._given_up_in_a_row >= _HOPELESS_RUN:
            # The probe still answers, so other versions may be in order.
            raise self._giving_up(SiteError, outcome)

    async def _probe_until_it_answers(self, probe: Probe, failure: Failed) -> None:
        deadline = monotonic() + min(_PROBE_SECONDS, 60 * self._options.retry_wait)
        while is_transient(await probe(min(self._options.timeout, _PROBE_SECONDS / 2))):
            if monotonic() >= deadline:
                self._host_error = self._giving_up(HostError, failure)
                return
            await asyncio.sleep(4 * self._options.retry_wait)
        self._failed_attempts = 0
        self._last_probe = monotonic()

    def _giving_up(self, kind: type[SiteError], failure: Failed) -> SiteError:
        slower = ", or with a lower --rate" if failure.fault is Fault.BUSY else ""
        return kind(
            f"{self._url} stopped answering properly ({failure.cause}). What was fetched is kept, "
            f"and so is the last good graph. Run the command again later{slower}."
        )
