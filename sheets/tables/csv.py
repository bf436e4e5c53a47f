"""A CSV file. Beside `topics.csv` stand our tabs, as `topics.renders.csv`, and the binding, `topics.csv.sheetcast`."""

import codecs
import json
import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import count
from pathlib import Path

from core.files import replace_file
from core.model.failures import Misconfigured, NeedsPerson
from core.model.records import Binding
from sheets.cells.columns import Headers, Layout, Words
from sheets.cells.details import CellDetails
from sheets.tables.base import RENDERS, TABS, Change, Snapshot, Stale, TabCell
from sheets.tables.csv_text import CsvText, as_csv

log = logging.getLogger("sheetcast")
MAX_BYTES = 100 << 20
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class CsvTable:
    """A `Table` in a file. `encoding` is that of a file without a byte order mark."""

    live = False
    calls = 0

    def __init__(self, path: Path, encoding: str, headers: Headers) -> None:
        self._path, self._default_encoding, self._headers = path, encoding, headers
        self._binding_path = path.with_name(f"{path.name}.sheetcast")
        self._bytes = b""
        self._text = CsvText([], [], ",")

    def read(self) -> Snapshot:
        data = self._read_bytes()
        if data != self._bytes:
            self._text, self._bytes = self._parse(data), data
        try:
            binding = Binding(**json.loads(self._binding_path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            binding = None
        tabs = frozenset(name for name in TABS if self._tab_path(name).exists())
        return Snapshot(self._text.grid, self._path.name, binding, self._tab_path(RENDERS).exists(), tabs=tabs)

    def read_details(self, rows: Sequence[int], last_column: int) -> list[list[CellDetails]]:
        return [[CellDetails(text) for text in self._text.grid[row]] for row in rows]

    def write(self, change: Change, echo: Sequence[int] = ()) -> Mapping[int, list[str]]:
        if change.cells:
            self._rewrite(self._text.changed(change.cells, change.insert_row))
        if change.binding:
            _save(self._binding_path, json.dumps(asdict(change.binding)).encode())
        files = {} if change.renders is None else {self._tab_path(RENDERS): change.renders}
        files |= {self._free_tab_path(name, grid[0] if grid else ()): grid for name, grid in change.tabs.items()}
        for file, grid in files.items():
            try:
                texts = [list(map(_as_text, row)) for row in grid]
                _save(file, as_csv(texts, self._text.separator).encode("utf-8-sig"))
            except NeedsPerson as failure:
                log.warning("%s", failure)  # Someone looking at the queue must not stop it.
        return {}

    def apply_formatting(self, layout: Layout, words: Words, *, checkboxes: bool) -> None:
        """Do nothing, since a CSV file has no formatting."""

    def _tab_path(self, name: str) -> Path:
        return self._path.with_name(f"{self._path.stem}.{name.lower()}.csv")

    def _free_tab_path(self, name: str, header: Sequence[TabCell]) -> Path:
        """Return the file for one of our tabs. If a person's own file has that name, ours gets a number."""
        paths = (self._tab_path(name if number == 1 else f"{name}-{number}") for number in count(1))
        return next(path for path in paths if not _is_theirs(path, header))

    def _rewrite(self, text: str) -> None:
        mark, encoding = self._encoding(self._bytes)
        # A character that the file's code page lacks is spelled out, not lost.
        data = mark + text.encode(encoding, errors="backslashreplace")
        if self._read_bytes() != self._bytes:
            raise Stale(f"{self._path.name} keeps changing while sheetcast writes it.")
        if data != self._bytes:
            _save(self._path, data)

    def _read_bytes(self) -> bytes:
        try:
            if self._path.stat().st_size > MAX_BYTES:
                raise NeedsPerson(f"{self._path.name} is over {MAX_BYTES >> 20} MiB. Move finished rows elsewhere.")
            return self._path.read_bytes()
        except FileNotFoundError:
            raise Misconfigured(f"There is no file {self._path}. Check [sheet] file.") from None
        except OSError as error:
            raise NeedsPerson(f"{self._path} can't be read: {error.strerror}.") from error

    def _encoding(self, data: bytes) -> tuple[bytes, str]:
        """Return the file's byte order mark, which may be empty, and its encoding."""
        for mark, name in _BYTE_ORDER_MARKS.items():
            if data.startswith(mark):
                return mark, name
        return b"", self._default_encoding

    def _parse(self, data: bytes) -> CsvText:
        mark, encoding = self._encoding(data)
        if data.startswith(b"PK\x03\x04"):
            raise NeedsPerson(f'{self._path.name} is a workbook, not CSV. Save it as "CSV UTF-8".')
        advice = 'Save it as "CSV UTF-8", or name its encoding under [sheet], such as encoding = "cp1252".'
        try:
            text = data.removeprefix(mark).decode(encoding)
        except UnicodeDecodeError as error:
            # Old code pages can't be told apart, and a wrong guess would publish a garbled title.
            line = data.count(b"\n", 0, error.start) + 1
            raise NeedsPerson(f"Line {line} of {self._path.name} is not {encoding} text. {advice}") from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise NeedsPerson(f"Line {line} of {self._path.name} has a NUL character, so it is not text. {advice}")
        try:
            return CsvText.parse(text, self._headers)
        except NeedsPerson as error:
            raise NeedsPerson(f"{self._path.name} can't be read: {error}") from None


def _as_text(cell: TabCell) -> str:
    """Write a time with its year first, which sorts as text and which spreadsheet programs take for a date."""
    return f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime) else str(cell)


def _is_theirs(path: Path, header: Sequence[TabCell]) -> bool:
    """Return whether something is at this path that doesn't begin with our header."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return re.findall(r"\w+", file.readline(1000)) != list(header)
    except OSError:
        return os.path.lexists(path)


def _save(path: Path, data: bytes) -> None:
    try:
        replace_file(path, data)
    except OSError as error:
        raise NeedsPerson(f"{path.name} can't be written: {error.strerror}. Is it open elsewhere?") from error
