"""Calls to one render service. Its key goes to it and nowhere else."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from core.media.download import follow_from, save_link
from core.model.content import Progress
from core.model.failures import Invalid, NeedsPerson, Throttled, Transient
from core.remote.http import PlainSession, is_passing, read_body, send, without_key
from creator.renderers.http.settings import ServiceSettings
from creator.renderers.http.templates import fill

_MAX_REPLY_BYTES = 8 << 20
_QUOTED_CHARACTERS = 300


@dataclass(frozen=True)
class Reply:
    status: int
    data: Any
    summary: str
    """The status and the start of the body, fit for a message."""


class ServiceError(Transient):
    """The service itself says that it failed. After a gateway's 502 or 504, it may have done the work."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Service:
    """One render's connection, for one thread."""

    def __init__(self, settings: ServiceSettings, session: PlainSession) -> None:
        self._settings, self._session = settings, session
        self.host = urlsplit(settings.url).hostname
        self._key = settings.key()
        self._headers = fill(settings.headers, lambda name: self._key)

    def call(self, method: str, path: str, body: Any = None) -> Reply:
        """A success, or a refusal of this one request. What holds for every request is raised."""
        url = self._settings.url + path
        with send(self._session, method, url, json=body, headers=self._headers, stream=True) as response:
            status, content = response.status_code, read_body(response, self.host, _MAX_REPLY_BYTES)
        if content is None:
            raise Transient(f"The answer of {self.host} is too long to be a job's state.")
        summary = f"HTTP {status}: {self.quote(content.decode(errors='replace'))}".removesuffix(": ")
        if status in (401, 402, 403):
            raise NeedsPerson(
                f"{self.host} refuses the account ({summary}). Check {self._settings.key_env} and your credit."
            )
        if 300 <= status < 400:
            raise NeedsPerson(f"{self.host} redirects its calls. Set `url` in [creator.http] to its final address.")
        if is_passing(status):
            trouble = f"{self.host} is having trouble ({summary})."
            if status in (408, 500, 503):
                raise ServiceError(trouble, status)
            raise (Throttled if status == 429 else Transient)(trouble)
        try:
            return Reply(status, json.loads(content) if status < 300 else None, summary)
        except (ValueError, RecursionError) as error:
            raise Transient(f"The answer of {self.host} is not JSON ({summary}).") from error

    def download(self, link: str, into: Path, max_bytes: int, progress: Progress) -> Path | None:
        """None if the file isn't there."""
        try:
            link = urljoin(self._settings.url + "/", link)
        except ValueError as error:
            raise Invalid("The link is not valid.") from error
        with follow_from(self._settings.url, self._session, link, self._headers) as response:
            # Buckets answer 403 for a file that has expired.
            return None if response.status_code in (403, 404, 410) else save_link(response, into, max_bytes, progress)

    def quote(self, words: str) -> str:
        """The service's words, short, and without the key or the query of any link."""
        words = without_key(words, self._key)
        return re.sub(r"\?[^\s\"']+", "", " ".join(words[:4000].split()))[:_QUOTED_CHARACTERS]
