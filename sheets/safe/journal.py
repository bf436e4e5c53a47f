"""The writes that have not been seen to land where they were aimed, and what undoes them.

A write that a later read doesn't find is overdue: it got no answer, or its worker froze, and it may still arrive.
Its work is done again meanwhile, so wherever it then lands it is undone, from the tab as it was last seen.
"""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from core.clock import Clock
from core.ledger import Ledger
from core.model.columns import Column, Word
from sheets.columns import Grid, Headers, Layout, Words, cell_at
from sheets.rows import NOTE_MARK
from sheets.safe.misplaced import Aftermath, Repairs, Write

LATEST_LANDING = timedelta(hours=1)
_LAST_SEEN = "seen"
_LOST_ID = "This row may have lost its id when rows moved. Put the id back, or clear status if it has never gone out."


@dataclass
class Findings:
    grid: Grid
    """With the repairs made."""
    repairs: Repairs = field(default_factory=dict)
    settled: list[str] = field(default_factory=list)
    """Tokens that can be forgotten once the repairs are in the sheet."""
    missing: list[Write] = field(default_factory=list)


class Journal:
    def __init__(self, ledger: Ledger, clock: Clock, headers: Headers, words: Words) -> None:
        self._store, self._clock, self._headers, self._words = ledger.journals, clock, headers, words
        self._any_overdue = False

    def examine(self, grid: Grid) -> Findings:
        """Newest first, since a later write may have covered an earlier one's stamp."""
        findings = Findings(grid)
        stored = {e.token: (Write.unpack(e.token, e.body), e.written_at) for e in self._store.newest_first()}
        last_seen, _ = stored.pop(_LAST_SEEN, (None, None))
        self._any_overdue = last_seen is not None
        rows = [row for write, _ in stored.values() for row in write.cells.values()] if len(stored) > 1 else []
        unconfirmed = {cell for row in rows for cell in row.items()}
        for write, written_at in stored.values():
            if write.overdue and last_seen is None:  # There is no picture to undo it from.
                findings.settled.append(write.token)
                continue
            known = write.against(last_seen) if write.overdue and last_seen else write
            header_row = self._headers.find_row(findings.grid)
            aftermath = Aftermath(known, findings.grid, header_row, unconfirmed if write.overdue else ())
            if aftermath.landings or self._clock.now() - written_at > LATEST_LANDING:
                findings.settled.append(write.token)
            else:
                findings.missing.append(write)
            repairs = self._repairs(aftermath, findings.grid)
            findings.grid = patched(findings.grid, repairs)
            for row, values in repairs.items():
                findings.repairs.setdefault(row, {}).update(values)
        return findings

    def is_empty(self, findings: Findings) -> bool:
        return not (findings.settled or findings.missing or self._any_overdue)

    def close(self, findings: Findings) -> None:
        """In a transaction, once the sheet reads as `findings.grid`."""
        for token in findings.settled:
            self._store.discard(token)
        self._mark_overdue(findings.missing)
        self._any_overdue = bool(findings.missing)
        if self._any_overdue:
            self._see(findings.grid, self._headers.layout(findings.grid))
        else:
            self._store.discard(_LAST_SEEN)

    def give_up_on_missing(self, findings: Findings) -> None:
        """In a transaction, before a repair. The picture that a late write is being undone from must stay."""
        self._mark_overdue(findings.missing)
        if findings.missing and not self._any_overdue:
            self._any_overdue = True
            self._see(findings.grid, self._headers.layout(findings.grid))

    def add(self, token: str, body: bytes) -> None:
        self._store.add(token, body)

    def refused(self, write: Write) -> None:
        self._store.discard(write.token)

    def landed(self, write: Write, layout: Layout) -> None:
        """In a transaction."""
        self._store.discard(write.token)
        if self._any_overdue:
            self._see(patched(write.grid, write.cells), layout)

    def _mark_overdue(self, writes: list[Write]) -> None:
        for write in writes:
            if not write.overdue:
                self._put(replace(write, grid=[], overdue=True))

    def _see(self, grid: Grid, layout: Layout) -> None:
        self._put(Write.stamped(_LAST_SEEN, grid, layout, {}))

    def _put(self, write: Write) -> None:
        self._store.discard(write.token)
        self._store.add(write.token, write.pack())

    def _repairs(self, aftermath: Aftermath, grid: Grid) -> Repairs:
        repairs = aftermath.repairs()
        for row in aftermath.lost_ids:
            restored = patched(grid, repairs)
            at = self._headers.layout(restored).at
            status = cell_at(restored[row], at.get(Column.STATUS))
            if Column.STATUS not in at or self._words.meaning(status) in (Word.USED, Word.HOLD):
                continue
            repairs[row][at[Column.STATUS]] = self._words.spelling(Word.HOLD)
            if Column.NOTE in at:
                repairs[row][at[Column.NOTE]] = NOTE_MARK + _LOST_ID
        return {
            row: changed
            for row, values in repairs.items()
            if (changed := {at: text for at, text in values.items() if text != cell_at(grid[row], at)})
        }


def patched(grid: Grid, cells: Repairs) -> Grid:
    grid = list(grid)
    for row, values in cells.items():
        grid[row] = [values.get(at, cell_at(grid[row], at)) for at in range(max(len(grid[row]), max(values) + 1))]
    return grid
