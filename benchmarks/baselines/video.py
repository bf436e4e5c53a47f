"""The same scenes in MoviePy, with the same encoder settings. It marks no spoken word and evens no loudness."""

import json
import sys
from itertools import accumulate
from pathlib import Path

from moviepy import (
    AudioFileClip,
    CompositeAudioClip,
    CompositeVideoClip,
    ImageClip,
    TextClip,
    afx,
    concatenate_videoclips,
)

plan = json.loads(Path("scenes.json").read_text())
(width, height), fps, band, x264 = plan["size"], plan["fps"], plan["band"], plan["x264"]


def composed(stills, captions):
    """As its manual does it: each picture is a layer whose position depends on the time."""
    starts = accumulate((still.duration for still in stills), initial=0)
    layers = [
        still.with_position(lambda time: (-round(time * fps), 0)).with_start(start)
        for still, start in zip(stills, starts, strict=False)
    ]
    return CompositeVideoClip([*layers, *captions], size=(width, height))


def sliced(stills, captions):
    """The quickest way that was found: NumPy slices each frame out of the picture, with no background or mask."""

    def window(frame, time):
        return frame(time)[:, round(time * fps) : round(time * fps) + width]

    scenes = concatenate_videoclips([still.transform(window) for still in stills])
    return CompositeVideoClip([scenes, *captions], use_bgclip=True).with_duration(scenes.duration)


def caption(text, start, end):
    look = {"font_size": band["font_size"], "color": "white", "stroke_color": "black", "stroke_width": 9}
    words = TextClip(plan["font"], text, size=tuple(band["size"]), method="caption", text_align="center", **look)
    return words.with_position((band["left"], band["top"])).with_start(start).with_end(end)


stills = [ImageClip(picture, duration=seconds).resized(height=height) for picture, _, seconds in plan["scenes"]]
video = {"composed": composed, "sliced": sliced}[sys.argv[1]](stills, [caption(*each) for each in plan["captions"]])
voice = [AudioFileClip(speech).with_start(n * seconds) for n, (_, speech, seconds) in enumerate(plan["scenes"])]
effects = [afx.AudioLoop(duration=video.duration), afx.MultiplyVolume(0.15), afx.AudioFadeOut(1.5)]
video.with_audio(CompositeAudioClip([*voice, AudioFileClip("music.wav").with_effects(effects)])).write_videofile(
    "video.mp4",
    fps=fps,
    codec="libx264",
    preset=x264["preset"],
    ffmpeg_params=[
        "-crf",
        x264["crf"],
        "-g",
        x264["g"],
        "-x264-params",
        x264["x264-params"],
        "-movflags",
        "+faststart",
    ],
    audio_codec="aac",
    audio_fps=48_000,
    audio_bitrate=str(plan["audio_bit_rate"]),
    logger=None,
)
