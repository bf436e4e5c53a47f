"""Putting a video into the playlists that its row names, and taking it out of those that it no longer does."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from core.model.failures import Invalid
from publisher.lanes.youtube import rules
from publisher.lanes.youtube.api import YouTubeApi, resource
from publisher.lanes.youtube.video import Json


class ChannelPlaylists:
    """The playlists of one channel. A cell may give each by its name, its id or its link."""

    def __init__(self, api: YouTubeApi) -> None:
        self._api = api

    def set(self, video_id: str, wanted: Sequence[str], former: Sequence[str]) -> None:
        """Move the video from the `former` playlists to the `wanted` ones. One that is refused stops no other."""
        wanted_ids = set()
        refusals = []
        for text in self._rejoined(wanted):
            try:
                playlist_id = self._id_of(text)
                wanted_ids.add(playlist_id)
                self._add(playlist_id, video_id)
            except Invalid as refusal:
                refusals.append(str(refusal))
        for text in self._rejoined(former):
            with suppress(Invalid):  # The video never joined it, or it is gone.
                playlist_id = self._id_of(text)
                if playlist_id not in wanted_ids:
                    self._remove(playlist_id, video_id)
        if refusals:
            raise Invalid(" ".join(refusals))

    def _rejoined(self, parts: Sequence[str]) -> Sequence[str]:
        """Undo the cutting of a cell at its commas, if the whole of it is one playlist's name."""
        whole = ", ".join(parts)
        return [whole] if len(parts) > 1 and self._ids_called(whole) else parts

    def _id_of(self, text: str) -> str:
        given_id = rules.playlist_id(text)
        is_link = given_id not in ("", text)
        if is_link:
            return given_id
        ids = self._ids_called(text)
        if len(ids) > 1:
            raise Invalid(f"The channel has {len(ids)} playlists called {text[:80]}. Give the link of the right one.")
        if ids:
            return ids[0]
        if given_id:
            return given_id
        raise Invalid(f"The channel has no playlist called {text[:80]}. Put a name that has a comma in quotes.")

    def _ids_called(self, text: str) -> list[str]:
        return [key for key, name in self._names_by_id.items() if text == key or _comparable(text) == name]

    @cached_property
    def _names_by_id(self) -> dict[str, str]:
        pages = self._api.pages("playlists", part="snippet", mine=True)
        return {playlist["id"]: _comparable(playlist["snippet"]["title"]) for page in pages for playlist in page}

    def _entries(self, playlist_id: str, video_id: str) -> list[Json]:
        request = resource("playlistItems").list(part="id", playlistId=playlist_id, videoId=video_id)
        return list(self._api.call(request).get("items", []))

    def _add(self, playlist_id: str, video_id: str) -> None:
        # Asked first, because adding it twice lists it twice.
        if self._entries(playlist_id, video_id):
            return
        snippet = {"playlistId": playlist_id, "resourceId": {"kind": "youtube#video", "videoId": video_id}}
        response = self._api.send(resource("playlistItems").insert(part="snippet", body={"snippet": snippet}))
        was_added_all_the_same = response.status_code == 404 and self._entries(playlist_id, video_id)
        if not was_added_all_the_same:
            self._api.json_of(response)

    def _remove(self, playlist_id: str, video_id: str) -> None:
        for entry in self._entries(playlist_id, video_id):
            self._api.delete(resource("playlistItems").delete(id=entry["id"]))


def _comparable(name: str) -> str:
    return " ".join(name.casefold().replace(",", " ").split())
