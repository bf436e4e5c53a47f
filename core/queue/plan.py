"""The planner: what the Creator and the Publisher are to do now. It only advises: the ledger decides who gets what."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from core.model.health import Condition
from core.model.lanes import LaneWork, Slot
from core.model.records import Intent
from core.model.states import UNSETTLED_INTENTS, IntentState, IntentTrouble
from core.queue.buffer import next_claims
from core.queue.forecast import unapproved_turns
from core.queue.lineup import NOTHING, Supposition, TurnState, day_of, lineup
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

CREATOR = ""
"""The Creator's name in an agenda, which no lane can have."""
# Enough to get past the turns of a large batch that are all due now.
_TURNS_TO_A_WAKE = 5000


class Goal(Enum):
    RELEASE = auto()
    FINISH = auto()
    """Settle what has been begun, and begin nothing."""
    STAGE = auto()
    """Get the video onto the platform, not public."""


class Action(NamedTuple):
    goal: Goal
    lane: LaneState
    verdict: Verdict
    intent: Intent
    slot: Slot | None = None

    @property
    def key(self) -> tuple[Goal, int]:
        """Return what this action is known by when the plan is made again."""
        return self.goal, self.intent.id


@dataclass
class Attempts:
    """What a pass has met so far, which the planner takes into account. The sets hold intents' ids or destinations."""

    tried: set[tuple[Goal, int]] = field(default_factory=set)
    passed_over: set[int] = field(default_factory=set)
    """The intents that lose their turn, since they can't go in this pass."""
    begun: set[int] = field(default_factory=set)
    """The intents that were allowed to begin. One that is a stopped lane's single try may still be seen through."""
    stopped: set[str] = field(default_factory=set)
    """The destinations on which nothing more is done."""
    no_uploads: set[str] = field(default_factory=set)
    """The destinations on which nothing new is sent."""
    no_tries: set[str] = field(default_factory=set)
    """The destinations that keep failing, and get no further try in this pass."""


def next_actions(
    queue: Queue, lane: LaneState, now: datetime, attempts: Attempts | None = None, suppose: Supposition = NOTHING
) -> list[Action]:
    """Return what the Publisher is to do on one lane, with due releases first."""
    attempts = attempts or Attempts()
    if lane.destination in attempts.stopped or lane.is_waiting(Condition.WAITING, now):
        return []
    # If no other item can take a stopped lane's try, it goes to the one that has waited longest, or else to any.
    if suspects := _ids_to_pass_over_in_this_try(queue, lane, now):
        for left_out in (suspects, suspects[1:]):
            passed_over = attempts.passed_over | (set(left_out) - attempts.begun)
            actions = _actions(queue, lane, now, replace(attempts, passed_over=passed_over), suppose)
            if any(would_send(action.intent, lane) for action in actions):
                return actions
    return _actions(queue, lane, now, attempts, suppose)


def urgency(action: Action) -> tuple[int, int]:
    """Return a key that puts releases first: those with a time, then the followers', and then the rest of a batch."""
    if action.lane.leader:
        return action.goal.value, 1
    is_in_a_batch = action.lane.timetable.asap and not action.verdict.is_dated and not action.verdict.requested
    return action.goal.value, 2 if is_in_a_batch else 0


def would_send(intent: Intent, lane: LaneState) -> bool:
    """Say whether going on with this item sends something, so that on a stopped lane it must wait for its try."""
    if intent.state in (IntentState.PENDING, IntentState.VERIFIED):
        return True
    is_sent_again = lane.rules.staged and intent.setbacks > 0 and intent.trouble is not IntentTrouble.UNCERTAIN
    return is_sent_again and intent.state in UNSETTLED_INTENTS


def _ids_to_pass_over_in_this_try(queue: Queue, lane: LaneState, now: datetime) -> list[int]:
    """Return the ids of the intents that a stopped lane's next try should leave out, the longest untried first."""
    failing = lane.trouble(Condition.FAILING)
    if failing is None:
        return []
    # As anywhere else, an item gives up its turn only when it has been in trouble for an hour.
    stalled = {
        intent.row_id: intent.id
        for _, intent in _open_intents(queue, lane)
        if intent.has_stalled(now) and would_send(intent, lane)
    }
    return [stalled[row_id] for row_id in failing.rows_to_pass_over if row_id in stalled]


def _actions(queue: Queue, lane: LaneState, now: datetime, attempts: Attempts, suppose: Supposition) -> list[Action]:
    looked_into = {intent_id for _, intent_id in attempts.tried}
    if lane.trouble(Condition.FAILING) or lane.destination in attempts.no_tries:
        rationed = [intent for _, intent in _open_intents(queue, lane) if would_send(intent, lane)]
        looked_into |= _ids_that_may_not_begin(rationed, lane, now, attempts)
        looked_into |= attempts.passed_over.intersection(intent.id for intent in rationed)
    begun = [
        Action(Goal.FINISH, lane, verdict, intent)
        for verdict, intent in _open_intents(queue, lane)
        if intent.state in (*UNSETTLED_INTENTS, IntentState.SUBMITTED)
        if not intent.leased and intent.id not in looked_into
    ]
    # What a crash left behind may be first in line, so it is settled before a turn is given to anything else.
    if unsettled := [action for action in begun if action.intent.state in UNSETTLED_INTENTS]:
        return unsettled
    turns = list(_due_turns(queue.verdicts, lane, now, attempts, suppose))
    in_turn = {action.intent.id for action in turns}
    return [*turns, *(action for action in begun if action.intent.id not in in_turn)]


