"""The example's own settings and sheet, through the sheetcast command."""

import csv
import shutil

import tomlkit

from tests.examples.browser_lane.store import EXAMPLE
from tests.sheetcast.served import command


def test_a_browser_killed_right_after_the_click_ends_as_one_submission_and_a_used_row(store, capsys):
    def sheetcast(name):
        return command(name, "--config", store.folder / "sheetcast.toml", capsys=capsys).code

    def row():
        with (store.folder / "topics.csv").open(encoding="utf-8-sig", newline="") as sheet:
            (only,) = csv.DictReader(sheet)
        return only

    settings = tomlkit.parse((EXAMPLE / "sheetcast.toml").read_text())
    settings["lanes"]["store"]["command"] = store.command
    (store.folder / "sheetcast.toml").write_text(tomlkit.dumps(settings))
    shutil.copy(EXAMPLE / "topics.csv", store.folder)
    assert sheetcast("setup") == 0
    assert sheetcast("create") == 0

    store.after_submit.append(store.kill_browser)
    assert sheetcast("publish") in (0, 1)
    assert not store.after_submit
    assert store.submissions == 1
    assert row()["status"] == "claimed"

    (draft,) = store.drafts.values()
    draft.state = "live"
    assert sheetcast("publish") == 0
    assert (row()["status"], row()["url"]) == ("used", f"{store.url}/drafts/{draft.id}/status")
    assert (draft.title, draft.description) == (row()["topic"], row()["description"])
    assert store.submissions == 1
