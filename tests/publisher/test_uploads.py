"""Getting a file to YouTube once, whatever happens to the replies."""

import hashlib

import pytest

from core.model.states import IntentState
from publisher.lanes.youtube import upload
from tests.fakes.cloud import Drop, Reply
from tests.fakes.wire import BLOCK
from tests.publisher.scenes import die_at, link, make_uncertain, once_after, resolve, video
from tests.support.clip import clip
from tests.support.project import topics

PADDING = 3 * BLOCK


@pytest.fixture
def big(start, monkeypatch):
    """One rendered video of four chunks."""
    monkeypatch.setattr(upload, "CHUNK", BLOCK)
    project = start(topics("Moss"))
    project.renderer.padding = PADDING
    project.create()
    return project


def assert_whole_and_out_once(project):
    (only,) = project.channel.videos
    assert only.sha256 == hashlib.sha256(clip("Moss", PADDING)).hexdigest()
    assert only.privacy_history == ["private", "public"]
    assert (project.status("Moss"), project.row("Moss")["url"]) == ("used", link(only))


def offsets(project):
    return [int(call.headers["Content-Range"][6:].partition("-")[0]) for call in project.calls("upload.chunk")]


def test_a_new_worker_resumes_from_the_last_byte(big):
    die_at(big, "upload.chunk", nth=2)
    big.publish()
    assert offsets(big) == [0, BLOCK, 2 * BLOCK, 3 * BLOCK]
    assert len(big.cloud.youtube.sessions) == 1
    assert_whole_and_out_once(big)


@pytest.mark.parametrize("phase", ["before", "after"])
@pytest.mark.parametrize("fault", [Drop(), Reply(503)])
@pytest.mark.parametrize("call", ["videos.insert", "upload.chunk", "videos.update"])
def test_a_lost_reply_is_settled_within_the_pass(big, call, fault, phase):
    big.cloud.fail(call, fault, phase)
    assert not big.publish().trouble
    assert_whole_and_out_once(big)


@pytest.mark.parametrize("call", ["videos.insert", "upload.chunk", "videos.update"])
def test_retry_after_is_obeyed(big, call):
    big.cloud.fail(call, Reply(503, retry_after=20))
    began = big.clock.now()
    big.publish()
    assert (big.clock.now() - began).total_seconds() >= 20
    assert_whole_and_out_once(big)


def test_the_session_gives_the_id_whose_reply_was_lost(big):
    big.cloud.hook = lambda call, phase: Drop() if call.is_last_chunk and phase == "after" else None
    big.publish()
    assert (len(big.calls("upload.ask")), big.calls("playlistItems.list")) == (1, [])
    assert_whole_and_out_once(big)


@pytest.mark.parametrize(("nth", "sessions"), [(2, 2), (4, 1)])
def test_an_expired_session_is_begun_again_only_before_its_last_chunk(big, nth, sessions):
    big.cloud.youtube.placeholders = True
    die_at(big, "upload.chunk", nth=nth)
    big.cloud.youtube.expire_sessions()
    big.publish()
    assert len(big.cloud.youtube.sessions) == sessions
    assert_whole_and_out_once(big)


def test_an_unlisted_upload_stays_uncertain_blocks_only_itself_and_settles_unaided(start):
    project = make_uncertain(start(topics("Moss", "Fern")), arrived=True).cycle(2)
    assert (project.uploaded(), project.public()) == (["Fern", "Moss"], ["Fern"])
    assert len(project.told("resolve t1")) == 1
    project.cloud.youtube.catch_up()
    assert not project.publish().trouble
    assert project.uploaded() == project.public() == ["Fern", "Moss"]


def test_neither_a_placeholder_nor_a_video_of_the_same_title_is_taken_for_the_upload(start):
    project = start(topics("Moss"))
    project.cloud.youtube.placeholders = True
    project.channel.add_video("Moss", privacy="private")
    make_uncertain(project, arrived=False).cycle(2)
    assert project.intent("t1").state is IntentState.UNCERTAIN
    assert (len(project.cloud.youtube.sessions), project.public()) == (1, [])


def test_the_marker_is_found_beyond_the_first_page(start):
    project = make_uncertain(start(topics("Moss")), arrived=True)
    project.clock.advance(days=20)
    for number in range(60):
        project.channel.add_video(f"Other {number}")
    project.cloud.youtube.catch_up()
    project.publish()
    assert project.status("Moss") == "used"


def test_a_second_id_from_a_worker_that_froze_is_told_and_stays_private(start):
    project = start(topics("Moss"))
    youtube = project.cloud.youtube
    youtube.listing_lags = True

    def meanwhile():
        project.clock.advance(minutes=5)
        youtube.expire_sessions()
        resolve(project, "t1", retry=True)
        project.publish()

    once_after(project, "upload.chunk", meanwhile)
    project.cycle(2)
    first, second = project.channel.videos
    assert (first.privacy, second.privacy) == ("private", "public")
    assert project.intent("t1").remote_id == second.id
    assert len(project.told(first.id)) == 1


def test_a_first_read_back_that_finds_nothing_repeats_only_that(start):
    project = start(topics("Moss"), lane={"processing_timeout": "2s"})
    known, hidden = project.cloud.youtube.known, {}
    once_after(project, "upload.chunk", lambda: hidden.update([known.popitem()]))
    project.cycle()
    assert project.intent("t1").remote_id in hidden
    known.update(hidden)
    assert project.cycle().uploaded() == project.public() == ["Moss"]


def test_a_file_that_shrank_before_its_slot_is_refused_before_any_upload(big):
    (stored,) = (big.folder / "media").rglob("*.mp4")
    stored.write_bytes(stored.read_bytes()[:100])
    big.publish()
    assert not big.calls("videos.insert")
    assert big.status("Moss") == "failed"
    assert "redo" in big.row("Moss")["note"]


def test_slow_processing_is_carried_on_by_the_next_pass(start):
    project = start(topics("Moss"), lane={"processing_timeout": "5s"})
    project.cloud.youtube.processing_polls = 1000
    assert project.cycle().public() == []
    project.cloud.youtube.processing_polls = 0
    assert project.cycle().uploaded() == project.public() == ["Moss"]


@pytest.fixture(params=[("failed", "codec"), ("rejected", "copyright")], ids="-".join)
def refused(start, request):
    project = start(topics("Moss"))
    project.cloud.youtube.outcome = request.param
    project.cycle(2)
    project.cloud.youtube.outcome = "processed"
    assert (project.status("Moss"), project.public()) == ("failed", [])
    assert project.intent("t1").remote_id == video(project, "Moss").id
    assert request.param[1] in project.row("Moss")["note"]
    assert len(project.told(request.param[1])) == 1
    return project


def test_redo_after_a_refusal_renders_and_sends_it_anew(refused):
    refused.type("Moss", "status", "redo")
    refused.cycle(2)
    assert refused.renderer.rendered == ["Moss", "Moss"]
    assert [each.privacy for each in refused.channel.videos] == ["private", "public"]
    assert refused.status("Moss") == "used"


def test_keep_after_an_appeal_releases_the_same_video(refused):
    video(refused, "Moss").status["uploadStatus"] = "processed"
    refused.type("Moss", "status", "keep")
    assert refused.cycle().uploaded() == refused.public() == ["Moss"]
