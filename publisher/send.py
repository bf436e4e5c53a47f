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

from core.clock import TRIES
from core.media.store import MediaMissing
from core.model.alert import Kind
from core.model.failures import Failure, Invalid, LeaseLost, LedgerUnavailable, NeedsPerson, Transient, Unknown, Wait
from core.model.health import Condition, serious_trouble
from core.model.lanes import Slot
from core.model.posted import stored_cells
from core.model.records import STALL, Intent
from core.model.states import IntentState, IntentTrouble
from core.queue.plan import Action, Goal
from core.wording import delivery as wording
from publisher import reconcile
from publisher.context import ConfiguredLane, PublisherContext, ref_of
from publisher.edits import CannotFetch, in_editors_words
from publisher.lanes.base import Item, Outcome, Receipt, Ref, RemoteStatus, Stage
from publisher.lanes.protocols import Lane
from publisher.permit import Permit

log = logging.getLogger("sheetcast")
L = TypeVar("L", bound=Lane)
QUICK_TRIES = 5
"""How many passes try again at once. After that it is once an hour, because each try may cost quota."""
_MOST_STEPS = 25


class DeliveryResult(Enum):
    """How far one item got in one try."""

    OUT = auto()
    """It was released, or just accepted and holding its slot while the platform reviews it."""
    PARKED = auto()
    """It has gone as far as it may for now."""
    PROCESSING = auto()
    """The platform is working on it. It keeps its turn, and the pass comes back."""
    BUSY = auto()
    """Another worker has it."""
    SET_BACK = auto()
    """It met a passing fault, and keeps its turn for the next pass."""
    BLOCKED = auto()
    """It is refused, uncertain or waiting for a person, and holds up nothing else."""


