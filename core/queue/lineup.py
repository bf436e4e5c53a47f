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

from core.model.lanes import EARLY_STAMP, Request, Slot
from core.queue.problems import Code
from core.queue.state import LaneState
from core.queue.verdict import Verdict

# How far a daily limit can spread the rows of an `asap` lane.
_DAYS_AHEAD = 400


class TurnState(StrEnum):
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
    state: TurnState
    slot: Slot | None = None
    """Set if the row can go out now."""


class Supposition(NamedTuple):
    """What a forecast supposes besides the facts, to answer "what if"."""

    request: Request | None = None
    """Someone asks for this release."""
    approved: Verdict | None = None
    """This row is approved."""
    only_room: bool = False
    """Nothing counts but the room in the timetable: no pause, no request and no series."""


NOTHING = Supposition()


def lineup(
    lane: LaneState, rows: Sequence[Verdict], now: datetime, skip: Collection[int] = (), suppose: Supposition = NOTHING
) -> Iterator[Turn]:
    """Yield the lane's turns in order of time, without end if it has slots, supposing that each release succeeds.

    The intents whose ids are in `skip` are passed over.
    """

    def is_skipped(row: Verdict) -> bool:
        intent = row.intent_on(lane.destination) if skip else None
        return intent is not None and intent.id in skip

    queued = [row for row in rows if row.is_queued_on(lane.rules) and not is_skipped(row)]
    return _Lineup(lane, queued, now, suppose).turns()


def day_of(row: Verdict, lane: LaneState) -> date | None:
    """Return the day that the row is dated, if it is."""
    if row.content and row.content.publish_at:
        return row.content.publish_at.astimezone(lane.timetable.zone).date()
    return row.content.publish_on if row.content else None


