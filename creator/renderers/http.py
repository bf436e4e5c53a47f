"""Renders on a service: start a job, record its id, poll, download."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import jmespath
from jmespath.exceptions import JMESPathError

from core.adapters import AdapterContext
from core.media.download import PlainSession
from core.model.failures import Invalid, NeedsPerson, Transient
from creator.renderers.base import Job, Output
from creator.renderers.deadline import Deadline
from creator.renderers.http_service import Reply, Service
from creator.renderers.http_settings import HttpSettings
from creator.renderers.templates import fill, row_value

T = TypeVar("T")
# The job is paid for, so a bad answer about it is asked again before the try is given up.
_PATIENCE = 4


class _Gone(Transient):
    """The service no longer has the job or its file."""


class HttpRenderer:
    def __init__(self, settings: HttpSettings, context: AdapterContext) -> None:
        self._settings, self._context = settings, context

    def render(self, job: Job) -> Output:
        with PlainSession() as session:
            return Output(_Try(self._settings, self._context, Service(self._settings.http, session), job).run())


class _Try:
    def __init__(self, settings: HttpSettings, context: AdapterContext, service: Service, job: Job) -> None:
        self._http, self._max_bytes, self._service, self._job = settings.http, context.max_bytes, service, job
        self._deadline = Deadline(context.clock, settings.timeout)

    def run(self) -> Path:
        if self._job.remote_id:
            try:
                return self._collect(self._job.remote_id)
            except _Gone:
                # Losing an old job is no failure of this try.
                self._deadline.check()
        remote_id = self._start()
        self._job.checkpoint(remote_id)
        self._pause()
        return self._collect(remote_id)

    def _start(self) -> str:
        """Sent once: a start whose answer was lost may already be running."""
        path = fill(self._http.start, lambda name: _in_url(row_value(self._job, name)))
        reply = self._service.call("POST", path, fill(self._http.body, lambda name: row_value(self._job, name)))
        host = self._service.host
        if reply.status in (404, 405):
            raise NeedsPerson(f"{host} takes no job there ({reply.summary}). Check `start` in [creator.http].")
        if reply.status >= 400:
            raise Invalid(f"{host} refused to render this row ({reply.summary}).")
        found = self._search("id", reply)
        # Not a failed try: each further one would pay for a job that can't be followed.
        if type(found) not in (str, int) or found == "":
            raise NeedsPerson(f"`id` in [creator.http] finds no job id in the answer of {host} ({reply.summary}).")
        return str(found)

    def _collect(self, remote_id: str) -> Path:
        try:
            reply = self._await_finish(remote_id)
            if result := self._http.result:
                reply = self._patiently(lambda: self._ask(result, remote_id))
            link = self._search("file", reply)
            if not isinstance(link, str) or not link:
                raise NeedsPerson(f"`file` in [creator.http] finds no link in the finished job ({reply.summary}).")
            return self._patiently(lambda: self._download(link))
        except _Gone:
            self._job.checkpoint(None)
            raise

    def _await_finish(self, remote_id: str) -> Reply:
        while True:
            reply = self._patiently(lambda: self._ask(self._http.poll, remote_id))
            if self._search("failed", reply):
                self._job.checkpoint(None)
                reason = self._service.quote(str(self._search("error", reply) or "it gave no reason"))
                raise Transient(f"The render failed at {self._service.host}: {reason}")
            if self._search("done", reply):
                return reply
            percent = self._search("percent", reply)
            if isinstance(percent, int | float) and 0 <= percent <= 100:
                self._job.progress(int(percent), 100)
            self._pause()

    def _ask(self, path: str, remote_id: str) -> Reply:
        reply = self._service.call("GET", fill(path, lambda name: _in_url(remote_id)))
        if reply.status in (400, 404, 410, 422):
            raise _Gone(f"{self._service.host} has lost the job or given it up ({reply.summary}).")
        if reply.status >= 400:
            raise Transient(f"{self._service.host} won't tell how the job is going ({reply.summary}).")
        return reply

    def _download(self, link: str) -> Path:
        progress = self._deadline.watching(self._job.progress)
        try:
            path = self._service.download(link, self._job.output.parent, self._max_bytes, progress)
        except Invalid as error:
            raise Invalid(f"The finished render can't be downloaded. {error}") from error
        if path is None:
            raise _Gone(f"The file that {self._service.host} rendered is no longer there.")
        return path if path.suffix else path.replace(self._job.output)

    def _patiently(self, action: Callable[[], T]) -> T:
        """Also for what seems gone: a new job or file can take a moment to appear."""
        for attempt in range(_PATIENCE - 1):
            try:
                return action()
            except Transient:
                self._pause(2**attempt)
        return action()

    def _pause(self, turns: int = 1) -> None:
        self._deadline.sleep(turns * self._http.poll_every.total_seconds())

    def _search(self, setting: str, reply: Reply) -> Any:
        expression = getattr(self._http, setting)
        try:
            return jmespath.search(expression, reply.data) if expression else None
        except (JMESPathError, TypeError) as error:
            raise NeedsPerson(f"`{setting}` in [creator.http] doesn't fit the answer ({reply.summary}).") from error


def _in_url(text: str) -> str:
    # A path part of dots alone would climb to another path, however it is escaped.
    if text in (".", ".."):
        raise Invalid(f'"{text}" can\'t be put in a URL.')
    return quote(text, safe="")
