"""One job at a service, as a paid step: start it, record its id, poll it, and take its file or its link."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from core.adapters import AdapterContext
from core.clock import retry
from core.model.columns import Column, Status
from core.model.failures import Invalid, NeedsPerson, Throttled, Transient, Wait
from core.remote.deadline import Deadline
from core.remote.http import TIMEOUT, PlainSession, Unreached
from core.remote.service import ServiceReply
from creator.pipeline import Job, Step
from creator.renderers.http.service import JobService, RequestRefused, ServiceError
from creator.renderers.http.settings import JobRequest, JobServiceSettings
from creator.renderers.http.templates import fill, for_url

T = TypeVar("T")
# The job is paid for, so a bad answer about it is asked again before the try is given up.
_TRIES_FOR_EACH_QUESTION = 4
_MOST_UNANSWERED_STARTS = 2
_SURELY_NOT_STARTED = (Unreached, Throttled, Wait, ServiceError, NeedsPerson, Invalid)


class _JobGone(Transient):
    """The service no longer has the job or its file."""


@contextmanager
def connect(settings: JobServiceSettings, table: str, context: AdapterContext, step: str = "") -> Iterator[JobService]:
    with PlainSession() as session:
        yield JobService(settings, table, step, session, context.clock)


def how_to_go_on(job: Job) -> str:
    """Say what a person types once rendering has stopped to keep a row from being paid for again and again."""
    names = job.names
    return (
        f"Then type {names[Status.REDO]} in the row's {names[Column.STATUS]} cell to pay for another, "
        f"or {names[Status.HOLD]} to go on without it."
    )


@dataclass(frozen=True)
class RemoteJob:
    """One try at getting a result from the service. `step` remembers the job from one try to the next.

    It is remembered by its id, or by its link if the service answers at once.
    """

    service: JobService
    job: Job
    step: Step
    deadline: Deadline
    request: Callable[[], JobRequest]
    """A function that builds the start. It is called only when a new job is about to be paid for."""

    @property
    def used(self) -> str:
        """What was paid for, for the topic's history."""
        return f"the job {self.step.record.remote_job}" if self._http.id else "1 call"

    def file(self, max_bytes: int, require_good: Callable[[Path], object]) -> Path:
        """Return the job's file. If `require_good` finds it `Invalid`, the job is forgotten."""

        def download(link: str) -> Path:
            return self._with_retries(lambda: self._download(link, max_bytes))

        file = self._from_earlier_job(download) or self._from_new_job(download)
        try:
            require_good(file)
        except Invalid as broken:
            self.forget()
            raise Transient(f"The media does not play. {broken}") from broken
        return file

    def link(self) -> str:
        """Return the link to the job's file. An earlier job is asked again, since that renews some services' links."""

        def unless_gone(link: str) -> str:
            if self.service.is_gone(link):
                raise self._file_gone()
            return link

        return self._from_earlier_job(unless_gone) or self._from_new_job(lambda link: link)

    def forget(self) -> None:
        """Have the next try start a new job."""
        self.step.checkpoint(remote_job=None, unanswered=self.step.record.unanswered)

    @property
    def _http(self) -> JobServiceSettings:
        return self.service.settings

    def _from_earlier_job(self, take: Callable[[str], T]) -> T | None:
        """Collect the job that an earlier try started. Return None if there is none, or it is gone."""
        if self.step.record.remote_job:
            try:
                return self._collect(take)
            except _JobGone:
                # Losing an old job is no failure of this try.
                self.deadline.check()
        return None

    def _from_new_job(self, take: Callable[[str], T]) -> T:
        self._start(self.request())
        if self._http.id:
            self._pause()
        return self._collect(take)

    def _start(self, request: JobRequest) -> None:
        """Send the start once, and record what it brings.

        The start is counted before it goes, because one whose answer is lost may be running, and paid for.
        """
        service, unanswered = self.service, self.step.record.unanswered
        if unanswered >= _MOST_UNANSWERED_STARTS:
            raise self._too_many_unanswered_starts()
        self.deadline.check()
        timeout = TIMEOUT if self._http.id else (TIMEOUT[0], max(1, self.deadline.seconds_left()))
        self.step.checkpoint(remote_job=None, unanswered=unanswered + 1)
        try:
            reply = service.call("POST", request.path, request.body, timeout)
        except _SURELY_NOT_STARTED as failure:
            self.step.checkpoint(remote_job=None, unanswered=unanswered)
            if isinstance(failure, RequestRefused) and failure.reply.status in (404, 405):
                why = f"{service.host} takes no job there ({failure.reply.summary})."
                raise NeedsPerson(f"{why} Check `start` in {service.table}.") from None
            raise
        if not self._http.id and service.find("failed", reply):
            self.step.checkpoint(remote_job=None, unanswered=unanswered)
            raise self._failure_in(reply)
        remote_job = self._id_in(reply) if self._http.id else service.link_in(reply)
        self.step.checkpoint(remote_job=remote_job, unanswered=unanswered)

    def _id_in(self, reply: ServiceReply) -> str:
        service, job_id = self.service, self.service.find("id", reply)
        if type(job_id) not in (str, int) or job_id == "":
            raise NeedsPerson(
                f"`id` in {service.table} finds no job id in the answer of {service.host} ({reply.summary})."
            )
        return str(job_id)

    def _too_many_unanswered_starts(self) -> NeedsPerson:
        missing = "job's id" if self._http.id else "link"
        return NeedsPerson(
            f"{self.service.host} was asked twice to render {self.job.content.topic[:80]} ({self.job.row_id}), and no "
            f"{missing} came back. Both jobs may be paid for, so look at your account there. {how_to_go_on(self.job)}"
        )

    def _collect(self, take: Callable[[str], T]) -> T:
        """Wait for the job, and hand its link to `take`. A job that can never give a file is forgotten."""
        remote_job = str(self.step.record.remote_job)
        try:
            return take(self.service.link_in(self._last_answer(remote_job)) if self._http.id else remote_job)
        except _JobGone:
            self.forget()
            raise

    def _last_answer(self, job_id: str) -> ServiceReply:
        reply = self._wait_until_done(job_id)
        return self._fetch_result(self._http.result, job_id) if self._http.result else reply

    def _wait_until_done(self, job_id: str) -> ServiceReply:
        while True:
            reply = self._with_retries(lambda: self._ask(str(self._http.poll), job_id))
            if self.service.find("failed", reply):
                if self._http.result:
                    with suppress(Transient):  # Only the result tells whether the input was refused.
                        self._ask(self._http.result, job_id)
                self.forget()
                raise self._failure_in(reply)
            if self.service.find("done", reply):
                return reply
            percent = self.service.find("percent", reply)
            if isinstance(percent, int | float) and 0 <= percent <= 100:
                self.job.progress(int(percent), 100)
            self._pause()

    def _failure_in(self, reply: ServiceReply) -> Transient:
        reason = self.service.quote(str(self.service.find("error", reply) or "it gave no reason"))
        return Transient(f"The render failed at {self.service.host}: {reason}")

    def _fetch_result(self, path: str, job_id: str) -> ServiceReply:
        try:
            return self._with_retries(lambda: self._ask(path, job_id))
        except ServiceError as error:
            if error.status == 500:  # It lasted, so it is the job's own failure.
                self.forget()
            raise

    def _ask(self, path: str, job_id: str) -> ServiceReply:
        """Ask about the job at `path`, which is the setting `poll` or `result`."""
        try:
            return self.service.call("GET", fill(path, lambda name: for_url(job_id)))
        except RequestRefused as refused:
            host, reply = self.service.host, refused.reply
            if reply.status == 422 and path == self._http.result:
                raise  # The job is kept, so that later pickups read the same refusal and send nothing.
            if reply.status in (400, 404, 410, 422):
                raise _JobGone(f"{host} has lost the job or given it up ({reply.summary}).") from None
            raise Transient(f"{host} won't tell how the job is going ({reply.summary}).") from None

    def _download(self, link: str, max_bytes: int) -> Path:
        try:
            path = self.service.download(link, self.step.folder, max_bytes, self.deadline.watching(self.job.progress))
        except Invalid as error:
            raise Invalid(f"The finished render can't be downloaded. {error}") from error
        if path is None:
            raise self._file_gone()
        return path if path.suffix else path.replace(path.with_suffix(self.job.output.suffix))

    def _file_gone(self) -> _JobGone:
        return _JobGone(f"The file that {self.service.host} rendered is no longer there.")

    def _with_retries(self, action: Callable[[], T]) -> T:
        """Repeat the action after any passing failure, `_JobGone` included: a new job or file may be slow to appear."""
        return retry(action, self.deadline, tries=_TRIES_FOR_EACH_QUESTION, wait=self._http.poll_every.total_seconds())

    def _pause(self) -> None:
        self.deadline.sleep(self._http.poll_every.total_seconds())
