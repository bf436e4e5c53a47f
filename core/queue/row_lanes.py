"""Where a row is still to go, and what holds it on each of those lanes. A lane's limit holds it there alone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from core.model.content import Content
from core.model.lanes import LaneRules, Routing
from core.model.post_links import is_post
from core.model.records import Claim, Intent, Topic
from core.model.states import IntentState
from core.queue.facts import RowFacts
from core.queue.links import typed_by_a_person
from core.queue.problems import Code, Problem
from core.queue.verdict import RowAction, Verdict


def named_lanes(names: Sequence[str], routing: Routing) -> list[LaneRules] | Problem:
    """Return the lanes that a `lanes` cell asks for, or what is wrong with it."""
    if not (names or routing.default):
        return Problem(Code.NO_LANE, lanes=list(routing.lanes))
    known = {name.casefold(): lane for name, lane in routing.lanes.items()}
    chosen: dict[str, LaneRules] = {}
    for name in names or routing.default:
        lane = known.get(name.casefold())
        if lane is None:
            return Problem(Code.UNKNOWN_LANE, text=name, lanes=list(routing.lanes))
        other = chosen.setdefault(lane.destination, lane)
        if other is not lane:
            return Problem(Code.SAME_DESTINATION, lanes=[other.name, lane.name])
    return list(chosen.values())


def possible_lanes(names: Sequence[str], routing: Routing) -> list[LaneRules]:
    """Return the lanes that a `lanes` cell asks for. Until a wrong cell is mended, it may mean any of them."""
    named = named_lanes(names, routing)
    return list(routing.lanes.values()) if isinstance(named, Problem) else named


def wanted_lanes(row: RowFacts, intents: Sequence[Intent], routing: Routing) -> dict[str, LaneRules] | Problem:
    """Return the row's lanes by destination. One that has had the topic under a former account is filed under that."""
    named = named_lanes(row.lanes, routing)
    if isinstance(named, Problem):
        return named
    sent = [intent for intent in intents if intent.state is IntentState.RELEASED or intent.in_flight]
    own = {intent.destination for intent in intents}
    wanted = {}
    for lane in named:
        earlier = [intent for intent in sent if intent.lane == lane.name]
        if lane.destination not in own:
            earlier += [intent for intent in sent if _may_take_the_place(lane, intent, routing)]
        wanted[earlier[0].destination if earlier else lane.destination] = lane
    return wanted


def _may_take_the_place(lane: LaneRules, intent: Intent, routing: Routing) -> bool:
    """Say whether this relay may lead to the account that had the post through a lane which has left the settings.

    Relays name accounts in their own ways, so only a link to another platform, or a path, shows that it doesn't.
    """
    if lane.owns_link is None or routing.serving(intent.destination):
        return False
    if is_post(intent.url):
        return lane.owns_link(intent.url)
    return not intent.url or intent.url.startswith("http")


def follow_lanes(verdict: Verdict, row: RowFacts, topic: Topic, routing: Routing) -> Verdict:
    """Ask the ledger to follow the row, if the topic's wording or its intents are no longer what the row names."""
    lanes = wanted_lanes(row, verdict.intents, routing)
    if isinstance(lanes, Problem):
        return verdict.held(lanes)
    wanted = {destination: lane.name for destination, lane in lanes.items()}
    is_up_to_date = wanted == topic.lanes and row.topic == topic.topic and all(map(verdict.intent_on, wanted))
    if is_up_to_date and not _has_only_unwanted_intents_left(verdict.intents, wanted):
        return verdict
    return replace(verdict, action=RowAction.FOLLOW, claim=Claim(row.id, row.topic, row.file, row.fingerprint, wanted))


def _has_only_unwanted_intents_left(intents: Sequence[Intent], wanted: dict[str, str]) -> bool:
    if any(intent.is_open for intent in intents if intent.destination in wanted):
        return False
    others = (intent for intent in intents if intent.destination not in wanted)
    return any(intent.state is not IntentState.RELEASED and not intent.in_flight for intent in others)


def route(verdict: Verdict, row: RowFacts, content: Content, routing: Routing, now: datetime) -> Verdict:
    """Give the verdict its content, the lanes on which it is still to go out, and what holds it on each."""
    wanted = wanted_lanes(row, verdict.intents, routing)
    if isinstance(wanted, Problem):
        return verdict.held(wanted)
    lanes, problems = {}, {}
    for destination, lane in wanted.items():
        intent = verdict.intent_on(destination)
        if destination == lane.destination and (intent is None or intent.is_open):
            lanes[destination] = lane
            if problem := _problem_on(lane, verdict, row, content, now):
                problems[destination] = problem
    for intent in verdict.intents:
        if intent.is_open and intent.destination not in lanes:
            is_stranded = intent.in_flight and not routing.serving(intent.destination)
            code = Code.LANE_GONE if is_stranded else Code.LANE_NOT_NAMED
            problems[intent.destination] = Problem(code, lanes=[intent.lane])
    return replace(verdict, content=content, lanes=lanes, lane_problems=problems)


def _problem_on(lane: LaneRules, verdict: Verdict, row: RowFacts, content: Content, now: datetime) -> Problem | None:
    """Return the first reason why the row can't go out on this lane."""
    intent = verdict.intent_on(lane.destination)
    topic = verdict.topic if verdict.is_rendered else None
    render = topic.render if topic else None
    if _has_missed_its_time(content, lane, now) and not (intent and intent.going_out):
        return Problem(Code.TIME_PASSED)
    if _has_a_link_of_the_lane(verdict, row, lane) and not (intent and intent.in_flight):
        return Problem(Code.FILLED_LANE_URL, cells=[row.lane_urls[lane.name].header], lanes=[lane.name])
    if render is None and row.content and (written := lane.written_cells(row.content)):
        content = row.content.as_if_written(written).completed(None)
    if objection := lane.check(content, render.media if render else None):
        return Problem.from_objection(objection)
    if not _is_approved(row, topic, lane):
        return Problem(Code.NEEDS_APPROVAL)
    if topic and render is None and intent and intent.state is IntentState.PENDING:
        return Problem(Code.NEEDS_RENDER)
    return None


def _has_missed_its_time(content: Content, lane: LaneRules, now: datetime) -> bool:
    return content.publish_at is not None and now - content.publish_at > lane.catch_up


def _has_a_link_of_the_lane(verdict: Verdict, row: RowFacts, lane: LaneRules) -> bool:
    cell = row.lane_urls.get(lane.name)
    return cell is not None and bool(typed_by_a_person(cell.text, verdict.intents))


def _is_approved(row: RowFacts, rendered: Topic | None, lane: LaneRules) -> bool:
    """Where the sheet has a column for approval, that decides on every lane."""
    if row.approved is not None:
        return row.approved
    return not lane.approval or (rendered is not None and rendered.approved)
