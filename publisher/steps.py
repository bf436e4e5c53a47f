"""What is done between upload and release: metadata, thumbnail, subtitles, playlist. Each is recorded by its input."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.clock import TRIES, retry
from core.model.alert import Kind
from core.model.content import Media
from core.model.failures import Invalid, NeedsPerson, Transient
from core.model.records import Intent
from publisher.context import PublisherContext
from publisher.lanes.base import METADATA, Item, Lane
from publisher.reconcile import item_alert

log = logging.getLogger("sheetcast")
_MAX_ATTACHMENT = 50 << 20
# An edit could not take these back, so they wait for the slot.
_ADD_ONLY = ("subtitles", "playlist")


def outstanding(lane: Lane, item: Item, intent: Intent, *, staging: bool = False) -> dict[str, str]:
    """The steps that have not been done for the row as it reads now, each with a hash of its input."""
    content, wanted = item.content, {}
    for step in lane.steps:
        given = [content.title, content.description, content.tags] if step == METADATA else _source(item, step)
        if given and not (staging and step in _ADD_ONLY):
            text = given.sha256 if isinstance(given, Media) else json.dumps(given)
            wanted[step] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return {step: digest for step, digest in wanted.items() if intent.steps.get(step) != digest}


def do_step(context: PublisherContext, lane: Lane, item: Item, intent: Intent, step: str, digest: str) -> Intent:
    ledger = context.ledger

    def attempt() -> None:
        with _file(context, item, step) as file:
            ledger.intents.fence(intent)
            lane.do_step(step, item, intent.remote_id or "", file)

    try:
        retry(attempt, context.clock)
    except (Invalid, NeedsPerson, Transient) as failure:
        # An extra that is refused, or has failed in pass after pass, doesn't hold the release.
        if step == METADATA or (isinstance(failure, Transient) and intent.setbacks < TRIES - 1):
            raise
        if isinstance(failure, NeedsPerson):
            # A sign-in that has ended stops the lane here. One that only lacks the right to this extra doesn't.
            retry(lane.check_account, context.clock)
        reason = f"The {step} was not set. {failure}"
        log.warning("%s: %s", item.row_id, reason)
        with ledger.transaction():
            ledger.outbox.add(item_alert(ledger, Kind.EXTRA_REFUSED, intent, reason))
            return ledger.intents.record_step(intent, step, digest, reason)
    return ledger.intents.record_step(intent, step, digest, f"The {step} is in place.")


def _source(item: Item, step: str) -> str | Media | None:
    """The cell, else what the renderer made."""
    if step == "playlist":
        return ", ".join(item.content.playlists)
    source: str | Media | None = getattr(item.content, step) or getattr(item.render, step, None)
    return source


@contextmanager
def _file(context: PublisherContext, item: Item, step: str) -> Iterator[Path | None]:
    source = _source(item, step) if step in ("thumbnail", "subtitles") else None
    if isinstance(source, Media):
        with context.store.checked(source) as path:
            yield path
    elif source:
        with context.store.scratch() as scratch:
            if (path := context.fetcher.fetch(source, scratch, max_bytes=_MAX_ATTACHMENT)).is_dir():
                raise Invalid("The cell names a folder.")
            yield path
    else:
        yield None
