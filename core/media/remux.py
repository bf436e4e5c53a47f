"""Putting a video's streams, as they are, into the kind of MP4 file that a platform wants."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from core.media.probe import boxes, open_media
from core.model.failures import Invalid, Transient

if TYPE_CHECKING:
    from av.container import InputContainer

# An encoder's own delay hides a frame or two. More than this is something that a person cut.
_MOST_UNHIDDEN_SECONDS = 0.25


def as_mp4(file: Path, scratch: Callable[[], Path], *, plain: bool) -> Path:
    """Return the file if it is a suitable MP4, or else a repacked copy in the folder that `scratch` gives.

    A `plain` MP4 has its index first and no edit list.
    """
    if _is_suitable(file, plain=plain):
        return file
    import av

    target = scratch() / "video.mp4"
    try:
        with open_media(file) as source:
            keeps_edits = not plain or _hides_a_cut(source)
        _copy_streams(file, target, keeps_edits=keeps_edits)
    except OSError as error:
        raise Transient(f"The video could not be repacked as MP4 ({error.strerror}).") from error
    except (av.FFmpegError, ValueError) as error:
        raise Invalid("The video can't be repacked as MP4. Export it as H.264 with AAC sound.") from error
    return target


def _is_suitable(file: Path, *, plain: bool) -> bool:
    with file.open("rb") as data:
        head = data.read(12)
        if head[4:8] != b"ftyp" or head[8:] == b"qt  ":
            return False
        if not plain:
            return True
        kinds = [kind for kind, _ in boxes(data, 0, file.stat().st_size, (b"moov", b"trak"))]
    has_index_last = b"moov" in kinds and b"mdat" in kinds[: kinds.index(b"moov")]
    has_edit_list = b"edts" in kinds
    is_fragmented = b"moof" in kinds
    return not (has_index_last or has_edit_list or is_fragmented)


def _hides_a_cut(source: InputContainer) -> bool:
    """Tell whether the edit list hides a trimmed part, which would be published if the list were dropped."""
    video = source.streams.video[0]
    hidden = sum(packet.duration or 0 for packet in source.demux(video) if packet.is_discard)
    return hidden * (video.time_base or 0) > _MOST_UNHIDDEN_SECONDS


def _copy_streams(file: Path, target: Path, *, keeps_edits: bool) -> None:
    import av

    options = {"movflags": "+faststart+negative_cts_offsets", "use_editlist": str(int(keeps_edits))}
    with open_media(file) as source, av.open(f"file:{target.absolute()}", "w", "mp4", options) as copy:
        streams = [source.streams.best("video"), *source.streams.audio[:1]]
        copies = {stream.index: copy.add_stream_from_template(stream, opaque=True) for stream in streams if stream}
        for packet in source.demux():
            if packet.size and packet.stream.index in copies:
                packet.stream = copies[packet.stream.index]
                copy.mux(packet)
