"""Claim at pickup, reset before alert, and what each kind of failure leaves behind."""

import shutil
from collections import namedtuple

import pytest

from core.model.failures import Failure, NeedsPerson, Transient
from tests.fakes.cloud import Reply
from tests.support.clip import clip
from tests.support.project import topics


def failing(*names, error=None):
    def during(job):
        if not names or job.content.topic in names:
            raise error or Transient("exit code 2: <no output>")

    return during


def test_the_buffer_is_filled_in_sheet_order_and_no_further(start):
    project = start(topics("Moss", "Ferns", "Ivy"), creator={"buffer": 2})

    project.create(), project.create()

    assert project.renderer.rendered == ["Moss", "Ferns"]
    assert [row["status"] for row in project.rows()] == ["claimed", "claimed", "unused"]


def test_a_held_render_makes_room_in_the_buffer(start):
    project = start(topics("Moss", "Ferns"), creator={"buffer": 1})
    project.create()

    project.type("Moss", "status", "hold")
    project.create()

    assert project.renderer.rendered == ["Moss", "Ferns"]


def test_rows_waiting_for_approval_or_a_date_do_not_keep_the_others_out(start):
    names = ("Unticked", "Unticked too", "Next year", "Next year too", "Plain", "Plain too", "Tonight")
    dates = ("", "", "2028-01-01 09:00", "2028-01-02 09:00", "", "", "2027-01-04 20:00")
    project = start(topics(*names, approved=[False] * 2 + [True] * 5, publish_at=dates), creator={"buffer": 1})

    project.create()

    assert project.renderer.rendered == ["Tonight", "Plain", "Unticked"]


def test_nothing_is_rendered_if_the_claim_cannot_be_written(start):
    project = start(topics("Moss"))
    project.cloud.fail("spreadsheets.batchUpdate", Reply(503), times=None)

    with pytest.raises(Failure):
        project.create()
    assert (project.renderer.rendered, project.status("Moss"), project.told("empty")) == ([], "unused", [])

    project.cloud.heal()
    assert project.cycle().public() == ["Moss"]


def test_a_failed_row_is_reset_before_anyone_is_told_and_the_next_goes_ahead(start):
    project, status_when_told = start(topics("Moss", "Ferns")), {}
    project.renderer.during = failing("Moss")
    project.chat.send = lambda text, *_, **__: status_when_told.update({text: project.status("Moss")})

    assert project.create().trouble

    assert project.renderer.rendered == ["Moss", "Moss", "Ferns"]
    assert [status for text, status in status_when_told.items() if "<no output>" in text] == ["unused"]
    assert "<no output>" in project.row("Moss")["note"]


def test_the_alert_waits_while_the_reset_cannot_be_written(start):
    project = start(topics("Moss"))

    def fail_and_lose_the_sheet(job):
        project.cloud.fail("sheets", Reply(503), times=None)
        raise Transient("no output")

    project.renderer.during = fail_and_lose_the_sheet
    with pytest.raises(Failure):
        project.create()
    assert (project.status("Moss"), project.told("render failed")) == ("claimed", [])

    project.cloud.heal()
    project.publish()
    assert project.status("Moss") == "unused" and len(project.told("render failed")) == 1


def test_a_topic_that_has_failed_keeps_its_place_and_fails_at_its_third_pickup(start):
    project = start(topics("Moss"), creator={"tries": 1})
    project.renderer.during = failing("Moss")
    project.create()
    project.tab.append(["t2", "Ferns", "unused"])

    for _ in range(3):
        project.create()

    assert project.renderer.rendered == ["Moss", "Moss", "Ferns", "Moss"]
    assert project.status("Moss") == "failed" and "redo" in project.row("Moss")["note"]

    project.renderer.during = lambda job: None
    project.type("Moss", "status", "redo")
    assert project.cycle().public() == ["Ferns", "Moss"]


@pytest.mark.parametrize("workers", [1, 4])
def test_an_outage_stops_the_pass_and_fails_no_topic(start, workers):
    project = start(topics(*"ABCDEFGH"), creator={"tries": 1, "workers": workers, "buffer": 8})
    project.renderer.during = failing()

    project.create()
    assert len(project.renderer.rendered) == max(3, workers)
    for _ in range(12):
        project.create()
    assert len(project.renderer.rendered) == max(3, workers) + 1

    assert {row["status"] for row in project.rows()} == {"unused"}
    assert len(project.chat.texts) == len(project.told("Rendering has stopped")) == 1
    project.renderer.during = lambda job: None
    project.clock.advance(minutes=5)
    assert project.cycle().public() == list("ABCDEFGH")


