"""A tiny playable video for each topic. Run as a program, it is a `command` renderer."""

import io
import json
import sys
from functools import cache
from pathlib import Path


@cache
def _frames(width, height, count, rate):
    import av

    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", rate=rate, width=width, height=height, pix_fmt="yuv420p")
        for _ in range(count):
            frame = av.VideoFrame(width, height, "yuv420p")
            for plane in frame.planes:
                plane.update(bytes(plane.buffer_size))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return buffer.getvalue()


def clip(label, padding=0, *, upright=False):
    """The label goes in a box that players skip, so each one's hash is its own. Any platform takes an upright one."""
    filler = label.encode() + bytes(padding)
    frames = _frames(540, 960, 97, 24) if upright else _frames(16, 16, 2, 2)
    return frames + (len(filler) + 8).to_bytes(4) + b"skip" + filler


if __name__ == "__main__":
    job = json.load(sys.stdin)
    Path(job["output"]).write_bytes(clip(job["topic"]))
