"""`status`, `slots`, `--dry-run`, `--now` and the pause switch."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.fakes.cloud import Reply
from tests.support.project import topics


@pytest.fixture
def project(serve):
    """Moss is out, two wait for the next slots, and one is held."""
    rows = topics("Moss", "Fern [red]\x1b[2J", "Ivy", "Clay > sand")
    return serve(rows, lane={"slots": ["08:00"]}, telegram={}).cycle()


def dump(project):
    with closing(sqlite3.connect(project.folder / "sheetcast.db")) as ledger:
        return list(ledger.iterdump())


@pytest.fixture
def garden(serve):
    return serve(topics("Moss", "Fern", "Ivy"), lane={"slots": ["08:00"]}, telegram={}).cycle()


def test_status_shows_what_is_next_and_what_needs_a_person(project):
    view = json.loads(project.run("status", "--json").out)
    assert view["rows"] == {"unused": 1, "claimed": 2, "used": 1}
    assert {line["row_id"]: line["state"] for line in view["queue"]} == {
        "t1": "out",
        "t2": "rendered",
        "t3": "rendered",
    }
    text = project.run("status").out
    assert "Wed 6 Jan 08:00: Ivy" in text and "Clay > sand (row 5)" in text


def test_status_says_when_setup_is_still_to_run(serve):
    assert "sheetcast setup" in serve(topics("Moss"), set_up=False).run("status").out


def test_a_cell_cannot_steer_the_terminal(project):
    for ended in (project.run("status"), project.run("status", "t2")):
        assert "Fern [red]" in ended.out and "\x1b" not in ended.text


def test_one_topics_story_has_its_link_and_evidence_but_not_its_upload_session(garden):
    text, view = garden.run("status", "t1").out, garden.run("status", "t1", "--json").out
    assert "It went out on main" in text and garden.row("Moss")["url"] in text and "evidence:" in text
    assert json.loads(view)["lanes"][0]["id"] == garden.channel.videos[0].id
    assert "upload_id" not in text + view


def test_with_the_sheet_unreadable_status_shows_what_the_ledger_knows(garden):
    garden.cloud.fail("sheets", Reply(403), times=None)
    ended = garden.run("status")
    assert ended.code == 1 and "Fern" in ended.out and "share" in ended.out.casefold()


def test_looking_changes_nothing(garden):
    garden.clock.advance(days=1)
    garden.tab.set(5, "topic", "A row with no id yet")
    garden.cloud.calls.clear()
    before = dump(garden)
    assert garden.run("publish", "--dry-run").out == "main: would release Fern (t2).\n"
    for arguments in ("publish --now --dry-run", "status", "status t2", "slots"):
        assert garden.run(*arguments.split()).code == 0
    assert dump(garden) == before and not [call for call in garden.cloud.calls if call.mutates]


def test_slots_go_by_the_clock_alone(serve):
    project = serve(topics(), set_up=False, timezone="Europe/Berlin", lane={"slots": ["02:30"]})
    found = json.loads(project.run("slots", "--at", "2027-03-27T03:00", "--json").out)["main"]
    assert found["due"] == "2027-03-27T02:30:00+01:00"
    assert found["next"][:2] == ["2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"]
    assert not project.cloud.calls and not (project.folder / "sheetcast.db").exists()


def test_now_releases_one_item_and_an_unmet_request_does_not_linger(garden):
    for expected in (2, 3, 3):
        assert garden.run("publish", "--now").code == 0
        assert len(garden.public()) == expected
    garden.tab.set(5, "topic", "Yew")
    assert "Yew" not in garden.cycle().public()


def test_pause_stops_renders_and_releases_until_resume(serve):
    project = serve(topics("Moss", "Fern"), telegram={})
    project.create(limit=1)
    project.run("pause")
    project.cycle()
    assert project.run("publish", "--now").code == 1 and "Paused" in project.run("status").out
    assert (project.renderer.rendered, project.uploaded()) == (["Moss"], [])
    project.run("resume")
    assert project.cycle().public() == ["Fern", "Moss"]


def test_a_key_that_is_spent_and_a_day_that_is_full_are_named(serve):
    project = serve(topics("Moss", "Fern"), lane={"slots": ["20:00"], "max_per_day": 1}).cycle()
    assert "would release Moss" in project.run("publish", "--now", "--key", "a", "--dry-run").out
    project.run("publish", "--now", "--key", "a")
    assert "max_per_day" in project.run("publish", "--now", "--key", "b").err
    project.clock.advance(days=1)
    assert "has had its release" in project.run("publish", "--now", "--key", "a", "--dry-run").out
