"""Named locks, and keeping all of a worker's leases alive while it works."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from sqlalchemy import bindparam, select, update

from core.ledger.database import Database
from core.ledger.schema import intents, locks, topics
from core.model.failures import LeaseLost, LedgerUnavailable

log = logging.getLogger("sheetcast")
_LEASED = ((topics, topics.c.row_id), (intents, intents.c.id), (locks, locks.c.name))
_LONGEST_POLL = 0.25


class Leases:
    def __init__(self, db: Database) -> None:
        self._db = db

    @contextmanager
    def lock(self, name: str, *, patience: float = 0) -> Iterator[bool]:
        """Yields whether the lock was had within `patience` seconds."""
        waited, pause = 0.0, 0.02
        while not (won := bool(self._db.change(self._take, name=name))) and waited < patience:
            self._db.clock.sleep(pause)
            waited, pause = waited + pause, min(pause * 1.5, _LONGEST_POLL)
        try:
            yield won
        finally:
            if won:
                self._db.change(self._give_up, lock=name)

    def fence(self, name: str) -> None:
        """Renew a lock just before acting under it, or raise `LeaseLost`."""
        if not self._db.change(self._keep, lock=name):
            raise LeaseLost(f"Another worker took over the {name} lease.")

    def renew(self) -> None:
        self._run_all(self._renewals)

    def free(self) -> None:
        self._run_all(self._releases)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew in the background, and free everything on the way out."""
        done = threading.Event()

        def beat() -> None:
            # Two renewals can fail before a lease runs out.
            while not done.wait(self._db.lease.total_seconds() / 4):
                try:
                    self.renew()
                except LedgerUnavailable as error:
                    log.warning("Could not renew the leases. %s", error)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            with suppress(LedgerUnavailable):  # They run out by themselves.
                self.free()

    @cached_property
    def _take(self) -> Any:
        new = self._db.upsert(locks).values(self._db.held)
        lapsed = locks.c.lease_until <= self._db.lease_now
        return new.on_conflict_do_update(index_elements=["name"], set_=self._db.held, where=lapsed)

    @cached_property
    def _keep(self) -> Any:
        return self._set_lock(self._db.held)

    @cached_property
    def _give_up(self) -> Any:
        return self._set_lock(self._db.freed)

    @cached_property
    def _renewals(self) -> list[Any]:
        return list(self._set_all(self._db.held))

    @cached_property
    def _releases(self) -> list[Any]:
        return list(self._set_all(self._db.freed))

    def _set_lock(self, values: dict[str, Any]) -> Any:
        return update(locks).where(locks.c.name == bindparam("lock"), locks.c.holder == self._db.me).values(values)

    def _set_all(self, values: dict[str, Any]) -> Iterator[Any]:
        for table, key in _LEASED:
            # Skipping locked rows keeps this out of deadlocks; whoever locks one is changing its lease anyway.
            mine = select(key).where(table.c.holder == self._db.me).with_for_update(skip_locked=True)
            yield update(table).where(key.in_(mine)).values(values)

    def _run_all(self, statements: list[Any]) -> None:
        with self._db.transaction():
            for statement in statements:
                self._db.change(statement)
