"""Requests that make the spreadsheet pleasant to work in. What the editors have set stays as it is."""

from collections.abc import Iterator
from typing import Any

from core.model.columns import OURS, Column, Status
from core.wording.cells import HEADER_NOTES, LANES_HINT
from sheets.cells.columns import Layout, Words
from sheets.tables.base import TabGrid

Json = dict[str, Any]
FIELDS = (
    "sheets(properties.gridProperties,conditionalFormats,protectedRanges.description,"
    "tables(range,columnProperties(columnIndex,columnType)),data.rowData.values(note,dataValidation,"
    "userEnteredFormat.wrapStrategy))"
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
AS_A_TIME = {"numberFormat": {"type": "DATE_TIME", "pattern": "ddd d mmm yyyy hh:mm"}}
ONCE_FROZEN = 7
"""The number of rows that version 0.2.0 froze in Renders."""
# The widths of our tabs' columns, in pixels. A phone shows about 360, so none is wider than most of that.
_WIDE, _USUAL = 260, 110
_WIDTHS = {
    **dict.fromkeys(("topic", "title", "link", "reason", "description", "caption", "script"), _WIDE),
    **dict.fromkeys(("when", "slot", "time"), 155),
}


def for_topics(tab: int, current: Json, layout: Layout, words: Words, *, checkboxes: bool) -> list[Json]:
    """Return requests for what the Topics tab lacks. `current` is its header and first row, read with `FIELDS`."""
    topics = _TopicsTab(tab, current, layout, words)
    requests = [*topics.room_and_frozen_header(), *topics.header_notes(), *topics.status_drop_down()]
    requests += [*topics.lanes_drop_down(), *topics.wrapped_notes()]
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

    def lanes_drop_down(self) -> Iterator[Json]:
        """Yield a list of the words for lanes. It allows other text, since a cell may name several."""
        if Column.LANES not in self._layout.at:
            return
        context = self._layout.context
        choices = [{"userEnteredValue": word} for word in dict.fromkeys([*context.lane_words, *context.platforms])]
        condition = {"type": "ONE_OF_LIST", "values": choices}
        current = self._cell(_FIRST_ROW, Column.LANES).get("dataValidation")
        is_ours = current is not None and current.get("inputMessage") == LANES_HINT
        if choices and (current is None or (is_ours and current.get("condition") != condition)):
            rule = {"condition": condition, "inputMessage": LANES_HINT, "showCustomUi": True, "strict": False}
            yield from self._validation(Column.LANES, rule)

    def wrapped_notes(self) -> Iterator[Json]:
        """Yield room for the notes to be read whole, unless someone has already chosen how that column wraps."""
        if "wrapStrategy" not in self._cell(_FIRST_ROW, Column.NOTE).get("userEnteredFormat", {}):
            yield _look(self._below_header(Column.NOTE), "wrapStrategy", wrapStrategy="WRAP")
            yield _column_properties(self._tab, self._layout.at[Column.NOTE], {"pixelSize": _WIDE})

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


def new_shown_tab(tab: int, title: str, grid: TabGrid) -> Iterator[Json]:
    size = {"rowCount": max(len(grid), 200), "columnCount": max([8, *map(len, grid)])}
    yield {"addSheet": {"properties": {"sheetId": tab, "title": title, "gridProperties": size}}}
    yield _warning({"sheetId": tab}, "sheetcast rewrites this tab")
    yield from phone_layout(tab, grid)


def phone_layout(tab: int, grid: TabGrid) -> Iterator[Json]:
    """Yield the look of a tab of ours: one frozen header, and columns that fit a phone, with their text wrapped."""
    frozen = {"sheetId": tab, "gridProperties": {"frozenRowCount": 1}}
    yield {"updateSheetProperties": {"properties": frozen, "fields": "gridProperties.frozenRowCount"}}
    yield _look({"sheetId": tab, "endRowIndex": 1}, "textFormat.bold", textFormat={"bold": True})
    for column, header in enumerate(grid[0] if grid else ()):
        yield _column_properties(tab, column, {"pixelSize": _WIDTHS.get(str(header), _USUAL)})
        # A whole description or script would make its row taller than the screen.
        wrap = "CLIP" if header in ("description", "caption", "script", "link") else "WRAP"
        where = {"sheetId": tab, "startColumnIndex": column, "endColumnIndex": column + 1}
        yield _look(where, "wrapStrategy", "verticalAlignment", wrapStrategy=wrap, verticalAlignment="TOP")


def new_hidden_tab(tab: int, title: str, grid: TabGrid) -> Iterator[Json]:
    size = {"rowCount": len(grid), "columnCount": 1}
    yield {"addSheet": {"properties": {"sheetId": tab, "title": title, "hidden": True, "gridProperties": size}}}
    yield _warning({"sheetId": tab}, "This tab names the sheet's ledger")


def _look(where: Json, *fields: str, **look: Any) -> Json:
    """Return a request that sets these fields of the cells' format, and leaves the others."""
    mask = ",".join(f"userEnteredFormat.{name}" for name in fields)
    return {"repeatCell": {"range": where, "cell": {"userEnteredFormat": look}, "fields": mask}}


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
