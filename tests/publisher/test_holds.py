"""What a hold outlasts, and what is said of a row on hold."""

import pytest

from tests.publisher.scenes import FOLDER, delivered
from tests.support.project import Project, topics


def partly_out(folder):
    """A project whose row is out on `main`, and waits for 18:00 on `site`."""
    site = {"kind": "folder", "path": "site", "slots": ["18:00"]}
    rows = topics("Moss", privacy=[""], lanes=[""])
    return Project(folder, rows, lanes={"site": site}, default_lanes=["main", "site"]).set_up().cycle()


def test_update_over_a_hold_takes_the_video_down_and_leaves_it_on_hold(tmp_path):
    project = partly_out(tmp_path)
    project.type("Moss", "status", "hold")
    project.publish()
    project.clock.go_to(18)
    project.type("Moss", "privacy", "private"), project.type("Moss", "status", "update")
    assert (project.cycle().public(), project.status("Moss")) == ([], "hold")
    assert not list(tmp_path.glob("site/*.json"))
    project.type("Moss", "status", "unused")
    assert project.cycle().status("Moss") == "used"


def test_a_hold_outlasts_the_keep_that_an_update_of_a_reworded_row_asks_for(tmp_path):
    project = partly_out(tmp_path)
    project.type("Moss", "status", "hold"), project.type("Moss", "topic", "Mosses")
    project.publish()
    project.clock.go_to(18)
    for word in ("update", "keep", "update"):
        assert f"ype {word} in" in project.row("Mosses")["note"]
        project.type("Mosses", "status", word)
        project.cycle()
    assert (project.public(), project.status("Mosses")) == (["Mosses"], "hold")
    assert not list(tmp_path.glob("site/*.json"))
    project.type("Mosses", "status", "keep")
    assert project.cycle().status("Mosses") == "used"


def test_so_it_does_where_a_lane_was_added_after_the_release(tmp_path):
    project = Project(tmp_path, topics("Moss", lanes=["main"]), lanes={"copy": FOLDER}, default_lanes=["main"])
    project.set_up().cycle(2)
    for column, text in (("lanes", "main, copy"), ("status", "hold"), ("topic", "Mosses")):
        project.type("Moss", column, text)
    project.cycle()
    for word in ("update", "keep", "update"):
        project.type("Mosses", "status", word)
        project.cycle()
    assert (project.public(), project.status("Mosses"), delivered(project)) == (["Mosses"], "hold", [])


def test_an_update_that_waits_for_its_own_link_is_not_ended_by_our_writing_it(tmp_path):
    project = partly_out(tmp_path)
    project.type("Moss", "url", "https://youtu.be/aaaaaaaaaaa"), project.type("Moss", "status", "update")
    assert "nothing was changed" in project.cycle(2).row("Moss")["note"] and project.status("Moss") == "update"


def test_update_takes_a_video_down_though_something_keeps_it_from_its_other_lanes(tmp_path):
    project = partly_out(tmp_path)
    project.type("Moss", "lanes", "main, sight")
    project.type("Moss", "privacy", "private"), project.type("Moss", "status", "update")
    assert project.cycle().public() == [] and "no lane" in project.row("Moss")["note"]


@pytest.mark.parametrize(("status", "messages"), [("hold", 0), ("unused", 1)])
def test_a_deleted_row_is_told_of_unless_it_was_on_hold(tmp_path, status, messages):
    project = Project(tmp_path, topics("Moss", "Ferns")).set_up()
    project.type("Ferns", "status", status)
    project.publish()
    project.tab.delete_row(3)
    project.publish()
    assert len(project.told("will not go out")) == messages


def test_the_chores_name_a_part_on_hold_that_its_series_waits_for(tmp_path):
    project = Project(tmp_path, topics("One", "Two", "Apart", series=["Moss", "Moss", ""])).set_up()
    project.type("One", "status", "hold"), project.type("Apart", "status", "hold")
    project.cycle().watch()
    (chores,) = project.told("the rest of its series waits")
    assert "One (row 2)" in chores and "Apart" not in chores
