"""Trying what we assume of Google Sheets on a scratch tab, with the code that the passes use."""

from collections.abc import Iterator
from contextlib import suppress

from gspread.urls import SPREADSHEET_URL

from core.model.failures import Failure
from core.model.rehearsal import Observation, RehearsalResult, relied_on
from core.remote.google import GoogleAccount
from sheets.tables.base import Change, Stale
from sheets.tables.google import GoogleTable, Json

# Always the same id, so that the tab of a rehearsal that was killed is known, and no other is taken for it.
TAB_ID = 1_846_203_957
TITLE = f"sheetcast rehearsal {TAB_ID}"
_TEXTS = ["=1+1", "007", "1,5", "2027-01-02", "Ünï 苔"]


class ScratchTab(GoogleTable):
    """A tab that is added for the rehearsal, and removed after it."""

    def __init__(self, account: GoogleAccount, spreadsheet: str) -> None:
        super().__init__(account, spreadsheet, TITLE)
        self._tab = TAB_ID

    def rehearse(self) -> Iterator[Observation]:
        book = self._client.fetch_sheet_metadata(self._id, {"fields": "properties.locale,sheets.properties.sheetId"})
        tabs = [sheet.get("properties", {}).get("sheetId", 0) for sheet in book["sheets"]]
        remove = {"deleteSheet": {"sheetId": TAB_ID}}
        size = {"rowCount": 10, "columnCount": len(_TEXTS)}
        add = {"addSheet": {"properties": {"sheetId": TAB_ID, "title": TITLE, "gridProperties": size}}}
        try:
            if TAB_ID in tabs:
                self._change(remove, add)
            else:
                self._change(add)
            yield from self._text()
            yield from self._checkbox(book["properties"].get("locale", "unknown"))
            yield self._filtered_row()
            yield self._first_tab(0 in tabs)
        except BaseException:
            with suppress(Failure):  # The next rehearsal removes it.
                self._change(remove)
            raise
        self._change(remove)

    def _text(self) -> Iterator[Observation]:
        echo = self.write(Change({0: dict(enumerate(_TEXTS))}), echo=[0])
        yield relied_on("a write returns the rows as it left them", echo == {0: _TEXTS}, f"It returned {echo}.")
        grid = self.read().grid
        yield relied_on("text is read back as it was written", grid == [_TEXTS], f"{_TEXTS} came back as {grid}.")

    def _checkbox(self, locale: str) -> Iterator[Observation]:
        cell = {"sheetId": TAB_ID, "startRowIndex": 1, "endRowIndex": 2, "startColumnIndex": 0, "endColumnIndex": 1}
        self._change({"setDataValidation": {"range": cell, "rule": {"condition": {"type": "BOOLEAN"}}}})
        self.write(Change({1: {0: True}}))
        box = next((cells[0] for cells in self.read_details([1], 0) if cells), None)
        shown = f"It shows as {box.text if box else 'nothing'} in the locale {locale}."
        yield relied_on("a ticked checkbox is read as ticked", box and box.ticked, shown, shown)

    def _filtered_row(self) -> Observation:
        self.write(Change({2: {0: "hidden"}, 3: {0: "shown"}}))
        hiding = [{"columnIndex": 0, "filterCriteria": {"hiddenValues": ["hidden"]}}]
        self._change({"setBasicFilter": {"filter": {"range": {"sheetId": TAB_ID}, "filterSpecs": hiding}}})
        self.write(Change({2: {1: "written"}}))
        return relied_on(
            "a row that a filter hides is written and read",
            self.read().grid[2:] == [["hidden", "written"], ["shown"]],
            "Such a row would not be marked. Have editors use filter views, which hide nothing from sheetcast.",
        )

    def _first_tab(self, exists: bool) -> Observation:
        point = "the tab with the id 0 is recognised in an answer"
        if not exists:
            return Observation(point, RehearsalResult.SKIPPED, "This spreadsheet has none.")
        # It is most likely the editors' tab, so only the echo of the question is asked for, and no cell.
        url, asked = SPREADSHEET_URL % self._id + "/values:batchGetByDataFilter", {"gridRange": {"sheetId": 0}}
        reply = self._client.request("post", url, {"fields": "valueRanges.dataFilters"}, json={"dataFilters": [asked]})
        echo = [echoed for each in reply.json().get("valueRanges", []) for echoed in each.get("dataFilters", [])]
        known = echo and "gridRange" in echo[0] and echo[0]["gridRange"].get("sheetId", 0) == 0
        return relied_on(point, known, f"It came back as {echo}. Keep the topics on a tab that was added later.")

    def _change(self, *requests: Json) -> None:
        self._batch({"requests": list(requests)}, "spreadsheetId")

    def _open(self) -> None:
        super()._open()
        # A table whose tab is gone looks for it under another name, and would find the editors'.
        if self._tab != TAB_ID:
            self._tab, self._tabs = TAB_ID, {}
            raise Stale("The scratch tab was removed while it was in use.")
