"""What a person is told of a lane as a whole: that it has stopped or waits, and the slots that it has missed."""

import logging
from datetime import datetime, timedelta

from core.ledger import Ledger
from core.ledger.memos import LANE_WAIT, PAUSES, Moment
from core.model.alert import Alert, Kind
from core.model.failures import Wait
from core.model.lanes import EARLY_STAMP, LaneWait
from core.queue.forecast import missed_slots
from core.queue.notes import listed
from core.queue.state import LaneState, Queue, longest_pause
from publisher.send import QUICK_TRIES, STALL
from sheets.read import LANE_PROBLEMS

log = logging.getLogger("sheetcast")
_SLOTS_SEEN = Moment("slots seen {}", None)
_MISSED_LOOK_BACK = timedelta(days=31)


def tell(ledger: Ledger, lane: LaneState, kind: Kind, reason: str) -> None:
    """The trouble is the account's, so it is that of every lane that goes there."""
    names = listed(sorted({lane.name, *lane.siblings}))
    log.error("%s: %s", names, reason)
    ledger.outbox.add(Alert(kind, {"lane": names, "reason": reason}, about=lane.destination))


def begin_wait(ledger: Ledger, lane: LaneState, wait: Wait, now: datetime) -> None:
    with ledger.transaction():
        tries = 1 + (earlier.tries if (earlier := ledger.memos.get(LANE_WAIT, lane.destination)) else 0)
        until = now if tries <= QUICK_TRIES else min(now + STALL, wait.until or now + STALL)
        ledger.memos.put(LANE_WAIT, LaneWait(tries, until, wait.uploads_only, str(wait)), lane.destination)
        tell(ledger, lane, Kind.LANE_WAITING, str(wait))


def all_clear(ledger: Ledger, lane: LaneState, *, uploads_wait: bool) -> None:
    with ledger.transaction():
        ledger.outbox.clear([Kind.LANE_STOPPED] if uploads_wait else LANE_PROBLEMS, lane.destination)
        if not uploads_wait:
            ledger.memos.forget(LANE_WAIT, lane.destination)


def clear_former_lanes(ledger: Ledger, queue: Queue) -> None:
    """No pass comes by a destination that has left the settings, so its alert would be repeated for ever."""
    for alert in ledger.outbox.open_problems(LANE_PROBLEMS):
        if alert.about and not queue.policy.routing.serving(alert.about):
            ledger.outbox.clear([alert.kind], alert.about)


def report_missed_slots(ledger: Ledger, queue: Queue, lane: LaneState, now: datetime) -> None:
    """Each slot is accounted for once, when it can no longer be filled."""
    timetable = lane.timetable
    if timetable.asap:
        return
    subject = f"{lane.destination} {lane.name}" if lane.siblings else lane.destination
    horizon = due - timedelta(seconds=1) if (due := timetable.due(now)) else now
    with ledger.transaction():
        ledger.memos.lock(_SLOTS_SEEN, subject)
        seen = max(ledger.memos.past(_SLOTS_SEEN, subject) or now - lane.rules.catch_up, now - _MISSED_LOOK_BACK)
        ledger.memos.put(_SLOTS_SEEN, max(seen, horizon), subject)
        # A pause that has run out still explains the slots in it, though no pass ran meanwhile.
        if (pause := longest_pause(ledger.memos.get(PAUSES), lane.rules, lane.siblings)) and pause.until:
            seen = max(seen, min(pause.until - timedelta(seconds=1), horizon))
        if not (past := timetable.between(seen, horizon)) or lane.pause:
            return
        stamps = ledger.releases.since(lane.destination, timetable.day_of(past[0]).start - EARLY_STAMP)
        if lost := missed_slots(queue, lane, past, [s for s in stamps if s.counts_for(lane.name, lane.siblings)]):
            times = [f"{slot.astimezone(timetable.zone):%a %d %b %H:%M}" for slot in lost[-10:]]
            log.warning("%s missed %d slot(s): %s", lane.name, len(lost), ", ".join(times))
            ledger.outbox.add(Alert(Kind.SLOTS_MISSED, {"lane": lane.name, "count": len(lost), "slots": times}))
