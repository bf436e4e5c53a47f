"""What the sheet allows at this moment. Nothing is uploaded or released without asking here."""

from collections.abc import Callable

from core.ledger import Ledger
from core.model.failures import Failure, Misconfigured, NeedsPerson, Transient
from core.model.records import Intent
from sheets.board import Board, Entry
from sheets.sync import SheetSync


class SheetUnreadable(Failure):
    """The sheet's trouble, which is no item's or lane's fault. It ends the pass."""


class Gate:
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
