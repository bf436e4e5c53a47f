"""An old video goes to a lane that is added to its row."""

import json
import shutil

import pytest

from publisher import repair
from tests.support.clip import clip
from tests.support.project import Project, topics
from tests.support.social import connect

DAY = 24 * 3600
FOLLOWER = {"kind": "folder", "path": "site", "follows": "main"}


def released(folder, *names, lanes="", **columns):
    """A project whose rows went out on `main` a day ago, and which has since gained the followers site and copy."""
    names = names or ["Moss"]
    rows = topics(*names, lanes=[lanes] * len(names), file=[""] * len(names), **columns)
    project = Project(folder, rows, sheet={"lane_words": {"Short": ["main"]}}).set_up()
    project.renderer.during = lambda job: {"title": f"All about {job.content.topic}"}
    project.cycle().clock.sleep(DAY)
    project.configure(lanes={"site": FOLLOWER, "copy": FOLLOWER | {"path": "copy"}})
    return project


def titles(project, folder="site"):
    return sorted(json.loads(path.read_text())["title"] for path in (project.folder / folder).glob("*.json"))


def add_lane(project, topic="Moss", lanes="main, site"):
    project.type(topic, "lanes", lanes)
    project.type(topic, "status", "update")


def test_update_sends_it_to_the_added_lane_alone_once_and_in_its_next_slot(tmp_path):
    project = released(tmp_path, publish_at=["2027-01-04 08:00"])
    project.table["lanes"]["site"] = FOLLOWER | {"slots": ["18:00"]}
    project.type("Moss", "lanes", "main, site")
    assert "site: It has not gone out there. Type update" in project.cycle().row("Moss")["note"]
    project.type("Moss", "status", "update")
    assert (project.cycle().status("Moss"), project.row("Moss")["note"], titles(project)) == ("claimed", "", [])
    for _ in range(2):
        project.clock.sleep(10 * 3600)
        assert titles(project.cycle()) == project.uploaded() == ["All about Moss"]
        assert (project.status("Moss"), project.row("Moss")["note"]) == ("used", "")
        project.type("Moss", "status", "update")
        project.clock.sleep(14 * 3600)
    assert titles(project, "copy") == [] and project.renderer.rendered == ["Moss"]


def test_with_no_slots_old_videos_are_spread_out_and_one_can_be_called_off(tmp_path):
    project = released(tmp_path, "A", "B", "C")
    for name in "ABC":
        add_lane(project, name)
    assert titles(project.cycle()) == ["All about A"]
    project.type("B", "lanes", "main")
    project.clock.sleep(30 * 60)
    assert titles(project.cycle()) == ["All about A", "All about C"]
    assert {row["status"] for row in project.rows()} == {"used"}


def test_a_correction_posts_nothing_to_a_lane_that_has_joined_one_of_the_editors_words(tmp_path):
    project = released(tmp_path, lanes="Short")
    project.configure(sheet={"lane_words": {"Short": ["main", "site"]}})
    project.type("Moss", "status", "update")
    assert titles(project.cycle()) == [] and project.status("Moss") == "used"


def test_a_video_that_is_no_longer_kept_is_asked_for_and_keeps_its_words(tmp_path):
    project = released(tmp_path)
    shutil.rmtree(tmp_path / "media")
    add_lane(project)
    assert "give it in file" in project.cycle().row("Moss")["note"] and project.status("Moss") == "used"
    (tmp_path / "inbox").mkdir(exist_ok=True)
    (tmp_path / "inbox" / "moss.mp4").write_bytes(clip("Moss"))
    project.type("Moss", "file", "moss.mp4"), project.type("Moss", "status", "update")
    project.publish()
    project.type("Moss", "file", "")
    assert "file cell is blank" in project.cycle().row("Moss")["note"]
    project.type("Moss", "file", "moss.mp4")
    assert titles(project.cycle()) == project.uploaded() == ["All about Moss"] and project.renderer.rendered == ["Moss"]
    assert (project.status("Moss"), project.row("Moss")["note"]) == ("used", "")


@pytest.mark.parametrize(("lanes", "is_sent"), [("", True), ("main, site", False)])
def test_an_adopted_video_goes_to_a_lane_unless_its_cell_named_that_already(tmp_path, lanes, is_sent):
    project = Project(tmp_path, topics("Moss", lanes=[lanes], file=[""]), lanes={"site": FOLLOWER})
    video = project.channel.add_video("Moss, by hand")
    project.tab.set(2, "status", "used")
    with project.set_up().worker() as app:
        repair.adopt(app.publisher, app.lane("main"), app.routing, app.sheet.sync(), "t1", video.id)
    (tmp_path / "inbox").mkdir(exist_ok=True)
    (tmp_path / "inbox" / "moss.mp4").write_bytes(clip("Moss"))
    project.cycle().type("Moss", "file", "moss.mp4")
    add_lane(project)
    assert titles(project.cycle(2)) == ["Moss"] * is_sent
    assert (project.status("Moss"), project.row("Moss")["note"]) == ("used", "")
    project.type("Moss", "status", "update")
    assert project.cycle().uploaded() == ["Moss, by hand"]


def test_the_note_for_a_video_from_before_sheetcast_says_to_add_the_column_that_is_missing(tmp_path):
    project = Project(tmp_path, topics("Moss", lanes=["main"]), lanes={"site": FOLLOWER})
    video = project.channel.add_video("Moss, by hand")
    project.tab.set(2, "status", "used")
    with project.set_up().worker() as app:
        repair.adopt(app.publisher, app.lane("main"), app.routing, app.sheet.sync(), "t1", video.id)
    add_lane(project.cycle())
    note = project.cycle().row("Moss")["note"]
    assert "sheetcast has no copy of the video. To send it there, add a column headed file," in note
    project.tab.set(1, len(project.tab.grid[0]) + 1, "file")
    (tmp_path / "inbox").mkdir(exist_ok=True)
    (tmp_path / "inbox" / "moss.mp4").write_bytes(clip("Moss"))
    project.type("Moss", "file", "moss.mp4")
    project.type("Moss", "status", "update")
    assert titles(project.cycle(2)) == ["Moss"]


@pytest.mark.parametrize(("privacy", "on_the_follower"), [("public", ["Moss"]), ("private", [])])
def test_a_follower_that_is_added_with_its_leader_goes_after_it_and_no_more_widely(tmp_path, privacy, on_the_follower):
    lanes = {"old": {"kind": "folder", "path": "old", "slots": "asap"}, "site": FOLLOWER}
    leader = {"privacy": privacy, "slots": ["18:00"]}
    project = Project(tmp_path, topics("Moss", lanes=["old"]), lane=leader, lanes=lanes, default_lanes=["old"])
    add_lane(project.set_up().cycle(), lanes="old, main, site")
    assert titles(project.cycle()) == []
    project.clock.go_to(18)
    assert (titles(project.cycle()), project.uploaded(), project.status("Moss")) == (on_the_follower, ["Moss"], "used")


def test_a_relay_that_may_lead_to_the_same_channel_gets_nothing_and_the_note_says_why(tmp_path, monkeypatch):
    project = Project(tmp_path, topics("Moss", lanes=["main"]), default_lanes=["main"])
    relay = connect(project, monkeypatch, "upload-post").lane() | {"platform": "youtube", "slots": "asap"}
    project.set_up().cycle().configure(lanes={"relay": relay})
    add_lane(project, lanes="main, relay")
    assert "may lead to the same YouTube channel" in project.cycle(2).row("Moss")["note"]
    with project.worker() as app:
        assert [intent.lane for intent in app.ledger.intents.of(["t1"])] == ["main"]
