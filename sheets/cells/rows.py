"""The Topics tab as rows."""

import hashlib
import json
import re
import secrets
import weakref
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from functools import cached_property
from typing import NamedTuple

from core.model.columns import OURS, Column, Names, Word
from core.queue.facts import RowFacts
from core.queue.links import links_in
from sheets.cells.columns import Grid, LaneUrl, Layout, Words, cell_at, letter
from sheets.cells.details import Details
from sheets.cells.reader import CellReader
from sheets.safe.writes import patched, shown
from sheets.tables.base import CellDetails, CellWrites

_OUR_ID = re.compile("r[bcdfghjkmnpqrstvwxz2-9]{9}")
_LINES_ABOVE = 200


class Row(NamedTuple):
    at: int
    id: str
    topic: str
    word: Word
    cells: list[str]


def new_row_id() -> str:
    # A letter first and no vowels: a spreadsheet takes it for neither a number nor a date.
    return "r" + "".join(secrets.choice("bcdfghjkmnpqrstvwxz23456789") for _ in range(9))


class Sheet:
    def __init__(self, grid: Grid, layout: Layout, words: Words, zone: tzinfo, details: Details) -> None:
        self.grid, self.layout, self.words, self.zone, self._details = grid, layout, words, zone, details
        self._url = layout.at.get(Column.URL)
        # Without a cycle, a long sheet's memory is free again before the next read needs it.
        self.cells = CellReader(weakref.proxy(self))
        self.formula_columns = frozenset[str]()
        """The headers of the editors' columns that hold only formulas."""
        self.first_names: Mapping[str, str] = {}
        """What each of the editors' headers was called when it was first seen."""
        self.facts: dict[int, RowFacts] = {}
        """Of the rows examined so far, by place."""
        # A sort that takes the header along leaves rows above it. Those that we have dealt with are still ours.
        above = list(self._read_rows(range(layout.header_row)))
        self.unread_above_header = [row.topic for row in above if not self._is_known(row)][-_LINES_ABOVE:]
        self.rows = [*filter(self._is_known, above), *self._read_rows(range(layout.header_row + 1, len(grid)))]
        self.by_id: dict[str, Row] = {}
        self.repeats: dict[str, list[Row]] = {}
        for row in self.rows:
            if row.id and (first := self.by_id.setdefault(row.id, row)) is not row:
                self.repeats.setdefault(row.id, [first]).append(row)

    def _read_rows(self, places: range) -> Iterator[Row]:
        at, meaning = self.layout.at, self.words.meaning
        row_id, topic, status, title, file = map(
            at.get, (Column.ROW_ID, Column.TOPIC, Column.STATUS, Column.TITLE, Column.FILE)
        )
        header, heading = self.layout.header, cell_at(self.layout.header, topic).strip()
        for number in places:
            cells = self.grid[number]
            text = cell_at(cells, topic).strip()
            # A row with only a checkbox or a status is empty; a header repeated lower down is no topic.
            if (text or cell_at(cells, title).strip() or cell_at(cells, file).strip()) and not (
                text == heading and all(c in ("", h) for c, h in zip(cells, header, strict=False))
            ):
                yield Row(number, cell_at(cells, row_id).strip(), text, meaning(cell_at(cells, status)), cells)

    def _is_known(self, row: Row) -> bool:
        status = self.text(row, Column.STATUS)
        has_our_word = status and (row.word is not Word.HOLD or status.casefold() == Word.HOLD)
        return bool(row.id and (has_our_word or _OUR_ID.fullmatch(row.id) or self.text(row, Column.WRITE_TOKEN)))

    def row_at(self, place: int) -> Row:
        return self.rows[bisect_left(self.rows, place, key=lambda row: row.at)]

    def with_cells(self, cells: CellWrites) -> "Sheet":
        """As it reads once these have been written."""
        texts = {row: {column: shown(value) for column, value in values.items()} for row, values in cells.items()}
        sheet = Sheet(patched(self.grid, texts), self.layout, self.words, self.zone, self._details)
        sheet.formula_columns, sheet.first_names = self.formula_columns, self.first_names
        sheet.facts = {place: facts for place, facts in self.facts.items() if place not in cells}
        return sheet

    def text(self, row: Row, column: Column | LaneUrl) -> str:
        return cell_at(row.cells, self.layout.place(column)).strip()

    def details(self, row: Row, column: Column | LaneUrl) -> CellDetails:
        text = self.text(row, column)
        return self._details.of(row.id, column, text) or CellDetails(text)

    def has_details(self, row: Row, column: Column | LaneUrl) -> bool:
        return self._details.of(row.id, column, self.text(row, column)) is not None

    def formulas(self, row: Row) -> frozenset[str]:
        """The headers of its cells that are computed."""
        return self._details.formulas(row.id)

    @cached_property
    def names(self) -> Names:
        headers = {column: self.layout.name(column) for column in self.layout.at}
        return Names(headers, {word: self.words.spelling(word) for word in Word})

    def links(self, row: Row) -> list[str]:
        """Those in the `url` cell."""
        return links_in(self.cells.link(row, Column.URL)) if cell_at(row.cells, self._url) else []

    def approval(self, row: Row, approved: bool) -> str | bool:
        """The value that gives or clears approval, leaving a checkbox a checkbox."""
        text = self.text(row, Column.APPROVED)
        is_box = self.details(row, Column.APPROVED).ticked is not None or text in ("TRUE", "FALSE")
        return approved if approved or is_box else ""

    @cached_property
    def their_headers(self) -> dict[str, int]:
        """The editors' columns by header. A repeated header gets its column letter."""
        ours, theirs = {*map(self.layout.place, OURS), *self.layout.lane_urls.values()}, dict[str, int]()
        for index, text in enumerate(self.layout.header):
            if (name := text.strip()) and index not in ours:
                theirs[f"{name} ({letter(index)})" if name in theirs else name] = index
        return theirs

    def fields(self, row: Row) -> dict[str, str]:
        return {name: cell_at(row.cells, index).strip() for name, index in self.their_headers.items()}

    @cached_property
    def own_headers(self) -> Mapping[str, int]:
        """The places of the editors' columns that sheetcast doesn't know."""
        known = set(self.layout.at.values())
        return {header: index for header, index in self.their_headers.items() if index not in known}

    def own_cells(self, row: Row) -> dict[str, str]:
        """What is typed in those columns, and not computed."""
        formulas = self.formulas(row)
        return {name: cell_at(row.cells, at).strip() for name, at in self.own_headers.items() if name not in formulas}

    def is_recomputed(self, row: Row) -> bool:
        """Whether its fingerprint takes in a formula, from a column where other rows have typed text."""
        return any(name in self.own_headers and name not in self.formula_columns for name in self.formulas(row))

    def fingerprint(self, row: Row) -> str:
        """A hash of what the row says."""
        left_out = {self.layout.name(Column.APPROVED), *self.formula_columns}
        filled = sorted(
            (self.first_names.get(name, name).casefold(), text)
            for name, text in self.fields(row).items()
            if text and name not in left_out
        )
        return hashlib.sha256(json.dumps(filled).encode()).hexdigest()[:32]
