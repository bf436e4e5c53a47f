"""Reading dates, times of day and time zones. What has two readings is refused with `Unreadable`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from core.model.text import keys, unaccented
from sheets import vocabulary

_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_YEARS = range(2000, 2200)
_LONGEST = 80
_NO_DATE = "is not an unambiguous date. Write it like 2027-04-03 15:00."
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
    """Its text follows the cell's own, and says what to type."""


class When(NamedTuple):
    """As much as a cell says."""

    day: date | None = None
    clock: time | None = None
    zone: tzinfo | None = None


def read_when(text: str, serial: float | None, zone: tzinfo) -> When:
    """A date, a time of day or both. `serial` is a date cell's number, and `zone` the sheet's."""
    if serial is not None and (shown := _from_serial(serial, text)):
        return shown
    if len(text) > _LONGEST:
        raise Unreadable(_NO_DATE)
    rest, named = split_zone(text, zone)
    if named is None:
        rest, named = _split_offset(rest)
    try:
        day, rest = _split_day(_plain(rest))
        clock = _clock(rest) if rest else None
    except ValueError:
        raise Unreadable(_NO_DATE) from None
    if day is None and clock is None:
        raise Unreadable(_NO_DATE)
    return When(day, clock, named)


def read_coming(text: str, today: date, zone: tzinfo) -> When:
    """As `read_when`, and also `tomorrow`, `Monday` or `6 January` as the next such day. Not for cells, which stay."""
    first, _, rest = _plain(text[:_LONGEST]).removeprefix("next ").partition(" ")
    weekdays = _numbers(first, vocabulary.WEEKDAYS) if len(first) > 2 else []
    with suppress(Unreadable):
        return read_when(text, None, zone)
    if first == "tomorrow" or len(weekdays) == 1:
        ahead = (weekdays[0] - today.isoweekday() - 1) % 7 + 1 if weekdays else 1
        with suppress(Unreadable):
            return read_when(f"{today + timedelta(days=ahead)} {rest}", None, zone)
    if found := _DAY_AND_MONTH.search(_plain(text[:_LONGEST])):
        for year in (today.year, today.year + 1):
            with suppress(Unreadable):
                said = read_when(found.string.replace(found[0], f"{found[0]} {year}", 1), None, zone)
                if said.day and said.day >= today:
                    return said
    raise Unreadable(_NO_DATE)


def split_zone(text: str, own: tzinfo) -> tuple[str, tzinfo | None]:
    """The text without the time zone that it names, and that zone. `own` is the sheet's."""
    if found := _PLACE.search(text):
        try:
            return text.replace(found[0], " "), ZoneInfo(found[0])
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Unreadable(f"names {found[0][:40]}, which is no time zone. Write it like Europe/Berlin.") from None
    if found := _UTC.search(text):
        return text.replace(found[0], " "), _offset(found) if found["sign"] else UTC
    if not (found := _abbreviation(text)):
        return text, None
    if found[0].upper() not in _abbreviations(own):
        raise Unreadable(
            f"names the time zone {found[0]}, but the sheet's is {own}. "
            "Name it in full, like Asia/Kolkata or UTC+05:30, or give the sheet that time zone."
        )
    return f"{text[: found.start()]} {text[found.end() :]}", own


def read_zone(text: str, own: tzinfo) -> tzinfo:
    _, zone = split_zone(f"UTC{text}" if text.startswith(("+", "-")) else text[:_LONGEST], own)
    if zone is None:
        raise Unreadable(f"says {text[:40]!r}, which is no time zone. Write it like Europe/Berlin or UTC+05:30.")
    return zone


def without_zone(header: str) -> str:
    header = _UTC.sub(" ", _PLACE.sub(" ", header))
    return f"{header[: found.start()]} {header[found.end() :]}" if (found := _abbreviation(header)) else header


def looks_like_date(text: str) -> bool:
    """Also one that can't be read for certain."""
    numeric = re.search(r"\d[-/.]\d\d?[-/.]\d", text[:_LONGEST])
    return len(text) <= _LONGEST and bool(numeric or any(pattern.search(_plain(text)) for pattern in _DATES))


def looks_like_clock(text: str) -> bool:
    with suppress(ValueError):
        return len(text) <= _LONGEST and bool(_clock(_plain(without_zone(text))))
    return False