def test_three_bad_topics_do_not_pass_for_an_outage_while_others_render(start):
    project = start(topics("A", "B", "C"), creator={"tries": 1})
    project.renderer.during = failing("A", "B", "C")

    for n in range(5):
        project.tab.append([f"good{n}", f"Good {n}", "unused"])
        project.cycle()

    assert [project.status(name) for name in "ABC"] == ["failed"] * 3
    assert len(project.public()) == 5


def test_a_renderer_that_needs_a_person_costs_no_pickup(start):
    project = start(topics("Moss", "Ferns"))
    project.renderer.during = failing(error=NeedsPerson("The key was refused."))

    for _ in range(4):
        assert project.create().trouble

    assert project.renderer.rendered == ["Moss"] * 4
    assert project.status("Moss") == "unused" and len(project.told("key was refused")) == 1


def test_a_bug_in_a_renderer_blocks_no_other_topic(start):
    project = start(topics("Moss", "Ferns"))
    project.renderer.during = failing("Moss", error=ZeroDivisionError("oops"))

    assert project.cycle().public() == ["Ferns"]
    assert project.status("Moss") == "unused" and project.told("ZeroDivisionError")


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_media_that_does_not_play_is_not_handed_over(start, content):
    project = start(topics("Moss"))
    project.renderer.during = lambda job: job.output.write_bytes(content) and None

    project.cycle()

    assert (project.uploaded(), project.status("Moss")) == ([], "unused")
    assert "does not play" in project.row("Moss")["note"]


def test_a_title_from_the_renderer_that_youtube_would_refuse_waits_without_a_second_render(start):
    project = start(topics("Moss", title=[""]))
    project.renderer.during = lambda job: {"title": "Clay > sand", "description": "From the renderer"}

    project.cycle(2)
    assert project.status("Moss") == "claimed" and "title cell" in project.row("Moss")["note"]

    project.type("Moss", "title", "Clay beats sand")
    project.cycle()
    assert project.renderer.rendered == ["Moss"]
    assert [(v.title, v.snippet["description"]) for v in project.channel.videos] == [
        ("Clay beats sand", "From the renderer")
    ]


def test_a_worker_that_wakes_after_losing_its_claim_hands_nothing_over(start):
    project = start(topics("Moss"))

    def freeze_once(job):
        project.renderer.during = lambda job: {"title": "The second render"}
        project.clock.advance(minutes=3)
        project.create()
        return {"title": "The first render"}

    project.renderer.during = freeze_once

    assert project.cycle().uploaded() == ["The second render"]


def test_a_full_disk_stops_claims_before_a_render(start, monkeypatch):
    project = start(topics("Moss"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))

    assert project.create().trouble

    assert (project.renderer.rendered, project.status("Moss")) == ([], "unused")
    assert project.told("free")


def test_a_file_cell_waits_for_its_file_and_needs_no_render(start):
    project = start(topics("Moss", file=["moss.mp4"]))
    project.cycle()
    assert "not in the inbox" in project.row("Moss")["note"]

    (project.folder / "inbox").mkdir()
    (project.folder / "inbox/moss.mp4").write_bytes(clip("Moss"))

    assert (project.cycle().public(), project.renderer.rendered) == (["Moss"], [])


def test_a_low_queue_and_an_empty_one_are_each_told_once(start):
    project = start(topics("Moss", "Ferns"), creator={"buffer": 1}, lane={"slots": ["09:00"]})
    project.create(), project.create()
    assert (len(project.told("three days")), project.told("empty")) == (1, [])

    project.clock.go_to(9)
    project.cycle(3)
    assert (len(project.told("three days")), len(project.told("empty"))) == (1, 1)


def test_released_media_is_removed_in_time_and_open_media_never(start):
    project = start(topics("Moss", "Ferns"), media={"keep": "7d"})
    project.create()
    project.type("Ferns", "status", "hold")
    project.publish()
    stored = list((project.folder / "media").glob("*.mp4"))

    project.clock.time = project.clock.now().replace(year=2200)
    project.publish()

    assert [path.read_bytes() for path in stored if path.exists()] == [clip("Ferns")]
    project.type("Ferns", "status", "unused")
    assert project.cycle().public() == ["Ferns", "Moss"]
