"""Writes to a spreadsheet, all or nothing: each change notes how to undo itself."""

from datetime import datetime, timedelta

from tests.fakes.wire import Refusal, parse_mask
from tests.fakes.workbook import Cell

STYLING = ("repeatCell", "setDataValidation", "addProtectedRange", "updateDimensionProperties")


def invalid(message):
    return Refusal(400, "INVALID_ARGUMENT", message)


def formula(text):
    """Formulas are kept, not worked out."""
    return Cell("#N/A", formula=text)


def properties(book, tab):
    grid = {"rowCount": tab.row_count, "columnCount": tab.column_count, **tab.frozen}
    facts = {"sheetId": tab.id, "title": tab.title, "index": book.tabs.index(tab), "sheetType": "GRID"}
    return facts | {"gridProperties": grid} | ({"hidden": True} if tab.hidden else {})


def _entered(data):
    if data.get("userEnteredFormat", {}).get("numberFormat", {}).get("type") == "DATE_TIME":
        serial = data["userEnteredValue"]["numberValue"]
        moment = datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(serial * 86400))
        return Cell(f"{moment:%Y-%m-%d %H:%M}", number=serial)
    match data.get("userEnteredValue", {}):
        case {"stringValue": str(value)} | {"boolValue": bool(value)} | {"numberValue": int(value) | float(value)}:
            return value
        case {"formulaValue": str(text)}:
            return formula(text)
        case other if other:
            raise invalid(f"Invalid value at 'user_entered_value': {other}")
    return ""


