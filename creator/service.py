"""Calls to a writer, a voice or a source of pictures, and what their refusals mean.

These services use the same statuses for different things, so a refusal is classed by its words as well. The main
question is whose fault it is: that of one row, which then fails, or that of the account or the settings, which stops
rendering and fails no row.
"""

import re
from datetime import timedelta
from pathlib import Path
from typing import Any

from core.clock import TRIES, Clock, retry
from core.media.download import follow_from, save_link
from core.model.content import no_progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Wait
from core.remote.deadline import current_deadline
from core.remote.http import PlainSession, is_passing
from core.remote.service import ServiceClient, ServiceReply
from creator.service_settings import ModelServiceSettings

_TIMEOUT = (10, 600)
"""A model may think for minutes, and a call that is given up is paid for all the same."""
_LONGEST_REPLY_BYTES = 64 << 20
_LARGEST_FILE_BYTES = 500 << 20
_TRIES_WHEN_BUSY = 8
_LONGEST_BACKOFF_SECONDS = 32
_USER_AGENT = {"User-Agent": "sheetcast"}  # Pexels refuses Python's own.

# Each is searched for in the lower-cased body of a refusal.
_CREDIT_SPENT = re.compile("insufficient_quota|quota_exceeded|credit_balance|spend_limit|billing_hard_limit")
_REGION_BARRED = re.compile("failed_precondition|unsupported_country|location is not supported")
_BAD_KEY = re.compile("api[ _]key")
_CONTENT_FLAGGED = re.compile("moderation|flagged|content_policy")
_MODEL_GONE_BY_CODE = re.compile(r'model_(not_found|decommissioned|deprecated)|"param":\s*"model"')
_MODEL_GONE_IN_WORDS = re.compile(
    r'(not a valid|invalid|unknown) model|model[^"]{0,100}(does not exist|not found|retired|no longer available)'
)
_SETTING_REFUSED = re.compile(r'"param":\s*"(size|speed)"')
_STATUS_BY_WORDS = {
    re.compile("rate_limit|resource_exhausted|too_many"): 429,
    _BAD_KEY: 401,
    _CONTENT_FLAGGED: 403,
    re.compile("invalid_request|invalid_value|invalid_argument"): 400,
}


class RefusedByService(Invalid):
    """The service won't do this one request. `raw` has its words."""


class NoSuchModelOrPath(NeedsPerson):
    """The service doesn't know the model or the path."""


class KeyLacksPermission(NeedsPerson):
    """The key is good, but may not do this."""


class _NothingDone(Transient):
    """The service answered that it did nothing, so asking again costs nothing."""


class _TooManyCalls(_NothingDone):
    """The service asks for fewer calls."""


