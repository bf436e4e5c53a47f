"""The Topics tab as rows: what each one says, and which of them a pass must look at."""

import hashlib
import json
import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import tzinfo
from functools import cached_property
from typing import NamedTuple

from core.model.columns import OURS, Column, Names, Word
from sheets.cells import CellReader
from sheets.columns import Grid, Layout, Words, cell_at, letter
from sheets.details import Details
from sheets.tables.base import MAX_CELL, CellDetails

LOOK_AHEAD = 500
"""Waiting rows examined for each choice of lanes. The rest have their turn as the queue moves."""
NOTE_MARK = "[sheetcast] "
"""Our part of a note begins here; what an editor wrote before it stays."""
_LINK = re.compile(r"(?:https?://|www\.|youtu\.be/|youtube\.com/)\S+")


class Row(NamedTuple):
    at: int
    id: str
    topic: str
    word: Word
    cells: list[str]


def new_row_id() -> str:
    # A letter first and no vowels: a spreadsheet takes it for neither a number nor a date.
    return "r" + "".join(secrets.choice("bcdfghjkmnpqrstvwxz23456789") for _ in range(9))


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text)


class Sheet:
    def __init__(self, grid: Grid, layout: Layout, words: Words, zone: tzinfo, details: Details) -> None:
        self.grid, self.layout, self.words, self.zone, self._details = grid, layout, words, zone, details
        self._url = layout.at.get(Column.URL)
        self.cells = CellReader(self)
        self.rows = list(self._read_rows())
        self.by_id: dict[str, Row] = {}
        self.repeats: dict[str, list[Row]] = {}
        for row in self.rows:
            if row.id and (first := self.by_id.setdefault(row.id, row)) is not row:
                self.repeats.setdefault(row.id, [first]).append(row)

    def _read_rows(self) -> Iterator[Row]:
        at, meaning = self.layout.at, self.words.meaning
        row_id, topic, status, title, file = map(
            at.get, (Column.ROW_ID, Column.TOPIC, Column.STATUS, Column.TITLE, Column.FILE)
        )
        header = self.layout.header
        for number in range(self.layout.header_row + 1, len(self.grid)):
            cells = self.grid[number]
            text = cell_at(cells, topic).strip()
            # A row with only a checkbox or a status is empty; a header repeated lower down is no topic.
            if (text or cell_at(cells, title).strip() or cell_at(cells, file).strip()) and not (
                text == cell_at(header, topic).strip()
                and all(c in ("", h) for c, h in zip(cells, header, strict=False))
            ):
                yield Row(number, cell_at(cells, row_id).strip(), text, meaning(cell_at(cells, status)), cells)

    def text(self, row: Row, column: Column) -> str:
        return cell_at(row.cells, self.layout.at.get(column)).strip()

    def details(self, row: Row, column: Column) -> CellDetails:
        text = self.text(row, column)
        return self._details.of(row.id, column, text) or CellDetails(text)

    def has_details(self, row: Row, column: Column) -> bool:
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
        return _LINK.findall(self.cells.link(row, Column.URL)) if cell_at(row.cells, self._url) else []

    def approval(self, row: Row, approved: bool) -> str | bool:
        """The value that gives or clears approval, leaving a checkbox a checkbox."""
        text = self.text(row, Column.APPROVED)
        is_box = self.details(row, Column.APPROVED).ticked is not None or text in ("TRUE", "FALSE")
        return approved if approved or is_box else ""

    def note(self, row: Row, ours: str) -> str:
        """The whole cell, with our part replaced."""
        current = cell_at(row.cells, self.layout.at.get(Column.NOTE))
        theirs, mark, _ = current.partition(NOTE_MARK)
        if not ours:
            return theirs.rstrip() if mark else current
        # A renderer's error may hold anything, and one such cell would have every later write or read refused.
        return f"{theirs.rstrip()} {NOTE_MARK}{printable(ours)}".lstrip()[:MAX_CELL].rstrip()

    @cached_property
    def _theirs(self) -> dict[str, int]:
        """The editors' columns by header. A repeated header gets its column letter."""
        ours, theirs = {self.layout.at.get(column) for column in OURS}, dict[str, int]()
        for index, text in enumerate(self.layout.header):
            if (name := text.strip()) and index not in ours:
                theirs[f"{name} ({letter(index)})" if name in theirs else name] = index
        return theirs

    def fields(self, row: Row) -> dict[str, str]:
        return {name: cell_at(row.cells, index).strip() for name, index in self._theirs.items()}

    def fingerprint(self, row: Row) -> str:
        approved = self.layout.name(Column.APPROVED)
        filled = sorted((name.casefold(), text) for name, text in self.fields(row).items() if text and name != approved)
        return hashlib.sha256(json.dumps(filled).encode()).hexdigest()[:32]

    def focus(self, active: Collection[str], ahead: int = LOOK_AHEAD) -> list[Row]:
        """The rows that a pass examines, so that its cost follows the work and not the archive."""
        lanes, dated, note = map(self.layout.at.get, (Column.LANES, Column.PUBLISH_AT, Column.NOTE))
        rows, seen, archived = [], Counter[str](), 0
        for row in self.rows:
            if row.id in active or row.id in self.repeats:
                rows.append(row)
            elif row.word is Word.UNUSED and self.links(row):
                # An archive is marked a part at a time, and keeps no topic below it waiting.
                archived += 1
                if archived <= 4 * LOOK_AHEAD:
                    rows.append(row)
            elif row.word is Word.UNUSED:
                choice = cell_at(row.cells, lanes)
                if cell_at(row.cells, dated) or NOTE_MARK in cell_at(row.cells, note):
                    rows.append(row)
                elif seen[choice] < ahead:
                    seen[choice] += 1
                    rows.append(row)
            elif row.word is not Word.USED and row.word is not Word.HOLD:
                rows.append(row)
        return rows
