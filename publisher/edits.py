"""Giving a platform the cells that have changed, before the release or after it. Each call is recorded on its own."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from core.clock import retry
from core.ledger.memos import Memo
from core.model.columns import Column
from core.model.failures import Invalid, NeedsPerson
from core.model.posted import DETAILS, TEXT, Cells, either, items_of
from core.model.records import Intent
from publisher.context import PublisherContext
from publisher.lanes.base import Item, OwnTracks, Ref
from publisher.lanes.protocols import Editable

_MAX_ATTACHMENT = 50 << 20
_OWN_TRACKS = Memo[dict[str, str] | None]("subtitle tracks {}", None)


class CannotFetch(NeedsPerson):
    """It says nothing of the file or the platform, so the extra is waited for and not left out."""


def in_calls(was: Cells) -> list[Cells]:
    """The words go together, and every other cell alone, so that one that is refused stops no other."""
    words: Cells = {cell: text for cell, text in was.items() if cell in (*TEXT, *DETAILS)}
    alone: list[Cells] = [{cell: text} for cell, text in was.items() if cell not in words]
    return [words, *alone] if words else alone


def apply(context: PublisherContext, adapter: Editable, intent: Intent, ref: Ref, item: Item, was: Cells) -> None:
    """The caller records the outcome. Until then the platform may have either value, so the intent has both."""
    both = {cell: either(was[cell], item.cells[cell]) for cell in was}
    with ExitStack() as stack:

        @cache
        def files(cell: Column) -> Path | None:
            """The cell's, else what the renderer made."""
            if source := item.cells.get(cell):
                try:
                    scratch = stack.enter_context(context.store.scratch())
                    path = context.fetcher.fetch(source, scratch, max_bytes=_MAX_ATTACHMENT)
                except NeedsPerson as failure:
                    raise CannotFetch(str(failure), raw=failure.raw) from failure
                if path.is_dir():
                    raise Invalid("names a folder. Name a file.", cell=cell)
                return path
            made = getattr(item.render, "media" if cell is Column.FILE else cell, None)
            return stack.enter_context(context.store.checked(made)) if made else None

        def attempt() -> None:
            tracks = _own_tracks(context, intent) if Column.SUBTITLES in was else OwnTracks()
            context.ledger.intents.record_cells(intent, both)
            adapter.edit(ref, item, was, files, tracks)

        retry(attempt, context.clock)


def outdate_subtitles(context: PublisherContext, intent: Intent) -> Intent:
    """Record that the subtitles must be sent again, before the language that they stand under is changed."""
    if not _own_tracks(context, intent).ids:
        return intent
    sent = intent.steps.get(Column.SUBTITLES, "")
    return context.ledger.intents.record_cells(intent, {Column.SUBTITLES: either(sent, sent)})


def _own_tracks(context: PublisherContext, intent: Intent) -> OwnTracks:
    """Return the subtitle tracks that we have added to this video, and start their record if there is none."""
    ledger = context.ledger
    video = f"{intent.destination} {intent.remote_id}"

    def record(ids: Mapping[str, str]) -> None:
        with ledger.transaction():
            ledger.intents.fence(intent)
            ledger.memos.put(_OWN_TRACKS, dict(ids), video)

    ids = ledger.memos.get(_OWN_TRACKS, video)
    if ids is None:
        ids = _tracks_without_ids(context, intent)
        record(ids)
    return OwnTracks(ids, record)


def _tracks_without_ids(context: PublisherContext, intent: Intent) -> dict[str, str]:
    """Work out the tracks that version 0.2 added. It kept the cells that it sent, and no track's id."""
    sent = intent.steps.get(Column.SUBTITLES)
    topic = context.ledger.topics.get(intent.row_id)
    has_rendered_ones = bool(topic and topic.render and topic.render.subtitles)
    # With no handle the video was adopted, so it never got the renderer's.
    sent_rendered_ones = sent == "" and has_rendered_ones and intent.handle is not None
    if not (sent or sent_rendered_ones):
        return {}
    languages = items_of(intent.steps.get(Column.LANGUAGE, ""))
    return {languages[0] if languages else "": ""}
