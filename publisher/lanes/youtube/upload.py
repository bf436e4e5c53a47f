"""YouTube's resumable upload. A session is opened before any byte is sent, so that it can be committed first."""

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
from publisher.lanes.youtube.api import YouTubeApi, resource
from publisher.lanes.youtube.rules import watch_url
from publisher.lanes.youtube.video import Json

CHUNK = 64 << 20
"""The bytes in one request, which must be a multiple of 256 KiB. A chunk is streamed, so it costs no memory."""
_BLOCK = 1 << 20
_UNFINISHED = 308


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
            block = self.file.read(min(_BLOCK, self.end - position))
            if not block:
                raise Transient("The file shrank while it was being sent.")
            yield block
            position += len(block)
            self.report(position)


class Uploader:
    """The uploads of one account. Each is known by its session, which is an address that YouTube gives."""

    def __init__(self, api: YouTubeApi) -> None:
        self._api = api

    def open(self, body: Json, file: Path, *, notify: bool) -> str:
        """Open a session and return its address. An opening whose reply is lost leaves no video."""
        from googleapiclient.http import MediaInMemoryUpload

        media = MediaInMemoryUpload(b"", mimetype="video/*", resumable=True)
        request = resource("videos").insert(part=",".join(body), body=body, notifySubscribers=notify, media_body=media)
        announced = {"X-Upload-Content-Length": str(file.stat().st_size), "X-Upload-Content-Type": "video/*"}
        response = self._api.send(request, **announced)
        if response.ok and "Location" in response.headers:
            return response.headers["Location"]
        failure = self._api.refusal(response, uploading=True)
        if isinstance(failure, Invalid) and response.status_code == 403:  # The channel is refused, not this video.
            raise NeedsPerson(f"{failure} Check the channel's standing in YouTube Studio.", raw=failure.raw)
        raise failure

    def send(self, session: str, file: Path, seal: Callable[[], None], progress: Progress, *, resume: bool) -> Receipt:
        """Send the file, or with `resume` the rest of it. Raise `Unknown` unless YouTube confirms the video."""
        size = file.stat().st_size
        with file.open("rb") as source:

            def send_chunk(start: int) -> requests.Response:
                end = min(start + CHUNK, size)
                if end == size:
                    seal()
                chunk = _Chunk(source, start, end, lambda sent: progress(sent, size))
                return self._put(session, f"{start}-{end - 1}/{size}", chunk)

            if resume:
                response = self._put(session, f"*/{size}")
                last_start = -1
            else:
                response = send_chunk(0)
                last_start = 0
            # A chunk of which nothing was stored ends the loop, or it could go on for ever.
            while response.status_code == _UNFINISHED and last_start < _bytes_stored(response) < size:
                last_start = _bytes_stored(response)
                response = send_chunk(last_start)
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
        """Ask a session how far it got. Return None if it has expired, which proves nothing about the video."""
        response = self._api.account.request(
            "PUT", session, data=b"", headers={"Content-Range": f"bytes */{size or '*'}"}
        )
        if receipt := _receipt(response):
            return Finding(Outcome.ARRIVED, "The upload had finished.", receipt.raw, receipt)
        if response.status_code == _UNFINISHED:
            return Finding(Outcome.UNFINISHED, f"YouTube has {_bytes_stored(response):,} bytes.", "HTTP 308")
        if response.status_code in (404, 410):
            return None
        failure = self._api.refusal(response, uploading=True)
        # A finished session repeats its last answer. Only a 400 is surely that, and not about this question.
        if response.status_code == 400 and reason_of(response)[0] and isinstance(failure, Invalid | Wait):
            return Finding(Outcome.NEVER_ARRIVED, "YouTube refused the upload.", failure.raw, refusal=failure)
        if isinstance(failure, Invalid):
            raise Transient(str(failure), raw=failure.raw)
        raise failure


def _bytes_stored(response: requests.Response) -> int:
    last = response.headers.get("Range", "").rpartition("-")[2]
    return int(last) + 1 if last.isdecimal() else 0


def _receipt(response: requests.Response) -> Receipt | None:
    if response.status_code not in (200, 201):
        return None
    try:
        video_id = str(json.loads(response.content)["id"])
    except (ValueError, KeyError, TypeError):
        return None
    return Receipt(video_id, watch_url(video_id), response.text) if video_id else None
