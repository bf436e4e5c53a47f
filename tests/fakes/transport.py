"""The two ways in: an HTTP server on loopback, and a session that calls the fakes directly."""

import io
import json as jsonlib
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import requests
from requests.structures import CaseInsensitiveDict

from tests.fakes.wire import BLOCK


class Session:
    """Stands in for a signed-in `requests.Session`. Any host will do, since nothing leaves the process."""

    def __init__(self, cloud, account):
        self._cloud, self._account = cloud, account
        self.headers = {}

    def request(self, method, url, params=None, data=None, headers=None, json=None, files=None, **_transport_options):
        address, headers = urlsplit(url), CaseInsensitiveDict({**self.headers, **(headers or {})})
        pairs = parse_qsl(address.query, keep_blank_values=True)
        for key, given in params.items() if isinstance(params, dict) else params or ():
            values = given if isinstance(given, list | tuple) else [given]
            pairs += [(key, str(value)) for value in values if value is not None]
        if json is not None and not data:
            data = jsonlib.dumps(json, allow_nan=False)
            headers.setdefault("Content-Type", "application/json")
        elif files:
            form = requests.Request(method, url, files=files).prepare()
            data, headers["Content-Type"] = form.body, form.headers["Content-Type"]
        elif isinstance(data, dict):
            data = urlencode(data)
            headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        answer = self._cloud.exchange(method.upper(), address.path, pairs, headers, _blocks(data), self._account)
        if answer is None:
            raise requests.ConnectionError("Remote end closed connection without response")
        response = requests.Response()
        response.status_code, response.url, response.encoding = answer.status, url, "utf-8"
        response.headers.update(answer.headers, **{"Content-Length": str(len(answer.content))})
        response.raw = io.BytesIO(answer.content)
        return response

    def close(self):
        """There is no connection to close."""


def _blocks(data):
    if hasattr(data, "read"):
        yield from iter(lambda: data.read(BLOCK), b"")
    elif isinstance(data, str):
        yield data.encode()
    elif isinstance(data, bytes | bytearray | memoryview):
        yield data
    elif data is not None:
        yield from data


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _exchange(self):
        address, body = urlsplit(self.path), self._body()
        pairs = parse_qsl(address.query, keep_blank_values=True)
        answer = self.server.exchange(self.command, address.path, pairs, self.headers, body)
        for _ in body:  # What was left unread would be taken for the next request.
            pass
        if answer is None:
            self.close_connection = True
            return
        self.send_response_only(answer.status)
        for name, value in {**answer.headers, "Content-Length": len(answer.content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _exchange

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            yield from self._exactly(int(self.headers.get("Content-Length", 0)))
            return
        size = None
        while size != 0:
            if not (line := self.rfile.readline()):
                raise ConnectionAbortedError
            yield from self._exactly(size := int(line, 16))
            self.rfile.readline()

    def _exactly(self, size):
        for start in range(0, size, BLOCK):
            wanted = min(BLOCK, size - start)
            if len(block := self.rfile.read(wanted)) < wanted:
                raise ConnectionAbortedError
            yield block

    def log_message(self, *_):
        """Quiet: `cloud.calls` is the log."""


@contextmanager
def serving(cloud):
    """Yields the server's URL. An exception in a fake or a hook is raised on leaving, so that it fails the test."""
    connections, errors, stopping = set(), [], threading.Event()

    def converse(connection, peer):
        try:
            with connection, suppress(ConnectionError):
                _Handler(connection, peer, cloud)
        except BaseException as error:
            errors.append(error)
        finally:
            connections.discard(connection)

    def accept():
        while True:
            connection, peer = listener.accept()
            if stopping.is_set():
                connection.close()
                return
            connections.add(connection)
            threading.Thread(target=converse, args=(connection, peer), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        acceptor = threading.Thread(target=accept, daemon=True)
        acceptor.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            stopping.set()
            with socket.create_connection(listener.getsockname()):  # Wakes the acceptor.
                acceptor.join()
            for connection in connections.copy():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            if errors:
                raise errors[0]
