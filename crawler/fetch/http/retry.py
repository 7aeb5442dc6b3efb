"""Which failures are worth another attempt, and how long to wait for it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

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
