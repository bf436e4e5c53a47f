"""What has been learnt of cells beyond their text: links, dates, ticks and formulas."""

from collections.abc import Iterable

from core.model.columns import OURS, Column
from sheets.cells.columns import LaneUrl, Layout
from sheets.tables.base import CellDetails

_PROSE = (Column.TOPIC, Column.TITLE, Column.DESCRIPTION, Column.CAPTION, Column.TAGS, Column.WRITE_TOKEN)
_BLANK = CellDetails("")


class Details:
    """Kept by row id and shown text, since rows move and cells change."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, Column | LaneUrl, str], CellDetails] = {}
        self._formulas: dict[str, frozenset[str]] = {}

    def learn(self, layout: Layout, rows: Iterable[list[CellDetails]]) -> None:
        places: list[tuple[Column | LaneUrl, int]] = [*layout.at.items(), *layout.lane_urls.items()]
        columns = {column: index for column, index in places if column not in _PROSE}
        headers = [header.strip() for header in layout.header]
        # Most rows have their formulas in the same columns, and share one set.
        shared: dict[frozenset[str], frozenset[str]] = {}
        for cells in rows:
            known = {column: cells[index] if index < len(cells) else _BLANK for column, index in columns.items()}
            if row_id := known[Column.ROW_ID].text.strip():
                computed = frozenset(header for header, cell in zip(headers, cells, strict=False) if cell.computed)
                self._formulas[row_id] = shared.setdefault(computed, computed)
                self._cells |= {(row_id, column, cell.text.strip()): cell for column, cell in known.items()}

    def of(self, row_id: str, column: Column | LaneUrl, text: str) -> CellDetails | None:
        return self._cells.get((row_id, column, text))

    def formulas(self, row_id: str) -> frozenset[str]:
        """The headers of the row's cells that are computed."""
        return self._formulas.get(row_id, frozenset())

    def forget(self) -> None:
        """A link or a date can change under the same text. Which cells are formulas is kept."""
        for key in [key for key in self._cells if isinstance(key[1], Column) and key[1] not in OURS]:
            del self._cells[key]
