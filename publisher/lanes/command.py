"""A lane that is a program of the user's, for a store with no API. A second click there is a second book."""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from core.adapters import AdapterContext
from core.model.content import Progress
from core.model.failures import Failure, Invalid, Misconfigured, NeedsPerson, Transient, Unknown, Wait
from core.process import child_environment, run_program
from core.settings import PositiveDuration
from publisher.lanes.base import (
    Finding,
    Item,
    Lane,
    LaneSettings,
    Outcome,
    Receipt,
    RemoteStatus,
    Stage,
    Trace,
)

_ERRORS: dict[str, type[Failure]] = {"retry": Transient, "invalid": Invalid, "wait": Wait, "person": NeedsPerson}
_STAGES = {"processing": Stage.PROCESSING, "live": Stage.LIVE, "rejected": Stage.REJECTED}
_MOST_ATTEMPTS = 10


class CommandSettings(LaneSettings):
    staged = False

    kind: Literal["command"]
    command: list[str] = Field(min_length=1)
    account: str = Field(min_length=1)
    store: str = ""
    timeout: PositiveDuration = timedelta(minutes=10)
    takes: list[Literal["video", "audio", "folder"]] = Field(default=["video", "audio", "folder"], min_length=1)
    pass_env: list[str] = Field(default_factory=list)

    @property
    def destination(self) -> str:
        return f"command:{self.store}:{self.account}" if self.store else f"command:{self.account}"

    def accepts(self) -> frozenset[str]:
        return frozenset(self.takes)

    def open(self, name: str, context: AdapterContext) -> Lane:
        return CommandLane(self, context)


class CommandLane(Lane):
    public_on_submit = True

    def __init__(self, settings: CommandSettings, context: AdapterContext) -> None:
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

    def prepare(self, item: Item, file: Path) -> str:
        content = item.content
        request = {"key": item.key, "row_id": item.row_id, "title": content.title, "fields": dict(content.fields)}
        request |= {"file": str(file.absolute()), "description": content.description}
        return self._ask("prepare", {**request, "tags": content.tags}, needs="id")["id"]

    def submit(
        self, item: Item, file: Path, handle: str, checkpoint: Callable[[], None], progress: Progress, *, resume: bool
    ) -> Receipt:
        clock = self._context.clock
        deadline = clock.now() + self._settings.timeout
        checkpoint()
        # The time-out runs from before the checkpoint, so a worker that froze there can't click after a replay.
        if (left := deadline - clock.now()) <= timedelta(0):
            raise Transient("The submit's time ran out before it began.")
        answer = self._ask("submit", {"key": item.key, "id": handle}, needs="id", garbled=Unknown, timeout=left)
        return Receipt(answer["id"], answer.get("url", ""), json.dumps(answer))

    def inspect(self, trace: Trace) -> Finding:
        if trace.sealed_at is None:
            return Finding(Outcome.NEVER_ARRIVED, "No submit was ever authorised.")
        # Read before asking: the proof counts only if it was given after the submit's time was up.
        too_soon = self._context.clock.now() <= trace.sealed_at + self._settings.timeout
        answer = self._inspect(trace.key, trace.handle or "")
        state, raw = answer["state"], json.dumps(answer)
        if state in _STAGES:
            receipt = Receipt(answer.get("id") or trace.handle or trace.key, answer.get("url", ""), raw)
            return Finding(Outcome.ARRIVED, f"The store has it ({state}).", raw, receipt)
        if state != "not_submitted":
            return Finding(
                Outcome.UNKNOWN, f"The store says {state[:40]!r}, which doesn't prove that no submit arrived.", raw
            )
        if trace.handle is None:
            return Finding(
                Outcome.UNKNOWN,
                "The store has no submit under this key, but the lost ledger may have used another.",
                raw,
            )
        if too_soon:
            return Finding(Outcome.UNKNOWN, "The store has no submit yet, but one may still be on its way.", raw)
        return Finding(Outcome.NEVER_ARRIVED, "The store proves that no submit arrived.", raw)

    def look(self, key: str, remote_id: str, privacy: str) -> RemoteStatus:
        answer = self._inspect(key, remote_id)
        stage, detail = _STAGES.get(answer["state"], Stage.MISSING), answer.get("detail", "")
        said = f"The store says {answer['state'][:40]}" + (f": {detail[:400]}" if detail else ".")
        found_id = remote_id or answer.get("id") or key
        return RemoteStatus(found_id, stage, said, json.dumps(answer), answer.get("url", ""), marker=key)

    def find(self, markers: Collection[str], sought: Collection[str]) -> list[RemoteStatus]:
        return [standing for marker in sought if (standing := self._last_attempt(marker))]

    def _last_attempt(self, marker: str) -> RemoteStatus | None:
        """A rejected item may have been sent again under its next key."""
        last = None
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            standing = self.look(marker if attempt == 1 else f"{marker}-{attempt}", "", "")
            if standing.stage is not Stage.MISSING:
                last = replace(standing, marker=marker, attempt=attempt)
            if standing.stage is not Stage.REJECTED:
                break
        return last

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
        env = child_environment(context.hidden_env, settings.pass_env)
        try:
            finished = run_program(
                [*settings.command, verb],
                request,
                cwd=context.folder,
                timeout=timeout or settings.timeout,
                env=env,
                secret_names=settings.pass_env,
            )
        except Misconfigured as error:
            raise NeedsPerson(str(error)) from error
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
