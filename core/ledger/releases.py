"""Release stamps: where a slot is taken. Also the manual requests, each a slot of its own."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select, update

from core.ledger.database import Database
from core.ledger.schema import intents, requests, stamps
from core.model.lanes import EARLY_STAMP, REQUEST_LIFE, Request, Slot, Stamp
from core.model.records import Intent
from core.model.states import IntentState

_HERE = stamps.c.destination == bindparam("destination")
_BY_KEY = select(stamps.c.slot).where(_HERE, stamps.c.slot == bindparam("key"))
_SINCE = select(stamps.c.stamped_at, stamps.c.slot, stamps.c.lane, stamps.c.siblings, stamps.c.is_release).where(
    _HERE, stamps.c.stamped_at >= bindparam("moment")
)
_RECENT = requests.c.asked_at >= bindparam("moment")
_OPEN = (
    select(requests.c.slot, requests.c.destination, requests.c.lane, requests.c.row_id)
    .where(_RECENT, requests.c.met_at.is_(None))
    .order_by(requests.c.asked_at)
)
_MEET = update(requests).where(requests.c.slot == bindparam("key"))


class Releases:
    def __init__(self, db: Database) -> None:
        self._db = db

    def is_free(self, destination: str, slot: Slot) -> bool:
        with self._db.transaction(writing=False):
            if self._db.rows(_BY_KEY, destination=destination, key=slot.key):
                return False
            if slot.at and self._counting(destination, slot, slot.at - EARLY_STAMP):
                return False
            if slot.max_per_day is None or slot.day is None:
                return True
            return slot.day.releases(self._counting(destination, slot, slot.day.start)) < slot.max_per_day

    def _counting(self, destination: str, slot: Slot, moment: datetime) -> list[Stamp]:
        return [stamp for stamp in self.since(destination, moment) if stamp.counts_for(slot.lane, slot.siblings)]

    def since(self, destination: str, moment: datetime) -> list[Stamp]:
        return [Stamp(*row) for row in self._db.rows(_SINCE, destination=destination, moment=moment)]

    def take(self, intent: Intent, slot: Slot) -> bool:
        """Call it in the transaction that marks the intent as going out."""
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, intent.destination)
            if not self.is_free(intent.destination, slot):
                return False
            now = self._db.clock.now()
            self._add(intent.destination, intent.id, Stamp(now, slot.key, slot.lane, slot.siblings))
            self._db.change(_MEET, key=slot.key, met_at=now)
            return True

    def confirm(self, intent: Intent, at: datetime) -> None:
        """Stamp a release with the time it really went out, whether or not it took a slot first."""
        if not self._db.change(update(stamps).where(stamps.c.intent_id == intent.id).values(stamped_at=at)):
            self._add(intent.destination, intent.id, Stamp(at, f"found:{intent.id}", intent.lane))

    def free(self, intent: Intent) -> None:
        """Only on proof that nothing went out."""
        its_slot = select(stamps.c.slot).where(stamps.c.intent_id == intent.id)
        with self._db.transaction():
            self._db.change(update(requests).where(requests.c.slot.in_(its_slot)).values(met_at=None))
            self._db.change(delete(stamps).where(stamps.c.intent_id == intent.id))

    def detach(self, intent: Intent) -> None:
        """The slot stays filled and its request met, and the intent may take another."""
        spent = {"intent_id": None, "slot": stamps.c.slot + f" spent {self._db.clock.now().timestamp()}"}
        self._db.change(update(stamps).where(stamps.c.intent_id == intent.id).values(spent))

    def fill_current(self, destination: str, ledger_id: str) -> None:
        """Another ledger may have filled the current slot, and met any request that this one remembers."""
        now = self._db.clock.now()
        self._add(destination, None, Stamp(now, f"rebuild:{ledger_id}", is_release=False))
        unmet = (requests.c.destination == destination) & requests.c.met_at.is_(None)
        self._db.change(update(requests).where(unmet).values(met_at=now))

    def request(self, request: Request, *, keyed: bool = True, occasion: str | None = None) -> None:
        """Asking again with the same key changes nothing, unless the first time lapsed with nothing released."""
        now = self._db.clock.now()
        values = {"destination": request.destination, "lane": request.lane, "row_id": request.row_id, "asked_at": now}
        new = self._db.upsert(requests).values(slot=request.key, keyed=keyed, occasion=occasion, **values)
        lapsed = requests.c.met_at.is_(None) & (requests.c.asked_at < now - REQUEST_LIFE)
        self._db.change(new.on_conflict_do_update(index_elements=["slot"], set_=values, where=lapsed))

    def request_for(self, occasion: str, lane: str, siblings: Sequence[str]) -> str | None:
        """Return the key of the request that this lane has made for the occasion, under this name or an earlier one.

        A request is another lane's if that lane still exists, or if this one stood beside it when it was met.
        """
        its_stamp = (stamps.c.destination == requests.c.destination) & (stamps.c.slot == requests.c.slot)
        query = select(requests.c.slot, requests.c.lane, stamps.c.siblings).outerjoin(stamps, its_stamp)
        made = self._db.rows(query.where(requests.c.occasion == occasion).order_by(requests.c.lane != lane))
        own = (row for row in made if row.lane not in siblings and lane not in (row.siblings or ()))
        return next((row.slot for row in own), None)

    def withdraw(self, key: str) -> None:
        self._db.change(delete(requests).where(requests.c.slot == key, requests.c.met_at.is_(None)))

    def is_met(self, key: str) -> bool:
        return bool(
            self._db.rows(select(requests.c.slot).where(requests.c.slot == key, requests.c.met_at.is_not(None)))
        )

    def open_requests(self) -> list[Request]:
        return [Request(*row) for row in self._db.rows(_OPEN, moment=self._db.clock.now() - REQUEST_LIFE)]

    def unfinished_request(self, lane: str) -> str | None:
        """The key of one that was given none by its caller, and whose release has not been made or not seen through."""
        answered = requests.outerjoin(stamps, stamps.c.slot == requests.c.slot).outerjoin(intents)
        going = intents.c.state.in_((IntentState.EXECUTING, IntentState.UNCERTAIN, IntentState.RELEASING))
        query = select(requests.c.slot).select_from(answered).where(_RECENT, ~requests.c.keyed)
        query = query.where(requests.c.lane.in_([lane, ""]), requests.c.met_at.is_(None) | going)
        return next((row[0] for row in self._db.rows(query, moment=self._db.clock.now() - REQUEST_LIFE)), None)

    def _add(self, destination: str, intent_id: int | None, stamp: Stamp) -> None:
        values = {"slot": stamp.slot, "lane": stamp.lane, "siblings": [*stamp.siblings], "is_release": stamp.is_release}
        self._db.change(insert(stamps), destination=destination, intent_id=intent_id, stamped_at=stamp.at, **values)
