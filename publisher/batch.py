"""A batch can't raise the sheet's counter for each send, so a backup taken during one can pass for the ledger.

The ledger therefore lists what the batch may send next, and a pass that finds that list looks for those first.
"""

from contextlib import suppress

from core.ledger.memos import Memo
from core.model.failures import LeaseLost
from core.model.records import Binding, Intent
from core.queue.state import Queue
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext
from publisher.lanes.base import Stage
from publisher.repair import record_found

BATCH = Memo[list[str]]("batch {}", [])
"""Row ids, for each destination. The pass that lists them forgets them as it ends."""
_BATCH_SIZE = 50


def next_batch(queue: Queue, first: Intent) -> list[str]:
    where = first.destination
    intents = (verdict.intent_on(where) for verdict in queue.open.values() if verdict.may_go(where))
    unsent = [intent.row_id for intent in intents if intent and intent.is_open and not intent.remote_id]
    return unsent[unsent.index(first.row_id) if first.row_id in unsent else 0 :][:_BATCH_SIZE]


def look_for_unrecorded(context: PublisherContext, lane: ConfiguredLane, binding: Binding) -> bool:
    """Returns whether a batch had broken off."""
    ledger = context.ledger
    if not (row_ids := ledger.memos.get(BATCH, lane.destination)):
        return False
    sizes = {topic.row_id: topic.render.media.size for topic in ledger.topics.among(row_ids) if topic.render}
    here = (intent for intent in ledger.intents.of(list(sizes)) if intent.destination == lane.destination)
    sought = {binding.marker(intent.row_id): intent for intent in here if _seems_unsent(intent)}
    for marker, status in reconcile.search(context, lane, sought, sought).items():
        with suppress(LeaseLost), ledger.handover.holding(sought[marker]) as held:
            if _seems_unsent(held) and status.size in (None, sizes[held.row_id]):
                record_found(context, held, status, "Found after a batch broke off.", out=status.stage is Stage.LIVE)
    ledger.memos.forget(BATCH, lane.destination)
    return True


def _seems_unsent(intent: Intent) -> bool:
    return intent.is_open and not (intent.sealed_at or intent.remote_id)
