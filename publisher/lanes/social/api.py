"""Calls to a relay or to Instagram: sending a video, reading the answer, and deciding whether a post may be out."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from core.clock import Clock
from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Unknown, Wait
from core.remote.deadline import Deadline
from core.remote.service_settings import ServiceKey
from publisher.lanes.social.settings import SocialSettings

if TYPE_CHECKING:
    import requests

    from core.remote.service import ServiceClient, ServiceReply

_CONNECT_SECONDS = 10
_CHARACTERS_KEPT_AS_EVIDENCE = 2000
# An upload that publishes nothing gets the lane's `timeout`, and as long again as the file takes at this speed.
_SLOWEST_BYTES_A_SECOND = 20_000


@dataclass(frozen=True)
class LooseJson:
    """A part of a service's answer, in which anything may be missing or of another type. Reading it never raises."""

    value: object = None

    def __getitem__(self, name: str) -> LooseJson:
        return LooseJson(self.value.get(name) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator[LooseJson]:
        return map(LooseJson, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    def where(self, name: str, text: str) -> LooseJson:
        """Return the first item of a list whose field `name` has this text."""
        return next((item for item in self if item[name].text == text), LooseJson())

    @property
    def text(self) -> str:
        return str(self.value) if type(self.value) in (str, int) else ""

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self]

    @property
    def number(self) -> int | None:
        """The value as a whole number, which may be negative, as some of Instagram's error codes are."""
        return int(self.text) if self.text.removeprefix("-").isdecimal() else None

    @property
    def count(self) -> int | None:
        return int(self.text) if self.text.isdecimal() else None

    @property
    def link(self) -> str:
        """The value if it is a link. A service may put a sentence in a link's place."""
        is_link = self.text.startswith("https://") and len(self.text.split()) == 1
        return self.text if is_link else ""

    @property
    def raw(self) -> str:
        if self.value is None:
            return ""
        return json.dumps(self.value, ensure_ascii=False)[:_CHARACTERS_KEPT_AS_EVIDENCE]


class FormFile(NamedTuple):
    """A small file that goes in a form beside the video."""

    name: str
    content: bytes
    content_type: str


class VideoBody:
    """A request's body that is read from disk as it is sent. `progress` may raise, to break the request off."""

    def __init__(self, source: Any, size: int, content_type: str, progress: Progress) -> None:
        self.content_type = content_type
        self.progress = progress
        self._source = source
        self._size = size
        self._bytes_read = 0

    def __len__(self) -> int:
        return self._size

    def read(self, size: int = -1) -> bytes:
        block: bytes = self._source.read(size)
        if block:
            # A block counts as sent only once `progress` has let it go.
            self.progress(self._bytes_read + len(block), self._size)
            self._bytes_read += len(block)
        return block

    @property
    def is_sent(self) -> bool:
        return self._bytes_read >= self._size


@contextmanager
def video_body(file: Path, progress: Progress, field: str = "", form: Mapping[str, Any] = {}) -> Iterator[VideoBody]:
    """Open the file as a body. With `field`, the body is a multipart `form` that has the file under that name."""
    from requests_toolbelt import MultipartEncoder

    with file.open("rb") as video:
        if field:
            encoder = MultipartEncoder([*_form_pairs(form), (field, ("video.mp4", video, "video/mp4"))])
            yield VideoBody(encoder, encoder.len, encoder.content_type, progress)
        else:
            yield VideoBody(video, file.stat().st_size, "video/mp4", progress)


def _form_pairs(form: Mapping[str, Any]) -> Iterator[tuple[str, str | FormFile]]:
    for name, given in form.items():
        is_repeated = name.endswith("[]") and isinstance(given, list)
        values = given if is_repeated else [given]
        for value in values:
            yield name, value if isinstance(value, str | FormFile) else json.dumps(value)


def open_session() -> requests.Session:
    from core.remote.http import PlainSession

    return PlainSession()


class SocialApi:
    """The calls of one lane to its service. Each ends by a deadline, however slowly its bytes come."""

    def __init__(self, settings: SocialSettings, clock: Clock) -> None:
        self.name = settings.service
        self._settings = settings
        self._clock = clock
        self._key = ServiceKey(settings.key_env, settings.authorization)

    @property
    def key(self) -> str:
        return self._key.read(self.name)

    def ask(self, path: str, **query: str) -> LooseJson:
        """Make a GET request. A refused question says nothing about a post, so this never raises `Invalid`."""
        try:
            return self.call("GET", path, params=query)
        except Invalid as refusal:
            raise Transient(str(refusal), raw=refusal.raw) from refusal

    def call(self, method: str, path: str, **request: Any) -> LooseJson:
        """Make a request that is safe to repeat."""
        with self._sending(request, self._time_allowed(request.get("data"))):
            reply = self._client.exchange(method, path, **request)
        return self._accept(reply)

    def publish(self, path: str, time_left: timedelta, **request: Any) -> LooseJson:
        """Make the request that creates a post. Raise `Unknown` unless it is certain what became of it."""
        from core.remote.http import Unreached

        body = request.get("data")
        request["timeout"] = (_CONNECT_SECONDS, time_left.total_seconds())
        try:
            with self._sending(request, time_left):
                reply = self._client.exchange("POST", path, **request)
        except Transient as failure:
            was_cut_short = isinstance(body, VideoBody) and not body.is_sent
            if isinstance(failure, Unreached) or was_cut_short:
                raise
            raise Unknown(str(failure)) from failure
        try:
            return self._accept(reply)
        except Failure as refusal:
            if self.proves_nothing_went_out(refusal, LooseJson(reply.data_without_key)):
                raise
            raise Unknown(str(refusal), raw=refusal.raw) from refusal

    def upload(self, method: str, url: str, body: VideoBody, headers: Mapping[str, str] = {}) -> None:
        """Send a video to an address that the service gave. That may be signed, so no message repeats it."""
        own_scheme = self._settings.url.partition("//")[0] + "//"
        if not url.startswith(("https://", own_scheme)):
            raise Transient(f"{self.name} gave no safe address to upload to.")
        request: dict[str, Any] = {"data": body, "headers": headers}
        with self._sending(request, self._time_allowed(body)):
            reply = self._client.exchange_without_key(method, url, **request)
        if reply.status == 413:
            raise Invalid(f"The video is larger than {self.name} takes on this plan.")
        if not reply.is_success:
            why = LooseJson(reply.data_without_key)["debug_info"]["message"].text[:300]
            raise Transient(f"The upload to {self.name} was not taken (HTTP {reply.status}). {why}".strip())

    def refusal(self, status: int, answer: LooseJson, wait: timedelta) -> Failure:
        """Return the failure that an error stands for. `wait` is the pause that the service asked for, if any."""
        message = answer["message"]
        words = message.text or "; ".join(message.texts) or answer["msg"].text or answer["error"].text
        said = f"{self.name} says: {words[:400] or 'no'} (HTTP {status})."
        raw = answer.raw
        if status == 429:
            return Wait(said, until=self._clock.now() + wait if wait else None, raw=raw)
        if status == 401:
            return NeedsPerson(f"{said} Put a current key in {self._settings.key_env}, and restart sheetcast.", raw=raw)
        if status == 413 and not words:
            # A web page in place of the service's own JSON comes from a proxy.
            return Invalid(
                f"The file is too large for the server in front of {self.name} (HTTP 413). Use a smaller one, "
                "or have that server's limit on uploads raised, which in nginx is client_max_body_size."
            )
        if status in (400, 413, 415, 422):
            return Invalid(said, raw=raw)
        if status in (408, 409) or status >= 500:
            return Transient(said, raw=raw)
        if status in (402, 403):
            return NeedsPerson(f"{said} Check the plan and the account there.", raw=raw)
        return NeedsPerson(f"{said} Check the lane's settings.", raw=raw)

    def proves_nothing_went_out(self, refusal: Failure, answer: LooseJson) -> bool:
        """Tell whether this refusal of the publishing call is certain. A proxy's error page may hide a post."""
        if isinstance(refusal, Transient):
            return False
        return bool(answer) or isinstance(refusal, Wait | Invalid)

    @cached_property
    def _client(self) -> ServiceClient:
        from core.remote.service import ServiceClient

        def refusal(status: int, reply: ServiceReply) -> Failure:
            return self.refusal(status, LooseJson(reply.data_without_key), timedelta(seconds=reply.retry_after))

        return ServiceClient(self._settings.url, self._key, refusal, name=self.name, session=open_session())

    def _time_allowed(self, body: object) -> timedelta:
        size = len(body) if isinstance(body, VideoBody) else 0
        return self._settings.timeout + timedelta(seconds=size // _SLOWEST_BYTES_A_SECOND)

    def _sending(self, request: dict[str, Any], time_allowed: timedelta) -> Deadline:
        """Return the deadline to send this request under. A video in the request is made to keep to it too."""
        deadline = Deadline(self._clock, time_allowed, f"The call to {self.name}")
        body = request.get("data")
        if isinstance(body, VideoBody):
            body.progress = deadline.watching(body.progress)
            request["headers"] = {**request.get("headers", {}), "Content-Type": body.content_type}
        return deadline

    def _accept(self, reply: ServiceReply) -> LooseJson:
        answer = self._client.accept(reply).data_without_key
        if answer is None:
            raise Transient(f"{self.name} gave an answer that can't be read. If that lasts, check the lane's `url`.")
        return LooseJson(answer)
