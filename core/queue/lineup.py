"""Which row gets which turn on one lane. This is the one answer to "what goes out next".

The passes act on the turns that are due, and every forecast shows the rest, so the two can't disagree.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from enum import StrEnum
from heapq import merge
from itertools import chain, takewhile
from typing import NamedTuple

from core.model.lanes import CATCH_UP_PACE, EARLY_STAMP, KeyPrefix, Request, Slot, Stamp
from core.queue.problems import Code
from core.queue.state import LaneState
from core.queue.verdict import Verdict

# How far the turns of a lane without slots are worked out. A daily limit can spread its rows that far.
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
    leader_rests: bool = False
    """A follower's leader releases nothing more, so only what is out there already is followed."""


NOTHING = Supposition()


def lineup(
    lane: LaneState, rows: Sequence[Verdict], now: datetime, skip: Collection[int] = (), suppose: Supposition = NOTHING
) -> Iterator[Turn]:
    """Yield the lane's turns in order of time, supposing that each release succeeds.

    They have no end if it has slots, unless it is a follower. The intents whose ids are in `skip` are passed over.
    """

    def is_skipped(row: Verdict) -> bool:
        intent = row.intent_on(lane.destination) if skip else None
        return intent is not None and intent.id in skip

    queued = [row for row in rows if row.is_queued_on(lane.rules) and not is_skipped(row)]
    if lane.leader is None:
        return _Lineup(lane, queued, now, suppose).turns()
    to_come = set() if suppose.leader_rests else {row for row in queued if row.awaits_leader(lane.destination)}
    leaders_turns = lineup(lane.leader, rows, now, skip, suppose._replace(request=None)) if to_come else ()
    return _FollowerLineup(lane, queued, now, suppose, _turns_of_rows(to_come, leaders_turns, now)).turns()


def _turns_of_rows(rows: set[Verdict], turns: Iterable[Turn], now: datetime) -> Iterator[Turn]:
    """Yield the turns in which these rows go out, and end as soon as no more of them can have one."""
    left, horizon = set(rows), now + timedelta(days=_DAYS_AHEAD)
    for turn in turns:
        if turn.verdict in left:
            left.remove(turn.verdict)
            if turn.state is not TurnState.PAUSED:
                yield turn
        moment = turn.at or now
        is_paused_for_good = turn.state is TurnState.PAUSED and turn.lane.first_unpaused(moment) is None
        if not left or moment > horizon or is_paused_for_good:
            return


def day_of(row: Verdict, lane: LaneState) -> date | None:
    """Return the day that the row is dated, if it is and that counts on this lane."""
    if not row.is_dated_on(lane.destination):
        return None
    if row.content and row.content.publish_at:
        return row.content.publish_at.astimezone(lane.timetable.zone).date()
    return row.content.publish_on if row.content else None


