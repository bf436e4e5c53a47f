"""Making a sheet ours to run: add what is missing at the right, move nothing, republish nothing."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.columns import Column, Status
from core.model.failures import Failure, Misconfigured
from core.wording import cells as wording
from sheets.cells.columns import cell_at
from sheets.cells.rows import Row, Sheet
from sheets.safe import binding
from sheets.safe.session import SheetSession
from sheets.tables.base import CellWrites, Change, Snapshot, Stale

T = TypeVar("T")
log = logging.getLogger("sheetcast")
_UNCHECKED = Memo[bool]("statuses unchecked", False)
_ROUNDS = 5
_KEEPS_MOVING = "The sheet's rows keep moving. Run `sheetcast setup` again when nobody is editing."


@dataclass(frozen=True)
class SetupPlan:
    """How the sheet is read, and what setting it up would do."""

    sheet: Sheet
    added: dict[Column, int]
    """The columns to add, with their places."""
    existing: Status | None
    """The status that the rows already there get. It is None unless the status column is new."""
    statuses: Counter[str]
    """How many rows have each status, where the sheet has that column already."""
    with_link: int
    """How many rows count as used only because they have a link."""
    waiting: list[Row]
    """The rows that would go out."""


def plan_setup(
    session: SheetSession, snapshot: Snapshot, *, existing: Status, approval: bool, unfinished: bool = False
) -> SetupPlan:
    """Work out what `set_up` would do. With `unfinished`, the status column counts as new though it is there."""
    sheet = session.sheet(snapshot)
    added = _places_at_the_right(sheet, _missing_columns(session, sheet, approval=approval))
    unused = [row for row in sheet.rows if row.word is Status.UNUSED or unfinished]
    unlinked = [row for row in unused if not sheet.links(row)]
    with_link = len(unused) - len(unlinked)
    if Column.STATUS in added or unfinished:
        return SetupPlan(sheet, added, existing, Counter(), with_link, unlinked if existing is Status.UNUSED else [])
    statuses = Counter(sheet.text(row, Column.STATUS) for row in sheet.rows)
    return SetupPlan(sheet, added, None, statuses, with_link, unlinked)


def _missing_columns(session: SheetSession, sheet: Sheet, *, approval: bool) -> list[Column]:
    wanted = session.our_columns
    approved_is_read = session.headers.names[Column.APPROVED] in session.headers
    if approval and approved_is_read:
        wanted.insert(0, Column.APPROVED)
    return [column for column in wanted if column not in sheet.layout.at]


def is_unfinished(ledger: Ledger, snapshot: Snapshot) -> bool:
    """Return whether an earlier setup added the status column, and stopped before it had checked it."""
    return snapshot.binding is None and bool(ledger.memos.get(_UNCHECKED))


def set_up(session: SheetSession, ledger: Ledger, *, existing: Status, approval: bool) -> None:
    """Add our columns, and bind the sheet to the ledger. After a crash, running it again carries on."""

    def work() -> None:
        snapshot = _add_columns(session, ledger, lambda read: binding.check(ledger, read), existing, approval)
        if snapshot.binding is None:
            bound = binding.create(ledger, snapshot, lasting_name=session.table.live)
            session.write(snapshot.grid, session.headers.layout(snapshot.grid), Change(binding=bound))

    session.exclusively(work)


def missing_headers(session: SheetSession, sheet: Sheet, columns: Iterable[Column | str]) -> list[str]:
    """Return the headers of those of these columns that the sheet lacks, and could be given."""
    missing = (column for column in dict.fromkeys(columns) if sheet.layout.find(column) is None)
    return [session.headers.name_of(column) for column in missing if session.headers.can_be_added(column)]


def add_empty_columns(session: SheetSession, ledger: Ledger, columns: Sequence[Column | str]) -> None:
    """Add those of these columns that the sheet lacks. The header may move under the write, so it is read back."""

    def work() -> None:
        for _ in range(_ROUNDS):
            sheet = session.sheet(session.read(lambda read: binding.check(ledger, read)))
            places = _places_at_the_right(sheet, missing_headers(session, sheet, columns))
            if not places:
                return
            cells: CellWrites = {sheet.layout.header_row: {at: header for header, at in places.items()}}
            session.write(sheet.grid, sheet.layout, Change(cells))
        raise Stale(_KEEPS_MOVING)

    session.exclusively(work)


def prepare_for_rebuild(session: SheetSession, ledger: Ledger, check: Callable[[Snapshot], object]) -> None:
    """Give our columns back to a sheet that was restored to before `setup`. `check` may refuse the sheet."""
    snapshot = session.exclusively(lambda: session.read(check))
    if snapshot.binding is None:
        session.exclusively(lambda: _add_columns(session, ledger, check, existing=Status.HOLD, approval=False))
        apply_formatting(session)


def _add_columns(
    session: SheetSession, ledger: Ledger, check: Callable[[Snapshot], object], existing: Status, approval: bool
) -> Snapshot:
    """Add the columns and the old rows' statuses in one write. Rows may move under it, so it is read back."""
    new_status = False
    for _ in range(_ROUNDS):
        snapshot = session.read(check)
        unfinished = new_status or is_unfinished(ledger, snapshot)
        plan = plan_setup(session, snapshot, existing=existing, approval=approval, unfinished=unfinished)
        sheet, cells = plan.sheet, _header_cells(session, plan.sheet, plan.added)
        new_status = plan.existing is not None
        if new_status:
            ledger.memos.put(_UNCHECKED, True)
            places = {**sheet.layout.at, **plan.added}
            cells |= _statuses_to_write(sheet, places[Column.STATUS], existing)
        if not cells:
            ledger.memos.forget(_UNCHECKED)
            return snapshot
        session.write(sheet.grid, sheet.layout, Change(cells))
    raise Stale(_KEEPS_MOVING)


