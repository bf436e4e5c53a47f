"""The client for services with a key, and the deadline that ends its exchanges."""

import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from core.clock import Clock
from core.model.failures import Invalid, NeedsPerson, Transient
from core.remote.deadline import Deadline, TimedOut
from core.remote.http import Unreached
from core.remote.service import ServiceClient
from core.remote.service_settings import ServiceKey
from tests.core.media.web import serve

KEY = "s3/cret"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)


def client(url, **options):
    key = ServiceKey("THE_KEY", lambda key: {"x-key": key})
    return ServiceClient(url, key, lambda status, reply: Invalid(reply.summary), **options)


def test_the_key_goes_only_with_calls_to_the_service():
    with serve() as site:
        site.answer("/a", {"ok": True})
        assert client(site.url).call("GET", "/a").data == {"ok": True}
        client(site.url).exchange_without_key("GET", f"{site.url}/a")
    assert [request.headers["x-key"] for request in site.seen] == [KEY, None]


def test_a_refusal_is_classed_by_the_caller_and_shows_no_key():
    with serve() as site:
        site.answer("/a", (429, rb'{"why": "s3/cret or s3\/cret"}', {"Retry-After": 7}))
        reply = client(site.url).exchange("GET", "/a")
    assert (reply.retry_after, reply.data_without_key) == (7, {"why": "[key] or [key]"})
    assert "cret" not in repr(reply)
    with pytest.raises(Invalid, match=r"HTTP 429: .*\[key\] or \[key\]"):
        client(site.url).accept(reply)


@pytest.mark.parametrize("key", ["", "two\nlines"])
def test_a_missing_or_malformed_key_sends_nothing(monkeypatch, key):
    monkeypatch.setenv("THE_KEY", key)
    with serve() as site, pytest.raises(NeedsPerson, match="THE_KEY"):
        client(site.url).call("GET", "/a")
    assert not site.seen


def test_an_answer_of_any_length_is_not_loaded():
    with serve() as site, pytest.raises(Transient, match="too long"):
        site.answer("/a", b"x" * 101)
        client(site.url, longest_reply_bytes=100).call("GET", "/a")


class TickingClock(Clock):
    """A clock that moves on each time that it is read."""

    def __init__(self, seconds):
        self._time, self._tick = datetime(2027, 1, 1, tzinfo=UTC), timedelta(seconds=seconds)

    def now(self):
        self._time += self._tick
        return self._time


@contextmanager
def never_finishing(start):
    """Yield the address of a server that sends the start of an answer, and then nothing until it is hung up on."""

    def answer():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.recv(1 << 16)
            connection.sendall(start)
            connection.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    "start",
    [
        b"HTTP/1.1 200 OK\r\nX-Slow: ",
        b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n \r\n",
    ],
    ids=["headers", "body", "chunks"],
)
def test_the_deadline_is_looked_at_between_the_bytes_of_an_answer(start):
    """The clock is read to connect and to get the first bytes. By the next read, the time is up."""
    deadline = Deadline(TickingClock(100), timedelta(seconds=250), "The work")
    with never_finishing(start) as url, pytest.raises(TimedOut, match="The work timed out after 250 s"), deadline:
        client(url).call("GET", "/")


def test_a_silence_lasts_no_longer_than_the_time_that_is_left():
    deadline = Deadline(TickingClock(0), timedelta(milliseconds=50), "The work")
    with never_finishing(b"") as url, pytest.raises(Transient, match="Timeout"), deadline:
        client(url, timeout=(10, 3600)).call("GET", "/")


def test_nothing_is_sent_after_the_deadline():
    with serve() as site, pytest.raises(Unreached), Deadline(TickingClock(2), timedelta(seconds=1), "The work"):
        client(site.url).call("POST", "/a")
    assert not site.seen
