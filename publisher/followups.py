"""After the release: applying an editor's `update`, and counting views. All of it is safe to repeat."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from core.clock import TRIES, retry
from core.ledger.followups import LATEST
from core.ledger.intents import UNTROUBLED
from core.ledger.memos import Moment
from core.model import posted
from core.model.alert import Kind
from core.model.columns import Column, Names
from core.model.failures import Failure, Invalid, LeaseLost, LedgerUnavailable, NeedsPerson, Transient
from core.model.objection import Objection
from core.model.posted import Cells
from core.model.records import Binding, Intent
from publisher import edits, reconcile
from publisher.context import ConfiguredLane, PublisherContext, one_per_destination, ref_of
from publisher.lanes.base import Item, Stage
from publisher.lanes.protocols import Countable, Editable, Removable

log = logging.getLogger("sheetcast")
_WORDS = (*posted.TEXT, *posted.DETAILS)
_SUBTITLES_TAKE = timedelta(hours=1)
_IN_ONE_CALL = 50
_COUNTED = Moment("counted {}", None)


def apply_updates(
    context: PublisherContext, lane: ConfiguredLane, binding: Binding, names: Names, row_ids: Collection[str]
) -> bool:
    """Apply these rows' updates, and say whether all went through. Raise what stops the lane, as `deliver` does."""
    ledger, all_well = context.ledger, True
    here = (update for update in ledger.followups.waiting() if update.destination == lane.destination)
    waiting = {update.row_id: update.cells for update in here if update.row_id in row_ids}
    intents = ledger.intents.of(list(waiting))
    for intent in sorted(intents, key=lambda intent: waiting[intent.row_id][Column.PRIVACY] != "private"):
        if intent.destination == lane.destination and (held := ledger.intents.acquire(intent)):
            try:
                all_well &= _Update(context, lane, binding, names, held).apply(waiting[intent.row_id])
            except LeaseLost as lost:
                log.info("%s", lost)
            finally:
                with suppress(LedgerUnavailable):
                    ledger.intents.let_go(held)
    return all_well


class _Update:
    def __init__(
        self, context: PublisherContext, lane: ConfiguredLane, binding: Binding, names: Names, intent: Intent
    ) -> None:
        self._context, self._lane, self._binding, self._names, self._intent = context, lane, binding, names, intent
        self._ledger, self._ref = context.ledger, ref_of(binding, intent)

    def apply(self, cells: Cells) -> bool:
        ledger, adapter = self._ledger, self._lane.adapter
        refusals = self._assume_record(cells)
        if Column.LANGUAGE in posted.changed(self._intent, cells, self._lane.settings.cells):
            self._intent = edits.outdate_subtitles(self._context, self._intent)
        was = posted.changed(self._intent, cells, self._lane.settings.cells)
        can = adapter.editable if isinstance(adapter, Editable) else ()
        try:
            for call in edits.in_calls({cell: was[cell] for cell in was if cell in can}):
                refusals += self._send(call, cells)
        except Transient as failure:
            self._set_back(failure)
            return False
        if by_hand := {cell: cells[cell] for cell in was if cell not in can}:
            refusals.append(f"It can't be edited from here once it is out. Change by hand: {self._listed(by_hand)}.")
        with ledger.transaction():
            reason = " ".join(refusals)
            ledger.intents.record_cells(self._intent, by_hand, reason or "Updated.", **UNTROUBLED | {"reason": reason})
            ledger.followups.finish_update(self._intent, cells)
            if reason:
                reconcile.tell(ledger, Kind.NOT_UPDATED, self._intent, reason)
        return not reason

    def _assume_record(self, cells: Cells) -> list[str]:
        if posted.has_record(intent := self._intent):
            return []
        self._intent = self._ledger.intents.record_cells(intent, posted.assumed(intent, cells))
        if posted.would_show_more(intent, cells):
            return [f"It stays {intent.sent['privacy']}, in case that is on purpose. Change it on the platform."]
        return []

    def _send(self, was: Cells, cells: Cells) -> list[str]:
        """Returns why it was refused, if it was."""
        context, intents, adapter = self._context, self._ledger.intents, self._lane.signed_in(self._context.clock)
        assert isinstance(adapter, Editable)
        look = partial(retry, partial(adapter.look, self._ref), context.clock)
        try:
            if (status := look()).stage in (Stage.MISSING, Stage.REJECTED):
                raise Invalid(status.detail)
            if isinstance(adapter, Removable) and Column.PRIVACY in was and cells[Column.PRIVACY] == "private":
                intents.fence(self._intent)
                retry(partial(adapter.take_down, self._ref), context.clock)
            else:
                edits.apply(context, adapter, self._intent, self._ref, self._item(was, cells), was)
        except (Invalid, NeedsPerson) as refusal:
            # A sign-in that has ended stops the lane here, and the update waits.
            retry(adapter.check_account, context.clock)
            self._intent = intents.record_cells(self._intent, was)
            why = refusal.objection.worded(self._names) if isinstance(refusal, Invalid) else refusal
            return [f"Not changed: {self._listed(was)}. {why}"]
        # The audit compares the platform with `sent`, so a take-down is no finding.
        now = look().metadata if any(cell in status.metadata for cell in was) else {}
        sent = {**self._intent.sent, **{cell.value: now[cell] for cell in was if cell in now}}
        self._intent = intents.record_cells(self._intent, {cell: cells[cell] for cell in was}, sent=sent)
        return []

    def _item(self, was: Cells, cells: Cells) -> Item:
        """With only the cells that this call needs, so that a bad title can't keep a take-down waiting."""
        topic = self._ledger.topics.get(self._intent.row_id)
        assert topic
        is_words = next(iter(was)) in _WORDS
        needed = {cell: cells[cell] for cell in (_WORDS if is_words else (*was, Column.LANGUAGE))}
        # Where the lane posts one text, the title goes with any of the words.
        sends_title = Column.TITLE in was or (is_words and Column.CAPTION in self._lane.settings.cells)
        content = posted.content_of(topic.topic if sends_title else "-", needed)
        render = topic.render and replace(topic.render, title="", description="", tags=(), credits="")
        if isinstance(item := self._lane.item(self._binding, self._intent, content, render), Objection):
            raise Invalid(item.text, cell=item.cell)
        return item

    def _set_back(self, failure: Transient) -> None:
        log.warning("%s on %s: %s", self._intent.row_id, self._lane.name, failure)
        reason = f"The update has not gone through yet, and is tried again. {failure}"
        with self._ledger.transaction():
            if self._ledger.intents.set_back(self._intent, reason, failure.raw).setbacks == TRIES:
                reconcile.tell(self._ledger, Kind.NOT_UPDATED, self._intent, reason)

    def _listed(self, cells: Cells) -> str:
        return ", ".join(self._names[cell] for cell in cells)


