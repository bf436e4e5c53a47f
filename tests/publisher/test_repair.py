"""`adopt` and `resolve`."""

from datetime import timedelta

import pytest

from core.model.failures import LeaseLost, Misconfigured, NeedsPerson, Transient
from core.model.states import IntentState
from tests.publisher.scenes import (
    FOLDER,
    adopt,
    delivered,
    link,
    make_uncertain,
    once_after,
    publish_at,
    rebuild,
    resolve,
    video,
)
from tests.support.project import topics


@pytest.mark.parametrize("given", ["-aB3dE5fG7h", "https://www.youtube.com/watch?v=-aB3dE5fG7h"])
@pytest.mark.parametrize("rendered", [False, True])
def test_an_adopted_row_is_used_and_never_sent(start, given, rendered):
    project = start(topics("Moss"))
    by_hand = project.channel.add_video("By hand", id="-aB3dE5fG7h")
    if rendered:
        project.create()
    assert adopt(project, "t1", given) == adopt(project, "t1", given) == 0
    project.cycle()
    assert not any(call.mutates for call in project.calls("youtube"))
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", link(by_hand))


@pytest.mark.parametrize(("age", "public"), [(5, ["By hand"]), (600, ["B", "By hand"])])
def test_an_adopted_video_is_stamped_with_the_platforms_time(start, age, public):
    project = start(topics("A", "B"), lane={"slots": ["08:00"]})
    by_hand = project.channel.add_video("By hand")
    by_hand.published_at -= timedelta(minutes=age)
    adopt(project, "t1", by_hand.id)
    assert project.cycle().public() == public


def test_adopting_over_a_staged_upload_leaves_that_private(start):
    project = start(topics("Moss"), lane={"slots": ["09:00"], "stage_ahead": "2h"}).cycle()
    adopt(project, "t1", project.channel.add_video("By hand").id)
    publish_at(project, 9)
    assert (project.public(), project.status("Moss")) == (["By hand"], "used")


def test_a_row_that_was_reworded_after_a_failed_render_is_adopted_as_it_reads(start):
    project = start(topics("Mos"))

    def fail(job):
        raise Transient("down")

    project.renderer.during = fail
    project.create()
    project.type("Mos", "topic", "Moss")
    by_hand = project.channel.add_video("By hand")
    adopt(project, "t1", by_hand.id)
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", link(by_hand))


def test_adopting_a_private_video_says_so(start, capsys):
    project = start(topics("Moss"))
    adopt(project, "t1", project.channel.add_video("By hand", privacy="private").id)
    assert "not public" in capsys.readouterr().out


def test_what_cannot_be_adopted_is_refused_and_changes_nothing(start):
    project = start(topics("A", "B"))
    project.create(limit=1)
    project.publish()
    ours, spare = video(project, "A"), project.channel.add_video("Spare")
    foreign = project.cloud.youtube.channel("other").add_video("Theirs")
    for row_id, given, failure, words in [
        ("t9", spare.id, Misconfigured, "No row"),
        ("t2", "https://example.test/clip", Misconfigured, "neither"),
        ("t2", "nosuchvideo", NeedsPerson, "doesn't list"),
        ("t2", foreign.id, NeedsPerson, "doesn't list"),
        ("t2", ours.id, NeedsPerson, "already recorded for the row t1"),
        ("t1", spare.id, NeedsPerson, "already out"),
    ]:
        with pytest.raises(failure, match=words):
            adopt(project, row_id, given)
    assert (project.status("B"), project.row("A")["url"]) == ("unused", link(ours))


def test_adopt_all_takes_each_rows_link_and_goes_past_a_bad_one(start, capsys):
    project = start(topics("A", "B", "C", "D", url=[""] * 4))
    first, second = (project.channel.add_video(title) for title in "AC")
    links = [link(first), "https://youtu.be/nosuchvideo", f"https://blog.example.test/c {link(second)}"]
    for topic, url in zip("ABC", links, strict=True):
        project.type(topic, "url", url)
    assert adopt(project) == 1
    assert "Adopted 2." in capsys.readouterr().out
    assert [project.intent(row_id).remote_id for row_id in ("t1", "t3")] == [first.id, second.id]
    assert project.cycle().renderer.rendered == ["D"]


