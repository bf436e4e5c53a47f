"""The driver of a staged lane: upload, wait for processing, bring it up to date, take the slot, switch."""

import logging
from pathlib import Path
from typing import Any

from core.clock import TRIES, retry
from core.model.alert import Kind
from core.model.columns import Column
from core.model.failures import Failure, Invalid, NeedsPerson, Transient
from core.model.posted import DETAILS, EXTRAS, TEXT, Cells, on_platform
from core.model.states import IntentState, IntentTrouble
from core.queue.plan import Goal
from core.wording import delivery as wording
from publisher import edits, reconcile
from publisher.context import ref_of
from publisher.lanes.base import Item, Outcome, Stage
from publisher.lanes.protocols import StagedLane
from publisher.permit import SheetUnreadable
from publisher.send import DeliveryResult, Driver

log = logging.getLogger("sheetcast")


class StagedDriver(Driver[StagedLane]):
    def next_step(self) -> DeliveryResult | None:
        match self.intent.state:
            case IntentState.PENDING:
                return (
                    DeliveryResult.PARKED if self.action.goal is Goal.FINISH else self._upload(self.item_if_allowed())
                )
            case IntentState.UNCERTAIN:
                return self._settle()
            case IntentState.SUBMITTED:
                return self._verify()
            case IntentState.VERIFIED:
                return self._complete_and_take_slot()
            case IntentState.RELEASING:
                return self._switch()
            case state:
                raise AssertionError(f"no step leads on from {state}")

    def _upload(self, item: Item | None) -> DeliveryResult | None:
        """Make a new upload, or send the rest of one that has begun."""
        render = item.render if item else None
        if item is None and self.intent.sealed_at:
            # One whose last step may yet arrive can't be given up. Once it is there, not public, it can be dropped.
            render = self.permit.unwanted_render(self.action)
        if render is None:
            if self.intent.sealed_at and self.intent.trouble is IntentTrouble.STALLED:
                # The platform has answered, so it now waits only for its row, and nobody need be reminded.
                self.intent = self.intents.amend(self.intent, trouble=None)
            return DeliveryResult.PARKED
        adapter, resume = self.adapter, self.intent.state is not IntentState.PENDING
        self.sends += 1
        with self.context.store.checked(render.media) as file, self.context.meter(self.label(item)) as progress:
            if item and not resume:
                handle = retry(lambda: self._open(item, file), self.clock)
                # The text is left out, so that it is compared with the platform's once the video is there.
                details = {cell: item.cells[cell] for cell in DETAILS}
                self.intent = self.intents.begin(self.intent, handle, details, _declarations(item))
            else:
                self.intent = self.intents.resume(self.intent)
                handle = self.intent.handle or ""
            self.send(lambda: adapter.upload(handle, file, self._seal, progress, resume=resume))
        return None

    def _open(self, item: Item, file: Path) -> str:
        self.intents.fence(self.intent)
        return self.adapter.open_upload(item, file)

    def _seal(self) -> None:
        """Commit that the last bytes are about to go, and raise the counter. The lane calls this just before."""
        before, self.intent = self.intent.sealed_at, self.intents.seal(self.intent)
        try:
            self.raise_counter()
        except SheetUnreadable:  # What has been sent is kept for the next pass.
            self.intent = self.intents.amend(self.intent, "The last step waits for the sheet.", sealed_at=before)
            raise
        self.intents.fence(self.intent)

    def _settle(self) -> DeliveryResult | None:
        if (outcome := self.settle()) is not Outcome.UNFINISHED:
            return DeliveryResult.BLOCKED if outcome is Outcome.UNKNOWN else None
        item = self.item_if_allowed()
        if item or self.intent.sealed_at:
            return self._upload(item)
        self.intent = self.intents.start_over(self.intent, "The unfinished upload is given up: its row is held.")
        return None

    def _verify(self) -> DeliveryResult | None:
        if (status := self.look()).stage in (Stage.PROCESSING, Stage.MISSING):
            return self.still_processing(status)
        if not self.record_if_out(status):
            self.intent = self.intents.verify(self.intent, status.raw)
            log.info("%s is on %s, checked and not yet public.", self.intent.row_id, self.lane.name)
        return None

    def _complete_and_take_slot(self) -> DeliveryResult | None:
        """Send what has changed, or take the slot. After any call the row is read afresh, so late edits count."""
        item = None if self.action.goal is Goal.FINISH else self.item_if_allowed()
        if item is None:
            return DeliveryResult.PARKED
        is_due = self.free_slot() is not None
        # Not every extra can be taken back, so they wait for the slot.
        if changes := self._changes(item, with_extras=is_due):
            self._apply(item, changes)
            return None
        if not is_due:
            return DeliveryResult.PARKED
        if self.permit.raise_counter_once():
            return None
        was_staged_earlier = self.sends == 0
        if was_staged_earlier and self._is_settled_meanwhile():
            return None
        self._refuse_if_an_earlier_attempt_is_out()
        if self.item_if_allowed() != item:
            return None
        going_out = self.take_slot()
        if going_out is None:
            return DeliveryResult.PARKED
        self.intent = going_out
        return None

    def _is_settled_meanwhile(self) -> bool:
        """Look whether a staged video was refused, removed or published by hand, which must not cost a slot."""
        if (status := self.look()).stage in (Stage.MISSING, Stage.PROCESSING):
            raise Transient(status.detail, raw=status.raw)
        return self.record_if_out(status)

    def _refuse_if_an_earlier_attempt_is_out(self) -> None:
        """Look at the videos that were set aside for this one. A late switch, or a person, may have published one."""
        intent = self.intent
        if intent.attempt == 1:
            return
        for earlier in self.intents.ever_on(intent.destination, intent.row_id):
            if earlier.remote_id and self.intents.owner_of(intent.destination, earlier.remote_id) is None:
                status = self.lane.look(ref_of(self.permit.binding, earlier), self.clock)
                if status.stage is Stage.LIVE:
                    reason = wording.earlier_take_is_out(status.url or status.id, self.permit.queue.names)
                    raise Invalid(reason, raw=status.raw)

    def _switch(self) -> DeliveryResult | None:
        """Make a video that holds its slot public, if its row still lets it go."""
        item, now = self.item_if_allowed(), self.clock.now()
        if item is None:
            return self._step_back()
        if self.intent.not_before and now < self.intent.not_before:
            return None if self.record_if_out(self.look()) else DeliveryResult.BLOCKED
        if self.permit.raise_counter_once():
            return None
        while changes := self._changes(item, with_extras=True):
            self._apply(item, changes)
        adapter, switched = self.adapter, False

        def may_go() -> None:
            nonlocal switched
            # The lane's look at the video may have been slow.
            if self.item_if_allowed() != item:
                raise Transient(wording.EDITED_AT_THE_LAST_MOMENT)
            self.intent, switched = self.intents.record_cells(self.intent, item.cells), True

        try:
            status = retry(lambda: adapter.publish(self.ref, item, may_go), self.clock)
        except Invalid as refusal:  # The video was accepted, so this is no verdict on it.
            raise NeedsPerson(wording.not_made_public(refusal), raw=refusal.raw) from refusal
        if not self.record_if_out(status, just_now=switched):
            raise NeedsPerson(wording.did_not_become_public(status.detail), raw=status.raw)
        return None

    def _step_back(self) -> DeliveryResult | None:
        """Make it a staged video again, since its row no longer lets it go, unless the switch went through."""
        status = self.look()
        if self.record_if_out(status):
            return None
        if status.stage is Stage.READY and not self.permit.is_paused(self.action):
            self.intent = self.intents.step_back(self.intent)
        return DeliveryResult.PARKED

    def _changes(self, item: Item, *, with_extras: bool) -> list[Cells]:
        """Return what the platform has yet to be given, as one group of cells for each call."""
        ready = (*TEXT, *DETAILS, *EXTRAS) if with_extras else (*TEXT, *DETAILS)
        known = on_platform(self.intent)
        due = [cell for cell in ready if cell in self.lane.settings.cells and self._is_outdated(cell, item)]
        return edits.in_calls({cell: known.get(cell, "") for cell in due})

    def _is_outdated(self, cell: Column, item: Item) -> bool:
        intent = self.intent
        if cell in intent.cells_changing:
            return True
        if cell in DETAILS and not intent.declarations.items() <= _declarations(item).items():
            return True
        if cell in intent.cells_sent:
            return intent.cells_sent[cell] != item.cells[cell]
        # A blank cell that was never sent has something to send only if the render fills it.
        is_rendered = item.render is not None and (cell in TEXT or getattr(item.render, cell, None))
        return bool(item.cells[cell] or is_rendered)

    def _apply(self, item: Item, changes: list[Cells]) -> None:
        for was in changes:
            if Column.LANGUAGE in was:
                self.intent = edits.outdate_subtitles(self.context, self.intent)
            sent = {cell: item.cells[cell] for cell in was}
            try:
                edits.send_cells(self.context, self.adapter, self.intent, self.ref, item, was)
            except (Invalid, NeedsPerson, Transient) as failure:
                if not self._can_go_without(next(iter(was)), failure):
                    raise
                self._leave_out(sent, failure)
            else:
                declared = _declarations(item) if was.keys() & DETAILS else dict(self.intent.declarations)
                summary = f"In place: {', '.join(was)}."
                self.intent = self.intents.record_cells(self.intent, sent, summary, declarations=declared)

    def _can_go_without(self, cell: Column, failure: Failure) -> bool:
        """Say whether this is an extra that is refused, or has failed in pass after pass, and so holds no release."""
        if cell not in EXTRAS or isinstance(failure, edits.CannotFetch):
            return False
        return not isinstance(failure, Transient) or self.intent.setbacks >= TRIES - 1

    def _leave_out(self, extra: Cells, failure: Failure) -> None:
        if isinstance(failure, NeedsPerson):
            # A sign-in that has ended stops the lane here. One that only lacks the right to this doesn't.
            retry(self.adapter.check_account, self.clock)
        names = self.permit.queue.names
        reason = wording.extra_not_set(next(iter(extra)), edits.in_editors_words(failure, names), names)
        log.warning("%s: %s", self.intent.row_id, reason)
        with self.ledger.transaction():
            reconcile.add_alert(self.ledger, Kind.EXTRA_REFUSED, self.intent, reason)
            self.intent = self.intents.record_cells(self.intent, extra, reason)


def _declarations(item: Item) -> dict[str, Any]:
    """Return the details as the lane sends them. They can change with its settings while the cells stay blank."""
    return {cell.value: getattr(item.post, cell) for cell in DETAILS}
