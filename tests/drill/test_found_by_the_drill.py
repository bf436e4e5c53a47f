"""Faults that need a rare order of events, each pinned down so that it doesn't depend on a seed."""

import hashlib

import pytest

from publisher.rebuild import rebuild
from sheetcast.commands import repair as repair_commands
from sheets.read import QueueReader
from tests.drill.timetable import Lane
from tests.drill.world import Scene, world_on
from tests.fakes.cloud import Drop, Reply
from tests.publisher.scenes import FOLDER, delivered
from tests.support.clip import clip
from tests.support.project import topics


def lose_the_ledger_and_rebuild(project):
    (project.folder / "sheetcast.db").unlink()
    with project.worker() as app:
        rebuild(app.publisher, list(app.lanes.values()), app.routing)
        app.sheet.sync()


def render_and_break_off_the_upload(project):
    project.create()
    project.cloud.fail("upload.chunk", Drop(), times=None)
    project.publish()
    project.cloud.heal()


def test_a_hold_typed_during_a_slow_look_at_the_video_stops_the_switch(start):
    project = start(topics("Moss"))
    project.create()

    def slow_look(call, phase):
        if call.name == "videos.list" and phase == "after" and project.intent("t1").going_out:
            project.type("Moss", "status", "hold")
            project.clock.advance(seconds=40)

    project.cloud.hook = slow_look
    project.publish()
    assert (project.uploaded(), project.public()) == (["Moss"], [])
    project.cloud.hook = None
    project.type("Moss", "status", "unused")
    assert project.cycle().public() == ["Moss"]


def test_a_release_dated_in_the_future_does_not_stop_the_lane_silently(start):
    project = start(topics("Moss", "Ferns"), lane={"slots": ["07:00"]})
    project.clock.advance(days=365)
    project.cycle()
    project.clock.advance(days=-364)
    assert project.cycle().public() == ["Moss"]
    assert project.told("clock has gone backwards")
    project.clock.advance(days=2)
    project.cycle()
    assert project.public() == ["Ferns", "Moss"]


def test_rebuild_knows_its_own_link_in_a_half_finished_row_while_the_listing_lags(start):
    later = {"later": {"kind": "folder", "slots": ["20:00"]}}
    project = start(topics("Moss"), lanes=later, default_lanes=["main", "later"])
    project.cloud.youtube.listing_lags = True
    project.cycle()
    lose_the_ledger_and_rebuild(project)
    assert project.public() == ["Moss"]
    assert project.status("Moss") == "claimed"


@pytest.mark.parametrize("word", ["hold", "unused"])
def test_rebuild_doubts_an_unlisted_upload_whose_claim_was_typed_over(start, word):
    project = start(topics("Moss"), lane={"slots": ["08:30"], "stage_ahead": "1h"})
    project.cloud.youtube.listing_lags = True
    project.cycle()
    project.type("Moss", "status", word)
    lose_the_ledger_and_rebuild(project)
    project.type("Moss", "status", "unused")
    assert project.cycle().uploaded() == ["Moss"]
    project.cloud.youtube.catch_up()
    project.clock.go_to(8, 30)
    project.cycle()
    assert project.uploaded() == project.public() == ["Moss"]


def test_rebuild_leaves_the_links_of_a_finished_row_alone(start):
    project = start(topics("Moss")).cycle()
    links = project.row("Moss")["url"] + " https://store.example.test/moss"
    project.type("Moss", "url", links)
    lose_the_ledger_and_rebuild(project)
    assert project.row("Moss")["url"] == links


def test_a_rendered_row_whose_id_has_passed_to_a_used_row_is_told_its_own(start):
    project = start([["row_id", "topic", "status"], ["t1", "Old film", "used"], ["t2", "Moss", ""]])
    project.create()
    project.type("Old film", "row_id", "t2")
    project.type("Moss", "row_id", "t3")
    assert project.cycle().public() == [] and "put t2 in" in project.row("Moss")["note"]
    project.type("Old film", "row_id", "t1")
    project.type("Moss", "row_id", "t2")
    assert project.cycle().public() == project.renderer.rendered == ["Moss"]


def test_a_file_replaced_after_an_interrupted_switch_goes_out_in_its_new_cut(start):
    project = start(topics("Moss", file=["moss.mp4"]))
    (file := project.folder / "inbox" / "moss.mp4").parent.mkdir(exist_ok=True)
    file.write_bytes(clip("first cut"))
    project.create()
    project.cloud.fail("videos.update", Reply(503), times=None)
    project.publish()
    assert project.intent("t1").going_out
    project.cloud.heal()
    file.write_bytes(clip("final cut"))
    project.publish()
    project.cycle(2)
    shown = [video.sha256 for video in project.channel.videos if video.privacy == "public"]
    assert shown == [hashlib.sha256(clip("final cut")).hexdigest()]


