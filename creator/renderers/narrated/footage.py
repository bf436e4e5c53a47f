"""What lies behind the words, from the first frame to the last: stills, clips and drawn backdrops."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import av
from PIL import Image

from creator.renderers.narrated.clips import clip_frames
from creator.renderers.narrated.look import Look
from creator.renderers.narrated.stills import drifting, open_still, still_frames
from creator.renderers.narrated.timeline import Shot, Size


def footage(shots: Sequence[Shot], look: Look) -> Iterator[av.VideoFrame]:
    """Yield a frame for each frame of the shots. Scenes in a row that share a picture have no cut between them."""
    frames_played = Counter[Path]()
    # Where there is no picture, the backdrop changes with the headline.
    runs = groupby(shots, key=lambda shot: shot.picture or shot.headline)
    for number, (picture, run) in enumerate(runs):
        frames = sum(shot.frames for shot in run)
        backwards = number % 2 == 1
        if isinstance(picture, Path):
            yield from frames_of(picture, look.size, frames, backwards, frames_played[picture])
            frames_played[picture] += frames
        else:
            draw = partial(look.backdrop, part=number)
            yield from drifting(draw, look.size, frames, sideways=True, backwards=backwards)


def frames_of(
    path: Path, size: Size, frames: int, backwards: bool = False, frames_played: int = 0
) -> Iterator[av.VideoFrame]:
    """Yield that many frames of a still, which drifts, or of a clip, which goes on after `frames_played`."""
    if still := open_still(path, size):
        return still_frames(still, size, frames, backwards)
    return islice(clip_frames(path, size, frames_played), frames)


def first_picture(path: Path, size: Size) -> Image.Image:
    picture: Image.Image = next(frames_of(path, size, 1)).to_image()  # type: ignore[no-untyped-call]
    return picture


def require_showable(path: Path) -> None:
    """Raise `Invalid` if the file is neither a picture nor a clip."""
    next(frames_of(path, (64, 64), 1))
