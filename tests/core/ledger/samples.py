from datetime import timedelta

from core.clock import Clock
from core.ledger import Ledger
from core.model.content import Media, Render
from core.model.records import Claim

LEASE = timedelta(minutes=2)
CHANNEL = "youtube:UC1"
RENDER = Render(Media("ab.mp4", "ab", 2, "video"), title="Moss", tags=("green",))


def open_and_count(url, folder):
    return Ledger.open(url, folder, Clock(), LEASE).topics.count_by_state()


def claim(row_id="t1", topic="Moss", lanes=None):
    return Claim(row_id, topic, "", f"print of {topic}", lanes or {CHANNEL: "main"})


def rendered(ledger, row_id="t1", lanes=None):
    """The topic's intents, pending and held by this worker."""
    ledger.handover.hand_over(ledger.topics.claim(claim(row_id, row_id, lanes)), RENDER)
    return [ledger.intents.acquire(intent) for intent in ledger.intents.of([row_id])]


def verified(ledger, intent):
    sending = ledger.intents.seal(ledger.intents.begin(intent, "session", {}))
    return ledger.intents.verify(ledger.intents.record_receipt(sending, f"v{intent.id}", "", "{}", "It arrived."), "{}")
