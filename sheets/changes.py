"""The cells that must change for the Topics tab to show a board."""

from collections.abc import Iterator

from core.model.columns import Column, Word
from core.model.records import Topic
from sheets.board import Board, Entry
from sheets.columns import cell_at
from sheets.rows import Row, Sheet, new_row_id
from sheets.tables.base import Cells


def new_ids(sheet: Sheet, limit: int) -> dict[int, str]:
    """For rows without one, by their place. Waiting rows come first."""
    blank = sorted(
        (row for row in sheet.rows if not row.id), key=lambda r: r.word is not Word.UNUSED or bool(sheet.links(r))
    )
    return {row.at: new_row_id() for row in blank[:limit]}


def differing_cells(board: Board, limit: int) -> tuple[Cells, list[Topic], bool]:
    """What differs, claims first; the topics that the sheet will then show; and whether `limit` rows held it all."""
    cells: Cells = {}
    shown: list[Topic] = []
    for entry in sorted(board.entries, key=lambda entry: entry.status is not Word.CLAIMED):
        if entry.row is None:
            continue
        if differing := dict(_differences(board.sheet, entry, entry.row)):
            if len(cells) == limit:
                return cells, shown, False
            cells[entry.row.at] = differing
        if entry.topic and not entry.topic.mirrored:
            shown.append(entry.topic)
    return cells, shown, True


def _differences(sheet: Sheet, entry: Entry, row: Row) -> Iterator[tuple[int, str | bool]]:
    at = sheet.layout.at
    if entry.status and entry.status is not row.word:
        yield at[Column.STATUS], sheet.words.spelling(entry.status)
    # An editor's formula stays. The link and the reason are on the Renders tab and in the alert all the same.
    url = None if sheet.details(row, Column.URL).computed else entry.url
    ours = None if sheet.details(row, Column.NOTE).computed else entry.note
    if url is not None and url != sheet.cells.link(row, Column.URL):
        yield at[Column.URL], url
    if ours is not None and (note := sheet.note(row, ours)) != cell_at(row.cells, at[Column.NOTE]):
        yield at[Column.NOTE], note
    if entry.clear_approval and Column.APPROVED in at and sheet.cells.is_approved(row):
        yield at[Column.APPROVED], sheet.approval(row, False)
