"""How fast a narrated video is assembled, and in how much memory."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Cost, measure, require
from benchmarks.table import Line, Scale, Target

_TIME_LIMIT = 1800
_FIVE_TIMES_AS_FAST = Target(0.2, on_ratio=True)
_LONGER = 2


def _assembled(folder: Path, seconds: int, *program: str) -> Cost:
    import av

    cost = measure([sys.executable, "-m", *program], folder, _TIME_LIMIT)
    with av.open(str(folder / "video.mp4")) as made:
        picture = made.streams.video[0]
        facts = picture.width, picture.height, picture.pix_fmt, round(picture.frames / 30), len(made.streams.audio)
    require(facts == (1080, 1920, "yuv420p", seconds, 1), f"{program[0]} made another video: {facts}")
    (folder / "video.mp4").unlink()
    return cost


def video(scale: Scale) -> Iterator[Line]:
    """One run of each side, since each takes long enough to even out."""
    from benchmarks.scenes import prepare

    seconds = scale.video
    with tempfile.TemporaryDirectory() as scratch:
        prepare(folder := Path(scratch), seconds)
        ours = _assembled(folder, seconds, "benchmarks.scenes", str(seconds))
        for way, target in (("composed", _FIVE_TIMES_AS_FAST), ("sliced", None)):
            theirs = _assembled(folder, seconds, "benchmarks.baselines.video", way)
            work = f"narrated video of {seconds} s, against MoviePy ({way}): processor time"
            yield Line(work, "s", ours.cpu_seconds, theirs.cpu_seconds, target)
        long = _assembled(folder, _LONGER * seconds, "benchmarks.scenes", str(_LONGER * seconds))
        for length, cost in ((seconds, ours), (_LONGER * seconds, long)):
            yield Line(f"narrated video of {length} s: peak memory", "MiB", cost.mebibytes, target=Target(600))
