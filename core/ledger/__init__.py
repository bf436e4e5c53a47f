"""The ledger decides who holds what. All the SQL is in this package."""

from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path

from core.clock import Clock
from core.ledger.cards import Cards
from core.ledger.database import Database, is_locked, open_engine
from core.ledger.followups import Followups
from core.ledger.handover import Handover
from core.ledger.health import FailureLimit, Health
from core.ledger.intents import Intents
from core.ledger.leases import Leases
from core.ledger.memory import RowMemory
from core.ledger.memos import Journals, Memos
from core.ledger.outbox import Messages, Outbox
from core.ledger.releases import Releases
from core.ledger.render_steps import RenderSteps
from core.ledger.source_items import SourceItems
from core.ledger.topics import History, Topics
from core.model.alert import Kind
from core.model.failures import LedgerUnavailable, LedgerUnusable
from core.model.records import Topic
from core.open_problems import KNOWN_WITHOUT_THE_SHEET, Troubles, open_problems
from core.queue.state import Queue


class Ledger:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.history = History(db)
        self.topics = Topics(db, self.history)
        self.releases = Releases(db)
        self.intents = Intents(db, self.history, self.topics, self.releases)
        self.handover = Handover(db, self.topics, self.intents, self.releases)
        self.followups = Followups(db, self.history)
        self.memory = RowMemory(db)
        self.source_items = SourceItems(db)
        self.health = Health(db)
        self.outbox = Outbox(db)
        self.messages = Messages(db)
        self.cards = Cards(db)
        self.leases = Leases(db)
        self.memos = Memos(db)
        self.journals = Journals(db)

    @classmethod
    def open(cls, url: str, folder: Path, clock: Clock, lease: timedelta) -> "Ledger":
        try:
            db = Database(open_engine(url, folder), clock, lease)
            db.migrate()
        except (LedgerUnavailable, OSError) as failure:
            # A server comes back and a lock is let go, but a wrong file stays wrong.
            if not url.startswith("sqlite") or is_locked(failure):
                raise
            raise LedgerUnusable(
                f"The ledger's url, {url}, should name a ledger or a new file, in a folder that can be written. "
                f"If the ledger is damaged, move it aside and run `sheetcast rebuild`. ({failure})"
            ) from failure
        return cls(db)

    def steps_of(self, claimed: Topic) -> RenderSteps:
        return RenderSteps(self.db, self.history, self.topics, claimed)

    def failure_limit(self, settings_hash: str) -> FailureLimit:
        return FailureLimit(self.health, self.db, settings_hash)

    def troubles(self) -> Troubles:
        with self.transaction(writing=False):
            intents = self.intents.in_trouble()
            topics = self.topics.among([intent.row_id for intent in intents])
            return Troubles(self.health.all(), intents, {topic.row_id: topic.topic for topic in topics})

    def refresh_problems(self, queue: Queue | None) -> None:
        """Make the outbox show the problems that are open now. With no queue, those of the rows stand as they are."""
        with self.db.transaction() as connection:
            self.db.one_at_a_time(connection, "open problems")
            current = open_problems(self.troubles(), queue, self.db.clock.now())
            self.outbox.show_only(current, KNOWN_WITHOUT_THE_SHEET if queue is None else tuple(Kind))

    def transaction(self, *, writing: bool = True) -> AbstractContextManager[object]:
        """Commit everything inside together or not at all. Never call a service from inside."""
        return self.db.transaction(writing=writing)

    def close(self) -> None:
        self.db.engine.dispose()
