import json
import socket

import pytest
from pydantic import ValidationError

from core.model.columns import Column
from core.model.content import Content, MadeFrom
from core.model.failures import Failure, Invalid, LeaseLost, NeedsPerson, Throttled, Transient, Wait
from core.remote.http import Unreached
from tests.core.media.web import public_site, serve
from tests.support.clip import clip
from tests.support.project import Worker, topics

VIDEO = clip("Moss")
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
        site.answer("/out.mp4", VIDEO)
        yield site


@pytest.fixture
def service(cdn, monkeypatch):
    monkeypatch.setenv("SHEETCAST_RENDER_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    with serve() as site:
        site.answer("/jobs", {"id": "j1"})
        site.answer("/jobs/j1", WORKING, DONE)
        site.answer("/files/out.mp4", VIDEO)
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
            [{"status": status, "url": link} for status in ("rendering", "succeeded", "cancelled")],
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
    assert bench.render(settings).file.read_bytes() == VIDEO
    assert "Moss" in json.loads(starts(service)[0].body).values()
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
    assert bench.render(table(service)).file.read_bytes() == VIDEO
    assert bench.checkpoints == ["j1"] and len(starts(service)) == 1


def test_the_id_is_recorded_before_anything_else(bench, service):
    def lost(step):
        if step.remote_job:
            raise LeaseLost("taken over")

    bench.save = lost
    with pytest.raises(LeaseLost):
        bench.render(table(service))
    assert len(service.seen) == 1


@pytest.mark.parametrize("old", [(404, b""), DONE | {"url": "/files/expired.mp4"}])
def test_a_job_that_is_gone_is_forgotten_and_started_again(bench, service, old):
    service.answer("/jobs", {"id": "old"}, {"id": "j1"})
    service.answer("/jobs/old", (401, b""), old)
    with pytest.raises(NeedsPerson):
        bench.render(table(service))
    assert bench.render(table(service)).file.read_bytes() == VIDEO
    assert bench.checkpoints == ["old", None, "j1"]


def test_only_a_cell_in_the_templates_forgets_a_paid_job(bench, service):
    service.answer("/jobs/j1", (503, b""))
    settings = table(service, body={"text": "${title}", "voice": "${fields.Voice}"})
    for voice, comment, paid in [("calm", "", 1), ("calm", "Nice one", 1), ("loud", "Nice one", 2)]:
        with pytest.raises(Transient):
            bench.render(settings, fields={"Voice": voice, "Comment": comment})
        assert len(starts(service)) == paid
    assert bench.settings(settings).made_from() == MadeFrom((Column.TOPIC, Column.TITLE), ("Voice",))


@pytest.mark.parametrize("lost", [None, (502, b""), (504, b""), b"<html>", {"job": "j1"}])
def test_two_starts_with_no_id_in_return_stop_for_a_person(bench, service, lost):
    service.answer("/jobs", lost)
    for _ in range(6):
        with pytest.raises(Failure) as caught:
            bench.render(table(service))
    assert len(starts(service)) == 2
    assert caught.type is NeedsPerson and "Moss" in str(caught.value) and "redo" in str(caught.value)


def test_a_start_that_was_refused_or_never_arrived_is_not_counted_as_paid(bench, service):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for _ in range(3):
            with pytest.raises(Unreached):
                bench.render(table(service, url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
    refusals = [(status, b"") for status in (503, 500, 429, 402, 422) for _ in range(2)]
    service.answer("/jobs", *refusals, {"id": "j1"})
    for _ in refusals:
        with pytest.raises(Failure):
            bench.render(table(service))
    assert bench.render(table(service)).file.read_bytes() == VIDEO


def test_a_job_whose_file_does_not_play_is_forgotten(bench, service):
    service.answer("/files/out.mp4", b"not a video")
    with pytest.raises(Transient, match="does not play"):
        bench.render(table(service))
    assert bench.checkpoints == ["j1", None]


@pytest.mark.parametrize(
    ("status", "result", "failure", "paid"),
    [
        ({}, 422, Invalid, 1),
        ({"error": "no"}, 422, Invalid, 1),
        ({}, 500, Transient, 2),
        ({}, 504, Transient, 1),
    ],
)
def test_fal_tells_of_a_failure_in_its_result(bench, service, status, result, failure, paid):
    service.answer("/fal-ai/veo3", {"request_id": "j1"})
    service.answer("/fal-ai/veo3/requests/j1/status", {"status": "COMPLETED"} | status)
    service.answer("/fal-ai/veo3/requests/j1", (result, {"detail": "Flagged"}))
    for _ in range(2):
        with pytest.raises(failure, match="Flagged"):
            bench.render(table(service, preset="fal", start="/fal-ai/veo3"))
    assert len(starts(service)) == paid


def test_a_body_adds_to_the_presets(bench):
    def body(**http):
        return bench.settings({"renderer": "http", "http": {"preset": "moneyprinterturbo"} | http}).http.body

    assert body()["voice_name"]
    assert body(body={"voice_name": "Katja"}) == {"video_subject": "${topic}", "voice_name": "Katja"}


def test_feedback_goes_where_a_template_asks_for_it(bench, service):
    settings = table(service, body={"text": "${topic}. ${feedback}"})
    bench.render(settings, feedback="Slower")
    assert json.loads(starts(service)[0].body) == {"text": "Moss. Slower"}
    row = Content("Moss")
    assert bench.settings(settings).takes_feedback(row) and not bench.settings(table(service)).takes_feedback(row)


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (None, Transient),
        ((500, b""), Transient),
        ((429, b""), Throttled),
        ((429, b"", {"Retry-After": 600}), Wait),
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
        ("/files/out.mp4", b"x" * 5001, Invalid),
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
    assert bench.render(table(service)).file.read_bytes() == VIDEO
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
    assert not service.seen and bench.settings(table(service, key_env="OTHER_KEY")).secret_names() == {"OTHER_KEY"}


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


def test_after_two_lost_starts_a_person_is_told_and_redo_pays_for_one_more(start, service):
    project = start(topics("Moss"))
    project.table["creator"] = table(service)
    project.renderer = project.settings().creator.open(Worker(project).adapters)
    service.answer("/jobs", None, None, {"id": "j1"})

    project.cycle(3)
    assert (len(starts(service)), project.status("Moss")) == (2, "unused") and project.told("asked twice")

    project.type("Moss", "status", "redo")
    assert project.cycle(2).public() == ["Moss"] and len(starts(service)) == 3