def test_a_row_adopted_on_one_lane_still_goes_out_on_its_other(start):
    project = start(topics("Moss"), lanes={"copy": FOLDER}, default_lanes=["main", "copy"])
    adopt(project, "t1", project.channel.add_video("By hand").id, lane="main")
    project.cycle(2)
    assert (project.uploaded(), delivered(project), project.status("Moss")) == (["By hand"], ["moss"], "used")


def test_resolve_with_an_id_releases_that_video_in_its_turn(start):
    project = make_uncertain(start(topics("Moss")), arrived=True)
    resolve(project, "t1", link(video(project, "Moss")))
    assert project.public() == []
    assert not project.publish().trouble
    assert project.uploaded() == project.public() == ["Moss"]


def test_resolve_retry_sends_again_what_never_arrived(start):
    project = make_uncertain(start(topics("Moss")), arrived=False)
    resolve(project, "t1", retry=True)
    assert project.cycle().uploaded() == project.public() == ["Moss"]


def test_resolve_retry_says_that_a_deleted_row_is_not_sent(start, capsys):
    project = make_uncertain(start(topics("Moss")), arrived=False)
    project.tab.delete_row(2)
    resolve(project, "t1", retry=True)
    assert "only if its row is put back" in capsys.readouterr().out and project.cycle().public() == []


def test_resolve_retry_looks_first(start):
    project = make_uncertain(start(topics("Moss")), arrived=True)
    project.cloud.youtube.catch_up()
    resolve(project, "t1", retry=True)
    assert project.cycle().uploaded() == project.public() == ["Moss"]


def test_resolve_retry_looks_first_after_a_drop_too(start):
    project = make_uncertain(start(topics("Moss")), arrived=True)
    resolve(project, "t1", drop=True)
    project.cloud.youtube.catch_up()
    with pytest.raises(NeedsPerson, match=video(project, "Moss").id):
        resolve(project, "t1", retry=True)
    resolve(project, "t1", video(project, "Moss").id)
    assert project.cycle().uploaded() == project.public() == ["Moss"]


def test_resolve_retry_replaces_a_staged_video_only_once_it_is_gone(start):
    project = start(topics("Moss"), lane={"slots": ["09:00"], "stage_ahead": "2h"}).cycle()
    with pytest.raises(NeedsPerson, match="on the platform"):
        resolve(project, "t1", retry=True)
    project.channel.remove(video(project, "Moss"))
    resolve(project, "t1", retry=True)
    publish_at(project, 9)
    assert project.uploaded() == project.public() == ["Moss"]


def test_a_dropped_item_stays_private_and_is_no_longer_a_problem(start):
    project = make_uncertain(start(topics("Moss")), arrived=True)
    assert resolve(project, "t1", drop=True) == resolve(project, "t1", drop=True) == 0
    project.cloud.youtube.catch_up()
    project.clock.advance(days=2)
    assert (project.cycle().public(), project.status("Moss")) == ([], "failed")
    assert len(project.told("resolve t1")) == 1


def test_nothing_is_settled_under_a_live_lease_or_once_it_is_out(start):
    project, refused = start(topics("Moss")), []
    spare = project.channel.add_video("Spare", privacy="private")
    ways = [{"retry": True}, {"drop": True}, {"remote_id": spare.id}]

    def step_in():
        for way in ways:
            with pytest.raises(LeaseLost, match="is working on"):
                resolve(project, "t1", **way)
            refused.append(way)
        with pytest.raises(LeaseLost, match="is working on"):
            adopt(project, "t1", spare.id)

    once_after(project, "upload.chunk", step_in)
    project.cycle()
    assert refused == ways
    for way in ways:
        with pytest.raises(NeedsPerson, match="already settled"):
            resolve(project, "t1", **way)
    assert project.intent("t1").state is IntentState.RELEASED


@pytest.mark.parametrize(("lanes", "code"), [("second", 0), ("", 1)])
def test_another_channels_link_stops_no_adoption_and_no_rebuild(start, lanes, code):
    project = start(topics("Moss", "Fern", lanes=[lanes, ""], url=["", ""]), default_lanes=["main"])
    other = project.cloud.youtube.channel("other")
    project.table["lanes"]["second"] = project.table["lanes"]["main"] | {"channel": other.id}
    project.type("Moss", "url", link(other.add_video("Moss")))
    project.type("Fern", "url", link(ours := project.channel.add_video("Fern")))
    assert adopt(project, lane="main") == code
    assert project.intent("t2").remote_id == ours.id
    del project.table["lanes"]["second"]
    project.type("Moss", "status", "hold")
    assert rebuild(project) == 0
