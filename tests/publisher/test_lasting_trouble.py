"""Trouble that lasts costs a bounded amount, is told once, and is forgotten when it ends."""

import pytest

from core.model.failures import Invalid, NeedsPerson, Transient
from sheetcast.running import passes
from tests.fakes.cloud import Drop, Reply
from tests.publisher.scenes import FOLDER, delivered, put_in_inbox, video
from tests.support.clip import clip
from tests.support.project import Crash, Inline, topics

NAMES = list("ABCDEFGHIJKL")
STOPPED = "has stopped"


def fail_renders(project, error=None):
    def during(job):
        raise error or Transient("down")

    project.renderer.during = during


def mend_renders(project):
    project.renderer.during = lambda job: None


def open_kinds(project):
    with project.worker() as app:
        return {alert.kind.value for alert in app.ledger.outbox.open_problems()} - {"queue_empty", "queue_low"}


def kill_creator(project):
    """The Creator dies in its first render, and its lease runs out."""

    def die(job):
        project.cloud.hook(None, "before")

    def crash(call, phase):
        if call is None:
            raise Crash

    before, project.renderer.during, project.cloud.hook = project.renderer.during, die, crash
    with project.crashing() as app:
        passes.create(app, None, Inline())
    project.renderer.during = before


@pytest.mark.parametrize("error", [Transient("down"), Invalid("The prompt was refused.")])
def test_a_broken_renderer_is_tried_after_waits_that_double(start, error):
    project = start(topics(*NAMES), creator={"tries": 1})
    fail_renders(project, error)
    project.create(), project.create()
    tries = []
    for minutes in (4, 1, 9, 1, 20, 40, 80, 159, 1, 160):
        project.clock.advance(minutes=minutes)
        project.create()
        tries.append(len(project.renderer.rendered) - 4)
    assert tries == [0, 1, 1, 2, 3, 4, 5, 5, 6, 7]
    assert len(project.chat.texts) == 1 and {row["status"] for row in project.rows()} == {"unused"}


def test_failures_add_up_across_passes(start):
    project = start(topics("A"), creator={"tries": 1})
    fail_renders(project)
    project.create()
    project.tab.append(["t2", "B"], ["t3", "C"], ["t4", "D"])
    project.create()
    assert project.told(STOPPED) and "D" not in project.renderer.rendered


def test_a_change_to_the_settings_ends_the_stop_and_two_machines_do_not_keep_ending_it(start):
    project = start(topics(*NAMES), creator={"tries": 1})
    fail_renders(project)
    for timeout in ("1m", "2m") * 4:
        project.configure(creator={"timeout": timeout})
        project.create()
    assert len(project.renderer.rendered) == 3 + 3 + 1
    mend_renders(project)
    project.configure(creator={"timeout": "3m"})
    assert project.cycle().public() == ["A", "B", "C"] and not open_kinds(project)


def test_a_refused_key_spends_no_try_of_a_stopped_renderer(start):
    project = start(topics(*NAMES), creator={"tries": 1})
    fail_renders(project)
    project.create()
    fail_renders(project, NeedsPerson("The key was refused."))
    project.create(), project.create()
    mend_renders(project)
    assert {"A", "B", "C"} <= set(project.cycle().public())


def test_rows_with_a_file_go_on_while_the_renderer_is_stopped_and_do_not_lift_its_stop(start):
    project = start(topics(*"ABCDE", file=["", "", "", "", "e.mp4"]), creator={"tries": 1, "buffer": 5})
    put_in_inbox(project, "e.mp4", clip("E"))
    fail_renders(project)
    assert project.cycle(3).public() == ["E"] and len(project.renderer.rendered) == 4


def test_the_stop_is_no_problem_once_nothing_is_left_to_render(start):
    project = start(topics(*"ABC"), creator={"tries": 1})
    fail_renders(project)
    project.create()
    for name in "ABC":
        project.type(name, "status", "hold")
    project.publish()
    assert project.told(STOPPED) and not open_kinds(project)


def test_a_row_that_gets_the_creator_killed_is_told_and_passed(start):
    project = start(topics("Moss", "Ferns"))
    for _ in range(3):
        kill_creator(project)
    assert project.cycle().public() == ["Ferns"]
    assert project.status("Moss") == "failed" and "killed" in project.told("Moss")[0]


def test_a_row_on_its_last_pickup_takes_no_other_down_with_it(start):
    project = start(topics("Moss", "Ferns"), creator={"workers": 2})
    for _ in range(3):
        kill_creator(project)
    assert project.cycle().public() == ["Ferns"]