class _Lineup:
    """One walk along a lane's future. It keeps count of the releases that it has supposed so far."""

    def __init__(self, lane: LaneState, rows: Sequence[Verdict], now: datetime, suppose: Supposition) -> None:
        self._lane, self._timetable, self._now, self._suppose = lane, lane.timetable, now, suppose
        self._pauses = () if suppose.only_room else lane.pauses
        self._requests = [] if suppose.only_room else list(lane.requests)
        if suppose.request and all(request.key != suppose.request.key for request in self._requests):
            self._requests.append(suppose.request)
        self._stamps = list(lane.stamps)
        """The releases, real or supposed, that may yet fill a slot."""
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
        for at, row in self._events():
            yield from self._turns_at(at, row)

    def _events(self) -> Iterator[tuple[datetime, Verdict | None]]:
        """Return the rows' own times, each with its row, and the moments that any row may have, in order of time."""
        own = ((max(at, self._now), 0, at, row) for at, row in self._timed)
        shared = ((max(at, self._now), 1, at, None) for at in self._moments())
        # At one moment a row's own time comes first, and its release then fills the slot.
        return ((at, row) for _, _, at, row in merge(own, shared, key=lambda event: event[:2]))

    def _turns_at(self, at: datetime, row: Verdict | None) -> Iterator[Turn]:
        if row:
            return self._own_time(at, row)
        return self._as_soon_as(at) if self._timetable.asap else self._slot(at)

    def _moments(self) -> Iterator[datetime]:
        """Return the moments at which a row with no time of its own can go."""
        now, timetable = self._now, self._timetable
        if not timetable.asap:
            return chain(filter(None, [timetable.due(now)]), timetable.after(now))
        days = range(1, _DAYS_AHEAD) if self._lane.rules.max_per_day else ()
        midnights = (timetable.day(self._date(now) + timedelta(days=n)).start for n in days if self._undated)
        resumed = sorted(pause.until for pause in self._pauses if pause.until)
        return merge([now], resumed, midnights, [at for at, _ in self._timed if at > now])

    def _requested(self) -> Iterator[Turn]:
        if self._is_paused(self._now):
            return
        spoken_for = {request.row_id for request in self._requests}
        for request in self._requests:
            if request.row_id:
                wanted = (row for row in self._requestable() if row.row_id == request.row_id)
            else:
                wanted = (row for row in self._undated if row.row_id not in spoken_for)
            # A row that was asked for by name takes no slot while it waits for its render or its approval.
            row = next(filter(self._is_next_part if request.names_its_row else self._is_due, wanted), None)
            if row and self._has_room(self._date(self._now), spare=True):
                yield self._place(row, None, self._now, request.key, counts=self._is_due(row))

    def _requestable(self) -> Iterable[Verdict]:
        return self._undated

    def _own_time(self, at: datetime, row: Verdict) -> Iterator[Turn]:
        whole_day = row.content is not None and row.content.publish_at is None
        last = self._timetable.day_of(at).end if whole_day else at + self._lane.rules.catch_up
        if self._is_approved(row):
            self._reserved[self._date(at)] -= 1
        if (moment := self._unpaused(at, last)) is None:
            yield Turn(at, self._lane, row, TurnState.PAUSED)
        elif self._is_next_part(row) and self._has_room(self._date(moment)):
            intent = row.intent_on(self._lane.destination)
            # A row whose own time has come, and that is not ready, keeps nothing else from going out.
            counts = moment > self._now or self._is_due(row)
            shown_at = moment if moment > self._now else at
            yield self._place(row, shown_at, moment, f"publish_at {intent and intent.id}", counts=counts)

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
        self._stamps = [stamp for stamp in self._stamps if stamp.at >= at - EARLY_STAMP]
        if key in self._keys or any(stamp.fills(at, on_follower=lane.leader is not None) for stamp in self._stamps):
            return
        last = at + lane.rules.catch_up
        if self._is_paused(max(at, self._now)):
            last = min(last, next(self._timetable.after(at)) - timedelta(seconds=1))
        if (moment := self._unpaused(at, last)) is None:
            yield Turn(at, lane, None, TurnState.PAUSED)
            return
        row = self._row_for_slot(day, moment)
        is_dated = row is not None and row.is_dated_on(lane.destination)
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
        has_come = moment <= self._now
        first_approved = first_unapproved = None
        for row in rows:
            if row.number in self._placed or not self._is_next_part(row):
                continue
            if not self._is_approved(row):
                first_unapproved = first_unapproved or row
            elif self._is_due(row) or not has_come:
                return row
            else:
                first_approved = first_approved or row
            if not self._approved_left:
                break
        return first_approved or first_unapproved

    def _place(
        self,
        row: Verdict,
        at: datetime | None,
        moment: datetime,
        key: str,
        *,
        slot_at: datetime | None = None,
        counts: bool = True,
    ) -> Turn:
        """Give the row its turn at `moment`, to be shown as `at`. With `counts`, suppose that it is released."""
        self._placed.add(row.number)
        self._approved_left.discard(row)
        self._undated.pop(row, None)
        due = moment <= self._now and self._is_due(row)
        if counts:
            self._count(Stamp(moment, key))
        return Turn(at, self._lane, row, self._state(row), self._lane.slot(key, moment, slot_at) if due else None)

    def _count(self, release: Stamp) -> None:
        self._stamps.append(release)
        self._released[self._date(release.at)] += 1

    def _unpaused(self, at: datetime, last: datetime) -> datetime | None:
        """Return when a turn at `at` can be taken, if that is by `last`."""
        moment = max(at, self._now)
        if not self._is_paused(moment):
            return moment
        resumed = self._lane.first_unpaused(moment)
        return resumed if resumed and resumed <= last else None

    def _is_paused(self, moment: datetime) -> bool:
        return bool(self._pauses) and self._lane.is_paused(moment)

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


class _Arrival(NamedTuple):
    """A row that is out on the leader, or will be."""

    row: Verdict
    out_at: datetime
    shown_at: datetime | None = None
    """The time of its turn on the leader, if that is still to be taken."""


class _Post(NamedTuple):
    """The next post that a follower could make outside its own timetable."""

    moment: datetime
    kind: KeyPrefix
    row: Verdict
    shown_at: datetime | None = None


