"""The resumable upload, with its session opened apart from its first byte so that it can be committed first."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import requests

from core.model.content import Progress
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Unknown, Wait
from core.remote.google import reason_of
from publisher.lanes.base import Finding, Outcome, Receipt
from publisher.lanes.youtube.api import Json, YouTubeApi, resource
from publisher.lanes.youtube.rules import watch_url

CHUNK = 64 << 20
"""A multiple of 256 KiB. It is streamed, so its size costs no memory."""
_BLOCK = 1 << 20


@dataclass(frozen=True)
class _Chunk:
    """A request body that can be read again, as it is after a token is refreshed."""

    file: BinaryIO
    start: int
    end: int
    report: Callable[[int], None]

    def __len__(self) -> int:
        return self.end - self.start

    def __iter__(self) -> Iterator[bytes]:
        position = self.file.seek(self.start)
        while position < self.end:
            if not (block := self.file.read(min(_BLOCK, self.end - position))):
                raise Transient("The file shrank while it was being sent.")
            yield block
            self.report(position := position + len(block))


class Uploader:
    def __init__(self, api: YouTubeApi) -> None:
        self._api = api

    def open(self, body: Json, file: Path, *, notify: bool) -> str:
        """Returns the session's address. An opening whose reply is lost leaves no video."""
        from googleapiclient.http import MediaInMemoryUpload

        media = MediaInMemoryUpload(b"", mimetype="video/*", resumable=True)
        request = resource("videos").insert(
            part="snippet,status", body=body, notifySubscribers=notify, media_body=media
        )
        announced = {"X-Upload-Content-Length": str(file.stat().st_size), "X-Upload-Content-Type": "video/*"}
        response = self._api.send(request, **announced)
        if response.ok and "Location" in response.headers:
            return response.headers["Location"]
        failure = self._api.refusal(response, uploading=True)
        if isinstance(failure, Invalid) and response.status_code == 403:  # About the channel, not this video.
            raise NeedsPerson(f"{failure} Check the channel's standing in YouTube Studio.", raw=failure.raw)
        raise failure

    def send(self, session: str, file: Path, seal: Callable[[], None], progress: Progress, resume: bool) -> Receipt:
        size = file.stat().st_size
        with file.open("rb") as source:
            response = self._put(session, f"*/{size}") if resume else None
            offset = -1
            while response is None or (response.status_code == 308 and offset < _stored(response) < size):
                offset = 0 if response is None else _stored(response)
                end = min(offset + CHUNK, size)
                if end == size:
                    seal()
                chunk = _Chunk(source, offset, end, lambda sent: progress(sent, size))
                response = self._put(session, f"{offset}-{end - 1}/{size}", chunk)
        if receipt := _receipt(response):
            return receipt
        failure = self._api.refusal(response, uploading=True)
        raise Unknown(str(failure), raw=failure.raw) from failure

    def _put(self, session: str, content_range: str, body: _Chunk | bytes = b"") -> requests.Response:
        try:
            return self._api.account.request(
                "PUT", session, data=body, headers={"Content-Range": f"bytes {content_range}"}
            )
        except Failure as failure:
            raise Unknown(str(failure), raw=failure.raw) from failure

    def ask(self, session: str, size: int | None) -> Finding | None:
        """What the session knows. None if it has expired, which proves nothing. Any other silence raises."""
        response = self._api.account.request(
            "PUT", session, data=b"", headers={"Content-Range": f"bytes */{size or '*'}"}
        )
        if receipt := _receipt(response):
            return Finding(Outcome.ARRIVED, "The upload had finished.", receipt.raw, receipt)
        if response.status_code == 308:
            return Finding(Outcome.UNFINISHED, f"YouTube has {_stored(response):,} bytes.", "HTTP 308")
        if response.status_code in (404, 410):
            return None
        failure = self._api.refusal(response, uploading=True)
        # A finished session repeats its last answer. Only a 400 is surely that, and not about this question.
        if response.status_code == 400 and reason_of(response)[0] and isinstance(failure, Invalid | Wait):
            return Finding(Outcome.NEVER_ARRIVED, "YouTube refused the upload.", failure.raw, refusal=failure)
        raise Transient(str(failure), raw=failure.raw) if isinstance(failure, Invalid) else failure


def _stored(response: requests.Response) -> int:
    last = response.headers.get("Range", "").rpartition("-")[2]
    return int(last) + 1 if last.isdecimal() else 0


def _receipt(response: requests.Response) -> Receipt | None:
    try:
        video_id = str(json.loads(response.content)["id"]) if response.status_code in (200, 201) else None
    except (ValueError, KeyError, TypeError):
        return None
    return Receipt(video_id, watch_url(video_id), response.text) if video_id else None
