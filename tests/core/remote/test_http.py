import socket

import pytest
import requests

from core.remote.http import BlockwiseAdapter, send
from tests.core.media.web import serve


class Pieces:
    def __init__(self, body):
        self._body = body

    def __len__(self):
        return len(self._body)

    def __iter__(self):
        return iter((self._body[:500_000], self._body[500_000:]))


@pytest.mark.parametrize("form", [bytes, Pieces])
def test_a_large_body_arrives_whole_in_writes_small_enough_for_a_slow_link(monkeypatch, form):
    body, writes, sendall = bytes(range(256)) * 4000, [], socket.socket.sendall
    monkeypatch.setattr(socket.socket, "sendall", lambda self, data: (writes.append(len(data)), sendall(self, data)))
    with serve() as site, requests.Session() as session:
        session.trust_env = False
        session.mount("http://", BlockwiseAdapter())
        site.answer("/", b"")
        send(session, "POST", f"{site.url}/", data=form(body))

    assert site.seen[0].body == body
    assert max(writes) == 16 << 10
