"""Single replies, through the real google-auth session. `responses` refuses any call that is not listed."""

import json

import pytest
import requests
import responses

from core.model.failures import Invalid, NeedsPerson, Transient, Unknown, Wait
from publisher.lanes.base import Outcome, Trace
from sheetcast.wiring import App
from tests.support.project import Project, topics

GOOGLE = "http://127.0.0.1:9"
TOKEN, CHANNELS = f"{GOOGLE}/token", f"{GOOGLE}/youtube/v3/channels"
UPLOAD = f"{GOOGLE}/upload/youtube/v3/videos"
SESSION = f"{UPLOAD}?upload_id=secret-session"
REVOKED = {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}


@pytest.fixture
def google():
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        mock.post(TOKEN, json={"access_token": "access", "expires_in": 3600})
        yield mock


@pytest.fixture
def project(tmp_path, google):
    project = Project(tmp_path, topics("Moss"), endpoints={"google": GOOGLE})
    sign_in = {"refresh_token": "secret-refresh", "client_id": "client", "client_secret": "secret-client"}
    (tmp_path / "youtube.json").write_text(json.dumps(sign_in))
    return project


@pytest.fixture
def lane(project):
    return App(project.settings(), project.clock).lane(None).adapter


def error(reason, message=""):
    return {"error": {"message": message, "errors": [{"reason": reason}]}}


def send(lane, file, checkpoint=lambda: None):
    file.write_bytes(b"0123456789")
    return lane.upload(SESSION, file, checkpoint, lambda done, total: None, resume=True)


def test_invalid_grant_makes_items_wait_and_one_alert_says_how_to_sign_in(project, google, monkeypatch):
    google.replace("POST", TOKEN, status=400, json=REVOKED)
    signed_in = App(project.settings()).google(project.folder / "youtube.json", "main").session
    faked = project.cloud.session
    monkeypatch.setattr(project.cloud, "session", lambda account: signed_in if account == "main" else faked(account))
    project.set_up().cycle(3)
    (alert,) = project.told("sheetcast login")
    assert "7 days" in alert
    assert "secret" not in alert
    assert project.status("Moss") == "claimed"
    monkeypatch.undo()
    assert project.cycle().public() == ["Moss"]


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        ({"json": {"pageInfo": {}}}, NeedsPerson),
        ({"status": 401, "json": error("youtubeSignupRequired")}, NeedsPerson),
        ({"status": 403, "json": error("insufficientPermissions")}, NeedsPerson),
        ({"status": 403, "json": error("quotaExceeded")}, Wait),
        ({"status": 429, "json": error("rateLimitExceeded")}, Transient),
        ({"status": 400, "json": error("badRequest")}, Transient),
        ({"status": 502, "body": "<html>Bad gateway</html>"}, Transient),
        ({"body": "<html>Sign in to the Wi-Fi</html>"}, Transient),
        ({"body": requests.ConnectionError()}, Transient),
    ],
)
def test_a_failed_read_is_classed_and_is_never_a_verdict_on_a_video(lane, google, reply, failure):
    google.get(CHANNELS, **reply)
    with pytest.raises(failure):
        lane.check_account()


def test_the_quota_wait_ends_at_midnight_pacific(lane, google, project):
    project.clock.go_to(12)
    google.get(CHANNELS, status=403, json=error("quotaExceeded"))
    with pytest.raises(Wait) as wait:
        lane.check_account()
    assert wait.value.until.isoformat() == "2027-01-05T00:00:00-08:00"


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"status": 200, "json": {"id": "abc"}}, Outcome.ARRIVED),
        ({"status": 201, "json": {"id": "abc"}}, Outcome.ARRIVED),
        ({"status": 308}, Outcome.UNFINISHED),
        ({"status": 404}, Outcome.NEVER_ARRIVED),
        ({"status": 400, "json": error("invalidTitle")}, Outcome.NEVER_ARRIVED),
    ],
)
def test_what_a_session_answers_is_read(lane, google, reply, outcome):
    google.put(SESSION, **reply)
    finding = lane.inspect(Trace("key", "marker", SESSION, None, 10, ()))
    assert finding.outcome is outcome
    assert isinstance(finding.refusal, Invalid) == (reply["status"] == 400)


@pytest.mark.parametrize("reply", [{"status": 503}, {"status": 403, "json": error("forbidden")}, {"body": "{"}])
def test_a_session_that_gives_no_clear_answer_proves_nothing(lane, google, reply):
    google.put(SESSION, **reply)
    with pytest.raises(Transient):
        lane.inspect(Trace("key", "marker", SESSION, None, 10, ()))


def test_a_chunk_sent_again_for_a_fresh_token_is_whole_and_follows_the_checkpoint(lane, google, tmp_path):
    events, replies = [], iter([(308, {"Range": "bytes=0-3"}, ""), (401, {}, ""), (201, {}, '{"id": "abc"}')])

    def answer(request):
        events.append((request.headers["Content-Range"], b"".join(request.body or ())))
        return next(replies)

    google.add_callback("PUT", SESSION, answer)
    assert send(lane, tmp_path / "video", lambda: events.append("checkpoint")).id == "abc"
    assert events == [("bytes */10", b""), "checkpoint", *[("bytes 4-9/10", b"456789")] * 2]


@pytest.mark.parametrize(
    "reply", [{"body": requests.ConnectionError(SESSION)}, {"status": 201, "body": '{"i'}, {"status": 308}]
)
def test_a_last_chunk_with_no_readable_id_is_unknown_and_not_sent_again(lane, google, tmp_path, reply):
    google.put(SESSION, status=308)
    google.put(SESSION, **reply)
    with pytest.raises(Unknown) as unknown:
        send(lane, tmp_path / "video")
    assert [call.request.method for call in google.calls] == ["POST", "PUT", "PUT"]
    assert "secret" not in str(unknown.value)