def look_back(context: PublisherContext, lanes: Sequence[ConfiguredLane], *, only_if_due: bool = False) -> bool:
    """Daily: count the views, and see that subtitles came through. Returns whether it tried. No failure stops it."""
    ledger, now, tried = context.ledger, context.clock.now(), False
    for lane in one_per_destination(lanes):
        last = ledger.memos.get(_COUNTED, lane.destination)
        if only_if_due and last and abs(now - last) < timedelta(days=1):
            continue
        ledger.memos.put(_COUNTED, now, lane.destination)
        if (only_if_due and not last) or not (binding := ledger.memos.binding()):
            continue
        released = ledger.intents.latest_released(lane.destination, LATEST)
        tried |= bool(released)
        try:
            for start in range(0, len(released), _IN_ONE_CALL):
                _count(context, lane, binding, released[start : start + _IN_ONE_CALL])
            for intent in released:
                if (last or now) < intent.changed_at + _SUBTITLES_TAKE <= now:
                    _check_subtitles(context, lane, binding, intent)
        except Exception as failure:
            unforeseen = not isinstance(failure, Failure)
            log.warning("The views on %s were not counted. %s", lane.name, failure, exc_info=unforeseen)
    return tried


def _count(context: PublisherContext, lane: ConfiguredLane, binding: Binding, batch: Sequence[Intent]) -> None:
    if isinstance(lane.adapter, Countable):
        lane.signed_in(context.clock)
        found = retry(partial(lane.adapter.counts, [ref_of(binding, intent) for intent in batch]), context.clock)
        context.ledger.followups.record_counts(batch, found)


def _check_subtitles(context: PublisherContext, lane: ConfiguredLane, binding: Binding, intent: Intent) -> None:
    topic = context.ledger.topics.get(intent.row_id)
    has_some = intent.steps.get(Column.SUBTITLES) or (topic and topic.render and topic.render.subtitles)
    if has_some and isinstance(lane.adapter, Editable):
        lane.signed_in(context.clock)
        try:
            retry(partial(lane.adapter.check_subtitles, ref_of(binding, intent)), context.clock)
        except Invalid as refusal:
            reconcile.tell(context.ledger, Kind.EXTRA_REFUSED, intent, f"The subtitles failed. {refusal}")
