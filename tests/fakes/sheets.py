"""Sheets v4."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from tests.fakes.sheets_batch import Batch, formula, invalid, properties
from tests.fakes.wire import Refusal, make_id, masked, parse_mask
from tests.fakes.workbook import Book, Cell, Tab, shown, trimmed

__all__ = ["Cell", "Sheets"]

_RANGE = re.compile(r"(?:'((?:[^']|'')+)'|([^'!]+))(?:!(.+))?", re.DOTALL)
_CORNERS = re.compile(r"([A-Z]{0,3})([1-9]\d*)?(?::([A-Z]{0,3})([1-9]\d*)?)?")
_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}
_STATUSES |= {429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}


class Area(NamedTuple):
    """Counted from 0, ends excluded."""

    tab: Tab
    top: int
    left: int
    bottom: int
    right: int

    def cells(self):
        left, right = self.left, self.right
        return (row[left:right] for row in self.tab.grid[self.top : self.bottom])

    def __str__(self):
        title = self.tab.title if self.tab.title.isalnum() else "'{}'".format(self.tab.title.replace("'", "''"))
        return f"{title}!{_letters(self.left + 1)}{self.top + 1}:{_letters(self.right)}{self.bottom}"


def _letters(number):
    return _letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def _number(letters):
    return _number(letters[:-1]) * 26 + ord(letters[-1]) - 64 if letters else 0


def _area(book, text):
    named = _RANGE.fullmatch(text)
    title = named and (named[2] or named[1].replace("''", "'")).casefold()
    tab = next((tab for tab in book.tabs if tab.title.casefold() == title), None)
    if not (tab and (corners := _CORNERS.fullmatch(named[3] or ":"))):
        raise invalid(f"Unable to parse range: {text}")
    left, top, right, bottom = corners.groups()
    if right is None:
        right, bottom = left, top
    top, left = int(top or 1) - 1, _number(left or "A") - 1
    rows, columns = tab.row_count, tab.column_count
    if top >= rows or left >= columns:
        raise invalid(f"Range ({text}) exceeds grid limits. Max rows: {rows}, max columns: {columns}")
    return Area(tab, top, left, min(int(bottom or rows), rows), min(_number(right) or columns, columns))


def _unformatted(cell):
    if isinstance(cell, Cell):
        return cell.text if cell.number is None else cell.number
    return "" if cell is None else cell


def _as_entered(cell):
    return (isinstance(cell, Cell) and cell.formula) or _unformatted(cell)


def _cell_data(cell):
    if cell == "" or cell is None:
        return {}
    value = _unformatted(cell)
    typed = {{str: "stringValue", bool: "boolValue"}.get(type(value), "numberValue"): value}
    data = {"userEnteredValue": typed, "effectiveValue": typed, "formattedValue": shown(cell)}
    if isinstance(cell, Cell):
        if not cell.text:
            del data["formattedValue"]
        if cell.formula:
            data["userEnteredValue"] = {"formulaValue": cell.formula}
        if cell.link:
            data["hyperlink"] = cell.link
        if cell.link and not cell.formula:
            data["textFormatRuns"] = [{"format": {"link": {"uri": cell.link}}}]
        if cell.chip:
            data["chipRuns"] = [{"chip": {"richLinkProperties": {"uri": cell.chip}}}]
    return data


def _rules(tab):
    found = {
        "conditionalFormats": [body["rule"] for body in _styled(tab, "addConditionalFormatRule")],
        "protectedRanges": [body["protectedRange"] for body in _styled(tab, "addProtectedRange")],
        "tables": tab.tables,
    }
    return {key: rules for key, rules in found.items() if rules}


def _styled(tab, kind):
    return [request[kind] for request in tab.styling if kind in request]


def _look(tab, row, column):
    look = {}
    for body in _styled(tab, "updateCells"):
        if (body["start"].get("rowIndex", 0), body["start"].get("columnIndex", 0)) == (row, column):
            look |= body["rows"][0]["values"][0]
    for body in _styled(tab, "repeatCell"):
        if body["range"].get("startColumnIndex") == column and body["range"].get("startRowIndex", 0) <= row:
            look |= body["cell"]
    if rule := tab.validation(row + 1, column + 1):
        look["dataValidation"] = rule
    return look


def _grid_data(area, mask):
    """`mask` is the cells' own. Plain text, which is nearly every cell, is masked without a walk."""
    plain = masked(_cell_data("x"), mask)
    formatted = "formattedValue" in plain
    typed = [key for key in ("userEnteredValue", "effectiveValue") if plain.get(key)]

    def render(cell):
        if not (cell and type(cell) is str):
            return masked(_cell_data(cell), mask)
        data = {"formattedValue": cell} if formatted else {}
        for key in typed:
            data[key] = {"stringValue": cell}
        return data

    rows = (trimmed([render(cell) for cell in row]) for row in area.cells())
    if "note" in mask or "dataValidation" in mask:
        columns = range(area.left, area.right)
        rows = (trimmed([masked(_look(area.tab, r, c), mask) for c in columns]) for r in range(area.top, area.bottom))
    row_data = trimmed([{"values": values} if values else {} for values in rows])
    data = {"startRow": area.top, "startColumn": area.left, "rowData": row_data}
    return {key: value for key, value in data.items() if value}


