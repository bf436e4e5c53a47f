"""Telling a person of the slots that a lane has missed."""

import logging
from datetime import datetime, timedelta

from core.ledger import Ledger
from core.ledger.memos import PAUSES, Moment
from core.model.alert import Alert, Kind
from core.model.lanes import EARLY_STAMP
from core.queue.forecast import missed_slots
from core.queue.state import LaneState, Queue, longest_pause

log = logging.getLogger("sheetcast")
_SLOTS_SEEN = Moment("slots seen {}", None)
_MISSED_LOOK_BACK = timedelta(days=31)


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
