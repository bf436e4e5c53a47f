"""A clip as frames of the video: upright, muted, in ordinary colours, and looped if it is too short."""

from collections import deque
from collections.abc import Iterator
from itertools import cycle, repeat
from pathlib import Path

import av

from core.media.probe import open_media
from core.model.failures import Invalid
from creator.renderers.narrated import hdr
from creator.renderers.narrated.filters import decoded, filtered
from creator.renderers.narrated.framing import (
    BLUR_BRIGHTNESS,
    BLUR_RADIUS,
    blur_size,
    fitted_corner,
    fitted_size,
    numbered,
)
from creator.renderers.narrated.timeline import FPS, Size

_BT709 = "out_color_matrix=bt709:out_range=tv"
_FILTERS_FOR_ROTATION = {90: ["transpose=cclock"], 180: ["hflip", "vflip"], 270: ["transpose=clock"]}
_MOST_FRAMES_KEPT = 8
"""A clip of up to this many frames is looped from memory, since opening it again would take most of the time."""


def clip_frames(path: Path, size: Size, frames_played: int = 0) -> Iterator[av.VideoFrame]:
    """Yield the clip's frames without end, going on from those that earlier scenes have played."""
    first = next(decoded(path, "video", av.VideoFrame))
    if frames_played and (seconds := _length(path)):
        yield from _played_once(path, first, size, (first.time or 0) + frames_played / FPS % seconds)
    while True:
        kept: list[av.VideoFrame] = []
        count = 0
        for count, frame in enumerate(_played_once(path, first, size), 1):
            kept = [*kept, frame] if count <= _MOST_FRAMES_KEPT else []
            yield frame
        if not count:
            raise Invalid(f"{path.name} is too short to show.")
        yield from cycle(kept)


def _length(path: Path) -> float:
    """Return the clip's length in seconds, or 0 if its file doesn't tell."""
    with open_media(path) as container:
        stream = container.streams.video[0]
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return (container.duration or 0) / av.time_base


def _played_once(path: Path, first: av.VideoFrame, size: Size, start: float = 0) -> Iterator[av.VideoFrame]:
    rotation = first.rotation % 360
    is_on_its_side = rotation in (90, 270)
    fitted = fitted_size((first.height, first.width) if is_on_its_side else (first.width, first.height), size)
    width, height = fitted or size
    is_hdr = first.color_trc in hdr.TRANSFERS
    chain = [
        f"fps={FPS}:eof_action=pass",
        *([f"trim=start={start}"] if start else []),
        # Cropping comes first and turning last, so that each has the fewest pixels to work on.
        *_cropped_and_scaled((height, width) if is_on_its_side else (width, height), "" if is_hdr else _BT709),
        "format=rgb48le" if is_hdr else "format=yuv420p",
        *_FILTERS_FOR_ROTATION.get(rotation, []),
    ]
    frames = numbered(filtered(chain, decoded(path, "video", av.VideoFrame, start)))
    if is_hdr:
        table = numbered(repeat(hdr.colour_table(first.color_trc)))
        frames = filtered(["haldclut=clut=first", f"scale={_BT709}", "format=yuv420p"], frames, table)
    return _over_its_blur(frames, fitted, size) if fitted else frames


def _cropped_and_scaled(size: Size, options: str) -> list[str]:
    width, height = size
    crop = f"crop=w='max(2,min(iw,ih*{width}/{height}))':h='max(2,min(ih,iw*{height}/{width}))'"
    return [crop, f"scale={width}:{height}:{options}", "setsar=1"]


def _over_its_blur(frames: Iterator[av.VideoFrame], fitted: Size, size: Size) -> Iterator[av.VideoFrame]:
    waiting: deque[av.VideoFrame] = deque()

    def to_blur() -> Iterator[av.VideoFrame]:
        # `itertools.tee` would hold on to frames in blocks of 57.
        for frame in frames:
            waiting.append(frame)
            yield frame

    luma, chroma = f"16+(val-16)*{BLUR_BRIGHTNESS}", f"128+(val-128)*{BLUR_BRIGHTNESS}"
    blur = [
        *_cropped_and_scaled(blur_size(size), "flags=area"),
        f"gblur=sigma={BLUR_RADIUS}",
        f"lutyuv=y={luma}:u={chroma}:v={chroma}",
        f"scale={size[0]}:{size[1]}:flags=bilinear",
    ]
    left, top = fitted_corner(fitted, size)
    return filtered([f"overlay={left}:{top}"], filtered(blur, to_blur()), iter(waiting.popleft, None))
