"""Which failures are worth another attempt, and how long to wait for it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from crawler.fetch.http.client import TIMED_OUT
from crawler.fetch.outcomes import Failed, Fault
from crawler.model.options import Options

T = TypeVar("T")

_TRANSIENT_FAULTS = (Fault.NETWORK, Fault.SERVER, Fault.BUSY, Fault.WRONG_BODY)
_MAX_TIMEOUTS = 3
_LONGEST_BACKOFF = 10


def is_transient(outcome: object) -> bool:
    return isinstance(outcome, Failed) and outcome.fault in _TRANSIENT_FAULTS


def timed_out(outcome: object) -> bool:
    return isinstance(outcome, Failed) and outcome.cause.startswith(TIMED_OUT)


async def with_retries(attempt: Callable[[], Awaitable[T]], options: Options, retries: int) -> T:
    """The first outcome that is no passing fault, or else the last one."""
    outcome = await attempt()
    if not (retries and is_transient(outcome)):
        return outcome

    # Set up only now: most requests never need it, and it costs as much as reading a map.
    import tenacity

    timeouts: list[bool] = []
    async for turn in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(is_transient),
        stop=lambda state: state.attempt_number > retries or sum(timeouts) >= _MAX_TIMEOUTS,
        wait=tenacity.wait_exponential(options.retry_wait, _LONGEST_BACKOFF)
        + tenacity.wait_random(0, options.retry_wait),
        retry_error_callback=lambda _: None,
    ):
        if turn.retry_state.attempt_number > 1:
            outcome = await attempt()
        timeouts.append(timed_out(outcome))
        turn.retry_state.set_result(outcome)
    return outcome
