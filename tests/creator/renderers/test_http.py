import json

import pytest
from pydantic import ValidationError

from core.model.failures import Invalid, LeaseLost, NeedsPerson, Throttled, Transient
from creator.renderers import secret_names
from tests.core.media.web import public_site, serve

KEY = "k3y-s3cret"
WORKING, DONE = {"state": "working"}, {"state": "done", "url": "/files/out.mp4"}
OWN = {
    "headers": {"x-key": "${key}"},
    "start": "/jobs",
    "body": {"text": "${topic}"},
    "id": "id",
    "poll": "/jobs/${id}",
    "done": "state == 'done'",
    "failed": "state == 'failed'",
    "error": "why",
    "file": "url",
}


@pytest.fixture
def cdn(tmp_path, monkeypatch):
    with public_site(tmp_path, monkeypatch) as site:
        site.answer("/out.mp4", b"video")
        yield site


@pytest.fixture
def service(cdn, monkeypatch):
    monkeypatch.setenv("SHEETCAST_RENDER_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    with serve() as site:
        site.answer("/jobs", {"id": "j1"})
        site.answer("/jobs/j1", WORKING, DONE)
        site.answer("/files/out.mp4", b"video")
        yield site


def table(service, **http):
    return {"renderer": "http", "http": ({} if "preset" in http else OWN) | {"url": service.url} | http}


def starts(service):
    return [request for request in service.seen if request.method == "POST"]


def stand_in(preset, link):
    """A service's settings, key header, start and its answer, and poll with its working, done and failed answers."""
    body = {"body": {"title": "${title}"}}
    return {
        "moneyprinterturbo": (
            ({}, {}, "/api/v1/videos", {"status": 200, "data": {"task_id": "j1"}}, "/api/v1/tasks/j1"),
            [{"data": {"state": state, "progress": 40, "videos": [link]}} for state in (4, 1, -1)],
        ),
        "creatomate": (
            (body, {"Authorization": f"Bearer {KEY}"}, "/v1/renders", (202, [{"id": "j1"}]), "/v1/renders/j1"),
            [{"status": status, "url": link} for status in ("rendering", "succeeded", "failed")],
        ),
        "shotstack": (
            (body, {"x-api-key": KEY}, "/edit/v1/render", (201, {"response": {"id": "j1"}}), "/edit/v1/render/j1"),
            [{"response": {"status": status, "url": link}} for status in ("queued", "done", "failed")],
        ),
        "json2video": (
            (body, {"x-api-key": KEY}, "/v2/movies", {"success": True, "project": "j1"}, "/v2/movies?project=j1"),
            [{"movie": {"status": status, "url": link}} for status in ("running", "done", "timeout")],
        ),
        "fal": (
            (
                {"start": "/fal-ai/veo3/fast"},
                {"Authorization": f"Key {KEY}"},
                "/fal-ai/veo3/fast",
                {"request_id": "j1"},
                "/fal-ai/veo3/requests/j1/status",
            ),
            [(202, {"status": "IN_QUEUE"}), {"status": "COMPLETED"}, {"status": "COMPLETED", "error": "no"}],
        ),
    }[preset]


@pytest.mark.parametrize("preset", ["moneyprinterturbo", "creatomate", "shotstack", "json2video", "fal"])
def test_a_preset_drives_its_service(bench, service, cdn, preset):
    (settings, headers, start, started, poll), (working, done, failed) = stand_in(preset, f"{cdn.url}/out.mp4")
    service.answer(start, started)
    service.answer(poll, working, done, failed)
    service.answer("/fal-ai/veo3/requests/j1", {"video": {"url": f"{cdn.url}/out.mp4"}})
    settings = table(service, preset=preset, **settings)
    assert bench.render(settings).file.read_bytes() == b"video"
    assert list(json.loads(starts(service)[0].body).values()) == ["Moss"]
    assert [request.path for request in service.seen[:3]] == [start, poll, poll]
    assert all(request.headers[name] == value for request in service.seen for name, value in headers.items())
    assert KEY not in str(cdn.seen[0].headers)
    with pytest.raises(Transient, match="render failed"):
        bench.render(settings)
    assert bench.checkpoints == ["j1", "j1", None]


def test_cells_stay_text(bench, service):
    topic = '苔", "x": "${key} ${title} /../?a=b&c#'
    body = {"scenes": [{"text": "On ${topic}", "voice": "${fields.voice}", "n": 3, "own": "{{name}}"}]}
    bench.render(table(service, start="/jobs?q=${title}", body=body), topic, title="a&b=/#", fields={"Voice ": "calm"})
    scene = {"text": f"On {topic}", "voice": "calm", "n": 3, "own": "{{name}}"}
    assert json.loads(starts(service)[0].body) == {"scenes": [scene]}
    assert starts(service)[0].path == "/jobs?q=a%26b%3D%2F%23"


def test_a_job_outlives_the_time_out_and_is_not_paid_for_again(bench, service):
    service.answer("/jobs/j1", WORKING)
    with pytest.raises(Transient, match="timed out"):
        bench.render(table(service) | {"timeout": "12s"})
    service.answer("/jobs/j1", (503, b""), None, b"<html>", DONE)
    assert bench.render(table(service), remote_id="j1").file.read_bytes() == b"video"
    assert bench.checkpoints == ["j1"] and len(starts(service)) == 1


def test_the_id_is_recorded_before_anything_else(bench, service):
    def lost(remote_id):
        raise LeaseLost("taken over")

    bench.checkpoint = lost
    with pytest.raises(LeaseLost):
        bench.render(table(service))
    assert len(service.seen) == 1


@pytest.mark.parametrize("old", [(404, b""), DONE | {"url": "/files/expired.mp4"}])
def test_a_job_that_is_gone_is_forgotten_and_started_again(bench, service, old):
    service.answer("/jobs/old", old)
    assert bench.render(table(service), remote_id="old").file.read_bytes() == b"video"
    assert bench.checkpoints == [None, "j1"]


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (None, Transient),
        ((500, b""), Transient),
        ((429, b""), Throttled),
        ((422, {"error": f"{KEY} https://a.test/b?signature=x"}), Invalid),
        ((401, {"error": f"bad key {KEY}"}), NeedsPerson),
        ((404, b""), NeedsPerson),
        ((307, b"", {"Location": "/jobs"}), NeedsPerson),
        ({"job": "j1"}, NeedsPerson),
    ],
)
def test_a_failed_start_is_classed_and_never_repeated(bench, service, answer, failure):
    service.answer("/jobs", answer)
    with pytest.raises(failure) as caught:
        bench.render(table(service))
    assert len(service.seen) == 1 and bench.checkpoints == []
    assert KEY not in str(caught.value) and "signature" not in str(caught.value)


