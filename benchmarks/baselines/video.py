"""The same scenes in MoviePy, with the same encoder settings. It marks no spoken word and evens no loudness."""

import json
import sys
from itertools import accumulate, groupby
from pathlib import Path

import numpy
from moviepy import (
    AudioFileClip,
    CompositeAudioClip,
    CompositeVideoClip,
    ImageClip,
    TextClip,
    VideoFileClip,
    afx,
    concatenate_videoclips,
)
from PIL import Image, ImageFilter, ImageOps

plan = json.loads(Path("scenes.json").read_text())
(width, height), fps, x264 = plan["size"], plan["fps"], plan["x264"]
left, top, safe_width, safe_height = plan["safe_area"]
starts = list(accumulate((seconds for _, _, seconds in plan["scenes"]), initial=0))
clips = []


def fitted(picture, size):
    """Set a wide picture over its own blur, which is made at a small size as sheetcast's is."""
    small = ImageOps.fit(picture, (68, 120), Image.Resampling.BOX).filter(ImageFilter.GaussianBlur(2.5))
    whole = small.point(lambda value: round(value * 0.6)).resize(size, Image.Resampling.BILINEAR)
    inner = ImageOps.fit(picture, (size[0], round(width * picture.height / picture.width / 0.8)))
    whole.paste(inner, (0, (height - inner.height) // 2))
    return whole


def scene(name, seconds):
    """Return the scene's picture, which drifts if it is wider than the frame. A still is prepared once."""
    if name.endswith(".mp4"):
        clips.append(VideoFileClip(name, audio=False))
        return clips[-1].image_transform(lambda frame: numpy.asarray(fitted(Image.fromarray(frame), (width, height))))
    picture, canvas = Image.open(name), (width + round(seconds * fps), height)
    if picture.mode == "RGBA":
        ground = Image.new("RGB", (width, height), "#f3f1ec")
        ground.paste(picture, ((width - picture.width) // 2, (height - picture.height) // 2), picture)
        return ImageClip(numpy.asarray(ground), duration=seconds)
    whole = fitted(picture, canvas) if picture.width > picture.height else ImageOps.fit(picture, canvas)
    return ImageClip(numpy.asarray(whole), duration=seconds)


def composed(scenes, words):
    """Make each picture a layer whose position depends on the time, as MoviePy's manual does."""
    layers = [
        clip.with_position(lambda time, spare=clip.w - width: (-min(spare, round(time * fps)), 0)).with_start(start)
        for clip, start in zip(scenes, starts, strict=False)
    ]
    return CompositeVideoClip([*layers, *words], size=(width, height))


def sliced(scenes, words):
    """Slice each frame out of its picture with NumPy, with no background or mask. No quicker way was found."""

    def window(frame_at, time):
        frame = frame_at(time)
        start = min(frame.shape[1] - width, round(time * fps))
        return frame[:, start : start + width]

    joined = concatenate_videoclips([clip.transform(window) for clip in scenes])
    return CompositeVideoClip([joined, *words], use_bgclip=True).with_duration(joined.duration)


def text(words, size, y, start, end, **look):
    clip = TextClip(plan["font"], words, size=size, method="caption", text_align="center", color="white", **look)
    return clip.with_position((left, y)).with_start(start).with_end(end)


def all_words():
    yield ImageClip("logo.png", duration=starts[-1]).with_position(("center", top))
    for (_, headline, seconds), start in zip(plan["scenes"], starts, strict=False):
        if headline:
            yield text(
                headline, (safe_width, 230), top + 135, start, start + seconds, font_size=84, bg_color=plan["colour"]
            )
    for (words, is_hook), group in groupby(plan["captions"], key=lambda caption: (caption[0], caption[2])):
        times = [moment[3:] for moment in group]
        rows, y = (500, top + 135) if is_hook else (288, top + safe_height - 288)
        outlined = {"font_size": 104, "stroke_color": "black", "stroke_width": 8}
        yield text("".join(words).strip(), (safe_width, rows), y, times[0][0], times[-1][1], **outlined)


scenes = [scene(name, seconds) for name, _, seconds in plan["scenes"]]
video = {"composed": composed, "sliced": sliced}[sys.argv[1]](scenes, list(all_words()))
voice = [AudioFileClip("speech.wav").with_start(start) for start in starts[:-1]]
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
# Only once it has ended does a decoder's processor time count as this program's.
for clip in clips:
    clip.close()
