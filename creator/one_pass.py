"""One Creator pass: read the sheet, claim what the planner says, write that, render, hand over; and again."""

import logging
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice

from core.model.alert import Alert, Kind
from core.model.content import Render
from core.model.failures import (
    Failure,
    Invalid,
    LeaseLost,
    LedgerUnavailable,
    Misconfigured,
    NeedsPerson,
    Transient,
    Wait,
)
from core.model.records import Topic
from core.model.report import Report
from core.model.states import TopicState
from core.process import stop_programs
from core.queue.buffer import next_claims
from core.queue.sources import sources
from core.queue.state import Queue
from core.queue.verdict import Verdict
from creator.outage import FailureStreak
from creator.render import CreatorContext, Pickup, render
from sheets.replaced import redo_if_replaced

log = logging.getLogger("sheetcast")
# Renders that end within this of each other share one commit and one write to the sheet.
_BATCH_SECONDS = 5
_RENDERS = "renders"


class CreatorPass:
    def __init__(self, context: CreatorContext, limit: int | None = None, pool: Executor | None = None) -> None:
        self._context, self._ledger, self._sheet, self._limit = context, context.ledger, context.sheet, limit
        self._pool = pool or ThreadPoolExecutor(context.settings.workers)
        self._running: dict[Future[Render], Pickup] = {}
        self._tried: set[str] = set()
        self._streak = FailureStreak()
        self._halted = False
        self.report = Report()

    def run(self) -> Queue:
        """Returns the queue as the pass left it."""
        try:
            return self._work()
        except Failure:
            # Renders under way are paid for, so they are seen through; the sheet catches up later.
            while self._running:
                self._collect()
            raise
        except BaseException:
            stop_programs()
            raise
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def _work(self) -> Queue:
        context, sheet = self._context, self._sheet
        for verdict in sheet.sync().queue.open.values():
            redo_if_replaced(verdict, context.fetcher, context.store, self._ledger, sheet)
        queue, is_shown = sheet.latest().queue, True
        while True:
            if (claimed := self._claim(queue)) or not is_shown:
                queue = self._write(claimed)
                is_shown = all([self._start(topic, queue) for topic in claimed])  # noqa: C419
            elif self._running:
                self._collect()
                # Judging the last read again lets the next claims share a write with the renders that have ended.
                is_shown = not sheet.is_fresh() or len(self._tried) == self._limit
                queue = (sheet.sync() if is_shown else sheet.judge_again()).queue
            else:
                return queue

    def _claim(self, queue: Queue) -> list[Topic]:
        room = self._context.settings.workers - len(self._running)
        if self._limit is not None:
            room = min(room, self._limit - len(self._tried))
        claimed: list[Topic] = []
        # Another Creator may have been quicker with some.
        while not self._halted and (chosen := self._choose(queue, room - len(claimed))):
            try:
                self._context.store.require_space()
            except (NeedsPerson, Transient, Misconfigured) as failure:
                self._halt(failure)
                break
            self._tried.update(verdict.row_id for verdict in chosen)
            with self._ledger.transaction():
                won = [
                    topic for verdict in chosen if verdict.claim and (topic := self._ledger.topics.claim(verdict.claim))
                ]
            claimed += won
            if len(won) == len(chosen):
                break
            queue = self._sheet.judge_again().queue
        return claimed

    def _choose(self, queue: Queue, room: int) -> list[Verdict]:
        now = self._context.clock.now()
        if room <= 0 or queue.paused or not self._streak.is_suspicious:
            return list(islice(next_claims(queue, now, self._tried), max(0, room)))
        if self._running:
            return []
        untried = (v for v in queue.waiting if v.row_id not in self._tried and v.claimable_at and v.claimable_at <= now)
        if trial := self._streak.trial_among(untried):
            return [trial]
        self._declare_outage()
        return []

    def _write(self, claimed: list[Topic]) -> Queue:
        """Nothing is rendered until the sheet says that it is claimed."""
        try:
            return self._sheet.sync().queue
        except Failure:
            for topic in claimed:
                with suppress(LeaseLost, LedgerUnavailable):
                    self._ledger.topics.give_back(topic, "Given back, since the sheet could not be written.")
            raise

    def _start(self, topic: Topic, queue: Queue) -> bool:
        """Returns False if it was given back instead."""
        verdict = queue.open.get(topic.row_id)
        row = verdict.row if verdict and verdict.content else None
        being_typed = row and queue.policy.settle and row.fingerprint != topic.fingerprint and not row.recomputed
        if not (verdict and row and row.content) or (row.topic, row.file) != (topic.topic, topic.file) or being_typed:
            with suppress(LeaseLost):
                self._ledger.topics.give_back(topic, "Given back, since its row changed as it was claimed.")
            return False
        log.info("Claimed %s: %s", row.id, row.topic[:80])
        made_from = sources(row, row.content.completed(None), queue.policy.made_from)
        pickup = Pickup(topic, row.content, list(verdict.lanes.values()), made_from, queue.names)
        self._running[self._pool.submit(render, self._context, pickup)] = pickup
        return True

    def _collect(self) -> None:
        wait(self._running, return_when=FIRST_COMPLETED)
        wait(self._running, timeout=_BATCH_SECONDS)
        with self._ledger.transaction():
            for future in [future for future in self._running if future.done()]:
                try:
                    self._settle(self._running.pop(future), future)
                except LeaseLost as lost:  # Raised before anything of that topic is changed, so the others stand.
                    log.warning("%s", lost)

    def _settle(self, pickup: Pickup, future: Future[Render]) -> None:
        try:
            made = future.result()
        except (Transient, Invalid) as failure:
            self._reset(pickup, failure)
        except (NeedsPerson, Wait, Misconfigured) as failure:
            with self._ledger.transaction():
                self._ledger.topics.give_back(pickup.topic, f"Given back. {failure}")
                self._halt(failure)
        except Failure:
            raise
        except Exception as error:
            # Left claimed, the topic would be taken over first in every pass, and none behind it would get a turn.
            log.exception("The renderer failed in a way that was not foreseen.")
            self._reset(pickup, Transient(f"{type(error).__name__}: {error}"[:500]))
        else:
            self._hand_over(pickup, made)

    def _hand_over(self, pickup: Pickup, made: Render) -> None:
        self._streak, ledger = FailureStreak(renderer_works=True), self._ledger
        with ledger.transaction():
            ledger.handover.hand_over(pickup.topic, made)
            if not self._halted:
                ledger.outbox.clear([Kind.RENDER_OUTAGE], _RENDERS)
        log.info("Rendered %s (%s bytes)", pickup.topic.row_id, f"{made.media.size:,}")
        self.report.done += 1

    def _reset(self, pickup: Pickup, failure: Failure) -> None:
        ledger, topic = self._ledger, pickup.topic
        log.error("The render of %s failed. %s", topic.row_id, failure)
        self.report.trouble = True
        reason = failure.problem.worded(pickup.names) if isinstance(failure, Invalid) else str(failure)
        with ledger.transaction():
            if self._halted and isinstance(failure, Transient):
                ledger.topics.give_back(topic, f"Given back in an outage. {failure}")
                return
            after = ledger.topics.fail_pickup(topic, reason, failure.raw)
            kind = Kind.TOPIC_FAILED if after.state is TopicState.FAILED else Kind.RENDER_FAILED
            facts = {"topic": topic.topic[:200], "reason": reason, "version": after.version}
            ledger.outbox.add(Alert(kind, facts, topic.row_id))
            if isinstance(failure, Transient):
                self._streak.add(topic, failure)
            if self._streak.is_outage:
                self._declare_outage()

    def _declare_outage(self) -> None:
        with self._ledger.transaction():
            self._ledger.topics.refund_pickups(self._streak.row_ids)
            self._ledger.outbox.withdraw(Kind.RENDER_FAILED, self._streak.row_ids)
            self._halt(self._streak.as_failure())

    def _halt(self, failure: Failure) -> None:
        log.error("Rendering has stopped for this pass. %s", failure)
        self._halted = self.report.trouble = True
        self._ledger.outbox.add(Alert(Kind.RENDER_OUTAGE, {"reason": str(failure)}, about=_RENDERS))
