"""Giving rows to the items that are due one."""

import logging
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache, partial
from pathlib import Path

from core.ledger import Ledger
from core.media import drive
from core.media.files import fingerprint
from core.model.alert import Alert, Kind
from core.model.columns import Column, Status
from core.model.failures import NeedsPerson
from core.model.items import SOURCE_HEADER, ItemState, KnownItem
from core.model.states import IntentState
from core.model.text import plain_word
from core.wording import sources as wording
from creator.sources.base import SourceSettings
from sheets.cells.rows import Row, Sheet
from sheets.new_rows import NewRow, add_rows
from sheets.sync import SheetSync

log = logging.getLogger("sheetcast")
ROWS_IN_A_PASS = 20


class _FileUse(Enum):
    """What other rows have to do with an item's file."""

    NONE = auto()
    HAS_A_ROW = auto()
    """An editor has typed a row for it, or it has taken the place of a file that was not out yet."""
    REPLACES_ONE_THAT_IS_OUT = auto()
    """It may be a corrected cut or another video, which only a person can tell."""


def add_rows_for(
    ledger: Ledger,
    sync: SheetSync,
    name: str,
    source: SourceSettings,
    items: Sequence[KnownItem],
    told_as: Kind,
    inbox: Path,
) -> None:
    """Add the items' rows, and then record that together with the message that lists them.

    After a kill between the two, the rows are found by their ids, and only the record is made.
    """
    sha256_of = cache(partial(_sha256_of, inbox))

    def status_for(use: _FileUse) -> Status:
        return Status.HOLD if use is _FileUse.REPLACES_ONE_THAT_IS_OUT else Status(source.status)

    def rows_for(sheet: Sheet) -> list[NewRow]:
        places = _places_of(source.columns, sheet, sync)
        rows = []
        for item, use in zip(items, _uses_of_files(ledger, sheet, name, items, sha256_of), strict=True):
            texts = {Column.FILE: item.file, SOURCE_HEADER: item.source_text, Column.LANES: ", ".join(source.lanes)}
            cells = {at: texts[column] for column, at in places.items()}
            if use is not _FileUse.HAS_A_ROW:
                rows.append(NewRow(item.row_id, item.topic, status_for(use), cells))
        return rows

    sheet = add_rows(sync, ledger, rows_for).sheet
    uses = _uses_of_files(ledger, sheet, name, items, sha256_of)
    with ledger.transaction():
        for item, use in zip(items, uses, strict=True):
            if ledger.source_items.mark_added(item.row_id) and item.row_id in sheet.by_id:
                log.info("Added %s from %s: %s", item.row_id, name, item.topic[:80])
                facts = {"topic": item.topic, "source": name, "on_hold": status_for(use) is Status.HOLD}
                if use is _FileUse.REPLACES_ONE_THAT_IS_OUT:
                    facts["replaced_file"] = item.file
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


def _uses_of_files(
    ledger: Ledger, sheet: Sheet, name: str, items: Sequence[KnownItem], sha256_of: Callable[[str], str]
) -> list[_FileUse]:
    """Return the use of each item's file. An item's own row doesn't count, so adding it changes no answer."""
    if not any(item.file for item in items):
        return [_FileUse.NONE] * len(items)
    # A row of this source that went out counts even after it has been deleted or moved to another tab.
    gone = [added for added in ledger.source_items.of(name, ItemState.ADDED) if added.row_id not in sheet.by_id]
    rows_by_file: dict[str, list[tuple[str, Row | None]]] = {}
    for added in gone:
        rows_by_file.setdefault(_file_key(added.file), []).append((added.row_id, None))
    for row in sheet.rows:
        if file := sheet.cells.link(row, Column.FILE):
            rows_by_file.setdefault(_file_key(file), []).append((row.id, row))
    return [_use_by(rows_by_file.get(_file_key(item.file), []), item, ledger, sha256_of) for item in items]


def _use_by(
    rows: Sequence[tuple[str, Row | None]], item: KnownItem, ledger: Ledger, sha256_of: Callable[[str], str]
) -> _FileUse:
    """Judge a file by the rows that name it. One that is out on any lane stands only for the bytes that went out."""
    use = _FileUse.NONE
    for row_id, row in rows:
        if row_id == item.row_id:
            continue
        if row and "://" in item.file:
            return _FileUse.HAS_A_ROW
        intents = ledger.intents.of([row_id])
        released = {intent.media_sha256 for intent in intents if intent.state is IntentState.RELEASED}
        if released and released == {sha256_of(item.file)}:
            return _FileUse.HAS_A_ROW
        if released or (row and row.word is Status.USED):
            use = _FileUse.REPLACES_ONE_THAT_IS_OUT
        elif row:
            return _FileUse.HAS_A_ROW
    return use


def _sha256_of(inbox: Path, file: str) -> str:
    """Return the hash of a file in the inbox, or a blank if it can't be read just now."""
    try:
        return fingerprint(inbox / file)[0]
    except OSError:
        return ""


def _file_key(cell: str) -> str:
    on_drive = drive.linked_file(cell) if cell.startswith("https://drive.") else None
    return on_drive.id if on_drive else plain_word(cell.replace("\\", "/"))
