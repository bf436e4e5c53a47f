"""Reading dates, times of day and time zones. What has two readings is refused with `Unreadable`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from core.model.text import unaccented
from core.wording import cells as wording
from sheets import vocabulary

_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_YEARS = range(2000, 2200)
_LONGEST = 80
_CLOCK = (
    r"(?P<hour>\d\d?)(?:(?:[:.\-]| ?h ?)(?P<minute>\d\d)(?:[:.\-](?P<second>\d\d)(?:\.\d+)?)?)?"
    r" ?(?P<unit>[ap]\.? ?m\.?|h|hrs?|hs|uhr)?"
)
_OFFSET = r"(?P<sign>[+\-−–]) ?(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?"
_UTC = re.compile(rf"(?:utc|gmt|(?<=\d)z)(?: ?{_OFFSET})?(?![a-z\d]|\.\d| ?[+-]\d)", re.ASCII | re.IGNORECASE)
# Only after a time with a colon: in `15-30` the dash parts hours from minutes.
_BARE_OFFSET = re.compile(rf"(?P<clock>(?P<hour>\d\d?):\d\d(?P<seconds>:\d\d(?:\.\d+)?)?) ?{_OFFSET}$", re.ASCII)
_PLACE = re.compile(r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)(?:/[A-Za-z_\-]+)+")
_DATES = tuple(
    re.compile(rf"{pattern}(?!\d)", re.ASCII)
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?|[a-z]+) ?[-/.月] ?(?P<day>\d\d?)[日.]?",
        r"(?P<day>\d\d?)[-/.] ?(?P<either>\d\d?)[-/.] ?(?P<year>\d{4})",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?[-/. ]*(?P<month>[a-z]{3,})[-/. ]*(?P<year>\d{4})",
        r"(?P<month>[a-z]{3,})[-/. ]*(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]+(?P<year>\d{4})",
    )
)
_DAY_AND_MONTH = re.compile(
    r"\d\d?(?:st|nd|rd|th|\.)? [a-z]{3,}|^[a-z]{3,} \d\d?(?:st|nd|rd|th)?(?![\d:])(?! [a-z]{3})"
)


class Unreadable(ValueError):
    """A text is no date, time or zone. The message goes on from the text itself, and says what to type."""


class When(NamedTuple):
    """As much of a moment as one cell gives."""

    day: date | None = None
    clock: time | None = None
    zone: tzinfo | None = None


def read_when(text: str, serial: float | None, zone: tzinfo) -> When:
    """Read a date, a time of day or both. `serial` is a date cell's number, and `zone` is the sheet's."""
    if serial is not None and (from_serial := _from_serial(serial, text)):
        return from_serial
    if len(text) > _LONGEST:
        raise Unreadable(wording.NO_DATE)
    rest, named_zone = split_zone(text, zone)
    if named_zone is None:
        rest, named_zone = _split_offset(rest)
    try:
        day, rest = _split_day(_plain(rest))
        clock = _read_clock(rest) if rest else None
    except ValueError:
        raise Unreadable(wording.NO_DATE) from None
    if day is None and clock is None:
        raise Unreadable(wording.NO_DATE)
    return When(day, clock, named_zone)


def read_coming(text: str, today: date, zone: tzinfo) -> When:
    """Read what `read_when` does, and also `tomorrow`, `Monday` or `6 January` as the next such day.

    This is not for cells, where the same words would mean another day next week.
    """
    with suppress(Unreadable):
        return read_when(text, None, zone)
    plain = _plain(text[:_LONGEST])
    first_word, _, rest = plain.removeprefix("next ").partition(" ")
    if day := _next_day_called(first_word, today):
        with suppress(Unreadable):
            return read_when(f"{day} {rest}", None, zone)
    if found := _DAY_AND_MONTH.search(plain):
        for year in (today.year, today.year + 1):
            with suppress(Unreadable):
                when = read_when(plain.replace(found[0], f"{found[0]} {year}", 1), None, zone)
                if when.day and when.day >= today:
                    return when
    raise Unreadable(wording.NO_DATE)


def split_zone(text: str, sheet_zone: tzinfo) -> tuple[str, tzinfo | None]:
    """Return the text without the time zone that it names, and that zone."""
    if found := _PLACE.search(text):
        try:
            return text.replace(found[0], " "), ZoneInfo(found[0])
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Unreadable(wording.unknown_place(found[0])) from None
    if found := _UTC.search(text):
        return text.replace(found[0], " "), _offset(found) if found["sign"] else UTC
    found = _find_zone_abbreviation(text)
    if not found:
        return text, None
    if found[0].upper() not in _abbreviations_of(sheet_zone):
        raise Unreadable(wording.foreign_zone_abbreviation(found[0], str(sheet_zone)))
    return _cut_out(found), sheet_zone


def read_zone(text: str, sheet_zone: tzinfo) -> tzinfo:
    """Read a cell that holds only a time zone."""
    _, zone = split_zone(f"UTC{text}" if text.startswith(("+", "-")) else text[:_LONGEST], sheet_zone)
    if zone is None:
        raise Unreadable(wording.no_time_zone(text))
    return zone


def without_zone(text: str) -> str:
    """Return the text without anything that looks like a time zone, whether or not that can be read."""
    text = _UTC.sub(" ", _PLACE.sub(" ", text))
    found = _find_zone_abbreviation(text)
    return _cut_out(found) if found else text


def looks_like_date(text: str) -> bool:
    """Return whether the text has a date in it, even one that can't be read for certain."""
    if len(text) > _LONGEST:
        return False
    return bool(re.search(r"\d[-/.]\d\d?[-/.]\d", text)) or any(pattern.search(_plain(text)) for pattern in _DATES)


