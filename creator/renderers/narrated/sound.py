"""The sound track: each scene's speech at one loudness, over music that stays well under it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av

from creator.renderers.narrated.filters import filtered, resampled
from creator.renderers.narrated.timeline import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME, Shot

_VOICE_LUFS, _MUSIC_LUFS = -14, -32
_MOST_GAIN_DB = 30
_PEAK = 0.79
"""-2 dB, which leaves room for what AAC adds."""
_FADE_IN_SECONDS, _FADE_OUT_SECONDS = 0.3, 1.5
_STEREO = f"aformat=sample_fmts=fltp:sample_rates={SAMPLE_RATE}:channel_layouts=stereo"
_ONE_FOR_EACH_PICTURE = f"asetnsamples={SAMPLES_PER_FRAME}"


def sound_track(shots: Sequence[Shot], music: Path | None) -> Iterator[av.AudioFrame]:
    """One frame of sound for each frame of the picture."""
    tracks = [_in_sequence(frame for shot in shots for frame in _voice(shot))]
    if music:
        tracks.append(_in_sequence(_music(music, sum(shot.frames for shot in shots))))
    mix = [f"amix=inputs={len(tracks)}:normalize=0", f"alimiter=limit={_PEAK}:level=0:latency=1"]
    return filtered([*mix, _STEREO, _ONE_FOR_EACH_PICTURE], *tracks)


def _voice(shot: Shot) -> Iterator[av.AudioFrame]:
    samples = shot.frames * SAMPLES_PER_FRAME
    padded = [f"apad=whole_len={samples}", f"atrim=end_sample={samples}"]
    gain = _gain(filtered(padded, _stereo(shot.speech)), _VOICE_LUFS)
    return filtered([gain, *padded, _ONE_FOR_EACH_PICTURE], _stereo(shot.speech))


def _music(path: Path, frames: int) -> Iterator[av.AudioFrame]:
    def looped() -> Iterator[av.AudioFrame]:
        left = frames * SAMPLES_PER_FRAME
        while left > 0:
            for frame in _stereo(path):
                left -= frame.samples
                yield frame
                if left <= 0:
                    return

    fading_from = max(0, frames / FPS - _FADE_OUT_SECONDS)
    fades = [f"afade=in:d={_FADE_IN_SECONDS}", f"afade=out:st={fading_from}:d={_FADE_OUT_SECONDS}"]
    gain = _gain(_in_sequence(looped()), _MUSIC_LUFS)
    return filtered([gain, *fades, _ONE_FOR_EACH_PICTURE], _in_sequence(looped()))


def _stereo(path: Path) -> Iterator[av.AudioFrame]:
    return _in_sequence(resampled(path, "fltp", SAMPLE_RATE, "stereo"))


def _gain(sound: Iterable[av.AudioFrame], lufs: int) -> str:
    """One gain for the whole of it. `loudnorm` would vary it, and lift the music in every pause."""
    (last,) = deque(filtered(["ebur128=metadata=1", "ametadata=select:key=lavfi.r128.I"], sound), maxlen=1)
    return f"volume={min(lufs - float(last.metadata['lavfi.r128.I']), _MOST_GAIN_DB):.2f}dB"


def _in_sequence(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    position = 0
    for frame in frames:
        frame.pts, frame.time_base = position, Fraction(1, SAMPLE_RATE)
        position += frame.samples
        yield frame
