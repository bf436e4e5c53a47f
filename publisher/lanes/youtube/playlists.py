"""Thumbnails and playlists. Each can be repeated without doing its work twice."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from core.model.failures import Invalid
from publisher.lanes.youtube.api import Json, YouTubeApi, resource

_PLAYLIST_LINK = re.compile(r"[?&]list=([\w-]+)|/playlist/([\w-]+)", re.ASCII)
_PLAYLIST_ID = re.compile(r"(?:PL|UU|FL|OL)[\w-]{11,}", re.ASCII)


class Playlists:
    def __init__(self, api: YouTubeApi) -> None:
        self._api = api

    def set(self, video_id: str, wanted: Sequence[str], former: Sequence[str]) -> None:
        """One that is refused stops none of the others."""
        joined, refusals = set(), []
        for text in self._whole(wanted):
            try:
                joined.add(playlist := self._id(text))
                self._add(playlist, video_id)
            except Invalid as refusal:
                refusals.append(str(refusal))
        for text in self._whole(former):
            with suppress(Invalid):  # It was never joined, or is gone.
                if (playlist := self._id(text)) not in joined:
                    for entry in self._entries(playlist, video_id):
                        self._api.delete(resource("playlistItems").delete(id=entry["id"]))
        if refusals:
            raise Invalid(" ".join(refusals))

    def _whole(self, parts: Sequence[str]) -> Sequence[str]:
        """The cell was cut at its commas, and a name may have some."""
        return [", ".join(parts)] if len(parts) > 1 and self._named(", ".join(parts)) else parts

    def _id(self, text: str) -> str:
        if link := _PLAYLIST_LINK.search(text):
            return link[1] or link[2]
        if len(named := self._named(text)) > 1:
            raise Invalid(f"The channel has {len(named)} playlists called {text[:80]}. Give the link of the right one.")
        if not named and not _PLAYLIST_ID.fullmatch(text):
            raise Invalid(f"The channel has no playlist called {text[:80]}. Put a name that has a comma in quotes.")
        return named[0] if named else text

    def _named(self, text: str) -> list[str]:
        return [playlist for playlist, name in self._names.items() if text == playlist or _plain(text) == name]

    @cached_property
    def _names(self) -> dict[str, str]:
        pages = self._api.pages("playlists", part="snippet", mine=True)
        return {playlist["id"]: _plain(playlist["snippet"]["title"]) for page in pages for playlist in page}

    def _entries(self, playlist: str, video_id: str) -> list[Json]:
        request = resource("playlistItems").list(part="id", playlistId=playlist, videoId=video_id)
        return list(self._api.call(request).get("items", []))

    def _add(self, playlist: str, video_id: str) -> None:
        # Asked first, because adding it twice lists it twice.
        if self._entries(playlist, video_id):
            return
        snippet = {"playlistId": playlist, "resourceId": {"kind": "youtube#video", "videoId": video_id}}
        response = self._api.send(resource("playlistItems").insert(part="snippet", body={"snippet": snippet}))
        # It can be added and still be answered with 404.
        if response.status_code != 404 or not self._entries(playlist, video_id):
            self._api.json_of(response)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace(",", " ").split())
