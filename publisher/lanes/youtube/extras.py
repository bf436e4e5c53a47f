"""Thumbnail, subtitles and playlists. Each can be repeated without doing its work twice."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from core.clock import TRIES
from core.model.failures import Invalid, Transient
from core.remote.google import reason_of
from publisher.lanes.youtube import pictures
from publisher.lanes.youtube.api import Api, Json, resource

_MAX_SUBTITLES = 20 << 20  # Above it YouTube answers with a misleading 503.
_IMAGES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG": "image/png"}
_TRACK_NAME = ""
_PLAYLIST_LINK = re.compile(r"[?&]list=([\w-]+)|/playlist/([\w-]+)", re.ASCII)
_PLAYLIST_ID = re.compile(r"(?:PL|UU|FL|OL)[\w-]{11,}", re.ASCII)


def _media(data: bytes, mime_type: str) -> Any:
    from googleapiclient.http import MediaInMemoryUpload

    return MediaInMemoryUpload(data, mimetype=mime_type)


def set_thumbnail(api: Api, video_id: str, data: bytes) -> None:
    """As it is where YouTube takes that, and otherwise as a small JPEG."""
    if mime_type := next((name for magic, name in _IMAGES.items() if data.startswith(magic)), None):
        response = api.send(resource("thumbnails").set(videoId=video_id, media_body=_media(data, mime_type)))
        if response.status_code not in (400, 413):
            api.answer(response)
            return
    api.call(resource("thumbnails").set(videoId=video_id, media_body=_media(pictures.as_jpeg(data), "image/jpeg")))


class Subtitles:
    """Our track of one video."""

    def __init__(self, api: Api, video_id: str, language: str) -> None:
        self._api, self._track = api, {"videoId": video_id, "language": language, "name": _TRACK_NAME}

    def set(self, file: Path, name: str) -> None:
        if not 0 < file.stat().st_size <= _MAX_SUBTITLES:
            raise Invalid(f"{name} is empty, or over YouTube's {_MAX_SUBTITLES >> 20} MiB.")
        try:
            (data := file.read_bytes()).decode()
        except UnicodeDecodeError:
            raise Invalid(f"{name} is not in the UTF-8 encoding, so it would be garbled. Save it as UTF-8.") from None
        api, captions, media = self._api, resource("captions"), _media(data, "application/octet-stream")
        response = api.send(captions.insert(part="snippet", body={"snippet": self._track}, media_body=media))
        if reason_of(response)[0] != "captionExists":
            track = api.answer(response)
        elif existing := self._listed():
            track = api.call(captions.update(part="id", body={"id": existing["id"]}, media_body=media))
        else:
            raise Transient("YouTube says that it has them, but doesn't list them yet.")
        # A track that was accepted can still fail. Each look costs quota, and the release doesn't wait long.
        for pause in range(1, TRIES):
            if track.get("snippet", {}).get("status", "syncing") == "syncing":
                api.clock.sleep(pause)
                track = self._listed() or {}
        try:
            check_track(track, name)
        except Invalid:
            with suppress(Invalid):
                self.remove()
            raise

    def remove(self) -> None:
        """Ours may be in the language that the row had before, where nothing tells it from a person's own."""
        if track := self._listed():
            self._api.delete(resource("captions").delete(id=track["id"]))
        elif others := ", ".join(each["snippet"]["language"] for each in self._unnamed()):
            raise Invalid(
                f"The video has subtitles in {others}, which is not the row's language. "
                "If they should go, remove them in YouTube Studio."
            )

    def _listed(self) -> Json | None:
        return next((each for each in self._unnamed() if each["snippet"]["language"] == self._track["language"]), None)

    def _unnamed(self) -> list[Json]:
        request = resource("captions").list(part="snippet", videoId=self._track["videoId"])
        listed = self._api.call(request).get("items", [])
        typed = (each for each in listed if each["snippet"].get("trackKind", "").casefold() != "asr")
        return [each for each in typed if each["snippet"].get("name") == _TRACK_NAME]


def check_track(track: Json, name: str) -> None:
    if (snippet := track.get("snippet", {})).get("status") == "failed":
        why = snippet.get("failureReason", "no reason given")
        raise Invalid(f"YouTube could not read {name} ({why}). Give an .srt or .vtt file with times.")


class Playlists:
    def __init__(self, api: Api) -> None:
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
            self._api.answer(response)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace(",", " ").split())
