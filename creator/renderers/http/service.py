"""Calls to a render service, and what its refusals mean."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from core.clock import Clock
from core.media.download import follow_from, save_link
from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Throttled, Transient, Wait
from core.remote.http import PlainSession, is_passing
from core.remote.service import ServiceClient, ServiceReply
from creator.renderers.http.settings import JobServiceSettings

_LONGEST_WAIT_IN_A_TRY = 30
"""In seconds. A service that asks for a longer wait is left to a later pass."""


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
    """One render's connection to the service, for one thread."""

    def __init__(self, settings: JobServiceSettings, session: PlainSession, clock: Clock) -> None:
        self.host = settings.host
        self._settings = settings
        self._session = session
        self._clock = clock
        # Headers that carry the key are added with it.
        headers = {} if settings.key else settings.headers
        self._client = ServiceClient(settings.url, settings.key, self._refusal, headers=headers, session=session)

    def call(self, method: str, path: str, body: Any = None) -> ServiceReply:
        """Return a successful reply that holds JSON."""
        reply = self._client.call(method, path, json=body)
        if reply.data is None:
            raise Transient(f"The answer of {self.host} is not JSON ({reply.summary}).")
        return reply

    def download(self, link: str, into: Path, max_bytes: int, progress: Progress) -> Path | None:
        """Save a file that the service made. Return None if the file isn't there."""
        try:
            link = urljoin(self._settings.url + "/", link)
        except ValueError as error:
            raise Invalid("The link is not valid.") from error
        with follow_from(self._settings.url, self._session, link, self._client.headers_with_key()) as response:
            # Buckets answer 403 for a file that has expired.
            if response.status_code in (403, 404, 410):
                return None
            return save_link(response, into, max_bytes, progress)

    def quote(self, words: str) -> str:
        """Make the service's words fit for a message."""
        return self._client.quote(words)

    def _refusal(self, status: int, reply: ServiceReply) -> Failure:
        if status in (401, 402, 403):
            variable = self._settings.key_env
            return NeedsPerson(f"{self.host} refuses the account ({reply.summary}). Check {variable} and your credit.")
        if status < 400:
            return NeedsPerson(f"{self.host} redirects its calls. Set `url` in [creator.http] to its final address.")
        if status == 429:
            message = f"{self.host} asks for fewer calls ({reply.summary})."
            if reply.retry_after > _LONGEST_WAIT_IN_A_TRY:
                return Wait(message, until=self._clock.now() + timedelta(seconds=reply.retry_after))
            return Throttled(message, retry_after=reply.retry_after)
        if is_passing(status):
            message = f"{self.host} is having trouble ({reply.summary})."
            return ServiceError(message, status) if status in (408, 500, 503) else Transient(message)
        return RequestRefused(self.host, reply)
