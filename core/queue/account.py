"""One account of a row: how far it has come, what holds it, and when it goes out.

The note, `/why`, `status`, the tabs, the card and the weekly report only lay this out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from enum import Enum, auto
from itertools import islice

from core.model.columns import AT_REST, Column, Status
from core.model.content import Content, LaneCaption
from core.model.health import Condition, Trouble, part_that_stops, serious_trouble
from core.model.posted import content_of
from core.model.records import Intent, Topic
from core.model.states import IntentState, TopicState
from core.queue.lineup import Supposition, TurnState, day_of, lineup
from core.queue.problems import Code, Problem
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict

_TURNS_AHEAD = 3000


class RowStage(Enum):
    USED = auto()
    ON_HOLD = auto()
    HELD = auto()
    """It may be neither claimed nor released, or what was typed has yet to be carried out."""
    WAITING = auto()
    """It waits for its render."""
    RENDERING = auto()
    ON_ITS_WAY = auto()
    """It needs no render now, and goes out as its lanes allow."""


@dataclass(frozen=True)
class LaneAccount:
    """How a row stands on one lane."""

    lane: str
    destination: str
    intent: Intent | None
    is_queued: bool
    held_by: Problem | None
    """What in the sheet holds it on this lane alone, or why a follower goes without it."""
    setback: Problem | None
    """What went wrong when it was sent."""
    follows: str = ""
    """The lane after which it goes out here, if it is still to do so by following."""
    audience: str = ""
    """Who can see it here, or will: public, unlisted or private. It is empty where that is not known."""

    @property
    def is_out(self) -> bool:
        return self.intent is not None and self.intent.state is IntentState.RELEASED

    @property
    def is_open(self) -> bool:
        return self.intent is not None and self.intent.is_open


@dataclass(frozen=True)
class RowAccount:
    row_id: str
    name: str
    number: int | None
    status: str
    """The status cell as it was typed."""
    url: str
    topic: Topic | None
    stage: RowStage
    is_rendered: bool
    problem: Problem | None
    """What is wrong with the row as a whole."""
    lanes: Sequence[LaneAccount]
    to_mend: Problem | None
    has_failed: bool
    """Its render has failed or a lane has refused it, and nobody has settled that."""
    needs_approval: bool

    def noted_on(self, lane: LaneAccount) -> Problem | None:
        """Return what the row's note should say of this lane."""
        held_by = lane.held_by
        # Nobody can approve what is not yet rendered.
        is_too_early = held_by is not None and held_by.code is Code.NEEDS_APPROVAL and not self.is_rendered
        return held_by if held_by and held_by.is_noted and not is_too_early else lane.setback

    def why_held_on(self, lane: LaneAccount) -> Problem | None:
        """Return why the sheet doesn't let an open intent go out."""
        if not lane.is_open:
            return None
        if self.topic and self.topic.state is TopicState.CLOSED:
            return Problem(Code.MARKED_USED)
        return self.problem or lane.held_by


def account(verdict: Verdict) -> RowAccount:
    row, topic = verdict.row, verdict.topic
    destinations = [*(intent.destination for intent in verdict.intents), *verdict.lane_problems, *verdict.lanes]
    is_refused = any(intent.state is IntentState.FAILED for intent in verdict.intents)
    render_failed = topic is not None and topic.failed_at is not None and not verdict.is_open
    is_settled = verdict.status_to_write is Status.USED or (row is not None and row.word in AT_REST)
    return RowAccount(
        verdict.row_id,
        verdict.name,
        verdict.number,
        status=row.status_text if row else "",
        url=row.url if row else "",
        topic=topic,
        stage=_stage(verdict),
        is_rendered=verdict.is_rendered,
        problem=_problem_to_tell(verdict),
        lanes=[_on_lane(verdict, destination) for destination in dict.fromkeys(destinations)] + _left_out(verdict),
        to_mend=verdict.to_mend,
        has_failed=(is_refused or render_failed or verdict.status_to_write is Status.FAILED) and not is_settled,
        needs_approval=verdict.needs_approval,
    )


