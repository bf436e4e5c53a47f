"""FFmpeg's decoders and filters as streams of frames. Only a few frames are held at a time."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Literal, TypeVar, cast

import av
from av.filter import Graph
from av.filter.context import FilterContext

from core.media.probe import open_media
from core.model.failures import Invalid

Frame = TypeVar("Frame", av.AudioFrame, av.VideoFrame)


class _FinishedGraphs:
    """A tally of the filter graphs that are no longer used, which frees them once they add up.

    A PyAV graph refers to itself, so only the garbage collector frees it and the buffers that it holds. The collector
    counts objects and not bytes, and left to itself would let gigabytes pile up. A graph holds a few frames, so its
    weight is taken to be the pixels of its largest one.
    """

    _LEAST_WEIGHT = 20_000
    _MOST_WEIGHT = 6_000_000  # About three frames of 1080 by 1920.

    def __init__(self) -> None:
        self._weight = 0

    def add(self, frames: Iterable[object]) -> None:
        """Count one graph, given frames that went into it and came out of it."""
        pixels = [frame.width * frame.height for frame in frames if isinstance(frame, av.VideoFrame)]
        self._weight += max([self._LEAST_WEIGHT, *pixels])

    def free_if_many(self) -> None:
        if self._weight > self._MOST_WEIGHT:
            self._weight = 0
            gc.collect()


_finished_graphs = _FinishedGraphs()


def decoded(path: Path, kind: Literal["audio", "video"], frame_type: type[Frame], start: float = 0) -> Iterator[Frame]:
    """Yield the frames of the file's first stream of that kind. Raise `Invalid` if there is not even one.

    With a `start`, they begin at the last key frame before that second.
    """
    frame = None
    try:
        with open_media(path) as container:
            for stream in getattr(container.streams, kind)[:1]:
                if start:
                    container.seek(round(start * av.time_base))
                for packet in container.demux(stream):
                    # A player skips these too: many an MP3 has a tag or a bad frame amid its sound.
                    with suppress(av.InvalidDataError):
                        for frame in packet.decode():
                            yield cast(Frame, frame)
    except av.FFmpegError as error:
        raise Invalid(f"{path.name} doesn't play: it is damaged, or another kind of file.") from error
    if frame is None:
        raise Invalid(f"{path.name} has no {kind}.")


def resampled(path: Path, sample_format: str, rate: int, layout: str) -> Iterator[av.AudioFrame]:
    """Yield a file's sound in one format, even where it was joined from parts that differ."""
    wanted = f"aformat=sample_fmts={sample_format}:sample_rates={rate}:channel_layouts={layout}"
    frames = decoded(path, "audio", av.AudioFrame)
    for _, part in groupby(frames, key=lambda frame: (frame.sample_rate, frame.layout.name)):
        yield from filtered([wanted], part)


def filtered(chain: list[str], *sources: Iterable[Frame]) -> Iterator[Frame]:
    """Yield what a chain of FFmpeg filters makes of the sources.

    The first filter takes one frame of each source in turn, until any source ends.
    """
    _finished_graphs.free_if_many()
    graph = Graph()
    graph.threads = 1  # The encoder has better use for the cores.
    inputs: list[FilterContext] = []
    frames: tuple[Frame, ...] = ()
    made = None
    try:
        with suppress(av.EOFError):  # The chain may end before its sources do.
            for frames in zip(*sources, strict=False):
                inputs = inputs or _build(graph, chain, frames)
                for source, frame in zip(inputs, frames, strict=True):
                    source.push(frame)
                for made in _pull_ready_frames(graph):
                    yield cast(Frame, made)
            for source in inputs:
                source.push(None)
        if inputs:
            for made in _pull_ready_frames(graph):
                yield cast(Frame, made)
    finally:
        _finished_graphs.add([*frames, made])


def _build(graph: Graph, chain: list[str], first_frames: tuple[Frame, ...]) -> list[FilterContext]:
    """Set the graph up for frames like these, and return its inputs."""
    inputs = [_add_input(graph, frame) for frame in first_frames]
    filters = []
    for text in chain:
        name, _, options = text.partition("=")
        filters.append(graph.add(name, options or None))
    for number, source in enumerate(inputs):
        source.link_to(filters[0], 0, number)
    sink = graph.add("abuffersink" if isinstance(first_frames[0], av.AudioFrame) else "buffersink")
    graph.link_nodes(*filters, sink)
    graph.configure()
    return inputs


def _add_input(graph: Graph, frame: Frame) -> FilterContext:
    if isinstance(frame, av.AudioFrame):
        sound = f"sample_rate={frame.sample_rate}:sample_fmt={frame.format.name}:channel_layout={frame.layout.name}"
        return graph.add("abuffer", f"{sound}:time_base={frame.time_base}")
    picture = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={frame.time_base}"
    return graph.add("buffer", f"{picture}:pixel_aspect=1:colorspace={frame.colorspace}:range={frame.color_range}")


def _pull_ready_frames(graph: Graph) -> Iterator[object]:
    while True:
        try:
            yield graph.pull()
        except (av.BlockingIOError, av.EOFError):
            return
