"""Where a row is still to go, and what holds it on each of those lanes. A lane's limit holds it there alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import permutations

from core.model.columns import Column, Status
from core.model.content import WORD_CELLS, Content
from core.model.lanes import LaneRules, Routing
from core.model.objection import Objection
from core.model.post_links import is_post
from core.model.records import Claim, Intent, Topic
from core.model.states import IntentState
from core.queue.facts import Policy, RowFacts
from core.queue.following import why_left_out
from core.queue.links import is_post_on, posts_in, typed_by_a_person
from core.queue.problems import Code, Problem
from core.queue.verdict import Lead, RowAction, Verdict


def named_lanes(names: Sequence[str], routing: Routing) -> list[LaneRules] | Problem:
    """Return the lanes that a `lanes` cell asks for, with their followers last, or what is wrong with it."""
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
    for leader in list(chosen.values()):
        for follower in routing.followers(leader):
            chosen.setdefault(follower.destination, follower)
    return sorted(chosen.values(), key=lambda lane: bool(lane.follows))


def possible_lanes(names: Sequence[str], routing: Routing) -> list[LaneRules]:
    """Return the lanes that a `lanes` cell asks for. Until a wrong cell is mended, it may mean any of them."""
    named = named_lanes(names, routing)
    return list(routing.lanes.values()) if isinstance(named, Problem) else named


def wanted_lanes(verdict: Verdict, row: RowFacts, routing: Routing) -> dict[str, LaneRules] | Problem:
    """Return the row's lanes by destination, less the followers that go without it."""
    lanes = lanes_by_destination(row.lanes, verdict.intents, routing)
    if isinstance(lanes, Problem):
        return lanes
    if verdict.topic and (reopened := verdict.topic.back_catalogue):
        out = {intent.destination for intent in verdict.intents if intent.state is IntentState.RELEASED}
        added = {there for there, lane in lanes.items() if there in reopened.destinations and lane.name in row.lanes}
        lanes = {destination: lane for destination, lane in lanes.items() if destination in out | added}
    left_out = _followers_left_out(row, verdict.intents, lanes)
    return {destination: lane for destination, lane in lanes.items() if destination not in left_out}


def lanes_by_destination(
    names: Sequence[str], intents: Sequence[Intent], routing: Routing
) -> dict[str, LaneRules] | Problem:
    """Return the lanes that a cell asks for. One that has had the topic under a former account is filed under that."""
    named = named_lanes(names, routing)
    if isinstance(named, Problem):
        return named
    sent = [intent for intent in intents if intent.state is IntentState.RELEASED or intent.in_flight]
    if problem := _on_one_channel(named, sent, routing):
        return problem
    own = {intent.destination for intent in intents}
    wanted = {}
    for lane in named:
        earlier = [intent for intent in sent if intent.lane == lane.name]
        if lane.destination not in own:
            earlier += [intent for intent in sent if _may_take_the_place(lane, intent, routing)]
        wanted[earlier[0].destination if earlier else lane.destination] = lane
    return wanted


def _on_one_channel(named: Sequence[LaneRules], sent: Sequence[Intent], routing: Routing) -> Problem | None:
    """Return a problem if a lane that is still to get the video may lead to the same YouTube channel as another."""
    have_it = {intent.destination: routing.serving(intent.destination, intent.lane) for intent in sent}
    bound_for = have_it | {lane.destination: lane for lane in named}
    on_youtube = [lane for lane in bound_for.values() if lane and lane.youtube_channel is not None]
    for lane, other in permutations(on_youtube, 2):
        are_apart = lane.youtube_channel and other.youtube_channel and lane.youtube_channel != other.youtube_channel
        if lane.destination not in have_it and not are_apart:
            return Problem(Code.MAYBE_SAME_CHANNEL, lanes=[lane.name, other.name])
    return None


def _may_take_the_place(lane: LaneRules, intent: Intent, routing: Routing) -> bool:
    """Say whether this lane may lead to the account that had the post through a lane which has left the settings.

    Relays name accounts in their own ways, so only a link to another platform, or a path, shows that it doesn't.
    """
    if routing.serving(intent.destination):
        return False
    if lane.owns_link is None:
        came_through_a_relay = not intent.destination.startswith("youtube:") and is_post(intent.url, "youtube")
        return lane.youtube_channel is not None and came_through_a_relay
    if is_post(intent.url):
        return lane.owns_link(intent.url)
    return not intent.url or intent.url.startswith("http")


def _leads(lanes: Mapping[str, LaneRules], intents: Sequence[Intent]) -> dict[str, Lead]:
    """Return the leader of each of these lanes whose leader is among them, by the follower's destination."""
    destinations = {lane.name: destination for destination, lane in lanes.items()}
    released = {intent.destination: intent.changed_at for intent in intents if intent.state is IntentState.RELEASED}
    leads = {}
    for destination, lane in lanes.items():
        if led_from := destinations.get(lane.follows):
            leads[destination] = Lead(lanes[led_from], led_from, released.get(led_from))
    return leads


