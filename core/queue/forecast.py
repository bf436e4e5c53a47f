"""Looking ahead along each lane's lineup, and back at the slots that have passed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice, pairwise, takewhile

from core.model.lanes import EARLY_STAMP, Stamp
from core.queue.lineup import State, Turn, day_of, lineup
from core.queue.notes import Notes
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

LOW_WATER = timedelta(days=3)
_SLOTS_AHEAD = 200


def calendar(queue: Queue, now: datetime, days: float) -> list[Turn]:
    """Every lane's turns in order of time."""
    end = now + timedelta(days=days)
    turns = (turn for lane in queue.lanes.values() for turn in _until(queue, lane, now, end))
    return sorted(turns, key=lambda turn: max(turn.at or now, now))


def releases_ahead(queue: Queue, now: datetime) -> list[Turn]:
    """The turns that have a row, in order of time, and however far off, up to a few hundred on each lane."""
    turns: list[Turn] = []
    for lane in queue.lanes.values():
        queued = sum(row.is_queued_on(lane.rules) for row in queue.verdicts)
        ahead = islice(lineup(lane, queue.verdicts, now, queue.stalled), _SLOTS_AHEAD)
        turns += islice((turn for turn in ahead if turn.verdict and turn.state is not State.PAUSED), queued)
    return sorted(turns, key=lambda turn: max(turn.at or now, now))


def due_releases(queue: Queue, lane: LaneState, now: datetime) -> int:
    """Count the videos that would go out on this lane at once if nothing were wrong with it."""
    turns = takewhile(lambda turn: (turn.at or now) <= now, lineup(lane, queue.verdicts, now))
    return sum(turn.slot is not None for turn in turns)


def runs_low(queue: Queue, lane: LaneState, now: datetime) -> bool:
    return not queue.unexamined and any(turn.state is State.EMPTY for turn in _until(queue, lane, now, now + LOW_WATER))


def stock(queue: Queue, lane: LaneState, now: datetime) -> tuple[int, float | None]:
    """The rows that can fill the lane's slots, and for how many days. Those beyond the look-ahead count everywhere."""
    count = queue.unexamined + sum(row.is_queued_on(lane.rules) and not row.is_dated for row in queue.verdicts)
    if not count or lane.timetable.asap:
        return count, None
    # Measured from slot to slot, so the figure doesn't change with every pass.
    slots = lane.timetable.coming(now, min(count + 1, _SLOTS_AHEAD))
    per_day = (len(slots) - 1) / ((slots[-1] - slots[0]) / timedelta(days=1))
    return count, count / min(per_day, lane.rules.max_per_day or per_day)


def hold_overbooked(lane: LaneState, rows: Sequence[Verdict], notes: Notes, now: datetime) -> None:
    """A dated row for which its day has no turn is held at once, and not found out when the day is over."""
    by_day: dict[date, list[Verdict]] = defaultdict(list)
    for row in rows:
        if row.is_dated and row.is_queued_on(lane.rules) and (day := day_of(row, lane)):
            by_day[day].append(row)
    for day, dated in by_day.items():
        if not (lane.rules.max_per_day or any(row.content and row.content.publish_on for row in dated)):
            continue  # Rows with times of their own don't compete.
        start, end = lane.timetable.day(day)
        # Only room is in question here, not pauses or the order of a series.
        alone = {replace(row, after={}): row for row in dated}
        turns = lineup(replace(lane, pause=None, requests=()), list(alone), max(now, start))
        placed = {turn.verdict for turn in takewhile(lambda turn: (turn.at or now) < end, turns)}  # noqa: B023
        for copy, row in alone.items():
            if copy not in placed:
                row.lane_problems[lane.destination] = notes.time_passed if now >= end else notes.day_is_full(lane.name)
                if not any(map(row.is_queued_on, row.lanes.values())):
                    row.claimable_at = None


def missed_slots(queue: Queue, lane: LaneState, past: Sequence[datetime], stamps: Sequence[Stamp]) -> list[datetime]:
    """Those of these past slots that no release filled before the next one's turn, and that no limit closed."""
    most = lane.rules.max_per_day

    def is_closed(slot: datetime) -> bool:
        day = slot.astimezone(lane.timetable.zone).date()
        dated = sum(row.is_queued_on(lane.rules) and day_of(row, lane) == day for row in queue.verdicts)
        return most is not None and lane.timetable.day(day).releases(stamps) + dated >= most

    spans = pairwise([*past, next(lane.timetable.after(past[-1]))])
    unfilled = (slot for slot, end in spans if not any(slot <= stamp.at + EARLY_STAMP < end for stamp in stamps))
    return [slot for slot in unfilled if not is_closed(slot)]


def _until(queue: Queue, lane: LaneState, now: datetime, end: datetime) -> Iterator[Turn]:
    return takewhile(lambda turn: (turn.at or now) <= end, lineup(lane, queue.verdicts, now, queue.stalled))
