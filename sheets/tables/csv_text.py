"""CSV as spreadsheets save it, read so that it can be written back with every other cell untouched."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from core.model.failures import NeedsPerson
from sheets.cells.columns import HEADER_WITHIN, MAX_CELL, Grid, Headers, as_shown
from sheets.tables.base import MAX_ROWS, CellWrites

_SEPARATORS = ",;\t|"
# These two are Google's own limits.
MAX_COLUMNS = 18_278
MAX_CELLS = 20_000_000
MAX_ROW_TEXT = 5_000_000
"""The most characters in a row. They are counted before the row is split, which takes many times its size."""
_LINE = re.compile(rf"[^\r\n]{{1,{MAX_ROW_TEXT + 1}}}(?:\r\n?|\n)?|\r\n?|\n")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would turn into a formula, a number or a date. An apostrophe in front keeps it text.
_NOT_TEXT = re.compile(
    rf"'*+(?:\s*+[=+\-@]|(?:{_MONTH})?[.,:/ ($€£]*+\d(?:[\d.,:/+\- %)]|{_MONTH}|[ap]m|e)*+\Z)", re.IGNORECASE
)


@dataclass(frozen=True)
class CsvText:
    """A file's rows, both as they are written there and as cells."""

    records: list[str]
    """Each row's own text, with its line ending."""
    grid: Grid
    separator: str

    @classmethod
    def parse(cls, text: str, headers: Headers) -> "CsvText":
        separator = _find_separator(text, headers)
        records, grid, count = [], [], 0
        for record, cells in _records(text, separator):
            records.append(record)
            grid.append([_without_apostrophe(cell) for cell in cells] if "'" in record else cells)
            count += len(cells)
            if len(grid) > MAX_ROWS or count > MAX_CELLS:
                limit = f"{MAX_ROWS:,} rows" if len(grid) > MAX_ROWS else f"{MAX_CELLS:,} cells"
                raise NeedsPerson(f"it has more than {limit}. Move finished rows to another file.")
        return cls(records, grid, separator)

    def changed(self, cells: CellWrites, insert_row: int | None) -> str:
        """Return the file's text with these cells written, and every other character as it was."""
        records = list(self.records)
        ending = next(filter(None, map(_line_ending, records)), "\r\n")
        if insert_row is not None:
            if not _line_ending(records[insert_row - 1]):
                records[insert_row - 1] += ending
            blank = self.separator * (len(self.grid[insert_row - 1]) - 1) + ending
            records[insert_row:insert_row] = [blank] * len(cells)
        for row, values in cells.items():
            records[row] = self._changed_record(records[row], values)
        return "".join(records)

    def _changed_record(self, record: str, values: Mapping[int, str | bool]) -> str:
        separator, ending = self.separator, _line_ending(record)
        quoted_or_bare = rf'( *"(?:[^"]+|"")*+"[^{separator}]*|[^{separator}]*){re.escape(separator)}'
        fields = re.findall(quoted_or_bare, record.removesuffix(ending) + separator)
        all_quoted = all(text.startswith('"') for text in fields)
        fields += [""] * (max(values) + 1 - len(fields))
        for column, value in values.items():
            fields[column] = _as_field(value, quoted=all_quoted)
        return separator.join(fields) + ending


def as_csv(grid: Grid, separator: str) -> str:
    return "".join(separator.join(_as_field(cell, quoted=False) for cell in row) + "\r\n" for row in grid)


def _records(text: str, separator: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's own text with its cells. Raise `NeedsPerson`, naming the line, at one that can't be read."""
    taken: list[str] = []  # The lines that the csv module has taken for the row that it is reading.
    line, size, ran_out = 1, 0, False
    too_wide = f"has more than {MAX_COLUMNS:,} columns or {MAX_ROW_TEXT:,} characters."

    def lines() -> Iterator[str]:
        nonlocal size, ran_out
        for found in _LINE.finditer(text):
            taken.append(found[0])
            size += len(taken[-1])
            if size > MAX_ROW_TEXT:
                raise NeedsPerson(f"line {line} {too_wide}")
            yield taken[-1]
        ran_out = True

    csv.field_size_limit(MAX_CELL)
    try:
        # Typed by hand, a quoted cell often has a space before it.
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            record = "".join(taken)
            if len(cells) > MAX_COLUMNS:
                raise NeedsPerson(f"line {line} {too_wide}")
            if ran_out or (len(taken) > 1 and _swallows_rows(record, separator)):
                raise NeedsPerson(f"line {line} opens a quotation mark that is never closed.")
            yield record, cells
            line, size = line + len(taken), 0
            taken.clear()
    except csv.Error:
        fault = f"has a cell of over {MAX_CELL:,} characters."
        if len(taken) > 1:
            fault = f"opens a quotation mark that is never closed, or {fault}"
        raise NeedsPerson(f"line {line} {fault}") from None


def _swallows_rows(record: str, separator: str) -> bool:
    """Return whether a stray quote has run on to one in a later line, after which the text goes on as no cell would."""
    cells = re.finditer(rf'(?:^|[{separator}]) *"((?:[^"]+|"")*+)" *([^{separator}\r\n]?)', record)
    return any(cell[2] and re.search("[\r\n]", cell[1]) for cell in cells)


def _readable_rows(text: str, separator: str) -> Iterator[list[str]]:
    """Yield the rows as far as they can be read: a fault further down says nothing against the separator."""
    with suppress(NeedsPerson):
        yield from (cells for _, cells in _records(text, separator))


def _find_separator(text: str, headers: Headers) -> str:
    """Return the separator that finds the header and, with one column, splits no topic in two."""
    fits = {separator: _fit(text[:200_000], separator, headers) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best].known_headers:
        return best
    # A sort may have taken the header down with the rows.
    for separator, fit in fits.items():
        if fit.width > 1 and headers.find_row(islice(_readable_rows(text, separator), MAX_ROWS)) is not None:
            return separator
    return best


class _SeparatorFit(NamedTuple):
    """How well a separator suits the start of a file. The earlier fields count for more."""

    known_headers: int
    no_row_is_wider: bool
    width: int


def _fit(text: str, separator: str, headers: Headers) -> _SeparatorFit:
    rows = list(islice(_readable_rows(text, separator), 1000))
    header = max(rows[:HEADER_WITHIN], key=lambda row: (headers.score(row), len(row)), default=[])
    return _SeparatorFit(headers.score(header), all(len(row) <= len(header) for row in rows), len(header))


def _line_ending(record: str) -> str:
    return record[len(record.rstrip("\r\n")) :]


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell


def _as_field(value: str | bool, *, quoted: bool) -> str:
    text = as_shown(value)
    if _NOT_TEXT.match(text):
        text = f"'{text}"
    if quoted or text.startswith(" ") or re.search(rf'["\r\n{_SEPARATORS}]', text):
        return '"' + text.replace('"', '""') + '"'
    return text
