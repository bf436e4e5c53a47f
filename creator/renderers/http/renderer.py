"""A render on services: one job, or a chain of them. Each job is a paid step."""

from collections.abc import Callable
from functools import partial
from typing import Any

from core.adapters import AdapterContext
from core.media.probe import probe
from core.model.failures import NeedsPerson, Transient
from creator.pipeline import Job, Step, StepResult, hash_of
from creator.renderers.base import CreatorSettings, Output
from creator.renderers.http.chain import ChainSettings
from creator.renderers.http.job import RemoteJob, connect, how_to_go_on
from creator.renderers.http.service import RequestRefused
from creator.renderers.http.settings import JobRequest, JobServiceSettings
from creator.renderers.http.templates import names_in, row_value

_TABLE = "[creator.http]"
# While a later step's service is out of credit, an earlier one would otherwise be paid each time that its link expires.
_MOST_PAYMENTS_FOR_A_LINK = 3


class HttpRenderer:
    def __init__(self, http: JobServiceSettings, creator: CreatorSettings, context: AdapterContext) -> None:
        self._http = http
        self._creator = creator
        self._context = context

    def render(self, job: Job) -> Output:
        http, context = self._http, self._context
        request = http.request(partial(row_value, job))

        def run(step: Step) -> StepResult:
            with self._creator.deadline(context.clock) as deadline, connect(http, _TABLE, context) as service:
                remote = RemoteJob(service, job, step, deadline, lambda: request)
                return StepResult(file=remote.file(context.max_bytes, probe), used=remote.used)

        # Feedback that changes only a written caption pays for no new video.
        redos = _redos_that_count(http, job) if self._creator.write else job.redos
        file = job.step("render", [http.url, request.path, request.body, redos], run).file
        assert file
        return Output(file)


class ChainRenderer:
    def __init__(self, chain: ChainSettings, creator: CreatorSettings, context: AdapterContext) -> None:
        self._chain = chain
        self._creator = creator
        self._context = context

    def render(self, job: Job) -> Output:
        return _ChainRun(self._chain, self._creator, self._context, job).to_the_end()


class _ChainRun:
    """One try at a chain. The steps before the last are kept as their links, and the last as its file."""

    def __init__(self, chain: ChainSettings, creator: CreatorSettings, context: AdapterContext, job: Job) -> None:
        self._steps = chain.steps
        self._creator = creator
        self._context = context
        self._job = job
        self._last = list(chain.steps)[-1]
        self._inputs: dict[str, list[Any]] = {}
        for name in chain.steps:
            self._inputs[name] = self._inputs_of(name)
        self._links: dict[str, str] = {}
        self._made_in_this_try: set[str] = set()

    def to_the_end(self) -> Output:
        # A key that is missing must not come to light only after the earlier steps are paid for.
        for step in self._steps.values():
            step.check()
        *earlier, last = self._steps
        for name in earlier:
            self._links[name] = self._result(name, lambda result: bool(result.data)).data["link"]
        file = self._result(last, lambda result: bool(result.file)).file
        assert file
        return Output(file)

    def _inputs_of(self, name: str) -> list[Any]:
        """Return what a step is kept under.

        An earlier step counts by its own inputs and not by its link, so a link that is made again outdates nothing.
        """
        step = self._steps[name]
        request = self._request(name, {needed: hash_of([needed, self._inputs[needed]]) for needed in step.needs})
        return [step.url, request.path, request.body, _redos_that_count(step, self._job)]

    def _request(self, name: str, links: dict[str, str]) -> JobRequest:
        def value_of(placeholder: str) -> str:
            kind, _, earlier = placeholder.partition(".")
            return links[earlier.strip()] if kind == "steps" else row_value(self._job, placeholder)

        return self._steps[name].request(value_of)

    def _result(self, name: str, is_usable: Callable[[StepResult], bool]) -> StepResult:
        return self._job.step(f"render {name}", self._inputs[name], partial(self._run, name), is_usable)

    def _run(self, name: str, step: Step) -> StepResult:
        settings, context = self._steps[name], self._context
        earlier = step.record.data or {"job": None, "payments": 0}

        def request() -> JobRequest:
            if earlier["payments"] >= _MOST_PAYMENTS_FOR_A_LINK:
                raise self._expired_too_often(name)
            return self._request(name, {needed: self._live_link(needed) for needed in settings.needs})

        with self._creator.deadline(context.clock) as deadline, connect(settings, _TABLE, context, name) as service:
            remote = RemoteJob(service, self._job, step, deadline, request)
            try:
                if name == self._last:
                    return StepResult(file=remote.file(context.max_bytes, probe), used=remote.used)
                link = remote.link()
            except RequestRefused as refused:
                if not any(self._is_gone(needed) for needed in settings.needs):
                    raise
                remote.forget()
                raise Transient(f"A link that the step {name} was given has expired. {refused}") from refused
        if settings.key and settings.key.as_set() in link:
            raise NeedsPerson(f"The link from the step {name} has the service's key in it, so it is not passed on.")
        self._links[name] = link
        self._made_in_this_try.add(name)
        remote_job = step.record.remote_job
        payments = earlier["payments"] if remote_job == earlier["job"] else earlier["payments"] + 1
        return StepResult({"link": link, "job": remote_job, "payments": payments}, used=remote.used)

    def _live_link(self, name: str) -> str:
        """Return a finished step's link for a step that is about to be paid for. If it has expired, get a new one."""
        if name not in self._made_in_this_try and self._is_gone(name):
            self._result(name, lambda result: False)
        return self._links[name]

    def _is_gone(self, name: str) -> bool:
        with connect(self._steps[name], _TABLE, self._context, name) as service:
            return service.is_gone(self._links[name])

    def _expired_too_often(self, name: str) -> NeedsPerson:
        job = self._job
        return NeedsPerson(
            f"The step {name} of {job.content.topic[:80]} ({job.row_id}) was paid for {_MOST_PAYMENTS_FOR_A_LINK} "
            f"times, and each link expired before it was used. See that the later steps work. {how_to_go_on(job)}"
        )


def _redos_that_count(http: JobServiceSettings, job: Job) -> int:
    """Return the job's redos if the same feedback, given again, should start this job again, and otherwise 0."""
    return job.redos if "feedback" in names_in(http.templates) else 0
