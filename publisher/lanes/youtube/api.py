"""Calls to YouTube's Data API, and the meaning of its refusals.

Google's client only builds each request. We send it ourselves, because the client's own transport silently repeats one
whose reply was lost.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import requests

from core.clock import Clock
from core.model.columns import Column
from core.model.failures import Failure, Invalid, NeedsPerson, Transient, Wait
from core.remote.google import GoogleAccount, reason_of
from core.remote.http import asked_wait, is_passing
from publisher.lanes.youtube.video import Json

_PAGE_SIZE = 50
_LONGEST_RETRY_AFTER = 30
_NO_CHANNEL = "The signed-in account has no YouTube channel. Run `sheetcast login` and pick the channel."
# A new video's id can be unknown for a while, so `videoNotFound` is no refusal.
_PASSING_REASONS = ("videoNotFound", "rateLimitExceeded", "userRateLimitExceeded")
_CELLS_BY_REASON = {
    "invalidTitle": Column.TITLE,
    "invalidDescription": Column.DESCRIPTION,
    "invalidTags": Column.TAGS,
    "invalidCategoryId": Column.CATEGORY,
}


@cache
def resource(name: str) -> Any:
    """Return the builder of requests for one part of the API, such as "videos"."""
    return getattr(_service(), name)()


@cache
def _service() -> Any:
    from googleapiclient.discovery import build

    # Given no `http`, the client would go looking for default credentials.
    return build("youtube", "v3", http=object(), static_discovery=True, cache_discovery=False)


def media_body(data: bytes, mime_type: str) -> Any:
    """Wrap a small file, such as a thumbnail, for a request that carries it."""
    from googleapiclient.http import MediaInMemoryUpload

    return MediaInMemoryUpload(data, mimetype=mime_type)


class YouTubeApi:
    """The calls of one signed-in account. A `request` is one that `resource` has built."""

    def __init__(self, account: GoogleAccount, clock: Clock) -> None:
        self.account = account
        self.clock = clock

    def send(self, request: Any, **headers: str) -> requests.Response:
        """Send the request once, and return the response whatever its status."""
        # The client's own length is that of the body before encoding.
        given = {name: value for name, value in request.headers.items() if name != "content-length"}
        return self.account.request(request.method, request.uri, data=request.body, headers=given | headers)

    def call(self, request: Any) -> Json:
        """Send the request once, and return its answer or raise its refusal."""
        return self.json_of(self.send(request))

    def json_of(self, response: requests.Response) -> Json:
        if not response.ok:
            raise self.refusal(response)
        try:
            return dict(response.json())
        except (ValueError, TypeError) as error:
            raise Transient("YouTube's answer could not be read.", raw=response.text[:2000]) from error

    def refusal(self, response: requests.Response, *, uploading: bool = False) -> Failure:
        """Return the failure that an error stands for. If it may pass, first make the pause that YouTube asks for."""
        failure = _spent_limit(response, self.clock.now(), uploading=uploading) or _other_refusal(response)
        pause = asked_wait(response)
        if pause and isinstance(failure, Transient):
            self.clock.sleep(min(pause, _LONGEST_RETRY_AFTER))
        return failure

    def read(self, request: Any) -> Json:
        """Ask a question. A refused question says nothing about a video, so this never raises `Invalid`."""
        try:
            return self.call(request)
        except Invalid as error:
            raise Transient(str(error), raw=error.raw) from error

    def delete(self, request: Any) -> None:
        """Send a request to delete something, which succeeds if that is gone already."""
        response = self.send(request)
        if not response.ok and response.status_code != 404:
            raise self.refusal(response)

    def own_channel(self) -> Json:
        items = self.read(resource("channels").list(part="snippet,contentDetails,status", mine=True)).get("items")
        if not items:
            raise NeedsPerson(_NO_CHANNEL)
        return dict(items[0])

    def videos(self, ids: Sequence[str], part: str = "snippet,status") -> list[Json]:
        """Return the videos with these ids. YouTube silently leaves out any that this account may not see."""
        videos = []
        for start in range(0, len(ids), _PAGE_SIZE):
            request = resource("videos").list(part=part, id=",".join(ids[start : start + _PAGE_SIZE]))
            videos += self.read(request).get("items", [])
        return videos

    def pages(self, name: str, **query: object) -> Iterator[list[Json]]:
        """Yield the items of a listing, a page at a time."""
        token = None
        while True:
            try:
                page = self.read(resource(name).list(maxResults=_PAGE_SIZE, pageToken=token, **query))
            except Transient as error:
                if token is None and "playlistNotFound" in error.raw:  # An empty channel answers so.
                    return
                raise
            yield page.get("items", [])
            token = page.get("nextPageToken")
            if not token:
                return

    def uploads(self, channel: Json, since: datetime | None = None) -> Iterator[Json]:
        """Yield our own channel's videos, newest first, until a whole page is older than `since`."""
        playlist = channel["contentDetails"]["relatedPlaylists"]["uploads"]
        for items in self.pages("playlistItems", part="snippet,contentDetails", playlistId=playlist):
            # Asked of another channel's video, `fileDetails` would fail the whole call.
            yield from self.videos([item["contentDetails"]["videoId"] for item in items], "snippet,status,fileDetails")
            if since and all(datetime.fromisoformat(item["snippet"]["publishedAt"]) < since for item in items):
                return


def _spent_limit(response: requests.Response, now: datetime, *, uploading: bool) -> Wait | None:
    reason, message = reason_of(response)
    raw = response.text[:4000]
    if reason in ("quotaExceeded", "dailyLimitExceeded"):
        return Wait("YouTube's daily API quota is spent.", until=_next_quota_reset(now), raw=raw)
    if uploading and response.status_code == 429 and "per day" in message.casefold():
        until = _next_quota_reset(now)
        return Wait("YouTube's daily limit on API uploads is reached.", until=until, uploads_only=True, raw=raw)
    if reason == "uploadLimitExceeded":
        until = now + timedelta(days=1)
        return Wait("The channel's own daily upload limit is reached.", until=until, uploads_only=True, raw=raw)
    return None


def _next_quota_reset(now: datetime) -> datetime:
    pacific = ZoneInfo("America/Los_Angeles")
    return datetime.combine(now.astimezone(pacific).date() + timedelta(days=1), time(), pacific)


def _other_refusal(response: requests.Response) -> Failure:
    status = response.status_code
    reason, message = reason_of(response)
    raw = response.text[:4000]
    said = f"{status} {reason}: {message}" if reason else f"HTTP {status}"
    if reason == "youtubeSignupRequired":
        return NeedsPerson(_NO_CHANNEL)
    if status == 401 or reason in ("insufficientPermissions", "accessNotConfigured"):
        advice = "Enable the YouTube Data API, and run `sheetcast login`."
        return NeedsPerson(f"YouTube refused the sign-in ({said}). {advice}", raw=raw)
    if _may_pass(status, reason):
        return Transient(f"YouTube is having trouble ({said}).", raw=raw)
    if reason in _CELLS_BY_REASON:
        return Invalid(f"was refused by YouTube ({said}). Correct it.", cell=_CELLS_BY_REASON[reason], raw=raw)
    return Invalid(f"YouTube refused it ({said}).", raw=raw)


def _may_pass(status: int, reason: str) -> bool:
    if not reason:  # The answer is not YouTube's own.
        return True
    if reason == "uploadRateLimitExceeded":  # The limit on thumbnails lasts too long to keep a release waiting.
        return False
    return is_passing(status) or status == 409 or reason in _PASSING_REASONS
