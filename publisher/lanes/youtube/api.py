"""YouTube's Data API. Google's client builds each request; we send it, once, since its own transport re-sends."""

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

Json = dict[str, Any]
_PAGE = 50
_LONGEST_RETRY_AFTER = 30


@cache
def resource(name: str) -> Any:
    return getattr(_service(), name)()


@cache
def _service() -> Any:
    from googleapiclient.discovery import build

    # Given no `http`, the client would go looking for default credentials.
    return build("youtube", "v3", http=object(), static_discovery=True, cache_discovery=False)


def media_body(data: bytes, mime_type: str) -> Any:
    from googleapiclient.http import MediaInMemoryUpload

    return MediaInMemoryUpload(data, mimetype=mime_type)


class YouTubeApi:
    def __init__(self, account: GoogleAccount, clock: Clock) -> None:
        self.account, self.clock = account, clock

    def send(self, request: Any, **headers: str) -> requests.Response:
        # The client's own length is that of the body before encoding.
        given = {name: value for name, value in request.headers.items() if name != "content-length"}
        return self.account.request(request.method, request.uri, data=request.body, headers=given | headers)

    def call(self, request: Any) -> Json:
        return self.json_of(self.send(request))

    def json_of(self, response: requests.Response) -> Json:
        if not response.ok:
            raise self.refusal(response)
        try:
            return dict(response.json())
        except (ValueError, TypeError) as error:
            raise Transient("YouTube's answer could not be read.", raw=response.text[:2000]) from error

    def refusal(self, response: requests.Response, *, uploading: bool = False) -> Failure:
        """What an error means. Where it is worth trying again, the pause that YouTube asks for is made first."""
        failure = classify(response, self.clock.now(), uploading=uploading)
        if isinstance(failure, Transient) and (pause := asked_wait(response)):
            self.clock.sleep(min(pause, _LONGEST_RETRY_AFTER))
        return failure

    def read(self, request: Any) -> Json:
        try:
            return self.call(request)
        except Invalid as error:  # A question that was refused is no verdict on a video.
            raise Transient(str(error), raw=error.raw) from error

    def delete(self, request: Any) -> None:
        """What is gone already counts as deleted."""
        if not (response := self.send(request)).ok and response.status_code != 404:
            raise self.refusal(response)

    def own_channel(self) -> Json:
        items = self.read(resource("channels").list(part="snippet,contentDetails,status", mine=True)).get("items")
        if not items:
            raise NeedsPerson(NO_CHANNEL_TEXT)
        return dict(items[0])

    def videos(self, ids: Sequence[str], part: str = "snippet,status") -> list[Json]:
        """Those that YouTube shows us; it leaves the others out without a word."""
        pages = (",".join(ids[start : start + _PAGE]) for start in range(0, len(ids), _PAGE))
        requests = (resource("videos").list(part=part, id=page) for page in pages)
        return [video for request in requests for video in self.read(request).get("items", [])]

    def pages(self, name: str, **query: object) -> Iterator[list[Json]]:
        token = None
        while True:
            try:
                page = self.read(resource(name).list(maxResults=_PAGE, pageToken=token, **query))
            except Transient as error:
                if token is None and "playlistNotFound" in error.raw:  # An empty channel.
                    return
                raise
            yield page.get("items", [])
            if not (token := page.get("nextPageToken")):
                return

    def uploads(self, channel: Json, since: datetime | None = None) -> Iterator[Json]:
        """Our own channel's videos, newest first, until a whole page is older than `since`."""
        playlist = channel["contentDetails"]["relatedPlaylists"]["uploads"]
        for items in self.pages("playlistItems", part="snippet,contentDetails", playlistId=playlist):
            # Asked of another channel's video, `fileDetails` would fail the whole call.
            yield from self.videos([item["contentDetails"]["videoId"] for item in items], "snippet,status,fileDetails")
            if since and all(datetime.fromisoformat(item["snippet"]["publishedAt"]) < since for item in items):
                return


NO_CHANNEL_TEXT = "The signed-in account has no YouTube channel. Run `sheetcast login` and pick the channel."
_CELLS = {
    "invalidTitle": Column.TITLE,
    "invalidDescription": Column.DESCRIPTION,
    "invalidTags": Column.TAGS,
    "invalidCategoryId": Column.CATEGORY,
}


def classify(response: requests.Response, now: datetime, *, uploading: bool = False) -> Failure:
    status, (reason, message), raw = response.status_code, reason_of(response), response.text[:4000]
    said = f"{status} {reason}: {message}" if reason else f"HTTP {status}"
    if reason in ("quotaExceeded", "dailyLimitExceeded"):
        return Wait("YouTube's daily API quota is spent.", until=_quota_reset(now), raw=raw)
    if status == 429 and uploading and "per day" in message.casefold():
        return Wait(
            "YouTube's daily limit on API uploads is reached.", until=_quota_reset(now), uploads_only=True, raw=raw
        )
    if reason == "uploadLimitExceeded":
        until = now + timedelta(days=1)
        return Wait("The channel's own daily upload limit is reached.", until=until, uploads_only=True, raw=raw)
    if reason == "youtubeSignupRequired":
        return NeedsPerson(NO_CHANNEL_TEXT)
    if status == 401 or reason in ("insufficientPermissions", "accessNotConfigured"):
        return NeedsPerson(
            f"YouTube refused the sign-in ({said}). Enable the YouTube Data API, and run `sheetcast login`.", raw=raw
        )
    # A fresh id can be unknown for a while, so that is no refusal.
    passing = is_passing(status) or reason in ("videoNotFound", "rateLimitExceeded", "userRateLimitExceeded")
    passing = passing or status == 409
    if (passing and reason != "uploadRateLimitExceeded") or not reason:
        return Transient(f"YouTube is having trouble ({said}).", raw=raw)
    if reason in _CELLS:
        return Invalid(f"was refused by YouTube ({said}). Correct it.", cell=_CELLS[reason], raw=raw)
    return Invalid(f"YouTube refused it ({said}).", raw=raw)


def _quota_reset(now: datetime) -> datetime:
    pacific = ZoneInfo("America/Los_Angeles")
    return datetime.combine(now.astimezone(pacific).date() + timedelta(days=1), time(), pacific)
