"""A copy of a video that a phone can play, within a given size."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from core.media.probe import open_media
from core.model.failures import Invalid

if TYPE_CHECKING:
    from av.container import InputContainer, OutputContainer

_SOUND_BITS = 48_000
_FEWEST_BITS, _MOST_BITS = 60_000, 1_500_000
_MOST_FRAMES = 30
_TICKS = Fraction(1, 1000)


def smaller_copy(file: Path, target: Path, most_bytes: int) -> float | None:
    """H.264 in MP4. Returns how many seconds it holds, if even the poorest copy of the whole would not fit."""
    import av

    try:
        with open_media(file) as source, av.open(f"file:{target}", "w", "mp4", {"movflags": "+faststart"}) as copy:
            return _encode(source, copy, most_bytes)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise Invalid(f"No smaller copy could be made ({error}).") from error


def _encode(source: InputContainer, copy: OutputContainer, most_bytes: int) -> float | None:
    import av

    picture, start = source.streams.best("video"), (source.start_time or 0) / av.time_base
    if not isinstance(picture, av.VideoStream):
        raise ValueError("it has no picture")
    picture.thread_type = "AUTO"
    seconds = max(1, (source.duration or 0) / av.time_base)
    bits = int(min(_MOST_BITS, max(_FEWEST_BITS, 0.75 * 8 * most_bytes / seconds - _SOUND_BITS)))
    options = {"preset": "veryfast", "crf": "26", "maxrate": str(bits), "bufsize": str(bits)}
    video = copy.add_stream("libx264", rate=_MOST_FRAMES, options=options)
    video.pix_fmt, video.codec_context.time_base = "yuv420p", _TICKS
    video.width, video.height = _shape(picture.width, picture.height, 960 if bits > 400_000 else 480)
    sounds = source.streams.audio[:1]
    sound = copy.add_stream("aac", rate=44_100, layout="mono") if sounds else None
    if sound:
        sound.bit_rate = _SOUND_BITS
    size, last, cut = 0, -1.0, None
    # Sound waits for the first picture, which says how the video is turned.
    packets: list[av.Packet] = []  # type: ignore[type-arg, unused-ignore]
    for frame in (frame for packet in source.demux(picture, *sounds) for frame in packet.decode()):
        if isinstance(frame, av.AudioFrame) and sound:
            packets += sound.encode(frame)
        elif isinstance(frame, av.VideoFrame):
            at = max(0, frame.time - start) if frame.time is not None else last + 1 / _MOST_FRAMES
            if at - last < 0.9 / _MOST_FRAMES:
                continue
            if last < 0 and frame.rotation:
                video.set_display_rotation(frame.rotation)
            small = frame.reformat(video.width, video.height, "yuv420p")
            small.pts, small.time_base, last = round(at / _TICKS), _TICKS, at
            small.pict_type = av.video.frame.PictureType.NONE
            packets += video.encode(small)
        if last < 0:
            continue
        size += sum(packet.size + 16 for packet in packets)
        copy.mux(packets)
        packets = []
        if size > 0.9 * most_bytes:
            cut = last
            break
    copy.mux([*video.encode(None), *(sound.encode(None) if sound else [])])
    return cut


def _shape(width: int, height: int, longest: int) -> tuple[int, int]:
    scale = min(1, longest / max(width, height))
    return max(2, int(width * scale) // 2 * 2), max(2, int(height * scale) // 2 * 2)
