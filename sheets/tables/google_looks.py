"""Requests that make the spreadsheet pleasant to work in. What the editors have set stays as it is."""

from collections.abc import Iterator
from typing import Any

from core.model.columns import Column, Word
from core.wording.cells import HEADER_NOTES
from sheets.cells.columns import Grid, Layout, Words
from sheets.tables.base import RENDERS_HEADER_ROW

Json = dict[str, Any]
FIELDS = (
    "sheets(properties.gridProperties,conditionalFormats,protectedRanges.description,"
    "tables(range,columnProperties(columnIndex,columnType)),data.rowData.values(note,dataValidation))"
)
_COLOURS = {
    Word.CLAIMED: (1.0, 0.95, 0.8),
    Word.USED: (0.85, 0.92, 0.83),
    Word.FAILED: (0.96, 0.8, 0.8),
    Word.HOLD: (0.9, 0.9, 0.9),
    Word.REDO: (0.81, 0.89, 0.95),
    Word.KEEP: (0.81, 0.89, 0.95),
    Word.UPDATE: (0.81, 0.89, 0.95),
}
_WIDE = ("topic", "title", "link", "reason", "note")


def for_topics(tab: int, current: Json, layout: Layout, words: Words, *, checkboxes: bool) -> list[Json]:
    """What the Topics tab lacks. `current` is its header and first row, read with `FIELDS`."""
    rows = [row.get("values", []) for block in current.get("data", []) for row in block.get("rowData", [])]

    def cell(row: int, column: Column) -> Json:
        return dict(rows[row][layout.at[column]]) if row < len(rows) and layout.at[column] < len(rows[row]) else {}

    def below_header(column: Column) -> Json:
        at = layout.at[column]
        return {
            "sheetId": tab,
            "startRowIndex": layout.header_row + 1,
            "startColumnIndex": at,
            "endColumnIndex": at + 1,
        }

    def validation(column: Column, rule: Json) -> list[Json]:
        if layout.at[column] in _typed_columns(current):
            return []
        return [{"setDataValidation": {"range": below_header(column), "rule": rule, "filteredRowsIncluded": True}}]

    requests: list[Json] = []
    size = current["properties"]["gridProperties"]
    if size["rowCount"] <= layout.header_row + 1:
        requests.append({"appendDimension": {"sheetId": tab, "dimension": "ROWS", "length": 100}})
    if not size.get("frozenRowCount"):
        frozen = {"sheetId": tab, "gridProperties": {"frozenRowCount": layout.header_row + 1}}
        requests.append({"updateSheetProperties": {"properties": frozen, "fields": "gridProperties.frozenRowCount"}})
    for column, note in HEADER_NOTES.items():
        if column in layout.at and "note" not in cell(0, column):
            start = {"sheetId": tab, "rowIndex": layout.header_row, "columnIndex": layout.at[column]}
            noted = {"note": note.format_map({word.value: words.spelling(word) for word in Word})}
            requests.append({"updateCells": {"start": start, "rows": [{"values": [noted]}], "fields": "note"}})
    choices = [{"userEnteredValue": text} for word in Word if (text := words.spelling(word))]
    drop_down = {"condition": {"type": "ONE_OF_LIST", "values": choices}, "showCustomUi": True, "strict": False}
    if _may_replace(cell(1, Column.STATUS).get("dataValidation"), choices):
        requests += validation(Column.STATUS, drop_down)
    if checkboxes and "dataValidation" not in cell(1, Column.APPROVED):
        requests += validation(Column.APPROVED, {"condition": {"type": "BOOLEAN"}})
    requests += _colours(below_header(Column.STATUS), current.get("conditionalFormats", []), words)
    protected = {item.get("description") for item in current.get("protectedRanges", [])}
    for column in (Column.ROW_ID, Column.URL, Column.NOTE, Column.WRITE_TOKEN):
        if (description := f"sheetcast writes {column}") not in protected:
            requests.append(_warning(below_header(column), description))
    if "note" not in cell(0, Column.WRITE_TOKEN):
        requests.append(_columns(tab, layout.at[Column.WRITE_TOKEN], {"hiddenByUser": True}))
    return requests


def new_renders_tab(tab: int, title: str, grid: Grid) -> Iterator[Json]:
    yield from _new_shown_tab(tab, title, grid, RENDERS_HEADER_ROW)
    yield _bold({"sheetId": tab, "endRowIndex": RENDERS_HEADER_ROW, "startColumnIndex": 0, "endColumnIndex": 1})
    for column, pixels in enumerate((150, 280, 90, 150, 160, 240, 480)):
        yield _columns(tab, column, {"pixelSize": pixels})


def new_list_tab(tab: int, title: str, grid: Grid) -> Iterator[Json]:
    yield from _new_shown_tab(tab, title, grid, 0)
    for column, header in enumerate(grid[0] if grid else ()):
        yield _columns(tab, column, {"pixelSize": 300 if header.casefold() in _WIDE else 160})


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
    """In a Table, such a column refuses validation, and the whole request with it."""
    return {
        table["range"].get("startColumnIndex", 0) + column.get("columnIndex", 0)
        for table in current.get("tables", [])
        for column in table.get("columnProperties", [])
        if "columnType" in column
    }


def _may_replace(rule: Json | None, choices: list[Json]) -> bool:
    """A drop-down that lacks just one of our words, and has no others, is one that an earlier `setup` made."""
    if rule is None:
        return True
    offered = rule.get("condition", {}).get("values", [])
    return not rule.get("strict") and len(offered) == len(choices) - 1 and all(word in choices for word in offered)


def _colours(where: Json, rules: list[Json], words: Words) -> Iterator[Json]:
    """After the editors' rules, so theirs win."""
    conditions = [rule.get("booleanRule", {}).get("condition") for rule in rules]
    for word, (red, green, blue) in _COLOURS.items():
        condition = {"type": "TEXT_EQ", "values": [{"userEnteredValue": words.spelling(word)}]}
        if condition not in conditions:
            look = {"backgroundColor": {"red": red, "green": green, "blue": blue}}
            rule = {"ranges": [where], "booleanRule": {"condition": condition, "format": look}}
            yield {"addConditionalFormatRule": {"rule": rule, "index": len(rules)}}


def _warning(where: Json, description: str) -> Json:
    return {"addProtectedRange": {"protectedRange": {"range": where, "description": description, "warningOnly": True}}}


def _columns(tab: int, column: int, properties: Json) -> Json:
    where = {"sheetId": tab, "dimension": "COLUMNS", "startIndex": column, "endIndex": column + 1}
    return {"updateDimensionProperties": {"range": where, "properties": properties, "fields": ",".join(properties)}}
