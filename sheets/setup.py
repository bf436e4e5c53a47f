"""Making a sheet ours to run: add what is missing at the right, move nothing, republish nothing."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.ledger import Ledger
from core.model.failures import Failure, Misconfigured
from sheets import binding as guard
from sheets.columns import OURS, Column, Word, cell_at
from sheets.desk import Desk
from sheets.rows import Sheet
from sheets.tables.base import Cells, Change, Snapshot

log = logging.getLogger("sheetcast")


@dataclass(frozen=True)
class Plan:
    """How the sheet is read, and what setting it up would do."""

    sheet: Sheet
    added: dict[Column, int]
    existing: Word | None
    """What the rows already there become, where the status column is new."""
    statuses: Counter[str]
    with_link: int
    waiting: int


def plan_setup(desk: Desk, snapshot: Snapshot, *, existing: Word, approval: bool) -> Plan:
    sheet = desk.sheet(snapshot)
    wanted = [*([Column.APPROVED] if approval else []), *(c for c in OURS if c is not Column.STAMP or desk.table.live)]
    added = _places(sheet, [column for column in wanted if column not in sheet.layout.at])
    unused = [row for row in sheet.rows if row.word is Word.UNUSED]
    with_link = sum(bool(sheet.links(row)) for row in unused)
    new_status = existing if Column.STATUS in added else None
    statuses = Counter(sheet.text(row, Column.STATUS) for row in sheet.rows) if new_status is None else Counter()
    waiting = len(unused) - with_link if new_status in (None, Word.UNUSED) else 0
    return Plan(sheet, added, new_status, statuses, with_link, waiting)


def set_up(desk: Desk, ledger: Ledger, *, existing: Word, approval: bool) -> None:
    """One write adds the columns, the statuses of the rows already there and the binding: all or none."""

    def work() -> None:
        snapshot = desk.read(lambda read: guard.check(ledger, read))
        plan = plan_setup(desk, snapshot, existing=existing, approval=approval)
        sheet, cells = plan.sheet, _headers(desk, plan.sheet, plan.added)
        if plan.existing:
            for row in sheet.rows:
                word = Word.USED if sheet.links(row) else plan.existing
                cells[row.at] = {plan.added[Column.STATUS]: desk.words.spelling(word)}
        bound = None if snapshot.binding else guard.first(ledger, snapshot, lasting_name=desk.table.live)
        if cells or bound:
            desk.write(sheet.grid, sheet.layout, Change(cells, bound))

    desk.exclusively(work)


def dress(desk: Desk) -> None:
    """Looks are no reason to stop: a merged or protected cell can forbid them."""
    try:
        desk.patiently(lambda: desk.table.dress(desk.headers.layout(desk.table.read().grid), desk.words))
    except Failure as failure:
        log.warning("The sheet works, but its drop-down, colours and notes were not added. %s", failure)


def adopt_ready_file(desk: Desk, ledger: Ledger, snapshot: Snapshot) -> bool:
    """A CSV file that already has all our columns, as the starter does, needs no `setup`."""
    if desk.table.live or plan_setup(desk, snapshot, existing=Word.HOLD, approval=False).added:
        return False
    bound = guard.first(ledger, snapshot, lasting_name=False)
    return desk.write(snapshot.grid, desk.headers.layout(snapshot.grid), Change(binding=bound))


def restore_columns(desk: Desk, sheet: Sheet, missing: Sequence[Column]) -> None:
    """Put back a column that holds nothing we can't do without. Ids and statuses are never guessed."""
    for column in (Column.ROW_ID, Column.STATUS):
        if column in missing:
            raise Misconfigured(
                f"The sheet no longer has a column headed {desk.headers.names[column]!r}. "
                "Put the header back (File > Version history has it), or name the new one under [sheet] columns."
            )
    desk.write(sheet.grid, sheet.layout, Change(_headers(desk, sheet, _places(sheet, missing))))
    dress(desk)


def _places(sheet: Sheet, columns: Sequence[Column]) -> dict[Column, int]:
    width = 0
    for cells in sheet.grid:
        width = next((at + 1 for at in range(len(cells) - 1, width - 1, -1) if cell_at(cells, at)), width)
    return {column: width + offset for offset, column in enumerate(columns)}


def _headers(desk: Desk, sheet: Sheet, added: dict[Column, int]) -> Cells:
    return {sheet.layout.header_row: {at: desk.headers.names[column] for column, at in added.items()}} if added else {}
