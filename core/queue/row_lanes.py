"""Where a row is still to go, and what holds it on each of those lanes. A lane's limit holds it there alone."""

from collections.abc import Sequence
from datetime import datetime

from core.model.columns import Column
from core.model.content import Content
from core.model.lanes import LaneRules, Routing
from core.model.problem import Code, Problem
from core.model.records import Claim, Topic
from core.model.states import IntentState
from core.queue.facts import RowFacts
from core.queue.links import typed_by_a_person
from core.queue.notes import Notes
from core.queue.verdict import RowAction, Verdict

_NOT_NAMED = Problem(Column.LANES, "no longer names this lane.", Code.STOPPED)


class RowLanes:
    def __init__(self, routing: Routing, notes: Notes, now: datetime) -> None:
        self._routing, self._notes, self._now = routing, notes, now

    def follow(self, verdict: Verdict, row: RowFacts, topic: Topic) -> list[LaneRules]:
        """The lanes that the row names now, asking the ledger to follow if its intents are for others."""
        # A lane that has had the topic has had it, even if its account has been given another name since.
        served = {i.lane: i.destination for i in verdict.intents if i.state is IntentState.RELEASED or i.in_flight}
        named = self._routing.chosen(row.lanes)
        wanted = {served.get(lane.name, lane.destination): lane.name for lane in named}
        others = [i for i in verdict.intents if i.destination not in wanted and i.state is not IntentState.RELEASED]
        all_out = not any(intent.is_open for intent in verdict.intents if intent.destination in wanted)
        follows = wanted == topic.lanes and row.topic == topic.topic and all(map(verdict.intent_on, wanted))
        if not follows or (all_out and any(not intent.in_flight for intent in others)):
            verdict.action = RowAction.FOLLOW
            verdict.claim = Claim(row.id, row.topic, row.file, row.fingerprint, wanted)
        return [lane for lane in named if lane.destination in wanted]

    def route(self, verdict: Verdict, row: RowFacts, content: Content, lanes: Sequence[LaneRules]) -> None:
        """Where it is still to go, and what holds it on each of those lanes."""
        verdict.content = content
        for lane in lanes:
            intent = verdict.intent_on(lane.destination)
            if intent is None or intent.is_open:
                verdict.lanes[lane.destination] = lane
                if problem := self._problem(verdict, row, content, lane):
                    verdict.lane_problems[lane.destination] = problem
        for intent in verdict.intents:
            if intent.is_open and intent.destination not in verdict.lanes:
                stranded = intent.in_flight and not self._routing.serving(intent.destination)
                verdict.lane_problems[intent.destination] = self._notes.lane_gone(intent) if stranded else _NOT_NAMED

    def _problem(self, verdict: Verdict, row: RowFacts, content: Content, lane: LaneRules) -> Problem | None:
        intent, topic = verdict.intent_on(lane.destination), verdict.topic if verdict.is_rendered else None
        if content.publish_at and self._now - content.publish_at > lane.catch_up and not (intent and intent.going_out):
            return self._notes.time_passed
        cell = row.lane_urls.get(lane.name)
        if cell and typed_by_a_person(cell.text, verdict.intents) and not (intent and intent.in_flight):
            return self._notes.filled_lane_url(cell.header, lane.name)
        if problem := lane.check(content, topic.render.media if topic and topic.render else None):
            return problem
        approved = row.approved if row.approved is not None else not lane.approval or bool(topic and topic.approved)
        if not approved:
            return self._notes.approval
        unsent = intent is not None and intent.state is IntentState.PENDING
        return self._notes.needs_render if topic and topic.render is None and unsent else None
