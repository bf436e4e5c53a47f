"""CSV as spreadsheets save it, read so that it can be written back with every other cell untouched."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from core.model.failures import NeedsPerson
from sheets.columns import HEADER_WITHIN, Grid
from sheets.tables.base import MAX_CELL, MAX_ROWS, Cells

_SEPARATORS = ",;\t|"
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
    def parse(cls, text: str, header_score: Callable[[Sequence[str]], int]) -> "CsvText":
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate, header_score))
        records, grid = [], []
        for record, cells in _records(text, separator):
            records.append(record)
            grid.append([_unguarded(cell) for cell in cells] if "'" in record else cells)
            if len(grid) > MAX_ROWS:
                raise NeedsPerson(f"it has more than {MAX_ROWS:,} rows. Move finished rows to another file.")
        return cls(records, grid, separator)

    def changed(self, cells: Cells, insert_row: int | None) -> str:
        records = list(self.records)
        ending = next((end for record in records if (end := _ending(record))), "\r\n")
        if insert_row is not None:
            if not _ending(records[insert_row - 1]):
                records[insert_row - 1] += ending
            records.insert(insert_row, self.separator * (len(self.grid[insert_row - 1]) - 1) + ending)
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


def _reader(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_CELL)
    # Typed by hand, a quoted cell often has a space before it.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(text: str, separator: str) -> Iterator[tuple[str, list[str]]]:
    taken: list[str] = []
    line, ran_out = 1, False

    def lines() -> Iterator[str]:
        nonlocal ran_out
        for text_line in io.StringIO(text, newline=""):
            taken.append(text_line)
            yield text_line
        ran_out = True

    try:
        for cells in _reader(lines(), separator):
            if ran_out:
                raise NeedsPerson(f"line {line} opens a quotation mark that is never closed.")
            yield "".join(taken), cells
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise NeedsPerson(f"line {line} has a cell of over {MAX_CELL:,} characters, or an unclosed quote.") from None


def _fit(text: str, separator: str, header_score: Callable[[Sequence[str]], int]) -> tuple[int, bool, int]:
    """The separator is the one that finds the header and, with one column, splits no topic in two."""
    try:
        rows = list(islice(_reader(io.StringIO(text[:200_000], newline=""), separator), 1000))
    except csv.Error:
        return -1, False, 0
    header = max(rows[:HEADER_WITHIN], key=lambda row: (header_score(row), len(row)), default=[])
    return header_score(header), all(len(row) <= len(header) for row in rows), len(header)


def _ending(record: str) -> str:
    return record[len(record.rstrip("\r\n")) :]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell


def _field(value: str | bool, quoted: bool) -> str:
    text = str(value).upper() if isinstance(value, bool) else "'" + value if _NOT_TEXT.match(value) else value
    if quoted or text.startswith(" ") or re.search(rf'["\r\n{_SEPARATORS}]', text):
        return '"' + text.replace('"', '""') + '"'
    return text
