"""YouTube's resumable upload protocol."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

from tests.fakes.channel import Video, checked_snippet, checked_status
from tests.fakes.wire import BLOCK, Answer, Refusal

PATH = "/upload/youtube/v3/videos"


@dataclass(eq=False)
class UploadSession:
    id: str
    video: Video
    parts: list
    size: int | None
    received: int = 0
    expired: bool = False
    digest: Any = field(default_factory=hashlib.sha256, repr=False)
    final: Answer | None = field(default=None, repr=False)

    def progress(self):
        return self.final or Answer(308, headers={"Range": f"bytes=0-{self.received - 1}"} if self.received else {})


class Uploads:
    def __init__(self, cloud, youtube):
        self._cloud, self._youtube = cloud, youtube
        self.sessions = {}

    def open(self, call):
        youtube, body = self._youtube, call.body or {}
        channel, parts = youtube.own_channel(call), youtube.parts(call)
        if call.query.get("uploadType") != "resumable":
            raise Refusal(400, "badRequest", "The fake takes resumable uploads only.")
        if {"processingDetails", "fileDetails"} & set(parts) or (body.keys() & {"snippet", "status"}) - set(parts):
            raise Refusal(400, "unexpectedPart", "The part parameter does not fit the request.")
        snippet = checked_snippet(body.get("snippet", {"title": "unknown"}))
        video = channel.draft(snippet, youtube.locked(checked_status(body.get("status", {}), "public")))
        video.notifies = call.query.get("notifySubscribers", "true").lower() == "true"
        size = call.headers.get("X-Upload-Content-Length")
        session = UploadSession(youtube.new_id("up", 40), video, parts, int(size) if size else None)
        self.sessions[session.id] = session
        location = (
            f"{self._cloud.url or 'https://www.googleapis.com'}{PATH}?uploadType=resumable&upload_id={session.id}"
        )
        return Answer(200, headers={"Location": location, "X-Goog-Correlation-Id": video.id})

    def ask(self, call):
        return self._session(call).progress()

    def chunk(self, call):
        """Reads without the lock. What arrived before a connection broke is kept."""
        with self._cloud.lock:
            session = self._session(call)
            first, end, size = self._span(call, session)
            if session.final or first != session.received:
                return session.progress()
            digest = session.digest.copy()
        position = first
        try:
            for block in call.stream:
                position += len(block)
                if self._youtube.hash_uploads:
                    digest.update(block)
            if position != end:
                position = first
                raise Refusal(400, "badContent", "The body's length does not match Content-Range.")
        finally:
            with self._cloud.lock:
                if first == session.received and first < position <= end and not session.expired:
                    session.received, session.digest = position, digest
                    if position == size:
                        self._finish(session)
        return self.ask(call)

    def _session(self, call):
        session = self.sessions.get(call.query.get("upload_id"))
        if not session or session.expired:
            raise Refusal(404, "notFound", "Not Found")
        return session

    def _span(self, call, session):
        whole = f"bytes 0-{(session.size or 0) - 1}/{session.size}"
        if not (span := re.fullmatch(r"bytes (\d+)-(\d+)/(\d+|\*)", call.headers.get("Content-Range", whole))):
            raise Refusal(400, "badContent", "Failed to parse Content-Range header.")
        first, end, size = int(span[1]), int(span[2]) + 1, session.size if span[3] == "*" else int(span[3])
        if session.size not in (None, size) or end <= first or (size is not None and end > size):
            raise Refusal(400, "badContent", "Content-Range does not fit the size of the upload.")
        if end != size and (end - first) % BLOCK:
            raise Refusal(400, "badContent", "Every chunk but the last must be a multiple of 262144 bytes.")
        return first, end, size

    def _finish(self, session):
        youtube, video = self._youtube, session.video
        video.size, video.sha256 = session.received, session.digest.hexdigest() if youtube.hash_uploads else None
        video.uploaded_at = video.published_at = self._cloud.now()
        youtube.known[video.id] = video
        video.channel.videos.append(video)
        if youtube.listing_lags:
            youtube.lagging.add(video)
        session.final = Answer.of(youtube.resource(video, session.parts, echo=True), 201)
