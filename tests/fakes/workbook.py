"""A spreadsheet as its editors see it. Their rows and columns count from 1; `Tab.grid` counts from 0."""

from dataclasses import dataclass
from functools import wraps


@dataclass(frozen=True)
class Cell:
    """More than its text: a formula's result, a link, a smart chip, or a date with its serial number."""

    text: str
    formula: str | None = None
    link: str | None = None
    chip: str | None = None
    number: float | None = None


def shown(cell):
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Cell):
        return cell.text
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return "" if cell is None else str(cell).removesuffix(".0")


def trimmed(items):
    while items and not items[-1]:
        items.pop()
    return items


def _locked(method):
    @wraps(method)
    def move(self, *arguments, **options):
        with self._lock:
            return method(self, *arguments, **options)

    return move


class Tab:
    def __init__(self, lock, sheet_id, title, rows=()):
        self._lock, self.id, self.title = lock, sheet_id, title
        self.grid = [list(row) for row in rows]
        self.row_count = max(1000, len(self.grid))
        self.column_count = max(26, max(map(len, self.grid), default=0))
        self.hidden = False
        self.frozen = {}
        self.styling = []
        self.tables, self.filtered_out = [], set()

    def make_table(self, **types):
        """Format > Convert to table, with a type for each header given."""
        columns = [{"columnIndex": self._index(header), "columnType": kind} for header, kind in types.items()]
        where = {"sheetId": self.id, "endRowIndex": len(self.grid), "endColumnIndex": len(self.grid[0])}
        self.tables.append({"range": where, "columnProperties": columns})

    def validation(self, row, column):
        """The rule on a cell. `filtered_out` holds the rows that a filter hid when the rules were set."""
        rules = [
            body["rule"]
            for request in self.styling
            if (body := request.get("setDataValidation"))
            and body["range"].get("startColumnIndex", 0) == self._index(column)
            and body["range"].get("startRowIndex", 0) < row
            and (row not in self.filtered_out or body.get("filteredRowsIncluded"))
        ]
        return rules[-1] if rules else None

    @_locked
    def rows(self):
        """The displayed text, ragged as the API gives it."""
        return trimmed([trimmed([shown(cell) for cell in row]) for row in self.grid])

    def records(self, header_row=1):
        header, *rows = self.rows()[header_row - 1 :] or [[]]
        return [{name: row[i] if i < len(row) else "" for i, name in enumerate(header) if name} for row in rows]

    @_locked
    def cell(self, row, column):
        """The displayed text."""
        return shown(self.at(row - 1, self._index(column)))

    @_locked
    def set(self, row, column, value):
        self.put(row - 1, self._index(column), value)

    @_locked
    def append(self, *rows):
        """Below the last row that holds anything. A row is a list, or a dict by header."""
        while self.grid and not any(map(shown, self.grid[-1])):
            self.grid.pop()
        self.grid += [self._cells(row) for row in rows]
        self.row_count = max(self.row_count, len(self.grid))

    @_locked
    def insert_row(self, before, row):
        cells = self._cells(row)
        self.grid += [[] for _ in range(before - 1 - len(self.grid))]
        self.grid.insert(before - 1, cells)
        self.row_count = max(self.row_count + 1, len(self.grid))

    @_locked
    def delete_row(self, number):
        del self.grid[number - 1 : number]
        self.row_count -= 1

    @_locked
    def insert_column(self, before, values=()):
        index = self._index(before)
        for row in self.grid:
            if len(row) > index:
                row.insert(index, "")
        self.column_count += 1
        for row, value in enumerate(values):
            self.put(row, index, value)

    @_locked
    def delete_column(self, column):
        index = self._index(column)
        for row in self.grid:
            del row[index : index + 1]
        self.column_count -= 1

    @_locked
    def sort(self, header, descending=False):
        """Sorts the rows below the header: numbers before text, and blanks last either way."""
        top, index = self._find(header) if isinstance(header, str) else (0, header - 1)

        def key(row):
            number = row[index].number if isinstance(row[index], Cell) else row[index]
            return (0, number) if type(number) in (int, float) else (1, shown(row[index]).casefold())

        filled, blank = [], []
        for row in self.grid[top + 1 :]:
            (filled if index < len(row) and shown(row[index]) else blank).append(row)
        self.grid[top + 1 :] = sorted(filled, key=key, reverse=descending) + blank

    def rename(self, title):
        self.title = title

    def at(self, row, column):
        return self.grid[row][column] if row < len(self.grid) and column < len(self.grid[row]) else ""

    def put(self, row, column, value):
        self.grid += [[] for _ in range(row + 1 - len(self.grid))]
        cells = self.grid[row]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = value
        self.row_count, self.column_count = max(self.row_count, row + 1), max(self.column_count, column + 1)

    def _find(self, header):
        """A header is the topmost cell with that text, so that a banner may stand above it."""
        for number, row in enumerate(self.grid[:20]):
            if header in (texts := [shown(cell) for cell in row]):
                return number, texts.index(header)
        raise KeyError(f"{self.title} has no column {header!r}")

    def _index(self, column):
        return self._find(column)[1] if isinstance(column, str) else column - 1

    def _cells(self, row):
        if isinstance(row, dict):
            placed = {self._index(column): value for column, value in row.items()}
            row = [placed.get(index, "") for index in range(max(placed, default=-1) + 1)]
        self.column_count = max(self.column_count, len(row))
        return list(row)


class Book:
    def __init__(self, lock, book_id, title, time_zone):
        self._lock, self.id, self.title, self.time_zone = lock, book_id, title, time_zone
        self.tabs = []
        self.shared, self.read_only, self.is_xlsx = True, False, False
        self._made = 0

    def tab(self, title):
        return {tab.title: tab for tab in self.tabs}[title]

    @_locked
    def add_tab(self, title, rows=()):
        self.tabs.append(Tab(self._lock, self._made * 100_003, title, rows))
        self._made += 1
        return self.tabs[-1]

    @_locked
    def delete_tab(self, title):
        self.tabs.remove(self.tab(title))
