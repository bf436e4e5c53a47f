"""Which row gets which turn on one lane. This is the one answer to "what goes out next".

The passes act on the turns that are due, and every forecast shows the rest, so the two can't disagree.
"""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum
from heapq import merge
from itertools import chain
from typing import NamedTuple

from core.model.lanes import EARLY_STAMP, Slot
from core.model.problem import Code
from core.queue.state import LaneState
from core.queue.verdict import Verdict

# How far a daily limit can spread the rows of an `asap` lane.
_DAYS_AHEAD = 400


class State(StrEnum):
    READY = "ready"
    NOT_RENDERED = "not rendered"
    NEEDS_APPROVAL = "needs approval"
    PAUSED = "paused"
    EMPTY = "empty"


class Turn(NamedTuple):
    at: datetime | None
    """A slot, a row's own time, or the end of what keeps it back. None is the next pass."""
    lane: LaneState
    verdict: Verdict | None
    state: State
    slot: Slot | None = None
    """Set if the row can go out now."""


def lineup(lane: LaneState, rows: Sequence[Verdict], now: datetime, skip: Collection[int] = ()) -> Iterator[Turn]:
    """The lane's turns in order of time, without end if it has slots, supposing that each release succeeds.

    Intents in `skip` are passed over.
    """
    queued = [row for row in rows if row.is_queued_on(lane.rules)]
    if skip:
        queued = [row for row in queued if not ((intent := row.intent_on(lane.destination)) and intent.id in skip)]
    return _Lineup(lane, queued, now).turns()


def day_of(row: Verdict, lane: LaneState) -> date | None:
    """The day that the row is dated."""
    if row.content and row.content.publish_at:
        return row.content.publish_at.astimezone(lane.timetable.zone).date()
    return row.content.publish_on if row.content else None


