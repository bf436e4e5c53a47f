"""Carrying out in the ledger what the rows ask for."""

from contextlib import suppress

from core.ledger import Ledger
from core.model.failures import LeaseLost
from core.model.lanes import Routing
from core.model.states import IntentState, TopicState
from sheets.board import Board, Entry, Order


def obey(board: Board, ledger: Ledger, routing: Routing) -> bool:
    """Returns whether any row asked for something."""
    ordered = [entry for entry in board.entries if entry.order]
    for entry in ordered:
        with suppress(LeaseLost):  # A worker has it in hand. The row will ask again.
            _carry_out(entry, ledger, routing)
    return bool(ordered)


def _carry_out(entry: Entry, ledger: Ledger, routing: Routing) -> None:
    topic, handover = entry.topic, ledger.handover
    assert topic
    match entry.order:
        case Order.REDO:
            handover.redo(topic)
        case Order.KEEP if entry.claim:
            handover.keep(topic, entry.claim)
        case Order.CLOSE:
            handover.close(topic)
        case Order.REOPEN:
            handover.reopen(topic)
        case Order.ABANDON:
            ledger.topics.move(topic, TopicState.WAITING, "Its worker stopped, and the row has changed.")
        case Order.REDIRECT:
            for intent in entry.intents:
                lane = routing.lanes.get(intent.lane)
                orphaned = intent.state is IntentState.PENDING and not routing.serving(intent.destination)
                if lane and orphaned and not entry.intent_on(lane.destination):
                    handover.redirect(intent, lane.destination)
