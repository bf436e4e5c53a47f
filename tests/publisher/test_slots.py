"""When things go out: one release a slot, and none besides."""

from datetime import datetime

import pytest

from core.queue import forecast
from sheetcast.steering import controls, pauses
from tests.publisher.scenes import FOLDER, delivered, die_at, once_after, publish_at, set_paused, video
from tests.support.project import topics


@pytest.fixture
def ready(start):
    """Three rendered topics, at 08:00 on a Monday."""

    def make(columns=None, **lane):
        project = start(topics("A", "B", "C", **columns or {}), lane={"slots": ["09:00", "15:00"]} | lane)
        project.create()
        return project

    return make


def test_each_slot_releases_one_in_sheet_order_however_often_it_is_asked(ready):
    project, seen = ready(), []
    for time in [(8, 59), (9, 0), (9, 1), (11, 59), (17, 59), (18, 0)]:
        publish_at(project, *time)
        seen.append("".join(project.uploaded()))
    assert seen == ["", "A", "A", "A", "AB", "AB"]
    assert project.public() == ["A", "B"]
    assert not project.told("missed")


def test_slots_missed_while_the_machine_was_off_are_told_once_and_not_made_up(ready):
    project = ready(slots=["09:00", "12:00", "15:00"], catch_up="2h")
    project.publish()
    publish_at(project, 15, 40)
    publish_at(project, 15, 45)
    assert project.uploaded() == ["A"]
    (alert,) = project.told("missed")
    assert all(words in alert for words in ("2 slots", "the last on Mon 4 Jan 12:00"))


@pytest.mark.parametrize("night", ["2027-03-28", "2027-10-31"])
def test_the_night_of_a_clock_change_has_one_release(ready, night):
    project = ready(slots=["02:30"])
    project.configure(timezone="Europe/Berlin")
    project.clock.time = datetime.fromisoformat(f"{night}T00:00Z")
    for _ in range(8):
        project.publish()
        project.clock.advance(minutes=30)
    assert project.public() == ["A"]


@pytest.mark.parametrize("slots", [["09:05"], ["08:30"], ["0 9 * * *"]])
def test_a_changed_timetable_releases_nothing_extra(ready, slots):
    project = ready()
    publish_at(project, 9)
    project.table["lanes"]["main"]["slots"] = slots
    publish_at(project, 9, 20)
    assert project.public() == ["A"]


@pytest.mark.parametrize(("minute", "public", "next_hour"), [(49, ["A", "B"], 9), (51, ["A"], 15)])
def test_a_manual_release_fills_a_slot_from_ten_minutes_before(ready, minute, public, next_hour):
    project = ready()
    publish_at(project, 8, minute, now=True)
    with project.worker() as app:
        plan = forecast.releases_ahead(app.sheet.peek().queue, app.clock.now())
    publish_at(project, 9)
    assert project.public() == public
    assert plan[0][0].hour == next_hour


@pytest.mark.parametrize("call", ["videos.insert", "upload.chunk", "videos.list"])
def test_a_second_publisher_in_the_same_slot_releases_nothing_more(ready, call):
    project = ready()
    once_after(project, call, lambda: project.publish() and None)
    publish_at(project, 9)
    assert project.public() == project.uploaded() == ["A"]


@pytest.mark.parametrize("slots", ["asap", ["09:00", "12:00", "15:00"]])
def test_max_per_day_holds_until_local_midnight_and_uploads_nothing_ahead(ready, slots):
    project = ready(slots=slots, max_per_day=2)
    for hour in (9, 12, 15):
        publish_at(project, hour)
    assert project.uploaded() == ["A", "B"]
    publish_at(project, 9)
    assert project.public() == ["A", "B", "C"]


def test_publish_at_is_a_slot_of_its_own_and_takes_no_other(ready):
    project, seen = ready({"publish_at": ["2027-01-04 10:30", "", ""]}), []
    for time in [(9, 0), (10, 29), (10, 30), (10, 31)]:
        publish_at(project, *time)
        seen.append("".join(project.public()))
    assert seen == ["B", "B", "AB", "AB"]


def test_a_publish_at_missed_by_more_than_catch_up_waits_for_a_new_time(ready):
    project = ready({"publish_at": ["2027-01-04 10:30", "", ""]})
    publish_at(project, 14)
    assert project.uploaded() == []
    assert "publish_at" in project.row("A")["note"]
    assert len(project.told("publish_at")) == 1
    project.type("A", "publish_at", "2027-01-04 14:00")
    project.publish()
    assert project.public() == ["A"]


