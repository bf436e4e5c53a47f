"""The writing of shots, captions and sound into one MP4, in one pass."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.frame import PictureType

from core.model.content import Progress
from core.model.failures import Transient
from creator.renderers.narrated.filters import filtered
from creator.renderers.narrated.footage import footage
from creator.renderers.narrated.framing import as_frame, numbered
from creator.renderers.narrated.look import Look
from creator.renderers.narrated.overlay import passages
from creator.renderers.narrated.sound import sound_track
from creator.renderers.narrated.timeline import FPS, SAMPLE_RATE, Shot, Size

# With its look-ahead put back, `superfast` matches the size and quality of `veryfast` on stills, in 60% of the time.
# A drift is easy to predict, so longer runs of B-frames cost it no quality and take less time.
_TUNING = "mbtree=1:rc-lookahead=10:b-adapt=0:bframes=5:weightp=0"
X264 = {"preset": "superfast", "crf": "20", "g": str(2 * FPS), "x264-params": _TUNING}
AUDIO_BIT_RATE = 192_000
# The platforms want the index first and no edit list. Without the negative offsets the picture would then be late.
_MP4 = {"movflags": "+faststart+negative_cts_offsets", "use_editlist": "0"}
_MOST_THREADS = 8
"""Each thread of the encoder holds frames of its own, so more would take too much memory."""
_BT709 = 1


def assemble(shots: Sequence[Shot], look: Look, music: Path | None, output: Path, progress: Progress) -> None:
    """Write the video at `output`, reporting each frame to `progress`."""
    total = sum(shot.frames for shot in shots)
    try:
        with av.open(f"file:{output.absolute()}", "w", format="mp4", options=_MP4) as container:
            video = _add_video_stream(container, look.size)
            audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="stereo")
            audio.bit_rate = AUDIO_BIT_RATE
            frames = zip(numbered(_finished_frames(shots, look)), sound_track(shots, music), strict=True)
            for done, (picture, sound) in enumerate(frames, 1):
                picture.pict_type = PictureType.NONE  # Or x264 would copy a clip's choice of key frames.
                container.mux([*video.encode(picture), *audio.encode(sound)])
                progress(done, total)
            container.mux([*video.encode(None), *audio.encode(None)])
    except (av.FFmpegError, OSError) as error:
        raise Transient(f"The video can't be written ({error.strerror}).") from error


def _add_video_stream(container: OutputContainer, size: Size) -> av.VideoStream:
    video = container.add_stream("libx264", rate=FPS, options=X264)
    video.width, video.height = size
    video.pix_fmt = "yuv420p"
    context = video.codec_context
    context.colorspace = context.color_primaries = context.color_trc = _BT709
    context.thread_type = "FRAME"
    context.thread_count = min(_MOST_THREADS, (os.cpu_count() or 1) + 1)
    return video


def _finished_frames(shots: Sequence[Shot], look: Look) -> Iterator[av.VideoFrame]:
    behind = footage(shots, look)
    for passage in passages(shots, look):
        frames: Iterator[av.VideoFrame] = islice(behind, passage.frames)
        for layer in passage.layers:
            above = chain.from_iterable(repeat(as_frame(picture), count) for picture, count in layer.pictures)
            frames = filtered([f"overlay={layer.left}:{layer.top}"], numbered(frames), numbered(above))
        yield from frames
