"""The driver of a direct lane: make a draft, take the slot, post once, and follow the post until it is out."""

import hashlib
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from core.clock import TRIES, retry
from core.interrupts import hold_off
from core.model.failures import Invalid, Transient
from core.model.states import IntentState
from core.queue.plan import Goal
from publisher import reconcile
from publisher.lanes.base import Finding, Item, Outcome, Receipt, Ref, Stage
from publisher.lanes.protocols import DirectLane
from publisher.recheck import SheetUnreadable
from publisher.send import Driver, Result

_DRAFTED_FOR = "draft"


class DirectDriver(Driver[DirectLane]):
    def next_step(self) -> Result | None:
        if self.intent.state is IntentState.UNCERTAIN and (link := self.permit.given_link()):
            return self._take_link(link)
        if self.intent.remote_id:
            return self._follow()
        if self.intent.state is IntentState.UNCERTAIN:
            return Result.BLOCKED if self.settle() is Outcome.UNKNOWN else None
        return self._draft_and_post() if self.permit.goal is Goal.RELEASE else Result.PARKED

    def _draft_and_post(self) -> Result | None:
        if (item := self.item()) is None or item.render is None or not self.free_slot():
            return Result.PARKED
        if self.sends >= TRIES:
            raise Transient("The row kept changing, or its draft was lost, just as it was to go out.")
        self.sends += 1
        adapter, store, media = self.adapter, self.context.store, item.render.media
        digest = hashlib.sha256(repr((item.post, media.sha256)).encode()).hexdigest()[:16]
        with ExitStack() as stack:

            @cache
            def file() -> Path:
                stored = stack.enter_context(store.checked(media))
                return adapter.converted(stored, lambda: stack.enter_context(store.scratch()))

            kept = self.intent.handle if self.intent.steps.get(_DRAFTED_FOR) == digest else None
            handle = kept or retry(lambda: self._draft(item, file()), self.clock)
            draft = retry(lambda: adapter.look_at_draft(handle), self.clock)
            if draft.stage is Stage.READY:
                return self._post(item, file(), handle)
        keep = handle if draft.stage is Stage.PROCESSING else None
        self.intent = self.intents.amend(self.intent, handle=keep, steps={_DRAFTED_FOR: digest})
        if draft.stage is Stage.REJECTED:
            raise Invalid(draft.detail, raw=draft.raw)
        if draft.stage is Stage.MISSING and draft.detail and self.sends >= TRIES:
            raise Transient(draft.detail, raw=draft.raw)
        return self.still_processing(draft) if keep else None

    def _draft(self, item: Item, file: Path) -> str:
        self.intents.fence(self.intent)
        with self.context.meter(self.label(item)) as progress:
            return self.adapter.draft(item, file, progress)

    def _post(self, item: Item, file: Path, handle: str) -> Result | None:
        # Any other cell may be one that changes by itself, so it gets one new draft and no more.
        if (current := self.item()) != item or (current and self.sends == 1 and current.fields != item.fields):
            return None
        adapter, intents = self.adapter, self.intents
        with hold_off():
            with self.ledger.transaction():
                if not ((slot := self.permit.slot()) and (going := intents.take_slot(self.intent, slot))):
                    return Result.PARKED
                self.intent = intents.seal(intents.begin(going, handle, item.cells))
            try:
                self.raise_counter()
                is_unchanged = self.item() == item
            except SheetUnreadable as failure:
                self.call_off(str(failure))
                raise
            if not is_unchanged:
                self.call_off("The row was edited just as it was to go out.")
                return None
            # The time runs from before the last guarded write, so a worker that froze can't post after a replay.
            began = self.clock.now()
            self.intent = intents.amend(self.intent, sealed_at=began)
            if (left := began + adapter.timeout - self.clock.now()).total_seconds() <= 0:
                self.call_off("Its time ran out before it began.")
                return None
            self.send(lambda: adapter.post(item, file, handle, left))
        return None

    def _follow(self) -> Result | None:
        """A review can take days, so it is looked at once a pass."""
        status, in_doubt = self.look(), self.intent.state is IntentState.UNCERTAIN
        if status.stage is Stage.REJECTED and self._is_asked_for_again():
            return self._send_again()
        if self.concluded(status):
            return None
        if status.stage is Stage.DOUBTFUL or in_doubt:
            finding = Finding(Outcome.UNKNOWN, status.detail + self.permit.link_advice(), status.raw)
            with self.ledger.transaction():
                doubted = self.intent if in_doubt else self.intents.doubt(self.intent, status.detail, status.raw)
                self.intent = reconcile.apply(self.ledger, doubted, finding)
            return Result.BLOCKED
        in_review = status.stage is Stage.PROCESSING
        self.set_back(Transient(status.detail, raw=status.raw), tell=self.stalled and not in_review, quiet=True)
        return Result.OUT if self.sends else Result.PARKED

    def _take_link(self, link: str) -> Result | None:
        """On a person's word, as `resolve --id` does."""
        adapter = self.adapter
        status = retry(lambda: adapter.look(Ref(adapter.parse_id(link))), self.clock)
        if self.intents.owner_of(self.intent.destination, status.id) not in (None, self.intent.row_id):
            why = f"The link in its row is another row's post, so clear it.{self.permit.link_advice()}"
            self.intent = reconcile.apply(self.ledger, self.intent, Finding(Outcome.UNKNOWN, why))
            return Result.BLOCKED
        with self.ledger.transaction():
            if self.intent.remote_id is None:
                receipt = Receipt(status.id, status.url)
                self.intent = reconcile.record_receipt(self.ledger, self.intent, receipt, "A person gave its link.")
            self.concluded(status)
        return None

    def _is_asked_for_again(self) -> bool:
        """`keep` lifts the seal from a refused post. Where no review can overturn that, looking again is no use."""
        return not self.adapter.has_review and self.intent.handle is not None and self.intent.sealed_at is None

    def _send_again(self) -> Result:
        with self.ledger.transaction():
            topic = self.ledger.topics.enter_known(self.intent.row_id)
            self.intent = self.ledger.handover.replace(self.intent, topic, "Set aside, to be sent again.")
        return Result.PARKED