class _Lineup:
    def __init__(self, lane: LaneState, rows: Sequence[Verdict], now: datetime) -> None:
        self._lane, self._timetable, self._now = lane, lane.timetable, now
        self._stamps = sorted(stamp.at for stamp in lane.stamps)
        self._keys = {stamp.slot for stamp in lane.stamps}
        self._released = Counter(self._date(stamp.at) for stamp in lane.stamps if stamp.is_release)
        self._placed: set[Verdict] = set()
        self._approved_left = set(filter(self._is_approved, rows))
        self._undated: dict[Verdict, None] = {}
        self._for_a_slot: dict[date, list[Verdict]] = {}
        self._timed: list[tuple[datetime, Verdict]] = []
        # A daily limit keeps room for the rows that are dated that day.
        self._reserved, self._empty = Counter[date](), Counter[date]()
        for row in rows:
            self._enter(row)
        self._timed.sort(key=lambda pair: pair[0])

    def _enter(self, row: Verdict) -> None:
        if (day := day_of(row, self._lane)) is None:
            self._undated[row] = None
            return
        self._reserved[day] += self._is_approved(row)
        if row.content and row.content.publish_at:
            self._timed.append((row.content.publish_at, row))
        elif self._timetable.on(day):
            self._for_a_slot.setdefault(day, []).append(row)
        elif self._now < (bounds := self._timetable.day(day)).end:
            self._timed.append((bounds.start, row))

    def turns(self) -> Iterator[Turn]:
        yield from self._requested()
        own = ((max(at, self._now), 0, at, row) for at, row in self._timed)
        shared = ((max(at, self._now), 1, at, None) for at in self._moments())
        # At one moment a row's own time comes first, and its release then fills the slot.
        for _, _, at, row in merge(own, shared, key=lambda event: event[:2]):
            if row:
                yield from self._own_time(at, row)
            elif self._timetable.asap:
                yield from self._as_soon_as(at)
            else:
                yield from self._slot(at)

    def _moments(self) -> Iterator[datetime]:
        """When a row with no time of its own can go."""
        now, timetable = self._now, self._timetable
        if not timetable.asap:
            return chain(filter(None, [timetable.due(now)]), timetable.after(now))
        days = range(1, _DAYS_AHEAD) if self._lane.rules.max_per_day else ()
        midnights = (timetable.day(self._date(now) + timedelta(days=n)).start for n in days if self._undated)
        resumed = [self._lane.pause.until] if self._lane.pause and self._lane.pause.until else []
        return merge([now], resumed, midnights, [at for at, _ in self._timed if at > now])

    def _requested(self) -> Iterator[Turn]:
        named = {request.row_id for request in self._lane.requests}
        for request in () if self._lane.is_paused(self._now) else self._lane.requests:
            wanted = (
                row
                for row in self._undated
                if (row.row_id == request.row_id if request.row_id else row.row_id not in named)
            )
            row = next((row for row in wanted if self._is_due(row)), None)
            if row and self._has_room(self._date(self._now), spare=True):
                yield self._place(row, None, self._now, request.key)

    def _own_time(self, at: datetime, row: Verdict) -> Iterator[Turn]:
        whole_day = row.content is not None and row.content.publish_at is None
        last = self._timetable.day_of(at).end if whole_day else at + self._lane.rules.catch_up
        self._reserved[self._date(at)] -= self._is_approved(row)
        if (moment := self._unpaused(at, last)) is None:
            yield Turn(at, self._lane, row, State.PAUSED)
        elif self._is_next_part(row) and self._has_room(self._date(moment)):
            intent = row.intent_on(self._lane.destination)
            yield self._place(row, moment if moment > self._now else at, moment, f"publish_at {intent and intent.id}")

    def _as_soon_as(self, at: datetime) -> Iterator[Turn]:
        if self._lane.is_paused(at):
            return
        for state in (State.READY, State.NOT_RENDERED):
            for row in list(self._undated):
                if not self._has_room(self._date(at), spare=True):
                    return
                if self._state(row) is state and self._is_approved(row) and self._is_next_part(row):
                    intent = row.intent_on(self._lane.destination)
                    yield self._place(row, at if at > self._now else None, at, f"asap {intent and intent.id}")

    def _slot(self, at: datetime) -> Iterator[Turn]:
        lane, day = self._lane, self._date(at)
        key = f"{at.isoformat()} {lane.name}" if lane.siblings else at.isoformat()
        if key in self._keys or bisect_left(self._stamps, at - EARLY_STAMP) < len(self._stamps):
            return
        last = at + lane.rules.catch_up
        if lane.is_paused(max(at, self._now)):
            last = min(last, next(self._timetable.after(at)) - timedelta(seconds=1))
        if (moment := self._unpaused(at, last)) is None:
            yield Turn(at, lane, None, State.PAUSED)
            return
        dated = self._first(self._for_a_slot.get(day, ()), moment)
        row = dated or self._first(self._undated, moment)
        # A slot that has come doesn't go unused for a dated row that nobody has approved.
        if dated and moment <= self._now and not self._is_approved(dated):
            row = next((row for row in self._undated if self._is_due(row)), dated)
        # A slot that its own day's limit closed stays closed after midnight.
        if not all(self._has_room(each, spare=not (row and row is dated)) for each in (day, self._date(moment))):
            return
        if row:
            self._reserved[day] -= row is dated and self._is_approved(row)
            yield self._place(row, moment if moment > self._now else at, moment, key, slot_at=at)
        elif at > self._now and self._has_room(day, spare=True, besides=self._empty[day]):
            self._empty[day] += 1
            yield Turn(at, lane, None, State.EMPTY)

    def _first(self, rows: Collection[Verdict], moment: datetime) -> Verdict | None:
        """In sheet order. An approved row goes before one that isn't and, once the slot has come, a rendered one."""
        has_come, fallbacks = moment <= self._now, dict[bool, Verdict]()
        for row in rows:
            if row not in self._placed and self._is_next_part(row):
                if self._is_due(row) if has_come else self._is_approved(row):
                    return row
                fallbacks.setdefault(self._is_approved(row), row)
                if not self._approved_left:
                    break
        return fallbacks.get(True) or fallbacks.get(False)

    def _place(
        self, row: Verdict, at: datetime | None, moment: datetime, key: str, slot_at: datetime | None = None
    ) -> Turn:
        self._placed.add(row)
        self._approved_left.discard(row)
        self._undated.pop(row, None)
        due = moment <= self._now and self._is_due(row)
        # A row whose own time has come, and that is not ready, keeps nothing else from going out.
        if due or moment > self._now or slot_at or not row.is_dated:
            insort(self._stamps, moment)
            self._released[self._date(moment)] += 1
        return Turn(at, self._lane, row, self._state(row), self._lane.slot(key, moment, slot_at) if due else None)

    def _unpaused(self, at: datetime, last: datetime) -> datetime | None:
        """When a turn at `at` can be taken, if that is by `last`."""
        moment, pause = max(at, self._now), self._lane.pause
        if not self._lane.is_paused(moment):
            return moment
        return pause.until if pause and pause.until and pause.until <= last else None

    def _has_room(self, day: date, *, spare: bool = False, besides: int = 0) -> bool:
        most = self._lane.rules.max_per_day
        return most is None or self._released[day] + spare * self._reserved[day] + besides < most

    def _state(self, row: Verdict) -> State:
        if not row.is_rendered:
            return State.NOT_RENDERED
        return State.READY if self._is_approved(row) else State.NEEDS_APPROVAL

    def _is_approved(self, row: Verdict) -> bool:
        return row.code_on(self._lane.destination) is not Code.APPROVAL

    def _is_next_part(self, row: Verdict) -> bool:
        earlier = row.after.get(self._lane.destination)
        return earlier is None or earlier in self._placed

    def _is_due(self, row: Verdict) -> bool:
        """A part is released only once the one before it really is out."""
        return self._state(row) is State.READY and self._lane.destination not in row.after

    def _date(self, moment: datetime) -> date:
        return moment.astimezone(self._timetable.zone).date()
