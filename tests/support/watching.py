"""Reading a finished video back."""

import av

from creator.renderers.narrated.filters import decoded, filtered

_COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255), "lime": (0, 255, 0), "yellow": (255, 255, 0)}


def pictures(path):
    with av.open(str(path)) as container:
        return [frame.to_image() for frame in container.decode(video=0)]


def colour(picture, at=(4, 4)):
    """Its name if it is one of a few pure ones, else "other"."""
    pixel = picture.getpixel(at)
    near = (name for name, rgb in _COLOURS.items() if max(abs(a - b) for a, b in zip(rgb, pixel, strict=True)) < 45)
    return next(near, "other")


def colours(path):
    """Those of the video's corner, in turn."""
    seen = [colour(picture) for picture in pictures(path)]
    return [name for before, name in zip([None, *seen], seen, strict=False) if name != before]


def loudness(path, start, end):
    """In LUFS."""
    chain = [f"atrim={start}:{end}", "ebur128=metadata=1", "ametadata=select:key=lavfi.r128.I"]
    return float([*filtered(chain, decoded(path, "audio", av.AudioFrame))][-1].metadata["lavfi.r128.I"])
