"""Reading a `publish_at` cell."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo

from core.model.columns import Column
from core.model.failures import Invalid

_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_YEARS = range(2000, 2200)


def read_moment(text: str, serial: float | None, zone: tzinfo) -> datetime:
    """A date cell's serial number, or text that can be read in only one way. `zone` applies unless it names one."""
    moment = None
    with suppress(ValueError, OverflowError):
        moment = _from_text(text) if serial is None else _SERIAL_ZERO + timedelta(seconds=round(serial * 86400))
    if moment is None or moment.year not in _YEARS:
        raise Invalid(
            f"({text[:40]}) is not an unambiguous date. Write it like 2027-04-03 15:00.", cell=Column.PUBLISH_AT
        )
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def _from_text(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil reads GMT+2 as two hours behind, which no editor means.
    if len(text) > 60 or not re.search(r"\d{4}", text) or re.search(r"[A-Za-z][+-]\d{1,2}(:\d\d)?$", text):
        return None
    from dateutil import parser

    year_first = bool(re.match(r"\d{4}", text))
    with warnings.catch_warnings(record=True) as unknown_zones:
        warnings.simplefilter("always")
        # Read twice, with the order and the defaults changed: whatever is left open shows as a difference.
        one = parser.parse(text, default=datetime(2000, 1, 1))  # noqa: DTZ001
        other = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not year_first)  # noqa: DTZ001
    return one if one == other and not unknown_zones else None
