"""Requests that make the spreadsheet pleasant to work in. What the editors have set stays as it is."""

from collections.abc import Iterator
from typing import Any

from core.model.columns import OURS, Column, Status
from core.wording.cells import HEADER_NOTES
from sheets.cells.columns import Grid, Layout, Words
from sheets.tables.base import RENDERS_HEADER_ROW

Json = dict[str, Any]
FIELDS = (
    "sheets(properties.gridProperties,conditionalFormats,protectedRanges.description,"
    "tables(range,columnProperties(columnIndex,columnType)),data.rowData.values(note,dataValidation))"
)
_COLOURS = {
    Status.CLAIMED: (1.0, 0.95, 0.8),
    Status.USED: (0.85, 0.92, 0.83),
    Status.FAILED: (0.96, 0.8, 0.8),
    Status.HOLD: (0.9, 0.9, 0.9),
    Status.REDO: (0.81, 0.89, 0.95),
    Status.KEEP: (0.81, 0.89, 0.95),
    Status.UPDATE: (0.81, 0.89, 0.95),
}
_HEADER, _FIRST_ROW = 0, 1
_WIDE = ("topic", "title", "link", "reason", "note")


def for_topics(tab: int, current: Json, layout: Layout, words: Words, *, checkboxes: bool) -> list[Json]:
    """Return requests for what the Topics tab lacks. `current` is its header and first row, read with `FIELDS`."""
    topics = _TopicsTab(tab, current, layout, words)
    requests = [*topics.room_and_frozen_header(), *topics.header_notes(), *topics.status_drop_down()]
    if checkboxes:
        requests += topics.approval_checkboxes()
    return [*requests, *topics.status_colours(), *topics.guards_for_our_columns()]


class _TopicsTab:
    """The Topics tab as it is formatted now. Each public method yields the requests for one thing that it lacks."""

    def __init__(self, tab: int, current: Json, layout: Layout, words: Words) -> None:
        self._tab, self._current, self._layout, self._words = tab, current, layout, words
        self._rows = [row.get("values", []) for block in current.get("data", []) for row in block.get("rowData", [])]

    def room_and_frozen_header(self) -> Iterator[Json]:
        size, down_to_header = self._current["properties"]["gridProperties"], self._layout.header_row + 1
        if size["rowCount"] <= down_to_header:
            yield {"appendDimension": {"sheetId": self._tab, "dimension": "ROWS", "length": 100}}
        if not size.get("frozenRowCount"):
            frozen = {"sheetId": self._tab, "gridProperties": {"frozenRowCount": down_to_header}}
            yield {"updateSheetProperties": {"properties": frozen, "fields": "gridProperties.frozenRowCount"}}

    def header_notes(self) -> Iterator[Json]:
        layout, spellings = self._layout, {word.value: self._words.spelling(word) for word in Status}
        for column, note in HEADER_NOTES.items():
            if column in layout.at and "note" not in self._cell(_HEADER, column):
                start = {"sheetId": self._tab, "rowIndex": layout.header_row, "columnIndex": layout.at[column]}
                cell = {"note": note.format_map(spellings)}
                yield {"updateCells": {"start": start, "rows": [{"values": [cell]}], "fields": "note"}}

    def status_drop_down(self) -> Iterator[Json]:
        choices = [{"userEnteredValue": text} for text in map(self._words.spelling, Status) if text]
        if _may_replace(self._cell(_FIRST_ROW, Column.STATUS).get("dataValidation"), choices):
            rule = {"condition": {"type": "ONE_OF_LIST", "values": choices}, "showCustomUi": True, "strict": False}
            yield from self._validation(Column.STATUS, rule)

    def approval_checkboxes(self) -> Iterator[Json]:
        if "dataValidation" not in self._cell(_FIRST_ROW, Column.APPROVED):
            yield from self._validation(Column.APPROVED, {"condition": {"type": "BOOLEAN"}})

    def status_colours(self) -> Iterator[Json]:
        """Yield a rule for each status. They go after the editors' rules, so that those win."""
        rules, where = self._current.get("conditionalFormats", []), self._below_header(Column.STATUS)
        conditions = [rule.get("booleanRule", {}).get("condition") for rule in rules]
        for word, (red, green, blue) in _COLOURS.items():
            condition = {"type": "TEXT_EQ", "values": [{"userEnteredValue": self._words.spelling(word)}]}
            if condition not in conditions:
                colour = {"backgroundColor": {"red": red, "green": green, "blue": blue}}
                rule = {"ranges": [where], "booleanRule": {"condition": condition, "format": colour}}
                yield {"addConditionalFormatRule": {"rule": rule, "index": len(rules)}}

    def guards_for_our_columns(self) -> Iterator[Json]:
        """Yield a warning for each column that only sheetcast should edit, and hide that of the write tokens."""
        protected = {item.get("description") for item in self._current.get("protectedRanges", [])}
        for column in OURS:
            description = f"sheetcast writes {column}"
            if column is not Column.STATUS and description not in protected:
                yield _warning(self._below_header(column), description)
        # It is hidden only the first time, which the lack of a note shows.
        if "note" not in self._cell(_HEADER, Column.WRITE_TOKEN):
            yield _column_properties(self._tab, self._layout.at[Column.WRITE_TOKEN], {"hiddenByUser": True})

    def _cell(self, row: int, column: Column) -> Json:
        cells = self._rows[row] if row < len(self._rows) else []
        at = self._layout.at[column]
        return dict(cells[at]) if at < len(cells) else {}

    def _below_header(self, column: Column) -> Json:
        top, at = self._layout.header_row + 1, self._layout.at[column]
        return {"sheetId": self._tab, "startRowIndex": top, "startColumnIndex": at, "endColumnIndex": at + 1}

    def _validation(self, column: Column, rule: Json) -> Iterator[Json]:
        if self._layout.at[column] not in _typed_columns(self._current):
            where = self._below_header(column)
            yield {"setDataValidation": {"range": where, "rule": rule, "filteredRowsIncluded": True}}


