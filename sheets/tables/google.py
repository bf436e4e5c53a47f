"""A tab of a Google Sheet, with our tabs beside it: those that people read, and a hidden one for the binding."""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, tzinfo
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import requests
from gspread import HTTPClient
from gspread.urls import SPREADSHEET_BATCH_UPDATE_URL, SPREADSHEET_URL
from gspread.utils import absolute_range_name

from core.model.failures import Failure, Misconfigured, NeedsPerson, Throttled, Transient
from core.model.records import Binding
from core.remote.google import GoogleAccount
from core.remote.http import is_passing
from sheets.cells.columns import Layout, Words, letter
from sheets.cells.dates import serial_number
from sheets.cells.details import CellDetails
from sheets.tables import google_formatting as formatting
from sheets.tables.base import MAX_ROWS, RENDERS, TABS, CellWrites, Change, Snapshot, Stale, TabCell, TabGrid

Json = dict[str, Any]
_SHOWN = "sheets(properties.sheetId,data(startRow,rowData.values.formattedValue))"
_DETAILS = (
    "sheets.data.rowData.values(formattedValue,userEnteredValue,effectiveValue(numberValue,boolValue),hyperlink,"
    "textFormatRuns.format.link.uri,chipRuns.chip.richLinkProperties.uri)"
)
_GARBLED = "Google Sheets' answer was cut short, or something else answered. Is a proxy in the way?"
_CHANGES_TO_TABS = ("addSheet", "appendDimension", "updateSheetProperties")
_MAX_RANGES = 40  # They travel in the URL.


class _SheetsClient(HTTPClient):
    """gspread's client, sending through our account: one try, with a time-out."""

    def __init__(self, account: GoogleAccount, classify: Callable[[requests.Response], Failure]) -> None:
        self._account, self._classify = account, classify
        self.calls = 0

    def request(self, method: str, endpoint: str, params: Any = None, **options: Any) -> requests.Response:  # type: ignore[override]
        self.calls += 1
        params = {**(params or {}), "prettyPrint": "false"}
        response = self._account.request(method.upper(), endpoint, params=params, **options)
        if response.status_code != 200:
            raise self._classify(response)
        # A reply is checked only by its ends, since a large one is not worth parsing twice.
        if not options.get("stream") and not _looks_like_json(response.content):
            raise Transient(_GARBLED)
        return response

    def items(self, endpoint: str, params: Json, path: str) -> Iterator[Json]:
        """Yield the objects at `path` one at a time. Parsed whole, a wide sheet would take hundreds of MiB."""
        import ijson

        found = ijson.sendable_list()
        parser = ijson.items_coro(found, path, use_float=True)
        try:
            with self.request("get", endpoint, params, stream=True) as response:
                for chunk in response.iter_content(1 << 16):
                    parser.send(chunk)
                    yield from found
                    found.clear()
            parser.close()
        except (ijson.JSONError, requests.RequestException) as error:
            raise Transient(_GARBLED) from error


def _looks_like_json(body: bytes) -> bool:
    return body.startswith(b"{") and body.rstrip().endswith(b"}")


