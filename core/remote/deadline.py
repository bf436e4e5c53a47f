"""A time by which a piece of work must end, together with every HTTP exchange that it makes."""

from contextvars import ContextVar
from datetime import timedelta
from types import TracebackType
from typing import Self

from core.clock import Clock
from core.model.content import Progress
from core.model.failures import Transient

_current: ContextVar["Deadline | None"] = ContextVar("deadline", default=None)


class TimedOut(Transient):
    """The work was ended at its deadline."""


class Deadline:
    """The end of the time that is allowed for `work`, which is a noun such as "The render".

    Inside `with deadline:`, no exchange of `core.remote.http` waits beyond it. A new thread inherits that only if it
    runs in a copy of the context (`contextvars.copy_context`).
    """

    def __init__(self, clock: Clock, timeout: timedelta, work: str) -> None:
        self._clock = clock
        self._end = clock.now() + timeout
        self._message = f"{work} timed out after {timeout.total_seconds():g} s."

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        _current.reset(self._token)
        # An exchange that was cut off knows only that it got no answer, and not why.
        if type(error) is Transient and not self.seconds_left():
            raise TimedOut(f"{self._message} {error}", raw=error.raw) from error

    def seconds_left(self) -> float:
        return max(0, (self._end - self._clock.now()).total_seconds())

    def check(self) -> None:
        """Raise `TimedOut` if the time is up."""
        if not self.seconds_left():
            raise TimedOut(self._message)

    def sleep(self, seconds: float) -> None:
        """Sleep for that long, or until the deadline. Raise `TimedOut` if the time is already up."""
        self.check()
        self._clock.sleep(min(seconds, self.seconds_left()))

    def watching(self, progress: Progress) -> Progress:
        """Return `progress`, made to stop the work that reports to it once the time is up."""

        def report(done: int, total: int) -> None:
            self.check()
            progress(done, total)

        return report


def current_deadline() -> Deadline | None:
    """Return the deadline whose `with` block is being run."""
    return _current.get()
