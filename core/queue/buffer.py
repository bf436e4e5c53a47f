"""Which rows to claim next. A lane's buffer is the next few rows that can go out on it, rendered or not."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from core.model.problem import Code
from core.queue.lineup import day_of
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

DATED_LEAD = timedelta(days=2)
"""A row with a date of its own can't wait for room in a buffer once that date is this near."""


def next_claims(queue: Queue, now: datetime, skip: Collection[str] = ()) -> Iterator[Verdict]:
    """In sheet order, except that rows due soon go first and those dated later go last."""
    if queue.paused:
        return
    # Rows that wait for an approval or a date have buffers of their own, so that they keep no others out.
    filled = Counter[tuple[str, str]]()
    rows = [(row, lanes) for row in queue.verdicts if (lanes := _drawing_lanes(queue, row))]
    for row, lanes in sorted(rows, key=lambda pair: _order(pair[0], pair[1], now)):
        if row.claimable_at and row.row_id in skip:
            continue
        buffers = {(lane.name, _waits_for(row, lane)): lane.rules.buffer or queue.policy.buffer for lane in lanes}
        # One lane with room is enough, so a blocked lane starves no other.
        has_room = any(filled[buffer] < size for buffer, size in buffers.items())
        filled.update(buffers.keys())
        wanted = has_room or _is_urgent(row, lanes, now) or row.is_open
        if wanted and row.claimable_at and row.claimable_at <= now:
            yield row


def _drawing_lanes(queue: Queue, row: Verdict) -> list[LaneState]:
    """An `asap` lane empties its buffer at once, so it draws only the rows that no timetable paces."""
    lanes = [
        queue.lanes[lane.name]
        for destination, lane in row.lanes.items()
        if row.is_queued_on(lane) and row.code_on(destination) is not Code.SERIES
        if not ((intent := row.intent_on(destination)) and intent.id in queue.stalled)
    ]
    return [lane for lane in lanes if not lane.timetable.asap] or lanes


def _order(row: Verdict, lanes: list[LaneState], now: datetime) -> tuple[bool, int]:
    day = day_of(row, lanes[0])
    return not _is_urgent(row, lanes, now), day.toordinal() if day else 0


def _waits_for(row: Verdict, lane: LaneState) -> str:
    return "approval" if row.code_on(lane.destination) is Code.APPROVAL else "its date" if row.is_dated else "a slot"


def _is_urgent(row: Verdict, lanes: list[LaneState], now: datetime) -> bool:
    day = day_of(row, lanes[0])
    return day is not None and lanes[0].timetable.day(day).start - now <= DATED_LEAD
