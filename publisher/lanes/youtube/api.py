"""YouTube's Data API. Google's client builds each request; we send it, once, since its own transport re-sends."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import requests

from core.clock import Clock
from core.model.failures import Failure, Invalid, NeedsPerson, Transient
from core.remote.google import GoogleAccount
from core.remote.http import asked_wait
from publisher.lanes.youtube.errors import NO_CHANNEL_TEXT, classify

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
