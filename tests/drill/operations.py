"""Google Sheets' own operations, each on a random range of a grid. They know nothing of what the cells mean.

A range lies under the header and within the columns that an editor can see. Whole columns take their headers along.
"""

HIDDEN = "sheetcast"


class Operations:
    def __init__(self, grid, older, rng):
        """`older` is a copy of the grid from some time before."""
        self._grid, self._older, self._rng = grid, older, rng

    def perform(self, name):
        self._square_off()
        getattr(self, name.replace(" ", "_"))()
        self._square_off()

    def clear(self):
        self._paste(*self._range(), lambda row, column: "")

    def insert_cells_and_shift_down(self):
        rows, columns = self._range()
        self._grid += [[""] * len(self._grid[0]) for _ in rows]
        self._shift(range(rows.start, len(self._grid)), columns, -len(rows))

    def delete_cells_and_shift_up(self):
        rows, columns = self._range()
        self._shift(range(rows.start, len(self._grid)), columns, len(rows))

    def insert_cells_and_shift_right(self):
        rows, columns = self._range()
        for row in rows:
            self._grid[row][columns.start : columns.start] = [""] * len(columns)

    def delete_cells_and_shift_left(self):
        rows, columns = self._range()
        for row in rows:
            del self._grid[row][columns.start : columns.stop]

    def sort_some_columns(self):
        rows, columns = range(1, len(self._grid)), self._range()[1]
        key, is_descending = self._rng.choice(columns), self._rng.random() < 0.5
        copies = [list(self._grid[row]) for row in rows]
        filled = sorted((cells for cells in copies if cells[key]), key=lambda cells: cells[key], reverse=is_descending)
        ordered = [*filled, *(cells for cells in copies if not cells[key])]
        self._paste(rows, columns, lambda row, column: ordered[row - 1][column])

    def fill_down(self):
        rows, columns = self._range(at_least=2)
        first = list(self._grid[rows.start])
        self._paste(rows, columns, lambda row, column: first[column])

    def cut_and_paste(self):
        """The range lands higher or lower in its own columns, and may land under the last row."""
        rows, columns = self._range()
        cut, top = [list(self._grid[row]) for row in rows], self._rng.randint(1, len(self._grid))
        self._paste(rows, columns, lambda row, column: "")
        self._paste(range(top, top + len(rows)), columns, lambda row, column: cut[row - top][column])

    def paste_an_older_copy(self):
        """Half the time it is the whole of the old tab."""
        older, (rows, columns) = self._older, self._range()
        if self._rng.random() < 0.5:
            rows, columns = range(1, len(older)), range(len(older[0]))
        rows = range(min(rows.start, len(older) - 1), min(rows.stop, len(older)))
        columns = range(columns.start, min(columns.stop, len(self._grid[0])))
        self._paste(rows, columns, lambda row, column: "".join(older[row][column : column + 1]))

    def delete_rows(self):
        rows, _ = self._range()
        del self._grid[rows.start : rows.stop]

    def duplicate_rows(self):
        rows, _ = self._range()
        self._grid[rows.stop : rows.stop] = [list(self._grid[row]) for row in rows]

    def delete_columns(self):
        _, columns = self._range()
        for cells in self._grid:
            del cells[columns.start : columns.stop]

    def duplicate_columns(self):
        _, columns = self._range()
        for cells in self._grid:
            cells[columns.stop : columns.stop] = cells[columns.start : columns.stop]

    def _range(self, at_least=1):
        """Return some rows and some columns. One column is the likeliest width, and all heights are as likely."""
        header = self._grid[0]
        visible = max(1, header.index(HIDDEN) if HIDDEN in header else len(header))
        while len(self._grid) <= at_least:
            self._grid.append([""] * len(header))
        height = self._rng.randint(at_least, len(self._grid) - 1)
        width = min(visible, self._rng.choice((1, 1, 1, 2, 3, self._rng.randint(1, visible))))
        top, left = self._rng.randint(1, len(self._grid) - height), self._rng.randint(0, visible - width)
        return range(top, top + height), range(left, left + width)

    def _paste(self, rows, columns, value_at):
        self._grid += [[""] * len(self._grid[0]) for _ in range(rows.stop - len(self._grid))]
        for row in rows:
            for column in columns:
                self._grid[row][column] = value_at(row, column)

    def _shift(self, rows, columns, down):
        before = [list(cells) for cells in self._grid]
        self._paste(rows, columns, lambda row, column: before[row + down][column] if row + down in rows else "")

    def _square_off(self):
        width = max(map(len, self._grid))
        self._grid[:] = [[*cells, *[""] * (width - len(cells))] for cells in self._grid]


OPERATIONS = (
    "clear",
    "insert cells and shift down",
    "delete cells and shift up",
    "insert cells and shift right",
    "delete cells and shift left",
    "sort some columns",
    "fill down",
    "cut and paste",
    "paste an older copy",
    "delete rows",
    "duplicate rows",
    "delete columns",
    "duplicate columns",
)
