"""A picture to stand for a video, as a small JPEG that any platform takes."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from core.media.probe import open_media
from core.model.failures import Invalid

if TYPE_CHECKING:
    from PIL.Image import Image

# The formats are named, since Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_LONGEST_SIDE = 1280  # A JPEG of this size is well under 2 MiB, the lowest limit that YouTube has had.


def as_jpeg(data: bytes) -> bytes:
    from PIL import Image, ImageOps

    known = [name for name in _FORMATS if name in Image.registered_extensions().values()]
    try:
        with Image.open(BytesIO(data), formats=known) as picture:
            picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            return _small_jpeg(ImageOps.exif_transpose(picture))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Invalid("It is not a picture that can be read. Give a JPEG, PNG or WebP file.") from error


def middle_frame(video: Path) -> bytes:
    """Return the video's middle frame as a JPEG."""
    import av

    try:
        with open_media(video) as container:
            container.seek((container.duration or 0) // 2)
            return _small_jpeg(next(container.decode(video=0)).to_image())  # type: ignore[no-untyped-call]
    except (av.FFmpegError, StopIteration) as error:
        raise Invalid("No frame of the video could be read to stand in for it.") from error


def _small_jpeg(picture: "Image") -> bytes:
    from PIL import Image

    picture = picture.convert("RGBA")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    jpeg = BytesIO()
    opaque.convert("RGB").save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()
