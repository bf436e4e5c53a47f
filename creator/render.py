"""Rendering one claimed topic into media that opens and plays."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from core.clock import Clock, retry
from core.ledger import Ledger
from core.media.fetch import Fetcher
from core.media.probe import probe
from core.media.store import MediaStore
from core.model.columns import Column, Names
from core.model.content import Content, Media, Render
from core.model.failures import Invalid, Transient
from core.model.lanes import LaneRules
from core.model.objection import Objection
from core.model.records import BackCatalogue, Topic
from core.model.report import Meter, no_meter
from core.wording import delivery as wording
from creator.pipeline import Job
from creator.renderers.base import CreatorSettings, Output, Renderer
from sheets.replaced import version_of
from sheets.sync import SheetSync

log = logging.getLogger("sheetcast")


@dataclass(frozen=True)
class LaneCreator:
    """What makes the videos of one lane."""

    settings: CreatorSettings
    open_renderer: Callable[[], Renderer]
    """It is called only for a render, so that one which can't be opened keeps no other lane waiting."""


@dataclass(frozen=True)
class CreatorContext:
    """What the Creator works with."""

    ledger: Ledger
    sheet: SheetSync
    store: MediaStore
    fetcher: Fetcher
    renderer: Renderer
    settings: CreatorSettings
    clock: Clock
    meter: Meter = no_meter
    settings_hash: str = ""
    lane_creators: Mapping[str, LaneCreator] = field(default_factory=dict)
    """What takes the place of `renderer` and `settings` on the lanes that have their own."""

    def creator_for(self, lanes: Iterable[LaneRules]) -> LaneCreator:
        """Return what makes the video of a row on these lanes. They all want the same kind, so the first decides."""
        first = next((lane.name for lane in lanes), "")
        return self.lane_creators.get(first) or LaneCreator(self.settings, lambda: self.renderer)


@dataclass(frozen=True)
class Pickup:
    """One claim of one row, with all that its render needs."""

    topic: Topic
    cells: Content
    """The row as the editors typed it, with nothing filled in."""
    lanes: list[LaneRules]
    """The row's lanes, which a renderer that writes words of its own can ask what they would refuse."""
    made_from: Mapping[str, str]
    names: Names


def render(context: CreatorContext, pickup: Pickup) -> Render:
    """Return the topic's render, made now unless the store still has one. Raise the last try's failure."""
    topic, store, creator = pickup.topic, context.store, context.creator_for(pickup.lanes)
    if topic.render:
        try:
            with store.checked(topic.render.media):
                return replace(topic.render, made_from=pickup.made_from)
        except Invalid:
            log.info("The earlier render of %s is gone; making another.", topic.row_id)

    def attempt() -> Render:
        context.ledger.topics.fence(topic)  # A worker that has lost the topic pays for no further try.
        content = pickup.cells.completed(None)
        with store.scratch() as folder, context.meter(f"Rendering {content.title[:40]}") as progress:
            job = Job(
                topic.row_id,
                content,
                folder / "video.mp4",
                progress=progress,
                meter=context.meter,
                check=partial(refusal, pickup.lanes),
                names=pickup.names,
                feedback=topic.feedback,
                redos=topic.redos,
                records=context.ledger.steps_of(topic),
                store=store,
                typed=pickup.cells,
            )
            output = creator.open_renderer().render(job)
            try:
                found = probe(output.file)
            except Invalid as broken:
                # An editor's file stays broken, but a renderer may do better next time.
                failure = Invalid if content.file else Transient
                raise failure(wording.media_does_not_play(broken)) from broken
            media = store.put(output.file, found.kind)
            return _stored(store, output, replace(media, **asdict(found)))

    # Asked first, so that a file replaced during the fetch shows as replaced afterwards.
    version = version_of(topic.file, context.fetcher)
    made = retry(attempt, context.clock, tries=creator.settings.tries)
    if topic.file and topic.back_catalogue:
        made = _as_it_first_went_out(made, topic.file, topic.back_catalogue)
    return replace(made, made_from=pickup.made_from, file_version=version)


def _as_it_first_went_out(fetched: Render, file: str, reopened: BackCatalogue) -> Render:
    """Give an old video that had to be fetched the words that it went out with."""
    first = reopened.first_render
    if first is None:
        return fetched
    if file == reopened.first_file and fetched.media.sha256 != first.media.sha256:
        raise Invalid(wording.FILE_IS_ANOTHER_VIDEO_NOW, cell=Column.FILE)
    return replace(first, media=fetched.media, thumbnail=None, subtitles=None)


def refusal(lanes: list[LaneRules], content: Content) -> Objection | None:
    return next(filter(None, (lane.check(content.on_lane(lane.name), None) for lane in lanes)), None)


def _stored(store: MediaStore, output: Output, media: Media) -> Render:
    def attached(path: Path | None) -> Media | None:
        return store.put(path, "attachment") if path else None

    title, description = " ".join(output.title.split()), output.description.strip()
    thumbnail, subtitles = attached(output.thumbnail), attached(output.subtitles)
    return Render(
        media,
        title,
        description,
        output.tags,
        thumbnail,
        subtitles,
        output.credits,
        output.chapters,
        output.script,
        caption=output.caption,
    )