def _spreadsheet(book, ranges, with_grid, mask):
    """With ranges, only their tabs are listed. A mask overrides `with_grid`."""
    areas = [_area(book, text) for text in ranges] or [
        Area(tab, 0, 0, tab.row_count, tab.column_count) for tab in book.tabs
    ]
    cell_mask = {}
    if mask is not None:
        with_grid = not mask or ("sheets" in mask and (not mask["sheets"] or "data" in mask["sheets"]))
        # Taken out of the mask, so that the cells aren't walked a second time.
        cell_mask = mask.get("sheets", {}).get("data", {}).get("rowData", {}).pop("values", {})
    sheets = []
    for tab in book.tabs:
        if own := [area for area in areas if area.tab is tab]:
            sheets.append({"properties": properties(book, tab), **_rules(tab)})
            if with_grid:
                sheets[-1]["data"] = [_grid_data(area, cell_mask) for area in own]
    facts = {"title": book.title, "locale": "en_US", "timeZone": book.time_zone}
    return {"spreadsheetId": book.id, "properties": facts, "sheets": sheets}


def _as_typed(value):
    """What USER_ENTERED makes of a value."""
    if not isinstance(value, str):
        return value
    if value.startswith("="):
        return formula(value)
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return float(value)
    return {"TRUE": True, "FALSE": False}.get(value.upper(), value.removeprefix("'"))


