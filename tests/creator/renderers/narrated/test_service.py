from datetime import timedelta

import pytest
from pydantic import ValidationError

from core.model.failures import Invalid, NeedsPerson, Transient, Wait
from core.remote.deadline import Deadline
from creator.service import ModelService


@pytest.fixture
def ask(bench, table):
    return lambda **keys: ModelService(bench.settings(table(**keys)).narrated.writer, bench).post(
        "/chat/completions", {}
    )


@pytest.mark.parametrize(
    ("answer", "failure", "words", "calls"),
    [
        ((401, {"error": {"message": "Wrong key writer-se***"}}), NeedsPerson, "SHEETCAST_WRITER_KEY", 1),
        ((400, [{"error": {"message": "Please pass a valid API key"}}]), NeedsPerson, "refuses the key", 1),
        ((429, {"error": {"type": "insufficient_quota"}}), NeedsPerson, "credit", 1),
        ((401, {"detail": {"status": "quota_exceeded"}}), NeedsPerson, "credit", 1),
        ((200, {"error": {"code": 402}}), NeedsPerson, "credit", 1),
        ((404, {"error": {"code": "model_not_found"}}), NeedsPerson, r"model.*\[creator.narrated.writer\]", 1),
        ((307, b"", {"Location": "/v1/models"}), NeedsPerson, "redirects", 1),
        ((403, {"error": {"message": "Flagged, writer-secret"}}), Invalid, r"Flagged, \[key\]", 1),
        ((503, b"Down"), Transient, "trouble.*Down", 3),
        ((200, b"<html>"), Transient, "not JSON", 1),
        ((429, b""), Wait, "fewer calls", 8),
        ((429, b"", {"Retry-After": "3600"}), Wait, "fewer calls", 1),
        ((409, b""), Transient, "trouble", 3),
        ((200, {"error": {"code": 429}}, {"Retry-After": "60"}), Wait, "fewer calls", 1),
        ((200, [{"error": {"code": "429"}}]), Wait, "fewer calls", 8),
        ((200, {"choices": [{"error": {"code": "rate_limit_exceeded"}}]}), Wait, "fewer calls", 8),
        ((200, {"error": {"code": "invalid_api_key"}}), NeedsPerson, "refuses the key", 1),
        ((200, {"error": {"code": "model_not_found"}}), NeedsPerson, "no such model", 1),
        ((200, {"error": "Something broke"}), Transient, "trouble", 3),
        ((400, {"error": {"code": "invalid_value", "param": "model"}}), NeedsPerson, "no such model", 1),
        ((400, {"error": {"message": "a/b is not a valid model ID"}}), NeedsPerson, "no such model", 1),
        ((403, {"error": {"code": "model_not_found"}}), NeedsPerson, "no such model", 1),
        ((400, {"error": {"code": "invalid_value", "param": "size"}}), NeedsPerson, "can't do what is asked", 1),
        ((400, [{"error": {"code": 400, "status": "FAILED_PRECONDITION"}}]), NeedsPerson, "region", 1),
        ((403, {"error": {"code": "unsupported_country_region_territory"}}), NeedsPerson, "region", 1),
        ((400, {"error": {"message": "The prompt is too long for this model"}}), Invalid, "too long", 1),
        ((401, {"detail": {"status": "invalid_api_key"}}), NeedsPerson, "refuses the key", 1),
        ((401, {"detail": {"status": "missing_permissions"}}), NeedsPerson, "lacks a permission", 1),
        ((401, {"detail": {"status": "detected_unusual_activity"}}), NeedsPerson, "detected_unusual_activity", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_classed_by_what_must_happen_next(ask, services, answer, failure, words, calls):
    services.hook = lambda call: answer
    with pytest.raises(failure, match=words) as raised:
        ask()
    assert len(services.calls) == calls and "writer-se" not in f"{raised.value} {raised.value.raw}"


def test_a_plain_429_is_waited_out(ask, services, bench):
    services.hook = lambda call: len(services.calls) < 4 and (429, b"", {"Retry-After": "7"})
    began = bench.now()
    assert "choices" in ask() and bench.now() - began == timedelta(seconds=21)


def test_a_429_is_not_waited_out_beyond_the_deadline(ask, services, bench):
    services.hook = lambda call: (429, b"", {"Retry-After": "7"})
    with pytest.raises(Wait), Deadline(bench, timedelta(seconds=10), "The render"):
        ask()
    assert len(services.calls) == 2


def test_an_announced_end_of_a_model_is_named(bench, table):
    def notice(**keys):
        video = bench.settings(table(**keys)).narrated
        return video.voice.end_date_notice + video.pictures.end_date_notice

    assert notice() == ""
    assert "2027-01-06" in notice(voice={"kind": "openai", "model": "any", "voice": "any"})
    assert "2027-02-10" in notice(pictures={"kind": "openai", "model": "gpt-image-2"})


def test_with_no_key_none_is_sent_and_a_refusal_names_the_variable(ask, services, monkeypatch):
    monkeypatch.delenv("SHEETCAST_WRITER_KEY")
    services.hook = lambda call: "Authorization" not in call.headers and (401, b"")
    with pytest.raises(NeedsPerson, match="Set the environment variable SHEETCAST_WRITER_KEY"):
        ask()


def test_a_key_is_not_sent_unencrypted(ask, monkeypatch):
    monkeypatch.setattr("core.remote.service.send", lambda *args, **options: pytest.fail("sent"))
    with pytest.raises(NeedsPerson, match="https://"):
        ask(writer={"url": "http://writer.example/v1", "model": "model"})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"writer": {"model": "m"}}, "needs url"),
        ({"voice": {"kind": "openai", "voice": "low"}}, "needs model"),
        ({"pictures": {"path": "mine"}}, 'no use for path with kind = "plain"'),
        ({"pictures": {"kind": "pexels", "key_env": "sk-123"}}, "not the key itself"),
        ({"height": 721}, "multiple of 2"),
    ],
    ids=range(5),
)
def test_wrong_settings_are_named(bench, table, keys, words):
    with pytest.raises(ValidationError, match=words):
        bench.settings(table(**keys))


def test_the_shapes(bench, table):
    sizes = [bench.settings(table(shape=shape, height=None)).narrated.size for shape in ("vertical", "wide", "square")]
    assert sizes == [(1080, 1920), (1920, 1080), (1080, 1080)]
