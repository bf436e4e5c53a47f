"""Safe reads and writes: one process at a time, every write journalled, every misplaced one undone first."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import tzinfo
from functools import cache
from typing import TypeVar

from core.clock import TRIES, Clock, retry
from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.columns import OURS, Column
from core.model.failures import LeaseLost, Misconfigured, NeedsPerson, Throttled, Transient
from sheets.cells.columns import Grid, Headers, Layout, Words
from sheets.cells.details import Details
from sheets.cells.rows import Row, Sheet
from sheets.recognise.unmapped import UnmappedColumnCheck
from sheets.safe.journal import JournalCheck, WriteJournal
from sheets.safe.writes import Texts, Write
from sheets.tables.base import CellWrites, Change, Snapshot, Stale, Table

T = TypeVar("T")
log = logging.getLogger("sheetcast")
LOCK = "mirror"
KEEPS_MOVING = "The sheet's rows keep moving while sheetcast writes."
_QUOTA_TRIES = 10  # The waits add up to more than the minute that the quota counts.
_MOST_REPAIRS = 6
_BUSY_CALLS = 20
_CALLS = Memo[list[tuple[float, int]]]("calls", [])
"""The calls of the last minute, by all processes: each entry has a time and a count."""


class SheetSession:
    """One process's access to the sheet."""

    def __init__(self, table: Table, ledger: Ledger, clock: Clock, headers: Headers, words: Words, zone: tzinfo):
        self.table, self.headers, self.words, self.zone = table, headers, words, zone
        self._ledger, self._clock = ledger, clock
        self._journal = WriteJournal(ledger, clock, headers)
        self._details = Details()

    @property
    def our_columns(self) -> list[Column]:
        """The columns that sheetcast needs in this table. Only a live one has write tokens."""
        return [column for column in OURS if column is not Column.WRITE_TOKEN or self.table.live]

    def exclusively(self, work: Callable[[], T]) -> T:
        """Run `work` while no other process may write the sheet, and again from its start after a passing fault."""
        return self.with_retries(lambda: self._locked(work))

    def with_retries(self, work: Callable[[], T]) -> T:
        """Run `work`, and again from its start after a passing fault."""
        # When our own calls have spent the quota, it is back within a minute, so that is worth waiting for.
        was_busy = cache(lambda: sum(count for _, count in self._recent_calls()) >= _BUSY_CALLS)

        def tries(failure: Transient) -> int:
            if not isinstance(failure, Throttled):
                return TRIES
            return _QUOTA_TRIES if was_busy() else TRIES + 1

        return retry(work, self._clock, tries=tries)

    def _locked(self, work: Callable[[], T]) -> T:
        with self._ledger.leases.lock(LOCK, patience=self._ledger.db.lease.total_seconds() + 60) as held:
            if not held:
                raise Transient("Another part of sheetcast has kept the sheet busy. It is tried again.")
            before = self.table.calls
            try:
                return work()
            finally:
                if calls := self.table.calls - before:
                    self._ledger.memos.put(_CALLS, [*self._recent_calls(), (self._clock.now().timestamp(), calls)])

    def _recent_calls(self) -> list[tuple[float, int]]:
        minute_ago = self._clock.now().timestamp() - 60
        return [entry for entry in self._ledger.memos.get(_CALLS) if entry[0] > minute_ago]

    def read(self, guard: Callable[[Snapshot], object], *, repair: bool = True) -> Snapshot:
        """Return the tab with every misplaced write undone. `guard` sees each read first, and may refuse it.

        Without `repair` nothing is written, and the writes are undone only in what is returned.
        """
        for _ in range(_MOST_REPAIRS):
            snapshot = self.table.read()
            guard(snapshot)
            check = self._journal.examine(snapshot.grid)
            if check is None:
                return snapshot
            if not repair:
                return replace(snapshot, grid=check.grid)
            with self.still_exclusive():
                self._journal.record(check)
            if not check.repairs:
                return snapshot
            log.warning("Rows moved while the sheet was written. Putting %d back as they were.", len(check.repairs))
            self._write_repairs(check)
        raise Stale(KEEPS_MOVING)

    def _write_repairs(self, check: JournalCheck) -> None:
        layout, change = self.headers.layout(check.grid), Change(_with_checkboxes(check.repairs))
        if self._is_traceable(layout, change):
            # A repair can be misplaced too. It counts as overdue from the start, so the next read checks every cell.
            self._send(replace(Write.of([], layout, change.cells), overdue=True), change, echo=())
        else:
            self.write(check.read, layout, change)

    def write(self, grid: Grid, layout: Layout, change: Change) -> bool:
        """Write to the tab that was just read as `grid`. Return whether it is known to have landed as aimed."""
        if not self._is_traceable(layout, change):
            with self.still_exclusive():
                pass  # Entering it checks the lease.
            self.table.write(change)
            return True
        write = Write.of(grid, layout, change.cells)
        echo = self._send(write, change, echo=[layout.header_row, *change.cells])
        if not write.landed_well(echo):
            return False
        # Had the lease been lost, the write would have been late, and the journal must stay to show it.
        with self.still_exclusive():
            self._journal.landed(write)
        return True

    def _is_traceable(self, layout: Layout, change: Change) -> bool:
        """Return whether the change could land on a wrong row, and would leave a write token there if it did."""
        may_be_misplaced = self.table.live and bool(change.cells) and change.insert_row is None
        return may_be_misplaced and Column.WRITE_TOKEN in layout.at and Column.ROW_ID in layout.at

    def _send(self, write: Write, change: Change, echo: Sequence[int]) -> Mapping[int, list[str]]:
        body = write.pack()
        with self.still_exclusive():
            self._journal.add(write.token, body)
        try:
            return self.table.write(change, echo)
        except (Throttled, NeedsPerson, Misconfigured):
            self._journal.refused(write)
            raise

    @contextmanager
    def still_exclusive(self) -> Iterator[None]:
        """Open a transaction, or raise `Stale` if another process has taken over the writing of the sheet."""
        with self._ledger.transaction():
            try:
                self._ledger.leases.fence(LOCK)
            except LeaseLost as lost:
                raise Stale(str(lost)) from lost
            yield

    def sheet(self, snapshot: Snapshot) -> Sheet:
        layout = self.headers.layout(snapshot.grid)
        return Sheet(snapshot.grid, layout, self.words, snapshot.zone or self.zone, self._details, UnmappedColumnCheck)

    def read_details(self, sheet: Sheet, rows: Sequence[Row]) -> None:
        """Learn these rows' links, dates and formulas. They are matched by id, since rows may have moved."""
        last_column = len(sheet.layout.header) - 1
        self._details.learn(sheet.layout, self.table.read_details([row.at for row in rows], last_column))

    def forget_details(self) -> None:
        self._details.forget()


def _with_checkboxes(repairs: Texts) -> CellWrites:
    """Return the texts as values to write, so that a checkbox stays a checkbox."""
    return {
        row: {column: text == "TRUE" if text in ("TRUE", "FALSE") else text for column, text in values.items()}
        for row, values in repairs.items()
    }
