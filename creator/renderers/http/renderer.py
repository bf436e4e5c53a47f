"""A render on a service, as one paid step: start a job, record its id, poll it, and download its file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import jmespath
from jmespath.exceptions import JMESPathError

from core.adapters import AdapterContext
from core.clock import retry
from core.media.probe import probe
from core.model.columns import Column, Status
from core.model.failures import Invalid, NeedsPerson, Throttled, Transient, Wait
from core.remote.deadline import Deadline
from core.remote.http import PlainSession, Unreached
from core.remote.service import ServiceReply
from creator.pipeline import Job, Step, StepResult
from creator.renderers.base import CreatorSettings, Output
from creator.renderers.http.service import JobService, RequestRefused, ServiceError
from creator.renderers.http.settings import JobServiceSettings
from creator.renderers.http.templates import fill, row_value

T = TypeVar("T")
# The job is paid for, so a bad answer about it is asked again before the try is given up.
_TRIES_FOR_EACH_QUESTION = 4
_MOST_UNANSWERED_STARTS = 2
_SURELY_NOT_STARTED = (Unreached, Throttled, Wait, ServiceError, NeedsPerson, Invalid)


class _JobGone(Transient):
    """The service no longer has the job or its file."""


class HttpRenderer:
    def __init__(self, http: JobServiceSettings, creator: CreatorSettings, context: AdapterContext) -> None:
        self._http = http
        self._creator = creator
        self._context = context

    def render(self, job: Job) -> Output:
        http, clock = self._http, self._context.clock
        path = fill(http.start, lambda name: _for_url(row_value(job, name)))
        body = fill(http.body, lambda name: row_value(job, name))

        def run(step: Step) -> StepResult:
            with self._creator.deadline(clock) as deadline, PlainSession() as session:
                service = JobService(http, session, clock)
                file = _RemoteJob(http, service, job, step, deadline, self._context.max_bytes).run(path, body)
            return StepResult(file=file, used=f"the job {step.record.remote_job}")

        file = job.step("render", [http.url, path, body, job.redos], run).file
        assert file
        return Output(file)


@dataclass(frozen=True)
class _RemoteJob:
    """One try at getting a row's file from the service. `step` remembers the job from one try to the next."""

    http: JobServiceSettings
    service: JobService
    job: Job
    step: Step
    deadline: Deadline
    max_bytes: int

    def run(self, path: str, body: Any) -> Path:
        """Collect the job that an earlier try started, or else start one and collect that."""
        if job_id := self.step.record.remote_job:
            try:
                return self._collect(job_id)
            except _JobGone:
                # Losing an old job is no failure of this try.
                self.deadline.check()
        job_id = self._start(path, body)
        self._pause()
        return self._collect(job_id)

    def _start(self, path: str, body: Any) -> str:
        """Send the start once, and return the job's id.

        The start is counted before it goes, because one whose answer is lost may be running, and paid for.
        """
        host, unanswered = self.service.host, self.step.record.unanswered
        if unanswered >= _MOST_UNANSWERED_STARTS:
            raise self._too_many_unanswered_starts()
        self.step.checkpoint(remote_job=None, unanswered=unanswered + 1)
        try:
            reply = self.service.call("POST", path, body)
        except _SURELY_NOT_STARTED as failure:
            self.step.checkpoint(remote_job=None, unanswered=unanswered)
            if isinstance(failure, RequestRefused) and failure.reply.status in (404, 405):
                summary = failure.reply.summary
                raise NeedsPerson(f"{host} takes no job there ({summary}). Check `start` in [creator.http].") from None
            raise
        job_id = self._find("id", reply)
        if type(job_id) not in (str, int) or job_id == "":
            raise NeedsPerson(f"`id` in [creator.http] finds no job id in the answer of {host} ({reply.summary}).")
        self.step.checkpoint(remote_job=str(job_id), unanswered=unanswered)
        return str(job_id)

    def _too_many_unanswered_starts(self) -> NeedsPerson:
        names = self.job.names
        return NeedsPerson(
            f"{self.service.host} was asked twice to render {self.job.content.topic[:80]} ({self.job.row_id}), and no "
            "job's id came back. Both jobs may be paid for, so look at your account there. "
            f"Then type {names[Status.REDO]} in the row's {names[Column.STATUS]} cell to pay for another, "
            f"or {names[Status.HOLD]} to go on without it."
        )

    def _collect(self, job_id: str) -> Path:
        """Wait for the job, and download its file. A job that can never give one is forgotten."""
        try:
            reply = self._wait_until_done(job_id)
            if self.http.result:
                reply = self._fetch_result(self.http.result, job_id)
            link = self._find("file", reply)
            if not isinstance(link, str) or not link:
                raise NeedsPerson(f"`file` in [creator.http] finds no link in the finished job ({reply.summary}).")
            file = self._with_retries(lambda: self._download(link))
        except _JobGone:
            self._forget_job()
            raise
        try:
            probe(file)
        except Invalid as broken:
            self._forget_job()
            raise Transient(f"The media does not play. {broken}") from broken
        return file

    def _wait_until_done(self, job_id: str) -> ServiceReply:
        while True:
            reply = self._with_retries(lambda: self._ask(self.http.poll, job_id))
            if self._find("failed", reply):
                if self.http.result:
                    with suppress(Transient):  # Only the result tells whether the input was refused.
                        self._ask(self.http.result, job_id)
                self._forget_job()
                reason = self.service.quote(str(self._find("error", reply) or "it gave no reason"))
                raise Transient(f"The render failed at {self.service.host}: {reason}")
            if self._find("done", reply):
                return reply
            percent = self._find("percent", reply)
            if isinstance(percent, int | float) and 0 <= percent <= 100:
                self.job.progress(int(percent), 100)
            self._pause()

    def _fetch_result(self, path: str, job_id: str) -> ServiceReply:
        try:
            return self._with_retries(lambda: self._ask(path, job_id))
        except ServiceError as error:
            if error.status == 500:  # It lasted, so it is the job's own failure.
                self._forget_job()
            raise

    def _ask(self, path: str, job_id: str) -> ServiceReply:
        """Ask about the job at `path`, which is the setting `poll` or `result`."""
        try:
            return self.service.call("GET", fill(path, lambda name: _for_url(job_id)))
        except RequestRefused as refused:
            host, reply = self.service.host, refused.reply
            if reply.status == 422 and path == self.http.result:
                raise  # The job is kept, so that later pickups read the same refusal and send nothing.
            if reply.status in (400, 404, 410, 422):
                raise _JobGone(f"{host} has lost the job or given it up ({reply.summary}).") from None
            raise Transient(f"{host} won't tell how the job is going ({reply.summary}).") from None

    def _download(self, link: str) -> Path:
        progress = self.deadline.watching(self.job.progress)
        try:
            path = self.service.download(link, self.step.folder, self.max_bytes, progress)
        except Invalid as error:
            raise Invalid(f"The finished render can't be downloaded. {error}") from error
        if path is None:
            raise _JobGone(f"The file that {self.service.host} rendered is no longer there.")
        return path if path.suffix else path.replace(self.job.output)

    def _forget_job(self) -> None:
        self.step.checkpoint(remote_job=None, unanswered=self.step.record.unanswered)

    def _with_retries(self, action: Callable[[], T]) -> T:
        """Repeat the action after any passing failure, `_JobGone` included: a new job or file may be slow to appear."""
        return retry(action, self.deadline, tries=_TRIES_FOR_EACH_QUESTION, wait=self.http.poll_every.total_seconds())

    def _pause(self) -> None:
        self.deadline.sleep(self.http.poll_every.total_seconds())

    def _find(self, setting: str, reply: ServiceReply) -> Any:
        """Return what the JMESPath expression in that setting finds in the reply, or None if it is not set."""
        expression = getattr(self.http, setting)
        try:
            return jmespath.search(expression, reply.data) if expression else None
        except (JMESPathError, TypeError) as error:
            raise NeedsPerson(f"`{setting}` in [creator.http] doesn't fit the answer ({reply.summary}).") from error


def _for_url(text: str) -> str:
    # A path part of dots alone would climb to another path, however it is escaped.
    if text in (".", ".."):
        raise Invalid(f'"{text}" can\'t be put in a URL.')
    return quote(text, safe="")
