"""What both drivers do: commit before sending, save the receipt, settle a doubt, and class what goes wrong.

A step returns None when the next can follow at once, and otherwise how the delivery ended.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from typing import Generic, TypeVar, cast

from core.clock import TRIES, retry
from core.media.store import MediaMissing
from core.model.alert import Kind
from core.model.columns import Column, Status
from core.model.failures import Failure, Invalid, LeaseLost, LedgerUnavailable, NeedsPerson, Transient, Unknown, Wait
from core.model.lanes import Slot
from core.model.records import STALL, Intent
from core.model.states import IntentState, IntentTrouble
from core.queue.plan import Goal
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext, ref_of
from publisher.edits import CannotFetch
from publisher.lanes.base import Item, Outcome, Receipt, Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Lane
from publisher.permit import Permit

log = logging.getLogger("sheetcast")
L = TypeVar("L", bound=Lane)
QUICK_TRIES = 5
"""Passes that try again at once. After these it is once an hour, because a switch or an opening costs quota."""
_MOST_STEPS = 25


class Result(Enum):
    OUT = auto()
    """Released, or just accepted and holding its slot while the platform reviews it."""
    PARKED = auto()
    """It has gone as far as it may for now."""
    PROCESSING = auto()
    """The platform is working on it. It keeps its turn, and the pass comes back."""
    BUSY = auto()
    """Another worker has it."""
    SET_BACK = auto()
    BLOCKED = auto()
    """It is refused, uncertain or waiting for a person, and holds up nothing else."""


class Driver(ABC, Generic[L]):
    def __init__(self, context: PublisherContext, lane: ConfiguredLane, intent: Intent, permit: Permit) -> None:
        self.context, self.lane, self.intent, self.permit, self.recheck = context, lane, intent, permit, permit.recheck
        self.ledger, self.intents, self.clock = context.ledger, context.ledger.intents, context.clock
        self.sends = 0
        self.has_failed = False
        """The platform failed the item, refused it or left it in doubt, which counts against the lane."""

    @abstractmethod
    def next_step(self) -> Result | None: ...

    def deliver(self) -> Result:
        """Raises what stops the whole lane: `Wait`, `NeedsPerson`, `Misconfigured`, `Transient`, `SheetUnreadable`."""
        if (held := self.intents.acquire(self.intent)) is None:
            return Result.BUSY
        self.intent = held
        try:
            if held.trouble is IntentTrouble.UNCERTAIN and not held.is_in_doubt(self.clock.now()):
                self.intent = self.intents.amend(held, trouble=None)
            result = self._advance()
            is_in_doubt = self.intent.state is IntentState.UNCERTAIN and self.intent.trouble is IntentTrouble.UNCERTAIN
            self.has_failed |= is_in_doubt and (self.sends > 0 or held.trouble is not IntentTrouble.UNCERTAIN)
            return result
        except LeaseLost as lost:
            log.info("%s", lost)
            return Result.BUSY
        finally:
            with suppress(LedgerUnavailable):
                self.intents.let_go(held)

    def _advance(self) -> Result:
        try:
            for _ in range(_MOST_STEPS):
                if not self.intent.is_open:
                    return Result.OUT if self.intent.state is IntentState.RELEASED else Result.PARKED
                if result := self.next_step():
                    return result
            raise Transient("Its cells kept changing. Replace any formula that changes by itself with its text.")
        except MediaMissing as missing:
            # A share that isn't mounted, or another machine's disk, looks the same as a file that was deleted.
            redo, status = self.recheck.queue.names[Status.REDO], self.recheck.queue.names[Column.STATUS]
            advice = f"It goes out once the file is back; or type {redo} in {status}."
            self.set_back(NeedsPerson(f"{missing} {advice}"), tell=True)
            return Result.BLOCKED
        except Invalid as refusal:
            return self._refused(refusal)
        except Transient as failure:
            only_looked = self.permit.goal is Goal.FINISH and self.intent.state is not IntentState.RELEASING
            self.has_failed = self.sends > 0 or not only_looked
            self.set_back(failure, tell=self.stalled)
            return Result.BLOCKED if self.stalled else Result.SET_BACK
        except NeedsPerson as failure:
            # If the account is still in order, the trouble is this item's alone.
            self.lane.checked = False
            self.lane.signed_in(self.clock)
            self.has_failed = not isinstance(failure, CannotFetch)
            self.set_back(failure, tell=True, slow_down=True)
            return Result.BLOCKED

    @property
    def adapter(self) -> L:
        return cast(L, self.lane.signed_in(self.clock))

    @property
    def stalled(self) -> bool:
        return self.intent.has_stalled(self.clock.now())

    @property
    def ref(self) -> Ref:
        content = verdict.content if (verdict := self.permit.last_read) else None
        return ref_of(self.recheck.binding, self.intent, content.privacy if content else "")

    def item(self) -> Item | None:
        """The row as it reads now, if it still lets this item go."""
        if not ((row := self.permit.cleared()) and row.content and row.topic):
            return None
        item = self.lane.item(self.recheck.binding, self.intent, row.content, row.topic.render)
        return item if isinstance(item, Item) else None

    def raise_counter(self) -> None:
        self.recheck.raise_counter(self.intent.row_id)

    def free_slot(self) -> Slot | None:
        slot = self.permit.slot()
        return slot if slot and self.ledger.releases.is_free(self.intent.destination, slot) else None

    def label(self, item: Item | None) -> str:
        return f"Sending {(item and item.post.title[:40]) or self.intent.row_id} to {self.lane.name}"

    def send(self, call: Callable[[], Receipt]) -> None:
        """Make the call that must not be repeated blindly. The handle is committed already."""
        try:
            saved = reconcile.record_receipt(self.ledger, self.intent, call(), "It arrived.")
        except Unknown as unknown:
            self.intent = self.intents.doubt(self.intent, str(unknown), unknown.raw)
            if isinstance(unknown.__cause__, Wait | NeedsPerson) and self.sends > 1:
                raise unknown.__cause__ from None
        except (Invalid, Transient, Wait, NeedsPerson) as vouched:
            self.call_off(str(vouched))
            if not isinstance(vouched, Transient) or self.sends >= TRIES:
                raise
        else:
            self.intent = self.intents.fence(saved)
            return
        self.clock.sleep(self.sends / 2)

    def call_off(self, why: str) -> None:
        with self.ledger.transaction():
            doubted = self.intents.doubt(self.intent, "It was stopped short.")
            self.intent = self.intents.start_over(doubted, f"Nothing was sent. {why}")

    def settle(self) -> Outcome:
        """Ask the platform what became of an uncertain attempt, and record the answer."""
        finding = reconcile.inspect(self.context, self.lane, self.recheck.binding, self.intent)
        if finding.outcome is Outcome.UNKNOWN:
            finding = replace(finding, reading=finding.reading + self.permit.link_advice())
        self.intent = reconcile.apply(self.ledger, self.intent, finding)
        if finding.refusal:
            raise finding.refusal
        if finding.outcome is Outcome.UNKNOWN:
            log.warning("%s on %s is uncertain. %s", self.intent.row_id, self.lane.name, finding.reading)
        elif finding.outcome is not Outcome.ARRIVED and self.sends >= TRIES:
            raise Transient(f"Sending broke off {TRIES} times. {finding.reading}")
        return finding.outcome

    def look(self) -> RemoteStatus:
        adapter = self.adapter
        return retry(lambda: adapter.look(self.ref), self.clock)

    def concluded(self, status: RemoteStatus, *, just_now: bool = False) -> bool:
        """Record a release, or raise a refusal."""
        if status.stage is Stage.REJECTED:
            raise Invalid(status.detail, raw=status.raw)
        if status.stage is not Stage.LIVE:
            return False
        now = self.clock.now()
        # What is only now found to be out keeps the stamp of its slot: a store's review may have taken days.
        at = now if just_now else None if self.intent.going_out else min(status.at or now, now)
        with self.ledger.transaction():
            self.intent = self.intents.release(self.intent, status.url, at, status.metadata, status.raw)
            if self.context.announce:
                link = self.intent.url if self.intent.url.startswith("http") else ""
                reconcile.tell(self.ledger, Kind.RELEASED, self.intent, link)
        log.info("Released %s on %s: %s", self.intent.row_id, self.lane.name, self.intent.url or self.intent.remote_id)
        return True

    def still_processing(self, status: RemoteStatus) -> Result:
        self.set_back(Transient(status.detail, raw=status.raw), tell=self.stalled, quiet=True)
        return Result.PARKED if self.stalled else Result.PROCESSING

    def set_back(self, failure: Failure, *, tell: bool, slow_down: bool = False, quiet: bool = False) -> None:
        if not quiet or str(failure) != self.intent.reason:
            level = logging.INFO if quiet else logging.WARNING
            log.log(level, "%s on %s: %s", self.intent.row_id, self.lane.name, failure)
        rest = self.clock.now() + STALL if slow_down and self.intent.setbacks >= QUICK_TRIES else None
        trouble = IntentTrouble.STALLED if tell else None
        self.intent = self.intents.set_back(self.intent, str(failure), failure.raw, trouble=trouble, not_before=rest)

    def _refused(self, refusal: Invalid) -> Result:
        reason = refusal.objection.worded(self.recheck.queue.names)
        log.error("%s on %s: %s", self.intent.row_id, self.lane.name, reason)
        self.has_failed = True
        with self.ledger.transaction():
            self.intent = self.intents.close(self.intent, IntentState.FAILED, reason, refusal.raw, reason=reason)
            reconcile.tell(self.ledger, Kind.REFUSED, self.intent, reason)
        return Result.BLOCKED
