"""Making a copy of a video that a phone can play, within a given size."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.media.probe import open_media
from core.model.failures import Invalid

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer, OutputContainer

_SOUND_BIT_RATE = 48_000
_LOWEST_BIT_RATE = 60_000
_HIGHEST_BIT_RATE = 1_500_000
_HIGHEST_FRAME_RATE = 30
_TIME_BASE = Fraction(1, 1000)
_INDEX_BYTES_FOR_A_PACKET = 16
# The encoder aims at the first share of the size, and the copy is cut off at the second, since more is still to come.
_SHARE_AIMED_AT = 0.75
_SHARE_CUT_AT = 0.9


def smaller_copy(file: Path, target: Path, most_bytes: int) -> float | None:
    """Write the copy as H.264 in MP4. If it had to be cut short to fit, return the seconds that it holds."""
    import av

    try:
        with open_media(file) as source, av.open(f"file:{target}", "w", "mp4", {"movflags": "+faststart"}) as copy:
            return _encode(source, copy, most_bytes)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise Invalid(f"No smaller copy could be made ({error}).") from error


def _encode(source: InputContainer, copy: OutputContainer, most_bytes: int) -> float | None:
    import av

    picture = source.streams.best("video")
    if not isinstance(picture, av.VideoStream):
        raise ValueError("it has no picture")
    picture.thread_type = "AUTO"
    sounds = source.streams.audio[:1]
    video = _PictureEncoder(source, picture, copy, most_bytes)
    sound = copy.add_stream("aac", rate=44_100, layout="mono") if sounds else None
    if sound:
        sound.bit_rate = _SOUND_BIT_RATE
    size = 0
    cut_at = None
    packets: list[Any] = []
    for frame in (frame for packet in source.demux(picture, *sounds) for frame in packet.decode()):
        if isinstance(frame, av.VideoFrame):
            packets += video.encode(frame)
        elif isinstance(frame, av.AudioFrame) and sound:
            packets += sound.encode(frame)
        if video.seconds is None:  # Sound waits for the first picture, which says how the video is turned.
            continue
        size += sum(packet.size + _INDEX_BYTES_FOR_A_PACKET for packet in packets)
        copy.mux(packets)
        packets = []
        if size > _SHARE_CUT_AT * most_bytes:
            cut_at = video.seconds
            break
    copy.mux(video.stream.encode(None))
    if sound:
        copy.mux(sound.encode(None))
    return cut_at


class _PictureEncoder:
    """The copy's video stream, which has a smaller picture than the source and may have fewer frames."""

    def __init__(self, source: InputContainer, picture: VideoStream, copy: OutputContainer, most_bytes: int) -> None:
        import av

        duration = max(1, (source.duration or 0) / av.time_base)
        affordable = _SHARE_AIMED_AT * 8 * most_bytes / duration - _SOUND_BIT_RATE
        bit_rate = int(min(_HIGHEST_BIT_RATE, max(_LOWEST_BIT_RATE, affordable)))
        options = {"preset": "veryfast", "crf": "26", "maxrate": str(bit_rate), "bufsize": str(bit_rate)}
        self.stream = copy.add_stream("libx264", rate=_HIGHEST_FRAME_RATE, options=options)
        self.stream.pix_fmt = "yuv420p"
        self.stream.codec_context.time_base = _TIME_BASE
        longest_side = 960 if bit_rate > 400_000 else 480
        self.stream.width, self.stream.height = _shape(picture.width, picture.height, longest_side)
        self._start = (source.start_time or 0) / av.time_base
        self.seconds: float | None = None
        """The time of the last frame that was kept, or None before the first."""

    def encode(self, frame: VideoFrame) -> list[Any]:
        """Return the packets for this frame. One that comes too soon after the last is left out."""
        import av

        seconds = self._time_of(frame)
        if self.seconds is None:
            if frame.rotation:
                self.stream.set_display_rotation(frame.rotation)
        elif seconds - self.seconds < 0.9 / _HIGHEST_FRAME_RATE:
            return []
        self.seconds = seconds
        small = frame.reformat(self.stream.width, self.stream.height, "yuv420p")
        small.pts = round(seconds / _TIME_BASE)
        small.time_base = _TIME_BASE
        small.pict_type = av.video.frame.PictureType.NONE
        return self.stream.encode(small)

    def _time_of(self, frame: VideoFrame) -> float:
        if frame.time is not None:
            return max(0, frame.time - self._start)
        return 0 if self.seconds is None else self.seconds + 1 / _HIGHEST_FRAME_RATE


def _shape(width: int, height: int, longest: int) -> tuple[int, int]:
    """Scale a picture down to this longest side. H.264 needs both sides to be even."""
    scale = min(1, longest / max(width, height))
    return max(2, int(width * scale) // 2 * 2), max(2, int(height * scale) // 2 * 2)
