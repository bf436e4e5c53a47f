"""Turns that will be lost only because nobody has approved their row."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from core.queue.lineup import State, Turn, lineup
from core.queue.state import LaneState, Queue

NOTICE = timedelta(hours=2)
"""People are told this long before."""
_TURNS_AHEAD = 1000
_LOOK_AHEAD = timedelta(days=2)


def unapproved_turns(queue: Queue, lane: LaneState, now: datetime) -> Iterator[tuple[datetime, Turn]]:
    """Those of the next two days, in order, each with the moment from which to tell of it."""
    left = {
        row for row in queue.open.values() if row.is_rendered and row.needs_approval and row.is_queued_on(lane.rules)
    }
    for turn in islice(lineup(lane, queue.verdicts, now, queue.stalled), _TURNS_AHEAD) if left else ():
        if turn.at and turn.at > now + _LOOK_AHEAD:
            return
        if turn.state is State.NEEDS_APPROVAL and turn.at and turn.at > now:
            yield turn.at - NOTICE, turn
        if turn.verdict:
            left.discard(turn.verdict)
        if not left:
            return
