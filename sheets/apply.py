"""Carrying out in the ledger what the rows ask for, and noting which rows the next pass must look at."""

from contextlib import suppress
from datetime import datetime

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.alert import Alert, Kind
from core.model.failures import LeaseLost
from core.model.memory import is_same_topic
from core.model.states import TopicState
from core.queue.facts import Policy
from core.queue.following import held_up_intents
from core.queue.made_from import is_script_corrected
from core.queue.problems import Code
from core.queue.rows import private_time
from core.queue.state import Queue
from core.queue.verdict import RowAction, Verdict
from core.wording.notes import worded
from sheets.examined import EDITED, HELD_UP, NOTED, keep_examining
from sheets.safe.session import SheetSession

FOREIGN_CLAIMS = Memo[dict[str, datetime]]("sightings", {})
"""A claim set by hand or by another tool is as old as our first sight of it."""


def apply_row_actions(queue: Queue, ledger: Ledger, session: SheetSession) -> bool:
    """Carry out what the rows ask of the ledger, and say whether any asked for something.

    Each change checks the lease on the sheet. A worker that has frozen would otherwise undo what was typed since.
    """
    asking = [verdict for verdict in queue.verdicts if verdict.action or verdict.updates]
    for verdict in asking:
        for intent, cells in verdict.updates:
            with session.still_exclusive():
                ledger.followups.ask_update(intent, cells)
                keep_examining(ledger, [intent.row_id])
        if verdict.action:
            # If a worker has the topic in hand, the row will ask again.
            with suppress(LeaseLost), session.still_exclusive():
                _apply(verdict, ledger, queue.policy)
    return bool(asking)


def _apply(verdict: Verdict, ledger: Ledger, policy: Policy) -> None:
    topic, claim, handover = verdict.topic, verdict.claim, ledger.handover
    match verdict.action:
        case RowAction.KEEP_PRIVATE if verdict.row and verdict.row.content:
            ledger.memory.keep_private(verdict.row_id, private_time(verdict.row.content))
        case RowAction.REDO if topic:
            is_correction = verdict.row is not None and is_script_corrected(verdict.row, topic, policy)
            handover.redo(topic, topic.next_feedback, is_correction=is_correction)
        case RowAction.KEEP if topic and claim:
            handover.keep(topic, claim)
            if not is_same_topic(claim.topic, topic.topic):
                ledger.memory.count_as_out(topic.row_id, topic.topic)
        case RowAction.FOLLOW if topic and claim:
            handover.follow(topic, claim)
        case RowAction.ADD_LANES | RowAction.ADD_LANES_FROM_FILE if topic and claim:
            handover.add_lanes(topic, claim, from_file=verdict.action is RowAction.ADD_LANES_FROM_FILE)
            ledger.memory.count_as_not_out(topic.row_id)
        case RowAction.CLOSE if topic:
            handover.close(topic)
        case RowAction.REOPEN if topic:
            handover.reopen(topic)
        case RowAction.ABANDON if topic:
            ledger.topics.move(topic, TopicState.WAITING, "Its worker stopped, and the row has changed.")


def remember_rows_to_examine(queue: Queue, ledger: Ledger) -> None:
    """Record, in the caller's transaction, the rows that the next pass must look at whatever their status."""
    verdicts, memos = queue.verdicts, ledger.memos
    memos.update(NOTED, [verdict.row_id for verdict in verdicts if verdict.to_mend or verdict.is_foreign_claim])
    memos.update(HELD_UP, held_up_intents(queue, ledger.db.clock.now()))
    memos.update(EDITED, [verdict.row_id for verdict in verdicts if verdict.is_edited or verdict.clear_approval])


def record_foreign_claims(queue: Queue, ledger: Ledger) -> None:
    """Record, in the caller's transaction, when each claim that is not ours was first seen, and tell of a new one."""
    seen, now = ledger.memos.get(FOREIGN_CLAIMS), ledger.db.clock.now()
    foreign = [verdict for verdict in queue.verdicts if verdict.is_foreign_claim]
    ledger.memos.update(
        FOREIGN_CLAIMS, {verdict.row_id: min(seen.get(verdict.row_id, now), now) for verdict in foreign}
    )
    for verdict in foreign:
        if verdict.row_id not in seen and verdict.problem and verdict.problem.code is Code.FOREIGN_CLAIM:
            facts = {"topic": verdict.name[:200], "reason": worded(verdict.problem, queue.names)}
            ledger.outbox.add(Alert(Kind.OTHER_TOOL, facts, verdict.row_id))
