"""The writes that have not been seen to land where they were aimed, and the tab as it was last seen.

A write that a later read doesn't find is overdue: it got no answer, or its worker froze, and it may still arrive.
Its work is done again meanwhile, so wherever it then lands it is undone, from the tab as it was last seen.
"""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from core.clock import Clock
from core.ledger import Ledger
from sheets.cells.columns import Grid, Headers, patched
from sheets.safe.misplaced import Damage, find_damage
from sheets.safe.writes import Texts, Write

LATEST_LANDING = timedelta(hours=1)
_LAST_SEEN = "seen"


@dataclass(frozen=True)
class JournalCheck:
    """What one read of the tab shows of the writes that are in doubt."""

    read: Grid
    repairs: Texts
    """The cells that a misplaced write has hit, each with its own text."""
    settled: list[str]
    """The tokens of the writes that have landed, or no longer can."""
    missing: list[Write]
    """The writes that were not found, and may still arrive."""

    @cached_property
    def grid(self) -> Grid:
        """The tab with the repairs made."""
        return patched(self.read, self.repairs)


class WriteJournal:
    """The ledger's record of the writes that are in doubt."""

    def __init__(self, ledger: Ledger, clock: Clock, headers: Headers) -> None:
        self._store, self._clock, self._headers = ledger.journals, clock, headers
        self._watching = False
        """Whether a write may still arrive or a repair is owed, so that the saved tab must be kept up to date."""

    def examine(self, grid: Grid) -> JournalCheck | None:
        """Look for the journal's writes in a read of the tab. Return None if no write is in doubt."""
        entries = self._store.newest_first()
        self._watching = False
        if not entries:
            return None
        writes = {entry.token: Write.unpack(entry.token, entry.body) for entry in entries}
        saved = writes.pop(_LAST_SEEN, None) or _tab_before_oldest(list(writes.values()))
        damage = find_damage(saved, list(writes.values()), grid) if saved else Damage()
        recent = {entry.token for entry in entries if self._clock.now() - entry.written_at <= LATEST_LANDING}
        may_arrive = recent - damage.landed
        settled = [token for token in writes if token not in may_arrive]
        missing = [write for token, write in writes.items() if token in may_arrive]
        return JournalCheck(grid, damage.repairs, settled, missing)

    def record(self, check: JournalCheck) -> None:
        """Store what a read has shown. Call this in a transaction, before the repairs are written.

        The repairs stay owed until a later read shows them.
        """
        for token in check.settled:
            self._store.discard(token)
        for write in check.missing:
            if not write.overdue:
                self._replace(replace(write, grid=[], overdue=True))
        self._watching = bool(check.missing or check.repairs)
        if self._watching:
            self._save_tab(check.read, owed=check.repairs)
        else:
            self._store.discard(_LAST_SEEN)

    def add(self, token: str, body: bytes) -> None:
        """Record a write that is about to be sent."""
        self._store.add(token, body)

    def refused(self, write: Write) -> None:
        """Forget a write that is known to have changed nothing."""
        self._store.discard(write.token)

    def landed(self, write: Write) -> None:
        """Forget a write that has landed where it was aimed. Call this in a transaction."""
        self._store.discard(write.token)
        if self._watching:
            self._save_tab(patched(write.grid, write.cells), owed={})

    def _save_tab(self, grid: Grid, owed: Texts) -> None:
        layout = self._headers.layout(patched(grid, owed))
        self._replace(Write.with_token(_LAST_SEEN, grid, layout, owed))

    def _replace(self, write: Write) -> None:
        self._store.discard(write.token)
        self._store.add(write.token, write.pack())


def _tab_before_oldest(newest_first: list[Write]) -> Write | None:
    """Return the tab that the oldest write was made for. Until a read has looked for it, that is the last one seen."""
    return next((replace(write, cells={}) for write in reversed(newest_first) if write.grid), None)
