"""One HTTP exchange. It has a time-out, is never repeated by a library, and fails with one of our own failures."""

import io
import re
import socket
from functools import cache
from http.client import HTTPResponse
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ConnectTimeoutError, ProxyError

from core.model.failures import Transient
from core.remote.deadline import Deadline, current_deadline

TIMEOUT = (10, 60)
"""The seconds allowed for connecting, and the seconds of silence allowed while reading."""
_BLOCK_BYTES = 16 << 10
_LONGEST_ASKED_WAIT = 24 * 3600


class Unreached(Transient):
    """No connection was made, so the request did not arrive."""


class DeadlineAdapter(HTTPAdapter):
    """An adapter that reads an answer's headers and body only until the current `Deadline`, if there is one.

    The time-outs of requests limit each silence, so a server that sends a byte now and then would never meet them.
    """

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = _obeying_deadlines(type(pool).ConnectionCls)
        return pool


@cache
def _obeying_deadlines(connection_class: Any) -> type:
    """Return a subclass of one of urllib3's connections, which differ for HTTP, HTTPS and SOCKS."""
    return type(connection_class.__name__, (connection_class,), {"response_class": _ResponseWithDeadline})


class _ResponseWithDeadline(HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        if deadline := current_deadline():
            self.fp = io.BufferedReader(_ReaderWithDeadline(self.fp.detach(), sock, deadline))


class _ReaderWithDeadline(io.RawIOBase):
    """A socket's bytes, with each wait for them shortened to the time that is left."""

    def __init__(self, stream: io.RawIOBase, sock: socket.socket, deadline: Deadline) -> None:
        self._stream = stream
        self._socket = sock
        self._deadline = deadline
        self._longest_silence = sock.gettimeout() or TIMEOUT[1]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        seconds_left = self._deadline.seconds_left()
        if not seconds_left:
            raise TimeoutError
        self._socket.settimeout(min(self._longest_silence, seconds_left))
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class BlockwiseAdapter(DeadlineAdapter):
    """An adapter that writes a body in small blocks, because the time-out to connect also limits each write."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        if int(request.headers.get("Content-Length", 0)) > _BLOCK_BYTES and not hasattr(request.body, "read"):
            request = request.copy()
            request.body = _blocks(request.body)
        return super().send(request, *args, **options)


def _blocks(body: Any) -> Any:
    pieces = [body] if isinstance(body, bytes | str) else body
    for piece in pieces:
        whole = memoryview(piece.encode() if isinstance(piece, str) else piece)
        for start in range(0, len(whole), _BLOCK_BYTES):
            yield whole[start : start + _BLOCK_BYTES]


class PlainSession(requests.Session):
    """A session that obeys deadlines, sends no password from .netrc, and leaves a redirect unread."""

    def __init__(self) -> None:
        super().__init__()
        self.auth = lambda request: request
        for scheme in ("https://", "http://"):
            self.mount(scheme, DeadlineAdapter())

    def get_redirect_target(self, resp: requests.Response) -> None:
        # Even when told not to follow a redirect, requests would load its whole body.
        return None


def send(session: requests.Session, method: str, url: str, **options: Any) -> requests.Response:
    """Return the answer, whatever its status. Raise `Transient` if there is none: the request may have arrived."""
    options.setdefault("timeout", TIMEOUT)
    options.setdefault("allow_redirects", False)
    if deadline := current_deadline():
        options["timeout"] = _until(deadline, options["timeout"])
    try:
        return session.request(method, url, **options)
    except requests.RequestException as error:
        # The exception's own text holds the whole URL, which may be a secret.
        failure = Unreached if _never_connected(error) else Transient
        raise failure(f"{urlsplit(url).hostname} did not answer ({type(error).__name__})") from error


def _until(deadline: Deadline, timeout: float | tuple[float, float]) -> tuple[float, float]:
    """Shorten the time allowed for connecting. `DeadlineAdapter` does the same for each read."""
    seconds_left = deadline.seconds_left()
    if not seconds_left:
        raise Unreached("The work timed out before its next call was made.")
    connecting, silence = timeout if isinstance(timeout, tuple) else (timeout, timeout)
    return min(connecting, seconds_left), silence


def _never_connected(error: requests.RequestException) -> bool:
    reason = getattr(error.args[0], "reason", None) if error.args else None
    # A refused connection and an unknown host are kinds of ConnectTimeoutError.
    return isinstance(reason, ConnectTimeoutError | ProxyError) or "CERTIFICATE_VERIFY_FAILED" in str(reason)


def asked_wait(response: requests.Response) -> float:
    """Return the seconds in the answer's `Retry-After`, up to a day, or 0 if it asks for no wait."""
    asked = response.headers.get("Retry-After", "")
    return min(float(asked), _LONGEST_ASKED_WAIT) if re.fullmatch(r"\d+(\.\d+)?", asked) else 0


def is_passing(status: int) -> bool:
    """Tell whether this HTTP status reports trouble that may pass by itself."""
    return status in (408, 429) or status >= 500
