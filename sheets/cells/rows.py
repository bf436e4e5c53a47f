"""One read of the Topics tab, as rows."""

import hashlib
import json
import re
import secrets
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import cached_property

from core.model.columns import Column, Status
from core.queue.facts import RowFacts
from core.queue.links import links_in
from sheets.cells.columns import Grid, LaneUrl, Layout, Row, Words, cell_at, patched
from sheets.cells.details import CellDetails, Details
from sheets.cells.reader import CellReader, RowCheck

__all__ = ["Row", "Sheet", "new_row_id"]

MakeRowCheck = Callable[[Sequence[Row], Layout, Words, tzinfo], RowCheck]
"""A function that is given all the rows of a sheet, and returns a check for any one of them."""

# With a letter first and no vowels, a spreadsheet takes an id for neither a number nor a date.
_ID_CHARACTERS = "bcdfghjkmnpqrstvwxz23456789"
_OUR_ID = re.compile(f"r[{_ID_CHARACTERS}]{{9}}")
_MOST_LINES_ABOVE = 200


def new_row_id() -> str:
    return "r" + "".join(secrets.choice(_ID_CHARACTERS) for _ in range(9))


class Sheet:
    """The rows of a grid that hold a topic. `cells` reads what each of them says."""

    def __init__(
        self, grid: Grid, layout: Layout, words: Words, zone: tzinfo, details: Details, make_check: MakeRowCheck
    ) -> None:
        self.grid, self.layout, self.words, self.zone = grid, layout, words, zone
        self._details, self._make_check = details, make_check
        self._url_at = layout.at.get(Column.URL)

        # A sort that takes the header along leaves rows above it. Those that we have dealt with are still ours.
        above = list(self._read_rows(range(layout.header_row)))
        self.unread_above_header = [row.topic for row in above if not self._is_known(row)][-_MOST_LINES_ABOVE:]
        self.rows = [*filter(self._is_known, above), *self._read_rows(range(layout.header_row + 1, len(grid)))]
        self.by_id: dict[str, Row] = {}
        """The first row with each id."""
        self.repeats: dict[str, list[Row]] = {}
        """All the rows with an id that more than one row has."""
        for row in self.rows:
            if row.id:
                first = self.by_id.setdefault(row.id, row)
                if first is not row:
                    self.repeats.setdefault(row.id, [first]).append(row)

        self.cells = CellReader(layout, words, zone, details, make_check(self.rows, layout, words, zone))
        self.names = self.cells.names
        self.their_headers = self.cells.editors_columns
        """The places of the columns that sheetcast doesn't write, by header."""
        self.formula_columns = frozenset[str]()
        """The headers of the editors' columns that hold only formulas."""
        self.first_names: Mapping[str, str] = {}
        """What each of the editors' headers was called when it was first seen."""
        self.facts: dict[int, RowFacts] = {}
        """The facts of the rows that have been examined so far, by their places."""

    def _read_rows(self, places: range) -> Iterator[Row]:
        # This runs for every row of a long sheet, so all that it needs is looked up beforehand.
        meaning, header = self.words.meaning, self.layout.header
        id_at, topic_at, status_at, title_at, file_at = map(
            self.layout.at.get, (Column.ROW_ID, Column.TOPIC, Column.STATUS, Column.TITLE, Column.FILE)
        )
        topic_header = cell_at(header, topic_at).strip()
        for place in places:
            cells = self.grid[place]
            topic = cell_at(cells, topic_at).strip()
            if not (topic or cell_at(cells, title_at).strip() or cell_at(cells, file_at).strip()):
                continue  # A row with only a checkbox or a status counts as empty.
            if topic == topic_header and _repeats_header(cells, header):
                continue
            yield Row(place, cell_at(cells, id_at).strip(), topic, meaning(cell_at(cells, status_at)), cells)

    def _is_known(self, row: Row) -> bool:
        """Return whether sheetcast has dealt with this row before."""
        if not row.id:
            return False
        status = self.text(row, Column.STATUS)
        has_our_word = status and (row.word is not Status.HOLD or status.casefold() == Status.HOLD)
        return bool(has_our_word or _OUR_ID.fullmatch(row.id) or self.text(row, Column.WRITE_TOKEN))

    def row_at(self, place: int) -> Row:
        return self.rows[bisect_left(self.rows, place, key=lambda row: row.at)]

    def with_cells(self, cells: Mapping[int, Mapping[int, str | bool]]) -> "Sheet":
        """Return the sheet as it reads once these values, given by row and then column, have been written."""
        sheet = Sheet(patched(self.grid, cells), self.layout, self.words, self.zone, self._details, self._make_check)
        sheet.formula_columns, sheet.first_names = self.formula_columns, self.first_names
        sheet.facts = {place: facts for place, facts in self.facts.items() if place not in cells}
        return sheet

    def text(self, row: Row, column: Column | LaneUrl) -> str:
        return cell_at(row.cells, self.layout.place(column)).strip()

    def details(self, row: Row, column: Column | LaneUrl) -> CellDetails:
        return self.cells.details(row, column)

    def has_details(self, row: Row, column: Column | LaneUrl) -> bool:
        return self.cells.has_details(row, column)

    def fields(self, row: Row) -> dict[str, str]:
        return self.cells.fields(row)

    def formulas(self, row: Row) -> frozenset[str]:
        """Return the headers of the row's cells that are computed."""
        return self._details.formulas(row.id)

    def links(self, row: Row) -> list[str]:
        """Return the links to posts in the row's `url` cell."""
        return links_in(self.cells.link(row, Column.URL)) if cell_at(row.cells, self._url_at) else []

    def approval(self, row: Row, approved: bool) -> str | bool:
        """Return the value to write that gives or clears approval. A checkbox stays a checkbox."""
        text = self.text(row, Column.APPROVED)
        is_checkbox = self.details(row, Column.APPROVED).ticked is not None or text in ("TRUE", "FALSE")
        return approved if approved or is_checkbox else ""

    @cached_property
    def own_headers(self) -> Mapping[str, int]:
        """The places of the editors' columns that sheetcast doesn't know, by header."""
        known = {*self.layout.at.values(), *self.layout.lane_captions.values()}
        return {header: index for header, index in self.their_headers.items() if index not in known}

    def own_cells(self, row: Row) -> dict[str, str]:
        """Return what is typed, and not computed, in the columns that sheetcast doesn't know."""
        formulas = self.formulas(row)
        return {name: cell_at(row.cells, at).strip() for name, at in self.own_headers.items() if name not in formulas}

    def is_recomputed(self, row: Row) -> bool:
        """Return whether the row's fingerprint takes in a formula, from a column where other rows have typed text."""
        return any(name in self.own_headers and name not in self.formula_columns for name in self.formulas(row))

    def fingerprint(self, row: Row) -> str:
        """Return a hash of what the row says."""
        left_out = {self.layout.name(Column.APPROVED), *self.formula_columns}
        filled = sorted(
            (self.first_names.get(name, name).casefold(), text)
            for name, text in self.cells.fields(row).items()
            if text and name not in left_out
        )
        return hashlib.sha256(json.dumps(filled).encode()).hexdigest()[:32]


def _repeats_header(cells: Sequence[str], header: Sequence[str]) -> bool:
    return all(cell in ("", name) for cell, name in zip(cells, header, strict=False))