def words_going_out(verdict: Verdict) -> Content | None:
    """Return a rendered row's words as they will go out or, if only the ledger can tell, as they went out."""
    topic = verdict.topic
    if topic is None:
        return None
    if verdict.content:
        content = verdict.content.completed(topic.render)
        its_lanes = {lane.name for lane in verdict.lanes.values()}
        return replace(content, lane_captions={k: own for k, own in content.lane_captions.items() if k in its_lanes})
    released = [intent for intent in verdict.intents if intent.state is IntentState.RELEASED and intent.cells_sent]
    if not released:
        return None
    by_lane = {
        intent.lane: content_of(topic.topic, {cell: intent.cells_sent.get(cell, "") for cell in Column})
        for intent in released
    }
    first, *_ = by_lane.values()
    others = {lane: each.caption for lane, each in by_lane.items() if each.caption not in ("", first.caption)}
    own_texts = {lane: LaneCaption(lane, text) for lane, text in others.items()}
    return replace(first, title=first.title or topic.topic, lane_captions=own_texts)


def _problem_to_tell(verdict: Verdict) -> Problem | None:
    """A failed render is not tried again while the row waits for an earlier part, so that wait is what to tell."""
    has_failed_to_render = verdict.problem is not None and verdict.problem.code is Code.RENDER_FAILED
    waits_for_a_part = any(problem.code is Code.EARLIER_PART for problem in verdict.lane_problems.values())
    return None if has_failed_to_render and waits_for_a_part else verdict.problem


def _stage(verdict: Verdict) -> RowStage:
    word = verdict.row.word if verdict.row else None
    if word is Status.HOLD:
        return RowStage.ON_HOLD
    if Status.USED in (word, verdict.status_to_write):
        return RowStage.USED
    if verdict.content is None:
        return RowStage.HELD
    if verdict.is_rendering:
        return RowStage.RENDERING
    return RowStage.WAITING if verdict.claimable_at else RowStage.ON_ITS_WAY


def _on_lane(verdict: Verdict, destination: str) -> LaneAccount:
    rules, intent = verdict.lanes.get(destination), verdict.intent_on(destination)
    former_name = intent.lane if intent else destination
    return LaneAccount(
        rules.name if rules else former_name,
        destination,
        intent,
        is_queued=rules is not None and verdict.is_queued_on(rules),
        held_by=verdict.lane_problems.get(destination),
        audience=_audience(verdict, destination),
        setback=_setback(intent, verdict.topic, is_named=rules is not None) if intent else None,
        follows=verdict.leads[destination].lane.name if destination in verdict.leads else "",
    )


def _left_out(verdict: Verdict) -> list[LaneAccount]:
    return [
        LaneAccount(lane.name, lane.destination, None, is_queued=False, held_by=why, setback=None)
        for lane, why in verdict.left_out
    ]


def _audience(verdict: Verdict, destination: str) -> str:
    rules, intent = verdict.lanes.get(destination), verdict.intent_on(destination)
    if rules and verdict.content:
        return rules.audience(verdict.content.privacy)
    if intent and intent.state is IntentState.RELEASED:
        return str(intent.metadata_seen.get(Column.PRIVACY) or intent.cells_sent.get(Column.PRIVACY, ""))
    return ""


def _setback(intent: Intent, topic: Topic | None, *, is_named: bool) -> Problem | None:
    if intent.state is IntentState.FAILED:
        return Problem(Code.REFUSED, text=intent.reason)
    if intent.state is IntentState.DROPPED:
        is_out_elsewhere = topic is not None and topic.state is TopicState.DONE
        return Problem(Code.DROPPED_WHEN_OUT if is_out_elsewhere else Code.DROPPED)
    if intent.state is IntentState.RELEASED and intent.reason:
        return Problem(Code.NOT_ALL_UPDATED, text=intent.reason)
    if intent.reason and intent.is_open and (is_named or intent.in_flight):
        return Problem(Code.SET_BACK, text=intent.reason)
    return None