def test_each_manual_request_releases_one(ready):
    project = ready()
    assert [project.publish(now=True).done for _ in range(2)] == [1, 1]
    assert project.public() == ["A", "B"]


@pytest.mark.parametrize("call", ["videos.insert", "upload.chunk", "videos.update"])
def test_a_manual_request_run_again_after_a_crash_finishes_the_first(ready, call):
    project = ready()
    die_at(project, call, now=True)
    project.publish(now=True)
    project.publish()
    assert project.uploaded() == project.public() == ["A"]


def test_a_manual_request_with_nothing_ready_does_not_fire_later(start):
    project = start(topics("A"), lane={"slots": ["15:00"]})
    project.publish(now=True)
    assert project.cycle().uploaded() == []


def test_a_pause_stops_releases_and_resuming_makes_up_nothing(ready):
    project = ready()
    set_paused(project, True)
    publish_at(project, 9)
    publish_at(project, 15)
    assert project.uploaded() == []
    set_paused(project, False)
    project.publish()
    assert project.public() == ["A"]


def test_a_pause_during_the_upload_keeps_it_private(ready):
    project = ready()
    once_after(project, "upload.chunk", lambda: set_paused(project, True))
    publish_at(project, 9)
    assert (project.uploaded(), project.public()) == (["A"], [])


@pytest.fixture
def staged(ready):
    project = ready({"title": [""] * 3, "privacy": [""] * 3}, stage_ahead="30m")
    project.publish()
    assert project.uploaded() == []
    publish_at(project, 8, 30)
    publish_at(project, 8, 40)
    assert (project.uploaded(), project.public()) == (["A"], [])
    return project


def test_a_staged_video_goes_out_with_the_edits_made_since(staged):
    staged.type("A", "title", "A better name")
    staged.type("A", "privacy", "unlisted")
    publish_at(staged, 9)
    assert [(each.title, each.privacy) for each in staged.channel.videos] == [("A better name", "unlisted")]
    assert staged.status("A") == "used"


@pytest.mark.parametrize("word", ["hold", "used", "redo", None])
def test_a_staged_video_whose_row_is_stopped_stays_private_and_passes_its_slot_on(staged, word):
    staged.type("A", "status", word) if word else staged.tab.delete_row(staged.row("A")["#"])
    publish_at(staged, 9)
    assert staged.public() == ["B"]


def test_a_staged_video_published_by_hand_is_recorded_and_not_sent_again(staged):
    video(staged, "A").privacy = "public"
    publish_at(staged, 9)
    assert staged.status("A") == "used"
    assert staged.uploaded().count("A") == 1


def test_a_staged_video_that_was_removed_is_told_and_stops_holding_up_the_lane(staged):
    staged.channel.remove(video(staged, "A"))
    publish_at(staged, 9)
    publish_at(staged, 10, 5)
    assert staged.uploaded() == staged.public() == ["B"]
    assert staged.told("resolve t1")


def test_only_approved_rows_go_out(ready):
    project = ready({"approved": ["FALSE", "yes", ""]}, slots="asap")
    assert project.cycle().uploaded() == ["B"]
    project.type("A", "approved", "TRUE")
    assert project.cycle().public() == ["A", "B"]


def test_approval_on_one_lane_holds_only_that_lane_and_redo_clears_it(start):
    lane = {"approval": True, "slots": ["09:00"]}
    project = start(topics("A"), lane=lane, lanes={"copy": FOLDER}, default_lanes=["main", "copy"]).cycle()
    assert delivered(project) == ["a"]
    with project.worker() as app:
        controls.approve(app, "t1")
    project.type("A", "status", "redo")
    project.cycle(2)
    publish_at(project, 9)
    assert project.uploaded() == []
    with project.worker() as app:
        controls.approve(app, "t1")
    assert (project.cycle().public(), delivered(project)) == (["A"], ["a"])


def test_the_slots_of_a_pause_are_not_missed_though_the_machine_was_off(ready):
    project = ready(catch_up="1h")
    project.publish()
    with project.worker() as app:
        pauses.pause(app, until=project.clock.now().replace(hour=12))
    publish_at(project, 17)
    (alert,) = project.told("missed")
    assert "15:00" in alert and "09:00" not in alert
