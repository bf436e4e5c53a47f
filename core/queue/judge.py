"""The one door to the queue's rules: facts go in, and the queue comes out with a frozen verdict on each row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from core.model.lanes import CATCH_UP_PACE, EARLY_STAMP, LaneRules
from core.model.states import OPEN_TOPICS, IntentTrouble, TopicState
from core.queue.facts import LedgerFacts, Policy, SheetFacts
from core.queue.following import with_held_leaders
from core.queue.forecast import overbooked
from core.queue.identity import Identities, hold_repeated_files
from core.queue.problems import Code, Problem
from core.queue.row_lanes import with_followers_left_out, with_lanes_ended_by_a_link
from core.queue.rows import RowRules
from core.queue.series import order_series
from core.queue.state import LaneState, Queue, is_for, pauses_of
from core.queue.timetable import Timetable
from core.queue.verdict import RowAction, Verdict


def judge(sheet: SheetFacts, known: LedgerFacts, policy: Policy, now: datetime) -> Queue:
    """Judge each row by itself, and then apply the rules that compare rows with one another."""
    rules = RowRules(known, policy, Identities(sheet, known, allow_repeats=policy.allow_repeats), now)
    verdicts = [with_lanes_ended_by_a_link(rules.judge(row), policy.routing) for row in sheet.rows]
    verdicts += list(_topics_without_a_row(verdicts, known))
    if not policy.allow_repeats:
        verdicts = hold_repeated_files(verdicts, known)
    lanes = {name: _lane_state(lane, known, policy) for name, lane in policy.routing.lanes.items()}
    for lane in lanes.values():
        verdicts = _hold_overbooked(verdicts, lane, now)
    verdicts = order_series(verdicts, policy)
    if any(lane.leader for lane in lanes.values()):
        verdicts = [with_followers_left_out(with_held_leaders(verdict), policy.routing) for verdict in verdicts]
    intents = (intent for of_one_row in known.intents.values() for intent in of_one_row)
    return Queue(
        verdicts,
        lanes,
        policy,
        names=sheet.names,
        zone=sheet.zone,
        unexamined=sheet.unexamined,
        unexamined_in_question=sheet.unexamined_in_question,
        pauses=known.pauses,
        stalled={intent.id for intent in intents if intent.trouble is IntentTrouble.STALLED},
        updates=known.updates,
        health=known.health,
    )


def stamps_needed_since(lane: LaneRules, timetable: Timetable, now: datetime) -> datetime | None:
    """Return how far back `judge` must be given the lane's releases. An `asap` lane with no limit needs none."""
    if timetable.asap and not (lane.max_per_day or lane.follows):
        return None
    return min(timetable.day_of(now - lane.catch_up).start - EARLY_STAMP, now - CATCH_UP_PACE)


def _lane_state(lane: LaneRules, known: LedgerFacts, policy: Policy) -> LaneState:
    siblings = policy.routing.siblings(lane)
    here = (request for request in known.requests if request.destination == lane.destination)
    return LaneState(
        lane,
        policy.timetables[lane.name],
        siblings,
        stamps=[stamp for stamp in known.stamps.get(lane.name, ()) if stamp.counts_for(lane.name, siblings)],
        requests=[request for request in here if is_for(lane, siblings, request.lane, request.destination)],
        pauses=pauses_of(known.pauses, lane, siblings),
        health=[trouble for trouble in known.health if trouble.part == lane.destination],
        leader=_lane_state(policy.routing.lanes[lane.follows], known, policy) if lane.follows else None,
        held_up=known.held_up,
    )


def _topics_without_a_row(verdicts: Sequence[Verdict], known: LedgerFacts) -> Iterator[Verdict]:
    placed = {verdict.row_id for verdict in verdicts if verdict.topic}
    ids = {verdict.row_id for verdict in verdicts}
    for topic in known.topics.values():
        if topic.state in OPEN_TOPICS and topic.row_id not in placed:
            problem = Problem(Code.ROW_AMBIGUOUS if topic.row_id in ids else Code.ROW_GONE)
            is_abandoned = topic.state is TopicState.RENDERING and not topic.leased
            action = RowAction.ABANDON if is_abandoned else None
            yield Verdict(None, topic, known.intents.get(topic.row_id, ()), problem, action=action)


def _hold_overbooked(verdicts: list[Verdict], lane: LaneState, now: datetime) -> list[Verdict]:
    """Hold a dated row for which its day has no turn at once, so that it isn't found out when the day is over."""
    problems = dict(overbooked(lane, verdicts, now))

    def hold(verdict: Verdict) -> Verdict:
        held = verdict.with_lane_problem(lane.destination, problems[verdict])
        has_another_lane = any(map(held.is_queued_on, held.leading_lanes))
        return held if has_another_lane else replace(held, claimable_at=None)

    return [hold(verdict) if verdict in problems else verdict for verdict in verdicts]