class Departure(Enum):
    AT_ITS_TIME = auto()
    AT_ONCE = auto()
    IN_ITS_TURN = auto()
    """It is too far down the queue for a time."""
    AFTER_ITS_LEADER = auto()
    """It follows a lane on which it has no time to come."""
    AFTER_THE_PAUSE = auto()
    DATED_IN_A_PAUSE = auto()


@dataclass(frozen=True)
class Timing:
    """When a row goes out on one lane, supposing that it is approved."""

    when: Departure
    at: datetime | date | None = None


@dataclass(frozen=True)
class Prospects:
    """What lies ahead of a row. It takes a walk along each lane's lineup, so it is worked out only when asked for."""

    timings: dict[str, Timing]
    """When it goes out, by lane."""
    lane_troubles: dict[str, Trouble]
    render_trouble: Trouble | None
    settles_at: datetime | None
    """Until when it is left alone, in case someone is still typing."""


def prospects(queue: Queue, verdict: Verdict, now: datetime) -> Prospects:
    lanes = [queue.lanes[rules.name] for rules in verdict.lanes.values()]
    troubles = {lane.name: lane.trouble() for lane in lanes}
    stopped = serious_trouble(queue.health, part_that_stops(verdict.rendered_by), Condition.STOPPED)
    return Prospects(
        {lane.name: _timing(queue, verdict, lane, now) for lane in lanes if verdict.is_queued_on(lane.rules)},
        {name: trouble for name, trouble in troubles.items() if trouble},
        stopped or serious_trouble(queue.health, verdict.rendered_by),
        verdict.settles_at if verdict.settles_at and verdict.settles_at > now else None,
    )


def _timing(queue: Queue, verdict: Verdict, lane: LaneState, now: datetime) -> Timing:
    if lane.first_unpaused(now) is None:
        return Timing(Departure.AFTER_THE_PAUSE)
    planned = next(_turns_of(queue, verdict, lane, now, Supposition()), None)
    # The calendar's time supposes that all are approved in order. On a lane with no slots, it gives such a row none.
    if planned is None and verdict.code_on(lane.destination) is Code.NEEDS_APPROVAL:
        planned = next(_turns_of(queue, verdict, lane, now, Supposition(approved=verdict)), None)
    return planned or _timing_out_of_sight(verdict, lane)


def _turns_of(queue: Queue, verdict: Verdict, lane: LaneState, now: datetime, suppose: Supposition) -> Iterator[Timing]:
    for turn in islice(lineup(lane, queue.verdicts, now, queue.stalled, suppose), _TURNS_AHEAD):
        if turn.verdict is verdict and turn.state is not TurnState.PAUSED:
            yield Timing(Departure.AT_ITS_TIME, turn.at) if turn.at and turn.at > now else Timing(Departure.AT_ONCE)


def _timing_out_of_sight(verdict: Verdict, lane: LaneState) -> Timing:
    day = day_of(verdict, lane)
    if verdict.awaits_leader(lane.destination):
        return Timing(Departure.AFTER_ITS_LEADER)
    if day is None and any(pause.until is None for pause in lane.pauses):
        return Timing(Departure.AFTER_THE_PAUSE)
    if day is None or verdict.content is None or lane.destination in verdict.after:
        return Timing(Departure.IN_ITS_TURN)
    if lane.is_paused(lane.timetable.day(day).start):
        return Timing(Departure.DATED_IN_A_PAUSE)
    return Timing(Departure.AT_ITS_TIME, verdict.content.publish_at or day)


def stuck_claims(
    queue: Queue, first_seen: Mapping[str, datetime], older_than: timedelta, now: datetime
) -> list[tuple[Verdict, datetime]]:
    """Return the rows that have long been claimed with no render, each with since when.

    A claim that was set by hand or by another tool is as old as our first sight of it.
    """
    claims = []
    for verdict in queue.verdicts:
        if verdict.is_foreign_claim:
            claims.append((verdict, first_seen.get(verdict.row_id, now)))
        elif verdict.topic and verdict.is_rendering:
            claims.append((verdict, verdict.topic.claimed_at))
    return [(verdict, since) for verdict, since in claims if now - since >= older_than]
