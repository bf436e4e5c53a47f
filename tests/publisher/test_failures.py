"""What each class of failure does to a pass, and what it leaves behind."""

import pytest

from tests.fakes.cloud import Drop, Reply
from tests.publisher.scenes import die_at
from tests.support.project import topics

DAILY_UPLOADS = "Quota exceeded for quota metric 'Video Uploads' and limit 'Video Uploads per day'"


@pytest.mark.parametrize(
    ("call", "reply", "limit"),
    [
        ("videos.insert", Reply(400, "uploadLimitExceeded"), "channel's own daily upload limit"),
        ("videos.insert", Reply(429, "rateLimitExceeded", DAILY_UPLOADS), "daily limit on API uploads"),
        ("upload.chunk", Reply(403, "quotaExceeded"), "daily API quota"),
        ("videos.update", Reply(403, "quotaExceeded"), "daily API quota"),
        ("youtube", Reply(403, "quotaExceeded"), "daily API quota"),
    ],
)
def test_a_spent_quota_is_told_once_fails_no_row_and_resumes_unaided(start, call, reply, limit):
    project = start(topics("A", "B"))
    project.create()
    project.cloud.fail(call, reply, times=None)
    assert all(project.publish().trouble for _ in range(7))
    calls = len(project.calls(call))
    project.publish()
    assert len(project.calls(call)) == calls
    assert len(project.told(limit)) == 1
    assert (project.status("A"), project.status("B"), project.public()) == ("claimed", "claimed", [])
    project.cloud.heal()
    project.clock.advance(hours=1)
    assert not project.publish().trouble
    assert project.uploaded() == project.public() == ["A", "B"]


@pytest.mark.parametrize("call", ["channels.list", "videos.insert", "upload.chunk", "videos.list", "videos.update"])
def test_an_outage_gets_three_tries_a_pass_and_fails_no_row(start, call):
    project = start(topics("A"))
    project.create()
    project.cloud.fail(call, Drop(), times=None)
    assert project.publish().trouble
    assert len(project.calls(call)) == 3
    assert project.cycle(3).status("A") == "claimed"
    project.cloud.heal()
    assert project.cycle().uploaded() == project.public() == ["A"]


def test_refused_metadata_names_the_cell_and_goes_out_once_corrected(start):
    project = start(topics("A", "B", tags=["odd", ""]))
    project.cloud.fail("videos.insert", Reply(400, "invalidTags"))
    assert project.cycle(2).uploaded() == ["B"]
    assert project.status("A") == "failed"
    assert "tags cell" in project.row("A")["note"]
    project.type("A", "tags", "even")
    project.type("A", "status", "keep")
    assert project.cycle().public() == project.renderer.rendered == ["A", "B"]


def test_a_channel_that_may_not_upload_fails_no_row(start):
    project = start(topics("A"))
    project.cloud.fail("videos.insert", Reply(403, "forbidden"))
    assert project.cycle().status("A") == "claimed"
    assert project.told("YouTube Studio")
    assert project.cycle().public() == ["A"]


def test_a_token_of_another_channel_changes_nothing_and_shows_both_ids(start):
    project = start(topics("A"))
    other, project.account = project.cloud.youtube.channel("other"), "other"
    project.cycle(2)
    assert {call.name for call in project.calls("youtube")} == {"channels.list"}
    (alert,) = project.told(other.id)
    assert project.channel.id in alert
    project.account = "main"
    assert project.cycle().public() == ["A"]


def test_evidence_from_another_channel_is_not_trusted(start):
    project = start(topics("A"))
    project.create()
    die_at(project, "upload.chunk")
    project.cloud.youtube.channel("other")
    project.account = "other"
    project.publish()
    assert not project.calls("upload.ask")
    project.account = "main"
    assert project.cycle().uploaded() == project.public() == ["A"]


def test_a_video_locked_private_is_not_used_and_not_sent_again(start):
    project = start(topics("A"))
    project.cloud.youtube.locked_private = True
    project.cycle(3)
    assert (project.uploaded(), project.status("A"), project.row("A")["url"]) == (["A"], "claimed", "")
    assert len(project.told("did not become public")) == 1
    project.cloud.youtube.locked_private = False
    assert project.cycle().uploaded() == project.public() == ["A"]


def test_an_upload_limit_does_not_hold_back_what_is_already_staged(start):
    project = start(topics("A", "B", publish_at=["2027-01-04 09:00", ""]), lane={"stage_ahead": "2h"})
    project.create(limit=1)
    project.publish()
    project.cloud.fail("videos.insert", Reply(400, "uploadLimitExceeded"), times=None)
    project.cycle()
    project.clock.go_to(9)
    assert project.cycle().uploaded() == project.public() == ["A"]