def _followers_left_out(row: RowFacts, intents: Sequence[Intent], lanes: Mapping[str, LaneRules]) -> dict[str, Problem]:
    """Return why each follower goes without the video, once its leader is done with it, by destination."""
    by_destination = {intent.destination: intent for intent in intents}
    privacy = row.content.privacy if row.content else ""
    left_out = {}
    for destination, lead in _leads(lanes, intents).items():
        own, led_by = by_destination.get(destination), by_destination.get(lead.destination)
        is_past_stopping = own is not None and (own.in_flight or own.state is IntentState.RELEASED)
        if led_by is None or led_by.is_open or is_past_stopping:
            continue
        if problem := why_left_out(lanes[destination], lead.lane, led_by, privacy):
            left_out[destination] = problem
    return left_out


def with_followers_left_out(verdict: Verdict, routing: Routing) -> Verdict:
    """Add the followers that go without the video, so that the row's note can say why."""
    row = verdict.row
    if row is None or not verdict.intents or row.word is Status.HOLD:
        return verdict
    lanes = lanes_by_destination(row.lanes, verdict.intents, routing)
    if isinstance(lanes, Problem):
        return verdict
    reasons = _followers_left_out(row, verdict.intents, lanes).items()
    settled = {intent.destination for intent in verdict.intents} | {lane.destination for lane, _ in verdict.left_out}
    left_out = [(lanes[destination], why) for destination, why in reasons if destination not in settled]
    return replace(verdict, left_out=[*verdict.left_out, *left_out]) if left_out else verdict


def with_lanes_ended_by_a_link(verdict: Verdict, routing: Routing) -> Verdict:
    """Name the other lanes of a row that a post's link has made used, so that its note can say how to reach them."""
    row, problem = verdict.row, verdict.problem
    if row is None or problem is None or problem.code is not Code.HAS_LINK:
        return verdict
    lanes = named_lanes(row.lanes, routing)
    if isinstance(lanes, Problem) or len(lanes) == 1:
        return verdict
    sent = {
        intent.destination for intent in verdict.intents if intent.in_flight or intent.state is IntentState.RELEASED
    }
    unsent = [
        lane for lane in lanes if lane.destination not in sent and not _has_a_link_of_the_lane(verdict, row, lane)
    ]
    have_it = _lanes_shown_by_links(row.url, lanes)
    ended = [lane.name for lane in unsent if lane.name not in have_it]
    # Naming a leader brings its followers along, so one that has the post must be held by a column of its own.
    followers = [lane.name for lane in unsent if lane.name not in ended and lane.follows in ended]
    columns = [row.lane_urls[name].header if name in row.lane_urls else f"{name}_url" for name in followers]
    return replace(verdict, problem=replace(problem, lanes=ended, cells=columns))


def _lanes_shown_by_links(url: str, lanes: Sequence[LaneRules]) -> set[str]:
    """Return the lanes that have a post in this cell. A link doesn't show which of two accounts it is from."""
    fitting = ([lane.name for lane in lanes if is_post_on(lane, link)] for link in posts_in(url))
    return {names[0] for names in fitting if len(names) == 1}


def follow_lanes(verdict: Verdict, row: RowFacts, topic: Topic, routing: Routing) -> Verdict:
    """Ask the ledger to follow the row, if the topic's wording or its intents are no longer what the row names."""
    lanes = wanted_lanes(verdict, row, routing)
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


def route(verdict: Verdict, row: RowFacts, content: Content, policy: Policy, now: datetime) -> Verdict:
    """Give the verdict its content, the lanes on which it is still to go out, and what holds it on each."""
    routing = policy.routing
    wanted = wanted_lanes(verdict, row, routing)
    if isinstance(wanted, Problem):
        return verdict.held(wanted)
    settled = {intent.destination for intent in verdict.intents if not intent.is_open}
    lanes = {there: lane for there, lane in wanted.items() if there == lane.destination and there not in settled}
    leads = {
        destination: lead
        for destination, lead in _leads(wanted, verdict.intents).items()
        if destination in lanes and _goes_by_following(verdict, content, destination, lead, policy)
    }
    if verdict.topic and (reopened := verdict.topic.back_catalogue):
        # A follower goes by its own timetable, unless the video is being sent to its leader as well.
        leads = {there: lead for there, lead in leads.items() if lead.destination in reopened.destinations}
        # The date on which it first went out no longer counts. One that was still to come at the `update` does.
        if not _is_dated_after(content, reopened.asked_at, policy.zone):
            content = replace(content, publish_at=None, publish_on=None)
    verdict = replace(verdict, content=content, lanes=lanes, leads=leads)
    problems = {}
    for destination, lane in lanes.items():
        if problem := _problem_with_its_turn(lane, verdict, content, now) or _problem_on(lane, verdict, row, content):
            problems[destination] = problem
    return replace(verdict, lane_problems=problems | _on_lanes_not_named(verdict, routing))


