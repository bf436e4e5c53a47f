"""Named locks, and keeping all of a worker's leases alive while it works."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Update, bindparam, select, update

from core.ledger.database import FREED, ME, Database
from core.ledger.schema import intents, locks, topics
from core.model.failures import LeaseLost, LedgerUnavailable

log = logging.getLogger("sheetcast")
_FIRST_POLL = 0.02
_LONGEST_POLL = 0.25


class Leases:
    def __init__(self, db: Database) -> None:
        self._db = db

    @contextmanager
    def lock(self, name: str, *, patience: float = 0) -> Iterator[bool]:
        """Hold a named lock, and yield whether it could be had within `patience` seconds."""
        waited, pause, is_held = 0.0, _FIRST_POLL, self._take(name)
        while not is_held and waited < patience:
            self._db.clock.sleep(pause)
            waited, pause = waited + pause, min(pause * 1.5, _LONGEST_POLL)
            is_held = self._take(name)
        try:
            yield is_held
        finally:
            if is_held:
                self._db.change(self._db.built_once(lambda: _my_lock().values(FREED)), lock=name)

    def _take(self, name: str) -> bool:
        statement = self._db.built_once(
            lambda: (
                self._db.upsert(locks)
                .values(self._db.held)
                .on_conflict_do_update(
                    index_elements=["name"], set_=self._db.held, where=locks.c.lease_until <= self._db.lease_now
                )
            )
        )
        return bool(self._db.change(statement, name=name))

    def fence(self, name: str) -> None:
        """Renew a lock just before acting under it, or raise `LeaseLost`."""
        if not self._db.change(self._db.built_once(lambda: _my_lock().values(self._db.held)), lock=name):
            raise LeaseLost(f"Another worker took over the {name} lease.")

    def renew(self) -> None:
        with self._db.transaction():
            for statement in self._db.built_once(lambda: _set_all_my_leases(self._db.held)):
                self._db.change(statement)

    def free(self) -> None:
        with self._db.transaction():
            for statement in self._db.built_once(lambda: _set_all_my_leases(FREED)):
                self._db.change(statement)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew this worker's leases in the background, and free them all on the way out."""
        done = threading.Event()

        def keep_renewing() -> None:
            # Two renewals can fail before a lease runs out.
            while not done.wait(self._db.lease.total_seconds() / 4):
                try:
                    self.renew()
                except LedgerUnavailable as error:
                    log.warning("Could not renew the leases. %s", error)

        thread = threading.Thread(target=keep_renewing, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            with suppress(LedgerUnavailable):  # They run out by themselves.
                self.free()


def _my_lock() -> Update:
    return update(locks).where(locks.c.name == bindparam("lock"), locks.c.holder == ME)


def _set_all_my_leases(values: Mapping[str, Any]) -> list[Update]:
    statements = []
    for key in (topics.c.row_id, intents.c.id, locks.c.name):
        # Skipping locked rows keeps this out of deadlocks; whoever locks one is changing its lease anyway.
        mine = select(key).where(key.table.c.holder == ME).with_for_update(skip_locked=True)
        statements.append(update(key.table).where(key.in_(mine)).values(dict(values)))
    return statements
