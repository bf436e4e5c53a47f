"""Followers and lanes with a video or a text of their own, through whole passes."""

import json
from dataclasses import replace
from functools import cached_property

import pytest

from core.ledger.memos import AGENDA
from core.model.failures import NeedsPerson
from publisher import repair
from sheetcast.running import passes
from sheetcast.steering import pauses
from tests.support.project import ClipRenderer, Crash, Project, Worker, topics


def channel(folder, rows, *, lane=None, **more):
    """The YouTube lane `main`, which the folder `site` follows."""
    lanes = {"site": {"kind": "folder", "path": "site", "follows": "main"}} | more.pop("lanes", {})
    return Project(folder, rows, lane=lane, lanes=lanes, **more).set_up()


def in_folder(project, name="site", field="title"):
    return sorted(json.loads(path.read_text())[field] for path in (project.folder / name).glob("*.json"))


def test_a_follower_goes_out_in_its_leaders_pass_with_its_own_text(tmp_path):
    rows = topics("Moss", "Ferns", description=["Soft", "Tall"], site_caption=["Draft", ""])
    project = channel(tmp_path, rows, lane={"slots": ["07:30"]})
    project.create()
    project.type("Moss", "site_caption", "Just here")
    project.publish("main")
    assert project.public() == in_folder(project) == ["Moss"] and project.status("Moss") == "used"
    project.publish("main", now=True)
    assert in_folder(project, field="description") == ["Just here", "Tall"]
    assert sorted(video.snippet["description"] for video in project.channel.videos) == ["Soft", "Tall"]


def test_each_video_of_a_batch_is_followed_before_the_next_is_uploaded(tmp_path):
    project = channel(tmp_path, topics("Moss", "Ferns"))
    seen = set()
    project.cloud.hook = lambda call, phase: seen.add((len(project.channel.videos), len(in_folder(project))))
    project.cycle()
    assert (2, 0) not in seen and (2, 2) in seen


def test_under_run_the_leaders_pass_leaves_the_follower_on_the_agenda_at_once(tmp_path):
    project = channel(tmp_path, topics("Moss", "Ferns"))
    project.create()
    with project.worker(under_run=True) as app, project.worker() as loop:
        due = set()

        def look(call, phase):
            if len(project.channel.videos) == 2 and len(project.public()) == 1:
                due.update(loop.ledger.memos.get(AGENDA)["site"].due)

        project.cloud.hook = look
        passes.publish(app, [app.lane("main")])
    assert due and in_folder(project) == []


def test_a_crash_between_leader_and_follower_loses_and_repeats_nothing(tmp_path):
    project = channel(tmp_path, topics("Moss"))
    project.create()

    def die(call, phase):
        if project.public():
            raise Crash

    project.cloud.hook = die
    with project.crashing() as app:
        passes.publish(app, app.chosen_lanes(None))
    assert in_folder(project) == []
    project.publish()
    assert project.uploaded() == in_folder(project) == ["Moss"] and project.status("Moss") == "used"


def test_a_paused_follower_delays_nobody_and_catches_up_slowly(tmp_path):
    project = channel(tmp_path, topics("A", "B", "C"), creator={"buffer": 1})
    with project.worker() as app:
        pauses.pause(app, "site")
    assert project.cycle(3).public() == ["A", "B", "C"]
    with project.worker() as app:
        pauses.resume(app, "site")
    for minutes, out in ((0, "A"), (29, "A"), (1, "AB"), (300, "ABC")):
        project.clock.sleep(60 * minutes)
        project.publish()
        assert in_folder(project) == list(out)


def test_a_private_try_ends_as_used_and_its_note_says_who_was_left_out(tmp_path):
    project = channel(tmp_path, topics("Moss"), lane={"privacy": "private"}).cycle(2)
    assert (project.uploaded(), in_folder(project), project.status("Moss")) == (["Moss"], [], "used")
    assert "site: Left out, since it is private on main." in project.row("Moss")["note"]


def test_a_new_follower_gets_only_what_is_not_yet_used(tmp_path):
    project = Project(tmp_path, topics("Moss", "Ferns"), lane={"slots": ["07:30"]}).set_up().cycle()
    project.configure(lanes={"site": {"kind": "folder", "path": "site", "follows": "main"}})
    project.type("Moss", "status", "update")
    project.cycle().publish("main", now=True)
    assert in_folder(project) == ["Ferns"] and {row["status"] for row in project.rows()} == {"used"}


@pytest.fixture
def long_renderer(monkeypatch):
    """What stands in for every lane's own renderer."""
    renderer, usual = ClipRenderer(), Worker.creator.func

    def creator(app):
        context = usual(app)
        own = {name: replace(each, open_renderer=lambda: renderer) for name, each in context.lane_creators.items()}
        return replace(context, lane_creators=own)

    monkeypatch.setattr(Worker, "creator", cached_property(creator))
    Worker.creator.__set_name__(Worker, "creator")
    return renderer


def test_each_lane_has_its_own_renderer_and_one_that_is_down_keeps_no_other_waiting(tmp_path, long_renderer):
    def no_credit(job):
        raise NeedsPerson("There is no credit left.")

    long = {"kind": "folder", "path": "long", "slots": "asap", "creator": {"command": ["other"]}}
    rows = topics("Talk", "Moss", lanes=["long", ""])
    project = channel(tmp_path, rows, lanes={"long": long}, default_lanes=["main"])
    long_renderer.during = no_credit
    assert project.cycle(2).public() == project.renderer.rendered == ["Moss"]
    assert len(project.told("no credit")) == 1
    long_renderer.during = lambda job: None
    assert in_folder(project.cycle(), "long") == ["Talk"] and project.renderer.rendered == ["Moss"]


def test_a_leader_that_was_given_up_and_then_found_is_followed_after_all(tmp_path):
    project = channel(tmp_path, topics("Moss"), lane={"slots": ["20:00"]}).cycle()
    with project.worker() as app:
        repair.resolve_by_drop(app.ledger, app.lane("main").destination, "t1")
    assert project.cycle().status("Moss") == "failed"
    video = project.channel.add_video("Moss, by hand")
    with project.worker() as app:
        repair.resolve_with_id(app.publisher, app.lane("main"), app.routing, app.sheet.sync(), "t1", video.id)
    assert in_folder(project.cycle()) == ["Moss"] and project.status("Moss") == "used"