def looks_like_clock(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    try:
        _read_clock(_plain(without_zone(text)))
    except ValueError:
        return False
    return True


def _plain(text: str) -> str:
    """Return the text in lower case, without accents and without the words and signs between a date's parts."""
    words = re.sub(r"[,@()]|(?<=\d)[t_](?=\d)", " ", unaccented(text).replace("-feira", "")).split()
    return " ".join(word for word in words if word not in vocabulary.keys("between_date_parts"))


def _cut_out(found: re.Match[str]) -> str:
    return f"{found.string[: found.start()]} {found.string[found.end() :]}"


def _next_day_called(word: str, today: date) -> date | None:
    if word == "tomorrow":
        return today + timedelta(days=1)
    weekdays = _numbers_beginning(word, vocabulary.weekdays()) if len(word) > 2 else set()
    if len(weekdays) != 1:
        return None
    days_ahead = (weekdays.pop() - today.isoweekday()) % 7 or 7
    return today + timedelta(days=days_ahead)


def _find_zone_abbreviation(text: str) -> re.Match[str] | None:
    words = list(re.finditer("[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+", text))
    # Between two words, "et" is French.
    candidates = (word for word in words if word[0].casefold() != "et" or word is words[-1])
    return next((word for word in candidates if word[0].casefold() in vocabulary.keys("zones")), None)


def _from_serial(serial: float, text: str) -> When | None:
    """Read a date cell's number. Return None if it is no date, such as a time of day, which its text shows best."""
    try:
        moment = _SERIAL_ZERO + timedelta(seconds=round(serial * 86400))
    except (ValueError, OverflowError):
        return None
    if moment.year not in _YEARS:
        return None
    has_time = moment.time() != time() or ":" in text
    return When(moment.date(), moment.time() if has_time else None)


def _split_offset(text: str) -> tuple[str, tzinfo | None]:
    """Return the text without an offset such as `+05:00` at its end, and that offset as a zone."""
    found = _BARE_OFFSET.search(text)
    if not found:
        return text, None
    could_be_a_span = found["sign"] != "+" and int(found["hours"]) > int(found["hour"])
    is_machine_written = found["seconds"] or re.search(r"\dT\d", text)
    if could_be_a_span and not is_machine_written:
        raise Unreadable(wording.NO_DATE)
    return text[: found.end("clock")], _offset(found)


def _offset(found: re.Match[str]) -> tzinfo:
    is_east = found["sign"] == "+"
    offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    if offset > timedelta(hours=14 if is_east else 12):
        raise Unreadable(wording.NO_DATE)
    return timezone(offset if is_east else -offset)


@cache
def _abbreviations_of(zone: tzinfo) -> set[str]:
    """Return the zone's abbreviations for winter, for summer and for the whole year, such as EST, EDT and ET."""
    names = {zone.tzname(datetime(2027, month, 1)) or "" for month in (1, 7)}  # noqa: DTZ001
    names |= {re.sub("[SD]T$", "T", name) for name in names}
    if "CET" in names:
        names |= {"MEZ", "MESZ"}
    return names


def _split_day(text: str) -> tuple[date | None, str]:
    """Return the date in the text and the rest of the text, or raise `ValueError`.

    A weekday before the date is taken out only if it is that date's. Any other is left in the rest, which then
    can't be read.
    """
    found = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    if not found:
        return None, text
    before, after = text[: found.start()], text[found.end() :]
    if before[-1:].isdigit():
        raise ValueError
    day = _date_from(found.groupdict())
    weekday = re.search(r"(?<![\w.])([a-z]{2,})\.? ?$", before)
    if weekday and day.isoweekday() in _numbers_beginning(weekday[1], vocabulary.weekdays()):
        before = before[: weekday.start()]
    return day, f"{before} {after}".strip(" -")


def _date_from(parts: Mapping[str, str]) -> date:
    """Return the date that one of `_DATES` has matched, or raise `ValueError` if there is none or there are two."""
    year, day = int(parts["year"]), int(parts["day"])
    if year not in _YEARS:
        raise ValueError
    if "either" in parts:
        smaller, larger = sorted((day, int(parts["either"])))
        if smaller != larger and larger <= 12:
            raise ValueError
        return date(year, smaller, larger)
    if parts["month"].isdecimal():
        return date(year, int(parts["month"]), day)
    months = _numbers_beginning(parts["month"], vocabulary.months())
    if len(months) != 1:
        raise ValueError
    return date(year, months.pop(), day)


def _numbers_beginning(start: str, numbers: Mapping[str, int]) -> set[int]:
    """Return the numbers of the months or weekdays that have a name with this start."""
    return {number for name, number in numbers.items() if name.startswith(start)}


def _read_clock(text: str) -> time:
    """Read a time of day, or raise `ValueError`. A bare number is none."""
    found = re.fullmatch(_CLOCK, text, re.ASCII)
    if not found or not (found["minute"] or found["unit"]):
        raise ValueError
    hour, unit = int(found["hour"]), found["unit"] or ""
    if unit.startswith("a"):
        if hour > 12:
            raise ValueError
        hour %= 12
    elif unit.startswith("p"):
        if hour == 0:
            raise ValueError
        if hour < 12:
            hour += 12
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0))


def serial_number(moment: datetime) -> float:
    """Return a time, to the minute, as a sheet keeps it: the days that its clock shows since the sheet's day zero."""
    return (moment.replace(tzinfo=None, second=0, microsecond=0) - _SERIAL_ZERO) / timedelta(days=1)
