from datetime import UTC, datetime, timedelta

from core.clock import Clock

MONDAY = datetime(2027, 1, 4, 8, 0, tzinfo=UTC)


class FakeClock(Clock):
    """Time passes only when someone sleeps, or the test moves it."""

    def __init__(self, start=MONDAY):
        self.time = start

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.advance(seconds=seconds)

    def advance(self, **amount):
        self.time += timedelta(**amount)

    def go_to(self, hour, minute=0):
        """Forward, to the next time that the clock shows this in UTC."""
        moment = self.time.replace(hour=hour, minute=minute, second=0, microsecond=0)
        self.time = moment if moment >= self.time else moment + timedelta(days=1)
