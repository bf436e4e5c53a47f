"""Adding rows to the sheet, for `/add` and for the sources. A row that is asked for twice is added once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from core.ledger import Ledger
from core.model.columns import Column, Status
from sheets.cells.rows import Sheet
from sheets.read import SheetState
from sheets.sync import SheetSync
from sheets.tables.base import Change


@dataclass(frozen=True)
class NewRow:
    id: str
    """An id that is derived from whatever asked for the row, so that a second asking finds it."""
    topic: str
    status: Status
    cells: Mapping[int, str] = field(default_factory=dict)
    """Any further cells, by the place of their column."""


def add_rows(sync: SheetSync, ledger: Ledger, rows_for: Callable[[Sheet], Sequence[NewRow]]) -> SheetState:
    """Add those of the rows that the sheet has never had. `rows_for` is asked after each read, as columns may move."""
    asked_for: list[str] = []

    def plan(reading: SheetState) -> Change | None:
        sheet = reading.sheet
        rows = rows_for(sheet)
        asked_for[:] = [row.id for row in rows]
        seen_before = ledger.memory.among(asked_for)
        missing = [row for row in rows if row.id not in sheet.by_id and row.id not in seen_before]
        if not missing:
            return None
        # Inserted, so it can overwrite nothing; under the last topic, not under the last checkbox.
        at = max(sheet.rows[-1].at if sheet.rows else 0, sheet.layout.header_row) + 1
        return Change({place: _cells_of(row, sheet) for place, row in enumerate(missing, at)}, insert_row=at)

    reading = sync.edit(plan)
    ledger.memory.settle(asked_for)
    return reading


def _cells_of(row: NewRow, sheet: Sheet) -> dict[int, str | bool]:
    ours = {Column.ROW_ID: row.id, Column.TOPIC: row.topic, Column.STATUS: sheet.words.spelling(row.status)}
    return {**row.cells, **{sheet.layout.at[column]: text for column, text in ours.items()}}
