"""A lane's slots as its owner thinks of them. It is worked out apart from the product's own, to judge that."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

CATCH_UP = timedelta(hours=2)


@dataclass(frozen=True)
class Slots:
    """Every three hours on the wall clock."""

    first_hour: int = 0
    minute: int = 0

    @property
    def setting(self):
        return [f"{self.minute} {self.first_hour}-23/3 * * *"]

    def around(self, moment, zone):
        """From the day before to the day after. A skipped or repeated hour counts once, by the offset before it."""
        days = (moment.astimezone(zone).date() + timedelta(days=n) for n in (-1, 0, 1))
        times = [time(hour, self.minute) for hour in range(self.first_hour, 24, 3)]
        return [datetime.combine(day, each, zone).astimezone(UTC) for day in days for each in times]

    def due(self, moment, zone):
        return max((slot for slot in self.around(moment, zone) if slot <= moment <= slot + CATCH_UP), default=None)

    def after(self, moment, zone):
        return next(slot for slot in self.around(moment, zone) if slot > moment)


@dataclass(frozen=True)
class Lane:
    platform: str
    slots: Slots | None = None
    """None is as soon as possible."""
    stage_ahead: str = "0s"
    max_per_day: int | None = None
    follows: str = ""

    @property
    def settings(self):
        pace = {"slots": self.slots.setting if self.slots else "asap", "catch_up": f"{CATCH_UP.seconds}s"}
        optional = {"max_per_day": self.max_per_day, "follows": self.follows}
        return pace | {"stage_ahead": self.stage_ahead} | {key: value for key, value in optional.items() if value}
