"""The time that one try of a render may take."""

from datetime import timedelta

from core.clock import Clock
from core.model.content import Progress
from core.model.failures import Transient


class Deadline:
    """The `timeout` of one try."""

    def __init__(self, clock: Clock, timeout: timedelta) -> None:
        self._clock, self._timeout, self._end = clock, timeout, clock.now() + timeout

    def check(self) -> None:
        if self._clock.now() >= self._end:
            raise Transient(f"The render timed out after {self._timeout.total_seconds():g} s.")

    def sleep(self, seconds: float) -> None:
        self.check()
        self._clock.sleep(max(0, min(seconds, (self._end - self._clock.now()).total_seconds())))

    def watching(self, progress: Progress) -> Progress:
        """`progress`, made to stop the work that reports to it once the time is up."""

        def report(done: int, total: int) -> None:
            self.check()
            progress(done, total)

        return report
