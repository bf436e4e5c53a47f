"""A write as the journal keeps it. Each written row gets a write token, which shows later where it landed."""

import json
import secrets
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from core.model.columns import Column
from sheets.cells.columns import Grid, Layout, as_shown, cell_at
from sheets.tables.base import CellWrites

Texts = dict[int, dict[int, str]]
"""The texts of some cells, by row and then column."""


@dataclass(frozen=True)
class Write:
    """One write to the Topics tab, with the read that it was aimed by."""

    token: str
    grid: Grid
    """The tab as it was read just before. It is empty once the write is overdue."""
    header_row: int
    at: Mapping[str, int]
    """The place of each of our columns in that read."""
    cells: Texts
    """What was written, the write tokens included."""
    overdue: bool = False
    """Whether the write's work has been done again, so that no place is the right one for it any more."""

    @classmethod
    def of(cls, grid: Grid, layout: Layout, cells: CellWrites) -> "Write":
        """Make a write with a new token, and add that token to each row of `cells`."""
        token = "w" + secrets.token_hex(4)
        for row, values in cells.items():
            column = layout.at[Column.WRITE_TOKEN]
            # The column's own header must stay, and shows as well as a token where the write went.
            values[column] = layout.header[column] if row == layout.header_row else f"{token}.{row}"
        written = {row: {column: as_shown(value) for column, value in values.items()} for row, values in cells.items()}
        return cls.with_token(token, grid, layout, written)

    @classmethod
    def with_token(cls, token: str, grid: Grid, layout: Layout, cells: Texts) -> "Write":
        return cls(token, grid, layout.header_row, {column.value: at for column, at in layout.at.items()}, cells)

    def pack(self) -> bytes:
        """Return the write as the ledger stores it."""
        cells = [[row, list(values.items())] for row, values in self.cells.items()]
        parts = [self.grid, self.header_row, self.at, cells, self.overdue]
        return zlib.compress(json.dumps(parts).encode(), 1)

    @classmethod
    def unpack(cls, token: str, body: bytes) -> "Write":
        grid, header_row, at, cells, overdue = json.loads(zlib.decompress(body))
        return cls(token, grid, header_row, at, {row: dict(values) for row, values in cells}, overdue)

    def landed_well(self, echo: Mapping[int, list[str]]) -> bool:
        """Return whether the header and each written row came back as they were read, plus our cells."""
        for row in (self.header_row, *self.cells):
            before, after, ours = self.before(row), echo.get(row, []), self.cells.get(row, {})
            for column in range(max(len(before), len(after), max(ours, default=0) + 1)):
                if cell_at(after, column) != ours.get(column, cell_at(before, column)):
                    return False
        return True

    def before(self, row: int | None) -> list[str]:
        """Return a row as it was read before the write."""
        return self.grid[row] if row is not None and row < len(self.grid) else []
