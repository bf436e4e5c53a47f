"""Looking ahead along each lane's lineup, and back at the slots that have passed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import islice, takewhile
from typing import NamedTuple

from core.model.lanes import EARLY_STAMP, Pause, Request, Stamp
from core.model.records import Intent
from core.model.states import IntentState, IntentTrouble
from core.queue.lineup import Supposition, Turn, TurnState, day_of, lineup
from core.queue.problems import Code, Problem
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

CALENDAR_DAYS = 14
LOW_WATER = timedelta(days=3)
"""People are warned when a slot this near has no row."""
APPROVAL_NOTICE = timedelta(hours=2)
"""People are told this long before a turn is lost for want of an approval."""
_APPROVALS_AHEAD = timedelta(days=2)
_SLOTS_AHEAD = 200
_TURNS_AHEAD = 1000


class CalendarEntry(NamedTuple):
    at: datetime
    lane: str
    row_id: str | None
    topic: str | None
    state: TurnState


def calendar(queue: Queue, now: datetime, days: float, lanes: Iterable[LaneState] | None = None) -> list[Turn]:
    """Return the turns of these lanes, or of all, in order of time."""
    end = now + timedelta(days=days)
    chosen = queue.lanes.values() if lanes is None else lanes
    return _by_time((turn for lane in chosen for turn in _turns_until(queue, lane, now, end)), now)


def calendar_entries(queue: Queue, now: datetime, look_ahead: int) -> list[CalendarEntry]:
    """Return the coming slots and dated releases. Rows that go out as soon as they can have no time to show.

    A pass examines `look_ahead` rows of a kind, so beyond those an empty slot may well have a row.
    """
    with_dates = {lane.name for verdict in queue.verdicts if verdict.is_dated for lane in verdict.lanes.values()}
    lanes = [lane for lane in queue.lanes.values() if lane.name in with_dates or not _is_always_at_once(lane)]
    entries, filled = list(_planned_pauses(queue, now)), Counter[str]()
    for at, lane, row, state, _ in calendar(queue, now, CALENDAR_DAYS, lanes):
        if at and row and (row.is_dated or not _is_always_at_once(lane)):
            filled[lane.name] += 1
            entries.append(CalendarEntry(at, lane.name, row.row_id, row.name, state))
        elif at and not row:
            is_further_down = state is TurnState.EMPTY and queue.unexamined and filled[lane.name] >= look_ahead
            entries.append(
                CalendarEntry(at, lane.name, None, None, TurnState.NOT_RENDERED if is_further_down else state)
            )
    return sorted(entries, key=lambda entry: entry.at)


def _is_always_at_once(lane: LaneState) -> bool:
    return lane.timetable.asap and (lane.leader is None or lane.leader.timetable.asap)


def _planned_pauses(queue: Queue, now: datetime) -> Iterator[CalendarEntry]:
    """Yield the start of each coming pause on the lanes that have no slots to show it by."""
    for lane in queue.lanes.values():
        own = (pause for pause in lane.pauses if pause.lane or not lane.leader)
        for start in (pause.since for pause in own if pause.since):
            if (lane.timetable.asap or lane.leader) and now < start <= now + timedelta(days=CALENDAR_DAYS):
                yield CalendarEntry(start, lane.name, None, None, TurnState.PAUSED)


def releases_ahead(queue: Queue, now: datetime) -> list[Turn]:
    """Return the turns that have a row, in order of time and however far off, up to a few hundred on each lane."""
    turns: list[Turn] = []
    for lane in queue.lanes.values():
        queued = sum(row.is_queued_on(lane.rules) for row in queue.verdicts)
        ahead = islice(lineup(lane, queue.verdicts, now, queue.stalled), _SLOTS_AHEAD)
        turns += islice((turn for turn in ahead if turn.verdict and turn.state is not TurnState.PAUSED), queued)
    return _by_time(turns, now)


def due_releases(queue: Queue, lane: LaneState, now: datetime) -> int:
    """Count the videos that would be due on this lane if nothing were wrong with it, a follower's backlog too."""
    turns = takewhile(lambda turn: (turn.at or now) <= now, lineup(lane, queue.verdicts, now))
    due = {turn.verdict for turn in turns if turn.slot}
    for verdict in queue.open.values():
        intent = verdict.intent_on(lane.destination)
        lead = verdict.leads.get(lane.destination)
        is_behind = lead is not None and lead.out_at is not None and verdict.is_queued_on(lane.rules)
        if intent and queue.lane_of(verdict, intent) is lane and (is_behind or _needs_no_turn(intent, lane)):
            due.add(verdict)
    return len(due)


