"""Carrying out in the ledger what the rows ask for, and noting what a person is to be told of them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.failures import LeaseLost
from core.model.lists import abridged
from core.model.problem import Code
from core.model.states import TopicState
from core.queue.approvals import unapproved_turns
from core.queue.rows import private_time
from core.queue.state import Queue
from core.queue.verdict import RowAction, Verdict
from sheets.examined import EDITED, keep_examining
from sheets.read import Reading
from sheets.views.renders import when


class Feedback(NamedTuple):
    redos: int
    """The topic's count of them when it was given. It counts for the next redo alone."""
    text: str


FEEDBACK = Memo[Feedback | None]("feedback {}", None)
FOREIGN_CLAIMS = Memo[dict[str, datetime]]("sightings", {})
"""A claim set by hand or by another tool is as old as our first sight of it."""
_NAMED = 15


def apply_row_actions(queue: Queue, ledger: Ledger) -> bool:
    """Returns whether any row asked for something."""
    asking = [verdict for verdict in queue.verdicts if verdict.action or verdict.updates]
    for verdict in asking:
        with suppress(LeaseLost):  # A worker has it in hand. The row will ask again.
            _apply(verdict, ledger)
    return bool(asking)


def _apply(verdict: Verdict, ledger: Ledger) -> None:
    topic, claim, handover = verdict.topic, verdict.claim, ledger.handover
    for intent, cells in verdict.updates:
        with ledger.transaction():
            ledger.followups.ask_update(intent, cells)
            keep_examining(ledger, [intent.row_id])
    match verdict.action:
        case RowAction.KEEP_PRIVATE:
            ledger.memory.keep_private(verdict.row_id, private_time(verdict))
        case RowAction.REDO if topic:
            feedback = ledger.memos.get(FEEDBACK, topic.row_id)
            handover.redo(topic, feedback.text if feedback and feedback.redos == topic.redos else "")
        case RowAction.KEEP if topic and claim:
            with ledger.transaction():
                handover.keep(topic, claim)
                if claim.topic != topic.topic:  # The old wording is this video too, should anyone paste it again.
                    ledger.memory.record([], [(topic.row_id, topic.fingerprint, True)], [])
        case RowAction.FOLLOW if topic and claim:
            handover.follow(topic, claim)
        case RowAction.CLOSE if topic:
            handover.close(topic)
        case RowAction.REOPEN if topic:
            handover.reopen(topic)
        case RowAction.ABANDON if topic:
            ledger.topics.move(topic, TopicState.WAITING, "Its worker stopped, and the row has changed.")


def note_problems(reading: Reading, ledger: Ledger) -> None:
    """In a transaction."""
    queue, alerts, asked = reading.queue, [], []
    for verdict in queue.verdicts:
        facts = {"topic": verdict.name[:200], "row": verdict.row.number if verdict.row else 0}
        if (problem := verdict.to_mend) and problem.code is Code.CONFIRM:
            asked.append(verdict)
        elif problem:
            row_id, about = verdict.row_id[:100], f"{verdict.row_id[:100]} {verdict.name[:100]}"
            reason = problem.worded(queue.names) + _deadline(reading, verdict, ledger.db.clock.now())
            alerts.append(Alert(Kind.ROW_HELD, facts | {"reason": reason}, row_id, about))
        if verdict.needs_approval and verdict.is_rendered and verdict.topic and verdict.topic.render:
            take = verdict.topic.take
            alerts.append(Alert(Kind.APPROVAL, facts | {"take": take}, verdict.row_id, f"{verdict.row_id} {take}"))
    if asked:
        alerts.append(_question(reading, asked, ledger))
    alerts += _approvals_due(queue, ledger.db.clock.now())
    ledger.outbox.replace_problems([Kind.ROW_HELD, Kind.APPROVAL, Kind.APPROVAL_DUE, Kind.CONFIRM], alerts)
    ledger.memos.update(EDITED, [verdict.row_id for verdict in queue.verdicts if verdict.is_edited])
    seen, now = ledger.memos.get(FOREIGN_CLAIMS), ledger.db.clock.now()
    foreign = (verdict.row_id for verdict in queue.verdicts if verdict.is_foreign_claim)
    ledger.memos.update(FOREIGN_CLAIMS, {row_id: min(seen.get(row_id, now), now) for row_id in foreign})


def _deadline(reading: Reading, verdict: Verdict, now: datetime) -> str:
    at = verdict.row.content.publish_at if verdict.row and verdict.row.content else None
    return f" Do that before {when(at, reading.sheet.zone)}, when it is due." if at and at > now else ""


def _approvals_due(queue: Queue, now: datetime) -> Iterator[Alert]:
    """One for a row and a time, however many lanes share it."""
    lanes: dict[tuple[Verdict, datetime], list[str]] = {}
    for lane in queue.lanes.values():
        for _, turn in takewhile(lambda pair: pair[0] <= now, unapproved_turns(queue, lane, now)):
            if turn.verdict and turn.at:
                lanes.setdefault((turn.verdict, turn.at), []).append(lane.name)
    for (verdict, at), names in lanes.items():
        assert verdict.topic
        local = at.astimezone(queue.lanes[names[0]].timetable.zone)
        lost = "It will miss that time" if verdict.is_dated else "That slot stays empty"
        reason = f"It is due at {local:%H:%M on %a %d %b}. {lost} unless it is approved."
        facts = {"topic": verdict.name[:200], "lane": ", ".join(names), "take": verdict.topic.take, "reason": reason}
        yield Alert(Kind.APPROVAL_DUE, facts, verdict.row_id, f"{verdict.row_id} {at.timestamp():.0f}")


def _question(reading: Reading, asked: list[Verdict], ledger: Ledger) -> Alert:
    """One for all the rows in doubt. It is asked anew if more join them, so a yes covers only what was shown."""
    ids, count = [verdict.row_id for verdict in asked], len(asked) + len(reading.doubted)
    for old in ledger.outbox.open_problems([Kind.CONFIRM]):
        if count > old.facts["count"] or (not reading.doubted and not set(ids) <= set(old.facts["ids"])):
            ledger.outbox.clear([Kind.CONFIRM], "rows")
    named = [f"- {verdict.name[:60]} (row {verdict.row.number})" for verdict in asked[:_NAMED] if verdict.row]
    lines = abridged(named, _NAMED, of=count)
    first = asked[0].to_mend.worded(reading.queue.names) if asked[0].to_mend else ""
    reason = "\n".join([*lines, f"The note on the first says: {first}" if count > 1 else first])
    return Alert(Kind.CONFIRM, {"count": count, "ids": ids, "reason": reason}, about="rows")
