"""Our calls against Google's own description of the API, and single replies through the real client."""

import json
import re
from datetime import timedelta

import pytest
import requests
import responses
from googleapiclient.discovery_cache import get_static_doc

from core.model.failures import Misconfigured, NeedsPerson, Throttled, Transient
from core.remote.google import GoogleAccount
from sheetcast.steering import controls
from sheets import setup
from sheets.cells.details import CellDetails
from sheets.tables.base import Stale
from sheets.tables.google import GoogleTable
from tests.fakes.wire import parse_mask
from tests.sheets.helpers import READ, WRITE
from tests.support.project import ROBOT

API = json.loads(get_static_doc("sheets", "v4"))
SPREADSHEETS = API["resources"]["spreadsheets"]
METHODS = {
    "spreadsheets.get": SPREADSHEETS["methods"]["get"],
    WRITE: SPREADSHEETS["methods"]["batchUpdate"],
    READ: SPREADSHEETS["resources"]["values"]["methods"]["batchGetByDataFilter"],
}
TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int, "number": int | float}
MASKED = {
    "UpdateCellsRequest": "CellData",
    "RepeatCellRequest": "CellData",
    "UpdateSheetPropertiesRequest": "SheetProperties",
    "UpdateDimensionPropertiesRequest": "DimensionProperties",
}
BOOK = "http://127.0.0.1:9/v4/spreadsheets/book"
TABS = {"properties": {"timeZone": "GMT-07:00"}, "sheets": [{"properties": {"title": "Topics"}}]}


def resolved(schema):
    return API["schemas"][schema["$ref"]] if "$ref" in schema else schema


def check_value(value, schema):
    schema = resolved(schema)
    assert isinstance(value, TYPES[schema["type"]]) and value in schema.get("enum", [value])
    assert not schema.get("readOnly") and not schema.get("deprecated")
    if schema.get("id") in MASKED:
        check_mask(parse_mask(value["fields"]), {"$ref": MASKED[schema["id"]]})
    if isinstance(value, dict):
        for key, item in value.items():
            check_value(item, schema["properties"][key])
    elif isinstance(value, list):
        for item in value:
            check_value(item, schema["items"])


def check_mask(mask, schema):
    schema = resolved(schema.get("items", schema))
    for key, below in mask.items():
        check_mask(below, schema["properties"][key])


def test_every_call_fits_the_discovery_document(start):
    project = start([["topic", "publish_at", *"abcdefghijklmnopqrstuvw"], ["Moss"]], lane={"approval": True})
    with project.worker() as app:
        setup.apply_formatting(app.sheet.session)
        controls.add_topics(app, {"t9": "Ferns"})
    project.tab.append({"row_id": "t10", "topic": "Ivy", "approved": True})
    project.cycle()
    calls = project.calls("sheets")
    assert {call.name for call in calls} == set(METHODS)
    kinds = {kind for call in project.calls(WRITE) for request in call.body["requests"] for kind in request}
    assert len(kinds) == 10
    for call in calls:
        method = METHODS[call.name]
        assert set(call.query) <= {*API["parameters"], *method["parameters"]}
        check_mask(parse_mask(call.query.get("fields", "")), method["response"])
        if call.body:
            check_value(call.body, method["request"])


@pytest.fixture
def google():
    with responses.RequestsMock() as mock:
        yield mock


@pytest.fixture
def table(tmp_path):
    (tmp_path / "key.json").write_text(json.dumps({"client_email": ROBOT}))
    account = GoogleAccount(tmp_path / "key.json", (), "http://127.0.0.1:9", "sheetcast login")
    account.session = requests.Session()
    return GoogleTable(account, "book", "topics")


@pytest.mark.parametrize(
    ("status", "message", "kind", "words"),
    [
        (403, "The caller does not have permission", NeedsPerson, f"not shared with {ROBOT}"),
        (403, "Google Sheets API has not been used in project 1", NeedsPerson, "Enable the Google Sheets API"),
        (404, "Requested entity was not found.", NeedsPerson, "no spreadsheet book"),
        (400, "This operation is not supported for this document", NeedsPerson, ".xlsx"),
        (400, "You are trying to edit a protected cell or object.", NeedsPerson, "protected"),
        (400, "Unable to parse range: Topics!A1", Stale, "Unable to parse"),
        (429, "Quota exceeded", Throttled, "quota"),
        (503, "The service is currently unavailable.", Transient, "unavailable"),
    ],
)
def test_an_error_is_classed_after_one_try(google, table, status, message, kind, words):
    google.get(BOOK, status=status, json={"error": {"code": status, "message": message}})
    with pytest.raises(kind, match=re.escape(words)) as raised:
        table.read()
    assert raised.type is kind and len(google.calls) == 1 and google.calls[0].request.req_kwargs["timeout"]


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 502, "body": "<html>Bad Gateway"},
        {"body": "<html>Sign in to the Wi-Fi", "content_type": "text/html"},
        {"body": '{"sheets": [', "content_type": "application/json"},
        {"body": requests.ReadTimeout()},
    ],
    ids=["gateway", "portal", "cut short", "silence"],
)
def test_a_reply_that_is_not_googles_may_pass(google, table, reply):
    google.get(BOOK, **reply)
    with pytest.raises(Transient):
        table.read()


def test_a_missing_tab_lists_those_there_are(google, table):
    google.get(BOOK, json=TABS | {"sheets": [{"properties": {"title": "Sheet1"}}]})
    with pytest.raises(Misconfigured, match="'Sheet1'"):
        table.read()


def test_an_empty_first_tab_is_read_though_google_omits_zeroes_and_empty_lists(google, table):
    google.get(BOOK, json=TABS)
    found = {"valueRange": {"range": "Topics!A1:Z1000"}, "dataFilters": [{"gridRange": {}}]}
    google.post(BOOK + "/values:batchGetByDataFilter", json={"valueRanges": [found]})
    snapshot = table.read()
    assert (snapshot.grid, snapshot.zone.utcoffset(None)) == ([], timedelta(hours=-7))


def test_what_lies_behind_cells(google, table):
    typed = {"formattedValue": "x", "userEnteredValue": {"stringValue": "x"}}
    cells = [
        {"formattedValue": "5", "effectiveValue": {"numberValue": 5}},
        typed | {"chipRuns": [{}, {"chip": {"richLinkProperties": {"uri": "https://a"}}}]},
        typed | {"textFormatRuns": [{"format": {"link": {"uri": uri}}} for uri in ("https://a", "https://b")]},
        {},
    ]
    google.get(BOOK, json={"sheets": [{"data": [{"rowData": [{"values": cells}]}]}]})
    assert list(table.read_details([1], 3)) == [
        [
            CellDetails("5", computed=True, number=5),
            CellDetails("x", link="https://a"),
            CellDetails("x", link="https://a https://b"),
            CellDetails(""),
        ]
    ]


@pytest.mark.parametrize("body", ['{"sheets": [{"data": [{"rowData": [{}, {"val', "<html>Sign in</html>", ""])
def test_details_that_are_cut_short_are_not_taken_for_plain_cells(google, table, body):
    google.get(BOOK, body=body)
    with pytest.raises(Transient, match="cut short"):
        list(table.read_details([1], 3))
