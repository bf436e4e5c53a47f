"""How a picture or a clip is placed in a frame of another shape. It is never stretched, and leaves no bars."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
from PIL import Image

from creator.renderers.narrated.timeline import FPS, Size

_LEAST_KEPT_BY_FILLING = 0.62
"""A picture fills the frame if that keeps this much of it. A photo of 4:5 fills a tall frame, and a square doesn't."""
_KEPT_WHEN_FITTED = 0.8
"""A fitted picture loses a little of its ends, or it would be small."""
_SHARE_ABOVE_IN_A_TALL_FRAME = 0.58
_BLUR_REDUCTION = 16
"""Blurring at this fraction of the size looks the same, and costs next to nothing."""
BLUR_RADIUS = 2.5
BLUR_BRIGHTNESS = 0.6


def fitted_size(picture: Size, frame: Size) -> Size | None:
    """Return the size at which to show the picture over its own blur, or None if it can fill the frame."""
    (width, height), shape = frame, picture[0] / picture[1]
    how_much_wider = shape * height / width
    if _LEAST_KEPT_BY_FILLING <= how_much_wider <= 1 / _LEAST_KEPT_BY_FILLING:
        return None
    if how_much_wider > 1:
        return width, even(width / shape / _KEPT_WHEN_FITTED)
    return even(height * shape / _KEPT_WHEN_FITTED), height


def fitted_corner(inner: Size, frame: Size) -> tuple[int, int]:
    """Return where a fitted picture starts. In a tall frame it sits a little low, which leaves room for a headline."""
    share_above = _SHARE_ABOVE_IN_A_TALL_FRAME if frame[1] > frame[0] else 0.5
    return (frame[0] - inner[0]) // 4 * 2, 2 * int(share_above * (frame[1] - inner[1]) / 2)


def blur_size(frame: Size) -> Size:
    """Return the size at which to blur. It is the same for every `height`, so that a preview looks like the video."""
    scale = 1920 / max(frame) / _BLUR_REDUCTION
    return even(frame[0] * scale), even(frame[1] * scale)


def even(measure: float) -> int:
    """Round down to an even number of pixels, as 4:2:0 needs."""
    return max(2, 2 * int(measure / 2))


def as_frame(picture: Image.Image) -> av.VideoFrame:
    """Convert a picture to the video's colours, keeping any transparency."""
    has_alpha = picture.mode == "RGBA"
    pixels = av.VideoFrame.from_bytes((picture if has_alpha else picture.convert("RGBA")).tobytes(), *picture.size)
    pixel_format = "yuva420p" if has_alpha else "yuv420p"
    return pixels.reformat(format=pixel_format, dst_colorspace="ITU709", dst_color_range="MPEG")


def numbered(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Time the frames so that they follow each other at the video's rate."""
    for number, frame in enumerate(frames):
        frame.pts = number
        frame.time_base = Fraction(1, FPS)
        yield frame