def _statuses_to_write(sheet: Sheet, column: int, existing: Status) -> CellWrites:
    """Return the statuses still to be written. A word that setup can't have written is an editor's, and stays."""
    spelling, cells = sheet.words.spelling, CellWrites()
    ours = {"", *map(spelling, (Status.UNUSED, Status.USED, Status.HOLD))}
    for row in sheet.rows:
        text, wanted = cell_at(row.cells, column), spelling(Status.USED if sheet.links(row) else existing)
        if text != wanted and text in ours:
            cells[row.at] = {column: wanted}
    return cells


def apply_formatting(session: SheetSession) -> None:
    """Add the drop-down, colours and notes. A merged or protected cell can forbid that, which is no reason to stop."""

    def work() -> None:
        sheet = session.sheet(session.table.read())
        approved = sheet.layout.at.get(Column.APPROVED)
        empty = not any(cell_at(cells, approved) for cells in sheet.grid[sheet.layout.header_row + 1 :])
        session.table.apply_formatting(sheet.layout, session.words, checkboxes=approved is not None and empty)

    try:
        if session.table.live:
            session.with_retries(work)
    except Failure as failure:
        log.warning("The sheet works, but its drop-down, colours and notes were not added. %s", failure)


def adopt_ready_file(session: SheetSession, ledger: Ledger, snapshot: Snapshot) -> bool:
    """Bind a CSV file that has all our columns, as the starter does, without `setup`. Return whether it was bound."""
    if session.table.live or plan_setup(session, snapshot, existing=Status.HOLD, approval=False).added:
        return False
    bound = binding.create(ledger, snapshot, lasting_name=False)
    return session.write(snapshot.grid, session.headers.layout(snapshot.grid), Change(binding=bound))


def restore_columns(session: SheetSession, sheet: Sheet, missing: Sequence[Column]) -> None:
    """Put back a column that holds nothing we can't do without. Ids and statuses are never guessed."""
    for column in (Column.ROW_ID, Column.STATUS):
        if column in missing:
            raise Misconfigured(wording.lost_column(session.headers.names[column]))
    session.write(sheet.grid, sheet.layout, Change(_header_cells(session, sheet, _places_at_the_right(sheet, missing))))
    apply_formatting(session)


def _places_at_the_right(sheet: Sheet, columns: Sequence[T]) -> dict[T, int]:
    """Return places for new columns, beyond the last one that has anything in any row."""
    width = 0
    for cells in sheet.grid:
        for at in range(width, len(cells)):
            if cells[at]:
                width = at + 1
    return {column: width + offset for offset, column in enumerate(columns)}


def _header_cells(session: SheetSession, sheet: Sheet, added: dict[Column, int]) -> CellWrites:
    if not added:
        return {}
    return {sheet.layout.header_row: {at: session.headers.names[column] for column, at in added.items()}}
