"""Setting a video's thumbnail, and converting one that YouTube won't take as it is."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from core.media.probe import open_media
from core.model.failures import Invalid
from publisher.lanes.youtube.api import YouTubeApi, media_body, resource

if TYPE_CHECKING:
    from PIL.Image import Image

# The formats are named, since Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_LONGEST_SIDE = 1280  # A JPEG of this size is well under 2 MiB, the lowest limit that YouTube has had.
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
    api.call(thumbnails.set(videoId=video_id, media_body=media_body(_as_jpeg(data), "image/jpeg")))


def _as_jpeg(data: bytes) -> bytes:
    from PIL import Image, ImageOps

    known = [name for name in _FORMATS if name in Image.registered_extensions().values()]
    try:
        with Image.open(BytesIO(data), formats=known) as picture:
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            return _small_jpeg(ImageOps.exif_transpose(picture))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Invalid("It is not a picture that can be read. Give a JPEG, PNG or WebP file.") from error


def middle_frame(video: Path) -> bytes:
    """Return the video's middle frame as a JPEG. It replaces a cleared thumbnail, which YouTube can't take off."""
    import av

    try:
        with open_media(video) as container:
            container.seek((container.duration or 0) // 2)
            return _small_jpeg(next(container.decode(video=0)).to_image())  # type: ignore[no-untyped-call]
    except (av.FFmpegError, StopIteration) as error:
        raise Invalid("No frame of the video could be read to replace it.") from error


def _small_jpeg(picture: "Image") -> bytes:
    from PIL import Image

    picture = picture.convert("RGBA")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    jpeg = BytesIO()
    opaque.convert("RGB").save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()
