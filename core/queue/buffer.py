"""Which rows to claim next.

A lane's buffer is the next few rows that can go out on it, rendered or not. Besides that, a lane has a limit of twice
its buffer on videos that are rendered and not out, so that one which releases nothing doesn't get the sheet rendered.
A follower draws and counts only the rows of its own, so one that is down keeps nothing from being rendered.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

from core.model.health import FILES, Condition, renderer_of, serious_trouble
from core.queue.lineup import day_of
from core.queue.problems import Code
from core.queue.series import is_a_later_part
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

DATED_LEAD = timedelta(days=2)
"""A row with a date of its own can't wait for room once that date is this near."""


class Line(IntEnum):
    """What a row waits for on a lane. Each line has a buffer of its own, and they get room in this order."""

    NEAR_DATE = 0
    """Its date is near, or someone has asked for it to go out now."""
    SLOT = 1
    APPROVAL = 2
    LATER_DATE = 3
    STUCK = 4
    """The row is rendered, and can't go out as things stand."""


class Shortage(NamedTuple):
    """A lane has nothing for its next slot, because videos that can't go out have used up its limit."""

    lane: LaneState
    rendered: Sequence[Verdict]
    next_row: Verdict


def next_claims(queue: Queue, now: datetime, skip: Collection[str] = ()) -> Iterator[Verdict]:
    """Yield the rows to claim, those for the coming slots first and otherwise in sheet order."""
    if queue.is_paused(now):
        return
    parts = {FILES, *(renderer_of(lane.rules.video) for lane in queue.lanes.values())}
    stopped = filter(None, (serious_trouble(queue.health, part, Condition.FAILING) for part in parts))
    waiting, suspects = set[str](), set[str]()
    for trouble in stopped:
        suspects.update(trouble.rows_to_pass_over)
        if trouble.is_waiting(now):
            waiting.add(trouble.part)

    def claims(left_out: Collection[str]) -> Iterator[Verdict]:
        candidates = _Buffers(queue, now).candidates({*skip, *left_out})
        return (row for row, has_room in candidates if has_room and row.rendered_by not in waiting)

    # The rows that have failed are left out only if another can take the try.
    yield from claims(suspects if suspects and any(claims(suspects)) else ())


def shortages(queue: Queue, now: datetime) -> list[Shortage]:
    buffers, found = _Buffers(queue, now), dict[str, Shortage]()
    if not any(map(buffers.is_full, queue.lanes.values())):
        return []
    for row, has_room in buffers.candidates(skip=()):
        lanes = _drawing_lanes(queue, row)
        # If one of its lanes is not full, the row is rendered in its turn there.
        if has_room or not all(map(buffers.is_full, lanes)):
            continue
        for lane in lanes:
            line, rendered = _line(queue, row, lane, now), buffers.rendered[lane.name]
            stuck = [video for video, its_line in rendered.items() if its_line > line]
            # A video that is being made for another lane may prove as stuck as the rest, so it ends no shortage.
            has_one_to_come = any(
                _is_on_its_way(video, lane) or (video.is_rendered and its_line <= line)
                for video, its_line in rendered.items()
            )
            if line is not Line.LATER_DATE and len(stuck) >= buffers.limit(lane) and not has_one_to_come:
                found.setdefault(lane.name, Shortage(lane, stuck, row))
    return list(found.values())


def _is_on_its_way(row: Verdict, lane: LaneState) -> bool:
    """Say whether the video is being sent, or is about to be sent again, with no need for a person."""
    intent = row.intent_on(lane.destination)
    if intent is None or not intent.in_flight or intent.trouble is not None:
        return False
    return intent.going_out or row.may_go(lane.destination)  # An upload that broke off waits while its row is held.


