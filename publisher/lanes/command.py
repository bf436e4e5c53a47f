"""A lane that is a program of the user's, for a store with no API.

Such a store takes a second submit for a second item, so nothing is submitted again without the program's proof.
"""

import json
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from core.adapters import AdapterContext
from core.model.content import Content, Media, Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Unknown, Wait
from core.model.objection import Objection
from core.process import run_program
from core.settings import PositiveDuration
from publisher.lanes.base import Finding, Item, Outcome, Post, Receipt, Ref, RemoteStatus, Stage, Trace
from publisher.lanes.protocols import DirectLane, Lane, Searchable, last_attempt
from publisher.lanes.settings import LaneSettings, wrong_kind, wrong_privacy

_ERRORS: dict[str, type[Failure]] = {"retry": Transient, "invalid": Invalid, "wait": Wait, "person": NeedsPerson}
_STAGES = {"processing": Stage.PROCESSING, "live": Stage.LIVE, "rejected": Stage.REJECTED}
# Secrets are masked in the other fields of an answer. These are compared or sent back, and masking would break them.
_KEPT_EXACTLY = ("id", "url", "account")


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

    def fit(self, content: Content, media: Media | None) -> Post | Objection:
        problem = wrong_kind(media, self.takes) or wrong_privacy(content.privacy, self.privacies)
        if problem:
            return problem
        return Post(content.title, content.description, content.tags, content.privacy or self.privacies[0])

    def secret_variables(self) -> Collection[str]:
        return self.pass_env

    def open(self, name: str, context: AdapterContext) -> Lane:
        return CommandLane(self, context)


class CommandLane(DirectLane, Searchable):
    def __init__(self, settings: CommandSettings, context: AdapterContext) -> None:
        super().__init__(context.clock, settings.timeout)
        self._settings = settings
        self._context = context

    def check_account(self) -> str:
        try:
            account = self._run("account", {}, needs="account")["account"]
        except Invalid as error:  # The trouble is the lane's, so it must fail no row.
            raise NeedsPerson(str(error), raw=error.raw) from error
        if account != self._settings.account:
            raise NeedsPerson(
                f"The store is signed in as {account!r}, and the settings say {self._settings.account!r}."
            )
        return f"signed in as {account}"

    def draft(self, item: Item, file: Path, progress: Progress) -> str:
        request = {"key": item.key, "row_id": item.row_id, "fields": dict(item.fields), "file": str(file.absolute())}
        return self._run("prepare", request | item.post.as_json(), needs="id")["id"]

    def post(self, item: Item, file: Path, handle: str, time_left: timedelta) -> Receipt:
        answer = self._run("submit", {"key": item.key, "id": handle}, needs="id", if_unclear=Unknown, timeout=time_left)
        return Receipt(answer["id"], answer.get("url", ""), json.dumps(answer))

    def find_post(self, trace: Trace) -> Finding:
        answer = self._inspect(trace.key, trace.handle or "")
        state = answer["state"]
        raw = json.dumps(answer)
        if state in _STAGES:
            receipt = Receipt(answer.get("id") or trace.handle or trace.key, answer.get("url", ""), raw)
            return Finding(Outcome.ARRIVED, f"The store has it ({state}).", raw, receipt)
        if state == "not_submitted":
            return Finding(Outcome.NEVER_ARRIVED, "The store proves that it never arrived.", raw)
        return Finding(Outcome.UNKNOWN, f"The store says {state[:40]!r}, which doesn't tell whether it arrived.", raw)

    def look(self, ref: Ref) -> RemoteStatus:
        answer = self._inspect(ref.key, ref.id)
        state = answer["state"]
        said = f"The store says {state[:40]}"
        detail = f"{said}: {answer['detail'][:400]}" if answer.get("detail") else f"{said}."
        found_id = ref.id or answer.get("id") or ref.key
        stage = _STAGES.get(state, Stage.MISSING)
        return RemoteStatus(found_id, stage, detail, json.dumps(answer), answer.get("url", ""), marker=ref.key)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        def look(key: str) -> RemoteStatus:
            return self.look(Ref("", key))

        found = (last_attempt(marker, look) for marker in sought)
        return [status for status in found if status]

    def _inspect(self, key: str, remote_id: str) -> dict[str, str]:
        try:
            return self._run("inspect", {"key": key, "id": remote_id}, needs="state")
        except Invalid as error:  # A refused question says nothing about the item.
            raise Transient(str(error), raw=error.raw) from error

    def _run(
        self,
        verb: str,
        request: dict[str, Any],
        *,
        needs: str,
        if_unclear: type[Failure] = Transient,
        timeout: timedelta | None = None,
    ) -> dict[str, str]:
        """Run the program, and return its answer. Raise `if_unclear` if it fails, or its answer lacks `needs`."""
        finished = run_program(
            [*self._settings.command, verb],
            request,
            cwd=self._context.folder,
            timeout=timeout or self._settings.timeout,
            hidden_env=self._context.hidden_env,
            pass_env=self._settings.pass_env,
        )
        raw = finished.masked(finished.stdout)[-2000:]
        answer = {}
        for name, value in (finished.answer() or {}).items():
            if type(value) in (str, int):
                answer[name] = str(value) if name in _KEPT_EXACTLY else finished.masked(str(value))
        error = answer.get("error")
        was_killed = finished.code < 0
        if error in _ERRORS and not was_killed:
            raise _ERRORS[error](f"The store's `{verb}` says: {answer.get('detail', error)[:400]}", raw=raw)
        if finished.code or error is not None or not answer.get(needs):
            ending = finished.complaint() if finished.code else f"its answer has no {needs}"
            raise if_unclear(f"The store's `{verb}` did not finish ({ending}).", raw=raw)
        return answer