class GoogleTable:
    """A `Table` in a Google Sheet."""

    live = True

    def __init__(self, account: GoogleAccount, spreadsheet: str, tab: str) -> None:
        self._account, self._id, self._title = account, spreadsheet, tab
        self._client = _SheetsClient(account, self._classify)
        self._tabs: dict[int, Json] = {}
        """The properties of every tab, by id. It is emptied whenever they must be fetched again."""
        self._tab = -1
        """The id of the Topics tab, once it has been found."""
        self._zone: tzinfo | None = None

    @property
    def calls(self) -> int:
        return self._client.calls

    def overview(self) -> tuple[dict[int, str], str]:
        """Return the titles of the visible tabs by id, and the name of the time zone. This needs no Topics tab."""
        tabs, zone = self._fetch_tabs()
        return {tab: properties["title"] for tab, properties in tabs.items() if not properties.get("hidden")}, zone

    def read(self) -> Snapshot:
        self._open()
        # By id, not by title: the tab may be renamed, and another may take its name, at any moment.
        wanted = [tab for tab in (self._tab, self._our_tab("binding")) if tab in self._tabs]
        body = {"dataFilters": [{"gridRange": {"sheetId": tab}} for tab in wanted]}
        url = SPREADSHEET_URL % self._id + "/values:batchGetByDataFilter"
        reply = self._client.request("post", url, json=body).json()
        by_tab = {
            part["dataFilters"][0]["gridRange"].get("sheetId", 0): part["valueRange"] for part in reply["valueRanges"]
        }
        topics, stored = by_tab[self._tab], by_tab.get(self._our_tab("binding"), {}).get("values")
        self._title = _title_in(topics["range"])
        grid = topics.get("values", [])
        if len(grid) > MAX_ROWS:
            raise NeedsPerson(f"The tab has more than {MAX_ROWS:,} rows. Move finished rows to another tab.")
        identity = f"{self._id}#gid={self._tab}"
        tabs = frozenset(name for name in TABS if self._our_tab(name.lower()) in self._tabs)
        return Snapshot(grid, identity, _binding(stored), self._our_tab("renders") in self._tabs, self._zone, tabs)

    def read_details(self, rows: Sequence[int], last_column: int) -> Iterator[list[CellDetails]]:
        ranges = [self._range(f"A{top + 1}:{letter(last_column)}{bottom + 1}") for top, bottom in _spans(rows)]
        asked = {"ranges": ranges, "fields": _DETAILS}
        for row in self._client.items(SPREADSHEET_URL % self._id, asked, "sheets.item.data.item.rowData.item"):
            yield [_details(cell) for cell in row.get("values", [])]

    def write(self, change: Change, echo: Sequence[int] = ()) -> Mapping[int, list[str]]:
        body: Json = {"requests": list(self._requests(change))}
        if echo:
            ranges = [self._range(f"{top + 1}:{bottom + 1}") for top, bottom in _spans(echo)]
            body |= {"includeSpreadsheetInResponse": True, "responseIncludeGridData": True, "responseRanges": ranges}
        try:
            reply = self._batch(body, f"updatedSpreadsheet({_SHOWN})")
        finally:
            if any(not request.keys().isdisjoint(_CHANGES_TO_TABS) for request in body["requests"]):
                self._tabs = {}
        return {
            number: [cell.get("formattedValue", "") for cell in row.get("values", [])]
            for sheet in reply.get("updatedSpreadsheet", {}).get("sheets", [])
            if sheet.get("properties", {}).get("sheetId", 0) == self._tab
            for block in sheet.get("data", [])
            for number, row in enumerate(block.get("rowData", []), block.get("startRow", 0))
        }

    def apply_formatting(self, layout: Layout, words: Words, *, checkboxes: bool) -> None:
        self._open()
        asked: Json = {
            "ranges": self._range(f"{layout.header_row + 1}:{layout.header_row + 2}"),
            "fields": formatting.FIELDS,
        }
        (current,) = self._client.fetch_sheet_metadata(self._id, asked)["sheets"]
        if missing := formatting.for_topics(self._tab, current, layout, words, checkboxes=checkboxes):
            self._batch({"requests": missing}, "spreadsheetId")

    def _batch(self, body: Json, fields: str) -> Any:
        url = SPREADSHEET_BATCH_UPDATE_URL % self._id
        return self._client.request("post", url, {"fields": fields}, json=body).json()

    def _requests(self, change: Change) -> Iterator[Json]:
        self._open()
        if change.insert_row is not None:
            rows = {
                "dimension": "ROWS",
                "startIndex": change.insert_row,
                "endIndex": change.insert_row + len(change.cells),
            }
            yield {"insertDimension": {"range": {"sheetId": self._tab, **rows}, "inheritFromBefore": True}}
        if change.cells:
            yield from self._make_room(self._tab, 0, 1 + max(max(row) for row in change.cells.values()))
            yield from _cell_requests(self._tab, change.cells)
        if change.binding:
            yield from self._fill_tab(
                "binding", "sheetcast", [[json.dumps(asdict(change.binding))]], formatting.new_hidden_tab
            )
        if change.renders is not None:
            yield from self._fill_tab("renders", RENDERS, change.renders, formatting.new_shown_tab)
        for name, grid in change.tabs.items():
            yield from self._fill_tab(name.lower(), name, grid, formatting.new_shown_tab)
        yield from self._renew_old_tabs(change)

    def _renew_old_tabs(self, change: Change) -> Iterator[Json]:
        """Give today's look to the tabs that version 0.2.0 made, which the frozen rows of its Renders give away."""
        renders = self._tabs.get(self._our_tab("renders"), {})
        if change.renders and renders.get("gridProperties", {}).get("frozenRowCount") == formatting.ONCE_FROZEN:
            for name, grid in {RENDERS: change.renders, **change.tabs}.items():
                yield from formatting.phone_layout(self._our_tab(name.lower()), grid)

    def _fill_tab(
        self, role: str, title: str, grid: TabGrid, new: Callable[[int, str, TabGrid], Iterator[Json]]
    ) -> Iterator[Json]:
        """Fill one of our own tabs, adding it first if it is missing."""
        tab = self._our_tab(role)
        if tab in self._tabs:
            yield from self._make_room(tab, len(grid), max(map(len, grid), default=0))
        else:
            taken = {other["title"].casefold() for other in self._tabs.values()}
            title = f"{title} ({tab})" if title.casefold() in taken else title
            yield from new(tab, title, grid)
        rows = [{"values": [_tab_cell(cell) for cell in row]} for row in grid]
        fields = "userEnteredValue,userEnteredFormat.numberFormat"
        yield {"updateCells": {"range": {"sheetId": tab}, "rows": rows, "fields": fields}}

    def _make_room(self, tab: int, rows: int, columns: int) -> Iterator[Json]:
        size = self._tabs[tab].get("gridProperties", {})
        for dimension, short in (("ROWS", rows - size["rowCount"]), ("COLUMNS", columns - size["columnCount"])):
            if short > 0:
                yield {"appendDimension": {"sheetId": tab, "dimension": dimension, "length": short}}

    def _open(self) -> None:
        """Fetch the list of tabs and the time zone, unless they are known."""
        if self._tabs:
            return
        tabs, zone = self._fetch_tabs()
        if self._tab not in tabs:
            self._tab = self._find_topics_tab(tabs)
        self._tabs, self._title, self._zone = tabs, tabs[self._tab]["title"], _zone(zone)

    def _fetch_tabs(self) -> tuple[dict[int, Json], str]:
        book = self._client.fetch_sheet_metadata(self._id, {"fields": "properties.timeZone,sheets.properties"})
        tabs = {sheet["properties"].get("sheetId", 0): sheet["properties"] for sheet in book["sheets"]}
        return tabs, book["properties"]["timeZone"]

    def _find_topics_tab(self, tabs: Mapping[int, Json]) -> int:
        """Return the id of the tab with our title, or else of the one that was bound before it was renamed."""
        named = [tab for tab in tabs if tabs[tab]["title"].strip().casefold() == self._title.strip().casefold()]
        found = named or [tab for tab in tabs if _id_of_our_tab(tab, "binding") in tabs]
        if len(found) != 1:
            titles = ", ".join(repr(tab["title"]) for tab in tabs.values() if not tab.get("hidden"))
            raise Misconfigured(f"The spreadsheet has no tab {self._title!r}. Set [sheet] tab to one of: {titles}.")
        return found[0]

    def _our_tab(self, role: str) -> int:
        return _id_of_our_tab(self._tab, role)

    def _range(self, cells: str) -> str:
        return absolute_range_name(self._title, cells)

    def _classify(self, response: requests.Response) -> Failure:
        status = response.status_code
        try:
            message = str(response.json()["error"]["message"])[:400]
        except (ValueError, KeyError, TypeError):
            message = f"HTTP {status}"
        who = self._account.robot_address or "the Google account that you signed in with"
        if status == 429:
            return Throttled("Google Sheets' quota of calls for this minute is spent.")
        if is_passing(status):
            return Transient(f"Google Sheets is having trouble ({message}).")
        if "not supported for this document" in message:
            return NeedsPerson(
                "The sheet is an .xlsx file opened in Drive. Choose File > Save as Google Sheets, "
                f"share the new one with {who} as an Editor, and put its address in the settings."
            )
        if "has not been used" in message or "is disabled" in message:
            return NeedsPerson(f"Enable the Google Sheets API for your Cloud project. Google says: {message}")
        if status in (401, 403):
            return NeedsPerson(f"The sheet is not shared with {who} as an Editor. Share it. Google says: {message}")
        if status == 404:
            return NeedsPerson(f"There is no spreadsheet {self._id}. Check its address, and share it with {who}.")
        if "protected" in message:
            return NeedsPerson(f"A cell that sheetcast must write is protected. Let {who} edit it.")
        self._tabs = {}  # A tab was renamed, resized or deleted.
        return Stale(f"Google Sheets refused a call: {message}")


