"""The Calendar tab: every slot and dated release of the next two weeks."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import NamedTuple

from core.queue import forecast
from core.queue.lineup import State
from core.queue.state import Queue
from core.wording.common import when
from sheets.cells.columns import Grid
from sheets.examined import LOOK_AHEAD

DAYS = 14
MAX_LINES = 1000
HEADER = ["when", "lane", "topic", "state", "row_id"]


class Entry(NamedTuple):
    at: datetime
    lane: str
    row_id: str | None
    topic: str | None
    state: State

    @property
    def shown_topic(self) -> str:
        gap = {State.EMPTY: "*** NO TOPIC ***", State.NOT_RENDERED: "(a row further down)"}
        return gap.get(self.state, "-") if self.topic is None else " ".join(self.topic[:200].split())


def entries(queue: Queue, now: datetime) -> list[Entry]:
    """In order of time. Rows that go out as soon as they can have no time to show."""
    dated = {lane.name for verdict in queue.verdicts if verdict.is_dated for lane in verdict.lanes.values()}
    lanes = {name: lane for name, lane in queue.lanes.items() if name in dated or not lane.timetable.asap}
    found, filled = [], Counter[str]()
    for at, lane, row, state, _ in forecast.calendar(replace(queue, lanes=lanes), now, DAYS):
        if at and row and (row.is_dated or not lane.timetable.asap):
            filled[lane.name] += 1
            found.append(Entry(at, lane.name, row.row_id, row.name, state))
        elif at and not row:
            is_a_gap = state is not State.EMPTY or not queue.unexamined or filled[lane.name] < LOOK_AHEAD
            found.append(Entry(at, lane.name, None, None, state if is_a_gap else State.NOT_RENDERED))
    return sorted(found, key=lambda entry: entry.at)


def calendar_grid(queue: Queue, now: datetime, zone: tzinfo) -> Grid:
    coming = entries(queue, now)
    lines = [[when(e.at, zone), e.lane, e.shown_topic, e.state.value, e.row_id or ""] for e in coming[:MAX_LINES]]
    if len(coming) > MAX_LINES:
        lines.append(["", "", f"and {len(coming) - MAX_LINES:,} more"])
    return [HEADER, *(lines or [["", "", nothing_planned(queue)]])]


def calendar_text(queue: Queue, now: datetime, zone: tzinfo, lane: str | None = None) -> str:
    """A heading for each day, so that a line fits a phone."""
    lines, day = [], ""
    for entry in (entry for entry in entries(queue, now) if lane in (None, entry.lane)):
        at = entry.at.astimezone(zone)
        if day != (day := f"{at:%a %d %b}"):
            lines += ["", day]
        where = f" {entry.lane}:" * (len(queue.lanes) > 1)
        state = f" ({entry.state})" * (entry.state is not State.EMPTY)
        lines.append(f"{at:%H:%M}{where} {entry.shown_topic[:60]}{state}")
    return "\n".join(lines[1:]) or nothing_planned(queue)


def nothing_planned(queue: Queue) -> str:
    at_once = any(lane.timetable.asap for lane in queue.lanes.values())
    others = " Where there are no slots, rows go out as soon as they are ready." * at_once
    return f"No slot or dated release falls in the next {DAYS} days.{others}"
