"""A row's cells in the form in which the ledger remembers them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time
from functools import cache

from core.model.columns import Column, Status
from core.model.failures import Invalid
from core.model.memory import DUE, FORMULA, NO, OWN_COLUMN, YES, as_kept, words_of
from core.model.text import plain_word
from core.queue.changed_rows import DECLARATIONS, WORDS
from core.queue.links import says_nothing
from sheets.cells import values
from sheets.cells.columns import TIME_COLUMNS, cell_at
from sheets.cells.rows import Row, Sheet

_TEXTS = (*(column for column in WORDS if column is not Column.TOPIC), Column.LANGUAGE)
_PATH = re.compile(r"[/\\].*\.\w+$")


def own_columns(sheet: Sheet) -> dict[str, str]:
    """Return the editors' own headers, each with the key that its cells keep when it is renamed."""
    return {header: OWN_COLUMN + sheet.first_names.get(header, header) for header in sheet.own_headers}


def caption_columns(sheet: Sheet) -> dict[str, int]:
    """Return the places of the lanes' own caption columns, by the keys of their cells."""
    headers = {at: header for header, at in sheet.their_headers.items()}
    places = sheet.layout.lane_captions.values()
    return {OWN_COLUMN + sheet.first_names.get(headers[at], headers[at]): at for at in places}


def links_of(sheet: Sheet, row: Row) -> list[str]:
    """Return the links in a row's `url`. A release to a folder has a path for a link."""
    text = sheet.text(row, Column.URL)
    return sheet.links(row) or ([text] if len(text) < 1000 and _PATH.search(text) else [])


class CellsToRemember:
    """A reader for the rows of one sheet. It never refuses a cell: one that it can't understand is kept as typed."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, at = sheet, sheet.layout.at
        self._texts = {column.value: at[column] for column in _TEXTS if column in at} | caption_columns(sheet)
        self._own = [(key, header, sheet.own_headers[header]) for header, key in own_columns(sheet).items()]
        self._times = [at[column] for column in TIME_COLUMNS if column in at]
        choices = (Column.PRIVACY, Column.LANES, Column.SERIES, *DECLARATIONS)
        self._choices = [(column, at[column]) for column in choices if column in at]
        self._choice = cache(self._read_choice)  # A long sheet has few different values in these columns.

    def of(self, row: Row) -> dict[str, str]:
        return {str(key): value for key, value in self._cells(row) if value}

    def _cells(self, row: Row) -> Iterator[tuple[str, str]]:
        sheet, cells = self._sheet, row.cells
        yield Column.ROW_ID, row.id
        yield Column.TOPIC, words_of(row.topic)
        if sheet.text(row, Column.STATUS) or row.word is not Status.UNUSED:
            yield Column.STATUS, row.word.value
        if (url := sheet.text(row, Column.URL)) and not says_nothing(url):
            yield Column.URL, as_kept(url)
        if Column.APPROVED in sheet.layout.at:
            yield Column.APPROVED, YES if sheet.cells.is_approved(row) else NO
        for key, at in self._texts.items():
            yield key, as_kept(cell_at(cells, at).strip())
        for column, at in self._choices:
            yield column, self._choice(column, cell_at(cells, at).strip())
        formulas = sheet.formulas(row) | sheet.formula_columns
        for key, header, at in self._own:
            yield key, FORMULA if header in formulas else as_kept(cell_at(cells, at).strip())
        yield from self._time(row)

    def _read_choice(self, column: Column, text: str) -> str:
        layout = self._sheet.layout
        if column is Column.LANES:
            return ", ".join(sorted(lane.casefold() for lane in layout.context.lanes(text)))
        if values.is_nothing(text):
            return ""
        if column is Column.PRIVACY:
            return as_kept(values.privacy_under(layout.name(column), text))
        if column in DECLARATIONS and (answer := values.answer(text)) is not None:
            return YES if answer else NO
        return as_kept(plain_word(text))

    def _time(self, row: Row) -> Iterator[tuple[str, str]]:
        sheet = self._sheet
        if not (sheet.text(row, Column.PUBLISH_AT) or sheet.text(row, Column.PUBLISH_TIME)):
            return
        yield Column.PUBLISH_AT, as_kept(" ".join(filter(None, (cell_at(row.cells, at).strip() for at in self._times))))
        if row.word is Status.USED:
            return
        try:
            moment, day = sheet.cells.moment_or_day(row)
            due = moment or (day and datetime.combine(day, time(), sheet.zone).astimezone(UTC))
        except (Invalid, OverflowError):
            return
        yield DUE, due.isoformat() if due else ""
