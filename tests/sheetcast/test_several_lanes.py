"""What a team reads when each video goes to several places."""

import pytest

from sheetcast.running.delivery import deliver_alerts
from tests.support.project import topics


@pytest.fixture
def project(serve):
    timed = {"slots": ["20:00"], "approval": True}
    rows = topics("Moss", lanes=["Short"], caption=["Green"])
    rows[0][2] = "Stage"
    sheet = {"columns": {"status": "Stage"}, "lane_words": {"Short": ["main", "clips"]}}
    lanes = {"clips": {"kind": "folder", **timed}}
    project = serve(rows, lane=timed, lanes=lanes, default_lanes=["main"], sheet=sheet)
    project.create()
    return project


def test_what_holds_for_every_lane_is_said_once(project):
    (request,) = project.cards()
    assert request.text.endswith("20:00 · YouTube, clips")
    assert request.text.count("Green") == 1
    assert project.ask("/why moss").count("On main and clips: Once approved, it goes out") == 1
    assert project.ask("/next").endswith("20:00: Moss (main and clips), needs approval")
    assert project.run("watch").out.count("Moss") == 1


def test_add_takes_the_sheets_word_for_lanes(project):
    project.ask("/add short: Fern")
    assert project.row("Fern")["lanes"] == "Short"


def test_a_first_watch_that_tells_nothing_does_not_fail(project):
    assert project.run("watch", "--if-due").code == 0
    assert not project.sent("Weekly")


def test_a_reminder_comes_though_the_sheet_was_not_read(project):
    project.clock.sleep(25 * 3600)
    with project.worker() as app:
        deliver_alerts(app)
    assert "Press Approve" in project.sent("Reminder")[-1].text
