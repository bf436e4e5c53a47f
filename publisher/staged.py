"""The driver of a staged lane: upload, wait for processing, bring it up to date, take the slot, switch."""

import logging
from dataclasses import replace
from pathlib import Path

from core.clock import TRIES, retry
from core.model.alert import Kind
from core.model.columns import Column
from core.model.failures import Invalid, NeedsPerson, Transient
from core.model.posted import DETAILS, EXTRAS, TEXT, Cells
from core.model.states import IntentState
from core.queue.plan import Goal
from publisher import edits, reconcile
from publisher.lanes.base import Item, Outcome, Stage
from publisher.lanes.protocols import StagedLane
from publisher.recheck import SheetUnreadable
from publisher.send import Driver, Result

log = logging.getLogger("sheetcast")
_DECLARED = "declared"


class StagedDriver(Driver[StagedLane]):
    def next_step(self) -> Result | None:
        match self.intent.state:
            case IntentState.PENDING:
                return Result.PARKED if self.permit.goal is Goal.FINISH else self._upload(self.item())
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

    def _upload(self, item: Item | None) -> Result | None:
        """A new upload, or the rest of one that has begun."""
        # One whose last step may yet arrive can't be given up. Once it is there, not public, it can be dropped.
        render = item.render if item else self.permit.unwanted_render() if self.intent.sealed_at else None
        if render is None:
            return Result.PARKED
        adapter, handle, carried = self.adapter, self.intent.handle or "", self.intent.steps
        resume, label = self.intent.state is not IntentState.PENDING, self.label(item)
        self.sends += 1
        with self.context.store.checked(render.media) as file, self.context.meter(label) as progress:
            if item and not resume:
                # The text is left out, so that it is compared with the platform's once the video is there.
                carried = {cell.value: item.cells[cell] for cell in DETAILS} | {_DECLARED: _declared(item)}
                handle = retry(lambda: self._open(item, file), self.clock)
            self.intent = self.intents.begin(self.intent, handle, carried)
            self.send(lambda: adapter.upload(handle, file, self._seal, progress, resume=resume))
        return None

    def _open(self, item: Item, file: Path) -> str:
        self.intents.fence(self.intent)
        return self.adapter.open_upload(item, file)

    def _seal(self) -> None:
        before, self.intent = self.intent.sealed_at, self.intents.seal(self.intent)
        try:
            self.raise_counter()
        except SheetUnreadable:  # What has been sent is kept for the next pass.
            self.intent = self.intents.amend(self.intent, "The last step waits for the sheet.", sealed_at=before)
            raise
        self.intents.fence(self.intent)

    def _settle(self) -> Result | None:
        if (outcome := self.settle()) is not Outcome.UNFINISHED:
            return Result.BLOCKED if outcome is Outcome.UNKNOWN else None
        if (item := self.item()) or self.intent.sealed_at:
            return self._upload(item)
        self.intent = self.intents.start_over(self.intent, "The unfinished upload is given up: its row is held.")
        return None

    def _verify(self) -> Result | None:
        if (status := self.look()).stage in (Stage.PROCESSING, Stage.MISSING):
            return self.still_processing(status)
        if not self.concluded(status):
            self.intent = self.intents.verify(self.intent, status.raw)
            log.info("%s is on %s, checked and not yet public.", self.intent.row_id, self.lane.name)
        return None

    def _complete_and_take_slot(self) -> Result | None:
        """After any call it starts again, with the row read afresh: edits count until the slot is taken."""
        if self.permit.goal is Goal.FINISH or (item := self.item()) is None:
            return Result.PARKED
        is_due = self.free_slot() is not None
        # Not every extra can be taken back, so they wait for the slot.
        if changes := self._changes(item, with_extras=is_due):
            self._apply(item, changes)
            return None
        if not is_due:
            return Result.PARKED
        if self.recheck.vouch() or (self.sends == 0 and self._is_settled_meanwhile()) or self.item() != item:
            return None
        if (slot := self.permit.slot()) and (going := self.intents.take_slot(self.intent, slot)):
            self.intent = going
            return None
        return Result.PARKED

    def _is_settled_meanwhile(self) -> bool:
        """A staged video may have been claimed, removed or published by hand since. That must not cost a slot."""
        if (status := self.look()).stage in (Stage.MISSING, Stage.PROCESSING):
            raise Transient(status.detail, raw=status.raw)
        return self.concluded(status)

    def _switch(self) -> Result | None:
        item, now = self.item(), self.clock.now()
        if item is None:
            return self._step_back()
        if self.intent.not_before and now < self.intent.not_before:
            return None if self.concluded(self.look()) else Result.BLOCKED
        if self.recheck.vouch():
            return None
        while changes := self._changes(item, with_extras=True):
            self._apply(item, changes)
        adapter, switched = self.adapter, False

        def may_go() -> None:
            nonlocal switched
            # The lane's look at the video may have been slow.
            if self.item() != item:
                raise Transient("The row was edited just as it was to go out.")
            self.intent, switched = self.intents.record_cells(self.intent, item.cells), True

        try:
            status = retry(lambda: adapter.publish(self.ref, item, may_go), self.clock)
        except Invalid as refusal:  # The video was accepted, so this is no verdict on it.
            raise NeedsPerson(f"It could not be made public. {refusal}", raw=refusal.raw) from refusal
        if not self.concluded(status, just_now=switched):
            raise NeedsPerson(f"It was told to go public, but did not become public. {status.detail}", raw=status.raw)
        return None

    def _step_back(self) -> Result | None:
        """The row no longer lets it go. Unless the switch went through, it is a staged video again."""
        if self.concluded(status := self.look()):
            return None
        if status.stage is Stage.READY and not self.permit.is_paused():
            self.intent = self.intents.step_back(self.intent)
        return Result.PARKED

    def _changes(self, item: Item, *, with_extras: bool) -> list[Cells]:
        """What the platform has yet to be given, as `edits.in_calls` has it."""
        done, ready = self.intent.steps, (*TEXT, *DETAILS, *(EXTRAS if with_extras else ()))
        cells = [cell for cell in ready if cell in self.lane.settings.cells]
        rendered = [cell for cell in cells if item.render and (cell in TEXT or getattr(item.render, cell, None))]
        due = [cell for cell in cells if done.get(cell, None if cell in rendered else "") != item.cells[cell]]
        if done.get(_DECLARED, _declared(item)) != _declared(item):
            due += [cell for cell in cells if cell in DETAILS]
        return edits.in_calls({cell: done.get(cell, "") for cell in due})

    def _apply(self, item: Item, changes: list[Cells]) -> None:
        for was in changes:
            if Column.LANGUAGE in was:
                self.intent = edits.outdate_subtitles(self.context, self.intent)
            applied = {cell: item.cells[cell] for cell in was}
            try:
                edits.apply(self.context, self.adapter, self.intent, self.ref, item, was)
            except edits.CannotFetch:
                raise
            except (Invalid, NeedsPerson, Transient) as failure:
                cell = next(iter(was))
                # An extra that is refused, or has failed in pass after pass, doesn't hold the release.
                if cell not in EXTRAS or (isinstance(failure, Transient) and self.intent.setbacks < TRIES - 1):
                    raise
                if isinstance(failure, NeedsPerson):
                    # A sign-in that has ended stops the lane here. One that only lacks the right to this doesn't.
                    retry(self.adapter.check_account, self.clock)
                names = self.recheck.queue.names
                why = failure.objection.worded(names) if isinstance(failure, Invalid) else failure
                reason = f"What {names[cell]} asks for was not set. {why}"
                log.warning("%s: %s", item.row_id, reason)
                with self.ledger.transaction():
                    reconcile.tell(self.ledger, Kind.EXTRA_REFUSED, self.intent, reason)
                    self.intent = self.intents.record_cells(self.intent, applied, reason)
            else:
                declared = {_DECLARED: _declared(item)} if was.keys() & DETAILS else {}
                recorded = replace(self.intent, steps={**self.intent.steps, **declared})
                self.intent = self.intents.record_cells(recorded, applied, f"In place: {', '.join(was)}.")


def _declared(item: Item) -> str:
    """Blank cells stand for the lane's settings, which change with them or with the row's lane."""
    return repr([getattr(item.post, cell) for cell in DETAILS])
