"""Checking that a file plays. Only its start and its end are decoded, so the answer is quick whatever its length."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from core.media.files import files_in
from core.model.content import MediaKind
from core.model.failures import Invalid

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.stream import Stream

# These formats hold their own media. Playlists (HLS, DASH, concat) would make FFmpeg open other files and URLs.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,flv,asf,mxf,ogg,mp3,aac,flac,wav,w64,aiff,caf,ac3,eac3"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
_MICROSECONDS = 1_000_000
# This bounds the work when key frames are far apart.
_DECODED_PACKETS = 300
# Headers round a duration, and not every format says how long its last frame lasts.
_SLACK_SECONDS = 1.0


@dataclass(frozen=True)
class Probed:
    """The facts about a file that plays. The width and the height are those that a player shows."""

    kind: MediaKind
    duration: float | None = None
    width: int | None = None
    height: int | None = None
    frame_rate: float | None = None


def probe(path: Path) -> Probed:
    """Return the facts about a file or folder, or raise `Invalid` with the reason why it can't go out."""
    try:
        if path.is_dir():
            if not any((path / name).stat().st_size for name in files_in(path)):
                raise Invalid(f"The folder {path.name} is empty.")
            return Probed("folder")
        if not path.is_file():
            raise Invalid(f"There is no file {path.name}.")
        if not path.stat().st_size:
            raise Invalid(f"{path.name} is empty.")
        if _promised_size(path) > path.stat().st_size:
            raise _cut_short(path)
    except OSError as error:
        raise Invalid(f"{path.name} can't be read ({error.strerror}).") from error
    return _play(path)


def open_media(path: Path) -> InputContainer:
    """Open a file that someone else made, in such a way that it can't lead FFmpeg to any other."""
    import av

    return av.open(f"file:{path.absolute()}", "r", container_options=_OPTIONS, metadata_errors="replace")


def _play(path: Path) -> Probed:
    import av

    try:
        container = open_media(path)
    except av.FFmpegError as error:
        raise Invalid(f"{path.name} doesn't play: it is damaged, or a still image or other kind of file.") from error
    with container:
        # The cover of an audio file is a video stream too.
        cover = av.stream.Disposition.attached_pic
        videos = [stream for stream in container.streams.video if not stream.disposition & cover]
        streams: list[Any] = [*videos, *container.streams.audio]
        if not streams:
            raise Invalid(f"{path.name} holds neither video nor sound.")
        try:
            first_frame = _decode_start_and_end(path, container, streams[0])
        except av.FFmpegError as error:
            raise Invalid(f"{path.name} doesn't play: it is damaged or truncated ({error.strerror}).") from error
        duration = container.duration / _MICROSECONDS if container.duration else None
        if not videos:
            return Probed("audio", duration)
        width, height = _shown_size(videos[0], first_frame)
        rate = videos[0].average_rate or videos[0].guessed_rate
        return Probed("video", duration, width, height, float(rate) if rate else None)


def _decode_start_and_end(path: Path, container: InputContainer, main: Any) -> Any:
    """Return the first frame of the `main` stream, or raise `Invalid` if the stream doesn't play to its end."""
    frames = (frame for packet in container.demux(main) for frame in packet.decode())
    first_frames = list(islice(frames, 2))
    if not first_frames:
        raise Invalid(f"{path.name} doesn't play: nothing in it can be decoded.")
    # One picture that is shown while sound plays is a video.
    if main.type == "video" and len(first_frames) == 1 and not container.streams.audio:
        raise Invalid(f"{path.name} is a still image, not a video.")
    if not _reaches_its_end(container, main):
        raise _cut_short(path)
    return first_frames[0]


def _shown_size(stream: Any, frame: Any) -> tuple[int, int]:
    # Older formats have pixels that are not square, and phones store an upright video on its side.
    width = round(frame.width * (stream.sample_aspect_ratio or 1))
    height = frame.height
    return (height, width) if frame.rotation % 180 == 90 else (width, height)


def _reaches_its_end(container: InputContainer, main: Stream) -> bool:
    """Decode from the last key frame on, and compare where that ends with what the header says."""
    if not container.duration:
        return True
    exact = _states_its_duration(container, main)
    if not exact and "mp4" not in container.format.name:
        # A guessed duration gives no end to seek to.
        return True
    container.seek(max(0, container.duration - int(_SLACK_SECONDS * _MICROSECONDS)))
    # An MP3 frame leans on the ones before it, so it can't be judged straight after a seek.
    left_to_decode = 0 if container.format.name == "mp3" else _DECODED_PACKETS
    end = 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == main.index and left_to_decode:
            packet.decode()
            left_to_decode -= 1
    return not exact or end >= container.duration / _MICROSECONDS - _SLACK_SECONDS


def _states_its_duration(container: InputContainer, main: Stream) -> bool:
    """Tell whether the header's duration is exact. MP4, WAV and AVI are left to `_promised_size`, which is finer."""
    if container.format.name == "mp3":
        # Only the encoder's own header, which counts the frames, gives an MP3 a start time.
        return bool(main.start_time)
    # A Matroska file that was streamed has a guessed duration, which FFmpeg puts on its streams too.
    return container.format.name == "flac" or ("matroska" in container.format.name and main.duration is None)


def _promised_size(path: Path) -> int:
    """Return the least size that the headers of an MP4, WAV or AVI file allow, or 0 for any other file."""
    with path.open("rb") as file:
        head = file.read(8)
        if head.startswith(b"RIFF") and len(head) == 8:
            size = int.from_bytes(head[4:], "little")
            # Writers that can't seek back leave a huge placeholder.
            return size if size < 0x7FFF0000 else 0
        if head[4:] != b"ftyp":
            return 0
        found = boxes(file, 0, path.stat().st_size)
        return max((end for kind, end in found if kind in (b"mdat", b"moov", b"moof")), default=0)


def boxes(file: BinaryIO, start: int, end: int, inside: tuple[bytes, ...] = ()) -> Iterator[tuple[bytes, int]]:
    """Yield the parts of an MP4 file, each as its kind and the offset at which it says that it ends.

    `inside` names nested kinds, outermost first, whose own parts are yielded too.
    """
    while start + 8 <= end:
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header = 8
        if size == 1:  # The real size follows, in 64 bits.
            header = 16
            size = long_size
        yield kind, start + size
        if size < header:
            return
        if kind in inside[:1]:
            yield from boxes(file, start + header, min(start + size, end), inside[1:])
        start += size


def _cut_short(path: Path) -> Invalid:
    return Invalid(f"{path.name} is truncated: it ends before its header says it should.")
