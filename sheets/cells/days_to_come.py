"""Seeing that a cell names a day still to come, in any language.

This is more lenient than `dates`, since it only holds a row back and never says when the row goes out.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import Enum, auto

from core.model.text import lookup_key
from sheets import vocabulary
from sheets.cells import dates

_LONGEST = 80
_MOST_LETTERS_BESIDE = 20
"""A weekday and a word such as "at" fit in this. A sentence that mentions a date does not."""
_SURELY_AHEAD = timedelta(days=180)
"""A day without a year that is further ahead than this is more likely one that has passed."""
_MOST_YEARS_AHEAD = 200
_MOST_SHORT_YEARS_AHEAD = 2
_WORD = r"[^\d\s.,/\-]{3,}"
_YEAR_FIRST = re.compile(r"(?<![\w-])(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
# Only slashes or padded numbers go with a short year, since 1.2.30 is a version.
_YEAR_LAST = re.compile(
    r"(?<![\w./-])(?=\d+[-/.] ?\d+[-/.] ?\d{4}|\d+/|\d\d\.\d\d\.)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)"
)
_NAMED_MONTH = re.compile(rf"(?<!\d)(?P<day>\d\d?)[-. ]+(?P<month>{_WORD})[-., ]+(?P<year>\d{{4}})(?!\d)")


class Order(Enum):
    """Which of the day and the month a sheet writes first."""

    DAY_FIRST = auto()
    MONTH_FIRST = auto()


def order_in(texts: Iterable[str]) -> Order | None:
    """Return the order that the dates among these texts show, if they show one and agree."""
    orders = set()
    for text in texts:
        if found := _YEAR_LAST.search(text[:_LONGEST]):
            if int(found[1]) > 12:
                orders.add(Order.DAY_FIRST)
            if int(found[3]) > 12:
                orders.add(Order.MONTH_FIRST)
    return orders.pop() if len(orders) == 1 else None


def is_to_come(text: str, now: datetime, order: Order | None = None) -> bool:
    """Return whether the text is a date in the future. Without an `order`, both readings of 03/04/2027 must be."""
    if len(text) > _LONGEST or not re.search(r"\d", text):
        return False
    if not re.search(r"\d{4}|\d[/.]\d+[/.]\d", text):
        return _is_soon(text, now)
    with suppress(dates.Unreadable):
        day, clock, zone = dates.read_when(text, None, now.tzinfo or UTC)
        if day and clock:
            return datetime.combine(day, clock, zone or now.tzinfo) > now
        if day:
            return day > now.date()
    days = []
    for numbers in _readings(text, order):
        with suppress(ValueError):
            days.append(date(*numbers))
    most_years = _MOST_YEARS_AHEAD if re.search(r"\d{4}", text) else _MOST_SHORT_YEARS_AHEAD
    return bool(days) and now.date() < min(days) and min(days).year <= now.year + most_years


def _is_soon(text: str, now: datetime) -> bool:
    """Return whether the text names a month and a day, as `Sat, Feb 20` does, that come in the next half year."""
    if not re.search(r"[^\W\d]{3}|月", text):
        return False
    today = now.date()
    for year in (today.year, today.year + 1):
        with_year = f"{year}年{text}" if "月" in text else re.sub(r"(?=,? \d\d?:)|$", f" {year}", text, count=1)
        with suppress(dates.Unreadable):
            day = dates.read_when(with_year, None, UTC).day
            if day and today < day <= today + _SURELY_AHEAD:
                return True
    return False


def _readings(text: str, order: Order | None) -> Iterator[tuple[int, int, int]]:
    """Yield each year, month and day that the text could mean."""
    found = _YEAR_FIRST.search(text) or _YEAR_LAST.search(text) or _NAMED_MONTH.search(text)
    if not found or sum(map(str.isalpha, text.replace(found[0], ""))) > _MOST_LETTERS_BESIDE:
        return
    if found.re is _YEAR_FIRST:
        yield int(found[1]), int(found[2]), int(found[3])
    elif found.re is _YEAR_LAST:
        first, second = int(found[1]), int(found[3])
        year = int(found[4]) if len(found[4]) == 4 else 2000 + int(found[4])
        if found[2] == "." or order is not Order.MONTH_FIRST:
            yield year, second, first
        if found[2] != "." and order is not Order.DAY_FIRST:
            yield year, first, second
    else:
        start = lookup_key(found["month"])
        for name, month in vocabulary.months_anywhere():
            if name.startswith(start):
                yield int(found["year"]), month, int(found["day"])
