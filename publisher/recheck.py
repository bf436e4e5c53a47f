"""What the sheet allows at this moment. Nothing is uploaded or released without asking here."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from core.ledger import Ledger
from core.model.content import Content, Render
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient
from core.model.lanes import Slot
from core.model.records import Binding, Intent
from sheets.board import Board, Entry
from sheets.sync import SheetSync


class SheetUnreadable(Failure):
    """The sheet's trouble, which is no item's or lane's fault. It ends the pass."""


class Recheck:
    def __init__(self, sheet: SheetSync, ledger: Ledger) -> None:
        self._sheet, self._ledger = sheet, ledger
        self.board = sheet.sync()
        self.binding = self.board.binding
        self._vouched = False

    def vouch(self) -> bool:
        """Raise the sheet's counter, once a pass, so that a backup from before this pass can't pass for the ledger.

        Returns whether it did so now.
        """
        if self._vouched:
            return False
        self._read(lambda: self._sheet.sync(always_write=True))
        self._vouched = True
        return True

    def sealed(self) -> None:
        self.vouch()

    def is_paused(self) -> bool:
        return self._ledger.memos.is_paused()

    def fresh(self) -> Board:
        return self._read(self._sheet.fresh)

    def entry(self, intent: Intent) -> Entry | None:
        """The intent's row, if it may go out."""
        entry = self.fresh().open.get(intent.row_id)
        same = entry and (listed := entry.intent_on(intent.destination)) and listed.id == intent.id
        return (
            entry
            if entry and same and entry.may_go(intent.destination) and not self._ledger.memos.is_paused()
            else None
        )

    def privacy(self, intent: Intent) -> str:
        entry = self.board.open.get(intent.row_id)
        return entry.content.privacy if entry and entry.content else ""

    def _read(self, read: Callable[[], Board]) -> Board:
        try:
            self.board = read()
        except (Transient, NeedsPerson, Misconfigured) as failure:
            raise SheetUnreadable(str(failure)) from failure
        return self.board


class Goal(Enum):
    FINISH = auto()
    """Settle what has been begun, and begin nothing."""
    STAGE = auto()
    """Get it onto the platform, not public."""
    RELEASE = auto()


class Cleared(NamedTuple):
    content: Content
    """As it would go out."""
    render: Render | None


@dataclass(frozen=True)
class Permit:
    """What a driver may do with one intent. It asks again before each step, since editors don't wait."""

    goal: Goal
    _recheck: Recheck
    _intent: Intent
    _slot_for: Callable[[Entry, Intent], Slot | None] | None = None

    @property
    def binding(self) -> Binding:
        return self._recheck.binding

    def row(self) -> Cleared | None:
        """The row as it reads now. None if it no longer lets this item go, or the lane is paused."""
        entry = self._recheck.entry(self._intent)
        return Cleared(entry.content, entry.topic.render) if entry and entry.content and entry.topic else None

    def last_read(self) -> Content | None:
        """The row as it last read, whether or not it may go. This costs no call."""
        entry = self._recheck.board.open.get(self._intent.row_id)
        return entry.content if entry else None

    def is_paused(self) -> bool:
        return self._recheck.is_paused()

    def slot(self) -> Slot | None:
        """The slot that it may try to take, going by the last `row()`. It calls nothing, so a transaction may ask."""
        entry = self._recheck.board.open.get(self._intent.row_id)
        return self._slot_for(entry, self._intent) if entry and self._slot_for else None

    def vouch(self) -> bool:
        """Call it before a slot is taken for a switch. Returns whether that took a write to the sheet."""
        return self._recheck.vouch()

    def sealed(self) -> None:
        """Call it between committing the seal and the step that can't be taken back, outside any transaction."""
        self._recheck.sealed()
