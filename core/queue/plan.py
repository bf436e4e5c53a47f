"""The planner: what the Creator and the Publisher are to do now. It only advises: the ledger decides who gets what."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from core.model.lanes import LaneWork, Slot
from core.model.records import Intent
from core.model.states import IntentState
from core.queue.approvals import unapproved_turns
from core.queue.buffer import next_claims
from core.queue.lineup import State, Turn, lineup
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

CREATOR = ""
"""Its name in an agenda."""
_UNSETTLED = (IntentState.EXECUTING, IntentState.UNCERTAIN, IntentState.RELEASING)
# Enough to get past the turns of a large batch that are all due now.
_TURNS_TO_A_WAKE = 5000


class Goal(Enum):
    RELEASE = auto()
    FINISH = auto()
    """Settle what has been begun, and begin nothing."""
    STAGE = auto()
    """Get it onto the platform, not public."""


class Action(NamedTuple):
    goal: Goal
    lane: LaneState
    verdict: Verdict
    intent: Intent
    slot: Slot | None = None


def next_actions(
    queue: Queue, lane: LaneState, now: datetime, *, skip: Collection[int] = (), finished: Collection[int] = ()
) -> list[Action]:
    """What the Publisher is to do on one lane, due releases first.

    Intents in `skip` lose their turn, and those in `finished` have been looked into already.
    """
    wait = lane.active_wait(now)
    if wait and not wait.uploads_only:
        return []
    begun = [
        Action(Goal.FINISH, lane, verdict, intent)
        for verdict, intent in _open_intents(queue, lane)
        if intent.state in (*_UNSETTLED, IntentState.SUBMITTED) and not intent.leased and intent.id not in finished
    ]
    # What a crash left behind may be first in line, so it is settled before a turn is given to anything else.
    if unsettled := [action for action in begun if action.intent.state in _UNSETTLED]:
        return unsettled
    turns = list(_turns(queue, lane, now, skip))
    in_turn = {action.intent.id for action in turns}
    return [*turns, *(action for action in begun if action.intent.id not in in_turn)]


def slot_of(queue: Queue, lane: LaneState, intent: Intent, now: datetime, skip: Collection[int]) -> Slot | None:
    """The slot that the plan gives this intent at this moment. An upload can outlast the plan that began it."""
    if lane.timetable.asap and not (lane.rules.max_per_day or lane.requests):
        # No row competes with another here, so a large batch is not lined up again for each of its rows.
        own = queue.open.get(intent.row_id)
        queue = replace(queue, verdicts=[own] if own else [])
    return next((action.slot for action in _turns(queue, lane, now, skip) if action.intent.id == intent.id), None)


def agenda(queue: Queue, now: datetime) -> dict[str, LaneWork]:
    """For the Creator and each lane: what is due, and when there may next be something."""
    # A render that has failed waits for the next regular pass, or its tries would be spent in moments.
    claims = [verdict.row_id for verdict in next_claims(queue, now) if not (verdict.topic and verdict.topic.failed_at)]
    settling = (at for verdict in queue.waiting if (at := verdict.claimable_at) and at > now)
    work = {CREATOR: LaneWork(claims, min(settling, default=None))}
    for lane in queue.lanes.values():
        due = [f"{action.goal.name} {action.intent.id}" for action in next_actions(queue, lane, now)]
        due += [f"UPDATE {update.row_id}" for update in queue.updates if update.destination == lane.destination]
        work[lane.name] = LaneWork(due + ["check"] * lane.troubled, _wake_at(queue, lane, now))
    return work


def _turns(queue: Queue, lane: LaneState, now: datetime, skip: Collection[int]) -> Iterator[Action]:
    """Releases that are due, then what is to be staged."""
    no_uploads = lane.active_wait(now) is not None
    resting = {
        intent.id
        for _, intent in _open_intents(queue, lane)
        if intent.state is IntentState.PENDING and (no_uploads or (intent.not_before and now < intent.not_before))
    }
    horizon, next_slot_staged = now + _staging_time(lane), False
    for turn in lineup(lane, queue.verdicts, now, {*skip, *resting}):
        if turn.at and turn.at > horizon:
            return
        if turn.verdict is None or not (intent := turn.verdict.intent_on(lane.destination)):
            continue
        if turn.slot:
            yield Action(Goal.RELEASE, lane, turn.verdict, intent, turn.slot)
        elif (
            turn.state is State.READY and turn.at and turn.at > now and (turn.verdict.is_dated or not next_slot_staged)
        ):
            next_slot_staged |= not turn.verdict.is_dated
            if intent.state is not IntentState.VERIFIED and turn.verdict.may_go(lane.destination):
                yield Action(Goal.STAGE, lane, turn.verdict, intent)


def _wake_at(queue: Queue, lane: LaneState, now: datetime) -> datetime | None:
    """An empty slot counts too: a row may have been approved for it since the sheet was read."""
    turns: Iterator[Turn] = islice(lineup(lane, queue.verdicts, now, queue.stalled), _TURNS_TO_A_WAKE)
    coming = next((turn.at for turn in turns if turn.at and turn.at > now), None)
    reminder = next((moment for moment, _ in unapproved_turns(queue, lane, now) if moment > now), None)
    moments = [reminder, coming, coming and coming - _staging_time(lane), lane.wait and lane.wait.until]
    return min((moment for moment in moments if moment and moment > now), default=None)


def _staging_time(lane: LaneState) -> timedelta:
    return lane.rules.stage_ahead if lane.rules.staged else timedelta(0)


def _open_intents(queue: Queue, lane: LaneState) -> Iterator[tuple[Verdict, Intent]]:
    for verdict in queue.open.values():
        if (
            (intent := verdict.intent_on(lane.destination))
            and intent.is_open
            and queue.lane_of(verdict, intent) is lane
        ):
            yield verdict, intent
