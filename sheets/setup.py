"""Making a sheet ours to run: add what is missing at the right, move nothing, republish nothing."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.columns import OURS, Column, Word
from core.model.failures import Failure, Misconfigured
from sheets.cells.columns import cell_at
from sheets.cells.rows import Row, Sheet
from sheets.safe import binding as guard
from sheets.safe.session import SheetSession
from sheets.tables.base import CellWrites, Change, Snapshot, Stale

log = logging.getLogger("sheetcast")
_UNCHECKED = Memo[bool]("statuses unchecked", False)
_ROUNDS = 5


@dataclass(frozen=True)
class SetupPlan:
    """How the sheet is read, and what setting it up would do."""

    sheet: Sheet
    added: dict[Column, int]
    existing: Word | None
    """What the rows already there become, where the status column is new."""
    statuses: Counter[str]
    with_link: int
    waiting: list[Row]


def plan_setup(
    session: SheetSession, snapshot: Snapshot, *, existing: Word, approval: bool, unfinished: bool = False
) -> SetupPlan:
    sheet = session.sheet(snapshot)
    wanted = [
        *([Column.APPROVED] if approval and session.headers.names[Column.APPROVED] in session.headers else []),
        *(c for c in OURS if c is not Column.WRITE_TOKEN or session.table.live),
    ]
    added = _places(sheet, [column for column in wanted if column not in sheet.layout.at])
    unused = [row for row in sheet.rows if row.word is Word.UNUSED or unfinished]
    unlinked = [row for row in unused if not sheet.links(row)]
    new_status = existing if Column.STATUS in added or unfinished else None
    statuses = Counter(sheet.text(row, Column.STATUS) for row in sheet.rows) if new_status is None else Counter()
    waiting = unlinked if new_status in (None, Word.UNUSED) else []
    return SetupPlan(sheet, added, new_status, statuses, len(unused) - len(unlinked), waiting)


def is_unfinished(ledger: Ledger, snapshot: Snapshot) -> bool:
    """An earlier setup added the status column, and stopped before it had checked it."""
    return snapshot.binding is None and bool(ledger.memos.get(_UNCHECKED))


def set_up(session: SheetSession, ledger: Ledger, *, existing: Word, approval: bool) -> None:
    def work() -> None:
        snapshot = _add_columns(session, ledger, lambda read: guard.check(ledger, read), existing, approval)
        if snapshot.binding is None:
            bound = guard.create(ledger, snapshot, lasting_name=session.table.live)
            session.write(snapshot.grid, session.headers.layout(snapshot.grid), Change(binding=bound))

    session.exclusively(work)


def prepare_for_rebuild(session: SheetSession, ledger: Ledger, check: Callable[[Snapshot], object]) -> None:
    """A sheet that was restored to before `setup` gets our columns again. `check` may refuse the sheet."""
    if session.exclusively(lambda: session.read(check)).binding is None:
        session.exclusively(lambda: _add_columns(session, ledger, check, Word.HOLD, False))
        apply_formatting(session)


def _add_columns(
    session: SheetSession, ledger: Ledger, check: Callable[[Snapshot], object], existing: Word, approval: bool
) -> Snapshot:
    """One write adds the columns and the old rows' statuses. Rows may move under it, so it is read back."""
    new_status = False
    for _ in range(_ROUNDS):
        snapshot = session.read(check)
        unfinished = new_status or is_unfinished(ledger, snapshot)
        plan = plan_setup(session, snapshot, existing=existing, approval=approval, unfinished=unfinished)
        sheet, cells = plan.sheet, _headers(session, plan.sheet, plan.added)
        if new_status := plan.existing is not None:
            ledger.memos.put(_UNCHECKED, True)
            cells |= _old_rows(sheet, {**sheet.layout.at, **plan.added}[Column.STATUS], existing)
        if not cells:
            ledger.memos.forget(_UNCHECKED)
            return snapshot
        session.write(sheet.grid, sheet.layout, Change(cells))
    raise Stale("The sheet's rows keep moving. Run `sheetcast setup` again when nobody is editing.")


def _old_rows(sheet: Sheet, column: int, existing: Word) -> CellWrites:
    """The statuses still to be written. A word that setup can't have written is an editor's, and stays."""
    spelling, cells = sheet.words.spelling, CellWrites()
    ours = {"", *map(spelling, (Word.UNUSED, Word.USED, Word.HOLD))}
    for row in sheet.rows:
        text, wanted = cell_at(row.cells, column), spelling(Word.USED if sheet.links(row) else existing)
        if text != wanted and text in ours:
            cells[row.at] = {column: wanted}
    return cells


def apply_formatting(session: SheetSession) -> None:
    """Looks are no reason to stop: a merged or protected cell can forbid them."""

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
    """A CSV file that already has all our columns, as the starter does, needs no `setup`."""
    if session.table.live or plan_setup(session, snapshot, existing=Word.HOLD, approval=False).added:
        return False
    bound = guard.create(ledger, snapshot, lasting_name=False)
    return session.write(snapshot.grid, session.headers.layout(snapshot.grid), Change(binding=bound))


def restore_columns(session: SheetSession, sheet: Sheet, missing: Sequence[Column]) -> None:
    """Put back a column that holds nothing we can't do without. Ids and statuses are never guessed."""
    for column in (Column.ROW_ID, Column.STATUS):
        if column in missing:
            raise Misconfigured(
                f"The sheet no longer has a column headed {session.headers.names[column]!r}. "
                "Put the header back (File > Version history has it), or name the new one under [sheet] columns."
            )
    session.write(sheet.grid, sheet.layout, Change(_headers(session, sheet, _places(sheet, missing))))
    apply_formatting(session)


def _places(sheet: Sheet, columns: Sequence[Column]) -> dict[Column, int]:
    width = 0
    for cells in sheet.grid:
        width = next((at + 1 for at in range(len(cells) - 1, width - 1, -1) if cell_at(cells, at)), width)
    return {column: width + offset for offset, column in enumerate(columns)}


def _headers(session: SheetSession, sheet: Sheet, added: dict[Column, int]) -> CellWrites:
    return (
        {sheet.layout.header_row: {at: session.headers.names[column] for column, at in added.items()}} if added else {}
    )
