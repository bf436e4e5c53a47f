"""A deck of cards as an H.264 MP4 with a silent AAC track."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from PIL import Image

from core.model.content import Progress
from core.model.failures import Transient
from creator.renderers.cards.design import HEIGHT, WIDTH, Deck

_FPS = 24
_FADE_FRAMES = 6
_SAMPLE_RATE = 48_000
_BT709 = 1
_X264 = {"preset": "superfast", "crf": "19", "tune": "stillimage", "bf": "0", "g": "240"}


def encode(deck: Deck, output: Path, progress: Progress) -> None:
    try:
        with av.open(str(output.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as container:
            _write(deck, container, progress)
    except (av.FFmpegError, OSError) as error:
        raise Transient(f"The cards can't be written as a video ({error.strerror}).") from error


def _write(deck: Deck, container: OutputContainer, progress: Progress) -> None:
    video = container.add_stream("libx264", rate=_FPS, options=_X264)
    video.width, video.height = WIDTH, HEIGHT
    video.pix_fmt = "yuv420p"
    context = video.codec_context
    context.colorspace = context.color_primaries = context.color_trc = _BT709
    audio = container.add_stream("aac", rate=_SAMPLE_RATE, layout="stereo")
    fading_frames = 2 * _FADE_FRAMES * (len(deck.cards) - 1)
    total = sum(round(card.seconds * _FPS) for card in deck.cards) + fading_frames
    start = 0
    for picture, length in _shots(deck):
        frame = av.VideoFrame.from_image(picture)  # type: ignore[no-untyped-call]
        frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
        for offset in range(length):
            frame.pts = start + offset
            frame.time_base = Fraction(1, _FPS)
            container.mux(video.encode(frame))
        container.mux(audio.encode(_silence(start, length)))
        start += length
        progress(start, total)
    container.mux(video.encode(None))
    container.mux(audio.encode(None))


def _shots(deck: Deck) -> Iterator[tuple[Image.Image, int]]:
    """Yield each picture, and for how many frames it stays. The title doesn't fade in: players show it as a poster."""
    steps = [step / _FADE_FRAMES for step in range(_FADE_FRAMES)]
    for number, card in enumerate(deck.cards):
        if number > 0:
            yield from ((Image.blend(deck.backdrop, card.picture, step), 1) for step in steps)
        yield card.picture, round(card.seconds * _FPS)
        if card is not deck.cards[-1]:
            yield from ((Image.blend(deck.backdrop, card.picture, step), 1) for step in reversed(steps))


def _silence(start: int, length: int) -> av.AudioFrame:
    """Return silence for `length` frames of the picture, from the frame numbered `start`."""
    per_frame = _SAMPLE_RATE // _FPS
    sound = av.AudioFrame(format="fltp", layout="stereo", samples=length * per_frame)
    for plane in sound.planes:
        plane.update(bytes(plane.buffer_size))
    sound.sample_rate = _SAMPLE_RATE
    sound.pts = start * per_frame
    sound.time_base = Fraction(1, _SAMPLE_RATE)
    return sound
