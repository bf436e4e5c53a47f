"""The Calendar tab: every slot and dated release of the next two weeks."""

from collections.abc import Collection
from datetime import datetime, tzinfo

from core.queue.forecast import CalendarEntry, calendar_entries
from core.queue.state import Queue
from core.wording import calendar as wording
from core.wording.common import abridged
from sheets.examined import LOOK_AHEAD
from sheets.tables.base import TabCell, TabGrid

MAX_LINES = 1000
HEADER = ["when", "lane", "topic", "state", "row_id"]


def entries(queue: Queue, now: datetime) -> list[CalendarEntry]:
    return calendar_entries(queue, now, LOOK_AHEAD)


def calendar_grid(queue: Queue, now: datetime, zone: tzinfo) -> TabGrid:
    coming = entries(queue, now)
    lines: list[list[TabCell]] = [
        [entry.at.astimezone(zone), entry.lane, wording.shown_topic(entry), entry.state.value, entry.row_id or ""]
        for entry in coming[:MAX_LINES]
    ]
    remarks = abridged([], 0, of=len(coming) - len(lines)) if coming else [wording.nothing_planned(queue)]
    return [HEADER, *lines, *(["", "", remark] for remark in remarks)]


def calendar_text(queue: Queue, now: datetime, zone: tzinfo, lanes: Collection[str]) -> str:
    """Return the calendar of these lanes as text."""
    return wording.by_day([entry for entry in entries(queue, now) if entry.lane in lanes], queue, zone)
