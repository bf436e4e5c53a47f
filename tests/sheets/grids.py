"""A sheet made straight from a grid, with no ledger or service."""

from datetime import UTC, datetime

import pytest

from core.model.columns import Column
from core.model.failures import Invalid
from sheets.cells.columns import Headers, ReadingContext, Words
from sheets.cells.details import CellDetails, Details
from sheets.cells.rows import Sheet
from sheets.recognise.unmapped import UnmappedColumnCheck

NOW = datetime(2027, 1, 4, 8, tzinfo=UTC)
CONTEXT = ReadingContext({"main": "youtube", "shade": "folder", "clips": "tiktok"}, ["main"], lambda: NOW)
PLAIN_HEADERS = Headers({}, (), CONTEXT)


def headers(columns=None, ignore=()):
    if not columns and not ignore:
        return PLAIN_HEADERS
    return Headers({Column(ours): theirs for ours, theirs in (columns or {}).items()}, ignore, CONTEXT)


def sheet_of(cells, *, zone=UTC, words=None, **settings):
    """`cells` has each column's cells by its header; a cell is text or `CellDetails`. Topics and ids are added."""
    count = max(map(len, cells.values()))
    cells = {"row_id": [f"t{n}" for n in range(count)], "topic": [f"Topic {n}" for n in range(count)]} | cells
    rows = [
        [c if isinstance(c, CellDetails) else CellDetails(c) for c in row] for row in zip(*cells.values(), strict=True)
    ]
    grid = [list(cells), *([cell.text for cell in row] for row in rows)]
    layout, details = headers(**settings).layout(grid), Details()
    details.learn(layout, rows)
    return Sheet(grid, layout, Words(words or {}), zone, details, UnmappedColumnCheck)


def content(cells, **settings):
    """Of a sheet with one row."""
    sheet = sheet_of({header: [cell] for header, cell in cells.items()}, **settings)
    return sheet.cells.content(sheet.rows[0])


def refusal(cells, **settings):
    with pytest.raises(Invalid) as raised:
        content(cells, **settings)
    return raised.value.objection


def holds(cells, **settings):
    """Why each row is held; empty for one that goes ahead."""
    sheet, reasons = sheet_of(cells, **settings), []
    for row in sheet.rows:
        try:
            sheet.cells.content(row)
            reasons.append("")
        except Invalid as invalid:
            reasons.append(str(invalid))
    return reasons
