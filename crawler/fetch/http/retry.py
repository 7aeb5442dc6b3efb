"""Retries with exponential backoff, and a circuit breaker that tells when a host is down."""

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
"""Timeouts are slow, so a resource is given up after this many, whatever `--retries` says."""
_MAX_BACKOFF_SECONDS = 10

_RETRY_BUDGET = 32
"""Once this many resources have used up their retries, the rest get none."""
_FAILURES_BEFORE_PROBE = 8
_PROBE_SECONDS = 15
"""The longest that a probe may keep failing before the host counts as down."""
_MAX_GIVEN_UP_IN_A_ROW = 64
_MAX_SILENT_SECONDS = 45
"""The run ends if several resources fail, one times out, and none is served for this long."""
_Probe = Callable[[float], Awaitable[object]]
"""Requests a resource that has been served before, within the given timeout."""


def is_transient(outcome: object) -> bool:
    """Whether an outcome is a failure that another attempt may cure."""
    return isinstance(outcome, Failed) and outcome.fault in _TRANSIENT_FAULTS


async def with_retries(
    attempt: Callable[[], Awaitable[T]],
    options: Options,
    retries: int,
    is_worth_retrying: Callable[[object], bool] = is_transient,
) -> T:
    """Call `attempt` until its outcome is not worth retrying, or the retries are used up.

    Return the last outcome. The wait starts at `options.retry_wait`, doubles, and has jitter.
    """
    first = await attempt()
    if not is_worth_retrying(first):
        return first
    # tenacity comes in only after a failure, since it takes a tenth of a crawl's time if every
    # request goes through it. It is handed the first outcome as the result of its first attempt.
    import tenacity

    already_made, timeouts = [first], 0

    async def next_outcome() -> T:
        return already_made.pop() if already_made else await attempt()

    def result_of(state: tenacity.RetryCallState) -> object:
        return state.outcome.result() if state.outcome else None

    def should_stop(state: tenacity.RetryCallState) -> bool:
        nonlocal timeouts
        timeouts += _timed_out(result_of(state))
        return state.attempt_number > retries or timeouts >= _MAX_TIMEOUTS

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(is_worth_retrying),
        stop=should_stop,
        wait=tenacity.wait_exponential(options.retry_wait, _MAX_BACKOFF_SECONDS)
        + tenacity.wait_random(0, options.retry_wait),
        retry_error_callback=result_of,
    )
    return await retrying(next_outcome)


class CircuitBreaker:
    """Watches a series of requests, and raises once the host has stopped answering properly.

    When failures pile up, `probe` tells a host that is down from a few bad resources. The crawl of
    a build probes with its file list. Before a file list is found, there is no probe. `HostError`
    says that the whole host is down, and a plain `SiteError` that other versions may still work.
    """

    def __init__(self, url: str, options: Options, probe: _Probe | None = None) -> None:
        self._url = url
        self._options = options
        self._probe = probe
        # The attempts, timeouts and names that have failed since the host's last proper answer.
        self._failed_attempts = self._timeouts = 0
        self._failing_names: set[str] = set()
        self._given_up = self._given_up_in_a_row = 0
        """Resources that have used up their retries."""
        self._last_answer = self._last_probe = monotonic()
        self._probing = asyncio.Lock()
        self._host_error: SiteError | None = None

    @property
    def retries(self) -> int:
        """The number of retries that the next resource may have."""
        return self._options.retries if self._given_up < _RETRY_BUDGET else 0

    @property
    def timeout(self) -> float:
        """The next attempt's timeout. Without a probe, it is cut once a request has timed out."""
        if self._timeouts and self._probe is None:
            return min(self._options.timeout, max(10, self._options.timeout / 3))
        return self._options.timeout

    async def note_attempt(self, name: str, outcome: object, started: float) -> None:
        """Record an attempt, and raise if it is time to stop.

        Any `outcome` but a transient failure counts as a proper answer. `started` is the monotonic
        time at which the attempt began.
        """
        if not (isinstance(outcome, Failed) and is_transient(outcome)):
            self._failed_attempts = self._timeouts = self._given_up_in_a_row = 0
            self._failing_names.clear()
            self._last_answer = monotonic()
            return
        if outcome.fault is Fault.BUSY:  # The host is up, and the throttle bounds the waiting.
            return
        self._failed_attempts += 1
        self._timeouts += _timed_out(outcome)
        self._failing_names.add(name)
        if self._probe and (self._failed_attempts >= _FAILURES_BEFORE_PROBE or _timed_out(outcome)):
            async with self._probing:
                # A probe that succeeded after this attempt began has shown that the host is up.
                if self._host_error is None and started > self._last_probe:
                    await self._probe_until_it_answers(self._probe, outcome)
        if self._host_error:
            raise self._host_error
        is_widespread = len(self._failing_names) >= (_FAILURES_BEFORE_PROBE if self._probe else 2)
        is_lasting = monotonic() - self._last_answer > _MAX_SILENT_SECONDS
        if _timed_out(outcome) and is_widespread and is_lasting:
            raise self._stop_error(SiteError if self._probe else HostError, outcome)

    def note_given_up(self, outcome: Failed) -> None:
        """Record a resource that has used up its retries. Raise if too many in a row have."""
        self._given_up += 1
        self._given_up_in_a_row += 1
        if self._given_up_in_a_row >= _MAX_GIVEN_UP_IN_A_ROW:
            # The probe still answers, so other versions may be in order.
            raise self._stop_error(SiteError, outcome)

    async def _probe_until_it_answers(self, probe: _Probe, failure: Failed) -> None:
        """Repeat the probe until it succeeds, or else set `_host_error` when the time is up."""
        deadline = monotonic() + min(_PROBE_SECONDS, 60 * self._options.retry_wait)
        while is_transient(await probe(min(self._options.timeout, _PROBE_SECONDS / 2))):
            if monotonic() >= deadline:
                self._host_error = self._stop_error(HostError, failure)
                return
            await asyncio.sleep(4 * self._options.retry_wait)
        self._failed_attempts = 0
        self._last_probe = monotonic()

    def _stop_error(self, kind: type[SiteError], failure: Failed) -> SiteError:
        slower = ", or with a lower --rate" if failure.fault is Fault.BUSY else ""
        return kind(
            f"{self._url} stopped answering properly ({failure.cause}). What was fetched is kept, "
            f"and so is the last good graph. Run the command again later{slower}."
        )


def _timed_out(outcome: object) -> bool:
    return isinstance(outcome, Failed) and outcome.fault is Fault.TIMEOUT
