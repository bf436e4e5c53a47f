"""One pass's view of the sheet, and the counter that it raises there before anything goes out."""

from collections.abc import Callable
from typing import TypeVar

from core.clock import Clock
from core.ledger import Ledger
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient
from core.queue.state import Queue
from sheets.sync import SheetSync

T = TypeVar("T")


class SheetUnreadable(Failure):
    """The sheet's trouble, which is no item's or lane's fault. It ends the pass."""


class Recheck:
    def __init__(self, sheet: SheetSync, ledger: Ledger, clock: Clock) -> None:
        self.sheet, self.ledger, self.clock = sheet, ledger, clock
        self._reading = sheet.sync()
        self.binding = self._reading.binding
        self._has_raised_counter = False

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
        if self._has_raised_counter:
            return False
        self.sync(always_write=True)
        self._has_raised_counter = True
        return True

    def raise_counter(self, row_id: str) -> None:
        """Call it between committing a seal and the step that can't be taken back, outside any transaction.

        After it, any backup of the ledger either holds the seal or is refused.
        """
        self._reading = self.guarded(lambda: self.sheet.raise_counter(row_id))
        self._has_raised_counter = True

    @staticmethod
    def guarded(read: Callable[[], T]) -> T:
        try:
            return read()
        except (Transient, NeedsPerson, Misconfigured) as failure:
            raise SheetUnreadable(str(failure)) from failure
