"""A still picture as frames that drift slowly."""

from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path

import av
from PIL import Image, ImageFilter, ImageOps, UnidentifiedImageError

from core.model.failures import Invalid
from creator.renderers.narrated.filters import filtered
from creator.renderers.narrated.framing import (
    BLUR_BRIGHTNESS,
    BLUR_RADIUS,
    as_frame,
    blur_size,
    even,
    fitted_corner,
    fitted_size,
    numbered,
)
from creator.renderers.narrated.timeline import Size

_STILL_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF")
# How far a still moves, as a share of the frame's shorter side. In a long scene it then drifts back.
_LONGEST_DRIFT = 0.25
_LONGEST_FITTED_DRIFT = 0.12
_LEAST_CLEAR_SHARE = 0.02
"""A photo with rounded corners is still a photo."""
_GROUNDS = {"#f3f1ec": 241, "#1b1d24": 29, "#808590": 133}
"""The plain grounds for a transparent picture, each with its lightness."""
_LEAST_CONTRAST = 60
_MOST_LOST_SHARE = 0.1


def open_still(path: Path, size: Size) -> Image.Image | None:
    """Return the picture upright, in RGBA if it is transparent and else in RGB, or None if the file is no still."""
    try:
        with Image.open(path, formats=_STILL_FORMATS) as picture:
            # A JPEG is decoded no larger than is needed. One that lies the other way than the frame is shown smaller.
            shorter, longer = sorted(size)
            picture.draft("RGB", (longer, shorter) if picture.width > picture.height else (shorter, longer))
            ImageOps.exif_transpose(picture, in_place=True)
            upright: Image.Image = picture
            if upright.mode == "I;16":
                # Pillow would clip 16-bit greys to white.
                upright = upright.point(lambda grey: grey / 257)
            return upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    except UnidentifiedImageError:
        return None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise Invalid(f"{path.name} is damaged, or too large a picture.") from error


def still_frames(still: Image.Image, size: Size, frames: int, backwards: bool) -> Iterator[av.VideoFrame]:
    """Yield that many frames of the picture: whole on a plain ground, fitted over its blur, or filling the frame."""
    if still.mode == "RGBA":
        if _clear_share(still) >= _LEAST_CLEAR_SHARE:
            return repeat(as_frame(_on_plain_ground(still, size)), frames)
        still = still.convert("RGB")
    is_wider = still.width * size[1] >= still.height * size[0]
    fitted = fitted_size(still.size, size)

    def draw(canvas: Size) -> Image.Image:
        if not fitted:
            return _filling(still, canvas)
        inner = (canvas[0], fitted[1]) if is_wider else (fitted[0], canvas[1])
        picture = _blurred(still, canvas)
        picture.paste(_filling(still, inner), fitted_corner(inner, canvas))
        return picture

    longest = _LONGEST_FITTED_DRIFT if fitted else _LONGEST_DRIFT
    return drifting(draw, size, frames, sideways=is_wider, backwards=backwards, longest=longest)


def drifting(
    draw: Callable[[Size], Image.Image],
    size: Size,
    frames: int,
    *,
    sideways: bool,
    backwards: bool,
    longest: float = _LONGEST_DRIFT,
) -> Iterator[av.VideoFrame]:
    """Move a window over what `draw` makes, by whole pixels at an even pace, so that nothing shakes or is rescaled."""
    width, height = size
    speed = _pixels_for_each_frame(min(size))
    travel = even(2 + min(frames * speed, longest * min(size)))
    whole = draw((width + travel, height) if sideways else (width, height + travel))
    # In FFmpeg's expressions, n is the frame's number. This one goes to and fro between 0 and `travel`.
    start = 0 if backwards else travel
    position = f"abs({travel}-mod(floor(n*{speed})+{start},{2 * travel}))"
    window = f"crop=w={width}:h={height}:{'x' if sideways else 'y'}='{position}':exact=1"
    return filtered([window], numbered(repeat(as_frame(whole), frames)))


def _pixels_for_each_frame(shorter_side: int) -> float:
    """Return the pace of a drift: one pixel at 1080, and else a whole number of pixels or of frames for each step."""
    if shorter_side >= 1080:
        return round(shorter_side / 1080)
    return 1 / round(1080 / shorter_side)


def _filling(still: Image.Image, size: Size) -> Image.Image:
    """Return the middle of the picture at that size. Only the part that is kept is scaled."""
    scale = min(still.width / size[0], still.height / size[1])
    left, top = max(0, still.width - scale * size[0]) / 2, max(0, still.height - scale * size[1]) / 2
    return still.resize(size, box=(left, top, still.width - left, still.height - top), reducing_gap=2)


def _blurred(still: Image.Image, size: Size) -> Image.Image:
    small = _filling(still, blur_size(size)).filter(ImageFilter.GaussianBlur(BLUR_RADIUS))
    return small.point(lambda value: round(value * BLUR_BRIGHTNESS)).resize(size, Image.Resampling.BILINEAR)


def _clear_share(still: Image.Image) -> float:
    return sum(still.getchannel("A").histogram()[:250]) / (still.width * still.height)


def _on_plain_ground(still: Image.Image, size: Size) -> Image.Image:
    """Set the whole drawing where headlines and captions leave room, on a ground that none of it is lost in."""
    width, height = size
    drawing = still.crop(still.getchannel("A").getbbox())
    room = (0.8 * width, 0.34 * height) if height > width else (0.7 * width, 0.56 * height)
    scale = min(room[0] / drawing.width, room[1] / drawing.height)
    drawing = drawing.resize((even(scale * drawing.width), even(scale * drawing.height)), reducing_gap=2)
    picture = Image.new("RGB", size, _ground_for(drawing))
    picture.paste(drawing, ((width - drawing.width) // 2, round(0.47 * height - drawing.height / 2)), mask=drawing)
    return picture


def _ground_for(drawing: Image.Image) -> str:
    """Choose light if next to nothing of the drawing is light, else dark, else whichever loses least."""
    counts = drawing.convert("L").histogram(mask=drawing.getchannel("A"))

    def lost(ground: str) -> float:
        lightness = _GROUNDS[ground]
        near = counts[max(0, lightness - _LEAST_CONTRAST) : lightness + _LEAST_CONTRAST]
        return max(_MOST_LOST_SHARE, sum(near) / (sum(counts) or 1))

    return min(_GROUNDS, key=lost)