class Batch:
    def __init__(self, book):
        self._book, self._undo = book, []

    def __enter__(self):
        self._assign(self._book, "tabs", list(self._book.tabs))
        for tab in self._book.tabs:
            self._assign(tab, "row_count", tab.row_count)
            self._assign(tab, "column_count", tab.column_count)
        return self

    def __exit__(self, kind, error, _traceback):
        if error:
            for undo, *arguments in reversed(self._undo):
                undo(*arguments)
        if kind is KeyError:
            raise invalid(f"Invalid request: {error} is required.") from error

    def write(self, tab, row, column, values):
        """Side by side, from this column."""
        if not values:
            return
        if any(isinstance(value, str) and len(value) > 50_000 for value in values):
            raise invalid("Your input contains more than the maximum of 50000 characters in a single cell.")
        span = slice(column, column + len(values))
        tab.put(row, span.stop - 1, tab.at(row, span.stop - 1))
        self._undo.append((tab.grid[row].__setitem__, span, tab.grid[row][span]))
        tab.grid[row][span] = values

    def apply(self, request):
        if len(request) != 1:
            raise invalid("Invalid request: exactly one kind must be set.")
        [(kind, body)] = request.items()
        match kind:
            case "addSheet":
                return {kind: {"properties": self._add_sheet(body.get("properties", {}))}}
            case "deleteSheet":
                self._book.tabs.remove(self._tab(body))
            case "setBasicFilter":
                self._style(body["filter"]["range"], request)
            case "updateSheetProperties":
                self._set_properties(self._tab(body["properties"]), body["properties"], parse_mask(body["fields"]))
            case "updateCells":
                self._update_cells(request, body)
            case "appendDimension":
                self._grow(self._tab(body), body["dimension"], body["length"])
            case "insertDimension":
                self._insert(body["range"], body.get("inheritFromBefore"))
            case "addConditionalFormatRule":
                self._style(body["rule"]["ranges"][0], request)
            case _ if kind in STYLING:
                self._style(body.get("protectedRange", body)["range"], request)
            case _:
                raise invalid(f'Invalid JSON payload received. Unknown name "{kind}".')
        return {}

    def _assign(self, owner, name, value):
        self._undo.append((setattr, owner, name, getattr(owner, name)))
        setattr(owner, name, value)

    def _tab(self, place):
        for tab in self._book.tabs:
            if tab.id == place.get("sheetId", 0):
                return tab
        raise invalid(f"No grid with id: {place.get('sheetId', 0)}")

    def _style(self, place, request):
        tab = self._tab(place)
        column = place.get("startIndex" if place.get("dimension") == "COLUMNS" else "startColumnIndex", 0)
        self._inside(tab, place.get("startRowIndex", 0), column)
        typed = [typed["columnIndex"] for table in tab.tables for typed in table["columnProperties"]]
        if "setDataValidation" in request and column in typed:
            raise invalid("This operation is not allowed on cells in typed columns.")
        tab.styling.append(request)
        self._undo.append((tab.styling.pop,))

    def _inside(self, tab, row, column):
        if not (0 <= row < tab.row_count and 0 <= column < tab.column_count):
            limits = f"Max rows: {tab.row_count}, max columns: {tab.column_count}"
            raise invalid(f"Range ({tab.title}!R{row + 1}C{column + 1}) exceeds grid limits. {limits}")

    def _add_sheet(self, given):
        if any(tab.id == given.get("sheetId") for tab in self._book.tabs):
            raise invalid(f"Sheet with id {given['sheetId']} already exists.")
        tab = self._book.add_tab("")
        tab.id = given.get("sheetId", tab.id)
        self._set_properties(tab, {"title": f"Sheet{len(self._book.tabs)}"} | given, {})
        return properties(self._book, tab)

    def _set_properties(self, tab, given, mask):
        mask = mask or {name: {} for name in given}
        if "title" in mask:
            title = given["title"]
            if any(other is not tab and other.title.casefold() == title.casefold() for other in self._book.tabs):
                raise invalid(f'A sheet with the name "{title}" already exists. Please enter another name.')
            self._assign(tab, "title", title)
        if "hidden" in mask:
            self._assign(tab, "hidden", given.get("hidden", False))
        if "index" in mask:
            self._book.tabs.remove(tab)
            self._book.tabs.insert(given.get("index", 0), tab)
        if "gridProperties" in mask:
            grid = given.get("gridProperties", {})
            grid = {name: grid.get(name, 0) for name in mask["gridProperties"] or grid}
            rows, columns = grid.pop("rowCount", tab.row_count), grid.pop("columnCount", tab.column_count)
            if rows < tab.row_count or columns < tab.column_count:
                self._assign(tab, "grid", [row[:columns] for row in tab.grid[:rows]])
            tab.row_count, tab.column_count = rows, columns
            self._assign(tab, "frozen", {name: value for name, value in (tab.frozen | grid).items() if value})
            if rows <= tab.frozen.get("frozenRowCount", 0) or columns < 1:
                raise invalid("You can't freeze or delete all visible rows or columns on the sheet.")

    def _grow(self, tab, dimension, length):
        if length < 1 or dimension not in ("ROWS", "COLUMNS"):
            raise invalid("Must add at least one row or column.")
        if dimension == "ROWS":
            tab.row_count += length
        else:
            tab.column_count += length

    def _insert(self, span, inherits):
        tab, start, dimension = self._tab(span), span.get("startIndex", 0), span["dimension"]
        size, length = tab.row_count if dimension == "ROWS" else tab.column_count, span["endIndex"] - start
        if not (0 < start <= size if inherits else 0 <= start < size):
            raise invalid(f"range.startIndex {start} has nothing to inherit from in a grid of size {size}.")
        self._grow(tab, dimension, length)
        if dimension == "ROWS":
            grid = tab.grid[:start] + [[] for _ in range(length)] + tab.grid[start:]
        else:
            grid = [row[:start] + [""] * length + row[start:] if len(row) > start else row for row in tab.grid]
        self._assign(tab, "grid", grid)

    def _update_cells(self, request, body):
        place, mask = body.get("start") or body["range"], parse_mask(body["fields"])
        tab, rows = self._tab(place), [row.get("values", []) for row in body.get("rows", [])]
        top = place.get("rowIndex", place.get("startRowIndex", 0))
        left = place.get("columnIndex", place.get("startColumnIndex", 0))
        bottom, right = place.get("endRowIndex", tab.row_count), place.get("endColumnIndex", tab.column_count)
        height, width = len(rows), max(map(len, rows), default=0)
        self._inside(tab, top, left)
        self._inside(tab, top + max(height - 1, 0), left + max(width - 1, 0))
        if top + height > bottom or left + width > right:
            raise invalid("Attempting to write beyond the last requested row or column.")
        if mask.keys() - {"userEnteredValue", "userEnteredFormat"}:
            self._style(place, request)
        if mask and "userEnteredValue" not in mask:
            return
        if "range" in body:
            for row in range(top, min(bottom, len(tab.grid))):
                self.write(tab, row, left, [""] * len(tab.grid[row][left:right]))
        for row, cells in enumerate(rows, top):
            self.write(tab, row, left, [_entered(data) for data in cells])
