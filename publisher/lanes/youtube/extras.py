"""Thumbnail, subtitles and playlist. Each can be repeated without doing its work twice."""

from pathlib import Path
from typing import Any

from core.model.failures import Invalid, Transient
from publisher.lanes.youtube.api import Api, resource
from publisher.lanes.youtube.errors import reason_of

_MAX_SUBTITLES = 20 << 20  # Above it YouTube answers with a misleading 503.
_IMAGES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG": "image/png"}
_TRACK_NAME = ""


def _media(data: bytes, mime_type: str) -> Any:
    from googleapiclient.http import MediaInMemoryUpload

    return MediaInMemoryUpload(data, mimetype=mime_type)


def set_thumbnail(api: Api, video_id: str, file: Path) -> None:
    data = file.read_bytes()
    mime_type = next((name for magic, name in _IMAGES.items() if data.startswith(magic)), None)
    if mime_type is None:
        raise Invalid("It is neither a JPEG nor a PNG picture.")
    api.call(resource("thumbnails").set(videoId=video_id, media_body=_media(data, mime_type)))


def set_subtitles(api: Api, video_id: str, file: Path, language: str) -> None:
    if not 0 < file.stat().st_size <= _MAX_SUBTITLES:
        raise Invalid(f"The file is empty, or over YouTube's {_MAX_SUBTITLES >> 20} MiB.")
    captions, media = resource("captions"), _media(file.read_bytes(), "application/octet-stream")
    track = {"videoId": video_id, "language": language, "name": _TRACK_NAME}
    response = api.send(captions.insert(part="snippet", body={"snippet": track}, media_body=media))
    if reason_of(response)[0] != "captionExists":
        api.answer(response)
        return
    listed = api.call(captions.list(part="snippet", videoId=video_id)).get("items", [])
    typed = (each for each in listed if each["snippet"].get("trackKind", "").casefold() != "asr")
    existing = next((each for each in typed if track.items() <= each["snippet"].items()), None)
    if existing is None:
        raise Transient("YouTube says that the track exists, but doesn't list it yet.")
    api.call(captions.update(part="id", body={"id": existing["id"]}, media_body=media))


def add_to_playlist(api: Api, video_id: str, playlist: str) -> None:
    items = resource("playlistItems")

    def is_listed() -> bool:
        return bool(api.call(items.list(part="id", playlistId=playlist, videoId=video_id)).get("items"))

    # Asked first, because adding it twice lists it twice.
    if is_listed():
        return
    snippet = {"playlistId": playlist, "resourceId": {"kind": "youtube#video", "videoId": video_id}}
    response = api.send(items.insert(part="snippet", body={"snippet": snippet}))
    # It can be added and still be answered with 404.
    if response.status_code != 404 or not is_listed():
        api.answer(response)