def _needs_no_turn(intent: Intent, lane: LaneState) -> bool:
    """Say whether this release has broken off, and will be finished as soon as its lane works."""
    is_sent_again = intent.state is IntentState.UNCERTAIN and intent.trouble is not IntentTrouble.UNCERTAIN
    return intent.state is IntentState.RELEASING or (is_sent_again and lane.timetable.asap)


def row_for_request(queue: Queue, lane: LaneState, request: Request, now: datetime) -> Verdict | None:
    """Return the row that this request would release at once."""
    turns = lineup(lane, queue.verdicts, now, queue.stalled, Supposition(request=request))
    due = takewhile(lambda turn: turn.at is None, turns)
    return next((turn.verdict for turn in due if turn.slot and turn.slot.key == request.key), None)


def runs_low(queue: Queue, lane: LaneState, now: datetime) -> bool:
    if queue.unexamined or lane.timetable.asap or lane.leader:
        return False
    return any(turn.state is TurnState.EMPTY for turn in _turns_until(queue, lane, now, now + LOW_WATER))


def last_releases(queue: Queue, now: datetime) -> dict[str, datetime | None]:
    """Return, for each lane with slots, when the last video that it has goes out. None means that it has none."""
    lanes = [lane.name for lane in queue.lanes.values() if not (lane.timetable.asap or lane.leader)]
    last: dict[str, datetime | None] = dict.fromkeys(lanes)
    for turn in releases_ahead(queue, now):
        # A row that is dated far ahead doesn't fill the slots before it.
        is_for_a_slot = turn.lane.name in lanes and turn.verdict is not None and not turn.verdict.is_dated
        is_spread_by_a_limit = turn.lane.rules.max_per_day and turn.lane.timetable.asap and not turn.lane.leader
        if turn.at and (is_for_a_slot or is_spread_by_a_limit):
            last[turn.lane.name] = max(turn.at, now)
    return last


def has_days_covered(queue: Queue, last: Mapping[str, datetime | None], now: datetime) -> bool:
    """Say whether every slot of the next three days has a row. `last` is as `last_releases` gives it."""
    if any(runs_low(queue, lane, now) for lane in queue.lanes.values()):
        return False
    has_slots = any(not queue.lanes[name].timetable.asap for name in last)
    return has_slots or any(at is not None and at >= now + LOW_WATER for at in last.values())


def stock(queue: Queue, lane: LaneState, now: datetime) -> tuple[int, float | None]:
    """Return how many rows can fill the lane's slots, and for how many days. Unexamined rows count on every lane."""
    lane = lane.leader or lane
    count = queue.unexamined + sum(row.is_queued_on(lane.rules) and not row.is_dated for row in queue.verdicts)
    if not count or lane.timetable.asap:
        return count, None
    # It is measured from slot to slot, so that the figure doesn't change with every pass.
    slots = lane.timetable.coming(now, min(count + 1, _SLOTS_AHEAD))
    per_day = (len(slots) - 1) / ((slots[-1] - slots[0]) / timedelta(days=1))
    return count, count / min(per_day, lane.rules.max_per_day or per_day)


