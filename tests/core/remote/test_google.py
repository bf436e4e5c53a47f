"""Signing in to Google with a credentials file."""

import json

import pytest

from core.model.failures import Misconfigured
from core.remote.google import SHEET_SCOPES, GoogleAccount
from tests.fakes.cloud import Cloud


def read_title(tmp_path, change):
    with Cloud().serve() as cloud:
        cloud.service_account(path := tmp_path / "google.json")
        info = json.loads(path.read_text())
        path.write_text(json.dumps(info | {"private_key": change(info["private_key"])}))
        book = cloud.sheets.create({"Topics": [["topic"]]})
        account = GoogleAccount(path, SHEET_SCOPES, cloud.url, "sheetcast login")
        reply = account.request("GET", f"https://sheets.googleapis.com/v4/spreadsheets/{book.id}")
        return reply.json()["sheets"][0]["properties"]["title"]


def test_a_service_accounts_key_opens_the_sheet(tmp_path):
    assert read_title(tmp_path, lambda key: key) == "Topics"


@pytest.mark.parametrize("damage", [lambda key: key[:400] + key[465:], lambda key: ""])
def test_a_damaged_key_is_named(tmp_path, damage):
    with pytest.raises(Misconfigured, match=r"google\.json holds neither"):
        read_title(tmp_path, damage)
