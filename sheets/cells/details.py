"""What has been learnt of cells beyond their text: links, dates, ticks and formulas."""

from collections.abc import Iterable
from typing import NamedTuple

from core.model.columns import COLUMNS, OURS, Column
from sheets.cells.columns import LaneUrl, Layout


class CellDetails(NamedTuple):
    """What a cell holds beyond the text that it shows."""

    text: str
    computed: bool = False
    """Whether a formula gives the text, in this cell or in one that spills into it."""
    link: str = ""
    """The address that the cell links to. Several addresses have spaces between them."""
    number: float | None = None
    ticked: bool | None = None
    formula: str = ""


_BLANK = CellDetails("")
# Our own columns are among them because we must not write over a formula.
_KEPT = {column for column, spec in COLUMNS.items() if spec.type.hides_details or spec.is_ours} - {Column.WRITE_TOKEN}


class Details:
    """The details of the cells read so far. They are kept by row id and text, since rows move and cells change."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, Column | LaneUrl, str], CellDetails] = {}
        self._formulas: dict[str, frozenset[str]] = {}

    def learn(self, layout: Layout, rows: Iterable[list[CellDetails]]) -> None:
        """Keep the details of those rows that have an id."""
        places: list[tuple[Column | LaneUrl, int]] = [item for item in layout.at.items() if item[0] in _KEPT]
        places += layout.lane_urls.items()
        headers = [header.strip() for header in layout.header]
        # Most rows have their formulas in the same columns, and share one set.
        shared: dict[frozenset[str], frozenset[str]] = {}
        for cells in rows:
            by_column = {column: cells[index] if index < len(cells) else _BLANK for column, index in places}
            row_id = by_column[Column.ROW_ID].text.strip()
            if not row_id:
                continue
            computed = frozenset(header for header, cell in zip(headers, cells, strict=False) if cell.computed)
            self._formulas[row_id] = shared.setdefault(computed, computed)
            for column, cell in by_column.items():
                self._cells[row_id, column, cell.text.strip()] = cell

    def of(self, row_id: str, column: Column | LaneUrl, text: str) -> CellDetails | None:
        """Return a cell's details, or None if they have not been read since it came to show this text."""
        return self._cells.get((row_id, column, text))

    def formulas(self, row_id: str) -> frozenset[str]:
        """Return the headers of the row's cells that are computed."""
        return self._formulas.get(row_id, frozenset())

    def forget(self) -> None:
        """Drop the details of the editors' cells, since a link or a date can change under the same text.

        Which cells are formulas is still remembered.
        """
        for row_id, column, text in list(self._cells):
            if isinstance(column, Column) and column not in OURS:
                del self._cells[row_id, column, text]
