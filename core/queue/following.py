"""Lanes that follow another: whether a row goes there at all, and what it waits for. `lineup.py` says when it goes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from core.model.columns import Column
from core.model.lanes import AUDIENCES, LaneRules
from core.model.posted import items_of, on_platform
from core.model.records import Intent
from core.model.states import IntentState
from core.queue.problems import Code, Problem
from core.queue.state import Queue
from core.queue.verdict import Verdict


def why_left_out(follower: LaneRules, leader: LaneRules, led_by: Intent | None, privacy: str) -> Problem | None:
    """Return why the follower must go without the video. `led_by` is the leader's intent, and `privacy` the cell."""
    if led_by and led_by.state in (IntentState.FAILED, IntentState.DROPPED):
        return Problem(Code.NOT_OUT_ON_LEADER, lanes=[leader.name])
    is_out = led_by is not None and led_by.state is IntentState.RELEASED
    on_leader = _audience_given(led_by, leader) if led_by and is_out else leader.audience(privacy)
    if AUDIENCES.index(follower.audience(privacy)) > AUDIENCES.index(on_leader):
        return Problem(Code.NOT_PUBLIC_ON_LEADER, text=on_leader, lanes=[leader.name])
    return None


def _audience_given(released: Intent, lane: LaneRules) -> str:
    """Return who can see a video that is out. While an update is under way the record has two values."""
    recorded = [lane.audience(cell) for cell in items_of(on_platform(released).get(Column.PRIVACY, ""))]
    seen = released.metadata_seen.get(Column.PRIVACY)
    if seen in AUDIENCES:
        recorded.append(seen)
    return min(recorded, key=AUDIENCES.index, default=lane.audience(""))


def with_held_leaders(verdict: Verdict) -> Verdict:
    """Say on each follower that it waits, if something holds the row on its leader."""
    problems = {
        destination: Problem(Code.WAITS_FOR_LEADER, lanes=[lead.lane.name])
        for destination, lead in verdict.leads.items()
        if lead.out_at is None and verdict.code_on(destination) in (None, Code.NEEDS_APPROVAL)
        if verdict.code_on(lead.destination) not in (None, verdict.code_on(destination))
    }
    return replace(verdict, lane_problems={**verdict.lane_problems, **problems}) if problems else verdict


def held_up_intents(queue: Queue, now: datetime) -> list[int]:
    """Return the ids of the intents that have had to wait for a follower that was paused or down.

    The ledger keeps them, since the follower must still take its time over them when the pause or trouble is gone.
    """
    held_up = []
    for lane in queue.lanes.values():
        if lane.leader:
            is_down = lane.is_paused(now) or bool(lane.health)
            waiting = _out_on_the_leader(list(queue.open.values()), lane.rules)
            held_up += [intent.id for intent in waiting if is_down or intent.id in lane.held_up]
    return held_up


def _out_on_the_leader(verdicts: Sequence[Verdict], follower: LaneRules) -> Iterator[Intent]:
    for verdict in verdicts:
        lead, intent = verdict.leads.get(follower.destination), verdict.intent_on(follower.destination)
        if lead and lead.out_at and intent and verdict.lanes[follower.destination] is follower:
            yield intent
