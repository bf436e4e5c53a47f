"""Release stamps: where a slot is taken. Also the manual requests, each a slot of its own."""

from datetime import datetime

from sqlalchemy import bindparam, delete, func, insert, select, update

from core.ledger.database import Database
from core.ledger.schema import intents, requests, stamps
from core.model.lanes import EARLY_STAMP, Slot
from core.model.records import Intent
from core.model.states import IntentState

_REBUILD = "rebuild:"
_HERE = stamps.c.destination == bindparam("destination")
_BY_KEY = select(stamps.c.slot).where(_HERE, stamps.c.slot == bindparam("key"))
_SINCE = select(stamps.c.stamped_at).where(_HERE, stamps.c.stamped_at >= bindparam("moment"))
_ANY_SINCE = _SINCE.limit(1)
_COUNT_SINCE = _SINCE.with_only_columns(func.count()).where(~stamps.c.slot.startswith(_REBUILD))
_ANSWERS = (stamps.c.destination == requests.c.destination) & (stamps.c.slot == requests.c.slot)
_UNFINISHED = intents.c.state.in_((IntentState.EXECUTING, IntentState.UNCERTAIN, IntentState.RELEASING))
_REQUESTED = (
    select(requests.c.slot)
    .select_from(requests.outerjoin(stamps, _ANSWERS).outerjoin(intents, intents.c.id == stamps.c.intent_id))
    .where(requests.c.destination == bindparam("destination"), requests.c.asked_at >= bindparam("moment"))
    .where(stamps.c.slot.is_(None) | _UNFINISHED)
    .order_by(requests.c.asked_at)
)


class Releases:
    def __init__(self, db: Database) -> None:
        self._db = db

    def is_free(self, destination: str, slot: Slot) -> bool:
        db = self._db
        # Two questions, since one with OR would read every stamp that the destination has ever had.
        with db.transaction(writing=False):
            if slot.at and db.rows(_ANY_SINCE, destination=destination, moment=slot.at - EARLY_STAMP):
                return False
            if db.rows(_BY_KEY, destination=destination, key=slot.key):
                return False
            if slot.max_per_day is None:
                return True
            count: int = db.rows(_COUNT_SINCE, destination=destination, moment=slot.day_start)[0][0]
            return count < slot.max_per_day

    def take(self, intent: Intent, slot: Slot) -> bool:
        """Call it in the transaction that marks the intent as going out."""
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, intent.destination)
            if not self.is_free(intent.destination, slot):
                return False
            self._add(intent.destination, slot.key, intent.id, self._db.clock.now())
            return True

    def confirm(self, intent: Intent, at: datetime) -> None:
        """Stamp a release with the time it really went out, whether or not it took a slot first."""
        if not self._db.change(update(stamps).where(stamps.c.intent_id == intent.id).values(stamped_at=at)):
            self._add(intent.destination, f"found:{intent.id}", intent.id, at)

    def free(self, intent: Intent) -> None:
        """Only on proof that nothing went out."""
        self._db.change(delete(stamps).where(stamps.c.intent_id == intent.id))

    def detach(self, intent: Intent) -> None:
        """The slot stays filled, and the intent may take another."""
        spent = {"intent_id": None, "slot": stamps.c.slot + f" spent {self._db.clock.now().timestamp()}"}
        self._db.change(update(stamps).where(stamps.c.intent_id == intent.id).values(spent))

    def fill_current(self, destination: str, ledger_id: str) -> None:
        self._add(destination, _REBUILD + ledger_id, None, self._db.clock.now())

    def since(self, destination: str, moment: datetime) -> list[datetime]:
        return sorted(row[0] for row in self._db.rows(_SINCE, destination=destination, moment=moment))

    def request(self, destination: str, slot: str) -> None:
        """Ask for one release outside the timetable. Asking again with the same key changes nothing."""
        new = self._db.upsert(requests).values(slot=slot, destination=destination, asked_at=self._db.clock.now())
        self._db.change(new.on_conflict_do_nothing())

    def withdraw(self, slot: str) -> None:
        self._db.change(delete(requests).where(requests.c.slot == slot))

    def requested(self, destination: str, since: datetime) -> list[str]:
        """Requests whose release has not been made, or has been begun and not finished."""
        return [row[0] for row in self._db.rows(_REQUESTED, destination=destination, moment=since)]

    def _add(self, destination: str, slot: str, intent_id: int | None, at: datetime) -> None:
        self._db.change(insert(stamps), destination=destination, slot=slot, intent_id=intent_id, stamped_at=at)
