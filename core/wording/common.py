"""The small forms that all sentences share: names of rows, lists, counts and times."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

_YEAR_GOES_WITHOUT_SAYING = timedelta(days=180)
_PLATFORMS = {
    name.casefold(): name
    for name in ("YouTube", "TikTok", "Instagram", "Facebook", "X", "LinkedIn", "Threads", "Bluesky", "Pinterest")
}


class Today(NamedTuple):
    """The time and place from which a message speaks, so that it can leave out the year."""

    now: datetime
    zone: tzinfo

    def day(self, day: date) -> str:
        """Return a day such as `Sat 2 Jan`, with its year if it is far off."""
        if isinstance(day, datetime):
            day = day.astimezone(self.zone).date()
        is_near = abs(day - self.now.astimezone(self.zone).date()) < _YEAR_GOES_WITHOUT_SAYING
        return f"{day:%a} {day.day} {day:%b}" if is_near else f"{day:%a} {day.day} {day:%b %Y}"

    def time(self, moment: datetime) -> str:
        """Return a time such as `Sat 2 Jan 18:00`."""
        return f"{self.day(moment)} {moment.astimezone(self.zone):%H:%M}"


def platform_names(platforms: Mapping[str, str], destinations: Mapping[str, str]) -> dict[str, str]:
    """Return what to call each lane: its platform, unless that is unknown or has a second account. Both are by lane."""
    accounts: dict[str, set[str]] = {}
    for lane, platform in platforms.items():
        accounts.setdefault(platform, set()).add(destinations[lane])
    return {
        lane: _PLATFORMS.get(platform, lane) if len(accounts[platform]) == 1 else lane
        for lane, platform in platforms.items()
    }


def when(moment: datetime | None, zone: tzinfo) -> str:
    """Return a time such as `Mon 04 Jan 2027 09:00` for a terminal or a record, or nothing for no time."""
    return f"{moment.astimezone(zone):%a %d %b %Y %H:%M}" if moment else ""


def row_name(topic: str, number: int | None, row_id: str) -> str:
    """Return the name by which every message calls a row, such as `Moss (row 2)`. Its id is only the last resort."""
    words = " ".join(topic.split())
    if number:
        return f"{words} (row {number})" if words else f"Row {number}"
    return words or row_id


def quoted(text: str) -> str:
    return f'"{text[:60]}"'


def count(number: int, noun: str) -> str:
    """Return a count such as `1 row` or `1,200 rows`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Sequence[object]) -> str:
    """Return a list such as `main, shorts and copy`."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def abridged(lines: Sequence[str], most: int, *, of: int | None = None) -> list[str]:
    """Return the first `most` lines, and one that counts the rest. `of` is the total, if not all are given."""
    shown = list(lines[:most])
    left_out = (len(lines) if of is None else of) - len(shown)
    if left_out > 0:
        shown.append(f"and {left_out:,} more")
    return shown


def said_once(by_lane: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return each text once, after the names of all the lanes that it is about. Empty texts are left out."""
    lanes: dict[str, list[str]] = {}
    for lane, text in by_lane:
        lanes.setdefault(text, []).append(lane)
    return [(listed(names), text) for text, names in lanes.items() if text]
