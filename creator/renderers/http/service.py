"""Calls to a render service, and what its refusals mean."""

import json
import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import jmespath
import requests
from jmespath import functions
from jmespath.exceptions import JMESPathError

from core.clock import Clock
from core.media.download import follow_from, save_link
from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Throttled, Transient, Wait
from core.remote.http import TIMEOUT, PlainSession, is_passing
from core.remote.service import ServiceClient, ServiceReply
from creator.renderers.http.settings import JobServiceSettings

_LONGEST_WAIT_IN_A_TRY = 30
"""In seconds. A service that asks for a longer wait is left to a later pass."""
_GONE = (403, 404, 410)
"""The answers for a file that is no longer there. Buckets answer 403 for one that has expired."""


class _Functions(functions.Functions):
    @functions.signature({"types": []})
    def _func_from_json(self, text: object) -> Any:
        """Read JSON that an answer has inside a string. As elsewhere in an expression, what isn't there is null."""
        try:
            return json.loads(text) if isinstance(text, str) else text
        except (ValueError, RecursionError):
            return None


_WITH_FROM_JSON = jmespath.Options(custom_functions=_Functions())


class ServiceError(Transient):
    """The service itself says that it failed. A gateway's 502 or 504 is not this, since the work may have been done."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class RequestRefused(Invalid):
    """The service won't do this one request. What that means depends on what was asked."""

    def __init__(self, host: str, reply: ServiceReply) -> None:
        super().__init__(f"{host} refused to render this row ({reply.summary}).")
        self.reply = reply


class JobService:
    """A connection to the service, for one thread. Messages name its `table` of settings, and any `step` of a chain."""

    def __init__(
        self, settings: JobServiceSettings, table: str, step: str, session: PlainSession, clock: Clock
    ) -> None:
        self.host = f"{settings.host} (step {step})" if step else settings.host
        self.settings = settings
        self.table = f"the step {step} of {table}" if step else table
        self._session = session
        self._clock = clock
        # Headers that carry the key are added with it.
        headers = {} if settings.key else settings.headers
        self._client = ServiceClient(
            settings.url, settings.key, self._refusal, name=self.host, headers=headers, session=session
        )

    def call(self, method: str, path: str, body: Any = None, timeout: tuple[float, float] = TIMEOUT) -> ServiceReply:
        """Return a successful reply that holds JSON."""
        reply = self._client.call(method, path, json=body, timeout=timeout)
        if reply.data is None:
            raise Transient(f"The answer of {self.host} is not JSON ({reply.summary}).")
        status = str(self.find("status", reply))
        if re.fullmatch("[45][0-9][0-9]", status):
            refusal = self._refusal(int(status), replace(reply, status=int(status)))
            # No gateway writes in the service's own JSON, so whatever the status, it is the service that says so.
            raise ServiceError(str(refusal), int(status)) if type(refusal) is Transient else refusal
        return reply

    def find(self, setting: str, reply: ServiceReply) -> Any:
        """Return what the expression in that setting finds in the reply, or None if it is not set."""
        expression = getattr(self.settings, setting)
        try:
            return jmespath.search(expression, reply.data, _WITH_FROM_JSON) if expression else None
        except (JMESPathError, TypeError) as error:
            raise NeedsPerson(f"`{setting}` in {self.table} doesn't fit the answer ({reply.summary}).") from error

    def link_in(self, reply: ServiceReply) -> str:
        """Return the whole link to a finished job's file."""
        link = self.find("file", reply)
        if not isinstance(link, str) or not link:
            raise NeedsPerson(f"`file` in {self.table} finds no link in the finished job ({reply.summary}).")
        try:
            return urljoin(self.settings.url + "/", link)
        except ValueError as error:
            raise Invalid("The finished render can't be downloaded. The link is not valid.") from error

    def download(self, link: str, into: Path, max_bytes: int, progress: Progress) -> Path | None:
        """Save a file that the service made. Return None if the file isn't there."""
        with self._open(link) as response:
            return None if response.status_code in _GONE else save_link(response, into, max_bytes, progress)

    def is_gone(self, link: str) -> bool:
        """Tell whether a link is known to give its file no more. One that we can't reach may still work for others."""
        try:
            with self._open(link) as response:
                return response.status_code in _GONE
        except (Transient, Invalid):
            return False

    def quote(self, words: str) -> str:
        """Make the service's words fit for a message."""
        return self._client.quote(words)

    def _open(self, link: str) -> requests.Response:
        return follow_from(self.settings.url, self._session, link, self._client.headers_with_key())

    def _refusal(self, status: int, reply: ServiceReply) -> Failure:
        if status in (401, 402, 403):
            variable = self.settings.key_env
            return NeedsPerson(f"{self.host} refuses the account ({reply.summary}). Check {variable} and your credit.")
        if status < 400:
            return NeedsPerson(f"{self.host} redirects its calls. Set `url` in {self.table} to its final address.")
        if status == 429:
            message = f"{self.host} asks for fewer calls ({reply.summary})."
            if reply.retry_after > _LONGEST_WAIT_IN_A_TRY:
                return Wait(message, until=self._clock.now() + timedelta(seconds=reply.retry_after))
            return Throttled(message, retry_after=reply.retry_after)
        if is_passing(status):
            message = f"{self.host} is having trouble ({reply.summary})."
            return ServiceError(message, status) if status in (408, 500, 503) else Transient(message)
        return RequestRefused(self.host, reply)