def is_to_come(text: str, now: datetime) -> bool:
    """Whichever way round its day and month are meant."""
    either_way = re.sub(
        r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})", lambda m: "{}-{}-{}".format(m[3], *sorted(map(int, m.group(1, 2)))), text
    )
    with suppress(Unreadable):
        day, clock, zone = read_when(either_way, None, now.tzinfo or UTC)
        return day is not None and datetime.combine(day, clock or time(), zone or now.tzinfo) > now
    return False


def _plain(text: str) -> str:
    words = re.sub(r"[,@()]|(?<=\d)[t_](?=\d)", " ", unaccented(text).replace("-feira", "")).split()
    return " ".join(word for word in words if word not in keys(vocabulary.BETWEEN_DATE_PARTS))


def _abbreviation(text: str) -> re.Match[str] | None:
    words = list(re.finditer("[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+", text))
    # Between two words, "et" is French.
    zones = (word for word in words if word[0].casefold() != "et" or word is words[-1])
    return next((word for word in zones if word[0].casefold() in keys(vocabulary.ZONES)), None)


def _from_serial(serial: float, text: str) -> When | None:
    """None for a number that is no date, such as a time of day, which its text shows best."""
    with suppress(ValueError, OverflowError):
        moment = _SERIAL_ZERO + timedelta(seconds=round(serial * 86400))
        if moment.year in _YEARS:
            return When(moment.date(), moment.time() if moment.time() != time() or ":" in text else None)
    return None


def _split_offset(text: str) -> tuple[str, tzinfo | None]:
    if not (found := _BARE_OFFSET.search(text)):
        return text, None
    could_be_a_span = found["sign"] != "+" and int(found["hours"]) > int(found["hour"])
    if could_be_a_span and not (found["seconds"] or re.search(r"\dT\d", text)):
        raise Unreadable(_NO_DATE)
    return text[: found.end("clock")], _offset(found)


def _offset(found: re.Match[str]) -> tzinfo:
    offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    if offset > timedelta(hours=14 if found["sign"] == "+" else 12):
        raise Unreadable(_NO_DATE)
    return timezone(offset if found["sign"] == "+" else -offset)


@cache
def _abbreviations(zone: tzinfo) -> set[str]:
    names = {zone.tzname(datetime(2027, month, 1)) or "" for month in (1, 7)}  # noqa: DTZ001
    names |= {re.sub("[SD]T$", "T", name) for name in names}
    return names | ({"MEZ", "MESZ"} if "CET" in names else set())


def _split_day(text: str) -> tuple[date | None, str]:
    """The date in the text, and the rest of it. A weekday before the date must be that date's."""
    found = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    if not found:
        return None, text
    parts, before = found.groupdict(), text[: found.start()]
    if before[-1:].isdigit():
        raise ValueError
    year, day = int(parts["year"]), int(parts["day"])
    if other := int(parts.get("either") or 0):
        if day != other and max(day, other) <= 12:
            raise ValueError
        month, day = sorted((day, other))
    else:
        name = parts.get("month") or "0"
        (month,) = [int(name)] if name.isdecimal() else _numbers(name, vocabulary.MONTHS)
    result = date(year, month, day)
    if weekday := re.search(r"(?<![\w.])([a-z]{2,})\.? ?$", before):
        named = _numbers(weekday[1], vocabulary.WEEKDAYS)
        before = before[: weekday.start()] if result.isoweekday() in named else before
    if year not in _YEARS:
        raise ValueError
    return result, f"{before} {text[found.end() :]}".strip(" -")


def _numbers(word: str, names: tuple[str, ...]) -> list[int]:
    """Which months or weekdays begin so, counted from 1."""
    return [number for number, items in enumerate(names, 1) if any(name.startswith(word) for name in keys(items))]


def _clock(text: str) -> time:
    found = re.fullmatch(_CLOCK, text, re.ASCII)
    if not (found and (found["minute"] or found["unit"])):
        raise ValueError
    hour, half = int(found["hour"]), (found["unit"] or "")[:1]
    if (half == "a" and hour > 12) or (half == "p" and hour == 0):
        raise ValueError
    if half in ("a", "p") and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0))
