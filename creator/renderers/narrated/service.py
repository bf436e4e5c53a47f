"""Calls to a writer, a voice or a source of pictures. Each key goes to its own service and nowhere else."""

import json
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from core.clock import TRIES, Clock, retry
from core.media.download import follow_from, save_link
from core.model.content import no_progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Wait
from core.remote.http import PlainSession, asked_wait, is_passing, read_body, send, without_key
from core.remote.service_settings import require_safe_for_a_key
from creator.renderers.narrated.settings import ServiceSettings

_TIMEOUT = (10, 600)
"""A model may think for minutes, and a call that is given up is paid for all the same."""
_MOST_BYTES = 64 << 20
_LARGEST_FILE = 500 << 20
_TRIES_WHEN_BUSY = 8
_AGENT = {"User-Agent": "sheetcast"}  # Pexels refuses Python's own.
_KEY_HEADERS = {"elevenlabs": ("xi-api-key", ""), "pexels": ("Authorization", "")}
_SPENT = re.compile("insufficient_quota|quota_exceeded|credit_balance|spend_limit|billing_hard_limit")
_FLAGGED = re.compile("moderation|flagged|content_policy")


class Refused(Invalid):
    """The service won't do this one request. `raw` has its words."""


class _NotFound(NeedsPerson):
    """The service doesn't know the path or the model."""


class _Declined(Transient):
    """The service answered that it did nothing, so asking again costs nothing."""


class _Busy(_Declined):
    """It asks for fewer calls."""


class Service:
    def __init__(self, settings: ServiceSettings, clock: Clock) -> None:
        self.settings, self._clock = settings, clock
        self.host = urlsplit(settings.address).hostname or ""

    def get(self, path: str, **query: str | int) -> Any:
        return self._parsed(self.call("GET", path, params=query))

    def post(self, path: str, body: dict[str, Any]) -> Any:
        return self._parsed(self.call("POST", path, json=body))

    def call(self, method: str, path: str, **options: Any) -> bytes:
        try:
            return retry(
                lambda: self._exchange(method, path, options),
                self._clock,
                on=_Declined,
                tries=lambda failure: _TRIES_WHEN_BUSY if isinstance(failure, _Busy) else TRIES,
                wait=1,
            )
        except _Busy as busy:
            raise Wait(str(busy), until=self._clock.now() + timedelta(seconds=busy.retry_after)) from busy

    def download(self, link: str, folder: Path) -> Path:
        """With no key."""
        with PlainSession() as session:
            session.headers.update(_AGENT)
            return save_link(follow_from(self.settings.address, session, link), folder, _LARGEST_FILE, no_progress)

    def check_model(self) -> str:
        """For a server that is compatible with OpenAI's. Listing its models is free."""
        wanted = self.settings.model or ""
        try:
            models = self.get("/models")["data"]
            # llama.cpp serves its one model under any name, and others add a tag or a prefix to theirs.
            found = any(wanted in model["id"] or model.get("owned_by") == "llamacpp" for model in models)
        except (Refused, _NotFound, LookupError, TypeError):
            return f"{self.host} answers, but lists no models: only `sheetcast preview` can tell if `url` is right"
        if not found:
            some = self.quote(", ".join(str(model["id"]) for model in models))
            raise NeedsPerson(f"{self.host} has no model {wanted}. Correct `model` in {self.settings.table}: {some}")
        return f"{wanted} at {self.host}"

    def quote(self, words: str) -> str:
        """The service's words, short and without the key."""
        return " ".join(without_key(words, self._key())[:4000].split())[:300]

    def _key(self) -> str:
        return os.environ.get(self.settings.key_env, "").strip()

    def _headers(self) -> dict[str, str]:
        if not (key := self._key()):
            return _AGENT
        if not re.fullmatch(r"[!-~]+", key):
            raise NeedsPerson(f"{self.settings.key_env} should hold the key for {self.host}, and nothing else.")
        try:
            require_safe_for_a_key(self.settings.address)
        except ValueError as unsafe:
            raise NeedsPerson(f"In {self.settings.table}, {unsafe}.") from None
        name, scheme = _KEY_HEADERS.get(self.settings.kind, ("Authorization", "Bearer "))
        return _AGENT | {name: scheme + key}

    def _exchange(self, method: str, path: str, options: dict[str, Any]) -> bytes:
        url = self.settings.address + path
        with (
            PlainSession() as session,
            send(session, method, url, headers=self._headers(), timeout=_TIMEOUT, stream=True, **options) as response,
        ):
            content = read_body(response, self.host, _MOST_BYTES)
        if content is None:
            raise Transient(f"The answer of {self.host} is too long.")
        if not 200 <= response.status_code < 300:
            raise self._failure(response.status_code, content.decode(errors="replace"), asked_wait(response))
        return content

    def _parsed(self, content: bytes) -> Any:
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise Transient(f"The answer of {self.host} is not JSON. Check `url` in {self.settings.table}.") from error
        # OpenRouter reports some errors under HTTP 200.
        if isinstance(reply, dict) and (problem := reply.get("error")):
            code = problem.get("code") if isinstance(problem, dict) else None
            raise self._failure(code if isinstance(code, int) else 502, json.dumps(reply))
        return reply

    def _failure(self, status: int, text: str, wait: float = 0) -> Failure:
        host, table, variable, plain = self.host, self.settings.table, self.settings.key_env, text.lower()
        # A refused key is often quoted back in part, so those words are never passed on.
        if status == 402 or _SPENT.search(plain):
            return NeedsPerson(f"The credit at {host} is used up, or the plan lacks what {table} asks for.")
        if status == 401 or (status == 403 and not _FLAGGED.search(plain)) or (status == 400 and "api key" in plain):
            if not self._key():
                return NeedsPerson(f"{host} needs a key. Set the environment variable {variable}.")
            return NeedsPerson(f"{host} refuses the key (HTTP {status}). Check the environment variable {variable}.")
        said = f"HTTP {status}: {self.quote(_message(text))}".removesuffix(": ")
        if status == 429:
            return _Busy(f"{host} asks for fewer calls ({said}). Rendering carries on by itself.", retry_after=wait)
        if is_passing(status):
            return _Declined(f"{host} is having trouble ({said}).", retry_after=wait)
        if status < 400:
            return NeedsPerson(f"{host} redirects its calls. Set `url` in {table} to its final address.")
        if "model_not_found" in plain or (status in (404, 405) and "voice" not in plain):
            return _NotFound(f"{host} has no such model or address. Check {table}. ({said})")
        return Refused(f"{host} refused the request ({said}).", raw=self.quote(text))


def _message(text: str) -> str:
    found = re.search(r'"(?:message|msg)":\s*"((?:[^"\\]|\\.)*)"', text[:4000])
    return found[1] if found else text