def _on_lanes_not_named(verdict: Verdict, routing: Routing) -> dict[str, Problem]:
    """Return a problem for each open intent that the row no longer asks for, by destination."""
    problems = {}
    for intent in verdict.intents:
        if intent.is_open and intent.destination not in verdict.lanes:
            is_stranded = intent.in_flight and not routing.serving(intent.destination)
            code = Code.LANE_GONE if is_stranded else Code.LANE_NOT_NAMED
            problems[intent.destination] = Problem(code, lanes=[intent.lane])
    return problems


def _goes_by_following(verdict: Verdict, content: Content, destination: str, lead: Lead, policy: Policy) -> bool:
    """Say whether the leader decides when the row goes to this follower."""
    if lead.out_at is None:
        # What was on its way before the row had a leader is seen through, unless its driver can still call it off.
        intent = verdict.intent_on(destination)
        return not (intent and intent.going_out) or intent.state is IntentState.EXECUTING
    # A row that has been given a later time since it went out on the leader keeps to that time.
    is_put_off = _is_dated_after(content, lead.out_at, policy.zone)
    return destination in verdict.requested or not is_put_off


def _is_dated_after(content: Content, moment: datetime, zone: tzinfo) -> bool:
    if content.publish_at:
        return content.publish_at > moment
    return content.publish_on is not None and content.publish_on > moment.astimezone(zone).date()


def _problem_with_its_turn(lane: LaneRules, verdict: Verdict, content: Content, now: datetime) -> Problem | None:
    """Return why the row would never get a turn on this lane."""
    intent = verdict.intent_on(lane.destination)
    if intent and intent.going_out:
        return None
    if lead := verdict.leads.get(lane.destination):
        return why_left_out(lane, lead.lane, verdict.intent_on(lead.destination), content.privacy)
    if verdict.is_dated_on(lane.destination):
        return Problem(Code.TIME_PASSED) if _has_missed_its_time(content, lane, now) else None
    if lane.has_timetable or lane.destination in verdict.requested or verdict.is_back_catalogue:
        return None
    return Problem(Code.FOLLOWER_NEEDS_A_TIME, text=lane.name, lanes=[lane.follows])


def _problem_on(lane: LaneRules, verdict: Verdict, row: RowFacts, content: Content) -> Problem | None:
    """Return the first reason why the row can't go out on this lane when its turn comes."""
    intent = verdict.intent_on(lane.destination)
    topic = verdict.topic if verdict.is_rendered else None
    render = topic.render if topic else None
    if _has_a_link_of_the_lane(verdict, row, lane) and not (intent and intent.in_flight):
        return Problem(Code.FILLED_LANE_URL, cells=[row.lane_urls[lane.name].header], lanes=[lane.name])
    if render is None and row.content and (written := lane.written_cells(row.content)):
        content = row.content.as_if_written(written).completed(None)
    if lane.name in content.lane_captions:
        content = content.on_lane(lane.name).completed(render)
    if objection := lane.check(content, render.media if render else None):
        return _objected_to(objection, content, row.content if render else None, lane)
    if not _is_approved(row, topic, lane):
        return Problem(Code.NEEDS_APPROVAL)
    if topic and render is None and intent and intent.state is IntentState.PENDING:
        return Problem(Code.NEEDS_RENDER)
    return None


def _objected_to(objection: Objection, content: Content, cells: Content | None, lane: LaneRules) -> Problem:
    """Say where the text came from, if that is the lane's own caption column, or a writer and not one of `cells`."""
    own = content.lane_captions.get(lane.name)
    if own and objection.cell in (Column.CAPTION, Column.DESCRIPTION):
        return Problem(Code.OBJECTION_TO_LANE_CAPTION, text=objection.text, cells=[own.header])
    written = lane.written_cells(cells) if cells else ()
    for cell in WORD_CELLS:
        if cell is objection.cell and cell in written and not getattr(cells, cell):
            return Problem(Code.OBJECTION_TO_WRITTEN_WORDS, text=objection.text, cells=[cell])
    return Problem.from_objection(objection)


def different_videos(verdict: Verdict) -> Problem | None:
    """Return a problem if one render can't suit all the lanes on which the row is still to go out."""
    if verdict.row is None or verdict.row.file:
        return None
    first_to_want: dict[str, str] = {}
    for destination, lane in verdict.lanes.items():
        if verdict.code_on(destination) is not Code.NOT_PUBLIC_ON_LEADER:
            first_to_want.setdefault(lane.video, lane.name)
    return Problem(Code.DIFFERENT_VIDEOS, lanes=list(first_to_want.values())) if len(first_to_want) > 1 else None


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
