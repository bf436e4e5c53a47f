"""Giving a platform the cells that have changed, before the release or as an editor's `update` after it.

Each call to the platform is recorded on its own, so all of this is safe to repeat.
"""

import logging
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from core.clock import TRIES, retry
from core.ledger.intents import UNTROUBLED
from core.ledger.memos import Memo
from core.media.files import fingerprint
from core.model import posted
from core.model.alert import Kind
from core.model.columns import Column, Names
from core.model.failures import Failure, Invalid, LeaseLost, LedgerUnavailable, NeedsPerson, Transient, Wait
from core.model.objection import Objection
from core.model.posted import Cells
from core.model.records import Binding, Intent
from core.wording import delivery as wording
from publisher.context import ConfiguredLane, PublisherContext, ref_of
from publisher.lanes.base import Item, OwnTracks, Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Editable, Removable
from publisher.reconcile import add_alert

log = logging.getLogger("sheetcast")
_MAX_ATTACHMENT = 50 << 20
_OWN_TRACKS = Memo[dict[str, str] | None]("subtitle tracks {}", None)
_ATTACHMENTS = (Column.THUMBNAIL, Column.SUBTITLES)
_ATTACHED = Memo[str | None]("attached {}", None)
"""The SHA-256 of the file that a cell last gave a video."""
_WORDS = (*posted.TEXT, *posted.DETAILS)


class CannotFetch(NeedsPerson):
    """An extra could not be fetched. That is no fault of the file or the platform, so it is waited for."""


def in_calls(was: Cells) -> list[Cells]:
    """Group changed cells into calls. The words go together and the others alone, so one refusal stops no other."""
    words: Cells = {cell: text for cell, text in was.items() if cell in _WORDS}
    alone: list[Cells] = [{cell: text} for cell, text in was.items() if cell not in words]
    return [words, *alone] if words else alone


def send_cells(context: PublisherContext, adapter: Editable, intent: Intent, ref: Ref, item: Item, was: Cells) -> None:
    """Make one call that changes the cells in `was`. They stay recorded as changing until the caller says more."""
    old_and_new = {cell: posted.items_of_both(was[cell], item.cells[cell]) for cell in was}
    with ExitStack() as stack:
        file_for = cache(partial(_open_and_record, context, intent, item, stack))

        def attempt() -> None:
            tracks = _own_tracks(context, intent) if Column.SUBTITLES in was else OwnTracks()
            context.ledger.intents.record_change_under_way(intent, old_and_new)
            adapter.edit(ref, item, was, file_for, tracks)

        retry(attempt, context.clock)


def _open_and_record(
    context: PublisherContext, intent: Intent, item: Item, stack: ExitStack, cell: Column
) -> Path | None:
    """Open a cell's file and record its hash, so that an `update` can tell when it has been replaced."""
    file = open_file(context, item, stack, cell)
    if file and cell in _ATTACHMENTS and item.cells.get(cell):
        context.ledger.memos.put(_ATTACHED, fingerprint(file)[0], _attachment_of(intent, cell))
    return file


def _attachment_of(intent: Intent, cell: Column) -> str:
    return f"{intent.destination} {intent.remote_id} {cell}"


def _is_replaced(context: PublisherContext, intent: Intent, cell: Column, source: str) -> bool:
    """Say whether a cell's file is not the one that was last sent. If it can't be fetched, what was sent stands."""
    sent = context.ledger.memos.get(_ATTACHED, _attachment_of(intent, cell))
    if sent is None or not source:
        return False
    with suppress(Invalid, NeedsPerson, Transient, Wait, OSError), context.store.scratch() as folder:
        return fingerprint(_fetch_attachment(context, cell, source, folder))[0] != sent
    return False


def open_file(context: PublisherContext, item: Item, stack: ExitStack, cell: Column) -> Path | None:
    """Return the file that a cell names, or else the render's own, if there is one. It lasts until `stack` closes."""
    if source := item.cells.get(cell):
        return _fetch_attachment(context, cell, source, stack.enter_context(context.store.scratch()))
    rendered = getattr(item.render, "media" if cell is Column.FILE else cell, None)
    return stack.enter_context(context.store.checked(rendered)) if rendered else None


def _fetch_attachment(context: PublisherContext, cell: Column, source: str, folder: Path) -> Path:
    try:
        path = context.fetcher.fetch(source, folder, max_bytes=_MAX_ATTACHMENT)
    except NeedsPerson as failure:
        raise CannotFetch(str(failure), raw=failure.raw) from failure
    if path.is_dir():
        raise Invalid(wording.NOT_A_FILE, cell=cell)
    return path


