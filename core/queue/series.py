"""Rows with the same `series` go out in sheet order on each lane."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo

from core.model.columns import Status
from core.model.lanes import LaneRules, Routing
from core.model.states import IntentState, TopicState
from core.queue.facts import Policy, RowFacts
from core.queue.problems import Code, OtherRow, Problem
from core.queue.row_lanes import possible_lanes
from core.queue.verdict import Verdict

_SETTLED = (IntentState.RELEASED, IntentState.DROPPED)


def order_series(verdicts: Sequence[Verdict], policy: Policy) -> list[Verdict]:
    """Return the verdicts with each part placed after the one before it."""
    latest_part: dict[tuple[str, str], Verdict] = {}
    ordered = []
    for verdict in verdicts:
        series = _series_of(verdict)
        if verdict.row and series:
            lanes = list(_still_to_go_on(verdict, verdict.row, policy.routing))
            for lane in lanes:
                if earlier := latest_part.get((series, lane.name)):
                    verdict = _placed_after(verdict, earlier, lane, policy.zone)
            latest_part |= {(series, lane.name): verdict for lane in lanes}
        ordered.append(verdict)
    return ordered


def is_a_later_part(verdict: Verdict, of: Verdict) -> bool:
    """Say whether the row stands below another in the same series."""
    series = _series_of(of)
    return bool(series) and _series_of(verdict) == series and (verdict.number or 0) > (of.number or 0)


def _series_of(verdict: Verdict) -> str:
    return " ".join(verdict.row.series.casefold().split()) if verdict.row else ""


def _placed_after(part: Verdict, earlier: Verdict, lane: LaneRules, zone: tzinfo) -> Verdict:
    """Unless the earlier part is simply ahead in the queue, this one is said to wait for it."""
    destination = lane.destination
    intent = part.intent_on(destination)
    if destination not in part.lanes or (intent and intent.going_out):
        return part
    assert earlier.row
    part = replace(part, after={**part.after, destination: earlier.row.number})
    code = part.code_on(destination)
    is_otherwise_free = code is None or (code is Code.NEEDS_APPROVAL and not part.is_rendered)
    if not is_otherwise_free or _is_plainly_ahead(earlier, part, lane, zone):
        return part
    other = OtherRow(earlier.row_id, earlier.row.number, earlier.name)
    return part.with_lane_problem(destination, Problem(Code.EARLIER_PART, other=other))


def _still_to_go_on(verdict: Verdict, row: RowFacts, routing: Routing) -> Iterator[LaneRules]:
    is_used = Status.USED in (row.word, verdict.status_to_write) and verdict.to_mend is None
    if is_used or (verdict.topic and verdict.topic.state is TopicState.DONE):
        return
    for lane in possible_lanes(row.lanes, routing):
        intent = verdict.intent_on(lane.destination)
        is_to_go = intent.state not in _SETTLED if intent else not verdict.is_back_catalogue
        if is_to_go:
            yield lane


def _is_plainly_ahead(earlier: Verdict, later: Verdict, lane: LaneRules, zone: tzinfo) -> bool:
    code, intent = earlier.code_on(lane.destination), earlier.intent_on(lane.destination)
    # Where both need approval, neither is more held up than the other.
    is_free = code is None or code is later.code_on(lane.destination) is Code.NEEDS_APPROVAL
    is_untroubled = earlier.problem is None and not (intent and intent.reason)
    return earlier.is_queued_on(lane) and is_free and is_untroubled and _is_dated_first(earlier, later, zone)


def _is_dated_first(earlier: Verdict, later: Verdict, zone: tzinfo) -> bool:
    """Go by their dates alone. Where only one has a date, or only one a time on their day, either may be due first."""
    first, second = _date_of(earlier), _date_of(later)
    if first is None or second is None:
        return first is second
    if isinstance(first, datetime) == isinstance(second, datetime):
        return first <= second
    return _day_of(first, zone) < _day_of(second, zone)


def _date_of(verdict: Verdict) -> datetime | date | None:
    return (verdict.content.publish_at or verdict.content.publish_on) if verdict.content else None


def _day_of(time: datetime | date, zone: tzinfo) -> date:
    return time.astimezone(zone).date() if isinstance(time, datetime) else time
