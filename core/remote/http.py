"""One HTTP exchange: with a time-out, never repeated behind our back, its failure classed."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ConnectTimeoutError, ProxyError

from core.model.failures import Transient

TIMEOUT = (10, 60)
"""Seconds to connect, and seconds of silence while reading."""
_BLOCK_BYTES = 16 << 10
_LONGEST_ASKED_WAIT = 24 * 3600


class Unreached(Transient):
    """No connection was made, so the request did not arrive."""


class PlainSession(requests.Session):
    """Sends no password from .netrc, and leaves a redirect unread."""

    def __init__(self) -> None:
        super().__init__()
        self.auth = lambda request: request

    def get_redirect_target(self, resp: requests.Response) -> None:
        # Even when told not to follow a redirect, requests would load its whole body.
        return None


class BlockwiseAdapter(HTTPAdapter):
    """The time-out to connect also limits each write of the body. So that a slow link can keep up, writes are small."""

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        if int(request.headers.get("Content-Length", 0)) > _BLOCK_BYTES and not hasattr(request.body, "read"):
            request = request.copy()
            request.body = _blocks(request.body)
        return super().send(request, *args, **options)


def _blocks(body: Any) -> Any:
    for piece in [body] if isinstance(body, bytes | str) else body:
        whole = memoryview(piece.encode() if isinstance(piece, str) else piece)
        yield from (whole[at : at + _BLOCK_BYTES] for at in range(0, len(whole), _BLOCK_BYTES))


def send(session: requests.Session, method: str, url: str, **options: Any) -> requests.Response:
    """Any answer is returned. No answer raises `Transient`: the request may still have arrived."""
    options.setdefault("timeout", TIMEOUT)
    options.setdefault("allow_redirects", False)
    try:
        return session.request(method, url, **options)
    except requests.RequestException as error:
        # The exception's own text holds the whole URL, which may be a secret.
        failure = Unreached if _never_connected(error) else Transient
        raise failure(f"{urlsplit(url).hostname} did not answer ({type(error).__name__})") from error


def _never_connected(error: requests.RequestException) -> bool:
    reason = getattr(error.args[0], "reason", None) if error.args else None
    # A refused connection and an unknown host are kinds of ConnectTimeoutError.
    return isinstance(reason, ConnectTimeoutError | ProxyError) or "CERTIFICATE_VERIFY_FAILED" in str(reason)


def read_body(response: requests.Response, host: str | None, most_bytes: int) -> bytes | None:
    """Of a streamed answer. None if it is longer than that."""
    content = bytearray()
    try:
        for chunk in response.iter_content(1 << 16):
            content += chunk
            if len(content) > most_bytes:
                return None
    except requests.RequestException as error:
        raise Transient(f"The answer of {host} broke off.") from error
    return bytes(content)


def without_key(words: str, key: str) -> str:
    """A service may quote a key back, as it is or escaped for JSON."""
    for spelling in (key, json.dumps(key)[1:-1], key.replace("/", "\\/")) if key else ():
        words = words.replace(spelling, "[key]")
    return words


def asked_wait(response: requests.Response) -> float:
    """The seconds in its `Retry-After`, up to a day; 0 if it asks for none."""
    asked = response.headers.get("Retry-After", "")
    return min(float(asked), _LONGEST_ASKED_WAIT) if re.fullmatch(r"\d+(\.\d+)?", asked) else 0


def is_passing(status: int) -> bool:
    return status in (408, 429) or status >= 500
