"""One pass's view of the sheet, and the counter that it raises there before anything goes out."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeVar

from core.clock import Clock
from core.ledger import Ledger
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient
from core.model.records import Intent
from core.queue.state import Queue
from publisher.batch import BATCH, next_batch
from sheets.sync import SheetSync

T = TypeVar("T")
_RAISES_A_MINUTE = 5
"""More sends than this are a batch, for which Sheets' quota doesn't allow a write each."""


class SheetUnreadable(Failure):
    """The sheet's trouble, which is no item's or lane's fault. It ends the pass."""


class Recheck:
    def __init__(self, sheet: SheetSync, ledger: Ledger, clock: Clock) -> None:
        self.sheet, self.ledger, self.clock = sheet, ledger, clock
        self._reading = sheet.sync()
        self.binding = self._reading.binding
        self._raised_at: list[datetime] = []
        self._batches: dict[str, list[str]] = {}

    @property
    def queue(self) -> Queue:
        return self._reading.queue

    def fresh(self) -> Queue:
        self._reading = self.guarded(self.sheet.fresh)
        return self.queue

    def judge_again(self) -> Queue:
        self._reading = self.guarded(self.sheet.judge_again)
        return self.queue

    def sync(self, *, always_write: bool = False) -> None:
        self._reading = self.guarded(lambda: self.sheet.sync(always_write=always_write))

    def vouch(self) -> bool:
        """Before a slot is taken: raise the counter, unless this pass has. Returns whether it did so now."""
        if self._raised_at:
            return False
        self._raise_counter()
        return True

    def sealed(self, intent: Intent, *, searchable: bool) -> None:
        """Between committing a seal and the step that can't be taken back, outside any transaction.

        After it, any backup of the ledger holds the seal, is refused, or knows to look for the item first.
        """
        where, memos, now = intent.destination, self.ledger.memos, self.clock.now()
        if intent.row_id in self._batches.get(where, ()) and intent.row_id in memos.get(BATCH, where):
            return
        if searchable and sum(abs(now - at) < timedelta(minutes=1) for at in self._raised_at) >= _RAISES_A_MINUTE - 1:
            self._batches[where] = next_batch(self.queue, intent)
            memos.put(BATCH, self._batches[where], where)
        self._raise_counter()

    def end_batches(self) -> None:
        for destination in self._batches:
            self.ledger.memos.forget(BATCH, destination)

    def _raise_counter(self) -> None:
        self.sync(always_write=True)
        self._raised_at = [*self._raised_at[-_RAISES_A_MINUTE:], self.clock.now()]

    @staticmethod
    def guarded(read: Callable[[], T]) -> T:
        try:
            return read()
        except (Transient, NeedsPerson, Misconfigured) as failure:
            raise SheetUnreadable(str(failure)) from failure