def test_an_upload_for_a_lane_that_is_no_longer_named_keeps_no_other_from_its_render(start):
    copy = {"copy": {"kind": "folder", "slots": ["20:00"]}}
    lane = {"slots": ["08:30"], "stage_ahead": "1h"}
    project = start(topics("Moss", lanes=["main"]), lane=lane, lanes=copy, default_lanes=["main"]).cycle()
    project.type("Moss", "lanes", "copy")
    lose_the_ledger_and_rebuild(project)
    with project.worker() as app:
        repair_commands.resolve(app, "copy", "t1", None, retry=True, drop=False)
    project.create()
    project.clock.go_to(20)
    project.publish()
    assert (project.status("Moss"), project.public()) == ("used", [])


@pytest.mark.parametrize("rendered", [True, False])
def test_rebuild_does_not_take_an_adopted_link_for_the_end_of_the_other_lanes(start, rendered):
    later = {"later": {"kind": "folder", "slots": ["20:00"]}}
    project = start(topics("Moss"), lanes=later, default_lanes=["main", "later"])
    if rendered:
        project.create()
    with project.worker() as app:
        repair_commands.adopt(app, "main", "t1", project.channel.add_video("Moss").id, False)
    lose_the_ledger_and_rebuild(project)
    assert project.cycle().status("Moss") == "claimed" and project.uploaded() == ["Moss"]


def test_a_redo_does_not_wait_for_ever_for_an_upload_that_broke_off_at_its_last_step(start):
    project = start(topics("Moss"))
    render_and_break_off_the_upload(project)
    project.type("Moss", "status", "redo")
    project.cycle(2)
    assert (project.public(), project.renderer.rendered) == (["Moss"], ["Moss", "Moss"])


def test_a_row_does_not_wait_for_ever_for_a_broken_upload_to_a_lane_that_it_has_left(start):
    project = start(topics("Moss", lanes=["main, copy"]), lanes={"copy": FOLDER}, default_lanes=[])
    render_and_break_off_the_upload(project)
    assert project.status("Moss") == "claimed"
    project.type("Moss", "lanes", "copy")
    project.cycle(3)
    assert (project.status("Moss"), project.public(), project.uploaded()) == ("used", [], ["Moss"])


def test_a_new_topic_is_not_counted_as_used_for_a_relays_link_to_the_old_one(bench):
    with world_on(bench, Scene(topics("Moss"), {"blotato": Lane("blotato")})) as world:
        world.run("create")
        world.run("publish")
        assert world.row("Moss")["url"].startswith("https://www.tiktok.com/")
        world.sheet.new_topic("Ferns")
        for column, text in (("row_id", ""), ("status", ""), ("topic", "Ferns")):
            world.type("Moss", column, text)
        world.run("create")
        assert world.status("Ferns") == "unused" and "link of another topic" in world.row("Ferns")["note"]


def test_a_half_finished_row_under_anothers_id_is_not_counted_as_used_for_its_own_link(start):
    later = {"later": {"kind": "folder", "slots": ["20:00"]}}
    project = start(topics("Moss", "Ferns"), lanes=later, default_lanes=["main", "later"]).cycle()
    project.type("Moss", "row_id", "t2")
    project.type("Ferns", "row_id", "t3")
    assert project.cycle().status("Moss") == "claimed" and "put t1" in project.row("Moss")["note"]


def test_a_hold_that_is_in_question_outlasts_a_second_slip(start):
    project = start(topics("Moss", "Ferns"))
    project.type("Moss", "status", "unused")
    project.type("Ferns", "status", "hold")
    with project.worker() as app:
        app.sheet.sync()
    for moss, ferns in (("hold", "unused"), ("", "")):
        project.type("Moss", "status", moss)
        project.type("Ferns", "status", ferns)
        project.cycle()
    assert project.uploaded() == [] and "status was hold" in project.row("Moss")["note"]


def test_a_broken_upload_is_no_problem_once_its_row_is_deleted(start):
    project = start(topics("Moss"))
    project.cloud.fail("upload.chunk", Drop(), times=None)
    for _ in range(3):
        project.cycle().clock.advance(hours=1)
    assert len(project.told("Not going through")) == 1
    project.cloud.heal()
    del project.tab.grid[1]
    project.cycle().clock.advance(days=1)
    assert len(project.cycle().told("Not going through")) == 1 and project.uploaded() == []


