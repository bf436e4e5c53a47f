"""What the two plain scripts share: their settings, and the worksheet."""

import json
from pathlib import Path

import gspread
import gspread.http_client
from google.oauth2.service_account import Credentials

SETTINGS = json.loads(Path("script.json").read_text())


def open_topics() -> gspread.Worksheet:
    # gspread has no setting for its host.
    for name, url in list(vars(gspread.http_client).items()):
        if name.endswith("_URL"):
            setattr(gspread.http_client, name, SETTINGS["endpoint"] + url.partition("googleapis.com")[2])
    credentials = Credentials.from_service_account_file("google.json", scopes=gspread.auth.DEFAULT_SCOPES)
    return gspread.authorize(credentials).open_by_key(SETTINGS["spreadsheet"]).worksheet("Topics")


def row_of(topics: gspread.Worksheet, row_id: object) -> int:
    """Looked up again, since editors sort the sheet."""
    cell = topics.find(str(row_id), in_column=1)
    assert cell
    return cell.row
