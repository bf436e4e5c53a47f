"""A lane's timetable. Slots look backward: what is due is the latest one that has passed."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from heapq import merge
from itertools import islice, pairwise, takewhile

from cronsim import CronSim, CronSimError

from core.model.lanes import EARLY_STAMP, Day

ASAP = "asap"
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_TIME = re.compile(r"(?:([a-z, -]+) )?([01]?\d|2[0-3]):([0-5]\d)")
# No clock change moves local time by more than this.
_CLOCK_CHANGE = timedelta(hours=3)
_SLOTS_AT_ONCE = 16
_INSTANT = timedelta(microseconds=1)


def as_cron(slot: str) -> str:
    """Return a slot such as `09:00` or `mon-fri 15:00` as a cron line. A cron line is taken as it is."""
    text = " ".join(slot.casefold().split())
    try:
        if match := _TIME.fullmatch(text):
            text = f"{int(match[3])} {int(match[2])} * * {_weekdays(match[1]) if match[1] else '*'}"
        if len(text.split()) == 5:
            next(CronSim(text, datetime(2024, 1, 1)))  # noqa: DTZ001
            return text
    except (CronSimError, ValueError, StopIteration):
        pass
    raise ValueError(f'{slot!r} should read like "09:00", "mon-fri 15:00" or a cron line such as "0 9 * * 1"')


def _weekdays(text: str) -> str:
    days: set[int] = set()
    for span in text.split(","):
        first, _, last = span.partition("-")
        start, end = _DAYS.index(weekday(first)), _DAYS.index(weekday(last or first))
        days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return ",".join(map(str, sorted(days)))


def weekday(word: str) -> str:
    """Return the day that "tue", "tues" or "tuesdays" stands for. A word such as "monthly" raises `ValueError`."""
    start = word.strip().removesuffix("s")
    for day in _DAYS:
        if len(start) >= 3 and day.startswith(start):
            return day
    raise ValueError(f"{word!r} is no day of the week")


def check_spacing(slots: Sequence[str]) -> None:
    start = datetime(2024, 1, 1, tzinfo=UTC)
    # A cron line can name days of the month, which meet the weekly slots only now and then.
    enough = 0 if all(_TIME.fullmatch(slot.casefold().strip()) for slot in slots) else 200
    for count, (earlier, later) in enumerate(pairwise(Timetable(slots, UTC, timedelta(0)).after(start))):
        if count > enough and earlier - start > timedelta(days=8):
            return
        if later - earlier <= EARLY_STAMP:
            raise ValueError(
                f"{earlier:%H:%M} and {later:%H:%M} should be more than ten minutes apart, "
                "since a release fills any slot in the ten minutes after it"
            )


@lru_cache(maxsize=1024)
def _slots_after(lines: tuple[str, ...], zone: tzinfo, start: datetime) -> tuple[datetime, ...]:
    """Return the next few slots. They are walked on the wall clock, so the rules for clock changes are ours alone."""
    wall, moments = start.astimezone(zone).replace(tzinfo=None) - _CLOCK_CHANGE, [start]
    for local in merge(*(CronSim(line, wall) for line in lines)):
        if (moment := _moment(local, zone)) > moments[-1]:
            moments.append(moment)
        if len(moments) > _SLOTS_AT_ONCE:
            break
    return tuple(moments[1:])


def _moment(local: datetime, zone: tzinfo) -> datetime:
    """Return when a local time comes. A repeated one is its first occurrence, and a skipped one the gap's end."""
    while (moment := local.replace(tzinfo=zone).astimezone(UTC)).astimezone(zone).replace(tzinfo=None) != local:
        local += timedelta(minutes=1)
    return moment


class Timetable:
    """A lane's slots in its time zone. With no slots, the lane releases as soon as it can."""

    def __init__(self, slots: Sequence[str], zone: tzinfo, catch_up: timedelta) -> None:
        self._lines, self.zone, self._catch_up = tuple(map(as_cron, slots)), zone, catch_up
        self.asap = not slots
        self._coming: tuple[datetime, list[datetime]] | None = None
        self._days: dict[date, list[datetime]] = {}

    def after(self, start: datetime) -> Iterator[datetime]:
        # From midnight, so that all the questions of one day share their answers.
        since = start.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        while moments := _slots_after(self._lines, self.zone, since):
            yield from (moment for moment in moments if moment > start)
            since = moments[-1]

    def between(self, start: datetime, end: datetime) -> list[datetime]:
        """Return the slots after `start`, up to and including `end`."""
        return list(takewhile(lambda moment: moment <= end, self.after(start)))

    def due(self, now: datetime) -> datetime | None:
        return max(self.between(now - self._catch_up - _INSTANT, now), default=None)

    def coming(self, now: datetime, count: int) -> list[datetime]:
        if self._coming:
            since, moments = self._coming
            if moments and since <= now < moments[0] and len(moments) >= count:
                return moments[:count]
        self._coming = now, list(islice(self.after(now), count))
        return list(self._coming[1])

    def day(self, day: date) -> Day:
        start, end = (
            _moment(datetime.combine(day + timedelta(days=n), datetime.min.time()), self.zone) for n in (0, 1)
        )
        return Day(start, end)

    def day_of(self, moment: datetime) -> Day:
        return self.day(moment.astimezone(self.zone).date())

    def on(self, day: date) -> list[datetime]:
        if day not in self._days:
            start, end = self.day(day)
            self._days[day] = self.between(start - _INSTANT, end - _INSTANT)
        return self._days[day]