def test_a_channel_that_refuses_everything_gets_three_videos_and_then_one_at_a_time(start):
    project = start(topics(*NAMES), creator={"buffer": 12})
    project.cloud.fail("videos.insert", Reply(400, reason="invalidVideoMetadata"), times=None)
    project.cycle(4)
    assert [row["status"] for row in project.rows()].count("failed") == 3 and len(project.told(STOPPED)) == 1
    project.cloud.heal()
    project.clock.advance(minutes=5)
    assert project.cycle().public() == NAMES[3:] and not open_kinds(project)


def test_a_lane_that_is_down_for_days_is_told_daily_with_what_will_go_out(start):
    project = start(topics(*NAMES[:5]), creator={"buffer": 5})
    project.create()
    project.cloud.fail("videos.insert", Reply(503), times=None)
    for _ in range(9):
        project.publish(), project.clock.advance(hours=6)
    told = [text for text in project.chat.texts if "Queue empty" not in text]
    assert len(told) == 3 and all(STOPPED in text and "5 videos will go out at once" in text for text in told)
    project.cloud.heal()
    assert project.cycle().public() == NAMES[:5] and not open_kinds(project)


def test_one_stopped_lane_keeps_no_other_waiting(start):
    project = start(topics(*NAMES), lanes={"copy": FOLDER}, default_lanes=["main", "copy"])
    project.cloud.fail("videos.insert", Reply(503), times=None)
    assert len(delivered(project.cycle(4))) == len(NAMES)


def test_approving_renders_no_more_than_twice_the_buffer(start):
    project = start(topics(*NAMES, approved=[False] * 12), lane={"slots": ["20:00"]}, creator={"buffer": 2})
    for _ in range(4):
        project.create()
        for name in project.renderer.rendered:
            project.type(name, "approved", True)
    assert project.renderer.rendered == NAMES[:4] and not project.told("No more videos")

    project.tab.insert_row(2, ["t0", "Moved up", "", True])
    project.type("L", "approved", True)
    project.create()
    assert project.renderer.rendered[4:] == ["Moved up"]


def test_videos_that_the_lane_cannot_take_use_up_its_limit_until_an_editor_holds_one(start):
    project = start(topics(*NAMES), lane={"slots": ["20:00"]}, creator={"buffer": 2})
    project.renderer.during = lambda job: {"title": f"<{job.content.topic}>"}
    project.cycle(2)
    (told,) = project.told("No more videos")
    assert project.renderer.rendered == NAMES[:4] and "So E is not rendered" in told

    mend_renders(project)
    project.type("A", "status", "hold")
    assert project.cycle().renderer.rendered[4:] == ["E"] and "render_limit" not in open_kinds(project)


def test_the_limit_is_told_though_only_another_take_waits_for_room(start):
    project = start(topics("A", "B", "C", title=["", "", ""]), lane={"slots": ["20:00"]}).cycle()
    project.configure(creator={"buffer": 1})
    project.type("A", "title", "<"), project.type("B", "title", "<"), project.type("C", "status", "redo")
    assert project.cycle().status("C") == "unused" and project.told("So C is not rendered")


def test_rows_dated_far_ahead_leave_room_for_the_slots(start):
    dates = ["2028-01-01", "2028-01-02", "2028-01-03", "", ""]
    project = start(
        topics(*NAMES[:5], publish_at=dates, approved=[False] * 5), lane={"slots": ["20:00"]}, creator={"buffer": 1}
    )
    project.create()
    project.type("E", "approved", True)
    project.create()
    assert project.renderer.rendered == ["D", "E"]


@pytest.mark.parametrize("lanes", [None, []], ids=["a whole pass", "the pass that only looks"])
def test_a_take_down_waits_for_no_upload(start, lanes):
    project = start(topics(*NAMES[:5], privacy=[""] * 5))
    project.create(limit=1), project.publish(), project.create()
    project.cloud.fail("videos.insert", Reply(503), times=None)
    project.type("A", "privacy", "private"), project.type("A", "status", "update")
    project.cloud.calls.clear()
    with project.worker() as app:
        passes.publish(app, app.chosen_lanes(None) if lanes is None else lanes)
    changes = [call.name for call in project.cloud.calls if call.name in ("videos.update", "videos.insert")]
    assert changes[0] == "videos.update" and video(project, "A").privacy == "private"


@pytest.mark.parametrize("ending", ["redo", "used", "hold", "deleted"])
def test_a_missing_video_is_a_problem_only_while_its_row_wants_it(start, ending):
    project = start(topics("Moss"))
    project.create()
    for file in (project.folder / "media").glob("*.mp4"):
        file.unlink()
    project.publish()
    assert open_kinds(project) == {"stalled"}
    project.tab.delete_row(2) if ending == "deleted" else project.type("Moss", "status", ending)
    project.create()
    assert not open_kinds(project)


