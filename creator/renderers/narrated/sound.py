"""The sound track: each scene's speech at one loudness, over music that stays well under it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av

from core.model.failures import Invalid
from creator.renderers.narrated.filters import filtered, resampled
from creator.renderers.narrated.timeline import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME, Shot

_VOICE_LUFS = -14
_MUSIC_LUFS = -32
_MOST_GAIN_DB = 30
_PEAK = 0.79
"""This is -2 dB, which leaves room for what AAC adds."""
_FADE_IN_SECONDS = 0.3
_FADE_OUT_SECONDS = 1.5
_SHORTEST_MUSIC_SECONDS = 0.1
"""Anything shorter would be heard as a buzz, and would have to be opened again many times for each frame."""
_STEREO = f"aformat=sample_fmts=fltp:sample_rates={SAMPLE_RATE}:channel_layouts=stereo"
_ONE_FOR_EACH_PICTURE = f"asetnsamples={SAMPLES_PER_FRAME}"


def sound_track(shots: Sequence[Shot], music: Path | None) -> Iterator[av.AudioFrame]:
    """Yield one frame of sound for each frame of the picture."""
    tracks = [_in_sequence(frame for shot in shots for frame in _voice(shot))]
    if music:
        tracks.append(_in_sequence(_music(music, sum(shot.frames for shot in shots))))
    mix = [f"amix=inputs={len(tracks)}:normalize=0", f"alimiter=limit={_PEAK}:level=0:latency=1"]
    return filtered([*mix, _STEREO, _ONE_FOR_EACH_PICTURE], *tracks)


def require_loopable(music: Path) -> None:
    """Raise `Invalid` if the file doesn't play, or is too short to be played over and over."""
    samples = 0
    for frame in _stereo(music):
        samples += frame.samples
        if samples >= _SHORTEST_MUSIC_SECONDS * SAMPLE_RATE:
            return
    raise Invalid(f"{music.name} is too short to be music: it lasts under {_SHORTEST_MUSIC_SECONDS} s.")


def _voice(shot: Shot) -> Iterator[av.AudioFrame]:
    """Yield the shot's speech at the standard loudness, followed by silence up to the shot's end."""
    samples = shot.frames * SAMPLES_PER_FRAME
    if not shot.speech:
        return (_silence() for _ in range(shot.frames))
    to_length = [f"apad=whole_len={samples}", f"atrim=end_sample={samples}"]
    gain = _gain_filter(filtered(to_length, _stereo(shot.speech)), _VOICE_LUFS)
    return filtered([gain, *to_length, _ONE_FOR_EACH_PICTURE], _stereo(shot.speech))


def _silence() -> av.AudioFrame:
    frame = av.AudioFrame(format="fltp", layout="stereo", samples=SAMPLES_PER_FRAME)
    frame.sample_rate = SAMPLE_RATE
    for plane in frame.planes:
        plane.update(bytes(plane.buffer_size))
    return frame


def _music(path: Path, frames: int) -> Iterator[av.AudioFrame]:
    """Yield the music for a video of so many frames: looped, quiet, and faded in and out."""
    samples = frames * SAMPLES_PER_FRAME
    fade_out_at = max(0, frames / FPS - _FADE_OUT_SECONDS)
    fades = [f"afade=in:d={_FADE_IN_SECONDS}", f"afade=out:st={fade_out_at}:d={_FADE_OUT_SECONDS}"]
    gain = _gain_filter(_in_sequence(_looped(path, samples)), _MUSIC_LUFS)
    return filtered([gain, *fades, _ONE_FOR_EACH_PICTURE], _in_sequence(_looped(path, samples)))


def _looped(path: Path, samples: int) -> Iterator[av.AudioFrame]:
    """Yield the file's sound over and over, until there are at least that many samples."""
    require_loopable(path)
    while True:
        for frame in _stereo(path):
            samples -= frame.samples
            yield frame
            if samples <= 0:
                return


def _stereo(path: Path) -> Iterator[av.AudioFrame]:
    return _in_sequence(resampled(path, "fltp", SAMPLE_RATE, "stereo"))


def _gain_filter(sound: Iterable[av.AudioFrame], lufs: int) -> str:
    """Return the filter that brings the whole sound to that loudness.

    FFmpeg's `loudnorm` would vary the gain, and so lift the music in every pause.
    """
    measured = filtered(["ebur128=metadata=1", "ametadata=select:key=lavfi.r128.I"], sound)
    (last_frame,) = deque(measured, maxlen=1)
    gain = min(lufs - float(last_frame.metadata["lavfi.r128.I"]), _MOST_GAIN_DB)
    return f"volume={gain:.2f}dB"


def _in_sequence(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Time the frames so that each starts where the one before it ends."""
    position = 0
    for frame in frames:
        frame.pts = position
        frame.time_base = Fraction(1, SAMPLE_RATE)
        position += frame.samples
        yield frame