class Sheets:
    name = "sheets"

    def __init__(self, cloud):
        self._cloud, self._recent = cloud, defaultdict(list)
        self.books = {}
        self.quota_per_minute = None
        book = "/v4/spreadsheets/([^/:]+)"
        self.routes = [
            ("GET", book, "spreadsheets.get", False, self._get),
            ("POST", book + ":batchUpdate", "spreadsheets.batchUpdate", True, self._batch_update),
            ("GET", book + "/values:batchGet", "values.batchGet", False, self._batch_get),
            ("POST", book + "/values:batchGetByDataFilter", "values.batchGetByDataFilter", False, self._get_tabs),
            ("GET", book + "/values/(.+)", "values.get", False, self._values),
            ("PUT", book + "/values/(.+)", "values.update", True, self._update_values),
            ("POST", book + "/values:batchUpdate", "values.batchUpdate", True, self._batch_update_values),
            ("*", book + ".*", "unsupported", False, self._unsupported),
        ]

    def create(self, tabs=None, time_zone="Etc/GMT", title="Videos"):
        book = Book(self._cloud.lock, make_id("1s", len(self.books), 44), title, time_zone)
        for name, rows in (tabs or {"Sheet1": []}).items():
            book.add_tab(name, rows)
        self.books[book.id] = book
        return book

    def copy(self, book):
        """As File > Make a copy: a new spreadsheet id, and the same tab ids."""
        with self._cloud.lock:
            twin = self.create({tab.title: tab.grid for tab in book.tabs}, book.time_zone, f"Copy of {book.title}")
            for tab, source in zip(twin.tabs, book.tabs, strict=True):
                vars(tab).update(vars(source), grid=tab.grid, styling=list(source.styling))
            twin._made = book._made
            return twin

    def error(self, reply):
        status = reply.reason or _STATUSES.get(reply.status, "INTERNAL")
        return {"error": {"code": reply.status, "message": reply.message or status, "status": status}}

    def handle(self, handler, call, book_id, *arguments):
        self._spend(call)
        if not (book := self.books.get(book_id)):
            raise Refusal(404, message="Requested entity was not found.")
        if not book.shared or (book.read_only and call.mutates):
            raise Refusal(403, message="The caller does not have permission")
        if book.is_xlsx:
            raise Refusal(400, "FAILED_PRECONDITION", "This operation is not supported for this document")
        mask = parse_mask(call.query["fields"]) if "fields" in call.query else None
        return masked(handler(call, book, mask, *arguments), mask)

    def _spend(self, call):
        if self.quota_per_minute is None:
            return
        now, recent = self._cloud.now(), self._recent[call.account, call.mutates]
        recent[:] = [moment for moment in recent if now - moment < timedelta(minutes=1)]
        if len(recent) >= self.quota_per_minute:
            kind = "Write" if call.mutates else "Read"
            raise Refusal(429, message=f"Quota exceeded for limit '{kind} requests per minute per user'.")
        recent.append(now)

    def _unsupported(self, *_):
        raise invalid("The fake does not support this call.")

    def _get(self, call, book, mask):
        return _spreadsheet(book, call.query.get("ranges", []), call.flag("includeGridData"), mask)

    def _batch_update(self, call, book, mask):
        body = call.body or {}
        if not body.get("requests"):
            raise invalid("Must specify at least one request.")
        with Batch(book) as batch:
            answer = {"spreadsheetId": book.id, "replies": [batch.apply(request) for request in body["requests"]]}
            if body.get("includeSpreadsheetInResponse"):
                ranges, with_grid = body.get("responseRanges", []), body.get("responseIncludeGridData")
                inner = mask and mask.get("updatedSpreadsheet")
                answer["updatedSpreadsheet"] = _spreadsheet(book, ranges, with_grid, inner)
        return answer

    def _batch_get(self, call, book, mask):
        ranges = [self._values(call, book, mask, text) for text in call.query.get("ranges", [])]
        return {"spreadsheetId": book.id, "valueRanges": ranges}

    def _get_tabs(self, call, book, mask):
        """Only filters that name a whole tab. Like Google, it leaves out an id of 0 and keeps no order."""
        found = []
        for asked in reversed(call.body["dataFilters"]):
            sheet_id = asked["gridRange"].get("sheetId", 0)
            if not (tab := next((tab for tab in book.tabs if tab.id == sheet_id), None)):
                raise invalid(f"No grid with id: {sheet_id}")
            values = self._values(call, book, mask, "'{}'".format(tab.title.replace("'", "''")))
            found.append(
                {"valueRange": values, "dataFilters": [{"gridRange": {"sheetId": sheet_id} if sheet_id else {}}]}
            )
        return {"spreadsheetId": book.id, "valueRanges": found}

    def _values(self, call, book, _mask, text):
        area, option = _area(book, text), call.query.get("valueRenderOption")
        render = {"UNFORMATTED_VALUE": _unformatted, "FORMULA": _as_entered}.get(option, shown)
        rows = [[cell if type(cell) is str else render(cell) for cell in row] for row in area.cells()]
        major = call.query.get("majorDimension", "ROWS")
        if major == "COLUMNS":
            width = max(map(len, rows), default=0)
            rows = [[row[index] if index < len(row) else "" for row in rows] for index in range(width)]
        for row in rows:
            while row and row[-1] == "":
                row.pop()
        return {"range": str(area), "majorDimension": major} | ({"values": rows} if trimmed(rows) else {})

    def _update_values(self, call, book, _mask, text):
        with Batch(book) as batch:
            return self._write(batch, book, call.body | {"range": text}, call.query["valueInputOption"])

    def _batch_update_values(self, call, book, _mask):
        with Batch(book) as batch:
            done = [self._write(batch, book, data, call.body["valueInputOption"]) for data in call.body["data"]]
        total = sum(item["updatedCells"] for item in done)
        return {"spreadsheetId": book.id, "totalUpdatedCells": total, "responses": done}

    def _write(self, batch, book, data, option):
        area, cells = _area(book, data["range"]), 0
        for down, values in enumerate(data["values"]):
            for across, value in enumerate(values):
                row, column = (across, down) if data.get("majorDimension") == "COLUMNS" else (down, across)
                if value is not None:
                    entered = value if option == "RAW" else _as_typed(value)
                    batch.write(area.tab, area.top + row, area.left + column, [entered])
                    cells += 1
        return {"spreadsheetId": book.id, "updatedRange": str(area), "updatedCells": cells}
