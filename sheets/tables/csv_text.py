"""CSV as spreadsheets save it, read so that it can be written back with every other cell untouched."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from core.model.failures import NeedsPerson
from sheets.cells.columns import HEADER_WITHIN, MAX_CELL, Grid, Headers
from sheets.tables.base import MAX_ROWS, CellWrites

_SEPARATORS = ",;\t|"
MAX_COLUMNS = 18_278
MAX_CELLS = 20_000_000
"""These two are Google's own limits."""
MAX_ROW_TEXT = 5_000_000
"""Characters. Counted before a row is split, which takes many times its size."""
_LINE = re.compile(rf"[^\r\n]{{1,{MAX_ROW_TEXT + 1}}}(?:\r\n?|\n)?|\r\n?|\n")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would turn into a formula, a number or a date. An apostrophe in front keeps it text.
_NOT_TEXT = re.compile(
    rf"'*+(?:\s*+[=+\-@]|(?:{_MONTH})?[.,:/ ($€£]*+\d(?:[\d.,:/+\- %)]|{_MONTH}|[ap]m|e)*+\Z)", re.IGNORECASE
)


@dataclass(frozen=True)
class CsvText:
    records: list[str]
    """Each row's own text, with its line ending."""
    grid: Grid
    separator: str

    @classmethod
    def parse(cls, text: str, headers: Headers) -> "CsvText":
        separator = _separator(text, headers)
        records, grid, count = [], [], 0
        for record, cells in _records(text, separator):
            records.append(record)
            grid.append([_unguarded(cell) for cell in cells] if "'" in record else cells)
            count += len(cells)
            if len(grid) > MAX_ROWS or count > MAX_CELLS:
                limit = f"{MAX_ROWS:,} rows" if len(grid) > MAX_ROWS else f"{MAX_CELLS:,} cells"
                raise NeedsPerson(f"it has more than {limit}. Move finished rows to another file.")
        return cls(records, grid, separator)

    def changed(self, cells: CellWrites, insert_row: int | None) -> str:
        records = list(self.records)
        ending = next((end for record in records if (end := _ending(record))), "\r\n")
        if insert_row is not None:
            if not _ending(records[insert_row - 1]):
                records[insert_row - 1] += ending
            blank = self.separator * (len(self.grid[insert_row - 1]) - 1) + ending
            records[insert_row:insert_row] = [blank] * len(cells)
        field = re.compile(rf'( *"(?:[^"]+|"")*+"[^{self.separator}]*|[^{self.separator}]*){re.escape(self.separator)}')
        for row, values in cells.items():
            end = _ending(records[row])
            fields = field.findall(records[row].removesuffix(end) + self.separator)
            all_quoted = all(text.startswith('"') for text in fields)
            fields += [""] * (max(values) + 1 - len(fields))
            for column, value in values.items():
                fields[column] = _field(value, all_quoted)
            records[row] = self.separator.join(fields) + end
        return "".join(records)


def as_csv(grid: Grid, separator: str) -> str:
    return "".join(separator.join(_field(cell, False) for cell in row) + "\r\n" for row in grid)


def _records(text: str, separator: str) -> Iterator[tuple[str, list[str]]]:
    taken: list[str] = []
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
        stray = "opens a quotation mark that is never closed, or " * (len(taken) > 1)
        raise NeedsPerson(f"line {line} {stray}has a cell of over {MAX_CELL:,} characters.") from None


def _swallows_rows(record: str, separator: str) -> bool:
    """A stray quote runs on to the next one, lines further down, where the text goes on as no closed cell would."""
    cells = re.finditer(rf'(?:^|[{separator}]) *"((?:[^"]+|"")*+)" *([^{separator}\r\n]?)', record)
    return any(cell[2] and re.search("[\r\n]", cell[1]) for cell in cells)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    """As far as they can be read: a fault further down says nothing against the separator."""
    with suppress(NeedsPerson):
        yield from (cells for _, cells in _records(text, separator))


def _separator(text: str, headers: Headers) -> str:
    """The one that finds the header and, with one column, splits no topic in two."""
    fits = {}
    for separator in _SEPARATORS:
        rows = list(islice(_rows(text[:200_000], separator), 1000))
        header = max(rows[:HEADER_WITHIN], key=lambda row: (headers.score(row), len(row)), default=[])
        fits[separator] = headers.score(header), all(len(row) <= len(header) for row in rows), len(header)
    best = max(fits, key=fits.__getitem__)
    if fits[best][0]:
        return best
    # A sort may have taken the header down with the rows.
    splitting = (separator for separator in _SEPARATORS if fits[separator][2] > 1)
    return next((s for s in splitting if headers.find_row(islice(_rows(text, s), MAX_ROWS)) is not None), best)


def _ending(record: str) -> str:
    return record[len(record.rstrip("\r\n")) :]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell


def _field(value: str | bool, quoted: bool) -> str:
    text = str(value).upper() if isinstance(value, bool) else "'" + value if _NOT_TEXT.match(value) else value
    if quoted or text.startswith(" ") or re.search(rf'["\r\n{_SEPARATORS}]', text):
        return '"' + text.replace('"', '""') + '"'
    return text