class _FollowerLineup(_Lineup):
    """A follower's lineup: what its leader releases, in that order, woven in with the turns of its own rows."""

    def __init__(
        self, lane: LaneState, rows: Sequence[Verdict], now: datetime, suppose: Supposition, to_come: Iterator[Turn]
    ) -> None:
        super().__init__(lane, [row for row in rows if lane.destination not in row.leads], now, suppose)
        leads = ((row, row.leads.get(lane.destination)) for row in rows)
        out = [_Arrival(row, lead.out_at) for row, lead in leads if lead and lead.out_at and self._is_approved(row)]
        out.sort(key=lambda arrival: (not arrival.row.is_rendered, arrival.out_at))
        self._arrived = {arrival.row: arrival for arrival in out}
        self._to_come = (_Arrival(turn.verdict, max(turn.at or now, now), turn.at) for turn in to_come if turn.verdict)
        self._horizon = now + timedelta(days=_DAYS_AHEAD)
        self._last_post = self._last_catch_up = now - 2 * CATCH_UP_PACE
        for stamp in lane.stamps:
            self._note_post(stamp)
        self._latest_turn = now
        self._has_one_due = False

    def turns(self) -> Iterator[Turn]:
        yield from self._requested()
        for at, row in self._events():
            yield from self._posts_until(max(at, self._now))
            self._latest_turn = max(at, self._latest_turn)
            # Its slots are only there for rows of its own, so one that stays empty is no gap in the calendar.
            yield from (turn for turn in self._turns_at(at, row) if turn.verdict)
        yield from self._posts_until(self._horizon)

    def _moments(self) -> Iterator[datetime]:
        if not self._lane.rules.has_timetable:
            return iter(())
        last_day = max(self._for_a_slot, default=date.min)

        def is_wanted(at: datetime) -> bool:
            return at <= self._horizon and (bool(self._undated) or self._date(at) <= last_day)

        return takewhile(is_wanted, super()._moments())

    def _requestable(self) -> Iterable[Verdict]:
        return [*self._undated, *(row for row in self._arrived if row.number not in self._placed)]

    def _posts_until(self, end: datetime) -> Iterator[Turn]:
        while (post := self._next_post()) and post.moment <= end:
            intent = post.row.intent_on(self._lane.destination)
            shown_at = post.moment if post.moment > self._now else post.shown_at
            turn = self._place(post.row, shown_at, post.moment, f"{post.kind}{intent and intent.id}")
            self._arrived.pop(post.row, None)
            self._latest_turn = post.moment
            yield turn._replace(slot=self._slot_for(post, turn.slot))

    def _slot_for(self, post: _Post, slot: Slot | None) -> Slot | None:
        """Let one post be due at a time, so that a second can't overtake one that takes a while."""
        if slot is None or self._has_one_due:
            return None
        self._has_one_due = True
        return slot if post.kind is KeyPrefix.FOLLOWING else replace(slot, quiet_since=post.moment - CATCH_UP_PACE)

    def _next_post(self) -> _Post | None:
        """Return the sooner of the next post that follows, and the next old video. At one time, following is first."""
        arrival = self._first_arrival()
        posts = [self._post_of(arrival) if arrival else None, self._next_old_video()]
        return min(filter(None, posts), key=lambda post: post.moment, default=None)

    def _next_old_video(self) -> _Post | None:
        """With no slots, the back catalogue goes at the pace of catching up, and keeps no new video waiting."""
        if self._lane.rules.has_timetable:
            return None
        old = (row for row in self._undated if row.is_back_catalogue and self._is_approved(row))
        row = min(filter(self._is_next_part, old), key=lambda row: not row.is_rendered, default=None)
        moment = self._first_with_room(max(self._latest_turn, self._last_post + CATCH_UP_PACE)) if row else None
        return _Post(moment, KeyPrefix.BACK_CATALOGUE, row) if row and moment else None

    def _first_arrival(self) -> _Arrival | None:
        for arrival in self._arrived.values():
            if arrival.row.number not in self._placed and self._is_next_part(arrival.row):
                return arrival
        for arrival in self._to_come:
            self._arrived[arrival.row] = arrival
            if self._is_next_part(arrival.row):
                return arrival
        return None

    def _post_of(self, arrival: _Arrival) -> _Post | None:
        """A row goes at once, unless it has had to wait for the lane or for the rows before it."""
        row, moment = arrival.row, max(arrival.out_at, self._latest_turn)
        intent = row.intent_on(self._lane.destination)
        was_held_up = self._is_paused(moment) or (intent is not None and intent.id in self._lane.held_up)
        soonest = self._first_with_room(moment)
        if soonest is None:
            return None
        has_waited = soonest - arrival.out_at > CATCH_UP_PACE or arrival.out_at <= self._last_catch_up
        if not (was_held_up or has_waited):
            return _Post(soonest, KeyPrefix.FOLLOWING, row, arrival.shown_at)
        paced = self._first_with_room(max(soonest, self._last_post + CATCH_UP_PACE))
        return _Post(paced, KeyPrefix.CATCHING_UP, row, arrival.shown_at) if paced else None

    def _first_with_room(self, start: datetime) -> datetime | None:
        """Return the first moment from `start` on that is not paused, and whose day's limit allows one more."""
        moment = self._lane.first_unpaused(start)
        while moment and not self._has_room(self._date(moment), spare=True):
            moment = self._lane.first_unpaused(self._timetable.day_of(moment).end)
        return moment

    def _count(self, release: Stamp) -> None:
        super()._count(release)
        self._note_post(release)

    def _note_post(self, stamp: Stamp) -> None:
        if stamp.is_release:
            self._last_post = max(self._last_post, stamp.at)
        if stamp.slot.startswith(KeyPrefix.CATCHING_UP):
            self._last_catch_up = max(self._last_catch_up, stamp.at)

    def _is_due(self, row: Verdict) -> bool:
        return super()._is_due(row) and not row.awaits_leader(self._lane.destination)