def new_renders_tab(tab: int, title: str, grid: Grid) -> Iterator[Json]:
    yield from _new_shown_tab(tab, title, grid, RENDERS_HEADER_ROW)
    yield _bold({"sheetId": tab, "endRowIndex": RENDERS_HEADER_ROW, "startColumnIndex": 0, "endColumnIndex": 1})
    for column, pixels in enumerate((150, 280, 90, 150, 160, 240, 480)):
        yield _column_properties(tab, column, {"pixelSize": pixels})


def new_list_tab(tab: int, title: str, grid: Grid) -> Iterator[Json]:
    yield from _new_shown_tab(tab, title, grid, 0)
    for column, header in enumerate(grid[0] if grid else ()):
        yield _column_properties(tab, column, {"pixelSize": 300 if header.casefold() in _WIDE else 160})


def new_hidden_tab(tab: int, title: str, grid: Grid) -> Iterator[Json]:
    size = {"rowCount": len(grid), "columnCount": 1}
    yield {"addSheet": {"properties": {"sheetId": tab, "title": title, "hidden": True, "gridProperties": size}}}
    yield _warning({"sheetId": tab}, "This tab names the sheet's ledger")


def _new_shown_tab(tab: int, title: str, grid: Grid, header_row: int) -> Iterator[Json]:
    size = {"rowCount": max(len(grid), 200), "columnCount": max([8, *map(len, grid)]), "frozenRowCount": header_row + 1}
    yield {"addSheet": {"properties": {"sheetId": tab, "title": title, "gridProperties": size}}}
    yield _warning({"sheetId": tab}, "sheetcast rewrites this tab")
    yield _bold({"sheetId": tab, "startRowIndex": header_row, "endRowIndex": header_row + 1})


def _bold(where: Json) -> Json:
    look = {"userEnteredFormat": {"textFormat": {"bold": True}}}
    return {"repeatCell": {"range": where, "cell": look, "fields": "userEnteredFormat.textFormat.bold"}}


def _typed_columns(current: Json) -> set[int]:
    """Return the columns that have a type in a Table. They refuse validation, and the whole request with it."""
    return {
        table["range"].get("startColumnIndex", 0) + column.get("columnIndex", 0)
        for table in current.get("tables", [])
        for column in table.get("columnProperties", [])
        if "columnType" in column
    }


def _may_replace(rule: Json | None, choices: list[Json]) -> bool:
    """Return whether there is no drop-down, or one from an earlier `setup`, which lacks one word and has no others."""
    if rule is None:
        return True
    offered = rule.get("condition", {}).get("values", [])
    return not rule.get("strict") and len(offered) == len(choices) - 1 and all(word in choices for word in offered)


def _warning(where: Json, description: str) -> Json:
    return {"addProtectedRange": {"protectedRange": {"range": where, "description": description, "warningOnly": True}}}


def _column_properties(tab: int, column: int, properties: Json) -> Json:
    where = {"sheetId": tab, "dimension": "COLUMNS", "startIndex": column, "endIndex": column + 1}
    return {"updateDimensionProperties": {"range": where, "properties": properties, "fields": ",".join(properties)}}
