"""Settling an attempt whose outcome is unknown: by asking the platform, never by sending again."""

from collections.abc import Collection

from core.clock import retry
from core.ledger import Ledger
from core.model.alert import Alert, Kind
from core.model.records import Binding, Intent
from core.model.states import IntentState, IntentTrouble
from core.wording import delivery as wording
from publisher.context import ConfiguredLane, PublisherContext
from publisher.lanes.base import Finding, Outcome, Receipt, RemoteStatus, Stage, Trace, operation_key
from publisher.lanes.protocols import Searchable


def inspect(
    context: PublisherContext, lane: ConfiguredLane, binding: Binding, intent: Intent, *, thorough: bool = False
) -> Finding:
    """Ask the platform what became of an attempt whose reply was lost."""
    topic, marker = context.ledger.topics.get(intent.row_id), binding.marker(intent.row_id)
    earlier = [i.remote_id for i in context.ledger.intents.ever_on(intent.destination, intent.row_id) if i.remote_id]
    # After a rebuild, what went up may be a render that this ledger never saw.
    size = topic.render.media.size if topic and topic.render and intent.handle else None
    trace = Trace(
        operation_key(marker, intent.attempt), marker, intent.handle, intent.sealed_at, size, earlier, thorough
    )
    adapter = lane.signed_in(context.clock)
    return retry(lambda: adapter.inspect(trace), context.clock)


def search(
    context: PublisherContext, lane: ConfiguredLane, markers: Collection[str], sought: Collection[str]
) -> dict[str, RemoteStatus]:
    """Return for each marker the first video that went public or, failing that, the latest not set aside."""
    adapter, past = lane.signed_in(context.clock), context.ledger.intents.ever_on(lane.destination)
    if not isinstance(adapter, Searchable):
        return {}
    set_aside = {intent.remote_id for intent in past if intent.state is IntentState.SUPERSEDED}
    everything = retry(lambda: adapter.find(markers, sought), context.clock)
    latest = {found.marker: found for found in everything if found.id not in set_aside}
    first_public = {found.marker: found for found in reversed(everything) if found.stage is Stage.LIVE}
    return latest | first_public


def record_finding(ledger: Ledger, intent: Intent, finding: Finding) -> Intent:
    """Record what was found. The intent stays uncertain unless the finding proves something."""
    with ledger.transaction():
        if finding.outcome is Outcome.UNKNOWN:
            reason = wording.uncertain(finding.reading)
            return ledger.intents.set_back(intent, reason, finding.raw, trouble=IntentTrouble.UNCERTAIN)
        if finding.receipt:
            return record_receipt(ledger, intent, finding.receipt, finding.reading)
        if finding.outcome is Outcome.NEVER_ARRIVED:
            return ledger.intents.start_over(intent, finding.reading, finding.raw)
        if intent.trouble is IntentTrouble.UNCERTAIN:  # The upload is known to be unfinished, and can go on.
            return ledger.intents.amend(intent, trouble=None)
        return intent


def record_receipt(ledger: Ledger, intent: Intent, receipt: Receipt, summary: str) -> Intent:
    """Save the id that the platform gave. If the intent already has another, tell a person of this one."""
    with ledger.transaction():
        saved = ledger.intents.record_receipt(intent, receipt.id, receipt.url, receipt.raw, summary)
        if saved.remote_id != receipt.id:
            add_alert(ledger, Kind.SECOND_ID, intent, receipt.url or receipt.id)
        return saved


def add_alert(ledger: Ledger, kind: Kind, intent: Intent, reason: str) -> None:
    """Put in the outbox an alert about something that has just happened to this intent."""
    topic = ledger.topics.get(intent.row_id)
    facts = {"topic": topic.topic[:200] if topic else "", "lane": intent.lane, "reason": reason}
    ledger.outbox.add(Alert(kind, {**facts, "intent": intent.id}, intent.row_id))
