"""The problems that are open now, derived from the state. Nothing clears one by hand, so each ends with its cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from core.model import health
from core.model.alert import Alert, Kind
from core.model.health import Condition, Trouble, serious_trouble
from core.model.records import Intent
from core.model.states import IntentTrouble
from core.queue import forecast
from core.queue.buffer import shortages
from core.queue.problems import Code
from core.queue.state import LaneState, Queue
from core.queue.verdict import Verdict
from core.wording import problems as wording
from core.wording.common import Today, listed
from core.wording.delivery import UNCERTAIN_PREFIX
from core.wording.notes import worded
from core.wording.rows import trouble_in_words

_ALERTS_OF_PARTS = {
    health.SHEET: Kind.SHEET_TROUBLE,
    health.BOT: Kind.BOT_UNREAD,
    health.SETTINGS: Kind.WRONG_SETTINGS,
    health.CLOCK: Kind.WRONG_CLOCK,
}
KNOWN_WITHOUT_THE_SHEET = (*_ALERTS_OF_PARTS.values(), Kind.UNFORESEEN, Kind.SOURCE_BROKEN, Kind.UNCERTAIN)
"""While the sheet can't be read, problems of other kinds stand as they were last seen."""


@dataclass(frozen=True)
class Troubles:
    """What the ledger records as being wrong."""

    parts: Sequence[Trouble]
    intents: Sequence[Intent]
    """The open intents that a person should know of."""
    topics: Mapping[str, str]
    """The words of their topics, by row id."""


def open_problems(troubles: Troubles, queue: Queue | None, now: datetime) -> list[Alert]:
    """Return every open problem. With no queue, they are those of the kinds in `KNOWN_WITHOUT_THE_SHEET`."""
    problems = [*_of_parts(troubles, now), *_uncertain_items(troubles, now)]
    if queue is None:
        return problems
    problems += _of_rendering(troubles, queue)
    problems += _of_destinations(troubles, queue, now)
    problems += _stalled_items(troubles, queue)
    problems += _of_rows(queue, now)
    problems += _approvals_due(queue, now)
    problems += _of_the_render_limit(queue, now)
    problems += _of_supply(queue, now)
    return problems


def _of_parts(troubles: Troubles, now: datetime) -> Iterator[Alert]:
    for trouble in troubles.parts:
        facts = {"reason": trouble.reason}
        has_ended = trouble.until is not None and trouble.until <= now
        if trouble.part in _ALERTS_OF_PARTS and not has_ended:
            yield Alert(_ALERTS_OF_PARTS[trouble.part], facts, about=trouble.part)
        elif trouble.part.startswith(health.PASS):
            yield Alert(Kind.UNFORESEEN, facts, about=trouble.part.removeprefix(health.PASS))
        elif trouble.part.startswith(health.SOURCE) and trouble.condition is Condition.STOPPED:
            yield Alert(Kind.SOURCE_BROKEN, facts, about=trouble.part)


def _about_intent(kind: Kind, intent: Intent, troubles: Troubles) -> Alert:
    facts = {
        "topic": troubles.topics.get(intent.row_id, "")[:200],
        "lane": intent.lane,
        "reason": intent.reason.removeprefix(UNCERTAIN_PREFIX),
        "intent": intent.id,
    }
    return Alert(kind, facts, intent.row_id, about=str(intent.id))


def _uncertain_items(troubles: Troubles, now: datetime) -> Iterator[Alert]:
    for intent in troubles.intents:
        if intent.is_in_doubt(now):
            yield _about_intent(Kind.UNCERTAIN, intent, troubles)


def _stalled_items(troubles: Troubles, queue: Queue) -> Iterator[Alert]:
    """Leave out an item whose row no longer asks for it, and one that its stopped lane's alert speaks for."""
    for intent in troubles.intents:
        verdict = queue.open.get(intent.row_id)
        is_wanted = bool(verdict and verdict.content and intent.destination in verdict.lanes)
        failing = serious_trouble(troubles.parts, intent.destination, Condition.FAILING)
        is_the_lanes = failing is not None and intent.row_id in failing.rows and not intent.in_flight
        if intent.trouble is IntentTrouble.STALLED and (is_wanted or intent.in_flight) and not is_the_lanes:
            yield _about_intent(Kind.STALLED, intent, troubles)


def _of_rendering(troubles: Troubles, queue: Queue) -> Iterator[Alert]:
    """Trouble with rendering is a problem only while there is something to render."""
    parts = sorted({verdict.rendered_by for verdict in _still_to_render(queue)})
    for renderer in dict.fromkeys(map(health.part_that_stops, parts)):
        own = (part for part in parts if health.part_that_stops(part) == renderer)
        found = [serious_trouble(troubles.parts, renderer, Condition.STOPPED)]
        found += [serious_trouble(troubles.parts, part, Condition.FAILING) for part in own]
        if trouble := next(filter(None, found), None):
            about = "renders" if renderer == health.RENDERER else renderer
            yield Alert(Kind.RENDER_OUTAGE, {"reason": trouble_in_words(trouble)}, about=about)


def _still_to_render(queue: Queue) -> list[Verdict]:
    return [*queue.waiting, *(row for row in queue.open.values() if row.is_rendering)]


