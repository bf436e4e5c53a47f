"""Taking one intent as far as it can go. `next_step` is the state machine at work, one line for each state."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from pathlib import Path

from core.clock import TRIES, retry
from core.interrupts import hold_off
from core.media.store import MediaMissing
from core.model.alert import Kind
from core.model.failures import Failure, Invalid, LeaseLost, LedgerUnavailable, NeedsPerson, Transient, Unknown, Wait
from core.model.lanes import Slot
from core.model.records import Intent
from core.model.states import IntentState
from publisher import reconcile, steps
from publisher.context import ConfiguredLane, PublisherContext, operation_key
from publisher.lanes.base import Item, Lane, Outcome, RemoteStatus, Stage
from publisher.recheck import Recheck, SheetUnreadable
from sheets.board import Entry

log = logging.getLogger("sheetcast")
STALL = timedelta(hours=1)
"""An item in trouble for this long stops holding up its lane, and a person is told."""
QUICK_TRIES = 5
"""Passes that try again at once. After these it is once an hour, because a switch or an opening costs quota."""
_LONGEST_POLL = 15

SlotFor = Callable[[Entry, Intent], Slot | None]
"""The slot that this item may take at this moment."""


class Result(Enum):
    OUT = auto()
    """Released, or holding its slot while a store reviews it."""
    PARKED = auto()
    """It has gone as far as it may for now."""
    BUSY = auto()
    """Another worker has it, or the platform is processing it."""
    SET_BACK = auto()
    BLOCKED = auto()
    """It is refused, uncertain or waiting for a person, and holds up nothing else."""


class _Halt(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


@dataclass
class Courier:
    """With no `slot_for` it only finishes what has been begun. One that always answers None stages the item."""

    context: PublisherContext
    route: ConfiguredLane
    gate: Recheck
    intent: Intent
    slot_for: SlotFor | None
    _sends: int = 0

    def deliver(self) -> Result:
        """Raises what stops the whole lane: `Wait`, `NeedsPerson` or `SheetUnreadable`."""
        intents = self.context.ledger.intents
        if (held := intents.acquire(self.intent)) is None:
            return Result.BUSY
        self.intent = held
        try:
            return self._advance()
        except LeaseLost as lost:
            log.info("%s", lost)
            return Result.BUSY
        finally:
            with suppress(LedgerUnavailable):
                intents.let_go(held)

    def _advance(self) -> Result:
        try:
            while self.intent.is_open:
                self.next_step()
        except _Halt as halt:
            return halt.result
        except MediaMissing as missing:
            # A share that isn't mounted, or another machine's disk, looks the same as a file that was deleted.
            advice = "It goes out once the file is back; or type redo."
            self._set_back(NeedsPerson(f"{missing} {advice}"), tell=True)
            return Result.BLOCKED
        except Invalid as refusal:
            return self._refused(refusal)
        except Transient as failure:
            self._set_back(failure, tell=self._stalled)
            return Result.BLOCKED if self._stalled else Result.SET_BACK
        except NeedsPerson as failure:
            # If the account is still in order, the trouble is this item's alone.
            self.route.checked = False
            self.route.signed_in(self.context.clock)
            self._set_back(failure, tell=True, slow_down=True)
            return Result.BLOCKED
        return Result.OUT if self.intent.state is IntentState.RELEASED else Result.PARKED

    def next_step(self) -> None:
        match self.intent.state:
            case IntentState.PENDING:
                self._send(resume=False)
            case IntentState.UNCERTAIN:
                self._settle()
            case IntentState.SUBMITTED:
                self._await_processing()
            case IntentState.VERIFIED:
                self._complete_and_take_slot()
            case IntentState.RELEASING:
                self._switch()
            case state:
                raise AssertionError(f"no step leads on from {state}")

    def _send(self, *, resume: bool) -> None:
        ledger, clock = self.context.ledger, self.context.clock
        if self.slot_for is None and not resume:
            raise _Halt(Result.PARKED)
        if self.route.adapter.public_on_submit and self._free_slot(self._cleared()[0]) is None:
            raise _Halt(Result.PARKED)
        self.route.signed_in(clock)
        self.gate.vouch()
        if (item := self._cleared()[1]).render is None:
            raise _Halt(Result.PARKED)
        self._sends += 1
        with self.context.store.checked(item.render.media) as file:
            handle = self.intent.handle if resume else retry(lambda: self._prepare(item, file), clock)
            self.intent = ledger.intents.begin(self.intent, handle or "")
            try:
                self._submit(item, file, resume)
            except Unknown as unknown:
                self.intent = ledger.intents.doubt(self.intent, str(unknown), unknown.raw)
                if isinstance(unknown.__cause__, Wait | NeedsPerson) and self._sends > 1:
                    raise unknown.__cause__ from None
                clock.sleep(self._sends / 2)
            except (Invalid, Transient, Wait, NeedsPerson, SheetUnreadable, _Halt) as vouched:
                with ledger.transaction():
                    doubted = ledger.intents.doubt(self.intent, "It was stopped short.")
                    self.intent = ledger.intents.start_over(doubted, f"Nothing was sent. {vouched}".strip())
                if not isinstance(vouched, Transient) or self._sends >= TRIES:
                    raise
                clock.sleep(self._sends / 2)

    def _prepare(self, item: Item, file: Path) -> str:
        self.context.ledger.intents.fence(self.intent)
        return self._lane.prepare(item, file)

    def _submit(self, item: Item, file: Path, resume: bool) -> None:
        lane, ledger = self._lane, self.context.ledger

        def checkpoint() -> None:
            if not lane.public_on_submit:
                self.intent = ledger.intents.seal(self.intent)
                return
            entry, current = self._cleared()
            if current.content != item.content:
                raise Transient("The row was edited while its draft was being made.")
            with ledger.transaction():
                self.intent = ledger.intents.seal(self._with_slot(entry))

        label = f"Sending {item.content.title[:40]} to {self.route.name}"
        with self.context.meter(label) as progress, hold_off(lane.public_on_submit):
            receipt = lane.submit(item, file, self.intent.handle or "", checkpoint, progress, resume=resume)
            saved = reconcile.record_receipt(ledger, self.intent, receipt, "It arrived.")
        self.intent = ledger.intents.fence(saved)

    def _settle(self) -> None:
        ledger = self.context.ledger
        finding = reconcile.inspect(self.context, self.route, self.gate.binding, self.intent)
        self.intent = reconcile.apply(ledger, self.intent, finding)
        if finding.refusal:
            raise finding.refusal
        if finding.outcome is Outcome.UNKNOWN:
            log.warning("%s on %s is uncertain. %s", self.intent.row_id, self.route.name, finding.reading)
            raise _Halt(Result.BLOCKED)
        if finding.outcome is not Outcome.ARRIVED and self._sends >= TRIES:
            raise Transient(f"Sending broke off {TRIES} times. {finding.reading}")
        if finding.outcome is Outcome.UNFINISHED:
            if self.intent.sealed_at is None and not self.gate.entry(self.intent):
                self.intent = ledger.intents.start_over(
                    self.intent, "The unfinished upload is given up: its row is held."
                )
            else:
                self._send(resume=True)

    def _await_processing(self) -> None:
        clock, lane = self.context.clock, self._lane
        # A store's review takes days, so it is looked at once a pass.
        waits = self.slot_for is not None and not lane.public_on_submit and not self._stalled
        deadline, pause = clock.now() + self.route.settings.processing_timeout * waits, 0.5
        while (standing := self._look()).stage in (Stage.PROCESSING, Stage.MISSING):
            if (left := (deadline - clock.now()).total_seconds()) <= 0:
                in_review = lane.public_on_submit and standing.stage is Stage.PROCESSING
                self._set_back(
                    Transient(standing.detail, raw=standing.raw), tell=self._stalled and not in_review, quiet=True
                )
                if self.intent.going_out:
                    raise _Halt(Result.OUT if self._sends else Result.PARKED)
                raise _Halt(Result.PARKED if self._stalled else Result.BUSY)
            clock.sleep(min(pause, left))
            pause = min(pause * 2, _LONGEST_POLL)
        if not self._concluded(standing):
            with self.context.ledger.transaction():
                reconcile.clear_problems(self.context.ledger, self.intent)
                self.intent = self.context.ledger.intents.verify(self.intent, standing.raw)
            log.info("%s is on %s, checked and not yet public.", self.intent.row_id, self.route.name)

    def _complete_and_take_slot(self) -> None:
        if self.slot_for is None:
            raise _Halt(Result.PARKED)
        entry, item = self._cleared()
        is_due = self._free_slot(entry) is not None
        todo = steps.outstanding(self.route.adapter, item, self.intent, staging=not is_due)
        if not todo and not is_due:
            raise _Halt(Result.PARKED)
        if self.gate.vouch():
            return
        self._do_steps(item, todo)
        # After any wait the row is read again, since edits count until the slot is taken.
        if not todo and not (self._sends == 0 and self._concluded(self._ready())):
            entry, current = self._cleared()
            if current == item:
                self.intent = self._with_slot(entry)

    def _ready(self) -> RemoteStatus:
        """A staged video may have been claimed, removed or published by hand since. That must not cost a slot."""
        if (standing := self._look()).stage in (Stage.MISSING, Stage.PROCESSING):
            raise Transient(standing.detail, raw=standing.raw)
        return standing

    def _switch(self) -> None:
        lane, ledger, clock = self._lane, self.context.ledger, self.context.clock
        entry = self.gate.entry(self.intent)
        called_off = entry is None or self._is_postponed(entry)
        if called_off or (self.intent.not_before and clock.now() < self.intent.not_before):
            if not self._concluded(standing := self._look()):
                if called_off and standing.stage is Stage.READY and not ledger.memos.is_paused():
                    self._step_back()
                raise _Halt(Result.PARKED if called_off else Result.BLOCKED)
            return
        self.gate.vouch()
        item = self._cleared()[1]
        self._do_steps(item, steps.outstanding(lane, item, self.intent))

        def checkpoint() -> None:
            # The lane's look at the video may have been slow.
            if self._cleared()[1] != item:
                raise Transient("The row was edited just as it was to go out.")
            ledger.intents.fence(self.intent)

        try:
            standing = retry(lambda: lane.release(item, self.intent.remote_id or "", checkpoint), clock)
        except Invalid as refusal:  # The video was accepted, so this is no verdict on it.
            raise NeedsPerson(f"The switch was refused. {refusal}", raw=refusal.raw) from refusal
        if not self._concluded(standing):
            raise NeedsPerson(f"It was switched, but did not become public. {standing.detail}", raw=standing.raw)

    def _is_postponed(self, entry: Entry) -> bool:
        return bool(entry.publish_at and entry.publish_at > self.context.clock.now())

    def _step_back(self) -> None:
        with self.context.ledger.transaction():
            reconcile.clear_problems(self.context.ledger, self.intent)
            self.intent = self.context.ledger.intents.step_back(self.intent)

    def _do_steps(self, item: Item, todo: Mapping[str, str]) -> None:
        for step, digest in todo.items():
            self.intent = steps.do_step(self.context, self._lane, item, self.intent, step, digest)

    def _concluded(self, standing: RemoteStatus) -> bool:
        """Record a release, or raise a refusal."""
        if standing.stage is Stage.REJECTED:
            raise Invalid(standing.detail, raw=standing.raw)
        if standing.stage is not Stage.LIVE:
            return False
        ledger, now = self.context.ledger, self.context.clock.now()
        # What is only now found to be out keeps the stamp of its slot: a store's review may have taken days.
        at = now if standing.switched else None if self.intent.going_out else min(standing.at or now, now)
        with ledger.transaction():
            reconcile.clear_problems(ledger, self.intent)
            self.intent = ledger.intents.release(self.intent, standing.url, at, standing.metadata, standing.raw)
        log.info("Released %s on %s: %s", self.intent.row_id, self.route.name, self.intent.url or self.intent.remote_id)
        return True

    def _refused(self, refusal: Invalid) -> Result:
        ledger = self.context.ledger
        log.error("%s on %s: %s", self.intent.row_id, self.route.name, refusal)
        with ledger.transaction():
            self.intent = ledger.intents.close(
                self.intent, IntentState.FAILED, str(refusal), refusal.raw, reason=str(refusal)
            )
            reconcile.clear_problems(ledger, self.intent)
            ledger.outbox.add(reconcile.item_alert(ledger, Kind.REFUSED, self.intent, str(refusal)))
        return Result.BLOCKED

    def _set_back(self, failure: Failure, *, tell: bool, slow_down: bool = False, quiet: bool = False) -> None:
        ledger, now = self.context.ledger, self.context.clock.now()
        log.log(
            logging.INFO if quiet else logging.WARNING, "%s on %s: %s", self.intent.row_id, self.route.name, failure
        )
        rest = now + STALL if slow_down and self.intent.setbacks >= QUICK_TRIES else None
        with ledger.transaction():
            self.intent = ledger.intents.set_back(self.intent, str(failure), failure.raw, not_before=rest)
            if tell:
                ledger.outbox.add(reconcile.item_alert(ledger, Kind.STALLED, self.intent, str(failure), standing=True))

    def _cleared(self) -> tuple[Entry, Item]:
        """The row as it reads now, if it still lets this item go."""
        entry = self.gate.entry(self.intent)
        if entry is None or entry.content is None or entry.topic is None:
            raise _Halt(Result.PARKED)
        marker = self.gate.binding.marker(self.intent.row_id)
        return entry, Item(entry.row_id, operation_key(marker, self.intent), marker, entry.content, entry.topic.render)

    def _free_slot(self, entry: Entry) -> Slot | None:
        slot = self.slot_for(entry, self.intent) if self.slot_for else None
        return slot if slot and self.context.ledger.releases.is_free(self.intent.destination, slot) else None

    def _with_slot(self, entry: Entry) -> Intent:
        slot = self.slot_for(entry, self.intent) if self.slot_for else None
        if slot and (going := self.context.ledger.intents.take_slot(self.intent, slot)):
            return going
        raise _Halt(Result.PARKED)

    def _look(self) -> RemoteStatus:
        lane, key = self._lane, operation_key(self.gate.binding.marker(self.intent.row_id), self.intent)
        privacy = self.gate.privacy(self.intent)
        return retry(lambda: lane.look(key, self.intent.remote_id or "", privacy), self.context.clock)

    @property
    def _lane(self) -> Lane:
        return self.route.signed_in(self.context.clock)

    @property
    def _stalled(self) -> bool:
        return self.intent.stalled_at is not None and self.context.clock.now() - self.intent.stalled_at >= STALL
