"""The driver of a direct lane: make a draft, take the slot, post once, and follow the post until it is out."""

import hashlib
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from core.clock import TRIES, retry
from core.interrupts import hold_off
from core.model.failures import Invalid, Transient
from core.model.states import IntentState
from core.queue.plan import Goal
from core.wording import delivery as wording
from publisher import reconcile
from publisher.edits import open_file
from publisher.lanes.base import Finding, Item, Outcome, Receipt, Ref, Stage
from publisher.lanes.protocols import DirectLane
from publisher.permit import SheetUnreadable
from publisher.send import DeliveryResult, Driver


class DirectDriver(Driver[DirectLane]):
    def next_step(self) -> DeliveryResult | None:
        link = self.permit.given_link(self.action) if self.intent.state is IntentState.UNCERTAIN else ""
        if link:
            return self._take_link(link)
        if self.intent.remote_id:
            return self._follow()
        if self.intent.state is IntentState.UNCERTAIN:
            return DeliveryResult.BLOCKED if self.settle() is Outcome.UNKNOWN else None
        return self._draft_and_post() if self.action.goal is Goal.RELEASE else DeliveryResult.PARKED

    def _draft_and_post(self) -> DeliveryResult | None:
        item = self.item_if_allowed()
        if item is None or item.render is None or not self.free_slot():
            return DeliveryResult.PARKED
        if self.sends >= TRIES:
            raise Transient(wording.DRAFT_KEPT_CHANGING)
        self.sends += 1
        adapter, store, media = self.adapter, self.context.store, item.render.media
        digest = hashlib.sha256(repr((item.post, media.sha256)).encode()).hexdigest()[:16]
        with ExitStack() as stack:
            item = replace(item, files=cache(partial(open_file, self.context, item, stack)))

            @cache
            def file() -> Path:
                stored = stack.enter_context(store.checked(media))
                return adapter.converted(stored, lambda: stack.enter_context(store.scratch()))

            kept = self.intent.handle if self.intent.draft_digest == digest else None
            handle = kept or retry(lambda: self._draft(item, file()), self.clock)
            draft = retry(lambda: adapter.look_at_draft(handle), self.clock)
            if draft.stage is Stage.READY:
                return self._post(item, file(), handle)
        keep = handle if draft.stage is Stage.PROCESSING else None
        self.intent = self.intents.amend(self.intent, handle=keep, draft_digest=digest, cells_sent={})
        if draft.stage is Stage.REJECTED:
            raise Invalid(draft.detail, raw=draft.raw)
        if draft.stage is Stage.MISSING and draft.detail and self.sends >= TRIES:
            raise Transient(draft.detail, raw=draft.raw)
        return self.still_processing(draft) if keep else None

    def _draft(self, item: Item, file: Path) -> str:
        self.intents.fence(self.intent)
        with self.context.meter(self.label(item)) as progress:
            return self.adapter.draft(item, file, progress)

    def _post(self, item: Item, file: Path, handle: str) -> DeliveryResult | None:
        current = self.item_if_allowed()
        if current is None or current != item:
            return None
        # Any other cell may be one that changes by itself, so it gets one new draft and no more.
        if self.sends == 1 and current.fields != item.fields:
            return None
        adapter, intents = self.adapter, self.intents
        with hold_off():
            with self.ledger.transaction():
                going_out = self.take_slot()
                if going_out is None:
                    return DeliveryResult.PARKED
                self.intent = intents.seal(intents.begin(going_out, handle, item.cells))
            try:
                self.raise_counter()
                is_unchanged = self.item_if_allowed() == item
            except SheetUnreadable as failure:
                self.call_off(str(failure))
                raise
            if not is_unchanged:
                self.call_off(wording.EDITED_AT_THE_LAST_MOMENT)
                return None
            # The time runs from before the last guarded write, so a worker that froze can't post after a replay.
            began = self.clock.now()
            self.intent = intents.amend(self.intent, sealed_at=began)
            left = began + adapter.timeout - self.clock.now()
            if left.total_seconds() <= 0:
                self.call_off("Its time ran out before it began.")
                return None
            self.send(lambda: adapter.post(item, file, handle, left))
        return None

    def _follow(self) -> DeliveryResult | None:
        """Look at a post that has an id. A review can take days, so this is done once a pass."""
        status, in_doubt = self.look(), self.intent.state is IntentState.UNCERTAIN
        if status.stage is Stage.REJECTED and self._is_asked_for_again():
            return self._send_again()
        if self.record_if_out(status):
            return None
        if status.stage is Stage.DOUBTFUL or in_doubt:
            finding = Finding(Outcome.UNKNOWN, self.permit.with_link_advice(self.action, status.detail), status.raw)
            with self.ledger.transaction():
                doubted = self.intent if in_doubt else self.intents.doubt(self.intent, status.detail, status.raw)
                self.intent = reconcile.record_finding(self.ledger, doubted, finding)
            return DeliveryResult.BLOCKED
        in_review = status.stage is Stage.PROCESSING
        self.set_back(
            Transient(status.detail, raw=status.raw), needs_person=self.has_stalled and not in_review, quiet=True
        )
        return DeliveryResult.OUT if self.sends else DeliveryResult.PARKED

    def _take_link(self, link: str) -> DeliveryResult | None:
        """Settle a doubt by the link that a person has pasted, as `resolve --id` does."""
        status = self.lane.look(Ref(self.adapter.parse_id(link)), self.clock)
        if self.intents.owner_of(self.intent.destination, status.id) not in (None, self.intent.row_id):
            why = self.permit.with_link_advice(self.action, wording.LINK_OF_ANOTHER_ROW)
            self.intent = reconcile.record_finding(self.ledger, self.intent, Finding(Outcome.UNKNOWN, why))
            return DeliveryResult.BLOCKED
        with self.ledger.transaction():
            if self.intent.remote_id is None:
                receipt = Receipt(status.id, status.url)
                self.intent = reconcile.record_receipt(self.ledger, self.intent, receipt, "A person gave its link.")
            self.record_if_out(status)
        return None

    def _is_asked_for_again(self) -> bool:
        """Say whether `keep` has lifted the seal from a refused post, on a platform where no review can accept it."""
        return not self.adapter.has_review and self.intent.handle is not None and self.intent.sealed_at is None

    def _send_again(self) -> DeliveryResult:
        with self.ledger.transaction():
            topic = self.ledger.topics.enter_known(self.intent.row_id)
            self.intent = self.ledger.handover.replace(self.intent, topic, "Set aside, to be sent again.")
        return DeliveryResult.PARKED
