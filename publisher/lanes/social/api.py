"""Calls to a service that takes a key in a header. The key goes to that service alone, and is cut from its replies."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from core.clock import Clock
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Unknown, Wait
from publisher.lanes.social.body import Body
from publisher.lanes.social.reply import Reply
from publisher.lanes.social.settings import SocialSettings

if TYPE_CHECKING:
    import requests

_CONNECT_SECONDS = 10


def open_session() -> requests.Session:
    from core.remote.http import PlainSession

    return PlainSession()


class Api:
    def __init__(self, settings: SocialSettings, clock: Clock) -> None:
        self._settings, self._clock, self.name = settings, clock, settings.service

    @cached_property
    def key(self) -> str:
        variable = self._settings.key_env
        if not re.fullmatch(r"[!#-\[\]-~]+", key := os.environ.get(variable, "").strip()):
            raise NeedsPerson(f"Set {variable} to the key from {self.name}{', and nothing else' * bool(key)}.")
        return key

    @cached_property
    def _session(self) -> requests.Session:
        return open_session()

    def ask(self, path: str, **query: str) -> Reply:
        """A question that is refused is no verdict on a post, so it never raises `Invalid`."""
        try:
            return self.call("GET", path, params=query)
        except Invalid as refusal:
            raise Transient(str(refusal), raw=refusal.raw) from refusal

    def call(self, method: str, path: str, **request: Any) -> Reply:
        """For what is safe to repeat."""
        return self._accepted(self._exchange(method, self._settings.url + path, self._signed(request)))

    def publish(self, path: str, time_left: timedelta, **request: Any) -> Reply:
        """For the call that makes a post. Raises `Unknown` unless it is sure what became of it."""
        from core.remote.http import Unreached

        seconds, body = time_left.total_seconds(), request.get("data")
        request = self._signed(request) | {"timeout": (min(_CONNECT_SECONDS, seconds), seconds)}
        try:
            response = self._exchange("POST", self._settings.url + path, request)
        except Transient as failure:
            if isinstance(failure, Unreached) or (isinstance(body, Body) and not body.is_sent):
                raise
            raise Unknown(str(failure)) from failure
        try:
            return self._accepted(response)
        except Failure as refusal:
            if self.did_nothing(refusal, self._read(response)):
                raise
            raise Unknown(str(refusal), raw=refusal.raw) from refusal

    def upload(self, method: str, url: str, body: Body, headers: Mapping[str, str] = {}) -> None:
        """To an address that the service gave. It may be signed, so neither it nor the answer's text is kept."""
        if not url.startswith(("https://", self._settings.url.partition("//")[0] + "//")):
            raise Transient(f"{self.name} gave no safe address to upload to.")
        response = self._exchange(method, url, {"data": body, "headers": headers})
        if response.status_code == 413:
            raise Invalid(f"The video is larger than {self.name} takes on this plan.")
        if response.status_code >= 300:
            why = self._read(response)["debug_info"]["message"].text[:300]
            raise Transient(f"The upload to {self.name} was not taken (HTTP {response.status_code}). {why}".strip())

    def refusal(self, status: int, reply: Reply, wait: timedelta) -> Failure:
        """What an answer that is no success calls for."""
        words = reply["message"].text or "; ".join(reply["message"].texts) or reply["msg"].text or reply["error"].text
        said, raw = f"{self.name} says: {words[:400] or 'no'} (HTTP {status}).", reply.raw
        if status == 429:
            return Wait(said, until=self._clock.now() + wait if wait else None, raw=raw)
        if status == 401:
            return NeedsPerson(f"{said} Put a current key in {self._settings.key_env}, and restart sheetcast.", raw=raw)
        if status in (400, 413, 415, 422):
            return Invalid(said, raw=raw)
        if status in (408, 409) or status >= 500:
            return Transient(said, raw=raw)
        advice = "Check the plan and the account there" if status in (402, 403) else "Check the lane's settings"
        return NeedsPerson(f"{said} {advice}.", raw=raw)

    def did_nothing(self, refusal: Failure, reply: Reply) -> bool:
        """Whether this answer to the publishing call shows that nothing went out. Only the service's own can."""
        return not isinstance(refusal, Transient) and (bool(reply) or isinstance(refusal, Wait | Invalid))

    def _signed(self, request: Mapping[str, Any]) -> dict[str, Any]:
        return {**request, "headers": {**request.get("headers", {}), **self._settings.authorization(self.key)}}

    def _exchange(self, method: str, url: str, request: dict[str, Any]) -> requests.Response:
        from core.remote.http import send

        if isinstance(body := request.get("data"), Body):
            request["headers"] = {**request["headers"], **body.headers}
        return send(self._session, method, url, **request)

    def _accepted(self, response: requests.Response) -> Reply:
        from core.remote.http import asked_wait

        reply = self._read(response)
        if not 200 <= response.status_code < 300:
            raise self.refusal(response.status_code, reply, timedelta(seconds=asked_wait(response)))
        if reply.value is None:
            raise Transient(f"{self.name} gave an answer that can't be read. If that lasts, check the lane's `url`.")
        return reply

    def _read(self, response: requests.Response) -> Reply:
        try:
            return Reply(json.loads(json.dumps(response.json()).replace(self.key, "***")))
        except ValueError:
            return Reply()
