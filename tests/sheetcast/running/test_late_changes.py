"""Edits count until a video is out, and a fault that may pass fails no row."""

import pytest

from core.model.failures import NeedsPerson
from publisher.rebuild import rebuild
from tests.fakes.cloud import Reply
from tests.fakes.sheets import Cell
from tests.publisher.scenes import die_at, publish_at
from tests.support.project import topics


@pytest.fixture
def switching(start):
    """Moss has its slot, and the switch waits for quota."""
    project = start(topics("Moss", title=[""], publish_at=[""]))
    project.cloud.fail("videos.update", Reply(403, "quotaExceeded"))
    assert project.cycle().public() == [] and project.intent("t1").going_out
    return project


def test_a_title_corrected_while_the_switch_waits_goes_out_corrected(switching):
    switching.type("Moss", "title", "Moss, corrected")
    assert switching.cycle().public() == switching.uploaded() == ["Moss, corrected"]


def test_a_video_postponed_while_the_switch_waits_keeps_its_new_time(switching):
    switching.type("Moss", "publish_at", "2027-01-04 20:00")
    assert switching.cycle().public() == []
    switching.clock.go_to(20)
    assert switching.cycle().public() == switching.uploaded() == ["Moss"]


def test_a_redo_typed_while_the_switch_waits_is_carried_out(switching):
    switching.type("Moss", "status", "redo")
    switching.cycle(2)
    assert [video.privacy for video in switching.channel.videos] == ["private", "public"]
    assert switching.status("Moss") == "used"


def test_a_playlist_changed_after_staging_is_the_only_one(start):
    project = start(topics("Moss", playlist=[""]), lane={"slots": ["08:30"], "stage_ahead": "1h"})
    first, second = project.channel.add_playlist(), project.channel.add_playlist()
    project.type("Moss", "playlist", first.id)
    assert project.cycle().uploaded() == ["Moss"]
    project.type("Moss", "playlist", second.id)
    project.clock.go_to(8, 30)
    project.publish()
    assert (first.video_ids, second.video_ids) == ([], [project.channel.videos[0].id])


@pytest.mark.parametrize("reply", [Reply(409, "aborted"), Reply(400, "processingFailure")], ids=["409", "400"])
def test_a_refused_switch_fails_no_row(start, reply):
    project = start(topics("Moss"))
    project.cloud.fail("videos.update", reply, times=None)
    assert project.cycle().status("Moss") == "claimed"
    project.cloud.heal()
    assert project.cycle().public() == project.uploaded() == ["Moss"]


def test_media_on_a_share_that_is_not_mounted_goes_out_once_it_is(start):
    project = start(topics("Moss"))
    project.create()
    (media := project.folder / "media").rename(project.folder / "away")
    media.mkdir()
    project.publish()
    assert project.status("Moss") == "claimed" and project.told("is missing from")
    (project.folder / "away").replace(media)
    assert project.cycle().public() == ["Moss"]


def test_a_claimed_row_whose_id_is_cleared_says_how_to_get_it_back(start):
    project = start(topics("Moss"))
    project.create()
    project.type("Moss", "row_id", "")
    project.cycle(2)
    assert "put t1 in its row_id" in project.row("Moss")["note"] and project.told("put t1")
    project.type("Moss", "row_id", "t1")
    assert project.cycle().public() == project.renderer.rendered == ["Moss"]


@pytest.mark.parametrize("url", ["0WgNWZx4AM0", "uploaded 3 May", None], ids=["bare id", "words", "another row's link"])
def test_a_url_cell_that_leaves_doubt_holds_its_row(start, url):
    project = start(topics("Moss")).cycle()
    project.tab.append({"topic": "Ferns", "url": url or project.row("Moss")["url"]}, {"topic": "Ivy", "url": "n/a"})
    assert project.cycle().public() == ["Ivy", "Moss"]
    assert project.status("Ferns") == "unused" and project.told("The url cell")
    project.type("Ferns", "url", "")
    assert project.cycle().public() == ["Ferns", "Ivy", "Moss"]


def test_formulas_in_the_note_and_url_columns_stay(start):
    note, url = Cell("4 letters", formula='=LEN(A2)&" letters"'), Cell("", formula='=IF(FALSE,"x","")')
    project = start([["topic", "status", "note", "url"], ["Clay > sand", "", note], ["Moss", "", "", url]]).cycle()
    assert project.public() == ["Moss"] and project.status("Moss") == "used"
    assert (project.tab.grid[1][2], project.tab.grid[2][3]) == (note, url)


def test_a_new_tab_under_the_old_name_is_refused_until_rebuild_moves_to_it(start):
    project = start(topics("Moss", "Ferns"), creator={"buffer": 1}).cycle()
    project.tab.rename("Last year")
    project.tab = project.book.add_tab("Topics", project.tab.rows())
    with pytest.raises(NeedsPerson, match="another tab"):
        project.create()
    with project.worker() as app:
        rebuild(app.publisher, list(app.lanes.values()), app.routing)
    assert project.cycle().public() == project.uploaded() == ["Ferns", "Moss"]


def test_an_interrupted_release_is_finished_outside_its_slots_catch_up(start):
    project = start(topics("Moss", "Fern"), lane={"slots": ["08:00"], "catch_up": "1h"})
    project.create()
    die_at(project, "videos.update", "before")
    publish_at(project, 12)
    assert project.public() == ["Moss"]


def test_a_release_that_is_called_off_leaves_its_slot_spent(start):
    project = start(topics("Moss", "Fern"), lane={"slots": ["08:00", "12:00"]})
    project.create()
    die_at(project, "videos.update", "before")
    project.type("Moss", "status", "hold")
    assert project.cycle(2).public() == []
    publish_at(project, 12)
    assert project.public() == ["Fern"]


def test_a_release_relies_on_no_read_older_than_five_seconds(start):
    project = start(topics("Moss"))
    project.create()

    def hold_before_the_switch(call, phase):
        if (call.name, phase) == ("videos.list", "after") and project.intent("t1").going_out:
            project.cloud.hook = None
            project.type("Moss", "status", "hold")
            project.clock.advance(seconds=5.1)

    project.cloud.hook = hold_before_the_switch
    project.publish()
    assert (project.uploaded(), project.public()) == (["Moss"], [])
