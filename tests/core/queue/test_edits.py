"""Edits between the render and the release."""

import pytest

from sheetcast.running import passes
from tests.fakes.workbook import Cell
from tests.publisher.scenes import FOLDER, delivered, publish_at, put_in_inbox
from tests.support.clip import clip
from tests.support.project import Inline, topics


@pytest.fixture
def two_lanes(start):
    def make(lanes="main", **lane):
        project = start(topics("Moss", lanes=[lanes]), lane=lane, lanes={"copy": FOLDER}, default_lanes=["main"])
        project.create()
        return project

    return make


@pytest.mark.parametrize(("cell", "public", "copies"), [("copy", [], ["moss"]), ("main, copy", ["Moss"], ["moss"])])
def test_the_lanes_cell_is_followed_with_no_new_render(two_lanes, cell, public, copies):
    project = two_lanes()
    project.type("Moss", "lanes", cell)
    project.publish()
    assert (project.uploaded(), delivered(project), project.renderer.rendered) == (public, copies, ["Moss"])
    assert project.status("Moss") == "used"


def test_a_staged_upload_is_not_repeated_when_its_lane_is_named_again(start):
    later = FOLDER | {"slots": ["20:00"]}
    lane = {"slots": ["09:00"], "stage_ahead": "2h"}
    project = start(topics("Moss", lanes=["main"]), lane=lane, lanes={"copy": later}, default_lanes=[]).cycle()
    project.type("Moss", "lanes", "copy")
    publish_at(project, 9)
    assert (project.uploaded(), project.public()) == (["Moss"], [])
    project.type("Moss", "lanes", "main")
    project.publish()
    assert project.uploaded() == project.public() == ["Moss"] and project.status("Moss") == "used"


def test_taking_out_the_last_lane_to_go_finishes_the_row(two_lanes):
    project = two_lanes("main, copy", slots=["20:00"])
    project.publish()
    project.type("Moss", "lanes", "copy")
    assert (project.cycle().status("Moss"), project.uploaded()) == ("used", [])


def test_a_used_row_follows_its_lanes_cell_no_more(two_lanes):
    project = two_lanes().cycle()
    project.type("Moss", "lanes", "copy")
    assert delivered(project.cycle()) == []


def test_a_lane_whose_folder_is_renamed_does_not_get_a_topic_again(two_lanes):
    project = two_lanes("main, copy", slots=["09:00"])
    project.publish()
    project.configure(lanes={"copy": FOLDER | {"path": "moved"}})
    publish_at(project, 9)
    assert project.status("Moss") == "used" and not list((project.folder / "moved").glob("*.mp4"))


@pytest.mark.parametrize(("word", "renders"), [("redo", 2), ("keep", 1)])
def test_a_changed_script_waits_for_redo_or_keep(start, word, renders):
    project = start(topics("Moss", Script=["It has roots."]))
    project.create()
    project.type("Moss", "Script", "It has none.")
    assert project.cycle().uploaded() == []
    assert all(words in project.row("Moss")["note"] for words in ("Script changed", "reads", word))
    project.type("Moss", "status", word)
    assert project.cycle().public() == ["Moss"] and len(project.renderer.rendered) == renders


def test_a_header_with_a_character_that_does_not_show_is_still_the_one_in_reads(start):
    project = start(topics("Moss", **{"Scr\u200bipt": ["It has roots."]}), creator={"reads": ["script"]})
    project.create()
    project.type("Moss", "Scr\u200bipt", "It has none.")
    assert project.cycle().uploaded() == [] and "changed after the render" in project.row("Moss")["note"]


@pytest.mark.parametrize("reads", [{}, {"reads": ["script"]}])
@pytest.mark.parametrize("header", ["Script", "Narration"])
def test_a_script_is_followed_under_a_new_header(start, reads, header):
    project = start(topics("Moss", script=["It has roots."]), creator=reads)
    project.create()
    project.tab.set(1, "script", header)
    project.create()
    assert not project.row("Moss")["note"]
    project.type("Moss", header, "It has none.")
    assert project.cycle().uploaded() == [] and f"{header} changed" in project.row("Moss")["note"]


@pytest.mark.parametrize(("script", "public"), [("", ["Moss"]), ("It has roots.", [])])
def test_a_column_that_the_renderer_reads_counts_though_it_came_after_the_render(start, script, public):
    project = start(topics("Moss"), creator={"reads": ["script"]})
    project.create()
    project.tab.insert_column(3, ["script", script])
    assert project.cycle().public() == public


def test_a_reworded_row_that_is_partly_out_is_told_so_and_reaches_each_lane_once(start):
    project = start(topics("Moss"), lane={"slots": ["09:00"]}, lanes={"copy": FOLDER}, default_lanes=["main", "copy"])
    project.cycle().type("Moss", "topic", "Moss on walls")
    for word in ("redo", "keep"):
        assert 'out on copy already, as "Moss"' in project.cycle().row("Moss on walls")["note"]
        project.type("Moss on walls", "status", word)
    project.cycle().type("Moss on walls", "status", "redo")
    publish_at(project.cycle(), 9)
    assert (delivered(project), project.public()) == (["moss"], ["Moss on walls"])
    assert project.renderer.rendered == ["Moss", "Moss on walls"]