class _Buffers:
    """The room on each lane, as rows are given their places one by one."""

    def __init__(self, queue: Queue, now: datetime) -> None:
        self._queue, self._now = queue, now
        self.rendered = {name: dict(_rendered_for(queue, lane, now)) for name, lane in queue.lanes.items()}
        """For each lane, the videos that count toward its limit, each with its line."""
        self._counts = Counter((name, line) for name, rows in self.rendered.items() for line in rows.values())
        self._counts_still_to_visit = self._counts.copy()
        self._placed = Counter[tuple[str, Line]]()

    def is_full(self, lane: LaneState) -> bool:
        return len(self.rendered[lane.name]) >= self.limit(lane)

    def limit(self, lane: LaneState) -> int:
        return 2 * self._size(lane)

    def candidates(self, skip: Collection[str]) -> Iterator[tuple[Verdict, bool]]:
        """Yield each row that is in a buffer and could be claimed, with whether the limit leaves room for it."""
        for row, lines in self._in_order():
            if row.claimable_at and row.row_id in skip:
                continue
            places = [(lane.name, line) for lane, line in lines]
            wanting = [(lane, line) for lane, line in lines if self._is_in_buffer(lane, line) or row.is_open]
            self._placed.update(places)
            if row.is_open:
                self._counts_still_to_visit.subtract(places)
            if not wanting or not row.claimable_at or row.claimable_at > self._now:
                continue
            # One lane with room is enough, so a blocked lane starves no other.
            has_room = row.is_open or any(self._is_within_limit(row, lane, line) for lane, line in wanting)
            if has_room and not row.is_open:
                self._counts.update(places)
            yield row, has_room

    def _in_order(self) -> list[tuple[Verdict, list[tuple[LaneState, Line]]]]:
        queue, now = self._queue, self._now
        rows = [
            (row, [(lane, _line(queue, row, lane, now)) for lane in _drawing_lanes(queue, row)])
            for row in queue.verdicts
        ]

        def order(row: Verdict, lines: list[tuple[LaneState, Line]]) -> tuple[Line, int]:
            day = day_of(row, lines[0][0])
            return min(line for _, line in lines), day.toordinal() if day else 0

        return sorted((pair for pair in rows if pair[1]), key=lambda pair: order(*pair))

    def _size(self, lane: LaneState) -> int:
        return lane.rules.buffer or self._queue.policy.buffer

    def _is_in_buffer(self, lane: LaneState, line: Line) -> bool:
        return line is Line.NEAR_DATE or self._placed[lane.name, line] < self._size(lane)

    def _is_within_limit(self, row: Verdict, lane: LaneState, line: Line) -> bool:
        if line is Line.NEAR_DATE:
            return True
        counts = {each: self._counts[lane.name, each] for each in Line if each is not Line.NEAR_DATE}
        # Videos that stand behind it in its line were overtaken by an editor, unless its own render failed.
        if not (row.topic and row.topic.failed_at):
            counts[line] -= max(0, self._counts_still_to_visit[lane.name, line])
        # So were the later parts of its series, which would otherwise keep out the very row that they wait for.
        if counts[Line.STUCK] and row.row and row.row.series:
            stuck = (video for video, its_line in self.rendered[lane.name].items() if its_line is Line.STUCK)
            counts[Line.STUCK] -= sum(is_a_later_part(video, of=row) for video in stuck)
        # A row that is dated later can be rendered later, so it leaves a whole buffer's room to the slots.
        if line is Line.LATER_DATE and sum(counts.values()) - counts[Line.SLOT] >= self._size(lane):
            return False
        return sum(counts.values()) < self.limit(lane)


def _rendered_for(queue: Queue, lane: LaneState, now: datetime) -> Iterator[tuple[Verdict, Line]]:
    """Yield the videos that are made, or being made, for this lane and are not out. An editor's hold doesn't count."""
    for row in queue.open.values():
        assert row.topic
        intent = row.intent_on(lane.destination)
        named = row.lanes.get(lane.destination)
        if row.content:
            is_for_it, follows = named is lane.rules, lane.destination in row.leads
        else:
            is_for_it = row.topic.lanes.get(lane.destination) == lane.name and row.to_mend is not None
            follows = lane.rules.follows in row.topic.lanes.values()
        if is_for_it and not follows and (intent is None or intent.is_open):
            line = _line(queue, row, lane, now)
            if line is not Line.NEAR_DATE:
                yield row, line


def _can_go_out(queue: Queue, row: Verdict, lane: LaneState) -> bool:
    intent = row.intent_on(lane.destination)
    is_stalled = intent is not None and intent.id in queue.stalled
    return row.is_queued_on(lane.rules) and row.code_on(lane.destination) is not Code.EARLIER_PART and not is_stalled


def _drawing_lanes(queue: Queue, row: Verdict) -> list[LaneState]:
    """An `asap` lane empties its buffer at once, so it draws only the rows that no timetable paces."""
    named = (queue.lanes[lane.name] for lane in row.leading_lanes)
    lanes = [lane for lane in named if _can_go_out(queue, row, lane)]
    if any(lane.destination in row.requested for lane in lanes):
        return lanes
    # A row that is out on the leader needs a place on a follower only if it has to be rendered again.
    if row.is_rendered:
        lanes = [lane for lane in lanes if lane.destination not in row.leads]
    return [lane for lane in lanes if not lane.timetable.asap] or lanes


def _line(queue: Queue, row: Verdict, lane: LaneState, now: datetime) -> Line:
    if not _can_go_out(queue, row, lane):
        return Line.STUCK
    if lane.destination in row.requested:
        return Line.NEAR_DATE
    if day := day_of(row, lane):
        return Line.NEAR_DATE if lane.timetable.day(day).start - now <= DATED_LEAD else Line.LATER_DATE
    return Line.APPROVAL if row.code_on(lane.destination) is Code.NEEDS_APPROVAL else Line.SLOT
