"""Taking a slot, which leaves a stamp, and the requests for a release, each of which is a slot of its own."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, bindparam, case, delete, insert, select, update

from core.ledger.database import Database
from core.ledger.schema import intents, requests, stamps
from core.model.lanes import EARLY_STAMP, REQUEST_LIFE, KeyPrefix, Request, Slot, Stamp
from core.model.records import Intent
from core.model.states import OPEN_INTENTS, UNSETTLED_INTENTS

_NOT_CALLED_OFF = stamps.c.called_off_at == 0


class Releases:
    def __init__(self, db: Database) -> None:
        self._db = db

    def is_free(self, destination: str, slot: Slot) -> bool:
        """Say whether nothing has taken or filled this slot, and its day has room for another release."""
        same_key = self._db.built_once(
            lambda: select(stamps.c.slot).where(
                stamps.c.destination == bindparam("destination"), stamps.c.slot == bindparam("key"), _NOT_CALLED_OFF
            )
        )
        with self._db.transaction(writing=False):
            if self._db.rows(same_key, destination=destination, key=slot.key):
                return False
            if self._is_filled(destination, slot) or self._is_too_soon(destination, slot):
                return False
            if slot.max_per_day is None or slot.day is None:
                return True
            return slot.day.releases(self._stamps_of_lane(destination, slot, slot.day.start)) < slot.max_per_day

    def _is_filled(self, destination: str, slot: Slot) -> bool:
        if slot.at is None:
            return False
        recent = self._stamps_of_lane(destination, slot, slot.at - EARLY_STAMP)
        return any(stamp.fills(slot.at, on_follower=slot.on_follower) for stamp in recent)

    def _is_too_soon(self, destination: str, slot: Slot) -> bool:
        if slot.quiet_since is None:
            return False
        recent = self._stamps_of_lane(destination, slot, slot.quiet_since)
        return any(stamp.is_release and stamp.at > slot.quiet_since for stamp in recent)

    def _stamps_of_lane(self, destination: str, slot: Slot, since: datetime) -> list[Stamp]:
        return [stamp for stamp in self.since(destination, since) if stamp.counts_for(slot.lane, slot.siblings)]

    def since(self, destination: str, moment: datetime) -> list[Stamp]:
        """Return the destination's stamps from this moment on. One that was called off names no slot."""
        query = self._db.built_once(
            lambda: select(
                stamps.c.stamped_at,
                case((_NOT_CALLED_OFF, stamps.c.slot), else_=""),
                stamps.c.lane,
                stamps.c.siblings,
                stamps.c.is_release,
            ).where(stamps.c.destination == bindparam("destination"), stamps.c.stamped_at >= bindparam("moment"))
        )
        return [Stamp(*row) for row in self._db.rows(query, destination=destination, moment=moment)]

    def take(self, intent: Intent, slot: Slot) -> bool:
        """Take the slot if it is free. Call this in the transaction that marks the intent as going out."""
        meet_request = self._db.built_once(lambda: update(requests).where(requests.c.slot == bindparam("key")))
        with self._db.transaction() as connection:
            self._db.one_at_a_time(connection, intent.destination)
            if not self.is_free(intent.destination, slot):
                return False
            now = self._db.clock.now()
            self._add(intent.destination, intent.id, Stamp(now, slot.key, slot.lane, slot.siblings))
            self._db.change(meet_request, key=slot.key, met_at=now)
            return True

    def confirm(self, intent: Intent, at: datetime) -> None:
        """Stamp a release with the time it really went out, whether or not it took a slot first."""
        restamp = self._db.built_once(lambda: update(stamps).where(stamps.c.intent_id == bindparam("id")))
        if not self._db.change(restamp, id=intent.id, stamped_at=at):
            self._add(intent.destination, intent.id, Stamp(at, f"found:{intent.id}", intent.lane))

    def free(self, intent: Intent) -> None:
        """Give back the intent's slot and reopen its request. Call this only on proof that nothing went out."""
        its_slot = select(stamps.c.slot).where(stamps.c.intent_id == intent.id)
        with self._db.transaction():
            self._db.change(update(requests).where(requests.c.slot.in_(its_slot)).values(met_at=None))
            self._db.change(delete(stamps).where(stamps.c.intent_id == intent.id))

    def call_off(self, intent: Intent) -> None:
        """Let the intent take another slot. The stamp still fills its time, and its request stays met."""
        called_off = {"intent_id": None, "called_off_at": self._db.clock.now().timestamp()}
        self._db.change(update(stamps).where(stamps.c.intent_id == intent.id).values(called_off))

    def fill_current(self, destination: str, ledger_id: str) -> None:
        """Count the current slot as filled and every request as met, since another ledger may have done that."""
        now = self._db.clock.now()
        self._add(destination, None, Stamp(now, f"rebuild:{ledger_id}", is_release=False))
        is_unmet = (requests.c.destination == destination) & requests.c.met_at.is_(None)
        self._db.change(update(requests).where(is_unmet).values(met_at=now))

    def _add(self, destination: str, intent_id: int | None, stamp: Stamp) -> None:
        values = {"slot": stamp.slot, "lane": stamp.lane, "siblings": [*stamp.siblings], "is_release": stamp.is_release}
        statement = self._db.built_once(lambda: insert(stamps))
        self._db.change(statement, destination=destination, intent_id=intent_id, stamped_at=stamp.at, **values)

    def request(self, request: Request, *, keyed: bool = True, occasion: str | None = None) -> None:
        """Record a request. The same key again changes nothing, unless it first lapsed with nothing released."""
        now = self._db.clock.now()
        values = {"destination": request.destination, "lane": request.lane, "row_id": request.row_id, "asked_at": now}
        new = self._db.upsert(requests).values(slot=request.key, keyed=keyed, occasion=occasion, **values)
        has_lapsed = requests.c.met_at.is_(None) & (requests.c.asked_at < now - REQUEST_LIFE)
        self._db.change(new.on_conflict_do_update(index_elements=["slot"], set_=values, where=has_lapsed))

    def request_for(self, occasion: str, lane: str, siblings: Sequence[str]) -> str | None:
        """Return the key of the request that this lane has made for the occasion, under this name or an earlier one.

        A request is another lane's if that lane still exists, or if this one stood beside it when it was met.
        """
        query = select(requests.c.slot, requests.c.lane, stamps.c.siblings).outerjoin(stamps, _is_its_stamp())
        made = self._db.rows(query.where(requests.c.occasion == occasion).order_by(requests.c.lane != lane))
        own = (row for row in made if row.lane not in siblings and lane not in (row.siblings or ()))
        return next((row.slot for row in own), None)

    def withdraw(self, key: str) -> None:
        self._db.change(delete(requests).where(requests.c.slot == key, requests.c.met_at.is_(None)))

    def is_met(self, key: str) -> bool:
        query = select(requests.c.slot).where(requests.c.slot == key, requests.c.met_at.is_not(None))
        return bool(self._db.rows(query))

    def open_requests(self) -> list[Request]:
        query = self._db.built_once(
            lambda: (
                select(requests.c.slot, requests.c.destination, requests.c.lane, requests.c.row_id)
                .where(requests.c.asked_at >= bindparam("since"), requests.c.met_at.is_(None))
                .order_by(requests.c.asked_at)
            )
        )
        return [Request(*row) for row in self._db.rows(query, since=self._db.clock.now() - REQUEST_LIFE)]

    def requested_rows(self) -> dict[str, set[str]]:
        """Return the destinations on which each row has been asked for by name, and is not yet out, by row id."""
        being_met = self._db.built_once(
            lambda: (
                select(intents.c.row_id, intents.c.destination)
                .join(stamps)
                .where(intents.c.state.in_(OPEN_INTENTS), stamps.c.slot.startswith(KeyPrefix.ROW.value))
            )
        )
        requested = defaultdict(set)
        for row_id, destination in self._db.rows(being_met):
            requested[row_id].add(destination)
        for request in self.open_requests():
            if request.row_id and request.names_its_row:
                requested[request.row_id].add(request.destination)
        return dict(requested)

    def unfinished_request(self, lane: str) -> str | None:
        """Return the key of a request that came without `--key`, and whose release has not been seen through."""
        is_going_out = intents.c.state.in_(UNSETTLED_INTENTS)
        query = (
            select(requests.c.slot)
            .select_from(requests.outerjoin(stamps, _is_its_stamp()).outerjoin(intents))
            .where(requests.c.asked_at >= self._db.clock.now() - REQUEST_LIFE, ~requests.c.keyed)
            .where(requests.c.lane.in_([lane, ""]), requests.c.met_at.is_(None) | is_going_out)
        )
        return next((row.slot for row in self._db.rows(query)), None)


def _is_its_stamp() -> ColumnElement[bool]:
    """Return the condition that joins a request to the stamp that met it."""
    return (stamps.c.destination == requests.c.destination) & (stamps.c.slot == requests.c.slot)
