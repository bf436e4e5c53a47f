"""No lane or row holds up another, and no failure goes unheard."""

import shutil

import pytest

from core.model.failures import NeedsPerson
from publisher.lanes.youtube.settings import YouTubeSettings
from sheetcast.running import passes
from sheets.safe.binding import WrongLedger
from tests.publisher.scenes import FOLDER, delivered, die_at, publish_at
from tests.support.project import Crash, topics

BOTH = {"lanes": {"copy": FOLDER}, "default_lanes": ["main", "copy"]}


def test_a_video_that_is_being_processed_delays_no_other_lane(start, monkeypatch):
    project, copies_at_first_wait = start(topics("Moss"), **BOTH), []
    project.create()
    project.cloud.youtube.processing_polls = 3
    sleep = project.clock.sleep
    monkeypatch.setattr(project.clock, "sleep", lambda s: (copies_at_first_wait.append(delivered(project)), sleep(s)))
    project.publish()
    assert copies_at_first_wait[0] == ["moss"] and project.public() == ["Moss"]


def test_an_unforeseen_fault_stops_one_lane_and_is_told_until_it_ends(start, monkeypatch):
    project = start(topics("Moss"), **BOTH)
    project.create()
    monkeypatch.setattr("publisher.lanes.youtube.lane.YouTubeLane.check_account", lambda _: [][0])
    assert project.publish().trouble and delivered(project) == ["moss"]
    assert "main" in project.told("did not foresee")[0]
    monkeypatch.undo()
    project.publish(), project.clock.advance(days=2), project.publish()
    assert project.public() == ["Moss"] and len(project.told("did not foresee")) == 1


def test_an_unforeseen_fault_in_one_row_holds_that_row(start, monkeypatch):
    fit = YouTubeSettings.fit
    monkeypatch.setattr(YouTubeSettings, "fit", lambda s, c, m: 1 / 0 if c.topic == "Moss" else fit(s, c, m))
    project = start(topics("Moss", "Ferns")).cycle()
    assert project.public() == ["Ferns"] and "ZeroDivisionError" in project.row("Moss")["note"]


def test_an_unforeseen_fault_of_a_whole_pass_is_told(start, monkeypatch):
    project = start(topics("Moss"))
    monkeypatch.setattr("sheets.sync.differences", lambda *_: {}["secret"])
    with pytest.raises(NeedsPerson):
        project.create()
    assert "secret" not in project.told("KeyError")[0]


def test_our_own_path_is_not_taken_for_a_persons_link(start):
    site = FOLDER | {"path": "my sites/www.youtube.com/shorts/"}
    project = start(topics("Moss"), lane={"slots": ["09:00"]}, lanes={"copy": site}, default_lanes=["main", "copy"])
    publish_at(project.cycle(2), 9)
    assert project.public() == ["Moss"]


def test_a_backup_taken_just_before_an_upload_is_refused(start):
    project = start(topics("Moss", "Ferns"))
    project.create()
    ledger, backup = project.folder / "sheetcast.db", project.folder / "backup.db"

    def back_up(call, phase):
        if (call.name, phase) == ("videos.insert", "before") and project.channel.videos:
            shutil.copy(ledger, backup)
        if (call.name, phase) == ("upload.chunk", "after") and len(project.channel.videos) == 2:
            raise Crash

    project.cloud.hook = back_up
    with project.crashing() as app:
        passes.publish(app, app.chosen_lanes(None))
    backup.replace(ledger)
    with pytest.raises(WrongLedger):
        project.publish()


@pytest.mark.parametrize("lane", [{"slots": ["09:00"]}, {"max_per_day": 1}])
def test_a_clock_that_was_ahead_stops_nothing_for_long_and_is_told(start, lane):
    project = start(topics("Moss", "Ferns"), lane=lane)
    project.create()
    today = project.clock.now()
    project.clock.advance(days=30, hours=1)
    project.publish()
    project.clock.time = today
    project.publish()
    assert project.public() == ["Moss"] and len(project.told("clock")) == 1
    project.clock.advance(days=1, hours=1)
    project.publish()
    assert project.public() == ["Ferns", "Moss"]


def test_a_lease_from_a_clock_that_was_ahead_runs_out_as_any_other(start):
    project = start(topics("Moss"))
    project.create()
    today = project.clock.now()
    project.clock.advance(days=30)
    die_at(project, "upload.chunk")
    project.clock.time = today
    project.publish(), project.clock.advance(minutes=3), project.publish()
    assert project.uploaded() == project.public() == ["Moss"]
