"""A lane that is a program of the user's, for a store with no API. A second click there is a second book."""

import json
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from core.adapters import AdapterContext
from core.model.content import Content, Media, Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Unknown, Wait
from core.model.problem import Problem
from core.process import run_program
from core.settings import PositiveDuration
from publisher.lanes.base import Finding, Item, Outcome, Post, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import DirectLane, Lane, Searchable, last_attempt
from publisher.lanes.settings import LaneSettings, wrong_kind, wrong_privacy

_ERRORS: dict[str, type[Failure]] = {"retry": Transient, "invalid": Invalid, "wait": Wait, "person": NeedsPerson}
_STAGES = {"processing": Stage.PROCESSING, "live": Stage.LIVE, "rejected": Stage.REJECTED}


class CommandSettings(LaneSettings):
    staged = False

    kind: Literal["command"]
    command: list[str] = Field(min_length=1, description='a list such as ["python", "script.py"]')
    account: str = Field(min_length=1, description="what the program's `account` verb answers")
    store: str = ""
    timeout: PositiveDuration = timedelta(minutes=10)
    takes: list[Literal["video", "audio", "folder"]] = Field(default=["video", "audio", "folder"], min_length=1)
    privacies: list[Literal["public", "unlisted", "private"]] = Field(default=["public"], min_length=1)
    pass_env: list[str] = Field(default_factory=list)

    @property
    def destination(self) -> str:
        return f"command:{self.store}:{self.account}" if self.store else f"command:{self.account}"

    def fit(self, content: Content, media: Media | None) -> Post | Problem:
        problem = wrong_kind(media, self.takes) or wrong_privacy(content.privacy, self.privacies)
        return problem or Post(content.title, content.description, content.tags, content.privacy or self.privacies[0])

    def secret_variables(self) -> Collection[str]:
        return self.pass_env

    def open(self, name: str, context: AdapterContext) -> Lane:
        return CommandLane(self, context)


class CommandLane(DirectLane, Searchable):
    def __init__(self, settings: CommandSettings, context: AdapterContext) -> None:
        super().__init__(context.clock, settings.timeout)
        self._settings, self._context = settings, context

    def check_account(self) -> str:
        try:
            account = self._ask("account", {}, needs="account")["account"]
        except Invalid as error:  # It is about the lane, and must fail no item.
            raise NeedsPerson(str(error), raw=error.raw) from error
        if account != self._settings.account:
            raise NeedsPerson(
                f"The store is signed in as {account!r}, and the settings say {self._settings.account!r}."
            )
        return f"signed in as {account}"

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        request = {"key": item.key, "row_id": item.row_id, "fields": dict(item.fields), "file": str(file.absolute())}
        return self._ask("prepare", request | item.post.as_json(), needs="id")["id"]

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        answer = self._ask("submit", {"key": item.key, "id": handle}, needs="id", garbled=Unknown, timeout=time_left)
        return Receipt(answer["id"], answer.get("url", ""), json.dumps(answer))

    def find_post(self, trace: Trace) -> Finding:
        answer = self._inspect(trace.key, trace.handle or "")
        state, raw = answer["state"], json.dumps(answer)
        if state in _STAGES:
            receipt = Receipt(answer.get("id") or trace.handle or trace.key, answer.get("url", ""), raw)
            return Finding(Outcome.ARRIVED, f"The store has it ({state}).", raw, receipt)
        if state == "not_submitted":
            return Finding(Outcome.NEVER_ARRIVED, "The store proves that it never arrived.", raw)
        return Finding(Outcome.UNKNOWN, f"The store says {state[:40]!r}, which doesn't tell whether it arrived.", raw)

    def look(self, ref: Ref) -> RemoteStatus:
        answer = self._inspect(ref.key, ref.id)
        stage, detail = _STAGES.get(answer["state"], Stage.MISSING), answer.get("detail", "")
        said = f"The store says {answer['state'][:40]}" + (f": {detail[:400]}" if detail else ".")
        found_id = ref.id or answer.get("id") or ref.key
        return RemoteStatus(found_id, stage, said, json.dumps(answer), answer.get("url", ""), marker=ref.key)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        return [status for marker in sought if (status := last_attempt(marker, lambda key: self.look(Ref("", key))))]

    def _inspect(self, key: str, remote_id: str) -> dict[str, str]:
        try:
            return self._ask("inspect", {"key": key, "id": remote_id}, needs="state")
        except Invalid as error:  # A question that was refused is no verdict on the book.
            raise Transient(str(error), raw=error.raw) from error

    def _ask(
        self,
        verb: str,
        request: dict[str, Any],
        *,
        needs: str,
        garbled: type[Failure] = Transient,
        timeout: timedelta | None = None,
    ) -> dict[str, str]:
        settings, context = self._settings, self._context
        finished = run_program(
            [*settings.command, verb],
            request,
            cwd=context.folder,
            timeout=timeout or settings.timeout,
            hidden_env=context.hidden_env,
            pass_env=settings.pass_env,
        )
        raw, given = finished.masked(finished.stdout)[-2000:], finished.answer() or {}
        answer = {name: str(value) for name, value in given.items() if type(value) in (str, int)}
        answer |= {name: finished.masked(answer[name]) for name in answer.keys() - {"id", "url", "account"}}
        if answer.get("error") in _ERRORS and finished.code >= 0:
            raise _ERRORS[answer["error"]](
                f"The store's `{verb}` says: {answer.get('detail', answer['error'])[:400]}", raw=raw
            )
        if finished.code or "error" in answer or not answer.get(needs):
            ending = finished.complaint() if finished.code else f"its answer has no {needs}"
            raise garbled(f"The store's `{verb}` did not finish ({ending}).", raw=raw)
        return answer
