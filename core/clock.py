"""Time, as something handed in, so that tests and the drill can move it."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from core.model.failures import Transient

T = TypeVar("T")
TRIES = 3


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def retry(action: Callable[[], T], clock: Clock, *, tries: int = TRIES) -> T:
    """Repeat an action that is safe to repeat while it fails with `Transient`, waiting 0.5 s, 1 s, 2 s..."""
    return Retrying(
        retry=retry_if_exception_type(Transient),
        stop=stop_after_attempt(tries),
        wait=wait_exponential(multiplier=0.5, max=16),
        sleep=clock.sleep,
        reraise=True,
    )(action)