def in_editors_words(failure: Failure, names: Names) -> str:
    """Return a failure's text, with any cell that it names called by the sheet's own header."""
    return failure.objection.worded(names) if isinstance(failure, Invalid) else str(failure)


def outdate_subtitles(context: PublisherContext, intent: Intent) -> Intent:
    """Record that the subtitles must be sent again, before the language that they stand under is changed."""
    if not _own_tracks(context, intent).ids:
        return intent
    sent = posted.on_platform(intent).get(Column.SUBTITLES, "")
    return context.ledger.intents.record_change_under_way(intent, {Column.SUBTITLES: sent})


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
    sent = intent.cells_sent.get(Column.SUBTITLES)
    topic = context.ledger.topics.get(intent.row_id)
    has_rendered_ones = bool(topic and topic.render and topic.render.subtitles)
    # With no handle the video was adopted, so it never got the renderer's.
    sent_rendered_ones = sent == "" and has_rendered_ones and intent.handle is not None
    if not (sent or sent_rendered_ones or Column.SUBTITLES in intent.cells_changing):
        return {}
    languages = posted.items_of(posted.on_platform(intent).get(Column.LANGUAGE, ""))
    return {languages[0] if languages else "": ""}


def apply_updates(
    context: PublisherContext, lane: ConfiguredLane, binding: Binding, names: Names, row_ids: Collection[str]
) -> bool:
    """Apply these rows' updates, take-downs first, and say whether all went through. Raise what stops the lane."""
    ledger, all_well = context.ledger, True
    here = (update for update in ledger.followups.waiting() if update.destination == lane.destination)
    waiting = {update.row_id: update.cells for update in here if update.row_id in row_ids}
    intents = [intent for intent in ledger.intents.of(list(waiting)) if intent.destination == lane.destination]
    for intent in sorted(intents, key=lambda intent: waiting[intent.row_id][Column.PRIVACY] != "private"):
        held = ledger.intents.acquire(intent)
        if held is None:
            continue
        try:
            all_well &= _Updater(context, lane, binding, names, held).apply(waiting[intent.row_id])
        except LeaseLost as lost:
            log.info("%s", lost)
        finally:
            with suppress(LedgerUnavailable):
                ledger.intents.let_go(held)
    return all_well


