"""Two lanes on one channel, and two channels in one sheet: what a person settles goes by the account."""

import pytest

from sheetcast.commands import repair as repair_commands
from tests.fakes.cloud import Reply
from tests.publisher.scenes import adopt, link, lose_ledger, make_uncertain, rebuild, resolve
from tests.support.project import topics


@pytest.fixture
def shared(start):
    project = start(topics("Moss", "Fern", lanes=["main", "shorts"], url=["", ""]), default_lanes=["main"])
    project.table["lanes"]["shorts"] = dict(project.table["lanes"]["main"])
    return project


def test_the_channel_is_audited_once(shared, capsys):
    with shared.cycle().worker() as app:
        assert repair_commands.audit(app, None, as_json=False, fix=False, retitle=False, yes=False) == 0
    assert capsys.readouterr().out == "main: 2 videos on the channel, all as the ledger has them.\n"


def test_a_rebuild_gives_each_video_to_its_rows_own_lane(shared):
    lose_ledger(shared.cycle())
    rebuild(shared)
    assert shared.intent("t2", "shorts").url == shared.row("Fern")["url"]
    assert shared.cycle().uploaded() == ["Fern", "Moss"]


def test_adopting_needs_no_lane_and_takes_the_rows_of_both(shared):
    for topic in ("Moss", "Fern"):
        shared.type(topic, "url", link(shared.channel.add_video(topic)))
    assert adopt(shared) == 0
    assert shared.intent("t1", "main").url and shared.intent("t2", "shorts").url


def test_resolving_needs_no_lane(shared):
    resolve(make_uncertain(shared, arrived=False), "t1", retry=True)
    assert shared.cycle().public() == ["Fern", "Moss"]


def test_adopting_all_needs_no_lane_beside_one_that_cant_be_audited(shared):
    shared.table["lanes"]["store"] = {"kind": "command", "command": ["false"], "account": "a", "slots": "asap"}
    shared.type("Moss", "url", link(shared.channel.add_video("Moss")))
    assert adopt(shared) == 0
    assert shared.intent("t1", "main").url


def test_an_ended_sign_in_names_both_lanes(shared):
    shared.cloud.fail("youtube", Reply(401), times=None)
    (alert,) = shared.cycle().told("has stopped")
    assert "main and shorts" in alert


def test_a_key_releases_once_on_each_lane_whatever_the_lanes_are_called_later(start):
    project = start(topics("L1", "L2", "S1", "S2", lanes=["long", "long", "short", "short"]))
    lane = project.table["lanes"]["main"] | {"slots": ["sun 09:00"]}
    project.table |= {"lanes": {"long": lane, "short": lane}, "default_lanes": []}
    project.create()
    project.publish("long", now=True, key="monday")
    project.table["lanes"] = {"films": lane, "short": lane}
    for name in ("L1", "L2"):
        project.type(name, "lanes", "films")
    for name in ("films", "short", "short", "films"):
        project.publish(name, now=True, key="monday")
    assert project.public() == ["L1", "S1"]