def _of_destinations(troubles: Troubles, queue: Queue, now: datetime) -> Iterator[Alert]:
    """The trouble is the account's, so one alert names every lane that goes there."""
    for destination in dict.fromkeys(lane.destination for lane in queue.lanes.values()):
        lanes = [lane for lane in queue.lanes.values() if lane.destination == destination]
        names = listed(sorted(lane.name for lane in lanes))
        stopped = serious_trouble(troubles.parts, destination, Condition.STOPPED)
        if not stopped and any(destination in verdict.lanes for verdict in queue.verdicts):
            stopped = serious_trouble(troubles.parts, destination, Condition.FAILING)
        if stopped:
            due = sum(forecast.due_releases(queue, lane, now) for lane in lanes)
            facts = {"lane": names, "reason": trouble_in_words(stopped), "due": due}
            yield Alert(Kind.LANE_STOPPED, facts, about=destination)
        if waiting := serious_trouble(troubles.parts, destination, Condition.WAITING, Condition.UPLOADS_WAITING):
            yield Alert(Kind.LANE_WAITING, {"lane": names, "reason": waiting.reason}, about=destination)


def _of_rows(queue: Queue, now: datetime) -> Iterator[Alert]:
    for verdict in queue.verdicts:
        facts = {"topic": verdict.name[:200], "row": verdict.number or 0}
        problem = verdict.to_mend
        if problem and not verdict.awaits_confirmation:
            kind = Kind.OTHER_TOOL if problem.code is Code.LINK_REPLACED else Kind.ROW_HELD
            reason = worded(problem, queue.names) + wording.deadline(verdict, Today(now, queue.zone))
            row_id = verdict.row_id[:100]
            about = f"{row_id} {verdict.name[:100]}"
            yield Alert(kind, facts | {"reason": reason, "code": problem.code.name}, row_id, about)
        if request := approval_request(verdict):
            yield request
    if asked := [verdict for verdict in queue.verdicts if verdict.awaits_confirmation]:
        count = len(asked) + len(queue.unexamined_in_question)
        question = {
            "count": count,
            "ids": [verdict.row_id for verdict in asked],
            "changes": [verdict.change_in_question for verdict in asked],
            "reason": wording.rows_in_question(asked, count, queue.names),
        }
        yield Alert(Kind.CONFIRM, question, about="rows")


def approval_request(verdict: Verdict) -> Alert | None:
    """Return the request for this row's approval, if it has a take that waits for one."""
    if not (verdict.needs_approval and verdict.is_rendered and verdict.topic and verdict.topic.render):
        return None
    take, revision = verdict.topic.take, verdict.revision
    facts = {"topic": verdict.name[:200], "row": verdict.number or 0, "take": take, "revision": revision}
    # Other words make another request, so that the button under the old words approves nothing.
    about = f"{verdict.row_id} {take} {revision}" if revision else f"{verdict.row_id} {take}"
    return Alert(Kind.APPROVAL, facts, verdict.row_id, about)


def _approvals_due(queue: Queue, now: datetime) -> Iterator[Alert]:
    """Give one alert for a row and a time, however many lanes share it."""
    lanes: dict[tuple[Verdict, datetime], list[LaneState]] = {}
    for lane in queue.lanes.values():
        for _, turn in takewhile(lambda pair: pair[0] <= now, forecast.unapproved_turns(queue, lane, now)):
            if turn.verdict and turn.at:
                lanes.setdefault((turn.verdict, turn.at), []).append(lane)
    for (verdict, at), sharing in lanes.items():
        assert verdict.topic
        facts = {
            "topic": verdict.name[:200],
            "lane": ", ".join(lane.name for lane in sharing),
            "take": verdict.topic.take,
            "reason": wording.approval_is_due(verdict, at, Today(now, sharing[0].timetable.zone)),
        }
        yield Alert(Kind.APPROVAL_DUE, facts, verdict.row_id, f"{verdict.row_id} {at.timestamp():.0f}")


def _of_supply(queue: Queue, now: datetime) -> Iterator[Alert]:
    # Another take is no new topic, so a redo doesn't have the empty queue told a second time.
    to_make = [verdict for verdict in _still_to_render(queue) if not (verdict.topic and verdict.topic.take)]
    if not (to_make or queue.unexamined):
        last = forecast.last_releases(queue, now)
        has_finished_ones = any(verdict.is_rendered and verdict.content for verdict in queue.open.values())
        lasting = wording.how_long_they_last(last, Today(now, queue.zone), has_finished_ones=has_finished_ones)
        facts = {"lasting": lasting, "is_covered": forecast.has_days_covered(queue, last, now)}
        yield Alert(Kind.QUEUE_EMPTY, facts, about="queue")
    else:
        low = (lane for lane in queue.lanes.values() if forecast.runs_low(queue, lane, now))
        yield from (Alert(Kind.QUEUE_LOW, {"lane": lane.name}, about=lane.name) for lane in low)


def _of_the_render_limit(queue: Queue, now: datetime) -> Iterator[Alert]:
    for lane, rendered, next_row in shortages(queue, now):
        intents = (verdict.intent_on(lane.destination) for verdict in rendered)
        are_all_in_doubt = all(intent and intent.is_in_doubt(now) for intent in intents)
        # A lane in trouble has its own alert, but mending it settles no doubt.
        if are_all_in_doubt or not lane.trouble():
            reason = wording.limit_reached(rendered, next_row)
            yield Alert(Kind.RENDER_LIMIT, {"lane": lane.name, "reason": reason}, about=lane.name)
