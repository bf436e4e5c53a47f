"""Thumbnails as YouTube takes them: JPEG, and well under the 2 MiB that is its lowest limit."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from core.media.probe import open_media
from core.model.failures import Invalid
from publisher.lanes.youtube.api import YouTubeApi, media_body, resource

if TYPE_CHECKING:
    from PIL.Image import Image

# Named, since Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_LONGEST_SIDE = 1280
_IMAGES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG": "image/png"}


def set_thumbnail(api: YouTubeApi, video_id: str, data: bytes) -> None:
    """As it is where YouTube takes that, and otherwise as a small JPEG."""
    if mime_type := next((name for magic, name in _IMAGES.items() if data.startswith(magic)), None):
        response = api.send(resource("thumbnails").set(videoId=video_id, media_body=media_body(data, mime_type)))
        if response.status_code not in (400, 413):
            api.json_of(response)
            return
    api.call(resource("thumbnails").set(videoId=video_id, media_body=media_body(as_jpeg(data), "image/jpeg")))


def as_jpeg(data: bytes) -> bytes:
    from PIL import Image, ImageOps

    known = [name for name in _FORMATS if name in Image.registered_extensions().values()]
    try:
        with Image.open(BytesIO(data), formats=known) as picture:
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            return _encoded(ImageOps.exif_transpose(picture))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Invalid("It is not a picture that can be read. Give a JPEG, PNG or WebP file.") from error


def middle_frame(video: Path) -> bytes:
    """YouTube can't take a thumbnail off, so this stands in for the frame that it would have picked."""
    import av

    try:
        with open_media(video) as container:
            container.seek((container.duration or 0) // 2)
            return _encoded(next(container.decode(video=0)).to_image())  # type: ignore[no-untyped-call]
    except (av.FFmpegError, StopIteration) as error:
        raise Invalid("No frame of the video could be read to replace it.") from error


def _encoded(picture: "Image") -> bytes:
    from PIL import Image

    picture = picture.convert("RGBA")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    opaque, jpeg = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture), BytesIO()
    opaque.convert("RGB").save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()
