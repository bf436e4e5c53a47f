"""Setting a video's thumbnail, and converting one that YouTube won't take as it is."""

from core.media.covers import as_jpeg
from publisher.lanes.youtube.api import YouTubeApi, media_body, resource

_TYPES_BY_FIRST_BYTES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG": "image/png"}


def set_thumbnail(api: YouTubeApi, video_id: str, data: bytes) -> None:
    """Send the picture as it is. If YouTube doesn't take its type or its size, send it as a small JPEG."""
    thumbnails = resource("thumbnails")
    mime_type = next((name for start, name in _TYPES_BY_FIRST_BYTES.items() if data.startswith(start)), None)
    if mime_type:
        response = api.send(thumbnails.set(videoId=video_id, media_body=media_body(data, mime_type)))
        if response.status_code not in (400, 413):
            api.json_of(response)
            return
    api.call(thumbnails.set(videoId=video_id, media_body=media_body(as_jpeg(data), "image/jpeg")))
