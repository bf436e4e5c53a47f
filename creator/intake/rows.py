"""Giving rows to the items that are due one."""

import logging
from collections.abc import Sequence

from core.ledger import Ledger
from core.media import drive
from core.model.alert import Alert, Kind
from core.model.columns import Column, Status
from core.model.failures import NeedsPerson
from core.model.items import SOURCE_HEADER, KnownItem
from core.model.states import IntentState
from core.model.text import plain_word
from core.wording import sources as wording
from creator.sources.base import SourceSettings
from sheets.cells.rows import Sheet
from sheets.new_rows import NewRow, add_rows
from sheets.sync import SheetSync

log = logging.getLogger("sheetcast")
ROWS_IN_A_PASS = 20


def add_rows_for(
    ledger: Ledger, sync: SheetSync, name: str, source: SourceSettings, items: Sequence[KnownItem], told_as: Kind
) -> None:
    """Add the items' rows, and then record that together with the message that lists them.

    After a kill between the two, the rows are found by their ids, and only the record is made.
    """

    def rows_for(sheet: Sheet) -> list[NewRow]:
        places, covered = _places_of(source.columns, sheet, sync), _files_with_a_row(ledger, sheet, items)
        rows = []
        for item in items:
            texts = {Column.FILE: item.file, SOURCE_HEADER: item.source_text, Column.LANES: ", ".join(source.lanes)}
            cells = {at: texts[column] for column, at in places.items()}
            if _file_key(item.file) not in covered:
                rows.append(NewRow(item.row_id, item.topic, Status(source.status), cells))
        return rows

    sheet = add_rows(sync, ledger, rows_for).sheet
    with ledger.transaction():
        for item in items:
            if ledger.source_items.mark_added(item.row_id) and item.row_id in sheet.by_id:
                log.info("Added %s from %s: %s", item.row_id, name, item.topic[:80])
                facts = {"topic": item.topic, "source": name, "on_hold": Status(source.status) is Status.HOLD}
                ledger.outbox.add(Alert(told_as, facts, item.row_id))


def _places_of(columns: Sequence[Column | str], sheet: Sheet, sync: SheetSync) -> dict[Column | str, int]:
    """Return the places of these columns, or raise `NeedsPerson` if the sheet lacks any."""
    headers = sync.session.headers
    places = {column: sheet.layout.find(column) for column in columns}
    missing = [column for column, at in places.items() if at is None]
    for column in missing:
        if not headers.can_be_added(column):
            raise NeedsPerson(wording.header_has_another_use(column))
    if missing:
        raise NeedsPerson(wording.columns_are_missing([headers.name_of(column) for column in missing]))
    return {column: at for column, at in places.items() if at is not None}


def _files_with_a_row(ledger: Ledger, sheet: Sheet, items: Sequence[KnownItem]) -> set[str]:
    """Return those of the items' files that have a row: one that an editor typed, or that of a file since replaced.

    A path on a row that is out on any lane doesn't count, since a new video may be saved under the name of an old one.
    """
    wanted = {_file_key(item.file) for item in items if item.file}
    if not wanted:
        return set()
    files = ((row, sheet.cells.link(row, Column.FILE)) for row in sheet.rows)
    naming_one = [(row, file) for row, file in files if _file_key(file) in wanted]
    intents = ledger.intents.of([row.id for row, _ in naming_one])
    released = {intent.row_id for intent in intents if intent.state is IntentState.RELEASED}
    covered = set()
    for row, file in naming_one:
        is_out = row.word is Status.USED or row.id in released
        if "://" in file or not is_out:
            covered.add(_file_key(file))
    return covered


def _file_key(cell: str) -> str:
    on_drive = drive.linked_file(cell) if cell.startswith("https://drive.") else None
    return on_drive.id if on_drive else plain_word(cell.replace("\\", "/"))
