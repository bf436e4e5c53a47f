"""The clock, which is handed in so that tests and the drill can move it, and retries that wait on it."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Protocol, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from core.model.failures import Transient

T = TypeVar("T")
TRIES = 3
# A service that asks for a longer wait is left to the next pass.
_LONGEST_ASKED_WAIT = 30


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class Sleeper(Protocol):
    def sleep(self, seconds: float) -> None: ...


def retry(
    action: Callable[[], T],
    clock: Sleeper,
    *,
    on: type[Transient] = Transient,
    tries: int | Callable[[Transient], int] = TRIES,
    wait: float = 0.5,
) -> T:
    """Repeat an action that is safe to repeat while it fails with `on`. `tries` may depend on the last failure.

    Waits for the failure's `retry_after`, or else `wait` seconds, doubling up to 32 times that.
    """
    backoff = wait_exponential(multiplier=wait, max=32 * wait)

    def last_failure(state: RetryCallState) -> Any:
        return state.outcome and state.outcome.exception()

    def should_give_up(state: RetryCallState) -> bool:
        allowed = tries if isinstance(tries, int) else tries(last_failure(state))
        return state.attempt_number >= allowed or last_failure(state).retry_after > _LONGEST_ASKED_WAIT

    return Retrying(
        retry=retry_if_exception_type(on),
        stop=should_give_up,
        wait=lambda state: last_failure(state).retry_after or backoff(state),
        sleep=clock.sleep,
        reraise=True,
    )(action)