class _Updater:
    """Applies one update to one released intent, which this worker holds."""

    def __init__(
        self, context: PublisherContext, lane: ConfiguredLane, binding: Binding, names: Names, intent: Intent
    ) -> None:
        self._context, self._lane, self._binding, self._names, self._intent = context, lane, binding, names, intent
        self._ledger, self._ref = context.ledger, ref_of(binding, intent)

    def apply(self, cells: Cells) -> bool:
        """Return whether everything was changed as asked."""
        adapter = self._lane.adapter
        refusals = self._assume_record(cells)
        if Column.LANGUAGE in posted.changed(self._intent, cells, self._lane.settings.cells):
            self._intent = outdate_subtitles(self._context, self._intent)
        editable = adapter.editable if isinstance(adapter, Editable) else ()
        self._outdate_replaced_files(cells, editable)
        was = posted.changed(self._intent, cells, self._lane.settings.cells)
        try:
            for call in in_calls({cell: was[cell] for cell in was if cell in editable}):
                refusals += self._send(call, cells)
        except Transient as failure:
            self._set_back(failure)
            return False
        by_hand = {cell: cells[cell] for cell in was if cell not in editable}
        if by_hand:
            refusals.append(wording.change_by_hand(by_hand, self._names))
        self._finish(cells, by_hand, " ".join(refusals))
        return not refusals

    def _outdate_replaced_files(self, cells: Cells, editable: Collection[Column]) -> None:
        """Record that a file which has been replaced under the same name must be sent again."""
        changed = posted.changed(self._intent, cells, self._lane.settings.cells)
        if Column.PRIVACY in changed and cells[Column.PRIVACY] == "private":
            return  # A take-down waits for no download.
        for cell in _ATTACHMENTS:
            if (
                cell in editable
                and cell not in changed
                and _is_replaced(self._context, self._intent, cell, cells[cell])
            ):
                self._intent = self._ledger.intents.record_change_under_way(self._intent, {cell: cells[cell]})

    def _finish(self, cells: Cells, by_hand: Cells, reason: str) -> None:
        ledger = self._ledger
        with ledger.transaction():
            ledger.intents.record_cells(self._intent, by_hand, reason or "Updated.", **UNTROUBLED | {"reason": reason})
            ledger.followups.finish_update(self._intent, cells)
            if reason:
                add_alert(ledger, Kind.NOT_UPDATED, self._intent, reason)

    def _assume_record(self, cells: Cells) -> list[str]:
        """Give a record of its cells to an intent that has none, and return the reason for what is left alone."""
        before = self._intent
        if posted.has_record(before):
            return []
        self._intent = self._ledger.intents.record_cells(before, posted.assumed(before, cells))
        if posted.would_show_more(before, cells):
            return [wording.stays_hidden(before.metadata_seen[Column.PRIVACY])]
        return []

    def _send(self, was: Cells, cells: Cells) -> list[str]:
        """Make one call, and return the reason if it was refused."""
        context, intents, adapter = self._context, self._ledger.intents, self._lane.signed_in(self._context.clock)
        assert isinstance(adapter, Editable)
        try:
            status = self._look()
            if status.stage in (Stage.MISSING, Stage.REJECTED):
                raise Invalid(status.detail)
            is_take_down = Column.PRIVACY in was and cells[Column.PRIVACY] == "private"
            if is_take_down and isinstance(adapter, Removable):
                intents.fence(self._intent)
                retry(lambda: adapter.take_down(self._ref), context.clock)
            else:
                send_cells(context, adapter, self._intent, self._ref, self._item(was, cells), was)
        except (Invalid, NeedsPerson) as refusal:
            # A sign-in that has ended stops the lane here, and the update waits.
            retry(adapter.check_account, context.clock)
            # Nothing was changed, so the record goes back to what it was before this call.
            self._intent = intents.amend(self._intent, cells_changing=dict(self._intent.cells_changing))
            return [wording.not_changed(was, in_editors_words(refusal, self._names), self._names)]
        sent = {cell: cells[cell] for cell in was}
        try:
            self._record_sent(sent, status)
        except LeaseLost:
            self._make_good_a_late_call(sent)
            raise
        return []

    def _make_good_a_late_call(self, sent: Cells) -> None:
        """Have the newest cells sent again. This worker froze, so its call may have undone a later update."""
        ledger = self._ledger
        with ledger.transaction():
            intent = ledger.intents.acquire(self._intent)
            if intent is None:  # Another worker is applying an update at this moment.
                return
            known = posted.on_platform(intent)
            both = {cell: posted.items_of_both(known.get(cell, ""), text) for cell, text in sent.items()}
            ledger.intents.record_change_under_way(intent, both)
            waiting = {(update.row_id, update.destination) for update in ledger.followups.waiting()}
            if (intent.row_id, intent.destination) not in waiting:
                ledger.followups.ask_update(intent, posted.stored_cells(intent.cells_sent))

    def _record_sent(self, sent: Cells, before: RemoteStatus) -> None:
        """Record the cells, and the metadata that they led to, so that the audit doesn't report our own change."""
        after = self._look().metadata if any(cell in before.metadata for cell in sent) else {}
        seen = {**self._intent.metadata_seen, **{cell.value: after[cell] for cell in sent if cell in after}}
        self._intent = self._ledger.intents.record_cells(self._intent, sent, metadata_seen=seen)

    def _look(self) -> RemoteStatus:
        return self._lane.look(self._ref, self._context.clock)

    def _item(self, was: Cells, cells: Cells) -> Item:
        """Return an item with only the cells that this call needs, so that a bad title can't delay a take-down."""
        topic = self._ledger.topics.get(self._intent.row_id)
        assert topic
        is_words = next(iter(was)) in _WORDS
        needed = {cell: cells[cell] for cell in (_WORDS if is_words else (*was, Column.LANGUAGE))}
        # Where the lane posts one text, the title goes with any of the words.
        sends_title = Column.TITLE in was or (is_words and Column.CAPTION in self._lane.settings.cells)
        content = posted.content_of(topic.topic if sends_title else "-", needed)
        render = topic.render and replace(
            topic.render, title="", description="", caption="", tags=(), credits="", chapters=()
        )
        item = self._lane.item(self._binding, self._intent, content, render)
        if isinstance(item, Objection):
            raise Invalid(item.text, cell=item.cell)
        return item

    def _set_back(self, failure: Transient) -> None:
        log.warning("%s on %s: %s", self._intent.row_id, self._lane.name, failure)
        reason = wording.update_delayed(failure)
        with self._ledger.transaction():
            if self._ledger.intents.set_back(self._intent, reason, failure.raw).setbacks == TRIES:
                add_alert(self._ledger, Kind.NOT_UPDATED, self._intent, reason)
