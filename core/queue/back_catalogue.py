"""A lane that an editor adds to a row which has gone out. `update` sends the same video there, and nowhere else."""

from collections.abc import Iterator
from dataclasses import replace

from core.model.columns import Status
from core.model.lanes import LaneRules, Routing
from core.model.records import Claim, Topic
from core.model.states import IntentState, TopicState
from core.queue.facts import LedgerFacts, Policy, RowFacts
from core.queue.following import why_left_out
from core.queue.links import links_in, typed_by_a_person
from core.queue.made_from import record_of_cells
from core.queue.problems import Code, Problem
from core.queue.row_lanes import lanes_by_destination, wanted_lanes
from core.queue.verdict import RowAction, Verdict

_FINISHED = (TopicState.DONE, TopicState.CLOSED)


def judge_added_lanes(verdict: Verdict, row: RowFacts, known: LedgerFacts, policy: Policy) -> Verdict:
    """Add to the verdict on a released row: what `update` would do on the lanes that are new in its cell, or does."""
    topic, routing = verdict.topic, policy.routing
    if topic is None or row.content is None or not _may_gain_lanes(verdict, topic):
        return verdict
    verdict = _with_unknown_words(verdict, row, topic, routing)
    reasons = {lane.name: _why_not(lane, verdict, row, routing) for lane in _added_lanes(verdict, row, topic, routing)}
    reasons |= _lanes_in_doubt(verdict, row, routing)
    added = [routing.lanes[name] for name, reason in reasons.items() if reason is None]
    is_kept = topic.render is not None and row.id not in known.media_gone
    has_a_video = is_kept or bool(row.file)
    asks_update = row.word is Status.UPDATE and verdict.status_to_write is not None
    if added and asks_update and has_a_video:
        return _sent_there(verdict, row, topic, added, policy, is_kept=is_kept)
    offer = Problem(Code.UPDATE_SENDS_IT if has_a_video else Code.VIDEO_NOT_KEPT)
    return replace(verdict, left_out=[(routing.lanes[name], reason or offer) for name, reason in reasons.items()])


def missing_file(verdict: Verdict, row: RowFacts) -> Problem | None:
    """Return a problem if an old video's file has been taken away before it was fetched. No render takes its place."""
    was_to_be_fetched = verdict.is_back_catalogue and verdict.topic is not None and bool(verdict.topic.file)
    return Problem(Code.NO_FILE) if was_to_be_fetched and not row.file else None


def _may_gain_lanes(verdict: Verdict, topic: Topic) -> bool:
    """Say whether the row is out, with nothing else to settle. One still on its way goes wherever its cell says."""
    if verdict.action or verdict.to_mend:
        return False
    is_out = any(intent.state is IntentState.RELEASED for intent in verdict.intents)
    return is_out and (topic.state in _FINISHED or verdict.is_back_catalogue)


def _with_unknown_words(verdict: Verdict, row: RowFacts, topic: Topic, routing: Routing) -> Verdict:
    """Remark on a word in the cell that is no lane, unless it was one when the row went out."""
    ever = {name.casefold() for name in (*routing.lanes, *topic.lanes.values(), *(i.lane for i in verdict.intents))}
    unknown = next((name for name in row.lanes if name.casefold() not in ever), None)
    if unknown is None or verdict.problem or verdict.lane_problems:
        return verdict
    return replace(verdict, problem=Problem(Code.UNKNOWN_LANE_ADDED, text=unknown, lanes=list(routing.lanes)))


def _added_lanes(verdict: Verdict, row: RowFacts, topic: Topic, routing: Routing) -> Iterator[LaneRules]:
    """Yield the lanes that the cell names and that have never had the topic. Defaults and followers don't count.

    One of the editors' own words counts only if all its lanes are new. If not, it is the settings that changed.
    """
    had = {*topic.lanes, *(intent.destination for intent in verdict.intents)}
    had.update(topic.back_catalogue.first_destinations if topic.back_catalogue else ())
    for names in row.lane_words.values():
        lanes = lanes_by_destination(names, verdict.intents, routing)
        if isinstance(lanes, Problem):
            continue
        named = {destination: lane for destination, lane in lanes.items() if lane.name in names}
        if had.isdisjoint(named):
            had.update(named)
            yield from (lane for lane in named.values() if not _has_a_link_to(lane, verdict, row))


def _lanes_in_doubt(verdict: Verdict, row: RowFacts, routing: Routing) -> dict[str, Problem]:
    """Return the lanes in the cell that may lead to a YouTube channel which has the video, each with that reason."""
    in_doubt = {}
    for names in row.lane_words.values():
        problem = lanes_by_destination(names, verdict.intents, routing)
        if isinstance(problem, Problem) and problem.code is Code.MAYBE_SAME_CHANNEL and problem.lanes[0] in names:
            in_doubt[problem.lanes[0]] = problem
    return in_doubt


def _has_a_link_to(lane: LaneRules, verdict: Verdict, row: RowFacts) -> bool:
    """Say whether the row shows a post on this lane that the ledger doesn't know, as it may after a rebuild."""
    own_cell = row.lane_urls.get(lane.name)
    if own_cell and typed_by_a_person(own_cell.text, verdict.intents):
        return True
    links = links_in(typed_by_a_person(row.url, verdict.intents))
    return lane.owns_link is not None and any(map(lane.owns_link, links))


def _why_not(lane: LaneRules, verdict: Verdict, row: RowFacts, routing: Routing) -> Problem | None:
    """Return why a follower must go without an old video too."""
    leader = routing.lanes.get(lane.follows)
    led_by = verdict.intent_on(leader.destination) if leader else None
    if leader is None or led_by is None or row.content is None:
        return None
    return why_left_out(lane, leader, led_by, row.content.privacy)


def _sent_there(
    verdict: Verdict, row: RowFacts, topic: Topic, added: list[LaneRules], policy: Policy, *, is_kept: bool
) -> Verdict:
    """Ask the ledger to reopen the topic for these lanes. The word stays in the cell until that is done."""
    assert row.content
    needs_fetching = not is_kept or row.file not in ("", topic.file)
    if needs_fetching and row.source_problem:
        return replace(verdict, status_to_write=None, updates=()).held(row.source_problem)
    lanes = {intent.destination: intent.lane for intent in verdict.intents if intent.state is IntentState.RELEASED}
    under_way = wanted_lanes(verdict, row, policy.routing) if topic.state not in _FINISHED else {}
    if not isinstance(under_way, Problem):
        lanes |= {destination: lane.name for destination, lane in under_way.items()}
    lanes |= {lane.destination: lane.name for lane in added}
    made_from = record_of_cells(row, row.content.completed(None), policy)
    claim = Claim(row.id, row.topic, row.file, row.fingerprint, lanes, made_from)
    action = RowAction.ADD_LANES_FROM_FILE if needs_fetching else RowAction.ADD_LANES
    return replace(verdict, status_to_write=None, action=action, claim=claim)
