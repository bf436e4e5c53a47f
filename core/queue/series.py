"""Rows with the same `series` go out in sheet order on each lane."""

from collections.abc import Iterator, Sequence

from core.model.columns import Word
from core.model.failures import Invalid
from core.model.lanes import LaneRules, Routing
from core.model.problem import Code
from core.model.states import IntentState, TopicState
from core.queue.notes import Notes
from core.queue.verdict import Verdict

_SETTLED = (IntentState.RELEASED, IntentState.DROPPED)


def order_series(verdicts: Sequence[Verdict], routing: Routing, notes: Notes) -> None:
    """Give each part the one before it. Unless that one is simply ahead in the queue, the part is said to wait."""
    last: dict[tuple[str, str], Verdict] = {}
    for verdict in verdicts:
        if verdict.row is None or not (series := " ".join(verdict.row.series.casefold().split())):
            continue
        for lane in _still_to_go_on(verdict, routing):
            destination, earlier = lane.destination, last.get((series, lane.name))
            last[series, lane.name] = verdict
            intent = verdict.intent_on(destination)
            if earlier is None or destination not in verdict.lanes or (intent and intent.going_out):
                continue
            verdict.after[destination] = earlier
            code = verdict.code_on(destination)
            otherwise_free = code is None or (code is Code.APPROVAL and not verdict.is_rendered)
            if otherwise_free and not _is_plainly_ahead(earlier, verdict, lane):
                verdict.lane_problems[destination] = notes.earlier_part(earlier)


def _still_to_go_on(verdict: Verdict, routing: Routing) -> Iterator[LaneRules]:
    assert verdict.row
    is_used = Word.USED in (verdict.row.word, verdict.status) and verdict.to_mend is None
    if is_used or (verdict.topic and verdict.topic.state is TopicState.DONE):
        return
    try:
        lanes = routing.chosen(verdict.row.lanes)
    except Invalid:  # Until the cell is mended, it may be meant for any of them.
        lanes = list(routing.lanes.values())
    for lane in lanes:
        if not ((intent := verdict.intent_on(lane.destination)) and intent.state in _SETTLED):
            yield lane


def _is_plainly_ahead(earlier: Verdict, later: Verdict, lane: LaneRules) -> bool:
    code, intent = earlier.code_on(lane.destination), earlier.intent_on(lane.destination)
    # Where both need approval, neither is more held up than the other.
    free = code is None or code is later.code_on(lane.destination) is Code.APPROVAL
    untroubled = earlier.problem is None and not (intent and intent.reason)
    return earlier.is_queued_on(lane) and free and untroubled and _comes_first(earlier, later)


def _comes_first(earlier: Verdict, later: Verdict) -> bool:
    """Going by their dates alone. Where only one has a date, either may be due first."""
    first, second = (row.content and (row.content.publish_at or row.content.publish_on) for row in (earlier, later))
    return first.isoformat() <= second.isoformat() if first and second else not (first or second)
