"""Renders on a service, as one paid step: start a job, record its id, poll, download."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import jmespath
from jmespath.exceptions import JMESPathError

from core.adapters import AdapterContext
from core.clock import retry
from core.media.probe import probe
from core.model.columns import Column, Word
from core.model.failures import Invalid, NeedsPerson, Throttled, Transient
from core.remote.deadline import Deadline
from core.remote.http import PlainSession, Unreached
from creator.pipeline import Job, Step, StepResult
from creator.renderers.base import Output
from creator.renderers.http.service import Reply, Service, ServiceError
from creator.renderers.http.settings import HttpSettings
from creator.renderers.http.templates import fill, row_value

T = TypeVar("T")
# The job is paid for, so a bad answer about it is asked again before the try is given up.
_PATIENCE = 4
_MAX_UNANSWERED = 2


class _Gone(Transient):
    """The service no longer has the job or its file."""


class HttpRenderer:
    def __init__(self, settings: HttpSettings, context: AdapterContext) -> None:
        self._settings, self._context = settings, context

    def render(self, job: Job) -> Output:
        http = self._settings.http
        path = fill(http.start, lambda name: _in_url(row_value(job, name)))
        body = fill(http.body, lambda name: row_value(job, name))

        def run(step: Step) -> StepResult:
            with PlainSession() as session:
                file = _Try(self._settings, self._context, Service(http, session), job, step).run(path, body)
            return StepResult(file=file, used=f"the job {step.record.remote_job}")

        file = job.step("render", [http.url, path, body, job.redos], run).file
        assert file
        return Output(file)


class _Try:
    def __init__(self, settings: HttpSettings, context: AdapterContext, service: Service, job: Job, step: Step) -> None:
        self._http, self._max_bytes, self._service = settings.http, context.max_bytes, service
        self._job, self._step, self._deadline = job, step, Deadline(context.clock, settings.timeout)

    def run(self, path: str, body: Any) -> Path:
        if remote_job := self._step.record.remote_job:
            try:
                return self._collect(remote_job)
            except _Gone:
                # Losing an old job is no failure of this try.
                self._deadline.check()
        remote_job = self._start(path, body)
        self._pause()
        return self._collect(remote_job)

    def _start(self, path: str, body: Any) -> str:
        """Sent once, and counted before it goes: a start whose answer is lost may be running, and paid for."""
        host, unanswered = self._service.host, self._step.record.unanswered
        if unanswered >= _MAX_UNANSWERED:
            redo, hold, status = (self._job.names[ours] for ours in (Word.REDO, Word.HOLD, Column.STATUS))
            raise NeedsPerson(
                f"{host} was asked twice to render {self._job.content.topic[:80]} ({self._job.row_id}), and no job's "
                f"id came back. Both jobs may be paid for, so look at your account there. Then type {redo} in the "
                f"row's {status} cell to pay for another, or {hold} to go on without it."
            )
        self._step.checkpoint(remote_job=None, unanswered=unanswered + 1)
        try:
            reply = self._service.call("POST", path, body)
            if reply.status in (404, 405):
                raise NeedsPerson(f"{host} takes no job there ({reply.summary}). Check `start` in [creator.http].")
            if reply.status >= 400:
                raise Invalid(f"{host} refused to render this row ({reply.summary}).")
        except (Unreached, Throttled, ServiceError, NeedsPerson, Invalid):
            self._step.checkpoint(remote_job=None, unanswered=unanswered)
            raise
        found = self._search("id", reply)
        if type(found) not in (str, int) or found == "":
            raise NeedsPerson(f"`id` in [creator.http] finds no job id in the answer of {host} ({reply.summary}).")
        self._step.checkpoint(remote_job=str(found), unanswered=unanswered)
        return str(found)

    def _collect(self, remote_job: str) -> Path:
        try:
            reply = self._await_finish(remote_job)
            if self._http.result:
                reply = self._result(self._http.result, remote_job)
            link = self._search("file", reply)
            if not isinstance(link, str) or not link:
                raise NeedsPerson(f"`file` in [creator.http] finds no link in the finished job ({reply.summary}).")
            file = self._patiently(lambda: self._download(link))
        except _Gone:
            self._forget_job()
            raise
        try:
            probe(file)
        except Invalid as broken:
            self._forget_job()
            raise Transient(f"The media does not play. {broken}") from broken
        return file

    def _await_finish(self, remote_job: str) -> Reply:
        while True:
            reply = self._patiently(lambda: self._ask(self._http.poll, remote_job))
            if self._search("failed", reply):
                if self._http.result:
                    with suppress(Transient):  # Only the result tells whether the input was refused.
                        self._ask(self._http.result, remote_job)
                self._forget_job()
                reason = self._service.quote(str(self._search("error", reply) or "it gave no reason"))
                raise Transient(f"The render failed at {self._service.host}: {reason}")
            if self._search("done", reply):
                return reply
            percent = self._search("percent", reply)
            if isinstance(percent, int | float) and 0 <= percent <= 100:
                self._job.progress(int(percent), 100)
            self._pause()

    def _result(self, path: str, remote_job: str) -> Reply:
        try:
            return self._patiently(lambda: self._ask(path, remote_job))
        except ServiceError as error:
            if error.status == 500:  # It lasted, so it is the job's own failure.
                self._forget_job()
            raise

    def _ask(self, path: str, remote_job: str) -> Reply:
        reply, host = self._service.call("GET", fill(path, lambda name: _in_url(remote_job))), self._service.host
        if reply.status == 422 and path == self._http.result:
            # The job is kept, so that later pickups read the same refusal and send nothing.
            raise Invalid(f"{host} refused to render this row ({reply.summary}).")
        if reply.status in (400, 404, 410, 422):
            raise _Gone(f"{host} has lost the job or given it up ({reply.summary}).")
        if reply.status >= 400:
            raise Transient(f"{host} won't tell how the job is going ({reply.summary}).")
        return reply

    def _download(self, link: str) -> Path:
        progress = self._deadline.watching(self._job.progress)
        try:
            path = self._service.download(link, self._step.folder, self._max_bytes, progress)
        except Invalid as error:
            raise Invalid(f"The finished render can't be downloaded. {error}") from error
        if path is None:
            raise _Gone(f"The file that {self._service.host} rendered is no longer there.")
        return path if path.suffix else path.replace(self._job.output)

    def _forget_job(self) -> None:
        self._step.checkpoint(remote_job=None, unanswered=self._step.record.unanswered)

    def _patiently(self, action: Callable[[], T]) -> T:
        """Also for what seems gone: a new job or file can take a moment to appear."""
        return retry(action, self._deadline, tries=_PATIENCE, wait=self._http.poll_every.total_seconds())

    def _pause(self) -> None:
        self._deadline.sleep(self._http.poll_every.total_seconds())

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