class ModelService:
    """A writer, a voice or a source of pictures. It may be called from several threads."""

    def __init__(self, settings: ModelServiceSettings, clock: Clock) -> None:
        self.settings = settings
        self._clock = clock
        self._client = ServiceClient(
            settings.address,
            settings.key,
            self._refusal,
            headers=_USER_AGENT,
            timeout=_TIMEOUT,
            longest_reply_bytes=_LONGEST_REPLY_BYTES,
        )
        self.host = self._client.name

    def get(self, path: str, **query: str | int) -> Any:
        return self._json_of(self.call("GET", path, params=query))

    def post(self, path: str, body: dict[str, Any]) -> Any:
        return self._json_of(self.call("POST", path, json=body))

    def call(self, method: str, path: str, **request: Any) -> ServiceReply:
        """Return a successful reply. The request is repeated only after the service has said that it did nothing."""

        def ask() -> ServiceReply:
            reply = self._client.call(method, path, **request)
            if status := _status_of_error_in_body(reply):
                raise self._refusal(status, reply)
            return reply

        try:
            return retry(ask, self._clock, on=_NothingDone, tries=_tries_allowed, wait=1)
        except _TooManyCalls as busy:
            raise Wait(str(busy), until=self._clock.now() + timedelta(seconds=busy.retry_after)) from busy

    def download(self, link: str, folder: Path) -> Path:
        """Save a file that the service linked to. The key is not sent."""
        with PlainSession() as session:
            session.headers.update(_USER_AGENT)
            response = follow_from(self.settings.address, session, link)
            return save_link(response, folder, _LARGEST_FILE_BYTES, no_progress)

    def check_model(self) -> str:
        """Look for the model on a server that is compatible with OpenAI's. Listing its models is free."""
        wanted = self.settings.model or ""
        try:
            models = self.get("/models")["data"]
            # llama.cpp serves its one model under any name, and others add a tag or a prefix to theirs.
            is_listed = any(wanted in model["id"] or model.get("owned_by") == "llamacpp" for model in models)
        except (RefusedByService, NoSuchModelOrPath, LookupError, TypeError):
            return f"{self.host} answers, but lists no models: only `sheetcast preview` can tell if `url` is right"
        if not is_listed:
            listed = self.quote(", ".join(str(model["id"]) for model in models))
            advice = f"Correct `model` in {self.settings.table}: {listed}"
            raise NeedsPerson(self._with_end_date(f"{self.host} has no model {wanted}. {advice}"))
        return self._with_end_date(f"{wanted} at {self.host}")

    def quote(self, words: str) -> str:
        """Make the service's words fit for a message."""
        return self._client.quote(words)

    def _with_end_date(self, message: str) -> str:
        notice = self.settings.end_date_notice
        return f"{message.removesuffix('.')}. {notice}" if notice else message

    def _json_of(self, reply: ServiceReply) -> Any:
        if reply.data is None:
            raise Transient(f"The answer of {self.host} is not JSON. Check `url` in {self.settings.table}.")
        return reply.data

    def _refusal(self, status: int, reply: ServiceReply) -> Failure:
        if failure := self._fault_of_account(status, reply) or self._fault_of_settings(status, reply):
            return failure
        quoted = self._summary(status, reply)
        if status == 429:
            message = f"{self.host} asks for fewer calls ({quoted}). Rendering carries on by itself."
            return _TooManyCalls(message, retry_after=reply.retry_after)
        if is_passing(status) or status == 409:
            return _NothingDone(f"{self.host} is having trouble ({quoted}).", retry_after=reply.retry_after)
        return RefusedByService(f"{self.host} refused the request ({quoted}).", raw=self.quote(reply.text))

    def _fault_of_account(self, status: int, reply: ServiceReply) -> NeedsPerson | None:
        """Recognise spent credit, a barred region, and trouble with the key."""
        host, words = self.host, reply.text.lower()
        # ElevenLabs answers 402 for a voice that the plan lacks, which may be only one row's choice.
        is_unpaid = status == 402 and not (self.settings.kind == "elevenlabs" and "voice" in words)
        if is_unpaid or _CREDIT_SPENT.search(words):
            return NeedsPerson(
                f"The credit at {host} is used up, or the plan lacks what {self.settings.table} asks for."
            )
        if _REGION_BARRED.search(words):
            return NeedsPerson(
                f"{host} doesn't serve this region or this account ({self._summary(status, reply)}). "
                f"Look at your account there, or choose another service in {self.settings.table}."
            )
        is_forbidden = status == 403 and not (_CONTENT_FLAGGED.search(words) or _MODEL_GONE_BY_CODE.search(words))
        is_bad_key = status == 400 and _BAD_KEY.search(words)  # Gemini answers so.
        if status == 401 or is_forbidden or is_bad_key:
            return self._trouble_with_key(status, reply)
        return None

    def _trouble_with_key(self, status: int, reply: ServiceReply) -> NeedsPerson:
        host, variable = self.host, self.settings.key_env
        if not self.settings.key.as_set():
            return NeedsPerson(f"{host} needs a key. Set the environment variable {variable}.")
        # A refused key is often quoted back in part, so only the reason's code is passed on, and never its words.
        reason = _elevenlabs_reason(reply)
        if reason == "missing_permissions":
            return KeyLacksPermission(
                f"The key in {variable} lacks a permission at {host} ({reason}). Allow it to speak and to read voices."
            )
        if reason and "api_key" not in reason:
            return NeedsPerson(f"{host} won't serve the account (HTTP {status}: {reason}). Look at your plan there.")
        return NeedsPerson(f"{host} refuses the key (HTTP {status}). Check the environment variable {variable}.")

    def _fault_of_settings(self, status: int, reply: ServiceReply) -> NeedsPerson | None:
        """Recognise a wrong address, a wrong or retired model, and a setting that the model doesn't take."""
        host, table, words = self.host, self.settings.table, reply.text.lower()
        if is_passing(status) and not _MODEL_GONE_BY_CODE.search(words):
            return None
        if status < 400:
            return NeedsPerson(f"{host} redirects its calls. Set `url` in {table} to its final address.")
        is_not_found = status in (404, 405, 410) or _MODEL_GONE_IN_WORDS.search(words)
        if _MODEL_GONE_BY_CODE.search(words) or (is_not_found and "voice" not in words):
            message = f"{host} has no such model or address ({self._summary(status, reply)}). Check {table}."
            return NoSuchModelOrPath(self._with_end_date(message))
        if _SETTING_REFUSED.search(words):
            return NeedsPerson(f"The model in {table} can't do what is asked ({self._summary(status, reply)}).")
        return None

    def _summary(self, status: int, reply: ServiceReply) -> str:
        """Return the status with the reply's own message, or with the start of its body if it has none."""
        message = re.search(r'"(?:message|msg)":\s*"((?:[^"\\]|\\.)*)"', reply.text[:4000])
        return f"HTTP {status}: {self.quote(message[1] if message else reply.text)}".removesuffix(": ")


def _tries_allowed(failure: Transient) -> int:
    deadline = current_deadline()
    if deadline and deadline.seconds_left() <= (failure.retry_after or _LONGEST_BACKOFF_SECONDS):
        return 1  # Waiting might end in a time-out, which would count against the row.
    return _TRIES_WHEN_BUSY if isinstance(failure, _TooManyCalls) else TRIES


def _status_of_error_in_body(reply: ServiceReply) -> int | None:
    """Return the HTTP status that stands for an error reported under HTTP 200, as gateways do, or None for no error."""
    match reply.data:
        # Gemini wraps its errors in a list, and OpenRouter may put one in the choice that it broke off.
        case {"error": error} | [{"error": error}, *_] | {"choices": [{"error": error}, *_]} if error:
            pass
        case _:
            return None
    details = error if isinstance(error, dict) else {}
    for name in ("code", "status"):
        if re.fullmatch(r"[45]\d\d", str(details.get(name)), re.ASCII):
            return int(details[name])
    words = str(error).lower().replace(" ", "_")
    return next((status for pattern, status in _STATUS_BY_WORDS.items() if pattern.search(words)), 502)


def _elevenlabs_reason(reply: ServiceReply) -> str:
    """Return the code that ElevenLabs gives for a refusal, such as `missing_permissions`, or else a blank."""
    match reply.data_without_key:
        case {"detail": {"status": str(reason)} | {"code": str(reason)}} if re.fullmatch("[a-z_]{1,60}", reason):
            return reason
    return ""
