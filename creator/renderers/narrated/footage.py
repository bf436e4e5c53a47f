"""A picture or a clip as frames that fill the video: cropped, never stretched, and with no bars."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import cycle, islice, repeat
from pathlib import Path

import av
from PIL import Image, ImageOps, UnidentifiedImageError

from core.model.failures import Invalid
from creator.renderers.narrated.filters import decoded, filtered
from creator.renderers.narrated.timeline import FPS, Size

_STILL_FORMATS = ("JPEG", "PNG", "WEBP")
_BT709 = "out_color_matrix=bt709:out_range=tv"
_FILTERS_FOR_ROTATION = {90: ["transpose=cclock"], 180: ["hflip", "vflip"], 270: ["transpose=clock"]}
_LONGEST_DRIFT = 0.25
"""How far a still moves, as a share of the frame's shorter side. In a long scene it then drifts back."""
_MOST_FRAMES_KEPT = 8
"""A clip of up to this many frames is looped from memory, since opening it again would take most of the time."""


def footage(path: Path, size: Size, frames: int, backwards: bool = False) -> Iterator[av.VideoFrame]:
    """Yield that many frames. A still drifts slowly. A clip is muted, and starts again if it is too short."""
    if still := _open_still(path, size):
        return _drifting(still, size, frames, backwards)
    return islice(_looped(path, size), frames)


def first_picture(path: Path, size: Size) -> Image.Image:
    picture: Image.Image = next(footage(path, size, 1)).to_image()  # type: ignore[no-untyped-call]
    return picture


def require_showable(path: Path) -> None:
    """Raise `Invalid` if the file is neither a picture nor a clip."""
    next(footage(path, (64, 64), 1))


def as_frame(picture: Image.Image) -> av.VideoFrame:
    """Convert a picture to the video's colours, keeping any transparency."""
    pixels = av.VideoFrame.from_bytes(picture.convert("RGBA").tobytes(), *picture.size, format="rgba")
    pixel_format = "yuva420p" if picture.mode == "RGBA" else "yuv420p"
    return pixels.reformat(format=pixel_format, dst_colorspace="ITU709", dst_color_range="MPEG")


def numbered(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Time the frames so that they follow each other at the video's rate."""
    for number, frame in enumerate(frames):
        frame.pts = number
        frame.time_base = Fraction(1, FPS)
        yield frame


def _open_still(path: Path, size: Size) -> Image.Image | None:
    """Return the picture upright and in RGB, or None if the file is no still picture."""
    try:
        with Image.open(path, formats=_STILL_FORMATS) as picture:
            picture.draft("RGB", (max(size), max(size)))
            upright = ImageOps.exif_transpose(picture)
            if upright.mode == "I;16":
                # Pillow would clip 16-bit greys to white.
                upright = upright.point(lambda grey: grey / 257)
            return upright.convert("RGB")
    except UnidentifiedImageError:
        return None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise Invalid(f"{path.name} is damaged, or too large a picture.") from error


def _drifting(still: Image.Image, size: Size, frames: int, backwards: bool) -> Iterator[av.VideoFrame]:
    """Move a window over the picture by whole pixels at an even pace, so that nothing shakes or is rescaled."""
    width, height = size
    speed = _pixels_for_each_frame(min(size))
    travel = 2 + 2 * int(min(frames * speed, _LONGEST_DRIFT * min(size)) / 2)
    is_wider_than_frame = still.width * height >= still.height * width
    if is_wider_than_frame:
        axis, whole = "x", ImageOps.fit(still, (width + travel, height))
    else:
        axis, whole = "y", ImageOps.fit(still, (width, height + travel))
    # In FFmpeg's expressions, n is the frame's number. This one goes to and fro between 0 and `travel`.
    start = 0 if backwards else travel
    position = f"abs({travel}-mod(floor(n*{speed})+{start},{2 * travel}))"
    window = f"crop=w={width}:h={height}:{axis}='{position}':exact=1"
    return filtered([window], numbered(repeat(as_frame(whole), frames)))


def _pixels_for_each_frame(shorter_side: int) -> float:
    """Return the pace of a drift: one pixel at 1080, and else a whole number of pixels or of frames for each step."""
    if shorter_side >= 1080:
        return round(shorter_side / 1080)
    return 1 / round(1080 / shorter_side)


def _looped(path: Path, size: Size) -> Iterator[av.VideoFrame]:
    """Yield the clip's frames over and over, upright and at the video's rate and size."""
    width, height = size
    rotation = next(decoded(path, "video", av.VideoFrame)).rotation % 360
    chain = [
        f"fps={FPS}:eof_action=pass",
        *_FILTERS_FOR_ROTATION.get(rotation, []),
        f"scale={width}:{height}:force_original_aspect_ratio=increase:force_divisible_by=2:{_BT709}",
        "format=yuv420p",
        f"crop={width}:{height}",
    ]
    while True:
        kept: list[av.VideoFrame] = []
        count = 0
        for count, frame in enumerate(filtered(chain, decoded(path, "video", av.VideoFrame)), 1):
            kept = [*kept, frame] if count <= _MOST_FRAMES_KEPT else []
            yield frame
        if not count:
            raise Invalid(f"{path.name} is too short to show.")
        yield from cycle(kept)