class Driver(ABC, Generic[L]):
    """Takes one intent as far as it may go in this pass, one step at a time."""

    def __init__(self, context: PublisherContext, lane: ConfiguredLane, action: Action, permit: Permit) -> None:
        self.context, self.lane, self.action, self.permit = context, lane, action, permit
        self.intent: Intent = action.intent
        self.ledger, self.intents, self.clock = context.ledger, context.ledger.intents, context.clock
        self.sends = 0
        self.has_failed = False
        """Whether the platform failed the item, refused it or left it in doubt, which counts against the lane."""
        self.has_lost_a_send = False
        """Whether a send came to nothing. That spends a stopped lane's try, though the slot closes before the next."""

    @abstractmethod
    def next_step(self) -> DeliveryResult | None: ...

    def deliver(self) -> DeliveryResult:
        """Hold the intent and take its steps. Any `Failure` that this raises stops the whole lane, or the pass."""
        if (held := self.intents.acquire(self.intent)) is None:
            return DeliveryResult.BUSY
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
            return DeliveryResult.BUSY
        finally:
            with suppress(LedgerUnavailable):
                self.intents.let_go(held)

    def _advance(self) -> DeliveryResult:
        try:
            for _ in range(_MOST_STEPS):
                if not self.intent.is_open:
                    return DeliveryResult.OUT if self.intent.state is IntentState.RELEASED else DeliveryResult.PARKED
                if result := self.next_step():
                    return result
            raise Transient(wording.CELLS_KEPT_CHANGING)
        except MediaMissing as missing:
            # A share that isn't mounted, or another machine's disk, looks the same as a file that was deleted.
            self.set_back(NeedsPerson(wording.media_missing(missing, self.permit.queue.names)), needs_person=True)
            return DeliveryResult.BLOCKED
        except Invalid as refusal:
            return self._refused(refusal)
        except Transient as failure:
            only_looked = self.action.goal is Goal.FINISH and self.intent.state is not IntentState.RELEASING
            self.has_failed = self.sends > 0 or not only_looked
            self.set_back(failure, needs_person=self.has_stalled)
            return DeliveryResult.BLOCKED if self.has_stalled else DeliveryResult.SET_BACK
        except NeedsPerson as failure:
            # If the account is still in order, the trouble is this item's alone.
            self.lane.checked = False
            self.lane.signed_in(self.clock)
            self.has_failed = not isinstance(failure, CannotFetch)
            self.set_back(failure, needs_person=True, slow_down=True)
            return DeliveryResult.BLOCKED

    @property
    def adapter(self) -> L:
        return cast(L, self.lane.signed_in(self.clock))

    @property
    def has_stalled(self) -> bool:
        return self.intent.has_stalled(self.clock.now())

    @property
    def ref(self) -> Ref:
        verdict = self.permit.last_verdict(self.action)
        content = verdict.content if verdict else None
        return ref_of(self.permit.binding, self.intent, content.privacy if content else "")

    def item_if_allowed(self) -> Item | None:
        """Return the item as its row reads now, if the row still lets it go."""
        row = self.permit.verdict_if_allowed(self.action)
        if not (row and row.content and row.topic):
            return None
        item = self.lane.item(self.permit.binding, self.intent, row.content, row.topic.render)
        return item if isinstance(item, Item) else None

    def raise_counter(self) -> None:
        self.permit.raise_counter(self.intent.row_id)

    def free_slot(self) -> Slot | None:
        slot = self.permit.slot(self.action)
        return slot if slot and self.ledger.releases.is_free(self.intent.destination, slot) else None

    def take_slot(self) -> Intent | None:
        """Take the slot that the plan now gives this item, and return the intent as going out. None if it has none."""
        slot = self.permit.slot(self.action)
        return self.intents.take_slot(self.intent, slot) if slot else None

    def label(self, item: Item | None) -> str:
        """Return the label of the progress display."""
        title = item.post.title[:40] if item else ""
        return f"Sending {title or self.intent.row_id} to {self.lane.name}"

    def send(self, call: Callable[[], Receipt]) -> None:
        """Make the call that must not be repeated blindly. The handle is committed already."""
        try:
            saved = reconcile.record_receipt(self.ledger, self.intent, call(), "It arrived.")
        except Unknown as unknown:
            self.intent = self.intents.doubt(self.intent, str(unknown), unknown.raw)
            if isinstance(unknown.__cause__, Wait | NeedsPerson) and self.sends > 1:
                raise unknown.__cause__ from None
        except (Invalid, Transient, Wait, NeedsPerson) as failure:  # Each of these means that nothing was sent.
            self.call_off(str(failure))
            if not isinstance(failure, Transient) or self.sends >= TRIES:
                raise
        else:
            self.intent = self.intents.fence(saved)
            return
        self.has_lost_a_send = True
        self.clock.sleep(self.sends / 2)

    def call_off(self, why: str) -> None:
        """Make the intent pending again, when it is certain that nothing was sent."""
        with self.ledger.transaction():
            doubted = self.intents.doubt(self.intent, "It was stopped short.")
            self.intent = self.intents.start_over(doubted, f"Nothing was sent. {why}")

    def settle(self) -> Outcome:
        """Ask the platform what became of an uncertain attempt, and record the answer."""
        finding = reconcile.inspect(self.context, self.lane, self.permit.binding, self.intent)
        if finding.outcome is Outcome.UNKNOWN:
            finding = replace(finding, reading=self.permit.with_link_advice(self.action, finding.reading))
        self.intent = reconcile.record_finding(self.ledger, self.intent, finding)
        if finding.refusal:
            raise finding.refusal
        if finding.outcome is Outcome.UNKNOWN:
            log.warning("%s on %s is uncertain. %s", self.intent.row_id, self.lane.name, finding.reading)
        elif finding.outcome is not Outcome.ARRIVED and self.sends >= TRIES:
            raise Transient(wording.sending_broke_off(TRIES, finding.reading))
        return finding.outcome

    def look(self) -> RemoteStatus:
        return self.lane.look(self.ref, self.clock)

    def record_if_out(self, status: RemoteStatus, *, just_now: bool = False) -> bool:
        """Record the release if the platform shows one, and say whether it does. Raise a refusal that it shows."""
        if status.stage is Stage.REJECTED:
            raise Invalid(status.detail, raw=status.raw)
        if status.stage is not Stage.LIVE:
            return False
        now = self.clock.now()
        if just_now:
            at = now
        elif self.intent.going_out:  # It keeps the stamp of its slot, since a store's review may have taken days.
            at = None
        else:
            at = min(status.at or now, now)
        with self.ledger.transaction():
            self.intent = self.intents.release(self.intent, status.url, at, status.metadata, status.raw)
            self.ledger.cards.follow_again(self.intent.row_id)
            self._tell_of_extras_left_out()
            if self.context.announce:
                link = self.intent.url if self.intent.url.startswith("http") else ""
                reconcile.add_alert(self.ledger, Kind.RELEASED, self.intent, link)
        log.info("Released %s on %s: %s", self.intent.row_id, self.lane.name, self.intent.url or self.intent.remote_id)
        return True

    def _tell_of_extras_left_out(self) -> None:
        if left_out := self.lane.settings.extras_left_out(stored_cells(self.intent.cells_sent)):
            reasons = [objection.worded(self.permit.queue.names) for objection in left_out]
            reason = " ".join([*reasons, self.intent.url]).strip()
            reconcile.add_alert(self.ledger, Kind.EXTRA_LEFT_OUT, self.intent, reason)

    def still_processing(self, status: RemoteStatus) -> DeliveryResult:
        self.set_back(Transient(status.detail, raw=status.raw), needs_person=self.has_stalled, quiet=True)
        return DeliveryResult.PARKED if self.has_stalled else DeliveryResult.PROCESSING

    def set_back(self, failure: Failure, *, needs_person: bool, slow_down: bool = False, quiet: bool = False) -> None:
        """Record why it can't go on now. With `slow_down`, it rests for an hour once its quick tries are spent."""
        if not quiet or str(failure) != self.intent.reason:
            level = logging.INFO if quiet else logging.WARNING
            log.log(level, "%s on %s: %s", self.intent.row_id, self.lane.name, failure)
        rest = self.clock.now() + STALL if slow_down and self.intent.setbacks >= QUICK_TRIES else None
        trouble = IntentTrouble.STALLED if needs_person else None
        self.intent = self.intents.set_back(self.intent, str(failure), failure.raw, trouble=trouble, not_before=rest)

    def _refused(self, refusal: Invalid) -> DeliveryResult:
        reason = in_editors_words(refusal, self.permit.queue.names)
        log.error("%s on %s: %s", self.intent.row_id, self.lane.name, reason)
        self.has_failed = True
        has_stopped = serious_trouble(self.ledger.health.all(), self.intent.destination, Condition.FAILING)
        if has_stopped and self.intent.state is IntentState.PENDING:
            # The lane refuses everything, and nothing of this reached it, so the try need not use up the topic.
            self.intent = self.intents.set_back(self.intent, reason, refusal.raw)
            return DeliveryResult.BLOCKED
        with self.ledger.transaction():
            self.intent = self.intents.close(self.intent, IntentState.FAILED, reason, refusal.raw, reason=reason)
            reconcile.add_alert(self.ledger, Kind.REFUSED, self.intent, reason)
        return DeliveryResult.BLOCKED
