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
    read: Grid
    repairs: Texts
    settled: list[str]
    """The tokens of the writes that have landed, or no longer can."""
    missing: list[Write]

    @cached_property
    def grid(self) -> Grid:
        """With the repairs made."""
        return patched(self.read, self.repairs)


class WriteJournal:
    def __init__(self, ledger: Ledger, clock: Clock, headers: Headers) -> None:
        self._store, self._clock, self._headers = ledger.journals, clock, headers
        self._watching = False

    def examine(self, grid: Grid) -> JournalCheck | None:
        """None if no write is in doubt."""
        entries = self._store.newest_first()
        self._watching = False
        if not entries:
            return None
        writes = {entry.token: Write.unpack(entry.token, entry.body) for entry in entries}
        # Until a read has looked for a write, the tab as it was last seen is the one that the write was made for.
        before_each = (replace(write, cells={}) for write in reversed([*writes.values()]) if write.grid)
        saved = writes.pop(_LAST_SEEN, None) or next(before_each, None)
        damage = find_damage(saved, list(writes.values()), grid) if saved else Damage()
        recent = {entry.token for entry in entries if self._clock.now() - entry.written_at <= LATEST_LANDING}
        missing = {token: write for token, write in writes.items() if token in recent and token not in damage.landed}
        return JournalCheck(
            grid, damage.repairs, [token for token in writes if token not in missing], [*missing.values()]
        )

    def record(self, findings: JournalCheck) -> None:
        """In a transaction, before the repairs are written. They stay owed until a read shows them."""
        for token in findings.settled:
            self._store.discard(token)
        for write in findings.missing:
            if not write.overdue:
                self._put(replace(write, grid=[], overdue=True))
        self._watching = bool(findings.missing or findings.repairs)
        if self._watching:
            self._see(findings.read, findings.repairs)
        else:
            self._store.discard(_LAST_SEEN)

    def add(self, token: str, body: bytes) -> None:
        self._store.add(token, body)

    def refused(self, write: Write) -> None:
        self._store.discard(write.token)

    def landed(self, write: Write) -> None:
        """In a transaction."""
        self._store.discard(write.token)
        if self._watching:
            self._see(patched(write.grid, write.cells), {})

    def _see(self, grid: Grid, owed: Texts) -> None:
        self._put(Write.laid_out(_LAST_SEEN, grid, self._headers.layout(patched(grid, owed)), owed))

    def _put(self, write: Write) -> None:
        self._store.discard(write.token)
        self._store.add(write.token, write.pack())
