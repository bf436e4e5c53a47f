"""A video's subtitles. sheetcast keeps one track of its own, and never changes a track that a person added.

YouTube doesn't say who added a track, so each of ours is recorded before it is added and until it is removed.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from core.clock import TRIES
from core.model.failures import Invalid, NeedsPerson, Transient, Wait
from core.remote.google import reason_of
from publisher.lanes.base import OwnTracks
from publisher.lanes.youtube.api import YouTubeApi, media_body, resource
from publisher.lanes.youtube.video import Json

_LARGEST_FILE = 20 << 20  # Above it YouTube answers with a misleading 503.
_TRACK_NAME = ""
_ID_NOT_KNOWN = ""


class Subtitles:
    """The subtitles of one video. Each change can be repeated after a crash."""

    def __init__(self, api: YouTubeApi, video_id: str, tracks: OwnTracks) -> None:
        self._api = api
        self._video_id = video_id
        self._own_ids = dict(tracks.ids)
        self._record = tracks.record

    def set(self, language: str, file: Path, shown_name: str) -> None:
        """Make this file our only track. A track's language can't be changed, so one in another is removed."""
        text = _read(file, shown_name)
        for earlier in self._own_ids.keys() - {language}:
            self._remove(earlier)
        if own := self._own_track(language):
            track = self._replace(own, text)
        elif language in self._tracks_at_start:
            raise Invalid(
                f"The video already has subtitles in {language} that sheetcast has no record of adding, so they stay. "
                "To replace them, remove them in YouTube Studio first."
            )
        else:
            track = self._add(language, text)
        self._remember(language, track["id"])
        try:
            _require_readable(self._when_processed(language, track), shown_name)
        except Invalid:
            with suppress(Invalid):
                self._remove(language)
            raise

    def remove(self) -> None:
        """Remove every track of ours."""
        for language in list(self._own_ids):
            self._remove(language)

    def _add(self, language: str, text: bytes) -> Json:
        snippet = {"videoId": self._video_id, "language": language, "name": _TRACK_NAME}
        request = resource("captions").insert(part="snippet", body={"snippet": snippet}, media_body=_as_upload(text))
        was_tried_before = language in self._own_ids
        self._remember(language, _ID_NOT_KNOWN)
        response = self._api.send(request)
        if was_tried_before and reason_of(response)[0] == "captionExists":
            raise Transient("YouTube says that it has the subtitles, but doesn't list them yet.")
        if response.ok:
            return self._api.json_of(response)
        failure = self._api.refusal(response)
        nothing_was_added = isinstance(failure, Invalid | NeedsPerson | Wait) or response.status_code == 409
        if nothing_was_added and not was_tried_before:
            self._forget(language)
        raise failure

    def _replace(self, track: Json, text: bytes) -> Json:
        request = resource("captions").update(part="id", body={"id": track["id"]}, media_body=_as_upload(text))
        return self._api.call(request)

    def _remove(self, language: str) -> None:
        track_id = self._own_ids[language]
        if not track_id and (track := self._own_track(language)):
            track_id = track["id"]
        if track_id:
            self._api.delete(resource("captions").delete(id=track_id))
        self._forget(language)

    def _when_processed(self, language: str, track: Json) -> Json:
        """Wait briefly for an accepted track, which can still fail. Each look costs quota, and delays the release."""
        for pause in range(1, TRIES):
            if track.get("snippet", {}).get("status", "syncing") != "syncing":
                break
            self._api.clock.sleep(pause)
            track = self._unnamed_tracks().get(language, {})
        return track

    def _own_track(self, language: str) -> Json | None:
        track = self._tracks_at_start.get(language)
        if track and self._own_ids.get(language) in (track["id"], _ID_NOT_KNOWN):
            return track
        return None

    @cached_property
    def _tracks_at_start(self) -> dict[str, Json]:
        return self._unnamed_tracks()

    def _unnamed_tracks(self) -> dict[str, Json]:
        """Return the tracks that could be ours, by language. YouTube allows one for each language and name."""
        tracks = {}
        for track in self._api.call(_listing(self._video_id)).get("items", []):
            snippet = track["snippet"]
            is_automatic = snippet.get("trackKind", "").casefold() == "asr"
            if snippet.get("name") == _TRACK_NAME and not is_automatic:
                tracks[snippet["language"]] = track
        return tracks

    def _remember(self, language: str, track_id: str) -> None:
        self._own_ids[language] = track_id
        self._record(self._own_ids)

    def _forget(self, language: str) -> None:
        del self._own_ids[language]
        self._record(self._own_ids)


def check_tracks(api: YouTubeApi, video_id: str) -> None:
    """Raise `Invalid` if YouTube has failed any of the video's tracks."""
    for track in api.read(_listing(video_id)).get("items", []):
        _require_readable(track, "the file")


def _listing(video_id: str) -> object:
    return resource("captions").list(part="snippet", videoId=video_id)


def _as_upload(text: bytes) -> object:
    return media_body(text, "application/octet-stream")


def _read(file: Path, shown_name: str) -> bytes:
    if not 0 < file.stat().st_size <= _LARGEST_FILE:
        raise Invalid(f"{shown_name} is empty, or over YouTube's {_LARGEST_FILE >> 20} MiB.")
    text = file.read_bytes()
    try:
        text.decode()
    except UnicodeDecodeError:
        raise Invalid(f"{shown_name} is not in the UTF-8 encoding, so it would be garbled. Save it as UTF-8.") from None
    return text


def _require_readable(track: Json, shown_name: str) -> None:
    snippet = track.get("snippet", {})
    if snippet.get("status") == "failed":
        why = snippet.get("failureReason", "no reason given")
        raise Invalid(f"YouTube could not read {shown_name} ({why}). Give an .srt or .vtt file with times.")
