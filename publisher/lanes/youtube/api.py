"""YouTube's Data API. Google's client builds each request; we send it, once, since its own transport re-sends."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import requests

from core.clock import Clock
from core.model.failures import Failure, Invalid, Transient
from core.remote.google import GoogleAccount
from publisher.lanes.youtube.errors import classify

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


class Api:
    def __init__(self, account: GoogleAccount, clock: Clock) -> None:
        self.account, self.clock = account, clock

    def send(self, request: Any, **headers: str) -> requests.Response:
        # The client's own length is that of the body before encoding.
        given = {name: value for name, value in request.headers.items() if name != "content-length"}
        return self.account.request(request.method, request.uri, data=request.body, headers=given | headers)

    def call(self, request: Any) -> Json:
        return self.answer(self.send(request))

    def answer(self, response: requests.Response) -> Json:
        if not response.ok:
            raise self.refusal(response)
        try:
            return dict(response.json())
        except (ValueError, TypeError) as error:
            raise Transient("YouTube's answer could not be read.", raw=response.text[:2000]) from error

    def refusal(self, response: requests.Response, *, uploading: bool = False) -> Failure:
        """What an error means. Where it is worth trying again, the pause that YouTube asks for is made first."""
        failure = classify(response, self.clock.now(), uploading=uploading)
        if isinstance(failure, Transient) and (pause := response.headers.get("Retry-After", "")).isdecimal():
            self.clock.sleep(min(int(pause), _LONGEST_RETRY_AFTER))
        return failure

    def read(self, request: Any) -> Json:
        try:
            return self.call(request)
        except Invalid as error:  # A question that was refused is no verdict on a video.
            raise Transient(str(error), raw=error.raw) from error

    def own_channel(self) -> Json | None:
        items = self.read(resource("channels").list(part="snippet,contentDetails", mine=True)).get("items")
        return items[0] if items else None

    def videos(self, ids: Sequence[str]) -> list[Json]:
        """Those that YouTube shows us; it leaves the others out without a word."""
        pages = (",".join(ids[start : start + _PAGE]) for start in range(0, len(ids), _PAGE))
        requests = (resource("videos").list(part="snippet,status,fileDetails", id=page) for page in pages)
        return [video for request in requests for video in self.read(request).get("items", [])]

    def uploads(self, playlist: str, since: datetime | None = None) -> Iterator[Json]:
        """The channel's videos, newest first, until a whole page is older than `since`."""
        token = None
        while True:
            request = resource("playlistItems").list(
                part="snippet,contentDetails", playlistId=playlist, maxResults=_PAGE, pageToken=token
            )
            try:
                page = self.read(request)
            except Transient as error:
                if token is None and "playlistNotFound" in error.raw:  # An empty channel.
                    return
                raise
            items = page.get("items", [])
            yield from self.videos([item["contentDetails"]["videoId"] for item in items])
            old = since and all(datetime.fromisoformat(item["snippet"]["publishedAt"]) < since for item in items)
            if old or not (token := page.get("nextPageToken")):
                return
