"""Asking for one row now, planning a pause, and the words that commands take for lanes."""

import json
from datetime import timedelta

import pytest

from core.model.failures import Misconfigured
from sheetcast.steering import pauses
from sheetcast.steering.requests import ask_for_row
from tests.support.project import Project, topics

SITE = {"kind": "folder", "path": "site"}


def ask(project, row_id, occasion="1"):
    with project.worker() as app:
        return ask_for_row(app, row_id, occasion).answer


def in_site(project):
    return len(list((project.folder / "site").glob("*.mp4")))


@pytest.mark.parametrize(("slot", "in_the_slot"), [("07:55", ["Moss"]), ("08:05", []), ("08:15", ["Moss"])])
def test_a_row_that_is_asked_for_is_rendered_and_leaves_all_but_a_close_slot(tmp_path, slot, in_the_slot):
    rows = topics("Moss", "Ferns", "Whale", publish_at=["", "", "2027-03-01 09:00"])
    lanes = {"site": SITE | {"follows": "main"}}
    project = Project(tmp_path, rows, lane={"slots": [slot]}, lanes=lanes, creator={"buffer": 1}).set_up()
    assert ask(project, "t3").startswith("Releasing on main and site: Whale")
    assert "Whale" in project.cycle().public() and project.status("Whale") == "used"
    project.clock.sleep(20 * 60)
    assert project.cycle().public() == [*in_the_slot, "Whale"] and in_site(project) == len(project.public())


def test_a_row_that_is_asked_for_still_needs_its_approval_and_the_request_lapses(tmp_path):
    rows = topics("Moss", "Ferns", approved=["", ""])
    project = Project(tmp_path, rows, lane={"slots": ["20:00"]}).set_up()
    assert "approved. If that is after 11:00" in ask(project, "t1") and ask(project, "t2")
    assert project.cycle().public() == []
    project.type("Moss", "approved", "yes")
    assert project.cycle().public() == ["Moss"]
    project.clock.sleep(4 * 3600)
    project.type("Ferns", "approved", "yes")
    assert project.cycle().public() == ["Moss"]


@pytest.mark.parametrize(("column", "text", "why"), [("status", "hold", "on hold"), ("title", "a < b", "title")])
def test_a_row_that_cannot_go_is_answered_with_why_and_leaves_no_request(tmp_path, column, text, why):
    project = Project(tmp_path, topics("Moss", title=[""]), lane={"slots": ["20:00"]}).set_up()
    project.type("Moss", column, text)
    answer = ask(project, "t1")
    assert answer.startswith("Not released: Moss") and why in answer
    with project.worker() as app:
        assert app.ledger.releases.open_requests() == []


def test_publish_takes_a_row_in_the_chat_and_at_a_terminal_and_a_lanes_word_wins(serve):
    lanes, sheet = {"site": SITE | {"slots": ["20:00"]}}, {"lane_words": {"Short": ["main", "site"]}}
    rows = topics("Moss", "Short grass", "Whale song", "Ivy")
    project = serve(rows, lane={"slots": ["20:00"]}, lanes=lanes, default_lanes=["main", "site"], sheet=sheet).cycle()
    assert project.ask("/publish short").count("Moss") == 2
    assert project.ask("/publish whale").startswith("Releasing on main and site: Whale song")
    assert project.cycle().public() == ["Moss", "Whale song"] and in_site(project) == 2
    assert project.run("publish", "--now", "--row", "short grass", "--lane", "YouTube").code == 0
    assert project.public() == ["Moss", "Short grass", "Whale song"] and in_site(project) == 2


def test_a_holiday_shows_in_the_calendar_and_no_slot_of_it_is_missed(serve):
    project = serve(topics("Moss", "Ferns"), lane={"slots": ["18:00"]})
    assert "from Tue 5 Jan" in project.ask("/pause from tomorrow to Thursday")
    coming = [entry["row_id"] or entry["state"] for entry in json.loads(project.run("calendar", "--json").out)]
    assert coming[:4] == ["t1", "paused", "paused", "t2"]
    project.clock.sleep(10 * 3600)
    assert project.cycle().public() == ["Moss"]
    project.clock.sleep(3 * 24 * 3600)
    assert project.cycle().public() == ["Ferns", "Moss"] and not project.sent("issed")


def test_a_pause_is_called_planned_until_it_begins(serve):
    project = serve(topics())
    project.ask("/pause from 24 January until 2 February")
    planned = "nothing is rendered or released from Sun 24 Jan 00:00 until Tue 2 Feb 00:00"
    status = project.ask("/status")
    assert "Paused" not in status and f"\nPause planned: {planned}\n" in status
    assert f"Planned already: {planned}." in project.ask("/pause until tomorrow")
    project.clock.advance(days=21)
    status = project.ask("/status")
    assert status.startswith("Paused: nothing is rendered") and "planned" not in status


def test_only_a_resume_while_nothing_is_paused_erases_a_planned_pause(tmp_path):
    project = Project(tmp_path, topics("Moss")).set_up()
    with project.worker() as app:
        day = timedelta(days=1)
        pauses.pause(app, None, app.clock.now() + 3 * day, app.clock.now() + day)
        holiday = app.ledger.memos.pauses()
        pauses.pause(app), pauses.pause(app, "main")
        assert "Still planned" in pauses.resume(app, occasion="a message")
        pauses.resume(app, occasion="a message"), pauses.resume(app, "main")
        assert app.ledger.memos.pauses() == holiday
        assert "Called off" in pauses.resume(app) and app.ledger.memos.pauses() == []


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("friday", "monday", ("Fri 08 00:00", "Mon 11 00:00")),
        ("2027-01-04", "tomorrow", ("Mon 04 00:00", "Tue 05 00:00")),
        ("22:00", "06:00", ("Mon 04 22:00", "Tue 05 06:00")),
        ("friday", "wednesday", ("Fri 08 00:00", "Wed 13 00:00")),
        ("2027-01-01", "2027-02-01", "has passed"),
        ("2027-01-20", "2027-01-10", "later end"),
        ("soon", None, "no clear date"),
    ],
)
def test_the_span_of_a_pause(tmp_path, start, end, expected):
    with Project(tmp_path, topics("Moss")).worker() as app:
        if isinstance(expected, tuple):
            assert tuple(f"{moment:%a %d %H:%M}" for moment in pauses.read_span(app, start, end)) == expected
        else:
            with pytest.raises(Misconfigured, match=expected):
                pauses.read_span(app, start, end)


def test_a_command_for_one_account_takes_a_word_for_several_lanes_if_only_one_fits(serve):
    lanes, sheet = {"site": SITE | {"follows": "main"}}, {"lane_words": {"Short": ["main", "site"]}}
    project = serve(topics("Moss"), lanes=lanes, sheet=sheet)
    assert project.run("adopt", "--all", "--lane", "short").code == 0
    assert "main, site" in project.run("adopt", "t1", "some-id", "--lane", "short").err
    assert "Name a lane" not in project.run("login", "--lane", "YouTube").err