def slot_of(queue: Queue, lane: LaneState, intent: Intent, now: datetime, attempts: Attempts) -> Slot | None:
    """Return the slot that the plan gives this intent at this moment. An upload can outlast the plan that began it."""
    rows = queue.verdicts
    if lane.timetable.asap and not (lane.rules.max_per_day or lane.requests or lane.leader):
        # No row competes with another here, so a large batch is not lined up again for each of its rows.
        own = queue.open.get(intent.row_id)
        rows = [own] if own else []
    turns = _due_turns(rows, lane, now, attempts)
    return next((action.slot for action in turns if action.intent.id == intent.id), None)


def still_lets_go(verdict: Verdict, lane: LaneState, intent: Intent, now: datetime) -> bool:
    """Say whether the row, as it reads now, lets an item that a driver has in hand take its next step."""
    listed = verdict.intent_on(intent.destination)
    if verdict.content is None or listed is None or listed.id != intent.id:
        return False
    # One that holds a slot is no longer in the lineup, which would otherwise see to its date.
    day = day_of(verdict, lane)
    if listed.going_out and day and (verdict.content.publish_at or lane.timetable.day(day).start) > now:
        return False
    return verdict.may_go(intent.destination)


def agenda(queue: Queue, now: datetime) -> dict[str, LaneWork]:
    """Return what is due for the Creator and each lane, and when there may next be something."""
    # A render that has failed waits for the next regular pass, or its tries would be spent in moments.
    claims = [verdict.row_id for verdict in next_claims(queue, now) if not (verdict.topic and verdict.topic.failed_at)]
    moments = [verdict.claimable_at for verdict in queue.waiting]
    moments += [pause.until for pause in queue.pauses if not pause.lane]
    work = {CREATOR: LaneWork(claims, min((at for at in moments if at and at > now), default=None))}
    for lane in queue.lanes.values():
        due = [f"{action.goal.name} {action.intent.id}" for action in next_actions(queue, lane, now)]
        due += [f"UPDATE {update.row_id}" for update in queue.updates if update.destination == lane.destination]
        if lane.trouble():
            due.append("check")
        work[lane.name] = LaneWork(due, _wake_at(queue, lane, now))
    return work


def _due_turns(
    rows: Sequence[Verdict], lane: LaneState, now: datetime, attempts: Attempts, suppose: Supposition = NOTHING
) -> Iterator[Action]:
    """Yield the releases that are due, and then what is to be staged."""
    intents = (row.intent_on(lane.destination) for row in rows)
    resting = _ids_that_may_not_begin([intent for intent in intents if intent], lane, now, attempts)
    horizon = _staging_horizon(lane, now)
    is_next_slot_staged = False
    for turn in lineup(lane, rows, now, attempts.passed_over | resting, suppose._replace(leader_rests=True)):
        if turn.at and turn.at > horizon:
            return
        verdict = turn.verdict
        intent = verdict.intent_on(lane.destination) if verdict else None
        if verdict is None or intent is None:
            continue
        is_ready_early = turn.state is TurnState.READY and turn.at is not None and turn.at > now
        is_dated = verdict.is_dated_on(lane.destination)
        if turn.slot:
            yield Action(Goal.RELEASE, lane, verdict, intent, turn.slot)
        elif is_ready_early and (is_dated or not is_next_slot_staged):
            is_next_slot_staged = is_next_slot_staged or not is_dated
            if intent.state is not IntentState.VERIFIED and verdict.may_go(lane.destination):
                yield Action(Goal.STAGE, lane, verdict, intent)


def _ids_that_may_not_begin(intents: Sequence[Intent], lane: LaneState, now: datetime, attempts: Attempts) -> set[int]:
    """Return the ids of the intents for which nothing may be sent now."""
    unsent = [intent for intent in intents if intent.state is IntentState.PENDING]
    resting = {intent.id for intent in unsent if intent.not_before and now < intent.not_before}
    if lane.is_waiting(Condition.UPLOADS_WAITING, now):
        resting |= {intent.id for intent in unsent}
    if lane.destination in attempts.no_uploads:
        resting |= {intent.id for intent in unsent} - attempts.begun
    if lane.destination in attempts.no_tries or lane.is_waiting(Condition.FAILING, now):
        resting |= {intent.id for intent in intents if would_send(intent, lane)} - attempts.begun
    return resting


def _wake_at(queue: Queue, lane: LaneState, now: datetime) -> datetime | None:
    """An empty slot counts too: a row may have been approved for it since the sheet was read."""
    turns = islice(lineup(lane, queue.verdicts, now, queue.stalled, Supposition(leader_rests=True)), _TURNS_TO_A_WAKE)
    coming = next((turn.at for turn in turns if turn.at and turn.at > now), None)
    reminder = next((moment for moment, _ in unapproved_turns(queue, lane, now) if moment > now), None)
    moments = [reminder, *(trouble.until for trouble in lane.health)]
    if coming:
        moments += [coming, coming - _staging_time(lane)]
    return min((moment for moment in moments if moment and moment > now), default=None)


def _staging_horizon(lane: LaneState, now: datetime) -> datetime:
    """Return the latest turn that may be staged for now. Nothing is uploaded during a pause."""
    return now if lane.is_paused(now) else now + _staging_time(lane)


def _staging_time(lane: LaneState) -> timedelta:
    return lane.rules.stage_ahead if lane.rules.staged else timedelta(0)


def _open_intents(queue: Queue, lane: LaneState) -> Iterator[tuple[Verdict, Intent]]:
    for verdict in queue.open.values():
        intent = verdict.intent_on(lane.destination)
        if intent and intent.is_open and queue.lane_of(verdict, intent) is lane:
            yield verdict, intent