def _id_of_our_tab(tab: int, role: str) -> int:
    """Derive the id of one of our tabs from that of Topics. So ours can be renamed, and no other is taken for one."""
    return zlib.crc32(f"sheetcast {role} {tab}".encode()) >> 1


def _title_in(cell_range: str) -> str:
    """Return the tab's title from a range such as `'Ana''s plan'!A1:F9`."""
    title = cell_range.rpartition("!")[0]
    quoted = re.fullmatch("'(.*)'", title)
    return quoted[1].replace("''", "'") if quoted else title


def _binding(stored: list[list[str]] | None) -> Binding | None:
    try:
        return Binding(**json.loads(stored[0][0])) if stored else None
    except (ValueError, TypeError, IndexError):
        return None


def _zone(name: str) -> tzinfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError):
        return ZoneInfo(name)
    with suppress(ValueError):  # Sheets also has names like GMT-07:00.
        return datetime.strptime(name, "GMT%z").tzinfo
    return None


def _spans(rows: Sequence[int]) -> list[tuple[int, int]]:
    """Return a few ranges that cover these rows, parted at the widest gaps."""
    rows = sorted(set(rows))
    after_a_gap = [at for at in range(1, len(rows)) if rows[at] - rows[at - 1] > 1]
    widest_first = sorted(after_a_gap, key=lambda at: rows[at] - rows[at - 1], reverse=True)
    cuts = [0, *sorted(widest_first[: _MAX_RANGES - 1]), len(rows)]
    return [(rows[start], rows[end - 1]) for start, end in pairwise(cuts)]