def test_a_stopped_lanes_try_is_spent_though_its_row_is_held_before_the_second_send(bench):
    with world_on(bench, Scene(topics(*"ABCDE"), {"store": Lane("store")}, buffer=5)) as world:
        submits, rows_to_hold = [], []

        def ask_to_try_again(service, name, phase):
            if (name, phase) != ("submit", "before"):
                return None
            submits.append(world.store_request["key"])
            for row in rows_to_hold:
                row["status"] = "hold"
            world.clock.advance(seconds=6)
            return Reply(0, "retry")

        world.interfere = ask_to_try_again
        world.run("create")
        for _ in range(3):
            world.run("publish")
            world.clock.advance(hours=3)
        assert any("has stopped" in text for text in world.messages())
        before = len(submits)
        rows_to_hold += world.sheet.rows()
        world.run("publish")
        for row in world.sheet.rows():
            row["status"] = "claimed"
        rows_to_hold.clear()
        world.run("publish")
        assert len(submits) == before + 1


def test_a_held_row_keeps_no_question_in_its_note_that_a_rebuilt_ledger_does_not_ask(start):
    project = start(topics("Moss", "Ferns", publish_at=["2027-02-01", "2027-02-02"]))
    project.type("Ferns", "status", "hold")
    project.cycle()
    for topic in ("Moss", "Ferns"):
        project.type(topic, "publish_at", "")
    assert "looks like a slip" in project.cycle().row("Ferns")["note"]
    lose_the_ledger_and_rebuild(project)
    assert project.cycle().row("Ferns")["note"] == ""
    project.type("Ferns", "status", "unused")
    assert "looks like a slip" in project.cycle().row("Ferns")["note"] and project.uploaded() == []


@pytest.mark.parametrize(("answer", "public"), [("used", [0]), ("keep", [1])])
def test_a_new_take_does_not_go_out_beside_an_earlier_one_that_has_become_public(start, answer, public):
    project = start(topics("Moss"), lane={"slots": ["08:30"], "stage_ahead": "1h"}).cycle()
    (first,) = project.channel.videos
    first.privacy = "public"
    project.type("Moss", "status", "redo")
    project.cycle().clock.go_to(8, 30)
    project.publish()
    assert (project.public(), project.status("Moss")) == (["Moss"], "failed")
    assert first.id in project.row("Moss")["note"] and project.told("An earlier take")
    first.privacy = "private" if answer == "keep" else "public"
    project.type("Moss", "status", answer)
    assert project.cycle(2).status("Moss") == "used"
    assert [place for place, video in enumerate(project.channel.videos) if video.privacy == "public"] == public


def test_a_worker_that_wakes_with_an_old_read_takes_no_lane_away(start, monkeypatch):
    later = {"later": FOLDER | {"slots": ["20:00"]}}
    project = start(topics("Moss", lanes=["main"]), lanes=later, default_lanes=["main"])
    project.create()
    read = QueueReader.read

    def freeze_and_read(*arguments):
        monkeypatch.setattr(QueueReader, "read", read)
        project.clock.advance(minutes=10)
        project.type("Moss", "lanes", "main, later")
        project.publish()
        return read(*arguments)

    monkeypatch.setattr(QueueReader, "read", freeze_and_read)
    project.create()
    project.clock.go_to(20)
    project.publish()
    assert (project.public(), delivered(project), project.status("Moss")) == (["Moss"], ["moss"], "used")


def test_a_half_finished_row_that_awaits_a_new_take_is_not_counted_as_used_under_a_new_id(start):
    later = {"later": FOLDER | {"slots": ["20:00"]}}
    project = start(topics("Moss"), lanes=later, default_lanes=["main", "later"]).cycle()
    project.type("Moss", "status", "redo")
    project.publish()
    project.type("Moss", "row_id", "t7")
    assert project.cycle().status("Moss") == "unused" and "put t1" in project.row("Moss")["note"]
    project.type("Moss", "row_id", "t1")
    project.clock.go_to(20)
    assert (project.cycle().public(), delivered(project), project.status("Moss")) == (["Moss"], ["moss"], "used")


def test_a_row_keeps_its_id_though_a_write_covers_that_just_as_a_typo_is_mended(start):
    project = start(topics("Dividing fern"), lane={"slots": ["20:00"]}).cycle()
    project.tab.append({"topic": "Moss"})

    def sort_and_mend(call, phase):
        if (call.name, phase) == ("spreadsheets.batchUpdate", "before"):
            project.cloud.hook = None
            project.type("Dividing fern", "topic", "Dividing ferns")
            project.tab.grid[1:3] = reversed(project.tab.grid[1:3])

    project.cloud.hook = sort_and_mend
    row = project.cycle().row("Dividing ferns")
    assert (row["row_id"], row["status"]) == ("t1", "claimed") and "changed after the render" in row["note"]


def test_a_row_that_was_marked_used_during_its_upload_is_asked_about_when_it_is_set_back(start):
    project = start(topics("Moss"))
    render_and_break_off_the_upload(project)
    project.type("Moss", "status", "used")
    project.create()
    project.type("Moss", "status", "")
    assert project.cycle(2).public() == [] and "status was used" in project.row("Moss")["note"]
