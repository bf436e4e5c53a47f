"""The Calendar tab: every slot and dated release of the next two weeks."""

from collections.abc import Collection, Sequence
from datetime import datetime, tzinfo

from core.queue.forecast import CalendarEntry, calendar_entries
from core.queue.state import Queue
from core.wording import overview as wording
from core.wording.common import Today, abridged
from sheets.examined import LOOK_AHEAD
from sheets.tables.base import TabCell, TabGrid

MAX_LINES = 1000
HEADER = ["when", "lane", "topic", "state", "row_id"]


def entries(queue: Queue, now: datetime) -> list[CalendarEntry]:
    return calendar_entries(queue, now, LOOK_AHEAD)


def with_followers_joined(coming: Sequence[CalendarEntry], queue: Queue) -> list[CalendarEntry]:
    """Return one entry, which names all their lanes, for a video and the followers that it goes to at the same time."""
    together: dict[CalendarEntry, list[str]] = {}
    for entry in coming:
        leader = queue.lanes[entry.lane].leader
        together.setdefault(entry._replace(lane=leader.name if leader else entry.lane), []).append(entry.lane)
    return [
        entry._replace(lane=", ".join(sorted(lanes, key=lambda name: name != entry.lane)))
        for entry, lanes in together.items()
    ]


def calendar_grid(queue: Queue, now: datetime, zone: tzinfo) -> TabGrid:
    coming = with_followers_joined(entries(queue, now), queue)
    lines: list[list[TabCell]] = [
        [entry.at.astimezone(zone), entry.lane, wording.shown_topic(entry), entry.state.value, entry.row_id or ""]
        for entry in coming[:MAX_LINES]
    ]
    remarks = abridged([], 0, of=len(coming) - len(lines)) if coming else [wording.nothing_planned(queue)]
    return [HEADER, *lines, *(["", "", remark] for remark in remarks)]


def calendar_text(queue: Queue, now: datetime, zone: tzinfo, lanes: Collection[str]) -> str:
    """Return the calendar of these lanes as text."""
    chosen = [entry for entry in entries(queue, now) if entry.lane in lanes]
    return wording.calendar_by_day(with_followers_joined(chosen, queue), queue, Today(now, zone))
