"""What the ledger remembers of the columns: their first names, which hold formulas, and which keep rows back."""

from collections.abc import Iterable, Sequence

from core.ledger import Ledger
from core.ledger.memos import Memo
from core.model.columns import STEERING, Column, Status
from core.model.text import plain_header
from core.queue.memory import Changes, ColumnChanges
from sheets.cells.rows import Row, Sheet

LOST_COLUMNS = Memo[list[str]]("lost columns", [])
"""Until they are back, or a person says that rows may go out without them."""
_FORMULA_COLUMNS = Memo[list[str]]("formula columns", [])
_FIRST_NAMES = Memo[dict[str, str]]("first names", {})
_STEERING_COLUMNS = Memo[dict[str, bool]]("steering columns", {})
"""Those that the sheet has, each with whether a row that is still to go out depends on it."""


def recall_columns(ledger: Ledger, sheet: Sheet, rows: Sequence[Row], rendered_from: Iterable[str]) -> ColumnChanges:
    """Tells the sheet what it needs to know a row by. `rows` are those whose formulas have been read."""
    names, had = ledger.memos.get(_FIRST_NAMES), ledger.memos.get(_STEERING_COLUMNS)
    sheet.first_names = _first_names(names, sheet)
    sheet.formula_columns = _formula_columns(ledger, sheet, rows, {*map(plain_header, rendered_from)})
    has = {column.value for column in STEERING if column in sheet.layout.at}
    lost = {*ledger.memos.get(LOST_COLUMNS), *(column for column, in_use in had.items() if in_use)} - has
    return ColumnChanges(sorted(lost), gained=bool(has - had.keys()), differ=names != sheet.first_names)


def record_columns(ledger: Ledger, sheet: Sheet, changes: Changes) -> None:
    """In a transaction."""
    ledger.memos.update(_FORMULA_COLUMNS, sorted(sheet.formula_columns))
    ledger.memos.update(_FIRST_NAMES, dict(sheet.first_names))
    if changes.sightings:
        rows = [row for row in sheet.rows if row.word is not Status.USED]
        present = [column for column in STEERING if column in sheet.layout.at]
        in_use = {c.value: c is Column.APPROVED or any(sheet.text(row, c) for row in rows) for c in present}
        ledger.memos.update(_STEERING_COLUMNS, in_use)
        ledger.memos.update(LOST_COLUMNS, [] if changes.goes_without_columns else [*changes.columns.lost])


def _formula_columns(ledger: Ledger, sheet: Sheet, rows: Sequence[Row], rendered_from: set[str]) -> frozenset[str]:
    """The editors' columns that hold only formulas. They may change by themselves, so they don't identify a row."""
    computed, typed = set(ledger.memos.get(_FORMULA_COLUMNS)), set[str]()
    if any(map(sheet.formulas, rows)) or computed:
        for row in (row for row in rows if sheet.has_details(row, Column.ROW_ID)):
            computed |= sheet.formulas(row)
            typed |= {header for header, text in sheet.own_cells(row).items() if text}
    only_computed = computed.intersection(sheet.own_headers) - typed
    return frozenset(header for header in only_computed if plain_header(header) not in rendered_from)


def _first_names(before: dict[str, str], sheet: Sheet) -> dict[str, str]:
    """A renamed header must not make every row a new one. As many gone as have come are taken for renamed."""
    headers = sheet.their_headers
    gone, come = [first for old, first in before.items() if old not in headers], [h for h in headers if h not in before]
    known = before | dict(zip(come, gone, strict=True)) if len(come) == len(gone) else before
    return {header: known.get(header, header) for header in headers}
