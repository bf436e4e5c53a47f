"""A picture or a clip as frames that fill the video: cropped, never stretched, with no bars."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice, repeat
from pathlib import Path

import av
from PIL import Image, ImageOps, UnidentifiedImageError

from core.model.failures import Invalid
from creator.renderers.narrated.filters import decoded, filtered
from creator.renderers.narrated.timeline import FPS, Size

_STILL_FORMATS = ("JPEG", "PNG", "WEBP")
_BT709 = "out_color_matrix=bt709:out_range=tv"
_UPRIGHT = {90: ["transpose=cclock"], 180: ["hflip", "vflip"], 270: ["transpose=clock"]}
_LONGEST_DRIFT = 0.25
"""Of the frame's shorter side. In a long scene the picture then drifts back."""


def footage(path: Path, size: Size, frames: int, backwards: bool = False) -> Iterator[av.VideoFrame]:
    """A still drifts slowly. A clip is muted, and starts again if it is too short."""
    if still := _still(path, size):
        return _drifting(still, size, frames, backwards)
    return islice(_looped(path, size), frames)


def first_picture(path: Path, size: Size) -> Image.Image:
    picture: Image.Image = next(footage(path, size, 1)).to_image()  # type: ignore[no-untyped-call]
    return picture


def showable(path: Path) -> Path:
    """Raises `Invalid` if the file is neither a picture nor a clip."""
    next(footage(path, (64, 64), 1))
    return path


def as_frame(picture: Image.Image) -> av.VideoFrame:
    pixels = av.VideoFrame.from_bytes(picture.convert("RGBA").tobytes(), *picture.size, format="rgba")
    planes = "yuva420p" if picture.mode == "RGBA" else "yuv420p"
    return pixels.reformat(format=planes, dst_colorspace="ITU709", dst_color_range="MPEG")


def numbered(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    for number, frame in enumerate(frames):
        frame.pts, frame.time_base = number, Fraction(1, FPS)
        yield frame


def _still(path: Path, size: Size) -> Image.Image | None:
    try:
        with Image.open(path, formats=_STILL_FORMATS) as picture:
            picture.draft("RGB", (max(size), max(size)))
            upright = ImageOps.exif_transpose(picture)
            # Pillow would clip 16-bit greys to white.
            return (upright.point(lambda grey: grey / 257) if upright.mode == "I;16" else upright).convert("RGB")
    except UnidentifiedImageError:
        return None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise Invalid(f"{path.name} is damaged, or too large a picture.") from error


def _drifting(still: Image.Image, size: Size, frames: int, backwards: bool) -> Iterator[av.VideoFrame]:
    """A window moves over the picture by whole pixels at an even pace: nothing shakes, and nothing is rescaled."""
    width, height = size
    speed = round(min(size) / 1080) if min(size) >= 1080 else 1 / round(1080 / min(size))
    travel = 2 + 2 * int(min(frames * speed, _LONGEST_DRIFT * min(size)) / 2)
    sideways = still.width * height >= still.height * width
    whole = ImageOps.fit(still, (width + travel, height) if sideways else (width, height + travel))
    place = f"abs({travel}-mod(floor(n*{speed})+{0 if backwards else travel},{2 * travel}))"
    window = f"crop=w={width}:h={height}:{'x' if sideways else 'y'}='{place}':exact=1"
    return filtered([window], numbered(repeat(as_frame(whole), frames)))


def _looped(path: Path, size: Size) -> Iterator[av.VideoFrame]:
    width, height = size
    upright = _UPRIGHT.get(next(decoded(path, "video", av.VideoFrame)).rotation % 360, [])
    cover = f"scale={width}:{height}:force_original_aspect_ratio=increase:force_divisible_by=2:{_BT709}"
    chain = [f"fps={FPS}:eof_action=pass", *upright, cover, "format=yuv420p", f"crop={width}:{height}"]
    while True:
        frame = None
        for frame in filtered(chain, decoded(path, "video", av.VideoFrame)):
            yield frame
        if frame is None:
            raise Invalid(f"{path.name} is too short to show.")