def test_a_stopped_lane_tries_a_failed_video_again_when_no_other_can_go(start):
    project = start(topics(*NAMES[:4]), creator={"buffer": 4})
    project.create()
    project.type("D", "status", "hold")
    project.cloud.fail("videos.insert", Reply(503), times=None)
    for _ in range(5):
        project.publish()
        project.clock.advance(hours=3)
    assert project.told(STOPPED)
    project.cloud.heal()
    project.publish()
    assert project.public() == ["A", "B", "C"]


def test_a_stopped_renderer_tries_a_failed_row_again_when_no_other_can_be_rendered(start):
    project = start(topics(*NAMES[:4], series=["Soil", "", "", "Soil"], publish_at=["", "", "", "2028-01-01"]))
    project.configure(creator={"buffer": 1})
    fail_renders(project)
    project.create()
    mend_renders(project)
    assert project.cycle(4).public() == ["A", "B", "C"]


def test_a_stopped_lane_repeats_one_failed_switch_at_a_time(start):
    project = start(topics(*NAMES[:5]), creator={"buffer": 5})
    project.create()
    project.cloud.fail("videos.update", Reply(503), times=None)
    project.publish()
    tried = []
    for minutes in (0, 4, 1, 9, 1):
        project.clock.advance(minutes=minutes)
        project.cloud.calls.clear()
        project.publish()
        tried.append(len({call.body["id"] for call in project.calls("videos.update")}))
    assert tried == [1, 0, 1, 0, 1]
    assert project.told("5 videos will go out at once")
    project.cloud.heal()
    project.clock.advance(hours=1)
    project.publish()
    assert project.public() == project.uploaded() == NAMES[:5]


def test_a_spent_quota_is_not_told_anew_at_each_slot(start):
    project = start(topics(*NAMES[:2]), lane={"slots": ["08:00", "14:00"]})
    project.cloud.fail("videos.insert", Reply(403, "quotaExceeded"), times=None)
    project.cycle()
    for hour in (13, 14):
        project.clock.go_to(hour)
        project.publish()
    assert len(project.told("Waiting for a quota")) == 1


def test_uploads_that_keep_breaking_off_do_not_raise_the_render_limit_in_each_pass(start):
    project = start(topics(*NAMES[:4]), creator={"buffer": 1})
    project.cloud.fail("upload.chunk", Reply(503), times=None)
    for minutes in (5, 5, 5, 60, 5, 5):
        project.cycle().clock.advance(minutes=minutes)
    assert len(project.told("No more videos are rendered")) == 1


def test_a_lane_whose_videos_are_all_in_doubt_says_why_no_more_are_rendered(start):
    project = start(topics(*NAMES[:6]), creator={"buffer": 2})

    def lose_every_upload(call, phase):
        if call.is_last_chunk:
            project.cloud.youtube.expire_sessions()
            return Drop()
        return None

    project.cloud.hook = lose_every_upload
    for _ in range(4):
        project.cycle().clock.advance(hours=1)
    assert project.told(STOPPED) and len(project.told("No more videos are rendered")) == 1


def test_an_upload_that_is_staged_does_not_hide_that_no_video_goes_public(start):
    project = start(topics(*NAMES[:5]), lane={"slots": ["08:00", "09:00", "10:00"], "stage_ahead": "3h"})
    project.cloud.fail("videos.update", Reply(503), times=None)
    for _ in range(3):
        project.cycle().clock.advance(hours=1)
    assert project.told(STOPPED)


def test_a_failed_release_that_is_called_off_does_not_hide_that_no_video_goes_public(start):
    project = start(topics(*NAMES[:5]), lane={"slots": ["08:00", "09:00", "10:00"]})
    project.cloud.fail("videos.update", Reply(503), times=None)
    for name in NAMES[:3]:
        project.cycle().clock.advance(hours=1)
        project.type(name, "status", "hold")
    assert project.told(STOPPED)


def pass_each_slot(project, hours):
    for hour in hours:
        project.clock.go_to(hour)
        project.publish()


def test_a_stopped_lane_is_not_told_of_each_slot_that_it_misses(start):
    project = start(topics(*NAMES[:3]), lane={"slots": ["08:00", "12:00", "16:00"]})
    project.cloud.fail("videos.insert", Reply(401), times=None)
    pass_each_slot(project.cycle(), (12, 16, 8, 12))
    assert len(project.told(STOPPED)) == 2 and not project.told("Missed")


def test_a_run_of_missed_slots_is_told_once_a_day_and_a_new_run_at_once(start):
    project = start(topics("Moss"), lane={"slots": ["09:00", "12:00", "15:00"], "catch_up": "1h"})
    pass_each_slot(project, (8, 11, 14, 17))
    assert len(project.told("Missed")) == 1
    pass_each_slot(project, [11])
    assert len(project.told("Missed")) == 2
    project.create()
    pass_each_slot(project, (12, 17))
    assert project.public() == ["Moss"] and len(project.told("Missed")) == 3