class _Lineup:
    """One walk along a lane's future. It keeps count of the releases that it has supposed so far."""

    def __init__(self, lane: LaneState, rows: Sequence[Verdict], now: datetime, suppose: Supposition) -> None:
        self._lane, self._timetable, self._now, self._suppose = lane, lane.timetable, now, suppose
        self._pause = None if suppose.only_room else lane.pause
        self._requests = [] if suppose.only_room else list(lane.requests)
        if suppose.request and all(request.key != suppose.request.key for request in self._requests):
            self._requests.append(suppose.request)
        self._stamps = sorted(stamp.at for stamp in lane.stamps)
        self._keys = {stamp.slot for stamp in lane.stamps}
        self._released = Counter(self._date(stamp.at) for stamp in lane.stamps if stamp.is_release)
        self._placed: set[int | None] = set()
        """The numbers of the rows that have had their turn."""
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
        if self._is_approved(row):
            self._reserved[day] += 1
        if row.content and row.content.publish_at:
            self._timed.append((row.content.publish_at, row))
        elif self._timetable.on(day):
            self._for_a_slot.setdefault(day, []).append(row)
        elif self._now < self._timetable.day(day).end:
            self._timed.append((self._timetable.day(day).start, row))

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
        """Return the moments at which a row with no time of its own can go."""
        now, timetable = self._now, self._timetable
        if not timetable.asap:
            return chain(filter(None, [timetable.due(now)]), timetable.after(now))
        days = range(1, _DAYS_AHEAD) if self._lane.rules.max_per_day else ()
        midnights = (timetable.day(self._date(now) + timedelta(days=n)).start for n in days if self._undated)
        resumed = [self._pause.until] if self._pause and self._pause.until else []
        return merge([now], resumed, midnights, [at for at, _ in self._timed if at > now])

    def _requested(self) -> Iterator[Turn]:
        if self._is_paused(self._now):
            return
        spoken_for = {request.row_id for request in self._requests}
        for request in self._requests:
            if request.row_id:
                wanted = (row for row in self._undated if row.row_id == request.row_id)
            else:
                wanted = (row for row in self._undated if row.row_id not in spoken_for)
            row = next(filter(self._is_due, wanted), None)
            if row and self._has_room(self._date(self._now), spare=True):
                yield self._place(row, None, self._now, request.key)

    def _own_time(self, at: datetime, row: Verdict) -> Iterator[Turn]:
        whole_day = row.content is not None and row.content.publish_at is None
        last = self._timetable.day_of(at).end if whole_day else at + self._lane.rules.catch_up
        if self._is_approved(row):
            self._reserved[self._date(at)] -= 1
        if (moment := self._unpaused(at, last)) is None:
            yield Turn(at, self._lane, row, TurnState.PAUSED)
        elif self._is_next_part(row) and self._has_room(self._date(moment)):
            intent = row.intent_on(self._lane.destination)
            yield self._place(row, moment if moment > self._now else at, moment, f"publish_at {intent and intent.id}")

    def _as_soon_as(self, at: datetime) -> Iterator[Turn]:
        if self._is_paused(at):
            return
        for state in (TurnState.READY, TurnState.NOT_RENDERED):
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
        if self._is_paused(max(at, self._now)):
            last = min(last, next(self._timetable.after(at)) - timedelta(seconds=1))
        if (moment := self._unpaused(at, last)) is None:
            yield Turn(at, lane, None, TurnState.PAUSED)
            return
        row = self._row_for_slot(day, moment)
        is_dated = row is not None and row.is_dated
        # A slot that its own day's limit closed stays closed after midnight.
        if not all(self._has_room(each, spare=not is_dated) for each in (day, self._date(moment))):
            return
        if row:
            if is_dated and self._is_approved(row):
                self._reserved[day] -= 1
            yield self._place(row, moment if moment > self._now else at, moment, key, slot_at=at)
        elif at > self._now and self._has_room(day, spare=True, besides=self._empty[day]):
            self._empty[day] += 1
            yield Turn(at, lane, None, TurnState.EMPTY)

    def _row_for_slot(self, day: date, moment: datetime) -> Verdict | None:
        dated = self._first(self._for_a_slot.get(day, ()), moment)
        # A slot that has come doesn't go unused for a dated row that nobody has approved.
        if dated and moment <= self._now and not self._is_approved(dated):
            return next(filter(self._is_due, self._undated), dated)
        return dated or self._first(self._undated, moment)

    def _first(self, rows: Collection[Verdict], moment: datetime) -> Verdict | None:
        """Go by sheet order, but put an approved row first and, once the slot has come, a rendered one."""
        has_come, fallbacks = moment <= self._now, dict[bool, Verdict]()
        for row in rows:
            if row.number not in self._placed and self._is_next_part(row):
                if self._is_due(row) if has_come else self._is_approved(row):
                    return row
                fallbacks.setdefault(self._is_approved(row), row)
                if not self._approved_left:
                    break
        return fallbacks.get(True) or fallbacks.get(False)

    def _place(
        self, row: Verdict, at: datetime | None, moment: datetime, key: str, slot_at: datetime | None = None
    ) -> Turn:
        self._placed.add(row.number)
        self._approved_left.discard(row)
        self._undated.pop(row, None)
        due = moment <= self._now and self._is_due(row)
        # A row whose own time has come, and that is not ready, keeps nothing else from going out.
        if due or moment > self._now or slot_at or not row.is_dated:
            insort(self._stamps, moment)
            self._released[self._date(moment)] += 1
        return Turn(at, self._lane, row, self._state(row), self._lane.slot(key, moment, slot_at) if due else None)

    def _unpaused(self, at: datetime, last: datetime) -> datetime | None:
        """Return when a turn at `at` can be taken, if that is by `last`."""
        moment, pause = max(at, self._now), self._pause
        if not self._is_paused(moment):
            return moment
        return pause.until if pause and pause.until and pause.until <= last else None

    def _is_paused(self, moment: datetime) -> bool:
        return self._pause is not None and self._lane.is_paused(moment)

    def _has_room(self, day: date, *, spare: bool = False, besides: int = 0) -> bool:
        """Say whether the day's limit allows one more. With `spare`, the room of its dated rows counts as taken."""
        most = self._lane.rules.max_per_day
        reserved = self._reserved[day] if spare else 0
        return most is None or self._released[day] + reserved + besides < most

    def _state(self, row: Verdict) -> TurnState:
        if not row.is_rendered:
            return TurnState.NOT_RENDERED
        return TurnState.READY if self._is_approved(row) else TurnState.NEEDS_APPROVAL

    def _is_approved(self, row: Verdict) -> bool:
        return row is self._suppose.approved or row.code_on(self._lane.destination) is not Code.NEEDS_APPROVAL

    def _is_next_part(self, row: Verdict) -> bool:
        earlier = row.after.get(self._lane.destination)
        return earlier is None or earlier in self._placed or self._suppose.only_room

    def _is_due(self, row: Verdict) -> bool:
        """A part is released only once the one before it really is out."""
        is_first_part = self._lane.destination not in row.after or self._suppose.only_room
        return self._state(row) is TurnState.READY and is_first_part

    def _date(self, moment: datetime) -> date:
        return moment.astimezone(self._timetable.zone).date()