def _cell(value: str | bool) -> Json:
    if value == "":
        return {}
    return {"userEnteredValue": {"boolValue" if isinstance(value, bool) else "stringValue": value}}


def _tab_cell(cell: TabCell) -> Json:
    if isinstance(cell, datetime):
        return {"userEnteredValue": {"numberValue": serial_number(cell)}, "userEnteredFormat": formatting.AS_A_TIME}
    return _cell(cell) if isinstance(cell, str) else {"userEnteredValue": {"numberValue": cell}}


def _cell_requests(tab: int, cells: CellWrites) -> Iterator[Json]:
    """Yield one request for each unbroken run down a column."""
    runs: list[tuple[int, int, list[Json]]] = []
    next_in_run = None
    for column, row in sorted((column, row) for row, values in cells.items() for column in values):
        if (column, row) != next_in_run:
            run: list[Json] = []
            runs.append((column, row, run))
        run.append({"values": [_cell(cells[row][column])]})
        next_in_run = column, row + 1
    for column, top, rows in runs:
        start = {"sheetId": tab, "rowIndex": top, "columnIndex": column}
        yield {"updateCells": {"start": start, "rows": rows, "fields": "userEnteredValue"}}


def _details(cell: Json) -> CellDetails:
    text, entered, value = cell.get("formattedValue", ""), cell.get("userEnteredValue"), cell.get("effectiveValue", {})
    # A value that spills from an array formula has nothing entered in its own cell.
    formula = entered.get("formulaValue", "") if entered else ""
    computed = bool(formula if entered else text)
    return CellDetails(text, computed, _links(cell), value.get("numberValue"), value.get("boolValue"), formula)


def _links(cell: Json) -> str:
    if cell.keys().isdisjoint(("chipRuns", "hyperlink", "textFormatRuns")):
        return ""
    chips = [run.get("chip", {}).get("richLinkProperties", {}).get("uri") for run in cell.get("chipRuns", [])]
    runs = [run.get("format", {}).get("link", {}).get("uri") for run in cell.get("textFormatRuns", [])]
    return " ".join(dict.fromkeys(filter(None, (*chips, cell.get("hyperlink"), *runs))))
