"""The client for any service that takes a key in a header: renderers, writers, voices, pictures and social lanes.

The key goes to the service's own address and nowhere else, and is cut from every text that may be shown or stored.
Nothing is sent twice. What a status means differs by service, so the caller gives that as `refusal`.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import requests

from core.model.failures import Failure, NeedsPerson, Transient
from core.remote.http import TIMEOUT, PlainSession, asked_wait, send
from core.remote.service_settings import ServiceKey, require_safe_for_a_key

_LONGEST_REPLY_BYTES = 8 << 20
_QUOTED_CHARACTERS = 300


@dataclass(frozen=True)
class ServiceReply:
    """A service's whole answer to one request."""

    status: int
    content: bytes = field(repr=False)
    retry_after: float = 0
    """The seconds that the service asks us to wait, or 0."""
    key: str = field(default="", repr=False)

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @cached_property
    def data(self) -> Any:
        """The body as JSON, or None if it is not JSON. The key is not cut from it, so never show or store it."""
        return _parse(self.content)

    @cached_property
    def data_without_key(self) -> Any:
        """The body as JSON that may be shown or stored, or None if it is not JSON."""
        return _parse(_without_key(json.dumps(self.data), self.key))

    @cached_property
    def text(self) -> str:
        """The body as text, without the key."""
        return _without_key(self.content.decode(errors="replace"), self.key)

    @property
    def summary(self) -> str:
        """The status and the start of the body, fit for a message."""
        return f"HTTP {self.status}: {_shorten(self.text)}".removesuffix(": ")


Refusal = Callable[[int, ServiceReply], Failure]
"""A function that turns a status that is no success, and its reply, into the failure to raise."""


class ServiceClient:
    """Calls to the service at `url`. Messages call it `name`, or else by its host.

    `headers` go with every call to the service. With no `session`, each call has a connection of its own, and the
    client may be used from several threads.
    """

    def __init__(
        self,
        url: str,
        key: ServiceKey | None,
        refusal: Refusal,
        *,
        name: str = "",
        headers: Mapping[str, str] = {},
        timeout: tuple[float, float] = TIMEOUT,
        longest_reply_bytes: int = _LONGEST_REPLY_BYTES,
        session: requests.Session | None = None,
    ) -> None:
        self.url = url
        self.name = name or urlsplit(url).hostname or ""
        self._key = key
        self._refusal = refusal
        self._headers = headers
        self._timeout = timeout
        self._longest_reply_bytes = longest_reply_bytes
        self._session = session

    def call(self, method: str, path: str, **request: Any) -> ServiceReply:
        """Return a successful reply, or raise what `refusal` makes of any other."""
        return self.accept(self.exchange(method, path, **request))

    def accept(self, reply: ServiceReply) -> ServiceReply:
        """Return the reply if it is a success, and else raise what `refusal` makes of it."""
        if not reply.is_success:
            raise self._refusal(reply.status, reply)
        return reply

    def exchange(self, method: str, path: str, **request: Any) -> ServiceReply:
        """Send one request with the key, and return the reply whatever its status. `request` is as for requests.

        Raises `NeedsPerson` (for the key) or `Unreached` if nothing was sent, and `Transient` if no whole answer came.
        """
        request["headers"] = {**request.get("headers", {}), **self.headers_with_key()}
        return self.exchange_without_key(method, self.url + path, **request)

    def exchange_without_key(self, method: str, url: str, **request: Any) -> ServiceReply:
        """Do as `exchange` does, at a whole address that the service gave, such as one to upload to."""
        request.setdefault("timeout", self._timeout)
        with self._open_session() as session, send(session, method, url, stream=True, **request) as response:
            return ServiceReply(response.status_code, self._read_body(response), asked_wait(response), self._secret())

    def headers_with_key(self) -> dict[str, str]:
        """Return the headers for a call to the service, or raise `NeedsPerson` if the key can't be sent."""
        key = self._key.read(self.name) if self._key else ""
        if not (self._key and key):
            return dict(self._headers)
        try:
            require_safe_for_a_key(self.url)
        except ValueError as unsafe:
            raise NeedsPerson(f"In the settings for {self.name}, {unsafe}.") from None
        return {**self._headers, **self._key.headers(key)}

    def quote(self, words: str) -> str:
        """Make the service's words fit for a message: short, on one line, and without the key."""
        return _shorten(_without_key(words, self._secret()))

    def _secret(self) -> str:
        return self._key.as_set() if self._key else ""

    def _open_session(self) -> AbstractContextManager[requests.Session]:
        return nullcontext(self._session) if self._session else PlainSession()

    def _read_body(self, response: requests.Response) -> bytes:
        content = bytearray()
        try:
            for chunk in response.iter_content(1 << 16):
                content += chunk
                if len(content) > self._longest_reply_bytes:
                    raise Transient(f"The answer of {self.name} is too long.")
        except requests.RequestException as error:
            raise Transient(f"The answer of {self.name} broke off.") from error
        return bytes(content)


def _parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _without_key(words: str, key: str) -> str:
    """Hide the key, which a service may quote back as it is or escaped for JSON."""
    if not key:
        return words
    for spelling in dict.fromkeys([key, json.dumps(key)[1:-1], key.replace("/", "\\/")]):
        words = words.replace(spelling, "[key]")
    return words


def _shorten(words: str) -> str:
    """Return the start of the text on one line, less the query of any link, which may be a signature."""
    one_line = " ".join(words[:4000].split())
    return re.sub(r"\?[^\s\"']+", "", one_line)[:_QUOTED_CHARACTERS]
