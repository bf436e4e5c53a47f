"""FFmpeg's decoders and filters as streams of frames. Only a few frames are held at a time."""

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


def decoded(path: Path, kind: Literal["audio", "video"], frame_type: type[Frame]) -> Iterator[Frame]:
    """At least one frame, or `Invalid`."""
    frame = None
    try:
        with open_media(path) as container:
            for stream in getattr(container.streams, kind)[:1]:
                for packet in container.demux(stream):
                    # As a player does: many an MP3 has a tag or a bad frame amid its sound.
                    with suppress(av.InvalidDataError):
                        for frame in packet.decode():
                            yield cast(Frame, frame)
    except av.FFmpegError as error:
        raise Invalid(f"{path.name} doesn't play: it is damaged, or another kind of file.") from error
    if frame is None:
        raise Invalid(f"{path.name} has no {kind}.")


def resampled(path: Path, sample_format: str, rate: int, layout: str) -> Iterator[av.AudioFrame]:
    """A file's sound in one format, even where it was joined from parts that differ."""
    wanted = f"aformat=sample_fmts={sample_format}:sample_rates={rate}:channel_layouts={layout}"
    frames = decoded(path, "audio", av.AudioFrame)
    for _, part in groupby(frames, key=lambda frame: (frame.sample_rate, frame.layout.name)):
        yield from filtered([wanted], part)


def filtered(chain: list[str], *sources: Iterable[Frame]) -> Iterator[Frame]:
    """The first filter of the chain takes one frame of each source in turn, until any source ends."""
    graph = Graph()
    graph.threads = 1  # The encoder has better use for the cores.
    inputs: list[FilterContext] = []
    with suppress(av.EOFError):  # The chain may end before its sources do.
        for frames in zip(*sources, strict=False):
            inputs = inputs or _build(graph, chain, frames)
            for source, frame in zip(inputs, frames, strict=True):
                source.push(frame)
            yield from cast(Iterator[Frame], _ready(graph))
        for source in inputs:
            source.push(None)
    if inputs:
        yield from cast(Iterator[Frame], _ready(graph))


def _build(graph: Graph, chain: list[str], frames: tuple[Frame, ...]) -> list[FilterContext]:
    inputs = [_input(graph, frame) for frame in frames]
    nodes = [graph.add(name, options or None) for name, _, options in (text.partition("=") for text in chain)]
    for number, source in enumerate(inputs):
        source.link_to(nodes[0], 0, number)
    graph.link_nodes(*nodes, graph.add("abuffersink" if isinstance(frames[0], av.AudioFrame) else "buffersink"))
    graph.configure()
    return inputs


def _input(graph: Graph, frame: Frame) -> FilterContext:
    if isinstance(frame, av.AudioFrame):
        sound = f"sample_rate={frame.sample_rate}:sample_fmt={frame.format.name}:channel_layout={frame.layout.name}"
        return graph.add("abuffer", f"{sound}:time_base={frame.time_base}")
    picture = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={frame.time_base}"
    return graph.add("buffer", f"{picture}:pixel_aspect=1:colorspace={frame.colorspace}:range={frame.color_range}")


def _ready(graph: Graph) -> Iterator[object]:
    while True:
        try:
            yield graph.pull()
        except (av.BlockingIOError, av.EOFError):
            return