def unapproved_turns(queue: Queue, lane: LaneState, now: datetime) -> Iterator[tuple[datetime, Turn]]:
    """Yield the turns of the next two days that only lack an approval, each with the moment from which to say so."""
    waiting = (row for row in queue.open.values() if row.is_rendered and row.needs_approval)
    left = {row for row in waiting if row.is_queued_on(lane.rules)}
    if not left:
        return
    for turn in islice(_turns_until(queue, lane, now, now + _APPROVALS_AHEAD), _TURNS_AHEAD):
        if turn.state is TurnState.NEEDS_APPROVAL and turn.at and turn.at > now:
            yield turn.at - APPROVAL_NOTICE, turn
        if turn.verdict:
            left.discard(turn.verdict)
        if not left:
            return


def overbooked(lane: LaneState, rows: Sequence[Verdict], now: datetime) -> Iterator[tuple[Verdict, Problem]]:
    """Yield the dated rows for which their day has no turn on this lane."""
    by_day: dict[date, list[Verdict]] = defaultdict(list)
    for row in rows:
        day = day_of(row, lane)
        if day and row.is_queued_on(lane.rules):
            by_day[day].append(row)
    for day, dated in by_day.items():
        if not (lane.rules.max_per_day or any(row.content and row.content.publish_on for row in dated)):
            continue  # Rows with times of their own don't compete.
        start, end = lane.timetable.day(day)
        placed = _rows_placed(lineup(lane, dated, max(now, start), suppose=Supposition(only_room=True)), now, end)
        problem = Problem(Code.TIME_PASSED) if now >= end else Problem(Code.DAY_IS_FULL, lanes=[lane.name])
        yield from ((row, problem) for row in dated if row not in placed)


def _rows_placed(turns: Iterator[Turn], now: datetime, before: datetime) -> set[Verdict | None]:
    return {turn.verdict for turn in takewhile(lambda turn: (turn.at or now) < before, turns)}


def dated_rows_in_pause(queue: Queue, pauses: Sequence[Pause], now: datetime) -> list[Verdict]:
    """Return the rows whose time falls in these pauses, and those for whose day the planner has no turn after them."""
    planned = {(turn.verdict, turn.lane.name) for turn in releases_ahead(queue, now)}

    def is_hit(row: Verdict, lane: LaneState) -> bool:
        day = day_of(row, lane)
        if day is None or row.content is None or not row.is_queued_on(lane.rules):
            return False
        own = [pause for pause in pauses if pause.lane in ("", lane.name)]
        if publish_at := row.content.publish_at:
            return any(pause.covers(publish_at) for pause in own)
        start, end = lane.timetable.day(day)
        is_touched = any((pause.since or start) < end and start < (pause.until or end) for pause in own)
        return is_touched and (row, lane.name) not in planned

    return [row for row in queue.verdicts if any(is_hit(row, lane) for lane in queue.lanes.values())]


def missed_slots(queue: Queue, lane: LaneState, past: Sequence[datetime], stamps: Sequence[Stamp]) -> list[datetime]:
    """Return those of these past slots that no release filled before the next one's turn, and that no limit closed."""
    most = lane.rules.max_per_day
    # A follower's slots are only there for rows of its own.
    own_rows = (row for row in queue.verdicts if row.is_queued_on(lane.rules) and lane.destination not in row.leads)
    if lane.leader and not any(own_rows):
        return []

    def is_closed(slot: datetime) -> bool:
        day = slot.astimezone(lane.timetable.zone).date()
        dated = sum(row.is_queued_on(lane.rules) and day_of(row, lane) == day for row in queue.verdicts)
        return most is not None and lane.timetable.day(day).releases(stamps) + dated >= most

    spans = ((slot, next(lane.timetable.after(slot))) for slot in past)
    unfilled = (slot for slot, end in spans if not any(slot <= stamp.at + EARLY_STAMP < end for stamp in stamps))
    return [slot for slot in unfilled if not is_closed(slot)]


def _turns_until(queue: Queue, lane: LaneState, now: datetime, end: datetime) -> Iterator[Turn]:
    return takewhile(lambda turn: (turn.at or now) <= end, lineup(lane, queue.verdicts, now, queue.stalled))


def _by_time(turns: Iterable[Turn], now: datetime) -> list[Turn]:
    return sorted(turns, key=lambda turn: max(turn.at or now, now))
