"""Telling a person of the slots that passed with no video."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from core.ledger import Ledger
from core.ledger.memos import PAUSES, Moment
from core.model.alert import Alert, Kind
from core.model.lanes import EARLY_STAMP
from core.queue.forecast import missed_slots
from core.queue.state import LaneState, Queue, pauses_of
from core.wording.common import Today

log = logging.getLogger("sheetcast")
_SLOTS_SEEN = Moment("slots seen {}", None)
_MISSED_LOOK_BACK = timedelta(days=31)
_MISSES_TOLD = Moment("misses told {}", None)
# Under a day, so that a lane with one slot a day is told of each, whenever its pass runs.
_MISSES_TOLD_EVERY = timedelta(hours=22)


def report_missed_slots(ledger: Ledger, queue: Queue, lane: LaneState, now: datetime) -> None:
    """Tell a person of the slots that the lane has missed. Each is looked at once, when it can no longer be filled."""
    timetable = lane.timetable
    if timetable.asap:
        return
    with ledger.transaction():
        past = _slots_not_yet_seen(ledger, lane, now)
        # A lane in trouble has its own alert, with a daily reminder.
        if not past or lane.trouble() or _is_known_to_be_missing_slots(ledger, lane, now):
            return
        stamps = ledger.releases.since(lane.destination, timetable.day_of(past[0]).start - EARLY_STAMP)
        own_stamps = [stamp for stamp in stamps if stamp.counts_for(lane.name, lane.siblings)]
        if missed := missed_slots(queue, lane, past, own_stamps):
            times = [Today(now, timetable.zone).time(slot) for slot in missed[-10:]]
            log.warning("%s missed %d slot(s): %s", lane.name, len(missed), ", ".join(times))
            ledger.outbox.add(Alert(Kind.SLOTS_MISSED, {"lane": lane.name, "count": len(missed), "slots": times}))
            ledger.memos.put(_MISSES_TOLD, now, lane.name)


def _is_known_to_be_missing_slots(ledger: Ledger, lane: LaneState, now: datetime) -> bool:
    """Say whether a person was lately told of a missed slot, and nothing has gone out on the lane since."""
    told = ledger.memos.past(_MISSES_TOLD, lane.name)
    if told is None or now - told >= _MISSES_TOLD_EVERY:
        return False
    stamps = ledger.releases.since(lane.destination, told)
    return not any(stamp.counts_for(lane.name, lane.siblings) for stamp in stamps)


def _slots_not_yet_seen(ledger: Ledger, lane: LaneState, now: datetime) -> Sequence[datetime]:
    """Return the slots that have closed since the last call, and record them as seen in the caller's transaction."""
    subject = f"{lane.destination} {lane.name}" if lane.siblings else lane.destination
    still_open = lane.timetable.due(now)
    horizon = still_open - timedelta(seconds=1) if still_open else now
    ledger.memos.lock(_SLOTS_SEEN, subject)
    seen = max(ledger.memos.past(_SLOTS_SEEN, subject) or now - lane.rules.catch_up, now - _MISSED_LOOK_BACK)
    ledger.memos.put(_SLOTS_SEEN, max(seen, horizon), subject)
    # A pause that has run out still explains the slots in it, though no pass ran meanwhile.
    pauses = pauses_of(ledger.memos.get(PAUSES), lane.rules, lane.siblings)
    return [slot for slot in lane.timetable.between(seen, horizon) if not any(pause.covers(slot) for pause in pauses)]