@pytest.mark.parametrize(
    ("path", "answer", "failure"),
    [
        ("/jobs/j1", (503, b""), Transient),
        ("/jobs/j1", (401, b""), NeedsPerson),
        ("/jobs/j1", {"state": "done"}, NeedsPerson),
        ("/files/out.mp4", (500, b""), Transient),
        ("/files/out.mp4", b"x" * 1001, Invalid),
    ],
    ids=range(5),
)
def test_other_trouble_keeps_the_paid_job(bench, service, path, answer, failure):
    service.answer(path, answer)
    with pytest.raises(failure):
        bench.render(table(service))
    assert bench.checkpoints == ["j1"]


def test_the_key_crosses_no_redirect(bench, service, cdn):
    service.answer("/files/out.mp4", (302, b"", {"Location": "/moved"}))
    service.answer("/moved", (302, b"", {"Location": f"{cdn.url}/out.mp4"}))
    assert bench.render(table(service)).file.read_bytes() == b"video"
    assert [request.headers["x-key"] for request in service.seen[-2:] + cdn.seen] == [KEY, None, None]


def test_a_download_from_elsewhere_is_guarded(bench, service, cdn):
    with serve() as neighbour:
        for link in (neighbour.url, cdn.url.replace("cdn.test", "inside.test")):
            service.answer("/jobs/j1", DONE | {"url": f"{link}/out.mp4"})
            with pytest.raises(Invalid, match=r"https://|private"):
                bench.render(table(service))
    assert not neighbour.seen and not cdn.seen


def test_a_missing_key_or_column_stops_before_any_call(bench, service):
    with pytest.raises(NeedsPerson, match="OTHER_KEY"):
        bench.render(table(service, key_env="OTHER_KEY"))
    with pytest.raises(NeedsPerson, match="`voice`"):
        bench.render(table(service, body={"v": "${fields.voice}"}))
    assert not service.seen and secret_names(bench.settings(table(service, key_env="OTHER_KEY"))) == {"OTHER_KEY"}


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"preset": "other"}, "creatomate"),
        ({"done": "state =="}, "JMESPath"),
        ({"body": {"a": ["${key}"]}}, "can't use"),
        ({"start": "https://other.test/jobs"}, "path below"),
        ({"poll": "/jobs"}, "should contain"),
        ({"url": "http://render.example.com"}, "unencrypted"),
        ({"url": "https://me:pw@render.example.com"}, "no password"),
        ({"key_env": "sk-123"}, "not the key"),
    ],
)
def test_wrong_settings_are_explained(bench, wrong, words):
    with pytest.raises(ValidationError, match=words):
        bench.settings({"renderer": "http", "http": OWN | {"url": "https://render.example.com"} | wrong})