def test_a_staged_video_follows_a_change_in_what_its_lane_declares(start):
    project = start(topics("Moss"), lane={"slots": ["09:00"], "stage_ahead": "2h"}).cycle()
    project.table["lanes"]["main"] |= {"made_for_kids": True, "category": 27}
    publish_at(project, 9)
    (video,) = project.channel.videos
    assert (video.privacy, video.status["selfDeclaredMadeForKids"], video.snippet["categoryId"]) == (
        "public",
        True,
        "27",
    )
    assert not project.cycle().row("Moss")["note"]


def test_an_edit_during_the_render_is_not_taken_as_rendered(start):
    project = start(topics("Moss", Script=["It has roots."]))
    project.renderer.during = lambda job: project.type("Moss", "Script", "It has none.")
    assert project.cycle().uploaded() == [] and "Script changed" in project.row("Moss")["note"]


def test_what_the_render_was_not_made_from_just_counts(start):
    project = start(topics("Moss", title=[""], Age=[Cell("1", formula="=NOW()")], Comments=[""]))
    project.create()
    project.type("Moss", "title", "Better")
    project.type("Moss", "Age", Cell("2", formula="=NOW()"))
    project.tab.insert_column(2, ["Added since", "text"])
    project.type("Moss", "Comments", "Good")
    assert project.cycle().uploaded() == []
    project.configure(creator={"reads": []})
    assert project.cycle().public() == ["Better"]


def test_cards_are_made_from_their_words(start):
    project = start(topics("Moss", description=["Soft"], Comments=[""]))
    project.table["creator"] = {"renderer": "cards"}
    project.create()
    project.type("Moss", "description", "Green"), project.type("Moss", "Comments", "Good")
    assert project.cycle().row("Moss")["note"].startswith("[sheetcast] description changed")


def test_a_row_with_a_file_is_made_from_that_alone(start):
    project = start(topics("Moss", file=["a.mp4"], Script=["One"]))
    put_in_inbox(project, "a.mp4", clip("Moss"))
    project.create()
    project.type("Moss", "Script", "Two"), project.type("Moss", "topic", "Lichen")
    assert (project.cycle().public(), project.status("Lichen")) == (["Lichen"], "used")


@pytest.mark.parametrize(("cut", "uploads"), [("Final cut", 2), ("First cut", 1)])
def test_a_file_replaced_after_staging_goes_out_in_its_new_cut(start, cut, uploads):
    project = start(topics("Moss", file=["a.mp4"]), lane={"slots": ["09:00"], "stage_ahead": "2h"})
    put_in_inbox(project, "a.mp4", clip("First cut"))
    project.cycle()
    put_in_inbox(project, "a.mp4", clip(cut))
    publish_at(project, 9)
    project.cycle()
    assert [video.size for video in project.channel.videos if video.privacy == "public"] == [len(clip(cut))]
    assert len(project.uploaded()) == uploads


def test_a_new_cut_needs_a_new_approval(start):
    project = start(topics("Moss", file=["a.mp4"], approved=[True]))
    put_in_inbox(project, "a.mp4", clip("First cut"))
    project.create()
    put_in_inbox(project, "a.mp4", clip("Final cut"))
    assert project.cycle(2).uploaded() == [] and "approval" in project.row("Moss")["note"]


@pytest.mark.parametrize("after_render", [False, True])
def test_private_with_a_time_is_held_until_keep(start, after_render):
    project = start(topics("Moss", privacy=["" if after_render else "private"], publish_at=["2027-01-04 09:00"]))
    project.create()
    project.type("Moss", "privacy", "private")
    project.clock.go_to(9)
    assert project.cycle().uploaded() == []
    assert all(cell in project.row("Moss")["note"] for cell in ("privacy", "publish_at", "keep"))
    project.type("Moss", "status", "keep")
    assert (project.cycle().uploaded(), project.public(), project.status("Moss")) == (["Moss"], [], "used")


def test_a_formula_that_keeps_changing_beside_typed_cells_lets_its_row_settle(start):
    project = start([["topic", "Age", "status"]], lane={"slots": ["20:00"]})
    project.tab.append(["Moss", Cell("0", formula="=NOW()")], ["Ferns", "soon"])
    for minute in range(4):
        assert bool(project.renderer.rendered) is (minute == 3)
        project.type("Moss", "Age", Cell(str(minute), formula="=NOW()"))
        with project.worker(under_run=True) as app:
            passes.create(app, None, Inline())
        project.clock.advance(minutes=1)
    assert project.renderer.rendered == ["Moss", "Ferns"]


def test_redo_of_a_row_that_is_partly_out_reports_no_edit(two_lanes):
    project = two_lanes("main, copy", slots=["20:00"]).cycle()
    project.type("Moss", "status", "redo")
    project.publish()
    assert project.row("Moss")["note"] == ""


@pytest.mark.parametrize(("word", "cut"), [("keep", "First cut"), ("redo", "The other one")])
def test_another_file_goes_out_on_redo_and_not_on_keep(start, word, cut):
    project = start(topics("Moss", file=["a.mp4"]))
    put_in_inbox(project, "a.mp4", clip("First cut")), put_in_inbox(project, "b.mp4", clip("The other one"))
    project.create()
    project.type("Moss", "file", "b.mp4"), project.type("Moss", "status", word)
    assert [video.size for video in project.cycle(2).channel.videos] == [len(clip(cut))]
